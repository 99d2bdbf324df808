//! The manifests that lie beside a kustomization, and that no build reads.

use std::cell::LazyCell;
use std::path::Path;

use foldhash::HashSet;
use krustomize_build::{FileKind, Located};
use krustomize_core::kubernetes::LOCAL_CONFIG;
use krustomize_core::{Code, Diagnostic, split_api_version};
use krustomize_yaml::{Node, Span};

use crate::{Dependencies, DependencyKind};

/// The groups of tools whose own settings look like objects, but are not meant for a cluster.
const TOOLS: [&str; 6] =
    ["backstage.io", "eksctl.io", "kind.x-k8s.io", "kpt.dev", "kustomize.config.k8s.io", "skaffold"];

impl Dependencies<'_> {
    /// A warning for each manifest that none of the builds reads, although it lies beside one of their
    /// kustomizations. Only the kustomizations at or below the directories `within` are looked at.
    ///
    /// It passes over the files that are `accounted` for in another way, and those that a comment in the kustomization names.
    pub fn unincluded(
        &self,
        within: impl IntoIterator<Item: AsRef<Path>>,
        accounted: impl Fn(&Path) -> bool + Sync,
    ) -> Vec<Diagnostic> {
        let loader = self.engine.loader();
        let within: Vec<Located> =
            within.into_iter().filter_map(|path| loader.locate_argument(path.as_ref()).ok()).collect();
        let all = self.all();
        let read: HashSet<&Path> = all.iter().filter_map(|dependency| dependency.path()).collect();
        let directories: Vec<Located> = all
            .iter()
            .filter(|dependency| dependency.kind == DependencyKind::Kustomization)
            .filter(|dependency| within.iter().any(|root| dependency.path.starts_with(&root.path)))
            .map(|found| Located { path: found.path.clone(), kind: FileKind::Directory, span: Span::NONE })
            .collect();
        let warnings = loader.map(&directories, |directory| {
            self.beside(directory, &|path| read.contains(path) || accounted(path))
        });
        warnings.into_iter().flatten().map(|warning| warning.placed(loader.sources())).collect()
    }

    fn beside(&self, directory: &Located, is_read: &dyn Fn(&Path) -> bool) -> Vec<Diagnostic> {
        let loader = self.engine.loader();
        // A broken kustomization may well name the file, under a field that is misspelt.
        let is_sound = loader.kustomization(directory).is_ok_and(|file| file.errors.is_none());
        let (true, Ok((names, _))) = (is_sound && !is_sample(&directory.path), loader.list(directory)) else {
            return Vec::new();
        };
        let comments = LazyCell::new(|| {
            let text =
                loader.kustomization_file(directory).and_then(|(file, _)| self.engine.read_text(file.path));
            let lines = text.iter().flat_map(|source| source.text().lines());
            lines.filter_map(|line| Some(line.split_once('#')?.1.to_owned())).collect::<Vec<_>>()
        });
        let warning = |name: &Path| {
            let file = loader.locate_argument(&directory.path.join(name)).ok()?;
            // A named pipe has no size either, and its content is meant for another reader.
            if file.kind == FileKind::File(0) {
                return None;
            }
            let parsed = (!is_read(&file.path) && !is_named_in(&comments, name))
                .then(|| loader.objects(&file).ok())??;
            let kind = parsed.objects.iter().find(|object| is_for_a_cluster(object))?.get("kind")?;
            let message = format!("nothing includes `{}`", name.display());
            let help = "list it in the kustomization beside it, under `resources` or `patches`, or delete it";
            Some(Diagnostic::coded(Code::Unincluded, kind.span, message).with_help(help))
        };
        names.iter().map(Path::new).filter(|name| may_be_manifest(name)).filter_map(warning).collect()
    }
}

/// Whoever has commented a file out knows that it is not used.
fn is_named_in(comments: &[String], name: &Path) -> bool {
    let mut words =
        comments.iter().flat_map(|comment| comment.split([' ', '\t', '#', '"', '\'', ',', '=', '[', ']']));
    words.any(|word| Path::new(word.trim_start_matches('-').trim_start_matches("./")) == name)
}

fn may_be_manifest(name: &Path) -> bool {
    name.extension().is_some_and(|end| end == "yaml" || end == "yml" || end == "json")
        && !name.as_os_str().as_encoded_bytes().starts_with(b".")
        && !is_sample(name)
}

/// Whether the last part of `path` says that it is there to be read or copied.
fn is_sample(path: &Path) -> bool {
    let name = path.file_name().unwrap_or_default().to_string_lossy();
    name.split(['.', '-', '_']).any(|word| matches!(word, "example" | "sample" | "samples"))
}

fn is_for_a_cluster(object: &Node) -> bool {
    let local = object.text_at(&["metadata", "annotations", LOCAL_CONFIG]);
    local.is_none_or(|value| value == "false")
        && object
            .text_at(&["apiVersion"])
            .is_some_and(|version| !TOOLS.contains(&split_api_version(version).0))
}
