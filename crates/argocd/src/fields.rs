//! Reads the fields of a spec. As in Argo CD, an absent field is an empty one.

use krustomize_core::{Diagnostic, Result};
use krustomize_kustomization::Word;
use krustomize_yaml::{Entry, Node, Span, old_bool};

/// A map that may be absent.
#[derive(Clone, Copy)]
pub(crate) struct Fields<'n> {
    node: Option<&'n Node>,
    /// Where it is, or else the map that lacks it.
    pub(crate) span: Span,
}

impl<'n> Fields<'n> {
    pub(crate) fn of(node: &'n Node) -> Result<Self> {
        match node.as_map() {
            Some(_) => Ok(Self { node: Some(node), span: node.span }),
            None => Err(Diagnostic::expected("a map", node)),
        }
    }

    pub(crate) fn get(self, key: &str) -> Option<&'n Node> {
        self.node?.get(key)
    }

    pub(crate) fn entries(self) -> &'n [Entry] {
        self.node.map_or(&[], Node::entries)
    }

    pub(crate) fn map(self, key: &str) -> Result<Self> {
        self.get(key).map_or(Ok(Self { node: None, ..self }), Self::of)
    }

    pub(crate) fn word(self, key: &str) -> Result<Word> {
        self.get(key).map_or_else(|| Ok(Word::new("", self.span)), word)
    }

    pub(crate) fn flag(self, key: &str) -> Result<bool> {
        let Some(node) = self.get(key) else { return Ok(false) };
        let value = node.text().and_then(|text| text.to_ascii_lowercase().parse().ok().or(old_bool(text)));
        value.ok_or_else(|| Diagnostic::expected("`true` or `false`", node))
    }

    pub(crate) fn list(self, key: &str) -> Result<&'n [Node]> {
        match self.get(key) {
            Some(node) if node.as_list().is_none() => Err(Diagnostic::expected("a list", node)),
            node => Ok(node.map_or(&[], Node::items)),
        }
    }

    pub(crate) fn words(self, key: &str) -> Result<Vec<Word>> {
        self.list(key)?.iter().map(word).collect()
    }

    pub(crate) fn maps(self, key: &str) -> Result<Vec<Self>> {
        self.list(key)?.iter().map(Self::of).collect()
    }
}

pub(crate) fn word(node: &Node) -> Result<Word> {
    Word::of(node).ok_or_else(|| Diagnostic::expected("a string", node))
}
