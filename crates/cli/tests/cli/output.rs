//! What `build -o` may replace, and what it keeps of a file that it does replace.

use std::fs::{self, Permissions};
use std::os::unix::fs::{MetadataExt, PermissionsExt, chown, symlink};
use std::os::unix::process::CommandExt;
use std::process::Command;

use crate::programs::assert_holds;
use crate::support::{BINARY, Output, Workspace};

const REPOSITORY: &str = "
-- repo/apps/kustomization.yaml
resources: [web.yaml]
-- repo/apps/web.yaml
{apiVersion: v1, kind: ConfigMap, metadata: {name: web}, data: {a: one}}
-- repo/tools/kustomization.yaml
configMapGenerator: [{name: env, envs: [a.env]}]
-- repo/tools/a.env
a=one
";

/// Its keys are in order, so only its objects tell it from an output.
const FLUX_APPS: &str = "\
apiVersion: kustomize.toolkit.fluxcd.io/v1
kind: Kustomization
metadata:
  name: apps
spec:
  path: ./apps
";

const NOBODY: u32 = 65534;

fn build(workspace: &Workspace, args: &str) -> Output {
    Output::of(workspace.command().arg("build").args(args.split(' ')))
}

fn change_sources(workspace: &Workspace, from: &str, to: &str) {
    for path in ["repo/apps/web.yaml", "repo/tools/a.env"] {
        workspace.write(path, workspace.read(path).replace(from, to));
    }
}

/// Leaves the file as a new clone would have it.
fn check_out_again(workspace: &Workspace, path: &str) {
    let text = workspace.read(path);
    fs::remove_file(workspace.path(path)).expect("the file is there");
    workspace.write(path, text);
}

fn is_root(workspace: &Workspace) -> bool {
    workspace.path("").metadata().expect("the directory is there").uid() == 0
}

fn set_mode(workspace: &Workspace, path: &str, mode: u32) {
    fs::set_permissions(workspace.path(path), Permissions::from_mode(mode)).expect("the file is ours");
}

/// Builds as a user whom modes bind.
fn build_unprivileged(workspace: &Workspace, args: &str) -> Output {
    if !is_root(workspace) {
        return build(workspace, args);
    }
    // The binary may lie where only root can reach it.
    let binary = workspace.path("krustomize");
    if !binary.exists() && fs::hard_link(BINARY, &binary).is_err() {
        Output::of(Command::new("cp").arg(BINARY).arg(&binary)).success();
    }
    set_mode(workspace, "", 0o755);
    let mut command = Command::new(binary);
    Output::of(
        command.current_dir(workspace.path("")).uid(NOBODY).gid(NOBODY).arg("build").args(args.split(' ')),
    )
}

#[test]
fn a_file_in_a_source_tree_is_not_replaced_and_nothing_is_written() {
    for (file, args) in [
        ("repo/apps.yaml", "-r repo -o repo"),
        ("repo/apps.yaml", "repo/apps repo/tools -o ."),
        ("repo/apps.yaml", "-r repo -o link"),
        ("repo/apps.yaml", "-r repo -o repo/absent/.."),
        ("repo/deploy/apps.yaml", "-r repo -o repo/deploy"),
        ("clone/clusters/apps.yaml", "-r repo -o clone/clusters"),
    ] {
        for text in [FLUX_APPS, "# notes\n", "{apiVersion: v1, kind: ConfigMap, metadata: {name: web}}\n"] {
            let workspace = Workspace::new(REPOSITORY);
            symlink("repo", workspace.path("link")).unwrap();
            workspace.write("clone/.git/HEAD", "");
            workspace.write(file, text);
            assert_holds(&build(&workspace, args).failure(), &["would replace", "apps.yaml`"]);
            assert_eq!(workspace.read(file), text);
            assert!(!workspace.path(&file.replace("apps", "tools")).exists(), "{args}");
        }
    }
}

#[test]
fn a_file_that_is_read_is_not_replaced_by_any_name() {
    let workspace = Workspace::new(REPOSITORY);
    symlink("repo/apps/web.yaml", workspace.path("soft.yaml")).unwrap();
    fs::hard_link(workspace.path("repo/apps/web.yaml"), workspace.path("hard.yaml")).unwrap();
    for (directory, file) in [
        ("apps", "repo/apps/web.yaml"),
        ("apps", "repo/apps/kustomization.yaml"),
        ("apps", "soft.yaml"),
        ("apps", "hard.yaml"),
        ("tools", "repo/tools/a.env"),
    ] {
        let before = workspace.read(file);
        assert_holds(
            &build(&workspace, &format!("repo/{directory} -o {file}")).failure(),
            &["this run reads"],
        );
        assert_eq!(workspace.read(file), before);
    }
}

#[test]
fn an_output_that_has_become_an_input_is_not_replaced() {
    let workspace = Workspace::new(REPOSITORY);
    build(&workspace, "-r repo -o repo").success();
    // It is read even by a build that fails before it gets there.
    workspace.write("repo/kustomization.yaml", "resources: [absent.yaml, apps.yaml]");
    assert_holds(
        &build(&workspace, "-r repo -o repo").failure(),
        &["`repo/apps.yaml`, which this run reads"],
    );

    build(&workspace, "repo/apps -o repo/apps").success();
    workspace.write("repo/apps/kustomization.yaml", "resources: [v1_configmap_web.yaml]");
    assert_holds(&build(&workspace, "repo/apps -o repo/apps").failure(), &["this run reads"]);
}

#[test]
fn an_objects_file_does_not_replace_a_manifest_beside_a_kustomization() {
    let workspace = Workspace::new(REPOSITORY);
    workspace.write("repo/tools/v1_configmap_web.yaml", "# notes\n");
    assert_holds(&build(&workspace, "repo/apps -o repo/tools").failure(), &["is in a source tree"]);
    workspace.write("repo/apps/out/v1_configmap_web.yaml", "# stale\n");
    build(&workspace, "repo/apps -o repo/apps/out").success();
}

#[test]
fn earlier_output_is_replaced_here_and_in_a_new_clone() {
    for folder in ["out", "repo/rendered", "repo"] {
        let workspace = Workspace::new(REPOSITORY);
        let files = ["apps", "tools"].map(|name| format!("{folder}/{name}.yaml"));
        let render = |expected: &str| {
            build(&workspace, &format!("-r repo -o {folder}")).success();
            assert!(files.iter().all(|file| workspace.read(file).contains(expected)), "{folder}");
        };
        render("a: one");
        render("a: one");
        change_sources(&workspace, "one", "two");
        render("a: two");
        for file in &files {
            check_out_again(&workspace, file);
        }
        change_sources(&workspace, "two", "three");
        render("a: three");
    }
}

#[test]
fn a_file_among_sources_with_an_object_of_its_own_is_not_replaced() {
    let workspace = Workspace::new(REPOSITORY);
    let own = "apiVersion: v1\nkind: Namespace\nmetadata:\n  name: mine\n---\n";
    let text = own.to_owned() + &build(&workspace, "repo/apps").success();
    workspace.write("repo/apps.yaml", &text);
    assert_holds(&build(&workspace, "-r repo -o repo").failure(), &["would replace `repo/apps.yaml`"]);
    assert_eq!(workspace.read("repo/apps.yaml"), text);
}

#[test]
fn output_that_was_edited_among_sources_is_not_replaced() {
    let workspace = Workspace::new(REPOSITORY);
    build(&workspace, "-r repo -o repo").success();
    workspace.write("repo/apps.yaml", workspace.read("repo/apps.yaml") + "# mine\n");
    assert_holds(&build(&workspace, "-r repo -o repo").failure(), &["would replace `repo/apps.yaml`"]);
}

#[test]
fn a_read_only_file_is_not_replaced() {
    for (file, args) in [
        ("out/all.yaml", "repo/apps -o out/all.yaml"),
        ("out/v1_configmap_web.yaml", "repo/apps -o out"),
        ("out/apps.yaml", "-r repo -o out"),
    ] {
        let workspace = Workspace::new(REPOSITORY);
        workspace.write(file, "old");
        set_mode(&workspace, "out", 0o777);
        set_mode(&workspace, file, 0o444);
        assert_holds(&build_unprivileged(&workspace, args).failure(), &["cannot write", "Permission denied"]);
        assert_eq!(workspace.read(file), "old");
    }
}

#[test]
fn a_writable_file_is_written_in_a_read_only_directory() {
    for old in ["short".to_owned(), "long".repeat(100)] {
        let workspace = Workspace::new(REPOSITORY);
        workspace.write("out/all.yaml", old);
        set_mode(&workspace, "out/all.yaml", 0o666);
        set_mode(&workspace, "out", 0o555);
        let output = build_unprivileged(&workspace, "repo/apps -o out/all.yaml");
        set_mode(&workspace, "out", 0o755);
        output.success();
        assert_eq!(workspace.read("out/all.yaml"), build(&workspace, "repo/apps").success());
    }
}

#[test]
fn a_file_keeps_its_owner_its_mode_and_its_other_names() {
    let workspace = Workspace::new(REPOSITORY);
    let expected = build(&workspace, "repo/apps").success();
    let properties = |path| workspace.path(path).metadata().map(|file| (file.uid(), file.gid(), file.mode()));
    let check = |path, run: fn(&Workspace, &str) -> Output| {
        set_mode(&workspace, path, 0o626);
        let before = properties(path).unwrap();
        run(&workspace, &format!("repo/apps -o {path}")).success();
        assert_eq!((properties(path).unwrap(), &workspace.read(path)), (before, &expected));
    };
    for path in ["out/theirs", "out/ours", "out/linked"] {
        workspace.write(path, "old");
    }
    set_mode(&workspace, "out", 0o777);
    if is_root(&workspace) {
        chown(workspace.path("out/theirs"), Some(NOBODY), Some(NOBODY)).unwrap();
    }
    check("out/theirs", build);
    check("out/ours", build_unprivileged);
    fs::hard_link(workspace.path("out/linked"), workspace.path("out/twin")).unwrap();
    check("out/linked", build);
    assert_eq!(workspace.read("out/twin"), expected);
    assert_eq!(fs::read_dir(workspace.path("out")).unwrap().count(), 4);
}

#[cfg(target_os = "linux")]
#[test]
fn a_signal_in_the_middle_of_a_write_leaves_only_the_old_file() {
    for args in ["repo/apps -o out/apps.yaml", "repo/apps -o out", "-r repo/apps -o out"] {
        let workspace = Workspace::new(REPOSITORY);
        change_sources(&workspace, "one", &"x".repeat(10_000));
        workspace.write("out/apps.yaml", "old");
        // The kernel sends a signal once a file reaches this size.
        let script = format!("ulimit -c 0; ulimit -f 1; exec \"$0\" build {args}");
        let status =
            Command::new("sh").current_dir(workspace.path("")).args(["-c", &script, BINARY]).status();
        assert!(!status.unwrap().success());
        assert_eq!(workspace.read("out/apps.yaml"), "old");
        assert_eq!(fs::read_dir(workspace.path("out")).unwrap().count(), 1, "{args}");
    }
}
