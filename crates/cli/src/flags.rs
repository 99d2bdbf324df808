//! The flags that decide what a build gives, shared by every command that builds.

use std::mem::ManuallyDrop;
use std::path::PathBuf;

use clap::builder::{PossibleValuesParser, TypedValueParser};
use clap::{Args, ValueEnum};
use krustomize_build::{Disk, LoadRestrictor, Options, Order};
use krustomize_core::Code;
use krustomize_workspace::{Settings, Tool, Workspace};

use crate::flux_flags::FluxMode;
use crate::program_flags::ProgramFlags;
use crate::remote::RemoteFlags;
use crate::switch::Switch as _;

#[derive(Args, Debug)]
pub(crate) struct BuildFlags {
    /// Which files a kustomization may read
    #[arg(long, value_name = "RULE", default_value = "LoadRestrictionsRootOnly")]
    load_restrictor: Restrictor,

    /// A file or directory of CustomResourceDefinitions that are not in the build
    #[arg(long = "crd", value_name = "PATH")]
    crds: Vec<PathBuf>,

    /// The order of the objects, unless the kustomization has `sortOptions`
    #[arg(long, default_value = "legacy", hide = true)]
    reorder: Reorder,

    /// Label every object `app.kubernetes.io/managed-by`
    #[arg(long, hide = true, switch())]
    enable_managedby_label: bool,

    /// How many threads a large build may use [default: one for each core]
    #[arg(long, value_name = "N", env = "KRUSTOMIZE_THREADS")]
    threads: Option<std::num::NonZeroUsize>,

    #[command(flatten)]
    remote: RemoteFlags,

    #[command(flatten)]
    programs: ProgramFlags,
}

#[derive(Clone, Copy, Debug, ValueEnum)]
enum Restrictor {
    /// Those in or below its own directory
    #[value(name = "LoadRestrictionsRootOnly", alias = "")]
    RootOnly,
    /// Any
    #[value(name = "LoadRestrictionsNone")]
    None,
}

#[derive(Clone, Copy, Debug, ValueEnum)]
enum Reorder {
    Legacy,
    None,
}

impl BuildFlags {
    /// The settings of every command that builds.
    pub(crate) fn settings(&self) -> Settings {
        let mut settings = Settings::default();
        settings.options = self.options();
        let runs_programs = settings.options.helm.is_some() || settings.options.plugins.is_some();
        settings.remote = Some(self.remote.remote(runs_programs));
        settings
    }

    /// The workspace of a command that has `--flux`.
    pub(crate) fn workspace(&self, flux: &FluxMode) -> ManuallyDrop<Workspace> {
        let mut settings = self.settings();
        settings.tool = if flux.is_on { Tool::Flux } else { Tool::Kustomize };
        settings.flux = flux.settings();
        open_workspace(settings)
    }

    fn options(&self) -> Options {
        let mut options = Options::default();
        options.load_restrictor = match self.load_restrictor {
            Restrictor::RootOnly => LoadRestrictor::RootOnly,
            Restrictor::None => LoadRestrictor::None,
        };
        options.order = match self.reorder {
            Reorder::Legacy => Order::Legacy,
            Reorder::None => Order::Fifo,
        };
        options.managed_by_label = self.enable_managedby_label
            || std::env::var_os("KUSTOMIZE_ENABLE_MANAGEDBY_LABEL").is_some_and(|value| value == "on");
        options.crds.clone_from(&self.crds);
        options.threads = self.threads;
        self.programs.apply(&mut options, self.remote.offline);
        options
    }
}

/// The files on disk. The process ends with its command, so freeing every node would only waste time.
pub(crate) fn open_workspace(settings: Settings) -> ManuallyDrop<Workspace> {
    ManuallyDrop::new(Workspace::new(Disk, settings))
}

/// Accepts the name of any row of the table of differences.
pub(crate) fn code_parser() -> impl TypedValueParser<Value = Code> {
    PossibleValuesParser::new(Code::all().map(Code::name)).try_map(|name| name.parse::<Code>())
}
