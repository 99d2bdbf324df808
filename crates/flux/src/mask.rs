//! What stands in for a variable's value that is unavailable, or must not be shown.
//!
//! A mask starts with `*`, and so would read as a YAML alias. It is disguised until the text has been parsed.

use std::fmt;
use std::sync::{Arc, LazyLock, Mutex, PoisonError};

use foldhash::HashMap;
use krustomize_yaml::{Entry, Map, Node, Value};
use regex::{Captures, Regex};

use crate::sops;

pub(crate) const SECRET: &str = "**SECRET**";

const DISGUISES: [(&str, &str); 2] =
    [(sops::MASK, "\u{e000}SOPS\u{e000}"), (SECRET, "\u{e000}SECRET\u{e000}")];

pub(crate) fn disguise(text: &str) -> String {
    DISGUISES.iter().fold(text.to_owned(), |text, (mask, disguise)| text.replace(mask, disguise))
}

pub(crate) fn reveal(text: &str) -> String {
    DISGUISES.iter().fold(text.to_owned(), |text, (mask, disguise)| text.replace(disguise, mask))
}

/// Whether `text` holds a disguised mask.
pub(crate) fn is_in(text: &str) -> bool {
    find(text).is_some()
}

/// Whether `text` starts with one.
pub(crate) fn starts(text: &str) -> bool {
    DISGUISES.iter().any(|(_, disguise)| text.starts_with(disguise))
}

/// Whether `text` holds a mask as it is shown.
pub(crate) fn shows_in(text: &str) -> bool {
    DISGUISES.iter().any(|(mask, _)| text.contains(mask))
}

/// Whether some value at or below `node` does.
pub(crate) fn shows_below(node: &Node) -> bool {
    node.any(&mut |part| part.text().is_some_and(|text| shows_in(text)))
}

/// Whether `text` is one mask as it is shown, perhaps with its number, and nothing else.
pub(crate) fn is_all(text: &str) -> bool {
    let is_number = |rest: &str| {
        rest.strip_prefix('(').and_then(|rest| rest.strip_suffix(')')?.parse::<usize>().ok()).is_some()
    };
    DISGUISES
        .iter()
        .filter_map(|(mask, _)| text.strip_prefix(mask))
        .any(|rest| rest.is_empty() || is_number(rest))
}

/// A disguised mask that `text` holds.
pub(crate) fn find(text: &str) -> Option<&'static str> {
    DISGUISES.iter().map(|&(_, disguise)| disguise).find(|disguise| text.contains(disguise))
}

/// Tells masked values apart, as in `**SECRET**(1)`. A number says nothing of a value but which others equal it.
///
/// Clones share their numbers, so two renderers that are given one can have their objects compared.
#[derive(Clone, Default)]
pub struct MaskNumbers(Arc<Mutex<HashMap<(String, String), usize>>>);

impl MaskNumbers {
    /// The number for what `operation` makes of `value`.
    pub(crate) fn of(&self, value: &str, operation: &str) -> usize {
        let mut numbers = self.0.lock().unwrap_or_else(PoisonError::into_inner);
        let next = numbers.len() + 1;
        *numbers.entry((value.to_owned(), operation.to_owned())).or_insert(next)
    }

    /// Numbers the masks of `objects` in order of appearance. Until then, the order depends on threads.
    pub fn renumber<'n>(objects: impl IntoIterator<Item = &'n mut Node>) {
        let numbers = Self::default();
        for object in objects {
            *object = numbers.renumbered(object);
        }
    }

    fn renumbered(&self, node: &Node) -> Node {
        static NUMBERED: LazyLock<Option<Regex>> =
            LazyLock::new(|| Regex::new(r"(\*\*(?:SECRET|SOPS)\*\*)((?:\([0-9]+\))+)").ok());
        let is_numbered = |text: &str| text.contains("**(");
        let mut has_one = |node: &Node| {
            node.text().is_some_and(|text| is_numbered(text))
                || node.entries().iter().any(|entry| is_numbered(&entry.key))
        };
        let Some(numbered) = NUMBERED.as_ref().filter(|_| node.any(&mut has_one)) else {
            return node.clone();
        };
        let rewrite = |text: &str| {
            let mask = |found: &Captures| format!("{}({})", &found[1], self.of(&found[2], ""));
            numbered.replace_all(text, mask).into_owned()
        };
        let mut new = match &node.value {
            Value::Scalar(scalar) => Node::string(rewrite(&scalar.text), node.span),
            Value::List(items) => Node::list(items.iter().map(|item| self.renumbered(item)), node.span),
            Value::Map(entries) => {
                let entry =
                    |old: &Entry| Entry::new(rewrite(&old.key), old.span, self.renumbered(&old.value));
                Node::new(entries.iter().map(entry).collect::<Map>(), node.span)
            }
        };
        new.marks_mut().inherit_secrecy(node.marks());
        new
    }
}

/// Shows nothing of the values.
impl fmt::Debug for MaskNumbers {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("MaskNumbers").finish_non_exhaustive()
    }
}
