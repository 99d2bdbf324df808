//! The `matrix` generator: each set of the first generator with each set that the second gives for it.

use gotmpl::Value;
use krustomize_yaml::{Node, Span};

use super::context::{Child, Context, Generated};
use crate::params::{self, Keep, Params};
use crate::stop::{Outcome, Stop};
use crate::{fields, limits};

pub(super) fn generate(spec: &Node, context: &Context, child: &Child) -> Outcome<Generated> {
    let [first, second] = fields::items(spec, "generators")? else {
        return Err(Stop::error(spec.span, "a `matrix` needs exactly two generators"));
    };
    let Generated { sets: outer_sets, mut gaps } = child(first, &Params::new())?;
    let mut sets = Vec::new();
    for outer in &outer_sets {
        let inner = child(second, outer)?;
        limits::check_sets(sets.len() + inner.sets.len(), spec.span)?;
        for reason in inner.gaps {
            if !gaps.contains(&reason) {
                gaps.push(reason);
            }
        }
        for mut set in inner.sets {
            context.charge(outer, spec.span)?;
            if context.is_nested() {
                params::merge(&mut set, outer, Keep::New);
                sets.push(set);
            } else {
                sets.push(join_flat(outer, &set, second.span)?);
            }
        }
    }
    Ok(Generated { sets, gaps })
}

fn join_flat(outer: &Params, inner: &Params, span: Span) -> Outcome<Params> {
    let mut set = Params::new();
    for (key, value) in outer.iter().chain(inner) {
        let text = Value::from(params::show(value));
        if set.insert(key.clone(), text.clone()).is_some_and(|old| old != text) {
            let message = format!("the two generators of this `matrix` give different values for `{key}`");
            return Err(Stop::error(span, message));
        }
    }
    Ok(set)
}

/// The `spec` of the second generator, rendered with a set of the first.
pub(super) fn fill_in(spec: &Node, outer: &Value, context: &Context) -> Outcome<Node> {
    let renderer = context.renderer;
    let mut spec = spec.clone();
    let Some(map) = spec.as_map_mut() else { return Ok(spec) };
    for field in map.entries_mut() {
        match (field.key.as_str(), &mut field.value.value) {
            // Only the template of an outermost generator is used.
            ("template", _) => {}
            // These may also name the generator's own parameters, which come later.
            ("values", krustomize_yaml::Value::Map(values)) => {
                for entry in values.entries_mut() {
                    entry.value = renderer.if_complete(&entry.value, outer)?;
                }
            }
            ("generators", krustomize_yaml::Value::List(items)) => {
                for item in items.items_mut().iter_mut().filter_map(Node::as_map_mut) {
                    for entry in item.entries_mut() {
                        entry.value = fill_in(&entry.value, outer, context)?;
                    }
                }
            }
            _ => field.value = renderer.tree(&field.value, outer)?,
        }
    }
    Ok(spec)
}
