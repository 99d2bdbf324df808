//! Texts in a kustomization that YAML reads otherwise than they were meant.

use krustomize_compat::Code;
use krustomize_patch::{Cause, Differences};
use krustomize_yaml::{Node, Scalar, Sources, Style, Type};

use crate::diagnostic;
use crate::{Diagnostic, Result};

/// The fields that take a number, or any data.
const NOT_TEXT: [&str; 4] = ["count", "index", "valuesInline", "valuesLocal"];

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

fn is_among(key: &str, fields: &[&str]) -> bool {
    fields.iter().any(|field| field.eq_ignore_ascii_case(key))
}

/// Notes each number that stands for a string, and refuses entries that have been folded into one.
pub(super) fn review(node: &Node, sources: &Sources, notices: &mut Vec<Diagnostic>) -> Result<()> {
    if node.as_scalar().is_some_and(|scalar| matches!(scalar.ty, Type::Int | Type::Float)) {
        let note =
            Diagnostic::coded(Code::WholeInput, node.span, "this number is taken as text, as it is written");
        notices.push(note.with_help("put it in quotes").caused_by(diagnostic::Cause::NumberAsText));
    }
    for entry in node.entries().iter().filter(|entry| !is_among(&entry.key, &NOT_TEXT)) {
        let is_folded = |item: &&Node| is_folded(item, sources) && is_among(&entry.key, &PATH_LISTS);
        if let Some(folded) = entry.value.items().iter().find(is_folded) {
            let error = Diagnostic::error(
                folded.span,
                "the next line is indented too far, so it continues this path",
            );
            return Err(error.under(Code::FoldedEntry).with_help("line up the dashes of the list"));
        }
        review(&entry.value, sources, notices)?;
    }
    node.items().iter().try_for_each(|item| review(item, sources, notices))
}

/// Whether `item` is a plain scalar that runs on into a line with a dash of its own.
fn is_folded(item: &Node, sources: &Sources) -> bool {
    let plain = item.as_scalar().filter(|scalar| scalar.style == Style::Plain);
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
pub(crate) fn mark_respelt(config: &mut Node, differences: &Differences) {
    config.rewrite_scalars(&mut |ours, span| {
        let settled = || ours.settled(false, span).ok().flatten().filter(|_| ours.ty.is_number_or_bool());
        let theirs = ours.reprinted(false).or_else(settled).filter(|theirs| theirs.text != ours.text)?;
        let cause = Cause::new(Code::RespeltValue, span, "kustomize reads this as YAML, and spells it anew");
        Some(differences.scalar(ours.clone(), Some(Scalar::string(theirs.text)), span, cause))
    });
}
