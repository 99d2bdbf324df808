//! The `merge` generator: later generators override those sets of the first that have the same keys.

use std::collections::HashMap;

use gotmpl::Value;
use krustomize_core::{Diagnostic, Result};
use krustomize_yaml::{Node, Span, to_json};

use super::context::{Child, Context, Generated};
use crate::fields;
use crate::params::{self, Keep, Params};
use crate::stop::{Outcome, Stop};

pub(super) fn generate(spec: &Node, context: &Context, child: &Child) -> Outcome<Generated> {
    let [first, later @ ..] = fields::items(spec, "generators")? else { return Err(too_few(spec)) };
    if later.is_empty() {
        return Err(too_few(spec));
    }
    let keys = fields::items(spec, "mergeKeys")?.iter().map(fields::string).collect::<Result<Vec<_>>>()?;
    if keys.is_empty() {
        return Err(Stop::error(spec.span, "a `merge` needs at least one key in `mergeKeys`"));
    }
    let mut base = child(first, &Params::new())?;
    let places = index(&base.sets, &keys, first.span, context)?;
    for item in later {
        let mut overrides = child(item, &Params::new())?;
        // A missing override would change an Application, not only leave one out.
        if let Some(reason) = overrides.gaps.pop() {
            return Err(Stop::Gap(reason));
        }
        for (key, at) in index(&overrides.sets, &keys, item.span, context)? {
            let Some(&place) = places.get(&key) else { continue };
            let (old, new) = (&mut base.sets[place], &mut overrides.sets[at]);
            if context.is_nested() {
                params::merge(old, new, Keep::New);
            } else {
                old.append(new);
            }
        }
    }
    Ok(base)
}

fn too_few(spec: &Node) -> Stop {
    Stop::error(spec.span, "a `merge` needs at least two generators")
}

/// The position of each set, by its values for `keys`.
fn index(sets: &[Params], keys: &[&str], span: Span, context: &Context) -> Result<HashMap<String, usize>> {
    let mut places = HashMap::new();
    for (at, set) in sets.iter().enumerate() {
        let values = params::of(keys.iter().map(|&key| (key, set.get(key).cloned().unwrap_or(Value::Nil))));
        context.charge(&values, span)?;
        let key = to_json(&params::to_node(&values.into()));
        if places.insert(key.clone(), at).is_some() {
            let message = format!("this generator gives two sets with the same `mergeKeys`: {key}");
            let error = Diagnostic::error(span, message);
            let is_path = context.is_nested() && keys.iter().any(|key| key.contains('.'));
            return Err(if is_path {
                error.with_note("with `goTemplate`, a key cannot be a nested path")
            } else {
                error
            });
        }
    }
    Ok(places)
}
