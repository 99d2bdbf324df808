//! Sources and their artifacts.

use serde_json::json;

use crate::support::{Site, archive, config_maps, digest, eventually};

#[test]
#[ignore = "needs kube-apiserver and etcd"]
fn every_kind_of_source_wakes_its_users_once_its_crd_is_there() {
    let site = Site::new();
    let _controller = site.controller("");
    for kind in ["GitRepository", "OCIRepository", "Bucket", "ExternalArtifact"] {
        let name = kind.to_lowercase();
        site.kustomization(&name, json!({"sourceRef": {"kind": kind, "name": "config"}}));
        site.failed(&name, "ArtifactFailed", "Source not found");
        if kind == "ExternalArtifact" {
            site.server.define("source.toolkit.fluxcd.io", kind);
        }
        let mut artifact = site.artifact("one", archive(&[("all.yaml", config_maps([&name], "1"))]));
        artifact["metadata"] = json!({"org.opencontainers.image.revision": "main@sha1:abc"});
        site.publish(kind, "config", artifact);
        assert_eq!(site.ready(&name, "one")["status"]["lastAppliedOriginRevision"], "main@sha1:abc");
    }
    assert_eq!(site.names("ConfigMap").len(), 4);
}

#[test]
#[ignore = "needs kube-apiserver and etcd"]
fn a_wrong_digest_and_an_escaping_archive_are_refused() {
    let site = Site::new();
    let controller = site.controller("--max-artifact-mib=1");
    site.kustomization("app", json!({}));
    let manifests = config_maps(["a"], "1");

    let mut forged = site.artifact("one", archive(&[("all.yaml", &manifests)]));
    forged["digest"] = digest(b"another").into();
    site.publish("GitRepository", "repo", forged);
    site.failed("app", "ArtifactFailed", &format!("but its source gives {}", digest(b"another")));

    site.push_files("two", &[("all.yaml", &manifests), ("../../escaped.yaml", &manifests)]);
    site.failed(
        "app",
        "ArtifactFailed",
        "the entry `../../escaped.yaml`: its path leads outside the artifact",
    );

    site.push("three", &"\n".repeat(2 << 20));
    site.failed("app", "ArtifactFailed", "it is larger than 1 MiB");

    assert!(site.names("ConfigMap").is_empty());
    assert!(
        controller.temporary_files().iter().all(|file| file.ends_with("lock")),
        "{:?}",
        controller.temporary_files()
    );
}

#[test]
#[ignore = "needs kube-apiserver and etcd"]
fn a_revision_is_downloaded_and_kept_once() {
    let site = Site::new();
    let controller = site.controller("");
    let names = ["a", "b", "c", "d", "e", "f"];
    names.iter().for_each(|name| site.kustomization(name, json!({"namePrefix": name})));
    for (downloads, revision) in [(1, "one"), (2, "two")] {
        site.push(revision, &config_maps(["config"], revision));
        names.iter().for_each(|name| drop(site.ready(name, revision)));
        site.reconcile("a");
        assert_eq!(site.web.state().downloads, downloads);
        let copies = || controller.temporary_files().iter().filter(|file| file.ends_with("all.yaml")).count();
        eventually(copies, |copies| *copies == 1);
    }
}

#[test]
#[ignore = "needs kube-apiserver and etcd"]
fn a_failure_is_tried_again_at_the_retry_interval() {
    let site = Site::new();
    let _controller = site.controller("");
    site.push("one", &config_maps(["a"], "${colour}"));
    let variables = json!({"substituteFrom": [{"kind": "ConfigMap", "name": "late"}]});
    site.kustomization("app", json!({"retryInterval": "1s", "postBuild": variables}));
    site.failed(
        "app",
        "BuildFailed",
        &format!("spec.postBuild.substituteFrom: ConfigMap/{}/late was not found", site.namespace),
    );
    // It has no label, so nothing but the timer can bring the next run.
    site.put("ConfigMap", "late", json!({"data": {"colour": "blue"}}));
    site.ready("app", "one");
    assert_eq!(site.get("ConfigMap", "a")["data"]["value"], "blue");
}

#[test]
#[ignore = "needs kube-apiserver and etcd"]
fn watched_variables_start_a_run() {
    let site = Site::new();
    let _controller = site.controller("");
    let watched = json!({"labels": {"reconcile.fluxcd.io/watch": "Enabled"}});
    site.put(
        "ConfigMap",
        "settings",
        json!({"metadata": watched, "data": {"colour": "blue", "size": "small"}}),
    );
    site.push("one", &config_maps(["a"], "${colour} ${size}"));
    let from = json!([{"kind": "ConfigMap", "name": "settings"}, {"kind": "Secret", "name": "later", "optional": true}]);
    site.kustomization("app", json!({"postBuild": {"substituteFrom": from}}));
    site.until("ConfigMap", "a", |it| it["data"]["value"] == "blue small");
    site.edit("ConfigMap", "settings", json!({"data": {"colour": "red"}}));
    site.until("ConfigMap", "a", |it| it["data"]["value"] == "red small");
    site.put("Secret", "later", json!({"metadata": watched, "stringData": {"size": "large"}}));
    site.until("ConfigMap", "a", |it| it["data"]["value"] == "red large");
}
