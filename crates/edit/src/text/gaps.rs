//! The text between the members of a collection: line breaks, comments and commas.

use super::layout::{Collection, Written, column, line_start, skip_trivia};

/// A collection is written as `open`, each member between its lead and its trail, and `close`.
pub(super) struct Gaps<'a> {
    pub open: &'a str,
    /// What comes before each member: a space, or a line break, comment lines and indentation.
    pub leads: Vec<String>,
    /// In a flow collection, the rest of each member's line without the comma.
    pub trails: Vec<String>,
    pub close: String,
    /// Whether the last member has a comma too.
    pub last_comma: bool,
    /// The lead of the first member, without comments.
    pub first_lead: String,
    /// The lead of a member that is added.
    pub usual_lead: String,
    /// A line break and the members' indentation.
    pub new_line: String,
}

impl<'a> Gaps<'a> {
    pub(super) fn of(text: &'a str, written: &Written, collection: &Collection) -> Self {
        let bracket = usize::from(collection.flow);
        let inside = written.range.start + bracket..written.range.end - bracket;
        let starts = collection.members.iter().map(|member| member.range.start).chain([inside.end]);
        let ends = [inside.start].into_iter().chain(collection.members.iter().map(|member| member.range.end));
        let (mut leads, mut trails, mut last_comma) = (Vec::new(), Vec::new(), false);
        for (end, start) in ends.zip(starts) {
            let mut gap = text[end..start].to_owned();
            let comma = skip_trivia(&gap, 0);
            last_comma = gap[comma..].starts_with(',');
            if last_comma {
                gap.remove(comma);
            }
            leads.push(gap.split_off(gap.find('\n').unwrap_or(0)));
            trails.push(gap);
        }
        let open = &text[written.range.start..inside.start + trails.remove(0).len()];
        let close = leads.pop().unwrap_or_default() + &text[inside.end..written.range.end];

        let last = collection.members.last().map_or(inside.end, |member| member.range.start);
        let line = &text[line_start(text, last)..last];
        let indent =
            if line.trim_ascii().is_empty() { line.to_owned() } else { " ".repeat(column(text, last)) };
        let new_line = format!("\n{indent}");
        let usual_lead = match leads.as_slice() {
            [_, .., last] if last.starts_with("\n\n") && !has_comment(last) => format!("\n{new_line}"),
            [.., last] if last.contains('\n') || !collection.flow => new_line.clone(),
            _ => " ".to_owned(),
        };
        let first_lead = match leads.first() {
            Some(lead) if has_comment(lead) => new_line.clone(),
            lead => lead.cloned().unwrap_or_default(),
        };
        Self { open, leads, trails, close, last_comma, first_lead, usual_lead, new_line }
    }
}

pub(super) fn has_comment(gap: &str) -> bool {
    gap.contains('#')
}

/// The whole lines of a lead: comments and blank lines, each after its line break.
pub(super) fn whole_lines(lead: &str) -> &str {
    &lead[..lead.rfind('\n').unwrap_or(0)]
}
