//! The flags that let a build run other programs.

use std::io;
use std::path::{Path, PathBuf};
use std::process::{Command, Output};
use std::sync::Arc;

use clap::Args;
use krustomize_build::Options;
use krustomize_helm::Helm;
use krustomize_plugin::{Mount, Plugins, current_user, find_home};
use krustomize_program::{Processes, Programs};

use crate::cleanup;
use crate::switch::Switch as _;

#[derive(Args, Clone, Debug)]
#[command(next_help_heading = "Helm and plugins")]
pub(crate) struct ProgramFlags {
    /// Render Helm charts by running helm
    #[arg(long, env = "KRUSTOMIZE_ENABLE_HELM", switch())]
    enable_helm: bool,

    /// The helm program, version 3 or 4
    #[arg(long, value_name = "PROGRAM", default_value = "helm")]
    helm_command: PathBuf,

    /// The Kubernetes version that charts see, unless they set `kubeVersion`
    #[arg(long, value_name = "VERSION")]
    helm_kube_version: Option<String>,

    /// An API version that charts see, unless they set `apiVersions`
    #[arg(long, value_name = "VERSION")]
    helm_api_versions: Vec<String>,

    /// Run helm with `--debug`, and show what it rendered if it fails
    #[arg(long, switch())]
    helm_debug: bool,

    /// Run exec plugins and container functions, and render Helm charts
    #[arg(long, switch())]
    enable_alpha_plugins: bool,

    #[command(flatten)]
    functions: FunctionFlags,

    /// Accepted for kustomize's sake, where it has no effect either
    #[arg(long, value_name = "NAME", hide = true)]
    network_name: Option<String>,
}

#[derive(Args, Clone, Debug)]
pub(crate) struct FunctionFlags {
    /// Also run the functions that are named by a path. They can do whatever you can
    #[arg(long, switch())]
    enable_exec: bool,

    /// Set a variable for functions, or pass one on to containers
    #[arg(long, short, value_name = "KEY[=VALUE]")]
    env: Vec<String>,

    /// Mount storage in every container, such as `type=bind,src=data,dst=/data`
    #[arg(long)]
    mount: Vec<Mount>,

    /// Give the host's network to the containers that ask for it
    #[arg(long, switch())]
    pub(crate) network: bool,

    /// Run containers as you, not as `nobody`
    #[arg(long, switch())]
    as_current_user: bool,
}

impl ProgramFlags {
    /// The program, if charts may be rendered.
    pub(crate) fn helm(&self, offline: bool) -> Option<Helm> {
        (self.enable_helm || self.enable_alpha_plugins).then(|| {
            let mut helm = Helm::new(Children);
            helm.command.clone_from(&self.helm_command);
            helm.kube_version.clone_from(&self.helm_kube_version);
            helm.api_versions.clone_from(&self.helm_api_versions);
            helm.debug = self.helm_debug;
            helm.offline = offline;
            helm
        })
    }

    pub(crate) fn apply(&self, options: &mut Options, offline: bool) {
        options.helm = self.helm(offline).map(|helm| Arc::new(helm) as _);
        options.plugins = self.enable_alpha_plugins.then(|| Arc::new(self.functions.plugins()) as _);
    }
}

impl FunctionFlags {
    pub(crate) fn plugins(&self) -> Plugins {
        let mut plugins = Plugins::new(Children);
        plugins.home = find_home();
        plugins.exec_functions = self.enable_exec;
        plugins.env.clone_from(&self.env);
        plugins.mounts.clone_from(&self.mount);
        plugins.network = self.network;
        if self.as_current_user
            && let Some(user) = current_user()
        {
            plugins.user = user;
        }
        plugins
    }
}

/// Child processes, whose temporary directories go even if a signal ends the run.
#[derive(Debug)]
struct Children;

impl Programs for Children {
    fn run(&self, command: &mut Command, stdin: &[u8]) -> io::Result<Output> {
        Processes.run(command, stdin)
    }

    fn log(&self, stderr: &[u8]) {
        Processes.log(stderr);
    }

    fn note_temporary(&self, directory: &Path) {
        let directory = directory.to_owned();
        cleanup::defer(|| drop(std::fs::remove_dir_all(directory)));
        cleanup::watch_signals();
    }
}
