//! What charts and plugins have answered in one build, so that none is asked the same thing twice.

use std::path::PathBuf;
use std::sync::{Mutex, MutexGuard, PoisonError};

use krustomize_core::{Diagnostic, Result, Sink};
use krustomize_kustomization::{HelmChart, Word};
use krustomize_yaml::{Node, Text};

use crate::load::Reader;
use crate::programs::{ChartRenderer, PluginOutput, PluginRunner};

#[derive(Default)]
pub(crate) struct Calls {
    charts: Mutex<Vec<Call<ChartInput, Vec<Node>>>>,
    /// Those of this pass. A plugin may answer otherwise each time, as one that makes passwords does, so each use
    /// of it within a pass is a call of its own.
    plugins: Mutex<Vec<PluginCall>>,
    /// Those of earlier passes that this one has yet to come to.
    earlier_plugins: Mutex<Vec<PluginCall>>,
}

/// The kustomization's directory, the chart and the release's namespace.
type ChartInput = (PathBuf, HelmChart, Text);

/// The input is the kustomization's directory, the config and the objects.
type PluginCall = Call<(PathBuf, Node, Option<Vec<Node>>), PluginOutput>;

#[derive(Clone)]
struct Call<I, O> {
    input: I,
    output: O,
    diagnostics: Vec<Diagnostic>,
}

impl<I, O: Clone> Call<I, O> {
    fn make(input: I, reader: Reader, run: impl FnOnce(Reader) -> Result<O>) -> Result<Self> {
        let sink = Sink::default();
        let output = run(reader.reporting_to(&sink))?;
        Ok(Self { input, output, diagnostics: sink.take() })
    }

    fn replay(&self, reader: Reader) -> O {
        reader.sink.extend(self.diagnostics.iter().cloned());
        self.output.clone()
    }
}

impl Calls {
    pub(crate) fn render(
        &self,
        renderer: &dyn ChartRenderer,
        chart: &HelmChart,
        namespace: &Word,
        reader: Reader,
    ) -> Result<Vec<Node>> {
        let input = (reader.directory.to_owned(), chart.clone(), namespace.text.clone());
        if let Some(known) = lock(&self.charts).iter().find(|call| call.input == input) {
            return Ok(known.replay(reader));
        }
        let call = Call::make(input, reader, |reader| renderer.render(chart, namespace, reader))?;
        let objects = call.replay(reader);
        lock(&self.charts).push(call);
        Ok(objects)
    }

    pub(crate) fn run(
        &self,
        runner: &dyn PluginRunner,
        config: &Node,
        objects: Option<&[Node]>,
        reader: Reader,
    ) -> Result<PluginOutput> {
        let input = (reader.directory.to_owned(), config.clone(), objects.map(<[Node]>::to_vec));
        let earlier = lock(&self.earlier_plugins).extract_if(.., |call| call.input == input).next();
        let call = match earlier {
            Some(call) => call,
            None => Call::make(input, reader, |reader| runner.run(config, objects, reader))?,
        };
        let output = call.replay(reader);
        lock(&self.plugins).push(call);
        Ok(output)
    }

    /// Starts another pass over the same kustomizations.
    pub(crate) fn rewind(&self) {
        lock(&self.earlier_plugins).append(&mut lock(&self.plugins));
    }
}

fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}
