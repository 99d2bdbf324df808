//! Puts a text together from its documents, of which some may be changed, added, moved or gone.

use krustomize_yaml::Node;

use super::formatting::Formatting;
use super::layout::Written;
use super::plan::{self, Step, offset_of};
use super::splice::{new_document, splice as splice_document};
use crate::text::line_start;

const MARKER: &str = "---";

/// Turns `text`, whose documents are `old`, into a text for `new`. `roots` are those that are maps or lists.
pub(super) fn splice(
    text: &str,
    roots: &[Written],
    formatting: Formatting,
    old: &[Node],
    new: &[Node],
) -> Option<String> {
    let Some(offsets) = old.iter().map(|document| offset_of(document.span)).collect::<Option<Vec<_>>>()
    else {
        // The text has no document.
        return Some(format!("{text}{}\n", new_document(formatting, new.first()?)));
    };
    let later = offsets.windows(2).map(|pair| start_between(text, pair[0], pair[1]));
    let bounds: Vec<usize> = std::iter::once(0).chain(later).chain([text.len()]).collect();

    let mut out = String::new();
    for step in plan::list(old, new) {
        let document = match step {
            Step::Keep { at, old, new, .. } if old != new => {
                let root = roots.get(roots.partition_point(|root| root.range.end <= offsets[at]))?;
                let [before, after] = [bounds[at]..root.range.start, root.range.end..bounds[at + 1]];
                [text.get(before)?, &splice_document(text, root, formatting, old, new), text.get(after)?]
                    .concat()
            }
            Step::Keep { at, .. } | Step::Hidden { at } => text.get(bounds[at]..bounds[at + 1])?.to_owned(),
            Step::Add { value, .. } => new_document(formatting, value) + "\n",
        };
        if !out.is_empty() && !document.starts_with(MARKER) {
            out.extend([MARKER, "\n"]);
        }
        out += &document;
    }
    Some(out)
}

/// Where the text of the document at `offset` starts: at the last `---` since the one at `previous`.
fn start_between(text: &str, previous: usize, offset: usize) -> usize {
    let marker = text.get(previous..offset).and_then(|between| between.rfind("\n---"));
    marker.map_or_else(|| line_start(text, offset), |at| previous + at + 1)
}
