//! Runs the generators, transformers and validators that are other programs: exec plugins and KRM functions.
//!
//! Give [`Plugins`] to an engine as [`Options::plugins`](krustomize_build::Options::plugins), or have a
//! [`Pipeline`] run functions over the files of a directory.

mod comments;
mod config;
mod container;
mod environment;
mod exec;
mod function;
mod host;
mod package;
mod pipeline;
mod resource_list;
mod write_back;

use std::path::PathBuf;
use std::process::{Command, Output};
use std::sync::{Arc, Mutex, PoisonError};

use krustomize_build::{PluginOutput, PluginRunner, Reader};
use krustomize_core::Result;
use krustomize_program::{Programs, not_started};
use krustomize_yaml::{Node, Span, to_yaml};

pub use config::{Runtime, function_config};
pub use container::Mount;
use exec::ExecPlugin;
use function::Function;
pub use host::{current_user, find_home};
pub use pipeline::{Input, Pipeline, PipelineOutput};

/// Runs exec plugins and functions, with these settings.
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

    fn call(&self, command: &mut Command, stdin: &str, name: &str, span: Span) -> Result<Output> {
        let _turn = self.turn.lock().unwrap_or_else(PoisonError::into_inner);
        let output =
            self.programs.run(command, stdin.as_bytes()).map_err(|error| not_started(span, name, &error))?;
        if output.status.success() {
            self.programs.log(&output.stderr);
        }
        Ok(output)
    }
}

impl PluginRunner for Plugins {
    fn run(&self, config: &Node, objects: Option<&[Node]>, reader: Reader) -> Result<PluginOutput> {
        let Some(function) = Function::read(config, reader.loader)? else {
            let plugin = ExecPlugin::find(config, self, reader)?;
            let documents: Vec<String> = objects.into_iter().flatten().map(to_yaml).collect();
            let stdout = plugin.run(self, reader.directory, config, &documents.join("---\n"))?;
            return Ok(PluginOutput { name: plugin.name, stdout });
        };
        let input = resource_list::for_build(config, objects)?;
        let stdout = match function.run(self, reader.directory, &input, reader.sink)? {
            Some(output) => function.stdout(output)?,
            None => input.into_bytes(),
        };
        Ok(PluginOutput { name: function.name().to_owned(), stdout })
    }
}
