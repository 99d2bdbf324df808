//! The parts of a file that no message may show.

use std::ops::Range;

use super::text::{is_secret_kind, may_hold_secret};
use crate::{Dialect, Node, Source, Span, sections};

/// The scalar fields at the top of a Secret or a kustomization. Any other is wrongly indented.
const TOP_SCALARS: [&str; 7] =
    ["apiVersion", "kind", "type", "immutable", "namespace", "namePrefix", "nameSuffix"];

const ALL: Range<usize> = 0..usize::MAX;

/// Whether the line of `source` that holds `offset` may show a Secret's value.
pub(crate) fn is_secret_line(source: &Source, offset: usize) -> bool {
    let ranges = source.secret_ranges.get_or_init(|| secret_ranges(source));
    let line = source.line_at(offset);
    let next = ranges.partition_point(|range| range.end <= line.start);
    ranges.get(next).is_some_and(|range| range.start <= line.end)
}

/// Parses the file again, and marks it as a build would. Few files ever need that.
fn secret_ranges(source: &Source) -> Vec<Range<usize>> {
    let mut starts = Starts(Vec::new());
    let mut follows_secret = false;
    for section in sections(source) {
        let documents = match section.read(Dialect::Resource) {
            Ok(stream) => stream.documents,
            Err(_) if may_hold_secret(source.text()) => return vec![ALL],
            Err(_) => continue,
        };
        for mut document in documents {
            document.mark_secrets();
            // A `---` in a Secret's text makes a document of the rest.
            let is_rest = follows_secret && !is_object(&document, source);
            if is_rest || document.as_scalar().is_some() || is_bare_data(&document) {
                document.mark_secret();
            }
            follows_secret = document.has_secret();
            starts.add_document(&document, follows_secret);
            if is_secret(&document) {
                // People keep old values in comments beside the new ones.
                let range = section.range();
                for (at, _) in source.text()[range.clone()].match_indices(" #") {
                    starts.0.push((range.start + at, false));
                }
            }
        }
    }
    starts.ranges(source)
}

fn is_secret(document: &Node) -> bool {
    document.text_at(&["kind"]).is_some_and(is_secret_kind)
}

fn is_object(document: &Node, source: &Source) -> bool {
    let start = document.span.offset();
    document.get("kind").and(document.get("metadata")).is_some() && source.line_at(start).start == start
}

/// Whether it is `data` that has lost its `kind`, or a JSON patch that writes to some `data`.
fn is_bare_data(document: &Node) -> bool {
    let writes_data = |operation: &Node| {
        let top =
            operation.text_at(&["path"]).and_then(|path| path.trim_start_matches('/').split('/').next());
        matches!(top, Some("data" | "stringData"))
    };
    (document.get("data").is_some() && document.get("kind").is_none())
        || document.items().iter().any(writes_data)
}

/// Where each key and value starts, and whether it is public.
struct Starts(Vec<(usize, bool)>);

impl Starts {
    fn add_document(&mut self, document: &Node, has_secret: bool) {
        self.add_node(document);
        if !has_secret {
            return;
        }
        for entry in document.entries() {
            if entry.value.text().is_some() && !TOP_SCALARS.contains(&entry.key.as_str()) {
                self.add(entry.span, false);
                self.add(entry.value.span, false);
            }
        }
    }

    fn add_node(&mut self, node: &Node) {
        // A collection starts where its first child does, and a blank has no text.
        if node.marks().is_secret() || (node.as_scalar().is_some() && !node.is_blank()) {
            self.add(node.span, !node.marks().is_secret());
        }
        for entry in node.entries() {
            self.add(entry.span, !entry.value.marks().is_secret());
            self.add_node(&entry.value);
        }
        for item in node.items() {
            self.add_node(item);
        }
    }

    fn add(&mut self, span: Span, is_public: bool) {
        self.0.push((span.offset(), is_public));
    }

    /// What lies between the start of something secret and the start of the next thing that is not.
    fn ranges(mut self, source: &Source) -> Vec<Range<usize>> {
        // An alias shares the place of its anchor, which is secret if either is.
        self.0.sort_unstable();
        self.0.dedup_by_key(|(offset, _)| *offset);
        let (mut ranges, mut open) = (Vec::new(), None);
        for (offset, is_public) in self.0 {
            match (open, is_public) {
                (None, false) => open = Some(offset),
                (Some(start), true) => {
                    let before = source.text().get(start..offset).unwrap_or_default();
                    let is_first_on_its_line = before.trim_end_matches([' ', '-']).ends_with('\n');
                    ranges.push(
                        start..if is_first_on_its_line { source.line_at(offset).start } else { offset },
                    );
                    open = None;
                }
                _ => {}
            }
        }
        if let Some(start) = open {
            ranges.push(start..usize::MAX);
        }
        ranges
    }
}
