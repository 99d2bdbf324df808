//! Tells an earlier output of a build from a file that a person wrote, by its content alone.

use std::collections::HashSet;

use krustomize_build::Object;
use krustomize_yaml::{Dialect, Node, Sources, read, to_yaml};

/// How many characters the hash in a generated object's name has.
const HASH_LENGTH: usize = 10;

/// How much a file must have in common with a build to pass for its earlier output.
#[derive(Clone, Copy, Debug)]
pub(crate) enum Overlap {
    /// One object. The build may have dropped the others since.
    Some,
    /// The build has every object of the file, so that replacing it loses none.
    All,
}

/// Whether `text` is laid out exactly as a build prints it, and has enough of `objects`.
///
/// The layout alone will not do: a short manifest often has its keys in order by chance.
pub(crate) fn is_earlier_rendering(text: &str, objects: &[Object], overlap: Overlap) -> bool {
    let Ok(stream) = read(&Sources::default().add("", text), Dialect::Resource) else { return false };
    let current: HashSet<_> = objects.iter().map(|object| identity(object.node())).collect();
    let is_current = |document| current.contains(&identity(document));
    let overlaps = match overlap {
        Overlap::Some => stream.documents.iter().any(is_current),
        Overlap::All => stream.documents.iter().all(is_current),
    };
    overlaps && stream.documents.iter().map(to_yaml).collect::<Vec<_>>().join("---\n") == text
}

/// The kind and the name, less a hash that changes with the content.
fn identity(object: &Node) -> (&str, &str) {
    let kind = object.text_at(&["kind"]).unwrap_or_default();
    let name = object.text_at(&["metadata", "name"]).unwrap_or_default();
    match name.rsplit_once('-') {
        Some((stem, hash)) if hash.len() == HASH_LENGTH && matches!(kind, "ConfigMap" | "Secret") => {
            (kind, stem)
        }
        _ => (kind, name),
    }
}
