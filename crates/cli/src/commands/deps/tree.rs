//! `deps --format tree`.

use std::collections::HashSet;

use krustomize_build::{Dependency, DependencyKind};

use super::View;
use crate::terminal::{BOLD, CYAN, DIM, PLAIN, RED, paint};

pub(super) fn render(view: &View) -> Vec<String> {
    let mut lines = Vec::new();
    let mut opened = HashSet::new();
    // Each with its parent's name, what precedes it on its line, and what precedes the lines below it.
    let mut pending: Vec<_> = view.roots().map(|root| (root, "", String::new(), String::new())).collect();
    pending.reverse();
    while let Some((one, parent, branch, trunk)) = pending.pop() {
        let children: Vec<&Dependency> = view.below(one).collect();
        let repeated = !children.is_empty() && !opened.insert(one.name());
        lines.push(paint(DIM, branch) + &label(one, parent, repeated));
        for (from_end, child) in children.into_iter().rev().enumerate().filter(|_| !repeated) {
            let (branch, below) =
                if from_end == 0 { ("└── ", "    ") } else { ("├── ", "│   ") };
            pending.push((child, one.name(), format!("{trunk}{branch}"), format!("{trunk}{below}")));
        }
    }
    lines
}

/// A kustomization has its whole path, and a file in one the rest of its own.
fn label(one: &Dependency, parent: &str, repeated: bool) -> String {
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
    let field = Some(one.field()).filter(|field| !matches!(*field, "" | "resources"));
    let remarks: Vec<&str> = field.into_iter().chain(repeated.then_some("shown above")).collect();
    if remarks.is_empty() {
        name
    } else {
        format!("{name}  {}", paint(DIM, format!("({})", remarks.join(", "))))
    }
}
