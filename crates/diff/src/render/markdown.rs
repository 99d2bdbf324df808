//! A report as a comment on a pull request.
//!
//! The user's text appears only in code spans and fenced blocks, so it cannot become a link, a mention or HTML.

use krustomize_core::text::{printable, without_ci_commands};

use super::{Section, risks, sections, summary};
use crate::risk::RiskKind;
use crate::{Detail, Report};

/// GitHub refuses a comment of more than 65,536 characters.
const MAX_BYTES: usize = 60_000;

pub(crate) fn markdown(report: &Report, detail: Detail) -> String {
    let mut out = format!("**{}**\n{}", summary(report), alert(report, detail));
    for section in sections::of(report, detail) {
        let room = if detail.is_full() { usize::MAX } else { MAX_BYTES.saturating_sub(out.len()) };
        let (text, is_whole) = block(&section, room);
        out += &text;
        if !is_whole && let Detail::Short { setting } = detail {
            return out + &format!("\nThe rest does not fit in a comment; `{setting}` prints it all.\n");
        }
    }
    out
}

/// The risks come first, since the end of a long report may be cut.
fn alert(report: &Report, detail: Detail) -> String {
    let risks = risks::of(report, detail, code);
    let level = match risks.first().map(|gravest| gravest.kind) {
        None => return String::new(),
        Some(RiskKind::DataLoss) => "CAUTION",
        Some(RiskKind::Restart) => "NOTE",
        Some(_) => "WARNING",
    };
    let mut out = format!("\n> [!{level}]\n");
    for risk in risks {
        out += &format!("> - **{}:** {}\n", risk.kind.label(), risk.text);
    }
    out
}

/// As much of `section` as fits in `room` bytes, and whether that is all.
fn block(section: &Section, room: usize) -> (String, bool) {
    let name = if section.name.is_empty() { String::new() } else { code(&section.name) };
    let title = format!("\n#### {}\n", [name.as_str(), &section.remark].join(" ").trim());
    let body: String = section.lines.iter().map(|line| without_ci_commands(&format!("{line}\n"))).collect();
    let fence = backticks(&body, 3);
    let Some(room) = room.checked_sub(title.len() + 2 * fence.len()) else { return (String::new(), false) };
    let end =
        body.match_indices('\n').map(|(at, _)| at + 1).take_while(|&end| end <= room).last().unwrap_or(0);
    let text = if end == 0 { title } else { format!("{title}\n{fence}diff\n{}{fence}\n", &body[..end]) };
    (text, end == body.len())
}

fn code(text: &str) -> String {
    let text = without_ci_commands(&printable(text));
    let quote = backticks(&text, 1);
    let pad = if text.contains('`') { " " } else { "" };
    format!("{quote}{pad}{text}{pad}{quote}")
}

/// A run of backticks that nothing in `text` can close.
fn backticks(text: &str, at_least: usize) -> String {
    let longest = text.split(|c| c != '`').map(str::len).max().unwrap_or(0);
    "`".repeat(at_least.max(longest + 1))
}
