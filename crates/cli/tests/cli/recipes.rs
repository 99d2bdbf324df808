//! The recipes of the manual that take several files. The first line of each block names its file.

use crate::support::{Workspace, repository};
use crate::transcript::replay;

/// Runs the commands under `heading` in a directory that has the files there, and those of `more`.
fn run_recipe(heading: &str, more: &str) {
    let page = std::fs::read_to_string(repository().join("docs/patching.md")).expect("the page can be read");
    let section =
        page.split("\n## ").find(|section| section.starts_with(heading)).expect("it has this recipe");
    let blocks = |start| section.split(start).skip(1).filter_map(|rest| rest.split("```").next());
    let files: String = blocks("```yaml\n# ").flat_map(|file| ["\n-- ", file]).collect();
    replay(&Workspace::new(&(files + more)).path(""), &blocks("```console\n").collect::<String>());
}

#[test]
#[ignore = "needs helm"]
fn change_one_value_of_a_chart() {
    let chart = "
-- base/charts/cache/Chart.yaml
{apiVersion: v2, name: cache, version: 1.0.0}
-- base/charts/cache/templates/settings.yaml
{apiVersion: v1, kind: ConfigMap, metadata: {name: {{ .Release.Name }}}, data: {{ toJson .Values.settings }}}";
    run_recipe("Change one value of a base's chart", chart);
}

#[test]
fn list_files_by_a_pattern() {
    run_recipe("List files by a pattern", "");
}
