//! The flags that decide how Flux Kustomizations are rendered, shared by every command that renders them.

use std::path::PathBuf;

use clap::Args;
use krustomize_core::Id;
use krustomize_flux::Settings;

use crate::switch::Switch as _;

#[derive(Args, Debug)]
#[command(next_help_heading = "Flux")]
pub(crate) struct FluxFlags {
    /// The directories that hold other sources than the repository's own
    #[arg(long, value_name = "KIND/NAMESPACE/NAME=DIR", value_delimiter = ',', value_parser = parse_source)]
    local_sources: Vec<(Id, PathBuf)>,

    /// For `substituteFrom`: ConfigMaps and Secrets, a YAML map of variables, or NAME=value lines
    #[arg(long, value_name = "FILE")]
    vars: Vec<PathBuf>,

    /// The root of the repository's own source; nothing outside it is read [default: inferred]
    #[arg(long, value_name = "DIR")]
    source_root: Option<PathBuf>,

    /// Fail on an unset variable that has no default, as Flux's controller does
    #[arg(long, switch())]
    strict_substitute: bool,

    /// Leave out the entries that match these patterns, in the syntax of .gitignore; `!` undoes .sourceignore
    #[arg(long, value_name = "PATTERN,...", value_delimiter = ',')]
    ignore_paths: Vec<String>,
}

impl FluxFlags {
    pub(crate) fn settings(&self) -> Settings {
        let mut settings = Settings::default();
        settings.local_sources.clone_from(&self.local_sources);
        settings.variable_files.clone_from(&self.vars);
        settings.source_root.clone_from(&self.source_root);
        settings.strict_substitute = self.strict_substitute;
        settings.ignore_paths.clone_from(&self.ignore_paths);
        settings
    }
}

/// `--flux`, for the commands that work on plain kustomizations without it.
#[derive(Args, Debug)]
#[command(next_help_heading = "Flux")]
#[command(mut_group("FluxFlags", |group| group.requires("flux")))]
pub(crate) struct FluxMode {
    /// Take each directory for the folder of a Flux cluster, and work on all that the cluster receives
    #[arg(long = "flux", id = "flux")]
    pub(crate) is_on: bool,

    #[command(flatten)]
    flags: FluxFlags,
}

impl FluxMode {
    pub(crate) fn settings(&self) -> Settings {
        self.flags.settings()
    }
}

fn parse_source(text: &str) -> Result<(Id, PathBuf), &'static str> {
    const EXAMPLE: &str = "write it as in `GitRepository/flux-system/apps=../apps`";
    let (id, directory) = text.split_once('=').ok_or(EXAMPLE)?;
    match id.split('/').collect::<Vec<_>>()[..] {
        [kind, namespace, name] if ![kind, namespace, name].contains(&"") => {
            let id =
                Id { kind: kind.into(), namespace: namespace.into(), name: name.into(), ..Id::default() };
            Ok((id, directory.into()))
        }
        _ => Err(EXAMPLE),
    }
}
