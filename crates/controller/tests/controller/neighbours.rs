//! A Kustomization that is slow, large or hung harms no other.

use serde_json::{Value, json};

use crate::support::{Site, condition, config_maps, nuisance};

fn is_building(object: &Value) -> bool {
    condition(object, "Ready")["status"] == "Unknown"
}

#[test]
#[ignore = "needs kube-apiserver and etcd"]
fn a_slow_or_hung_build_makes_room_and_can_be_stopped() {
    let site = Site::new();
    let _controller = site.controller("--concurrent=1");
    let (hung, _listener) = nuisance::hung();
    for (name, files) in [("slow", nuisance::slow()), ("hung", hung)] {
        // With the timeout of almost an hour, only the controller's own doing lets this test go on.
        site.tenant(name, "one", &files, json!({}));
        site.until("Kustomization", name, is_building);
        site.push(name, &config_maps(["a"], name));
        site.kustomization("app", json!({}));
        site.ready("app", name);
        assert!(is_building(&site.get("Kustomization", name)));

        site.edit("Kustomization", name, json!({"spec": {"suspend": true}}));
        site.until("Kustomization", name, |object| !is_building(object));
        site.edit("Kustomization", name, json!({"spec": {"suspend": false}}));
        site.until("Kustomization", name, is_building);
        site.delete("Kustomization", name);
        site.until("Kustomization", name, Value::is_null);
    }
}

#[test]
#[ignore = "needs kube-apiserver and etcd"]
fn a_build_ends_at_its_timeout_or_at_a_new_revision() {
    let site = Site::new();
    let _controller = site.controller("");
    let (hung, _listener) = nuisance::hung();
    site.tenant("timed", "one", &hung, json!({"timeout": "30s"}));
    site.tenant("mended", "one", &hung, json!({}));
    site.until("Kustomization", "mended", is_building);
    site.tenant("mended", "two", &[("a.yaml".into(), config_maps(["a"], "1"))], json!({}));
    site.ready("mended", "two");
    let message = site.failed("timed", "BuildFailed", "");
    assert!(message.contains("timeout of 30s") || message.contains("took longer than"), "{message}");
}

#[test]
#[ignore = "needs kube-apiserver and etcd"]
fn a_build_gets_more_memory_if_it_needs_it_but_only_a_share_of_the_pod_s() {
    let site = Site::new();
    let _controller = site.controller("--memory-limit-mib=64");
    site.tenant("large", "one", &nuisance::large(), json!({}));
    // It passes the 2 MB of an ordinary build while it is read, and prints little.
    let padded = format!("{}\n{}", config_maps(["a"], "1"), "# padding\n".repeat(80_000));
    site.tenant("padded", "one", &[("a.yaml".into(), padded)], json!({}));
    site.failed("large", "BuildFailed", "past its memory limit of 16 MB");
    site.ready("padded", "one");
}
