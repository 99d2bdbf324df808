//! A report as a unified diff, with a file for each object.

use anstyle::{AnsiColor, Style};
use krustomize_core::Id;
use krustomize_yaml::{Node, to_yaml};
use similar::udiff::UnifiedHunkHeader;
use similar::{ChangeTag, group_diff_ops};

use super::{BOLD, Mark, push_line, versions};
use crate::Report;
use crate::align::align;

const CONTEXT_LINES: usize = 3;

pub(crate) fn unified(report: &Report) -> String {
    let mut out = String::new();
    // `patch` skips what comes before the first file, and the `#` keeps a name from looking like one.
    for remark in remarks(report) {
        push_line(&mut out, Mark::Note.style(), &format!("# {remark}"));
    }
    for comparison in &report.comparisons {
        for object in &comparison.objects {
            push_line(&mut out, BOLD, &header("---", "a", &comparison.name, object.old.as_ref()));
            push_line(&mut out, BOLD, &header("+++", "b", &comparison.name, object.new.as_ref()));
            let [old, new] =
                [&object.old, &object.new].map(|side| side.as_ref().map(to_yaml).unwrap_or_default());
            hunks(&old, &new, &mut out);
        }
    }
    out
}

/// What no object's YAML shows.
fn remarks(report: &Report) -> Vec<String> {
    let mut remarks = Vec::new();
    remarks
        .extend(report.invalid().map(|(target, id, reason)| format!("invalid: {id} in {target}: {reason}")));
    for comparison in &report.comparisons {
        if let Some(chart) = &comparison.chart {
            remarks.push(format!("{} in {}", versions::chart(chart), comparison.name));
        }
    }
    remarks.extend(report.not_rendered().map(|(target, reason)| format!("not rendered: {target}: {reason}")));
    remarks.extend(report.unread.iter().map(|file| format!("read by no {}: {file}", report.noun)));
    remarks.extend(report.mended().map(|target| format!("mended: {target}")));
    remarks
}

fn header(sign: &str, side: &str, place: &str, object: Option<&Node>) -> String {
    let Some(Id { kind, namespace, name, .. }) = object.map(Id::of) else {
        return format!("{sign} /dev/null");
    };
    let parts = [side, place.trim_start_matches('/'), &namespace, &kind, &name];
    format!("{sign} {}.yaml", parts.into_iter().filter(|part| !part.is_empty()).collect::<Vec<_>>().join("/"))
}

fn hunks(old: &str, new: &str, out: &mut String) {
    let [old, new] = [old, new].map(|text| text.split_terminator('\n').collect::<Vec<_>>());
    for hunk in group_diff_ops(align(&old, &new), CONTEXT_LINES) {
        push_line(out, AnsiColor::Cyan.on_default(), &UnifiedHunkHeader::new(&hunk).to_string());
        for change in hunk.iter().flat_map(|step| step.iter_changes(&old, &new)) {
            let style = match change.tag() {
                ChangeTag::Delete => Mark::Removed.style(),
                ChangeTag::Insert => Mark::Added.style(),
                ChangeTag::Equal => Style::new(),
            };
            push_line(out, style, &format!("{}{}", change.tag(), change.value()));
        }
    }
}
