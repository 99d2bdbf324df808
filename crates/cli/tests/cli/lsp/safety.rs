//! What the server must never do: show a secret, run a program, fetch, or end.

use std::net::TcpListener;
use std::os::unix::fs::PermissionsExt;

use proptest::prelude::*;
use proptest::test_runner::{RngSeed, TestRunner};
use serde_json::{Value, json};

use super::SHOP;
use super::actions::{content, show};
use super::client::Editor;
use crate::support::Workspace;

/// Asks everything that can be asked at a position.
fn ask_all(editor: &mut Editor, path: &str, line: usize, character: usize) {
    let position = json!({ "line": line, "character": character });
    let params = json!({
        "textDocument": { "uri": editor.uri(path) },
        "position": position,
        "range": { "start": { "line": line, "character": 0 }, "end": position },
        "context": { "diagnostics": [] },
    });
    for method in ["hover", "definition", "references", "completion", "inlayHint"] {
        editor.request(&format!("textDocument/{method}"), params.clone());
    }
    for action in editor.request("textDocument/codeAction", params).as_array().into_iter().flatten() {
        if action["kind"] == "refactor" {
            editor.request("workspace/executeCommand", action["command"].clone());
        }
    }
}

#[test]
fn no_answer_shows_a_secret() {
    let files = Workspace::new(SHOP);
    let secret =
        "---\napiVersion: v1\nkind: Secret\nmetadata: {name: plain}\nstringData:\n  token: plaincanary\n";
    files.write("base/web.yaml", files.read("base/web.yaml") + secret);
    let copy = "replacements:\n- source: {kind: Secret, name: plain, fieldPath: stringData.token}\n  targets:
  - select: {kind: Deployment}\n    fieldPaths: [spec.template.spec.containers.0.args.0, spec.template.spec.containers.0.image]\n";
    files.write("base/kustomization.yaml", files.read("base/kustomization.yaml") + copy);
    let patches =
        "---\napiVersion: v1\nkind: Secret\nmetadata: {name: plain}\nstringData:\n  token: othercanary\n";
    let pod =
        "  template:\n    spec:\n      containers:\n      - name: app\n        image: a\n        args: [a]\n";
    files.write("prod/scale.yaml", files.read("prod/scale.yaml") + pod + patches);
    let mut editor = Editor::with(files, |_| {});
    for path in ["base/web.yaml", "base/kustomization.yaml", "prod/scale.yaml", "prod/kustomization.yaml"] {
        for (number, line) in editor.text(path).lines().enumerate() {
            ask_all(&mut editor, path, number, line.len() - line.trim_start().len() + 1);
            ask_all(&mut editor, path, number, line.len());
        }
    }
    let uri = show(&mut editor, "Show the output of dev");
    assert!(content(&mut editor, &uri).contains("token: <secret>"));
    for message in editor.received.iter().map(Value::to_string) {
        assert!(!message.contains("canary") && !message.contains("aHVudGVy"), "{message}");
    }
}

#[test]
fn it_runs_and_fetches_only_what_its_flags_allow() {
    let server = TcpListener::bind("127.0.0.1:0").unwrap();
    server.set_nonblocking(true).unwrap();
    let files = || {
        let url = format!("http://{}/a.yaml", server.local_addr().unwrap());
        let files = Workspace::new(&format!(
            "\n-- chart/kustomization.yaml\nhelmCharts: [{{name: a}}]\n-- chart/charts/a/Chart.yaml\nname: a
-- remote/kustomization.yaml\nresources: [{url}]\n-- bin/helm\n#!/bin/sh\ntouch \"$0.ran\"; exit 1"
        ));
        std::fs::set_permissions(files.path("bin/helm"), PermissionsExt::from_mode(0o755)).unwrap();
        let helm = files.path("bin/helm");
        (files, helm)
    };

    let (workspace, helm) = files();
    let mut editor = Editor::with(workspace, |command| {
        command.arg("--helm-command").arg(&helm).env("KRUSTOMIZE_ENABLE_HELM", "true");
    });
    let findings = editor.findings();
    assert!(
        findings.len() == 2 && findings.iter().all(|one| one.contains(": not checked: ")),
        "{findings:?}"
    );
    assert!(editor.diagnostics("remote/kustomization.yaml")[0]["message"].to_string().contains("`--fetch`"));
    assert!(!helm.with_extension("ran").exists() && server.accept().is_err());

    let (workspace, helm) = files();
    let mut editor = Editor::with(workspace, |command| {
        command.arg("--helm-command").arg(&helm).args(["--enable-helm", "--fetch"]).env("NO_PROXY", "*");
    });
    server.set_nonblocking(false).unwrap();
    drop((server.accept().unwrap(), server));
    editor.findings();
    assert!(helm.with_extension("ran").exists());
}

#[test]
fn no_message_ends_the_server() {
    let mut editor = Editor::new(SHOP);
    for garbage in [
        &b"hello\r\n\r\n"[..],
        b"Content-Length: x\r\n\r\n",
        b"Content-Length: 3\r\n\r\n\xff{[",
        b"Content-Length: 2\r\n\r\n[]",
    ] {
        editor.write(garbage);
    }
    editor.notify("textDocument/didChange", json!({ "textDocument": 1 }));
    editor.notify(
        "textDocument/didOpen",
        json!({ "textDocument": { "uri": "untitled:1", "languageId": "yaml", "version": 1, "text": "a" } }),
    );
    assert_eq!(editor.try_request("textDocument/hover", json!([]))["error"]["code"], -32602);
    assert_eq!(editor.try_request("no/such", json!({}))["error"]["code"], -32601);
    for text in [
        String::new(),
        "[".repeat(100_000),
        "- ".repeat(999) + "a",
        "a: &a [*a]".to_owned(),
        "\0\u{feff}\r".to_owned(),
    ] {
        for path in ["prod/scale.yaml", "prod/kustomization.yaml"] {
            editor.set(path, &text);
            ask_all(&mut editor, path, 0, 1998);
            ask_all(&mut editor, path, u32::MAX as usize, u32::MAX as usize);
        }
    }
    editor.request("shutdown", Value::Null);
    assert!(editor.received.iter().all(|message| !message.to_string().contains("bug")));
    assert_eq!(editor.exit(), Some(0));
    assert_eq!(Editor::new(SHOP).exit(), Some(1));
}

#[test]
fn any_edit_can_be_asked_about_and_undone() {
    let paths = [
        "base/web.yaml",
        "base/kustomization.yaml",
        "prod/scale.yaml",
        "prod/kustomization.yaml",
        "dev/kustomization.yaml",
    ];
    let typed = prop::sample::select(
        &[
            "", "\n", "é😀", ": ", "- ", "[", "{", "\"", " #", "\r\n", "&a ", "*a", "|\n", "${", "/",
            "\n---\n", "\t",
        ][..],
    );
    let edits = (prop::sample::select(paths.to_vec()), any::<prop::sample::Index>(), 0..12_usize, typed);
    let editor = std::cell::RefCell::new(Editor::new(SHOP));
    let config = ProptestConfig {
        cases: 150,
        rng_seed: RngSeed::Fixed(1),
        failure_persistence: None,
        ..ProptestConfig::default()
    };
    let result = TestRunner::new(config).run(&edits, |(path, at, deleted, typed)| {
        let editor = &mut *editor.borrow_mut();
        let old = editor.files.read(path);
        let at = at.index(old.len());
        editor.set(path, &[&old[..at], typed, &old[old.len().min(at + deleted)..]].concat());
        let column = old[..at].rsplit('\n').next().unwrap_or_default().len();
        ask_all(editor, path, old[..at].matches('\n').count(), column + 1);
        editor.set(path, &old);
        // What a pause has found about the broken text stays until the next pause.
        let findings = editor.findings();
        prop_assert!(findings.iter().all(|one| one.contains("include")), "{findings:?}");
        prop_assert!(editor.received.drain(..).all(|message| !message.to_string().contains("a bug")));
        Ok(())
    });
    result.unwrap();
}
