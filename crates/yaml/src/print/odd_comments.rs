//! Finds the comments that [`reprint`](crate::reprint) may not put where kustomize does.

use crate::{Source, Span, sections};

/// A longer key is printed on a line of its own, after `?`.
const LONGEST_KEY: usize = 128;

/// Each comment of `source` that neither follows nor stands above a plain `key:` or `-` line, or that stands
/// among others in an irregular way.
pub fn odd_comments(source: &Source) -> Vec<(Span, &str)> {
    let text = source.text();
    if !text.contains('#') {
        return Vec::new();
    }
    let mut comments = sections(source)
        .into_iter()
        .flat_map(|section| section.comments().unwrap_or_default())
        .map(|comment| comment.start)
        .peekable();
    let (mut odd, mut gap, mut start) = (Vec::new(), Gap::default(), 0);
    for line in text.split('\n') {
        // The comment of a `---` line lies in no section.
        let beside_marker = || line.find(" #").filter(|&at| line[..at].trim_end() == "---").map(|at| at + 1);
        let at = comments.next_if(|&at| at < start + line.len()).map(|at| at - start).or_else(beside_marker);
        gap.comments.extend(at.map(|at| (source.span(start + at), line[at..].trim_end())));
        match (line[..at.unwrap_or(line.len())].trim(), at) {
            ("", Some(column)) => gap.add_comment(column),
            ("", None) => gap.add_blank_line(),
            (content, _) => {
                if !is_usual(content) || !gap.is_regular(Some(line.len() - line.trim_start().len())) {
                    odd.append(&mut gap.comments);
                }
                gap = Gap { before: content, ..Gap::default() };
            }
        }
        start += line.len() + 1;
    }
    if !gap.is_regular(None) {
        odd.append(&mut gap.comments);
    }
    odd
}

/// The comments since the last line of content.
#[derive(Default)]
struct Gap<'s> {
    before: &'s str,
    comments: Vec<(Span, &'s str)>,
    paragraphs: Vec<Paragraph>,
}

/// Comment lines that follow one another in one column.
struct Paragraph {
    column: usize,
    has_blank_line_below: bool,
}

impl Gap<'_> {
    fn add_comment(&mut self, column: usize) {
        if self.paragraphs.last().is_none_or(|last| last.column != column || last.has_blank_line_below) {
            self.paragraphs.push(Paragraph { column, has_blank_line_below: false });
        }
    }

    fn add_blank_line(&mut self) {
        if let Some(last) = self.paragraphs.last_mut() {
            last.has_blank_line_below = true;
        }
    }

    /// Whether it is plain what each paragraph belongs to. The content that follows is in the column `next`.
    fn is_regular(&self, next: Option<usize>) -> bool {
        match &self.paragraphs[..] {
            [] => true,
            _ if self.before.ends_with([',', '[', '{']) => false,
            [only] if !only.has_blank_line_below && Some(only.column) == next => true,
            _ if self.before.ends_with(['}', ']'])
                && !self.before.ends_with("{}")
                && !self.before.ends_with("[]") =>
            {
                false
            }
            [only] => !only.has_blank_line_below || only.column >= next.unwrap_or(0),
            // The first may end the collection before it, and the others head the content that follows.
            [first, others @ ..] => {
                let next = next.unwrap_or(0);
                first.column >= next && others.iter().all(|other| other.column == next)
            }
        }
    }
}

fn is_usual(line: &str) -> bool {
    let key = line.split_once(": ").map(|(key, _)| key).or(line.strip_suffix(':'));
    let opens_entry = line.starts_with('-') || key.is_some_and(|key| !key.is_empty());
    let ends_in_property = line.rsplit(' ').next().is_some_and(|word| word.starts_with(['&', '!']));
    opens_entry
        && key.is_none_or(|key| key.len() <= LONGEST_KEY)
        && !line.ends_with(['[', '{', ','])
        && !ends_in_property
}
