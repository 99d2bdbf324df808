//! What a small input cannot make a build do.

use std::sync::Arc;

use krustomize_build::{Budget, DecryptError, Decryptor, Engine, Purpose};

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
    let mut tree = (1..=40).fold(start, |tree, n| {
        let side = |side| format!("{{resources: [../l{}], namePrefix: {side}}}", n - 1);
        tree.with(&format!("l{n}/kustomization.yaml"), format!("resources: [../a{n}, ../b{n}]"))
            .with(&format!("a{n}/kustomization.yaml"), side("a"))
            .with(&format!("b{n}/kustomization.yaml"), side("b"))
    });
    // They are counted, not made, so a small budget is enough to get that far.
    tree.options.budget = Budget::new(20 << 20);
    assert!(tree.error().contains("more than 200000 objects"));
}

#[test]
fn bases_that_double_and_then_delete_are_built() {
    let start =
        tree("\n-- k\nresources: [l12]\n-- l0/k\nresources: [a.yaml]").with("l0/a.yaml", objects(1000, ""));
    let prune = "patches: [{target: {name: b.*}, patch: '{$patch: delete, kind: A, metadata: {name: any}}'}]";
    let tree = (1..=12).fold(start, |tree, n| {
        let side = |side| format!("{{resources: [../l{}], namePrefix: {side}}}", n - 1);
        tree.with(&format!("l{n}/kustomization.yaml"), format!("resources: [../a{n}, ../b{n}]\n{prune}"))
            .with(&format!("a{n}/kustomization.yaml"), side("a"))
            .with(&format!("b{n}/kustomization.yaml"), side("b"))
    });
    assert_eq!(tree.yaml().matches("kind: A").count(), 1000);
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

const OVER_BUDGET: &str = "past its memory limit of 2 GB";

fn many(count: usize, line: impl Fn(usize) -> String) -> String {
    (0..count).map(line).collect()
}

fn objects(count: usize, rest: &str) -> String {
    many(count, |n| format!("{{kind: A, metadata: {{name: a{n}}}, {rest}}}\n---\n"))
}

#[test]
fn one_file_that_is_named_again_and_again_is_refused_unread() {
    for (field, entry) in [
        ("configMapGenerator", "{name: gN, files: [big]}"),
        ("secretGenerator", "{name: gN, files: [kN=big]}"),
        ("configMapGenerator", "{name: gN, envs: [big]}"),
        ("patches", "{path: big}"),
        ("patchesStrategicMerge", "big"),
    ] {
        let entries = many(5000, |n| format!("- {}\n", entry.replace('N', &n.to_string())));
        let tree = tree("")
            .with("kustomization.yaml", format!("{field}:\n{entries}"))
            .with("big", vec![b'a'; 2 << 20]);
        assert!(tree.error().contains(OVER_BUDGET), "{field}");
    }
}

#[test]
fn a_step_that_multiplies_is_refused_before_it_starts() {
    let pairs = many(10_000, |n| format!("k{n}: v, "));
    for step in [
        format!("commonAnnotations: {{{pairs}}}"),
        format!("labels: [{{pairs: {{{pairs}}}}}]"),
        format!(
            "patches: [{{target: {{kind: A}}, patch: '{{kind: A, metadata: {{name: a}}, spec: {{{pairs}}}}}'}}]"
        ),
    ] {
        let tree = tree(&format!("\n-- k\nresources: [a.yaml]\n{step}")).with("a.yaml", objects(20_000, ""));
        assert!(tree.error().contains(OVER_BUDGET));
    }
}

#[test]
fn the_indentation_of_what_aliases_add_is_counted() {
    let levels = many(5, |n| format!("l{}: &l{0} [{}]\n", n + 1, vec![format!("*l{n}"); 10].join(",")));
    let deep = format!("{}[*l5, *l5]{}", "{a: ".repeat(985), "}".repeat(985));
    let text = format!("kind: A\nmetadata: {{name: a}}\nl0: &l0 x\n{levels}deep: {deep}");
    assert!(
        tree("\n-- k\nresources: [a.yaml]")
            .with("a.yaml", text)
            .error()
            .contains("expand to more than 64 MB")
    );
}

#[test]
fn a_caller_can_lower_the_budget() {
    let long = "x".repeat(20_000);
    let source = format!("{{kind: B, metadata: {{name: b}}, list: [{long}], text: {long}}}");
    let copy = |field| {
        format!(
            "replacements: [{{source: {{kind: B, fieldPath: {field}}}, targets: [{{select: {{kind: A}}, fieldPaths: [v]}}]}}]"
        )
    };
    let json = |operation: &str| format!("patches: [{{target: {{kind: A}}, patch: '[{operation}]'}}]");
    for step in [
        format!("namePrefix: {long}"),
        format!("namespace: {long}"),
        format!("images: [{{name: i, newName: {long}}}]"),
        format!("commonAnnotations: {{a: {long}}}"),
        json(&format!("{{op: add, path: /w, value: {long}}}")),
        json(&["{op: copy, from: /containers, path: /containers/-}"; 8].join(",")),
        copy("list"),
        copy("text"),
        format!("configMapGenerator: [{}]", many(20, |n| format!("{{name: g{n}, files: [big]}},"))),
    ] {
        let mut tree = tree(&format!("\n-- k\nresources: [a.yaml, b.yaml]\n{step}\n-- b.yaml\n{source}"))
            .with("a.yaml", objects(100, "v: a, containers: [{image: i}]"))
            .with("big", vec![b'a'; 100_000]);
        assert!(tree.result().is_ok());
        tree.options.budget = Budget::new(1 << 20);
        let error = tree.error();
        assert!(error.contains("past its memory limit of 1 MB"), "{error}");
    }
}

/// Cancels the budget in the middle of a build, as it reads a patch.
struct Cancelling(Budget);

impl Decryptor for Cancelling {
    fn decrypt(&self, _: &str, _: Purpose, content: Vec<u8>) -> Result<Vec<u8>, DecryptError> {
        self.0.cancel();
        Ok(content)
    }
}

#[test]
fn a_caller_can_cancel_a_build() {
    let tree =
        tree("\n-- k\nresources: [a.yaml, base]\n-- base/k\npatches: [{path: p, target: {}}]\n-- base/p\n[]")
            .with("a.yaml", objects(2, ""));
    assert!(tree.result().is_ok());
    let cancelling = Arc::new(Cancelling(tree.options.budget.clone()));
    let engine = Engine::new(tree.files, tree.options).with_decryptor(cancelling);
    assert_eq!(engine.build(".").expect_err("it is cancelled").message(), "the build was cancelled");
}
