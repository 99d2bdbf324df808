//! Taking over from Flux's controller, whose work is made here as its documentation describes it.

use serde_json::{Value, json};

use crate::support::{Site, config_maps, crd, deployment, items, text};

/// Manifests as people write them, with what Flux's Go types make of them.
fn manifests(site: &Site) -> Vec<(String, Value)> {
    let hooks = "admissionReviewVersions: [v1], sideEffects: None, name: none.example.com";
    let container = json!({"name": "app", "image": "example.com/app", "resources": {},
        "ports": [{"containerPort": 80, "protocol": "TCP"}]});
    let labels = json!({"app": "web"});
    let name = &site.namespace;
    vec![
        (
            deployment("web", "web").replace("name: app", "name: app, env: null, args: [], stray: 1") + "status: {}\n",
            json!({"apiVersion": "apps/v1", "kind": "Deployment", "metadata": {"name": "web"}, "spec": {
                "replicas": 1, "selector": {"matchLabels": labels}, "strategy": {},
                "template": {"metadata": {"labels": labels}, "spec": {"containers": [container]}}}}),
        ),
        (
            "{apiVersion: v1, kind: Service, metadata: {name: web}, spec: {clusterIP: '', ports: [{port: 80}]}}".into(),
            json!({"apiVersion": "v1", "kind": "Service", "metadata": {"name": "web"},
                "spec": {"ports": [{"port": 80, "protocol": "TCP", "targetPort": 0}]}}),
        ),
        (
            "{apiVersion: v1, kind: Secret, metadata: {name: login}, stringData: {user: shop}}".into(),
            json!({"apiVersion": "v1", "kind": "Secret", "metadata": {"name": "login"}, "data": {"user": "c2hvcA=="}}),
        ),
        (
            "{apiVersion: rbac.authorization.k8s.io/v1, kind: Role, metadata: {name: 'shop:read'}}".into(),
            json!({"apiVersion": "rbac.authorization.k8s.io/v1", "kind": "Role", "metadata": {"name": "shop:read"}, "rules": null}),
        ),
        (
            format!(
                "{{apiVersion: admissionregistration.k8s.io/v1, kind: ValidatingWebhookConfiguration, metadata: {{name: {name}}}, \
                 webhooks: [{{{hooks}, clientConfig: {{caBundle: '', url: 'https://example.com'}}}}]}}"
            ),
            json!({"apiVersion": "admissionregistration.k8s.io/v1", "kind": "ValidatingWebhookConfiguration",
                "metadata": {"name": name}, "webhooks": [{"admissionReviewVersions": ["v1"], "sideEffects": "None",
                "name": "none.example.com", "clientConfig": {"url": "https://example.com"}}]}),
        ),
        (
            "{apiVersion: example.com/v1, kind: ClusterThing, metadata: {name: one}, spec: {none: null, size: 1.5}}".into(),
            json!({"apiVersion": "example.com/v1", "kind": "ClusterThing", "metadata": {"name": "one"},
                "spec": {"none": null, "size": 1.5}}),
        ),
    ]
}

/// Applies `objects` and writes the Kustomization's state, as Flux would have.
fn as_flux(site: &Site, objects: &[Value]) {
    let mut entries = Vec::new();
    for mut object in objects.iter().cloned() {
        object["metadata"]["labels"] = json!({"kustomize.toolkit.fluxcd.io/name": "app", "kustomize.toolkit.fluxcd.io/namespace": site.namespace});
        let (kind, name) = (text(&object["kind"]), text(&object["metadata"]["name"]));
        site.server.apply(&site.path(kind, name), "kustomize-controller", &object.to_string());
        let group = text(&object["apiVersion"]).split_once('/').map_or("", |(group, _)| group);
        // kustomize gives a namespace to every kind that it does not know to have none.
        let namespace = if kind == "ValidatingWebhookConfiguration" { "" } else { &site.namespace };
        entries.push(
            json!({"id": format!("{namespace}_{}_{group}_{kind}", name.replace(':', "__")), "v": "v1"}),
        );
    }
    site.kustomization("app", json!({}));
    site.edit_as(
        "gotk-kustomize-controller",
        "Kustomization",
        "app",
        json!({"metadata": {"finalizers": ["finalizers.fluxcd.io"]}}),
    );
    let then = "2026-01-01T00:00:00Z";
    site.edit_as("gotk-kustomize-controller", "Kustomization", "app/status", json!({"status": {
        "observedGeneration": 1, "lastAppliedRevision": "one", "lastAttemptedRevision": "one", "inventory": {"entries": entries},
        "conditions": [{"type": "Ready", "status": "True", "reason": "ReconciliationSucceeded",
            "message": "Applied revision: one", "observedGeneration": 1, "lastTransitionTime": then}],
        "history": [{"digest": "sha256:00", "firstReconciled": then, "lastReconciled": then, "lastReconciledDuration": "1s",
            "lastReconciledStatus": "ReconciliationSucceeded", "totalReconciliations": 9}],
    }}));
}

#[test]
#[ignore = "needs kube-apiserver and etcd"]
fn adoption_changes_no_object_and_then_prunes_what_flux_made() {
    let site = Site::new();
    let definition = site.path("CustomResourceDefinition", "clusterthings.example.com");
    site.server.apply(&definition, "test", &crd("example.com", "ClusterThing", "Cluster").to_string());
    site.until("ClusterThing", "", Value::is_object);
    let (written, sent): (Vec<String>, Vec<Value>) = manifests(&site).into_iter().unzip();
    site.push("one", &written.join("\n---\n"));
    as_flux(&site, &sent);
    let injection = json!({"apiVersion": "admissionregistration.k8s.io/v1", "kind": "ValidatingWebhookConfiguration",
        "metadata": {"name": site.namespace}, "webhooks": [{"name": "none.example.com", "clientConfig": {"caBundle": "Y2E="}}]});
    site.server.apply(
        &site.path("ValidatingWebhookConfiguration", &site.namespace),
        "injector",
        &injection.to_string(),
    );
    let live = || {
        sent.iter().map(|it| site.get(text(&it["kind"]), text(&it["metadata"]["name"]))).collect::<Vec<_>>()
    };
    let before = live();

    let _controller = site.controller("");
    let adopted = site.reconcile("app");
    site.ready("app", "one");
    // Down to each resourceVersion: nothing was even written.
    assert_eq!(live(), before);
    assert_eq!(items(&adopted["status"]["history"])[1]["totalReconciliations"], 9);
    assert_eq!(site.inventory("app").len(), sent.len());

    site.push_files("two", &[("README.md", "")]);
    site.ready("app", "two");
    assert!(live().iter().all(Value::is_null));
}

#[test]
#[ignore = "needs kube-apiserver and etcd"]
fn what_old_flux_and_overridden_managers_left_is_cleaned_up() {
    let site = Site::new();
    // The server records no updates of an object that has no manager yet.
    site.put("ConfigMap", "a", json!({"data": {"value": "0"}}));
    let marks = json!({
        "labels": {"fluxcd.io/sync-gc-mark": "1"},
        "annotations": {"kustomize.toolkit.fluxcd.io/checksum": "1", "fluxcd.io/sync-checksum": "1"},
    });
    site.edit_as("flux", "ConfigMap", "a", json!({"metadata": marks}));
    for manager in ["kustomize-controller", "helm-operator", "other-helm"] {
        site.edit_as(manager, "ConfigMap", "a", json!({"data": {manager: "1"}}));
    }
    site.push("one", &config_maps(["a"], "1"));
    site.kustomization("app", json!({}));
    let _controller = site.controller("--override-manager=helm");
    site.ready("app", "one");

    let cleaned = site.get("ConfigMap", "a");
    assert_eq!(cleaned["data"], json!({"value": "1", "other-helm": "1"}));
    let metadata = &cleaned["metadata"];
    assert!(metadata["annotations"].is_null() && metadata["labels"]["fluxcd.io/sync-gc-mark"].is_null());
    let own = items(&metadata["managedFields"]).iter().filter(|it| it["manager"] == "kustomize-controller");
    assert_eq!(own.map(|it| text(&it["operation"])).collect::<Vec<_>>(), ["Apply"]);
    site.reconcile("app");
    assert_eq!(site.get("ConfigMap", "a"), cleaned);
}
