//! Files in memory that can be changed under a workspace, and that may be links.

use std::collections::BTreeMap;
use std::ffi::OsString;
use std::io::{self, Cursor, Read};
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, MutexGuard};

use krustomize_build::{FileKind, FileSystem};

#[derive(Clone, Debug)]
pub(crate) enum Entry {
    File(String),
    /// To a path that has no link in it.
    Link(&'static str),
}

/// Its clones share the files. A directory exists as long as something is in it.
#[derive(Clone, Default)]
pub(crate) struct Files(Arc<Mutex<BTreeMap<PathBuf, Entry>>>);

impl Files {
    /// The files in `text`, each after a line `-- path`.
    pub(crate) fn new(text: &str) -> Self {
        let files = Self::default();
        for file in text.split("\n-- ").skip(1) {
            let (path, content) = file.split_once('\n').unwrap_or((file, ""));
            files.set(path, Some(Entry::File(content.to_owned())));
        }
        files
    }

    pub(crate) fn copy(&self) -> Self {
        Self(Arc::new(Mutex::new(self.entries().clone())))
    }

    /// With `None` this deletes all that is at or below `path`.
    pub(crate) fn set(&self, path: &str, entry: Option<Entry>) {
        let path = Path::new("/").join(path);
        self.entries().retain(|known, _| !known.starts_with(&path));
        if let Some(entry) = entry {
            self.entries().insert(path, entry);
        }
    }

    fn entries(&self) -> MutexGuard<'_, BTreeMap<PathBuf, Entry>> {
        self.0.lock().expect("no test has panicked")
    }

    fn follow(&self, path: &Path) -> PathBuf {
        let mut real = PathBuf::new();
        for part in path {
            real.push(part);
            if let Some(Entry::Link(target)) = self.entries().get(&real) {
                real = Path::new("/").join(target);
            }
        }
        real
    }
}

impl FileSystem for Files {
    fn current_dir(&self) -> io::Result<PathBuf> {
        Ok("/".into())
    }

    fn kind(&self, path: &Path) -> io::Result<FileKind> {
        let (Some(parent), Some(name)) = (path.parent(), path.file_name()) else {
            return Ok(FileKind::Directory);
        };
        let path = self.follow(parent).join(name);
        let entries = self.entries();
        match entries.get(&path) {
            Some(Entry::File(text)) => Ok(FileKind::File(text.len() as u64)),
            Some(Entry::Link(_)) => Ok(FileKind::Symlink),
            None if entries.keys().any(|known| known.starts_with(&path)) => Ok(FileKind::Directory),
            None => Err(io::ErrorKind::NotFound.into()),
        }
    }

    fn canonicalize(&self, path: &Path) -> io::Result<PathBuf> {
        let real = self.follow(path);
        self.kind(&real).map(|_| real)
    }

    fn open(&self, path: &Path) -> io::Result<Box<dyn Read + '_>> {
        let real = self.follow(path);
        match self.entries().get(&real) {
            Some(Entry::File(text)) => Ok(Box::new(Cursor::new(text.clone()))),
            _ => Err(io::ErrorKind::NotFound.into()),
        }
    }

    fn read_dir(&self, path: &Path) -> io::Result<Vec<OsString>> {
        let real = self.canonicalize(path)?;
        let entries = self.entries();
        let below = entries.keys().filter_map(|known| known.strip_prefix(&real).ok()?.iter().next());
        let mut names: Vec<OsString> = below.map(Into::into).collect();
        names.dedup();
        Ok(names)
    }
}

pub(crate) fn config_map(name: &str) -> String {
    format!("apiVersion: v1\nkind: ConfigMap\nmetadata: {{name: {name}}}\n")
}

/// Two overlays of one base, a kustomization apart from those, one that reads through links, and a Flux cluster.
pub(crate) fn repository() -> Files {
    let files = Files::new(
        "
-- repo/base/README.md
-- repo/base/kustomization.yaml
resources: [a.yaml]
-- repo/dev/kustomization.yaml
{resources: [../base], namePrefix: dev-}
-- repo/prod/kustomization.yaml
{resources: [../base, a.yaml], namePrefix: prod-}
-- repo/tools/README.md
-- repo/tools/kustomization.yaml
resources: [a.yaml]
-- repo/linked/kustomization.yaml
resources: [app, link.yaml]
-- repo/clusters/main/apps.yaml
apiVersion: kustomize.toolkit.fluxcd.io/v1
kind: Kustomization
metadata: {name: apps, namespace: flux-system}
spec: {path: ./plain, sourceRef: {kind: GitRepository, name: flux-system}}",
    );
    for file in ["base/a", "prod/a", "tools/a", "plain/a", "linked/one", "linked/two"] {
        files.set(&format!("repo/{file}.yaml"), Some(Entry::File(config_map(&file.replace('/', "-")))));
    }
    files.set("repo/linked/link.yaml", Some(Entry::Link("repo/linked/one.yaml")));
    files.set("repo/linked/app", Some(Entry::Link("repo/tools")));
    files
}
