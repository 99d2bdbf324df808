//! Texts in a kustomization that YAML reads otherwise than they were meant.

use krustomize_core::{Cause, Code, Diagnostic};
use krustomize_patch::Differences;
use krustomize_yaml::{Node, Scalar, Sources, Style, Text};

use crate::parser::{Parser, is_spelling};

/// The fields that take any data.
const DATA: [&str; 2] = ["valuesInline", "valuesLocal"];

/// The fields that list paths.
const PATH_LISTS: [&str; 12] = [
    "resources",
    "bases",
    "components",
    "configurations",
    "crds",
    "generators",
    "transformers",
    "validators",
    "patchesStrategicMerge",
    "files",
    "envs",
    "additionalValuesFiles",
];

fn is_among(key: &Text, fields: &[&str]) -> bool {
    fields.iter().any(|field| is_spelling(key, field))
}

/// Refuses entries that have been folded into one.
pub(crate) fn review(node: &Node, sources: &Sources, parser: &Parser) {
    for entry in node.entries().iter().filter(|entry| !is_among(&entry.key, &DATA)) {
        for item in entry.value.items() {
            if is_folded(item, sources) && is_among(&entry.key, &PATH_LISTS) {
                let error = Diagnostic::error(
                    item.span,
                    "the next line is indented too far, so it continues this path",
                );
                parser.error(error.with_code(Code::FoldedEntry).with_help("line up the dashes of the list"));
            }
        }
        review(&entry.value, sources, parser);
    }
    for item in node.items() {
        review(item, sources, parser);
    }
}

/// Whether `item` is a plain scalar that runs on into a line with a dash of its own.
fn is_folded(item: &Node, sources: &Sources) -> bool {
    let plain = item.as_scalar().filter(|scalar| scalar.style == Style::Plain && scalar.text.contains(' '));
    let Some((first, _)) =
        plain.and_then(|scalar| scalar.text.split_once(" - ").or(scalar.text.split_once("\n- ")))
    else {
        return false;
    };
    sources.get(item.span).is_some_and(|source| {
        let rest = source.text().get(item.span.offset()..).unwrap_or_default();
        rest.lines().next().is_some_and(|line| line.trim_end() == first)
    })
}

/// Marks the scalars that kustomize spells anew before it takes them as text: `1.10` becomes `1.1`.
pub fn mark_respelt(config: &mut Node, differences: &Differences) {
    config.rewrite_scalars(&mut |ours, span| {
        let settled = || ours.settled(false, span).ok().flatten().filter(|_| ours.ty.is_number_or_bool());
        let theirs = ours.reprinted(false).or_else(settled).filter(|theirs| theirs.text != ours.text)?;
        let cause = Cause::new(Code::RespeltValue, span, "kustomize reads this as YAML, and rewrites it");
        Some(differences.scalar(ours.clone(), Some(Scalar::string(theirs.text)), span, cause))
    });
}
