//! `fn run`.

use std::fs::File;

use crate::programs::assert_holds;
use crate::support::{BINARY, Output, Workspace};

const PODS: &str = "\
# The shop.
kind: Pod
apiVersion: v1
metadata:
  name: web # public
spec:
  image: old # pinned
  port: '80'
---
kind:    Pod
apiVersion: v1
metadata:  {name: db}
";

fn function(name: &str, spec: &str) -> String {
    format!(
        "apiVersion: v1\nkind: Function\nmetadata:\n  name: {name}\n  annotations:\n    config.kubernetes.io/function: '{spec}'\n"
    )
}

fn with_tool(script: &str) -> Workspace {
    let workspace = Workspace::new("\n-- app/kustomization.yaml\nresources:   [pods.yaml]");
    workspace.write("app/pods.yaml", PODS);
    workspace.script("bin/tool", script);
    workspace
}

const RUN: &str = "fn run app --enable-exec --exec-path tool";

#[test]
fn only_the_changed_text_changes() {
    // The function drops every comment.
    let workspace = with_tool("sed 's/ *#.*//; s/old/new/'");
    for line_end in ["\n", "\r\n"] {
        workspace.write("app/pods.yaml", PODS.replace('\n', line_end));
        assert_eq!(workspace.ours(RUN).success(), "");
        assert_eq!(workspace.read("app/pods.yaml"), PODS.replace("old", "new").replace('\n', line_end));
    }
    assert_eq!(workspace.read("app/kustomization.yaml"), "resources:   [pods.yaml]\n");
}

#[test]
fn a_comment_that_a_function_adds_is_kept_with_the_users_own() {
    let workspace = with_tool(r"sed 's/\(port: .80.\)/\1 # checked/'");
    workspace.ours(RUN).success();
    assert_eq!(workspace.read("app/pods.yaml"), PODS.replace("'80'", "'80' # checked"));

    let workspace = with_tool(r"sed 's/ *#.*//; s/\(port: .80.\)/\1 # checked/'");
    workspace.ours(RUN).success();
    assert_eq!(workspace.read("app/pods.yaml"), PODS);

    let workspace = with_tool(r"printf -- '---\n# New.\nkind: Service\nmetadata: {name: s} # here\n'");
    workspace.ours(RUN).success();
    assert_eq!(workspace.read("app/service_s.yaml"), "# New.\nkind: Service\nmetadata: {name: s} # here\n");
}

#[test]
fn objects_are_added_moved_and_deleted() {
    let add = "echo '- {kind: Service, metadata: {name: new, namespace: shop}}'";
    let workspace = with_tool(&format!("sed '/^functionConfig/,$d; s/pods.yaml/moved.yaml/'; {add}"));
    workspace.ours(RUN).success();
    assert_eq!(workspace.names_in("app"), ["kustomization.yaml", "moved.yaml", "shop"]);
    assert_holds(&workspace.read("app/moved.yaml"), &["name: web # public", "---\n", "{name: db}"]);
    assert_holds(&workspace.read("app/shop/service_new.yaml"), &["name: new"]);

    let workspace = with_tool("echo '{kind: Pod, apiVersion: v1, metadata: {name: db}}'");
    workspace.ours(RUN).success();
    assert_eq!(workspace.names_in("app"), ["pods.yaml"]);
    assert_eq!(workspace.read("app/pods.yaml"), "kind:    Pod\napiVersion: v1\nmetadata:  {name: db}\n");
}

#[test]
fn a_bad_function_changes_no_file() {
    for (script, words) in [
        ("sed s/old/new/; echo broken >&2; exit 1", "broken"),
        ("true", "printed nothing"),
        (r#"sed "s|'pods.yaml|'../pods.yaml|""#, "outside the directory"),
        (r#"sed "s|'pods.yaml|'notes.txt|""#, "not one of the directory's manifests"),
    ] {
        let workspace = with_tool(script);
        workspace.write("app/notes.txt", "mine");
        assert_holds(&workspace.ours(RUN).failure(), &[words]);
        assert_eq!(
            (workspace.read("app/pods.yaml"), workspace.read("app/notes.txt")),
            (PODS.into(), "mine".into())
        );
    }
    assert_holds(&with_tool("").ours("fn run app --exec-path tool").failure(), &["`--enable-exec`"]);
}

fn with_nested_functions() -> Workspace {
    let workspace = with_tool(r#"cat > seen; echo $1 $(grep -c '^- ' seen) >> "$LOG"; sed s/old/new/ seen"#);
    workspace.write("app/all.yaml", function("all", "exec: {path: tool, args: [outer]}"));
    workspace.write("app/part/functions/own.yaml", function("own", "exec: {path: tool, args: [inner]}"));
    workspace
        .write("app/part/pod.json", r#"{"apiVersion": "v1", "kind": "Pod", "metadata": {"name": "old"}}"#);
    workspace.write("extra/extra.yaml", function("extra", "exec: {path: tool, args: [extra]}"));
    workspace
}

#[test]
fn found_functions_run_deepest_first_on_their_own_directories() {
    let workspace = with_nested_functions();
    let log = |flags| {
        workspace.ours(&format!("fn run app --enable-exec {flags}")).success();
        workspace.take_log()
    };
    assert_eq!(log("--dry-run"), "inner 2\nouter 6\n");
    assert_eq!(workspace.read("app/pods.yaml"), PODS);
    assert_eq!(log("--global-scope"), "inner 6\nouter 6\n");
    assert_holds(&workspace.read("app/part/pod.json"), &[r#""name": "new""#]);
    assert_eq!(log("--fn-path extra"), "extra 6\n");
    workspace.write("app/part/Krmfile", "");
    assert_eq!(log("--include-subpackages=false"), "outer 4\n");
    assert_holds(&workspace.ours("fn run app").stderr, &["warning[skipped-function]", "own.yaml:1:1"]);
}

#[test]
fn a_deferred_failure_lets_the_rest_report() {
    let workspace =
        with_tool(r#"echo "{kind: ResourceList, items: [], results: [{message: fault $1}]}"; exit 1"#);
    let first = function("a", "{deferFailure: true, exec: {path: tool, args: [one]}}");
    workspace.write(
        "app/checks.yaml",
        format!("{first}---\n{}", function("b", "exec: {path: tool, args: [two]}")),
    );
    let error = workspace.ours("fn run app --enable-exec --log-steps --results-dir results").failure();
    assert_holds(&error, &["Running tool", "fault one", "fault two", "checks.yaml:8:1"]);
    assert_eq!(workspace.read("results/results-1.yaml"), "- message: fault two\n");
}

#[test]
fn without_a_directory_it_is_a_filter() {
    let workspace = with_tool("");
    workspace.script("bin/docker", r#"echo "$*" > "$LOG"; tee -a "$LOG" | sed s/old/new/"#);
    let input = File::open(workspace.path("app/pods.yaml")).expect("the file exists");
    let mut command = workspace.program(BINARY, "fn run --image tool:1 -- Owner team=a=b count=2");
    assert_holds(
        &Output::of(command.stdin(input)).success(),
        &["# The shop.\n", "image: new # pinned", "name: db"],
    );
    assert_holds(
        &workspace.take_log(),
        &["--network none", " tool:1\n", "kind: Owner", "team: a=b", "count: 2\n"],
    );
}

#[test]
#[ignore = "needs kustomize"]
fn a_dry_run_matches_kustomize() {
    let workspace = with_nested_functions();
    std::fs::remove_file(workspace.path("app/part/pod.json")).expect("the file exists");
    assert_holds(&workspace.same_as_kustomize("fn run app --enable-exec --dry-run"), &["image: new"]);
}
