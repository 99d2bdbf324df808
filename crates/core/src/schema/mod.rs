//! What a build knows about kinds: which lists merge, what type a field has, and what has a namespace.

mod cursor;
mod lookup;
mod openapi;
mod table;

use std::sync::LazyLock;

use foldhash::HashMap;
use krustomize_yaml::{Node, Text};

use crate::kubernetes::{self, Scope};
pub use cursor::{Cursor, MOST_FIELDS, has_containers, is_embedded_pod_spec, is_spec_of_pod_template};
pub use lookup::{Expected, ListKeys};
pub use openapi::keys_in_comment;

/// The kinds of one build. The default knows those of [`kubernetes`] alone.
///
/// It holds two things. kustomize's own merge keys and scopes, which an `openapi` file changes, say
/// what kustomize would do. Current Kubernetes and the CRDs are asked where those know nothing.
#[derive(Clone, Debug, Default)]
pub struct Schema {
    types: Vec<Type>,
    names: HashMap<Text, TypeId>,
    /// By kind, so that a lookup needs no joined key.
    kinds: HashMap<Text, Vec<Kind>>,
    /// The `definitions` of the `openapi` file.
    definitions: HashMap<Text, Node>,
}

/// One of the types of a [`Schema`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct TypeId(usize);

#[derive(Clone, Debug, Default)]
struct Kind {
    api_version: Text,
    root: Option<TypeId>,
    /// As kustomize knows it.
    scope: Option<Scope>,
    built_in: bool,
    /// Its OpenAPI schema, from its CRD or the `openapi` file.
    definition: Option<Node>,
    /// Set if and only if it has a CRD.
    crd_scope: Option<Scope>,
}

#[derive(Clone, Debug, Default)]
struct Type {
    fields: Vec<(Text, Field)>,
    /// The values of a map whose keys are free.
    others: Option<Field>,
}

/// What is known of one field. The default is a field with no schema.
#[derive(Clone, Debug, Default)]
pub struct Field {
    /// The type of the field or, in a list, of its items.
    pub child: Option<TypeId>,
    /// What a patch does to the list.
    pub strategy: Strategy,
    /// The keys of a list's items. A merged list of scalars has none.
    pub keys: Vec<Text>,
    /// The keys that an item may leave out, each with the value that it then has.
    pub defaults: Vec<(Text, Text)>,
}

/// What a merge patch does to a list.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Strategy {
    /// The patch's list takes its place.
    #[default]
    Replace,
    /// The items of the two lists are merged.
    Merge,
}

static UNKNOWN: Field =
    Field { child: None, strategy: Strategy::Replace, keys: Vec::new(), defaults: Vec::new() };

impl Schema {
    /// The schema that is built into kustomize: Kubernetes 1.21.
    pub fn kustomize() -> &'static Self {
        static SCHEMA: LazyLock<Schema> = LazyLock::new(|| {
            let mut schema = Schema::default();
            schema.kinds.reserve(100);
            schema.names.reserve(200);
            schema.add_scopes(include_str!("../../data/scopes-1.21.tsv"));
            schema.add_merge_keys(include_str!("../../data/merge-keys-1.21.tsv"));
            schema
        });
        &SCHEMA
    }

    /// The scopes alone, which is what kustomize keeps of its own schema beside an `openapi` file.
    #[must_use]
    pub fn without_keys(&self) -> Self {
        let mut kinds = self.kinds.clone();
        kinds.values_mut().flatten().for_each(|kind| kind.root = None);
        Self { kinds, ..Self::default() }
    }

    /// The scope of a kind, if kustomize knows it.
    pub fn scope_in_kustomize(&self, api_version: &str, kind: &str) -> Option<Scope> {
        self.kind(api_version, kind)?.scope
    }

    /// The scope of a kind, if it is known.
    pub fn scope(&self, api_version: &str, kind: &str) -> Option<Scope> {
        let known = self.kind(api_version, kind);
        known
            .and_then(|known| known.scope.or(known.crd_scope))
            .or_else(|| kubernetes::scope(api_version, kind))
    }

    /// Whether a kind whose scope is not known is named as cluster-scoped ones are, like `ClusterIssuer` or `GatewayClass`.
    pub fn may_be_cluster_scoped(&self, api_version: &str, kind: &str) -> bool {
        let is_named_so = kind.ends_with("Class")
            || kind.contains("Clusterwide")
            || kind.strip_prefix("Cluster").is_some_and(|rest| !rest.is_empty());
        is_named_so && self.scope(api_version, kind).is_none()
    }

    /// Whether the kind is one of Kubernetes' own, now or in the release that kustomize knows.
    pub fn is_built_in(api_version: &str, kind: &str) -> bool {
        Self::kustomize().kind(api_version, kind).is_some_and(|kind| kind.built_in)
            || kubernetes::scope(api_version, kind).is_some()
    }

    /// Whether the kind has a CustomResourceDefinition.
    pub fn has_crd(&self, api_version: &str, kind: &str) -> bool {
        self.kind(api_version, kind).is_some_and(|kind| kind.crd_scope.is_some())
    }

    /// Whether an `openapi` file has taken the place of kustomize's own merge keys.
    pub fn has_own_definitions(&self) -> bool {
        !self.definitions.is_empty()
    }

    /// The type of a whole object, if kustomize knows its merge keys.
    pub fn root(&self, api_version: &str, kind: &str) -> Option<TypeId> {
        self.kind(api_version, kind)?.root
    }

    fn named(&self, name: &str) -> Option<TypeId> {
        self.names.get(name).copied()
    }

    /// What kustomize knows of the field `key` of the type `owner`.
    #[inline]
    pub fn field(&self, owner: Option<TypeId>, key: &Text) -> &Field {
        let Some(owner) = owner.map(|id| &self.types[id.0]) else { return &UNKNOWN };
        let declared = owner.fields.iter().find(|(name, _)| name == key).map(|(_, field)| field);
        declared.or(owner.others.as_ref()).unwrap_or(&UNKNOWN)
    }

    fn kind(&self, api_version: &str, kind: &str) -> Option<&Kind> {
        self.kinds.get(kind)?.iter().find(|known| known.api_version == api_version)
    }

    fn kind_mut(&mut self, api_version: &str, kind: &str) -> &mut Kind {
        let versions = self.kinds.entry(kind.into()).or_insert_with(|| Vec::with_capacity(1));
        let at = versions.iter().position(|known| known.api_version == api_version).unwrap_or_else(|| {
            versions.push(Kind { api_version: api_version.into(), ..Kind::default() });
            versions.len() - 1
        });
        &mut versions[at]
    }

    fn add_type(&mut self, ty: Type) -> TypeId {
        self.types.push(ty);
        TypeId(self.types.len() - 1)
    }

    /// The type of this name, which is empty if it is new.
    fn intern(&mut self, name: &str) -> TypeId {
        self.named(name).unwrap_or_else(|| {
            let id = self.add_type(Type::default());
            self.names.insert(name.into(), id);
            id
        })
    }
}
