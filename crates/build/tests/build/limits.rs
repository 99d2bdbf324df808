//! What a small input cannot make a build do.

use crate::support::{Tree, tree};

fn object(fields: &str) -> Tree {
    tree("\n-- k\nresources: [a.yaml]").with("a.yaml", format!("kind: A\nmetadata: {{name: a}}\n{fields}"))
}

#[test]
fn aliases_cannot_expand_without_bound_or_into_themselves() {
    let levels: String =
        (1..12).map(|n| format!("l{n}: &l{n} [{}]\n", vec![format!("*l{}", n - 1); 9].join(","))).collect();
    assert!(object(&format!("l0: &l0 x\n{levels}")).error().contains("expand to more than 64 MB"));
    assert!(object("loop: &a [*a]").error().contains("refers to the node that contains it"));
}

#[test]
fn copies_cannot_double_without_bound() {
    let copies: String = (0..40).map(|n| format!("- {{op: copy, from: /v, path: /v/c{n}}}\n")).collect();
    let patched = object("v: {a: b}")
        .with("p.yaml", copies)
        .with("kustomization.yaml", "resources: [a.yaml]\npatches: [{path: p.yaml, target: {kind: A}}]");
    assert!(patched.error().contains("expand to more than"));
}

#[test]
fn nesting_stops_at_a_thousand() {
    let nested = |depth| object(&format!("v: {}{}", "[".repeat(depth), "]".repeat(depth)));
    assert!(nested(999).yaml().ends_with("- - []\n"));
    for depth in [1000, 100_000] {
        assert!(nested(depth).error().contains("deeper than 1000"));
    }
}

#[test]
fn bases_that_double_stop_at_the_limit_on_objects() {
    let objects: String =
        (0..3200).map(|n| format!("{{kind: A, metadata: {{name: a{n}}}}}\n---\n")).collect();
    let start = tree("\n-- k\nresources: [l40]\n-- l0/k\nresources: [a.yaml]").with("l0/a.yaml", objects);
    let tree = (1..=40).fold(start, |tree, n| {
        let side = |side| format!("{{resources: [../l{}], namePrefix: {side}}}", n - 1);
        tree.with(&format!("l{n}/kustomization.yaml"), format!("resources: [../a{n}, ../b{n}]"))
            .with(&format!("a{n}/kustomization.yaml"), side("a"))
            .with(&format!("b{n}/kustomization.yaml"), side("b"))
    });
    assert!(tree.error().contains("past 200000 objects"));
}

#[test]
fn empty_bases_that_double_are_built_once() {
    let start = tree("\n-- k\nresources: [l40]\n-- l0/k\nbases: []");
    let tree = (1..=40).fold(start, |tree, n| {
        tree.with(&format!("l{n}/kustomization.yaml"), format!("resources: [../l{0}, ../l{0}]", n - 1))
    });
    assert_eq!(tree.warnings(), ["deprecated l0/kustomization.yaml:1"]);
}

#[test]
fn components_that_double_are_refused() {
    let start = tree("\n-- k\ncomponents: [l40]\n-- l0/k\n{kind: Component, resources: []}");
    let level = |n: i32| format!("{{kind: Component, components: [../l{0}, ../l{0}]}}", n - 1);
    let tree = (1..=40).fold(start, |tree, n| tree.with(&format!("l{n}/kustomization.yaml"), level(n)));
    assert!(tree.error().contains("more than 100000 times"));
}

#[test]
fn cycles_are_errors() {
    assert!(
        tree("\n-- k\nresources: [a]\n-- a/k\nresources: [../b]\n-- b/k\nresources: [../a]")
            .error()
            .contains("this is a cycle")
    );
    assert!(
        tree("\n-- k\nresources: [a/b]\n-- a/b/k\nresources: [..]\n-- a/k\nresources: []")
            .error()
            .contains("counts as a cycle")
    );
}

#[test]
fn no_file_outside_the_root_is_read() {
    for field in [
        "resources: [../a.yaml]",
        "patches: [{path: ../a.yaml}]",
        "configMapGenerator: [{name: c, files: [/a.yaml]}]",
        "crds: [../a.yaml]",
    ] {
        let tree =
            object("").with("kustomization.yaml", "resources: [app]").with("app/kustomization.yaml", field);
        assert!(tree.error().contains("outside the kustomization's directory"), "{field}");
    }
}

#[test]
fn a_large_map_is_generated_patched_and_printed_whole() {
    let keys = || (0..20_000).rev();
    let data: String = keys().map(|n| format!("  k{n}: new\n")).collect();
    let tree = tree("\n-- k\nconfigMapGenerator: [{name: c, envs: [e]}]\npatches: [{path: p.yaml}]")
        .with("e", keys().map(|n| format!("k{n}=old\n")).collect::<String>())
        .with("p.yaml", format!("apiVersion: v1\nkind: ConfigMap\nmetadata: {{name: c}}\ndata:\n{data}"));
    let sorted: String = keys().rev().map(|n| format!("  k{n}: new\n")).collect();
    assert!(tree.yaml().contains(&sorted));
}

#[test]
fn vars_cannot_expand_without_bound() {
    let fields = format!("v: {}", "x".repeat(100_000));
    let labelled = format!(
        "apiVersion: v1\nkind: A\nmetadata: {{name: a, labels: {{k: '{}'}}}}\n{fields}",
        "$(V)".repeat(1000)
    );
    let var = "{name: V, objref: {apiVersion: v1, kind: A, name: a}, fieldref: {fieldpath: v}}";
    let tree = tree(&format!("\n-- k\nresources: [a.yaml]\nvars: [{var}]")).with("a.yaml", labelled);
    assert!(tree.error().contains("expand to more than"));
}
