//! Errors name the cause and the place, and never a Secret's value.

use crate::support::tree;

#[track_caller]
fn assert_has(message: &str, parts: &[&str]) {
    assert!(parts.iter().all(|part| message.contains(part)), "{parts:?} in:\n{message}");
}

fn error_in(resource: impl Into<Vec<u8>>) -> String {
    tree("\n-- k\nresources: [a.yaml]").with("a.yaml", resource).error()
}

#[test]
fn a_message_has_the_place_an_excerpt_help_and_the_chain() {
    let tree = tree(
        "
-- k
resources: [prod]
-- prod/k
resources: [web.yaml]
patches:
- path: replicas.yaml
-- prod/web.yaml
{apiVersion: apps/v1, kind: Deployment, metadata: {name: web}}
-- prod/replicas.yaml
apiVersion: apps/v1
kind: Deployment
metadata:
  name: wbe",
    );
    let expected = "\
error: no object matches this patch
 --> prod/replicas.yaml:4:9
  |
4 |   name: wbe
  |         ^^^
  |
  = help: did you mean apps/v1 Deployment web (prod/web.yaml:1)?
  = note: it names apps/v1 Deployment wbe
  = note: reached through prod/kustomization.yaml:3
  = note: reached through kustomization.yaml:1";
    assert_eq!(tree.error(), expected);
}

#[test]
fn a_fault_in_an_inline_patch_points_into_the_kustomization() {
    let with_patch = |patch: &str| {
        tree(&format!("\n-- k\nresources: [a.yaml]\npatches:\n- target: {{kind: A}}\n  patch: {patch}\n-- a.yaml\n{{kind: A, metadata: {{name: a}}}}")).error()
    };
    let block = "|-\n    - op: add\n      path: /a\n      value: 1\n    - op: remove\n      path: /absent";
    assert_has(&with_patch(block), &["kustomization.yaml:9:13"]);
    assert_has(&with_patch(r#"'[{"op": "remove", "path": "/absent"}]'"#), &["kustomization.yaml:4:37"]);
}

#[test]
fn slips_get_a_suggestion() {
    assert_has(
        &tree("\n-- k\nnamePrefx: a").error(),
        &["unknown field `namePrefx`", "did you mean `namePrefix`?"],
    );
    assert_has(
        &tree("\n-- k\nresources: [dir/web.yaml]\n-- dir/web.yml\n").error(),
        &["did you mean `dir/web.yml`?"],
    );
    assert_has(
        &tree("\n-- k\nimages: [{name: a, newTag: true}]").error(),
        &["kustomization.yaml:1:28", "put it in quotes"],
    );
}

#[test]
fn a_duplicate_names_both_places() {
    let object = "{kind: A, metadata: {name: a}}";
    assert_has(
        &tree("\n-- k\nresources: [a.yaml, b.yaml]").with("a.yaml", object).with("b.yaml", object).error(),
        &["a.yaml:1", "b.yaml:1"],
    );
    let diamond = tree(
        "\n-- k\nresources:\n- base\n- other\n-- other/k\nresources: [../base]\n-- base/k\nresources: [a.yaml]",
    );
    assert_has(
        &diamond.with("base/a.yaml", object).error(),
        &["A a is included twice", "2 | - base", "3 | - other"],
    );
}

#[test]
fn everyday_causes_of_bad_yaml_are_named() {
    for (text, cause, place) in [
        ("kind: A\nmetadata:\n\tname: a\n", "indented with a tab", "a.yaml:3:1"),
        ("kind: A\nmetadata:\n\u{a0}\u{a0}name: a\n", "no-break spaces", "a.yaml:3:1"),
        ("```yaml\nkind: A\nmetadata: {name: a}\n```\n", "code fence", "a.yaml:1:1"),
        ("kind: A\nmetadata: {name: a}\n```\n", "code fence", "a.yaml:3:1"),
        ("kind:\u{a0}A\nmetadata: {name: a}\n", "a no-break space follows", "a.yaml:1:6"),
        ("// note\n{\"kind\": \"A\",\n\"x\": 1}\n", "`//` does not start a comment", "a.yaml:1:1"),
        ("kind: A\n<<<<<<< HEAD\nx: 1\n=======\n", "merge conflict", "a.yaml:2:1"),
        ("kind: A\nmetadata:\n  name: {{ .Values.name }}\n", "a template", "a.yaml:3:9"),
        (
            "kind: A\nmetadata: {name: a}\n---\nkind: A\nkind: B\nmetadata: {name: b}\n",
            "`kind` is repeated",
            "a.yaml:5:1",
        ),
    ] {
        assert_has(&error_in(text), &[cause, place]);
    }
    assert_has(&error_in(b"kind: A\nname: caf\xe9\n".as_slice()), &["neither UTF-8", "a.yaml:2:10"]);
    assert_has(&error_in(b"k\0i\0n\0d\0".as_slice()), &["UTF-16 without a byte order mark"]);
}

#[test]
fn a_kustomizations_likely_mistakes_warn() {
    let tree = tree(
        "\n-- k\nnamespace: a\nnamespace: b\nbases: []\npatches: [{target: {kind: A}, patch: '[]'}]\n---\nnamePrefix: x",
    );
    let expected = [("ignored-text", 2), ("ignored-text", 6), ("deprecated", 3), ("unmatched", 4)];
    assert_eq!(tree.warnings(), expected.map(|(code, line)| format!("{code} kustomization.yaml:{line}")));
}

#[test]
fn a_secrets_values_never_show() {
    const SECRET: &str = "\n-- s.yaml\napiVersion: v1\nkind: Secret\nmetadata:\n  name: s\nstringData:\n  conf: '{\"list\": [{\"name\": \"hunter2\"}]}'";
    let patched = |patch: &str| {
        format!(
            "\n-- k\nresources: [s.yaml]\npatches: [{{path: p, target: {{name: s}}}}]\n-- p\n{patch}{SECRET}"
        )
    };
    let replacement = "replacements: [{sourceValue: x, targets: [{select: {name: s}, fieldPaths: ['stringData.conf.list.[name=hunter3].v']}]}]";
    for text in [
        "\n-- k\nresources: [s.yaml]\n-- s.yaml\nkind: Secret\ndata:\n  a: hunter2: x".to_owned(),
        "\n-- k\nresources: [s.yaml]\n-- s.yaml\n{\"data\": {\"a\": \"hunter2\"}, \"kind\": \"Secret\"}".to_owned(),
        "\n-- k\nresources: [s.yaml, t.yaml]\n-- s.yaml\n{kind: Secret, metadata: {name: s}, data: {a: hunter2}}\n-- t.yaml\n{kind: Secret, metadata: {name: s}}".to_owned(),
        "\n-- k\nsecretGenerator:\n- name: s\n  literals:\n  - hunter2".to_owned(),
        "\n-- k\nsecretGenerator: [{name: s, literals: [a=hunter2], typo: 1}]".to_owned(),
        "\n-- k\nsecretGeneratr: [{name: s, literals: [a=hunter2]}]".to_owned(),
        "\n-- k\nsecretGenerator: [{name: s, envs: [e]}]\n-- e\nA=\"hunter2\"".to_owned(),
        "\n-- k\nsecretGenerator: [{name: s, envs: [e]}]\n-- e\nhunter2\nhunter2".to_owned(),
        "\n-- k\nsecretGenerator: [{name: s, files: [a=hunter2]}]".to_owned(),
"\n-- k\nsecretGenerator: [{name: s, a=hunter2}]".to_owned(),
"\n-- k\nresources: [e]\n-- e\nA=hunter2".to_owned(),
"\n-- k\nresources: [s.yaml]\n-- s.yaml\ndata:\n  a: hunter2: x".to_owned(),
patched("- {op: test, path: /stringData/conf, value: hunter2}"),
        patched("- {op: add, path: /x, value: hunter2"),
        patched("{kind: Any, metadata: {name: s}, type: {a: hunter2, $patch: nonsense}}"),
        format!("\n-- k\nresources: [s.yaml]\n{replacement}{SECRET}"),
    ] {
        let diagnostics = tree(&text).result().map_or_else(|error| vec![error], |(_, warnings)| warnings);
        let shown: String = diagnostics.iter().map(|one| one.render(false) + &serde_json::to_string(one).unwrap()).collect();
        assert!(shown.contains("--> ") && !shown.contains("hunter2"), "{text}\n{shown}");
    }
}
