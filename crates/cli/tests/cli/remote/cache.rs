//! The cache of commits, and `--offline`.

use std::fs;
use std::process::Stdio;

use super::account;
use crate::programs::assert_holds;
use crate::support::Workspace;

const CACHE: &str = "home/.cache/krustomize/git-v1";

fn pinned() -> (Workspace, String) {
    let workspace = Workspace::with_repository();
    let url = workspace.url(&format!("//prod?ref={}", workspace.git("repo", &["rev-parse", "HEAD"]).trim()));
    workspace.record_git();
    (workspace, url)
}

#[test]
#[ignore = "needs git"]
fn a_commit_is_fetched_once_and_then_needs_neither_git_nor_the_repository() {
    let (workspace, url) = pinned();
    assert_holds(&workspace.fetching(&["build", "--offline", &url]).failure(), &["not in the cache"]);
    assert_eq!(workspace.fetching(&["build", &url]).success(), account("prod-web"));
    fs::remove_dir_all(workspace.path("repo")).unwrap();
    workspace.write("log", "");
    assert_eq!(workspace.fetching(&["build", &url]).success(), account("prod-web"));
    assert_eq!(workspace.fetching(&["build", "--offline", &url]).success(), account("prod-web"));
    assert_eq!(workspace.read("log"), "");
    assert_holds(&workspace.fetching(&["build", "--no-cache", &url]).failure(), &["cannot fetch"]);
}

#[test]
#[ignore = "needs git"]
fn a_tag_is_never_cached() {
    let (workspace, url) = (Workspace::with_repository(), "//base?ref=v1");
    workspace.fetching(&["build", &workspace.url(url)]).success();
    assert_holds(
        &workspace.fetching(&["build", "--offline", &workspace.url(url)]).failure(),
        &["full commit id"],
    );
    assert!(!workspace.path(CACHE).exists());
}

#[test]
#[ignore = "needs git"]
fn runs_at_the_same_time_leave_one_whole_entry() {
    let (workspace, url) = pinned();
    let start = |_| workspace.isolated(&["build", &url]).stdout(Stdio::piped()).spawn().unwrap();
    for run in [(); 6].map(start) {
        assert_eq!(run.wait_with_output().unwrap().stdout, account("prod-web").as_bytes());
    }
    let names = workspace.names_in(CACHE);
    assert_eq!(names.len(), 2, "{names:?}");
    assert_eq!(workspace.names_in(&format!("{CACHE}/{}/.git", names[0])), ["HEAD"]);
    assert_eq!(workspace.fetching(&["build", "--offline", &url]).success(), account("prod-web"));
}

#[test]
#[ignore = "needs git"]
fn a_killed_run_leaves_no_entry_and_its_remains_are_swept() {
    let (workspace, url) = pinned();
    workspace.fake_git(r#"git "$@"; case "$*" in *checkout*) rm -r base; kill -KILL $PPID;; esac"#);
    assert_eq!(workspace.isolated(&["build", &url]).status().unwrap().code(), None);
    assert_eq!(workspace.names_in(CACHE), ["staging"]);
    let [remains] = &workspace.names_in(&format!("{CACHE}/staging"))[..] else {
        panic!("one checkout was staged")
    };
    let remains = fs::File::open(workspace.path(&format!("{CACHE}/staging/{remains}"))).unwrap();
    remains.set_modified(std::time::UNIX_EPOCH).unwrap();
    workspace.record_git();
    assert_eq!(workspace.fetching(&["build", &url]).success(), account("prod-web"));
}

#[test]
#[ignore = "needs git"]
fn a_cache_that_cannot_be_made_is_done_without() {
    let (workspace, url) = pinned();
    assert_eq!(
        workspace.fetching(&["build", "--cache-dir", "log/cache", &url]).success(),
        account("prod-web")
    );
}
