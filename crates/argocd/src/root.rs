//! The objects of the directory that Applications start from.

use krustomize_build::{FileKind, Located};
use krustomize_core::Result;
use krustomize_deps::Dependencies;
use krustomize_helm::Release;

use crate::checkout::Checkouts;
use crate::deferred::{Deferred, Part};
use crate::destination::Output;
use crate::directory::{is_manifest, manifests};
use crate::halt::Halt;
use crate::reads::Reads;
use crate::search::defines_applications;
use crate::source::{Directory, Tool};
use crate::{helm, kustomize};

/// The objects of a directory or a file, as someone would apply them to start Argo CD off.
pub(crate) fn render(root: &Located, checkouts: &Checkouts, reads: &mut Reads) -> Result<Deferred, Halt> {
    let directory = Directory { checkout: checkouts.around(&root.path), located: root.clone() };
    let tool = if root.kind == FileKind::Directory { directory.tool()? } else { Tool::Directory };
    let parts = match tool {
        Tool::Kustomize => kustomization(&directory, reads)?,
        Tool::Helm => {
            let release = Release::new("root", "argocd", helm::local_chart(&directory, reads)?, root.span);
            vec![Part::Chart(Box::new(release))]
        }
        Tool::Directory | Tool::Plugin => vec![Part::Ready(loose_files(&directory, reads)?)],
    };
    Ok(Deferred { parts: parts.into(), destination: None })
}

/// An Application often lies beside the kustomization that it deploys, which does not list it.
fn kustomization(Directory { checkout, located }: &Directory, reads: &mut Reads) -> Result<Vec<Part>, Halt> {
    let engine = &checkout.engine;
    let draft =
        engine.draft(&located.path, located.span).inspect_err(|_| reads.watch(checkout, &located.path))?;
    reads.draft(checkout, &draft);
    let mut beside = checkout.walk(&located.path, 0, located.span)?;
    beside.retain(|file| is_manifest(file) && defines_applications(engine, file));
    if !beside.is_empty() {
        let listed = Dependencies::of_draft(engine, &draft);
        beside.retain(|file| listed.iter().all(|one| one.path() != Some(file)));
    }
    let mut documents = Vec::new();
    for file in &beside {
        reads.file(checkout, file);
        documents.extend(manifests(checkout, file, located.span)?);
    }
    let build = engine.build(&located.path).map_err(kustomize::halt)?;
    Ok(vec![Part::Ready(Output::of_build(&build)), Part::Ready(Output::of_documents(documents)?)])
}

/// Nothing says that the directory holds only manifests, so a file that is none is passed over.
fn loose_files(Directory { checkout, located }: &Directory, reads: &mut Reads) -> Result<Output, Halt> {
    let (mut documents, mut failure) = (Vec::new(), None);
    for file in checkout.walk(&located.path, 0, located.span)? {
        let is_named = file == located.path;
        if !is_named && !is_manifest(&file) {
            continue;
        }
        match manifests(checkout, &file, located.span) {
            Ok(found) if found.is_empty() => continue,
            Ok(found) => documents.extend(found),
            Err(halt) if is_named || defines_applications(&checkout.engine, &file) => {
                failure = failure.or(Some(halt))
            }
            Err(_) => continue,
        }
        reads.file(checkout, &file);
    }
    // To watch a whole repository would pass off each of its files as one that is read.
    if located.path != checkout.root {
        reads.watch(checkout, &located.path);
    }
    failure.map_or_else(|| Ok(Output::of_documents(documents)?), Err)
}
