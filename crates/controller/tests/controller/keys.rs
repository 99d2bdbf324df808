//! Where the keys for SOPS come from: a Secret, the controller's environment, or a login to Vault.

use base64::prelude::{BASE64_STANDARD, Engine as _};
use serde_json::{Value, json};

use crate::support::{Controller, Site, eventually, text};
use crate::vault_server::VaultServer;

/// The real sops wrote these. Both hold the password `hunter2`.
const FOR_AGE: &str = include_str!("../../../sops/tests/fixtures/encrypted/app.env");
const FOR_PGP: &str = include_str!("../../../sops/tests/fixtures/encrypted/pgp.env");
const KEY: &str = include_str!("../../../sops/tests/fixtures/a.agekey");
const OTHER_KEY: &str = include_str!("../../../sops/tests/fixtures/b.agekey");
const PGP_KEY: &str = include_str!("../../../sops/tests/fixtures/rsa.asc");

/// Pushes a revision that generates the Secret `name` from an encrypted env file. The revision has that name too.
fn push(site: &Site, name: &str, file: &str) {
    let generator = format!(
        "secretGenerator: [{{name: {name}, envs: [app.env], options: {{disableNameSuffixHash: true}}}}]"
    );
    site.push_files(name, &[("kustomization.yaml", generator.as_str()), ("app.env", file)]);
}

#[track_caller]
fn assert_decrypted(site: &Site, name: &str) {
    site.ready("app", name);
    assert_eq!(site.get("Secret", name)["data"]["PASSWORD"], "aHVudGVyMg==");
}

/// Has `app` decrypt with a Secret of these entries.
fn use_secret(site: &Site, entries: Value) {
    let encoded = entries.as_object().into_iter().flatten();
    let data: Value =
        encoded.map(|(name, value)| (name.as_str(), BASE64_STANDARD.encode(text(value)))).collect();
    site.put("Secret", "keys", json!({"data": data}));
    site.kustomization("app", json!({"decryption": {"provider": "sops", "secretRef": {"name": "keys"}}}));
    site.reconcile("app");
}

fn use_no_secret(site: &Site) {
    site.kustomization("app", json!({"decryption": {"provider": "sops"}}));
}

#[track_caller]
fn assert_untold(site: &Site, controller: &Controller, secrets: &[&str]) {
    let told = json!([site.get("Kustomization", "app"), site.events("app"), controller.log()]).to_string();
    assert!(!secrets.iter().any(|secret| told.contains(secret)), "{told}");
}

#[test]
#[ignore = "needs kube-apiserver and etcd"]
fn keys_of_all_types_share_a_secret() {
    let site = Site::new();
    let _controller = site.controller("");
    let mut entries = json!({
        "cluster.agekey": KEY, "broken.asc": "not a key", "sops.vault-token": "unused",
        "sops.aws-kms": "aws_access_key_id: a", "sops.azure-kv": "clientId: a", "sops.gcp-kms": "{}",
    });
    push(&site, "age", FOR_AGE);
    use_secret(&site, entries.clone());
    assert_decrypted(&site, "age");

    push(&site, "pgp", FOR_PGP);
    let message = site.failed("app", "BuildFailed", "there is no PGP key for 81253ED4");
    assert!(message.contains("`broken.asc` holds no PGP key that can be read"), "{message}");
    entries["team.asc"] = PGP_KEY.into();
    use_secret(&site, entries);
    assert_decrypted(&site, "pgp");
}

#[test]
#[ignore = "needs kube-apiserver and etcd"]
fn an_edited_file_is_applied_with_one_warning() {
    let site = Site::new();
    let controller = site.controller("");
    push(&site, "edited", &FOR_AGE.replace("=db", "=other"));
    use_secret(&site, json!({"cluster.agekey": KEY}));
    assert_decrypted(&site, "edited");
    assert_eq!(site.get("Secret", "edited")["data"]["HOST_unencrypted"], BASE64_STANDARD.encode("other"));
    site.reconcile("app");
    let warning = "Warning Progressing: `app.env` was changed without sops";
    assert_eq!(eventually(|| site.told("app", warning), |&count| count > 0), 1);
    assert_untold(&site, &controller, &["hunter2"]);
}

#[test]
#[ignore = "needs kube-apiserver and etcd"]
fn the_environment_s_age_keys_serve_where_a_secret_has_none() {
    let site = Site::new();
    let controller = site.controller_with("", &[("SOPS_AGE_KEY", KEY)]);
    push(&site, "inline", FOR_AGE);
    use_no_secret(&site);
    assert_decrypted(&site, "inline");
    use_secret(&site, json!({"own.agekey": OTHER_KEY}));
    site.failed("app", "BuildFailed", "there is no age key for age1");
    use_secret(&site, json!({"team.asc": PGP_KEY}));
    assert_decrypted(&site, "inline");
    drop(controller);

    let directory = tempfile::tempdir().unwrap();
    let path = directory.path().join("keys.txt");
    let variables = [("SOPS_AGE_KEY", OTHER_KEY), ("SOPS_AGE_KEY_FILE", path.to_str().unwrap())];
    let _controller = site.controller_with("", &variables);
    push(&site, "pgp", FOR_PGP);
    assert_decrypted(&site, "pgp");
    push(&site, "file", FOR_AGE);
    site.failed("app", "BuildFailed", "the file of `SOPS_AGE_KEY_FILE` cannot be read");
    std::fs::write(&path, KEY).unwrap();
    site.reconcile("app");
    assert_decrypted(&site, "file");
}

#[test]
#[ignore = "needs kube-apiserver and etcd"]
fn the_shared_secret_gives_only_age_keys_and_only_without_a_secret_ref() {
    let site = Site::new();
    let _controller = site.controller("--sops-age-secret=shared");
    site.put("Secret", "shared", json!({"stringData": {"all.agekey": KEY, "all.asc": PGP_KEY}}));
    push(&site, "pgp", FOR_PGP);
    use_no_secret(&site);
    site.failed("app", "BuildFailed", "there is no PGP key for");
    push(&site, "age", FOR_AGE);
    assert_decrypted(&site, "age");
    use_secret(&site, json!({}));
    site.failed("app", "BuildFailed", "there is no age key for");
}

#[test]
#[ignore = "needs kube-apiserver, etcd, vault and sops"]
fn vault_tokens_go_only_where_the_operator_says() {
    let (site, vault) = (Site::new(), VaultServer::start());
    let file = vault.encrypt("app.env", "PASSWORD=hunter2\n", "hc_vault_transit_uri: VAULT");
    let (token, weak, authority) = (vault.token("app"), vault.token("default"), vault.authority());
    let mut variables = vec![("VAULT_CACERT", authority.to_str().unwrap()), ("VAULT_TOKEN", &token)];
    let controller = site.controller_with("", &variables);
    push(&site, "own", &file);
    use_no_secret(&site);
    site.failed("app", "BuildFailed", "is not in `SOPS_HC_VAULT_ALLOWLIST`");
    drop(controller);

    variables.push(("VAULT_ADDR", &vault.address));
    let controller = site.controller_with("", &variables);
    use_secret(&site, json!({"sops.vault-token": weak}));
    site.failed("app", "BuildFailed", "answered 403 Forbidden");
    use_secret(&site, json!({"sops.vault-token": format!("{token}\n")}));
    assert_decrypted(&site, "own");

    use_no_secret(&site);
    push(&site, "shared", &file);
    assert_decrypted(&site, "shared");
    assert_untold(&site, &controller, &[&token, &weak, "hunter2"]);
    drop(controller);

    push(&site, "barred", &file);
    variables.push(("SOPS_HC_VAULT_ALLOWLIST", "none"));
    let _controller = site.controller_with("", &variables);
    use_secret(&site, json!({"sops.vault-token": token}));
    site.failed("app", "BuildFailed", "is not in `SOPS_HC_VAULT_ALLOWLIST`");
}

#[test]
#[ignore = "needs kube-apiserver and etcd"]
fn a_tenant_s_file_and_token_reach_only_a_server_that_the_operator_has_named() {
    let site = Site::new();
    // The stand-in for notification-controller keeps whatever is posted to it.
    let address = format!("{}/vault", site.web.url);
    let requests = || site.web.state().notifications.iter().filter(|it| it["ciphertext"].is_string()).count();
    let entry = [("vault_address", &*address), ("engine_path", "transit"), ("key_name", "app"), ("enc", "x")]
        .map(|(field, value)| format!("sops_hc_vault__list_0__map_{field}={value}\n"));
    push(&site, "one", &format!("{FOR_AGE}{}", entry.concat()));
    let _controller = site.controller("--sops-vault-configmap=vaults");
    use_secret(&site, json!({"sops.vault-token": "own"}));
    site.failed("app", "BuildFailed", "is not in `SOPS_HC_VAULT_ALLOWLIST`");
    assert_eq!(requests(), 0);

    site.put(
        "ConfigMap",
        "vaults",
        json!({"data": {"config.yaml": format!("instances: [{{address: '{address}'}}]")}}),
    );
    site.reconcile("app");
    site.failed("app", "BuildFailed", "is not a Vault response");
    assert!(requests() > 0);
}

/// Has `vault` let in the site's service accounts `accounts`, by asking the API server about their tokens.
fn admit(site: &Site, vault: &VaultServer, accounts: &[&str]) {
    let config: Value = serde_json::from_str(&site.server.kubeconfig(json!({}))).expect("JSON");
    let cluster = &config["clusters"][0]["cluster"];
    let authority = BASE64_STANDARD.decode(text(&cluster["certificate-authority-data"])).expect("base64");
    vault.vault(&["auth", "enable", "kubernetes"]);
    vault.vault(&[
        "write",
        "auth/kubernetes/config",
        "disable_local_ca_jwt=true",
        &format!("kubernetes_host={}", text(&cluster["server"])),
        &format!("kubernetes_ca_cert={}", String::from_utf8_lossy(&authority)),
        &format!("token_reviewer_jwt={}", text(&config["users"][0]["user"]["token"])),
    ]);
    for account in accounts {
        site.put("ServiceAccount", account, json!({}));
        vault.vault(&[
            "write",
            &format!("auth/kubernetes/role/{}_{account}", site.namespace),
            &format!("bound_service_account_names={account}"),
            &format!("bound_service_account_namespaces={}", site.namespace),
            &format!("audience={}", vault.address),
            "token_policies=app",
        ]);
    }
}

#[test]
#[ignore = "needs kube-apiserver, etcd, vault and sops"]
fn a_service_account_logs_in_to_the_vault_servers_that_are_listed() {
    let (site, vault) = (Site::new(), VaultServer::start());
    admit(&site, &vault, &["controller", "tenant"]);
    site.put("ServiceAccount", "stranger", json!({}));
    let file = vault.encrypt("app.env", "PASSWORD=hunter2\n", "hc_vault_transit_uri: VAULT");
    let (directory, authority) = (tempfile::tempdir().unwrap(), vault.authority());
    let kubeconfig = directory.path().join("kubeconfig");
    let user = format!("system:serviceaccount:{}:controller", site.namespace);
    let as_account = site.server.kubeconfig(json!({"as": user, "as-groups": ["system:masters"]}));
    std::fs::write(&kubeconfig, as_account).unwrap();
    let variables =
        [("VAULT_CACERT", authority.to_str().unwrap()), ("KUBECONFIG", kubeconfig.to_str().unwrap())];
    let list = |address: &str| {
        let config = format!("instances:\n- address: {address}\n  loginPath: auth/kubernetes/login\n");
        site.put("ConfigMap", "vaults", json!({"data": {"config.yaml": config}}));
        site.reconcile("app");
    };
    let as_tenant = json!({"decryption": {"provider": "sops", "serviceAccountName": "tenant"}});

    let controller = site.controller_with("--sops-vault-configmap=vaults", &variables);
    push(&site, "own", &file);
    site.kustomization("app", as_tenant.clone());
    site.failed("app", "FeatureGateDisabled", "`ObjectLevelWorkloadIdentity`");
    use_no_secret(&site);
    site.failed("app", "BuildFailed", "the list of Vault servers, was not found");
    list(&format!("{}/other", vault.address));
    site.failed("app", "BuildFailed", "has no login path for Vault at https://127.0.0.1");
    list(&vault.address);
    assert_decrypted(&site, "own");
    assert_untold(&site, &controller, &["eyJhbGci", "hvs.", "hunter2"]);
    drop(controller);

    push(&site, "tenant", &file);
    let flags = "--sops-vault-configmap=vaults --default-decryption-service-account=stranger \
        --feature-gates=ObjectLevelWorkloadIdentity=true";
    let _controller = site.controller_with(flags, &variables);
    site.failed(
        "app",
        "BuildFailed",
        &format!("when asked to log in the role `{}_stranger`", site.namespace),
    );
    site.kustomization("app", as_tenant);
    assert_decrypted(&site, "tenant");
}
