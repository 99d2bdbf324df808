//! Which folders are clusters.

use crate::support::{Tree, kustomization, tree};

fn found(tree: &Tree, directory: &str) -> String {
    let found = tree.renderer().find_clusters(directory).expect("the directory exists");
    found.iter().map(|folder| folder.display().to_string()).collect::<Vec<_>>().join(" ")
}

fn apps() -> String {
    kustomization("apps", "./apps", "")
}

#[test]
fn clusters_are_found_by_their_bootstrap_or_by_convention() {
    let tree = tree(
        "\n-- clusters/eu/a/flux-system/gotk-sync.yaml\n-- clusters/notes/x.yaml\n-- apps/pg/clusters/one/x",
    )
    .with("clusters/eu/b/apps.yaml", apps())
    .with("clusters/prod/clusters/db/apps.yaml", apps());
    assert_eq!(found(&tree, "clusters"), "clusters/eu/a clusters/eu/b clusters/prod");
    assert_eq!(found(&tree, "."), "./clusters/eu/a ./clusters/eu/b ./clusters/prod");
    assert_eq!(found(&tree, "clusters/prod"), "clusters/prod");
}

#[test]
fn a_repository_without_flux_has_none() {
    let tree = tree("\n-- clusters/prod/kustomization.yaml\nresources: [a.yaml]\n-- clusters/prod/a.yaml\n# kustomize.toolkit.fluxcd.io\nkind: Application")
        .with(".hidden/clusters/prod/apps.yaml", apps());
    assert_eq!([found(&tree, "."), found(&tree, "clusters/prod")], ["", ""]);
}

#[test]
fn a_folder_may_lead_to_flux_through_a_base() {
    let tree = tree("\n-- clusters/prod/kustomization.yaml\nresources: [../base]\n-- clusters/base/kustomization.yaml\nresources: [apps.yaml]")
        .with("clusters/base/apps.yaml", apps());
    assert_eq!([found(&tree, "clusters"), found(&tree, "clusters/prod")], ["clusters/prod"; 2]);
}

#[test]
fn the_flux_operator_names_its_folder() {
    for file in [
        "{apiVersion: fluxcd.controlplane.io/v1, kind: FluxInstance, spec: {sync: {path: k8s/start}}}",
        "{kind: HelmRelease, spec: {values: {instance: {sync: {path: ./k8s/start}}}}}",
        "instance:\n  sync:\n    path: /k8s/start",
    ] {
        let tree = tree("").with("k8s/start/apps.yaml", apps()).with("k8s/apps/flux/app/values.yaml", file);
        assert_eq!(found(&tree, "."), "./k8s/start", "{file}");
    }
}

#[test]
fn what_a_cluster_deploys_is_no_cluster() {
    let tree = tree("")
        .with("kubernetes/flux/cluster/apps.yaml", apps())
        .with("apps/ks.yaml", kustomization("capi", "./capi", ""))
        .with("capi/clusters/one/ks.yaml", kustomization("one", "./one", ""));
    assert_eq!(found(&tree, "."), "./kubernetes/flux/cluster");
    assert_eq!(found(&tree, "apps"), "apps");
}

#[test]
fn of_two_entry_points_the_one_that_deploys_the_other_counts() {
    let tree = tree("")
        .with("kubernetes/flux/config/cluster.yaml", kustomization("cluster", "./kubernetes/flux", ""))
        .with("kubernetes/flux/cluster/apps.yaml", apps());
    assert_eq!(found(&tree, "kubernetes"), "kubernetes/flux/config");
}

#[test]
fn a_broken_file_does_not_hide_its_cluster() {
    assert_eq!(
        found(&tree("").with("clusters/prod/apps.yaml", apps() + "  x: ["), "clusters"),
        "clusters/prod"
    );
}
