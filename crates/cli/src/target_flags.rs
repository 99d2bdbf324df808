//! The flags that decide which targets are found, and how those of Flux and Argo CD are rendered.

use std::path::PathBuf;

use clap::{Args, ValueEnum};
use krustomize_core::Id;
use krustomize_workspace::{Settings, Tool};

use crate::switch::Switch as _;

#[derive(Args, Debug)]
#[command(next_help_heading = "Flux and Argo CD")]
pub(crate) struct SourceFlags {
    /// The directories that hold other sources: `KIND/NAMESPACE/NAME=DIR` for Flux, and `URL=DIR` for Argo CD
    #[arg(long, value_name = "SOURCE=DIR", value_delimiter = ',', value_parser = parse_source)]
    local_sources: Vec<(Source, PathBuf)>,
}

#[derive(Clone, Debug)]
enum Source {
    Flux(Id),
    Repository(String),
}

impl SourceFlags {
    pub(crate) fn apply(&self, settings: &mut Settings) {
        for (source, directory) in self.local_sources.iter().cloned() {
            match source {
                Source::Flux(id) => settings.flux.local_sources.push((id, directory)),
                Source::Repository(url) => settings.repositories.push((url, directory)),
            }
        }
    }
}

#[derive(Args, Debug)]
#[command(next_help_heading = "Flux and Argo CD")]
pub(crate) struct FluxFlags {
    #[command(flatten)]
    sources: SourceFlags,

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
    pub(crate) fn apply(&self, settings: &mut Settings) {
        self.sources.apply(settings);
        settings.flux.variable_files.clone_from(&self.vars);
        settings.flux.source_root.clone_from(&self.source_root);
        settings.flux.strict_substitute = self.strict_substitute;
        settings.flux.ignore_paths.clone_from(&self.ignore_paths);
    }
}

/// For the commands that find their targets themselves.
#[derive(Args, Debug)]
#[command(next_help_heading = "Flux and Argo CD")]
pub(crate) struct TargetFlags {
    /// Look only for the targets of this tool [default: those of all three]
    #[arg(long)]
    tool: Option<ToolName>,

    /// The same as `--tool flux`
    #[arg(long, conflicts_with = "tool")]
    flux: bool,

    #[command(flatten)]
    flags: FluxFlags,
}

#[derive(Clone, Copy, Debug, ValueEnum)]
enum ToolName {
    Kustomize,
    Flux,
    Argocd,
}

impl TargetFlags {
    pub(crate) fn apply(&self, settings: &mut Settings) {
        self.flags.apply(settings);
        settings.tool = match self.tool {
            Some(ToolName::Kustomize) => Some(Tool::Kustomize),
            Some(ToolName::Flux) => Some(Tool::Flux),
            Some(ToolName::Argocd) => Some(Tool::ArgoCd),
            None => self.flux.then_some(Tool::Flux),
        };
    }
}

fn parse_source(text: &str) -> Result<(Source, PathBuf), &'static str> {
    const EXAMPLE: &str =
        "write it as in `GitRepository/flux-system/apps=../apps` or `https://git.example.com/apps=../apps`";
    let (id, directory) = text.split_once('=').ok_or(EXAMPLE)?;
    match id.split('/').collect::<Vec<_>>()[..] {
        _ if id.contains(':') => Ok((Source::Repository(id.to_owned()), directory.into())),
        [kind, namespace, name] if ![kind, namespace, name].contains(&"") => {
            let id =
                Id { kind: kind.into(), namespace: namespace.into(), name: name.into(), ..Id::default() };
            Ok((Source::Flux(id), directory.into()))
        }
        _ => Err(EXAMPLE),
    }
}
