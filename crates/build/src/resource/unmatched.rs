//! Says why a [`Selector`] selects nothing.

use krustomize_core::{Code, Diagnostic, Id, Suggestion};
use krustomize_kustomization::{LabelSelector, Selector, SelectorField};
use krustomize_patch::Pattern;

use super::select::{Lookup, annotation, label};
use super::{Resource, ResourceList};

/// What the later steps of a selector's own kustomization will set. Its author may have counted on that.
#[derive(Default)]
pub(crate) struct Upcoming<'s> {
    pub(crate) namespace: Option<&'s str>,
    /// Whether there is a prefix or a suffix.
    pub(crate) has_affix: bool,
    /// The keys of the labels and annotations.
    pub(crate) keys: Vec<&'s str>,
}

impl ResourceList {
    /// The warning for a selector that found nothing. It names the part that failed, if it is told what is `upcoming`.
    pub(crate) fn unmatched(
        &self,
        selector: &Selector,
        what: &str,
        upcoming: Option<Upcoming>,
    ) -> Diagnostic {
        let message = format!("no object matches this {what}");
        let Some(upcoming) = upcoming else {
            return Diagnostic::coded(Code::Unmatched, selector.span, message);
        };
        let because = |part: &SelectorField, why: String| {
            Diagnostic::coded(Code::Unmatched, selector.span, format!("{message}: {why}"))
                .related(part.written.span, "nothing matches this")
        };
        let as_expression = |part: &SelectorField| {
            let why = format!("`{}` is read as a regular expression", part.written);
            because(part, why).with_help("put a backslash before each character such as `$` or `+`")
        };
        let mut left: Vec<&Resource> = self.iter().collect();
        if left.is_empty() {
            return Diagnostic::coded(
                Code::Unmatched,
                selector.span,
                format!("{message}: there are no objects at this point"),
            );
        }
        // Keeps the objects that pass, or else gives the first of those that had come this far.
        let mut narrow = |test: &dyn Fn(&Resource) -> bool| {
            let first = left.first().copied();
            left.retain(|resource| test(resource));
            first.filter(|_| left.is_empty())
        };
        let (kind, name) = (&selector.kind.written, &selector.name.written);
        let noun = if kind.is_empty() { "object" } else { kind };
        if narrow(&|resource| selector.kind.matches(&resource.id.kind)).is_some() {
            return self.suggest(
                because(&selector.kind, format!("no object has the kind `{kind}`")),
                kind,
                name,
            );
        }
        if narrow(&|resource| resource.has_target_name(selector)).is_some() {
            if !selector.name.matches(name) && self.iter().any(|resource| resource.id.name == name.text) {
                return as_expression(&selector.name);
            }
            let warning = because(&selector.name, format!("no {noun} is called `{name}`"));
            let is_part = |resource: &&Resource| {
                selector.kind.matches(&resource.id.kind) && name.contains(resource.id.name.as_str())
            };
            let hint = if upcoming.has_affix {
                "A kustomization's prefix and suffix are added only after its patches have run"
            } else {
                "A prefix or suffix that an including kustomization adds does not count yet"
            };
            return match self.iter().find(is_part).filter(|_| Pattern::is_name(name)) {
                Some(Resource { id, .. }) => warning
                    .suggesting(Suggestion::respell(name, &id.name))
                    .with_help(format!("did you mean `{}`? {hint}", id.name)),
                None => self.suggest(warning, kind, name),
            };
        }
        for (part, field, of) in [
            (&selector.group, "group", Id::group as fn(&Id) -> &str),
            (&selector.version, "version", Id::version),
        ] {
            if let Some(Resource { id, .. }) = narrow(&|resource| part.matches(of(&resource.id))) {
                return because(
                    part,
                    format!(
                        "{id} has `apiVersion: {}`, so its {field} is not `{}`",
                        id.api_version, part.written
                    ),
                );
            }
        }
        if let Some(Resource { id, .. }) = narrow(&|resource| resource.has_target_namespace(selector)) {
            if id.namespace == selector.namespace.written.text {
                return as_expression(&selector.namespace);
            }
            let help = if upcoming.namespace.is_some_and(|later| selector.namespace.matches(later)) {
                "a `namespace:` is set only after the patches of its kustomization have run: leave it out here"
            } else {
                "correct the namespace, or leave it out; one that an including kustomization sets does not count yet"
            };
            let why = format!("{id} is not in namespace `{}` at this point", selector.namespace.written);
            return because(&selector.namespace, why).with_help(help);
        }
        let lookups =
            [("label", &selector.labels, label as Lookup), ("annotation", &selector.annotations, annotation)];
        for (field, wanted, lookup) in lookups {
            let unmet = |resource: &Resource| wanted.as_ref().ok()?.unmet(|key| lookup(resource, key));
            if let Some(resource) = narrow(&|resource| unmet(resource).is_none()) {
                let why = format!(
                    "the {field}s of {} do not match `{}`",
                    resource.id,
                    unmet(resource).unwrap_or_default()
                );
                let mut required = wanted.iter().flat_map(LabelSelector::required);
                let help = match required.find(|(key, _)| upcoming.keys.contains(key)) {
                    Some((key, _)) => {
                        format!("this kustomization adds `{key}` only after its patches have run")
                    }
                    None => format!(
                        "correct the selector; {field}s that an including kustomization adds do not count yet"
                    ),
                };
                return Diagnostic::coded(Code::Unmatched, selector.span, format!("{message}: {why}"))
                    .with_help(help);
            }
        }
        // Only a replacement's target comes this far.
        match left.iter().find(|resource| resource.id.namespace.is_empty() && !selector.namespace.matches(""))
        {
            Some(Resource { id, .. }) => {
                because(&selector.namespace, format!("{id} has no `metadata.namespace`"))
                    .with_help("leave the namespace out; in a replacement, `default` does not stand for none")
            }
            None => Diagnostic::coded(Code::Unmatched, selector.span, message),
        }
    }
}
