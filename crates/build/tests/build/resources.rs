use crate::support::tree;

#[test]
fn a_base_and_an_overlay_are_built_and_sorted() {
    let tree = tree(
        "
-- k
namespace: shop
resources: [base]
-- base/k
resources: [all.yaml]
-- base/all.yaml
{apiVersion: v1, kind: Service, metadata: {name: web}}
---
{apiVersion: v1, kind: Namespace, metadata: {name: old}}
",
    );
    assert_eq!(
        tree.yaml(),
        "apiVersion: v1\nkind: Namespace\nmetadata:\n  name: shop\n---\n\
         apiVersion: v1\nkind: Service\nmetadata:\n  name: web\n  namespace: shop\n"
    );
    assert!(tree.warnings().is_empty());
}

#[test]
fn a_blank_field_prints_as_null() {
    let tree =
        tree("\n-- k\nresources: [a.yaml]").with("a.yaml", "kind: A\nmetadata:\n  name: a\n  labels:\n");
    assert_eq!(tree.json("A", "metadata"), r#"{"labels":null,"name":"a"}"#);
}

#[test]
fn an_empty_kustomization_is_an_error() {
    assert!(tree("\n-- k\nkind: Kustomization\nresources:").error().contains("this kustomization is empty"));
    assert_eq!(tree("\n-- k\nresources: []").yaml(), "");
}

fn names(text: &str) -> String {
    tree("\n-- k\n{resources: [a.yaml], sortOptions: {order: fifo}}")
        .with("a.yaml", text)
        .json("A", "metadata.name")
        .replace('"', "")
}

#[test]
fn lists_json_streams_and_local_config_are_unwrapped_or_dropped() {
    let a = |name: &str| format!(r#"{{"kind": "A", "metadata": {{"name": "{name}"}}}}"#);
    assert_eq!(
        names(&format!("{{kind: AList, items: [{}]}}\n---\n{}", a("listed"), a("plain"))),
        "plain listed"
    );
    assert_eq!(names(&format!("{}\n{}", a("one"), a(r"t\/w\ud83d\ude00"))), "one t/w😀");
    assert_eq!(
        names("{kind: A, metadata: {name: a, annotations: {config.kubernetes.io/local-config: 'true'}}}"),
        ""
    );
}

#[test]
fn anchors_and_merge_keys_are_expanded_into_copies() {
    let tree = tree(
        "
-- k
{resources: [a.yaml], labels: [{pairs: {added: x}}]}
-- a.yaml
{kind: A, metadata: {name: a, labels: &l {k: v}}, spec: {own: 1, <<: [*l, {own: 2, more: 3}]}}",
    );
    assert_eq!(tree.json("A", "spec"), r#"{"k":"v","more":3,"own":1}"#);
}

#[test]
fn a_component_sees_its_parents_objects() {
    let tree = tree(
        "
-- k
{configMapGenerator: [{name: c, options: {disableNameSuffixHash: true}}], components: [extra], nameSuffix: -z}
-- extra/k
{kind: Component, nameSuffix: -y}",
    );
    assert_eq!(tree.json("ConfigMap", "metadata.name"), r#""c-y-z""#);
    assert!(
        tree.with("kustomization.yaml", "resources: [extra]").error().contains("list it under `components`")
    );
}

#[test]
fn legacy_sort_options_replace_both_ends() {
    let tree = tree(
        "
-- k
{resources: [a.yaml], sortOptions: {order: legacy, legacySortOptions: {orderFirst: [Z], orderLast: [A]}}}
-- a.yaml
{kind: List, items: [{kind: A, metadata: {name: x}}, {kind: Namespace, metadata: {name: x}}, {kind: Z, metadata: {name: x}}]}",
    );
    assert_eq!(
        tree.yaml().lines().filter(|line| line.starts_with("kind")).collect::<Vec<_>>(),
        ["kind: Z", "kind: Namespace", "kind: A"]
    );
}

#[test]
fn build_metadata_records_origins_and_transformers() {
    let tree = tree(
        "
-- k
{resources: [base], namespace: x, buildMetadata: [originAnnotations, transformerAnnotations]}
-- base/k
resources: [a.yaml]
-- base/a.yaml
{kind: A, metadata: {name: a}}",
    );
    let transformations = r"- configuredIn: kustomization.yaml\n  configuredBy:\n    apiVersion: builtin\n    kind: NamespaceTransformer\n";
    assert_eq!(
        tree.json("A", "metadata.annotations"),
        format!(
            r#"{{"alpha.config.kubernetes.io/transformations":"{transformations}","config.kubernetes.io/origin":"path: base/a.yaml\n"}}"#
        )
    );
}

#[test]
fn generate_name_identifies_an_object() {
    let tree = tree(
        "\n-- k\nresources: [a.yaml]\npatches: [{patch: '{kind: Job, metadata: {generateName: j-}, x: 1}'}]",
    );
    assert_eq!(
        tree.with("a.yaml", "{kind: Job, metadata: {generateName: j-}}").yaml(),
        "kind: Job\nmetadata:\n  generateName: j-\nx: 1\n"
    );
}

#[test]
fn every_kind_of_file_reads_the_same_however_it_is_saved() {
    const FILES: [(&str, &str); 5] = [
        (
            "kustomization.yaml",
            "resources:\n- a.yaml\nconfigMapGenerator:\n- name: c\n  envs: [e.env]\npatches:\n- path: m.yaml\n- path: j.yaml\n  target: {kind: A}\n",
        ),
        (
            "a.yaml",
            "kind: A\nmetadata:\n  name: a\ntext: |\n  é\n  b\nlast: 1\n---\nkind: B\nmetadata:\n  name: b\n",
        ),
        ("e.env", "A=é\nB=2\n"),
        ("m.yaml", "kind: A\nmetadata:\n  name: a\nm: 1\n"),
        ("j.yaml", "- op: add\n  path: /j\n  value: 1\n"),
    ];
    let utf16 = |text: &str, order: fn(u16) -> [u8; 2]| {
        format!("\u{feff}{text}").encode_utf16().flat_map(order).collect()
    };
    type Form<'f> = &'f dyn Fn(&str) -> Vec<u8>;
    let forms: [Form; 7] = [
        &|text| text.into(),
        &|text| text.replace('\n', "\r\n").into(),
        &|text| text.replace('\n', "\r").into(),
        &|text| format!("\u{feff}{text}").into(),
        &|text| text.trim_end().into(),
        &|text| utf16(text, u16::to_le_bytes),
        &|text| utf16(text, u16::to_be_bytes),
    ];
    let built = forms
        .map(|form| FILES.iter().fold(tree(""), |tree, (path, text)| tree.with(path, form(text))).yaml());
    assert!(built[0].contains("  A: é\n") && built[0].contains("kind: B"));
    assert!(built.iter().all(|yaml| *yaml == built[0]));
}

#[test]
fn a_repeated_key_is_an_error_only_if_it_reaches_the_output() {
    let with = |fields: &str, object: &str| {
        tree(&format!("\n-- k\nresources: [a.yaml]\n{fields}")).with("a.yaml", object)
    };
    let annotated =
        with("", "{kind: A, metadata: {name: a, annotations: {k: a, k: b}, annotations: {l: c}}}");
    assert_eq!(annotated.json("A", "metadata.annotations"), r#"{"k":"b","l":"c"}"#);
    assert_eq!(annotated.warnings(), ["ignored-text a.yaml:1"; 2]);

    let repeated = "{kind: A, metadata: {name: a}, v: 1, v: 2}";
    assert!(with("", repeated).error().starts_with("error: the key `v` is repeated"));
    assert_eq!(
        with("patches: [{patch: '{$patch: delete, kind: A, metadata: {name: a}}'}]", repeated).yaml(),
        ""
    );
    let patched = with(&format!("patches: [{{patch: '{repeated}'}}]"), "{kind: A, metadata: {name: a}}");
    assert_eq!((patched.json("A", "v"), patched.warnings().len()), ("1".to_owned(), 1));
}
