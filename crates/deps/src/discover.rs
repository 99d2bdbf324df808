//! Finds the kustomizations of a tree that no other one includes.

use std::ffi::OsString;
use std::path::{Path, PathBuf};

use foldhash::HashMap;
use krustomize_build::{Engine, FileKind, Loader, Located};
use krustomize_core::{Diagnostic, Result, Sink};
use krustomize_kustomization::{
    FILE_NAMES, Kind, Kustomization, Named, Reference, Strictness, is_kustomization,
};

struct Found {
    directory: PathBuf,
    is_component: bool,
    includes: Vec<PathBuf>,
}

/// The directories at or below `root` whose kustomization no other one there includes, in order.
///
/// Each path starts with `root`. Components, hidden directories and links to directories are
/// passed over. A kustomization that is broken, in a cycle, or saved under a name like
/// `Kustomization.yaml` is listed, so that building it says why.
pub fn find_top_level(engine: &Engine, root: impl AsRef<Path>) -> Result<Vec<PathBuf>> {
    let (loader, root) = (engine.loader(), root.as_ref());
    let placed = |error: Diagnostic| error.placed(loader.sources());
    let located = loader.locate_argument(root).map_err(placed)?;
    let found = search(loader, &located).map_err(placed)?;
    let below = top_level(&found).filter_map(|directory| directory.strip_prefix(&located.path).ok());
    Ok(below.map(|rest| root.iter().chain(rest).collect()).collect())
}

fn search(loader: &Loader, directory: &Located) -> Result<Vec<Found>> {
    let (names, directories) = loader.list(directory)?;
    let mut found = Vec::new();
    if names.iter().any(is_kustomization) {
        found.push(match loader.kustomization(directory) {
            Ok(file) => Found::new(loader, directory, &file.kustomization),
            Err(_) => Found::new(loader, directory, &Kustomization::default()),
        });
    } else if let Some(kustomization) = misnamed(loader, directory, &names) {
        found.push(Found::new(loader, directory, &kustomization));
    }
    for below in loader.map(&directories, |directory| search(loader, directory)) {
        found.extend(below?);
    }
    Ok(found)
}

impl Found {
    fn new(loader: &Loader, directory: &Located, kustomization: &Kustomization) -> Self {
        let mut includes = Vec::new();
        for reference in kustomization.references() {
            if let Named::Include(entry) | Named::Configs(entry) = reference.named
                && let Ok(Located { path, kind: FileKind::Directory, .. }) =
                    loader.locate(&directory.path, entry)
            {
                includes.push(path);
            }
        }
        Self {
            directory: directory.path.clone(),
            is_component: kustomization.kind == Kind::Component,
            includes,
        }
    }
}

/// The kustomization that `directory` would have, if one of the files in it had the right name.
fn misnamed(loader: &Loader, directory: &Located, names: &[OsString]) -> Option<Kustomization> {
    let mut candidates = names.iter().filter_map(|name| name.to_str()).filter(|name| is_near_miss(name));
    candidates.find_map(|name| {
        let file = loader.locate_path(&directory.path, name.as_ref(), directory.span).ok()?;
        let differs_in_case = FILE_NAMES.iter().any(|known| known.eq_ignore_ascii_case(name));
        let ignored = Sink::default();
        let document = match loader.config(&file, &ignored) {
            Ok(document) => document?,
            Err(_) => {
                return (differs_in_case && file.kind != FileKind::Directory).then(Kustomization::default);
            }
        };
        let kustomization = Kustomization::parse(&document, Strictness::Lenient, loader.sources(), &ignored);
        // Flux's Kustomizations and other tools' settings are saved under such names too, and are no mistake.
        let is_meant = match document.text_at(&["apiVersion"]) {
            Some(version) => version.starts_with("kustomize.config.k8s.io/"),
            None if differs_in_case => document.as_map().is_some(),
            None => ignored.take_errors().is_ok() && brings_objects(&kustomization),
        };
        is_meant.then_some(kustomization)
    })
}

fn brings_objects(kustomization: &Kustomization) -> bool {
    let is_include = |reference: &Reference| {
        matches!(reference.named, Named::Include(_) | Named::Configs(_) | Named::Chart(_))
    };
    !kustomization.data_generators.is_empty() || kustomization.references().iter().any(is_include)
}

/// Whether `name` may be a slip for `kustomization.yaml`. A backup or a template of one is not.
fn is_near_miss(name: &str) -> bool {
    const STEM: &str = "kustomization";
    let name = name.trim().to_ascii_lowercase();
    let (stem, extension) = name.split_once('.').unwrap_or((&name, ""));
    let is_near = || stem.len().abs_diff(STEM.len()) <= 2 && strsim::osa_distance(stem, STEM) <= 2;
    matches!(extension, "" | "yaml" | "yml" | "json" | "yaml.txt" | "yaml.yaml")
        && (stem == "kustomize" || is_near())
}

fn top_level(found: &[Found]) -> impl Iterator<Item = &Path> {
    let places: HashMap<&Path, usize> =
        found.iter().enumerate().map(|(at, one)| (one.directory.as_path(), at)).collect();
    let includes = |at: usize| {
        found[at].includes.iter().filter_map(|directory| places.get(directory.as_path()).copied())
    };
    let mut is_top = vec![true; found.len()];
    for included in (0..found.len()).flat_map(includes) {
        is_top[included] = false;
    }

    // What no top leads to lies on or behind a cycle, and must not go unbuilt in silence.
    let mut reached = vec![false; found.len()];
    let (tops, others): (Vec<usize>, Vec<usize>) = (0..found.len()).partition(|&at| is_top[at]);
    for start in tops.into_iter().chain(others) {
        is_top[start] = !reached[start];
        let mut pending = vec![start];
        while let Some(at) = pending.pop() {
            if !std::mem::replace(&mut reached[at], true) {
                pending.extend(includes(at));
            }
        }
    }
    found
        .iter()
        .zip(is_top)
        .filter(|(one, is_top)| *is_top && !one.is_component)
        .map(|(one, _)| one.directory.as_path())
}
