//! A string of a kustomization.

use std::fmt;
use std::ops::Deref;

use krustomize_core::Cause;
use krustomize_patch::Differences;
use krustomize_yaml::{Marks, Node, Span, Text, Type};

/// A string of a kustomization, and its place. The default stands for an absent one.
#[derive(Clone, Debug, Default)]
pub struct Word {
    /// The string.
    pub text: Text,
    /// Where it is written.
    pub span: Span,
    /// Set if kustomize reads another text here.
    marks: Marks,
}

impl Word {
    /// A word that is taken to be written at `span`.
    pub fn new(text: impl Into<Text>, span: Span) -> Self {
        Self { text: text.into(), span, marks: Marks::default() }
    }

    /// The text of a scalar. Null reads as the empty string, and a number as it is written.
    pub fn of(node: &Node) -> Option<Self> {
        let scalar = node.as_scalar()?;
        Some(match scalar.ty {
            Type::Null => Self::new("", node.span),
            _ => Self { text: scalar.text.clone(), span: node.span, marks: scalar.marks },
        })
    }

    /// The string.
    pub fn as_str(&self) -> &str {
        &self.text
    }

    /// The word, unless it is empty. kustomize does not tell an empty string from an absent one.
    pub fn non_empty(self) -> Option<Self> {
        Some(self).filter(|word| !word.is_empty())
    }

    /// Whether an entry that may be a path or a YAML text is the latter.
    pub fn is_inline_yaml(&self) -> bool {
        self.trim().contains('\n') || self.contains(": ") || self.trim_start().starts_with('{')
    }

    /// The word as a value to write into an object.
    pub fn to_node(&self) -> Node {
        let mut node = Node::string(self.text.clone(), self.span);
        *node.marks_mut() = self.marks;
        node
    }

    /// The text that kustomize reads here, and why if that is another.
    pub fn in_kustomize(&self, differences: &Differences) -> (Text, Option<Cause>) {
        if self.marks.difference().is_none() {
            return (self.text.clone(), None);
        }
        let node = self.to_node();
        let theirs = differences.their_scalar(&node).map_or_else(|| self.text.clone(), |theirs| theirs.text);
        (theirs, differences.cause(&node))
    }
}

/// Two words are equal if they say the same in the same place.
impl PartialEq for Word {
    fn eq(&self, other: &Self) -> bool {
        self.span == other.span && self.text == other.text
    }
}

impl Deref for Word {
    type Target = str;

    fn deref(&self) -> &str {
        &self.text
    }
}

impl fmt::Display for Word {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self)
    }
}
