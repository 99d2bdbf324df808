//! Files that were changed without sops.

use krustomize_sops::{Cause, Error};

use crate::support::{app, fixture, generated, text};

const WARNING: &str = "was changed without sops, so its MAC does not match; each encrypted value is authentic, \
    but plain fields may have been edited, and values removed";

#[test]
fn a_file_whose_plain_parts_were_edited_is_taken_with_a_warning() {
    let (file, plain) = (text("encrypted/app.env"), text("printed/app.env"));
    assert!(generated("a.env", file.clone()).warnings().is_empty());
    let edits: [fn(&str) -> String; 3] = [
        |text| text.replace("=db", "=other"),
        |text| text.replace("lastmodified=2", "lastmodified=1"),
        |text| text.split_inclusive('\n').filter(|line| !line.starts_with("PASSWORD")).collect(),
    ];
    for edit in edits {
        let mut app = generated("a.env", edit(&file));
        assert_eq!(app.data("a.env"), edit(&plain).as_bytes());
        assert_eq!(app.warnings(), [format!("`repo/app/a.env` {WARNING}")]);
    }
}

#[test]
fn each_value_is_still_authenticated() {
    let file = text("encrypted/app.env");
    let password = file.lines().find(|line| line.starts_with("PASSWORD=")).unwrap();
    let other_file_s = text("encrypted/groups.env");
    for forged in [
        "PASSWORD=chosen",
        &password.replace("data:", "data:AAAA"),
        &password.replace("PASSWORD", "MOVED"),
        other_file_s.lines().next().unwrap(),
    ] {
        let error = generated("a.env", file.replace(password, forged)).error();
        assert!(matches!(error, Error::Decryption { cause: Cause::Damaged(_), .. }), "{error}");
    }
}

#[test]
fn mac_only_encrypted_lets_the_plain_values_change_without_a_warning() {
    let file = text("encrypted/partly.yaml");
    let mut app = generated("a.yaml", file.replace("admin", "root"));
    assert_eq!(app.data("a.yaml"), b"user: root\npassword: hunter2\n");
    assert!(app.warnings().is_empty());
    assert_eq!(generated("a.yaml", file.replace("encrypted: true", "encrypted: false")).warnings().len(), 1);
    let error = generated("a.yaml", file.replace("user: admin", "user: {password: plain}")).error();
    assert!(matches!(error, Error::Decryption { .. }));
}

#[test]
fn a_file_of_objects_gets_one_warning_and_what_the_build_changes_gets_none() {
    let objects =
        |file: &str| app("resources: [a.yaml]\nnamePrefix: prod-\nnamespace: prod").with("a.yaml", file);
    let plain = "{apiVersion: v1, kind: ConfigMap, metadata: {name: plain}}";
    let joined = [&text("encrypted/objects.yaml"), plain, &text("encrypted/patch.yaml")].join("\n---\n");
    assert_eq!(objects(&joined).warnings(), [""; 0]);
    let mut renamed = objects(&joined.replace("name: database", "name: store"));
    assert_eq!(renamed.name(), "prod-store");
    assert_eq!(renamed.warnings(), [format!("`repo/app/a.yaml` {WARNING}")]);
}

#[test]
fn a_file_in_a_secret_s_data_is_named_by_its_key() {
    let mut app =
        app("secretGenerator: [{name: s, files: [a.json=a.env], options: {disableNameSuffixHash: true}}]")
            .with("a.env", text("encrypted/app.env").replace("=db", "=other"));
    assert_eq!(app.warnings(), [format!("`data.a.json` of Secret s {WARNING}")]);
    assert!(app.with("a.env", fixture("encrypted/app.env")).warnings().is_empty());
}
