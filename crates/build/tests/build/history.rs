//! Who made, changed and deleted each field.

use krustomize_build::{Engine, History, Secrets};

use crate::support::{Tree, tree};

const WEB: &str = "
-- web.yaml
apiVersion: apps/v1
kind: Deployment
metadata:
  name: web
  annotations:
    example.com/team: shop
spec:
  since: 2020-01-02
  template:
    spec:
      containers:
      - name: app
        image: web
        args: [a, b]";

fn with_web(text: &str) -> Tree {
    tree(&format!("{WEB}{text}"))
}

/// Each change to the fields at `path`, as `step file:line value`.
#[track_caller]
pub(crate) fn changes(tree: &Tree, object: &str, path: &str) -> Vec<String> {
    let mut options = tree.options.clone();
    options.history = true;
    let engine = Engine::new(tree.files.clone(), options);
    // The second build takes its bases from the cache.
    let build = engine.build(".").and_then(|_| engine.build(".")).expect("the build should succeed");
    let mut changes = Vec::new();
    for history in History::find(build.histories(), object).expect("there is such an object") {
        let fields = history.explain(Secrets::Mask).fields(path).expect("there is such a field");
        changes.extend(fields.into_iter().flat_map(|field| field.changes).map(|change| {
            let place = change.blame.place.expect("a place");
            let value = change.value.as_ref().map_or("deleted".to_owned(), krustomize_yaml::to_json);
            format!("{} {}:{} {value}", change.blame.step.name(), place.path, place.line)
        }));
    }
    changes
}

#[test]
fn nothing_is_kept_unless_it_is_asked_for() {
    let tree = with_web("\n-- k\nresources: [web.yaml]");
    let engine = Engine::new(tree.files, tree.options);
    assert!(engine.build(".").expect("the build should succeed").histories().is_empty());
}

#[test]
fn a_key_with_dots_can_be_written_in_any_way() {
    let tree = with_web("\n-- k\nresources: [web.yaml]\ncommonAnnotations: {example.com/team: core}");
    for path in [
        "metadata.annotations.example.com/team",
        ".metadata.annotations.example\\.com/team",
        "metadata.annotations.[example.com/team]",
        "metadata.annotations[\"example.com/team\"]",
    ] {
        let expected = ["resource web.yaml:6 \"shop\"", "annotations kustomization.yaml:2 \"core\""];
        assert_eq!(changes(&tree, "web", path), expected, "{path}");
    }
}

#[test]
fn an_item_is_followed_when_it_moves_or_is_renamed() {
    let tree = with_web(
        r#"
-- k
resources: [web.yaml]
patches: [{path: patch.yaml, target: {name: web}}]
-- patch.yaml
- {op: replace, path: /spec/template/spec/containers/0/name, value: main}
- {op: add, path: /spec/template/spec/containers/0, value: {name: proxy}}
- {op: move, from: /spec/since, path: /spec/until}
"#,
    );
    for path in ["containers[1].name", "containers[name=app].name", "containers.[name=main].name"] {
        assert_eq!(
            changes(&tree, "web", path),
            ["resource web.yaml:12 \"app\"", "patch patch.yaml:1 \"main\""]
        );
    }
    assert_eq!(changes(&tree, "web", "since")[1], "patch patch.yaml:3 deleted");
    assert_eq!(changes(&tree, "web", "until"), ["patch patch.yaml:3 \"2020-01-02\""]);
}

#[test]
fn a_replaced_list_deletes_the_items_that_it_lacks() {
    let tree = with_web(
        "
-- k
resources: [web.yaml]
patches: [path: patch.yaml]
-- patch.yaml
{apiVersion: apps/v1, kind: Deployment, metadata: {name: web}, spec: {template: {spec: {containers: [{
  name: app,
  args: [b]}]}}}}
",
    );
    assert_eq!(
        changes(&tree, "web", "args[=a]"),
        ["resource web.yaml:14 \"a\"", "patch patch.yaml:3 deleted"]
    );
    assert_eq!(changes(&tree, "web", "args[0]"), ["resource web.yaml:14 \"b\"", "patch patch.yaml:3 \"b\""]);
    assert_eq!(changes(&tree, "web", "containers[0].name"), ["resource web.yaml:12 \"app\""]);
}

#[test]
fn a_value_that_no_step_touches_has_one_entry() {
    assert_eq!(
        changes(&with_web("\n-- k\nresources: [web.yaml]"), "web", "since"),
        ["resource web.yaml:8 \"2020-01-02\""]
    );
}

#[test]
fn a_generator_merges_and_replaces_keys() {
    let tree = tree(
        "
-- base/k
configMapGenerator:
- {name: config, literals: [a=1, b=1]}
-- middle/k
resources: [../base]
configMapGenerator:
- {name: config, behavior: merge, literals: [a=2]}
-- k
resources: [middle]
configMapGenerator:
- {name: config, behavior: replace, literals: [a=3]}
",
    );
    assert_eq!(
        changes(&tree, "ConfigMap/config", "data"),
        [
            "generator base/kustomization.yaml:2 {\"a\":\"1\",\"b\":\"1\"}",
            "generator middle/kustomization.yaml:3 \"2\"",
            "generator kustomization.yaml:3 \"3\"",
            "generator kustomization.yaml:3 deleted",
        ]
    );
}

#[test]
fn each_use_of_a_base_has_its_own_history() {
    let tree = tree(
        "
-- base/k
resources: [account.yaml]
-- base/account.yaml
{apiVersion: v1, kind: ServiceAccount, metadata: {name: web}}
-- a/k
{resources: [../base], nameSuffix: -a}
-- b/k
{resources: [../base], components: [../drop]}
-- drop/k
kind: Component
patchesStrategicMerge: ['{apiVersion: v1, kind: ServiceAccount, metadata: {name: web}, $patch: delete}']
-- k
resources: [a, b]
",
    );
    assert_eq!(
        changes(&tree, "ServiceAccount/web", "metadata.name"),
        [
            "resource base/account.yaml:1 \"web\"",
            "nameSuffix a/kustomization.yaml:1 \"web-a\"",
            "resource base/account.yaml:1 \"web\"",
            "patch drop/kustomization.yaml:2 deleted",
        ]
    );
}

#[test]
fn a_var_from_a_secret_is_masked_but_its_name_is_not() {
    let tree = tree(
        "
-- k
resources: [pod.yaml]
secretGenerator: [{name: db, literals: [password=hunter2], options: {disableNameSuffixHash: true}}]
vars:
- {name: NAME, objref: {apiVersion: v1, kind: Secret, name: db}}
- {name: WORD, objref: {apiVersion: v1, kind: Secret, name: db}, fieldref: {fieldPath: data.password}}
-- pod.yaml
{apiVersion: v1, kind: Pod, metadata: {name: web}, spec: {containers: [{args: [$(NAME), -p=$(WORD)]}]}}
",
    );
    assert_eq!(
        changes(&tree, "Pod", "args")[1..],
        ["var kustomization.yaml:4 \"db\"", "var kustomization.yaml:5 \"\\u003csecret\\u003e\""]
    );
}

#[test]
fn a_secret_value_stays_masked_when_a_patch_moves_it() {
    let tree = tree(
        "
-- k
resources: [secret.yaml]
patches: [{path: patch.yaml, target: {name: db}}]
-- secret.yaml
apiVersion: v1
kind: Secret
metadata: {name: db}
stringData:
  key: |
    hunter2
-- patch.yaml
- {op: move, from: /stringData, path: /metadata/annotations}
",
    );
    assert_eq!(
        changes(&tree, "db", "key"),
        [
            r#"patch patch.yaml:1 "\u003csecret\u003e""#,
            r#"resource secret.yaml:5 "\u003csecret\u003e""#,
            "patch patch.yaml:1 deleted",
        ]
    );
}
