//! References to objects that nothing makes.

use std::cell::LazyCell;

use foldhash::{HashMap, HashSet};
use krustomize_core::{Code, Diagnostic, nearest};
use krustomize_yaml::Sources;

use super::outside::{Outside, words};
use super::references::{Reference, references, secret_made_by};
use super::{Contents, Part, is_generated};
use crate::fault::{Fault, Help};

/// The names of a cluster's objects, by kind and namespace.
type Made<'a> = HashMap<(&'a str, &'a str), HashSet<&'a str>>;

pub(super) fn check(parts: &[Part], sources: &Sources) -> Vec<Diagnostic> {
    let mut made = Made::default();
    for object in parts.iter().flat_map(Part::objects) {
        let namespace = object.namespace().unwrap_or_default();
        made.entry((object.kind(), namespace)).or_default().insert(object.name());
        made.entry(("Secret", namespace)).or_default().extend(secret_made_by(object));
    }
    // A source that files have come from is there, whoever has made it.
    let served = parts.iter().filter(|part| !matches!(part.contents, Contents::Unknown));
    for (kind, namespace, name) in served.filter_map(Part::source) {
        made.entry((kind, namespace)).or_default().insert(name);
    }
    // An object with no namespace gets one as it is applied, which may be any.
    let exists = |one: &Reference| {
        [one.namespace, ""]
            .iter()
            .any(|namespace| made.get(&(one.kind, *namespace)).is_some_and(|names| names.contains(one.name)))
    };
    let outside = LazyCell::new(|| Outside::of(parts, sources));
    let mut warnings = Vec::new();
    for part in parts {
        let values = LazyCell::new(|| {
            part.spec.into_iter().chain(part.values).flat_map(words).collect::<HashSet<_>>()
        });
        for object in part.objects() {
            for reference in references(object).into_iter().filter(|one| !exists(one)) {
                // What a chart names by itself, its own programs make. Only a name that it was given can be a mistake.
                let is_charts_own =
                    is_generated(reference.field.anchor, sources) && !values.contains(reference.name);
                if is_charts_own || outside.may_make(&reference, part, true) {
                    continue;
                }
                let near = near_name(&reference, &made);
                if near.is_some() || !outside.may_make(&reference, part, false) {
                    warnings.push(warning(&reference, near, &made).into_diagnostic(object.node()));
                }
            }
        }
    }
    warnings
}

fn near_name<'m>(reference: &Reference<'m>, made: &Made<'m>) -> Option<&'m str> {
    let mut neighbours = Vec::from_iter(made.get(&(reference.kind, reference.namespace))?.iter().copied());
    neighbours.sort_unstable();
    nearest(reference.name, neighbours)
}

fn warning<'n>(reference: &Reference<'n>, near: Option<&str>, made: &Made) -> Fault<'n> {
    let Reference { kind, namespace, name, field, .. } = *reference;
    let homes = made.iter().filter(|((other, _), names)| *other == kind && names.contains(name));
    let help = match (homes.map(|((_, namespace), _)| namespace).min(), near) {
        (_, Some(near)) => Help::respell(name, near),
        (Some(other), _) => format!("there is one in the namespace `{other}`").into(),
        _ => format!(
            "if it is made by other means, add `# krustomize: allow {}`",
            Code::MissingReference.name()
        )
        .into(),
    };
    let message = format!("nothing makes the {kind} {namespace}/{name}");
    Fault::saying(Code::MissingReference, field, message).help(Some(help))
}
