//! Checks one root.

use std::sync::Arc;

use foldhash::HashMap;
use krustomize_build::Object;
use krustomize_check::cluster::{self, Contents, Deployer, Part};
use krustomize_check::{CheckedBuild, Checker};
use krustomize_core::{Code, Crd, Diagnostic, Result, Setting, Tag};
use krustomize_yaml::{Node, Sources, Span};

use super::reads::RootReads;
use crate::allow::allowance_for;
use crate::policy::Policy;
use crate::renderer::Renderer;
use crate::rendering::Rendering;
use crate::root::Root;
use crate::target::{Target, TargetState};

/// What is left of a root once it has been checked. Nothing that is allowed has been taken out.
#[derive(Default)]
pub(crate) struct CheckedRoot {
    pub(super) targets: Vec<(String, CheckedBuild)>,
    /// What there is to say about a cluster as a whole. It may repeat what its targets have.
    pub(super) shared: Vec<Diagnostic>,
    /// The targets that could not be rendered, each with the reason.
    pub(super) unchecked: Vec<(String, Diagnostic)>,
    /// Where those are defined.
    pub(super) unrendered_definitions: Vec<Span>,
    /// The codes that the repository's settings allow here.
    pub(super) allowed: Vec<Code>,
    pub(super) uses_sops: bool,
    /// Warnings that hold if any root uses SOPS.
    pub(super) plain_secrets: Vec<Diagnostic>,
    pub(super) reads: RootReads,
    /// The texts that its spans lie in.
    pub(super) sources: Arc<Sources>,
}

impl CheckedRoot {
    pub(crate) fn new(
        renderer: &Renderer,
        checker: &Checker,
        root: &Root,
        rendering: &Result<Rendering>,
        policy: &Policy,
    ) -> Self {
        let allowed = renderer.section(root.directory()).allow;
        let may_skip = allowed.iter().chain(&policy.allowed).any(|code| *code == Code::NotRendered);
        let (reads, sources) = (RootReads::of(renderer, root, rendering), renderer.engine().sources());
        let mut checked = Self { allowed, reads, sources: Arc::clone(sources), ..Self::default() };
        match rendering {
            Ok(rendering) => checked.add_targets(renderer, checker, root, rendering, may_skip),
            Err(error) => checked.add_failure(root.name().to_owned(), error, may_skip),
        }
        checked
    }

    /// A root that could not be checked at all.
    pub(crate) fn failed(root: &Root, error: &Diagnostic) -> Self {
        Self { targets: vec![(root.name().to_owned(), CheckedBuild::failed(error))], ..Self::default() }
    }

    /// Adds what `keep` accepts of the findings of `other`, which is the same root with other text in some files.
    pub(crate) fn add_findings_of(&mut self, other: Self, keep: impl Fn(&Diagnostic) -> bool) {
        for (name, mut build) in other.targets.into_iter().filter(|(_, build)| build.built) {
            build.diagnostics.retain(&keep);
            self.targets.push((name, build));
        }
        self.shared.extend(other.shared.into_iter().filter(&keep));
    }

    /// Gives each reason why a target was not checked a place, if it has none: the target's spec, or the root's own chart.
    pub(crate) fn place_unchecked(
        &mut self,
        renderer: &Renderer,
        root: &Root,
        rendering: &Result<Rendering>,
    ) {
        for (name, reason) in self.unchecked.iter_mut().filter(|(_, reason)| reason.place().is_none()) {
            let target =
                rendering.iter().flat_map(Rendering::targets).find(|target| target.full_name() == *name);
            let in_spec = target.and_then(spec).map(|spec| chart_field(spec).unwrap_or(spec.span));
            let chart =
                || Some(renderer.engine().read_text(root.directory().join("Chart.yaml")).ok()?.span(0));
            if let Some(span) = in_spec.or_else(chart) {
                *reason = reason.clone().moved_to(span).placed(&self.sources);
            }
        }
    }

    fn add_targets(
        &mut self,
        renderer: &Renderer,
        checker: &Checker,
        root: &Root,
        rendering: &Rendering,
        may_skip: bool,
    ) {
        let (targets, sources) = (rendering.targets(), renderer.engine().sources());
        // One target may install the types that another uses.
        let mut crds: HashMap<&str, Vec<Node>> = HashMap::default();
        for target in targets.iter().filter(|_| root.is_cluster()) {
            let own = target.objects().iter().filter(|object| object.kind() == Crd::KIND);
            crds.entry(destination(target)).or_default().extend(own.map(Object::node).cloned());
        }
        let check = |target: &Target| {
            checker.check(target.objects(), crds.get(destination(target)).map_or(&[], Vec::as_slice))
        };
        for (target, mut build) in targets.iter().zip(renderer.engine().map_in_parallel(targets, check)) {
            match &target.state {
                TargetState::Rendered { objects, diagnostics } => {
                    build.diagnostics =
                        build.diagnostics.into_iter().map(|one| out_of_chart(one, target)).collect();
                    build.diagnostics.extend_from_slice(diagnostics);
                    self.targets.push((target.full_name(), build));
                    self.uses_sops |= objects.iter().any(cluster::uses_sops);
                    self.plain_secrets.extend(cluster::plain_secrets(objects, sources));
                }
                TargetState::Failed(error) => self.add_failure(target.full_name(), error, may_skip),
                TargetState::Deferred | TargetState::Skipped(_) => {
                    self.unrendered_definitions.extend(spec(target).map(|spec| spec.span));
                }
            }
        }
        self.unchecked
            .extend(rendering.not_rendered().map(|(target, reason)| (target.full_name(), reason.clone())));
        if root.is_cluster() {
            self.add_cluster(renderer, rendering);
            self.add_foreign(targets, may_skip);
        }
    }

    fn add_cluster(&mut self, renderer: &Renderer, rendering: &Rendering) {
        self.shared = rendering.all_diagnostics();
        self.shared.extend(rendering.dependency_errors().iter().flat_map(Diagnostic::all));
        let parts: Vec<Part> = rendering.targets().iter().map(part).collect();
        let told: Vec<Span> = rendering.errors().iter().map(Diagnostic::span).collect();
        let warnings = cluster::check(&parts, renderer.engine().sources()).into_iter();
        // A release that lacks its source or its values has failed for that.
        self.shared.extend(warnings.filter(|warning| !told.contains(&warning.span())).map(|warning| {
            let holds = |object: &Object| object.node().any(&mut |node| node.span == warning.span());
            match is_in_chart(&warning)
                .then(|| rendering.targets().iter().rfind(|one| one.objects().iter().any(holds)))
            {
                Some(Some(target)) => out_of_chart(warning, target),
                _ => warning,
            }
        }));
    }

    /// A Flux Kustomization whose source is not at hand has a warning, but that may be allowed.
    fn add_foreign(&mut self, targets: &[Target], may_skip: bool) {
        let is_foreign = |one: &Diagnostic| one.code() == Some(Code::FluxSource);
        for target in targets {
            if let TargetState::Skipped(reason) = &target.state
                && is_foreign(reason)
            {
                self.unchecked.push((target.full_name(), reason.clone()));
            }
        }
        self.shared.retain(|one| !(may_skip && is_foreign(one) && allowance_for(one).is_none()));
    }

    /// If `may_skip`, a build that lacks only a program or the network counts as not checked.
    fn add_failure(&mut self, name: String, error: &Diagnostic, may_skip: bool) {
        let is_beyond_this_run = |one: &Diagnostic| {
            one.tag() == Tag::Offline
                || matches!(one.setting(), Some(Setting::Helm | Setting::Plugins | Setting::ExecFunctions))
        };
        match error.all().first() {
            Some(first) if may_skip && error.all().iter().all(is_beyond_this_run) => {
                self.unchecked.push((name, first.clone()))
            }
            _ => self.targets.push((name, CheckedBuild::failed(error))),
        }
    }
}

fn part(target: &Target) -> Part<'_> {
    let definition = target.definition.as_ref();
    let is_release = target.deployer == Deployer::HelmRelease;
    Part {
        deployer: target.deployer,
        name: target.name.trim_start_matches("HelmRelease "),
        spec: spec(target),
        values: definition.filter(|_| is_release).and_then(|whole| whole.get("values")),
        parent: target.parent.as_deref(),
        destination: destination(target),
        contents: match &target.state {
            TargetState::Rendered { objects, .. } => Contents::Objects(objects),
            TargetState::Deferred | TargetState::Skipped(_) => Contents::Unknown,
            TargetState::Failed(_) => Contents::Broken,
        },
    }
}

fn spec(target: &Target) -> Option<&Node> {
    let definition = target.definition.as_ref()?;
    if target.deployer == Deployer::HelmRelease { definition.get("spec") } else { Some(definition) }
}

/// Flux knows another cluster only by the object that holds the way to it.
fn destination(target: &Target) -> &str {
    let way = spec(target).and_then(|spec| spec.get("kubeConfig"));
    let name = |key| way?.text_at(&[key, "name"]);
    name("secretRef").or(name("configMapRef")).unwrap_or(&target.destination)
}

fn is_in_chart(diagnostic: &Diagnostic) -> bool {
    diagnostic.place().is_some_and(|place| place.path.starts_with('<'))
}

/// A fault in what a chart renders is shown where the chart is named, since that is what can be changed or allowed.
fn out_of_chart(diagnostic: Diagnostic, target: &Target) -> Diagnostic {
    // A fault of a schema is shared by all who use it.
    let is_own = is_in_chart(&diagnostic) && diagnostic.code() != Some(Code::BadSchema);
    match spec(target).and_then(chart_field).filter(|_| is_own) {
        Some(span) => {
            let rendered = diagnostic.span();
            diagnostic.moved_to(span).related(rendered, "the chart renders this")
        }
        None => diagnostic,
    }
}

/// The field of `spec` that names its chart.
fn chart_field(spec: &Node) -> Option<Span> {
    let names_chart = |key: &str| ["chart", "chartRef", "source", "sources"].contains(&key);
    Some(spec.entries().iter().find(|entry| names_chart(&entry.key))?.span)
}
