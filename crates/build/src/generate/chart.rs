//! Helm charts, which a [`ChartRenderer`] turns into objects.

use krustomize_core::{Diagnostic, Result, Setting};
use krustomize_kustomization::{Behavior, HelmChart, Word};

use super::Generated;
use crate::calls::Calls;
use crate::context::Context;
use crate::load::Reader;
use crate::programs::ChartRenderer;

/// The charts of one kustomization, and what renders them.
pub(crate) struct Charts<'a> {
    charts: &'a [HelmChart],
    renderer: &'a dyn ChartRenderer,
}

impl<'a> Charts<'a> {
    /// Gives nothing if there are no charts, and fails if there is nothing to render them.
    pub(crate) fn new(
        charts: &'a [HelmChart],
        renderer: Option<&'a dyn ChartRenderer>,
    ) -> Result<Option<Self>> {
        match (charts.first(), renderer) {
            (None, _) => Ok(None),
            (Some(_), Some(renderer)) => Ok(Some(Self { charts, renderer })),
            (Some(first), None) => {
                Err(Diagnostic::error(first.span, "Helm charts are not enabled").needs(Setting::Helm))
            }
        }
    }

    pub(crate) fn pull(&self, reader: Reader) -> Result<()> {
        self.renderer.pull(self.charts, reader)
    }

    /// Renders them side by side. `inherited` is the namespace of those that have none of their own.
    pub(crate) fn render(&self, cx: Context, inherited: &Word, calls: &Calls) -> Result<Vec<Generated>> {
        let rendered = cx.reader.wait_for_each(self.charts, |reader, chart| {
            let namespace = if chart.namespace.is_empty() { inherited } else { &chart.namespace };
            calls.render(self.renderer, chart, namespace, reader)
        })?;
        let mut generated = Vec::new();
        for (chart, objects) in self.charts.iter().zip(rendered) {
            for object in objects {
                let mut resource = cx.resource(object);
                resource.state.from_helm = true;
                resource.annotations_mut();
                let release_namespace = Some(chart.namespace.clone());
                generated.push(Generated {
                    is_mutable: false,
                    resource,
                    behavior: Behavior::Create,
                    span: chart.span,
                    release_namespace,
                });
            }
        }
        Ok(generated)
    }
}
