//! No message quotes a piece of a secret, and what is made of one is marked.

use std::sync::Arc;

use krustomize_build::{DecryptError, Decryptor, Purpose};
use krustomize_core::Diagnostic;
use krustomize_flux::{Rendered, Variables};
use krustomize_yaml::Node;

use crate::support::{Tree, config_map, kustomization, tree};

const FROM_SECRET: &str =
    "postBuild: {substitute: {hunter3: x}, substituteFrom: [{kind: Secret, name: vars}]}";

fn secret(name: &str, fields: &str) -> String {
    format!("apiVersion: v1\nkind: Secret\nmetadata: {{name: {name}, namespace: flux-system}}\n{fields}\n")
}

/// `object`, with the variables of a Secret that has `fields`.
fn app(object: &str, fields: &str) -> Tree {
    tree("")
        .with("app/a.yaml", object)
        .with("vars.yaml", secret("vars", fields))
        .spec(FROM_SECRET)
        .set(|settings| settings.strict_substitute = true)
}

/// Takes `SEALED` in a file for the ciphertext of `hunter2`.
struct Unseal;

impl Decryptor for Unseal {
    fn decrypt(&self, _: &str, _: Purpose, content: Vec<u8>) -> Result<Vec<u8>, DecryptError> {
        match String::from_utf8_lossy(&content) {
            text if text.contains("DAMAGED") => Err("it is damaged".into()),
            text => Ok(text.replace("SEALED", "hunter2").into()),
        }
    }
}

fn render(tree: &Tree, decrypts: bool) -> Result<Rendered, Diagnostic> {
    let renderer = tree.renderer();
    let (app, engine) = (renderer.find("ks.yaml", "flux-system", "app")?, renderer.engine());
    let mut variables = Variables::default();
    variables
        .load(&app.spec().substitute_from()[0], &engine.read_objects(&*engine.read_text("vars.yaml")?)?[0]);
    let source =
        if decrypts { renderer.decrypting_source("/", Arc::new(Unseal))? } else { renderer.source("/")? };
    renderer.render(&app, &source, &variables)
}

/// The message, once nothing that is printed with it has been found to hold a piece of `hunter2` or `hunter3`.
#[track_caller]
fn message(diagnostic: &Diagnostic) -> &str {
    assert!(!diagnostic.render(false).contains("hunter"), "{diagnostic:?}");
    diagnostic.message()
}

#[test]
fn a_fault_in_a_secret_value_is_told_by_its_position() {
    let at = "at byte 3 of `stringData.k` in Secret/flux-system/db";
    for (value, expected) in [
        ("aa${hunter2}bb", format!("the variable {at} is not set")),
        ("aa${hunter2:?hunter2}", format!("the variable {at} is required, but is unset or empty")),
        ("aa${hunter4}", format!("the value of the variable {at} is not UTF-8")),
        ("aa${hunter2", format!("the expression {at} is malformed")),
        ("aa${hunter2.b}", format!("the expression {at} is malformed")),
        ("aa${hunter2#}", format!("the expression {at} is malformed")),
        ("aa${ hunter2}", format!("the expression {at} is malformed")),
    ] {
        let tree = app(&secret("db", &format!("stringData: {{k: '{value}'}}")), "data: {hunter4: /w==}");
        assert_eq!(message(&render(&tree, false).unwrap_err()), expected);
    }
}

#[test]
fn warnings_quote_no_secret_value() {
    let values = "stringData:\n  a: 'aa${hunter2}'\n  b: 'a${hunter3:+hunter2}'\n  c: '${hunter3:0:-1}z'";
    let tree = app(&secret("db", values), "").set(|settings| settings.strict_substitute = false);
    let rendered = render(&tree, false).unwrap();
    assert_eq!(
        rendered.diagnostics().iter().map(message).collect::<Vec<_>>(),
        [
            "the variable at byte 3 of `stringData.a` in Secret/flux-system/db is not set, so it counts as empty",
            "Flux prints another value at `stringData.b` in Secret/flux-system/db",
            "Flux panics on an expression at `stringData.c` in Secret/flux-system/db",
        ]
    );
    assert!(!format!("{:?}", rendered.diagnostics()).contains(":+"));
}

#[test]
fn a_key_that_may_be_a_piece_of_a_value_is_not_quoted() {
    let error = render(&app(&secret("db", "stringData:\n  a${hunter2}: x"), ""), false).unwrap_err();
    assert_eq!(
        message(&error),
        "the variable at byte 2 of `stringData.***` in Secret/flux-system/db is not set"
    );
    let vars = "in Secret/flux-system/vars";
    for (fields, expected) in [
        (
            "data: {a: eA==, 9hunter2: eA==}",
            format!("key 2 of `data` {vars} cannot be the name of a variable"),
        ),
        (
            "stringData: {hunter-2: x}",
            format!("key 1 of `stringData` {vars} cannot be the name of a variable"),
        ),
        ("data: {hunter2: hunter2!}", format!("the value of key 1 of `data` {vars} is not base64")),
    ] {
        let error = render(&app(&config_map("a", ""), fields), false).unwrap_err();
        assert_eq!(error.message(), expected);
        assert!(!format!("{error:?}").replace("hunter3", "").contains("hunter"), "{error:?}");
    }
}

#[test]
fn with_decryption_any_value_may_be_secret() {
    let tree = app(&config_map("a", "k: 'aa${abc}bb'"), "");
    assert_eq!(render(&tree, false).unwrap_err().message(), "the variable `abc` is not set");
    let error = render(&tree, true).unwrap_err();
    assert_eq!(error.message(), "the variable at byte 3 of `data.k` in ConfigMap/a is not set");
    assert!(!error.help().unwrap().contains("abc"));
}

#[test]
fn a_build_says_nothing_of_what_a_decrypted_patch_holds() {
    let patched = |key: &str| {
        let tree = app(&config_map("a", ""), "")
            .with(
                "app/kustomization.yaml",
                "resources: [a.yaml]\npatches: [{path: p.yaml, target: {name: a}}]",
            )
            .with("app/p.yaml", format!("[{{op: remove, path: /{key}/k}}]"));
        render(&tree, true).unwrap_err()
    };
    let sealed = patched("SEALED");
    assert!(message(&sealed).starts_with("the build fails here"), "{sealed}");
    assert_eq!(sealed.place().unwrap().path, "app/p.yaml");
    assert_eq!(patched("plain").message(), "the object has no `/plain`");
    assert_eq!(patched("DAMAGED").message(), "it is damaged");
}

#[test]
fn an_error_in_a_decrypted_file_is_withheld_though_it_is_not_the_first() {
    let errors = |first: &str, second: &str| {
        let tree = app(&config_map("a", ""), "")
            .with(
                "app/kustomization.yaml",
                "resources: [a.yaml]\npatches:\n- {path: p.yaml}\n- {path: q.yaml, target: {name: a}}",
            )
            .with("app/p.yaml", first)
            .with("app/q.yaml", format!("{{kind: A, metadata: {{name: a}}, $setElementOrder/{second}: 1}}"));
        render(&tree, true).unwrap_err().all()
    };
    let plain = errors("DAMAGED", "canary");
    assert!(plain[1].message().contains("canary"), "{plain:?}");
    let sealed = errors("DAMAGED", "SEALED");
    assert!(sealed.iter().map(message).all(|text| text.starts_with("the build fails here")), "{sealed:?}");
    assert_eq!(sealed[1].place().unwrap().path, "app/q.yaml");
}

#[test]
fn a_secret_variable_is_masked_in_every_error() {
    let run = tree("")
        .with("clusters/prod/vars.yaml", secret("vars", "stringData: {team: hunter2}"))
        .with("clusters/prod/a.yaml", kustomization("a", "a", &FROM_SECRET.replace("hunter3", "v")))
        .with("a/b.yaml", kustomization("b", "b", "components: [gone, 'teams/${team}']"))
        .with("b/map.yaml", config_map("b", ""))
        .cluster();
    assert_eq!(
        run.errors().iter().map(message).collect::<Vec<_>>(),
        ["`gone` does not exist", "`teams/***` does not exist"]
    );
}

#[test]
fn whatever_is_made_of_a_secret_variable_is_marked() {
    let object = "{apiVersion: x/v1, kind: Thing, metadata: {name: a}, spec: {text: 'a-${s}', number: '${n}',
        length: '${#s}', list: '${l}', map: '${m}', nested: '${none:=${s}}', same: '${same}', beside: '${s}${sealed}',
        keys: {'${s}': x}, public: '${hunter3}', masked: '${sealed}'}}";
    let variables = "stringData: {s: hunter2, n: '012345', l: '[a, [b]]', m: '{a: {b: 1}}', same: '${same}', \
        sealed: 'ENC[AES256_GCM,data:x]'}";
    let rendered = render(&app(object, variables), false).unwrap();
    let spec = rendered.objects()[0].node().get("spec").unwrap();
    let is_all_secret = |node: &Node| !node.any(&mut |part| !part.marks().is_secret());
    for key in ["text", "number", "length", "list", "map", "nested", "same", "beside"] {
        assert!(is_all_secret(spec.get(key).unwrap()), "{key}");
    }
    assert_eq!(spec.text_at(&["number"]), Some("5349"));
    assert!(spec.at(&["map", "a", "b"]).unwrap().marks().has_secret_key());
    assert!(spec.at(&["keys", "hunter2"]).unwrap().marks().has_secret_key());
    for key in ["public", "masked"] {
        assert!(!spec.get(key).unwrap().has_secret(), "{key}");
    }
}

#[test]
fn a_secret_variable_in_another_kustomizations_spec_is_not_quoted() {
    let run = tree("")
        .with("clusters/prod/vars.yaml", secret("vars", "stringData: {team: hunter2}"))
        .with("clusters/prod/a.yaml", kustomization("a", "a", &FROM_SECRET.replace("hunter3", "v")))
        .with("a/b.yaml", kustomization("b", "./teams/${team}/app", ""))
        .cluster();
    let errors = run.errors();
    assert_eq!(errors.iter().map(message).collect::<Vec<_>>(), ["`teams/***/app` does not exist"]);
}

/// A cluster in which the Secret's variable `team` goes into this `spec` of a child, which builds the ConfigMap `it`.
fn handing_on(spec: &str) -> Tree {
    tree("")
        .with("clusters/prod/vars.yaml", secret("vars", "stringData: {team: Hunter2}"))
        .with("clusters/prod/a.yaml", kustomization("a", "a", &FROM_SECRET.replace("hunter3", "v")))
        .with("a/b.yaml", kustomization("b", "b", spec))
        .with("b/it.yaml", config_map("it", ""))
}

#[test]
fn nor_is_what_is_made_of_it() {
    for name in ["team${team}", "${team,,}", "a${team/t/x}b"] {
        let messages = handing_on(&format!("patches: [{{target: {{name: '{name}'}}, patch: '[]'}}]"))
            .cluster()
            .messages();
        assert_eq!(messages, ["unmatched: no object matches this patch: no object is called `***`"]);
    }
}

#[test]
fn nor_is_one_in_a_default_or_in_quotes() {
    let patch = "patches: [{target: {name: it}, patch: '- {op: remove, path: \"${none:=/${team}/x}\"}'}]";
    let error = handing_on(patch).cluster().errors().iter().map(message).collect::<String>();
    assert!(error.contains("/***") && !error.contains("Hunter2"), "{error}");
    let quoted = handing_on("patches: [{target: {name: '${team}'}, patch: '[]'}]")
        .with("clusters/prod/vars.yaml", secret("vars", "stringData: {team: '\"Hunter2\"'}"));
    assert_eq!(
        quoted.cluster().messages(),
        ["unmatched: no object matches this patch: no object is called `***`"]
    );
}

#[test]
fn a_mask_in_a_childs_patch_is_a_value() {
    let masked =
        |spec: &str| handing_on(spec).set(|settings| settings.mask_secret_variables = true).cluster();
    let patch = "patches:\n- target: {name: it}\n  patch: |\n    - op: add\n      path: /data\n      value:\n        a: ${team}.test\n        b: '${team}'\n        c: |\n          ${team}\n        d: ${team}\n          x";
    assert_eq!(
        masked(patch).json("it", "/data"),
        r#"{"a":"**SECRET**.test","b":"**SECRET**","c":"**SECRET**\n","d":"**SECRET** x"}"#
    );
    let run = masked(&patch.replace("name: it", "labelSelector: 'team=${team}'"));
    assert_eq!(run.warnings(), ["not-rendered a/b.yaml:8"]);
    let run = masked("patches: [patch: '{kind: A, metadata: {name: \"${team}\"}}']");
    assert_eq!(run.warnings(), ["not-rendered a/b.yaml:7"]);
}
