//! `krustomize localize`.

use std::path::{Path, PathBuf};
use std::{fs, io};

use clap::Args;
use krustomize_build::{Engine, Object};
use krustomize_core::Diagnostic;
use krustomize_localize::Localized;
use krustomize_yaml::Node;

use crate::cleanup;
use crate::error::{Error, Result};
use crate::flags::BuildFlags;
use crate::report::Reporter;

/// The annotations that say where files were, which is what a copy changes.
const PLACES: [&str; 2] = ["config.kubernetes.io/origin", "alpha.config.kubernetes.io/transformations"];

/// Copy a kustomization, with its remote bases and files, into a directory that builds offline
#[derive(Args, Debug)]
#[command(after_long_help = "\
Examples:
  krustomize localize
  krustomize localize overlays/production vendored --scope .
  krustomize localize 'https://example.com/shop/config//base?ref=v1.4.0'")]
pub(crate) struct LocalizeArgs {
    /// The directory that holds the kustomization, or its URL in a git repository
    #[arg(default_value = ".")]
    target: PathBuf,

    /// The directory to make [default: localized-NAME, after the target]
    destination: Option<PathBuf>,

    /// The directory that the copy stands for, which local paths may not leave [default: the target]
    #[arg(long, value_name = "DIR")]
    scope: Option<PathBuf>,

    /// Do not check that the copy builds the same objects
    #[arg(long)]
    no_verify: bool,

    #[command(flatten)]
    flags: BuildFlags,

    #[command(flatten)]
    pub(super) reporter: Reporter,
}

pub(super) fn run(args: &LocalizeArgs) -> Result {
    let engine = args.flags.engine(args.flags.options());
    let localized = krustomize_localize::localize(&engine, &args.target, args.scope.as_deref())?;
    let destination = args.destination.clone().unwrap_or_else(|| localized.name.clone().into());
    if destination.symlink_metadata().is_ok() {
        return Err(Error::Message(format!("`{}` already exists", destination.display())));
    }
    let staged = stage(&localized, &destination).map_err(Error::writing(&destination))?;
    let target = |copy: &Path| copy.iter().chain(&localized.target).collect::<PathBuf>();
    if !args.no_verify {
        verify(&engine, &args.target, &target(&staged), &args.reporter)?;
    }
    let _uninterrupted = cleanup::hold();
    fs::rename(staged, &destination).map_err(Error::writing(&destination))?;
    args.reporter.status(format_args!("Localized into `{}`", target(&destination).display()));
    Ok(())
}

/// Writes the copy beside `destination`, so that it can appear there whole or not at all.
fn stage(localized: &Localized, destination: &Path) -> io::Result<PathBuf> {
    cleanup::watch_signals();
    let mut cleanup = cleanup::hold();
    let parent = std::path::absolute(destination)?.with_file_name("");
    let aside = tempfile::Builder::new().prefix(".krustomize-").tempdir_in(parent)?;
    // It has its final name already, since a transformer can put that name into objects.
    let staged = aside.path().join(destination.file_name().ok_or(io::ErrorKind::InvalidFilename)?);
    cleanup.push(Box::new(|| drop(aside)));
    for file in &localized.files {
        let path = staged.join(&file.path);
        path.parent().map(fs::create_dir_all).transpose()?;
        fs::write(&path, &file.content)?;
        if let Some(original) = &file.original {
            fs::set_permissions(&path, original.metadata()?.permissions())?;
        }
    }
    Ok(staged)
}

fn verify(engine: &Engine, original: &Path, copy: &Path, reporter: &Reporter) -> Result {
    let failed = |what: &str| {
        Error::Message(format!("{what}, so nothing was written; `--no-verify` skips this check"))
    };
    let build = |directory, what| {
        engine.build(directory).map_err(|error: Diagnostic| {
            reporter.diagnostic(&error);
            failed(what)
        })
    };
    let (old, new) = (build(original, "the target does not build")?, build(copy, "the copy does not build")?);
    reporter.warnings(old.diagnostics())?;
    let (old, new) = (old.objects(), new.objects());
    let differs = |&at: &usize| old.get(at).map(without_places) != new.get(at).map(without_places);
    match (0..old.len().max(new.len())).find(differs).and_then(|at| old.get(at).or(new.get(at))) {
        Some(object) => Err(failed(&format!("the copy does not build the same {object:?}"))),
        None => Ok(()),
    }
}

fn without_places(object: &Object) -> Node {
    let mut node = object.node().clone();
    let annotations =
        node.get_mut("metadata").and_then(|metadata| metadata.get_mut("annotations")?.as_map_mut());
    if let Some(annotations) = annotations {
        annotations.retain(|entry| !PLACES.contains(&entry.key.as_str()));
    }
    node
}
