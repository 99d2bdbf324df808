//! From a plan to objects.

use foldhash::HashSet;
use krustomize_build::Object;
use krustomize_core::{Code, Diagnostic, Id, Result, Setting, Sink, with_stack};
use krustomize_helm::{Charts, Failure, Manifests, Release};
use krustomize_yaml::{Node, Settler};

use super::plan::ReleasePlan;
use super::scopes::{Scopes, is_crd};
use super::secrets::{mark_differences, texts_in};
use crate::Renderer;
use crate::metadata::add_metadata;
use crate::renderer::distinct;

/// What a HelmRelease installs.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct RenderedRelease {
    /// The CRDs of `crds/`, and then what the templates give.
    pub objects: Vec<Object>,
    /// The warnings and notes.
    pub diagnostics: Vec<Diagnostic>,
    /// The chart's name and version, such as `podinfo 6.5.0`.
    pub chart: String,
}

impl Renderer {
    /// Renders `plan` with helm, and does to the result what Flux does. A failure is placed.
    ///
    /// With `fresh`, helm runs even if `charts` has its answer, which shows what varies by itself.
    pub fn render_release(
        &self,
        plan: &ReleasePlan,
        charts: &Charts,
        fresh: bool,
    ) -> Result<RenderedRelease, Failure> {
        let annotate = |error: Diagnostic| error.with_note(format!("in HelmRelease {}", plan.name));
        with_stack(|| self.install(plan, charts, fresh))
            .map_err(|failure| failure.map(|error| self.placed(error.map(annotate))))
    }

    fn install(&self, plan: &ReleasePlan, charts: &Charts, fresh: bool) -> Result<RenderedRelease, Failure> {
        let render = |release: &Release, sink: &Sink| {
            let render = if fresh { Charts::render_again } else { Charts::render };
            let manifests = render(charts, release, &self.engine)?;
            let chart = manifests.chart.clone();
            let objects = self.finish(plan, manifests, sink).map_err(|error| error.through(release.span))?;
            Ok::<_, Failure>((chart, objects))
        };
        let sink = Sink::default();
        sink.extend(plan.warnings.iter().chain(&plan.gaps).cloned());
        let (chart, mut objects) =
            render(&plan.release, &sink).map_err(|failure| self.excuse(failure, plan, charts))?;
        check_tag(plan, &chart)?;
        if self.settings.mask_secret_variables
            && let Some(altered) = plan.with_secrets_altered()
        {
            let others = render(&altered, &Sink::default()).map(|(_, others)| others).unwrap_or_default();
            mark_differences(&mut objects, &others, &texts_in(&plan.values));
            for name in objects.iter().filter_map(|object| object.at(&["metadata", "name"])) {
                self.engine.sources().conceal_copy(name);
            }
        }
        let diagnostics = distinct(&sink.finish(self.engine.sources()));
        Ok(RenderedRelease { objects: objects.into_iter().map(Object::of).collect(), diagnostics, chart })
    }

    fn finish(&self, plan: &ReleasePlan, manifests: Manifests, sink: &Sink) -> Result<Vec<Node>> {
        let Manifests { mut crds, mut objects, is_unchecked, .. } = manifests;
        if is_unchecked {
            let message =
                "the values are not held to this chart's schema, which refers to one that cannot be fetched";
            sink.push(Diagnostic::coded(Code::IgnoredText, plan.release.span, message));
        }
        for object in crds.iter_mut().chain(&mut objects) {
            Settler::default().settle(object)?;
        }
        let mut objects = plan.post.apply(objects, &self.engine, plan.release.is_private, sink)?;
        objects.retain(|object| plan.hooks.keeps(object));

        let mut seen: HashSet<Id> = objects.iter().filter(|object| is_crd(object)).map(Id::of).collect();
        let mut all = Vec::new();
        for mut crd in crds {
            if !is_crd(&crd) {
                let message = "Flux applies nothing from a chart's `crds/` but CustomResourceDefinitions";
                sink.push(Diagnostic::coded(Code::IgnoredText, crd.span, message));
            } else if seen.insert(Id::of(&crd)) {
                add_metadata(&mut crd, "labels", &plan.post.origin)?;
                all.push(crd);
            }
        }
        all.append(&mut objects);

        let mut scopes = Scopes::clone(&plan.scopes);
        scopes.add(&all);
        for object in &mut all {
            scopes.place(object, &plan.release.namespace, plan.release.span);
        }
        Ok(all)
    }

    /// A release that fails without its real values may well work with them.
    fn excuse(&self, failure: Failure, plan: &ReleasePlan, charts: &Charts) -> Failure {
        let masked = plan.has_mask().then_some("a mask stands in for a secret value");
        let reasons: Vec<&str> = plan.gaps.iter().map(Diagnostic::message).chain(masked).collect();
        match failure {
            Failure::Invalid(error)
                if !reasons.is_empty()
                    && error.setting() != Some(&Setting::HelmCommand)
                    && charts.check_chart(&plan.release, &self.engine).is_ok() =>
            {
                Failure::Unavailable(reasons.into_iter().fold(error, Diagnostic::with_note))
            }
            other => other,
        }
    }
}

/// Flux refuses a chart whose version is not the one that its tag says.
fn check_tag(plan: &ReleasePlan, chart: &str) -> Result<()> {
    fn bare(version: &str) -> Option<&str> {
        version.trim_start_matches('v').split('+').next()
    }
    match &plan.tagged {
        Some(tag) if bare(tag) != chart.rsplit(' ').next().and_then(bare) => {
            let message =
                format!("the tag `{tag}` holds the chart {chart}, and Flux requires one version in both");
            Err(Diagnostic::error(plan.release.span, message))
        }
        _ => Ok(()),
    }
}
