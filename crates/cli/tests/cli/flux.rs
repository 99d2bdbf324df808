//! `flux build`, and `--flux` on the other commands.

use std::process::Command;

use crate::support::{Outcome, Workspace, repository};
use crate::transcript::replay_page;

const FLEET: &str = "
-- clusters/prod/apps.yaml
apiVersion: kustomize.toolkit.fluxcd.io/v1
kind: Kustomization
metadata: {name: apps, namespace: flux-system}
spec:
  sourceRef: {kind: GitRepository, name: flux-system}
  path: ./apps
  postBuild:
    substitute: {tier: gold}
    substituteFrom: [{kind: Secret, name: vars, optional: true}]
-- apps/map.yaml
apiVersion: v1
kind: ConfigMap
metadata: {name: web}
data:
  tier: ${tier}
  token: ${token:=none}
-- vars.env
token=hunter2
";

const SINGLE: [&str; 5] = ["apps", "--kustomization-file", "clusters/prod/apps.yaml", "--path", "apps"];

fn flux_build(workspace: &Workspace, args: &[&[&str]]) -> Outcome {
    workspace.run(&[&["flux", "build"], &args.concat()[..]].concat())
}

fn commit(workspace: &Workspace) {
    let identity =
        ["-c", "user.name=test", "-c", "user.email=test@example.com", "-c", "commit.gpgsign=false"];
    for args in [&["init", "-q"][..], &["add", "."], &["commit", "-qm", "all"]] {
        let mut git = Command::new("git");
        git.env_remove("GIT_DIR").env_remove("GIT_WORK_TREE").env_remove("GIT_INDEX_FILE");
        Outcome::of(git.current_dir(workspace.path("")).args(identity).args(args)).success();
    }
}

#[test]
fn the_manual_shows_real_output() {
    replay_page("docs/flux.md");
}

#[test]
fn one_kustomization_is_printed_as_flux_prints_it_and_nothing_is_written() {
    let workspace = Workspace::new(FLEET);
    let expected = "\
apiVersion: v1
data:
  tier: gold
  token: none
kind: ConfigMap
metadata:
  labels:
    kustomize.toolkit.fluxcd.io/name: apps
    kustomize.toolkit.fluxcd.io/namespace: flux-system
  name: web
---
";
    assert_eq!(flux_build(&workspace, &[&SINGLE]).success(), expected);
    let as_flux =
        [&["kustomization"], &SINGLE[..], &["-n", "flux-system", "--dry-run", "--in-memory-build=false"]];
    assert_eq!(flux_build(&workspace, &as_flux).success(), expected);
    assert_eq!(std::fs::read_dir(workspace.path("apps")).unwrap().count(), 1);
}

#[test]
fn the_bundled_clusters_render_without_a_warning_from_any_directory() {
    for (directory, cluster) in
        [("", "examples/flux/clusters/production"), ("examples/flux/clusters/staging", ".")]
    {
        let mut command = Workspace::new("").command();
        command.current_dir(repository().join(directory)).args(["flux", "build", "-r", cluster, "--strict"]);
        assert!(Outcome::of(&mut command).success().contains("url: https://shop."));
    }
}

#[test]
fn a_cluster_with_an_error_prints_no_objects() {
    let workspace = Workspace::new(FLEET);
    workspace.write("apps/other.yaml", "{apiVersion: v1, kind: Namespace, metadata: {name: 'x${team}'}}");
    assert!(flux_build(&workspace, &[&["-r", "clusters/prod"]]).stderr.starts_with("warning[flux-unset]"));
    let stderr = flux_build(&workspace, &[&["-r", "clusters/prod", "--strict-substitute"]]).failure();
    assert!(
        stderr.starts_with("error: the variable `team` is not set\n --> apps/other.yaml:1:54"),
        "{stderr}"
    );
}

#[test]
fn misuse_is_explained() {
    let workspace = Workspace::new(FLEET);
    for (args, words) in [
        (&["flux", "build", "apps"][..], "--kustomization-file"),
        (&["flux", "build", "-r", "clusters/gone"], "`clusters/gone` does not exist"),
        (
            &["flux", "build", "-r", "clusters/prod", "--local-sources", "apps=x"],
            "GitRepository/flux-system/apps=",
        ),
        (&["flux", "build", "-r", "clusters/prod", "--vars", "gone"], "`gone` does not exist"),
        (&["deps", "apps", "--vars", "vars.env"], "--flux"),
    ] {
        let stderr = workspace.run(args).failure();
        assert!(stderr.contains(words), "{stderr}");
    }
}

#[test]
fn helm_stays_off_as_in_flux() {
    let workspace = Workspace::new(FLEET);
    workspace.write("apps/kustomization.yaml", "helmCharts: [{name: web}]");
    let stderr = flux_build(&workspace, &[&SINGLE, &["--enable-helm"]]).failure();
    assert!(stderr.contains("Flux runs neither Helm nor plugins"), "{stderr}");
}

#[test]
fn explain_hides_a_secrets_variable_unless_asked() {
    let workspace = Workspace::new(FLEET);
    let args = ["explain", "--flux", "clusters/prod", "web", "data.token", "--vars", "vars.env"];
    let masked = workspace.run(&args).success();
    assert!(
        masked.contains("substitute  clusters/prod/apps.yaml:9") && !masked.contains("hunter2"),
        "{masked}"
    );
    assert!(workspace.run(&[&args[..], &["--show-secrets"]].concat()).success().contains("hunter2"));
}

#[test]
fn a_new_file_in_a_plain_folder_affects_its_cluster() {
    let workspace = Workspace::new(FLEET);
    let affected = |file| workspace.run(&["deps", "--flux", "--affected", file]).success();
    for file in ["apps/map.yaml", "apps/new.yaml", "clusters/prod/new.yaml", ".sourceignore"] {
        assert_eq!(affected(file), "clusters/prod\n", "{file}");
    }
    assert_eq!(affected("vars.env"), "");
}

#[test]
#[ignore = "needs git"]
fn diff_shows_what_a_change_does_to_each_cluster() {
    let workspace = Workspace::new(FLEET);
    commit(&workspace);
    let diff = || workspace.run(&["diff", "--flux", "--base", "HEAD", "--vars", "vars.env", "--full"]);
    assert_eq!(diff().status, 0);

    let original = workspace.read("clusters/prod/apps.yaml");
    workspace.write("clusters/prod/apps.yaml", original.replace("gold", "silver"));
    workspace.write("clusters/new/apps.yaml", &original);
    let Outcome { status, stdout, .. } = diff();
    assert_eq!(status, 1);
    for words in
        ["clusters/prod: flux-system/apps", "data.tier: gold → silver", "clusters/new: flux-system/apps"]
    {
        assert!(stdout.contains(words) && !stdout.contains("hunter2"), "{stdout}");
    }

    workspace.write("clusters/prod/apps.yaml", original.replace("./apps", "./gone"));
    let Outcome { status, stderr, .. } = diff();
    assert!(status == 2 && stderr.contains("`gone` does not exist"), "{stderr}");
}

#[test]
fn check_places_a_fault_at_the_variable_and_uses_the_clusters_crds() {
    let workspace = Workspace::new(FLEET);
    let check = |flags: &[&str]| workspace.run(&[&["check", "--flux", "--vars", "vars.env"], flags].concat());
    workspace.write(
        "clusters/prod/crd.yaml",
        "apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: {name: plans.example.com}
spec:
  group: example.com
  scope: Cluster
  names: {kind: Plan, plural: plans}
  versions:
  - name: v1
    served: true
    storage: true
    schema: {openAPIV3Schema: {type: object, properties: {size: {type: integer}}}}",
    );
    let plan = |size| format!("apiVersion: example.com/v1\nkind: Plan\nmetadata: {{name: a}}\nsize: {size}");
    workspace.write("apps/plan.yaml", plan("${token}"));
    check(&["--strict"]).success();

    workspace.write("apps/plan.yaml", plan("${tier}"));
    let Outcome { status, stdout, .. } = check(&[]);
    assert!(status == 1 && stdout.contains("--> clusters/prod/apps.yaml:8:24"), "{stdout}");

    workspace.write("apps/plan.yaml", plan("1"));
    workspace.write(
        "clusters/prod/apps.yaml",
        workspace.read("clusters/prod/apps.yaml") + "  dependsOn: [{name: apps}]",
    );
    let Outcome { status, stdout, .. } = check(&[]);
    assert!(status == 1 && stdout.contains("forms a cycle"), "{stdout}");
}
