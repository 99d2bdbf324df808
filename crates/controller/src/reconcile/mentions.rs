//! Which objects some files may define, as far as their words tell. It serves where they cannot be built.

use std::collections::{BTreeSet, HashSet};
use std::path::{Path, PathBuf};

use krustomize_build::{Budget, Disk, Engine, Options};
use krustomize_core::Sink;
use krustomize_deps::{Dependencies, DependencyKind};
use krustomize_flux::GROUP;
use krustomize_kustomization::{DataKind, Kustomization, Strictness, is_kustomization};
use krustomize_yaml::{Dialect, Sources, decode, read};

use crate::id::ObjectId;

/// Reading kustomizations takes little, and any that take more count as unreadable.
const BUDGET_BYTES: usize = 16 << 20;

/// A larger file is not read, and so may define anything.
const LARGEST_FILE: u64 = 32 << 20;

/// A tree takes many times the room of its text, and no budget covers this one.
const LARGEST_KUSTOMIZATION: usize = 256 << 10;

/// The search for some objects in one artifact. It blocks.
pub(super) struct Mentions<'a> {
    root: &'a Path,
    wanted: &'a [ObjectId],
}

impl<'a> Mentions<'a> {
    pub(super) fn new(root: &'a Path, wanted: &'a [ObjectId]) -> Self {
        Self { root, wanted }
    }

    /// Those that a build of these directories may make, also by way of the Flux Kustomizations in it.
    pub(super) fn in_build_of(&self, directories: &[PathBuf]) -> HashSet<&'a ObjectId> {
        let (files, has_remote) = self.files_of(directories);
        if has_remote {
            return self.wanted.iter().collect();
        }
        let makes_children =
            files.iter().any(|file| text_of(file).is_some_and(|text| text.contains(&format!("{GROUP}/v"))));
        let is_lost = !directories.iter().all(|directory| self.root.join(directory).is_dir());
        self.in_files(if makes_children || is_lost { files_below(self.root).collect() } else { files })
    }

    /// The files in the directories, and those that their kustomizations name; and whether they name a URL.
    fn files_of(&self, directories: &[PathBuf]) -> (BTreeSet<PathBuf>, bool) {
        let directories =
            directories.iter().filter_map(|directory| self.root.join(directory).canonicalize().ok());
        let root = self.root.canonicalize().unwrap_or_else(|_| self.root.to_owned());
        let is_inside = |path: &PathBuf| path.starts_with(&root);
        let mut files: BTreeSet<PathBuf> =
            directories.filter(is_inside).flat_map(|directory| files_below(&directory)).collect();

        let mut options = Options::default();
        (options.budget, options.threads) = (Budget::new(BUDGET_BYTES), Some(std::num::NonZeroUsize::MIN));
        let engine = Engine::new(Disk, options);
        let dependencies = Dependencies::of(
            &engine,
            files.iter().filter(|file| is_kustomization(file)).filter_map(|file| file.parent()),
        );
        let all = dependencies.all();
        // A base that is broken does not say which of its files it means.
        let named = all.iter().filter_map(|one| one.path().map(Path::to_owned)).filter(is_inside);
        files.extend(named.flat_map(|path| files_below(&path)));
        (files, all.iter().any(|one| one.kind() == DependencyKind::Remote))
    }

    fn in_files(&self, files: BTreeSet<PathBuf>) -> HashSet<&'a ObjectId> {
        let mut found = HashSet::new();
        for file in files {
            if file.metadata().is_ok_and(|metadata| metadata.len() > LARGEST_FILE) {
                return self.wanted.iter().collect();
            }
            let Some(text) = text_of(&file) else { continue };
            let mut definitions = Definitions::of(&text);
            if is_kustomization(&file) {
                definitions.kinds.extend(generated_kinds(&text));
            }
            found.extend(self.wanted.iter().filter(|id| definitions.may_include(id)));
        }
        found
    }
}

/// The kinds that the generators of a kustomization make. One that is broken, or too large to parse, may make any.
fn generated_kinds(text: &str) -> Vec<&'static str> {
    let kinds = generators(text).unwrap_or_else(|| vec![DataKind::ConfigMap, DataKind::Secret]);
    let name = |kind| match kind {
        DataKind::ConfigMap => "ConfigMap",
        DataKind::Secret => "Secret",
    };
    kinds.into_iter().map(name).collect()
}

fn generators(text: &str) -> Option<Vec<DataKind>> {
    if text.len() > LARGEST_KUSTOMIZATION {
        return None;
    }
    let (sources, sink) = (Sources::default(), Sink::default());
    let documents = read(&sources.add("", text), Dialect::Config).ok()?.documents;
    let kustomization = Kustomization::parse(documents.first()?, Strictness::Amended, &sources, &sink);
    sink.take_errors().ok()?;
    Some(kustomization.data_generators.iter().map(|generator| generator.kind).collect())
}

fn files_below(path: &Path) -> impl Iterator<Item = PathBuf> + use<> {
    let entries = walkdir::WalkDir::new(path).into_iter().flatten();
    entries.filter(|entry| entry.file_type().is_file()).map(walkdir::DirEntry::into_path)
}

fn text_of(file: &Path) -> Option<String> {
    file.metadata().ok().filter(|metadata| metadata.len() <= LARGEST_FILE)?;
    Some(decode(std::fs::read(file).ok()?).ok()?.text)
}

/// The kinds and the names in one file, which need not parse.
#[derive(Default)]
struct Definitions<'t> {
    kinds: HashSet<&'t str>,
    names: HashSet<&'t str>,
    /// Whether a name comes from a variable or an alias.
    has_open_name: bool,
}

impl<'t> Definitions<'t> {
    fn of(text: &'t str) -> Self {
        let mut this = Self::default();
        let is_syntax = |c: char| c.is_whitespace() || "\"',[]{}".contains(c);
        let words = text.split(is_syntax).map(|word| word.trim_matches(':')).filter(|word| !word.is_empty());
        for (key, value) in words.clone().zip(words.skip(1)) {
            match key {
                "kind" => {
                    this.kinds.insert(value.trim_end_matches("Generator"));
                }
                "name" if value.contains(['$', '*', '&']) => this.has_open_name = true,
                "name" => {
                    this.names.insert(value);
                }
                _ => {}
            }
        }
        this
    }

    /// A build can add a prefix, a suffix and a hash to a name.
    fn may_include(&self, id: &ObjectId) -> bool {
        self.kinds.contains(id.kind.as_str())
            && (self.has_open_name || self.names.iter().any(|name| id.name.contains(name)))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_file_may_define_what_it_has_a_kind_and_a_name_for() {
        let id = ObjectId::new("", "ConfigMap", "shop", "prod-web-7tk5cg9h2b");
        for (text, expected) in [
            ("kind: ConfigMap\nmetadata:\n  name: web\ndata: [", true),
            (r#"{"kind": "ConfigMap", "metadata": {"name": "web"}}"#, true),
            (r#"{"kind":"ConfigMap","metadata":{"name":"web"}}"#, true),
            ("kind: ConfigMap\nmetadata: {name: '${app}'}", true),
            ("kind: ConfigMap\nmetadata: {name: db}", false),
            ("kind: Service\nmetadata: {name: web}", false),
        ] {
            assert_eq!(Definitions::of(text).may_include(&id), expected, "{text}");
        }
    }

    #[test]
    fn a_kustomization_generates_what_it_says_unless_it_is_broken() {
        for (text, expected) in [
            ("ConfigMapGenerator: [{name: web}]", &["ConfigMap"][..]),
            ("secretGenerator: [{name: web}] # not configMapGenerator: yet", &["Secret"]),
            ("resources: []", &[]),
            ("secretGenerator: [{name: web", &["ConfigMap", "Secret"]),
            ("secretGenerater: [{name: web}]", &["ConfigMap", "Secret"]),
        ] {
            assert_eq!(generated_kinds(text), expected, "{text}");
        }
    }

    #[test]
    fn a_build_reaches_its_bases_and_a_parent_reaches_all() {
        let root = tempfile::tempdir().expect("a directory");
        for (path, text) in [
            ("base/kustomization.yaml", "resources: [".to_owned()),
            ("base/web.yaml", "{kind: Service, metadata: {name: web}}".to_owned()),
            ("shop/kustomization.yaml", "resources: [../base]".to_owned()),
            ("other/db.yaml", "{kind: Service, metadata: {name: db}}".to_owned()),
            ("remote/kustomization.yaml", "resources: ['https://example.com/a.yaml']".to_owned()),
            ("cluster/shop.yaml", format!("apiVersion: {GROUP}/v1")),
        ] {
            let file = root.path().join(path);
            std::fs::create_dir_all(file.parent().expect("a parent")).expect("a directory");
            std::fs::write(file, text).expect("a file");
        }
        let wanted = ["web", "db", "gone"].map(|name| ObjectId::new("", "Service", "shop", name));
        for (directory, expected) in [
            ("shop", "web"),
            ("other", "db"),
            ("cluster", "db web"),
            ("lost", "db web"),
            ("remote", "db gone web"),
        ] {
            let found = Mentions::new(root.path(), &wanted).in_build_of(&[directory.into()]);
            let names: BTreeSet<&str> = found.iter().map(|id| id.name.as_str()).collect();
            assert_eq!(Vec::from_iter(names).join(" "), expected, "{directory}");
        }
    }
}
