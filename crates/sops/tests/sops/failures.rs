//! What is said when rendering fails.

use krustomize_sops::{Cause, Error};
use proptest::prelude::*;
use proptest::test_runner::{Config, RngSeed};

use crate::support::{app, fixture, generated, recipient, text};

#[test]
fn a_missing_key_names_the_subject_and_its_recipients() {
    let error = generated("app.env", fixture("encrypted/app.env")).keys("b").error();
    assert!(matches!(error, Error::Decryption { cause: Cause::NoKey(_), .. }));
    let wanted = format!("there is no age key for {}", recipient('a'));
    assert_eq!(error.to_string(), format!("cannot decrypt `repo/app/app.env`: {wanted}"));
    let error = app("resources: [objects.yaml]\nnamespace: prod").encrypted("objects.yaml").keys("").error();
    assert_eq!(error.to_string(), format!("cannot decrypt Secret prod/database: {wanted}"));
}

#[test]
fn too_few_key_groups_name_the_missing_ones() {
    let error = generated("groups.env", fixture("encrypted/groups.env")).keys("b").error();
    let Error::Decryption { cause, .. } = error else { panic!("{error}") };
    assert_eq!(
        cause.to_string(),
        format!("there is no age key for {} or {}", recipient('a'), recipient('c'))
    );
}

#[test]
fn cloud_kms_is_unsupported_unless_another_key_fits() {
    for kind in ["kms", "gcp_kms", "azure_kv", "hckms"] {
        let file =
            text("encrypted/partly.yaml").replace("sops:\n", &format!("sops:\n    {kind}: [{{enc: x}}]\n"));
        let error = generated("a.yaml", file.clone()).keys("b").error();
        assert!(matches!(error, Error::Decryption { cause: Cause::Unsupported { .. }, .. }));
        let wanted = format!("there is no age key for {}; `sops.{kind}` is not supported", recipient('a'));
        assert!(error.to_string().ends_with(&wanted), "{error}");
        assert_eq!(generated("a.yaml", file).data("a.yaml"), fixture("printed/partly.yaml"));
    }
    // Older versions write an empty list for each kind.
    let file = text("encrypted/partly.yaml").replace("sops:\n", "sops:\n    kms: []\n    pgp: []\n");
    assert!(matches!(
        generated("a.yaml", file).keys("b").error(),
        Error::Decryption { cause: Cause::NoKey(_), .. }
    ));
}

#[test]
fn a_damaged_or_moved_value_is_named() {
    let file = text("encrypted/objects.yaml");
    for (changed, key) in [
        (file.replace("    pin:", "    code:"), "code"),
        (file.replace("pin: ENC[AES256_GCM,data:", "pin: ENC[AES256_GCM,data:AAAA"), "pin"),
    ] {
        assert_eq!(
            app("resources: [a.yaml]").with("a.yaml", changed).error().to_string(),
            format!(
                "cannot decrypt Secret database: the value of `stringData.{key}` is damaged, or was moved there without sops"
            )
        );
    }
}

#[test]
fn a_merge_conflict_is_an_error_and_not_a_secret_of_ciphertext() {
    for name in ["values.yaml", "app.env", "app.ini", "config.json"] {
        let file = text(&format!("encrypted/{name}"));
        for marked in [format!("<<<<<<< HEAD\n{file}"), file.replacen('\n', "\n<<<<<<< HEAD\n", 1)] {
            let error = generated(name, marked).error();
            assert!(matches!(error, Error::Decryption { cause: Cause::Damaged(_), .. }), "{error}");
        }
    }
}

#[test]
fn a_failed_build_shows_no_plaintext() {
    let mut app = app("patches: [{path: patch.yaml}]").encrypted("patch.yaml");
    let Error::Build(diagnostic) = app.error() else { panic!("the patch has no target") };
    assert_eq!(diagnostic.place().unwrap().path, "repo/app/patch.yaml");
}

#[test]
fn each_error_of_a_build_keeps_its_type() {
    let error = app("patches: [{path: pgp.env}, {path: app.env}, {path: gone.yaml}, {path: ./pgp.env}]")
        .encrypted("pgp.env")
        .encrypted("app.env")
        .error();
    let Error::Several(errors) = &error else { panic!("{error}") };
    assert!(
        matches!(
            errors[..],
            [
                Error::Decryption { cause: Cause::NoKey(_), .. },
                Error::Build(_),
                Error::Build(_),
                Error::Decryption { .. }
            ]
        ),
        "{error}"
    );
    assert_eq!(error.to_string().lines().count(), 4);
}

#[test]
fn a_file_that_cannot_be_decrypted_is_named_though_a_patch_was_decrypted() {
    let damaged = text("encrypted/patch.yaml").replace("AES256_GCM,data:", "AES256_GCM,data:AAAA");
    let error = app("resources: [base]\npatches: [{path: damaged.yaml}]")
        .with("base/kustomization.yaml", "resources: [map.yaml]\npatches: [{path: ../patch.yaml}]")
        .with("base/map.yaml", "{apiVersion: v1, kind: ConfigMap, metadata: {name: settings}}")
        .encrypted("patch.yaml")
        .with("damaged.yaml", damaged)
        .error();
    assert!(matches!(error, Error::Decryption { cause: Cause::Damaged(_), .. }), "{error}");
}

#[test]
fn no_message_looks_inside_a_decrypted_value() {
    let mut app = app("resources: [map.yaml]\npatches: [{path: patch.yaml}]\nreplacements:
- source: {kind: ConfigMap, fieldPath: data.token, options: {delimiter: h, index: 0}}
  targets: [{select: {kind: ConfigMap}, fieldPaths: [data.token.below], options: {create: true}}]")
    .with("map.yaml", "{apiVersion: v1, kind: ConfigMap, metadata: {name: settings}}")
    .encrypted("patch.yaml");
    let shown = format!("{:?}", app.error());
    assert!(shown.contains("kustomization.yaml:5"), "{shown}");
}

#[test]
fn no_excerpt_shows_a_decrypted_line() {
    let mut app = app("resources: [map.yaml]\npatches: [{path: patch.yaml}]\nreplacements:
- source: {kind: ConfigMap, fieldPath: data.token.below}
  targets: [{select: {kind: ConfigMap}}]")
    .with("map.yaml", "{apiVersion: v1, kind: ConfigMap, metadata: {name: settings}}")
    .encrypted("patch.yaml");
    let shown = format!("{:?}", app.error());
    assert!(shown.contains("patch.yaml:6"), "{shown}");
}

#[test]
fn a_small_file_cannot_grow_without_bound() {
    // These values are outside the MAC, so the file is still valid.
    let nested = |items: usize| {
        let value = format!("{}{}{}", "[".repeat(990), "1,".repeat(items), "]".repeat(990));
        generated("a.yaml", text("encrypted/partly.yaml").replace("admin", &value))
    };
    assert!(nested(1).data("a.yaml").ends_with(b"- 1\npassword: hunter2\n"));
    assert!(nested(50_000).error().to_string().ends_with("it would be larger than 64 MB"));
}

proptest! {
    #![proptest_config(Config { cases: 300, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Config::default() })]

    #[test]
    fn damage_anywhere_neither_panics_nor_shows_plaintext(
        name in prop::sample::select(&["values.yaml", "config.json", "app.env", "app.ini", "token.bin", "groups.env"][..]),
        at: prop::sample::Index,
        length in 0..40usize,
        filler in "[-#\n\r\"'`:=\\[\\]{} é0a]{0,3}",
    ) {
        let mut file = fixture(&format!("encrypted/{name}"));
        let start = at.index(file.len());
        file.splice(start..file.len().min(start + length), filler.bytes());
        if let Err(error) = generated(name, file).keys("ab").render() {
            let shown = format!("{error} {error:?}");
            prop_assert!(!shown.contains("hunter"), "{}", shown);
        }
    }
}
