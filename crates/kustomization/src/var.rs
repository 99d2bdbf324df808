//! `vars`.

use krustomize_core::{Id, join_api_version, split_api_version};

use crate::{Fields, Word};

/// An entry of `vars`.
#[derive(Clone, Debug)]
pub struct Var {
    /// What stands in `$(…)`.
    pub name: Word,
    /// `objref`: the object that has the value.
    pub object: Id,
    /// `fieldref.fieldPath`, which by default is the object's name.
    pub path: Word,
}

impl Var {
    pub(crate) fn read(fields: &mut Fields) -> Self {
        let object = fields.map("objref", read_object).unwrap_or_default();
        let path = fields.map("fieldref", |field| field.word("fieldPath")).and_then(Word::non_empty);
        Self {
            name: fields.word("name"),
            object,
            path: path.unwrap_or(Word::new("metadata.name", fields.span)),
        }
    }
}

fn read_object(fields: &mut Fields) -> Id {
    let (gvk, api_version) = (fields.gvk(), fields.word("apiVersion"));
    let (group, version) =
        if api_version.is_empty() { (&*gvk.group, &*gvk.version) } else { split_api_version(&api_version) };
    Id {
        api_version: join_api_version(group, version),
        kind: gvk.kind,
        name: fields.word("name").text,
        namespace: fields.word("namespace").text,
    }
}
