//! `version`, as people and programs read it.

use crate::support::Workspace;

const OURS: &str = env!("CARGO_PKG_VERSION");

fn stdout(args: &[&str]) -> String {
    Workspace::new("").run(args).success()
}

#[test]
fn kustomizes_version_leads_and_ours_follows() {
    assert_eq!(stdout(&["version"]), format!("v5.8.1 (krustomize {OURS})\n"));
    // Argo CD would read a `-` after the number as a pre-release.
    assert_eq!(stdout(&["version", "--short"]), format!("{{v5.8.1  krustomize/{OURS}   }}\n"));
    assert_eq!(stdout(&["--version"]), format!("krustomize {OURS}\n"));
}

#[cfg(unix)]
#[test]
fn a_script_that_calls_kustomize_gets_the_bare_version() {
    let workspace = Workspace::new("");
    for name in ["kustomize", "kustomize-v5.8.1"] {
        assert_eq!(workspace.run_as(name, &["version"]).success(), "v5.8.1\n");
        assert_eq!(workspace.run_as(name, &["--version"]).success(), format!("krustomize {OURS}\n"));
    }
}

#[test]
fn json_and_yaml_have_kustomizes_fields() {
    let json: serde_json::Value = serde_json::from_str(&stdout(&["version", "-o", "json"])).expect("JSON");
    assert_eq!(json["version"], "v5.8.1");
    assert_eq!(json["krustomizeVersion"], OURS);
    if cfg!(all(target_os = "linux", target_arch = "x86_64")) {
        assert_eq!([&json["goOs"], &json["goArch"]], ["linux", "amd64"]);
    }
    let expected = ["version", "gitCommit", "buildDate", "goOs", "goArch", "goVersion", "krustomizeVersion"]
        .map(|key| format!("{key}: {}\n", json[key].as_str().expect("a string")));
    assert_eq!(stdout(&["version", "--output=yaml"]), expected.concat());
}

#[test]
fn a_form_that_does_not_exist_is_refused() {
    let workspace = Workspace::new("");
    assert!(workspace.run(&["version", "-o", "xml"]).failure().contains("json, yaml"));
    assert!(workspace.run(&["version", "--short", "-o", "json"]).failure().contains("cannot be used with"));
}
