//! `build --stdin`, alone and as Helm's post-renderer.

use std::fs::File;

use crate::programs::assert_holds;
use crate::support::{BINARY, Outcome, Workspace};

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

fn build(input: impl AsRef<[u8]>) -> Outcome {
    let workspace = Workspace::new(FILES);
    workspace.write("input", input);
    let input = File::open(workspace.path("input")).expect("the file exists");
    Outcome::of(workspace.program(BINARY, "build --stdin post").stdin(input))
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
    assert_eq!(names(&Outcome::of(&mut helm).success()), ["top-base-own", "top-piped"]);
}

#[test]
#[ignore = "needs helm4"]
fn helm_4_runs_it_as_the_manual_says() {
    let workspace = Workspace::new(FILES);
    let manual =
        std::fs::read_to_string(crate::support::repository().join("docs/switching.md")).expect("a manual");
    let plugin = manual
        .split("```")
        .find_map(|block| block.strip_prefix("yaml\n").filter(|text| text.contains("postrenderer")));
    workspace.write("plugin/plugin.yaml", plugin.expect("the manual has the plugin"));
    workspace.script("bin/krustomize", &format!("exec '{BINARY}' \"$@\""));
    let helm = |args| {
        Outcome::of(workspace.program("helm4", args).env("HELM_DATA_HOME", workspace.path("installed")))
            .success()
    };
    helm("plugin install plugin");
    let output = helm(
        "template web chart --post-renderer krustomize --post-renderer-args build --post-renderer-args --stdin --post-renderer-args post",
    );
    let mut names = names(&output);
    names.sort_unstable();
    assert_eq!(names, ["top-base-own", "top-piped"]);
}
