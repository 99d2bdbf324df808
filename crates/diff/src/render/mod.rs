//! Prints a report. The terminal and Markdown forms share their sections and lines.

mod gaps;
mod json;
mod labels;
mod lines;
mod markdown;
mod risks;
mod sections;
mod unified;
mod versions;

use std::fmt::Write;

use anstyle::{AnsiColor, Style};
use krustomize_core::text::{printable_line, without_ci_commands};

pub(crate) use self::json::json;
use self::lines::{Line, Mark};
pub(crate) use self::markdown::markdown;
pub(crate) use self::unified::unified;
use crate::{Comparison, Detail, Report, Status};

const BOLD: Style = Style::new().bold();

/// How many items of a list on one line are named.
const FEW: usize = 3;

struct Section {
    mark: Mark,
    /// The target, if it is about one. This is the user's text.
    name: String,
    /// Our own words.
    remark: String,
    lines: Vec<Line>,
}

impl Section {
    fn titled(mark: Mark, remark: impl Into<String>, lines: Vec<Line>) -> Self {
        Self { mark, name: String::new(), remark: remark.into(), lines }
    }

    fn is_empty(&self) -> bool {
        self.name.is_empty() && self.lines.is_empty()
    }
}

pub(crate) fn terminal(report: &Report, detail: Detail) -> String {
    let risks = risks::of(report, detail, str::to_owned).into_iter();
    let risks = risks.map(|risk| Line::new(Mark::Failed, 0, format!("{}: {}", risk.kind.label(), risk.text)));
    let risks =
        Some(Section::titled(Mark::Failed, "Risks", risks.collect())).filter(|risks| !risks.is_empty());
    let mut out = String::new();
    for section in risks.into_iter().chain(sections::of(report, detail)) {
        let style = section.mark.style().bold();
        let title = [section.name.as_str(), &section.remark].join(" ");
        push_line(&mut out, style, title.trim());
        for line in &section.lines {
            let style = if line.depth == 0 { line.mark.style().bold() } else { line.mark.style() };
            push_line(&mut out, style, &line.to_string());
        }
        out.push('\n');
    }
    push_line(&mut out, BOLD, &summary(report));
    out
}

impl Mark {
    fn style(self) -> Style {
        match self {
            Self::Removed | Self::Failed => AnsiColor::Red.on_default(),
            Self::Added => AnsiColor::Green.on_default(),
            Self::Note | Self::Unknown => AnsiColor::Yellow.on_default(),
            Self::Context => Style::new().dimmed(),
            Self::Changed => Style::new(),
        }
    }
}

fn push_line(out: &mut String, style: Style, text: &str) {
    // Writing to a string cannot fail.
    let _ = writeln!(out, "{style}{}{style:#}", without_ci_commands(&printable_line(text)));
}

fn counted(count: usize, noun: &str) -> String {
    format!("{count} {noun}{}", if count == 1 { "" } else { "s" })
}

/// The first few of `items` on one line, and how many more there are.
fn some_of<T>(items: &[T], separator: &str, detail: Detail, show: impl Fn(&T) -> String) -> String {
    let named = if detail.is_full() || items.len() <= FEW + 1 { items.len() } else { FEW };
    let text = items[..named].iter().map(show).collect::<Vec<_>>().join(separator);
    if named == items.len() { text } else { format!("{text}{separator}and {} more", items.len() - named) }
}

#[derive(serde::Serialize)]
struct Totals {
    removed: usize,
    added: usize,
    changed: usize,
    restarted: usize,
    failed: usize,
}

impl Totals {
    fn of(report: &Report) -> Self {
        let count = |status| {
            report
                .comparisons
                .iter()
                .flat_map(Comparison::listed)
                .filter(|one| one.status() == status)
                .count()
        };
        let restarted = |comparison: &Comparison| {
            let workloads = comparison.objects.iter().flat_map(|object| &object.restarts);
            workloads.map(ToString::to_string).collect::<foldhash::HashSet<_>>().len()
        };
        Self {
            removed: count(Status::Removed),
            added: count(Status::Added),
            changed: count(Status::Changed),
            restarted: report.comparisons.iter().map(restarted).sum(),
            failed: report.comparisons.iter().filter(|one| one.has_failed()).count(),
        }
    }
}

/// Such as `1 object removed, 2 changed in 3 kustomizations`.
fn summary(report: &Report) -> String {
    let Totals { removed, added, changed, restarted, failed } = Totals::of(report);
    let counts = [(removed, "removed"), (added, "added"), (changed, "changed")];
    let counts = counts.iter().filter(|(count, _)| *count > 0).enumerate().map(|(at, &(count, verb))| {
        if at == 0 { format!("{} {verb}", counted(count, "object")) } else { format!("{count} {verb}") }
    });
    let (mut clauses, noun) = (Vec::new(), report.noun);
    let places = report.comparisons.iter().filter(|one| one.differs()).count();
    let charts = report.comparisons.iter().filter(|one| one.chart.is_some()).count();
    match (counts.collect::<Vec<_>>().join(", "), places) {
        (_, 0) => {}
        (objects, _) if objects.is_empty() && charts > 0 => {
            clauses.push(format!("{} changed, but no object", counted(charts, "chart")));
        }
        (objects, _) if objects.is_empty() => clauses.push("No objects changed".to_owned()),
        (objects, 1) => clauses.push(objects),
        (objects, places) => clauses.push(format!("{objects} in {}", counted(places, noun))),
    }
    if restarted > 0 {
        clauses.push(format!("new hashes restart {}", counted(restarted, "workload")));
    }
    let invalid: foldhash::HashSet<_> = report.invalid().map(|(target, id, _)| (target, id)).collect();
    let unread = format!("that no {noun} reads");
    for (count, thing, words) in [
        (invalid.len(), "object", "made invalid"),
        (report.mended().count(), noun, "mended"),
        (failed, noun, "could not be compared"),
        (report.not_rendered().count(), noun, "not rendered"),
        (report.unread.len(), "changed file", &unread),
    ] {
        if count > 0 {
            clauses.push(format!("{} {words}", counted(count, thing)));
        }
    }
    if clauses.is_empty() { "No changes".to_owned() } else { clauses.join("; ") }
}

/// Keeps the first lines of many, and says how many `things` are left out.
fn shortened(mut lines: Vec<Line>, limit: usize, things: &str, detail: Detail) -> Vec<Line> {
    // To hide a line or two would save nothing.
    if let Detail::Short { setting } = detail
        && lines.len() > limit + 2
    {
        let note = format!("… and {} more {things} ({setting} shows them)", lines.len() - limit);
        lines[limit] = Line::new(Mark::Context, lines[limit - 1].depth, note);
        lines.truncate(limit + 1);
    }
    lines
}
