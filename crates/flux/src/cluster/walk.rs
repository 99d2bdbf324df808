//! Renders Kustomizations in rounds, until none has anything new to go on.
//!
//! Rendering needs no `dependsOn`. What it needs is a source and variables, and any Kustomization may
//! supply those, even the one that reads them. So each round renders, in parallel, all whose inputs
//! have changed, as a cluster would over time.

use std::path::PathBuf;

use foldhash::HashMap;
use krustomize_core::{Diagnostic, Id, Result, Sink};
use krustomize_yaml::Node;

use super::catalog::Catalog;
use super::inputs::{Inputs, Lookup};
use super::member::{Member, Scope};
use super::order::{describe_missing, order};
use super::root::{Start, suggest_other_root};
use super::shared_patches::drop_if_matched_elsewhere;
use super::sources::Sources;
use super::vars_file::VariableFiles;
use super::{Cluster, Origin, Supplies, Unit, UnitState, unit_name};
use crate::object::{id_of, namespaced_name};
use crate::renderer::Job;
use crate::{FLUX_SYSTEM, Kustomization, Reference, Rendered, Renderer, Source};

/// Substitution can make new Kustomizations, or new inputs, for ever.
const MAX_KUSTOMIZATIONS: usize = 10_000;
const MAX_DEPTH: usize = 50;
const MAX_ATTEMPTS: usize = 10;

/// The latest try at rendering a Kustomization.
struct Attempt {
    inputs: Inputs,
    state: UnitState,
    /// If variables were missing, the objects without substitution. They may lead to those variables.
    unsubstituted: Option<Rendered>,
    origin: Option<Origin>,
    count: usize,
}

struct Walk<'a> {
    renderer: &'a Renderer,
    start: &'a Start,
    scope: Scope,
    variable_files: VariableFiles,
    attempts: HashMap<Id, Attempt>,
}

pub(super) fn walk(renderer: &Renderer, start: &Start, scope: Scope) -> Result<Cluster> {
    let warnings = Sink::default();
    let variable_files = VariableFiles::read(&renderer.engine, &renderer.settings.variable_files, &warnings)?;
    let mut walk = Walk { renderer, start, scope, variable_files, attempts: HashMap::default() };
    let mut sources = Sources::new(renderer, start, scope != Scope::Cluster);
    while walk.round(&mut sources)? {}
    walk.finish(&sources, warnings)
}

impl Walk<'_> {
    /// The Kustomizations and other objects that the results so far lead to.
    fn collect(&self, with_unsubstituted: bool) -> Result<(Vec<Member>, Catalog)> {
        let first = &self.start.kustomization;
        let mut members = vec![Member::new(first.id().clone(), Ok(first.clone()), None, 0)];
        let mut positions = HashMap::from_iter([(first.id().clone(), 0)]);
        let mut catalog = Catalog::default();
        let mut at = 0;
        while let Some(member) = members.get(at) {
            let depth = member.depth + 1;
            for object in self.local_objects(member, with_unsubstituted) {
                catalog.add(object);
                if self.scope == Scope::Single || !Kustomization::is(object) {
                    continue;
                }
                let id = id_of(object, FLUX_SYSTEM);
                let kustomization = Kustomization::read(object, FLUX_SYSTEM);
                match *positions.entry(id.clone()).or_insert(members.len()) {
                    // The first may well render itself.
                    0 => {}
                    known if known < members.len() => members[known].add_duplicate(kustomization),
                    new if new >= MAX_KUSTOMIZATIONS || depth > MAX_DEPTH => return Err(too_many(object)),
                    _ => members.push(Member::new(id, kustomization, Some(at), depth)),
                }
            }
            at += 1;
        }
        Ok((members, catalog))
    }

    /// What `member` puts into this cluster. With `kubeConfig` its objects go to another.
    fn local_objects(&self, member: &Member, with_unsubstituted: bool) -> Vec<&Node> {
        let is_local = member.kustomization.as_ref().is_ok_and(|one| one.spec.kube_config.is_none());
        let rendered = match self.attempts.get(&member.id) {
            _ if !is_local => return Vec::new(),
            Some(Attempt { state: UnitState::Rendered(rendered), .. }) => rendered,
            Some(Attempt { unsubstituted: Some(rendered), .. }) if with_unsubstituted => rendered,
            _ => return Vec::new(),
        };
        rendered.objects().iter().map(|object| object.node()).collect()
    }

    /// Renders what is out of date, and says whether there was any.
    fn round(&mut self, sources: &mut Sources) -> Result<bool> {
        let (members, catalog) = self.collect(true)?;
        let mut stale = Vec::new();
        for member in &members {
            let Ok(kustomization) = &member.kustomization else { continue };
            let recipe = match member.parent {
                None => Some(Ok(sources.own(&catalog))),
                Some(_) => kustomization.source_id().map(|id| sources.recipe(id, &catalog)),
            };
            let references = kustomization.spec.substitute_from();
            let lookups = references.iter().map(|reference| self.look_up(reference, &catalog)).collect();
            let inputs = Inputs { spec: kustomization.written_spec.clone(), recipe, lookups };
            match self.attempts.get(&member.id) {
                Some(last) if last.inputs == inputs => {}
                Some(last) if last.count >= MAX_ATTEMPTS => return Err(never_settles(kustomization)),
                _ => stale.push((kustomization, inputs)),
            }
        }
        // What still lacks something waits for the others, which may supply it.
        if stale.iter().any(|(_, inputs)| inputs.is_complete()) {
            stale.retain(|(_, inputs)| inputs.is_complete());
        }
        let mut jobs = Vec::new();
        for (kustomization, inputs) in stale {
            let source = inputs.source(kustomization, sources);
            jobs.push((kustomization, source.map(|source| self.restore(kustomization, source)), inputs));
        }
        let results =
            self.renderer.engine.map_in_parallel(&jobs, |(kustomization, source, inputs)| match source {
                Ok(source) => self.attempt(kustomization, source, inputs),
                Err(state) => (state.clone(), None),
            });
        let has_rendered = !jobs.is_empty();
        for ((kustomization, source, inputs), (state, unsubstituted)) in jobs.into_iter().zip(results) {
            let origin = source.ok().map(|source| Origin {
                kustomization: kustomization.clone(),
                directory: self.directory(kustomization, &source),
                source,
            });
            let count = self.attempts.get(kustomization.id()).map_or(0, |last| last.count) + 1;
            let attempt = Attempt { inputs, state, unsubstituted, origin, count };
            self.attempts.insert(kustomization.id().clone(), attempt);
        }
        Ok(has_rendered)
    }

    fn look_up(&self, reference: &Reference, catalog: &Catalog) -> Lookup {
        match self.variable_files.objects.get(&reference.id).or_else(|| catalog.get(&reference.id)) {
            Some(object) => Lookup::Found(object.clone()),
            None if !self.variable_files.pairs.is_empty() => Lookup::NotNeeded,
            None if self.scope != Scope::Cluster || catalog.is_promised(&reference.id) => Lookup::Unknown,
            None if reference.optional => Lookup::NotNeeded,
            None => Lookup::Missing,
        }
    }

    fn directory(&self, kustomization: &Kustomization, source: &Source) -> PathBuf {
        if kustomization.id() == self.start.kustomization.id() {
            self.start.directory.clone()
        } else {
            source.root().join(kustomization.spec.directory())
        }
    }

    /// The paths to ignore start from each Kustomization's directory, so what they bring back is for it alone.
    fn restore(&self, kustomization: &Kustomization, source: Source) -> Source {
        let directory = self.directory(kustomization, &source);
        source.restoring(&self.renderer.engine, &directory, &self.renderer.settings.ignore_paths)
    }

    /// What becomes of `kustomization` and, if it fails while variables are missing, its objects without them.
    fn attempt(
        &self,
        kustomization: &Kustomization,
        source: &Source,
        inputs: &Inputs,
    ) -> (UnitState, Option<Rendered>) {
        let directory = &self.directory(kustomization, source);
        let job = Job { kustomization, source, directory, variables: None };
        match self.render(&job, inputs) {
            Ok(rendered) => (UnitState::Rendered(rendered), None),
            Err(error) if inputs.has_all_variables() => (UnitState::Failed(error), None),
            Err(error) => (UnitState::Failed(error), self.renderer.run(&job, |_| Ok(())).ok()),
        }
    }

    fn render(&self, job: &Job, inputs: &Inputs) -> Result<Rendered> {
        let mut variables = inputs.variables(job.kustomization, &self.variable_files.pairs)?;
        if self.renderer.settings.mask_secret_variables {
            variables.conceal();
        }
        let rendered = self.renderer.run(&Job { variables: Some(&variables), ..*job }, |_| Ok(()));
        rendered.map_err(|error| suggest_other_root(self.renderer, error))
    }

    fn finish(mut self, sources: &Sources, warnings: Sink) -> Result<Cluster> {
        let (members, catalog) = self.collect(false)?;
        let order = order(&members);
        let mut units: Vec<Unit> =
            order.sequence.iter().map(|&at| self.unit(&members[at], &members, &warnings)).collect();
        let texts = self.renderer.engine.sources();
        let patches: Vec<Vec<&Node>> =
            order.sequence.iter().map(|&at| members[at].patches_and_images()).collect();
        drop_if_matched_elsewhere(&mut units, &patches, texts);

        let errors = Sink::default();
        errors.extend(order.cycles);
        let is_whole = units.iter().all(|unit| unit.rendered().is_some());
        for (at, reference) in &order.missing {
            let missing = describe_missing(&members[*at], reference, &members, self.scope);
            match self.scope {
                Scope::Cluster if is_whole => errors.push(missing),
                Scope::Cluster => errors
                    .push(missing.with_note("it may come from a Kustomization that failed or was skipped")),
                Scope::Branch if *at > 0 => warnings.push(missing),
                _ => {}
            }
        }
        warnings.extend(members.iter().filter_map(Member::duplicate_warning).chain(sources.warnings()));
        let supplies = Supplies::new(catalog, self.variable_files, self.start.clone(), self.scope);
        Ok(Cluster { units, errors: errors.finish(texts), warnings: warnings.finish(texts), supplies })
    }

    /// Takes the result of `member`. Its errors are masked again, since more may be known to be secret by now.
    fn unit(&mut self, member: &Member, members: &[Member], warnings: &Sink) -> Unit {
        let (state, origin) = match (&member.kustomization, self.attempts.remove(&member.id)) {
            (Err(error), attempt) => (UnitState::Failed(error.clone()), attempt.and_then(|it| it.origin)),
            (Ok(kustomization), Some(attempt)) => {
                attempt.inputs.warn_of_unknown_variables(kustomization, warnings);
                (attempt.state, attempt.origin)
            }
            (Ok(kustomization), None) => (UnitState::Failed(never_settles(kustomization)), None),
        };
        let state = match state {
            UnitState::Failed(error) => UnitState::Failed(self.renderer.placed(error)),
            UnitState::Skipped(warning) => UnitState::Skipped(self.renderer.placed(warning)),
            rendered => rendered,
        };
        Unit {
            id: Some(member.id.clone()).filter(|id| !id.name.is_empty()),
            state,
            origin,
            kustomization: member.kustomization.as_ref().ok().cloned(),
            parent: member.parent.map(|at| unit_name(Some(&members[at].id))),
        }
    }
}

fn too_many(object: &Node) -> Diagnostic {
    let message =
        format!("Kustomizations make more than {MAX_KUSTOMIZATIONS} others, or over {MAX_DEPTH} levels");
    Diagnostic::error(object.span, message)
}

fn never_settles(kustomization: &Kustomization) -> Diagnostic {
    let name = namespaced_name(kustomization.id());
    Diagnostic::error(
        kustomization.span,
        format!("the inputs of {name} change each time that it is rendered"),
    )
}
