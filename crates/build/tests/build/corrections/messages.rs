//! What a correction's warning says.

use super::{object, over};
use crate::merge::patched;
use crate::support::Tree;

fn warning(tree: &Tree) -> String {
    tree.result().expect("the build should succeed").1.iter().map(|warning| warning.render(false)).collect()
}

#[test]
fn it_says_what_kustomize_prints_and_how_to_agree() {
    let tree = patched(
        "Service",
        "ports: [{port: 80, name: web, targetPort: '8'}]",
        "ports: [{port: 80, targetPort: 9}]",
    );
    let expected = r#"
warning[retyped-value]: kustomize prints `"9"` instead of `9` at `spec.ports[name=web].targetPort`
 --> patch.yaml:6:34
  |
6 |   ports: [{port: 80, targetPort: 9}]
  |                                  ^
  |
  = help: for the same result in kustomize, remove the quotes around the old value, or use a JSON patch
  = note: kustomize keeps the quotes of the value that it overwrites
  = note: in Service a"#;
    assert_eq!(warning(&tree), expected.trim_start());
    let json =
        serde_json::to_value(&tree.result().expect("the build should succeed").1[0]).expect("it is JSON");
    assert_eq!(json["class"], "correction");
}

#[test]
fn it_never_quotes_a_secrets_value_or_a_copy_of_one() {
    let secret = object("Secret", "s", "stringData: {pin: '4711', since: 2001-01-02}");
    let target = "{select: {kind: Pod}, fieldPaths: [metadata.labels.pin], options: {create: true}}";
    let copy = format!(
        "replacements: [{{source: {{kind: Secret, fieldPath: stringData.pin}}, targets: [{target}]}}]"
    );
    let text = warning(&over(&copy, &[&secret, &object("Pod", "a", "")]));
    assert!(
        text.contains("kustomize prints a number instead of a string at `metadata.labels.pin`"),
        "{text}"
    );
    assert!(text.contains("kustomize prints a different value at `stringData.since`"), "{text}");
    assert!(!text.contains("4711") && !text.contains("2001"), "{text}");
}

#[test]
fn it_never_quotes_a_secret_that_only_kustomize_copies() {
    let secret = object("Secret", "s", "stringData: {pin: '4711'}");
    let pod = object("Pod", "a", "spec: {containers: [{name: a, env: [{name: PIN}, {name: OLD_PIN}]}]}");
    let target = "{select: {kind: Pod}, fieldPaths: ['spec.containers.0.env.[name=PIN].value'], options: {create: true}}";
    let copy = format!(
        "replacements: [{{source: {{kind: Secret, fieldPath: stringData.pin}}, targets: [{target}]}}]"
    );
    let text = warning(&over(&copy, &[&secret, &pod]));
    assert!(text.contains("warning[loose-match]") && !text.contains("4711"), "{text}");
}

#[test]
fn an_error_on_a_corrected_object_names_the_correction() {
    let patches =
        "patches: [{path: patch.yaml}, {target: {name: a}, patch: '- {op: remove, path: /spec/ports/0}'}]";
    let error =
        patched("Service", "ports: [{port: 80, protocol: TCP}]", "ports: [{port: 80, $patch: delete}]")
            .with("kustomization.yaml", format!("resources: [object.yaml]\n{patches}"))
            .error();
    assert!(
        error.starts_with("error[port-protocol]") && error.contains("differs from kustomize's"),
        "{error}"
    );
}

#[test]
fn a_key_that_only_kustomize_prints_is_masked_if_it_may_be_a_secret() {
    let patch =
        "{apiVersion: v1, kind: Secret, metadata: {name: s}, $patch: replace, type: Opaque, data: {a: Yg==}}";
    let fields = format!("secretGenerator: [{{name: s, envs: [e]}}]\npatches: [{{patch: '{patch}'}}]");
    let built = over(&fields, &[]).with("e", "x9z\n").result();
    let text: String = built.expect("it builds").1.iter().map(|warning| warning.render(false)).collect();
    assert!(text.contains("kustomize also prints `data.***`") && !text.contains("x9z"), "{text}");
}

#[test]
fn a_value_is_shown_without_the_escapes_of_html() {
    let built = over("", &["kind: A\nmetadata: {name: a}\nrule: >\n  a < b && \\u003c\n    c\n"]).result();
    let text = built.expect("it builds").1[0].render(false);
    assert!(text.contains(r#"instead of `"a < b && \\u003c\n  c\n"`"#), "{text}");
}
