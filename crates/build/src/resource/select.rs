//! Which objects a [`Selector`] selects. Patches and replacements read one in slightly different ways.

use std::borrow::Cow;

use krustomize_core::Result;
use krustomize_kustomization::{LabelSelector, Selector};

use super::{Clue, Name, Part, Resource, ResourceList, Slot};

/// What `selector` says of an object's identity, of its labels and annotations, or of both. The clues that
/// are likely to be best, and are quick to follow, come first.
pub(super) fn clues(selector: &Selector, by_id: bool, by_metadata: bool) -> impl Iterator<Item = Clue<'_>> {
    let Selector { name, namespace, kind, group, version, labels, annotations, .. } = selector;
    let fields = [
        (Part::Name, name),
        (Part::Namespace, namespace),
        (Part::Kind, kind),
        (Part::Group, group),
        (Part::Version, version),
    ];
    let of_id = move |is_plain: bool| {
        let patterns = fields.into_iter().filter_map(|(part, field)| Some((part, field.pattern()?)));
        let wanted = patterns.filter(move |(_, pattern)| by_id && pattern.is_plain() == is_plain);
        wanted.map(|(part, pattern)| Clue::Matches(part, pattern))
    };
    // A selector that is invalid has to meet an object, to be reported.
    let valid = labels.as_ref().ok().zip(annotations.as_ref().ok()).filter(|_| by_metadata);
    let of_metadata = valid.into_iter().flat_map(|(labels, annotations)| {
        let annotations = annotations.required().filter(|(key, _)| !key.starts_with(INTERNAL));
        let labels = labels.required().map(|(key, values)| Clue::Has(Part::Label, key, values));
        labels.chain(annotations.map(|(key, values)| Clue::Has(Part::Annotation, key, values)))
    });
    of_id(true).chain(of_metadata).chain(of_id(false))
}

/// Which halves `selector` has: one for the identity, and one for labels and annotations.
pub(super) fn halves(selector: &Selector) -> [bool; 2] {
    let Selector { name, namespace, kind, group, version, labels, annotations, .. } = selector;
    [
        [group, version, kind, name, namespace].iter().any(|field| !field.written.is_empty()),
        [labels, annotations].iter().any(|selector| !selector.as_ref().is_ok_and(LabelSelector::is_empty)),
    ]
}

/// What the annotations start with that stand for an object's state, and are not in its tree.
const INTERNAL: &str = "internal.";

impl ResourceList {
    /// The objects that a patch applies to. Name and namespace may each be the original or the current one.
    pub(crate) fn patch_targets(&self, target: &Selector) -> Result<Vec<Slot>> {
        self.select(target, |resource| resource.is_patch_target(target))
    }

    /// The objects that a replacement selects: any one of their identities must fit whole.
    pub(crate) fn replacement_targets(&self, select: &Selector) -> Result<Vec<Slot>> {
        self.select(select, |resource| resource.has_selected_id(select))
    }

    fn select(&self, selector: &Selector, by_id: impl Fn(&Resource) -> bool) -> Result<Vec<Slot>> {
        let mut selected = Vec::new();
        for slot in self.find(clues(selector, true, true), by_id) {
            if self.get(slot).map_or(Ok(false), |resource| resource.has_selected_metadata(selector))? {
                selected.push(slot);
            }
        }
        Ok(selected)
    }
}

impl Resource {
    /// Whether it matches this `reject` entry: by its identity, and by its labels and annotations.
    /// A half that the entry does not have gives no answer.
    pub(crate) fn is_rejected_by(&self, reject: &Selector) -> Result<[Option<bool>; 2]> {
        let [by_id, by_metadata] = halves(reject);
        let metadata = by_metadata.then(|| self.has_selected_metadata(reject)).transpose()?;
        Ok([by_id.then(|| self.has_selected_id(reject)), metadata])
    }

    /// Whether one of its identities fits `selector` whole.
    pub(crate) fn has_selected_id(&self, selector: &Selector) -> bool {
        let as_written = Name { namespace: &self.id.namespace, ..self.id.current() };
        let fits = |had: Name| {
            selector.kind.matches(had.kind)
                && selector.name.matches(had.name)
                && selector.namespace.matches(had.namespace)
        };
        (fits(as_written) || self.remembered().any(fits)) && self.has_selected_api_version(selector)
    }

    pub(crate) fn has_selected_metadata(&self, selector: &Selector) -> Result<bool> {
        let labels = selector.labels.as_ref().map_err(Clone::clone)?;
        let annotations = selector.annotations.as_ref().map_err(Clone::clone)?;
        Ok(labels.unmet(|key| label(self, key)).is_none()
            && annotations.unmet(|key| annotation(self, key)).is_none())
    }

    fn has_selected_api_version(&self, selector: &Selector) -> bool {
        selector.group.matches(self.id.group()) && selector.version.matches(self.id.version())
    }

    pub(crate) fn is_patch_target(&self, target: &Selector) -> bool {
        target.kind.matches(&self.id.kind)
            && self.has_selected_api_version(target)
            && self.has_target_name(target)
            && self.has_target_namespace(target)
    }

    pub(super) fn has_target_name(&self, target: &Selector) -> bool {
        target.name.matches(&self.id.name) || self.originals().any(|had| target.name.matches(had.name))
    }

    pub(super) fn has_target_namespace(&self, target: &Selector) -> bool {
        target.namespace.matches(self.id.effective_namespace())
            || self.originals().any(|had| target.namespace.matches(had.namespace))
    }

    /// Its first identity. If kustomize has forgotten that, also the first that it knows.
    fn originals(&self) -> impl Iterator<Item = Name<'_>> {
        self.remembered().last().into_iter().chain([self.original()])
    }
}

pub(super) type Lookup = for<'r> fn(&'r Resource, &str) -> Option<Cow<'r, str>>;

pub(super) fn label<'r>(resource: &'r Resource, key: &str) -> Option<Cow<'r, str>> {
    let labels = resource.node.at(&["metadata", "labels"])?.as_map()?;
    Some(labels.get(key)?.as_scalar()?.text.as_str().into())
}

pub(super) fn annotation<'r>(resource: &'r Resource, key: &str) -> Option<Cow<'r, str>> {
    match resource.annotation(key) {
        None if key.starts_with(INTERNAL) => {
            resource.internal_annotations().find(|(name, _)| name == key).map(|(_, value)| value.into())
        }
        value => value.map(Into::into),
    }
}
