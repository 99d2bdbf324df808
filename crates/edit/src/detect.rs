//! Finding the resources in a directory, for `create --autodetect`.

use krustomize_build::FileKind;
use krustomize_core::Id;
use krustomize_yaml::{Dialect, Node, Sources, decode, read};

use crate::directory::Directory;
use crate::{Editor, PathList, Result};

impl Editor {
    /// Adds the files that hold Kubernetes objects to `resources`. With `recursive`, so are those in
    /// subdirectories; one that has a kustomization is added whole.
    pub fn add_detected(&mut self, recursive: bool) -> Result<()> {
        let mut found = Vec::new();
        detect(&self.dir, "", recursive, &mut found)?;
        let listed = PathList::Resources.entries(&self.kustomization());
        found.retain(|path| !listed.contains(path) && !listed.contains(&format!("./{path}")));
        self.add_paths(PathList::Resources, &found)
    }
}

fn detect(dir: &Directory, prefix: &str, recursive: bool, found: &mut Vec<String>) -> Result<()> {
    for name in dir.names()? {
        let path = format!("{prefix}{name}");
        match dir.target_kind(&name) {
            // A `FileSystem` shows a pipe or a device as an empty file, and reading one might never end.
            Some(FileKind::File(0)) if !dir.path.join(&name).is_file() => {}
            Some(FileKind::File(_)) if is_manifest(&name, &dir.read(&name)?) => found.push(path),
            Some(FileKind::Directory) if recursive && name != ".git" => {
                let subdirectory = dir.subdirectory(&name);
                if !subdirectory.kustomizations().is_empty() {
                    found.push(path);
                } else if dir.kind(&name) != Some(FileKind::Symlink) {
                    detect(&subdirectory, &format!("{path}/"), recursive, found)?;
                }
            }
            _ => {}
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
    let Id { kind, name, .. } = Id::of(node);
    kind.ends_with("List") || (!kind.is_empty() && !name.is_empty())
}
