//! Each correction: the right result with its warning, and its neighbours that stay kustomize's bytes.
//!
//! With `KUSTOMIZE` set to the program, each tree is also built with that, to show that a warning
//! comes exactly where the outputs differ.

mod consequences;
mod labels;
mod lists;
mod messages;
mod objects;
mod references;
mod replacements;
mod values;

use krustomize_core::{Class, Code};

use crate::support::{Tree, tree};

impl Tree {
    fn corrections(&self) -> Vec<Code> {
        let diagnostics = self.result().expect("the build should succeed").1;
        let mut codes: Vec<Code> = diagnostics.iter().filter_map(|diagnostic| diagnostic.code()).collect();
        codes.retain(|code| code.class() == Class::Correction);
        codes.dedup();
        codes
    }

    /// Checks the value at `path`, written with single quotes, and that only `code` warns.
    #[track_caller]
    pub(crate) fn is_corrected(&self, code: Code, (kind, path): (&str, &str), value: &str) {
        assert_eq!(self.json(kind, path).replace('"', "'"), value);
        assert_eq!(self.corrections(), [code]);
        if let Some(theirs) = self.in_kustomize() {
            assert!(theirs.expect("kustomize should succeed") != self.yaml(), "kustomize prints the same");
        }
    }

    /// Checks the value at `path`, and that there is nothing to correct.
    #[track_caller]
    pub(crate) fn is_same(&self, (kind, path): (&str, &str), value: &str) {
        assert_eq!(self.json(kind, path).replace('"', "'"), value);
        assert_eq!(self.corrections(), []);
        if let Some(theirs) = self.in_kustomize() {
            assert_eq!(theirs.expect("kustomize should succeed"), self.yaml());
        }
    }
}

/// A kustomization with these `fields` over these objects.
fn over(fields: &str, objects: &[&str]) -> Tree {
    tree(&format!("\n-- k\nresources: [a.yaml]\n{fields}\n-- a.yaml\n{}", objects.join("\n---\n")))
}

/// An object in flow style. `kind` may have its `apiVersion` before it, and `name` more metadata after it.
fn object(kind: &str, name: &str, fields: &str) -> String {
    let (api_version, kind) = kind.split_once(' ').unwrap_or(("v1", kind));
    format!("{{apiVersion: {api_version}, kind: {kind}, metadata: {{name: {name}}}, {fields}}}")
}

/// Gives `Widget` a scope, a keyed list and two typed fields.
fn widget_crd(scope: &str) -> String {
    let fields =
        "{list: {x-kubernetes-list-map-keys: [id]}, size: {type: integer}, tag: {type: string}, hosts: {}}";
    let version = format!(
        "{{name: v1, schema: {{openAPIV3Schema: {{properties: {{spec: {{properties: {fields}}}}}}}}}}}"
    );
    let spec = format!(
        "spec: {{group: example.com, names: {{kind: Widget}}, scope: {scope}, versions: [{version}]}}"
    );
    object("apiextensions.k8s.io/v1 CustomResourceDefinition", "widgets.example.com", &spec)
}
