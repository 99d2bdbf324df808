//! Clusters with one HelmRelease, `apps/web`.

use krustomize_flux::{HelmRelease, ReleasePlan, ReleaseState, Renderer};

use crate::support::{Tree, kustomization, tree};

/// The chart in the folder `chart` of the repository itself.
pub(crate) const LOCAL: &str = "chart: {spec: {chart: ./chart, sourceRef: {kind: GitRepository, name: flux-system, namespace: flux-system}}}";

/// `spec` starts on line 5 of `apps/release.yaml`. `applied` is the spec of the Kustomization.
pub(crate) fn applied(applied: &str, spec: &str) -> Tree {
    let spec: String = spec.lines().map(|line| format!("  {line}\n")).collect();
    let head =
        "apiVersion: helm.toolkit.fluxcd.io/v2\nkind: HelmRelease\nmetadata: {name: web, namespace: apps}";
    tree("\n-- chart/Chart.yaml\n{apiVersion: v2, name: web, version: 1.0.0}")
        .with("clusters/prod/apps.yaml", kustomization("apps", "./apps", applied))
        .with("apps/release.yaml", format!("{head}\nspec:\n{spec}"))
}

pub(crate) fn local(spec: &str) -> Tree {
    applied("", &format!("{LOCAL}\n{spec}"))
}

/// A ConfigMap or Secret in the release's namespace.
pub(crate) fn holder(kind: &str, name: &str, key: &str, text: &str) -> String {
    let field = if kind == "Secret" { "stringData" } else { "data" };
    format!(
        "apiVersion: v1\nkind: {kind}\nmetadata: {{name: {name}, namespace: apps}}\n{field}:\n  {key}: {text:?}\n"
    )
}

pub(crate) fn only_release(renderer: &Renderer) -> HelmRelease {
    let cluster = renderer.cluster("clusters/prod").expect("there is a cluster");
    assert!(cluster.errors().is_empty(), "{:?}", cluster.errors());
    let mut releases = renderer.releases(&cluster);
    assert_eq!(releases.len(), 1);
    releases.remove(0)
}

#[track_caller]
pub(crate) fn plan_of(renderer: &Renderer) -> ReleasePlan {
    match only_release(renderer).state {
        ReleaseState::Planned(plan) => Ok(plan),
        other => Err(other),
    }
    .expect("it has a plan")
}
