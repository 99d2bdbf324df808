//! A kustomization's transformers: those of its fields, and the configs under `transformers` and `validators`.

use std::sync::Arc;

use krustomize_core::{Diagnostic, Result};
use krustomize_kustomization::Transformer;

use super::frame::{Frame, origin_of_config};
use super::{Evaluator, parse_builtin};
use crate::context::Context;
use crate::layer::Layer;
use crate::resource::{Origin, Resource, ResourceList};
use crate::step::{Action, Step};
use crate::transform::LoadedTransformer;

impl Evaluator<'_> {
    pub(super) fn run_transformers(&self, cx: Context, frame: &Frame, layer: &mut Layer) -> Result<()> {
        let resolved = frame.resolved;
        for (at, step) in resolved.steps.iter().enumerate() {
            cx.reader.charge(0, resolved.kustomization().span)?;
            step.apply_before(&resolved.steps[at + 1..], cx, layer)?;
            record(&mut layer.resources, frame.origin_of_builtin(step.kind_name()), step.record_count());
        }
        for config in self.configs(cx, frame, &resolved.transformers, layer)? {
            match self.plugin(&config, layer)? {
                Some(plugin) => plugin.transform(cx, &mut layer.resources)?,
                None => apply_builtin(cx, &config, layer)?,
            }
            // A builtin has noted its own work by now.
            layer.note_step(cx, || Action::new(Step::Plugin, config.span()));
            record(&mut layer.resources, origin_of_config(&config), 1);
        }
        for config in self.configs(cx, frame, &resolved.validators, layer)? {
            match self.plugin(&config, layer)? {
                Some(plugin) => plugin.validate(cx, &mut layer.resources)?,
                None => validate_by_builtin(cx, &config, layer)?,
            }
            layer.note_step(cx, || Action::new(Step::Plugin, config.span()));
        }
        Ok(())
    }
}

fn apply_builtin(cx: Context, config: &Resource, layer: &mut Layer) -> Result<()> {
    for transformer in parse_builtin(cx, config, Transformer::parse)? {
        LoadedTransformer::load(&transformer, cx.reader)?.apply(cx, layer)?;
    }
    Ok(())
}

fn validate_by_builtin(cx: Context, config: &Resource, layer: &mut Layer) -> Result<()> {
    let before: Vec<Resource> = layer.resources.iter().cloned().collect();
    apply_builtin(cx, config, layer)?;
    let mut after = layer.resources.iter();
    match before.iter().find(|old| after.next().is_none_or(|new| new.node != old.node)) {
        Some(changed) => {
            Err(Diagnostic::error(config.span(), format!("this validator changes {}", changed.id))
                .with_help("list it under `transformers`"))
        }
        None => Ok(()),
    }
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
