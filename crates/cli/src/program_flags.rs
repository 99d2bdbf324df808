//! The flags that let a build run other programs.

use std::path::PathBuf;

use clap::builder::BoolishValueParser;
use clap::{Arg, ArgAction, Args};
use krustomize_build::{Helm, Options, Processes};

/// Lets a flag be written as kustomize's can: `--flag`, `--flag=true` or `--flag=false`.
pub(crate) trait Switch {
    fn switch(self) -> Self;
}

impl Switch for Arg {
    fn switch(self) -> Self {
        self.action(ArgAction::Set)
            .num_args(0..=1)
            .require_equals(true)
            .value_name("BOOL")
            .value_parser(BoolishValueParser::new())
            .default_value("false")
            .default_missing_value("true")
            .hide_default_value(true)
            .hide_possible_values(true)
    }
}

#[derive(Args, Debug)]
#[command(next_help_heading = "Helm and plugins")]
pub(crate) struct ProgramFlags {
    /// Render Helm charts by running helm
    #[arg(long, switch())]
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
}

impl ProgramFlags {
    pub(crate) fn apply(&self, options: &mut Options) {
        options.helm = self.enable_helm.then(|| {
            let mut helm = Helm::new(Processes);
            helm.command.clone_from(&self.helm_command);
            helm.kube_version.clone_from(&self.helm_kube_version);
            helm.api_versions.clone_from(&self.helm_api_versions);
            helm.debug = self.helm_debug;
            helm
        });
    }
}
