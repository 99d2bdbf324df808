//! `build --stdin`, alone and as Helm's post-renderer.

use std::fs::File;

use crate::programs::assert_holds;
use crate::support::{BINARY, Output, Workspace};
use crate::switching::recipe;

const FILES: &str = "
-- post/kustomization.yaml
sortOptions: {order: fifo}
namePrefix: top-
resources: [../base]
-- base/kustomization.yaml
namePrefix: base-
resources: [pod.yaml]
-- base/pod.yaml
{apiVersion: v1, kind: Pod, metadata: {name: own}}
-- chart/Chart.yaml
{apiVersion: v2, name: web, version: 1.0.0}
-- chart/templates/pod.yaml
{apiVersion: v1, kind: Pod, metadata: {name: piped}}
";

fn build(input: impl AsRef<[u8]>) -> Output {
    let workspace = Workspace::new(FILES);
    workspace.write("input", input);
    let input = File::open(workspace.path("input")).expect("the file exists");
    Output::of(workspace.program(BINARY, "build --stdin post").stdin(input))
}

fn names(output: &str) -> Vec<&str> {
    output.lines().filter_map(|line| line.strip_prefix("  name: ")).collect()
}

#[test]
fn stdin_is_the_last_resource_of_the_top_alone() {
    let pod = "apiVersion: v1\nkind: Pod\nmetadata:\n  name: piped\n";
    for input in [pod.to_owned(), format!("\u{feff}{}", pod.replace('\n', "\r\n"))] {
        assert_eq!(names(&build(input).success()), ["top-base-own", "top-piped"]);
    }
    assert_eq!(names(&build("").success()), ["top-base-own"]);
}

#[test]
fn stdin_goes_with_one_build() {
    for args in ["build --stdin post base", "build --stdin --recursive"] {
        assert_holds(&Workspace::new(FILES).ours(args).failure(), &["one kustomization"]);
    }
}

#[test]
fn a_fault_on_stdin_has_a_place() {
    assert_holds(&build("---\nkind: Pod\n").failure(), &["`metadata.name`", "<stdin>:2:1"]);
    let twice = build("{apiVersion: v1, kind: Pod, metadata: {name: base-own}}").failure();
    assert_holds(&twice, &["defined twice", "<stdin>:1:1", "base/pod.yaml:1"]);
}

#[test]
#[ignore = "needs helm"]
fn helm_3_runs_it_as_a_post_renderer() {
    let workspace = Workspace::new(FILES);
    let mut helm = workspace.program("helm", "template web chart --post-renderer");
    helm.arg(BINARY).args(["build", "--stdin", "post"].map(|word| format!("--post-renderer-args={word}")));
    assert_eq!(names(&Output::of(&mut helm).success()), ["top-base-own", "top-piped"]);
}

/// A hook that is named like an object of the release, and one that refers to that name.
const HOOKS: &str = "\
{apiVersion: v1, kind: ServiceAccount, metadata: {name: web, annotations: {helm.sh/hook: pre-install}}}
---
{apiVersion: v1, kind: ServiceAccount, metadata: {name: web}}
---
apiVersion: v1
kind: Pod
metadata: {name: migrate, annotations: {helm.sh/hook: pre-install}}
spec: {serviceAccountName: web}
";

#[test]
fn a_hook_from_helm_4_may_be_named_like_another_object() {
    let marked =
        HOOKS.replace("pre-install", "pre-install, postrenderer.helm.sh/postrender-filename: a.yaml");
    let output = build(&marked).success();
    assert_eq!(names(&output), ["top-base-own", "top-web", "top-web", "top-migrate"]);
    assert_holds(&output, &["serviceAccountName: top-web"]);
    assert_holds(&build(HOOKS).failure(), &["defined twice"]);
    let third = "---\n{apiVersion: v1, kind: ServiceAccount, metadata: {name: web}}";
    assert_holds(&build(marked + third).failure(), &["defined twice"]);
}

#[test]
#[ignore = "needs helm4"]
fn helm_4_runs_it_as_the_manual_says() {
    let workspace = Workspace::new(FILES);
    workspace.write("plugin/plugin.yaml", recipe("postrenderer/v1"));
    workspace.write("plugin/run.sh", recipe("exec krustomize"));
    workspace.write("chart/templates/hooks.yaml", HOOKS);
    workspace.script("bin/krustomize", &format!("exec '{BINARY}' \"$@\""));
    let helm = |args| {
        Output::of(workspace.program("helm4", args).env("HELM_DATA_HOME", workspace.path("installed")))
    };
    helm("plugin install plugin").success();
    let template = "template web chart --post-renderer krustomize \
                    --post-renderer-args build --post-renderer-args --stdin --post-renderer-args post";
    let output = helm(template).success();
    let mut names = names(&output);
    names.sort_unstable();
    assert_eq!(names, ["top-base-own", "top-migrate", "top-piped", "top-web", "top-web"]);

    // Elsewhere the messages go to the terminal.
    if cfg!(target_os = "linux") {
        workspace.write("post/kustomization.yaml", "bases: [../base]");
        assert_holds(&helm(template).stderr, &["warning[deprecated]"]);
        workspace.write("post/kustomization.yaml", "resources: [gone.yaml]");
        assert_holds(&helm(template).failure(), &["`gone.yaml` does not exist"]);
    }
}
