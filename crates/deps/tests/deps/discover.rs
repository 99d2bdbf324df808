use std::path::PathBuf;

use krustomize_build::Engine;
use krustomize_deps::find_top_level;

use crate::tree;

fn top_level(text: &str) -> Vec<PathBuf> {
    let tree = tree(text);
    find_top_level(&Engine::new(tree.files, tree.options), "repo").expect("the tree can be read")
}

#[test]
fn bases_components_and_hidden_directories_are_not_top_level() {
    let found = top_level(
        "
-- repo/base/k
resources: []
-- repo/prod/k
resources: [../base]
-- repo/apps/web/k
resources: []
-- repo/unused/k
{kind: Component, resources: []}
-- repo/.cache/k
resources: []
",
    );
    assert_eq!(found, ["repo/apps/web", "repo/prod"].map(PathBuf::from));
}

#[test]
fn a_broken_overlay_is_listed_and_its_base_is_not() {
    let found =
        top_level("\n-- repo/base/k\nresources: []\n-- repo/prod/k\n{resources: [../base], nonsense: 1}");
    assert_eq!(found, [PathBuf::from("repo/prod")]);
}

#[test]
fn one_member_of_a_cycle_is_listed() {
    assert_eq!(
        top_level("\n-- repo/a/k\nresources: [../b]\n-- repo/b/k\nresources: [../a]"),
        [PathBuf::from("repo/a")]
    );
}
