use crate::support::*;

#[test]
fn a_root_that_another_deploys_is_left_out() {
    assert_eq!(Repository::example().roots(), ["./bootstrap"]);
}

#[test]
fn kustomizations_and_loose_files_are_roots() {
    let repository = Repository::new(&[
        ("clusters/a/kustomization.yaml", "resources: [../../apps]"),
        ("apps/kustomization.yaml", "resources: [web.yaml]"),
        ("apps/web.yaml", &application("web", "path: web")),
        ("web/kustomization.yaml", "resources: []"),
        ("loose/db.yaml", &application("db", "path: web")),
        (".hidden/db.yaml", &application("db", "path: web")),
        ("other/notes.yaml", "about: {apiVersion: argoproj.io/v1alpha1, kind: Application}"),
    ]);
    assert_eq!(repository.roots(), ["./clusters/a", "./loose"]);
}

#[test]
fn one_root_of_a_cycle_stays() {
    let (a, b) = (application("b", "path: b"), application("a", "path: a"));
    assert_eq!(Repository::new(&[("a/b.yaml", &a), ("b/a.yaml", &b)]).roots(), ["./a"]);
}

#[test]
fn a_directory_that_is_deployed_in_part_stays() {
    let repository = Repository::new(&[
        ("root/apps.yaml", &application("apps", "path: apps, directory: {include: a.yaml}")),
        ("apps/a.yaml", &application("a", "path: a")),
        ("apps/b.yaml", &application("b", "path: b")),
    ]);
    assert_eq!(repository.roots(), ["./apps", "./root"]);
}

#[test]
fn an_application_may_lie_beside_the_kustomization_that_it_deploys() {
    let repository = Repository::new(&[
        ("web/application.yaml", &application("web", "path: web")),
        ("web/kustomization.yaml", "resources: [a.yaml]"),
        ("web/a.yaml", &config_map("a")),
    ]);
    assert_eq!(repository.roots(), ["./web"]);
    let units = repository.units("web");
    assert_eq!(ids(&units[0].state), ["Application/argocd/web"]);
    assert_eq!(ids(&units[1].state), ["ConfigMap/shop/a"]);
}

#[test]
fn a_directory_without_applications_has_only_itself() {
    let repository = Repository::new(&[("web/a.yaml", &config_map("a"))]);
    assert!(repository.roots().is_empty());
    assert_eq!(names(&repository.units("web")), ["root directory"]);
    assert!(repository.renderer().applications("absent".as_ref()).is_err());
}

#[test]
fn a_kustomization_whose_chart_is_given_a_repository_is_a_root() {
    let charts = "helmCharts: [{name: apps, repo: 'https://charts.test', valuesFile: values.yaml}]";
    let repository = Repository::new(&[
        ("apps/kustomization.yaml", charts),
        ("apps/values.yaml", "source: {repoURL: a}"),
        ("web/kustomization.yaml", charts),
        ("web/values.yaml", "replicas: 1"),
    ]);
    assert_eq!(repository.roots(), ["./apps"]);
    skip(repository.units("apps").remove(0).state);
}
