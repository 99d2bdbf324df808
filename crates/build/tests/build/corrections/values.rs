//! The type and the spelling of a value, and what a replacement writes to.

use krustomize_core::Code::*;

use super::{object, over, widget_crd};
use crate::merge::patched;
use crate::support::Tree;

const VALUE: (&str, &str) = ("Pod", "spec.containers.0.env.0.value");

fn env(value: &str) -> String {
    format!("containers: [{{name: c, env: [{{name: A, value: {value}}}]}}]")
}

fn pod(spec: &str) -> String {
    object("Pod", "a", &format!("spec: {{{spec}}}"))
}

fn widget(spec: &str) -> String {
    object("example.com/v1 Widget", "a", &format!("spec: {{{spec}}}"))
}

fn json_patched(object: &str, operation: &str) -> Tree {
    over("patches: [{target: {name: a}, path: p.yaml}]", &[object]).with("p.yaml", format!("- {operation}"))
}

/// `text` copied to `path` of the objects called `a`.
fn copied(text: &str, path: &str, objects: &[&str]) -> Tree {
    let target = format!("{{select: {{name: a}}, fieldPaths: ['{path}'], options: {{create: true}}}}");
    over(&format!("replacements: [{{sourceValue: '{text}', targets: [{target}]}}]"), objects)
}

#[test]
fn a_schema_that_allows_one_type_decides() {
    patched("Pod", &env("'80'"), &env("8080")).is_same(VALUE, "'8080'");
    patched("Pod", &env("a"), &env("1.10")).is_corrected(RetypedValue, VALUE, "'1.10'");
    patched("Pod", "x: 1", &env("true")).is_corrected(RetypedValue, VALUE, "'true'");
    patched("Pod", "priority: '1'", "priority: 2").is_corrected(RetypedValue, ("Pod", "spec.priority"), "2");
    patched("Pod", "x: 1", "hostPID: 'true'").is_corrected(RetypedValue, ("Pod", "spec.hostPID"), "true");
    patched("Pod", "priority: 1", "priority: '${n}'").is_same(("Pod", "spec.priority"), "'${n}'");
}

#[test]
fn the_schema_decides_for_json_patches_replacements_and_vars_too() {
    let replace = |value| format!("{{op: replace, path: /spec/containers/0/env/0/value, value: {value}}}");
    json_patched(&pod(&env("a")), &replace("8080")).is_corrected(RetypedValue, VALUE, "'8080'");
    json_patched(&pod(&env("a")), &replace("yes")).is_corrected(RetypedValue, VALUE, "'yes'");
    copied("5", "spec.priority", &[&pod("priority: N")]).is_corrected(
        RetypedValue,
        ("Pod", "spec.priority"),
        "5",
    );
    copied("5", "metadata.labels.n", &[&widget("")]).is_corrected(
        RetypedValue,
        ("Widget", "metadata.labels.n"),
        "'5'",
    );
    let var = "vars: [{name: V, objref: {apiVersion: v1, kind: Pod, name: a}, fieldref: {fieldPath: spec.priority}}]";
    over(var, &[&pod(&format!("priority: 7, {}", env("$(V)")))]).is_corrected(RetypedValue, VALUE, "'7'");
}

#[test]
fn a_crd_and_an_embedded_pod_template_have_types_too() {
    let crd = widget_crd("Namespaced");
    copied("1.10", "spec.tag", &[&widget(""), &crd]).is_corrected(
        RetypedValue,
        ("Widget", "spec.tag"),
        "'1.10'",
    );
    copied("3", "spec.size", &[&widget("size: N"), &crd]).is_corrected(
        RetypedValue,
        ("Widget", "spec.size"),
        "3",
    );
    let template = widget(&format!("template: {{spec: {{{}}}}}", env("a")));
    let place = ("Widget", "spec.template.spec.containers.0.env.1.value");
    copied("1", "spec.template.spec.containers.0.env.[name=B].value", &[&template]).is_corrected(
        RetypedValue,
        place,
        "'1'",
    );
}

#[test]
fn otherwise_a_patch_keeps_the_type_that_it_wrote() {
    let place = ("Widget", "spec.v");
    patched("Widget", "v: '25%'", "v: 1").is_corrected(RetypedValue, place, "1");
    patched("Widget", "v: '1.9'", "v: 1.10").is_same(place, "'1.10'");
    patched("Widget", "v: main", "v: 0123").is_corrected(RetypedValue, place, "'0123'");
    patched("Widget", "v: 1.9", "v: 1.10").is_same(place, "1.1");
    json_patched(&widget("v: '1.9'"), "{op: add, path: /spec/v, value: 1.10}").is_corrected(
        RetypedValue,
        place,
        "'1.10'",
    );
}

#[test]
fn a_quantity_and_an_annotation_mean_the_same_as_text() {
    let cpu = |value| format!("overhead: {{cpu: {value}}}");
    patched("Pod", &cpu("'500m'"), &cpu("2")).is_same(("Pod", "spec.overhead.cpu"), "'2'");
    copied("5", "metadata.annotations.n", &[&pod("")]).is_same(("Pod", "metadata.annotations.n"), "'5'");
}

#[test]
fn otherwise_a_replacement_goes_by_the_old_value_and_then_by_its_text() {
    let place = ("Widget", "spec.v");
    copied("5", "spec.v", &[&widget("v: a")]).is_same(place, "'5'");
    copied("5", "spec.v", &[&widget("")]).is_same(place, "5");
    copied("", "spec.v", &["kind: Widget\nmetadata: {name: a}"]).is_corrected(RetypedValue, place, "''");
}

#[test]
fn a_difference_follows_its_copies_and_ends_where_it_is_overwritten() {
    let source = object(
        "example.com/v1 Source",
        "s, annotations: {config.kubernetes.io/local-config: 'true'}",
        "v: '1'",
    );
    let copy = "replacements: [{source: {kind: Source, fieldPath: spec}, targets: [{select: {name: a}, fieldPaths: [spec]}]}]";
    let patch = "patches: [{target: {name: s}, patch: '{kind: S, metadata: {name: s}, spec: {v: 2}}'}]";
    let source = source.replace("v: '1'", "spec: {v: '1'}");
    over(patch, &[&source, &widget("v: 0")]).is_same(("Widget", "spec.v"), "0");
    over(&format!("{patch}\n{copy}"), &[&source, &widget("v: 0")]).is_corrected(
        RetypedValue,
        ("Widget", "spec.v"),
        "2",
    );
    let again = "patches: [{path: patch.yaml}, {target: {name: a}, patch: '- {op: replace, path: /spec/v, value: 3}'}]";
    patched("Widget", "v: '1'", "v: 2")
        .with("kustomization.yaml", format!("resources: [object.yaml]\n{again}"))
        .is_same(("Widget", "spec.v"), "3");
}

#[test]
fn dates_folded_scalars_and_blanks_stay_as_written() {
    let place = ("Widget", "spec.v");
    patched("Widget", "v: 2001-01-02", "x: 1").is_corrected(RespeltValue, place, "'2001-01-02'");
    patched("Widget", "v: 2001-01-02T03:04:05Z", "x: 1").is_same(place, "'2001-01-02T03:04:05Z'");
    patched("Widget", "v: >\n    a\n      b", "x: 1").is_corrected(RespeltValue, place, r"'a\n  b\n'");
    over("", &[&widget("v: ")]).is_corrected(RespeltValue, place, "null");
    json_patched(&widget("v: 2001-01-02"), "{op: add, path: /x, value: 1}").is_corrected(
        RespeltValue,
        place,
        "'2001-01-02'",
    );
}

#[test]
fn no_comment_gets_into_a_text() {
    let with = |v: &str| over("", &[&format!("apiVersion: v1\nkind: X\nmetadata: {{name: a}}\nv: {v}\n")]);
    for (v, expected) in [
        ("&a # one\n- |- # two\n  x", "['x']"),
        ("!!seq # one\n- >- # two\n  x", "['x']"),
        ("&a # one\n  |- # two\n  x", "'x'"),
        ("&a # one\n- &b # two\n  - |-\n    x", "[['x']]"),
        ("&a # one\n- &b # two\n  k: |-\n    x", "[{'k':'x'}]"),
        ("&a # one\n- x\n\n  y # two", r"['x\ny']"),
    ] {
        with(v).is_corrected(RespeltValue, ("X", "v"), expected);
    }
    for (v, expected) in [
        ("&a # one\n- |-\n  x", "['x']"),
        ("# one\n- |- # two\n  x", "['x']"),
        ("&a # one\n- x # two", "['x']"),
        ("&a # one\n  k: |- # two\n    x", "{'k':'x'}"),
        ("&a # one\n- a &b # two\n- |- # three\n  x", "['a &b','x']"),
        ("&a # one\n- \"x\\ny\" # two", r"['x\ny']"),
    ] {
        with(v).is_same(("X", "v"), expected);
    }
}

#[test]
fn an_inline_patch_keeps_its_last_line_break() {
    let patch = |end| {
        format!(
            "patches:\n- target: {{name: a}}\n  patch: |\n    - op: add\n      path: /x\n      value: |\n        text\n{end}"
        )
    };
    over(&patch(""), &[&pod("")]).is_corrected(RespeltValue, ("Pod", "x"), r"'text\n'");
    over(&patch("    # end"), &[&pod("")]).is_same(("Pod", "x"), r"'text\n'");
}

#[test]
fn a_number_that_stands_for_text_keeps_its_spelling() {
    let annotated = object("Pod", "a, annotations: {n: 1.50}", "port: 1000000");
    let place = ("Pod", "metadata.annotations.n");
    json_patched(&annotated, "{op: add, path: /x, value: 1}").is_corrected(RespeltValue, place, "'1.50'");
    over("", &[&format!("{{apiVersion: v1, kind: PodList, items: [{annotated}]}}")]).is_corrected(
        RespeltValue,
        place,
        "'1.50'",
    );
    let config = "{apiVersion: builtin, kind: ImageTagTransformer, metadata: {name: t}, imageTag: {name: i, newTag: 1.10}}";
    over("transformers: [t.yaml]", &[&pod("containers: [{image: i}]")]).with("t.yaml", config).is_corrected(
        RespeltValue,
        ("Pod", "spec.containers.0.image"),
        "'i:1.10'",
    );
}

#[test]
fn a_key_that_reads_as_a_boolean_stays_a_word() {
    over("commonAnnotations: {'on': call}", &[&pod("")])
        .is_same(("Pod", "metadata.annotations"), "{'on':'call'}");
    json_patched(&widget(""), "{op: add, path: /x, value: {y: 1}}").is_corrected(
        RespeltValue,
        ("Widget", "x"),
        "{'y':1}",
    );
}

#[test]
fn a_bare_key_survives_in_a_custom_resource_alone() {
    patched("Widget", "unset:", "x: 1").is_corrected(DroppedNull, ("Widget", "spec.unset"), "null");
    patched("Widget", "unset: null", "x: 1").is_same(("Widget", "spec.unset"), "null");
    patched("Pod", "unset:", "x: 1").is_same(("Pod", "spec.unset"), "absent");
}

#[test]
fn an_exact_match_excludes_the_loose_ones() {
    let list = widget("l: [{name: HOST, v: a}, {name: DB_HOST, v: b}]");
    let place = ("Widget", "spec.l.1.v");
    copied("new", "spec.l.[name=HOST].v", &[&list]).is_corrected(LooseMatch, place, "'b'");
    copied("new", "spec.l.[name=^HOST$].v", &[&list]).is_same(place, "'b'");
    copied("new", "spec.l.[name=OST].v", &[&list]).is_same(place, "'new'");
    copied("b", "spec.l.[name=HOST].v", &[&list]).is_same(place, "'b'");
    let (nested, place) = (widget("l: [web, [a, cobweb]]"), ("Widget", "spec.l"));
    copied("new", "spec.l.[=web]", &[&nested]).is_corrected(LooseMatch, place, "['new',['a','cobweb']]");
}

#[test]
fn a_write_into_embedded_text_reaches_every_match() {
    let list = widget("l: [{t: 'k: a'}, {t: 'k: b'}]");
    copied("new", "spec.l.*.t.k", &[&list]).is_corrected(
        IgnoredWrite,
        ("Widget", "spec.l"),
        "[{'t':'k: new'},{'t':'k: new'}]",
    );
    copied("new", "spec.l.1.t.k", &[&list]).is_same(("Widget", "spec.l"), "[{'t':'k: a'},{'t':'k: new'}]");
}

#[test]
fn a_write_into_embedded_yaml_keeps_the_later_documents() {
    copied("new", "spec.t.k", &[&widget(r#"t: "k: a\n---\nk:   b\n""#)]).is_corrected(
        DroppedField,
        ("Widget", "spec.t"),
        r"'k: new\n---\nk:   b\n'",
    );
}

#[test]
fn an_image_is_matched_by_its_name_in_every_pod_spec() {
    let renamed = |spec: &str| over("images: [{name: web, newTag: v2}]", &[&pod(spec)]);
    for image in ["web:1+b", "web@sha512:ab", "web:${TAG}"] {
        let containers = format!("containers: [{{image: '{image}'}}]");
        renamed(&containers).is_corrected(MissedImage, ("Pod", "spec.containers.0.image"), "'web:v2'");
    }
    renamed("ephemeralContainers: [{image: web}]").is_corrected(
        MissedImage,
        ("Pod", "spec.ephemeralContainers.0.image"),
        "'web:v2'",
    );
    renamed("containers: [{image: 'web:5000/app'}]")
        .is_same(("Pod", "spec.containers.0.image"), "'web:5000/app'");
}

#[test]
fn a_pod_template_in_a_custom_resource_has_a_pods_types() {
    let template = "template: {metadata: {annotations: {a: '1'}}, spec: {containers: [{image: i, env: [{name: A, value: a}]}]}}";
    let service = object("serving.knative.dev/v1 Service", "web", &format!("spec: {{{template}}}"));
    let patch = object(
        "serving.knative.dev/v1 Service",
        "web",
        "spec: {template: {metadata: {annotations: {a: 2}}}}",
    );
    over(&format!("patches: [{{patch: '{patch}'}}]"), &[&service])
        .is_same(("Service", "spec.template.metadata.annotations.a"), "'2'");
    let replace =
        r#"[{"op": "replace", "path": "/spec/template/spec/containers/0/env/0/value", "value": 80}]"#;
    over(&format!("patches: [{{target: {{kind: Service}}, patch: '{replace}'}}]"), &[&service]).is_corrected(
        RetypedValue,
        ("Service", "spec.template.spec.containers.0.env.0.value"),
        "'80'",
    );
}

#[test]
fn an_exact_match_in_one_container_spares_the_others() {
    let containers =
        "[{name: a, env: [{name: HOST, value: a}]}, {name: b, env: [{name: DB_HOST, value: b}]}]";
    let target = "{select: {kind: Pod}, fieldPaths: ['spec.containers.*.env.[name=HOST].value']}";
    over(
        &format!("replacements: [{{sourceValue: new, targets: [{target}]}}]"),
        &[&object("Pod", "web", &format!("spec: {{containers: {containers}}}"))],
    )
    .is_corrected(LooseMatch, ("Pod", "spec.containers.1.env.0.value"), "'b'");
}

#[test]
fn a_var_spells_a_float_as_kustomize_does() {
    let var = "vars: [{name: V, objref: {apiVersion: v1, kind: Pod, name: a}, fieldref: {fieldPath: x}}]";
    for (float, expected) in [("1E-7", "{'a':'0.0000001','b':'1e-07.'}"), ("1.50", "{'a':'1.5','b':'1.5.'}")]
    {
        let pod = object("Pod", "a, annotations: {a: $(V), b: $(V).}", &format!("x: {float}"));
        over(var, &[&pod]).is_same(("Pod", "metadata.annotations"), expected);
    }
}

#[test]
fn a_generated_text_that_reads_as_no_string_has_quotes_in_kustomize() {
    for text in ["#x", "1 #x", "&a", " true"] {
        let patch =
            "patches: [{patch: '{apiVersion: v1, kind: ConfigMap, metadata: {name: c}, data: {k: true}}'}]";
        let generator = format!("configMapGenerator: [{{name: c, literals: ['k={text}']}}]");
        over(&format!("{generator}\n{patch}"), &[]).is_same(("ConfigMap", "data.k"), "'true'");
    }
}

#[test]
fn the_end_of_an_inline_patch_may_override_a_merged_key() {
    let patch = "- op: add\n  path: /spec/a\n  value:\n    <<: {text: a, more: b}\n    text: |\n      line\n";
    let fields = format!("patches: [{{target: {{name: a}}, patch: {}}}]", serde_json::Value::from(patch));
    over(&fields, &[&widget("")]).is_corrected(RespeltValue, ("Widget", "spec.a.text"), r"'line\n'");
}

#[test]
fn a_generators_label_is_in_quotes_until_another_merges_into_its_object() {
    let patched = |generators: &str| {
        let patch = object("ConfigMap", "c, labels: {tier: 5}", "");
        over(&format!("configMapGenerator: [{generators}]\npatches: [patch: '{patch}']"), &[&pod("")])
    };
    let (first, tier) = ("{name: c, options: {labels: {tier: a}}}", ("ConfigMap", "metadata.labels.tier"));
    patched(first).is_same(tier, "'5'");
    let merging = first.replace("name: c", "name: c, behavior: merge");
    patched(&format!("{first}, {merging}")).is_corrected(RetypedValue, tier, "'5'");
}

#[test]
fn a_time_in_a_patchs_brackets_is_respelt_where_kustomize_has_a_block() {
    let (object, time) = ("apiVersion: v1\nkind: Pod\nmetadata:\n  name: a\n", "2024-01-02 03:04:05");
    let patch = format!("{object}  annotations: {{since: {time}}}");
    let touch = "{target: {name: a}, patch: '- {op: add, path: /b, value: 1}'}";
    over(&format!("patches: [{touch}, path: p.yaml, {touch}]"), &[object])
        .with("p.yaml", patch)
        .is_corrected(RespeltValue, ("Pod", "metadata.annotations.since"), &format!("'{time}'"));
}

#[test]
fn with_a_file_for_each_object_kustomize_forgets_the_old_quotes() {
    let patched = |kind: &str, value: &str| {
        let patch = object(kind, "c", &format!("data: {{port: {value}}}"));
        let mut tree =
            over(&format!("patches: [{{patch: '{patch}'}}]"), &[&object(kind, "c", "data: {port: '80'}")]);
        let on_stdout = tree.corrections();
        tree.options.file_per_object = true;
        (on_stdout, tree.corrections())
    };
    assert_eq!(patched("ConfigMap", "8080"), (vec![], vec![RetypedValue]));
    assert_eq!(patched("ConfigMap", "2024-01-02"), (vec![], vec![RespeltValue]));
    assert_eq!(patched("a.io/v1 Widget", "8080"), (vec![RetypedValue], vec![]));
}

#[test]
fn flux_and_argo_cd_need_no_crd_to_keep_a_string_field_a_string() {
    let patched = |kind, old: &str, new: &str| {
        let (object, patch) =
            (object(kind, "a", &format!("spec: {old}")), object(kind, "a", &format!("spec: {new}")));
        over("patches: [path: p.yaml]", &[&object]).with("p.yaml", patch)
    };
    let release = |old, new| patched("helm.toolkit.fluxcd.io/v2 HelmRelease", old, new);
    let (version, new) = (("HelmRelease", "spec.chart.spec.version"), "{chart: {spec: {version: 1.3}}}");
    release("{chart: {spec: {version: '1.2'}}}", new).is_same(version, "'1.3'");
    release("{chart: {spec: {version: 1.2.0}}}", new).is_corrected(RetypedValue, version, "'1.3'");
    let values = release("{values: {tag: '1'}}", "{values: {tag: 2}}");
    values.is_corrected(RetypedValue, ("HelmRelease", "spec.values.tag"), "2");
    patched(
        "argoproj.io/v1alpha1 Application",
        "{source: {targetRevision: '1'}}",
        "{source: {targetRevision: 2}}",
    )
    .is_same(("Application", "spec.source.targetRevision"), "'2'");
}
