//! `check --portable` rests on a note for each repair, and none for what kustomize does too.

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

#[test]
fn deleting_an_absent_list() {
    let pod = format!("{POD}spec: {{}}");
    let deleted = |value| notes(&patch("Pod", &format!("spec: {{{value}}}")), &pod);
    assert_eq!(deleted("volumes: [$patch: delete]"), ["directive kustomization.yaml:2"]);
    assert_eq!(
        deleted("volumes: [{name: a}, {name: a, $patch: delete}]"),
        ["directive kustomization.yaml:2"]
    );
    assert_eq!(deleted("affinity: {$patch: delete}"), NONE);
}

#[test]
fn a_lists_directive_after_an_items() {
    let pod = format!("{POD}spec: {{volumes: [name: a]}}");
    let replaced = |items| notes(&patch("Pod", &format!("spec: {{volumes: [{items}]}}")), &pod);
    assert_eq!(replaced("{name: b, $patch: merge}, $patch: replace"), ["directive kustomization.yaml:2"]);
    assert_eq!(replaced("$patch: replace, {name: b}"), NONE);
}

#[test]
fn several_items_without_their_merge_key() {
    let swept = |items| notes(&patch("Pod", "status: {}"), &format!("{POD}spec: {{containers: [{items}]}}"));
    assert_eq!(swept("image: a, image: b"), ["missing-key r:4"]);
    assert_eq!(swept("image: a"), NONE);
    assert_eq!(swept("{name: a, ports: [protocol: TCP]}"), ["missing-key r:4"]);
    assert_eq!(swept("{name: a, ports: [{containerPort: 80}, null]}"), ["missing-key r:4"]);
    assert_eq!(swept("{name: null, image: a}"), ["missing-key r:4"]);
    let added = notes(&patch("Pod", "spec: {volumes: [{name: null, a: b}]}"), POD);
    assert_eq!(added, ["missing-key kustomization.yaml:2"]);
}

#[test]
fn a_service_accounts_null_namespace_in_a_role_binding() {
    let binding = |kind| {
        let head = format!("apiVersion: rbac.authorization.k8s.io/v1\nkind: {kind}\nmetadata: {{name: a}}");
        notes("", &format!("{head}\nsubjects: [{{kind: ServiceAccount, name: b, namespace: null}}]"))
    };
    assert_eq!(binding("RoleBinding"), ["null-as-absent r:4"]);
    assert_eq!(binding("ClusterRoleBinding"), NONE);
}

#[test]
fn a_numeric_key_counts_only_if_it_is_new() {
    let with_key = format!("{CONFIG}data: {{'80': a}}");
    assert_eq!(notes("labels: [pairs: {'2024': a}]", CONFIG), ["map-key kustomization.yaml:2"]);
    assert_eq!(notes(&patch("ConfigMap", "data: {81: b}"), &with_key), ["map-key kustomization.yaml:2"]);
    assert_eq!(notes(&patch("ConfigMap", "data: {80: b}"), &with_key), NONE);
}

#[test]
fn a_wide_integer_under_a_json_patch() {
    let patch =
        "patches: [{target: {name: a}, patch: '[{\"op\": \"add\", \"path\": \"\\/b\", \"value\": 1}]'}]";
    assert_eq!(notes(patch, &format!("{CONFIG}id: 9007199254740993")), ["whole-input r:4"]);
    assert_eq!(notes(patch, &format!("{CONFIG}id: 10000000000000000")), NONE);
}

#[test]
fn generated_text_that_kustomize_cannot_read_back() {
    let generated = |text: &str| {
        tree("\n-- k\nconfigMapGenerator: [{name: a, files: [f]}]").with("f", text).codes(Severity::Note)
    };
    for text in ["\ta\nb\n", "a\u{93}", "a\u{7f}"] {
        assert_eq!(generated(text), ["whole-input kustomization.yaml:1"], "{text:?}");
    }
    for text in ["\ta", "\n\ta\n", "a\u{1b}", "\u{a9}"] {
        assert_eq!(generated(text), NONE, "{text:?}");
    }
}

#[test]
fn escapes_that_only_json_has() {
    let escaped = |text| notes("", &format!("{CONFIG}data: {{a: \"{text}\"}}"));
    assert_eq!(escaped(r"\/"), ["whole-input r:4"]);
    assert_eq!(escaped(r"\ud83d\ude00"), ["whole-input r:4"]);
    assert_eq!(escaped(r"\\/ \ud7a3"), NONE);
}

#[test]
fn a_comma_in_a_name_that_changes() {
    let config = CONFIG.replace("name: a", "name: 'a,b'");
    assert_eq!(notes("namePrefix: x-", &config), ["no-crash r:1"]);
    assert_eq!(notes("", &config), NONE);
}

#[test]
fn an_item_that_is_made_for_an_anchored_pattern() {
    let made = |name| {
        let target =
            format!("{{select: {{}}, options: {{create: true}}, fieldPaths: ['items.[name={name}].a']}}");
        notes(
            &format!("replacements: [{{source: {{name: a}}, targets: [{target}]}}]"),
            &format!("{CONFIG}items: []"),
        )
    };
    assert_eq!(made("^b$"), ["no-crash kustomization.yaml:2"]);
    assert_eq!(made("b"), NONE);
}

fn over(fields: &str, objects: &str) -> crate::support::Tree {
    tree(&format!("\n-- k\nresources: [a.yaml]\n{fields}\n-- a.yaml\n{objects}"))
}

const WIDGET: &str =
    "{apiVersion: example.com/v1, kind: Widget, metadata: {name: w}, spec: {hosts: [a, b], host: {}}}";

fn json_patch(operation: &str) -> String {
    format!("patches: [{{target: {{kind: Widget}}, patch: \"- {operation}\"}}]")
}

#[test]
fn a_parent_that_is_a_slip_for_a_sibling_is_not_made_unless_a_schema_has_it() {
    let add = json_patch("{op: add, path: /spec/hosst/-, value: c}");
    let error = over(&add, WIDGET).error();
    assert!(error.starts_with("error[json-add]") && error.contains("did you mean `hosts`?"), "{error}");
    let schema = "{openAPIV3Schema: {properties: {spec: {properties: {hosst: {}}}}}}";
    let spec = format!(
        "{{group: example.com, names: {{kind: Widget}}, versions: [{{name: v1, schema: {schema}}}]}}"
    );
    let crd = format!(
        "{{apiVersion: apiextensions.k8s.io/v1, kind: CustomResourceDefinition, metadata: {{name: c}}, spec: {spec}}}"
    );
    assert_eq!(over(&add, &format!("{WIDGET}\n---\n{crd}")).json("Widget", "spec.hosst"), r#"["c"]"#);
}

#[test]
fn a_json_patch_picks_a_scalar_by_its_value() {
    assert_eq!(
        over(&json_patch("{op: remove, path: '/spec/hosts/[=a]'}"), WIDGET).json("Widget", "spec.hosts"),
        r#"["b"]"#
    );
    assert!(
        over(&json_patch("{op: remove, path: '/spec/hosts/[=c]'}"), WIDGET)
            .error()
            .contains("no item matches")
    );
}

#[test]
fn labels_and_annotations_must_be_maps_of_scalars() {
    for metadata in ["labels: [a]", "labels: {a: {b: c}}", "annotations: {a: [b]}", "annotations: text"] {
        let error =
            over("namePrefix: p-", &format!("{{kind: A, metadata: {{name: a, {metadata}}}}}")).error();
        assert!(error.starts_with("error[shape]"), "{error}");
    }
    assert_eq!(
        over("", "{kind: A, metadata: {name: a, annotations: []}}").json("A", "metadata"),
        r#"{"name":"a"}"#
    );
    assert!(over("", "kind: A\nmetadata:\n  name: a\nx: {{ y }}").error().starts_with("error[map-key]"));
}

#[test]
fn a_text_field_takes_a_number_as_it_is_written() {
    let tree = over("namePrefix: 010\ncommonAnnotations: {version: 1.10}", WIDGET);
    assert_eq!(tree.json("Widget", "metadata"), r#"{"annotations":{"version":"1.10"},"name":"010w"}"#);
    assert_eq!(
        tree.codes(Severity::Note),
        ["whole-input kustomization.yaml:2", "whole-input kustomization.yaml:3"]
    );
}

#[test]
fn entries_that_an_indent_has_folded_are_an_error() {
    let error = tree("\n-- k\nconfigMapGenerator:\n- name: c\n  files:\n  - a\n   - b").error();
    assert!(error.starts_with("error[folded-entry]") && error.contains("kustomization.yaml:4"), "{error}");
    assert_eq!(
        tree("\n-- k\nresources:\n- a - b.yaml").with("a - b.yaml", WIDGET).json("Widget", "kind"),
        r#""Widget""#
    );
}

#[test]
fn a_users_field_spec_wins_over_the_built_in_one() {
    let tree = over("namePrefix: p-\ncommonAnnotations: {a: b}\nconfigurations: [c.yaml]", WIDGET).with(
        "c.yaml",
        "namePrefix: [{path: metadata/name, create: true}]\ncommonAnnotations: [{path: metadata/annotations}]",
    );
    assert_eq!(tree.json("Widget", "metadata.name"), r#""p-w""#);
    assert_eq!(tree.codes(Severity::Note), ["needless-conflict c.yaml:1", "needless-conflict c.yaml:2"]);
}

#[test]
fn only_equal_copies_of_a_local_config_are_one() {
    let local = |value| {
        format!(
            "{{kind: A, metadata: {{name: a, annotations: {{config.kubernetes.io/local-config: 'true'}}}}, v: {value}}}"
        )
    };
    let both = |value| {
        tree("\n-- k\nresources: [a.yaml, b.yaml]").with("a.yaml", local(1)).with("b.yaml", local(value))
    };
    assert_eq!(both(1).codes(Severity::Note), ["needless-conflict b.yaml:1"]);
    assert!(both(2).error().contains("is defined twice"));
}

#[test]
fn a_selector_takes_gos_quoted_literals() {
    let patch =
        |name: &str| over(&json_patch("{op: add, path: /x, value: 1}").replace("kind: Widget", name), WIDGET);
    assert_eq!(patch(r"name: '\Qw\E|z'").json("Widget", "x"), "1");
    assert_eq!(patch(r"name: '\Q.\E'").json("Widget", "x"), "absent");
}

#[test]
fn the_newer_table_of_claim_labels_is_used() {
    let tree = over(
        "labels: [{pairs: {a: b}, includeVolumeClaimTemplates: true}]\nconfigurations: [c.yaml]",
        WIDGET,
    )
    .with("c.yaml", "volumeClaimTemplateLabels: [{kind: Widget, path: spec/host}]");
    assert_eq!(tree.json("Widget", "spec.host"), r#"{"a":"b"}"#);
    assert_eq!(tree.codes(Severity::Note), ["newer-field kustomization.yaml:2", "newer-field c.yaml:1"]);
}

#[test]
fn what_yaml_1_1_reads_otherwise_has_a_code() {
    let with = |line: &str| over("", &format!("kind: A\nmetadata: {{name: a}}\n{line}"));
    for line in ["x: \"a\\Nb\"", "x: 1 # a\u{2028}z: 1", "x: !!binary aGk=", "x: &a? c", "x: [!a,b c]"] {
        assert_eq!(with(line).codes(Severity::Note), ["whole-input a.yaml:3"], "{line}");
    }
    for line in ["x: &a:b c\ny: *a", "x: !a[b] c"] {
        assert!(with(line).error().starts_with("error[whole-input]"), "{line}");
    }
    assert_eq!(with("x: &a 'b?'\ny: *a\nz: a &b:c").codes(Severity::Note), [""; 0]);
}

#[test]
fn an_oddly_placed_comment_of_embedded_yaml_is_kept() {
    let copy = "replacements: [{sourceValue: new, targets: [{select: {kind: A}, fieldPaths: [t.k]}]}]";
    let written =
        |text: &str| over(copy, &format!("{{kind: A, metadata: {{name: a}}, t: \"k: old\\n{text}\"}}"));
    let odd = written("late:\\n  value # why");
    assert_eq!(odd.json("A", "t"), r#""k: new\nlate: value\n# why""#);
    assert_eq!(odd.codes(Severity::Note), ["embedded-comment a.yaml:1"]);
    assert_eq!(written("# above\\nl: [1] # beside\\ns: |\\n  # text\\n  x").codes(Severity::Note), [""; 0]);
}

#[test]
fn add_makes_a_list_where_the_schema_has_one() {
    let tree = crate::support::tree(
        "\n-- k\nresources: [a.yaml]\npatches: [{target: {kind: Pod}, patch: '[{op: add, path: /spec/volumes/0, value: {name: a}}]'}]\n\
         -- a.yaml\n{apiVersion: v1, kind: Pod, metadata: {name: a}, spec: {}}",
    );
    assert_eq!((tree.json("Pod", "spec.volumes"), tree.warnings()), (r#"[{"name":"a"}]"#.to_owned(), vec![]));
}

#[test]
fn a_step_that_needs_what_kustomize_has_lost() {
    let merged = "configMapGenerator: [{name: a, behavior: merge}]";
    let config = "{apiVersion: v1, kind: ConfigMap, metadata: {name: a, finalizers: [x]}}";
    for replacement in [
        "{sourceValue: b, targets: [{select: {name: a}, fieldPaths: [metadata.finalizers.0]}]}",
        "{source: {name: a, fieldPath: metadata.finalizers.0}, targets: [{select: {name: a}, fieldPaths: [metadata.name]}]}",
    ] {
        let step = format!("replacements: [{replacement}]");
        assert_eq!(notes(&format!("{merged}\n{step}"), config), ["needs-correction kustomization.yaml:3"]);
        assert_eq!(notes(&step, config), NONE);
    }
}

#[test]
fn a_patch_that_names_its_object_by_a_forgotten_name() {
    let forget =
        "{patch: '{apiVersion: v1, kind: ConfigMap, metadata: {name: a, annotations: {$patch: replace}}}'}";
    let named = "{patch: '{apiVersion: v1, kind: ConfigMap, metadata: {name: a}, data: {k: v}}'}";
    let tree = tree(&format!(
        "\n-- k\nresources: [base]\npatches: [{forget}, {named}]\n-- base/k\n{{resources: [r], namePrefix: p-}}"
    ));
    assert_eq!(tree.with("base/r", CONFIG).codes(Severity::Note), ["needs-correction kustomization.yaml:2"]);
}

#[test]
fn a_wildcard_over_items_of_another_shape() {
    let step = "replacements: [{sourceValue: b, targets: [{select: {name: a}, fieldPaths: ['x.*.k']}]}]";
    assert_eq!(notes(step, &format!("{CONFIG}x: [{{k: a}}, [a]]")), ["shape kustomization.yaml:2"]);
    assert_eq!(notes(step, &format!("{CONFIG}x: [{{k: a}}, {{other: a}}]")), NONE);
}

#[test]
fn a_comment_beside_a_key_whose_value_ends_up_in_brackets() {
    let emptied = patch("Pod", "spec: {volumes: [{name: a, $patch: delete}]}");
    assert_eq!(notes(&emptied, &format!("{POD}spec:\n  volumes: # all\n  - name: a")), ["whole-input r:5"]);
    assert_eq!(notes(&emptied, &format!("{POD}spec:\n  volumes:\n  - name: a # one")), NONE);
    let into = |spec: &str| {
        let patch = format!("{POD}spec:\n  a:\n    b: # why\n      c: 1");
        over("patches: [path: p]", &format!("{POD}spec:{spec}")).with("p", patch).codes(Severity::Note)
    };
    assert_eq!(into(" {z: 1}"), ["whole-input p:6"]);
    assert_eq!(into("\n  z: 1"), NONE);
}

#[test]
fn what_kustomize_cannot_print_or_search() {
    let merged = "configMapGenerator: [{name: a, behavior: merge}]";
    assert_eq!(notes(merged, &format!("{CONFIG}data: {{'8080': web}}")), ["map-key r:4"]);
    assert_eq!(notes("", &format!("{CONFIG}data: {{a: \"\\x7f\"}}")), ["whole-input r:4"]);
    assert_eq!(
        notes("", "{apiVersion: v1, kind: RoleBinding, metadata: {name: a}, subjects: [ann]}"),
        ["no-crash r:1"]
    );
}

#[test]
fn deleting_a_list_with_the_directive_of_a_map() {
    let pod = format!("{POD}spec: {{volumes: [{{name: a}}], affinity: {{a: b}}}}");
    for spec in ["volumes: {$patch: delete}", "affinity: [{$patch: delete}]"] {
        assert_eq!(
            notes(&patch("Pod", &format!("spec: {{{spec}}}")), &pod),
            ["directive kustomization.yaml:2"]
        );
    }
    assert_eq!(
        notes(&patch("Pod", "spec: {volumes: [{$patch: delete}], affinity: {$patch: delete}}"), &pod),
        NONE
    );
}

#[test]
fn inline_configs_with_one_name() {
    let config = |name| {
        format!(
            "\n- '{{apiVersion: builtin, kind: PrefixTransformer, metadata: {{name: {name}}}, prefix: a, fieldSpecs: []}}'"
        )
    };
    assert_eq!(
        notes(&format!("transformers:{}{}", config("p"), config("p")), POD),
        ["needless-conflict kustomization.yaml:4"]
    );
    assert_eq!(notes(&format!("transformers:{}{}", config("p"), config("q")), POD), NONE);
}

fn replacement(source: &str, path: &str, options: &str) -> String {
    format!(
        "replacements: [{{{source}, targets: [{{select: {{name: a}}, fieldPaths: ['{path}'], options: {{{options}}}}}]}}]"
    )
}

#[test]
fn a_replacements_path_that_only_we_can_follow() {
    let config = format!("{CONFIG}data: {{'9000': a, a.b: c, k: v}}\nlist: [a]");
    for path in ["data.9000", "data.[k]", "data..k", "list.[0]", "list.-"] {
        assert_eq!(
            notes(&replacement("sourceValue: x", path, ""), &config),
            ["whole-input kustomization.yaml:2"],
            "{path}"
        );
    }
    let copy = |path| {
        notes(&replacement(&format!("source: {{name: a, fieldPath: '{path}'}}"), "data.k", ""), &config)
    };
    assert_eq!(copy("data.9000"), ["whole-input kustomization.yaml:2"]);
    for path in ["data.[a.b]", ".data.k", "list.-"] {
        assert_eq!(copy(path), NONE, "{path}");
    }
}

#[test]
fn a_replacement_creates_no_key_for_a_wildcard_and_takes_no_dash_for_an_append() {
    let config = format!("{CONFIG}data: {{k: v}}\nlist: [a]");
    let error = |path| over(&replacement("sourceValue: x", path, "create: true"), &config).error();
    assert!(error("data.*").contains("not for the keys of a map"));
    assert!(error("list.-").contains("write the index `1`"));
}

#[test]
fn yaml_that_kustomizes_parser_refuses() {
    for text in ["\t\nx: 1", "\t# note\nx: 1", "x: [a?b]", "x: [:80]", "...\nkind: A\nmetadata: {name: b}"] {
        assert_eq!(
            notes("", &format!("{CONFIG}{text}")),
            [if text.starts_with('.') { "whole-input r:5" } else { "whole-input r:4" }],
            "{text}"
        );
    }
    assert_eq!(notes("", &format!("%YAML 1.2\n---\n{CONFIG}")), ["whole-input r:1"]);
    assert_eq!(notes("", &format!("{CONFIG}x: [\n\t\n\t'a?b', a:80]\nz: a?b")), NONE);
    assert_eq!(notes("", &format!("{CONFIG}x: a\n  \t\n# one\n\t# two\nz: b")), NONE);
    assert_eq!(notes("# one\n\t# two", CONFIG), ["whole-input kustomization.yaml:3"]);
}

#[test]
fn a_number_for_a_string_wherever_kustomize_refuses_it() {
    assert_eq!(notes("commonAnnotations: {index: 0}", CONFIG), ["whole-input kustomization.yaml:2"]);
    let config = |kind: &str, fields: &str| {
        let list = if kind.ends_with("Generator") { "generators" } else { "transformers" };
        notes(
            &format!("{list}: ['{{apiVersion: builtin, kind: {kind}, metadata: {{name: c}}, {fields}}}']"),
            CONFIG,
        )
    };
    assert_eq!(
        config("ConfigMapGenerator", "options: {labels: {a: true}}"),
        ["whole-input kustomization.yaml:2"]
    );
    assert_eq!(config("LabelTransformer", "labels: {a: 1}"), NONE);
}

#[test]
fn a_json_patch_that_copies_all_annotations() {
    let fields = "patches: [{target: {name: a}, patch: '- {op: copy, from: /metadata, path: /x}'}]";
    assert_eq!(notes(fields, CONFIG), ["leaked-state kustomization.yaml:2"]);
    assert_eq!(notes(&fields.replace("/metadata", "/metadata/name"), CONFIG), NONE);
}

#[test]
fn a_merge_directive_for_an_absent_list() {
    let fields = patch("Pod", "spec: {volumes: [{$patch: merge}, {name: a}]}");
    assert_eq!(notes(&fields, POD), ["directive kustomization.yaml:2"]);
}

#[test]
fn a_selectors_class_is_read_as_in_go() {
    for (pattern, matches) in [
        (r"[\w-.]+", true),
        ("[[a]", true),
        ("[a&&b]", true),
        ("[[:alpha:]]", true),
        (r"\<a\>", false),
        ("[]a]", true),
        ("[^]a]", false),
    ] {
        let fields = format!(
            "patches: [{{target: {{name: '{pattern}'}}, patch: '- {{op: add, path: /x, value: 1}}'}}]"
        );
        over(&fields, CONFIG).is_same(("ConfigMap", "x"), if matches { "1" } else { "absent" });
    }
}

#[test]
fn a_value_of_a_shape_that_kustomize_does_not_expect() {
    let pod = format!("{POD}spec: {{containers: [{{image: {{name: a}}}}]}}");
    assert_eq!(notes("images: [{name: a, newTag: b}]", &pod), ["shape r:4"]);
    assert_eq!(notes(&patch("Pod", "spec: {hostAliases: [a]}"), POD), ["missing-key kustomization.yaml:2"]);
    let var =
        "vars: [{name: V, objref: {apiVersion: v1, kind: Pod, name: a}, fieldref: {fieldPath: 'x[0][0]'}}]";
    assert_eq!(notes(var, &format!("{POD}x: [[a]]")), ["whole-input kustomization.yaml:2"]);
    let created = replacement("sourceValue: x", "list.[name=a+b].value", "create: true");
    assert_eq!(notes(&created, POD), ["no-crash kustomization.yaml:2"]);
}

#[test]
fn an_item_that_is_only_a_bare_merge_key() {
    assert_eq!(
        notes(&patch("Pod", "x: 1"), &format!("{POD}spec:\n  volumes:\n  - name:")),
        ["missing-key r:6"]
    );
}

fn patch_file(operations: &str) -> String {
    format!("patches: [{{target: {{name: a}}, path: p}}]\n-- p\n{operations}")
}

#[test]
fn a_number_as_a_key_that_a_json_patch_removes() {
    let removal = patch_file("- {op: remove, path: /data/80}");
    assert_eq!(notes(&removal, &format!("{CONFIG}data: {{80: a}}")), ["map-key r:4"]);
    assert_eq!(notes(&removal, &format!("{CONFIG}data: {{'80': a}}")), NONE);
}

#[test]
fn a_json_patch_that_adds_the_whole_object_or_does_nothing() {
    let whole =
        |op| patch_file(&format!("- {{op: {op}, path: '', value: {{kind: A, metadata: {{name: b}}}}}}"));
    assert_eq!(notes(&whole("add"), CONFIG), ["json-add p:1"]);
    assert_eq!(notes(&whole("replace"), CONFIG), NONE);
    assert_eq!(notes(&patch_file("[]"), CONFIG), NONE);
    assert_eq!(notes(&patch_file("[]").replace("patches", "patchesJson6902"), CONFIG), ["whole-input p:1"]);
}

#[test]
fn labels_for_a_blank_that_a_json_patch_makes_a_text_in_kustomize() {
    let fields = format!("labels: [pairs: {{a: b}}]\n{}", patch_file("- {op: add, path: /x, value: 1}"));
    let labelled = |labels| notes(&fields, &format!("kind: A\nmetadata: {{name: a, labels: {labels}}}"));
    assert_eq!(labelled(""), ["needs-correction kustomization.yaml:2"]);
    assert_eq!(labelled("null"), NONE);
}

#[test]
fn a_subject_whose_kind_is_null() {
    let binding = "kind: RoleBinding\nmetadata: {name: a}\nsubjects: [{kind: null, name: b, namespace: c}]";
    assert_eq!(notes("", binding), ["no-crash r:3"]);
}

#[test]
fn a_list_whose_items_are_an_empty_map() {
    over("", "kind: List\nitems: {}").is_same(("List", ""), "");
}

#[test]
fn an_expression_that_go_refuses() {
    for (name, reason) in [("a**", "a repetition is repeated"), ("(?x)a", "the only flags are")] {
        let error = over(&format!("patches: [{{target: {{name: '{name}'}}, patch: '[]'}}]"), CONFIG).error();
        assert!(error.contains(reason), "{error}");
    }
    over("patches: [{target: {name: '(?i)(A*)*?'}, patch: '- {op: add, path: /x, value: 1}'}]", CONFIG)
        .is_same(("ConfigMap", "x"), "1");
}

#[test]
fn a_field_that_is_repeated_in_another_case() {
    let texts = over("namePrefix: a-\nNamePrefix: b-", CONFIG);
    texts.is_same(("ConfigMap", "metadata.name"), "'a-a'");
    assert_eq!(texts.warnings(), ["ignored-text kustomization.yaml:3"]);
    for fields in ["images: [name: a]\nImages: [name: b]", "labels: [{pairs: {a: b}, Pairs: {c: d}}]"] {
        assert!(over(fields, CONFIG).error().starts_with("error[folded-entry]"));
    }
}

#[test]
fn an_item_with_a_blank_merge_key_and_other_fields() {
    for item in ["name:\n    emptyDir:", "name:\n    a: b", "name: ''\n    emptyDir:"] {
        assert_eq!(
            notes(&patch("Pod", "x: 1"), &format!("{POD}spec:\n  volumes:\n  - {item}")),
            ["missing-key r:6"]
        );
    }
}

#[test]
fn a_new_list_of_items_without_keys_keeps_their_nulls() {
    over(&patch("Pod", "spec: {volumes: [emptyDir: null]}"), POD)
        .is_same(("Pod", "spec.volumes"), "[{'emptyDir':null}]");
}

#[test]
fn a_comment_after_an_anchor_that_goes_into_brackets() {
    let fields = format!("patches: [path: p]\n-- p\n{POD}x: &x # why\n- a:\n  - b");
    assert_eq!(notes(&fields, &format!("{POD}x: [c]")), ["whole-input p:4"]);
}

#[test]
fn only_a_json_patch_may_have_jsons_escapes() {
    assert_eq!(notes(&patch_file(r#"[{"op": "add", "path": "/x", "value": "a\/b"}]"#), CONFIG), NONE);
    let file = r#"[{"sourceValue": "a\/b", "targets": [{"select": {}}]}]"#;
    assert_eq!(notes(&format!("replacements: [path: p]\n-- p\n{file}"), CONFIG), ["whole-input p:1"]);
}

#[test]
fn an_annotation_that_is_a_list_between_two_json_patches() {
    let operations =
        ["op: add, path: /metadata/annotations/a, value: [b]", "op: remove, path: /metadata/annotations/a"];
    let patches = operations.map(|operation| format!("{{target: {{name: a}}, patch: '- {{{operation}}}'}}"));
    let found =
        notes(&format!("patches: [{}]", patches.join(", ")), &CONFIG.replace("a}", "a, annotations: {}}"));
    assert_eq!(found, ["shape kustomization.yaml:2"]);
}

#[test]
fn a_json_patchs_null_deletes_an_annotation_of_the_pods_too() {
    let job = "kind: Job\nmetadata: {name: a}\nspec: {template: {metadata: {annotations: {a: b, c: d}}}}";
    let fields = patch_file("- {op: replace, path: /spec/template/metadata/annotations/a, value: null}");
    let built = tree(&format!("\n-- k\nresources: [r]\n{fields}\n-- r\n{job}"));
    assert_eq!(built.json("Job", "spec.template.metadata.annotations"), r#"{"c":"d"}"#);
    assert_eq!(built.codes(Severity::Note), ["null-deletes p:1"]);
}

#[test]
fn a_comment_beside_a_key_that_any_patch_empties_or_a_replacement_puts_in_brackets() {
    let commented = format!("{POD}spec: # why\n  nodeName:\n");
    assert_eq!(notes(&patch("Pod", "x: 1"), &commented), ["whole-input r:4"]);
    assert_eq!(notes(&format!("patches: [path: p]\n-- p\n{commented}"), POD), NONE);
    let nested = format!("patches: [path: p]\n-- p\n{POD}spec:\n  affinity: # why\n    a:\n");
    assert_eq!(notes(&nested, POD), ["whole-input p:5"]);
    let copy = replacement("source: {kind: Pod, fieldPath: a}", "b.c", "");
    let pod = |target| format!("{POD}a:\n  d: # why\n    e: f\nb:{target}");
    assert_eq!(notes(&copy, &pod(" {c: {}}")), ["whole-input r:5"]);
    assert_eq!(notes(&copy, &pod("\n  c: {}")), NONE);
}

#[test]
fn labels_for_a_custom_service_whose_selector_is_a_text() {
    let service = "apiVersion: a.io/v1\nkind: Service\nmetadata: {name: a}\nspec: {selector: b}";
    assert_eq!(notes("labels: [{pairs: {a: b}, includeSelectors: true}]", service), ["shape r:4"]);
}

#[test]
fn create_makes_no_list_for_a_star_and_writes_a_map_over_a_new_item() {
    let star = replacement("sourceValue: z", "x.*.b.*", "create: true");
    let pod = format!("{POD}x: [b: [c], a: k]");
    assert_eq!(over(&star, &pod).json("Pod", "x"), r#"[{"b":["z"]},{"a":"k"}]"#);
    assert_eq!(notes(&star, &pod), ["shape kustomization.yaml:2"]);
    let item = replacement("source: {kind: Pod, fieldPath: metadata}", "x.[=1]", "create: true");
    assert_eq!(notes(&item, POD)[0], "shape kustomization.yaml:2");
}

#[test]
fn a_null_in_a_new_port_that_kustomize_passes_over() {
    let ports = "spec: {ports: [{port: 1, name: null}, {port: 1, protocol: UDP}]}";
    let service = POD.replace("Pod", "Service");
    assert_eq!(notes(&patch("Service", ports), &service), ["null-as-absent kustomization.yaml:2"]);
}
