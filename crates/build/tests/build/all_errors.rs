//! A failed build reports every error that it can find, in the order of the files.

use crate::support::{Tree, tree};

/// Each error as `path:line message`.
#[track_caller]
fn errors(tree: &Tree) -> Vec<String> {
    let failure = tree.result().expect_err("the build should fail");
    let brief = |error: &krustomize_core::Diagnostic| {
        let place = error.place().expect("every error has a place");
        format!("{}:{} {}", place.path, place.line, error.message())
    };
    failure.all().iter().map(brief).collect()
}

#[test]
fn a_misspelt_field_and_two_missing_files() {
    let tree = tree("\n-- k\nresources: [a.yaml]\nnamePrefx: x-\npatches: [{path: b.yaml}]");
    assert_eq!(
        errors(&tree),
        [
            "kustomization.yaml:1 `a.yaml` does not exist",
            "kustomization.yaml:2 unknown field `namePrefx`",
            "kustomization.yaml:3 `b.yaml` does not exist",
        ]
    );
    assert_eq!(tree.error().matches("error: ").count(), 3);
}

#[test]
fn the_files_of_generators_and_configurations_are_looked_for_too() {
    let tree = tree(
        "
-- k
configMapGenerator:
- {name: a, files: [key=a.txt]}
- {name: b, envs: [b.env]}
configurations: [c.yaml]
replacements: [{path: d.yaml}, {path: e.yaml}]",
    );
    let missing: Vec<_> =
        errors(&tree).iter().map(|error| error.split('`').nth(1).map(str::to_owned)).collect();
    assert_eq!(missing, ["a.txt", "b.env", "c.yaml", "d.yaml", "e.yaml"].map(|name| Some(name.to_owned())));
}

#[test]
fn errors_of_bases_and_components_come_once_each() {
    let tree = tree(
        "
-- k
resources: [a, b]
components: [c]
-- a/k
resources: [../base]
-- b/k
resources: [../base, broken.yaml]
-- b/broken.yaml
kind: Pod
-- base/k
images: {name: 1, newTagg: 2}
-- c/k
kind: Component
labels: [{pairs: []}]",
    );
    assert_eq!(
        errors(&tree),
        [
            "base/kustomization.yaml:1 expected a list, but this is a map",
            "base/kustomization.yaml:1 unknown field `newTagg`",
            "b/broken.yaml:1 this object has no `metadata.name`",
            "c/kustomization.yaml:2 expected a map, but this is a list",
        ]
    );
    assert!(tree.error().contains("reached through a/kustomization.yaml:1"));
}

#[test]
fn a_misspelt_field_is_not_also_reported_as_a_missing_one() {
    assert_eq!(
        errors(&tree("\n-- k\npatches: [{pth: p.yaml}]")),
        ["kustomization.yaml:1 unknown field `pth`"]
    );
}

#[test]
fn a_file_of_another_kind_gets_one_error() {
    let tree =
        tree("\n-- k\napiVersion: kustomize.toolkit.fluxcd.io/v1\nkind: Kustomization\nspec: {path: .}");
    assert_eq!(errors(&tree).len(), 1);
}

#[test]
fn an_error_of_a_step_comes_before_the_files_that_the_build_did_not_reach() {
    let tree = tree(
        "
-- k
resources: [base]
configMapGenerator: [{name: a, files: [a.txt]}]
-- base/k
replicas: [{name: web, count: 1}]",
    );
    assert_eq!(
        errors(&tree),
        [
            "base/kustomization.yaml:1 no object that has replicas is called `web`",
            "kustomization.yaml:2 `a.txt` does not exist",
        ]
    );
}

#[test]
fn a_literal_among_a_secrets_files_is_not_repeated_in_a_later_error() {
    let tree = tree("\n-- k\nresources: [a.yaml]\nsecretGenerator: [{name: s, files: [password=Hunter2]}]");
    assert_eq!(errors(&tree).len(), 2);
    assert!(!tree.error().contains("Hunter2"), "{}", tree.error());
}

#[test]
fn a_broken_base_below_bases_that_double_is_reported_once_and_at_once() {
    let mut tree = tree("\n-- k\nresources: [l0]\n-- l60/k\nresources: [gone.yaml]");
    for level in 0..60 {
        let next = format!("resources: [../l{0}, ../l{0}]", level + 1);
        tree = tree.with(&format!("l{level}/kustomization.yaml"), next);
    }
    assert_eq!(errors(&tree), ["l60/kustomization.yaml:1 `gone.yaml` does not exist"]);
}

#[test]
fn there_are_at_most_a_hundred() {
    let entries: Vec<String> = (0..500).map(|number| format!("{number}.yaml")).collect();
    let tree = tree(&format!("\n-- k\nresources: [{}]", entries.join(", ")));
    assert_eq!(errors(&tree).len(), 100);
    assert_eq!(tree.error().matches("no more than 100 errors are shown").count(), 1);
}
