//! Reads two versions of a file in a ConfigMap or a Secret as trees, so that they can be compared key by key.

use krustomize_formats::{Embedded, Storage};
use krustomize_yaml::{MASK, Node, Sources};

/// The trees of the `old` and `new` value of `key`, if comparing those shows all that has changed.
///
/// Otherwise the texts are compared line by line, which also shows a comment that has changed.
pub(crate) fn trees(key: &str, storage: Storage, [old, new]: [&Node; 2]) -> Option<[Node; 2]> {
    let sources = Sources::default();
    let open = |value: &Node| {
        value.text().filter(|text| !text.starts_with(MASK) && Embedded::is_evident(key, text))?;
        Embedded::open(key, value, storage, &sources).ok()
    };
    let (old, new) = (open(old)?, open(new)?);
    let (old, new) = (old.file(), new.file());
    (old.tree() != new.tree() && old.differs_only_in_values(new))
        .then(|| [old.tree().clone(), new.tree().clone()])
}
