//! `krustomize deps`.

mod graph;
mod json;
mod tree;

use std::path::PathBuf;

use clap::{Args, ValueEnum};
use krustomize_core::text::printable;
use krustomize_deps::{Dependencies, Dependency, DependencyKind};
use krustomize_workspace::deps::{self, Listing};

use crate::error::Result;
use crate::flags::BuildFlags;
use crate::report::Reporter;
use crate::target_flags::TargetFlags;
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

    /// List the clusters and top-level kustomizations in DIRECTORY that depend on any of these files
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
    targets: TargetFlags,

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

    /// Each root, and the flag that names it if it is no build.
    fn roots(&self) -> impl Iterator<Item = (&'d Dependency, &'static str)> {
        let builds = self.dependencies.roots().iter().map(|root| (root, ""));
        let crds = self.dependencies.given().iter().map(|root| (root, "--crd"));
        builds.chain(crds).filter(|(root, _)| self.shows(root))
    }

    fn below(&self, parent: &'d Dependency) -> impl Iterator<Item = &'d Dependency> {
        self.dependencies.below(parent).iter().filter(|child| self.shows(child))
    }

    fn all(&self) -> impl Iterator<Item = &'d Dependency> {
        self.dependencies.all().into_iter().filter(|dependency| self.shows(dependency))
    }
}

pub(super) fn run(args: &DepsArgs) -> Result {
    let mut workspace = args.flags.workspace(&args.targets);
    workspace.open_checkout(&args.directories[0])?;
    let Listing { dependencies, found, skipped, .. } = match &args.affected {
        Some(changed) => deps::affected(&workspace, &args.directories, changed)?,
        None => deps::list(&workspace, &args.directories)?,
    };
    args.reporter.found(&found);
    for warnings in &skipped {
        args.reporter.warnings(warnings)?;
    }
    if args.affected.is_none() {
        show(&dependencies, args)?;
        return args.reporter.errors(dependencies.problems());
    }
    // The answer is most useful when a change has broken something, so these are no reason to fail.
    let problems: Vec<_> =
        dependencies.problems().iter().map(|problem| problem.clone().into_warning()).collect();
    args.reporter.warnings(&problems)?;
    if args.format == Format::List {
        return terminal::print(dependencies.roots().iter().map(|root| printable(root.name()).into_owned()));
    }
    show(&dependencies, args)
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
        Format::Json => terminal::print_json(&json::Report::of(&view)),
    }
}
