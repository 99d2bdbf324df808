//! `replacements`.

use std::sync::Arc;

use krustomize_core::{Diagnostic, Gvk, Result, Sink};
use krustomize_patch::FieldPath;
use krustomize_yaml::{Node, Span, Text};

use crate::{Fields, Parser, Selector, Strictness, Word};

/// An entry of `replacements`.
#[derive(Debug)]
pub enum ReplacementEntry {
    /// The path of a file that holds one replacement, or a list of them.
    File(Word),
    /// A replacement.
    Inline(Arc<Replacement>),
}

/// Copies a value into fields of other objects.
#[derive(Debug)]
#[allow(missing_docs, reason = "these are the fields of the file")]
pub struct Replacement {
    pub span: Span,
    pub source: ReplacementSource,
    pub targets: Vec<ReplacementTarget>,
}

/// Where a [`Replacement`] gets its value.
#[derive(Debug)]
pub enum ReplacementSource {
    /// `sourceValue`.
    Value(Word),
    /// `source`.
    Field(Box<SourceField>),
}

/// The `source` of a [`Replacement`]: a field of one object.
#[derive(Debug)]
#[allow(missing_docs, reason = "these are the fields of the file")]
pub struct SourceField {
    pub span: Span,
    pub gvk: Gvk,
    pub name: Word,
    pub namespace: Word,
    pub path: FieldPath,
    pub options: FieldOptions,
}

/// One of the `targets` of a [`Replacement`].
#[derive(Debug)]
#[allow(missing_docs, reason = "these are the fields of the file")]
pub struct ReplacementTarget {
    pub select: Selector,
    pub reject: Vec<Selector>,
    pub paths: Vec<FieldPath>,
    pub options: FieldOptions,
}

/// The `options` of a source or a target.
#[derive(Debug, Default)]
#[allow(missing_docs, reason = "these are the fields of the file")]
pub struct FieldOptions {
    pub delimiter: Word,
    pub index: i64,
    pub create: bool,
}

impl ReplacementEntry {
    pub(super) fn read_all(fields: &mut Fields) -> Vec<Self> {
        fields.maps("replacements", Self::read).into_iter().flatten().collect()
    }

    fn read(fields: &mut Fields) -> Option<Self> {
        let Some(path) = fields.word("path").non_empty() else {
            return Replacement::read(fields).map(Arc::new).map(Self::Inline);
        };
        if fields.node("source").or(fields.node("targets")).is_some() {
            let message = "a replacement takes `path`, or `source` and `targets`, not both";
            fields.refuse(Diagnostic::error(path.span, message));
        }
        Some(Self::File(path))
    }

    pub(super) fn path(&self) -> Option<&Word> {
        match self {
            Self::File(path) => Some(path),
            Self::Inline(_) => None,
        }
    }
}

impl Replacement {
    /// Reads the `document` of a [`ReplacementEntry::File`].
    pub fn parse_file(document: &Node) -> Result<Vec<Self>> {
        let sink = Sink::default();
        let parser = Parser::new(Strictness::Lenient, &sink);
        let nodes = document.as_list().map_or(std::slice::from_ref(document), |list| list);
        let replacements = nodes.iter().filter_map(|node| parser.map(node, Self::read)).collect();
        sink.take_errors().map(|()| replacements)
    }

    fn read(fields: &mut Fields) -> Option<Self> {
        let value = fields.node("sourceValue").map(|value| fields.parser.word(value));
        let field = fields.map("source", SourceField::read);
        let has_targets = fields.node("targets").is_some();
        let targets = fields.maps("targets", ReplacementTarget::read).into_iter().flatten().collect();
        let source = match (value, field) {
            (Some(value), None) if has_targets => ReplacementSource::Value(value),
            (None, Some(field)) if has_targets => ReplacementSource::Field(Box::new(field?)),
            (Some(value), Some(_)) => {
                fields.refuse(Diagnostic::error(
                    value.span,
                    "a replacement takes `source` or `sourceValue`, not both",
                ));
                return None;
            }
            _ => {
                fields.refuse(Diagnostic::error(fields.span, "a replacement needs a `source` and `targets`"));
                return None;
            }
        };
        Some(Self { span: fields.span, source, targets })
    }
}

impl SourceField {
    fn read(fields: &mut Fields) -> Option<Self> {
        let (gvk, name, namespace) = (fields.gvk(), fields.word("name"), fields.word("namespace"));
        let path = field_path(&fields.word("fieldPath"), fields.parser);
        let options = fields.map("options", FieldOptions::read).unwrap_or_default();
        Some(Self { span: fields.span, gvk, name, namespace, path: path?, options })
    }
}

impl ReplacementTarget {
    fn read(fields: &mut Fields) -> Option<Self> {
        let (select, reject) = (fields.map("select", Selector::read), fields.maps("reject", Selector::read));
        let mut paths = fields.words("fieldPaths");
        if paths.is_empty() {
            paths.push(Word::new("", fields.span));
        }
        let paths = paths.iter().filter_map(|path| field_path(path, fields.parser)).collect();
        let options = fields.map("options", FieldOptions::read).unwrap_or_default();
        if select.is_none() {
            fields.refuse(Diagnostic::error(fields.span, "a replacement's target needs `select`"));
        }
        Some(Self { select: select?, reject, paths, options })
    }
}

fn field_path(path: &Word, parser: &Parser) -> Option<FieldPath> {
    parser.recover(FieldPath::parse(if path.is_empty() { "metadata.name" } else { path }, path.span))
}

impl FieldOptions {
    fn read(fields: &mut Fields) -> Self {
        // kustomize takes this field, and does nothing with it.
        fields.word("encoding");
        Self {
            delimiter: fields.word("delimiter"),
            index: fields.integer("index"),
            create: fields.flag("create"),
        }
    }

    /// Whether there is a delimiter. If so, `node` must have a text to split.
    pub fn splits(&self, node: &Node) -> Result<bool> {
        if self.delimiter.is_empty() || node.as_scalar().is_some() {
            return Ok(!self.delimiter.is_empty());
        }
        let message = format!("a `delimiter` needs a scalar, not {}", node.describe());
        Err(Diagnostic::error(self.delimiter.span, message).related(node.span, "the field"))
    }

    /// The part of `text` that the delimiter and the index pick.
    pub fn part<'t>(&self, text: &'t str) -> Option<&'t str> {
        text.split(self.delimiter.as_str()).nth(usize::try_from(self.index).ok()?)
    }

    /// `text` with `value` as one of its parts. A negative index prepends, and one past the end appends.
    pub fn splice(&self, text: &str, value: &str) -> Text {
        let mut parts: Vec<&str> = text.split(self.delimiter.as_str()).collect();
        match usize::try_from(self.index).map(|index| parts.get_mut(index)) {
            Err(_) => parts.insert(0, value),
            Ok(Some(part)) => *part = value,
            Ok(None) => parts.push(value),
        }
        parts.join(&self.delimiter).into()
    }
}
