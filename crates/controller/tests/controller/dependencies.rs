//! `dependsOn`. The controllers here look again only after an hour, so every step is a wake-up.

use serde_json::json;

use crate::support::{Site, condition, config_maps};

#[test]
#[ignore = "needs kube-apiserver and etcd"]
fn a_dependant_wakes_as_soon_as_its_dependency_is_ready() {
    let site = Site::new();
    let _controller = site.controller("");
    site.push("one", &config_maps(["config"], "1"));
    site.kustomization("app", json!({"namePrefix": "app-", "dependsOn": [{"name": "base"}]}));
    site.failed("app", "DependencyNotReady", &format!("dependency '{}/base' not found", site.namespace));
    site.kustomization("base", json!({"path": "./absent"}));
    site.failed("app", "DependencyNotReady", "is not ready");
    assert!(site.names("ConfigMap").is_empty());
    site.kustomization("base", json!({}));
    site.ready("app", "one");
    assert_eq!(site.told("app", "Warning"), 0);
}

#[test]
#[ignore = "needs kube-apiserver and etcd"]
fn a_dependency_on_the_same_source_must_have_applied_the_revision() {
    let site = Site::new();
    let _controller = site.controller("");
    site.push("one", &config_maps(["config"], "1"));
    site.kustomization("base", json!({}));
    site.kustomization("app", json!({"namePrefix": "app-", "dependsOn": [{"name": "base"}]}));
    site.ready("app", "one");
    site.kustomization("base", json!({"suspend": true}));
    // Suspended, it still counts as Ready.
    site.reconcile("base");
    site.reconcile("app");
    site.ready("app", "one");
    site.push("two", &config_maps(["config"], "2"));
    site.failed("app", "DependencyNotReady", "revision is not up to date");
    assert_eq!(site.get("ConfigMap", "config")["data"]["value"], "1");
    site.kustomization("base", json!({}));
    site.ready("app", "two");
}

#[test]
#[ignore = "needs kube-apiserver and etcd"]
fn a_cycle_is_named_and_waits() {
    let site = Site::new();
    let _controller = site.controller("");
    site.push("one", &config_maps(["config"], "1"));
    site.kustomization("a", json!({"dependsOn": [{"name": "b"}]}));
    site.kustomization("b", json!({"dependsOn": [{"name": "a"}]}));
    let cycle = |name| {
        let message = site.failed(name, "DependencyNotReady", "is not ready; there is a dependency cycle: ");
        message.rsplit(": ").next().unwrap_or_default().replace(&format!("{}/", site.namespace), "")
    };
    assert_eq!([cycle("a"), cycle("b")], ["a -> b -> a", "b -> a -> b"]);
    let versions =
        || ["a", "b"].map(|name| site.get("Kustomization", name)["metadata"]["resourceVersion"].clone());
    let before = versions();
    site.kustomization("free", json!({}));
    site.ready("free", "one");
    assert_eq!(versions(), before);

    site.kustomization("itself", json!({"dependsOn": [{"name": "itself"}]}));
    assert_eq!(cycle("itself"), "itself -> itself");
    site.kustomization("c", json!({"dependsOn": [{"name": "a"}]}));
    let outsider = site.failed("c", "DependencyNotReady", "is not ready");
    assert!(!outsider.contains("cycle"), "{outsider}");
    site.kustomization("b", json!({"dependsOn": [{"name": "free"}, {"name": "c"}]}));
    assert_eq!(cycle("b"), "b -> c -> a -> b");
}

#[test]
#[ignore = "needs kube-apiserver and etcd"]
fn an_expression_replaces_the_check() {
    let site = Site::new();
    let _controller = site.controller("");
    site.push("one", &config_maps(["config"], "1"));
    site.kustomization("base", json!({"suspend": true}));
    let depending = |expression| json!({"dependsOn": [{"name": "base", "readyExpr": expression}]});
    site.kustomization("app", depending("dep.metadata.labels.release == self.metadata.name"));
    site.failed("app", "DependencyNotReady", "there is no field `labels`");
    site.edit("Kustomization", "base", json!({"metadata": {"labels": {"release": "app"}}}));
    site.ready("app", "one");

    for (expression, part) in [("dep.(", "is not valid CEL"), ("deb.spec.prune", "`deb` is not declared")] {
        site.kustomization("app", depending(expression));
        site.failed("app", "InvalidCELExpression", part);
        let object = site.get("Kustomization", "app");
        assert_eq!(condition(&object, "Stalled")["status"], "True");
        assert_eq!(object["status"]["observedGeneration"], object["metadata"]["generation"]);
    }
}

#[test]
#[ignore = "needs kube-apiserver and etcd"]
fn shards_share_out_the_work_and_wake_each_other() {
    let site = Site::new();
    site.push("one", &config_maps(["config"], "1"));
    site.kustomization("base", json!({}));
    site.kustomization("app", json!({"namePrefix": "app-", "dependsOn": [{"name": "base"}]}));
    site.edit("Kustomization", "app", json!({"metadata": {"labels": {"shard": "one"}}}));
    let shard = site.controller("--watch-label-selector=shard=one --enable-leader-election");
    site.failed("app", "DependencyNotReady", "is not ready");
    assert!(site.get("Kustomization", "base")["metadata"]["finalizers"].is_null());

    let rest = site.controller("--watch-label-selector=!shard --enable-leader-election");
    site.ready("app", "one");
    assert!(!shard.log().contains("\"name\":\"base\"") && !rest.log().contains("\"name\":\"app\""));
    assert_eq!(site.names("Lease").len(), 2);

    site.kustomization("base", json!({"dependsOn": [{"name": "app"}]}));
    site.ready("base", "one");
    site.push("two", &config_maps(["config"], "2"));
    site.failed("app", "DependencyNotReady", "there is a dependency cycle");
}

#[test]
#[ignore = "needs kube-apiserver and etcd"]
fn a_shard_writes_no_status_for_what_has_left_it() {
    let site = Site::new();
    let _controller = site.controller("--watch-label-selector=!shard --concurrent=1");
    site.push("one", &config_maps(["config"], "1"));
    site.kustomization("app", json!({"healthChecks": [{"kind": "Deployment", "name": "absent"}]}));
    let before = site.until("Kustomization", "app", |it| condition(it, "Healthy")["status"] == "Unknown");
    site.edit("Kustomization", "app", json!({"metadata": {"labels": {"shard": "one"}}}));
    site.kustomization("witness", json!({"namePrefix": "witness-"}));
    site.ready("witness", "one");
    assert_eq!(site.get("Kustomization", "app")["status"], before["status"]);
}
