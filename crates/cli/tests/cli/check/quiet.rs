//! What keeps `check` quiet enough to gate on.

use serde_json::{Value, json};

use super::{MANIFEST, SHOP, briefs, patched, transcript};
use crate::diff::{commit, git, repository};
use crate::support::Workspace;

#[test]
fn a_comment_allows_one_place() {
    for spec in [
        "replcas: 3 # krustomize: allow unknown-field",
        "replcas: 3 #krustomize:allow unknown-field: the next release has it",
        "# krustomize: allow unknown-field\n  # Our fork has it.\n  replcas: 3",
    ] {
        let workspace = patched(&format!("{spec}\n  puased: true"));
        let found = briefs(&workspace, "check");
        assert!(matches!(&found[..], [one] if one.ends_with("unknown field `puased`")), "{spec}: {found:?}");
    }
}

#[test]
fn a_comment_silences_a_build_too_but_never_mends_one() {
    let workspace = Workspace::new(SHOP);
    workspace.write("prod/kustomization.yaml", "bases: [../base] # krustomize: allow deprecated\n");
    assert_eq!(workspace.run(&["build", "--strict", "prod"]).stderr, "");
    workspace.write("prod/kustomization.yaml", "resources: [gone.yaml] # krustomize: allow unmatched\n");
    assert!(transcript(&workspace, "check").ends_with("1 error.\n[1]"));
}

#[test]
fn a_comment_that_allows_nothing_is_reported() {
    let workspace = patched(
        "replcas: 3 # krustomize: allow unknown-field, wrong-type\n  paused: true # krustomize: allow wrong-tpye",
    );
    let expected = [
        "prod/patch.yaml:6 unused-allow: there is no `wrong-type` here to allow",
        "prod/patch.yaml:7 unused-allow: there is no code `wrong-tpye`",
    ];
    assert_eq!(briefs(&workspace, "check"), expected);
    assert_eq!(briefs(&workspace, "check staging"), [""; 0]);

    // With a schema there might be something to allow.
    let workspace = Workspace::new("\n-- kustomization.yaml\nresources: [a.yaml]");
    workspace.write(
        "a.yaml",
        "apiVersion: a.io/v1\nkind: A\nmetadata: {name: a}\nb: 1 # krustomize: allow wrong-type\n",
    );
    assert_eq!(briefs(&workspace, "check"), [""; 0]);
}

#[test]
fn a_file_that_is_accounted_for_is_not_unincluded() {
    let workspace = Workspace::new(SHOP);
    workspace.write(".git/HEAD", "");
    workspace.write("prod/kustomization.yaml", "resources:\n- ../base\n# - ./paused.yaml # until May\n");
    workspace.write("staging/kustomization.yaml", "resources: [../base, ../prod/shared.yaml]\n");
    workspace.write("krustomize.toml", "exclude = ['prod/old.yaml']\n");
    for name in ["paused", "shared", "old", "secret.example", "used"] {
        workspace.write(&format!("prod/{name}.yaml"), MANIFEST);
    }
    assert_eq!(
        briefs(&workspace, "check prod"),
        ["prod/used.yaml:2 unincluded: nothing includes `used.yaml`"]
    );
}

#[test]
#[ignore = "needs git"]
fn a_base_leaves_only_what_the_change_brings() {
    let workspace = repository(&SHOP.replace("spec:\n  selector", "spec:\n  replcas: 1\n  selector"));
    let web = workspace.read("base/web.yaml");
    workspace.write("base/web.yaml", format!("# It has moved down.\n{web}"));
    let expected = "Not shown: 1 finding that the base has too.\nNo new errors or warnings.\n[0]";
    assert!(transcript(&workspace, "check --base HEAD").ends_with(expected));

    git(&workspace, "mv base/web.yaml base/moved.yaml");
    workspace.write("base/kustomization.yaml", "resources: [moved.yaml]\n");
    assert_eq!(briefs(&workspace, "check --base HEAD"), [""; 0]);
    commit(&workspace);

    // The same mistake in another object is a new one.
    workspace.write("base/moved.yaml", format!("{}---\n{web}", web.replace("name: web", "name: api")));
    let new = ["base/moved.yaml:6 unknown-field: unknown field `replcas`"];
    assert_eq!(briefs(&workspace, "check --base HEAD"), new);
    commit(&workspace);
    assert_eq!(briefs(&workspace, "check --base HEAD~..HEAD prod"), new);
    assert!(transcript(&workspace, "check --base nowhere").contains("nowhere"));
}

#[test]
#[ignore = "needs git"]
fn a_build_that_was_broken_before_is_still_not_called_sound() {
    let workspace = repository(&format!("{SHOP}-- old/kustomization.yaml\nresources: [gone.yaml]"));
    let printed = transcript(&workspace, "check --base HEAD");
    assert!(printed.contains("1 kustomization did not build.\n"), "{printed}");
    assert!(printed.ends_with("No new errors or warnings in what was checked.\n[0]"), "{printed}");
}

#[test]
fn fix_replaces_only_what_changes_no_output() {
    let workspace = Workspace::new(SHOP);
    // As one of `patches` it would run before the label is there.
    let reordered = "patchesJson6902:\n- target: {kind: Deployment, name: web}\n  patch: '[{op: remove, path: /metadata/labels/a}]'\n";
    workspace.write(
        "prod/kustomization.yaml",
        format!(
            "# Ours.\r\nbases: [../base]\r\ncommonLabels: {{a: b}}\r\n{}",
            reordered.replace('\n', "\r\n")
        ),
    );
    workspace.write("staging/kustomization.yaml", "bases: [../base] # krustomize: allow deprecated\n");
    workspace.write("broken/kustomization.yaml", "bases: [../gone]\n");
    let (built, staging) =
        (workspace.run(&["build", "prod"]).success(), workspace.read("staging/kustomization.yaml"));

    let printed = transcript(&workspace, "check --fix");
    assert!(printed.contains("Replaced 2 deprecated fields in 1 file.\n"), "{printed}");
    assert!(
        printed.contains("`patchesJson6902` is deprecated") && !printed.contains("`commonLabels`"),
        "{printed}"
    );
    assert_eq!(workspace.run(&["build", "prod"]).success(), built);
    assert!(workspace.read("prod/kustomization.yaml").starts_with("# Ours.\r\nresources: [../base]\r\n"));
    assert_eq!(workspace.read("staging/kustomization.yaml"), staging);
    assert_eq!(workspace.read("broken/kustomization.yaml"), "bases: [../gone]\n");
}

#[test]
fn fix_leaves_a_base_whose_other_user_cannot_be_built() {
    let workspace = Workspace::new(SHOP);
    let base = "resources: [web.yaml]\ncommonLabels: {a: b}\n";
    workspace.write("base/kustomization.yaml", base);
    workspace.write("prod/kustomization.yaml", "resources: [../base, gone.yaml]\n");
    assert!(transcript(&workspace, "check --fix base").contains("Replaced 0 deprecated fields"));
    assert_eq!(workspace.read("base/kustomization.yaml"), base);
}

#[test]
fn a_build_that_lacks_a_program_can_be_allowed_to_go_unchecked() {
    let workspace = Workspace::new(SHOP);
    workspace
        .write("prod/kustomization.yaml", "helmCharts: [{name: web, repo: 'https://charts.example.com'}]\n");
    workspace.write("remote/kustomization.yaml", "resources: ['https://example.com/a.yaml']\n");
    assert!(transcript(&workspace, "check --offline").ends_with("2 errors.\n[1]"));
    let printed = transcript(&workspace, "check --offline --allow not-rendered");
    assert!(
        printed.contains("Not checked: prod (") && printed.contains("Not checked: remote ("),
        "{printed}"
    );
    assert!(printed.ends_with("No errors or warnings in what was checked.\n[0]"), "{printed}");
}

#[test]
fn sarif_has_a_rule_and_a_place_for_each_finding() {
    let workspace = patched("'re{p}[l]': 3");
    std::fs::rename(workspace.path("prod"), workspace.path("my prod")).unwrap();
    let output = workspace.run(&["check", "--format", "sarif"]);
    let log: Value = serde_json::from_str(&output.stdout).unwrap();
    let expected = json!([{
        "ruleId": "unknown-field",
        "level": "error",
        "message": {"text": "unknown field `re{{p}}\\[l\\]`\nnote: in Deployment web, at spec"},
        "locations": [{"physicalLocation": {
            "artifactLocation": {"uri": "my%20prod/patch.yaml"},
            "region": {"startLine": 6, "startColumn": 3},
        }}],
        "properties": {"builds": ["my prod"]},
    }]);
    assert_eq!((output.status, &log["version"], &log["runs"][0]["results"]), (1, &json!("2.1.0"), &expected));
    assert_eq!(log["runs"][0]["tool"]["driver"]["rules"][0]["id"], "unknown-field");
}
