//! Follows Applications from a root, through those that they deploy in turn.

use std::sync::Arc;

use foldhash::HashMap;
use krustomize_build::{Engine, Located};
use krustomize_core::{Id, with_stack};
use krustomize_yaml::{Node, Text};

use crate::application::{deploys, is_application, is_set};
use crate::checkout::Checkouts;
use crate::deferred::Deferred;
use crate::halt::Halt;
use crate::installation::Installation;
use crate::reads::Reads;
use crate::set::{self, asks_for_clusters, is_cluster_secret};
use crate::settings::Settings;
use crate::unit::{State, Unit};
use crate::{render, root};

/// A chart can make an Application with a new name at each level, without end.
pub(crate) const MAX_DEPTH: usize = 32;
pub(crate) const MAX_UNITS: usize = 10_000;

/// Each pass may find what the next one needs: a setting, then the clusters, then a cluster's own.
const MAX_PASSES: usize = 4;

/// What any Application may deploy, and any other may depend on.
#[derive(Default, PartialEq)]
struct Facts {
    installation: Installation,
    cluster_secrets: Vec<Node>,
}

impl Facts {
    /// Leaves out what can make no difference, since each difference costs a pass.
    fn of(units: &[Unit]) -> Self {
        let objects = || units.iter().flat_map(Unit::nodes);
        // What Argo CD deploys replaces what it was started with.
        let mut installation = objects().filter_map(Installation::read).last().unwrap_or_default();
        let mut homes =
            objects().filter(|one| deploys(one)).filter_map(|one| one.text_at(&["metadata", "namespace"]));
        if homes.all(|home| Some(home) == installation.namespace.as_deref()) {
            installation.namespace = None;
        }
        let mut cluster_secrets: Vec<Node> = Vec::new();
        if objects().any(|one| is_set(one) && asks_for_clusters(one)) {
            for secret in objects().filter(|one| is_cluster_secret(one)) {
                cluster_secrets.retain(|earlier| !is_same_object(earlier, secret));
                cluster_secrets.push(secret.clone());
            }
        }
        Self { installation, cluster_secrets }
    }
}

/// Whether the two have one kind and name. One that has no namespace may be applied to any.
fn is_same_object(a: &Node, b: &Node) -> bool {
    let (a, b) = (Id::of(a), Id::of(b));
    (&a.kind, &a.name) == (&b.kind, &b.name)
        && (a.namespace == b.namespace || a.namespace.is_empty() || b.namespace.is_empty())
}

/// The Applications and sets that have been met, by name.
#[derive(Default)]
pub(crate) struct Seen(HashMap<Text, Vec<Node>>);

impl Seen {
    /// Returns whether `object` is new. One name may stand for several, in the Argo CDs of several clusters.
    pub(crate) fn insert(&mut self, object: &Node) -> bool {
        let namesakes = self.0.entry(Id::of(object).name).or_default();
        let is_new =
            !namesakes.iter().any(|one| is_same_object(one, object) && one.get("spec") == object.get("spec"));
        if is_new {
            namesakes.push(object.clone());
        }
        is_new
    }
}

/// The root and every unit that it leads to, level by level.
pub(crate) fn walk(host: &Arc<Engine>, settings: &Settings, root: &Located) -> Vec<Unit> {
    let checkouts = [false, true].map(|lifted| Checkouts::new(host, &settings.local_sources, lifted));
    let (mut facts, mut units) = (Facts::default(), Vec::new());
    for _ in 0..MAX_PASSES {
        let checkouts = &checkouts[usize::from(facts.installation.lifts_load_restrictor)];
        units = Pass { settings, checkouts, facts: &facts }.run(root);
        let found = Facts::of(&units);
        if found == facts {
            break;
        }
        facts = found;
    }
    merge_root(&mut units, root);
    number_namesakes(&mut units);
    units
}

struct Pass<'a> {
    settings: &'a Settings,
    checkouts: &'a Checkouts,
    facts: &'a Facts,
}

impl Pass<'_> {
    fn run(&self, root: &Located) -> Vec<Unit> {
        let host = &self.checkouts.host;
        let mut reads = Reads::default();
        let state = self.state(root::render(root, self.checkouts, &mut reads), false);
        let mut units = vec![Unit::root(state, reads)];
        let (mut seen, mut followed) = (Seen::default(), 0);
        for depth in 0.. {
            let level = followed..units.len();
            followed = level.end;
            let mut applications = Vec::new();
            for at in level {
                self.gather(&mut units, at, &mut seen, &mut applications);
            }
            let room = if depth < MAX_DEPTH { MAX_UNITS.saturating_sub(units.len()) } else { 0 };
            let (fitting, excess) = applications.split_at(room.min(applications.len()));
            units.extend(host.map_in_parallel(fitting, |object| with_stack(|| self.application(object))));
            if let Some(first) = excess.first() {
                let message = if depth < MAX_DEPTH {
                    format!("there are more than {MAX_UNITS} Applications")
                } else {
                    format!("Applications deploy each other more than {MAX_DEPTH} deep")
                };
                let state = State::halted(Halt::fail(first.span, message), host);
                units.push(Unit::application(first, state, Reads::default()));
            }
            if fitting.is_empty() || !excess.is_empty() {
                break;
            }
        }
        units
    }

    /// Adds the new Applications that the unit `at` holds, or that its sets make. A set that halts becomes a unit.
    fn gather(&self, units: &mut Vec<Unit>, at: usize, seen: &mut Seen, applications: &mut Vec<Node>) {
        let objects: Vec<Node> =
            units[at].nodes().filter(|one| deploys(one) && seen.insert(one)).cloned().collect();
        for object in objects {
            if is_application(&object) {
                applications.push(object);
            } else if applications.len() <= MAX_UNITS {
                let expanded = set::expand(&object, &self.facts.cluster_secrets, self.checkouts);
                applications.extend(expanded.applications.into_iter().filter(|one| seen.insert(one)));
                if let Some(halt) = expanded.halt {
                    units.push(Unit::set(
                        &object,
                        State::halted(halt, &self.checkouts.host),
                        expanded.reads.clone(),
                    ));
                }
                // A set that makes nothing has no unit of its own, and yet a new file may make it do so.
                units[at].reads.extend(expanded.reads);
            }
        }
    }

    fn application(&self, object: &Node) -> Unit {
        let mut reads = Reads::default();
        let rendered = render::render(object, &self.facts.installation, self.checkouts, &mut reads);
        Unit::application(object, self.state(rendered, true), reads)
    }

    fn state(&self, rendered: Result<Deferred, Halt>, may_wait: bool) -> State {
        let host = &self.checkouts.host;
        match rendered {
            Ok(deferred) if may_wait && deferred.can_wait() => State::Deferred(deferred),
            Ok(deferred) => State::finished(&deferred, host, self.settings.charts.as_deref(), false),
            Err(halt) => State::halted(halt, host),
        }
    }
}

/// Drops the root if an Application deploys its directory. Only the Applications that that one lacks keep it.
fn merge_root(units: &mut Vec<Unit>, root: &Located) {
    let Some((first, others)) = units.split_first_mut() else { return };
    let is_twin = |unit: &&mut Unit| {
        unit.reads.directories.contains(&root.path)
            && matches!(unit.state, State::Rendered { .. } | State::Deferred(_))
    };
    let (Some(twin), State::Rendered { objects, histories, diagnostics, .. }) =
        (others.iter_mut().find(is_twin), &mut first.state)
    else {
        return;
    };
    objects.retain(|object| {
        deploys(object.node()) && !twin.nodes().any(|one| is_same_object(one, object.node()))
    });
    histories.retain(|history| objects.iter().any(|object| object.id() == history.name()));
    diagnostics.clear();
    if objects.is_empty() {
        twin.reads.extend(std::mem::take(&mut first.reads));
        units.remove(0);
    }
}

fn number_namesakes(units: &mut [Unit]) {
    let mut counts: HashMap<String, usize> = HashMap::default();
    for unit in units {
        let name = unit.name.clone();
        let mut count = counts.get(&name).copied().unwrap_or(0);
        while counts.contains_key(&unit.name) {
            count += 1;
            unit.name = format!("{name} ({count})");
        }
        counts.insert(unit.name.clone(), 1);
        counts.insert(name, count.max(1));
    }
}
