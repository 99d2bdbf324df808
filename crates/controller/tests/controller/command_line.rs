//! What the controller says when it cannot start.

use std::process::Command;

/// With no cluster anywhere in its environment.
fn refusal(flag: &str) -> String {
    let empty = tempfile::tempdir().expect("a directory");
    let mut command = Command::new(env!("CARGO_BIN_EXE_krustomize-controller"));
    let output = command
        .env_clear()
        .env("KUBECONFIG", empty.path().join("absent"))
        .arg(flag)
        .output()
        .expect("it runs");
    assert!(!output.status.success());
    String::from_utf8_lossy(&output.stderr).into_owned()
}

#[test]
fn it_names_what_keeps_it_from_starting() {
    for (flag, part) in [
        ("--log-encoding=console", "ERROR there is no cluster"),
        ("--log-encoding=json", "\"msg\":\"there is no cluster"),
        ("--insecure-kubeconfig-exec", "`--insecure-kubeconfig-exec` is not supported"),
        ("--requeue-dependency=soon", "`soon` is not a duration"),
        ("--concurrent=0", "invalid value '0'"),
    ] {
        let said = refusal(flag);
        assert!(said.contains(part), "{said}");
    }
}
