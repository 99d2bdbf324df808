//! Generators, transformers and validators that are other programs. A [`PluginRunner`] runs them.

mod objects;
mod retrace;

use krustomize_core::{Code, Diagnostic, Result, Setting, Sink};
use krustomize_kustomization::BUILTIN;
use krustomize_yaml::Node;

use crate::calls::Calls;
use crate::context::Context;
use crate::generate::Generated;
use crate::programs::{PluginOutput, PluginRunner};
use crate::resource::{Resource, ResourceList};
pub use retrace::{Keep, retrace};

/// The program that a config calls for.
pub(crate) struct Plugin<'a> {
    config: &'a Resource,
    runner: &'a dyn PluginRunner,
    calls: &'a Calls,
}

impl<'a> Plugin<'a> {
    /// Gives nothing for the config of a builtin.
    pub(crate) fn find(
        config: &'a Resource,
        runner: Option<&'a dyn PluginRunner>,
        calls: &'a Calls,
    ) -> Result<Option<Self>> {
        if config.id.api_version == BUILTIN {
            return Ok(None);
        }
        let Some(runner) = runner else {
            let error = Diagnostic::error(config.span(), format!("{} needs a plugin", config.id));
            return Err(error.with_help("a builtin has `apiVersion: builtin`").needs(Setting::Plugins));
        };
        Ok(Some(Self { config, runner, calls }))
    }

    pub(crate) fn generate(&self, cx: Context) -> Result<Vec<Generated>> {
        let objects = self.call(cx, None)?;
        objects.into_iter().map(|object| objects::generated(cx, object, self.config.span())).collect()
    }

    pub(crate) fn transform(&self, cx: Context, resources: &mut ResourceList) -> Result<()> {
        let sent = objects::Sent::new(cx, std::mem::take(resources))?;
        let returned = self.call(cx, Some(&sent.nodes()))?;
        *resources = sent.receive(cx, returned, self.config.span())?;
        Ok(())
    }

    /// As in kustomize, a validator need not print the objects, and may label them `validated-by`.
    pub(crate) fn validate(&self, cx: Context, resources: &mut ResourceList) -> Result<()> {
        let sent = objects::Sent::new(cx, std::mem::take(resources))?;
        let returned = self.call(cx, Some(&sent.nodes()))?;
        *resources = sent.confirm(cx, returned, self.config.span())?;
        Ok(())
    }

    /// Runs the program on `objects`, or as a generator, and reads what it prints.
    fn call(&self, cx: Context, objects: Option<&[Node]>) -> Result<Vec<Node>> {
        let (loader, span) = (cx.loader(), self.config.span());
        let config = objects::export(cx, &mut self.config.clone())?;
        let PluginOutput { name, stdout } = self.calls.run(self.runner, &config, objects, cx.reader)?;

        let own = Sink::default();
        let source = loader
            .decode(format!("<output of {name}>"), stdout, &own)
            .map_err(|error| error.through(span))?;
        // What a plugin prints is often what it has decrypted.
        source.conceal();
        let parsed = loader.parse_objects(&source).map_err(|error| error.through(span))?;
        cx.reader.charge(parsed.size, span)?;
        // Of the objects that it was given, this has been said already.
        let is_new = |note: &Diagnostic| note.code() != Some(Code::GenerateName) || objects.is_none();
        own.extend(parsed.diagnostics.into_iter().filter(is_new));
        cx.sink().adopt(&own.take(), span);
        let is_object = |node: &Node| node.text_at(&["kind"]) != Some("ResourceList");
        Ok(parsed.objects.into_iter().filter(is_object).collect())
    }
}
