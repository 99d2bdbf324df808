//! `deps --format dot` and `--format mermaid`.

use std::collections::{HashMap, HashSet};

use krustomize_core::text::printable;
use krustomize_deps::{Dependency, DependencyKind};

use super::View;

/// Nodes go by their index, so that a path is only ever a label.
pub(super) struct Graph<'d> {
    nodes: Vec<&'d Dependency>,
    /// From, to, and the field unless it is `resources`.
    edges: Vec<(usize, usize, Option<&'d str>)>,
}

impl<'d> Graph<'d> {
    pub(super) fn of(view: &View<'d>) -> Self {
        let nodes: Vec<&Dependency> = view.all().collect();
        let places: HashMap<&str, usize> =
            nodes.iter().enumerate().map(|(at, node)| (node.name(), at)).collect();
        let mut edges = Vec::new();
        for (from, node) in nodes.iter().enumerate() {
            edges.extend(view.below(node).filter_map(|child| {
                let field = Some(child.field()).filter(|field| !matches!(*field, "" | "resources"));
                Some((from, *places.get(child.name())?, field))
            }));
        }
        let mut seen = HashSet::new();
        edges.retain(|edge| seen.insert(*edge));
        Self { nodes, edges }
    }

    pub(super) fn dot(&self) -> Vec<String> {
        let node = |(at, node): (usize, &&Dependency)| {
            let label =
                printable(node.name()).replace('\\', "\\\\").replace('"', "\\\"").replace('&', "&amp;");
            let look = match node.kind() {
                DependencyKind::Kustomization | DependencyKind::Directory | DependencyKind::Group => {
                    "shape=folder"
                }
                DependencyKind::Remote => "shape=box, style=rounded",
                DependencyKind::Missing => "shape=note, style=dashed, color=red",
                _ => "shape=note",
            };
            format!("  n{at} [label=\"{label}\", {look}];")
        };
        let edge = |(from, to, field): &(usize, usize, Option<&str>)| {
            format!(
                "  n{from} -> n{to}{};",
                field.map(|field| format!(" [label=\"{field}\"]")).unwrap_or_default()
            )
        };
        let body = self.nodes.iter().enumerate().map(node).chain(self.edges.iter().map(edge));
        ["digraph deps {".to_owned(), "  rankdir=LR;".to_owned()]
            .into_iter()
            .chain(body)
            .chain(["}".to_owned()])
            .collect()
    }

    pub(super) fn mermaid(&self) -> Vec<String> {
        let node = |(at, node): (usize, &&Dependency)| {
            // A label may hold HTML and Markdown, so all but the plainest characters become entities.
            let escaped = |c: char| {
                if c.is_alphanumeric() || "/.-".contains(c) {
                    c.to_string()
                } else {
                    format!("#{};", u32::from(c))
                }
            };
            let label: String = printable(node.name()).chars().map(escaped).collect();
            match node.kind() {
                DependencyKind::Kustomization | DependencyKind::Directory | DependencyKind::Group => {
                    format!("  n{at}[[\"{label}\"]]")
                }
                DependencyKind::Remote => format!("  n{at}([\"{label}\"])"),
                DependencyKind::Missing => format!("  n{at}[\"{label} (missing)\"]"),
                _ => format!("  n{at}[\"{label}\"]"),
            }
        };
        let edge = |(from, to, field): &(usize, usize, Option<&str>)| {
            format!("  n{from} -->{} n{to}", field.map(|field| format!("|{field}|")).unwrap_or_default())
        };
        let body = self.nodes.iter().enumerate().map(node).chain(self.edges.iter().map(edge));
        std::iter::once("flowchart LR".to_owned()).chain(body).collect()
    }
}
