//! `krustomize.toml`.

use serde_json::json;

use super::{Review, changes};

const TREE: &str = "
-- shared.yaml
{apiVersion: v1, kind: ConfigMap, metadata: {name: shared}, data: {level: info, built: monday}}
-- app/kustomization.yaml
resources: [../shared.yaml]
-- archive/kustomization.yaml
resources: [gone.yaml]
-- krustomize.toml
exclude = ['archive']
[paths.app]
load-restrictor = 'LoadRestrictionsNone'
ignore-fields = ['data.built']
";

#[test]
fn it_sets_what_a_path_needs() {
    let review = Review::new(TREE);
    review.run("check").success();
    review.replace("shared.yaml", "info, built: monday", "warn, built: friday");
    assert_eq!(changes(&review.diff("", 1)), ["app | ConfigMap | data.level | warn"]);
}

#[test]
fn build_does_not_read_it() {
    assert!(Review::new(TREE).run("build app").failure().contains("--load-restrictor"));
}

#[test]
fn it_reaches_nothing_outside_the_repository() {
    let review = Review::new(TREE);
    review.outside.write("private.yaml", "{apiVersion: v1, kind: ConfigMap, metadata: {name: canary}}");
    let private = review.outside.path("private.yaml");
    std::os::unix::fs::symlink(&private, review.files.path("link.yaml")).expect("the link can be made");
    for entry in [private.to_string_lossy().as_ref(), "../link.yaml"] {
        review.files.write("app/kustomization.yaml", format!("resources: [{entry}]"));
        let report = review.diff("", 2).to_string();
        assert!(report.contains("outside the repository") && !report.contains("canary"), "{report}");
    }
    review.files.write("app/kustomization.yaml", "configMapGenerator: [{name: a, files: [../.git/config]}]");
    assert!(review.diff("", 2).to_string().contains("one of git's own files"));
    for line in [
        "variables = ['../vars']",
        "variables = ['link.yaml']",
        "local-sources = {'https://a.example' = '/'}",
    ] {
        review.files.write("krustomize.toml", format!("[paths.app]\n{line}\n"));
        let message = review.run("check").failure();
        assert!(
            message.contains("is outside the repository") && message.contains("krustomize.toml:2"),
            "{message}"
        );
    }
}

#[test]
fn it_cannot_enable_a_program() {
    let review = Review::new(TREE);
    review.files.write("krustomize.toml", "[paths.app]\nenable-helm = true\n");
    assert!(review.run("check").failure().contains("unknown field `enable-helm`"));
}

#[test]
fn a_change_cannot_hide_itself_with_it() {
    let review = Review::new(TREE);
    review.replace("krustomize.toml", "['archive']", "['archive', 'app', 'shared.yaml']");
    review.replace("krustomize.toml", "'data.built'", "'data'");
    review.replace("shared.yaml", "info", "warn");
    let report = review.diff("", 1);
    assert_eq!(changes(&report), ["app | ConfigMap | data.level | warn"]);
    assert_eq!(report["unread"], json!(["krustomize.toml"]));
}

#[test]
fn a_file_that_was_saved_on_windows_gives_the_same() {
    let review = Review::new(TREE);
    review.files.write(
        "krustomize.toml",
        format!("\u{feff}{}", review.files.read("krustomize.toml").replace('\n', "\r\n")),
    );
    review.run("check").success();
}
