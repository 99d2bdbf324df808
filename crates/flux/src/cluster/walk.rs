//! Renders Kustomizations in rounds, until none has anything new to go on.
//!
//! Rendering needs no `dependsOn`. What it needs is a source and variables, and any Kustomization may
//! supply those, even the one that reads them. So each round renders, in parallel, all whose inputs
//! have changed, as a cluster would over time.

use std::path::PathBuf;

use foldhash::HashMap;
use krustomize_core::{Code, Diagnostic};
use krustomize_yaml::{Node, Span};

use super::catalog::Catalog;
use super::deps::Origin;
use super::order::{describe_missing, order, short};
use super::root::advise_on_root;
use super::shared_patches::excuse_unmatched;
use super::sources::{Lack, Recipe, Sources};
use super::vars_file::Given;
use super::{Cluster, Outcome, Unit};
use crate::renderer::{Job, name_owner};
use crate::{FLUX_SYSTEM, Id, Kustomization, Reference, Rendered, Renderer, Result, Source, Variables};

/// Substitution can make new Kustomizations, or new inputs, for ever.
const MAX_KUSTOMIZATIONS: usize = 10_000;
const MAX_GENERATIONS: usize = 50;
const MAX_ATTEMPTS: usize = 10;

pub(super) struct Start {
    pub(super) kustomization: Kustomization,
    /// The source that `root` is a checkout of.
    pub(super) own: Option<Id>,
    pub(super) root: PathBuf,
    pub(super) directory: PathBuf,
}

/// How much of a cluster is in view.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Scope {
    Single,
    /// One Kustomization and all that it leads to. What it refers to may lie elsewhere.
    Branch,
    Cluster,
}

/// A Kustomization that has been met.
pub(super) struct Member {
    pub(super) id: Id,
    pub(super) kustomization: Result<Kustomization>,
    /// The member that renders it. The first has none.
    pub(super) parent: Option<usize>,
    generation: usize,
    /// Where another member renders it too, with a different spec.
    rival: Option<Span>,
}

/// All that a result depends on.
#[derive(PartialEq)]
struct Inputs {
    spec: Node,
    /// Nothing if it has no `sourceRef`.
    recipe: Option<Result<Recipe, Lack>>,
    /// One for each entry of `substituteFrom`.
    lookups: Vec<Lookup>,
}

#[derive(PartialEq)]
enum Lookup {
    Found(Node),
    /// It is optional, or bare variables answer for it.
    Waived,
    /// It may well be in the cluster.
    Unknown,
    Missing,
}

struct Attempt {
    inputs: Inputs,
    outcome: Outcome,
    /// If variables were missing, the objects without substitution. They may lead to those variables.
    sketch: Option<Rendered>,
    origin: Option<Origin>,
    count: usize,
}

struct Walk<'a> {
    renderer: &'a Renderer,
    start: &'a Start,
    scope: Scope,
    given: Given,
    attempts: HashMap<Id, Attempt>,
}

pub(super) fn walk(renderer: &Renderer, start: &Start, scope: Scope) -> Result<Cluster> {
    let given = Given::read(&renderer.engine, &renderer.settings.variable_files)?;
    let mut walk = Walk { renderer, start, scope, given, attempts: HashMap::default() };
    let mut sources = Sources::new(renderer, start, scope != Scope::Cluster);
    while walk.round(&mut sources)? {}
    walk.finish(&sources)
}

impl Walk<'_> {
    /// The Kustomizations and other objects that the results so far lead to.
    fn survey(&self, with_sketches: bool) -> Result<(Vec<Member>, Catalog)> {
        let first = self.start.kustomization.clone();
        let mut members = vec![Member {
            id: first.id().clone(),
            kustomization: Ok(first),
            parent: None,
            generation: 0,
            rival: None,
        }];
        let mut places = HashMap::from_iter([(members[0].id.clone(), 0)]);
        let mut catalog = Catalog::default();
        let mut at = 0;
        while let Some(member) = members.get(at) {
            let generation = member.generation + 1;
            for object in self.local_objects(member, with_sketches) {
                catalog.add(object);
                if self.scope == Scope::Single || !Kustomization::is(object) {
                    continue;
                }
                let id = Id::of(object, FLUX_SYSTEM);
                let kustomization = Kustomization::read(object, FLUX_SYSTEM);
                match *places.entry(id.clone()).or_insert(members.len()) {
                    // The first may well render itself.
                    0 => {}
                    known if known < members.len() => members[known].meet(kustomization),
                    new if new >= MAX_KUSTOMIZATIONS || generation > MAX_GENERATIONS => {
                        return Err(endless(object));
                    }
                    _ => {
                        members.push(Member { id, kustomization, parent: Some(at), generation, rival: None })
                    }
                }
            }
            at += 1;
        }
        Ok((members, catalog))
    }

    /// What `member` puts into this cluster. With `kubeConfig` its objects go to another.
    fn local_objects(&self, member: &Member, with_sketches: bool) -> Vec<&Node> {
        let is_local = member.kustomization.as_ref().is_ok_and(|one| one.spec.get("kubeConfig").is_none());
        let rendered =
            self.attempts.get(&member.id).filter(|_| is_local).and_then(|attempt| match &attempt.outcome {
                Outcome::Rendered(rendered) => Some(rendered),
                _ => attempt.sketch.as_ref().filter(|_| with_sketches),
            });
        rendered.iter().flat_map(|rendered| rendered.objects()).map(|object| object.node()).collect()
    }

    /// Renders what is out of date, and says whether there was any.
    fn round(&mut self, sources: &mut Sources) -> Result<bool> {
        let (members, catalog) = self.survey(true)?;
        let mut stale = Vec::new();
        for member in &members {
            let Ok(kustomization) = &member.kustomization else { continue };
            let recipe = match member.parent {
                None => Some(Ok(sources.own(&catalog))),
                Some(_) => kustomization.source().map(|source| sources.recipe(&source.id, &catalog)),
            };
            let lookups =
                kustomization.substitute_from().iter().map(|one| self.look_up(one, &catalog)).collect();
            let inputs = Inputs { spec: kustomization.spec.clone(), recipe, lookups };
            match self.attempts.get(&member.id) {
                Some(last) if last.inputs == inputs => {}
                Some(last) if last.count >= MAX_ATTEMPTS => return Err(restless(kustomization)),
                _ => stale.push((kustomization, inputs)),
            }
        }
        // What still lacks something waits for the others, which may supply it.
        if stale.iter().any(|(_, inputs)| inputs.is_complete()) {
            stale.retain(|(_, inputs)| inputs.is_complete());
        }
        let jobs: Vec<_> = stale
            .into_iter()
            .map(|(kustomization, inputs)| {
                let source = source_of(kustomization, &inputs, sources);
                (kustomization, source.map(|source| self.restore(kustomization, source)), inputs)
            })
            .collect();
        let results =
            self.renderer.engine.map_in_parallel(&jobs, |(kustomization, source, inputs)| match source {
                Ok(source) => self.attempt(kustomization, source, &inputs.lookups),
                Err(outcome) => (outcome.clone(), None),
            });
        let any = !jobs.is_empty();
        for ((kustomization, source, inputs), (outcome, sketch)) in jobs.into_iter().zip(results) {
            let origin = source.ok().map(|source| Origin {
                kustomization: kustomization.clone(),
                directory: self.directory(kustomization, &source),
                source,
            });
            let count = self.attempts.get(kustomization.id()).map_or(0, |last| last.count) + 1;
            self.attempts
                .insert(kustomization.id().clone(), Attempt { inputs, outcome, sketch, origin, count });
        }
        Ok(any)
    }

    fn look_up(&self, reference: &Reference, catalog: &Catalog) -> Lookup {
        match self.given.objects.get(&reference.id).or_else(|| catalog.get(&reference.id)) {
            Some(object) => Lookup::Found(object.clone()),
            None if !self.given.pairs.is_empty() => Lookup::Waived,
            None if self.scope != Scope::Cluster || catalog.is_promised(&reference.id) => Lookup::Unknown,
            None if reference.optional => Lookup::Waived,
            None => Lookup::Missing,
        }
    }

    fn directory(&self, kustomization: &Kustomization, source: &Source) -> PathBuf {
        match kustomization.id() == self.start.kustomization.id() {
            true => self.start.directory.clone(),
            false => source.root().join(kustomization.path()),
        }
    }

    /// `--ignore-paths` start from each Kustomization's directory, so what they bring back is for it alone.
    fn restore(&self, kustomization: &Kustomization, source: Source) -> Source {
        let directory = self.directory(kustomization, &source);
        source.restoring(&self.renderer.engine, &directory, &self.renderer.settings.ignore_paths)
    }

    fn attempt(
        &self,
        kustomization: &Kustomization,
        source: &Source,
        lookups: &[Lookup],
    ) -> (Outcome, Option<Rendered>) {
        let directory = &self.directory(kustomization, source);
        let render = |variables: Option<&Variables>| {
            self.renderer.run(&Job { kustomization, source, directory, variables }, |_| Ok(()))
        };
        let variables = self.variables(kustomization, lookups);
        let is_short = lookups.iter().any(|lookup| !matches!(lookup, Lookup::Found(_)));
        let rendered = variables.and_then(|variables| {
            let rendered = render(Some(&variables))?;
            self.conceal_handed_on(&variables, &rendered);
            Ok(rendered)
        });
        match rendered {
            Ok(rendered) => (Outcome::Rendered(rendered), None),
            Err(error) => (
                Outcome::Failed(advise_on_root(self.renderer, error)),
                is_short.then(|| render(None).ok()).flatten(),
            ),
        }
    }

    /// A secret variable in another Kustomization's spec becomes a path, a name or a patch, which messages quote.
    fn conceal_handed_on(&self, variables: &Variables, rendered: &Rendered) {
        let sources = self.renderer.engine.sources();
        for object in rendered.objects().iter().filter(|object| Kustomization::is(object.node())) {
            for secret in variables.secrets_in(object.node()) {
                sources.conceal_copy(&secret);
            }
        }
    }

    fn variables(&self, kustomization: &Kustomization, lookups: &[Lookup]) -> Result<Variables> {
        let (references, mut variables) = (kustomization.substitute_from(), Variables::default());
        for (reference, lookup) in references.iter().zip(lookups) {
            match lookup {
                Lookup::Found(object) => variables.load(reference, object),
                Lookup::Missing => {
                    let message = format!("no Kustomization renders {}", reference.id);
                    let help = "if it is made by other means, pass it or its variables with `--vars FILE`";
                    return Err(name_owner(
                        Diagnostic::error(reference.span, message).with_help(help),
                        kustomization,
                    ));
                }
                Lookup::Waived | Lookup::Unknown => {}
            }
        }
        if !references.is_empty() {
            // Bare variables may be a Secret's, and then no message may point at them.
            let secret = references.iter().find(|reference| reference.id.kind == "Secret");
            variables.extend(&self.given.pairs, secret.map(|reference| reference.span));
        }
        if self.renderer.settings.mask_secret_variables {
            variables.conceal();
        }
        Ok(variables)
    }

    fn finish(mut self, sources: &Sources) -> Result<Cluster> {
        let (members, _) = self.survey(false)?;
        let order = order(&members);
        let (mut units, mut errors, mut warnings) = (Vec::new(), order.cycles, self.given.warnings);
        for member in order.sequence.iter().map(|&at| &members[at]) {
            let mut attempt = self.attempts.remove(&member.id);
            let origin = attempt.as_mut().and_then(|attempt| attempt.origin.take());
            let outcome = match (&member.kustomization, attempt) {
                (Err(error), _) => Outcome::Failed(error.clone()),
                (Ok(kustomization), Some(attempt)) => {
                    warnings.extend(unknown_variables(kustomization, &attempt.inputs.lookups));
                    attempt.outcome
                }
                (Ok(kustomization), None) => Outcome::Failed(restless(kustomization)),
            };
            let outcome = match outcome {
                Outcome::Failed(error) => Outcome::Failed(self.renderer.placed(error)),
                Outcome::Skipped(warning) => Outcome::Skipped(self.renderer.placed(warning)),
                rendered => rendered,
            };
            units.push(Unit {
                id: Some(member.id.clone()).filter(|id| !id.name.is_empty()),
                outcome,
                origin,
            });
        }
        let patches: Vec<&[Node]> = order.sequence.iter().map(|&at| members[at].patches()).collect();
        excuse_unmatched(&mut units, &patches, self.renderer.engine.sources());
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
        warnings.extend(members.iter().filter_map(Member::rivalry).chain(sources.warnings()));
        let placed = |all: Vec<Diagnostic>| all.into_iter().map(|one| self.renderer.placed(one)).collect();
        Ok(Cluster { units, errors: placed(errors), warnings: placed(warnings) })
    }
}

impl Member {
    fn patches(&self) -> &[Node] {
        self.kustomization.as_ref().map_or(&[], |kustomization| kustomization.items(&["patches"]))
    }

    fn meet(&mut self, namesake: Result<Kustomization>) {
        if let (Ok(own), Ok(other)) = (&self.kustomization, namesake) {
            self.rival = self.rival.or((own.spec != other.spec).then_some(other.span));
        }
    }

    fn rivalry(&self) -> Option<Diagnostic> {
        let message = format!("{} is defined twice, and this definition is not rendered", short(&self.id));
        let warning = Diagnostic::coded(Code::IgnoredText, self.rival?, message);
        Some(warning.related(self.kustomization.as_ref().ok()?.span, "this one is"))
    }
}

impl Inputs {
    fn is_complete(&self) -> bool {
        matches!(self.recipe, Some(Ok(_)))
            && self.lookups.iter().all(|lookup| matches!(lookup, Lookup::Found(_)))
    }
}

/// The files to render `kustomization` from, or else what becomes of it.
fn source_of(
    kustomization: &Kustomization,
    inputs: &Inputs,
    sources: &mut Sources,
) -> Result<Source, Outcome> {
    let skip = |id: &Id, why: &str| {
        let span = kustomization.source().map_or(kustomization.span, |source| source.span);
        let message = format!("{} is skipped, since {id} {why}", short(kustomization.id()));
        let help = format!("pass `--local-sources {id}=DIR`");
        Outcome::Skipped(Diagnostic::coded(Code::FluxSource, span, message).with_help(help))
    };
    match &inputs.recipe {
        Some(Ok(recipe)) => sources.make(recipe).map_err(Outcome::Failed),
        Some(Err(Lack::Unmapped(id))) => Err(skip(id, "is not at hand")),
        Some(Err(Lack::Extracted(id))) => Err(skip(id, "is unpacked from an archive")),
        None => Err(Outcome::Failed(Diagnostic::error(
            kustomization.span,
            "this Kustomization has no `sourceRef`",
        ))),
    }
}

fn unknown_variables(kustomization: &Kustomization, lookups: &[Lookup]) -> Vec<Diagnostic> {
    let unknown =
        kustomization.substitute_from().into_iter().zip(lookups).filter(|(_, one)| **one == Lookup::Unknown);
    let warn = |(reference, _): (Reference, _)| {
        Diagnostic::coded(
            Code::FluxUnset,
            reference.span,
            format!("the variables of {} are not at hand", reference.id),
        )
        .with_help("pass it or its variables with `--vars FILE`")
    };
    unknown.map(warn).collect()
}

fn endless(object: &Node) -> Diagnostic {
    let message = format!(
        "Kustomizations make more than {MAX_KUSTOMIZATIONS} others, or over {MAX_GENERATIONS} levels"
    );
    Diagnostic::error(object.span, message)
}

fn restless(kustomization: &Kustomization) -> Diagnostic {
    let message = format!("the inputs of {} change each time that it is rendered", short(kustomization.id()));
    Diagnostic::error(kustomization.span, message)
}
