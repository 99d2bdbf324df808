//! The schema of one build: the built-in one, the CRDs, and the `openapi` fields.

use std::borrow::Cow;
use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::{Arc, OnceLock};

use krustomize_core::{Crd, Id, Schema};
use krustomize_yaml::Node;

/// A schema with some CRDs and no `openapi` file. Builds that have the same CRDs share it.
pub(crate) type PlainSchema = Arc<Cow<'static, Schema>>;

/// The first `openapi` field that a build comes to. It holds from there on.
#[derive(Clone, Debug)]
pub(crate) struct CustomSchema {
    /// Nothing if the field only names the built-in version.
    pub(crate) document: Option<Node>,
    pub(crate) is_in_base: bool,
    /// The files of the later fields, which kustomize ignores.
    pub(crate) later: Vec<Node>,
}

pub(crate) struct Schemas {
    plain: PlainSchema,
    crds: Vec<Node>,
    custom: Option<CustomSchema>,
    /// Set once the build has come to the `openapi` field: whether its file took the place of the built-in merge
    /// keys, and the schema that this gives.
    chosen: OnceLock<(bool, Schema)>,
    /// Whether kustomize would have loaded its own schema by now, which it then keeps.
    built_in_loaded: AtomicBool,
}

impl Schemas {
    /// `plain` is the schema of `crds`. With `keeps_built_in`, an `openapi` file only ever adds to it.
    pub(crate) fn new(
        plain: PlainSchema,
        crds: Vec<Node>,
        custom: Option<CustomSchema>,
        keeps_built_in: bool,
    ) -> Self {
        Self {
            plain,
            crds,
            custom,
            chosen: OnceLock::new(),
            built_in_loaded: AtomicBool::new(keeps_built_in),
        }
    }

    pub(crate) fn plain(crds: &[Node]) -> PlainSchema {
        let built_in = Schema::kustomize();
        Arc::new(if crds.is_empty() {
            Cow::Borrowed(built_in)
        } else {
            Cow::Owned(with_crds(built_in.clone(), crds))
        })
    }

    /// The schema at this point of the build.
    pub(crate) fn current(&self) -> &Schema {
        self.chosen.get().map_or(&self.plain, |(_, schema)| schema)
    }

    /// What [`current`](Self::current) would be with other CRDs.
    pub(crate) fn with_other_crds(&self, crds: &[Node]) -> Schema {
        match self.chosen.get() {
            Some(&(replaces_built_in, _)) => self.compose(replaces_built_in, crds),
            None => with_crds(Schema::kustomize().clone(), crds),
        }
    }

    /// Whether the schema changes on the way, so that bases must be built one after another.
    pub(crate) fn depends_on_order(&self) -> bool {
        self.custom.as_ref().is_some_and(|custom| custom.is_in_base)
    }

    /// Records that the build has come to a kustomization with an `openapi` field.
    pub(crate) fn meet_openapi(&self) {
        self.chosen.get_or_init(|| {
            let replaces_built_in = self.document().is_some() && !self.built_in_loaded.load(Relaxed);
            (replaces_built_in, self.compose(replaces_built_in, &self.crds))
        });
    }

    /// Records that kustomize would need its own schema at this point.
    pub(crate) fn need_built_in(&self) {
        if self.depends_on_order() {
            self.built_in_loaded.store(true, Relaxed);
        }
    }

    /// Records that kustomize reads `object` at this point. For a kind that it does not know, it asks its schema.
    pub(crate) fn meet_object(&self, object: &Node) {
        if self.depends_on_order() {
            let id = Id::of(object);
            if Schema::kustomize().scope_in_kustomize(&id.api_version, &id.kind).is_none() {
                self.need_built_in();
            }
        }
    }

    fn document(&self) -> Option<&Node> {
        self.custom.as_ref()?.document.as_ref()
    }

    fn compose(&self, replaces_built_in: bool, crds: &[Node]) -> Schema {
        let built_in = Schema::kustomize();
        let mut schema = if replaces_built_in { built_in.without_keys() } else { built_in.clone() };
        if let Some(document) = self.document() {
            schema.add_openapi(document);
        }
        for document in self.custom.iter().flat_map(|custom| &custom.later) {
            schema.add_later_openapi(document);
        }
        with_crds(schema, crds)
    }
}

fn with_crds(mut schema: Schema, crds: &[Node]) -> Schema {
    for crd in crds.iter().filter_map(Crd::read) {
        schema.add_crd(crd);
    }
    schema
}
