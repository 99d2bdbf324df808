//! The report of `check`, for people and as JSON.

use std::cmp::Reverse;
use std::collections::BTreeMap;
use std::io::{self, Write};

use krustomize_check::{Finding, Report};
use krustomize_core::Severity;
use krustomize_core::text::{escape_json, printable, without_ci_commands};
use krustomize_workspace::check::Fixed;

use crate::report::{Reporter, not_rendered_lines};

/// How many of the kinds that have no schema are named, unless all are asked for.
const KINDS_SHOWN: usize = 3;

pub(super) fn json(report: &impl serde::Serialize, out: &mut impl Write) -> io::Result<()> {
    writeln!(out, "{}", escape_json(&serde_json::to_string_pretty(report)?))
}

pub(super) fn text(
    report: &Report,
    fixed: Option<Fixed>,
    reporter: &Reporter,
    out: &mut impl Write,
) -> io::Result<()> {
    let gap = if reporter.is_human() { "\n" } else { "" };
    for Finding { diagnostic, builds, .. } in report.findings() {
        let note = match &builds[..] {
            [] => None,
            [_] if report.builds() == 1 => None,
            [one] => Some(format!("in the build of {one}")),
            [one, two] => Some(format!("in the builds of {one} and {two}")),
            [one, rest @ ..] => Some(format!("in the builds of {one} and {} others", rest.len())),
        };
        let diagnostic = match note {
            Some(note) => diagnostic.clone().with_note(note),
            None => diagnostic.clone(),
        };
        writeln!(out, "{}{gap}", reporter.render(&diagnostic))?;
    }
    if !reporter.is_human() {
        return Ok(());
    }
    if let Some(Fixed { fields, files, .. }) = fixed {
        writeln!(out, "Replaced {} in {}.", counted(fields, "deprecated field"), counted(files, "file"))?;
    }
    summary(report, reporter.is_verbose(), out)
}

fn summary(report: &Report, verbose: bool, out: &mut impl Write) -> io::Result<()> {
    let (builds, objects) = (counted(report.builds(), "kustomization"), counted(report.objects(), "object"));
    let releases: Vec<&str> = report.releases().into_iter().map(|release| release.name()).collect();
    writeln!(out, "Checked {builds} with {objects} against Kubernetes {}.", releases.join(" and "))?;
    if report.broken() > 0 {
        writeln!(out, "{} did not build.", counted(report.broken(), "kustomization"))?;
    }
    for line in not_rendered_lines("Not checked", report.unchecked(), verbose) {
        writeln!(out, "{}", without_ci_commands(&printable(&line)))?;
    }
    for (kind, what) in report.in_part() {
        writeln!(out, "{}", without_ci_commands(&printable(&format!("Not checked in {kind}: {what}."))))?;
    }
    without_schema(report, verbose, out)?;
    if let Some(older @ 1..) = report.older() {
        writeln!(out, "Not shown: {} that the base has too.", counted(older, "finding"))?;
    }
    let tallies = [Severity::Error, Severity::Warning].map(|severity| tally(report, severity));
    if tallies == [None, None] {
        let scope =
            if report.unchecked().is_empty() && report.broken() == 0 { "" } else { " in what was checked" };
        let new = if report.older().is_some() { "new " } else { "" };
        return writeln!(out, "No {new}errors or warnings{scope}.");
    }
    for tally in tallies.iter().flatten() {
        writeln!(out, "{tally}")?;
    }
    Ok(())
}

fn without_schema(report: &Report, verbose: bool, out: &mut impl Write) -> io::Result<()> {
    let mut kinds: Vec<_> = report.without_schema().collect();
    kinds.sort_by_key(|&(.., count)| Reverse(count));
    let objects = kinds.iter().map(|(.., count)| count).sum();
    if objects == 0 {
        return Ok(());
    }
    writeln!(out, "No schema for {} (`--crd PATH` adds schemas):", counted(objects, "object"))?;
    let shown = if verbose || kinds.len() <= KINDS_SHOWN + 1 { kinds.len() } else { KINDS_SHOWN };
    for (api_version, kind, count) in &kinds[..shown] {
        let line = format!("{count:>6} {kind} ({api_version})");
        writeln!(out, "{}", without_ci_commands(&printable(&line)))?;
    }
    match kinds.len() - shown {
        0 => Ok(()),
        more => writeln!(out, "       and {more} more kinds; `--verbose` lists them"),
    }
}

/// Such as `3 errors: 2 unknown-field, 1 other.`
fn tally(report: &Report, severity: Severity) -> Option<String> {
    let total = Some(report.count(severity)).filter(|&total| total > 0)?;
    let mut codes = BTreeMap::<_, usize>::new();
    for finding in report.findings().iter().filter(|finding| finding.diagnostic.severity() == severity) {
        *codes.entry(finding.diagnostic.code()).or_default() += 1;
    }
    let mut codes = Vec::from_iter(codes);
    codes.sort_by_key(|&(code, count)| (code.is_none(), Reverse(count)));
    let part = |&(code, count): &(Option<krustomize_core::Code>, usize)| {
        format!("{count} {}", code.map_or("other", |code| code.name()))
    };
    let total = counted(total, severity.name());
    Some(match codes[..] {
        [(None, _)] => format!("{total}."),
        _ => format!("{total}: {}.", codes.iter().map(part).collect::<Vec<_>>().join(", ")),
    })
}

fn counted(count: usize, noun: &str) -> String {
    format!("{count} {noun}{}", if count == 1 { "" } else { "s" })
}
