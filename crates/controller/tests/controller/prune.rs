//! The inventory, and what leaves it.

use serde_json::json;

use crate::support::{Site, archive, config_maps, crd};

#[test]
#[ignore = "needs kube-apiserver and etcd"]
fn a_new_revision_prunes() {
    let site = Site::new();
    let _controller = site.controller("");
    site.push("one", &config_maps(["kept", "dropped"], "1"));
    site.kustomization("app", json!({}));
    site.ready("app", "one");
    site.push("two", &config_maps(["kept", "new"], "1"));
    site.ready("app", "two");
    assert_eq!(site.names("ConfigMap"), ["kept", "new"]);
    assert_eq!(site.inventory("app"), ["kept__ConfigMap", "new__ConfigMap"]);
    assert_eq!(site.told("app", "Normal Progressing: ConfigMap/NS/dropped deleted"), 1);

    site.kustomization("app", json!({"prune": false}));
    site.ready("app", "two");
    site.push("three", &config_maps(["kept"], "1"));
    site.ready("app", "three");
    assert_eq!((site.names("ConfigMap").len(), site.inventory("app").len()), (2, 1));
}

#[test]
#[ignore = "needs kube-apiserver and etcd"]
fn only_what_is_still_ours_and_unprotected_is_pruned() {
    let site = Site::new();
    let _controller = site.controller("");
    site.push("one", &config_maps(["gone", "moved", "paused", "plain", "protected"], "1"));
    site.kustomization("app", json!({}));
    site.ready("app", "one");
    for (name, key, value) in
        [("moved", "name", "other"), ("paused", "reconcile", "disabled"), ("protected", "prune", "Disabled")]
    {
        site.edit(
            "ConfigMap",
            name,
            json!({"metadata": {"labels": {format!("kustomize.toolkit.fluxcd.io/{key}"): value}}}),
        );
    }
    site.delete("ConfigMap", "gone");
    site.push_files("two", &[("kustomization.yaml", "resources: []")]);
    site.ready("app", "two");
    assert_eq!(site.names("ConfigMap"), ["moved", "paused", "protected"]);
    assert!(site.inventory("app").is_empty());
}

#[test]
#[ignore = "needs kube-apiserver and etcd"]
fn a_failed_download_build_or_apply_never_prunes() {
    let site = Site::new();
    let _controller = site.controller("");
    site.push("one", &config_maps(["a"], "1"));
    site.kustomization("app", json!({}));
    site.ready("app", "one");
    let is_untouched = |reason, part| {
        site.failed("app", reason, part);
        assert_eq!(
            (site.names("ConfigMap"), site.inventory("app")),
            (vec!["a".into()], vec!["a__ConfigMap".into()])
        );
        assert_eq!(site.get("Kustomization", "app")["status"]["lastAppliedRevision"], "one");
    };

    let lost = site.artifact("two", archive(&[("README.md", "")]));
    site.web.state().files.clear();
    site.publish("GitRepository", "repo", lost);
    is_untouched("ArtifactFailed", "the artifact was not found");
    site.push("three", "kind: [");
    is_untouched("BuildFailed", "all.yaml:");
    site.push("four", &config_maps(["b", "Not_A_Name"], "1"));
    is_untouched("ReconciliationFailed", "Not_A_Name");
    site.kustomization("app", json!({"path": "./elsewhere"}));
    is_untouched("ArtifactFailed", "no directory `./elsewhere`");
}

#[test]
#[ignore = "needs kube-apiserver and etcd"]
fn what_a_failed_apply_did_create_is_pruned_later() {
    let site = Site::new();
    let _controller = site.controller("");
    let role = format!(
        "{{apiVersion: rbac.authorization.k8s.io/v1, kind: ClusterRole, metadata: {{name: {}}}}}",
        site.namespace
    );
    site.push("one", &format!("{role}\n---\n{}", config_maps(["Not_A_Name"], "1")));
    site.kustomization("app", json!({}));
    site.failed("app", "ReconciliationFailed", "Not_A_Name");
    assert!(site.get("ClusterRole", &site.namespace).is_object());
    site.push("two", &config_maps(["a"], "1"));
    site.ready("app", "two");
    assert!(site.get("ClusterRole", &site.namespace).is_null());
}

#[test]
#[ignore = "needs kube-apiserver and etcd"]
fn an_object_is_pruned_after_its_version_has_gone() {
    let site = Site::new();
    site.server.define("example.com", "Gizmo");
    let _controller = site.controller("");
    site.push("one", "{apiVersion: example.com/v1, kind: Gizmo, metadata: {name: a}}");
    site.kustomization("app", json!({}));
    site.ready("app", "one");

    let mut versions = crd("example.com", "Gizmo", "Namespaced")["spec"]["versions"][0].clone();
    let mut next = versions.clone();
    (versions["served"], versions["storage"], next["name"]) = (false.into(), false.into(), "v2".into());
    site.edit(
        "CustomResourceDefinition",
        "gizmos.example.com",
        json!({"spec": {"versions": [versions, next]}}),
    );
    let in_v2 = || site.server.get(&site.path("Gizmo", "a").replace("/v1/", "/v2/"));
    site.until("Gizmo", "a", |it| it.is_null() && in_v2().is_object());
    site.push_files("two", &[("kustomization.yaml", "resources: []")]);
    site.ready("app", "two");
    assert!(in_v2().is_null());
}

#[test]
#[ignore = "needs kube-apiserver and etcd"]
fn a_slip_that_builds_to_nothing_never_prunes() {
    let site = Site::new();
    let _controller = site.controller("");
    let objects = config_maps(["a"], "1");
    site.push("one", &objects);
    site.kustomization("app", json!({}));
    site.ready("app", "one");
    for (at, (name, text)) in [
        ("kustomization.yaml", "resource: [all.yml.in]"),
        ("kustomization.yaml", ""),
        ("README.md", ""),
        ("all.yaml", "# later"),
    ]
    .into_iter()
    .enumerate()
    {
        let revision = format!("slip-{at}");
        site.push_files(&revision, &[(name, text), ("all.yml.in", &objects)]);
        site.until("Kustomization", "app", |it| it["status"]["lastAttemptedRevision"] == revision);
        site.failed("app", "BuildFailed", "");
        assert_eq!((site.names("ConfigMap").len(), site.inventory("app").len()), (1, 1), "{name}: {text}");
    }
    site.push_files("meant", &[("kustomization.yaml", "resources: []")]);
    site.ready("app", "meant");
    assert!(site.names("ConfigMap").is_empty());
}

#[test]
#[ignore = "needs kube-apiserver and etcd"]
fn roles_whose_names_are_stored_alike_are_pruned() {
    let site = Site::new();
    let _controller = site.controller("");
    let push = |revision, names: &[&str]| {
        let role = |name| {
            format!("{{apiVersion: rbac.authorization.k8s.io/v1, kind: Role, metadata: {{name: '{name}'}}}}")
        };
        site.push(revision, &names.iter().map(role).collect::<Vec<_>>().join("\n---\n"));
        site.kustomization("app", json!({}));
        site.ready("app", revision);
        assert_eq!(site.names("Role"), names);
    };
    push("one", &["a:b", "a_:b", "a__b", "c__d", "e"]);
    push("two", &["a:b", "e"]);
    push("three", &["a__b", "e"]);
    push("four", &["e"]);
    assert_eq!(site.inventory("app").len(), 1);
}
