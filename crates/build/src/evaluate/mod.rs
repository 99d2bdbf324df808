//! Turns a resolved kustomization into a layer: its steps, in kustomize's order.

mod frame;
mod generators;
mod includes;
mod transformers;

use std::borrow::Cow;
use std::ffi::OsString;
use std::path::Path;
use std::sync::Arc;
use std::sync::atomic::AtomicUsize;

use krustomize_core::{Diagnostic, Result, Sink};
use krustomize_kustomization::{Kustomization, mark_respelt};
use krustomize_yaml::{Meter, Node, Span, Text};

use crate::calls::Calls;
use crate::context::Context;
use crate::layer::{Layer, Reuse};
use crate::load::{Loader, Memo, Parsed, Reader};
use crate::options::Options;
use crate::plugin::Plugin;
use crate::resolve::Resolved;
use crate::resource::{Origin, Resource};
use crate::schemas::Schemas;
use crate::step::{Action, Step};
use crate::tables::Tables;
use frame::Frame;

/// What messages call the engine's input.
pub(crate) const INPUT: &str = "<stdin>";

/// Bases by directory and, if origins are tracked, by the path that they are known by.
/// One with Helm charts is also filed under the namespace that it inherited.
pub(crate) type BaseMemo = Memo<(OsString, Option<Origin>, Option<Text>), Result<Arc<Base>>>;

/// A base that has been evaluated.
#[derive(Debug)]
pub(crate) struct Base {
    layer: Layer,
    diagnostics: Vec<Diagnostic>,
}

/// One pass over the graph of a build, under one set of schemas.
pub(crate) struct Evaluator<'a> {
    pub(crate) loader: &'a Loader,
    pub(crate) options: &'a Options,
    pub(crate) meter: &'a Meter,
    pub(crate) calls: &'a Calls,
    pub(crate) schemas: &'a Schemas,
    /// Nothing, if what a base gives depends on what came before it.
    pub(crate) bases: Option<&'a BaseMemo>,
    /// How many kustomizations have been evaluated whose result cannot be remembered.
    pub(crate) reruns: AtomicUsize,
}

impl<'a> Evaluator<'a> {
    pub(crate) fn context<'c>(&self, directory: &'c Path, sink: &'c Sink) -> Context<'c>
    where
        'a: 'c,
    {
        let reader = Reader { loader: self.loader, directory, sink, meter: self.meter };
        Context { reader, schemas: self.schemas, keeps_history: self.options.history }
    }

    /// The layer of the kustomization that is built. `input` is added to its resources.
    pub(crate) fn top(&self, top: &Resolved, input: Option<&Parsed>, sink: &Sink) -> Result<Layer> {
        let mut layer = Layer::default();
        self.kustomization(&Frame::top(top), input, &mut layer, sink)?;
        Ok(layer)
    }

    /// Runs a kustomization: on an empty layer, or for a component on what its parent has so far.
    fn kustomization(
        &self,
        frame: &Frame,
        input: Option<&Parsed>,
        layer: &mut Layer,
        sink: &Sink,
    ) -> Result<()> {
        let (resolved, kustomization) = (frame.resolved, frame.resolved.kustomization());
        let cx = self.context(&resolved.directory, sink);
        if kustomization.openapi.is_some() {
            self.schemas.meet_openapi();
        }
        sink.extend(resolved.warnings.iter().cloned());
        cx.reader.charge(0, kustomization.span)?;
        if frame.own_amendments > 0 {
            resolved.releases.check()?;
        }

        self.add_includes(cx, frame, &Vec::from_iter(&resolved.resources), layer)?;
        if let Some(input) = input {
            includes::add_input(cx, frame, input, layer)?;
        }
        layer.note_step(cx, || Action::new(Step::Resource, Span::NONE));
        merge_tables(cx, kustomization, &mut layer.tables)?;
        self.run_generators(cx, frame, layer)?;
        for include in &resolved.components {
            self.run_component(cx, frame, include, layer)
                .map_err(|error| error.through(include.entry.span))?;
        }
        self.run_transformers(cx, frame, layer)?;
        layer.vars.bind(&kustomization.vars, &mut layer.resources, cx.schema())
    }

    /// The plugin that `config` calls for, unless it is a builtin's.
    fn plugin<'p>(&'p self, config: &'p Resource, layer: &mut Layer) -> Result<Option<Plugin<'p>>> {
        let plugin = Plugin::find(config, self.options.plugins.as_deref(), self.calls)?;
        if plugin.is_some() {
            layer.limit_reuse(Reuse::Never);
        }
        Ok(plugin)
    }
}

/// Reads the `config` of a builtin with `parse`, and fails with all its errors.
fn parse_builtin<T>(cx: Context, config: &Resource, parse: fn(&Node, &Sink) -> T) -> Result<T> {
    let (mut node, sink) = (config.node.clone(), Sink::default());
    mark_respelt(&mut node, cx.differences());
    let parsed = parse(&node, &sink);
    sink.take_errors()?;
    cx.sink().extend(sink.take());
    Ok(parsed)
}

fn merge_tables(cx: Context, kustomization: &Kustomization, tables: &mut Tables) -> Result<()> {
    let sink = cx.sink();
    let mut own = Cow::Borrowed(Tables::defaults());
    if !kustomization.configurations.is_empty() {
        let mut custom = Tables::default();
        for entry in &kustomization.configurations {
            let read = Tables::parse(&cx.reader.config(entry)?, sink);
            read.and_then(|read| custom.merge(&read, sink)).map_err(|error| error.through(entry.span))?;
        }
        own.to_mut().merge(&custom, sink)?;
    }
    tables.merge(&own, sink)?;
    for entry in &kustomization.crds {
        let read = Tables::from_crd_types(&cx.reader.config(entry)?);
        read.and_then(|read| tables.merge(&read, sink)).map_err(|error| error.through(entry.span))?;
    }
    Ok(())
}
