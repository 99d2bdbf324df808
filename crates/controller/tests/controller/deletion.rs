//! Deleting a Kustomization.

use serde_json::{Value, json};

use crate::support::{Site, config_maps};

#[test]
#[ignore = "needs kube-apiserver and etcd"]
fn each_policy_deletes_or_orphans() {
    let site = Site::new();
    let _controller = site.controller("");
    site.push("one", &config_maps(["config"], "1"));
    let cases = [
        ("mirror-on", json!({"prune": true})),
        ("mirror-off", json!({"prune": false, "deletionPolicy": "MirrorPrune"})),
        ("delete", json!({"prune": false, "deletionPolicy": "Delete"})),
        ("wait", json!({"prune": false, "deletionPolicy": "WaitForTermination"})),
        ("orphan", json!({"prune": true, "deletionPolicy": "Orphan"})),
        ("suspended", json!({"deletionPolicy": "Delete"})),
    ];
    for (name, mut spec) in cases {
        spec["namePrefix"] = format!("{name}-").into();
        site.kustomization(name, spec);
        assert_eq!(site.ready(name, "one")["metadata"]["finalizers"], json!(["finalizers.fluxcd.io"]));
        site.edit("Kustomization", name, json!({"spec": {"suspend": name == "suspended"}}));
        site.delete("Kustomization", name);
        site.until("Kustomization", name, Value::is_null);
    }
    assert_eq!(site.names("ConfigMap"), ["mirror-off-config", "orphan-config", "suspended-config"]);
}

#[test]
#[ignore = "needs kube-apiserver and etcd"]
fn termination_is_awaited_until_the_timeout() {
    let site = Site::new();
    let _controller = site.controller("--concurrent=1");
    site.push("one", &config_maps(["config"], "1"));
    for (name, timeout) in [("patient", "1h"), ("hasty", "30s")] {
        site.kustomization(
            name,
            json!({"namePrefix": name, "deletionPolicy": "WaitForTermination", "timeout": timeout}),
        );
        site.ready(name, "one");
        site.edit(
            "ConfigMap",
            &format!("{name}config"),
            json!({"metadata": {"finalizers": ["example.com/hold"]}}),
        );
        site.delete("Kustomization", name);
    }
    site.until("Kustomization", "hasty", Value::is_null);
    assert_eq!(
        site.told(
            "hasty",
            "Warning PruneFailed: termination failed: timeout waiting for: [ConfigMap/NS/hastyconfig"
        ),
        1
    );
    assert!(site.get("Kustomization", "patient").is_object());
    site.edit("ConfigMap", "patientconfig", json!({"metadata": {"finalizers": null}}));
    site.until("Kustomization", "patient", Value::is_null);
}

#[test]
#[ignore = "needs kube-apiserver and etcd"]
fn another_finalizer_is_kept() {
    let site = Site::new();
    site.push("one", &config_maps(["config"], "1"));
    site.kustomization("app", json!({}));
    site.edit("Kustomization", "app", json!({"metadata": {"finalizers": ["example.com/hold"]}}));
    let _controller = site.controller("");
    site.ready("app", "one");
    site.delete("Kustomization", "app");
    site.until("Kustomization", "app", |it| it["metadata"]["finalizers"] == json!(["example.com/hold"]));
    assert!(site.names("ConfigMap").is_empty());
}

#[test]
#[ignore = "needs kube-apiserver and etcd"]
fn what_was_applied_to_an_unsupported_cluster_is_not_sought_in_this_one() {
    let site = Site::new();
    let _controller = site.controller("");
    site.push("one", &config_maps(["config"], "1"));
    site.kustomization("app", json!({}));
    site.ready("app", "one");
    site.kustomization("app", json!({"kubeConfig": {"configMapRef": {"name": "cloud"}}}));
    site.failed("app", "UnsupportedKubeConfigConfigMapRef", "");
    site.delete("Kustomization", "app");
    site.failed("app", "UnsupportedKubeConfigConfigMapRef", "");
    site.edit("Kustomization", "app", json!({"spec": {"deletionPolicy": "Orphan"}}));
    site.until("Kustomization", "app", Value::is_null);
    assert_eq!(site.names("ConfigMap"), ["config"]);
}

#[test]
#[ignore = "needs kube-apiserver and etcd"]
fn a_remote_tenant_whose_credentials_are_gone_is_released() {
    let site = Site::new();
    let _controller = site.controller("");
    site.push("one", &config_maps(["config"], "1"));
    let kubeconfig = json!({"stringData": {"value": site.server.kubeconfig(json!({}))}});
    let names = ["secret", "account", "both", "neither"];
    for name in names {
        site.put("Secret", name, kubeconfig.clone());
        site.kustomization(name, json!({"namePrefix": name, "kubeConfig": {"secretRef": {"name": name}}}));
        site.ready(name, "one");
    }
    for name in ["account", "both"] {
        site.edit("Kustomization", name, json!({"spec": {"serviceAccountName": "gone"}}));
        site.failed(name, "ReconciliationFailed", ":gone");
    }
    site.delete("Secret", "secret");
    site.delete("Secret", "both");
    for name in names {
        site.delete("Kustomization", name);
        site.until("Kustomization", name, Value::is_null);
    }
    assert_eq!(site.names("ConfigMap"), ["accountconfig", "bothconfig", "secretconfig"]);
    for (name, why) in [
        ("secret", "nothing is pruned, since Secret/NS/secret no longer exists"),
        ("both", "nothing is pruned, since Secret/NS/both no longer exists"),
        ("account", "pruning failed and is not tried again, since ServiceAccount/NS/gone does not exist"),
    ] {
        assert_eq!(site.told(name, &format!("Warning PruneFailed: {why}")), 1, "{name}");
    }
}
