//! A Kustomization's spec as typed data, for the renderer and for a controller.

mod schema;

use std::path::PathBuf;

use krustomize_core::Id;
use krustomize_kustomization::Word;
use krustomize_yaml::{Entry, Node, Span, Text};

use crate::object::{items, non_empty, referenced_id};
use crate::path::below_root;
pub(crate) use schema::{SCHEMA, TARGET};

/// The `spec` of a Flux Kustomization. An absent field is empty or false.
///
/// It may hold secret values, so it cannot be printed.
#[derive(Clone)]
#[non_exhaustive]
#[allow(missing_docs, reason = "these are the fields of the spec")]
pub struct Spec {
    // What is rendered. These keep their places, since they are merged into a kustomization or into objects.
    pub source_ref: Option<Reference>,
    /// As it is written. See [`directory`](Self::directory).
    pub path: Text,
    pub components: Vec<Word>,
    pub(crate) ignore_missing_components: bool,
    pub(crate) target_namespace: Option<Node>,
    pub(crate) name_prefix: Option<Node>,
    pub(crate) name_suffix: Option<Node>,
    pub(crate) build_metadata: Option<Node>,
    pub(crate) patches: Vec<Node>,
    pub(crate) images: Vec<Node>,
    pub(crate) common_metadata: CommonMetadata,
    pub(crate) post_build: Option<PostBuild>,
    pub decryption: Option<Decryption>,

    // When it is applied. A duration is written as in Go.
    pub interval: Option<Text>,
    pub retry_interval: Option<Text>,
    pub timeout: Option<Text>,
    pub suspend: bool,
    pub depends_on: Vec<DependsOn>,

    // Where and how it is applied.
    pub kube_config: Option<KubeConfig>,
    pub service_account_name: Text,
    pub force: bool,
    pub ignore: Vec<IgnoreRule>,
    pub prune: bool,
    pub deletion_policy: DeletionPolicy,
    pub wait: bool,
    /// Unlike other references, these have an `apiVersion`.
    pub health_checks: Vec<Id>,
    pub health_check_exprs: Vec<HealthCheckExpr>,
}

/// The `sourceRef`, or an entry of `dependsOn` or `substituteFrom`.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Reference {
    /// The object that it names, with no `apiVersion`.
    pub id: Id,
    /// Whether the object may be absent.
    pub optional: bool,
    pub(crate) span: Span,
}

/// An entry of `dependsOn`.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct DependsOn {
    /// The Kustomization to wait for.
    pub reference: Reference,
    /// A CEL expression that says when it is ready, or empty.
    pub ready_expr: Text,
}

#[derive(Clone, Default)]
pub(crate) struct CommonMetadata {
    pub(crate) labels: Vec<Entry>,
    pub(crate) annotations: Vec<Entry>,
}

#[derive(Clone)]
pub(crate) struct PostBuild {
    pub(crate) substitute: Vec<Entry>,
    substitute_from: Vec<Reference>,
    /// `substituteStrategy: Always`, which substitutes even if there are no variables.
    pub(crate) always_substitutes: bool,
}

/// `spec.decryption`.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Decryption {
    /// The name of the Secret that holds the keys.
    pub secret_name: Option<Text>,
    /// The service account that logs in to a key service, or empty.
    pub service_account_name: Text,
}

/// `spec.kubeConfig`. The CRD asks for exactly one of its two references.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct KubeConfig {
    /// The name of the Secret that holds a kubeconfig.
    pub secret_name: Option<Text>,
    /// The key in that Secret, or empty for the usual ones.
    pub secret_key: Text,
    /// The name of the ConfigMap that describes a login by workload identity.
    config_map_name: Option<Text>,
}

/// An entry of `spec.ignore`.
#[derive(Clone)]
#[non_exhaustive]
pub struct IgnoreRule {
    /// JSON pointers to the fields that may drift.
    pub paths: Vec<Text>,
    /// The objects that it is for, written as the `target` of a patch.
    pub target: Node,
}

/// What deleting a Kustomization does to its objects.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum DeletionPolicy {
    /// They are deleted if `prune` is set. This is the default.
    MirrorPrune,
    /// They are deleted.
    Delete,
    /// They are deleted, and the Kustomization stays until they have gone.
    WaitForTermination,
    /// They stay.
    Orphan,
    /// A value that Flux 1.9 does not have.
    Unknown(Text),
}

/// An entry of `healthCheckExprs`. The last three fields are CEL expressions.
#[derive(Clone, Debug)]
#[non_exhaustive]
#[allow(missing_docs, reason = "these are the fields of the spec")]
pub struct HealthCheckExpr {
    pub api_version: Text,
    pub kind: Text,
    pub in_progress: Text,
    pub failed: Text,
    pub current: Text,
}

impl Spec {
    /// Reads the spec of a Kustomization in `namespace`.
    ///
    /// It checks nothing, so that a controller can still suspend or delete a Kustomization that cannot be
    /// rendered. [`Renderer::read`](crate::Renderer::read) reports what is wrong with a spec.
    pub fn read(spec: &Node, namespace: &str) -> Self {
        let pairs = |field| entries(spec, &["commonMetadata", field]);
        Self {
            source_ref: field(spec, "sourceRef").map(|source| Reference::read(source, namespace)),
            path: text(spec, "path"),
            components: items(spec, "components").iter().filter_map(Word::of).collect(),
            ignore_missing_components: flag(spec, "ignoreMissingComponents"),
            target_namespace: non_empty(spec, "targetNamespace").cloned(),
            name_prefix: non_empty(spec, "namePrefix").cloned(),
            name_suffix: non_empty(spec, "nameSuffix").cloned(),
            build_metadata: non_empty(spec, "buildMetadata").cloned(),
            patches: items(spec, "patches").to_vec(),
            images: items(spec, "images").to_vec(),
            common_metadata: CommonMetadata { labels: pairs("labels"), annotations: pairs("annotations") },
            post_build: field(spec, "postBuild").map(|node| PostBuild::read(node, namespace)),
            decryption: field(spec, "decryption").map(Decryption::read),
            interval: text_at(spec, &["interval"]),
            retry_interval: text_at(spec, &["retryInterval"]),
            timeout: text_at(spec, &["timeout"]),
            suspend: flag(spec, "suspend"),
            depends_on: list(spec, "dependsOn", |node| DependsOn::read(node, namespace)),
            kube_config: field(spec, "kubeConfig").map(KubeConfig::read),
            service_account_name: text(spec, "serviceAccountName"),
            force: flag(spec, "force"),
            ignore: list(spec, "ignore", IgnoreRule::read),
            prune: flag(spec, "prune"),
            deletion_policy: DeletionPolicy::parse(&text(spec, "deletionPolicy")),
            wait: flag(spec, "wait"),
            health_checks: list(spec, "healthChecks", |node| read_health_check(node, namespace)),
            health_check_exprs: list(spec, "healthCheckExprs", HealthCheckExpr::read),
        }
    }

    /// The directory that `path` names, relative to the source's root.
    pub fn directory(&self) -> PathBuf {
        below_root(&self.path)
    }

    /// `postBuild.substituteFrom`, in the order in which they are to be [loaded](crate::Variables::load).
    pub fn substitute_from(&self) -> &[Reference] {
        self.post_build.as_ref().map_or(&[], |post_build| &post_build.substitute_from)
    }

    /// Whether deleting the Kustomization deletes its objects.
    pub fn prunes_on_deletion(&self) -> bool {
        match self.deletion_policy {
            _ if self.suspend => false,
            DeletionPolicy::MirrorPrune => self.prune,
            DeletionPolicy::Delete | DeletionPolicy::WaitForTermination => true,
            DeletionPolicy::Orphan | DeletionPolicy::Unknown(_) => false,
        }
    }
}

impl Reference {
    fn read(node: &Node, namespace: &str) -> Self {
        Self {
            id: referenced_id(node, "Kustomization", namespace),
            optional: flag(node, "optional"),
            span: node.get("name").unwrap_or(node).span,
        }
    }
}

impl DependsOn {
    fn read(node: &Node, namespace: &str) -> Self {
        Self { reference: Reference::read(node, namespace), ready_expr: text(node, "readyExpr") }
    }
}

impl CommonMetadata {
    /// Each field of `metadata`, and what is to be set in it.
    pub(crate) fn fields(&self) -> [(&'static str, &[Entry]); 2] {
        [("labels", &self.labels), ("annotations", &self.annotations)]
    }

    /// Whether it sets `key` in `field`.
    pub(crate) fn sets(&self, field: &str, key: &str) -> bool {
        let has_key = |pairs: &[Entry]| pairs.iter().any(|pair| pair.key == key);
        self.fields().into_iter().any(|(name, pairs)| name == field && has_key(pairs))
    }
}

impl PostBuild {
    fn read(node: &Node, namespace: &str) -> Self {
        Self {
            substitute: entries(node, &["substitute"]),
            substitute_from: list(node, "substituteFrom", |node| Reference::read(node, namespace)),
            always_substitutes: text(node, "substituteStrategy") == "Always",
        }
    }
}

impl Decryption {
    fn read(node: &Node) -> Self {
        Self {
            secret_name: text_at(node, &["secretRef", "name"]),
            service_account_name: text(node, "serviceAccountName"),
        }
    }
}

impl KubeConfig {
    fn read(node: &Node) -> Self {
        Self {
            secret_name: text_at(node, &["secretRef", "name"]),
            secret_key: text_at(node, &["secretRef", "key"]).unwrap_or_default(),
            config_map_name: text_at(node, &["configMapRef", "name"]),
        }
    }
}

impl IgnoreRule {
    fn read(node: &Node) -> Self {
        Self {
            paths: items(node, "paths").iter().filter_map(Node::text).cloned().collect(),
            target: field(node, "target").cloned().unwrap_or_else(|| Node::map([], node.span)),
        }
    }
}

impl DeletionPolicy {
    fn parse(text: &str) -> Self {
        match text {
            "" | "MirrorPrune" => Self::MirrorPrune,
            "Delete" => Self::Delete,
            "WaitForTermination" => Self::WaitForTermination,
            "Orphan" => Self::Orphan,
            other => Self::Unknown(other.into()),
        }
    }
}

impl HealthCheckExpr {
    fn read(node: &Node) -> Self {
        Self {
            api_version: text(node, "apiVersion"),
            kind: text(node, "kind"),
            in_progress: text(node, "inProgress"),
            failed: text(node, "failed"),
            current: text(node, "current"),
        }
    }
}

fn read_health_check(node: &Node, namespace: &str) -> Id {
    let api_version = non_empty(node, "apiVersion").and_then(Node::text).map_or("apps/v1", Text::as_str);
    Id { api_version: api_version.into(), ..referenced_id(node, "", namespace) }
}

fn field<'n>(node: &'n Node, name: &str) -> Option<&'n Node> {
    node.get(name).filter(|value| !value.is_null())
}

fn text_at(node: &Node, keys: &[&str]) -> Option<Text> {
    node.text_at(keys).map(Text::from)
}

fn text(node: &Node, name: &str) -> Text {
    text_at(node, &[name]).unwrap_or_default()
}

fn flag(node: &Node, name: &str) -> bool {
    text(node, name).eq_ignore_ascii_case("true")
}

fn entries(node: &Node, keys: &[&str]) -> Vec<Entry> {
    node.at(keys).map_or(&[][..], Node::entries).to_vec()
}

fn list<T>(node: &Node, name: &str, read: impl Fn(&Node) -> T) -> Vec<T> {
    items(node, name).iter().map(read).collect()
}
