//! The cache's size limit, and `krustomize cache`.

use std::fs::File;
use std::io::Write;
use std::process::Stdio;
use std::time::{Duration, SystemTime};

use super::{CACHE, account};
use crate::programs::assert_holds;
use crate::support::{Output, Workspace};

/// Room for two of the commits of [`commits`], and not for three.
const TWO: &str = "2.8MB";

/// Makes commits that take about 1.1 MB each in the cache.
fn commits<const N: usize>(workspace: &Workspace) -> [String; N] {
    std::array::from_fn(|number| {
        workspace.write("repo/ballast", number.to_string().repeat(1_000_000));
        workspace.commit("repo")
    })
}

fn build(workspace: &Workspace, commit: &str, flags: &[&str]) {
    let url = workspace.url(&format!("//base?ref={commit}"));
    assert_eq!(workspace.fetching(&[&["build", &url], flags].concat()).success(), account("web"));
}

/// The cached commits, starting with the one that was used last.
fn listed(workspace: &Workspace) -> Vec<String> {
    let list = workspace.fetching(&["cache"]).success();
    list.lines().filter_map(|line| Some(line.split_once('@')?.1.to_owned())).collect()
}

fn last_used_days_ago(workspace: &Workspace, commit: &str, days: u64) {
    let entry = workspace.cached().into_iter().find(|entry| entry.contains(commit)).expect("it is cached");
    let time = SystemTime::now() - Duration::from_secs(days * 24 * 60 * 60 + 60);
    let head = File::open(workspace.path(&format!("{entry}/.git/HEAD")));
    head.and_then(|head| head.set_modified(time)).expect("the time can be set");
}

#[test]
#[ignore = "needs git"]
fn the_commit_that_has_gone_unused_the_longest_makes_room() {
    let workspace = Workspace::with_repository();
    let [first, second, third, fourth] = commits(&workspace);
    for (commit, days) in [(&first, 9), (&second, 5)] {
        build(&workspace, commit, &["--cache-max-size", TWO]);
        last_used_days_ago(&workspace, commit, days);
    }
    build(&workspace, &first, &["--offline", "--cache-max-size", "0"]);
    build(&workspace, &third, &["--cache-max-size", TWO]);
    assert_eq!(listed(&workspace), [third.as_str(), &first]);

    // One that cannot fit is not stored, and the rest is trimmed.
    let mut too_large = workspace.isolated(&["build", &workspace.url(&format!("//base?ref={fourth}"))]);
    assert_eq!(Output::of(too_large.env("KRUSTOMIZE_CACHE_MAX_SIZE", "1MB")).success(), account("web"));
    workspace.assert_tidy();
    assert_eq!(listed(&workspace), [""; 0]);
}

#[test]
#[ignore = "needs git"]
fn the_command_lists_trims_and_cleans() {
    let workspace = Workspace::with_repository();
    let [old, new] = commits(&workspace);
    build(&workspace, &old, &[]);
    build(&workspace, &new, &[]);
    last_used_days_ago(&workspace, &old, 3);
    workspace.write(&format!("{CACHE}/my-notes/file"), "");
    // The tenths of a size depend on the file system.
    let cache = |args: &[&str]| {
        let text = workspace.fetching(&[&["cache"], args].concat()).success();
        (0..10).fold(text, |text, tenth| text.replace(&format!(".{tenth} MB"), ".x MB"))
    };
    let (url, root) = (workspace.url(""), workspace.path(CACHE));
    let expected = format!(
        "\
SIZE      LAST USED      COMMIT
1.x MB    today          {url}@{new}
1.x MB    3 days ago     {url}@{old}
2 commits (2.x MB) in {}. The limit is 2.0 GB.
",
        root.display()
    );
    assert_eq!(cache(&[]), expected);
    assert_eq!(cache(&["trim"]), "Removed 0 commits (0 B).\n");
    assert_eq!(cache(&["trim", "--cache-max-size", "2MB"]), "Removed 1 commit (1.x MB).\n");
    assert_eq!(listed(&workspace), [new]);
    assert_eq!(cache(&["clean"]), "Removed 1 commit (1.x MB).\n");
    assert_eq!(workspace.names_in(CACHE), ["my-notes", "staging"]);
}

#[test]
#[ignore = "needs git"]
fn a_commit_that_a_build_is_reading_stays() {
    let workspace = Workspace::with_repository();
    let commit = workspace.git("repo", &["rev-parse", "HEAD"]);
    // The server holds the second entry back, so the build stops with the first one open.
    let listener = std::net::TcpListener::bind("127.0.0.1:0").unwrap();
    let (base, address) =
        (workspace.url(&format!("//base?ref={}", commit.trim())), listener.local_addr().unwrap());
    let generator = format!("{{name: late, envs: ['http://{address}/late.env']}}");
    workspace
        .write("kustomization.yaml", format!("resources: ['{base}']\nconfigMapGenerator: [{generator}]"));
    let run = workspace.isolated(&["build"]).stdout(Stdio::piped()).spawn().unwrap();
    let (mut request, _) = listener.accept().unwrap();

    let cleaned = Output::of(&mut workspace.isolated(&["cache", "clean"])).success();
    assert_holds(&cleaned, &["Removed 0 commits", "Kept 1 commit"]);
    request.write_all(b"HTTP/1.1 200 OK\r\nContent-Length: 0\r\n\r\n").unwrap();
    assert!(run.wait_with_output().unwrap().status.success());
    assert_holds(&workspace.fetching(&["cache", "clean"]).success(), &["Removed 1 commit"]);
}

#[test]
fn an_absent_cache_is_empty_and_is_not_made() {
    let workspace = Workspace::new("");
    assert_holds(&workspace.fetching(&["cache"]).success(), &["0 commits (0 B) in"]);
    assert_eq!(workspace.fetching(&["cache", "clean"]).success(), "Removed 0 commits (0 B).\n");
    assert!(!workspace.path("home").exists());
    assert_holds(&workspace.fetching(&["cache", "--cache-max-size", "big"]).failure(), &["such as 500MB"]);
}
