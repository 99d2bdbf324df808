//! What Flux's command line, notification-controller and Prometheus are told.

use serde_json::{Value, json};

use crate::support::{Site, condition, config_maps, eventually, items, text};

#[test]
#[ignore = "needs kube-apiserver and etcd"]
fn success_is_reported_as_flux_reports_it() {
    let site = Site::new();
    let controller = site.controller("");
    site.push("main@sha1:abc", &config_maps(["a"], "1"));
    site.kustomization("app", json!({}));
    site.edit(
        "Kustomization",
        "app",
        json!({"metadata": {"annotations": {"event.toolkit.fluxcd.io/team": "shop"}}}),
    );
    site.ready("app", "main@sha1:abc");
    let object = site.reconcile("app");

    let [ready] = items(&object["status"]["conditions"]) else { panic!("{object}") };
    assert_eq!(
        [&ready["reason"], &ready["message"]],
        ["ReconciliationSucceeded", "Applied revision: main@sha1:abc"]
    );
    let [snapshot] = items(&object["status"]["history"]) else { panic!("{object}") };
    assert_eq!(
        (&snapshot["totalReconciliations"], &snapshot["metadata"]),
        (&json!(2), &json!({"revision": "main@sha1:abc"}))
    );
    let is_bookkeeper =
        |entry: &Value| entry["manager"] == "gotk-kustomize-controller" && entry["subresource"] == "status";
    assert!(items(&object["metadata"]["managedFields"]).iter().any(is_bookkeeper));

    let sent = eventually(|| site.web.state().notifications.clone(), |sent| sent.len() == 3);
    assert_eq!(sent[0]["message"], format!("ConfigMap/{}/a created", site.namespace));
    assert!(text(&sent[2]["message"]).ends_with(", next run in 1h0m0s"));
    assert_eq!([&sent[2]["severity"], &sent[2]["reportingController"]], ["info", "kustomize-controller"]);
    assert_eq!(sent[2]["involvedObject"]["uid"], object["metadata"]["uid"]);
    assert_eq!(
        sent[2]["metadata"],
        json!({
            "kustomize.toolkit.fluxcd.io/revision": "main@sha1:abc",
            "kustomize.toolkit.fluxcd.io/commit_status": "update",
            "event.toolkit.fluxcd.io/team": "shop",
        })
    );
    assert_eq!(site.get("Event", "")["items"][2]["metadata"]["annotations"], sent[2]["metadata"]);

    assert_eq!([controller.page("probes", "/healthz"), controller.page("probes", "/readyz")], ["ok", "ok"]);
    let count = format!(
        "gotk_reconcile_duration_seconds_count{{kind=\"Kustomization\",name=\"app\",namespace=\"{}\"}} 2",
        site.namespace
    );
    assert!(controller.page("metrics", "/metrics").contains(&count));
    let start = controller.logged("Reconciliation started");
    assert_eq!([&start["namespace"], &start["name"]], [&site.namespace, "app"]);
    assert!(controller.log().lines().all(|line| {
        serde_json::from_str::<Value>(line)
            .is_ok_and(|it| it["level"] == "info" && it["ts"].is_string() && it["msg"].is_string())
    }));
}

#[test]
#[ignore = "needs kube-apiserver and etcd"]
fn a_build_failure_names_the_file_and_line_or_the_field() {
    let site = Site::new();
    let _controller = site.controller("");
    let files = |resource| {
        [
            ("apps/web/kustomization.yaml", format!("# Web\nresources:\n- {resource}\n")),
            ("apps/web/all.yaml", config_maps(["a"], "${unset}")),
        ]
    };
    site.push_files("one", &files("al.yaml"));
    site.kustomization("app", json!({"path": "./apps/web"}));
    let message = site.failed("app", "BuildFailed", "did you mean `all.yaml`");
    assert!(message.starts_with("apps/web/kustomization.yaml:3:3: "), "{message}");
    let object = site.get("Kustomization", "app");
    assert_eq!(
        [&condition(&object, "Reconciling")["reason"], &object["status"]["lastAttemptedRevision"]],
        ["ProgressingWithRetry", "one"]
    );
    assert_ne!(object["status"]["observedGeneration"], 1);
    assert_eq!(site.events("app"), [format!("Warning BuildFailed: {message}")]);
    eventually(
        || site.web.state().notifications.clone(),
        |sent| sent.iter().any(|it| it["severity"] == "error"),
    );

    site.push_files("two", &files("all.yaml"));
    let patches =
        json!([{"patch": "[]", "target": {}}, {"patch": "- {op: remove, path: /absent}", "target": {}}]);
    site.kustomization("app", json!({"path": "./apps/web", "patches": patches}));
    site.failed("app", "BuildFailed", "spec.patches[1]: ");
    site.kustomization("app", json!({"path": "./apps/web", "components": ["gone", "lost"]}));
    let message = site.failed("app", "BuildFailed", "spec.components[1]: ");
    assert_eq!(
        message,
        "spec.components[0]: `gone` does not exist\nspec.components[1]: `lost` does not exist"
    );
    assert_eq!(eventually(|| site.told("app", &message), |&count| count > 0), 1);
    site.kustomization("app", json!({"path": "./apps/web", "postBuild": {"substitute": {"other": "1"}}}));
    site.failed("app", "BuildFailed", "apps/web/all.yaml:1:");
}

#[test]
#[ignore = "needs kube-apiserver and etcd"]
fn a_suspended_kustomization_does_not_run() {
    let site = Site::new();
    let _controller = site.controller("--concurrent=1");
    site.push("one", &config_maps(["config"], "1"));
    site.kustomization("app", json!({"suspend": true, "namePrefix": "app-"}));
    site.until("Kustomization", "app", |it| it["metadata"]["finalizers"].is_array());
    site.kustomization("witness", json!({}));
    site.ready("witness", "one");
    assert_eq!(site.names("ConfigMap"), ["config"]);
    site.kustomization("app", json!({"namePrefix": "app-"}));
    site.ready("app", "one");
}

#[test]
#[ignore = "needs kube-apiserver and etcd"]
fn metrics_have_flux_s_names_and_waiting_is_no_error() {
    let site = Site::new();
    let controller = site.controller("--concurrent=3");
    let value = |series: &str| {
        let page = controller.page("metrics", "/metrics");
        page.lines().find_map(|line| line.strip_prefix(series)?.strip_prefix(' ')?.parse::<f64>().ok())
    };
    let runtime = |name| value(&format!("controller_runtime_{name}{{controller=\"kustomization\"}}"));
    let queue =
        |name| value(&format!("workqueue_{name}{{controller=\"kustomization\",name=\"kustomization\"}}"));
    let runs = |result| {
        value(&format!(
            "controller_runtime_reconcile_total{{controller=\"kustomization\",result=\"{result}\"}}"
        ))
    };

    site.push("one", &config_maps(["a"], "1"));
    site.kustomization("sourceless", json!({"sourceRef": {"kind": "Bucket", "name": "absent"}}));
    site.kustomization("dependant", json!({"dependsOn": [{"name": "absent"}]}));
    eventually(|| runs("requeue_after"), |count| *count >= Some(2.0));
    assert_eq!([runs("error"), runtime("reconcile_errors_total")], [Some(0.0); 2]);
    site.kustomization("broken", json!({"path": "absent"}));
    eventually(|| [runs("error"), runtime("reconcile_errors_total")], |counts| *counts == [Some(1.0); 2]);

    // A wait for health is work under way, but holds no worker.
    site.kustomization("slow", json!({"healthChecks": [{"kind": "Deployment", "name": "absent"}]}));
    site.until("Kustomization", "slow", |it| condition(it, "Healthy")["status"] == "Unknown");
    eventually(|| runtime("active_workers"), |workers| *workers == Some(0.0));
    assert_eq!([runtime("max_concurrent_reconciles"), queue("depth")], [Some(3.0), Some(0.0)]);
    assert!(runtime("reconcile_time_seconds_count") >= Some(3.0));
    for name in [
        "adds_total",
        "retries_total",
        "queue_duration_seconds_count",
        "work_duration_seconds_sum",
        "unfinished_work_seconds",
        "longest_running_processor_seconds",
    ] {
        assert!(queue(name) > Some(0.0), "{name}");
    }
    if cfg!(target_os = "linux") {
        for name in
            ["cpu_seconds_total", "resident_memory_bytes", "virtual_memory_bytes", "open_fds", "max_fds"]
        {
            assert!(value(&format!("process_{name}")) > Some(0.0), "{name}");
        }
    }
    assert!(value("process_start_time_seconds") > Some(1e9));
}
