//! What a report could not compare, so that none of it passes for unchanged.

use std::collections::BTreeMap;

use super::lines::{Line, Mark};
use super::{Section, shortened};
use crate::{Detail, Report};

/// How many targets or files of a long list are named.
const NAMED: usize = 8;

pub(super) fn of(report: &Report, detail: Detail) -> Vec<Section> {
    let targets = format!("{}s", report.noun);
    let list = |mark, names: Vec<&str>, things: &str| {
        shortened(names.into_iter().map(|name| Line::new(mark, 0, name)).collect(), NAMED, things, detail)
    };
    let mut sections = Vec::new();

    // A fault in a base fails all of its overlays alike.
    let failed = report.comparisons.iter().filter(|one| one.has_failed());
    for (errors, names) in grouped(failed.map(|one| (one.name(), one.errors()))) {
        let mut lines = list(Mark::Failed, names, &targets);
        lines.extend(errors.iter().map(|error| Line::new(Mark::Note, 1, error)));
        sections.push(Section::titled(Mark::Failed, "Failed to build", lines));
    }

    let mut lines = Vec::new();
    for (reason, names) in grouped(report.not_rendered()) {
        lines.extend(list(Mark::Unknown, names, &targets));
        lines.push(Line::new(Mark::Note, 1, reason));
    }
    sections.push(Section::titled(Mark::Unknown, "Not rendered", lines));

    let unread = list(Mark::Unknown, report.unread.iter().map(String::as_str).collect(), "files");
    sections.push(Section::titled(Mark::Unknown, format!("Changed, but read by no {}", report.noun), unread));

    let mended = list(Mark::Added, report.mended().collect(), &targets);
    sections.push(Section::titled(Mark::Added, "Mended: failed before the change, and renders now", mended));
    sections
}

fn grouped<'r, Why: Ord>(targets: impl Iterator<Item = (&'r str, Why)>) -> BTreeMap<Why, Vec<&'r str>> {
    let mut groups: BTreeMap<Why, Vec<&str>> = BTreeMap::new();
    for (name, why) in targets {
        groups.entry(why).or_default().push(name);
    }
    groups
}
