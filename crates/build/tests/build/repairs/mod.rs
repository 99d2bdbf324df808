//! `check --portable` rests on a note for each repair, and none for what kustomize does too.

mod input;
mod json_patches;
mod merges;
mod objects;
mod replacements;

use krustomize_core::Severity;

use crate::support::tree;

const CONFIG: &str = "apiVersion: v1\nkind: ConfigMap\nmetadata: {name: a}\n";
const POD: &str = "apiVersion: v1\nkind: Pod\nmetadata: {name: a}\n";
const NONE: [&str; 0] = [];

/// The notes of a kustomization with these `fields`, whose one resource is `r`.
#[track_caller]
fn notes(fields: &str, resource: &str) -> Vec<String> {
    tree(&format!("\n-- k\nresources: [r]\n{fields}\n-- r\n{resource}")).codes(Severity::Note)
}

fn patch(kind: &str, body: &str) -> String {
    format!("patches: [patch: '{{apiVersion: v1, kind: {kind}, metadata: {{name: a}}, {body}}}']")
}

fn over(fields: &str, objects: &str) -> crate::support::Tree {
    tree(&format!("\n-- k\nresources: [a.yaml]\n{fields}\n-- a.yaml\n{objects}"))
}

const WIDGET: &str =
    "{apiVersion: example.com/v1, kind: Widget, metadata: {name: w}, spec: {hosts: [a, b], host: {}}}";

fn json_patch(operation: &str) -> String {
    format!("patches: [{{target: {{kind: Widget}}, patch: \"- {operation}\"}}]")
}

fn replacement(source: &str, path: &str, options: &str) -> String {
    format!(
        "replacements: [{{{source}, targets: [{{select: {{name: a}}, fieldPaths: ['{path}'], options: {{{options}}}}}]}}]"
    )
}

fn patch_file(operations: &str) -> String {
    format!("patches: [{{target: {{name: a}}, path: p}}]\n-- p\n{operations}")
}
