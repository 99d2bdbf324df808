//! SOPS, what is not supported, and that no secret is told.

use base64::prelude::{BASE64_STANDARD, Engine as _};
use serde_json::{Value, json};

use crate::support::{Controller, Site, config_maps, deployment, eventually};

/// The real sops wrote these. Both hold the password `hunter2`.
const OBJECTS: &str = include_str!("../../../sops/tests/fixtures/encrypted/objects.yaml");
const VARIABLES: &str = include_str!("../../../sops/tests/fixtures/encrypted/app.env");
const KEY: &str = include_str!("../../../sops/tests/fixtures/a.agekey");
const OTHER_KEY: &str = include_str!("../../../sops/tests/fixtures/b.agekey");

fn encrypted_secret() -> &'static str {
    OBJECTS.split_inclusive("\n---\n").next().unwrap_or_default()
}

fn decrypting() -> Value {
    json!({"decryption": {"provider": "sops", "secretRef": {"name": "keys"}}})
}

#[track_caller]
fn assert_untold(site: &Site, controller: &Controller, secret: &str) {
    let events = site.get("Event", "");
    let sent = eventually(
        || site.web.state().notifications.clone(),
        |sent| Some(sent.len()) >= events["items"].as_array().map(Vec::len),
    );
    let told =
        json!([site.get("Kustomization", "app")["status"], events, sent, controller.log()]).to_string();
    assert!(
        !told.to_lowercase().contains(secret) && !told.contains(&BASE64_STANDARD.encode(secret)),
        "{told}"
    );
}

#[test]
#[ignore = "needs kube-apiserver and etcd"]
fn age_keys_open_objects_and_generators_files() {
    let site = Site::new();
    let controller = site.controller("");
    let generator = "resources: [secret.yaml]\nsecretGenerator: [{name: env, envs: [app.env], options: {disableNameSuffixHash: true}}]";
    site.push_files(
        "one",
        &[("kustomization.yaml", generator), ("secret.yaml", encrypted_secret()), ("app.env", VARIABLES)],
    );
    site.kustomization("app", json!({}));
    site.failed("app", "ReconciliationFailed", "database is SOPS encrypted");
    site.put("Secret", "keys", json!({"stringData": {"cluster.agekey": OTHER_KEY}}));
    site.kustomization("app", decrypting());
    site.failed("app", "BuildFailed", "there is no age key for age1");
    assert_eq!(site.names("Secret"), ["keys"]);

    site.put("Secret", "keys", json!({"stringData": {"cluster.agekey": KEY}}));
    site.reconcile("app");
    site.ready("app", "one");
    let passwords = [
        site.get("Secret", "database")["data"]["password"].clone(),
        site.get("Secret", "env")["data"]["PASSWORD"].clone(),
    ];
    assert_eq!(passwords, ["aHVudGVyMg==", "aHVudGVyMg=="]);
    let holds_plaintext = |file| std::fs::read_to_string(file).is_ok_and(|text| text.contains("hunter2"));
    assert!(!controller.temporary_files().into_iter().any(holds_plaintext));
    assert_untold(&site, &controller, "hunter2");
}

#[test]
#[ignore = "needs kube-apiserver and etcd"]
fn a_refusal_names_the_field_and_quotes_no_secret() {
    let site = Site::new();
    let controller = site.controller("");
    site.put("Secret", "keys", json!({"stringData": {"cluster.agekey": KEY}}));
    site.put("Secret", "variables", json!({"stringData": {"token": "correct-horse-battery", "pin": "012345", "odd": "q\"zq", "tiny": "Zq"}}));
    let mut spec = decrypting();
    spec["postBuild"] =
        json!({"substitute": {"host": "db"}, "substituteFrom": [{"kind": "Secret", "name": "variables"}]});
    site.kustomization("app", spec);
    let policy = |value| {
        deployment("web", "web").replace("name: app", &format!("name: app, imagePullPolicy: '{value}'"))
    };

    let refuses = |revision: &str, part: &str| {
        site.until("Kustomization", "app", |it| it["status"]["lastAttemptedRevision"] == revision);
        site.failed("app", "ReconciliationFailed", part);
    };
    let no_choice = "containers[0].imagePullPolicy` is not one of its choices: \"Always\"";
    for (at, value) in ["a ${token}", "b ${token:8:13}", "${odd}", "${tiny}"].into_iter().enumerate() {
        site.push(&format!("policy-{at}"), &policy(value));
        refuses(&format!("policy-{at}"), no_choice);
    }
    site.push("retyped", &deployment("web", "web").replace("containerPort: 80", "containerPort: '${pin}00'"));
    refuses("retyped", "containerPort` is invalid");
    // What is no secret is told, though it stands beside one or has the same text.
    let user = "{apiVersion: v1, kind: Secret, metadata: {name: db}, stringData: {username: postgres}}";
    let beside = deployment("postgres", "web")
        .replace("replicas: 1", "replicas: -1")
        .replace("example.com/app", "'${tiny}'");
    site.push("beside", &format!("{user}\n---\n{beside}"));
    refuses("beside", "/postgres dry-run failed: spec.replicas: Invalid value: -1");
    site.push(
        "inner",
        "{apiVersion: v1, kind: Secret, metadata: {name: db}, stringData: {a: 'aa${horsefly}bb'}}",
    );
    site.failed("app", "BuildFailed", "all.yaml:1:");
    site.push_files("copied", &[
        ("kustomization.yaml", "resources: [web.yaml]\nsecretGenerator: [{name: env, envs: [app.env]}]\n\
            replacements: [{source: {kind: Secret, fieldPath: data.PASSWORD}, targets: [{select: {kind: Deployment}, \
            fieldPaths: [spec.template.spec.containers.0.imagePullPolicy]}]}]"),
        ("web.yaml", &policy("Always")),
        ("app.env", VARIABLES),
    ]);
    refuses("copied", no_choice);
    site.push_files("absent", &[("kustomization.yaml", "resources: [correct-horse.yaml]")]);
    site.failed("app", "BuildFailed", "`correct-horse.yaml` does not exist");
    site.push("number", "{apiVersion: v1, kind: Secret, metadata: {name: pin}, stringData: {pin: 86753091}}");
    site.failed("app", "ReconciliationFailed", "`stringData.pin` must be a string");
    site.push(
        "syntax",
        "apiVersion: v1\nkind: Secret\nmetadata: {name: pin}\nstringData:\n  pin: 86753091: [\n",
    );
    site.failed("app", "BuildFailed", "all.yaml:5:");

    for secret in ["battery", "hunter2", "86753091", "horsefly", "12345", "342336", "zq\\", "\"zq"] {
        assert_untold(&site, &controller, secret);
    }
}

#[test]
#[ignore = "needs kube-apiserver and etcd"]
fn every_error_of_a_build_is_reported_and_none_quotes_plaintext() {
    let site = Site::new();
    let controller = site.controller("");
    site.put("Secret", "keys", json!({"stringData": {"cluster.agekey": KEY}}));
    // An env file is not a patch, so the build fails on the plaintext of the second.
    let patches = "patches: [{path: pgp.env}, {path: app.env}]";
    let for_pgp = include_str!("../../../sops/tests/fixtures/encrypted/pgp.env");
    site.push_files("one", &[("kustomization.yaml", patches), ("app.env", VARIABLES), ("pgp.env", for_pgp)]);
    site.kustomization("app", decrypting());
    let message = site.failed("app", "BuildFailed", "cannot decrypt");
    let [key, patch] = message.lines().collect::<Vec<_>>()[..] else { panic!("{message}") };
    assert!(patch.contains("might quote a decrypted file, and are not shown"), "{message}");
    assert!(key.starts_with("cannot decrypt `pgp.env`: there is no PGP key"), "{message}");
    assert_eq!(eventually(|| site.told("app", &message), |&count| count > 0), 1);
    for plaintext in ["hunter2", "password"] {
        assert_untold(&site, &controller, plaintext);
    }
}

#[test]
#[ignore = "needs kube-apiserver and etcd"]
fn a_patch_in_the_spec_has_no_secret_quoted() {
    let site = Site::new();
    let controller = site.controller("");
    site.push("one", "{apiVersion: v1, kind: Secret, metadata: {name: db}, stringData: {a: b}}");
    let patch = |operation: &str| json!({"patch": operation, "target": {"kind": "Secret"}});
    let patches = [patch("[{op: test, path: /stringData/a, value: hunter2}]")];
    site.kustomization("app", json!({"patches": patches}));
    site.failed("app", "BuildFailed", "spec.patches[0]: ");
    assert_untold(&site, &controller, "hunter2");
}

#[test]
#[ignore = "needs kube-apiserver and etcd"]
fn what_is_not_supported_is_named_and_applies_nothing() {
    let site = Site::new();
    let _controller = site.controller("");
    let in_kms = encrypted_secret().replace("sops:\n", "sops:\n    kms: [{arn: example}]\n");
    site.push_files("one", &[("plain.yaml", config_maps(["a"], "1")), ("secret.yaml", in_kms)]);

    site.kustomization("app", json!({"kubeConfig": {"configMapRef": {"name": "cloud"}}}));
    site.failed(
        "app",
        "UnsupportedKubeConfigConfigMapRef",
        "`spec.kubeConfig.configMapRef` is not supported",
    );
    site.kustomization("app", json!({"decryption": {"provider": "sops"}}));
    site.failed("app", "UnsupportedSopsKms", "`sops.kms` is not supported");
    assert!(site.names("ConfigMap").is_empty());
}

#[test]
#[ignore = "needs kube-apiserver and etcd"]
fn another_kind_that_is_left_encrypted_is_refused() {
    let site = Site::new();
    let _controller = site.controller("");
    site.push(
        "one",
        &encrypted_secret().replace("kind: Secret", "kind: ConfigMap").replace("stringData:", "data:"),
    );
    site.kustomization("app", json!({}));
    site.failed("app", "ReconciliationFailed", "database is not applied: unknown field `sops`");
}
