//! Files with a wrong name, and files that are pipes.

use std::process::Command;

use crate::programs::assert_holds;
use crate::support::{Output, Workspace};

const BASE: &str = "
-- base/kustomization.yaml
resources: [a.yaml]
-- base/a.yaml
{apiVersion: v1, kind: ServiceAccount, metadata: {name: a}}
";

#[test]
fn an_overlay_under_a_wrong_name_is_not_passed_over() {
    for name in
        ["Kustomization.yaml", "kustomization.YML", "kustomization", "kustomisation.yaml", "kustomize.yaml"]
    {
        let workspace = Workspace::new(BASE);
        workspace.write(&format!("prod/{name}"), "resources: [../base]");
        for args in [&["build", "-r"][..], &["check"], &["deps"]] {
            let Output { status, stdout, stderr } = workspace.run(args);
            assert_eq!(status, 1, "{name} {args:?}");
            assert_holds(
                &(stdout + &stderr),
                &["`prod` has no kustomization.yaml", &format!("is `{name}` meant")],
            );
        }
    }
}

#[test]
fn other_files_with_such_names_are_no_mistake() {
    let workspace = Workspace::new(BASE);
    workspace.write(
        "flux/Kustomization.yaml",
        "{apiVersion: kustomize.toolkit.fluxcd.io/v1, kind: Kustomization}",
    );
    workspace.write("old/kustomization.yaml.bak", "resources: [../base]");
    workspace.write("chart/customization.yaml", "resources: {limits: {cpu: 1}}");
    assert_eq!(workspace.run(&["build", "-r"]).success(), workspace.run(&["build", "base"]).success());
}

fn make_pipe(workspace: &Workspace, path: &str) {
    Output::of(Command::new("mkfifo").arg(workspace.path(path))).success();
}

#[test]
fn a_pipe_that_nothing_writes_to_is_an_error() {
    for (pipe, kustomization, command) in [
        ("pipe.yaml", "resources: [pipe.yaml]", "build"),
        ("pipe", "configMapGenerator: [{name: a, files: [pipe]}]", "build"),
        ("kustomization.yaml", "", "edit set namespace a"),
        ("pipe.yaml", "", "cfg cat ."),
    ] {
        let workspace = Workspace::new("");
        make_pipe(&workspace, pipe);
        if !kustomization.is_empty() {
            workspace.write("kustomization.yaml", kustomization);
        }
        assert_holds(
            &Output::of(workspace.command().args(command.split(' '))).failure(),
            &[pipe, "named pipe"],
        );
    }
}

#[test]
fn a_pipe_that_no_kustomization_names_is_left_alone() {
    let workspace = Workspace::new(BASE);
    make_pipe(&workspace, "base/pipe.yaml");
    assert_holds(&workspace.run(&["check"]).success(), &["No errors or warnings"]);
}

#[test]
fn a_pipe_with_a_writer_is_read_as_by_kustomize() {
    let workspace = Workspace::new("\n-- kustomization.yaml\nresources: [pipe.yaml]");
    make_pipe(&workspace, "pipe.yaml");
    let pipe = workspace.path("pipe.yaml");
    std::thread::spawn(|| std::fs::write(pipe, "{kind: A, metadata: {name: a}}"));
    assert_eq!(workspace.run(&["build"]).success(), "kind: A\nmetadata:\n  name: a\n");
}
