//! `*` and `**` in the paths of a kustomization.

use krustomize_build::LoadRestrictor;
use krustomize_core::Severity;

use crate::support::{Tree, tree};

/// A kustomization with `fields` that keeps the order of its objects. Each of `files` holds a Pod that is named after it.
fn with_pods(fields: &str, files: &[&str]) -> Tree {
    let start = tree(&format!("\n-- k\n{fields}\nsortOptions: {{order: fifo}}"));
    files
        .iter()
        .fold(start, |tree, file| tree.with(file, format!("{{kind: Pod, metadata: {{name: '{file}'}}}}")))
}

fn matched(pattern: &str, files: &[&str]) -> String {
    with_pods(&format!("resources: ['{pattern}']"), files).json("Pod", "metadata.name").replace('"', "")
}

#[test]
fn matches_are_sorted_by_bytes_and_leave_out_what_is_hidden() {
    let files = [
        "b.yaml",
        "a/z.yaml",
        "a-b/y.yaml",
        "a/d/x.yaml",
        "Z.yaml",
        ".h.yaml",
        ".d/w.yaml",
        "a/v.yml",
        "[a]?.yml",
    ];
    for (pattern, expected) in [
        ("*.yaml", "Z.yaml b.yaml"),
        ("./*/*.yaml", "a-b/y.yaml a/z.yaml"),
        ("**/*.yaml", "Z.yaml a-b/y.yaml a/d/x.yaml a/z.yaml b.yaml"),
        ("**/**/d/*", "a/d/x.yaml"),
        ("a/**", "a/d/x.yaml a/v.yml a/z.yaml"),
        ("a*/*.y*l", "a-b/y.yaml a/v.yml a/z.yaml"),
        (".*.yaml", ".h.yaml"),
        (".d/*", ".d/w.yaml"),
        ("[a]?*", "[a]?.yml"),
    ] {
        assert_eq!(matched(pattern, &files), expected, "{pattern}");
    }
}

#[test]
fn a_file_with_that_very_name_wins() {
    let tree = with_pods("resources: ['*.yaml']", &["*.yaml", "a.yaml"]);
    assert_eq!(tree.json("Pod", "metadata.name"), r#""*.yaml""#);
    assert_eq!(tree.codes(Severity::Note), [""; 0]);
    assert_eq!(
        with_pods("resources: ['*.yaml']", &["a.yaml"]).codes(Severity::Note),
        ["path-pattern kustomization.yaml:1"]
    );
}

#[test]
fn each_directory_is_a_base_of_its_own() {
    let app = |name| {
        format!(
            "\n-- apps/{name}/k\nnamePrefix: {name}-\nresources: [../../shared]\n-- apps/{name}/README.md\nNo YAML: here: no"
        )
    };
    let shared = "
-- shared/k
resources: [pod.yaml]
configMapGenerator: [{name: env, options: {disableNameSuffixHash: true}}]
-- shared/pod.yaml
{apiVersion: v1, kind: Pod, metadata: {name: web}, spec: {volumes: [{configMap: {name: env}}]}}";
    for pattern in ["../*/", "../*", "../**/"] {
        let files = format!(
            "{shared}{}{}\n-- apps/all/k\nresources: ['{pattern}']\n-- k\nresources: [apps/all]",
            app("a"),
            app("b")
        );
        assert_eq!(tree(&files).json("Pod", "spec.volumes.0.configMap.name"), r#""a-env" "b-env""#);
    }
}

#[test]
fn components_patches_and_files_take_patterns() {
    let add = |value| format!("- {{op: add, path: /steps/-, value: {value}}}");
    let component =
        |value| format!("kind: Component\npatches: [{{target: {{kind: Pod}}, patch: '{}'}}]", add(value));
    let fields = "resources: [pod.yaml]\ncomponents: ['parts/*']\npatches: [{target: {kind: Pod}, path: 'patches/*'}]\n\
                  configMapGenerator: [{name: a, files: ['data/**', 'first=data/a*']}]";
    let tree = with_pods(fields, &["pod.yaml", "parts/README.md"])
        .with("parts/b/kustomization.yaml", component(2))
        .with("parts/a/kustomization.yaml", component(1))
        .with("patches/2.yaml", add(4))
        .with("patches/1.yaml", add(3))
        .with("patches/old/0.yaml", add(5))
        .with("data/a.txt", "1")
        .with("data/more/b.txt", "2");
    assert_eq!(tree.json("Pod", "steps"), "[1,2,3,4]");
    assert_eq!(tree.json("ConfigMap", "data"), r#"{"a.txt":"1","b.txt":"2","first":"1"}"#);
}

#[test]
fn no_match_is_an_error() {
    for (fields, message) in [
        ("resources: ['*.yaml']", "no file matches `*.yaml`"),
        ("resources: ['absent/*']", "no file matches `absent/*`"),
        ("components: ['*']", "no directory matches `*`"),
        ("patches: [path: '*.json']", "no file matches `*.json`"),
        ("secretGenerator: [{name: a, files: ['*.pem']}]", "no file matches `*.pem`"),
        ("crds: ['*.yml']", "this field takes no pattern"),
    ] {
        let error = with_pods(fields, &["a.yml"]).result().unwrap_err();
        assert!(error.all().len() == 1 && error.render(false).contains(message), "{error:?}");
    }
    let error = with_pods("secretGenerator: [{name: a, files: ['password=Hunter*2']}]", &[]).error();
    assert!(!error.contains("Hunter"), "{error}");
}

#[test]
fn matches_obey_the_load_restrictor() {
    let mut tree = with_pods("resources: [app]", &["shared/a.yaml", "shared/b.yaml"])
        .with("app/kustomization.yaml", "resources: ['../shared/*.yaml']");
    assert_eq!(tree.error().matches("is outside the kustomization's directory").count(), 2);
    tree.options.load_restrictor = LoadRestrictor::None;
    assert_eq!(tree.json("Pod", "metadata.name"), r#""shared/a.yaml" "shared/b.yaml""#);
}
