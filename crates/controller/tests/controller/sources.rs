//! Sources and their artifacts.

use std::io::{Read, Write};
use std::net::TcpListener;

use flate2::Compression;
use flate2::read::GzDecoder;
use flate2::write::GzEncoder;
use serde_json::{Value, json};

use crate::support::{Site, archive, condition, config_maps, digest, eventually, text};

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
    for name in &names {
        site.kustomization(name, json!({"namePrefix": name}));
    }
    for (downloads, revision) in [(1, "one"), (2, "two")] {
        site.push(revision, &config_maps(["config"], revision));
        for name in &names {
            site.ready(name, revision);
        }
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

#[test]
#[ignore = "needs kube-apiserver and etcd"]
fn a_cut_archive_prunes_nothing_and_a_symbolic_link_is_skipped() {
    let site = Site::new();
    let _controller = site.controller("");
    let whole = archive(&[("a.yaml", config_maps(["a"], "1")), ("b.yaml", config_maps(["b"], "1"))]);
    let mut tar = Vec::new();
    GzDecoder::new(&whole[..]).read_to_end(&mut tar).expect("in memory");
    let gzip = |tar: &[u8]| {
        let mut gzip = GzEncoder::new(Vec::new(), Compression::fast());
        gzip.write_all(tar).and_then(|()| gzip.finish()).expect("in memory")
    };

    let (mut linked, mut link) = (tar::Builder::new(Vec::new()), tar::Header::new_gnu());
    link.set_entry_type(tar::EntryType::Symlink);
    link.set_size(0);
    linked.append_link(&mut link, "link.yaml", "a.yaml").expect("in memory");
    let artifact = site.artifact("one", gzip(&[&linked.get_ref()[..], &tar].concat()));
    site.publish("GitRepository", "repo", artifact);
    site.kustomization("app", json!({}));
    site.ready("app", "one");

    // Each has the digest of what is left. The first entry fills two blocks.
    for (revision, cut) in [("tar", gzip(&tar[..1024])), ("gzip", whole[..whole.len() - 4].to_vec())] {
        site.publish("GitRepository", "repo", site.artifact(revision, cut));
        site.until("Kustomization", "app", |it| it["status"]["lastAttemptedRevision"] == revision);
        site.failed("app", "ArtifactFailed", "the archive is cut short");
        assert_eq!(site.names("ConfigMap"), ["a", "b"]);
    }
}

#[test]
#[ignore = "needs kube-apiserver and etcd"]
fn a_server_that_is_down_shows_in_the_status_while_it_is_retried() {
    let site = Site::new();
    let _controller = site.controller("");
    site.web.state().is_down = true;
    site.push("one", &config_maps(["a"], "1"));
    site.kustomization("app", json!({}));
    let is_retrying = |it: &Value| text(&condition(it, "Ready")["message"]).contains(" of 9 in ");
    let retrying = site.until("Kustomization", "app", is_retrying);
    let ready = condition(&retrying, "Ready");
    assert_eq!(ready["status"], "Unknown");
    let message = text(&ready["message"]);
    assert!(message.starts_with("cannot download 127.0.0.1:") && message.contains("503; retry"), "{message}");
    site.web.state().is_down = false;
    site.ready("app", "one");
    assert_eq!(site.told("app", "Warning"), 0);
}

#[test]
#[ignore = "needs kube-apiserver and etcd"]
fn the_last_retry_fails_the_run() {
    let site = Site::new();
    let _controller = site.controller("--http-retry=1 --min-retry-delay=15m");
    site.web.state().is_down = true;
    site.push("one", &config_maps(["a"], "1"));
    site.kustomization("app", json!({}));
    site.failed("app", "ArtifactFailed", "503");
    assert_eq!((site.web.state().downloads, site.told("app", "Warning ArtifactFailed")), (2, 1));
}

#[test]
#[ignore = "needs kube-apiserver and etcd"]
fn a_download_that_never_answers_holds_up_nobody_and_is_canceled() {
    let site = Site::new();
    // Its retries would outlast the test.
    let _controller = site.controller("--concurrent=1 --http-retry=1000");
    let silent = TcpListener::bind("127.0.0.1:0").expect("a port");
    let mut artifact = site.artifact("hung", Vec::new());
    artifact["url"] = format!("http://{}/a.tar.gz", silent.local_addr().expect("an address")).into();
    site.publish("GitRepository", "repo", artifact);
    for name in ["revised", "suspended", "deleted"] {
        site.kustomization(name, json!({}));
        site.until("Kustomization", name, |it| it["status"]["lastAttemptedRevision"] == "hung");
    }

    site.publish("Bucket", "other", site.artifact("one", archive(&[("all.yaml", config_maps(["b"], "1"))])));
    site.kustomization("other", json!({"sourceRef": {"kind": "Bucket", "name": "other"}}));
    site.ready("other", "one");

    // A run that is canceled leaves `flux reconcile` to be answered by the next.
    let request = json!({"annotations": {"reconcile.fluxcd.io/requestedAt": "now"}});
    site.kustomization("asked", json!({"dependsOn": [{"name": "absent"}]}));
    site.edit("Kustomization", "asked", json!({"metadata": request, "spec": {"dependsOn": null}}));
    site.until("Kustomization", "asked", |it| it["status"]["lastAttemptedRevision"] == "hung");
    site.kustomization("asked", json!({"timeout": "1h"}));
    let is_begun_again = |it: &Value| condition(it, "Ready")["observedGeneration"] == 3;
    assert!(
        site.until("Kustomization", "asked", is_begun_again)["status"]["lastHandledReconcileAt"].is_null()
    );
    site.delete("Kustomization", "asked");

    site.kustomization("suspended", json!({"suspend": true}));
    site.reconcile("suspended");
    site.delete("Kustomization", "deleted");
    site.until("Kustomization", "deleted", Value::is_null);
    site.push("two", &config_maps(["a"], "1"));
    site.ready("revised", "two");
    for name in ["revised", "suspended", "deleted"] {
        assert_eq!(
            site.told(name, "Normal ArtifactFailed: the wait for the artifact was canceled"),
            1,
            "{name}"
        );
        assert_eq!(site.told(name, "Warning"), 0, "{name}");
    }
}
