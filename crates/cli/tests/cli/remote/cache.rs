//! The cache of commits, and `--offline`.

use std::fs;
use std::os::unix::fs::{PermissionsExt, symlink};
use std::process::Stdio;

use super::{CACHE, account};
use crate::programs::assert_holds;
use crate::support::{Output, Workspace};

fn pinned() -> (Workspace, String) {
    let workspace = Workspace::with_repository();
    let url = workspace.url(&format!("//prod?ref={}", workspace.git("repo", &["rev-parse", "HEAD"]).trim()));
    workspace.record_git();
    (workspace, url)
}

#[test]
#[ignore = "needs git"]
fn a_commit_is_fetched_once_and_offline_needs_neither_git_nor_the_repository() {
    let (workspace, url) = pinned();
    assert_holds(&workspace.fetching(&["build", "--offline", &url]).failure(), &["not in the cache"]);
    for _ in 0..2 {
        assert_eq!(workspace.fetching(&["build", &url]).success(), account("prod-web"));
    }
    assert_eq!(workspace.fetches(), 1);
    workspace.fetching(&["build", "--no-cache", &url]).success();
    assert_eq!(workspace.fetches(), 2);
    fs::remove_dir_all(workspace.path("repo")).unwrap();
    workspace.write("log", "");
    assert_eq!(workspace.fetching(&["build", "--offline", &url]).success(), account("prod-web"));
    assert_eq!(workspace.read("log"), "");
    let mut with_helm = workspace.isolated(&["build", "--offline", "--enable-helm", &url]);
    assert_eq!(Output::of(with_helm.env("PATH", workspace.path("nothing"))).success(), account("prod-web"));
}

#[test]
#[ignore = "needs git"]
fn a_damaged_entry_is_fetched_again_and_offline_is_refused() {
    let (workspace, url) = pinned();
    workspace.fetching(&["build", &url]).success();
    let entry = workspace.path(&workspace.cached()[0]);
    let at = |path: &str| entry.join(path);
    let file = at("base/account.yaml");
    let damages: [&dyn Fn() -> std::io::Result<()>; 11] = [
        &|| fs::write(&file, ""),
        &|| {
            let (time, text) = (fs::metadata(&file)?.modified()?, fs::read_to_string(&file)?);
            fs::write(&file, text.replace("web", "wob"))?;
            fs::File::open(&file)?.set_modified(time)
        },
        &|| fs::remove_file(&file),
        &|| fs::write(at("base/more.yaml"), ""),
        &|| fs::set_permissions(&file, fs::Permissions::from_mode(0o755)),
        &|| fs::remove_file(&file).and_then(|()| symlink("kustomization.yaml", &file)),
        &|| fs::write(at(".git/HEAD"), ""),
        &|| fs::write(at(".git/repository.tar"), ""),
        &|| fs::write(at(".git/record.json"), "{"),
        &|| fs::remove_file(at(".git/record.json")),
        &|| fs::remove_dir_all(at(".git")),
    ];
    for (number, damage) in damages.iter().enumerate() {
        damage().unwrap();
        assert_holds(&workspace.fetching(&["build", "--offline", &url]).failure(), &["is damaged"]);
        assert_eq!(workspace.fetching(&["build", &url]).success(), account("prod-web"));
        assert_eq!(workspace.fetches(), number + 2);
        assert_eq!(workspace.fetching(&["build", "--offline", &url]).success(), account("prod-web"));
    }
}

#[test]
#[ignore = "needs git"]
fn a_copy_of_the_cache_is_as_good() {
    let (workspace, url) = pinned();
    workspace.fetching(&["build", &url]).success();
    Output::of(&mut workspace.program("cp", "-R home/.cache/krustomize restored")).success();
    let built = workspace.fetching(&["build", "--offline", "--cache-dir", "restored", &url]);
    assert_eq!(built.success(), account("prod-web"));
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
