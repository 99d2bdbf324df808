//! Changes, adds and removes whole lines: those of pairs, and the headers of tables.

use std::ops::Range;

use krustomize_yaml::{Entry, Node};
use toml_edit::{ArrayOfTables, Item, Table};

use super::inline;
use crate::pairing::same_items;
use crate::text::{Edits, line_start, next_line};

/// `text` must be empty or end in a line break.
pub(super) fn rewrite(text: &str, root: &Table, old: &Node, new: &Node) -> Option<String> {
    let mut writer = Writer { text, edits: Edits::default(), sections: Edits::default() };
    writer.table(root, &Path::default(), old, new)?;
    writer.edits.append(writer.sections);
    let edited = writer.edits.apply(text)?;
    Some(if text.is_empty() { edited.trim_start().to_owned() } else { edited })
}

/// The way to a table, as it is written before the name of a child.
#[derive(Default)]
struct Path {
    /// From the top, for a header.
    whole: String,
    /// From the last header, for a pair.
    dotted: String,
}

impl Path {
    fn header(&self, key: &str) -> String {
        self.whole.clone() + &inline::key(key)
    }

    fn below(&self, key: &str, is_dotted: bool) -> Self {
        let dotted = if is_dotted { format!("{}{}.", self.dotted, inline::key(key)) } else { String::new() };
        Self { whole: self.header(key) + ".", dotted }
    }
}

struct Writer<'t> {
    text: &'t str,
    edits: Edits,
    /// New tables. They go after the new pairs at the same place, which they would otherwise take in.
    sections: Edits,
}

impl Writer<'_> {
    fn table(&mut self, table: &Table, path: &Path, old: &Node, new: &Node) -> Option<()> {
        let places = new.as_map()?.positions(old.entries().iter().map(|entry| entry.key.as_str()));
        let mut is_written = vec![false; new.entries().len()];
        for (Entry { key, value, .. }, place) in old.entries().iter().zip(places) {
            match place {
                Some(at) if self.change(table.get(key)?, path, key, value, &new.entries()[at].value)? => {
                    is_written[at] = true;
                }
                _ => self.remove(self.lines_of(table, key, true)),
            }
        }
        let added = new.entries().iter().zip(is_written).filter(|(_, is_written)| !is_written);
        self.add(table, path, added.map(|(entry, _)| entry));
        Some(())
    }

    /// Says whether `item` could be made `new` where it stands.
    fn change(&mut self, item: &Item, path: &Path, key: &str, old: &Node, new: &Node) -> Option<bool> {
        match item {
            _ if old == new => {}
            Item::Value(value) => {
                self.edits.replace(value.span()?, inline::changed(self.text, value, old, new)?)
            }
            // A table that has no header is gone with its last key.
            Item::Table(table)
                if new.as_map().is_some_and(|map| !(map.is_empty() && table.is_implicit())) =>
            {
                self.table(table, &path.below(key, table.is_dotted()), old, new)?;
            }
            Item::ArrayOfTables(tables) if is_array_of_tables(new) => {
                return self.tables(tables, path, key, old, new);
            }
            _ => return Some(false),
        }
        Some(true)
    }

    fn tables(
        &mut self,
        tables: &ArrayOfTables,
        path: &Path,
        key: &str,
        old: &Node,
        new: &Node,
    ) -> Option<bool> {
        let places = same_items(old.items(), new.items());
        let kept: Vec<usize> = places.iter().flatten().copied().collect();
        if !kept.is_sorted() {
            return Some(false);
        }
        for (_, table) in tables.iter().enumerate().filter(|(at, _)| kept.binary_search(at).is_err()) {
            self.remove(self.lines(table, true));
        }
        let (start, mut end) = (self.header(tables.get(0)?)?.start, None);
        for (item, was) in new.items().iter().zip(places) {
            if let Some(at) = was {
                self.table(tables.get(at)?, &path.below(key, false), &old.items()[at], item)?;
                end = end_of(self.lines(tables.get(at)?, true));
                continue;
            }
            let section = section(&format!("[[{}]]", path.header(key)), &path.below(key, false), item);
            match end {
                Some(end) => self.sections.insert(end, section),
                None => self.sections.insert(start, format!("{}\n", section.trim_start())),
            }
        }
        Some(true)
    }

    fn add<'e>(&mut self, table: &Table, path: &Path, entries: impl Iterator<Item = &'e Entry>) {
        let (pairs, sections) = new_lines(entries, path, !table.is_dotted());
        if pairs.is_empty() && sections.is_empty() {
            return;
        }
        let is_root = path.whole.is_empty();
        let end = end_of(self.lines(table, true));
        let end_of_all = end.filter(|_| !is_root).unwrap_or(self.text.len());
        match end_of(self.lines(table, false)) {
            Some(end_of_pairs) => self.edits.insert(end_of_pairs, pairs),
            None if pairs.is_empty() => {}
            None if is_root && end.is_some() => self.edits.insert(0, pairs + "\n"),
            None if is_root => self.edits.insert(end_of_all, pairs),
            None => self
                .sections
                .insert(end_of_all, format!("\n[{}]\n{pairs}", &path.whole[..path.whole.len() - 1])),
        }
        self.sections.insert(end_of_all, sections);
    }

    fn remove(&mut self, lines: Vec<Range<usize>>) {
        for line in lines {
            self.edits.delete(line);
        }
    }

    fn whole_lines(&self, part: Range<usize>) -> Range<usize> {
        line_start(self.text, part.start)..next_line(self.text, part.end)
    }

    fn header(&self, table: &Table) -> Option<Range<usize>> {
        table
            .span()
            .filter(|header| !header.is_empty() && !table.is_implicit())
            .map(|at| self.whole_lines(at))
    }

    /// The lines of the header and the pairs of `table`. If `deep`, also those under the headers of its children.
    fn lines(&self, table: &Table, deep: bool) -> Vec<Range<usize>> {
        let below = table.iter().flat_map(|(key, _)| self.lines_of(table, key, deep));
        self.header(table).into_iter().chain(below).collect()
    }

    /// The same for the child `key`.
    fn lines_of(&self, table: &Table, key: &str, deep: bool) -> Vec<Range<usize>> {
        match table.get_key_value(key) {
            Some((key, Item::Value(value))) => Vec::from_iter(
                key.span().zip(value.span()).map(|(key, value)| self.whole_lines(key.start..value.end)),
            ),
            Some((_, Item::Table(child))) if deep || child.is_dotted() => self.lines(child, deep),
            Some((_, Item::ArrayOfTables(tables))) if deep => {
                tables.iter().flat_map(|child| self.lines(child, deep)).collect()
            }
            _ => Vec::new(),
        }
    }
}

fn end_of(lines: Vec<Range<usize>>) -> Option<usize> {
    lines.into_iter().map(|line| line.end).max()
}

fn is_array_of_tables(node: &Node) -> bool {
    !node.items().is_empty() && node.items().iter().all(|item| item.as_map().is_some())
}

/// The pairs for `entries` of the table at `path`, and the sections for those that get a header.
fn new_lines<'e>(
    entries: impl Iterator<Item = &'e Entry>,
    path: &Path,
    with_headers: bool,
) -> (String, String) {
    let (mut pairs, mut sections) = (String::new(), String::new());
    for Entry { key, value, .. } in entries {
        let (header, below) = (path.header(key), path.below(key, false));
        if with_headers && value.as_map().is_some() {
            sections += &section(&format!("[{header}]"), &below, value);
        } else if with_headers && is_array_of_tables(value) {
            sections.extend(value.items().iter().map(|item| section(&format!("[[{header}]]"), &below, item)));
        } else {
            pairs.extend([&path.dotted, &inline::pair(key, value), "\n"]);
        }
    }
    (pairs, sections)
}

/// A new `table` under `header`, after an empty line.
fn section(header: &str, path: &Path, table: &Node) -> String {
    let (pairs, sections) = new_lines(table.entries().iter(), path, true);
    format!("\n{header}\n{pairs}{sections}")
}
