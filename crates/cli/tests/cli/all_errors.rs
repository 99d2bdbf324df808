//! Every command tells all the errors of a failed build, in every format.

use serde_json::Value;

use crate::diff::{commit, diff, repository};
use crate::support::{Output, Workspace};

const SOUND: &str = "
-- app/kustomization.yaml
resources: []
-- other/kustomization.yaml
resources: []
-- clusters/main/apps.yaml
apiVersion: kustomize.toolkit.fluxcd.io/v1
kind: Kustomization
metadata: {name: apps, namespace: flux-system}
spec: {path: ./app, prune: true, interval: 1h, sourceRef: {kind: GitRepository, name: flux-system}}
";

const BROKEN: &str = "namePrefx: x\nresources: [one.yaml]\npatches: [path: two.yaml]\n";
const ERRORS: [&str; 3] =
    ["unknown field `namePrefx`", "`one.yaml` does not exist", "`two.yaml` does not exist"];

/// The kustomization in `app` was sound at HEAD, and now has `text`.
fn changed_to(text: &str) -> Workspace {
    let workspace = repository(SOUND);
    workspace.write("app/kustomization.yaml", text);
    workspace
}

fn run(workspace: &Workspace, args: &str) -> Output {
    match args.strip_prefix("diff ") {
        Some(args) => diff(workspace, args),
        None => workspace.run(&args.split(' ').collect::<Vec<_>>()),
    }
}

#[track_caller]
fn assert_each_once(text: &str, args: &str) {
    assert_eq!(ERRORS.map(|error| text.matches(error).count()), [1; 3], "{args}\n{text}");
}

fn json(text: &str) -> Value {
    serde_json::from_str(text).expect("it is JSON")
}

#[test]
fn a_misspelt_field_and_two_missing_files_reports_all_three() {
    let workspace = changed_to(BROKEN);
    for command in [
        "build app",
        "build -r .",
        "build app other -o out",
        "check app",
        "check --flux",
        "diff other app",
        "diff --base HEAD",
        "diff --base HEAD --flux",
        "explain app",
        "explain --flux clusters/main",
        "deps --flux",
        "deps --flux --affected app --verbose",
        "flux build -r clusters/main",
    ] {
        for format in ["human", "json", "github"] {
            let args = format!("{command} --message-format {format}");
            let output = run(&workspace, &args);
            assert_eq!(output.status == 0, command.contains("--affected"), "{args}");
            let text = if command.starts_with("check") { output.stdout } else { output.stderr };
            assert_each_once(&text, &args);
            for error in ERRORS {
                let line = text.lines().find(|line| line.contains(error)).unwrap_or_default();
                match format {
                    "json" => {
                        assert!(json(line)["message"].as_str().is_some_and(|text| text.contains(error)))
                    }
                    "github" => {
                        assert!(line.contains(" file=app/kustomization.yaml,line="), "{args}\n{line}")
                    }
                    _ => assert!(line.starts_with("error") || line.starts_with("warning"), "{args}\n{line}"),
                }
            }
        }
    }
}

#[test]
fn the_reports_list_and_count_all_three() {
    let workspace = changed_to(BROKEN);
    for mode in ["", " --flux"] {
        let text = run(&workspace, &format!("check --format json{mode}")).stdout;
        assert_each_once(&text, mode);
        assert_eq!(json(&text)["errors"], 3);
        assert!(run(&workspace, &format!("check{mode}")).stdout.contains("\n3 errors"));

        for format in ["terminal", "markdown", "json"] {
            let args = format!("diff --base HEAD --format {format}{mode}");
            assert_each_once(&run(&workspace, &args).stdout, &args);
        }
        let report = json(&run(&workspace, &format!("diff --base HEAD --format json{mode}")).stdout);
        assert_eq!(report["errors"].as_array().map(Vec::len), Some(3));
        assert_eq!(report["summary"]["failed"], 1);
    }
}

#[test]
fn builds_that_share_their_first_error_keep_their_others() {
    let workspace = changed_to("namePrefx: x");
    workspace.write("other/kustomization.yaml", "resources: [../app, one.yaml]");
    workspace.write("third/kustomization.yaml", "resources: [../app, two.yaml]");
    let stderr = ["build -r .", "diff --base HEAD"].map(|args| run(&workspace, args).stderr);
    for text in stderr.iter().chain([&run(&workspace, "check").stdout]) {
        assert_each_once(text, "");
    }
}

#[test]
fn the_errors_that_a_change_mends_are_not_shown() {
    let workspace = changed_to(BROKEN);
    commit(&workspace);
    workspace.write("app/kustomization.yaml", "resources: []");
    let output = run(&workspace, "diff --base HEAD");
    assert_eq!(output.status, 1, "{}", output.stderr);
    assert!(!output.stderr.contains("error") && output.stdout.contains("mended"), "{output:?}");
}

#[test]
fn a_report_names_the_flag_that_would_help() {
    let workspace = changed_to("namePrefx: x\nresources: [../outside.yaml]");
    workspace.write("outside.yaml", "{kind: A, metadata: {name: a}}");
    workspace.write("other/kustomization.yaml", "helmCharts: [name: web]");
    for args in [
        "check",
        "check --format json",
        "diff --base HEAD",
        "diff --base HEAD --format markdown",
        "diff --base HEAD --format json",
    ] {
        let stdout = run(&workspace, &format!("{args} --tool kustomize")).stdout;
        for flag in ["`--enable-helm`", "`--load-restrictor LoadRestrictionsNone`"] {
            assert!(stdout.contains(flag), "{args}\n{stdout}");
        }
    }
}
