//! The risks of a report, gravest first, as the terminal and Markdown tell them.

use foldhash::{HashMap, HashSet};
use krustomize_core::Id;

use super::{counted, some_of};
use crate::risk::{Risk, RiskKind};
use crate::{Detail, Report};

/// How many objects are named for each kind of risk but data loss.
const NAMED: usize = 20;

pub(super) struct Entry {
    pub(super) kind: RiskKind,
    /// What follows the kind's label.
    pub(super) text: String,
}

impl RiskKind {
    pub(super) fn label(self) -> &'static str {
        match self {
            Self::DataLoss => "data loss",
            Self::Deleted => "deleted",
            Self::Immutable => "immutable",
            Self::Rbac => "wider access",
            Self::Restart => "restart",
        }
    }
}

/// One risk of one object, in all the targets that have it.
struct Finding<'r> {
    id: &'r Id,
    risk: &'r Risk,
    targets: Vec<&'r str>,
}

/// `quote` makes the user's text safe for the format.
pub(super) fn of(report: &Report, detail: Detail, quote: fn(&str) -> String) -> Vec<Entry> {
    let has_places = report.comparisons.len() > 1;
    let told = |finding: &Finding| {
        let Finding { id, risk, targets } = finding;
        let mut parts = vec![quote(&id.to_string())];
        if has_places {
            let detail = if risk.kind == RiskKind::DataLoss { Detail::Full } else { detail };
            parts.push(format!("in {}", some_of(targets, ", ", detail, |target| quote(target))));
        }
        parts.push(risk.reason.to_owned());
        parts.push(some_of(&risk.details, "; ", detail, |text| quote(text)));
        parts.retain(|part| !part.is_empty());
        parts.join(" ")
    };
    let mut entries = Vec::new();
    for findings in findings(report).chunk_by(|a, b| a.risk.kind == b.risk.kind) {
        let kind = findings[0].risk.kind;
        let entry = |text| Entry { kind, text };
        match detail {
            Detail::Short { .. } if kind == RiskKind::Restart => {
                entries.push(entry(some_of(findings, "; ", detail, told)));
            }
            Detail::Short { .. } if kind != RiskKind::DataLoss && findings.len() > NAMED + 1 => {
                entries.extend(findings[..NAMED].iter().map(told).map(entry));
                entries.push(entry(format!("and {}", counted(findings.len() - NAMED, "more object"))));
            }
            _ => entries.extend(findings.iter().map(told).map(entry)),
        }
    }
    entries
}

fn findings(report: &Report) -> Vec<Finding<'_>> {
    let mut findings: Vec<Finding> = Vec::new();
    let mut places = HashMap::default();
    for comparison in &report.comparisons {
        let told_by_hash: HashSet<&Id> =
            comparison.objects.iter().flat_map(|object| &object.restarts).collect();
        for object in &comparison.objects {
            let is_news = |risk: &&Risk| match risk.kind {
                RiskKind::Deleted => object.risks.iter().all(|risk| risk.kind != RiskKind::DataLoss),
                RiskKind::Restart => !told_by_hash.contains(&object.id),
                _ => true,
            };
            for risk in object.risks.iter().filter(is_news) {
                let at = *places.entry((&object.id, risk)).or_insert_with(|| {
                    findings.push(Finding { id: &object.id, risk, targets: Vec::new() });
                    findings.len() - 1
                });
                findings[at].targets.push(&comparison.name);
            }
        }
    }
    findings.sort_by_key(|finding| finding.risk.kind);
    findings
}
