//! The `target` of a patch, and the `select` and `reject` of a replacement.

use krustomize_core::{Result, Sink};
use krustomize_patch::Pattern;
use krustomize_yaml::{Node, Span};

use crate::{Fields, LabelSelector, Parser, Strictness, Word};

/// Which objects a step is for.
#[derive(Clone, Debug)]
#[allow(missing_docs, reason = "these are the fields of the file")]
pub struct Selector {
    pub span: Span,
    pub group: SelectorField,
    pub version: SelectorField,
    pub kind: SelectorField,
    pub name: SelectorField,
    pub namespace: SelectorField,
    // kustomize reads these only once an object has come this far, so an error waits until then too.
    pub labels: Result<LabelSelector>,
    pub annotations: Result<LabelSelector>,
}

impl Selector {
    /// Reads a `target` on its own.
    pub fn parse(node: &Node) -> Result<Self> {
        Parser::parse(node, Strictness::Strict, &Sink::default(), Self::read)
    }

    pub(crate) fn read(fields: &mut Fields) -> Self {
        Self {
            span: fields.span,
            group: SelectorField::read(fields, "group"),
            version: SelectorField::read(fields, "version"),
            kind: SelectorField::read(fields, "kind"),
            name: SelectorField::read(fields, "name"),
            namespace: SelectorField::read(fields, "namespace"),
            labels: LabelSelector::parse(&fields.word("labelSelector")),
            annotations: LabelSelector::parse(&fields.word("annotationSelector")),
        }
    }
}

/// One field of a [`Selector`]: a regular expression. An empty one matches everything.
#[derive(Clone, Debug)]
pub struct SelectorField {
    /// The expression as it is written.
    pub written: Word,
    pattern: Option<Pattern>,
}

impl SelectorField {
    fn read(fields: &mut Fields, name: &'static str) -> Self {
        let written = fields.word(name);
        if written.is_empty() {
            return Self { written, pattern: None };
        }
        Self { pattern: fields.parser.recover(Pattern::whole(&written, written.span)), written }
    }

    /// Whether all of `text` matches.
    pub fn matches(&self, text: &str) -> bool {
        self.pattern.as_ref().is_none_or(|pattern| pattern.matches(text))
    }

    /// The compiled expression, unless it is empty.
    pub fn pattern(&self) -> Option<&Pattern> {
        self.pattern.as_ref()
    }
}
