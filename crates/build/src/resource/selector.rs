//! The `target` of a patch, and the `select` and `reject` of a replacement.

use std::borrow::Cow;

use krustomize_compat::Code;
use krustomize_patch::{Cause, Pattern, Schema};
use krustomize_yaml::{Node, Span};

use super::label_selector::LabelSelector;
use super::list::Slot;
use super::{Forgotten, Id, Name, Resource, ResourceList};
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
        self.select(list, |resource| self.targets(resource))
    }

    fn targets(&self, resource: &Resource) -> bool {
        self.kind.matches(&resource.id.kind)
            && self.matches_api_version(resource)
            && self.targets_name(resource)
            && self.targets_namespace(resource)
    }

    fn targets_name(&self, resource: &Resource) -> bool {
        self.name.matches(&resource.id.name) || originals(resource).any(|had| self.name.matches(had.name))
    }

    fn targets_namespace(&self, resource: &Resource) -> bool {
        self.namespace.matches(resource.id.effective_namespace())
            || originals(resource).any(|had| self.namespace.matches(had.namespace))
    }

    /// Why kustomize does not take `resource` for a patch's target, if it does not.
    pub(crate) fn missed_as_target(&self, resource: &Resource) -> Option<Cause> {
        missed(resource, |resource| self.targets(resource))
    }

    /// Why kustomize does not select `resource` for a replacement, if it does not.
    pub(crate) fn missed_in_replacement(&self, resource: &Resource) -> Option<Cause> {
        missed(resource, |resource| self.matches_any_id(resource))
    }

    /// The objects that a replacement selects: any one of their identities must fit whole.
    pub(crate) fn replacement_targets(&self, list: &ResourceList) -> Result<Vec<Slot>> {
        self.select(list, |resource| self.matches_any_id(resource))
    }

    /// Whether the object matches this `reject` entry: by its identity, and by its labels and annotations.
    /// A half that the entry does not have gives no answer.
    pub(crate) fn rejects(&self, resource: &Resource) -> Result<[Option<bool>; 2]> {
        let by_id = [&self.group, &self.version, &self.kind, &self.name, &self.namespace]
            .iter()
            .any(|part| part.1.is_some());
        let by_metadata = [&self.labels, &self.annotations]
            .iter()
            .any(|selector| !selector.as_ref().is_ok_and(LabelSelector::is_empty));
        let metadata = by_metadata.then(|| self.matches_metadata(resource)).transpose()?;
        Ok([by_id.then(|| self.matches_any_id(resource)), metadata])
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
        (fits(as_written) || resource.remembered().any(fits)) && self.matches_api_version(resource)
    }

    fn matches_metadata(&self, resource: &Resource) -> Result<bool> {
        let (labels, annotations) =
            (self.labels.as_ref().map_err(Clone::clone)?, self.annotations.as_ref().map_err(Clone::clone)?);
        Ok(labels.unmet(|key| label(resource, key)).is_none()
            && annotations.unmet(|key| annotation(resource, key)).is_none())
    }

    /// The warning for a selector that found nothing. With `explain` it names the part that failed.
    pub(crate) fn unmatched(&self, what: &str, list: &ResourceList, explain: bool) -> Diagnostic {
        let message = format!("no object matches this {what}");
        let because = |part: &Part, why: String| {
            Diagnostic::coded(Code::Unmatched, self.span, format!("{message}: {why}"))
                .related(part.0.span, "this part fails")
        };
        let mut left: Vec<&Resource> = if explain { list.iter().collect() } else { Vec::new() };
        // Keeps the objects that pass, or else gives the first of those that had come this far.
        let mut narrow = |test: &dyn Fn(&Resource) -> bool| {
            let first = left.first().copied();
            left.retain(|resource| test(resource));
            first.filter(|_| left.is_empty())
        };
        let (kind, name) = (&self.kind.0, &self.name.0);
        let noun = if kind.is_empty() { "object" } else { kind };
        if narrow(&|resource| self.kind.matches(&resource.id.kind)).is_some() {
            return list.suggest(because(&self.kind, format!("none is of kind `{kind}`")), kind, name);
        }
        if narrow(&|resource| self.targets_name(resource)).is_some() {
            let warning = because(&self.name, format!("no {noun} is called `{name}`"));
            let is_part = |resource: &&Resource| {
                self.kind.matches(&resource.id.kind) && name.contains(resource.id.name.as_str())
            };
            return match list.iter().find(is_part).filter(|_| Pattern::is_name(name)) {
                Some(Resource { id, .. }) => warning.with_help(format!(
                    "did you mean `{}`? A kustomization's prefix and suffix are added only after its patches have run",
                    id.name
                )),
                None => list.suggest(warning, kind, name),
            };
        }
        for (part, field, of) in
            [(&self.group, "group", Id::group as fn(&Id) -> &str), (&self.version, "version", Id::version)]
        {
            if let Some(Resource { id, .. }) = narrow(&|resource| part.matches(of(&resource.id))) {
                return because(
                    part,
                    format!("{id} is `{}`, which is not of {field} `{}`", id.api_version, part.0),
                );
            }
        }
        if let Some(Resource { id, .. }) = narrow(&|resource| self.targets_namespace(resource)) {
            return because(&self.namespace, format!("{id} is not in namespace `{}` at this point", self.namespace.0))
                .with_help("a `namespace:` is set only after the patches of its kustomization have run: leave it out here");
        }
        let lookups =
            [("label", &self.labels, label as Lookup), ("annotation", &self.annotations, annotation)];
        for (field, selector, lookup) in lookups {
            let unmet = |resource: &Resource| selector.as_ref().ok()?.unmet(|key| lookup(resource, key));
            if let Some(resource) = narrow(&|resource| unmet(resource).is_none()) {
                let why =
                    format!("the {field}s of {} fail `{}`", resource.id, unmet(resource).unwrap_or_default());
                return Diagnostic::coded(Code::Unmatched, self.span, format!("{message}: {why}"))
                    .with_help(format!("correct the selector; {field}s that this kustomization adds come only after its patches have run"));
            }
        }
        Diagnostic::coded(Code::Unmatched, self.span, message)
    }
}

/// The object's first identity. If kustomize has forgotten that, also the first that it knows.
fn originals(resource: &Resource) -> impl Iterator<Item = Name<'_>> {
    resource.remembered().last().into_iter().chain([resource.original()])
}

/// The cause, if `selects` only holds of `resource` through names that kustomize has forgotten.
fn missed(resource: &Resource, selects: impl Fn(&Resource) -> bool) -> Option<Cause> {
    if resource.forgotten.history.is_empty() {
        return None;
    }
    let mut theirs = resource.clone();
    theirs.forgotten = Forgotten::default();
    (!selects(&theirs)).then(|| resource.forgotten.cause())
}

type Lookup = for<'r> fn(&'r Resource, &str) -> Option<Cow<'r, str>>;

fn label<'r>(resource: &'r Resource, key: &str) -> Option<Cow<'r, str>> {
    let labels = resource.node.at(&["metadata", "labels"])?.as_map()?;
    Some(labels.get(key)?.as_scalar()?.text.as_str().into())
}

fn annotation<'r>(resource: &'r Resource, key: &str) -> Option<Cow<'r, str>> {
    match resource.annotation(key) {
        None if key.starts_with("internal.") => {
            resource.internal_annotations().find(|(name, _)| name == key).map(|(_, value)| value.into())
        }
        value => value.map(Into::into),
    }
}
