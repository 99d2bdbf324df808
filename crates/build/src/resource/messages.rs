//! The errors that name the objects of a list.

use krustomize_core::{Diagnostic, Result, Sink, Suggestion, nearest};
use krustomize_yaml::Span;

use super::{Resource, ResourceList, Slot};

impl ResourceList {
    /// The error for two objects with one identity, which the entries at `entries` brought.
    pub(crate) fn duplicate_error(&self, slots: [Slot; 2], entries: [Span; 2]) -> Diagnostic {
        let [first, second] = slots.map(|slot| self.get(slot).map_or(Span::NONE, Resource::span));
        let id = self.get(slots[0]).map(|resource| resource.id.clone()).unwrap_or_default();
        if first != second {
            let error = Diagnostic::error(second, format!("{id} is defined twice"))
                .related(first, "it is first defined here");
            return error
                .with_help("to change an object, list the second file under `patches`")
                .through(entries[1]);
        }
        let error = Diagnostic::error(entries[1], format!("{id} is included twice"));
        let error = if entries[0] == entries[1] {
            error
        } else {
            error.related(entries[0], "it is first included here")
        };
        error.related(first, "it is defined here")
    }

    /// Fails if the step at `span` has left two objects with one identity.
    pub(crate) fn check_unique(&mut self, span: Span, sink: &Sink) -> Result<()> {
        let Some((Some(first), Some(second))) =
            self.first_duplicate(sink).map(|(a, b)| (self.get(a), self.get(b)))
        else {
            return Ok(());
        };
        let error = Diagnostic::error(span.or(second.span()), format!("two objects end up as {}", first.id));
        let error = error.related(first.span(), "one is defined here");
        Err(if span == Span::NONE {
            error
        } else {
            error.related(second.span(), "the other is defined here")
        })
    }

    /// Adds to `error` the object that someone who asked for this kind and name may have meant.
    pub(crate) fn suggest(&self, error: Diagnostic, kind: &str, name: &str) -> Diagnostic {
        let of_kind = || self.iter().filter(|resource| super::fits(kind, &resource.id.kind));
        let named = |wanted: &str, resource: &Resource| resource.names().any(|had| had.name == wanted);
        let near = || nearest(name, of_kind().flat_map(Resource::names).map(|had| had.name));
        let found = of_kind()
            .find(|resource| named(name, resource))
            .or_else(|| near().and_then(|near| of_kind().find(|resource| named(near, resource))))
            .or_else(|| self.iter().find(|resource| named(name, resource)));
        match found {
            Some(found) => {
                let error = match near().filter(|_| !named(name, found)) {
                    Some(near) => error.suggesting(Suggestion::respell(name, near)),
                    None if super::fits(kind, &found.id.kind) => error,
                    None => error.suggesting(Suggestion::respell(kind, &found.id.kind)),
                };
                error.suggest_object(format_args!("{} {}", found.id.api_version, found.id), found.span())
            }
            None if of_kind().next().is_none() => {
                error.suggest(kind, self.iter().map(|resource| resource.id.kind.as_str()))
            }
            None => error,
        }
    }

    /// Adds to `error` the places of the objects in `slots`.
    pub(crate) fn show(&self, mut error: Diagnostic, slots: &[Slot]) -> Diagnostic {
        for resource in slots.iter().take(5).filter_map(|&slot| self.get(slot)) {
            error = error.related(resource.span(), format!("{} matches", resource.id));
        }
        error
    }
}
