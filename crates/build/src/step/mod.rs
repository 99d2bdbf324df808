//! The steps of a build, and which of their lines is behind a change.

mod in_patch;

use std::fmt;
use std::sync::Arc;

use krustomize_core::kubernetes::LOCAL_CONFIG;
use krustomize_core::{Place, Result};
use krustomize_kustomization::Word;
use krustomize_patch::Indexes;
use krustomize_yaml::{Node, Sources, Span};

use in_patch::in_merge_patch;
pub(crate) use in_patch::{Operations, Segment};

/// What can make, change or delete an object.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Step {
    /// A file under `resources`.
    Resource,
    /// `configMapGenerator`, `secretGenerator` or another builtin generator.
    Generator,
    /// A Helm chart.
    Helm,
    /// A KRM function or an exec plugin.
    Plugin,
    /// A strategic merge patch or a JSON patch.
    Patch,
    /// `namespace`.
    Namespace,
    /// `namePrefix`.
    NamePrefix,
    /// `nameSuffix`.
    NameSuffix,
    /// `labels` or `commonLabels`.
    Labels,
    /// `commonAnnotations`.
    Annotations,
    /// `replicas`.
    Replicas,
    /// `images`.
    Images,
    /// `replacements`.
    Replacement,
    /// `ValueAddTransformer`.
    ValueAdd,
    /// The suffix of a generated object's name.
    Hash,
    /// A field follows the rename of the object that it names.
    NameReference,
    /// `vars`.
    Var,
    /// The annotation `config.kubernetes.io/local-config` keeps an object out of the output.
    LocalConfig,
    /// The last touches: `buildMetadata`, and the values that kustomize respells.
    Output,
    /// Flux: what SOPS has encrypted is decrypted or masked.
    Sops,
    /// Flux: post-build substitution.
    Substitute,
    /// Flux: the labels that name the Kustomization.
    Owner,
    /// Flux: `commonMetadata`.
    CommonMetadata,
    /// Flux: an entry of a HelmRelease's `valuesFrom`.
    ValuesFrom,
}

impl Step {
    /// Its name, which where there is one is that of the kustomization's field.
    pub fn name(self) -> &'static str {
        match self {
            Self::Resource => "resource",
            Self::Generator => "generator",
            Self::Helm => "helm",
            Self::Plugin => "plugin",
            Self::Patch => "patch",
            Self::Namespace => "namespace",
            Self::NamePrefix => "namePrefix",
            Self::NameSuffix => "nameSuffix",
            Self::Labels => "labels",
            Self::Annotations => "annotations",
            Self::Replicas => "replicas",
            Self::Images => "images",
            Self::Replacement => "replacement",
            Self::ValueAdd => "valueAdd",
            Self::Hash => "hash",
            Self::NameReference => "reference",
            Self::Var => "var",
            Self::LocalConfig => "local-config",
            Self::Output => "output",
            Self::Sops => "sops",
            Self::Substitute => "substitute",
            Self::Owner => "owner",
            Self::CommonMetadata => "commonMetadata",
            Self::ValuesFrom => "valuesFrom",
        }
    }
}

impl serde::Serialize for Step {
    fn serialize<S: serde::Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.serialize_str(self.name())
    }
}

/// Who did something, and where that is written.
#[derive(Clone, Debug, PartialEq, Eq, serde::Serialize)]
#[non_exhaustive]
pub struct Blame {
    /// The step.
    pub step: Step,
    /// The line to edit, if any file has one.
    pub place: Option<Place>,
    /// More about the step, such as where a replacement took its value from.
    pub note: Option<String>,
}

/// A step that has made, changed or deleted an object.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct Touch {
    /// The step.
    pub step: Step,
    /// Its entry in a kustomization, if it has one.
    pub entry: Span,
    /// The start of its patch, or of the object that it has made.
    pub text: Span,
}

/// An object as a step left it, or nothing if the step deleted it.
#[derive(Debug)]
pub(crate) struct Revision {
    pub(crate) action: Arc<Action>,
    pub(crate) node: Option<Node>,
}

/// One run of a step.
pub(crate) struct Action {
    pub(crate) step: Step,
    /// Its entry. What runs once for a whole build has none.
    span: Span,
    detail: Detail,
}

pub(crate) enum Detail {
    None,
    MergePatch(Node),
    JsonPatch(Operations),
    Copy(Copied),
    Vars(Vec<(Word, Copied)>),
}

/// The field that a replacement or a var takes its value from.
pub(crate) struct Copied {
    note: String,
}

impl Copied {
    pub(crate) fn new(kind: &str, name: &str, path: &str) -> Self {
        let object = [kind, name].into_iter().filter(|part| !part.is_empty()).collect::<Vec<_>>().join("/");
        Self { note: format!("from {object} {path}") }
    }
}

/// What happened to one field.
pub(crate) struct Write<'a> {
    pub(crate) path: &'a [Segment],
    pub(crate) old: Option<&'a Node>,
    /// Where the new value says that it was written, unless the field was deleted.
    pub(crate) new: Option<Span>,
    /// The object before the step, or after it if the step made it.
    pub(crate) object: &'a Node,
}

impl Action {
    pub(crate) fn new(step: Step, span: Span) -> Self {
        Self { step, span, detail: Detail::None }
    }

    pub(crate) fn with(self, detail: Detail) -> Self {
        Self { detail, ..self }
    }

    pub(crate) fn touch(&self) -> Touch {
        let text = match &self.detail {
            Detail::MergePatch(patch) => patch.span,
            Detail::JsonPatch(operations) => operations.span(),
            _ => Span::NONE,
        };
        Touch { step: self.step, entry: self.span, text }
    }

    /// Whether it writes whole objects anew, so that a new span does not mean that a field was set.
    pub(crate) fn rewrites_all(&self) -> bool {
        matches!(self.step, Step::Helm | Step::Plugin)
    }

    fn vars_in(&self, old: Option<&Node>) -> impl Iterator<Item = &(Word, Copied)> {
        let vars = if let Detail::Vars(vars) = &self.detail { &vars[..] } else { &[] };
        let text = old.and_then(Node::text).cloned().unwrap_or_default();
        vars.iter().filter(move |(name, _)| text.contains(&format!("$({name})")))
    }

    pub(crate) fn blame(&self, write: &Write, sources: &Sources, indexes: &mut Indexes) -> Blame {
        let span = self.span_of(write, sources, indexes).or(self.span).or(write.new.unwrap_or_default());
        let note = match &self.detail {
            _ if self.step == Step::Helm => template(write.new.unwrap_or_default(), sources),
            Detail::Copy(Copied { note }) => Some(note.clone()),
            _ => {
                let vars = self.vars_in(write.old).map(|(name, copied)| format!("$({name}) {}", copied.note));
                Some(vars.collect::<Vec<_>>().join(", ")).filter(|note| !note.is_empty())
            }
        };
        Blame { step: self.step, place: Place::of(sources, span), note }
    }

    fn span_of(&self, write: &Write, sources: &Sources, indexes: &mut Indexes) -> Span {
        let fresh = write.new.filter(|&new| write.old.is_none_or(|old| old.span != new));
        // What is copied or moved keeps the span of its original.
        let beside = |text: Span| {
            let source = sources.get(text);
            fresh.filter(|&new| source.is_some_and(|source| source.holds(new)))
        };
        let span = match (self.step, &self.detail) {
            (Step::Helm | Step::Plugin, _) => None,
            (Step::Hash, _) => Some(self.span.or(write.object.span)),
            (Step::LocalConfig, _) => {
                write.object.at(&["metadata", "annotations", LOCAL_CONFIG]).map(|node| node.span)
            }
            (Step::Var, _) => self.vars_in(write.old).next().map(|(name, _)| name.span),
            (Step::Replacement, _) => beside(self.span),
            (_, Detail::MergePatch(patch)) => {
                beside(patch.span).or_else(|| Some(in_merge_patch(patch, write.path, indexes)))
            }
            (_, Detail::JsonPatch(patch)) => beside(patch.span()).or_else(|| patch.best_for(write.path)),
            _ => fresh,
        };
        span.unwrap_or_default()
    }
}

/// Leaves out the patches, which may hold a Secret's values.
impl fmt::Debug for Action {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.step.name())
    }
}

/// The template that Helm names above the text at `span`.
fn template(span: Span, sources: &Sources) -> Option<String> {
    let source = sources.get(span)?;
    let (_, rest) = source.text().get(..span.offset())?.rsplit_once("---\n# Source: ")?;
    rest.lines().next().map(|path| format!("from {path}"))
}
