//! How often a build calls its charts and plugins.

use std::sync::{Arc, Mutex};

use krustomize_build::{ChartRenderer, PluginOutput, PluginRunner, Reader, Repeats};
use krustomize_core::Result;
use krustomize_kustomization::{HelmChart, Word};
use krustomize_yaml::{Node, to_yaml};

use crate::support::{Tree, tree};

const CRD: &str = "
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: {name: widgets.example.com}
spec:
  group: example.com
  names: {kind: Widget}
  versions:
  - name: v1
    schema:
      openAPIV3Schema:
        properties:
          spec:
            properties:
              parts: {type: array, x-kubernetes-list-map-keys: [name]}
";

/// A patch whose result shows whether the CRD was known.
const PATCHED_WIDGET: &str = "
-- app/k
resources: [widget.yaml]
patches: [{target: {kind: Widget}, patch: '{kind: Widget, metadata: {name: w}, spec: {parts: [{name: b}]}}'}]
-- app/widget.yaml
{apiVersion: example.com/v1, kind: Widget, metadata: {name: w}, spec: {parts: [{name: a}]}}";
const MERGED: &str = r#"[{"name":"b"},{"name":"a"}]"#;
const REPLACED: &str = r#"[{"name":"b"}]"#;

/// Notes the name of each chart and plugin that is called. One called `crd` prints the CRD.
#[derive(Debug, Default)]
struct Counter(Mutex<Vec<String>>);

impl Counter {
    fn call(&self, name: &str) -> Vec<u8> {
        let mut calls = self.0.lock().expect("no test panics with the lock");
        calls.push(name.to_owned());
        let other = format!(
            "{{apiVersion: v1, kind: ConfigMap, metadata: {{name: {name}}}, data: {{call: c{}}}}}",
            calls.len()
        );
        if name == "crd" { CRD.into() } else { other.into() }
    }
}

impl ChartRenderer for Counter {
    fn pull(&self, _: &[HelmChart], _: Reader) -> Result<()> {
        Ok(())
    }

    fn render(&self, chart: &HelmChart, _: &Word, reader: Reader) -> Result<Vec<Node>> {
        Ok(reader.loader.objects_in("<chart>".into(), self.call(&chart.name), Repeats::LastWins)?.objects)
    }
}

impl PluginRunner for Counter {
    fn run(&self, config: &Node, objects: Option<&[Node]>, _: Reader) -> Result<PluginOutput> {
        let name = config.text_at(&["metadata", "name"]).unwrap_or_default();
        let generated = self.call(name);
        let unchanged =
            |objects: &[Node]| objects.iter().map(to_yaml).collect::<Vec<_>>().join("---\n").into();
        Ok(PluginOutput { name: name.to_owned(), stdout: objects.map_or(generated, unchanged) })
    }
}

fn plugin(name: &str) -> String {
    format!("'{{apiVersion: example.com/v1, kind: Plugin, metadata: {{name: {name}}}}}'")
}

/// The value at `path` in the objects of `kind`, and the calls that one build makes, sorted.
fn build(mut tree: Tree, kind: &str, path: &str) -> (String, Vec<String>) {
    let counter = Arc::new(Counter::default());
    tree.options.helm = Some(Arc::clone(&counter) as _);
    tree.options.plugins = Some(Arc::clone(&counter) as _);
    let value = tree.json(kind, path);
    let mut calls = counter.0.lock().expect("no test panics with the lock").clone();
    calls.sort();
    (value, calls)
}

#[test]
fn none_runs_twice_wherever_a_crd_comes_from() {
    let (generator, transformer, validator) =
        (plugin("generator"), plugin("transformer"), plugin("validator"));
    let others = format!("generators: [{generator}]\nhelmCharts: [{{name: chart}}]");
    let later = format!("transformers: [{transformer}]\nvalidators: [{validator}]");
    for (source, is_program) in [
        ("resources: [crd.yaml]".to_owned(), false),
        ("helmCharts: [{name: crd}]".to_owned(), true),
        (format!("generators: [{}]", plugin("crd")), true),
    ] {
        for (steps, step_calls) in [("", &[][..]), (&*later, &["transformer", "validator"])] {
            let text = format!(
                "\n-- k\nresources: [app, operator]\n{others}\n{steps}\n-- operator/k\n{source}{PATCHED_WIDGET}"
            );
            let (parts, calls) = build(tree(&text).with("operator/crd.yaml", CRD), "Widget", "spec.parts");
            let mut expected = [&["chart", "generator"], step_calls].concat();
            if is_program {
                expected.insert(1, "crd");
            }
            assert_eq!(
                (parts.as_str(), calls),
                (MERGED, expected.into_iter().map(String::from).collect()),
                "{text}"
            );
        }
    }
}

#[test]
fn none_runs_twice_because_a_later_base_has_a_schema() {
    let text = format!(
        "
-- k
resources: [first, second]
-- first/k
helmCharts: [{{name: chart}}]
generators: [{}]
transformers: [{}]
-- second/k
openapi: {{path: schema.json}}
resources: []
-- second/schema.json
{{}}",
        plugin("generator"),
        plugin("transformer")
    );
    assert_eq!(build(tree(&text), "ConfigMap", "kind").1, ["chart", "generator", "transformer"]);
}

#[test]
fn a_generator_of_a_base_that_is_included_twice_answers_for_each() {
    let text = format!(
        "
-- k
resources: [a, b]
transformers: [{}]
-- a/k
{{resources: [../base], namePrefix: a-}}
-- b/k
{{resources: [../base], namePrefix: b-}}
-- base/k
generators: [{}]",
        plugin("transformer"),
        plugin("password")
    );
    let (values, calls) = build(tree(&text), "ConfigMap", "data.call");
    assert_eq!(calls, ["password", "password", "transformer"]);
    assert!(values.contains("c1") && values.contains("c2"), "{values}");
}

#[test]
fn the_crd_that_counts_is_the_one_in_the_output() {
    let keys =
        "/spec/versions/0/schema/openAPIV3Schema/properties/spec/properties/parts/x-kubernetes-list-map-keys";
    let target = "target: {kind: CustomResourceDefinition}";
    for (patch, parts) in [
        (format!("{{{target}, patch: '[{{op: add, path: /spec/conversion, value: {{}}}}]'}}"), MERGED),
        (format!("{{{target}, patch: '[{{op: remove, path: {keys}}}]'}}"), REPLACED),
        (format!("{{{target}, patch: '{{kind: Any, metadata: {{name: any}}, $patch: delete}}'}}"), REPLACED),
    ] {
        let text = format!(
            "\n-- k\nresources: [app, crd.yaml]\npatches: [{patch}]\ngenerators: [{}]{PATCHED_WIDGET}",
            plugin("one")
        );
        assert_eq!(
            build(tree(&text).with("crd.yaml", CRD), "Widget", "spec.parts"),
            (parts.into(), vec!["one".into()]),
            "{patch}"
        );
    }
}

#[test]
fn builds_with_and_without_a_crd_do_not_share_a_base() {
    let text = format!(
        "\n-- with/k\nresources: [../app, crd.yaml]\n-- without/k\nresources: [../app]{PATCHED_WIDGET}"
    );
    let tree = tree(&text).with("with/crd.yaml", CRD);
    for order in [["with", "without"], ["without", "with"]] {
        let engine = krustomize_build::Engine::new(tree.files.clone(), tree.options.clone());
        for directory in order {
            let yaml = engine.build(directory).expect("it builds").to_yaml();
            assert_eq!(yaml.contains("name: a\n"), directory == "with", "{directory}");
        }
    }
}
