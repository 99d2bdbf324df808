//! A report for programs. `docs/reference/json.md` describes the fields.

use krustomize_core::Id;
use krustomize_yaml::Node;
use serde::Serialize;

use super::Totals;
use crate::fields::FieldDiff;
use crate::objects::ObjectDiff;
use crate::{Comparison, Report, Status};

const FORMAT_VERSION: u32 = 1;

#[derive(Serialize)]
struct Document<'r> {
    version: u32,
    summary: Totals,
    kustomizations: Vec<Kustomization<'r>>,
    errors: Vec<Failure<'r>>,
}

#[derive(Serialize)]
struct Kustomization<'r> {
    path: &'r str,
    status: Status,
    objects: Vec<Object<'r>>,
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
    let failures =
        report.0.iter().flat_map(|one| one.errors.iter().map(|message| Failure { path: &one.name, message }));
    let document = Document {
        version: FORMAT_VERSION,
        summary: Totals::of(report),
        kustomizations: report.0.iter().filter(|one| one.is_change()).map(kustomization).collect(),
        errors: failures.collect(),
    };
    // Every key is a string, so this cannot fail.
    krustomize_core::text::escape_json(&serde_json::to_string_pretty(&document).unwrap_or_default()) + "\n"
}

fn kustomization(comparison: &Comparison) -> Kustomization<'_> {
    Kustomization {
        path: &comparison.name,
        status: comparison.status,
        objects: comparison.listed().map(object).collect(),
    }
}

fn object(object: &ObjectDiff) -> Object<'_> {
    Object {
        id: &object.id,
        status: object.status(),
        previous_name: object.previous_name.as_deref(),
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
