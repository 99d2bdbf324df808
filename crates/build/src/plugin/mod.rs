//! Generators, transformers and validators that are other programs: exec plugins and KRM functions.

mod container;
mod exec;
mod function;
mod objects;
mod package;
mod pipeline;
mod retrace;

use std::path::PathBuf;
use std::process::{Command, Output};
use std::sync::{Arc, Mutex, PoisonError};

use krustomize_compat::Code;
use krustomize_yaml::{Node, Span, to_yaml};

use crate::config::Home;
use crate::generate::Generated;
use crate::programs::not_started;
use crate::resource::{Resource, ResourceList};
use crate::run::Run;
use crate::{Diagnostic, Programs, Result};
pub use container::Mount;
use exec::ExecPlugin;
use function::Function;
pub use pipeline::{Pipeline, Reconciled};

/// Leave to run exec plugins and container functions, and their settings.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Plugins {
    /// The directory that holds exec plugins, as `group/version/lowercase-kind/Kind`.
    pub home: Option<PathBuf>,
    /// Also run the functions that a kustomization names by their path. Otherwise they are skipped.
    pub exec_functions: bool,
    /// Variables for functions: `KEY=value`, or `KEY` to pass one on. They beat a function's own.
    pub env: Vec<String>,
    /// What every container has mounted, beside what it asks for.
    pub mounts: Vec<Mount>,
    /// Give the host's network to the containers that ask for it.
    pub network: bool,
    /// The user of containers, as `docker run --user` takes it.
    pub user: String,
    programs: Arc<dyn Programs>,
    /// Plugins are written for kustomize, which never runs two at once.
    turn: Arc<Mutex<()>>,
}

impl Plugins {
    /// Plugins that are run through `programs`, in containers as `nobody` and without a network.
    pub fn new(programs: impl Programs + 'static) -> Self {
        Self {
            home: None,
            exec_functions: false,
            env: Vec::new(),
            mounts: Vec::new(),
            network: false,
            user: "nobody".to_owned(),
            programs: Arc::new(programs),
            turn: Arc::default(),
        }
    }

    fn run(&self, command: &mut Command, stdin: &str, name: &str, span: Span) -> Result<Output> {
        let _turn = self.turn.lock().unwrap_or_else(PoisonError::into_inner);
        let output =
            self.programs.run(command, stdin.as_bytes()).map_err(|error| not_started(span, name, &error))?;
        if output.status.success() {
            self.programs.log(&output.stderr);
        }
        Ok(output)
    }
}

/// The program that a config calls for.
pub(crate) struct Plugin<'a> {
    run: &'a Run<'a>,
    plugins: &'a Plugins,
    home: Home<'a>,
    config: &'a Resource,
    program: Program,
}

enum Program {
    Exec(ExecPlugin),
    Function(Function),
}

impl<'a> Plugin<'a> {
    /// Gives nothing for the config of a builtin.
    pub(crate) fn find(run: &'a Run, config: &'a Resource, home: Home<'a>) -> Result<Option<Self>> {
        if config.id.api_version == "builtin" {
            return Ok(None);
        }
        let Some(plugins) = &run.engine.options.plugins else {
            let error = Diagnostic::error(config.span(), format!("{} needs a plugin", config.id));
            return Err(error.with_help(
                "to run plugins, pass `--enable-alpha-plugins`; a builtin has `apiVersion: builtin`",
            ));
        };
        let program = match Function::read(&config.node, home.loader)? {
            Some(function) => Program::Function(function),
            None => Program::Exec(ExecPlugin::find(config, plugins, home)?),
        };
        Ok(Some(Self { run, plugins, home, config, program }))
    }

    pub(crate) fn generate(&self, notices: &mut Vec<Diagnostic>) -> Result<Vec<Generated>> {
        let objects = self.call(None, notices)?;
        objects
            .into_iter()
            .map(|object| objects::generated(self.run, object, self.config.span(), notices))
            .collect()
    }

    pub(crate) fn transform(
        &self,
        resources: &mut ResourceList,
        notices: &mut Vec<Diagnostic>,
    ) -> Result<()> {
        let sent = objects::Sent::new(self.run, std::mem::take(resources), notices)?;
        let returned = self.call(Some(sent.nodes()), notices)?;
        *resources = sent.receive(self.run, returned, self.config.span())?;
        Ok(())
    }

    /// As in kustomize, a validator need not print the objects, and may label them `validated-by`.
    pub(crate) fn validate(&self, resources: &mut ResourceList, notices: &mut Vec<Diagnostic>) -> Result<()> {
        let sent = objects::Sent::new(self.run, std::mem::take(resources), notices)?;
        let returned = self.call(Some(sent.nodes()), notices)?;
        *resources = sent.confirm(self.run, returned, self.config.span())?;
        Ok(())
    }

    /// Runs the program on `objects`, or as a generator, and reads what it prints.
    fn call(&self, objects: Option<Vec<Node>>, notices: &mut Vec<Diagnostic>) -> Result<Vec<Node>> {
        let (span, mut config) = (self.config.span(), self.config.clone());
        let config = objects::export(self.run, &mut config, notices)?;
        let (name, stdout) = match &self.program {
            Program::Exec(plugin) => {
                let documents: Vec<String> = objects.iter().flatten().map(to_yaml).collect();
                (
                    plugin.name.as_str(),
                    plugin.run(self.plugins, self.home, &config, &documents.join("---\n"))?,
                )
            }
            Program::Function(function) => {
                let input = objects::resource_list(&config, objects.as_deref())?;
                let stdout = match function.run(self.plugins, self.home.root, &input, notices)? {
                    Some(output) => function.stdout(output)?,
                    None => input.into_bytes(),
                };
                (function.name(), stdout)
            }
        };
        let (loader, place) = (self.home.loader, |diagnostic: Diagnostic| diagnostic.through(span));
        let output = loader.decode(format!("<output of {name}>"), stdout).map_err(place)?;
        // What a plugin prints is often what it has decrypted.
        output.source.conceal();
        let parsed = loader.objects_of(output, crate::load::Repeats::Refused).map_err(place)?;
        self.home.meter.charge(parsed.size).map_err(|kind| kind.at(span))?;
        let is_worth_telling =
            |notice: &Diagnostic| notice.code() != Some(Code::GenerateName) || objects.is_none();
        notices.extend(parsed.notices.into_iter().filter(is_worth_telling).map(place));
        let is_object = |node: &Node| node.text_at(&["kind"]) != Some(function::LIST_KIND);
        Ok(parsed.objects.into_iter().filter(is_object).collect())
    }
}
