use krustomize_argocd::State;

use crate::support::*;

fn set(generator: &str) -> String {
    format!(
        "apiVersion: argoproj.io/v1alpha1\nkind: ApplicationSet\nmetadata: {{name: set, namespace: argocd}}\nspec:\n  \
         generators: [{generator}]\n  template:\n    metadata: {{name: 'web-{{{{name}}}}'}}\n    \
         spec: {{source: {{repoURL: '{URL}', path: web}}, destination: {{name: '{{{{name}}}}'}}}}\n"
    )
}

#[test]
fn the_example_renders() {
    let repository = Repository::example();
    let units = repository.units("bootstrap");
    let applications = ["root", "cache", "platform", "shop-production", "shop-staging"];
    assert_eq!(names(&units[1..]), applications.map(|name| format!("argocd/{name}")));
    assert!(!units[0].is_deployed);
    assert!(
        units[1..].iter().all(|unit| unit.prunes && unit.deletes_with_itself && unit.destination.is_empty())
    );
    assert_eq!(ids(&units[4].state), ["Deployment/shop-production/shop"]);
    for path in
        ["shop/base/deployment.yaml", "shop/overlays/new/a.yaml", "platform/new.yaml", "charts/cache/new"]
    {
        assert!(repository.depends_on("bootstrap", path), "{path}");
    }
    assert!(!repository.depends_on("bootstrap", "shop/base/unlisted.yaml"));
}

#[test]
fn an_application_that_manages_itself_replaces_the_root() {
    let text = application("apps", "path: apps").replace(", namespace: argocd", "");
    assert_eq!(names(&Repository::new(&[("apps/apps.yaml", &text)]).units("apps")), ["apps"]);
}

#[test]
fn names_are_unique_and_a_failure_stops_no_other() {
    let text = ["absent", "web", "web/"].map(|path| application("a", &format!("path: {path}"))).join("---\n");
    let repository = Repository::new(&[("root/a.yaml", &text), ("web/a.yaml", &config_map("a"))]);
    let units = repository.units("root/a.yaml");
    assert_eq!(names(&units[1..]), ["argocd/a", "argocd/a (2)", "argocd/a (3)"]);
    assert_eq!(failure(units[1].state.clone()).message(), "`absent` does not exist");
    assert_eq!(ids(&units[2].state), ["ConfigMap/shop/a"]);
    assert!(repository.depends_on("root", "absent/new.yaml"));
}

#[test]
fn depth_is_bounded() {
    let repository = Repository::new(&[]);
    for at in 0..40 {
        repository
            .write(&format!("d{at}/a.yaml"), &application(&format!("a{at}"), &format!("path: d{}", at + 1)));
    }
    let error = failure(repository.units("d0").pop().unwrap().state);
    assert_eq!(error.message(), "Applications deploy each other more than 32 deep");
}

#[test]
fn a_set_sees_the_clusters_that_any_application_deploys() {
    let secret = "apiVersion: v1\nkind: Secret\nmetadata: {name: edge, labels: {argocd.argoproj.io/secret-type: cluster}}\n\
                  stringData: {name: edge, server: 'https://edge.test'}";
    let repository = Repository::new(&[
        ("root/set.yaml", &set("{clusters: {}}")),
        ("root/clusters.yaml", &application("clusters", "path: clusters").replace("shop}", "argocd}")),
        ("clusters/edge.yaml", secret),
        ("web/a.yaml", &config_map("a")),
    ]);
    let units = repository.units("root");
    assert_eq!(units.iter().find(|unit| unit.name == "argocd/web-edge").unwrap().destination, "edge");
}

#[test]
fn a_set_with_a_gap_is_named_beside_its_applications() {
    let generators =
        format!("{{git: {{repoURL: '{URL}', files: [{{path: 'env/*.json'}}]}}}}, {{scmProvider: {{}}}}");
    let repository = Repository::new(&[
        ("root/set.yaml", &set(&generators)),
        ("env/a.json", r#"{"name": "a"}"#),
        ("web/a.yaml", &config_map("a")),
    ]);
    let units = repository.units("root");
    assert_eq!(names(&units[1..]), ["ApplicationSet argocd/set", "argocd/web-a"]);
    skip(units[1].state.clone());
    assert!(repository.depends_on("root", "env/b.json"));
}

#[test]
fn the_settings_of_argo_cd_count() {
    let repository = Repository::new(&[
        ("web/kustomization.yaml", "resources: [../shared/a.yaml]"),
        ("shared/a.yaml", &config_map("a")),
    ]);
    assert!(matches!(repository.render("path: web"), State::Failed(_)));
    repository.write(
        "root/settings.yaml",
        "apiVersion: v1\nkind: ConfigMap\nmetadata: {name: argocd-cm, namespace: gitops}\ndata:\n  \
         kustomize.buildOptions: --load-restrictor LoadRestrictionsNone\n  application.resourceTrackingMethod: label",
    );
    let expected = "\
apiVersion: v1
kind: ConfigMap
metadata:
  labels:
    app.kubernetes.io/instance: argocd_web
  name: a
  namespace: shop
";
    assert_eq!(yaml(&repository.state()), expected);
}
