//! Health checks. No workload controller runs, so the tests write each status.

use serde_json::{Value, json};

use crate::support::{Site, condition, config_maps, deployment};

fn checking(site: &Site, name: &str) -> Value {
    site.until("Kustomization", name, |it| condition(it, "Healthy")["status"] == "Unknown")
}

fn roll_out(site: &Site, name: &str) {
    let generation = &site.get("Deployment", name)["metadata"]["generation"];
    site.edit("Deployment", &format!("{name}/status"), json!({"status": {
        "observedGeneration": generation, "replicas": 1, "updatedReplicas": 1, "readyReplicas": 1, "availableReplicas": 1,
        "conditions": [{"type": "Available", "status": "True"},
            {"type": "Progressing", "status": "True", "reason": "NewReplicaSetAvailable"}],
    }}));
}

#[test]
#[ignore = "needs kube-apiserver and etcd"]
fn wait_holds_ready_back_but_no_other_kustomization() {
    let site = Site::new();
    let _controller = site.controller("--concurrent=1");
    site.push_files(
        "one",
        &[("web/all.yaml", deployment("web", "web")), ("other/all.yaml", config_maps(["a"], "1"))],
    );
    site.kustomization("app", json!({"path": "web", "wait": true}));
    let waiting = checking(&site, "app");
    assert_eq!(
        (&condition(&waiting, "Ready")["status"], &waiting["status"]["lastAppliedRevision"]),
        (&json!("Unknown"), &Value::Null)
    );
    assert_eq!(site.inventory("app"), ["web_apps_Deployment"]);
    site.kustomization("other", json!({"path": "other"}));
    site.ready("other", "one");

    roll_out(&site, "web");
    assert_eq!(condition(&site.ready("app", "one"), "Healthy")["reason"], "Succeeded");
    site.reconcile("app");
    assert_eq!(site.told("app", "Health check passed"), 1);
    site.kustomization("app", json!({"path": "web"}));
    assert!(condition(&site.ready("app", "one"), "Healthy").is_null());
}

#[test]
#[ignore = "needs kube-apiserver and etcd"]
fn a_failed_object_ends_the_wait_and_a_new_revision_cancels_it() {
    let site = Site::new();
    let _controller = site.controller("");
    site.push("one", &deployment("web", "web"));
    site.kustomization("app", json!({"wait": true}));
    checking(&site, "app");
    let stuck = json!([{"type": "Progressing", "status": "False", "reason": "ProgressDeadlineExceeded"}]);
    site.edit("Deployment", "web/status", json!({"status": {"observedGeneration": 1, "conditions": stuck}}));
    site.failed("app", "HealthCheckFailed", "web status: 'Failed' (ProgressDeadlineExceeded)");

    site.push("two", &deployment("next", "web"));
    checking(&site, "app");
    site.push("three", &config_maps(["a"], "1"));
    site.ready("app", "three");
    assert_eq!(site.told("app", "Normal HealthCheckCanceled"), 1);
}

#[test]
#[ignore = "needs kube-apiserver and etcd"]
fn a_named_check_times_out_and_never_waits_for_its_own_kustomization() {
    let site = Site::new();
    let _controller = site.controller("");
    site.push("one", &config_maps(["a"], "1"));
    let itself =
        json!({"apiVersion": "kustomize.toolkit.fluxcd.io/v1", "kind": "Kustomization", "name": "app"});
    site.kustomization(
        "app",
        json!({"timeout": "30s", "healthChecks": [{"kind": "Deployment", "name": "theirs"}, itself]}),
    );
    let pending = format!("timeout waiting for: [Deployment/{}/theirs status: 'NotFound']", site.namespace);
    site.failed("app", "HealthCheckFailed", &pending);
    site.server.apply(&site.path("Deployment", "theirs"), "test", &deployment("theirs", "web"));
    roll_out(&site, "theirs");
    site.reconcile("app");
    site.ready("app", "one");
}

#[test]
#[ignore = "needs kube-apiserver and etcd"]
fn expressions_judge_a_custom_resource() {
    let site = Site::new();
    site.server.define("example.com", "Database");
    let _controller = site.controller("");
    site.push("one", "{apiVersion: example.com/v1, kind: Database, metadata: {name: main}}");
    let rules = |current| {
        json!({"wait": true, "healthCheckExprs": [
        {"apiVersion": "example.com/v1", "kind": "Database", "failed": "status.phase == 'Broken'", "current": current}]})
    };
    site.kustomization("app", rules("status.phase =="));
    site.failed("app", "InvalidCELExpression", "`spec.healthCheckExprs[0].current` is not valid CEL");
    assert!(site.names("Database").is_empty());

    site.kustomization("app", rules("status.phase == 'Up'"));
    checking(&site, "app");
    site.edit("Database", "main/status", json!({"status": {"phase": "Broken"}}));
    site.failed("app", "HealthCheckFailed", "main status: 'Failed'");
    site.edit("Database", "main/status", json!({"status": {"phase": "Up"}}));
    site.reconcile("app");
    site.ready("app", "one");
}
