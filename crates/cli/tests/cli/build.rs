use std::process::Stdio;

use crate::support::{Output, Workspace, repository};

const TWO_OBJECTS: &str = "
-- kustomization.yaml
resources: [all.yaml]
-- all.yaml
{apiVersion: apps/v1, kind: Deployment, metadata: {name: web, namespace: shop}}
---
{apiVersion: v1, kind: ConfigMap, metadata: {name: Web}}
";

fn kinds(yaml: &str) -> Vec<&str> {
    yaml.lines().filter_map(|line| line.strip_prefix("kind: ")).collect()
}

#[test]
fn the_bundled_examples_build_without_a_warning() {
    for (overlay, namespace) in [("staging", "shop-staging"), ("production", "shop")] {
        let path = repository().join("examples/overlays").join(overlay);
        let yaml = Output::of(Workspace::new("").command().args(["build", "--strict"]).arg(path)).success();
        assert!(yaml.contains(&format!("  namespace: {namespace}\n")));
    }
}

#[test]
fn reorder_none_keeps_the_order_of_the_input() {
    let workspace = Workspace::new(TWO_OBJECTS);
    assert_eq!(kinds(&workspace.run(&["build"]).success()), ["ConfigMap", "Deployment"]);
    assert_eq!(
        kinds(&workspace.run(&["build", "--reorder", "none", "."]).success()),
        ["Deployment", "ConfigMap"]
    );
}

#[test]
fn the_managed_by_label_comes_from_a_flag_or_a_variable() {
    let workspace = Workspace::new(TWO_OBJECTS);
    let flagged = workspace.run(&["build", "--enable-managedby-label"]).success();
    assert_eq!(flagged.matches("app.kubernetes.io/managed-by: kustomize-v5.8.1").count(), 2);
    assert_eq!(
        Output::of(workspace.command().arg("build").env("KUSTOMIZE_ENABLE_MANAGEDBY_LABEL", "on")).success(),
        flagged
    );
}

#[test]
fn a_failed_build_leaves_the_output_file_intact() {
    let workspace = Workspace::new(TWO_OBJECTS);
    assert_eq!(workspace.run(&["build", "-o", "out.yaml"]).success(), "");
    let written = workspace.read("out.yaml");
    assert_eq!(written, workspace.run(&["build"]).success());
    workspace.write("all.yaml", "kind: [");
    workspace.run(&["build", "-o", "out.yaml"]).failure();
    assert_eq!(workspace.read("out.yaml"), written);
}

#[test]
fn an_output_directory_gets_a_file_for_each_object() {
    let workspace = Workspace::new(TWO_OBJECTS);
    workspace.write("out/.keep", "");
    workspace.run(&["build", "-o", "out"]).success();
    assert_eq!(kinds(&workspace.read("out/shop_apps_v1_deployment_web.yaml")), ["Deployment"]);
    assert_eq!(kinds(&workspace.read("out/default_v1_configmap_web.yaml")), ["ConfigMap"]);
}

#[test]
fn a_name_cannot_lead_out_of_the_output_directory() {
    let workspace = Workspace::new(TWO_OBJECTS);
    workspace.write("all.yaml", "{kind: A, metadata: {name: x/../../escaped}}");
    workspace.write("out/a_x/.keep", "");
    assert!(workspace.run(&["build", "-o", "out"]).failure().contains("is not a plain file name"));
    assert!(!workspace.path("escaped.yaml").exists());
}

#[test]
fn a_closed_pipe_is_quiet() {
    let workspace = Workspace::new(TWO_OBJECTS);
    workspace.write("all.yaml", format!("{{kind: A, metadata: {{name: a}}, data: {}}}", "x".repeat(1 << 20)));
    let mut child =
        workspace.command().arg("build").stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap();
    drop(child.stdout.take());
    let output = child.wait_with_output().unwrap();
    assert_eq!((output.status.code(), &output.stderr[..]), (Some(0), &b""[..]));
}

#[cfg(unix)]
#[test]
fn a_link_cannot_lead_out_of_the_root_unless_allowed() {
    let workspace = Workspace::new(
        "\n-- app/kustomization.yaml\nresources: [inner/all.yaml]\n-- outside/all.yaml\n{kind: A, metadata: {name: a}}",
    );
    std::os::unix::fs::symlink("../outside", workspace.path("app/inner")).unwrap();
    assert!(workspace.run(&["build", "app"]).failure().contains("links to a file outside"));
    assert_eq!(
        kinds(&workspace.run(&["build", "app", "--load-restrictor", "LoadRestrictionsNone"]).success()),
        ["A"]
    );
}
