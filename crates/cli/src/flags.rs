//! The flags that decide what a build gives, shared by every command that builds.

use std::path::PathBuf;

use clap::builder::{PossibleValuesParser, TypedValueParser};
use clap::{Args, ValueEnum};
use krustomize_build::{Disk, Engine, FileSystem, LoadRestrictor, Options, Order};
use krustomize_core::Code;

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
    /// The engine of every command that builds. `options` are [`Self::options`], perhaps adjusted.
    pub(crate) fn engine(&self, options: Options) -> Engine {
        self.engine_over(Disk, options)
    }

    /// The same engine, reading `files` instead of the disk.
    pub(crate) fn engine_over(&self, files: impl FileSystem + 'static, options: Options) -> Engine {
        let writable = options.helm.is_some() || options.plugins.is_some();
        Engine::new(files, options).with_remote(self.remote.remote(writable))
    }

    pub(crate) fn options(&self) -> Options {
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

/// Accepts the name of any row of the table of differences.
pub(crate) fn code_parser() -> impl TypedValueParser<Value = Code> {
    PossibleValuesParser::new(Code::all().map(Code::name)).try_map(|name| name.parse::<Code>())
}
