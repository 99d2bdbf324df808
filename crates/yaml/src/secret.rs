//! Where a Secret's values may stand, so that all who print objects mask the same fields.

use crate::{Dialect, Node, Sources, read};

/// A patch may add patches. Any that lie deeper than this are masked unread.
const PATCH_DEPTH: usize = 3;

impl Node {
    /// Whether the field `key` of this map holds a Secret's values: as a part of one, or of a patch for one.
    pub fn is_secret_field(&self, key: &str) -> bool {
        is_secret_field(self, key, PATCH_DEPTH)
    }
}

fn is_secret_field(map: &Node, key: &str, depth: usize) -> bool {
    match key {
        "apiVersion" | "kind" | "metadata" | "type" | "immutable" => false,
        // A misspelt `stringData` holds secrets too. But without `metadata`, this may be a mere reference.
        _ if map.text_at(&["kind"]) == Some("Secret") => {
            map.get("metadata").is_some()
                || ["data", "stringData"].iter().any(|name| name.eq_ignore_ascii_case(key))
        }
        "patch" => patches_secret(map, depth),
        "kubectl.kubernetes.io/last-applied-configuration" => {
            map.text_at(&[key]).is_some_and(|text| text.contains(r#""kind":"Secret""#))
        }
        _ => false,
    }
}

/// Whether `entry`, a `{patch, target}`, may write a Secret's values.
fn patches_secret(entry: &Node, depth: usize) -> bool {
    let text = entry.text_at(&["patch"]).unwrap_or_default();
    // The kind is a regular expression, as in `Secret|ConfigMap`.
    let kind = entry.text_at(&["target", "kind"]).unwrap_or_default();
    let is_open = entry.get("target").is_some() && (kind.is_empty() || kind.contains('*'));
    if kind.split(|c: char| !c.is_alphanumeric()).any(|word| word == "Secret")
        || text.contains("stringData")
        || (is_open && ["/data", "data:"].iter().any(|field| text.replace("metadata", "").contains(field)))
    {
        return true;
    }
    let mut has_values =
        |map: &Node| map.entries().iter().any(|field| is_secret_field(map, &field.key, depth - 1));
    text.contains("Secret")
        && (depth == 0
            || read(&Sources::default().add("", text), Dialect::Resource)
                .map_or(true, |patch| patch.documents.iter().any(|node| node.any(&mut has_values))))
}
