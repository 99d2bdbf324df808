//! A kustomization's generators: those of its fields, its charts, and the configs under `generators`.

use std::borrow::Cow;
use std::sync::Arc;

use foldhash::HashSet;
use krustomize_core::{Crd, Result, Sink, with_stack};
use krustomize_kustomization::{Generator, HelmChart, Word};
use krustomize_yaml::Node;

use super::frame::{Frame, origin_of_config};
use super::{Evaluator, parse_builtin};
use crate::context::Context;
use crate::generate::{
    Charts, Generated, absorb, absorb_after_charts, amend, generate_data, generate_iam_policy,
};
use crate::layer::{Layer, Reuse};
use crate::resolve::Resolved;
use crate::resource::{Origin, Resource};
use crate::transform::place_in_release;

impl Evaluator<'_> {
    pub(super) fn run_generators(&self, cx: Context, frame: &Frame, layer: &mut Layer) -> Result<()> {
        let kustomization = frame.resolved.kustomization();
        let may_have_charts = !kustomization.charts.is_empty() || !kustomization.generators.is_empty();
        // Charts come after these, so one that is for a chart's object has to wait.
        let mut waiting = Vec::new();
        for generator in &kustomization.data_generators {
            let (generated, origin) =
                (generate_data(generator, cx)?, frame.origin_of_builtin(generator.kind.generator()));
            if may_have_charts && generated.lacks_predecessor(&layer.resources) {
                waiting.push((generated, origin));
            } else {
                absorb(cx, generated, origin, layer)?;
            }
        }
        for generated in self.render_charts(cx, frame, layer)? {
            absorb_from_program(cx, generated, frame.origin_of_builtin(HelmChart::KIND), frame, layer)?;
        }
        for config in self.configs(cx, frame, &frame.resolved.generators, layer)? {
            for generated in self.generate(cx, frame, &config, layer)? {
                absorb_from_program(cx, generated, origin_of_config(&config), frame, layer)?;
            }
        }
        for (generated, origin) in waiting {
            absorb_after_charts(cx, generated, origin, frame.namespace, layer)?;
        }
        Ok(())
    }

    /// The CustomResourceDefinitions that the charts and generators below `top` make, in order.
    ///
    /// It runs those programs ahead of their turn. Evaluation then gets the same answers without running them.
    pub(crate) fn generated_crds(&self, top: &Resolved) -> Result<Vec<Node>> {
        let mut crds = Vec::new();
        self.collect_crds(&Frame::top(top), &mut HashSet::default(), &mut crds)?;
        Ok(crds)
    }

    fn collect_crds(
        &self,
        frame: &Frame,
        seen: &mut HashSet<*const Resolved>,
        crds: &mut Vec<Node>,
    ) -> Result<()> {
        let resolved = frame.resolved;
        if !resolved.summary.may_generate_crds || !seen.insert(resolved) {
            return Ok(());
        }
        for include in resolved.resources.iter().chain(&resolved.components) {
            if let Some(included) = include.kustomization() {
                let below =
                    with_stack(|| self.collect_crds(&frame.child(&include.entry, included), seen, crds));
                below.map_err(|error| error.through(include.entry.span))?;
            }
        }
        let (sink, mut layer) = (Sink::default(), Layer::default());
        let cx = self.context(&resolved.directory, &sink);
        let mut generated = self.render_charts(cx, frame, &mut layer)?;
        for config in self.configs(cx, frame, &resolved.generators, &mut layer)? {
            generated.extend(self.generate(cx, frame, &config, &mut layer)?);
        }
        let objects = generated.into_iter().map(|generated| generated.resource.node);
        crds.extend(objects.filter(|object| Crd::read(object).is_some()));
        Ok(())
    }

    fn render_charts(&self, cx: Context, frame: &Frame, layer: &mut Layer) -> Result<Vec<Generated>> {
        let amended = amend(&frame.resolved.kustomization().charts, &frame.amendments)?;
        let Some(charts) = Charts::new(&amended, self.options.helm.as_deref())? else {
            return Ok(Vec::new());
        };
        // An amendment may ask for another version than the one that has been pulled.
        if let Cow::Owned(_) = amended {
            charts.pull(cx.reader)?;
        }
        layer.limit_reuse(Reuse::SameNamespace);
        charts.render(cx, frame.namespace, self.calls)
    }

    fn generate(
        &self,
        cx: Context,
        frame: &Frame,
        config: &Resource,
        layer: &mut Layer,
    ) -> Result<Vec<Generated>> {
        if let Some(plugin) = self.plugin(config, layer)? {
            return plugin.generate(cx);
        }
        match parse_builtin(cx, config, Generator::parse)? {
            Some(Generator::Data(generator)) => Ok(vec![generate_data(&generator, cx)?]),
            Some(Generator::IamPolicy(policy)) => Ok(vec![generate_iam_policy(&policy, cx)]),
            Some(Generator::Chart(chart)) => {
                let amended = amend(std::slice::from_ref(&*chart), &frame.amendments)?;
                let charts = Charts::new(&amended, self.options.helm.as_deref())?;
                let Some(charts) = charts else { return Ok(Vec::new()) };
                charts.pull(cx.reader)?;
                charts.render(cx, &Word::default(), self.calls)
            }
            None => Ok(Vec::new()),
        }
    }
}

/// Like [`absorb`]. If a chart made the object, it gets the release's namespace too.
fn absorb_from_program(
    cx: Context,
    mut generated: Generated,
    origin: Option<Arc<Origin>>,
    frame: &Frame,
    layer: &mut Layer,
) -> Result<()> {
    if let Some(own) = generated.release_namespace.take() {
        layer.limit_reuse(Reuse::SameNamespace);
        let namespace = if own.is_empty() { frame.namespace } else { &own };
        let mut placed = generated.resource.id.clone();
        placed.namespace = namespace.text.clone();
        // A kustomization that has its own object there means to delete or rename the chart's.
        if layer.resources.find_id(&placed).is_empty() {
            place_in_release(cx, &mut generated.resource, namespace);
        }
    }
    absorb(cx, generated, origin, layer)
}
