//! The cache gives a commit only to those whom its server would give it.

use std::os::unix::fs::symlink;

use super::account;
use super::server::Server;
use crate::programs::assert_holds;
use crate::support::{Output, Workspace};

/// `ann:hunter2` and `bob:hunter3`.
const ANN: &str = "Basic YW5uOmh1bnRlcjI=";
const BOB: &str = "Basic Ym9iOmh1bnRlcjM=";

fn with_login(url: &str, login: &str) -> String {
    url.replace("://", &format!("://{login}@"))
}

#[test]
#[ignore = "needs git"]
fn a_caller_who_is_not_let_in_gets_nothing() {
    let workspace = Workspace::with_repository();
    let server = Server::start(workspace.path(""));
    workspace.write("repo.logins", ANN);
    let commit = workspace.git("repo", &["rev-parse", "HEAD"]);
    let url = format!("{}/repo//prod?ref={}", server.url, commit.trim());
    // As in Argo CD, the credentials come with the environment and the URL is the same for all.
    let build_as = |login: &str| {
        let setting = format!("'http.extraHeader=Authorization: {login}'");
        Output::of(workspace.isolated(&["build", &url]).env("GIT_CONFIG_PARAMETERS", setting))
    };
    let refusal = build_as(BOB).failure();
    assert_holds(&refusal, &["cannot fetch", "`--offline`"]);
    assert_eq!(build_as(ANN).success(), account("prod-web"));
    assert_eq!(build_as(BOB).failure(), refusal);

    workspace.record_git();
    assert_eq!(build_as(ANN).success(), account("prod-web"));
    assert_eq!(workspace.fetches(), 0);
    workspace.write("repo.logins", "");
    assert_eq!(build_as(ANN).failure(), refusal);
}

#[test]
#[ignore = "needs git"]
fn every_submodule_must_let_the_caller_in_and_no_password_is_stored() {
    let workspace = Workspace::with_repository();
    let server = Server::start(workspace.path(""));
    let mut commit = String::new();
    for (outer, inner, base) in [("middle", "../repo", "logs/prod"), ("outer", "../middle", "logs")] {
        workspace.write(&format!("{outer}/kustomization.yaml"), format!("resources: [{base}]"));
        workspace.commit(outer);
        workspace.git(outer, &["-c", "protocol.file.allow=always", "submodule", "add", inner, "logs"]);
        commit = workspace.commit(outer);
    }
    let url = format!("{}/outer.git?ref={commit}", server.url);
    symlink("outer", workspace.path("outer.git")).unwrap();
    let build_as = |login| workspace.fetching(&["build", "--enable-helm", &with_login(&url, login)]);
    workspace.write("repo.logins", ANN);
    assert_eq!(build_as("ann:hunter2").success(), account("prod-web"));
    let found = Output::of(&mut workspace.program("grep", "-r hunter home/.cache"));
    assert_eq!((found.status, found.stdout.as_str()), (1, ""));

    workspace.record_git();
    let refusal = build_as("bob:hunter3").failure();
    assert!(refusal.contains("Authentication failed") && !refusal.contains("hunter"), "{refusal}");
    workspace.write("repo.logins", BOB);
    assert_eq!(build_as("bob:hunter3").success(), account("prod-web"));
    assert_eq!(workspace.fetches(), 0);
}

#[test]
#[ignore = "needs git"]
fn origin_annotations_leave_out_the_password() {
    let workspace = Workspace::with_repository();
    let server = Server::start(workspace.path(""));
    for rest in ["repo//prod?ref=v1", "repo/base/account.yaml"] {
        let url = format!("{}/{rest}", server.url);
        let build = |url: &str| {
            workspace.build_app(&format!(
                "resources: ['{url}']\nbuildMetadata: [originAnnotations, transformerAnnotations]"
            ))
        };
        let (with, without) = (build(&with_login(&url, "ann:hunter2")), build(&url));
        assert_holds(&with.stderr, &["warning[leaked-login]", "app/kustomization.yaml:1"]);
        assert!(!with.stderr.contains("hunter") && without.stderr.is_empty(), "{with:?} {without:?}");
        assert_eq!(with.success(), without.success());
    }
}

#[test]
#[ignore = "needs git"]
fn an_entry_cannot_be_named_by_its_path() {
    let workspace = Workspace::with_repository();
    let commit = workspace.git("repo", &["rev-parse", "HEAD"]);
    workspace.fetching(&["build", &workspace.url(&format!("?ref={}", commit.trim()))]).success();
    let entry = &workspace.cached()[0];
    symlink(workspace.path(entry), workspace.path("link")).unwrap();
    for text in [
        format!("resources: ['../{entry}/base']"),
        format!("resources: ['../{entry}/bsae']"),
        "components: [../link/team]".to_owned(),
        "{helmGlobals: {chartHome: ../link}, helmCharts: [name: base]}".to_owned(),
    ] {
        workspace.write("app/kustomization.yaml", text);
        workspace.script("bin/helm", "echo v3.19.0");
        let error = workspace.fetching(&["build", "app", "--enable-helm", "--no-cache"]).failure();
        assert_holds(&error, &["leads into the cache"]);
    }
    let by_url = format!("file://{}//base", workspace.path(entry).display());
    assert_holds(&workspace.fetching(&["build", &by_url]).failure(), &["cannot fetch"]);
}
