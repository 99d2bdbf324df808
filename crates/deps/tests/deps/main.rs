//! What builds read and which builds there are, on trees in memory.

mod dependencies;
mod discover;

use krustomize_build::{Memory, Options};

struct Tree {
    files: Memory,
    options: Options,
}

/// A tree of files, each after a line `-- path`. A file called `k` is `kustomization.yaml`.
fn tree(text: &str) -> Tree {
    let files = text.split("\n-- ").skip(1).map(|file| {
        let (path, content) = file.split_once('\n').unwrap_or((file, ""));
        let path = path
            .strip_suffix("/k")
            .map_or(path.to_owned(), |directory| format!("{directory}/kustomization.yaml"));
        (path, content.to_owned() + "\n")
    });
    Tree { files: files.collect(), options: Options::default() }
}
