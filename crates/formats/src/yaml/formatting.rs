//! How a file's author indents and quotes, so that new text looks like the old.

use krustomize_yaml::Style;

use super::layout::{Form, Written};
use crate::text::column;

#[derive(Clone, Copy)]
pub(super) struct Formatting {
    /// From a key to the keys of its map.
    pub map_indent: usize,
    /// From a key to the dashes of its list.
    pub list_indent: usize,
    /// From a dash to its item.
    pub item_indent: usize,
    /// The style of new strings and keys: double quotes in JSON.
    pub quotes: Style,
    /// Whether a new string of several lines is written as a `|` block.
    pub literals: bool,
    /// Whether a document that has lost its last key is written `{}`.
    pub spells_empty: bool,
}

impl Default for Formatting {
    fn default() -> Self {
        Self {
            map_indent: 2,
            list_indent: 0,
            item_indent: 2,
            quotes: Style::Plain,
            literals: true,
            spells_empty: false,
        }
    }
}

impl Formatting {
    /// Takes each setting from the first place that shows it.
    pub(super) fn of(text: &str, root: &Written) -> Self {
        let (mut map_indent, mut list_indent, mut item_indent) = (None, None, None);
        let blocks = root.descendants().filter(|value| value.is_block_collection());
        for member in blocks.flat_map(Written::members) {
            let after_head = &text[member.head_end..member.range.end];
            if member.key.is_none() {
                let spaces =
                    after_head.find(|c| c != ' ').filter(|&at| !after_head[at..].starts_with(['\n', '#']));
                item_indent = item_indent.or(spaces.map(|spaces| spaces.max(1) + 1));
            } else if let Some(first) = member.value.members().first()
                && member.value.is_block_collection()
            {
                let step = column(text, first.range.start).checked_sub(column(text, member.range.start));
                let indent = if first.key.is_some() { &mut map_indent } else { &mut list_indent };
                *indent = indent.or(step);
            }
        }
        let is_json = matches!(&root.form, Form::Collection(collection) if collection.flow)
            && text[root.range.start..].trim_start_matches(['{', '[', ' ', '\t', '\n']).starts_with('"');
        let usual = Self::default();
        Self {
            map_indent: map_indent.unwrap_or(usual.map_indent),
            list_indent: list_indent.unwrap_or(usual.list_indent),
            item_indent: item_indent.unwrap_or(usual.item_indent),
            quotes: if is_json { Style::Double } else { usual.quotes },
            ..usual
        }
    }

    pub(super) fn for_json(self) -> Self {
        Self { quotes: Style::Double, ..self }
    }

    pub(super) fn is_json(self) -> bool {
        self.quotes == Style::Double
    }
}
