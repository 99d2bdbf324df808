//! The entries of `patches`, `patchesJson6902` and `patchesStrategicMerge`. The patches themselves stay text.

use std::sync::Arc;

use krustomize_core::Diagnostic;
use krustomize_yaml::Span;

use crate::{Fields, Selector, Word};

/// An entry of `patches` or of `patchesJson6902`, or the config of the builtin that does the same.
#[derive(Debug)]
pub struct Patch {
    /// Where the entry is.
    pub span: Span,
    /// Which of the two it is.
    pub field: PatchField,
    /// The patch.
    pub text: PatchText,
    /// The objects that it is for. Without it, a merge patch names its own.
    pub target: Option<Arc<Selector>>,
    /// `options.allowNameChange`.
    pub allow_name_change: bool,
    /// `options.allowKindChange`.
    pub allow_kind_change: bool,
}

/// The three ways to list a patch differ in small things.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum PatchField {
    /// `patches`.
    Patches,
    /// `patchesStrategicMerge`.
    StrategicMerge,
    /// `patchesJson6902`.
    Json6902,
}

impl PatchField {
    pub(super) fn name(self) -> &'static str {
        match self {
            Self::Patches => "patches",
            Self::StrategicMerge => "patchesStrategicMerge",
            Self::Json6902 => "patchesJson6902",
        }
    }
}

/// Where the text of a patch is.
#[derive(Debug)]
pub enum PatchText {
    /// In this file.
    File(Word),
    /// In the entry itself.
    Inline(Word),
}

impl PatchText {
    /// An entry of `patchesStrategicMerge`, which may be either.
    pub(super) fn guess(entry: Word) -> Self {
        if entry.is_inline_yaml() { Self::Inline(entry) } else { Self::File(entry) }
    }

    /// The path of its file, unless it is inline.
    pub fn path(&self) -> Option<&Word> {
        match self {
            Self::File(path) => Some(path),
            Self::Inline(_) => None,
        }
    }

    fn read(fields: &mut Fields, inline_field: &'static str) -> Option<Self> {
        let path = fields.word("path").non_empty();
        let inline = Some(fields.word(inline_field)).filter(|text| !text.trim().is_empty());
        match (&path, &inline) {
            (Some(path), Some(_)) => {
                fields.refuse(Diagnostic::error(
                    path.span,
                    format!("a patch takes `path` or `{inline_field}`, not both"),
                ));
            }
            (None, None) => {
                fields.refuse(Diagnostic::error(
                    fields.span,
                    format!("a patch needs `path` or `{inline_field}`"),
                ));
            }
            _ => {}
        }
        path.map(Self::File).or(inline.map(Self::Inline))
    }
}

impl Patch {
    /// Reads `patches`.
    pub(super) fn read_all(fields: &mut Fields) -> Vec<Self> {
        let mut patches = Vec::new();
        for entry in fields.items("patches") {
            if entry.text().is_some() {
                fields.parser.error(Diagnostic::expected("a map", entry).with_help("write `- path: FILE`"));
            } else {
                patches.extend(fields.parser.map(entry, Self::read));
            }
        }
        patches
    }

    /// The same entry for another file.
    pub(crate) fn for_file(&self, path: Word) -> Self {
        Self { text: PatchText::File(path), target: self.target.clone(), ..*self }
    }

    /// Reads an entry of `patches`, or a `PatchTransformer`.
    pub(super) fn read(fields: &mut Fields) -> Option<Self> {
        let text = PatchText::read(fields, "patch");
        let target = fields.map("target", Selector::read).map(Arc::new);
        let (allow_name_change, allow_kind_change) = options(fields);
        Some(Self {
            span: fields.span,
            field: PatchField::Patches,
            text: text?,
            target,
            allow_name_change,
            allow_kind_change,
        })
    }

    /// Reads an entry of `patchesJson6902`, or a `PatchJson6902Transformer`.
    pub(super) fn read_json6902(fields: &mut Fields, inline_field: &'static str) -> Option<Self> {
        // kustomize takes `options` here, and does nothing with them.
        options(fields);
        let target = fields.map("target", Selector::read).map(Arc::new);
        if target.as_ref().is_none_or(|target| target.name.written.is_empty()) {
            fields.refuse(Diagnostic::error(fields.span, "this patch needs `target.name`"));
        }
        let text = PatchText::read(fields, inline_field)?;
        let (span, field) = (fields.span, PatchField::Json6902);
        Some(Self { span, field, text, target, allow_name_change: false, allow_kind_change: false })
    }
}

/// `allowNameChange` and `allowKindChange`.
fn options(fields: &mut Fields) -> (bool, bool) {
    fields
        .map("options", |options| (options.flag("allowNameChange"), options.flag("allowKindChange")))
        .unwrap_or_default()
}
