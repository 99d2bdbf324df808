//! A git that never ends, and signals.

use std::os::unix::process::ExitStatusExt;

use super::server::Server;
use crate::programs::assert_holds;
use crate::support::Workspace;

#[test]
fn a_fetch_is_stopped_at_its_timeout() {
    let workspace = Workspace::new("");
    workspace.fake_git(r#"case "$*" in *fetch*) echo $$ > "$log"; exec sleep 600;; esac"#);
    let error = workspace.build_app("resources: ['file:///repo//base?timeout=2']").failure();
    assert_holds(&error, &["`git fetch` took longer than 2s", "app/kustomization.yaml:1:13"]);
    assert!(!is_running(&workspace));
}

#[test]
#[ignore = "needs git"]
fn a_silent_server_is_asked_once() {
    let workspace = Workspace::new("");
    let server = Server::start(workspace.path(""));
    let error =
        workspace.build_app(&format!("resources: ['{}/silent/repo//base?timeout=2']", server.url)).failure();
    assert_holds(&error, &["`git fetch` took longer than 2s"]);
    assert_eq!(server.requests().len(), 1);
}

#[test]
fn a_signal_stops_git_and_leaves_nothing() {
    let pinned = format!("file:///repo?ref={}", "a".repeat(40));
    for (name, number, url) in [("INT", 2, "file:///repo"), ("TERM", 15, &pinned), ("HUP", 1, "file:///repo")]
    {
        // A shell has its background jobs ignore an interrupt, and krustomize rightly keeps to that.
        if is_ignored(name) {
            continue;
        }
        let workspace = Workspace::new("");
        workspace.fake_git(&format!(r#"touch file; echo $$ > "$log"; kill -{name} $PPID; exec sleep 600"#));
        assert_eq!(workspace.isolated(&["build", url]).output().unwrap().status.signal(), Some(number));
        workspace.assert_tidy();
        assert!(!is_running(&workspace));
    }
}

/// Whether the process whose id is in the log is still there.
fn is_running(workspace: &Workspace) -> bool {
    let probe = format!("kill -0 {}", workspace.read("log"));
    std::process::Command::new("sh").args(["-c", &probe]).output().expect("sh runs").status.success()
}

/// Whether the programs that this test starts inherit the order to ignore `signal`.
fn is_ignored(signal: &str) -> bool {
    let probe = format!("kill -{signal} $$");
    std::process::Command::new("sh").args(["-c", &probe]).output().expect("sh runs").status.success()
}
