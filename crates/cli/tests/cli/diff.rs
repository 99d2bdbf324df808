//! `diff`, between directories and against a git ref.

use std::fs;
use std::process::Command;

use serde_json::json;

use crate::support::{Output, Workspace};

const SHOP: &str = "
-- base/kustomization.yaml
resources: [web.yaml]
configMapGenerator:
- {name: env, literals: [LEVEL=info]}
-- base/web.yaml
apiVersion: apps/v1
kind: Deployment
metadata: {name: web}
spec:
  replicas: 1
  template:
    spec:
      containers:
      - {name: app, image: 'web:1', envFrom: [configMapRef: {name: env}]}
-- dev/kustomization.yaml
namespace: dev
resources: [../base]
-- prod/kustomization.yaml
namespace: prod
resources: [../base]
replicas: [{name: web, count: 3}]
-- tools/kustomization.yaml
resources: [account.yaml]
-- tools/account.yaml
{apiVersion: v1, kind: ServiceAccount, metadata: {name: robot}}
";

/// Keeps the machine's own settings and repositories from git.
fn isolated<'c>(command: &'c mut Command, workspace: &Workspace) -> &'c mut Command {
    for name in ["GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE"] {
        command.env_remove(name);
    }
    command.env("GIT_CONFIG_GLOBAL", workspace.path("absent")).env("GIT_CONFIG_NOSYSTEM", "1")
}

pub(crate) fn git(workspace: &Workspace, args: &str) -> String {
    let mut git = Command::new("git");
    git.current_dir(workspace.path("")).args(["-c", "user.name=test", "-c", "user.email=test@example.com"]);
    Output::of(isolated(git.args(args.split(' ')), workspace)).success()
}

pub(crate) fn commit(workspace: &Workspace) {
    git(workspace, "add -A");
    git(workspace, "commit -qm change");
}

pub(crate) fn repository(files: &str) -> Workspace {
    let workspace = Workspace::new(files);
    git(&workspace, "init -qb main");
    commit(&workspace);
    workspace
}

fn edit(workspace: &Workspace, path: &str, from: &str, to: &str) {
    workspace.write(path, workspace.read(path).replace(from, to));
}

fn diff_in(workspace: &Workspace, directory: &str, args: &str) -> Output {
    let mut command = workspace.command();
    Output::of(isolated(
        command.current_dir(workspace.path(directory)).arg("diff").args(args.split(' ')),
        workspace,
    ))
}

pub(crate) fn diff(workspace: &Workspace, args: &str) -> Output {
    diff_in(workspace, "", args)
}

#[track_caller]
fn changes(output: Output) -> String {
    assert_eq!((output.status, output.stderr.as_str()), (1, ""), "{}", output.stdout);
    output.stdout
}

#[track_caller]
fn trouble(output: Output) -> String {
    assert_eq!((output.status, output.stdout.as_str()), (2, ""), "{}", output.stderr);
    output.stderr
}

#[test]
fn two_directories() {
    let workspace = Workspace::new(SHOP);
    assert_eq!(diff(&workspace, "dev dev").success(), "No changes\n");
    assert_eq!(
        changes(diff(&workspace, "dev prod --across-namespaces")),
        "dev → prod\n~ Deployment prod/web\n    spec.replicas: 1 → 3\n\n1 object changed\n"
    );
}

#[test]
fn unified_and_json() {
    let workspace = Workspace::new(SHOP);
    workspace.write("big/kustomization.yaml", "resources: [../dev]\nreplicas: [{name: web, count: 2}]");
    let expected = "\
--- a/big/dev/Deployment/web.yaml
+++ b/big/dev/Deployment/web.yaml
@@ -4,7 +4,7 @@
   name: web
   namespace: dev
 spec:
-  replicas: 1
+  replicas: 2
   template:
     spec:
       containers:
";
    assert_eq!(changes(diff(&workspace, "dev big --format unified")), expected);
    let report: serde_json::Value =
        serde_json::from_str(&changes(diff(&workspace, "dev big --format json"))).expect("JSON");
    let object = json!({
        "apiVersion": "apps/v1", "kind": "Deployment", "namespace": "dev", "name": "web", "status": "changed",
        "fields": [{"path": "spec.replicas", "status": "changed", "old": 1, "new": 2}],
        "restarts": [], "alsoRenamedIn": [], "risks": [],
    });
    let expected = json!({
        "version": 1,
        "summary": {"removed": 0, "added": 0, "changed": 1, "restarted": 0, "failed": 0},
        "kustomizations": [{"path": "dev → big", "status": "changed", "objects": [object]}],
        "errors": [], "notRendered": [], "mended": [], "unread": [], "invalid": [],
    });
    assert_eq!(report, expected);
}

#[test]
fn every_error_has_status_2() {
    let workspace = Workspace::new(SHOP);
    assert!(trouble(diff(&workspace, "dev")).contains("needs two directories"));
    assert!(trouble(diff(&workspace, "dev absent")).contains("absent"));
    assert!(trouble(diff(&workspace, "dev prod --format pdf")).contains("markdown"));
    let without_git =
        Output::of(workspace.command().env("PATH", workspace.path("")).args(["diff", "--base", "main"]));
    assert!(trouble(without_git).contains("`--base` needs `git`"));
}

#[test]
#[ignore = "needs git"]
fn a_change_to_a_base_shows_in_its_overlays_and_nothing_is_touched() {
    let workspace = repository(SHOP);
    assert_eq!(diff(&workspace, "--base main").success(), "No changes\n");
    edit(&workspace, "base/kustomization.yaml", "info", "warn");
    edit(&workspace, "tools/account.yaml", "robot", "robot");
    let index = || fs::read(workspace.path(".git/index")).expect("an index");
    let (before, scratch) = (index(), Workspace::new(""));

    let mut command = workspace.command();
    command.env("TMPDIR", scratch.path("")).args(["diff", "--base", "main"]);
    let expected = "\
dev
~ ConfigMap dev/env (hash 2748f727mg → 67794dg67c)
    data.LEVEL: info → warn
    restarts Deployment dev/web

prod
~ ConfigMap prod/env (hash 2748f727mg → 67794dg67c)
    data.LEVEL: info → warn
    restarts Deployment prod/web

2 objects changed in 2 kustomizations; new hashes restart 2 workloads
";
    assert_eq!(changes(Output::of(isolated(&mut command, &workspace))), expected);
    assert_eq!(index(), before);
    assert_eq!(git(&workspace, "status --porcelain --ignored"), " M base/kustomization.yaml\n");
    assert_eq!(fs::read_dir(scratch.path("")).expect("a directory").count(), 0);
}

#[test]
#[ignore = "needs git"]
fn added_and_removed_overlays_stand_out() {
    let workspace = repository(SHOP);
    fs::rename(workspace.path("tools"), workspace.path("utils")).expect("the directory can be moved");
    let expected = "\
Risks
! deleted: ServiceAccount robot in tools

tools (removed, with 1 object)
- ServiceAccount robot (removed)

utils (added, with 1 object)
+ ServiceAccount robot (added)

1 object removed, 1 added in 2 kustomizations
";
    assert_eq!(changes(diff(&workspace, "--base main")), expected);
    assert!(changes(diff(&workspace, "--base main tools")).contains("\ntools (removed"));
    assert!(changes(diff_in(&workspace, "utils", "--base main")).starts_with(". (added"));
}

#[test]
#[ignore = "needs git"]
fn a_kustomization_that_gains_an_overlay_is_not_removed() {
    let workspace = repository(SHOP);
    workspace.write("all/kustomization.yaml", "resources: [../tools]");
    let report = changes(diff(&workspace, "--base main"));
    assert!(report.starts_with("all (added") && !report.contains("tools"), "{report}");
}

#[test]
#[ignore = "needs git"]
fn paths_narrow_the_search_from_any_directory() {
    let workspace = repository(SHOP);
    edit(&workspace, "base/web.yaml", "web:1", "web:2");
    assert_eq!(diff(&workspace, "--base main tools").success(), "No changes\n");
    let report = changes(diff_in(&workspace, "tools", "--base main ../prod"));
    assert!(report.contains("\n../prod\n") && report.ends_with("\n1 object changed\n"), "{report}");
    assert!(trouble(diff(&workspace, "--base main prd")).contains("no kustomization in or below `prd`"));
}

#[test]
#[ignore = "needs git"]
fn a_broken_overlay_does_not_hide_the_others() {
    let workspace = repository(SHOP);
    edit(&workspace, "base/web.yaml", "web:1", "web:2");
    edit(&workspace, "dev/kustomization.yaml", "../base", "../base, absent.yaml");
    let broken = diff(&workspace, "--base main");
    assert_eq!(broken.status, 2);
    assert!(
        broken.stdout.contains("Failed to build\n! dev\n") && broken.stdout.contains("image: web:1 → web:2")
    );
    assert!(broken.stderr.contains("--> dev/kustomization.yaml:2:"), "{}", broken.stderr);

    commit(&workspace);
    edit(&workspace, "dev/kustomization.yaml", ", absent.yaml", "");
    let mended = diff(&workspace, "--base main");
    assert_eq!((mended.status, mended.stderr.as_str()), (1, ""));
    assert!(mended.stdout.contains("mended"), "{}", mended.stdout);
}

#[test]
#[ignore = "needs git"]
fn a_kustomization_that_the_change_does_not_reach_is_not_built() {
    let workspace = repository(&format!("{SHOP}\n-- broken/kustomization.yaml\nresources: [absent.yaml]"));
    edit(&workspace, "base/web.yaml", "web:1", "web:2");
    changes(diff(&workspace, "--base main"));
    assert_eq!(diff(&workspace, "--base main --all").status, 2);
}

#[cfg(unix)]
#[test]
#[ignore = "needs git"]
fn a_change_to_a_file_that_only_a_plugin_reads_is_found() {
    let function = "{config.kubernetes.io/function: 'exec: {path: ./make}'}";
    let workspace = Workspace::new(&format!(
        "
-- app/kustomization.yaml
generators: [make.yaml]
-- app/make.yaml
{{apiVersion: example.com/v1, kind: Make, metadata: {{name: make, annotations: {function}}}}}
-- app/hidden.txt
{{apiVersion: v1, kind: ConfigMap, metadata: {{name: made}}, data: {{a: one}}}}"
    ));
    workspace.script("app/make", "cat > /dev/null; cat hidden.txt");
    git(&workspace, "init -qb main");
    commit(&workspace);
    edit(&workspace, "app/hidden.txt", "one", "two");
    assert!(
        changes(diff(&workspace, "--base main --enable-alpha-plugins --enable-exec")).contains("one → two")
    );
}

#[test]
#[ignore = "needs git"]
fn an_ignored_file_is_named_as_not_compared() {
    let generator = "secretGenerator: [{name: db, envs: [.env], options: {disableNameSuffixHash: true}}]";
    let workspace = repository(&format!(
        "\n-- .gitignore\n.env\n-- app/.env\nKEY=hunter2\n-- app/kustomization.yaml\n{generator}"
    ));
    let unchanged = diff(&workspace, "--base main");
    assert_eq!(
        (unchanged.status, unchanged.stderr.trim_end()),
        (0, "not compared, since git does not track them: app/.env")
    );
    edit(&workspace, "app/kustomization.yaml", "envs:", "type: x, envs:");
    assert_eq!(
        changes(diff(&workspace, "--base main --quiet")),
        "Risks\n! immutable: Secret db cannot be updated in type\n\napp\n~ Secret db\n    type: Opaque → x\n\n1 object changed\n"
    );
    edit(&workspace, "app/kustomization.yaml", "type: x, envs: [.env]", "literals: [KEY=other]");
    assert!(changes(diff(&workspace, "--base main --quiet")).contains("data.KEY: '*** (before)'"));
    assert!(
        changes(diff(&workspace, "--base main --quiet --show-secrets"))
            .contains("data.KEY: aHVudGVyMg== → b3RoZXI=")
    );
}

#[test]
#[ignore = "needs git"]
fn a_submodule_is_read_at_its_old_commit() {
    let workspace = Workspace::new(SHOP);
    for step in ["-C base init -q", "-C base add -A", "-C base commit -qm first", "init -qb main"] {
        git(&workspace, step);
    }
    commit(&workspace);
    edit(&workspace, "base/web.yaml", "web:1", "web:2");
    git(&workspace, "-C base commit -qam second");
    assert!(changes(diff(&workspace, "--base main prod")).contains("image: web:1 → web:2"));
}

#[test]
#[ignore = "needs git"]
fn a_sparse_checkout_removes_nothing() {
    let workspace = repository(SHOP);
    git(&workspace, "sparse-checkout set base prod");
    edit(&workspace, "base/web.yaml", "web:1", "web:2");
    assert!(changes(diff(&workspace, "--base main")).ends_with("\n1 object changed\n"));
}

#[test]
#[ignore = "needs git"]
fn merge_base_leaves_out_what_the_other_branch_did() {
    let workspace = repository(SHOP);
    git(&workspace, "branch topic");
    edit(&workspace, "base/web.yaml", "web:1", "web:2");
    commit(&workspace);
    git(&workspace, "switch -q topic");
    assert!(changes(diff(&workspace, "--base main")).contains("web:2 → web:1"));
    assert_eq!(diff(&workspace, "--base main --merge-base").success(), "No changes\n");
}

#[test]
#[ignore = "needs git"]
fn a_ref_is_only_ever_a_ref() {
    let workspace = repository(SHOP);
    assert!(trouble(diff(&workspace, "--base mian")).contains("did you mean `main`?"));
    for reference in ["--output=written", "--all", "^main", "main..--all", "main:base"] {
        assert!(
            trouble(diff(&workspace, &format!("--base={reference}"))).contains("has no commit"),
            "{reference}"
        );
    }
    assert_eq!(git(&workspace, "status --porcelain"), "");
}

#[test]
#[ignore = "needs git"]
fn only_the_warnings_that_the_change_brings_are_shown() {
    let workspace = repository(SHOP);
    edit(
        &workspace,
        "base/kustomization.yaml",
        "resources:",
        "images: [{name: absent, newTag: x}]\nresources:",
    );
    let strict = diff(&workspace, "--base main --strict");
    assert_eq!((strict.status, strict.stderr.matches("no image is called `absent`").count()), (2, 1));
    commit(&workspace);
    edit(&workspace, "base/web.yaml", "web:1", "web:2");
    changes(diff(&workspace, "--base main --strict"));
}

#[cfg(target_os = "linux")]
#[test]
#[ignore = "needs git"]
fn directories_whose_names_are_not_utf_8_are_compared_and_told_apart() {
    use std::os::unix::ffi::OsStrExt as _;

    let workspace = Workspace::new("");
    let write = |name: &[u8], value: &str| {
        let directory = workspace.path("").join(std::ffi::OsStr::from_bytes(name));
        fs::create_dir_all(&directory).unwrap();
        fs::write(directory.join("kustomization.yaml"), "configMapGenerator: [{name: a, files: [a]}]")
            .unwrap();
        fs::write(directory.join("a"), value).unwrap();
    };
    write(b"caf\xe8", "old");
    write(b"caf\xe9", "old");
    git(&workspace, "init -qb main");
    commit(&workspace);
    write(b"caf\xe9", "new");
    write(b"th\xe9", "new");
    let report = changes(diff(&workspace, "--base main"));
    assert!(report.contains("caf\\xe9\n") && report.contains("data.a: old → new"), "{report}");
    assert!(report.contains(r"th\xe9 (added") && !report.contains(r"caf\xe8"), "{report}");
    assert_eq!(workspace.run(&["deps"]).success().lines().count(), 6);
}

#[cfg(target_os = "linux")]
#[test]
#[ignore = "needs git"]
fn an_overlay_under_a_wrong_name_is_an_error_until_it_is_mended() {
    let workspace = repository(SHOP);
    workspace.write("test/Kustomization.yaml", "resources: [../base]");
    let Output { status, stderr, .. } = diff(&workspace, "--base main");
    assert!(status == 2 && stderr.contains("is `Kustomization.yaml` meant"), "{stderr}");
    commit(&workspace);
    git(&workspace, "mv test/Kustomization.yaml test/kustomization.yaml");
    assert!(changes(diff(&workspace, "--base main")).contains("test (added"));
}

#[test]
fn a_pattern_shows_files_that_appear_or_go() {
    let workspace = repository(SHOP);
    let account = |name| format!("{{apiVersion: v1, kind: ServiceAccount, metadata: {{name: {name}}}}}");
    workspace.write("tools/kustomization.yaml", "resources: ['*.yaml']");
    workspace.write("tools/old.yaml", account("old"));
    commit(&workspace);

    fs::remove_file(workspace.path("tools/old.yaml")).unwrap();
    let report = diff(&workspace, "--base HEAD").stdout;
    assert!(report.contains("- ServiceAccount old") && !report.contains("robot"), "{report}");
    git(&workspace, "checkout tools");
    workspace.write("tools/new.yaml", account("new"));
    let report = diff(&workspace, "--base HEAD").stdout;
    assert!(report.contains("+ ServiceAccount new") && !report.contains("robot"), "{report}");
}
