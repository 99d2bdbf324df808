//! Reads typed settings out of a tree, keeping the place of each.

use std::fmt;
use std::ops::Deref;

use krustomize_patch::{Cause, Differences};
use krustomize_yaml::{Entry, ErrorKind, Marks, Node, Span, Text, Type};
use smallvec::SmallVec;

use crate::{Diagnostic, Result};

/// A string of a kustomization, and its place. The default stands for an absent one.
#[derive(Clone, Debug, Default)]
pub(crate) struct Word {
    pub(crate) text: Text,
    pub(crate) span: Span,
    /// Set if kustomize reads another text here.
    marks: Marks,
}

impl Word {
    pub(crate) fn new(text: impl Into<Text>, span: Span) -> Self {
        Self { text: text.into(), span, marks: Marks::default() }
    }

    /// Null reads as the empty string, and a number as it is written.
    pub(crate) fn read(node: &Node, mode: Mode) -> Result<Self> {
        let scalar = node.as_scalar().ok_or_else(|| expected("a string", node))?;
        match scalar.ty {
            Type::Null => Ok(Self::new("", node.span)),
            Type::Bool if mode == Mode::Strict => {
                Err(expected("a string", node).with_help("put it in quotes"))
            }
            _ => Ok(Self { text: scalar.text.clone(), span: node.span, marks: scalar.marks }),
        }
    }

    pub(crate) fn as_str(&self) -> &str {
        &self.text
    }

    pub(crate) fn non_empty(self) -> Option<Self> {
        Some(self).filter(|word| !word.is_empty())
    }

    /// Whether an entry that may be a path or a YAML text is the latter.
    pub(crate) fn is_inline_yaml(&self) -> bool {
        self.trim().contains('\n') || self.contains(": ") || self.trim_start().starts_with('{')
    }

    pub(crate) fn to_node(&self) -> Node {
        let mut node = Node::string(self.text.clone(), self.span);
        *node.marks_mut() = self.marks;
        node
    }

    /// The text that kustomize reads here, and why if that is another.
    pub(crate) fn in_kustomize(&self, differences: &Differences) -> (Text, Option<Cause>) {
        let node = self.to_node();
        let theirs = differences.their_scalar(&node).map_or_else(|| self.text.clone(), |theirs| theirs.text);
        (theirs, differences.cause(&node))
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

pub(crate) fn expected(what: &str, node: &Node) -> Diagnostic {
    Diagnostic::error(node.span, format!("expected {what}, but this is {}", node.describe()))
}

/// How forgiving kustomize is with a file.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Mode {
    /// A kustomization: an unknown field, or a boolean for a string, is an error.
    Strict,
    /// A kustomization that Flux amends: a boolean for a string passes.
    Amended,
    /// A builtin's config, or a file of replacements: both pass.
    Lax,
}

/// The fields of one map. As in kustomize, their names match in any case.
pub(crate) struct Fields<'n> {
    entries: &'n [Entry],
    pub(crate) span: Span,
    pub(crate) mode: Mode,
    asked: SmallVec<[&'static str; 12]>,
}

impl<'n> Fields<'n> {
    /// Reads a map or null with `read`, and then refuses the fields that it did not ask for.
    pub(crate) fn read<T>(
        node: &'n Node,
        mode: Mode,
        read: impl FnOnce(&mut Self) -> Result<T>,
    ) -> Result<T> {
        if node.as_map().is_none() && !node.is_null() {
            return Err(expected("a map", node));
        }
        let mut fields = Self { entries: node.entries(), span: node.span, mode, asked: SmallVec::new() };
        let value = read(&mut fields)?;
        let is_known = |entry: &&Entry| fields.asked.iter().any(|name| name.eq_ignore_ascii_case(&entry.key));
        match fields.entries.iter().find(|entry| mode != Mode::Lax && !is_known(entry)) {
            Some(entry) if entry.key.starts_with('\u{a0}') => {
                Err(ErrorKind::NoBreakIndent.at(entry.span).into())
            }
            Some(entry) => Err(Diagnostic::error(
                entry.span,
                format!("unknown field `{}`", entry.key.split_inclusive('=').next().unwrap_or("")),
            )
            .suggest(&entry.key, fields.asked.iter().copied())),
            None => Ok(value),
        }
    }

    /// The entry of a field that is there and not null.
    pub(crate) fn entry(&mut self, name: &'static str) -> Option<&'n Entry> {
        self.asked.push(name);
        // Of several spellings, kustomize takes the one that sorts last.
        let spellings = self.entries.iter().filter(|entry| entry.key.eq_ignore_ascii_case(name));
        spellings.max_by_key(|entry| entry.key.as_str()).filter(|entry| !entry.value.is_null())
    }

    pub(crate) fn node(&mut self, name: &'static str) -> Option<&'n Node> {
        self.entry(name).map(|entry| &entry.value)
    }

    pub(crate) fn optional<T>(
        &mut self,
        name: &'static str,
        read: impl FnOnce(&'n Node, Mode) -> Result<T>,
    ) -> Result<Option<T>> {
        self.node(name).map(|node| read(node, self.mode)).transpose()
    }

    /// A nested map, which if absent reads as an empty one.
    pub(crate) fn nested<T: Default>(
        &mut self,
        name: &'static str,
        read: impl FnOnce(&mut Self) -> Result<T>,
    ) -> Result<T> {
        Ok(self.optional(name, |node, mode| Self::read(node, mode, read))?.unwrap_or_default())
    }

    pub(crate) fn word(&mut self, name: &'static str) -> Result<Word> {
        Ok(self.optional(name, Word::read)?.unwrap_or(Word::new("", self.span)))
    }

    pub(crate) fn words(&mut self, name: &'static str) -> Result<Vec<Word>> {
        self.list(name, Word::read)
    }

    pub(crate) fn flag(&mut self, name: &'static str) -> Result<bool> {
        self.optional(name, |node, _| flag(node)).map(Option::unwrap_or_default)
    }

    pub(crate) fn integer(&mut self, name: &'static str) -> Result<i64> {
        let read = |node: &Node, _| {
            let number = serde_json::to_value(node).ok();
            let whole = |number: &serde_json::Value| {
                number.as_i64().or(number.as_f64().filter(|n| n.fract() == 0.0).map(|n| n as i64))
            };
            number.as_ref().and_then(whole).ok_or_else(|| expected("a whole number", node))
        };
        self.optional(name, read).map(Option::unwrap_or_default)
    }

    /// The items of a list, which if absent has none.
    pub(crate) fn items(&mut self, name: &'static str) -> Result<&'n [Node]> {
        let read =
            |node: &'n Node, _| node.as_list().map(|list| &list[..]).ok_or_else(|| expected("a list", node));
        self.optional(name, read).map(Option::unwrap_or_default)
    }

    pub(crate) fn list<T>(
        &mut self,
        name: &'static str,
        mut read: impl FnMut(&'n Node, Mode) -> Result<T>,
    ) -> Result<Vec<T>> {
        self.items(name)?.iter().map(|item| read(item, self.mode)).collect()
    }

    /// A list of maps.
    pub(crate) fn maps<T>(
        &mut self,
        name: &'static str,
        mut read: impl FnMut(&mut Self) -> Result<T>,
    ) -> Result<Vec<T>> {
        self.list(name, |item, mode| Self::read(item, mode, &mut read))
    }

    /// A map of strings, such as labels, in the order of its keys.
    pub(crate) fn pairs(&mut self, name: &'static str) -> Result<Vec<Entry>> {
        let Some(node) = self.node(name) else { return Ok(Vec::new()) };
        let pair = |entry: &Entry| {
            Ok(Entry::new(entry.key.clone(), entry.span, Word::read(&entry.value, self.mode)?.to_node()))
        };
        let mut pairs: Vec<Entry> =
            node.as_map().ok_or_else(|| expected("a map", node))?.iter().map(pair).collect::<Result<_>>()?;
        pairs.sort_unstable_by(|a, b| a.key.cmp(&b.key));
        Ok(pairs)
    }
}

pub(crate) fn flag(node: &Node) -> Result<bool> {
    match node.as_scalar().map(|scalar| (scalar.ty, &scalar.text)) {
        Some((Type::Bool, text)) => Ok(text.eq_ignore_ascii_case("true")),
        Some((Type::Null, _)) => Ok(false),
        _ => Err(expected("`true` or `false`", node)),
    }
}
