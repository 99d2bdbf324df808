//! What a tenant may not do.

use serde_json::{Value, json};

use crate::support::{Site, condition, config_maps};

/// Lets the service account `tenant` use these verbs on ConfigMaps, in the site's namespace alone.
fn allow(site: &Site, verbs: &[&str]) {
    site.put("ServiceAccount", "tenant", json!({}));
    site.put(
        "Role",
        "tenant",
        json!({"rules": [{"apiGroups": [""], "resources": ["configmaps"], "verbs": verbs}]}),
    );
    site.put(
        "RoleBinding",
        "tenant",
        json!({
            "roleRef": {"apiGroup": "rbac.authorization.k8s.io", "kind": "Role", "name": "tenant"},
            "subjects": [{"kind": "ServiceAccount", "name": "tenant", "namespace": site.namespace}],
        }),
    );
}

const ALL: [&str; 4] = ["get", "create", "patch", "delete"];

/// RBAC takes a moment to see a change, so these retry.
fn as_tenant() -> Value {
    json!({"serviceAccountName": "tenant", "retryInterval": "1s"})
}

#[test]
#[ignore = "needs kube-apiserver and etcd"]
fn a_tenant_cannot_exceed_its_service_account() {
    let (site, other) = (Site::new(), Site::new());
    let _controller = site.controller("");
    allow(&site, &ALL);
    site.push("one", &config_maps(["own"], "1"));
    site.kustomization("app", as_tenant());
    site.ready("app", "one");
    let user = format!("User \"system:serviceaccount:{}:tenant\" cannot", site.namespace);

    site.push(
        "two",
        &format!(
            "{{apiVersion: rbac.authorization.k8s.io/v1, kind: ClusterRole, metadata: {{name: {}}}}}",
            site.namespace
        ),
    );
    site.failed("app", "ReconciliationFailed", &format!("{user} get resource \"clusterroles\""));
    assert!(site.get("ClusterRole", &site.namespace).is_null());

    site.push("three", &config_maps(["own"], "1"));
    site.ready("app", "three");
    site.edit("Kustomization", "app", json!({"spec": {"targetNamespace": other.namespace}}));
    site.failed("app", "ReconciliationFailed", &user);
    assert!(other.names("ConfigMap").is_empty());

    // Nor can it prune beyond its rights, with an inventory and labels to suit.
    let labels = json!({"kustomize.toolkit.fluxcd.io/name": "app", "kustomize.toolkit.fluxcd.io/namespace": site.namespace});
    other.put("ConfigMap", "theirs", json!({"metadata": {"labels": labels}}));
    site.edit("Kustomization", "app", json!({"spec": {"retryInterval": "1h"}}));
    site.failed("app", "ReconciliationFailed", &user);
    let entries = json!([{"id": format!("{}_theirs__ConfigMap", other.namespace), "v": "v1"}]);
    site.edit("Kustomization", "app/status", json!({"status": {"inventory": {"entries": entries}}}));
    site.edit("Kustomization", "app", json!({"spec": {"targetNamespace": site.namespace}}));
    site.failed("app", "PruneFailed", &user);
    assert_eq!(other.names("ConfigMap"), ["theirs"]);
}

#[test]
#[ignore = "needs kube-apiserver and etcd"]
fn a_delete_that_fails_stays_in_the_inventory() {
    let site = Site::new();
    let _controller = site.controller("");
    allow(&site, &ALL[..3]);
    site.push("one", &config_maps(["a", "b"], "1"));
    site.kustomization("app", as_tenant());
    site.ready("app", "one");
    site.push("two", &config_maps(["a"], "1"));
    site.failed("app", "PruneFailed", "b delete failed");
    assert_eq!(site.inventory("app"), ["a__ConfigMap", "b__ConfigMap"]);
    allow(&site, &ALL);
    site.ready("app", "two");
    assert_eq!(site.names("ConfigMap"), ["a"]);

    site.delete("ServiceAccount", "tenant");
    site.delete("Kustomization", "app");
    site.until("Kustomization", "app", Value::is_null);
    assert_eq!(
        site.told(
            "app",
            "Warning PruneFailed: nothing is pruned, since ServiceAccount/NS/tenant no longer exists"
        ),
        1
    );
    assert_eq!(site.names("ConfigMap"), ["a"]);
}

#[test]
#[ignore = "needs kube-apiserver and etcd"]
fn the_lockdown_flags_hold() {
    let (site, other) = (Site::new(), Site::new());
    let _controller =
        site.controller("--default-service-account=nobody --no-cross-namespace-refs --no-remote-bases");
    other.push("theirs", &config_maps(["a"], "1"));
    site.kustomization(
        "app",
        json!({"sourceRef": {"kind": "GitRepository", "name": "repo", "namespace": other.namespace}}),
    );
    site.failed("app", "AccessDenied", "cross-namespace references have been blocked");
    assert_eq!(condition(&site.get("Kustomization", "app"), "Stalled")["reason"], "AccessDenied");
    assert_eq!(other.web.state().downloads, 0);

    site.push("one", &config_maps(["a"], "1"));
    site.kustomization(
        "app",
        json!({"dependsOn": [{"name": "theirs", "namespace": other.namespace, "readyExpr": "true"}]}),
    );
    site.failed("app", "AccessDenied", "in a `readyExpr`");
    site.kustomization("app", json!({}));
    site.failed("app", "ReconciliationFailed", &format!("system:serviceaccount:{}:nobody", site.namespace));

    site.push_files("two", &[("kustomization.yaml", format!("resources: ['{}/base.yaml']", other.web.url))]);
    site.failed("app", "BuildFailed", "remote access is turned off");
    assert_eq!(other.web.state().downloads, 0);
}

#[test]
#[ignore = "needs kube-apiserver and etcd"]
fn a_build_fetches_remote_files_but_reads_and_runs_nothing_here() {
    let site = Site::new();
    let _controller = site.controller("");
    site.web.state().files.insert("/base.yaml".into(), config_maps(["remote"], "1").into());
    site.push_files("one", &[("kustomization.yaml", format!("resources: ['{}/base.yaml']", site.web.url))]);
    site.kustomization("app", json!({}));
    site.ready("app", "one");

    for (kustomization, part) in [
        ("secretGenerator: [{name: stolen, files: [../../../kubeconfig]}]", "outside"),
        ("helmCharts: [{name: chart}]", "Flux runs neither Helm nor plugins"),
    ] {
        site.push_files(part, &[("kustomization.yaml", kustomization)]);
        site.failed("app", "BuildFailed", part);
    }
    assert_eq!((site.names("ConfigMap"), site.names("Secret")), (vec!["remote".into()], vec![]));
}

#[test]
#[ignore = "needs kube-apiserver and etcd"]
fn a_kubeconfig_gives_its_own_rights_and_no_more() {
    let site = Site::new();
    let _controller = site.controller("");
    let kubeconfig = |user| {
        site.put("Secret", "cluster", json!({"stringData": {"value.yaml": site.server.kubeconfig(user)}}))
    };
    let remote = json!({"kubeConfig": {"secretRef": {"name": "cluster"}}});
    site.push("one", &config_maps(["a"], "1"));

    let witness = tempfile::tempdir().expect("a directory");
    let exec = json!({"apiVersion": "client.authentication.k8s.io/v1", "command": "touch", "args": [witness.path().join("ran")]});
    kubeconfig(json!({"exec": exec}));
    site.kustomization("app", remote);
    site.failed("app", "UnsupportedUserExec", "may not run a program");
    assert!(!witness.path().join("ran").exists());

    kubeconfig(json!({"as": "visitor"}));
    site.reconcile("app");
    site.failed("app", "ReconciliationFailed", "User \"visitor\" cannot");
    // The service account takes the place of the kubeconfig's own groups.
    kubeconfig(json!({"as": "visitor", "as-groups": ["system:masters"]}));
    site.edit("Kustomization", "app", json!({"spec": {"serviceAccountName": "tenant"}}));
    site.failed("app", "ReconciliationFailed", ":tenant\" cannot");
    site.edit("Kustomization", "app", json!({"spec": {"serviceAccountName": null}}));
    site.ready("app", "one");
    assert_eq!(site.names("ConfigMap"), ["a"]);
}
