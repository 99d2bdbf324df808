//! No change goes unaccounted for.

use serde_json::json;

use super::{CLUSTER, Review, changes};
use crate::diff::{commit, git};

const OVERLAYS: &str = "
-- base/kustomization.yaml
resources: [web.yaml]
-- base/web.yaml
{apiVersion: v1, kind: ReplicationController, metadata: {name: web}, spec: {replicas: 1, minReadySeconds: 1}}
-- prod/kustomization.yaml
resources: [../base]
replicas: [{name: web, count: 5}]
-- standby/kustomization.yaml
namePrefix: standby-
resources: [../prod]
replicas: [{name: web, count: 1}]
";

const SETTINGS: &str = "
-- apps/settings.yaml
{apiVersion: v1, kind: ConfigMap, metadata: {name: settings, namespace: shop}, data: {level: info}}
";

#[test]
fn an_included_overlay_is_shown_if_its_includer_hides_the_change() {
    let review = Review::new(OVERLAYS);
    review.replace("prod/kustomization.yaml", "count: 5", "count: 0");
    assert_eq!(changes(&review.diff("", 1)), ["prod | ReplicationController | spec.replicas | 0"]);
}

#[test]
fn a_change_that_the_includer_shows_is_told_once() {
    let review = Review::new(OVERLAYS);
    review.replace("base/web.yaml", "minReadySeconds: 1", "minReadySeconds: 9");
    assert_eq!(changes(&review.diff("", 1)), ["standby | ReplicationController | spec.minReadySeconds | 9"]);
}

#[test]
fn a_flux_cluster_is_found_without_a_flag() {
    let review = Review::new(&[CLUSTER, SETTINGS, OVERLAYS].concat());
    review.replace("apps/settings.yaml", "info", "warn");
    assert_eq!(
        changes(&review.diff("", 1)),
        ["clusters/main: flux-system/apps | ConfigMap | data.level | warn"]
    );
    let found = "Found 1 Flux cluster (clusters/main), 1 other kustomization (standby).\n";
    for command in ["diff --base HEAD", "check", "deps"] {
        assert_eq!(review.run(command).stderr, found, "{command}");
    }
    assert_eq!(review.run("deps --affected apps/settings.yaml").success(), "clusters/main\n");
    assert!(review.run("explain . ConfigMap/settings data.level").success().contains("apps/settings.yaml:1"));
}

#[test]
fn a_kustomization_that_a_cluster_deploys_is_no_target_of_its_own() {
    let review = Review::new(
        &[CLUSTER, SETTINGS, "\n-- apps/kustomization.yaml\nresources: [settings.yaml]"].concat(),
    );
    review.replace("apps/settings.yaml", "info", "warn");
    assert_eq!(changes(&review.diff("", 1)).len(), 1);
    assert_eq!(changes(&review.diff("--tool kustomize", 1)), ["apps | ConfigMap | data.level | warn"]);
}

#[test]
fn finding_no_cluster_is_said() {
    let output = Review::new(OVERLAYS).run("diff --base HEAD --flux");
    assert_eq!(output.status, 2);
    assert!(output.stderr.contains("there is no Flux cluster in or below `.`"), "{}", output.stderr);
}

#[test]
fn a_changed_manifest_that_nothing_reads_is_listed() {
    let review = Review::new(
        &[OVERLAYS, SETTINGS, "\n-- mkdocs.yml\nsite_name: a\n-- chart/values.yaml\na: 1"].concat(),
    );
    review.replace("mkdocs.yml", ": a", ": b");
    review.diff("", 0);
    review.replace("chart/values.yaml", "1", "2");
    std::fs::remove_file(review.files.path("apps/settings.yaml")).expect("it can be removed");
    assert_eq!(review.diff("", 1)["unread"], json!(["apps/settings.yaml", "chart/values.yaml"]));
    assert!(!review.run("diff --base HEAD").stdout.contains("No changes"));
}

#[test]
fn mending_a_broken_base_is_no_failure() {
    let review = Review::new(&OVERLAYS.replace("[web.yaml]", "[wbe.yaml]"));
    review.replace("base/kustomization.yaml", "wbe", "web");
    assert_eq!(review.diff("", 1)["mended"], json!(["standby"]));
}

#[test]
fn two_commits_are_compared_whatever_the_working_tree_holds() {
    let review = Review::new(&[CLUSTER, SETTINGS].concat());
    review.replace("apps/settings.yaml", "info", "warn");
    commit(&review.files);
    review.replace("apps/settings.yaml", "warn", "unsaved");
    let output = review.run("diff --base HEAD~..HEAD");
    assert_eq!(output.status, 1, "{}", output.stderr);
    assert!(output.stdout.contains("data.level: info → warn"), "{}", output.stdout);
    assert_eq!(review.run("diff --base HEAD...HEAD~").status, 0);
}

#[test]
fn a_removal_is_a_risk_only_if_it_is_pruned() {
    for (prune, risks) in [("true", json!(["deleted"])), ("false", json!([]))] {
        let other = "\n-- apps/other.yaml\n{apiVersion: v1, kind: ConfigMap, metadata: {name: other}}";
        let review = Review::new(&[&CLUSTER.replace("true", prune), SETTINGS, other].concat());
        git(&review.files, "rm -q apps/settings.yaml");
        assert_eq!(review.diff("", 1)["kustomizations"][0]["objects"][0]["risks"], risks);
    }
}

#[test]
fn an_object_that_the_change_makes_invalid_is_reported() {
    let review = Review::new(OVERLAYS);
    review.replace("base/web.yaml", "minReadySeconds", "minReadySecond");
    let stdout = review.run("diff --base HEAD").stdout;
    assert!(stdout.contains("Made invalid") && stdout.contains("unknown field `minReadySecond`"), "{stdout}");
}

#[test]
fn one_kustomization_is_printed_with_the_patches_of_its_parent() {
    let parent = "
-- clusters/main/kustomization.yaml
resources: [apps.yaml]
patches: [{target: {name: apps}, patch: '[{op: add, path: /spec/targetNamespace, value: patched}]'}]
";
    let review = Review::new(&[CLUSTER, SETTINGS, parent].concat());
    let printed = review.run("flux build apps").success();
    assert!(printed.contains("namespace: patched") && !printed.contains("kind: Kustomization"), "{printed}");
    assert!(review.run("flux build aps").failure().contains("did you mean `flux-system/apps`?"));
}
