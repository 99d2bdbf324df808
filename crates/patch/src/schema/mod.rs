//! What a patch needs to know about a kind: which lists merge, and whether it has a namespace.

mod openapi;
mod table;

use std::sync::LazyLock;

use foldhash::HashMap;
use krustomize_yaml::Text;

pub(crate) use openapi::keys_in_comment;

/// Whether the objects of a kind live in namespaces.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[allow(missing_docs, reason = "these are Kubernetes' own scopes")]
#[non_exhaustive]
pub enum Scope {
    Namespaced,
    Cluster,
}

/// Merge keys and scopes, by `apiVersion` and `kind`. The default knows no kind.
#[derive(Clone, Debug, Default)]
pub struct Schema {
    types: Vec<Type>,
    names: HashMap<Text, TypeId>,
    /// By kind, so that a lookup needs no joined key.
    kinds: HashMap<Text, Vec<Kind>>,
    /// Whether a kind has its scope in the versions of its group that are not listed, such as former betas.
    scopes_span_versions: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct TypeId(usize);

#[derive(Clone, Debug)]
struct Kind {
    api_version: Text,
    root: Option<TypeId>,
    scope: Option<Scope>,
    built_in: bool,
}

#[derive(Clone, Debug, Default)]
struct Type {
    fields: Vec<(Text, Field)>,
    /// The values of a map whose keys are free.
    others: Option<Field>,
}

/// What is known of one field. The default is a field with no schema.
#[derive(Clone, Debug, Default)]
pub(crate) struct Field {
    /// The type of the field or, in a list, of its items.
    pub(crate) child: Option<TypeId>,
    pub(crate) strategy: Strategy,
    /// The keys of a list's items. A merged list of scalars has none.
    pub(crate) keys: Vec<Text>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) enum Strategy {
    #[default]
    Replace,
    Merge,
    /// A CRD's list: it merges, but with a delete item it is edited, as it would be without the CRD.
    MergeOrEdit,
}

static UNKNOWN: Field = Field { child: None, strategy: Strategy::Replace, keys: Vec::new() };

impl Schema {
    /// The schema that is built into kustomize: Kubernetes 1.21.
    pub fn kustomize() -> &'static Self {
        static SCHEMA: LazyLock<Schema> = LazyLock::new(|| {
            let mut schema = Schema::default();
            schema.add_scopes(include_str!("../../data/scopes-1.21.tsv"));
            schema.add_merge_keys(include_str!("../../data/merge-keys-1.21.tsv"));
            schema
        });
        &SCHEMA
    }

    /// [`kustomize`](Self::kustomize)'s schema, brought up to current Kubernetes.
    pub fn current() -> &'static Self {
        static SCHEMA: LazyLock<Schema> = LazyLock::new(|| {
            let mut schema = Schema { scopes_span_versions: true, ..Schema::kustomize().clone() };
            schema.add_scopes(include_str!("../../data/scopes-current.tsv"));
            schema.add_merge_keys(include_str!("../../data/merge-keys-current.tsv"));
            schema
        });
        &SCHEMA
    }

    /// The scopes alone, which is what kustomize keeps of its own schema beside an `openapi` file.
    #[must_use]
    pub fn without_keys(&self) -> Self {
        let mut kinds = self.kinds.clone();
        kinds.values_mut().flatten().for_each(|kind| kind.root = None);
        Self { kinds, scopes_span_versions: self.scopes_span_versions, ..Self::default() }
    }

    /// The scope of a kind, if it is known.
    pub fn scope(&self, api_version: &str, kind: &str) -> Option<Scope> {
        let sibling = || {
            let group = api_version
                .split_inclusive('/')
                .next()
                .filter(|group| self.scopes_span_versions && group.ends_with('/'))?;
            self.kinds.get(kind)?.iter().find(|known| known.api_version.starts_with(group))
        };
        self.kind(api_version, kind).or_else(sibling)?.scope
    }

    /// Whether the kind is one of Kubernetes' own.
    pub fn is_built_in(&self, api_version: &str, kind: &str) -> bool {
        self.kind(api_version, kind).is_some_and(|kind| kind.built_in)
    }

    pub(crate) fn root(&self, api_version: &str, kind: &str) -> Option<TypeId> {
        self.kind(api_version, kind)?.root
    }

    pub(crate) fn named(&self, name: &str) -> Option<TypeId> {
        self.names.get(name).copied()
    }

    pub(crate) fn field(&self, owner: Option<TypeId>, key: &str) -> &Field {
        let Some(owner) = owner.map(|id| &self.types[id.0]) else { return &UNKNOWN };
        let declared = owner.fields.iter().find(|(name, _)| name == key).map(|(_, field)| field);
        declared.or(owner.others.as_ref()).unwrap_or(&UNKNOWN)
    }

    fn kind(&self, api_version: &str, kind: &str) -> Option<&Kind> {
        self.kinds.get(kind)?.iter().find(|known| known.api_version == api_version)
    }

    fn kind_mut(&mut self, api_version: &str, kind: &str) -> &mut Kind {
        let versions = self.kinds.entry(kind.into()).or_default();
        let at = versions.iter().position(|known| known.api_version == api_version).unwrap_or_else(|| {
            versions.push(Kind { api_version: api_version.into(), root: None, scope: None, built_in: false });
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
