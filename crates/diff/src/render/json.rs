//! A report for programs. `docs/reference/json.md` describes the fields.

use krustomize_core::Id;
use krustomize_yaml::Node;
use serde::Serialize;

use super::Totals;
use crate::comparison::ChartChange;
use crate::fields::FieldDiff;
use crate::objects::ObjectDiff;
use crate::risk::{Fate, RiskKind};
use crate::{Comparison, Report, Status};

const FORMAT_VERSION: u32 = 1;

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct Document<'r> {
    version: u32,
    summary: Totals,
    kustomizations: Vec<Kustomization<'r>>,
    errors: Vec<Failure<'r>>,
    not_rendered: Vec<NotRendered<'r>>,
    mended: Vec<&'r str>,
    unread: &'r [String],
    invalid: Vec<Invalid<'r>>,
}

#[derive(Serialize)]
struct Kustomization<'r> {
    path: &'r str,
    status: Status,
    #[serde(skip_serializing_if = "Option::is_none")]
    cluster: Option<&'r str>,
    #[serde(skip_serializing_if = "Option::is_none")]
    chart: Option<&'r ChartChange>,
    objects: Vec<Object<'r>>,
}

#[derive(Serialize)]
struct NotRendered<'r> {
    path: &'r str,
    reason: &'r str,
}

#[derive(Serialize)]
struct Invalid<'r> {
    path: &'r str,
    #[serde(flatten)]
    id: &'r Id,
    reason: &'r str,
}

#[derive(Serialize)]
struct Failure<'r> {
    path: &'r str,
    message: &'r str,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct Object<'r> {
    #[serde(flatten)]
    id: &'r Id,
    status: Status,
    #[serde(skip_serializing_if = "Option::is_none")]
    previous_name: Option<&'r str>,
    #[serde(skip_serializing_if = "Option::is_none")]
    moved_to: Option<&'r str>,
    #[serde(skip_serializing_if = "Option::is_none")]
    moved_from: Option<&'r str>,
    risks: Vec<RiskKind>,
    fields: Vec<Field<'r>>,
    restarts: &'r [Id],
    also_renamed_in: &'r [Id],
    #[serde(skip_serializing_if = "Option::is_none")]
    object: Option<&'r Node>,
}

#[derive(Serialize)]
struct Field<'r> {
    path: &'r str,
    status: &'static str,
    #[serde(skip_serializing_if = "Option::is_none")]
    old: Option<&'r Node>,
    #[serde(skip_serializing_if = "Option::is_none")]
    new: Option<&'r Node>,
}

pub(crate) fn json(report: &Report) -> String {
    let failures = report
        .comparisons
        .iter()
        .flat_map(|one| one.errors().iter().map(|message| Failure { path: &one.name, message }));
    let document = Document {
        version: FORMAT_VERSION,
        summary: Totals::of(report),
        kustomizations: report.comparisons.iter().filter(|one| one.differs()).map(kustomization).collect(),
        errors: failures.collect(),
        not_rendered: report.not_rendered().map(|(path, reason)| NotRendered { path, reason }).collect(),
        mended: report.mended().collect(),
        unread: &report.unread,
        invalid: report.invalid().map(|(path, id, reason)| Invalid { path, id, reason }).collect(),
    };
    // Every key is a string, so this cannot fail.
    krustomize_core::text::escape_json(&serde_json::to_string_pretty(&document).unwrap_or_default()) + "\n"
}

fn kustomization(comparison: &Comparison) -> Kustomization<'_> {
    Kustomization {
        path: &comparison.name,
        status: comparison.status,
        cluster: comparison.cluster.as_deref(),
        chart: comparison.chart.as_ref(),
        objects: comparison.listed().map(object).collect(),
    }
}

fn object(object: &ObjectDiff) -> Object<'_> {
    let mut risks: Vec<_> = object.risks.iter().map(|risk| risk.kind).collect();
    // The workloads that only follow its hash are not listed, so it answers for them.
    if !object.restarts.is_empty() {
        risks.push(RiskKind::Restart);
    }
    risks.dedup();
    let (moved_to, moved_from) = match &object.fate {
        Some(Fate::MovedTo(target)) => (Some(target.as_str()), None),
        Some(Fate::MovedFrom { target, .. }) => (None, Some(target.as_str())),
        Some(Fate::Kept(_)) | None => (None, None),
    };
    Object {
        id: &object.id,
        status: object.status(),
        previous_name: object.previous_name.as_deref(),
        moved_to,
        moved_from,
        risks,
        fields: object.fields.iter().map(field).collect(),
        restarts: &object.restarts,
        also_renamed_in: &object.referrers,
        object: object.old.as_ref().xor(object.new.as_ref()),
    }
}

fn field(field: &FieldDiff) -> Field<'_> {
    let (old, new) = (field.old.as_ref(), field.new.as_ref());
    let status = match Status::of(old, new) {
        Status::Removed => "removed",
        Status::Added => "added",
        Status::Changed if field.reordered => "reordered",
        Status::Changed => "changed",
    };
    Field { path: &field.path, status, old, new }
}
