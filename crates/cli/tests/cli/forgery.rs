//! Users' text stays text: no name, key, value or path can start a line, or command a terminal or a CI runner.

use serde_json::Value;

use crate::support::{Output, Workspace};

const FORGERIES: [&str; 3] = [
    "x\n::error::forged\nforged",
    "::error::forged ##[error]forged ##vso[task.complete]",
    "x\r\x1b[2J\u{9b}2J\u{7f}\u{85}\u{2028}\u{202e}forged",
];

/// `old` and the directory `text` build, and each of the others has a warning or an error.
fn tree(text: &str) -> Workspace {
    let workspace = Workspace::new("\n-- old/kustomization.yaml\nconfigMapGenerator: [{name: a}]");
    let escaped: String = text.chars().map(|c| format!("\\u{:04x}", u32::from(c))).collect();
    let write = |path: &str, yaml: &str| {
        workspace.write(&format!("{text}{path}"), yaml.replace('@', &escaped));
    };
    write("/kustomization.yaml", r#"{resources: ["@.yaml"], images: [{name: "@", newTag: a}]}"#);
    write(
        &format!("/{text}.yaml"),
        r#"{apiVersion: "@/v1", kind: "@", metadata: {name: "@"}, "@": "@", text: "@\nb\n"}
---
{apiVersion: v1, kind: Service, metadata: {name: "@"}, spec: {"@": a}}"#,
    );
    write("-field/kustomization.yaml", r#""@": a"#);
    write("-file/kustomization.yaml", r#"resources: ["@"]"#);
    write("-patch/kustomization.yaml", r#"{resources: ["../@"], patches: [path: patch.yaml]}"#);
    write("-patch/patch.yaml", r#"{apiVersion: v1, kind: Service, metadata: {name: "@x"}}"#);
    write("-excerpt/kustomization.yaml", "nope: a # ##[error]forged \u{202e}");
    workspace
}

#[track_caller]
fn assert_inert(output: &str, context: &str) {
    let acts = |c: char| c.is_control() && c != '\n' || matches!(c, '\u{2028}' | '\u{202e}');
    assert!(
        !output.contains(acts) && !output.contains("##[") && !output.contains("##vso["),
        "{context}: {output:?}"
    );
    for line in output.lines().map(str::trim_start) {
        assert!(!line.starts_with("::error::forged"), "{context}: {output}");
    }
}

#[test]
fn no_command_prints_a_forgery_in_any_format() {
    for text in FORGERIES {
        let workspace = tree(text);
        let mut commands: Vec<String> = Vec::new();
        for format in ["human", "github", "json"] {
            for command in ["build -r -o out", "build @ --strict", "build @ -o @.out", "check -v", "deps"] {
                commands.push(format!("{command} --message-format {format}"));
            }
        }
        commands
            .extend(["terminal", "markdown", "unified", "json"].map(|f| format!("diff old @ --format {f}")));
        commands.extend(["tree", "dot", "mermaid", "json"].map(|format| format!("deps --format {format}")));
        for question in ["@", "@ Service", "@ Service spec"] {
            commands.extend(["text", "json"].map(|format| format!("explain {question} --format {format}")));
        }
        let others = [
            "check --format json",
            "cfg count @",
            "cfg tree @ --field text",
            "localize @ @.copy",
            "deps --@",
        ];
        commands.extend(others.map(String::from));
        for command in commands {
            let args = command.split(' ').map(|word| word.replace('@', text));
            let Output { stdout, stderr, .. } = Output::of(workspace.command().args(args));
            let output = stdout + &stderr;
            assert!(output.contains("forged"), "{command}: {output}");
            assert_inert(&output, &command);
        }
    }
}

#[test]
fn a_line_break_in_a_message_is_spelt_out() {
    let workspace = tree(FORGERIES[0]);
    for args in [&["build", "-r"][..], &["check"]] {
        let Output { stdout, stderr, .. } = workspace.run(args);
        let output = stdout + &stderr;
        assert!(output.contains(r"unknown field `x\n::error::forged\nforged`"), "{output}");
        assert!(output.lines().all(|line| !line.trim_start().starts_with("forged")), "{output}");
    }
}

#[test]
fn json_still_holds_the_text_itself() {
    for text in FORGERIES {
        let report: Value =
            serde_json::from_str(&tree(text).run(&["deps", text, "--format", "json"]).success()).unwrap();
        assert_eq!(report["roots"][0], text);
    }
}

#[test]
fn an_unchanged_line_of_a_diff_is_no_command() {
    let workspace = Workspace::new("");
    for side in ["a", "b"] {
        workspace
            .write(&format!("{side}/kustomization.yaml"), "configMapGenerator: [{name: a, files: [log]}]");
        workspace.write(&format!("{side}/log"), format!("::error::forged\n{side}\n"));
    }
    for format in ["terminal", "markdown", "unified"] {
        let output = workspace.run(&["diff", "a", "b", "--format", format]).stdout;
        assert!(output.contains(r"\u{3a}:error::forged"), "{output}");
        assert_inert(&output, format);
    }
}
