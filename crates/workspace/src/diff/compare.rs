//! Compares two renderings of a root, a target at a time.

use foldhash::{HashMap, HashSet};
use krustomize_core::{Diagnostic, Result, with_stack};
use krustomize_diff::{Comparison, Settings};
use krustomize_flux::MaskNumbers;
use krustomize_helm::without_noise;
use krustomize_yaml::Node;
use rayon::prelude::*;

use super::invalid::newly_invalid;
use super::result::Diff;
use super::side::{Side, View, nodes};
use crate::rendering::Rendering;
use crate::root::Root;
use crate::target::{Target, TargetState};

/// The full names of the targets that read a changed file.
pub(super) enum Reached {
    All,
    Named(HashSet<String>),
}

/// What one side has under a target's name.
#[derive(Clone, Copy)]
enum Slot<'a> {
    Present(View<'a>, &'a Target),
    Absent,
    /// A target that might have made this one has no objects.
    Unknown,
}

/// Renders the charts whose inputs differ between the sides, or that only one side has.
pub(super) fn finish_changed(sides: [Option<(&Side, &Root, &mut Rendering)>; 2], all: bool) {
    let mut unchanged = HashSet::default();
    if let ([Some((.., old)), Some((.., new))], false) = (&sides, all) {
        let before = by_name(old);
        let is_same = |target: &&Target| {
            let plans =
                before.get(target.name.as_str()).and_then(|old| old.plan.as_ref()).zip(target.plan.as_ref());
            plans.is_some_and(|(old, new)| old.same_as(new))
        };
        unchanged.extend(new.targets.iter().filter(is_same).map(|target| target.name.clone()));
    }
    sides.into_par_iter().flatten().for_each(|(side, root, rendering)| {
        side.renderer.finish(root.directory(), rendering, |name| !unchanged.contains(name));
    });
}

/// Compares the two sides of the root `name`. A side is `None` if the root does not exist there.
pub(super) fn compare_root(
    diff: &mut Diff,
    name: &str,
    old: Option<Result<View, &Diagnostic>>,
    new: Option<Result<View, &Diagnostic>>,
    reached: &Reached,
) {
    match (old.transpose(), new.transpose()) {
        (Ok(old), Ok(new)) => compare_targets(diff, name, old, new, reached),
        (Err(old), Err(new)) if old.message() == new.message() && !reached.has(name) => {
            diff.passed_over.push((name.to_owned(), new.clone()));
        }
        (_, Err(error)) => diff.add_failure(name, error),
        (Err(error), Ok(new)) => {
            diff.add_old_failure(name, error, new.is_none());
            for target in new.into_iter().flat_map(|view| view.rendering.targets()) {
                if let Some(error) = target.error() {
                    diff.add_failure(&target.full_name(), error);
                }
            }
        }
    }
}

fn compare_targets(diff: &mut Diff, root: &str, old: Option<View>, new: Option<View>, reached: &Reached) {
    let mut comparable = Vec::new();
    for (target, old, new) in slots(old, new) {
        let name = target.full_name();
        let is_reached = reached.has(&name) || old.definition() != new.definition();
        match (old.state(), new.state()) {
            (Some(TargetState::Deferred), _) | (_, Some(TargetState::Deferred)) => {}
            (Some(TargetState::Failed(old)), Some(TargetState::Failed(new)))
                if old.message() == new.message() && !is_reached && target.plan.is_none() =>
            {
                diff.passed_over.push((name, new.clone()));
            }
            // The charts that got this far have new inputs.
            (Some(TargetState::Skipped(_)), Some(TargetState::Skipped(reason)))
                if !is_reached && target.plan.is_none() =>
            {
                diff.passed_over.push((name, reason.clone()));
            }
            (_, Some(TargetState::Failed(error))) => diff.add_failure(&name, error),
            (_, Some(TargetState::Skipped(reason))) | (Some(TargetState::Skipped(reason)), _) => {
                diff.not_rendered.push((name, reason.clone()));
            }
            (Some(TargetState::Failed(error)), new) => diff.add_old_failure(&name, error, new.is_none()),
            // The target that stands in the way is reported.
            _ if matches!((old, new), (Slot::Unknown, _) | (_, Slot::Unknown)) => {}
            _ => comparable.push((target, old, new)),
        }
    }
    let settings = diff.settings;
    let compare = |&(target, old, new): &(&Target, Slot, Slot)| {
        with_stack(|| compare_target(target, old, new, settings))
    };
    match &comparable[..] {
        [only] => diff.comparisons.push(compare(only)),
        many => diff.comparisons.par_extend(many.par_iter().map(compare)),
    }
    let known: HashSet<&str> =
        old.iter().flat_map(|old| old.rendering.dependency_errors()).map(Diagnostic::message).collect();
    for error in new.iter().flat_map(|new| new.rendering.dependency_errors()) {
        if known.contains(error.message()) && !matches!(reached, Reached::All) {
            diff.passed_over.push((root.to_owned(), error.clone()));
        } else {
            diff.add_failure(root, error);
        }
    }
}

/// Each target of either side, and what both have under its name.
fn slots<'a>(old: Option<View<'a>>, new: Option<View<'a>>) -> Vec<(&'a Target, Slot<'a>, Slot<'a>)> {
    let [before, after] = [old, new].map(|view| view.map(|view| by_name(view.rendering)).unwrap_or_default());
    let lacks_parent = |own: &HashMap<&str, &Target>, other: &HashMap<&str, &Target>| {
        let is_rendered = |target: &Target| matches!(target.state, TargetState::Rendered { .. });
        let is_stuck = |target: &Target| target.plan.is_none() && !is_rendered(target);
        let makes_targets = |target: &&Target| {
            is_rendered(target) && target.objects().iter().any(|object| DEPLOYERS.contains(&object.kind()))
        };
        own.iter().any(|(name, target)| is_stuck(target) && other.get(name).is_some_and(makes_targets))
    };
    let slot = |view: Option<View<'a>>, target: Option<&&'a Target>, is_blind| match view.zip(target) {
        Some((view, target)) => Slot::Present(view, target),
        None if is_blind => Slot::Unknown,
        None => Slot::Absent,
    };
    let (old_is_blind, new_is_blind) = (lacks_parent(&before, &after), lacks_parent(&after, &before));
    let [old_targets, new_targets] =
        [old, new].map(|view| view.map_or(&[][..], |view| view.rendering.targets()));
    let gone = old_targets.iter().filter(|target| !after.contains_key(target.name.as_str()));
    let both = |target: &'a Target| {
        let name = target.name.as_str();
        (target, slot(old, before.get(name), old_is_blind), slot(new, after.get(name), new_is_blind))
    };
    new_targets.iter().chain(gone).map(both).collect()
}

/// The kinds that are targets themselves.
const DEPLOYERS: [&str; 4] = ["Kustomization", "HelmRelease", "Application", "ApplicationSet"];

fn compare_target(target: &Target, old: Slot, new: Slot, settings: Settings) -> Comparison {
    let [mut before, mut after] =
        [old, new].map(|slot| slot.present().map(|(_, target)| nodes(target.objects())));
    if let (Some(before), Some(after)) = (&before, &mut after)
        && before != after
        && let Some(quiet) = quieten(old, before, new, after)
    {
        *after = quiet;
    }
    let invalid = match (new.present(), &after) {
        (Some((view, _)), Some(after)) => newly_invalid(view, before.as_deref().unwrap_or_default(), after),
        _ => Vec::new(),
    };
    if target.cluster.is_some() {
        MaskNumbers::renumber([&mut before, &mut after].into_iter().flatten().flatten());
    }
    let chart = |slot: Slot| slot.present().and_then(|(_, target)| target.chart.clone());
    // A change must not be able to hide its own fields, so the old side's settings count.
    let section =
        old.present().or(new.present()).map(|(view, _)| view.side.renderer.section(view.root.directory()));
    let comparison = Comparison::new(target.full_name(), before.as_deref(), after.as_deref(), settings)
        .pruned_by(if after.is_some() { target.pruning } else { target.pruning_on_removal })
        .with_chart(chart(old), chart(new))
        .with_invalid(invalid)
        .without_fields(&section.unwrap_or_default().ignore_fields);
    match &target.cluster {
        Some(cluster) if target.destination.is_empty() => comparison.in_cluster(cluster),
        Some(_) => comparison.in_cluster(&target.destination),
        None => comparison,
    }
}

/// `after` without what its charts fill at random, if they may.
fn quieten(old: Slot, before: &[Node], new: Slot, after: &[Node]) -> Option<Vec<Node>> {
    let (old, new) = (old.present()?, new.present()?);
    if ![old, new].iter().all(|(view, target)| view.side.may_vary(view.root, target)) {
        return None;
    }
    let again = |(view, target): (View, &Target)| view.side.render_again(view.root, target);
    let (before_again, after_again) = rayon::join(|| again(old), || again(new));
    Some(without_noise([before, &before_again?], [after, &after_again?]))
}

fn by_name(rendering: &Rendering) -> HashMap<&str, &Target> {
    rendering.targets.iter().map(|target| (target.name.as_str(), target)).collect()
}

impl Reached {
    fn has(&self, name: &str) -> bool {
        match self {
            Self::All => true,
            Self::Named(names) => names.contains(name),
        }
    }
}

impl<'a> Slot<'a> {
    fn present(self) -> Option<(View<'a>, &'a Target)> {
        if let Self::Present(view, target) = self { Some((view, target)) } else { None }
    }

    fn state(self) -> Option<&'a TargetState> {
        self.present().map(|(_, target)| &target.state)
    }

    fn definition(self) -> Option<&'a Node> {
        self.present()?.1.definition.as_ref()
    }
}
