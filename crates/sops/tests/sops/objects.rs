//! What is decrypted after a build.

use base64::Engine as _;
use base64::prelude::BASE64_STANDARD;
use krustomize_yaml::to_json;

use crate::support::{app, fixture};

#[test]
fn objects_are_decrypted_after_the_build_has_changed_them_and_before_substitution() {
    let patch = "{target: {kind: Secret}, patch: '[{op: add, path: /stringData/added, value: plain}]'}";
    let mut app = app(&format!("resources: [objects.yaml]\nnamespace: prod\npatches: [{patch}]"))
        .encrypted("objects.yaml");
    app.spec = "postBuild: {substitute: {host: example.com}}";
    let objects = app.objects();
    assert_eq!(
        to_json(objects[0].get("stringData").unwrap()),
        r#"{"added":"plain","password":"hunter2","pin":"0123","url":"https://example.com/"}"#
    );
    assert_eq!(
        objects[0].text_at(&["metadata", "annotations", "example"]),
        Some("ENC[AES256_GCM,data:is not encrypted]")
    );
    assert!(objects.iter().all(|object| object.get("sops").is_none()));
}

#[test]
fn values_keep_their_types_and_lists_lose_their_comments() {
    let objects = app("resources: [objects.yaml]").encrypted("objects.yaml").objects();
    assert_eq!(
        to_json(objects[1].get("spec").unwrap()),
        r#"{"count":3,"enabled":false,"items":["one",{"name":"two"}],"none":null,"ratio":0.5,"whole":2}"#
    );
}

#[test]
fn even_the_kind_and_the_name_may_be_encrypted() {
    let rendered = app("resources: [whole.yaml]").encrypted("whole.yaml").render().unwrap();
    let object = &rendered.objects()[0];
    assert_eq!((object.api_version(), object.kind(), object.name()), ("v1", "ConfigMap", "whole"));
}

#[test]
fn a_secret_may_hold_encrypted_files() {
    for name in ["values.yaml", "config.json", "app.env", "app.ini", "token.bin"] {
        let encoded = BASE64_STANDARD.encode(fixture(&format!("encrypted/{name}")));
        let secret =
            format!("{{apiVersion: v1, kind: Secret, metadata: {{name: s}}, data: {{{name}: {encoded}}}}}");
        assert_eq!(
            app("resources: [s.yaml]").with("s.yaml", secret).data(name),
            fixture(&format!("printed/{name}"))
        );
    }
}

#[test]
fn an_object_that_opts_out_is_neither_decrypted_nor_masked() {
    let mut app =
        app("resources: [objects.yaml]\ncommonAnnotations: {kustomize.toolkit.fluxcd.io/decrypt: Disabled}")
            .encrypted("objects.yaml");
    let secret = &app.objects()[0];
    assert!(secret.text_at(&["stringData", "password"]).unwrap().starts_with("ENC["));
    assert!(secret.get("sops").is_some());
}

#[test]
fn what_was_encrypted_is_marked_as_secret_and_the_rest_is_not() {
    let objects = app("resources: [objects.yaml, map.yaml]\npatches: [{path: patch.yaml}]")
        .with(
            "map.yaml",
            "{apiVersion: v1, kind: ConfigMap, metadata: {name: settings}, data: {plain: text}}",
        )
        .encrypted("objects.yaml")
        .encrypted("patch.yaml")
        .objects();
    let is_secret = |at: usize, path: &[&str]| objects[at].at(path).unwrap().has_secret();
    assert!(is_secret(1, &["spec", "count"]) && is_secret(1, &["spec", "items"]));
    assert!(is_secret(2, &["data", "token"]));
    assert!(
        !is_secret(1, &["metadata"]) && !is_secret(2, &["metadata"]) && !is_secret(2, &["data", "plain"])
    );
}

#[test]
fn the_mark_follows_a_patch_s_value_through_replacements() {
    let objects = app("resources: [map.yaml]\npatches: [{path: patch.yaml}]\nreplacements:
- source: {kind: ConfigMap, fieldPath: data.token}
  targets:
  - {select: {kind: ConfigMap}, fieldPaths: [data.whole]}
  - {select: {kind: ConfigMap}, fieldPaths: [data.spliced], options: {delimiter: ':', index: 1}}
- source: {kind: ConfigMap, fieldPath: data.token, options: {delimiter: t, index: 0}}
  targets: [{select: {kind: ConfigMap}, fieldPaths: [data.part]}]")
    .with("map.yaml", "{apiVersion: v1, kind: ConfigMap, metadata: {name: settings}, data: {whole: a, part: b, spliced: 'c:d'}}")
    .encrypted("patch.yaml")
    .objects();
    for (key, text) in [("whole", "hunter2"), ("part", "hun"), ("spliced", "c:hunter2")] {
        let value = objects[0].at(&["data", key]).unwrap();
        assert!(value.text().is_some_and(|it| it == text) && value.has_secret(), "{key}");
    }
}
