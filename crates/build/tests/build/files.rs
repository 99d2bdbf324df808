//! Patches and replacements that reach into the files of a ConfigMap or a Secret.

use krustomize_core::Severity;

use crate::history::changes;
use crate::support::{Tree, tree};

/// `<secret>` in JSON.
const MASK: &str = r#""\u003csecret\u003e""#;

const FILES: &str = "
-- app.yaml
# Ours.
server:
  log: info # or debug
  tls: off
users: [{name: ann, role: admin}]
-- app.properties
log.level=info
port=80
-- db.toml
[db]
password = 'hunter2'";

/// A ConfigMap and a Secret that both hold `FILES`, under a kustomization that goes on from line 4 with `fields`.
fn with_files(fields: &str) -> Tree {
    let generator = "[{name: app, files: [app.yaml, app.properties, db.toml]}]";
    tree(&format!(
        "{FILES}\n-- k\ngeneratorOptions: {{disableNameSuffixHash: true}}\nconfigMapGenerator: {generator}\n\
         secretGenerator: {generator}\n{fields}"
    ))
}

/// The operations start on line 7.
fn patched(kind: &str, operations: &[&str]) -> Tree {
    let operations: String = operations.iter().map(|operation| format!("    - {{{operation}}}\n")).collect();
    with_files(&format!("patches:\n- target: {{kind: {kind}}}\n  patch: |\n{operations}"))
}

#[track_caller]
fn file(tree: &Tree, kind: &str, key: &str) -> String {
    let data: serde_json::Value = serde_json::from_str(&tree.json(kind, "data")).expect("it is JSON");
    let text = data[key].as_str().expect("there is such a file");
    match kind {
        "Secret" => String::from_utf8(krustomize_core::secret::decode(text).expect("base64")).expect("UTF-8"),
        _ => text.to_owned(),
    }
}

#[test]
fn every_operation_works_in_a_file_and_between_files() {
    for kind in ["ConfigMap", "Secret"] {
        let tree = patched(
            kind,
            &[
                "op: test, path: /data/app.properties/port, value: 80",
                "op: replace, path: /data/app.yaml/server/log, value: warn",
                "op: replace, path: /data/app.yaml/server/tls, value: on",
                "op: remove, path: '/data/app.yaml/users/[name=ann]/role'",
                "op: add, path: /data/app.yaml/cache/hosts/-, value: a",
                "op: copy, from: /data/app.yaml/server/log, path: /data/app.properties/log.level",
                "op: move, from: /data/app.properties/port, path: /data/db.toml/db/port",
                "op: add, path: /data/new.ini/mail/enabled, value: yes",
            ],
        );
        assert_eq!(
            file(&tree, kind, "app.yaml"),
            "# Ours.\nserver:\n  log: warn # or debug\n  tls: on\nusers: [{name: ann}]\ncache:\n  hosts:\n  - a\n"
        );
        assert_eq!(file(&tree, kind, "app.properties"), "log.level=warn\n");
        assert_eq!(file(&tree, kind, "db.toml"), "[db]\npassword = 'hunter2'\nport = \"80\"\n");
        assert_eq!(file(&tree, kind, "new.ini"), "[mail]\nenabled = yes\n");
        assert!(tree.codes(Severity::Note).contains(&"inside-file kustomization.yaml:8".to_owned()));
        assert_eq!(tree.warnings(), [""; 0]);
    }
}

#[test]
fn an_operation_on_the_whole_file_sees_those_before_it() {
    let operations = [
        "op: remove, path: /data/app.properties/port",
        "op: copy, from: /data/app.properties, path: /data/other.properties",
        "op: remove, path: /data/app.properties/log.level",
        "op: remove, path: /data/app.properties",
        "op: remove, path: /data/app.yaml",
        "op: remove, path: /data/db.toml",
    ];
    assert_eq!(
        patched("ConfigMap", &operations).json("ConfigMap", "data"),
        r#"{"other.properties":"log.level=info\n"}"#
    );
}

#[test]
fn a_word_or_a_number_over_a_string_stays_text() {
    for (value, expected) in [("1.10", "'1.10'"), ("off", "'off'"), ("true", "true"), ("8", "8")] {
        let tree =
            patched("ConfigMap", &[&format!("op: replace, path: /data/db.toml/db/password, value: {value}")]);
        assert_eq!(file(&tree, "ConfigMap", "db.toml"), format!("[db]\npassword = {expected}\n"));
    }
}

#[test]
fn a_document_is_named_or_is_the_one_that_has_the_path() {
    let text = "kind: A\nspec: {a: 1}\n---\nkind: B\nspec: {b: 1}\n";
    let replace = |path| {
        patched("ConfigMap", &[&format!("op: replace, path: '/data/app.yaml/{path}', value: 2")])
            .with("app.yaml", text)
    };
    for path in ["1/spec/b", "[kind=B]/spec/b", "spec/b"] {
        assert_eq!(file(&replace(path), "ConfigMap", "app.yaml"), text.replace("b: 1", "b: 2"));
    }
    assert!(replace("spec/c").error().contains("2 documents of this file fit the path equally well"));
}

#[test]
fn a_slip_in_the_path_is_an_error() {
    for (path, help) in
        [("app.yml/a", "did you mean `app.yaml`?"), ("app.yaml/sever/a", "did you mean `server`?")]
    {
        let error = patched("ConfigMap", &[&format!("op: add, path: /data/{path}, value: 1")]).error();
        assert!(error.contains(help), "{error}");
    }
}

#[test]
fn text_that_does_not_parse_is_shown_where_it_is_written() {
    let remove = "op: remove, path: /data/db.toml/db";
    let error = patched("ConfigMap", &[remove]).with("db.toml", "[db]\na = 1\nb = c\n").error();
    assert!(error.contains("--> db.toml:3:5") && error.contains("kustomization.yaml:7"), "{error}");

    let written = tree(&format!(
        "\n-- k\nresources: [a.yaml]\npatches: [{{target: {{name: a}}, patch: '- {{{remove}}}'}}]\n\
         -- a.yaml\nkind: ConfigMap\nmetadata: {{name: a}}\ndata:\n  db.toml: |\n    [db]\n    b = c"
    ));
    assert!(written.error().contains("--> a.yaml:6:9"), "{}", written.error());
}

#[test]
fn no_error_shows_what_a_secret_file_holds() {
    let broken =
        patched("Secret", &["op: remove, path: /data/db.toml/db"]).with("db.toml", "a = 1\nb = hunter2\n");
    assert!(broken.error().contains("db.toml:2:5"), "{}", broken.error());
    let others = [
        "op: remove, path: /data/db.toml/db/passwort",
        "op: add, path: /data/db.toml/db/passwort/a, value: 1",
        "op: test, path: /data/db.toml/db/passwort, value: 1",
        "op: remove, path: '/data/app.yaml/users/[role=admim]'",
    ];
    for tree in others.map(|operation| patched("Secret", &[operation])).iter().chain([&broken]) {
        let error = tree.error();
        assert!(["hunter2", "password", "admin"].iter().all(|secret| !error.contains(secret)), "{error}");
    }
}

#[test]
fn a_replacement_reads_and_writes_every_format() {
    let tree = with_files(
        "replacements:
- source: {kind: ConfigMap, fieldPath: 'data.[app.properties].log.level'}
  targets:
  - select: {kind: ConfigMap}
    fieldPaths: ['data.[db.toml].db.log', 'data.[app.properties].audit.level']
    options: {create: true}
  - select: {kind: Secret}
    fieldPaths: ['data.[app.yaml].users.[name=ann].role']",
    );
    assert_eq!(file(&tree, "ConfigMap", "db.toml"), "[db]\npassword = 'hunter2'\nlog = \"info\"\n");
    assert_eq!(file(&tree, "ConfigMap", "app.properties"), "log.level=info\nport=80\naudit.level=info\n");
    assert!(
        file(&tree, "Secret", "app.yaml")
            .ends_with("# or debug\n  tls: off\nusers: [{name: ann, role: info}]\n")
    );
}

#[test]
fn explain_follows_a_key_of_a_file() {
    let replace = "op: replace, path: /data/app.yaml/server/log, value: warn";
    let tree = patched("ConfigMap", &["op: remove, path: /data/app.properties/port", replace]);
    let log = [r#"generator app.yaml:3 "info""#, r#"patch kustomization.yaml:8 "warn""#];
    assert_eq!(changes(&tree, "ConfigMap/app", "data[app.yaml].server.log"), log);
    assert_eq!(changes(&tree, "ConfigMap/app", "server.log"), log);
    assert_eq!(
        changes(&tree, "ConfigMap/app", "data.app.yaml.server.tls"),
        [r#"generator app.yaml:4 "off""#]
    );
    assert_eq!(
        changes(&tree, "ConfigMap/app", "data[app.properties].port"),
        [r#"generator app.properties:2 "80""#, "patch kustomization.yaml:7 deleted"]
    );
    assert_eq!(
        changes(&patched("Secret", &[replace]), "Secret/app", "data[app.yaml].server"),
        ["generator app.yaml:2", "patch kustomization.yaml:7"].map(|blame| format!("{blame} {MASK}"))
    );
}

#[test]
fn a_value_from_a_secret_file_stays_secret_in_its_copies() {
    let tree = with_files(
        "replacements:
- source: {kind: Secret, fieldPath: 'data.[db.toml].db.password'}
  targets: [{select: {kind: ConfigMap}, fieldPaths: ['data.[app.properties].port']}]",
    );
    assert_eq!(file(&tree, "ConfigMap", "app.properties"), "log.level=info\nport=hunter2\n");
    for path in ["data", "data[app.properties].port"] {
        let changes = changes(&tree, "ConfigMap/app", path);
        assert!(changes.last().unwrap().ends_with(MASK), "{changes:?}");
    }
}
