//! The text between the members of a collection: line breaks, comments and commas.

use std::ops::Range;

use crate::text::{column, line_start, skip_trivia};

/// A collection is written as `open`, each member between its lead and its trail, and `close`.
pub(crate) struct Gaps<'a> {
    open: &'a str,
    /// What comes before each member: a space, or a line break, comment lines and indentation.
    leads: Vec<String>,
    /// In a flow collection, the rest of each member's line without the comma.
    trails: Vec<String>,
    close: String,
    /// Whether the last member has a comma too.
    last_comma: bool,
    /// The lead of the first member, without comments.
    first_lead: String,
    /// The lead of a member that is added.
    usual_lead: String,
    /// A line break and the members' indentation.
    pub(crate) new_line: String,
    /// The comment lines of members that have gone, which no later one has taken.
    left_over: String,
    flow: bool,
}

/// A member of the changed collection.
pub(crate) struct Part {
    pub(crate) lead: String,
    pub(crate) text: String,
    /// The index of the written member that it is.
    pub(crate) was: Option<usize>,
}

impl<'a> Gaps<'a> {
    /// Those of the collection at `range`, which is in brackets if it is `flow`.
    pub(crate) fn between(text: &'a str, range: Range<usize>, members: &[Range<usize>], flow: bool) -> Self {
        let bracket = usize::from(flow);
        let inside = range.start + bracket..range.end - bracket;
        let starts = members.iter().map(|member| member.start).chain([inside.end]);
        let ends = [inside.start].into_iter().chain(members.iter().map(|member| member.end));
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
        let open = &text[range.start..inside.start + trails.remove(0).len()];
        let close = leads.pop().unwrap_or_default() + &text[inside.end..range.end];

        let last = members.last().map_or(inside.end, |member| member.start);
        let line = &text[line_start(text, last)..last];
        let indent =
            if line.trim_ascii().is_empty() { line.to_owned() } else { " ".repeat(column(text, last)) };
        let new_line = format!("\n{indent}");
        let usual_lead = match leads.as_slice() {
            [_, .., last] if last.starts_with("\n\n") && !has_comment(last) => format!("\n{new_line}"),
            [.., last] if last.contains('\n') || !flow => new_line.clone(),
            _ => " ".to_owned(),
        };
        let first_lead = match leads.first() {
            Some(lead) if has_comment(lead) => new_line.clone(),
            lead => lead.cloned().unwrap_or_default(),
        };
        Self {
            open,
            leads,
            trails,
            close,
            last_comma,
            first_lead,
            usual_lead,
            new_line,
            left_over: String::new(),
            flow,
        }
    }

    /// The column of the members.
    pub(crate) fn column(&self) -> usize {
        self.new_line.len() - 1
    }

    /// Hands the comment lines above each member that goes to the next one that stays.
    ///
    /// `gone` is asked about each in turn. For one that goes it gives further lines to hand on.
    pub(crate) fn hand_on_comments(&mut self, mut gone: impl FnMut(usize) -> Option<String>) {
        let mut orphans = String::new();
        for (at, lead) in self.leads.iter_mut().enumerate() {
            let follows_blank = orphans.ends_with('\n') && lead.starts_with("\n\n");
            if follows_blank {
                orphans.pop();
            }
            if let Some(inside) = gone(at) {
                orphans.extend([whole_lines(lead), &inside]);
            } else if !orphans.is_empty() {
                *lead =
                    std::mem::take(&mut orphans) + if lead.starts_with('\n') { lead } else { &self.new_line };
            }
        }
        orphans.trim_ascii_end().clone_into(&mut self.left_over);
    }

    /// The lead for the member at `position`, which `was` a written one or is new.
    pub(crate) fn lead(&self, was: Option<usize>, position: usize) -> String {
        match was {
            Some(at) if has_comment(&self.leads[at]) || (at == 0) == (position == 0) => &self.leads[at],
            _ if position == 0 => &self.first_lead,
            _ => &self.usual_lead,
        }
        .clone()
    }

    /// The whole collection, with `parts` for its members.
    pub(crate) fn join(&self, parts: Vec<Part>) -> String {
        let mut out = self.open.to_owned();
        let mut in_comment = has_comment(self.open);
        for (position, Part { lead, text, was }) in parts.iter().enumerate() {
            out += if in_comment && !lead.starts_with('\n') { &self.new_line } else { lead };
            out += text;
            if self.flow && (position + 1 < parts.len() || self.last_comma) {
                out.push(',');
            }
            let trail = was.map_or("", |at| &self.trails[at]);
            in_comment = has_comment(trail);
            out += trail;
        }
        out += &self.left_over;
        if (in_comment || !self.left_over.is_empty()) && self.flow && !self.close.starts_with('\n') {
            out += &self.new_line;
        }
        out + &self.close
    }
}

pub(crate) fn has_comment(gap: &str) -> bool {
    gap.contains('#')
}

/// The whole lines of a lead: comments and blank lines, each after its line break.
pub(crate) fn whole_lines(lead: &str) -> &str {
    &lead[..lead.rfind('\n').unwrap_or(0)]
}
