//! The config of `ValueAddTransformer`.

use krustomize_core::{Diagnostic, Result, Sink};
use krustomize_patch::FieldPath;
use krustomize_yaml::{Node, Span};

use crate::{Fields, Parser, Selector, Strictness, Word};

/// A `ValueAddTransformer`: it writes a value into fields, or into the file paths that they hold.
#[derive(Clone, Debug)]
pub struct ValueAdd {
    /// Where the config is.
    pub span: Span,
    /// The value. By default it is the name of the kustomization's directory.
    pub value: Option<Word>,
    /// `targets`.
    pub targets: Vec<ValueTarget>,
    /// `targetFilePath`: a file with more targets.
    pub target_file: Option<Word>,
}

/// Where a [`ValueAdd`] writes.
#[derive(Clone, Debug)]
pub struct ValueTarget {
    /// The objects. By default it is all of them.
    pub selector: Option<Selector>,
    /// The field.
    pub field: FieldPath,
    /// Where, from 1, the value goes among the parts of a file path. With 0 it is the whole field.
    pub position: usize,
}

impl ValueAdd {
    pub(super) fn read(fields: &mut Fields) -> Self {
        Self {
            span: fields.span,
            value: fields.word("value").non_empty(),
            targets: ValueTarget::read_all(fields),
            target_file: fields.word("targetFilePath").non_empty(),
        }
    }
}

impl ValueTarget {
    /// Reads the `document` of a [`ValueAdd::target_file`].
    pub fn parse_file(document: &Node) -> Result<Vec<Self>> {
        Parser::parse(document, Strictness::Lenient, &Sink::default(), Self::read_all)
    }

    fn read_all(fields: &mut Fields) -> Vec<Self> {
        fields.maps("targets", Self::read).into_iter().flatten().collect()
    }

    fn read(fields: &mut Fields) -> Option<Self> {
        let (path, selector) = (fields.word("fieldPath"), fields.map("selector", Selector::read));
        let Ok(position) = usize::try_from(fields.integer("filePathPosition")) else {
            fields.refuse(Diagnostic::error(fields.span, "`filePathPosition` cannot be negative"));
            return None;
        };
        let field = fields.parser.recover(FieldPath::parse_with("/", &path, path.span))?;
        Some(Self { selector, field, position })
    }
}
