//! Generators: each turns its part of the spec into sets of parameters.

mod clusters;
mod context;
mod git;
mod glob;
mod list;
mod matrix;
mod merge;

use krustomize_core::{Diagnostic, Result};
use krustomize_yaml::{Entry, Node};

pub(crate) use self::context::Context;
use self::context::Generated;
use crate::params::{self, Params};
use crate::selector::Selector;
use crate::stop::{Outcome, Stop};
use crate::{fields, limits};

const OFFLINE: [&str; 5] = ["list", "clusters", "git", "matrix", "merge"];
const ONLINE: [&str; 4] = ["scmProvider", "clusterDecisionResource", "pullRequest", "plugin"];

/// The generators in one item of a `generators` list. There is at least one.
pub(crate) fn generators_in(item: &Node) -> Result<Vec<&Entry>> {
    let given = fields::map(item)?.entries().iter().filter(|it| it.key != "selector" && !it.value.is_null());
    let (known, unknown): (Vec<_>, Vec<_>) =
        given.partition(|it| OFFLINE.contains(&it.key.as_str()) || ONLINE.contains(&it.key.as_str()));
    // Beside a generator, another key is a stray field. On its own it may be a generator of a newer Argo CD.
    let generators = if known.is_empty() { unknown } else { known };
    if generators.is_empty() {
        let error = Diagnostic::error(item.span, "this names no generator");
        return Err(error.with_help("write a generator without settings as `clusters: {}`"));
    }
    Ok(generators)
}

/// Runs a generator of `spec.generators`, and the selector of the `item` that holds it.
pub(crate) fn run(item: &Node, generator: &Entry, context: &Context) -> Outcome<Generated> {
    run_at(0, &Selector::of(item)?, generator, context)
}

fn run_at(depth: usize, selector: &Selector, generator: &Entry, context: &Context) -> Outcome<Generated> {
    let child = |item: &Node, outer: &Params| run_child(depth + 1, item, outer, context);
    let spec = || fields::map(&generator.value);
    let mut generated = match generator.key.as_str() {
        "list" => list::generate(spec()?, context)?.into(),
        "git" => git::generate(spec()?, context)?.into(),
        "clusters" => clusters::generate(spec()?, context)?,
        "matrix" | "merge" if depth > 1 => {
            return Err(Stop::error(generator.span, "`matrix` and `merge` can be nested only once"));
        }
        "matrix" => matrix::generate(spec()?, context, &child)?,
        "merge" => merge::generate(spec()?, context, &child)?,
        name if ONLINE.contains(&name) => {
            return Err(Stop::Gap(format!("the `{name}` generator needs a server")));
        }
        name => return Err(Stop::Gap(format!("the `{name}` generator is not known"))),
    };
    limits::check_sets(generated.sets.len(), generator.span)?;
    if !selector.is_empty() {
        for set in std::mem::take(&mut generated.sets) {
            let flat = params::flatten(&set).map_err(|cause| Stop::error(generator.span, cause))?;
            context.charge(&flat, generator.span)?;
            if selector.matches(&flat) {
                generated.sets.push(set);
            }
        }
    }
    Ok(generated)
}

fn run_child(depth: usize, item: &Node, outer: &Params, context: &Context) -> Outcome<Generated> {
    context.renderer.work().charge_at(item.weight(), item.span)?;
    // Argo CD reads the selector before it fills in the outer parameters.
    let selector = Selector::of(item)?;
    let [generator] = generators_in(item)?[..] else {
        return Err(Stop::error(item.span, "an item of `matrix` or `merge` can hold only one generator"));
    };
    let mut generator = generator.clone();
    if !outer.is_empty() {
        generator.value = matrix::fill_in(&generator.value, &outer.clone().into(), context)?;
    }
    run_at(depth, &selector, &generator, context)
}
