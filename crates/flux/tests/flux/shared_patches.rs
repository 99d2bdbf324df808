//! Patches that a Kustomization writes into its children.

use crate::support::{Tree, config_map, from_source, kustomization, tree};

/// A parent that hands a patch for `target`, on line 18, to the children `a` and `b`. Its body is on line 23.
fn family(target: &str, body: &str) -> Tree {
    let spec = format!(
        "
patches:
- target: {{kind: Kustomization}}
  patch: |
    apiVersion: kustomize.toolkit.fluxcd.io/v1
    kind: Kustomization
    metadata:
      name: any
    spec:
      patches:
      # For each child.
      -
        target: {target}
        patch: |-
          apiVersion: x/v1
          kind: Thing
          metadata: {{name: any}}
          spec: {body}"
    );
    tree("")
        .with("clusters/prod/parent.yaml", kustomization("parent", "children", &spec))
        .with("children/a.yaml", kustomization("a", "a", ""))
        .with("children/b.yaml", kustomization("b", "b", ""))
        .with("a/a.yaml", thing("a"))
}

fn thing(name: &str) -> String {
    format!(
        "{{apiVersion: x/v1, kind: Thing, metadata: {{name: {name}}}, spec: {{list: [{{name: {name}}}]}}}}"
    )
}

#[test]
fn a_target_is_unmatched_only_if_it_matches_in_no_child() {
    let warnings =
        |target| family(target, "{size: 1}").with("b/b.yaml", config_map("b", "")).cluster().warnings();
    assert!(warnings("{kind: Thing}").is_empty());
    assert_eq!(warnings("{kind: Think}"), ["unmatched clusters/prod/parent.yaml:18"]);
}

#[test]
fn a_delete_item_is_unmatched_only_if_it_matches_in_no_child() {
    let warnings = |item: &str, other: String| {
        let body = format!("{{list: [{{name: {item}, $patch: delete}}]}}");
        family("{kind: Thing}", &body).with("b/b.yaml", other).cluster().warnings()
    };
    assert!(warnings("b", thing("b")).is_empty());
    assert_eq!(warnings("c", thing("b")), ["unmatched clusters/prod/parent.yaml:23"]);
    assert_eq!(warnings("c", config_map("b", "")), ["unmatched clusters/prod/parent.yaml:23"]);
}

#[test]
fn it_may_match_in_a_child_that_is_skipped() {
    let run = family("{kind: Think}", "{size: 1}")
        .with("b/b.yaml", thing("b"))
        .with("children/c.yaml", from_source("{kind: GitRepository, name: other}", "c", "c", ""))
        .cluster();
    assert_eq!(run.warnings(), ["flux-source children/c.yaml:5"]);
}

#[test]
fn equal_patches_that_were_written_apart_do_not_excuse_each_other() {
    let spec = "patches: [{target: {kind: Thing}, patch: '[{op: add, path: /size, value: 1}]'}]";
    let run = tree("")
        .with("clusters/prod/a.yaml", kustomization("a", "a", spec))
        .with("clusters/prod/b.yaml", kustomization("b", "b", spec))
        .with("a/a.yaml", thing("a"))
        .with("b/b.yaml", config_map("b", ""))
        .cluster();
    assert_eq!(run.warnings(), ["unmatched clusters/prod/b.yaml:7"]);
}

#[test]
fn an_image_is_unmatched_only_if_it_matches_in_no_child() {
    let warnings = |image: &str| {
        let patch = "- {op: add, path: /spec/images, value: [{name: web, newTag: v2}]}";
        let spec = format!("patches: [{{target: {{kind: Kustomization}}, patch: '{patch}'}}]");
        let pod = format!(
            "{{apiVersion: v1, kind: Pod, metadata: {{name: b}}, spec: {{containers: [image: {image}]}}}}"
        );
        let tree =
            family("{}", "{}").with("clusters/prod/parent.yaml", kustomization("parent", "children", &spec));
        tree.with("b/b.yaml", pod).cluster().warnings()
    };
    assert!(warnings("web").is_empty());
    assert_eq!(warnings("db"), ["unmatched clusters/prod/parent.yaml:7"]);
}
