//! The kustomizations that others include. One may be deployed too, and an overlay may hide what happens to it.

use std::path::{Path, PathBuf};

use foldhash::{HashMap, HashSet};
use krustomize_build::Engine;
use krustomize_deps::{Dependencies, Dependency, DependencyKind};
use krustomize_kustomization::Kind;

/// A kustomization that is not a component, and the ones that name it.
pub(super) struct Included {
    pub(super) directory: PathBuf,
    pub(super) parents: Vec<PathBuf>,
}

/// What the roots of `dependencies` include, each after all that include it. A component is passed through.
pub(super) fn included(engine: &Engine, dependencies: &Dependencies) -> Vec<Included> {
    let is_component = |directory: &Path| {
        let file = engine
            .loader()
            .locate_argument(directory)
            .and_then(|found| engine.loader().kustomization(&found));
        file.is_ok_and(|file| file.kustomization.kind == Kind::Component)
    };
    let mut children: HashMap<&Path, Vec<&Path>> = HashMap::default();
    let mut parents: HashMap<&Path, Vec<PathBuf>> = HashMap::default();
    let built = dependencies.all().into_iter().filter(|one| one.kind() == DependencyKind::Kustomization);
    for (parent, directory) in
        built.filter_map(|one| Some((one, one.path()?))).filter(|(_, path)| !is_component(path))
    {
        let (mut pending, mut seen) = (vec![parent], HashSet::default());
        while let Some(next) = pending.pop() {
            for (child, path) in
                dependencies.below(next).iter().filter_map(base).filter(|(_, path)| seen.insert(*path))
            {
                if is_component(path) {
                    pending.push(child);
                } else {
                    children.entry(directory).or_default().push(path);
                    parents.entry(path).or_default().push(directory.to_owned());
                }
            }
        }
    }

    let mut waiting: HashMap<&Path, usize> =
        parents.iter().map(|(path, parents)| (*path, parents.len())).collect();
    let roots = dependencies.roots().iter().filter_map(Dependency::path);
    let mut ready: Vec<&Path> = roots.filter(|root| !waiting.contains_key(root)).collect();
    let mut ordered = Vec::new();
    while let Some(next) = ready.pop() {
        ordered.extend(parents.remove(next).map(|parents| Included { directory: next.to_owned(), parents }));
        for child in children.get(next).into_iter().flatten() {
            let left = waiting.entry(child).or_insert(1);
            *left -= 1;
            ready.extend((*left == 0).then_some(child));
        }
    }
    ordered
}

/// `dependency` and its directory, if its objects are included. The configs of a step are not.
fn base(dependency: &Dependency) -> Option<(&Dependency, &Path)> {
    let brings_objects = matches!(dependency.field(), "resources" | "bases" | "components");
    Some((dependency, dependency.path()?))
        .filter(|_| brings_objects && dependency.kind() == DependencyKind::Kustomization)
}
