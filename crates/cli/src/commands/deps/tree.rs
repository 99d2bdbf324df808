//! `deps --format tree`.

use std::collections::HashSet;

use krustomize_deps::{Dependencies, Dependency, DependencyKind};

use super::View;
use crate::terminal::{BOLD, CYAN, DIM, PLAIN, RED, paint};

/// A line that is still to be printed.
struct Row<'d> {
    dependency: &'d Dependency,
    /// What names it.
    field: &'d str,
    parent: &'d str,
    depth: usize,
    /// What precedes it on its line.
    branch: String,
    /// What precedes the lines below it.
    trunk: String,
}

pub(super) fn render(view: &View) -> Vec<String> {
    let mut lines = Vec::new();
    let mut opened = HashSet::new();
    let root = |(dependency, field)| Row {
        dependency,
        field,
        parent: "",
        depth: 0,
        branch: String::new(),
        trunk: String::new(),
    };
    let mut pending: Vec<Row> = view.roots().map(root).collect();
    pending.reverse();
    while let Some(Row { dependency: one, field, parent, depth, branch, trunk }) = pending.pop() {
        let children: Vec<&Dependency> = view.below(one).collect();
        let why_closed = if one.kind() == DependencyKind::Kustomization && depth > Dependencies::MAX_DEPTH {
            Some("too deep")
        } else if !children.is_empty() && !opened.insert(one.name()) {
            Some("shown above")
        } else {
            None
        };
        lines.push(paint(DIM, branch) + &label(one, field, parent, why_closed));
        if why_closed.is_some() {
            continue;
        }
        for (from_end, child) in children.into_iter().rev().enumerate() {
            let (branch, below) =
                if from_end == 0 { ("└── ", "    ") } else { ("├── ", "│   ") };
            let (branch, trunk) = (format!("{trunk}{branch}"), format!("{trunk}{below}"));
            pending.push(Row {
                dependency: child,
                field: child.field(),
                parent: one.name(),
                depth: depth + 1,
                branch,
                trunk,
            });
        }
    }
    lines
}

/// A kustomization has its whole path, and a file in one the rest of its own.
fn label(one: &Dependency, field: &str, parent: &str, why_closed: Option<&str>) -> String {
    let inside = one
        .name()
        .strip_prefix(parent)
        .and_then(|rest| rest.strip_prefix('/'))
        .filter(|_| !parent.is_empty());
    let name = match one.kind() {
        DependencyKind::Kustomization => paint(BOLD, format!("{}/", one.name())),
        DependencyKind::Directory => paint(PLAIN, format!("{}/", one.name())),
        DependencyKind::Group => {
            paint(BOLD, one.name().strip_prefix(&format!("{parent}: ")).unwrap_or(one.name()))
        }
        DependencyKind::Remote => paint(CYAN, one.name()),
        DependencyKind::Missing => paint(RED, format!("{} (missing)", inside.unwrap_or(one.name()))),
        _ => paint(PLAIN, inside.unwrap_or(one.name())),
    };
    let field = Some(field).filter(|field| !matches!(*field, "" | "resources"));
    let remarks: Vec<&str> = field.into_iter().chain(why_closed).collect();
    if remarks.is_empty() {
        name
    } else {
        format!("{name}  {}", paint(DIM, format!("({})", remarks.join(", "))))
    }
}
