//! Health checks. No workload controller runs, so the tests write each status.

use serde_json::{Value, json};

use crate::support::{Site, condition, config_maps, crd, deployment};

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

fn job(name: &str, fields: &str) -> String {
    format!(
        "{{apiVersion: batch/v1, kind: Job, metadata: {{name: {name}}}, spec: {{{fields} template: {{spec: \
         {{restartPolicy: Never, containers: [{{name: app, image: example.com/app}}]}}}}}}}}\n---\n"
    )
}

#[test]
#[ignore = "needs kube-apiserver and etcd"]
fn a_job_is_healthy_when_suspended_or_removed_by_its_time_to_live() {
    let site = Site::new();
    let _controller = site.controller("");
    let files = [
        ("brief/all.yaml", job("brief", "ttlSecondsAfterFinished: 0,") + &job("paused", "suspend: true,")),
        ("lasting/all.yaml", job("lasting", "")),
    ];
    site.push_files("one", &files);
    for name in ["lasting", "brief"] {
        site.kustomization(name, json!({"path": name, "wait": true}));
        checking(&site, name);
        site.server.send(
            "DELETE",
            &format!("{}?propagationPolicy=Background", site.path("Job", name)),
            "",
            "",
        );
    }
    site.ready("brief", "one");
    assert_eq!(site.names("Job"), ["paused"]);
    // As in Flux, the next run makes it again.
    site.kustomization("brief", json!({"path": "brief"}));
    site.ready("brief", "one");
    assert_eq!(site.names("Job"), ["brief", "paused"]);

    // With no time to live, a Job that has gone is still waited for.
    site.kustomization("lasting", json!({"suspend": true}));
    site.reconcile("lasting");
    assert_eq!(site.told("lasting", "HealthCheckCanceled"), 1);
    assert_eq!(site.told("lasting", "Health check passed"), 0);
}

#[test]
#[ignore = "needs kube-apiserver and etcd"]
fn a_pass_is_told_only_after_a_failure_or_a_revision_with_changes() {
    let site = Site::new();
    let _controller = site.controller("");
    let passes = |revision| {
        site.ready("app", revision);
        site.told("app", "Health check passed")
    };
    site.push("one", &config_maps(["a"], "1"));
    site.kustomization("app", json!({"wait": true}));
    assert_eq!(passes("one"), 1);
    site.push("same", &config_maps(["a"], "1"));
    assert_eq!(passes("same"), 1);
    site.edit("ConfigMap", "a", json!({"data": {"value": "drifted"}}));
    site.reconcile("app");
    assert_eq!((passes("same"), site.told("app", "a configured")), (1, 1));
    site.push("changed", &config_maps(["a"], "2"));
    assert_eq!(passes("changed"), 2);
}

#[test]
#[ignore = "needs kube-apiserver and etcd"]
fn without_failing_fast_the_wait_ends_once_nothing_is_in_progress() {
    let site = Site::new();
    let _controller = site.controller("--feature-gates=DisableFailFastBehavior=true");
    site.push("one", &["first", "second", "sound"].map(|name| deployment(name, name)).join("---\n"));
    site.kustomization("app", json!({"wait": true}));
    checking(&site, "app");
    let stuck = json!([{"type": "Progressing", "status": "False", "reason": "ProgressDeadlineExceeded"}]);
    let fail = |name| {
        let status = json!({"status": {"observedGeneration": 1, "conditions": stuck}});
        site.edit("Deployment", &format!("{name}/status"), status);
    };
    fail("first");
    // A run that starts now sees the failure at its first look, and goes on waiting until it is canceled.
    site.kustomization("app", json!({"wait": true, "timeout": "1h"}));
    site.until("Kustomization", "app", |it| condition(it, "Healthy")["observedGeneration"] == 2);
    site.kustomization("app", json!({"wait": true, "timeout": "2h"}));
    site.until("Kustomization", "app", |it| condition(it, "Healthy")["observedGeneration"] == 3);
    assert_eq!(site.told("app", "HealthCheckFailed"), 0);

    fail("second");
    roll_out(&site, "sound");
    let message = site.failed("app", "HealthCheckFailed", "failed early");
    assert_eq!(message.matches("status: 'Failed'").count(), 2, "{message}");
    roll_out(&site, "first");
    roll_out(&site, "second");
    site.reconcile("app");
    assert_eq!(site.told("app", "Health check passed"), 1);
}

#[test]
#[ignore = "needs kube-apiserver and etcd"]
fn expressions_judge_a_class_in_its_preferred_version() {
    let site = Site::new();
    let mut definition = crd("example.com", "PoolClass", "Namespaced");
    let mut older = definition["spec"]["versions"][0].clone();
    (older["name"], older["storage"]) = ("v1beta1".into(), false.into());
    definition["spec"]["versions"] = json!([older, definition["spec"]["versions"][0]]);
    site.put("CustomResourceDefinition", "poolclasss.example.com", definition);
    site.until("PoolClass", "", Value::is_object);
    let _controller = site.controller("");
    let class = "{apiVersion: example.com/v1beta1, kind: PoolClass, metadata: {name: fast}}";
    site.push("one", &format!("{class}\n---\n{}", config_maps(["a"], "1")));
    let rule = json!({"apiVersion": "example.com/v1beta1", "kind": "PoolClass", "failed": "!has(status.zones)",
        "current": "apiVersion == 'example.com/v1' && sets.contains(status.zones, ['a'])"});
    site.server.apply(&site.path("PoolClass", "fast"), "test", &class.replace("v1beta1", "v1"));
    site.edit("PoolClass", "fast/status", json!({"status": {"phase": "Broken"}}));

    // kstatus would take it, both when it is applied and when it is unchanged.
    site.kustomization("app", json!({"healthCheckExprs": [rule]}));
    site.failed("app", "ReconciliationFailed", "fast status: 'Failed'");
    site.reconcile("app");
    assert!(site.names("ConfigMap").is_empty());

    // And this it would wait for.
    let unready = json!([{"type": "Ready", "status": "False"}]);
    site.edit("PoolClass", "fast/status", json!({"status": {"zones": ["b", "a"], "conditions": unready}}));
    site.kustomization("app", json!({"healthCheckExprs": [rule], "wait": true}));
    site.ready("app", "one");
}
