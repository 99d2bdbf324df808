//! A report as a unified diff, with a file for each object.

use anstyle::{AnsiColor, Style};
use krustomize_yaml::{Node, to_yaml};
use similar::{ChangeTag, TextDiff};

use super::{BOLD, Mark, printable, push_line};
use crate::Report;
use crate::fields::PATIENCE;
use crate::identity::Id;

pub(crate) fn unified(report: &Report) -> String {
    let mut out = String::new();
    for comparison in &report.0 {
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

fn header(sign: &str, side: &str, place: &str, object: Option<&Node>) -> String {
    let Some(Id { kind, namespace, name, .. }) = object.map(Id::of) else {
        return format!("{sign} /dev/null");
    };
    let parts = [side, place.trim_start_matches('/'), &namespace, &kind, &name];
    printable(&format!(
        "{sign} {}.yaml",
        parts.into_iter().filter(|part| !part.is_empty()).collect::<Vec<_>>().join("/")
    ))
}

fn hunks(old: &str, new: &str, out: &mut String) {
    let diff = TextDiff::configure().timeout(PATIENCE).diff_lines(old, new);
    for hunk in diff.unified_diff().iter_hunks() {
        push_line(out, AnsiColor::Cyan.on_default(), &hunk.header().to_string());
        for change in hunk.iter_changes() {
            let style = match change.tag() {
                ChangeTag::Delete => Mark::Removed.style(),
                ChangeTag::Insert => Mark::Added.style(),
                ChangeTag::Equal => Style::new(),
            };
            push_line(out, style, &format!("{}{}", change.tag(), change.value().trim_end_matches('\n')));
        }
    }
}
