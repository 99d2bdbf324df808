//! Entries that version 0.1 has left in the cache.

use std::fs;

use super::functions::{BUILD, add_function};
use super::{CACHE, account};
use crate::programs::assert_holds;
use crate::support::{Output, Workspace};

const REPOSITORY: &str = "https://config.test/shop/config";

/// What version 0.1 named its entry for the commit [`COMMIT`] of [`REPOSITORY`].
const ENTRY: &str = "d62327d5d1787f098a4d363b8a7d7e62617a9a67-3e87b148a664e5aa04a5b4afab77d6f5";
const COMMIT: &str = "d62327d5d1787f098a4d363b8a7d7e62617a9a67";

/// A workspace with that commit in `repo`, which git takes for the repository, and in the cache.
fn with_old_entry() -> Workspace {
    let workspace = Workspace::new("\n-- repo/base/kustomization.yaml\nresources: [account.yaml]");
    workspace.write("repo/base/account.yaml", account("web"));
    add_function(&workspace, &[("commit", "git rev-parse HEAD")]);
    workspace
        .write("home/.gitconfig", format!("[url \"{}\"]\ninsteadOf = {REPOSITORY}\n", workspace.url("")));
    workspace.write(&format!("{CACHE}/{ENTRY}/.git/HEAD"), format!("{COMMIT}\n"));
    Output::of(&mut workspace.program("cp", &format!("-R repo/. {CACHE}/{ENTRY}"))).success();
    workspace
}

/// Makes the commit, whose id depends on its time.
fn serve(workspace: &Workspace) {
    let time = "'1767225600 +0000'";
    workspace.fake_git(&format!("GIT_AUTHOR_DATE={time} GIT_COMMITTER_DATE={time} exec git \"$@\""));
    assert_eq!(workspace.commit("repo"), COMMIT);
    workspace.record_git();
}

fn build(workspace: &Workspace, flags: &[&str], directory: &str) -> Output {
    workspace.fetching(&[&BUILD[..], flags, &[&format!("{REPOSITORY}//{directory}?ref={COMMIT}")]].concat())
}

#[test]
fn it_opens_offline_and_from_then_on_is_verified() {
    let workspace = with_old_entry();
    workspace.fake_git("exit 1");
    assert_holds(&workspace.fetching(&["cache"]).success(), &[COMMIT, "1 commit"]);
    for _ in 0..2 {
        let built = workspace.fetching(&["build", "--offline", &format!("{REPOSITORY}//base?ref={COMMIT}")]);
        assert_eq!(built.success(), account("web"));
    }
    assert_holds(&workspace.fetching(&["cache"]).success(), &[REPOSITORY]);
    workspace.write(&format!("{CACHE}/{ENTRY}/base/account.yaml"), "");
    assert_holds(&build(&workspace, &["--offline"], "base").failure(), &["is damaged"]);
}

#[test]
#[ignore = "needs git"]
fn offline_a_function_learns_its_commit() {
    assert_holds(&build(&with_old_entry(), &["--offline"], "stamp").success(), &[COMMIT]);
}

#[test]
#[ignore = "needs git"]
fn online_it_is_replaced_once_since_it_may_be_damaged() {
    let workspace = with_old_entry();
    serve(&workspace);
    workspace.write(&format!("{CACHE}/{ENTRY}/base/account.yaml"), "");
    for flags in [&[][..], &[], &["--offline"]] {
        assert_eq!(build(&workspace, flags, "base").success(), account("web"));
    }
    assert_eq!(workspace.fetches(), 1);
    assert_eq!(workspace.cached(), [format!("{CACHE}/{ENTRY}")]);
}

#[test]
#[ignore = "needs git"]
fn it_outlasts_its_commit_on_the_server_but_not_the_callers_access() {
    let workspace = with_old_entry();
    workspace.write("repo/rewritten", "");
    workspace.commit("repo");
    assert_eq!(build(&workspace, &[], "base").success(), account("web"));
    fs::remove_dir_all(workspace.path("repo")).unwrap();
    assert_holds(&build(&workspace, &[], "base").failure(), &["cannot fetch"]);
    assert_eq!(build(&workspace, &["--offline"], "base").success(), account("web"));
}
