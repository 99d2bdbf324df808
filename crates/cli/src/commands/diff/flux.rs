//! `diff --flux`: compares clusters, a Kustomization at a time.

use std::collections::{BTreeSet, HashSet};
use std::path::{Path, PathBuf};

use krustomize_build::Engine;
use krustomize_core::Diagnostic;
use krustomize_deps::{Dependencies, Dependency, DependencyKind};
use krustomize_diff::Comparison;
use krustomize_flux::{Cluster, MaskNumbers, Outcome, Renderer, Settings, Unit};
use krustomize_yaml::Node;

use super::base::{Known, resolved};
use super::export::Export;
use super::{Compared, DiffArgs};
use crate::error::{Error, Result};

/// A cluster on one side, or nothing if it does not exist there.
type Side = Option<Result<Cluster, Diagnostic>>;

fn settings(args: &DiffArgs) -> Settings {
    let mut settings = args.flux.settings();
    // A mask would hide that an encrypted value has changed.
    settings.keep_encrypted = true;
    settings.mask_secret_variables = !args.show_secrets;
    settings.mask_numbers = Some(MaskNumbers::default());
    settings
}

pub(super) fn directories(args: &DiffArgs, engine: Engine, old: &Path, new: &Path) -> Result<Vec<Compared>> {
    let renderer = Renderer::new(engine, settings(args));
    let (before, after) = (Some(Ok(renderer.cluster(old)?)), Some(Ok(renderer.cluster(new)?)));
    Ok(compare(args, &new.display().to_string(), (&before, &format!("in {}", old.display())), &after))
}

/// Compares the clusters at or below each of `roots`: a path as it was given, and made absolute.
pub(super) fn since(
    args: &DiffArgs,
    (old_engine, new): (impl Fn() -> Engine, Engine),
    (export, reference, changed): (&Export, &str, &HashSet<PathBuf>),
    here: &Path,
    roots: &[(&Path, PathBuf)],
) -> Result<Vec<Compared>> {
    let new_settings = settings(args);
    let mut old_settings = new_settings.clone();
    let sources = old_settings.local_sources.iter_mut().map(|(_, directory)| directory);
    for path in sources.chain(&mut old_settings.variable_files).chain(&mut old_settings.source_root) {
        // What the commit does not hold counts as unchanged.
        let real = resolved(here, path);
        *path = Some(export.copy_of(&real)).filter(|copy| copy.exists()).unwrap_or(real);
    }
    // A renderer remembers what it has read, so borrowed files need a new one.
    let old_renderer = || Renderer::new(old_engine(), old_settings.clone());
    let (mut old, new) = (old_renderer(), Renderer::new(new, new_settings));

    let mut compared = Vec::new();
    for (given, root) in roots {
        let copy = export.copy_of(root);
        let mut folders = BTreeSet::new();
        for (renderer, root) in [(&old, &copy), (&new, root)].into_iter().filter(|(_, root)| root.is_dir()) {
            let found = renderer.find_clusters(root)?;
            folders
                .extend(found.iter().filter_map(|folder| Some(folder.strip_prefix(root).ok()?.to_owned())));
        }
        if folders.is_empty() {
            return Err(Error::Message(format!("`{}` is no directory, on either side", given.display())));
        }
        // A side that has no cluster yet takes the whole directory for one.
        if folders.len() > 1 {
            folders.remove(Path::new(""));
        }
        for folder in folders {
            let render = |renderer: &Renderer, root: &Path| {
                Some(root.join(&folder)).filter(|path| path.is_dir()).map(|path| renderer.cluster(path))
            };
            let name = crate::flux_flags::cluster_name(&given.join(&folder));
            let after = render(&new, root);
            if export.borrow(files(&new, &after, |_| true).iter(), changed)? {
                old = old_renderer();
            }
            let mut before = render(&old, &copy);
            let missing = files(&old, &before, |file| file.kind() == DependencyKind::Missing);
            if export.borrow(missing.iter().filter_map(|file| export.original_of(file)), changed)? {
                old = old_renderer();
                before = render(&old, &copy);
            }
            compared.extend(compare(args, &name, (&before, &format!("at `{reference}`")), &after));
        }
    }
    Ok(compared)
}

/// The paths of the `wanted` files among those that a cluster is rendered from.
fn files(renderer: &Renderer, side: &Side, wanted: fn(&Dependency) -> bool) -> HashSet<PathBuf> {
    let Some(Ok(cluster)) = side else { return HashSet::new() };
    let all = Dependencies::grouped(&renderer.engine(), vec![renderer.dependencies("", cluster)], Vec::new());
    all.all()
        .into_iter()
        .filter(|file| wanted(file))
        .filter_map(Dependency::path)
        .map(Path::to_owned)
        .collect()
}

fn compare(args: &DiffArgs, name: &str, (old, when): (&Side, &str), new: &Side) -> Vec<Compared> {
    let failed = |name: &str, error: Diagnostic| Compared {
        comparison: Comparison::failed(name, error.to_string()),
        error: Some(error),
        warnings: Vec::new(),
    };
    let dated = |error: &Diagnostic| error.clone().with_note(format!("this is how the files were {when}"));
    let (old, new) =
        match (old.as_ref().map(Result::as_ref).transpose(), new.as_ref().map(Result::as_ref).transpose()) {
            (Ok(old), Ok(new)) => (old, new),
            (_, Err(error)) => return vec![failed(name, error.clone())],
            (Err(error), _) => return vec![failed(name, dated(error))],
        };
    let (before, after) = (old.map_or(&[][..], Cluster::units), new.map_or(&[][..], Cluster::units));
    let mut names: Vec<String> = after.iter().map(Unit::name).collect();
    let gone: Vec<String> = before.iter().map(Unit::name).filter(|name| !names.contains(name)).collect();
    names.extend(gone);

    let mut compared = Vec::new();
    for unit in names {
        let title = format!("{name}: {unit}");
        compared.push(match (objects(before, &unit), objects(after, &unit)) {
            (Ok(mut old), Ok(mut new)) => {
                MaskNumbers::renumber(old.iter_mut().chain(&mut new).flatten());
                let comparison = Comparison::new(title, old.as_deref(), new.as_deref(), args.settings());
                Compared { comparison, error: None, warnings: Vec::new() }
            }
            (_, Err(Some(error))) => failed(&title, error.clone()),
            (Err(Some(error)), _) => failed(&title, dated(error)),
            _ => continue,
        });
    }
    compared
        .extend(new.iter().flat_map(|new| new.dependency_errors()).map(|error| failed(name, error.clone())));
    let known = Known::new(&old.map(Cluster::diagnostics).unwrap_or_default());
    compared.push(Compared {
        comparison: Comparison::new(name, Some(&[]), Some(&[]), args.settings()),
        error: None,
        warnings: new.into_iter().flat_map(Cluster::diagnostics).filter(|one| known.lacks(one)).collect(),
    });
    compared
}

/// The objects of the unit called `name`, if there is one. An error without a diagnostic means that nobody knows.
fn objects<'u>(units: &'u [Unit], name: &str) -> Result<Option<Vec<Node>>, Option<&'u Diagnostic>> {
    match units.iter().find(|unit| unit.name() == name).map(|unit| &unit.outcome) {
        Some(Outcome::Rendered(rendered)) => {
            Ok(Some(rendered.objects().iter().map(|one| one.node().clone()).collect()))
        }
        Some(Outcome::Failed(error)) => Err(Some(error)),
        // One that has failed may be what would have made this one.
        None if !units.iter().any(|unit| matches!(unit.outcome, Outcome::Failed(_))) => Ok(None),
        _ => Err(None),
    }
}
