//! The `target` of a patch, and the `select` and `reject` of a replacement.

use krustomize_patch::{Pattern, Schema};
use krustomize_yaml::{Node, Span};

use super::label_selector::LabelSelector;
use super::list::Slot;
use super::{Name, Resource, ResourceList};
use crate::config::{Fields, Mode, Word};
use crate::{Diagnostic, Object, Result};

#[derive(Clone, Debug)]
pub(crate) struct Selector {
    pub(crate) span: Span,
    group: Part,
    version: Part,
    kind: Part,
    name: Part,
    namespace: Part,
    // kustomize reads these only once an object has come this far, so an error waits until then too.
    labels: Result<LabelSelector>,
    annotations: Result<LabelSelector>,
}

/// One field of a selector. An empty one matches everything.
#[derive(Clone, Debug)]
struct Part(Word, Option<Pattern>);

impl Part {
    fn new(word: Word) -> Result<Self> {
        let pattern = (!word.is_empty()).then(|| Pattern::whole(&word, word.span)).transpose()?;
        Ok(Self(word, pattern))
    }

    fn matches(&self, text: &str) -> bool {
        self.1.as_ref().is_none_or(|pattern| pattern.matches(text))
    }

    fn prefix(&self) -> (&str, bool) {
        self.1.as_ref().map_or(("", false), Pattern::prefix)
    }
}

/// A `target` on its own, for callers that pick among finished objects.
#[derive(Clone, Debug)]
pub struct Target(Selector);

impl Target {
    /// Reads a map with the fields of a patch's `target`.
    pub fn read(node: &Node) -> Result<Self> {
        Selector::read(node, Mode::Strict).map(Self)
    }

    /// Whether it selects `object`, by the name and namespace that this has now.
    pub fn selects(&self, object: &Object) -> Result<bool> {
        let resource = Resource::new(object.node().clone(), Schema::kustomize());
        Ok(self.0.matches_any_id(&resource) && self.0.matches_metadata(&resource)?)
    }
}

impl Selector {
    pub(crate) fn read(node: &Node, mode: Mode) -> Result<Self> {
        Fields::read(node, mode, |fields| {
            Ok(Self {
                span: node.span,
                group: Part::new(fields.word("group")?)?,
                version: Part::new(fields.word("version")?)?,
                kind: Part::new(fields.word("kind")?)?,
                name: Part::new(fields.word("name")?)?,
                namespace: Part::new(fields.word("namespace")?)?,
                labels: LabelSelector::parse(&fields.word("labelSelector")?),
                annotations: LabelSelector::parse(&fields.word("annotationSelector")?),
            })
        })
    }

    pub(crate) fn names_an_object(&self) -> bool {
        self.name.1.is_some()
    }

    pub(crate) fn may_select_secrets(&self) -> bool {
        self.kind.matches("Secret")
    }

    /// The objects that a patch applies to. Name and namespace may each be the original or the current one.
    pub(crate) fn patch_targets(&self, list: &ResourceList) -> Result<Vec<Slot>> {
        self.select(list, |resource| {
            let (current, original) = (resource.id.current(), || resource.original());
            self.kind.matches(current.kind)
                && self.matches_api_version(resource)
                && (self.name.matches(current.name) || self.name.matches(original().name))
                && (self.namespace.matches(current.namespace) || self.namespace.matches(original().namespace))
        })
    }

    /// The objects that a replacement selects: any one of their identities must fit whole.
    pub(crate) fn replacement_targets(&self, list: &ResourceList) -> Result<Vec<Slot>> {
        self.select(list, |resource| self.matches_any_id(resource))
    }

    /// Whether this `reject` entry excludes the object. Its two halves each suffice.
    pub(crate) fn rejects(&self, resource: &Resource) -> Result<bool> {
        let by_id = [&self.group, &self.version, &self.kind, &self.name, &self.namespace]
            .iter()
            .any(|part| part.1.is_some());
        let by_metadata = [&self.labels, &self.annotations]
            .iter()
            .any(|selector| !selector.as_ref().is_ok_and(LabelSelector::is_empty));
        Ok((by_id && self.matches_any_id(resource)) || (by_metadata && self.matches_metadata(resource)?))
    }

    fn select(&self, list: &ResourceList, by_id: impl Fn(&Resource) -> bool) -> Result<Vec<Slot>> {
        let kind = if let (kind, true) = self.kind.prefix() { kind } else { "" };
        let mut selected = Vec::new();
        for slot in list.find(self.name.prefix(), kind, by_id) {
            if list.get(slot).map_or(Ok(false), |resource| self.matches_metadata(resource))? {
                selected.push(slot);
            }
        }
        Ok(selected)
    }

    fn matches_api_version(&self, resource: &Resource) -> bool {
        self.group.matches(resource.id.group()) && self.version.matches(resource.id.version())
    }

    fn matches_any_id(&self, resource: &Resource) -> bool {
        let as_written = Name { namespace: &resource.id.namespace, ..resource.id.current() };
        let fits = |had: Name| {
            self.kind.matches(had.kind)
                && self.name.matches(had.name)
                && self.namespace.matches(had.namespace)
        };
        (fits(as_written) || resource.past().any(fits)) && self.matches_api_version(resource)
    }

    fn matches_metadata(&self, resource: &Resource) -> Result<bool> {
        let (labels, annotations) =
            (self.labels.as_ref().map_err(Clone::clone)?, self.annotations.as_ref().map_err(Clone::clone)?);
        let label = |key: &str| {
            Some(
                resource
                    .node
                    .at(&["metadata", "labels"])?
                    .as_map()?
                    .get(key)?
                    .as_scalar()?
                    .text
                    .as_str()
                    .into(),
            )
        };
        let annotation = |key: &str| match resource.annotation(key) {
            None if key.starts_with("internal.") => {
                resource.internal_annotations().find(|(name, _)| name == key).map(|(_, value)| value.into())
            }
            value => value.map(Into::into),
        };
        Ok(labels.matches(label) && annotations.matches(annotation))
    }

    /// The warning for a selector that found nothing.
    pub(crate) fn unmatched(&self, what: &str, list: &ResourceList, suggest: bool) -> Diagnostic {
        let warning = Diagnostic::coded(
            krustomize_compat::Code::Unmatched,
            self.span,
            format!("no object matches this {what}"),
        );
        if suggest { list.suggest(warning, &self.kind.0, &self.name.0) } else { warning }
    }
}
