use crate::support::Workspace;

const MONOREPO: &str = "
-- repo/base/kustomization.yaml
bases: [a.yaml]
-- repo/base/a.yaml
{kind: A, metadata: {name: a}}
-- repo/eu/prod.v2/kustomization.yaml
{resources: [../../base], namespace: prod}
-- repo/test/kustomization.yaml
{resources: [../base], namePrefix: test-}
";

#[test]
fn each_top_level_build_goes_to_its_own_file_and_equals_a_single_build() {
    let workspace = Workspace::new(MONOREPO);
    let output = workspace.run(&["build", "--recursive", "repo", "-o", "out"]);
    assert_eq!(output.stderr.matches("warning[deprecated]").count(), 1);
    assert_eq!(output.success(), "");
    for overlay in ["eu/prod.v2", "test"] {
        let single = workspace.run(&["build", &format!("repo/{overlay}")]).success();
        assert_eq!(workspace.read(&format!("out/{overlay}.yaml")), single);
    }
    assert!(!workspace.path("out/base.yaml").exists());
}

#[test]
fn several_directories_make_one_stream_or_mirror_the_current_directory() {
    let workspace = Workspace::new(MONOREPO);
    let singles = ["repo/test", "repo/base"].map(|directory| workspace.run(&["build", directory]).success());
    assert_eq!(workspace.run(&["build", "repo/test", "repo/base"]).success(), singles.join("---\n"));
    workspace.run(&["build", "repo/test", "repo/base", "-o", "out"]).success();
    assert_eq!([workspace.read("out/repo/test.yaml"), workspace.read("out/repo/base.yaml")], singles);
}

#[test]
fn every_failure_is_reported_and_the_others_are_still_written() {
    let workspace = Workspace::new(MONOREPO);
    workspace.write("repo/one/kustomization.yaml", "resources: [absent.yaml]");
    workspace.write("repo/two/kustomization.yaml", "namePrefx: x");
    let stderr = workspace.run(&["build", "--recursive", "repo", "-o", "out"]).failure();
    for part in [
        "`absent.yaml` does not exist",
        "unknown field `namePrefx`",
        "2 of 4 builds failed: repo/one, repo/two",
    ] {
        assert!(stderr.contains(part), "{stderr}");
    }
    assert!(workspace.path("out/test.yaml").exists());
    workspace.run(&["build", "--recursive", "repo"]).failure();
}

#[test]
fn strict_writes_no_build_that_warns() {
    let workspace = Workspace::new(MONOREPO);
    workspace.run(&["build", "--recursive", "repo", "-o", "out", "--strict"]).failure();
    assert!(!workspace.path("out/test.yaml").exists());
}
