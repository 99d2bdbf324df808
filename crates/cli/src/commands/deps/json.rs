//! `deps --format json`.

use krustomize_core::Place;
use krustomize_deps::{Dependency, DependencyKind};
use serde::Serialize;

use super::View;

#[derive(Serialize)]
pub(super) struct Report<'d> {
    version: u32,
    roots: Vec<&'d str>,
    dependencies: Vec<Entry<'d>>,
}

#[derive(Serialize)]
struct Entry<'d> {
    path: &'d str,
    kind: DependencyKind,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    reads: Vec<Read<'d>>,
}

#[derive(Serialize)]
struct Read<'d> {
    path: &'d str,
    field: Option<&'d str>,
    place: Option<&'d Place>,
}

impl<'d> Report<'d> {
    pub(super) fn of(view: &View<'d>) -> Self {
        let read = |child: &'d Dependency| Read {
            path: child.name(),
            field: Some(child.field()).filter(|field| !field.is_empty()),
            place: child.place(),
        };
        let entry = |one: &'d Dependency| Entry {
            path: one.name(),
            kind: one.kind(),
            reads: view.below(one).map(read).collect(),
        };
        Self {
            version: 1,
            roots: view.dependencies.roots().iter().map(Dependency::name).collect(),
            dependencies: view.all().map(entry).collect(),
        }
    }
}
