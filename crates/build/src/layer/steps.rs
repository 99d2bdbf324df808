//! The steps of one kustomization, in kustomize's order.

use std::sync::Arc;

use krustomize_yaml::Span;

use super::entries::Entry;
use super::{Frame, Layer, Reuse};
use crate::config::{Builtin, Home, Kustomization, Word};
use crate::generate::Generated;
use crate::helm::Chart;
use crate::history::{Action, Step};
use crate::load::{Located, Repeats};
use crate::plugin::Plugin;
use crate::resource::{Origin, Resource, ResourceList};
use crate::run::Run;
use crate::tables::Tables;
use crate::transform::Transformer;
use crate::{Diagnostic, Engine, Result};

impl Run<'_> {
    pub(crate) fn top_layer(&self, directory: &Located, top: &Kustomization) -> Result<Layer> {
        self.apply(&Frame::top(&directory.path, self.tracking), top, Layer::default())
    }

    /// Runs a kustomization: from nothing, or for a component on what its parent has so far.
    pub(super) fn apply(
        &self,
        frame: &Frame,
        kustomization: &Kustomization,
        mut layer: Layer,
    ) -> Result<Layer> {
        let frame = &frame.in_namespace(&kustomization.namespace);
        let home = self.home(frame.root);
        let file = frame.origin.as_ref().map(|origin| origin.join(kustomization.file_name, Span::NONE));
        let origin_of = |kind| file.as_ref().map(|file| Arc::new(file.builtin(kind)));
        layer.notices.extend(kustomization.notices.iter().cloned());
        self.charge(kustomization.size, kustomization.span)?;

        self.accumulate(frame, &kustomization.resources, &mut layer)?;
        if frame.is_top() {
            self.add_input(frame, &mut layer)?;
        }
        self.note_step(&mut layer, || Action::new(Step::Resource, Span::NONE));
        Self::merge_tables(kustomization, home, &mut layer)?;
        self.run_generators(frame, kustomization, file.as_ref(), &mut layer)?;
        self.loader().prefetch(&kustomization.components, |entry| self.loader().directory(frame.root, entry));
        for entry in &kustomization.components {
            layer = self.component(frame, entry, layer).map_err(|error| error.through(entry.span))?;
        }

        for step in &kustomization.steps {
            self.charge(0, kustomization.span)?;
            step.apply(self, &mut layer)?;
            record(&mut layer.resources, origin_of(step.kind_name()), step.record_count());
        }
        for config in self.configs(frame, &kustomization.transformers, file.as_ref(), &mut layer)? {
            self.transform(&config, home, &mut layer)?;
            // A builtin has noted its own work by now.
            self.note_step(&mut layer, || Action::new(Step::Plugin, config.span()));
            record(&mut layer.resources, configured_by(&config), 1);
        }
        for config in self.configs(frame, &kustomization.validators, file.as_ref(), &mut layer)? {
            self.validate(&config, home, &mut layer)?;
            self.note_step(&mut layer, || Action::new(Step::Plugin, config.span()));
        }
        layer.vars.bind(&kustomization.vars, &mut layer.resources, self.schema())?;
        Ok(layer)
    }

    fn run_generators(
        &self,
        frame: &Frame,
        kustomization: &Kustomization,
        file: Option<&Origin>,
        layer: &mut Layer,
    ) -> Result<()> {
        let home = self.home(frame.root);
        let origin_of = |kind| file.map(|file| Arc::new(file.builtin(kind)));
        let may_have_charts = !kustomization.charts.is_empty() || !kustomization.generators.is_empty();
        // Charts come after these, so one that is for a chart's object has to wait.
        let mut waiting = Vec::new();
        for generator in &kustomization.data_generators {
            let generated = generator.generate(self, home, &mut layer.notices)?;
            let origin = origin_of(generator.kind_name());
            if may_have_charts && generated.lacks_predecessor(&layer.resources) {
                waiting.push((generated, origin));
            } else {
                self.absorb(generated, origin, layer)?;
            }
        }
        for generated in self.inflate(&kustomization.charts, home, &frame.namespace, &mut layer.notices)? {
            self.absorb_from_chart(generated, origin_of(Chart::KIND), frame, layer)?;
        }
        for config in self.configs(frame, &kustomization.generators, file, layer)? {
            for generated in self.generate(&config, home, layer)? {
                self.absorb_from_chart(generated, configured_by(&config), frame, layer)?;
            }
        }
        for (generated, origin) in waiting {
            self.absorb_after_charts(generated, origin, &frame.namespace, layer)?;
        }
        if !kustomization.charts.is_empty() {
            layer.limit_reuse(Reuse::SameNamespace);
        }
        Ok(())
    }

    /// Like [`absorb`](Self::absorb). If a chart made the object, it gets the release's namespace too.
    fn absorb_from_chart(
        &self,
        mut generated: Generated,
        origin: Option<Arc<Origin>>,
        frame: &Frame,
        layer: &mut Layer,
    ) -> Result<()> {
        if let Some(own) = generated.release_namespace.take() {
            layer.limit_reuse(Reuse::SameNamespace);
            let namespace = if own.is_empty() { &frame.namespace } else { &own };
            self.place_in_release(&mut generated.resource, namespace);
        }
        self.absorb(generated, origin, layer)
    }

    /// Adds the engine's input, as if it were the last entry of `resources`.
    fn add_input(&self, frame: &Frame, layer: &mut Layer) -> Result<()> {
        let Some(input) = &self.engine.input else { return Ok(()) };
        let parsed = self.loader().objects_in(Engine::INPUT.to_owned(), input.clone(), Repeats::Refused)?;
        let origin = frame.origin.as_ref().map(|origin| Arc::new(origin.join(Engine::INPUT, Span::NONE)));
        let input = Entry::File(Arc::new(parsed), origin);
        self.make_room(std::iter::once((Span::NONE, &input)), layer)?;
        self.append(input, Span::NONE, layer)?;
        match layer.resources.first_duplicate(&mut layer.notices) {
            Some(slots) => Err(layer.resources.duplicate_error(slots.into(), [Span::NONE; 2])),
            None => Ok(()),
        }
    }

    fn merge_tables(kustomization: &Kustomization, home: Home, layer: &mut Layer) -> Result<()> {
        let mut custom = Tables::default();
        for entry in &kustomization.configurations {
            let tables = Tables::read(&home.config(entry, &mut layer.notices)?, &mut layer.notices);
            tables
                .and_then(|tables| custom.merge(&tables, &mut layer.notices))
                .map_err(|error| error.through(entry.span))?;
        }
        let mut own = Tables::defaults().clone();
        own.merge(&custom, &mut layer.notices)?;
        layer.tables.merge(&own, &mut layer.notices)?;
        for entry in &kustomization.crds {
            let tables = Tables::from_crd_types(&home.config(entry, &mut layer.notices)?);
            tables
                .and_then(|tables| layer.tables.merge(&tables, &mut layer.notices))
                .map_err(|error| error.through(entry.span))?;
        }
        Ok(())
    }

    /// The configs that `entries` hold or name. As in kustomize, the inline ones come first.
    fn configs(
        &self,
        frame: &Frame,
        entries: &[Word],
        file: Option<&Origin>,
        layer: &mut Layer,
    ) -> Result<Vec<Resource>> {
        if entries.is_empty() {
            return Ok(Vec::new());
        }
        let (inline, paths): (Vec<Word>, Vec<Word>) = entries.iter().cloned().partition(Word::is_inline_yaml);
        let mut configs = Layer::default();
        for entry in inline {
            let parsed = self.loader().parse_objects(&self.loader().sources.embed(entry.span, &entry))?;
            self.append(
                Entry::File(Arc::new(parsed), file.cloned().map(Arc::new)),
                entry.span,
                &mut configs,
            )?;
        }
        self.accumulate(frame, &paths, &mut configs)?;
        layer.notices.append(&mut configs.notices);
        layer.limit_reuse(configs.reuse);
        layer.includes.append(&mut configs.includes);
        Ok(configs.resources.into_vec())
    }

    /// The plugin that `config` calls for, unless it is a builtin's.
    fn plugin<'a>(
        &'a self,
        config: &'a Resource,
        home: Home<'a>,
        layer: &mut Layer,
    ) -> Result<Option<Plugin<'a>>> {
        Ok(Plugin::find(self, config, home)?.inspect(|_| layer.limit_reuse(Reuse::Never)))
    }

    fn generate(&self, config: &Resource, home: Home, layer: &mut Layer) -> Result<Vec<Generated>> {
        if let Some(plugin) = self.plugin(config, home, layer)? {
            return plugin.generate(&mut layer.notices);
        }
        Builtin::new(config, home).generator()?.generate(self, home, &mut layer.notices)
    }

    fn transform(&self, config: &Resource, home: Home, layer: &mut Layer) -> Result<()> {
        if let Some(plugin) = self.plugin(config, home, layer)? {
            return plugin.transform(&mut layer.resources, &mut layer.notices);
        }
        let transformers: Vec<Transformer> = Builtin::new(config, home).transformers(&mut layer.notices)?;
        transformers.iter().try_for_each(|transformer| transformer.apply(self, layer))
    }

    fn validate(&self, config: &Resource, home: Home, layer: &mut Layer) -> Result<()> {
        if let Some(plugin) = self.plugin(config, home, layer)? {
            return plugin.validate(&mut layer.resources, &mut layer.notices);
        }
        let before = layer.resources.clone();
        self.transform(config, home, layer)?;
        let mut after = layer.resources.iter();
        match before.iter().find(|old| after.next().is_none_or(|new| new.node != old.node)) {
            Some(changed) => {
                Err(Diagnostic::error(config.span(), format!("this validator changes {}", changed.id))
                    .with_help("list it under `transformers`"))
            }
            None => Ok(()),
        }
    }
}

fn configured_by(config: &Resource) -> Option<Arc<Origin>> {
    config.origin.as_ref().map(|origin| Arc::new(origin.configured_by(&config.id)))
}

/// Notes on every object that a transformer ran, whether or not it changed the object.
fn record(resources: &mut ResourceList, origin: Option<Arc<Origin>>, count: usize) {
    let Some(origin) = origin else { return };
    for resource in resources.iter_mut() {
        for _ in 0..count {
            // An object that has lost its origin is put down to the transformer.
            match resource.origin {
                Some(_) => resource.transformations.push(Arc::clone(&origin)),
                None => resource.origin = Some(Arc::clone(&origin)),
            }
        }
        resource.restate_annotations();
    }
}
