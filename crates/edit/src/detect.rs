//! Finding the resources in a directory, for `create --autodetect`.

use std::path::Path;

use krustomize_yaml::{Dialect, Node, Sources, decode, read};

use crate::editor::FILE_NAMES;
use crate::{Editor, PathList, Result, file, glob};

impl Editor {
    /// Adds the files that hold Kubernetes objects to `resources`. With `recursive`, so are those in
    /// subdirectories; one that has a kustomization is added whole.
    pub fn add_detected(&mut self, recursive: bool) -> Result<()> {
        let mut found = Vec::new();
        detect(&self.dir, "", recursive, &mut found)?;
        let listed = self.listed(PathList::Resources);
        found.retain(|path| !listed.contains(path) && !listed.contains(&format!("./{path}")));
        self.add_paths(PathList::Resources, &found)
    }
}

fn detect(dir: &Path, prefix: &str, recursive: bool, found: &mut Vec<String>) -> Result<()> {
    for name in glob::names_in(dir).map_err(|error| file::failure("list", dir, &error))? {
        let path = dir.join(&name);
        if path.is_file() {
            let bytes = std::fs::read(&path).map_err(|error| file::failure("read", &path, &error))?;
            found.extend(is_manifest(&name, &bytes).then(|| format!("{prefix}{name}")));
        } else if !recursive || !path.is_dir() || name == ".git" {
            continue;
        } else if FILE_NAMES.iter().any(|name| path.join(name).exists()) {
            found.push(format!("{prefix}{name}"));
        } else if !path.is_symlink() {
            detect(&path, &format!("{prefix}{name}/"), recursive, found)?;
        }
    }
    Ok(())
}

/// Whether a file holds nothing but objects. One without any counts only if it is named like a manifest.
fn is_manifest(name: &str, bytes: &[u8]) -> bool {
    let Ok(decoded) = decode(bytes) else { return false };
    let Ok(mut stream) = read(&Sources::default().add(name, decoded.text), Dialect::Resource) else {
        return false;
    };
    stream.documents.retain(|document| !document.is_null_or_empty());
    match stream.documents.as_slice() {
        [] => [".yaml", ".yml", ".json"].iter().any(|extension| name.ends_with(extension)),
        documents => documents.iter().all(is_object),
    }
}

fn is_object(node: &Node) -> bool {
    let is_named = ["name", "generateName"].iter().any(|name| node.text_at(&["metadata", name]).is_some());
    node.text_at(&["kind"]).is_some_and(|kind| is_named || kind.ends_with("List"))
}
