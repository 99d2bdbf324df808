//! `krustomize deps`.

mod graph;
mod tree;

use std::collections::HashSet;
use std::path::PathBuf;
use std::sync::Arc;

use clap::{Args, ValueEnum};
use krustomize_build::Engine;
use krustomize_core::text::printable;
use krustomize_core::{Code, Place};
use krustomize_deps::{Dependencies, Dependency, DependencyKind, find_top_level};
use krustomize_flux::Renderer;
use krustomize_yaml::Span;
use serde::Serialize;

use crate::error::{Error, Result};
use crate::flags::BuildFlags;
use crate::flux_flags::{FluxMode, cluster_name, find_clusters};
use crate::report::Reporter;
use crate::terminal;
use graph::Graph;

/// List the files that a build reads, or the builds that read a file
#[derive(Args, Debug)]
#[command(after_long_help = "\
Examples:
  krustomize deps overlays/production
  krustomize deps overlays/production --format tree
  krustomize deps overlays --format dot --no-files | dot -Tsvg > overlays.svg
  krustomize deps --affected base/deployment.yaml
  git diff -z --name-only --relative main | xargs -0 krustomize deps --affected")]
pub(crate) struct DepsArgs {
    /// A kustomization, or a directory that stands for the top-level ones below it
    #[arg(value_name = "DIRECTORY", default_value = ".")]
    directories: Vec<PathBuf>,

    /// List the top-level kustomizations in DIRECTORY that depend on any of these files
    #[arg(long, value_name = "FILE", num_args = 0..)]
    affected: Option<Vec<PathBuf>>,

    /// The form of the answer
    #[arg(long, default_value = "list")]
    format: Format,

    /// Show only kustomizations, charts and URLs
    #[arg(long)]
    no_files: bool,

    #[command(flatten)]
    flags: BuildFlags,

    #[command(flatten)]
    flux: FluxMode,

    #[command(flatten)]
    pub(super) reporter: Reporter,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, ValueEnum)]
enum Format {
    /// A path a line
    List,
    /// Below the kustomizations that name them
    Tree,
    /// For Graphviz
    Dot,
    /// A flowchart, for Markdown
    Mermaid,
    /// For programs
    Json,
}

/// The part of some builds' dependencies that is to be shown.
struct View<'d> {
    dependencies: &'d Dependencies<'d>,
    with_files: bool,
}

impl<'d> View<'d> {
    fn shows(&self, dependency: &Dependency) -> bool {
        self.with_files || dependency.kind() != DependencyKind::File
    }

    fn roots(&self) -> impl Iterator<Item = &'d Dependency> {
        self.dependencies.roots().iter().chain(self.dependencies.given()).filter(|root| self.shows(root))
    }

    fn below(&self, parent: &'d Dependency) -> impl Iterator<Item = &'d Dependency> {
        self.dependencies.below(parent).iter().filter(|child| self.shows(child))
    }

    fn all(&self) -> impl Iterator<Item = &'d Dependency> {
        self.dependencies.all().into_iter().filter(|dependency| self.shows(dependency))
    }
}

pub(super) fn run(args: &DepsArgs) -> Result {
    let engine = Arc::new(args.flags.engine(args.flags.options()));
    let dependencies = match args.flux.is_on {
        true => of_clusters(&engine, args)?,
        false => Dependencies::of(&engine, tops(&engine, args)?),
    };
    let Some(changed) = &args.affected else {
        show(&dependencies, args)?;
        dependencies.problems().iter().for_each(|problem| args.reporter.diagnostic(problem));
        return if dependencies.problems().is_empty() { Ok(()) } else { Err(Error::Reported) };
    };
    // The answer is of use just when a change has broken something, so these are no reason to fail.
    let problems: Vec<_> =
        dependencies.problems().iter().map(|problem| problem.clone().into_warning()).collect();
    args.reporter.warnings(&problems)?;
    let affected = dependencies.affected(changed).into_iter().map(|at| &dependencies.roots()[at]);
    match args.format {
        Format::List => terminal::print(affected.map(|root| printable(root.name()).into_owned())),
        _ if args.flux.is_on => {
            show(&Dependencies::grouped(&engine, affected.cloned().collect(), Vec::new()), args)
        }
        _ => show(&Dependencies::of(&engine, affected.filter_map(Dependency::path)), args),
    }
}

/// A group for each cluster. A Kustomization's paths may hold variables, so the clusters have to be rendered.
fn of_clusters<'e>(engine: &'e Arc<Engine>, args: &DepsArgs) -> Result<Dependencies<'e>> {
    let renderer = Renderer::new(Arc::clone(engine), args.flux.settings());
    let (mut roots, mut problems) = (Vec::new(), Vec::new());
    for folder in find_clusters(&renderer, &args.directories)? {
        let name = cluster_name(&folder);
        match renderer.cluster(&folder) {
            Ok(cluster) => {
                let skipped =
                    cluster.diagnostics().into_iter().filter(|one| one.code() == Some(Code::FluxSource));
                args.reporter.warnings(&skipped.collect::<Vec<_>>())?;
                problems.extend(cluster.errors());
                roots.push(renderer.dependencies(&name, &cluster));
            }
            Err(error) => {
                problems.push(error);
                roots.push(Dependency::group(name, Vec::new(), folder.canonicalize().into_iter().collect()));
            }
        }
    }
    Ok(Dependencies::grouped(&engine, roots, problems))
}

/// The directories to take as builds.
fn tops(engine: &Engine, args: &DepsArgs) -> Result<Vec<PathBuf>> {
    let mut tops = Vec::new();
    for directory in &args.directories {
        let is_kustomization = match engine.draft(directory, Span::NONE) {
            Ok(draft) => draft.document.is_some(),
            Err(_) if directory.is_dir() => true,
            Err(error) => return Err(error.into()),
        };
        if is_kustomization && args.affected.is_none() {
            tops.push(directory.clone());
            continue;
        }
        let found = find_top_level(&engine, directory)?;
        if found.is_empty() {
            return Err(Error::Message(format!(
                "there is no kustomization in or below `{}`",
                directory.display()
            )));
        }
        tops.extend(found);
    }
    let mut seen = HashSet::new();
    tops.retain(|top| seen.insert(top.clone()));
    Ok(tops)
}

fn show(dependencies: &Dependencies, args: &DepsArgs) -> Result {
    let view = View { dependencies, with_files: !args.no_files };
    match args.format {
        Format::List => {
            let is_read =
                |one: &Dependency| matches!(one.kind(), DependencyKind::File | DependencyKind::Remote);
            let listed = view.all().filter(|one| args.no_files || is_read(one));
            terminal::print(listed.map(|one| printable(one.name()).into_owned()))
        }
        Format::Tree => terminal::print(tree::render(&view)),
        Format::Dot => terminal::print(Graph::of(&view).dot()),
        Format::Mermaid => terminal::print(Graph::of(&view).mermaid()),
        Format::Json => terminal::print_json(&Report::of(&view)),
    }
}

#[derive(Serialize)]
struct Report<'d> {
    version: u32,
    roots: Vec<&'d str>,
    dependencies: Vec<Entry<'d>>,
}

#[derive(Serialize)]
struct Entry<'d> {
    path: &'d str,
    kind: DependencyKind,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    reads: Vec<Read<'d>>,
}

#[derive(Serialize)]
struct Read<'d> {
    path: &'d str,
    field: Option<&'d str>,
    place: Option<&'d Place>,
}

impl<'d> Report<'d> {
    fn of(view: &View<'d>) -> Self {
        let read = |child: &'d Dependency| Read {
            path: child.name(),
            field: Some(child.field()).filter(|field| !field.is_empty()),
            place: child.place(),
        };
        let entry = |one: &'d Dependency| Entry {
            path: one.name(),
            kind: one.kind(),
            reads: view.below(one).map(read).collect(),
        };
        Self {
            version: 1,
            roots: view.dependencies.roots().iter().map(Dependency::name).collect(),
            dependencies: view.all().map(entry).collect(),
        }
    }
}
