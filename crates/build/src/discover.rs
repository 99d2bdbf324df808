//! Finds the kustomizations of a tree that no other one includes.

use std::ffi::OsString;
use std::path::{Path, PathBuf};

use foldhash::HashMap;
use krustomize_yaml::Node;

use crate::config::{Kind, Mode, Word};
use crate::load::{KUSTOMIZATION_FILES, Located};
use crate::workers::with_stack;
use crate::{Engine, FileKind, Result};

/// The fields whose entries may be directories.
const INCLUDING: [&str; 6] = ["resources", "bases", "components", "generators", "transformers", "validators"];

struct Found {
    directory: PathBuf,
    is_component: bool,
    includes: Vec<PathBuf>,
}

impl Engine {
    /// The directories at or below `root` whose kustomization no other one there includes, in order.
    ///
    /// Each path starts with `root`. Components, hidden directories and links to directories are
    /// passed over. A kustomization that is broken, in a cycle, or saved under a name like
    /// `Kustomization.yaml` is listed, so that building it says why.
    pub fn find_top_level(&self, root: impl AsRef<Path>) -> Result<Vec<PathBuf>> {
        let find = || {
            let located = self.loader.locate_argument(root.as_ref())?;
            let found = self.search(&located)?;
            let below = |directory: &Path| {
                directory
                    .strip_prefix(&located.path)
                    .map(|rest| root.as_ref().iter().chain(rest).collect())
                    .ok()
            };
            Ok(top_level(&found).filter_map(below).collect())
        };
        find().map_err(|error: crate::Diagnostic| error.placed(&self.loader.sources))
    }

    fn search(&self, directory: &Located) -> Result<Vec<Found>> {
        let (names, directories) = self.loader.list(directory)?;
        let has_one = names.iter().any(|name| KUSTOMIZATION_FILES.iter().any(|known| name == known));
        let own = if has_one { Some(self.inspect(directory)) } else { self.misnamed(directory, &names) };
        let below =
            self.loader.workers.try_map(&directories, |directory| with_stack(|| self.search(directory)))?;
        Ok(own.into_iter().chain(below.into_iter().flatten()).collect())
    }

    fn inspect(&self, directory: &Located) -> Found {
        let (is_component, entries) = match self.kustomization(directory) {
            Ok(own) => {
                let lists =
                    [&own.resources, &own.components, &own.generators, &own.transformers, &own.validators];
                (own.kind == Kind::Component, lists.into_iter().flatten().cloned().collect())
            }
            Err(_) => (false, self.entries_of_broken(directory).unwrap_or_default()),
        };
        self.found(directory, is_component, &entries)
    }

    /// The kustomization that `directory` would have, if one of the files in it had the right name.
    fn misnamed(&self, directory: &Located, names: &[OsString]) -> Option<Found> {
        let mut candidates = names.iter().filter_map(|name| name.to_str()).filter(|name| is_near_miss(name));
        candidates.find_map(|name| {
            let file = self.loader.locate_path(&directory.path, name.as_ref(), directory.span).ok()?;
            let differs_in_case = KUSTOMIZATION_FILES.iter().any(|known| known.eq_ignore_ascii_case(name));
            match self.loader.config(&file, &mut Vec::new()) {
                Ok(Some(document)) if is_kustomization(&document, differs_in_case) => {
                    let is_component = document.text_at(&["kind"]) == Some("Component");
                    Some(self.found(directory, is_component, &entries_of(&document)))
                }
                Err(_) if differs_in_case && file.kind != FileKind::Directory => {
                    Some(self.found(directory, false, &[]))
                }
                _ => None,
            }
        })
    }

    fn found(&self, directory: &Located, is_component: bool, entries: &[Word]) -> Found {
        let located =
            entries.iter().filter_map(|entry: &Word| self.loader.locate(&directory.path, entry).ok());
        let includes =
            located.filter(|entry| entry.kind == FileKind::Directory).map(|entry| entry.path).collect();
        Found { directory: directory.path.clone(), is_component, includes }
    }

    /// What a kustomization with some other fault includes, so that its bases are not taken for tops.
    fn entries_of_broken(&self, directory: &Located) -> Option<Vec<Word>> {
        let (file, _) = self.loader.kustomization_file(directory).ok()?;
        Some(entries_of(&self.loader.config(&file, &mut Vec::new()).ok()??))
    }
}

fn entries_of(document: &Node) -> Vec<Word> {
    let entries = INCLUDING.iter().filter_map(|field| document.get(field)).flat_map(Node::items);
    entries.filter_map(|entry| Word::read(entry, Mode::Lax).ok()).collect()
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

/// Flux's Kustomizations and other tools' settings are saved under such names too, and are no mistake.
fn is_kustomization(document: &Node, differs_in_case: bool) -> bool {
    match document.text_at(&["apiVersion"]) {
        Some(version) => version.starts_with("kustomize.config.k8s.io/"),
        None if differs_in_case => document.as_map().is_some(),
        None => {
            let mut fields = INCLUDING.iter().chain(&["configMapGenerator", "secretGenerator", "helmCharts"]);
            fields.any(|field| document.get(field).is_some_and(|list| !list.items().is_empty()))
        }
    }
}

fn top_level(found: &[Found]) -> impl Iterator<Item = &Path> {
    let places: HashMap<&Path, usize> =
        found.iter().enumerate().map(|(at, one)| (one.directory.as_path(), at)).collect();
    let includes = |at: usize| {
        found[at].includes.iter().filter_map(|directory| places.get(directory.as_path()).copied())
    };
    let mut is_top = vec![true; found.len()];
    (0..found.len()).flat_map(includes).for_each(|at| is_top[at] = false);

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
