//! An Application whose sources have been read, and whose charts have yet to be rendered.

use std::sync::Arc;

use krustomize_build::Engine;
use krustomize_core::{Diagnostic, Setting};
use krustomize_helm::{Charts, Failure, Release};

use crate::application::deploys;
use crate::destination::{Destination, Output};
use crate::halt::Halt;
use crate::helm::may_make_applications;

/// An Application with a chart, which [`Renderer::finish`](crate::Renderer::finish) renders.
#[derive(Clone)]
pub struct Deferred {
    /// One for each source.
    pub(crate) parts: Arc<[Part]>,
    /// The root directory has none.
    pub(crate) destination: Option<Destination>,
}

pub(crate) enum Part {
    Ready(Output),
    Chart(Box<Release>),
}

impl Deferred {
    /// Whether the two have the same inputs, and so the same objects, wherever their files lie.
    pub fn same_as(&self, other: &Self) -> bool {
        let same_part = |pair: (&Part, &Part)| match pair {
            (Part::Ready(a), Part::Ready(b)) => a.nodes().eq(b.nodes()),
            (Part::Chart(a), Part::Chart(b)) => a.same_as(b),
            _ => false,
        };
        let same_destination = match (&self.destination, &other.destination) {
            (Some(a), Some(b)) => a.same_as(b),
            (a, b) => a.is_none() && b.is_none(),
        };
        same_destination
            && self.parts.len() == other.parts.len()
            && self.parts.iter().zip(other.parts.iter()).all(same_part)
    }

    /// Whether one of its charts may give other objects each time that it is rendered.
    pub fn may_vary(&self, charts: &Charts) -> bool {
        let may_vary = |release: &Release| charts.may_vary(release, !release.skip_tests);
        self.parts.iter().any(|part| matches!(part, Part::Chart(release) if may_vary(release)))
    }

    /// Whether it has a chart, and nothing suggests that it leads to more Applications.
    pub(crate) fn can_wait(&self) -> bool {
        let leads_on = |part: &Part| match part {
            Part::Ready(output) => output.nodes().any(deploys),
            Part::Chart(release) => may_make_applications(release),
        };
        self.parts.iter().any(|part| matches!(part, Part::Chart(_))) && !self.parts.iter().any(leads_on)
    }

    /// Its objects, and the names and versions of its charts.
    pub(crate) fn finish(
        &self,
        host: &Engine,
        charts: Option<&Charts>,
        fresh: bool,
    ) -> Result<(Output, Vec<String>), Halt> {
        let (mut output, mut names) = (Output::default(), Vec::new());
        for part in self.parts.iter() {
            let release = match part {
                Part::Ready(ready) => {
                    output.extend(ready.clone());
                    continue;
                }
                Part::Chart(release) => release,
            };
            let Some(charts) = charts else {
                let error = Diagnostic::error(release.span, "Helm charts are not enabled");
                return Err(Halt::skip_for(error.needs(Setting::Helm)));
            };
            let rendered =
                if fresh { charts.render_again(release, host) } else { charts.render(release, host) };
            let manifests = rendered.map_err(|failure| match failure {
                Failure::Unavailable(reason) => Halt::skip_for(reason),
                Failure::Invalid(error) => Halt::Failed(error),
            })?;
            output.extend(Output::of_documents([manifests.crds, manifests.objects].concat())?);
            names.push(manifests.chart);
        }
        if let Some(destination) = &self.destination {
            destination.apply(&mut output, host)?;
        }
        Ok((output, names))
    }
}
