use crate::support::tree;

#[test]
fn the_hash_is_kustomizes() {
    assert_eq!(
        tree("\n-- k\nconfigMapGenerator: [{name: c, literals: [k=v]}]").json("ConfigMap", "metadata.name"),
        r#""c-bdg947hgcc""#
    );
}

#[test]
fn keys_come_from_env_files_literals_and_files() {
    let tree = tree(
        "
-- k
generatorOptions: {disableNameSuffixHash: true, labels: {a: global, b: global}}
configMapGenerator:
- {name: c, envs: [vars.env], literals: ['q=\"x=y\"', 8080=port], files: [text.txt, raw=blob], options: {labels: {b: local}}}
-- vars.env
# comment
  BARE
SPACED= a
-- text.txt
line",
    )
    .with("blob", [0xff, 0x00]);
    assert_eq!(
        tree.json("ConfigMap", "data"),
        r#"{"8080":"port","BARE":"","SPACED":" a","q":"x=y","text.txt":"line\n"}"#
    );
    assert_eq!(tree.json("ConfigMap", "binaryData"), r#"{"raw":"/wA="}"#);
    assert_eq!(tree.json("ConfigMap", "metadata"), r#"{"labels":{"a":"global","b":"local"},"name":"c"}"#);
}

#[test]
fn long_base64_is_cut_into_lines() {
    let tree = tree(&format!("\n-- k\nsecretGenerator: [{{name: s, literals: [k={}]}}]", "aaa".repeat(18)));
    assert_eq!(tree.json("Secret", "data.k"), format!(r#""{}YW\nFh\n""#, "YWFh".repeat(17)));
}

#[test]
fn behaviours_merge_or_replace_a_renamed_object() {
    let base = "\n-- base/k\n{namePrefix: p-, configMapGenerator: [{name: c, literals: [a=1, b=1], options: {disableNameSuffixHash: true}}]}";
    let overlay = |behavior| {
        tree(&format!(
            "\n-- k\n{{resources: [base], configMapGenerator: [{{name: c, behavior: {behavior}, literals: [b=2]}}]}}{base}"
        ))
    };
    assert_eq!(overlay("merge").json("ConfigMap", "data"), r#"{"a":"1","b":"2"}"#);
    assert_eq!(overlay("replace").json("ConfigMap", "data"), r#"{"b":"2"}"#);
    assert_eq!(overlay("merge").json("ConfigMap", "metadata.name"), r#""p-c""#);
    assert!(overlay("create").error().contains("add `behavior: merge`"));
}

#[test]
fn a_merge_keeps_string_data() {
    let tree = tree(
        "
-- k
{resources: [s.yaml], secretGenerator: [{name: s, behavior: merge, literals: [b=2]}]}
-- s.yaml
{apiVersion: v1, kind: Secret, metadata: {name: s}, data: {a: b2xk}, stringData: {a: '1', b: '1'}}",
    );
    assert_eq!(tree.json("Secret", "data"), r#"{"a":"MQ==","b":"Mg=="}"#);
}

#[test]
fn shell_habits_in_an_env_file_warn_and_long_lines_are_read() {
    let long = "x".repeat(70_000);
    let tree = tree("\n-- k\nconfigMapGenerator: [{name: c, envs: [e]}]")
        .with("e", format!("export A=1\nB=\"2\"\nC=3 # note\nD={long}\nE=a#b"));
    assert_eq!(tree.warnings(), ["env-literal e:1", "env-literal e:2", "env-literal e:3"]);
    assert_eq!(tree.json("ConfigMap", "data.E"), r#""a#b""#);
}

#[test]
fn builtin_generators_can_be_inline() {
    let tree = tree(
        "
-- k
generators:
- '{apiVersion: builtin, kind: SecretGenerator, metadata: {name: s}, literals: [k=v]}'
- '{apiVersion: builtin, kind: IAMPolicyGenerator, metadata: {name: i}, cloud: gke, kubernetesService: {name: sa}, serviceAccount: {name: a, projectId: p}}'",
    );
    assert_eq!(tree.json("Secret", "data.k"), r#""dg==""#);
    assert_eq!(
        tree.json("ServiceAccount", "metadata.annotations"),
        r#"{"iam.gke.io/gcp-service-account":"a@p.iam.gserviceaccount.com"}"#
    );
}
