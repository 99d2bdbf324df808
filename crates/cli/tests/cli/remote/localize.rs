//! `krustomize localize`.

use super::files::{SITE, uses_site};
use super::server::Server;
use super::{REPOSITORY, account};
use crate::programs::assert_holds;
use crate::support::Workspace;

impl Workspace {
    pub(super) fn files_below(&self, directory: &str) -> Vec<String> {
        let below = |name: String| match format!("{directory}/{name}") {
            path if self.path(&path).is_file() => vec![name],
            path => self.files_below(&path).iter().map(|file| format!("{name}/{file}")).collect(),
        };
        self.names_in(directory).into_iter().flat_map(below).collect()
    }
}

#[test]
fn only_the_urls_change_and_the_copy_builds_offline() {
    let workspace = Workspace::new(SITE);
    let server = Server::start(workspace.path("www"));
    let built = workspace.build_app(&uses_site(&server.url)).success();
    workspace.fetching(&["localize", "app"]).success();
    let expected = uses_site("localized-files/127.0.0.1").replace("?ref=3", "");
    assert_eq!(workspace.read("localized-app/kustomization.yaml"), expected);
    assert_eq!(workspace.fetching(&["build", "--offline", "localized-app"]).success(), built);
}

#[test]
#[ignore = "needs git"]
fn a_remote_target_is_named_for_its_directory_and_ref() {
    let workspace = Workspace::with_repository();
    workspace.fetching(&["localize", &workspace.url("//prod?ref=v1")]).success();
    assert_eq!(
        workspace.files_below("localized-prod-v1"),
        ["base/account.yaml", "base/kustomization.yaml", "prod/kustomization.yaml"]
    );
    assert_holds(&workspace.fetching(&["localize", &workspace.url("//prod")]).failure(), &["needs a `ref`"]);
    assert_holds(
        &workspace.fetching(&["localize", &workspace.url("?ref=v1"), "--scope", "."]).failure(),
        &["scope"],
    );
}

#[test]
#[ignore = "needs git"]
fn origins_may_differ_and_a_cycle_is_an_error() {
    let workspace = Workspace::with_repository();
    workspace.write(
        "app/kustomization.yaml",
        format!("buildMetadata: [originAnnotations]\nresources: ['{}']", workspace.url("?ref=v1")),
    );
    workspace.fetching(&["localize", "app"]).success();
    let url = workspace.url("//loop?ref=main");
    workspace.write("repo/loop/kustomization.yaml", format!("resources: ['{url}']"));
    workspace.commit("repo");
    assert_holds(&workspace.fetching(&["localize", "--no-verify", &url]).failure(), &["cycle"]);
}

#[test]
fn the_scope_bounds_what_is_copied() {
    let workspace = Workspace::new(REPOSITORY);
    assert_holds(
        &workspace.fetching(&["localize", "repo/prod"]).failure(),
        &["outside the scope", "repo/prod/kustomization.yaml:2:13"],
    );
    assert_holds(
        &workspace.fetching(&["localize", "repo/prod", "--scope", "repo/base"]).failure(),
        &["outside the scope"],
    );
    assert_eq!(workspace.names_in(""), ["repo", "tmp"]);
    workspace.fetching(&["localize", "repo/prod", "out", "--scope", "repo"]).success();
    assert_eq!(
        workspace.files_below("out"),
        ["base/account.yaml", "base/kustomization.yaml", "prod/kustomization.yaml"]
    );
    assert_holds(&workspace.fetching(&["localize", "repo/base", "out"]).failure(), &["already exists"]);
}

#[test]
fn links_become_files_and_absolute_paths_relative() {
    let workspace = Workspace::new("");
    workspace.write("app/real/one.yaml", account("one"));
    workspace.write("app/two.yaml", account("two"));
    std::os::unix::fs::symlink("real/one.yaml", workspace.path("app/link.yaml")).unwrap();
    workspace.write(
        "app/kustomization.yaml",
        format!("resources: [./link.yaml, '{}']\n", workspace.path("app/two.yaml").display()),
    );
    workspace.fetching(&["localize", "app", "out"]).success();
    assert_eq!(workspace.read("out/kustomization.yaml"), "resources: [./link.yaml, 'two.yaml']\n");
    assert!(!workspace.path("out/link.yaml").is_symlink());
}

#[test]
fn the_whole_chart_home_is_copied() {
    let workspace = Workspace::new(
        "
-- app/kustomization.yaml
helmCharts: [{name: web, valuesFile: values.yaml}]
-- app/values.yaml
-- app/unused.yaml
-- app/charts/web/Chart.yaml
-- app/charts/common/Chart.yaml",
    );
    workspace.fetching(&["localize", "app", "out", "--no-verify"]).success();
    assert_eq!(
        workspace.files_below("out"),
        ["charts/common/Chart.yaml", "charts/web/Chart.yaml", "kustomization.yaml", "values.yaml"]
    );
}

#[test]
fn a_copy_that_builds_something_else_is_not_kept() {
    let workspace = Workspace::new(
        "
-- app/kustomization.yaml
configMapGenerator: [name: a]
transformers:
- '{apiVersion: builtin, kind: ValueAddTransformer, metadata: {name: directory}, targets: [fieldPath: metadata/namespace]}'",
    );
    assert_holds(
        &workspace.fetching(&["localize", "app"]).failure(),
        &["does not build the same", "ConfigMap"],
    );
    assert_eq!(workspace.names_in(""), ["app", "tmp"]);
}
