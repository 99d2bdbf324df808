//! An overlay changes the values or the version of a chart that it includes.

use std::sync::{Arc, Mutex};

use krustomize_build::{ChartRenderer, Engine, Reader, Repeats};
use krustomize_core::Result;
use krustomize_kustomization::{HelmChart, Word};
use krustomize_yaml::Node;

use crate::support::{Tree, tree};

/// Notes each render as its release, its version and the values that amendments have added.
#[derive(Debug, Default)]
struct Renders(Mutex<Vec<String>>);

impl ChartRenderer for Renders {
    fn pull(&self, _: &[HelmChart], _: Reader) -> Result<()> {
        Ok(())
    }

    fn render(&self, chart: &HelmChart, _: &Word, reader: Reader) -> Result<Vec<Node>> {
        let values = chart.values.amended.iter().map(|text| String::from_utf8_lossy(&text.content));
        let words =
            [chart.release_name.as_str().into(), chart.version.as_str().into()].into_iter().chain(values);
        let render = words.map(|word| word.trim().to_owned()).collect::<Vec<_>>().join(" | ");
        let object = format!("{{kind: Pod, metadata: {{name: {}}}, render: '{render}'}}", chart.release_name);
        self.0.lock().expect("no test panics with the lock").push(render);
        Ok(reader.loader.objects_in("<chart>".into(), object.into(), Repeats::LastWins)?.objects)
    }
}

fn over_base(files: &str) -> (Tree, Arc<Renders>) {
    let base = "
-- base/k
helmCharts:
- {name: redis, releaseName: cache, repo: 'https://charts.test', version: v1}
- {name: local, releaseName: db}
patches: [{target: {name: cache}, patch: '- {op: add, path: /patched, value: true}'}]";
    let (mut tree, renders) = (tree(&format!("{base}{files}")), Arc::new(Renders::default()));
    tree.options.helm = Some(Arc::clone(&renders) as _);
    (tree, renders)
}

#[test]
fn the_chart_renders_once_and_the_patches_of_its_base_apply() {
    let (tree, renders) = over_base(
        "
-- k
resources: [middle]
components: [component]
helmCharts:
- {releaseName: cache, version: v3, additionalValuesFiles: [e.yaml], valuesInline: {d: null}, valuesFile: c.yaml}
-- middle/k
resources: [../base]
helmCharts: [{releaseName: cache, version: v2, valuesInline: {a: 1}}]
-- component/k
kind: Component
helmCharts: [{releaseName: cache, valuesFile: b.yaml}]
-- component/b.yaml
b: 1
-- c.yaml
c: 1
-- e.yaml
e: 1",
    );
    assert_eq!(tree.json("Pod", "patched"), "true absent");
    let mut renders = renders.0.lock().unwrap().clone();
    renders.sort();
    assert_eq!(renders, ["cache | v3 | a: 1 | b: 1 | c: 1 | d: null | e: 1", "db | "]);
}

#[test]
fn two_overlays_of_one_base_do_not_affect_each_other() {
    let overlay = |name| format!("\n-- {name}/k\nnamePrefix: {name}-\nresources: [../base]");
    let amendment = |name| format!("\nhelmCharts: [{{releaseName: cache, valuesInline: {{{name}: 1}}}}]");
    let files = [overlay("a"), amendment("a"), overlay("b"), overlay("c"), amendment("c")].concat();
    let (tree, _) = over_base(&format!("{files}\n-- k\nresources: [a, b, c]"));
    let expected = r#""cache | v1 | a: 1" "db | " "cache | v1" "db | " "cache | v1 | c: 1" "db | ""#;
    assert_eq!(tree.json("Pod", "render"), expected);

    let engine = Engine::new(tree.files.clone(), tree.options.clone());
    for directory in ["base", "a", "b", "c", "base", "a"] {
        let alone = Engine::new(tree.files.clone(), tree.options.clone()).build(directory).unwrap();
        assert_eq!(engine.build(directory).unwrap().to_yaml(), alone.to_yaml());
    }
}

#[test]
fn the_config_of_a_builtin_generator_can_be_amended() {
    let (tree, _) = over_base(
        "
-- k
resources: [other]
helmCharts: [{releaseName: web, valuesInline: {a: 1}}]
-- other/k
generators: [chart.yaml]
-- other/chart.yaml
{apiVersion: builtin, kind: HelmChartInflationGenerator, metadata: {name: c}, name: web, releaseName: web}",
    );
    assert_eq!(tree.json("Pod", "render"), r#""web |  | a: 1""#);
}

#[test]
fn what_cannot_be_amended_is_an_error() {
    for (entry, cause) in [
        ("releaseName: queue", "the releases are `cache`, `db`"),
        ("releaseName: cach", "did you mean `cache`?"),
        ("releaseName: db, version: v2", "a chart with no `repo` has no other version"),
        ("releaseName: db, namespace: a", "cannot set `namespace`"),
        ("releaseName: db, valuesMerge: replace", "always win"),
        ("releaseName: db, valuesInline: {a: {$patch: delete}}", "does not know `$patch`"),
        ("releaseName: db, valuesFile: absent.yaml", "does not exist"),
    ] {
        let error = over_base(&format!("\n-- k\nresources: [base]\nhelmCharts: [{{{entry}}}]")).0.error();
        assert!(error.contains(cause) && error.contains("--> kustomization.yaml:2:"), "{error}");
    }
}
