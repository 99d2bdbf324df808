//! Changes, adds and removes the lines of pairs.

use foldhash::{HashMap, HashSet};
use krustomize_yaml::{Entry, Node, Text};

use super::syntax::{Pair, Section, Syntax, sections};
use crate::text::Edits;

/// `text` must be empty or end in a line break.
pub(super) fn rewrite(text: &str, syntax: &dyn Syntax, wanted: &Node) -> Option<String> {
    let blocks = syntax.scan(text).ok()?;
    let sections = sections(&blocks);
    let model = blocks.iter().flat_map(|block| &block.pairs).rfind(|pair| shows_separator(pair));
    let mut writer = Writer { text, syntax, model, edits: Edits::default() };

    let (maps, pairs): (Vec<&Entry>, Vec<&Entry>) =
        wanted.entries().iter().partition(|entry| entry.value.as_map().is_some());
    let end_of_top = if sections.len() > 1 { 0 } else { text.len() };
    writer.section(&sections[0], end_of_top, pairs)?;

    let mut by_name: HashMap<&str, &Node> = maps.iter().map(|map| (map.key.as_str(), &map.value)).collect();
    for section in &sections[1..] {
        let map = by_name.remove(section.name);
        writer.section(
            section,
            section.blocks[0].header.end,
            map.into_iter().flat_map(Node::entries).collect(),
        )?;
        for block in section.blocks.iter().filter(|_| map.is_none()) {
            writer.edits.delete(block.header.clone());
        }
    }
    let mut gap = if text.is_empty() || text.ends_with("\n\n") { "" } else { "\n" };
    for map in maps.into_iter().filter(|map| by_name.contains_key(map.key.as_str())) {
        let lines = map.value.entries().iter().map(|entry| writer.new_line(entry, model));
        let section = format!("{gap}[{}]\n{}", map.key, lines.collect::<Option<String>>()?);
        writer.edits.insert(text.len(), section);
        gap = "\n";
    }
    writer.edits.apply(text)
}

fn shows_separator(pair: &Pair) -> bool {
    !pair.value_range.is_empty() && pair.value.as_ref().is_some_and(|value| !value.starts_with('\n'))
}

struct Writer<'a> {
    text: &'a str,
    syntax: &'a dyn Syntax,
    /// A pair of the file that new ones can be laid out like.
    model: Option<&'a Pair>,
    edits: Edits,
}

impl Writer<'_> {
    /// Leaves `section` with the `wanted` pairs. If it has none so far, they go to `start`.
    fn section(&mut self, section: &Section, start: usize, wanted: Vec<&Entry>) -> Option<()> {
        let keys: HashSet<&str> = wanted.iter().map(|entry| entry.key.as_str()).collect();
        for pair in section.pairs().filter(|pair| !keys.contains(pair.key.as_str())) {
            self.edits.delete(pair.lines.clone());
        }
        let counting: HashMap<&str, &Pair> = section.pairs().map(|pair| (pair.key.as_str(), pair)).collect();
        let model = section.pairs().rfind(|pair| shows_separator(pair)).or(self.model);
        let mut at = section.pairs().next().map_or(start, |first| first.lines.start);
        for entry in wanted {
            let Some(pair) = counting.get(entry.key.as_str()) else {
                self.edits.insert(at, self.new_line(entry, model)?);
                continue;
            };
            at = at.max(pair.lines.end);
            if pair.value.as_deref() != entry.value.text().map(Text::as_str) {
                self.edits.replace(pair.lines.clone(), self.changed_line(pair, entry)?);
            }
        }
        Some(())
    }

    fn separator(&self, model: Option<&Pair>) -> &str {
        let own = model.map(|pair| &self.text[pair.key_range.end..pair.value_range.start]);
        own.filter(|own| !own.contains('\n')).unwrap_or(self.syntax.separator())
    }

    fn new_line(&self, entry: &Entry, model: Option<&Pair>) -> Option<String> {
        let lead = model.map_or("", |pair| &self.text[pair.lines.start..pair.key_range.start]);
        self.line(entry, [&format!("{lead}{}", self.syntax.key(&entry.key)), self.separator(model), "", "\n"])
    }

    fn changed_line(
        &self,
        Pair { lines, key_range, value_range, .. }: &Pair,
        entry: &Entry,
    ) -> Option<String> {
        let (own, usual) = (&self.text[key_range.end..value_range.start], self.separator(self.model));
        // A key with no value may lack the separator, or the space after it.
        let is_cut = value_range.is_empty() && (own.is_empty() || own == usual.trim_end());
        let separator = if is_cut { usual } else { own };
        let [head, old, tail] = [lines.start..key_range.end, value_range.clone(), value_range.end..lines.end]
            .map(|part| &self.text[part]);
        self.line(entry, [head, separator, old, tail])
    }

    /// The first way to write `entry` that reads back rightly. `head` ends in the key.
    fn line(&self, entry: &Entry, [head, separator, old, tail]: [&str; 4]) -> Option<String> {
        let Some(value) = entry.value.text() else { return Some(format!("{head}{tail}")) };
        let indent = &head[..head.len() - head.trim_ascii_start().len()];
        let is_right = |line: &String| {
            let blocks = self.syntax.scan(line).unwrap_or_default();
            let pairs = blocks.first().map_or(&[][..], |block| &block.pairs);
            !line.contains('\r')
                && matches!(pairs, [pair] if pair.key == *entry.key && pair.value.as_deref() == Some(value))
        };
        let spellings = self.syntax.spellings(value, old, indent).into_iter();
        spellings.map(|spelling| [head, separator, &spelling, tail].concat()).find(is_right)
    }
}
