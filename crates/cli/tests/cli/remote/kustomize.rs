//! The same remote input, given to kustomize too.

use std::process::Command;

use super::files::{SITE, uses_site};
use super::server::Server;
use crate::support::{Output, Workspace};

fn kustomize(workspace: &Workspace, args: &[&str]) -> String {
    Output::of(workspace.isolate(&mut Command::new("kustomize")).args(args)).success()
}

#[test]
#[ignore = "needs git and kustomize"]
fn builds_and_their_origins_are_the_same() {
    let (workspace, site) = (Workspace::with_repository(), Workspace::new(SITE));
    let (git, site) = (Server::start(workspace.path("")), Server::start(site.path("www")));
    let [root, prod, team, steps] =
        ["", "//prod?ref=v1", "//team", "//steps/?version=main"].map(|rest| workspace.url(rest));
    workspace.write(
        "repo/nested/kustomization.yaml",
        format!("nameSuffix: -n\nresources: ['{root}?ref=v1', '{}/account.yaml']", site.url),
    );
    let nested = workspace.url(&format!("//nested?ref={}", workspace.commit("repo")));
    for text in [
        format!("resources: ['{root}', 'git::{prod}']\ncomponents: ['{team}']\ntransformers: ['{steps}']\n"),
        format!("resources: ['{nested}', '{}/repo//prod?ref=v1']\n", git.url),
        uses_site(&site.url),
    ] {
        let ours =
            workspace.build_app(&format!("{text}buildMetadata: [originAnnotations, transformerAnnotations]"));
        assert_eq!(ours.success(), kustomize(&workspace, &["build", "app"]), "{text}");
    }
    assert_eq!(workspace.fetching(&["build", &nested]).success(), kustomize(&workspace, &["build", &nested]));
}

#[test]
#[ignore = "needs git and kustomize"]
fn localize_lays_out_the_same_files() {
    let (workspace, site) = (Workspace::with_repository(), Workspace::new(SITE));
    let server = Server::start(site.path("www"));
    workspace.write(
        "app/kustomization.yaml",
        format!("{}bases: ['{}']", uses_site(&server.url), workspace.url("//prod?ref=v1")),
    );
    workspace.fetching(&["localize", "app", "ours"]).success();
    kustomize(&workspace, &["localize", "app", "theirs"]);
    assert_eq!(workspace.files_below("ours"), workspace.files_below("theirs"));
    assert_eq!(kustomize(&workspace, &["build", "ours"]), kustomize(&workspace, &["build", "app"]));
}
