//! `edit add patch` and `edit remove patch`.

use krustomize_core::Setting;
use krustomize_yaml::Node;

use crate::fields::{self, text};
use crate::{Diagnostic, Editor, Result};

/// An entry of `patches`. What is empty is not written.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
#[allow(missing_docs, reason = "these are the fields of the entry and of its `target`")]
pub struct Patch {
    pub path: String,
    pub patch: String,
    pub group: String,
    pub version: String,
    pub kind: String,
    pub name: String,
    pub namespace: String,
    pub label_selector: String,
    pub annotation_selector: String,
}

impl Patch {
    fn content(&self) -> [(&str, &str); 2] {
        [("path", &self.path), ("patch", &self.patch)]
    }

    fn target(&self) -> [(&str, &str); 7] {
        [
            ("group", &self.group),
            ("version", &self.version),
            ("kind", &self.kind),
            ("name", &self.name),
            ("namespace", &self.namespace),
            ("labelSelector", &self.label_selector),
            ("annotationSelector", &self.annotation_selector),
        ]
    }

    /// Whether `entry` has exactly these fields. An empty `target` selects everything, unlike none.
    fn matches(&self, entry: &Node) -> bool {
        let agrees =
            |node, wanted: &[(&str, &str)]| wanted.iter().all(|(field, value)| text(node, field) == *value);
        let has_target = self.target().iter().any(|(_, value)| !value.is_empty());
        agrees(entry, &self.content())
            && fields::get(entry, "options").is_none()
            && fields::get(entry, "target")
                .map_or(!has_target, |target| has_target && agrees(target, &self.target()))
    }
}

impl Editor {
    /// Adds a patch, unless the same entry is there. Its path need not exist.
    pub fn add_patch(&mut self, patch: &Patch) -> Result<()> {
        if patch.path.is_empty() == patch.patch.is_empty() {
            return Err(Diagnostic::unplaced("a patch needs either a path or its text, but not both")
                .needs(Setting::EditPatchText));
        }
        if fields::items(&self.tree, "patches").iter().any(|entry| patch.matches(entry)) {
            self.notices.push("this patch is already in `patches`".to_owned());
            return Ok(());
        }
        let mut entry = fields::strings(patch.content());
        let target = fields::strings(patch.target());
        if !target.is_null_or_empty() {
            *fields::get_or_add(&mut entry, "target")? = target;
        }
        fields::push(&mut self.tree, "patches", entry)
    }

    /// Removes the entries of `patches` that equal `patch` in every field.
    pub fn remove_patch(&mut self, patch: &Patch) -> Result<()> {
        if !patch.path.is_empty() && !patch.patch.is_empty() {
            return Err(Diagnostic::unplaced("a patch cannot have both a path and its text")
                .needs(Setting::EditPatchText));
        }
        if fields::remove_items(&mut self.tree, "patches", |entry| patch.matches(entry))? == 0 {
            self.notices.push("no entry of `patches` has exactly these fields".to_owned());
        }
        Ok(())
    }
}
