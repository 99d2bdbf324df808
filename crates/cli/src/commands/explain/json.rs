//! `explain --format json`.

use krustomize_build::{Blame, Change, Field, History, Step};
use krustomize_core::Id;
use krustomize_workspace::explain::Answer;
use krustomize_yaml::Node;
use serde::Serialize;

#[derive(Serialize)]
pub(super) struct Report<'a> {
    version: u32,
    objects: Vec<Object<'a>>,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct Object<'a> {
    #[serde(flatten)]
    name: Name<'a>,
    earlier_names: Vec<Name<'a>>,
    source: &'a Blame,
    changed_by: Vec<Step>,
    deleted_by: Option<&'a Blame>,
    #[serde(flatten)]
    detail: Option<Detail<'a>>,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct Name<'a> {
    api_version: &'a str,
    kind: &'a str,
    namespace: Option<&'a str>,
    name: &'a str,
}

impl<'a> From<&'a Id> for Name<'a> {
    fn from(id: &'a Id) -> Self {
        Self { api_version: &id.api_version, kind: &id.kind, namespace: id.namespace(), name: &id.name }
    }
}

#[derive(Serialize)]
#[serde(untagged)]
enum Detail<'a> {
    Object { lines: Vec<Line<'a>>, deletions: Vec<At<'a>> },
    Fields { fields: Vec<FieldHistory<'a>> },
}

#[derive(Serialize)]
struct Line<'a> {
    text: &'a str,
    #[serde(flatten)]
    blame: Option<&'a Blame>,
}

/// A value at a path. `deleted` tells a deletion from a null.
#[derive(Serialize)]
struct At<'a> {
    path: &'a str,
    value: Option<&'a Node>,
    deleted: bool,
    #[serde(flatten)]
    blame: Option<&'a Blame>,
}

#[derive(Serialize)]
struct FieldHistory<'a> {
    #[serde(flatten)]
    result: At<'a>,
    changes: Vec<At<'a>>,
}

pub(super) fn render<'a>(answers: &'a [(&History, Answer)]) -> Report<'a> {
    let object = |(history, answer): &'a (&History, Answer)| Object {
        name: history.name().into(),
        earlier_names: history.earlier_names().iter().map(Name::from).collect(),
        source: history.source(),
        changed_by: history.steps(),
        deleted_by: history.deletion(),
        detail: match answer {
            Answer::Summary => None,
            Answer::Object { lines, deletions } => Some(Detail::Object {
                lines: lines
                    .iter()
                    .map(|line| Line { text: &line.text, blame: line.blame.as_ref() })
                    .collect(),
                deletions: deletions.iter().map(change).collect(),
            }),
            Answer::Fields(fields) => Some(Detail::Fields { fields: fields.iter().map(field).collect() }),
        },
    };
    Report { version: 1, objects: answers.iter().map(object).collect() }
}

fn change(Change { path, blame, value, .. }: &Change) -> At<'_> {
    At { path, value: value.as_ref(), deleted: value.is_none(), blame: Some(blame) }
}

fn field(Field { path, value, changes, .. }: &Field) -> FieldHistory<'_> {
    let result = At { path, value: value.as_ref(), deleted: value.is_none(), blame: None };
    FieldHistory { result, changes: changes.iter().map(change).collect() }
}
