//! The flags that decide what a build gives, shared by every command that builds.

use std::env::current_dir;
use std::mem::ManuallyDrop;
use std::path::PathBuf;
use std::sync::Arc;

use clap::builder::{PossibleValuesParser, TypedValueParser};
use clap::{Args, ValueEnum};
use indicatif::ProgressBar;
use krustomize_build::{Disk, LoadRestrictor, Options, Order};
use krustomize_check::Catalogue;
use krustomize_core::Code;
use krustomize_helm::Charts;
use krustomize_workspace::{Progress, Settings, Workspace};

use crate::program_flags::ProgramFlags;
use crate::remote::RemoteFlags;
use crate::switch::Switch as _;
use crate::target_flags::TargetFlags;

#[derive(Args, Clone, Debug)]
pub(crate) struct BuildFlags {
    /// Which files a kustomization may read
    #[arg(long, value_name = "RULE", default_value = "LoadRestrictionsRootOnly")]
    load_restrictor: Restrictor,

    /// A file or directory of CustomResourceDefinitions that are not in the build; `check` also takes a catalogue of JSON schemas, as a folder or a URL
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
    /// The same flags with `--offline`.
    pub(crate) fn offline(&self) -> Self {
        let mut flags = self.clone();
        flags.remote.offline = true;
        flags
    }

    /// The settings of every command that builds.
    pub(crate) fn settings(&self) -> Settings {
        let mut settings = Settings::default();
        settings.options = self.options();
        for path in &self.crds {
            match path
                .to_str()
                .and_then(|text| Catalogue::recognize(text, &current_dir().unwrap_or_default(), &Disk))
            {
                Some(catalogue) => settings.check.catalogues.push(catalogue),
                None => settings.options.crds.push(path.clone()),
            }
        }
        settings.schema_cache = self.remote.schema_cache();
        let runs_programs = settings.options.helm.is_some() || settings.options.plugins.is_some();
        settings.remote = Some(self.remote.remote(runs_programs));
        settings
    }

    /// The settings of a command that works on targets. Its charts go to the cache, and never into the tree.
    pub(crate) fn target_settings(&self) -> Settings {
        let mut settings = self.settings();
        if let Some(helm) = self.programs.helm(self.remote.offline) {
            let charts = Arc::new(Charts::new(helm, self.remote.chart_cache()));
            settings.options.helm = Some(Arc::clone(&charts) as _);
            settings.charts = Some(charts);
            settings.progress = Some(chart_progress());
        }
        settings
    }

    /// The workspace of a command that finds its targets itself.
    pub(crate) fn workspace(&self, targets: &TargetFlags) -> ManuallyDrop<Workspace> {
        let mut settings = self.target_settings();
        targets.apply(&mut settings);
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

/// A bar on stderr, if that is a terminal.
fn chart_progress() -> Progress {
    let bar = ProgressBar::no_length();
    Arc::new(move |done, all| {
        if bar.is_finished() {
            bar.reset();
        }
        bar.set_length(all as u64);
        bar.set_position(done as u64);
        if done == all {
            bar.finish_and_clear();
        }
    })
}
