//! Finds the comments that [`reprint`](crate::reprint) may not put where kustomize does.

use crate::{Source, Span, sections};

/// A longer key is printed on a line of its own, after `?`.
const LONGEST_KEY: usize = 128;

/// Each comment of `source` that neither follows nor stands above a plain `key:` or `-` line.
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
    let (mut odd, mut above, mut start) = (Vec::new(), Vec::new(), 0);
    for line in text.split('\n') {
        // The comment of a `---` line lies in no section.
        let beside_marker = || line.find(" #").filter(|&at| line[..at].trim_end() == "---").map(|at| at + 1);
        let at = comments.next_if(|&at| at < start + line.len()).map(|at| at - start).or_else(beside_marker);
        above.extend(at.map(|at| (source.span(start + at), line[at..].trim_end())));
        match line[..at.unwrap_or(line.len())].trim() {
            "" => {}
            content if is_usual(content) => above.clear(),
            _ => odd.append(&mut above),
        }
        start += line.len() + 1;
    }
    odd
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
