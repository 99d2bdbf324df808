//! Prints a report. The terminal and Markdown forms share their sections and lines.

mod json;
mod lines;
mod markdown;
mod sections;
mod unified;

use std::fmt::Write;

use anstyle::{AnsiColor, Style};
use krustomize_core::text::{printable_line, without_ci_commands};

pub(crate) use self::json::json;
use self::lines::{Line, Mark};
pub(crate) use self::markdown::markdown;
pub(crate) use self::unified::unified;
use crate::{Comparison, Detail, Report, Status};

const BOLD: Style = Style::new().bold();

pub(crate) fn terminal(report: &Report, detail: Detail) -> String {
    let mut out = String::new();
    for section in sections::of(report, detail) {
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
            Self::Note => AnsiColor::Yellow.on_default(),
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
            report.0.iter().flat_map(Comparison::listed).filter(|one| one.status() == status).count()
        };
        let restarted = |comparison: &Comparison| {
            let workloads = comparison.objects.iter().flat_map(|object| &object.restarts);
            workloads.map(ToString::to_string).collect::<foldhash::HashSet<_>>().len()
        };
        Self {
            removed: count(Status::Removed),
            added: count(Status::Added),
            changed: count(Status::Changed),
            restarted: report.0.iter().map(restarted).sum(),
            failed: report.0.iter().filter(|one| one.has_failed()).count(),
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
    let mut clauses = Vec::new();
    match (counts.collect::<Vec<_>>().join(", "), report.0.len() - failed) {
        (_, 0) if failed > 0 => {}
        (_, 0) => clauses.push("No changes".to_owned()),
        (objects, _) if objects.is_empty() => clauses.push("No objects changed".to_owned()),
        (objects, 1) => clauses.push(objects),
        (objects, places) => clauses.push(format!("{objects} in {places} kustomizations")),
    }
    if restarted > 0 {
        clauses.push(format!("new hashes restart {}", counted(restarted, "workload")));
    }
    if failed > 0 {
        clauses.push(format!("{} could not be compared", counted(failed, "kustomization")));
    }
    clauses.join("; ")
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
