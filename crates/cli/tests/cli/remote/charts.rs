//! Helm charts in a remote base.

use std::os::unix::fs::symlink;

use super::account;
use super::server::Server;
use crate::programs::assert_holds;
use crate::support::{Output, Workspace};

const CHART: &str = "
-- web/Chart.yaml
{apiVersion: v2, name: web, version: 1.0.0}
-- web/values.yaml
{}
-- web/templates/account.yaml
{apiVersion: v1, kind: ServiceAccount, metadata: {name: web}}
";

#[test]
#[ignore = "needs git and helm"]
fn a_chart_is_not_pulled_into_the_cache_nor_offline() {
    let workspace = Workspace::new(CHART);
    let server = Server::start(workspace.path("www"));
    for args in [&["package", "web", "--destination", "www"][..], &["repo", "index", "www"]] {
        Output::of(workspace.isolate(&mut std::process::Command::new("helm")).args(args)).success();
    }
    workspace
        .write("repo/kustomization.yaml", format!("helmCharts: [{{name: web, repo: '{}'}}]", server.url));
    let url = workspace.url(&format!("?ref={}", workspace.commit("repo")));
    assert_eq!(workspace.fetching(&["build", "--enable-helm", &url]).success(), account("web"));
    let error = workspace.fetching(&["build", "--enable-helm", "--offline", &url]).failure();
    assert_holds(&error, &["offline, and there is no chart at"]);
}

#[test]
#[ignore = "needs git and helm"]
fn a_chart_cannot_link_out_of_its_repository() {
    let workspace = Workspace::new(&CHART.replace("-- web", "-- repo/charts/web"));
    workspace.write("repo/kustomization.yaml", "helmCharts: [name: web]");
    symlink("values.yaml", workspace.path("repo/charts/web/inside.yaml")).unwrap();
    let build = || {
        workspace.fetching(&[
            "build",
            "--enable-helm",
            &workspace.url(&format!("?ref={}", workspace.commit("repo"))),
        ])
    };
    assert_eq!(build().success(), account("web"));
    workspace.write("private.yaml", account("private"));
    symlink(workspace.path("private.yaml"), workspace.path("repo/charts/web/templates/link.yaml")).unwrap();
    assert_holds(&build().failure(), &["`charts/web/templates/link.yaml` leads outside the repository"]);
}
