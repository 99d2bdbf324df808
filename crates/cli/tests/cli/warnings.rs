use crate::support::{Output, Workspace};

const TWO_DATES: &str = "
-- kustomization.yaml
resources: ['a,b.yaml']
-- a,b.yaml
kind: A
metadata: {name: a}
from: 2001-01-02
to: 2001-01-03
";

fn build(flags: &[&str]) -> Output {
    Workspace::new(TWO_DATES).run(&[&["build"], flags].concat())
}

#[test]
fn each_code_gets_one_short_entry_unless_verbose() {
    let expected = "\
warning[respelt-value]: kustomize prints `\"2001-01-02T00:00:00Z\"` instead of `\"2001-01-02\"` at `from`
 --> a,b.yaml:3:7
 = help: for the same result in kustomize, put the value in quotes
 = note: and 1 more; `--verbose` shows all
";
    assert_eq!(build(&[]).stderr, expected);
    assert!(build(&["--verbose"]).stderr.contains("4 | to: 2001-01-03"));
}

#[test]
fn warnings_can_be_silenced_or_made_errors() {
    for flags in [&["--quiet"][..], &["--allow", "respelt-value", "--strict"]] {
        let output = build(flags);
        assert_eq!(output.stderr, "");
        assert!(output.success().contains("from: \"2001-01-02\"\n"));
    }
    assert!(build(&["--strict"]).failure().starts_with("error[respelt-value]"));
}

#[test]
fn json_and_github_give_a_line_for_each_message() {
    let stderr = build(&["--message-format", "json"]).stderr;
    let lines: Vec<serde_json::Value> =
        stderr.lines().map(|line| serde_json::from_str(line).unwrap()).collect();
    assert_eq!(lines.len(), 2);
    assert_eq!(lines[1]["code"], "respelt-value");
    assert_eq!(lines[1]["class"], "correction");
    assert_eq!(lines[1]["place"], serde_json::json!({"path": "a,b.yaml", "line": 4, "column": 5}));

    let stderr = build(&["--message-format", "github"]).stderr;
    assert_eq!(stderr.lines().count(), 2);
    assert!(
        stderr.starts_with("::warning file=a%2Cb.yaml,line=3,col=7,title=respelt-value::kustomize prints"),
        "{stderr}"
    );
}

#[test]
fn colour_is_off_unless_asked_for_and_no_color_wins() {
    let coloured = |variables: &[(&str, &str)]| {
        Output::of(Workspace::new(TWO_DATES).command().arg("build").envs(variables.iter().copied()))
            .stderr
            .contains('\x1b')
    };
    assert!(!coloured(&[]));
    assert!(coloured(&[("CLICOLOR_FORCE", "1")]));
    assert!(!coloured(&[("CLICOLOR_FORCE", "1"), ("NO_COLOR", "1")]));
}

#[test]
fn a_file_over_the_limit_is_refused_unread() {
    let workspace = Workspace::new(TWO_DATES);
    std::fs::File::create(workspace.path("a,b.yaml")).unwrap().set_len((256 << 20) + 1).unwrap();
    assert!(workspace.run(&["build"]).failure().contains("is larger than 256 MB"));
}

#[test]
fn a_stray_literal_is_not_echoed() {
    let error = Workspace::new("")
        .run(&["edit", "add", "secret", "s", "--from-literal", "a=b", "pw=hunter2"])
        .failure();
    assert!(error.contains("pw=***") && !error.contains("hunter2"), "{error}");
}
