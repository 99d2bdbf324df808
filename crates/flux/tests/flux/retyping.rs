//! The type and the text that a substituted value gets, and what is said where Flux's differ.

use krustomize_core::Diagnostic;
use serde_json::{Value, json};

use crate::support::{Run, Tree, config_map, kustomization, tree};

const CRD: &str = "
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: {name: things.x}
spec:
  group: x
  names: {kind: Thing}
  versions:
  - name: v1
    schema:
      openAPIV3Schema:
        properties:
          spec:
            properties:
              text: {type: string}
              port: {x-kubernetes-int-or-string: true}
";

fn with_variable(object: &str, value: &str) -> Tree {
    let variables = json!({"v": value, "e": "", "quote": "\""});
    tree("").with("app/it.yaml", object).spec(&format!("postBuild: {{substitute: {variables}}}"))
}

fn thing(spec: &str) -> String {
    format!("{{apiVersion: x/v1, kind: Thing, metadata: {{name: it}}, spec: {{{spec}}}}}")
}

fn codes(run: &Run) -> String {
    let diagnostics = run.success().diagnostics();
    diagnostics.iter().filter_map(Diagnostic::code).map(|code| code.name()).collect::<Vec<_>>().join(" ")
}

/// Checks what `written` becomes with `v` set to `value`: in a string field, and in one with no schema.
#[track_caller]
fn check(written: &str, value: &str, in_string: (Value, &str), elsewhere: (Value, &str)) {
    let field = format!("k: {}", json!(written));
    for (object, pointer, (expected, code)) in
        [(config_map("it", &field), "/data/k", in_string), (thing(&field), "/spec/k", elsewhere)]
    {
        let run = with_variable(&object, value).app();
        let found = (run.json("it", pointer), codes(&run));
        assert_eq!(found, (expected.to_string(), code.to_owned()), "{written} with {value:?} at {pointer}");
    }
}

#[track_caller]
fn check_both(written: &str, value: &str, expected: Value, code: &str) {
    check(written, value, (expected.clone(), code), (expected, code));
}

#[test]
fn a_string_field_stays_one_and_elsewhere_the_text_decides() {
    for (value, read) in [
        ("8080", json!(8080)),
        ("1.10", json!(1.1)),
        ("0x10", json!(16)),
        ("yes", json!(true)),
        ("null", json!(null)),
        ("", json!(null)),
        ("[a, b]", json!(["a", "b"])),
        (r#"{"a": "b #1"}"#, json!({"a": "b #1"})),
    ] {
        check("${v}", value, (json!(value), "flux-retyped"), (read, ""));
    }
    check("${none:=80}", "", (json!("80"), "flux-retyped"), (json!(80), ""));
    check("1.${v}", "20", (json!("1.20"), "flux-retyped"), (json!(1.2), ""));
}

#[test]
fn a_value_is_never_cut() {
    for value in ["a #1", "1 #2", "#ff0000", "[a] #1", "'a' #1", "&secret", "&a b", "!a b", "|", ">-", " a "]
    {
        check_both("${v}", value, json!(value), "flux-retyped");
    }
    check_both("see ${v}", "#1", json!("see #1"), "flux-retyped");
    check_both("*${v}", "a' #1", json!("*a' #1"), "flux-retyped");
}

#[test]
fn what_flux_cannot_read_is_a_string_in_silence() {
    for value in [
        "*.shop.test",
        "a: b",
        "a:",
        "@a",
        "%a",
        "`a`",
        "- a",
        "[a",
        "'a",
        "\"a\" b",
        "{{ a }}",
        ".inf",
        "a\rb",
        "a\u{2028}b",
    ] {
        check_both("${v}", value, json!(value), "flux-failure");
    }
    check_both("[${v}] x", "it's", json!("[it's] x"), "flux-failure");
    check_both("a \n${v}", "\"", json!("a \n\""), "flux-failure");
    check_both("${quote}${v}${quote}", "a\"b", json!("a\"b"), "flux-failure");
    assert!(with_variable(&thing("k: '${v}'"), "*a").app().warnings().is_empty());
}

#[test]
fn workarounds_keep_their_results() {
    for (written, value, expected) in [
        ("${v}", "'8080'", json!("8080")),
        ("${v}", r#""a\nb #1""#, json!("a\nb #1")),
        ("${v}", "!!str 80", json!("80")),
        ("${quote}${v}${quote}", "80", json!("80")),
        ("${quote}${v}${quote}", "*.a #1", json!("*.a #1")),
        ("${quote}${v}${quote}", " a ", json!(" a ")),
        ("*${v}", "it''s", json!("*it's")),
        ("${none:=}", "", json!(null)),
        ("${e:-null}", "", json!(null)),
        ("${none:=\"\"}", "", json!("")),
        ("${v} ${e}", "a", json!("a")),
        ("${v}", "a\r\n", json!("a")),
        ("${v}", "a#1", json!("a#1")),
        ("${v}", "2001-01-02", json!("2001-01-02")),
        ("a: ${v}\n# b\n${e}\n", "*c #1", json!("a: *c #1\n# b\n")),
    ] {
        check_both(written, value, expected, "");
    }
    check_both("a\u{2028}b ${v}", "c", json!("a\u{2028}b c"), "whole-input");
}

#[test]
fn a_long_value_is_folded_where_flux_folds_it() {
    // `  k: ` and these letters pass the width, so the line breaks at the first space, which swallows the second.
    let word = "a".repeat(76);
    check_both(&format!("{word} ${{e}} b"), "", json!(format!("{word} b")), "");
    check_both(&format!("{} ${{e}} b", &word[9..]), "", json!(format!("{}  b", &word[9..])), "");
}

#[test]
fn an_item_may_become_a_map_unless_it_must_be_a_string() {
    let pod =
        "{apiVersion: v1, kind: Pod, metadata: {name: it}, spec: {containers: [{name: a, args: ['${v}']}]}}";
    let run = with_variable(pod, "a: b").app();
    assert_eq!(run.json("it", "/spec/containers/0/args"), r#"["a: b"]"#);
    assert_eq!(
        run.messages(),
        [r#"flux-retyped: Flux prints `{"a":"b"}` instead of `"a: b"` at `spec.containers[name=a].args[0]`"#]
    );
    let help = run.success().diagnostics()[0].help().unwrap();
    assert!(help.starts_with("for the same result in Flux, start and end"), "{help}");
    let run = with_variable(&thing("list: ['${v}']"), "a: b").app();
    assert_eq!((run.json("it", "/spec/list"), codes(&run)), (r#"[{"a":"b"}]"#.to_owned(), String::new()));
}

#[test]
fn a_key_is_its_text() {
    for (value, key, code) in [
        ("80", "80", ""),
        ("'a b'", "a b", ""),
        ("1.10", "1.10", "flux-retyped"),
        ("on", "on", "flux-retyped"),
        ("*.a", "*.a", "flux-failure"),
        ("a #1", "a #1", "flux-failure"),
    ] {
        let run = with_variable(&config_map("it", "'${v}': x"), value).app();
        assert_eq!((run.json("it", "/data"), codes(&run)), (json!({key: "x"}).to_string(), code.to_owned()));
    }
    assert_eq!(
        with_variable(&config_map("it", "a: x, '${v}': z"), "a").app().json("it", "/data"),
        r#"{"a":"x"}"#
    );
    let commented = with_variable(&config_map("it", "a: x, '${v}b': z"), "#").app();
    assert_eq!(
        (commented.json("it", "/data"), codes(&commented)),
        (r#"{"a":"x"}"#.to_owned(), String::new())
    );
}

#[test]
fn crds_and_embedded_pods_say_what_is_a_string() {
    let pod = "template: {spec: {containers: [{name: a, env: [{name: A, value: '${v}'}], ports: [{containerPort: '${v}'}]}]}}";
    let object = thing(&format!("text: '${{v}}', port: '${{v}}', {pod}"));
    let fields = |tree: Tree| {
        let run = tree.app();
        let inner =
            ["env/0/value", "ports/0/containerPort"].map(|end| format!("template/spec/containers/0/{end}"));
        ["text", "port", &inner[0], &inner[1]]
            .map(|field| run.json("it", &format!("/spec/{field}")))
            .join(" ")
    };
    assert_eq!(fields(with_variable(&object, "80")), r#"80 80 "80" 80"#);
    assert_eq!(fields(with_variable(&object, "80").with("app/z.yaml", CRD)), r#""80" 80 "80" 80"#);
    let mut given = with_variable(&object.replace("x/v1", "'x/${none:=v1}'"), "80").with("crd.yaml", CRD);
    given.options.crds.push("crd.yaml".into());
    assert_eq!(fields(given), r#""80" 80 "80" 80"#);
}

#[test]
fn labels_are_strings_and_one_that_is_overwritten_gets_no_warning() {
    let run = tree("")
        .with("app/it.yaml", config_map("it, labels: {a: '${v}', b: '${v}'}", ""))
        .spec("postBuild: {substitute: {v: '1'}}\ncommonMetadata: {labels: {b: x}}")
        .app();
    assert_eq!(run.json("it", "/metadata/labels/a"), r#""1""#);
    assert_eq!(run.messages(), [r#"flux-retyped: Flux prints `1` instead of `"1"` at `metadata.labels.a`"#]);
}

#[test]
fn a_warning_quotes_no_secret_and_a_mask_hides_no_warning() {
    let child = kustomization("b", "b", "postBuild: {substitute: {handed: '${quote}${pin}${quote}'}}");
    let from_secret = "postBuild: {substituteFrom: [{kind: Secret, name: s}]}";
    let tree = || {
        tree("")
            .with(
                "clusters/prod/s.yaml",
                "{apiVersion: v1, kind: Secret, metadata: {name: s}, stringData: {pin: '271828', quote: '\"'}}",
            )
            .with("clusters/prod/a.yaml", kustomization("a", "a", from_secret))
            .with("a/a.yaml", config_map("a", "k: '${pin}', l: '${pin:+x}', m: 'x${none:+${pin}}'"))
    };
    let expected = [
        "flux-retyped: Flux prints a number instead of a string at `data.k`",
        "flux-expansion: Flux prints a number instead of a string at `data.l`",
        "flux-expansion: Flux prints another value at `data.m`",
    ];
    assert_eq!(tree().cluster().messages(), expected);
    let masked = tree().set(|settings| settings.mask_secret_variables = true).cluster();
    assert_eq!(masked.json("a", "/data"), r#"{"k":"**SECRET**","l":"x","m":"x"}"#);
    assert_eq!(masked.messages(), expected);

    let handed = tree().with("a/b.yaml", child).with("b/b.yaml", config_map("b", "z: '${handed}'")).cluster();
    assert_eq!(handed.json("b", "/data/z"), r#""271828""#);
    let shown = format!("{:?}", handed.success().diagnostics());
    assert!(shown.contains("`data.z`") && !shown.contains("271828"), "{shown}");

    let own = "{apiVersion: v1, kind: Secret, metadata: {name: it}, stringData: {k: 'hunter2 ${v}'}}";
    let shown = format!("{:?}", with_variable(own, "#1").app().success().diagnostics());
    assert!(shown.contains("another value at `stringData.k`") && !shown.contains("hunter2"), "{shown}");
}

#[test]
fn a_comment_after_a_value_that_can_be_no_string_is_a_comment() {
    let run = with_variable(
        "{apiVersion: apps/v1, kind: Deployment, metadata: {name: it}, spec: {replicas: '${v}'}}",
        "3 # prod",
    )
    .app();
    assert_eq!((run.json("it", "/spec/replicas"), codes(&run)), ("3".to_owned(), String::new()));
    let service =
        "{apiVersion: v1, kind: Service, metadata: {name: it}, spec: {ports: [targetPort: '${v}']}}";
    assert_eq!(with_variable(service, "80 # http").app().json("it", "/spec/ports/0/targetPort"), "80");
    check("${v}", "false # for now", (json!("false # for now"), "flux-retyped"), (json!(false), ""));
    for text in ["3 #1", "No # 5"] {
        check_both("${v}", text, json!(text), "flux-retyped");
    }
}

#[test]
fn an_empty_variable_leaves_a_claim_its_default_class() {
    let claim = "{apiVersion: v1, kind: PersistentVolumeClaim, metadata: {name: it}, spec: {storageClassName: '${v}'}}";
    for (value, class, code) in [("", "null", ""), ("null", "null", ""), ("1", "\"1\"", "flux-retyped")] {
        let run = with_variable(claim, value).app();
        assert_eq!(
            (run.json("it", "/spec/storageClassName"), codes(&run)),
            (class.to_owned(), code.to_owned())
        );
    }
}

#[test]
fn a_chart_version_stays_a_string_without_fluxs_crd() {
    let release_text = "{apiVersion: helm.toolkit.fluxcd.io/v2, kind: HelmRelease, metadata: {name: it}, spec: {chart: {spec: {version: '${v}'}}}}";
    let run = with_variable(release_text, "1.10").app();
    let release = run.objects().next().expect("it is rendered").node();
    assert_eq!(release.text_at(&["spec", "chart", "spec", "version"]), Some("1.10"));
    assert_eq!(codes(&run), "flux-retyped");
    let timeout = release_text.replace("chart: {spec: {version: '${v}'}}", "timeout: '${v}'");
    assert_eq!(codes(&with_variable(&timeout, "").app()), "", "null leaves the field out");
}

#[test]
fn the_way_that_flux_prints_a_text_changes_no_value_in_it() {
    let file = "apiVersion: v1\nkind: ConfigMap\nmetadata: {name: it}\ndata:\n  k: |\n    a \n    ${v}\n";
    for (value, code) in [(r"CORP\tom", "flux-retyped"), (r"CORP\\tom", "")] {
        let run = with_variable(file, value).app();
        assert_eq!(
            (run.json("it", "/data/k"), codes(&run)),
            (json!("a \nCORP\\tom\n").to_string(), code.to_owned())
        );
    }
    let long = "x".repeat(90);
    check_both(&format!("{long}${{v// /-}}"), "a b", json!(format!("{long}a-b")), "flux-retyped");
}

#[test]
fn the_advice_fits_the_text() {
    for (written, value) in [("${v}", r#"{"a": "\d"}"#), ("${v}", "it's #1"), ("room ${v} here", "#1")] {
        let object = |written: &str| config_map("it", &format!("k: {}", json!(written)));
        let warned = with_variable(&object(written), value).app();
        let help = warned.success().diagnostics()[0].help().expect("it has advice").to_owned();
        let quote = help.trim_end_matches('`').chars().last();
        let variables = json!({"v": value, "quote": quote});
        let mended = tree("")
            .with("app/it.yaml", object(&format!("${{quote}}{written}${{quote}}")))
            .spec(&format!("postBuild: {{substitute: {variables}}}"))
            .app();
        assert_eq!(
            (mended.json("it", "/data/k"), codes(&mended)),
            (warned.json("it", "/data/k"), String::new())
        );
    }
}
