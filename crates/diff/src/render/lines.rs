//! One changed field as lines of text.

use std::fmt;

use krustomize_core::text::printable_line;
use krustomize_yaml::{Node, to_yaml};
use similar::{ChangeTag, DiffableStr as _, group_diff_ops};

use super::shortened;
use crate::Detail;
use crate::Status;
use crate::align::align;
use crate::fields::FieldDiff;

/// A change longer than this has its two values on lines of their own.
const WIDTH: usize = 110;
/// Of a value longer than this only the part that changed is shown, with `MARGIN` characters around it.
const LONG_VALUE: usize = 200;
const MARGIN: usize = 30;
const VALUE_LINES: usize = 30;
const CONTEXT_LINES: usize = 2;

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) enum Mark {
    Removed,
    Added,
    Changed,
    Failed,
    Unknown,
    Note,
    Context,
}

impl From<Status> for Mark {
    fn from(status: Status) -> Self {
        match status {
            Status::Removed => Self::Removed,
            Status::Added => Self::Added,
            Status::Changed => Self::Changed,
        }
    }
}

#[derive(Clone, PartialEq, Eq, Hash)]
pub(super) struct Line {
    pub(super) mark: Mark,
    pub(super) depth: usize,
    text: String,
}

impl Line {
    pub(super) fn new(mark: Mark, depth: usize, text: impl AsRef<str>) -> Self {
        Self { mark, depth, text: printable_line(text.as_ref()) }
    }
}

/// The sign comes first, where a highlighter of diffs looks for it.
impl fmt::Display for Line {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let sign = match self.mark {
            Mark::Removed => '-',
            Mark::Added => '+',
            Mark::Failed => '!',
            Mark::Unknown => '?',
            Mark::Changed if self.depth == 0 => '~',
            Mark::Changed | Mark::Note | Mark::Context => ' ',
        };
        write!(f, "{sign} {:indent$}{}", "", self.text, indent = 2 * self.depth)
    }
}

pub(super) fn field(field: &FieldDiff, detail: Detail) -> Vec<Line> {
    let subject = field.subject.as_ref().map(|subject| format!(" ({subject})")).unwrap_or_default();
    let path = &format!("{}{subject}", field.path);
    let (heading, below) = match (&field.old, &field.new) {
        (Some(old), Some(new)) if field.reordered => {
            let keys = |list: &Node| list.items().iter().filter_map(inline).collect::<Vec<_>>().join(", ");
            return replaced(&format!("{path}, reordered"), &keys(old), &keys(new), detail);
        }
        (Some(old), Some(new)) => match (inline(old).zip(inline(new)), old.text().zip(new.text())) {
            (Some((old, new)), _) => return replaced(path, &old, &new, detail),
            (None, Some((old, new))) => (Mark::Changed, text_changes(old, new, detail)),
            (None, None) => (
                Mark::Changed,
                [block(Mark::Removed, 2, old, detail), block(Mark::Added, 2, new, detail)].concat(),
            ),
        },
        (Some(value), None) | (None, Some(value)) => {
            let mark = if field.new.is_some() { Mark::Added } else { Mark::Removed };
            match inline(value) {
                Some(value) => {
                    return vec![Line::new(mark, 1, format!("{path}: {}", clipped(&value, detail)))];
                }
                None => (mark, block(mark, 2, value, detail)),
            }
        }
        (None, None) => return Vec::new(),
    };
    std::iter::once(Line::new(heading, 1, format!("{path}:"))).chain(below).collect()
}

/// A whole value as YAML.
pub(super) fn block(mark: Mark, depth: usize, value: &Node, detail: Detail) -> Vec<Line> {
    let lines = to_yaml(value).lines().map(|line| Line::new(mark, depth, clipped(line, detail))).collect();
    shortened(lines, VALUE_LINES, "lines", detail)
}

/// A value that fits on a line, quoted if its type needs it.
fn inline(value: &Node) -> Option<String> {
    let has_lines = value.text().is_some_and(|text| text.contains('\n'));
    if has_lines || value.children().next().is_some() {
        return None;
    }
    // The printer folds a long string at single spaces.
    let yaml = to_yaml(value);
    let is_folded_quote = yaml.starts_with('"') && yaml.lines().nth(1).is_some();
    Some(match value.text() {
        Some(text) if is_folded_quote => format!("{:?}", text.as_str()),
        _ => yaml.lines().map(str::trim_ascii).collect::<Vec<_>>().join(" "),
    })
}

fn replaced(label: &str, old: &str, new: &str, detail: Detail) -> Vec<Line> {
    let line = format!("{label}: {old} → {new}");
    if line.chars().count() <= WIDTH || old.len() + new.len() < MARGIN {
        return vec![Line::new(Mark::Changed, 1, line)];
    }
    let [old, new] = differing_parts(old, new, detail);
    vec![
        Line::new(Mark::Changed, 1, format!("{label}:")),
        Line::new(Mark::Removed, 2, old),
        Line::new(Mark::Added, 2, new),
    ]
}

/// Two long lines without most of what they start and end with alike.
fn differing_parts(old: &str, new: &str, detail: Detail) -> [String; 2] {
    if detail.is_full() || old.len().max(new.len()) <= LONG_VALUE {
        return [old.into(), new.into()];
    }
    let (old, new): (Vec<char>, Vec<char>) = (old.chars().collect(), new.chars().collect());
    let head = old.iter().zip(&new).take_while(|(a, b)| a == b).count();
    let tail = old[head..].iter().rev().zip(new[head..].iter().rev()).take_while(|(a, b)| a == b).count();
    let (head, tail) = (head.saturating_sub(MARGIN), tail.saturating_sub(MARGIN));
    let dots = |cut| if cut > 0 { "…" } else { "" };
    [old, new].map(|text| {
        let part = String::from_iter(&text[head..text.len() - tail]);
        clipped(&[dots(head), &part, dots(tail)].concat(), detail)
    })
}

pub(super) fn clipped(text: &str, detail: Detail) -> String {
    match text.char_indices().nth(2 * LONG_VALUE) {
        Some((end, _)) if !detail.is_full() => {
            format!("{}… ({} more characters)", &text[..end], text[end..].chars().count())
        }
        _ => text.into(),
    }
}

/// The lines that changed in a text of many, such as a file in a ConfigMap.
fn text_changes(old: &str, new: &str, detail: Detail) -> Vec<Line> {
    let (before, after) = (old.tokenize_lines(), new.tokenize_lines());
    let ends_differ = old.ends_with('\n') != new.ends_with('\n');
    let mut lines = Vec::new();
    for (at, hunk) in group_diff_ops(align(&before, &after), CONTEXT_LINES).iter().enumerate() {
        if at > 0 {
            lines.push(Line::new(Mark::Context, 2, "…"));
        }
        for change in hunk.iter().flat_map(|op| op.iter_changes(&before, &after)) {
            let mark = match change.tag() {
                ChangeTag::Delete => Mark::Removed,
                ChangeTag::Insert => Mark::Added,
                ChangeTag::Equal => Mark::Context,
            };
            lines.push(Line::new(mark, 2, clipped(change.value().trim_end_matches('\n'), detail)));
            if ends_differ && change.missing_newline() {
                lines.push(Line::new(Mark::Context, 2, "(no final line break)"));
            }
        }
    }
    shortened(lines, 4 * VALUE_LINES, "lines", detail)
}
