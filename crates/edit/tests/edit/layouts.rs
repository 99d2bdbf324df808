//! However one kustomization is laid out, a sequence of edits succeeds, gives the same tree, and
//! keeps the comments.

use krustomize_edit::{Diagnostic, Editor, Metadata, Patch};
use krustomize_yaml::{Dialect, Node, Sources, decode, read};
use proptest::prelude::*;
use proptest::test_runner::RngSeed;

use crate::{Project, add, all, image, label, namespace, remove, unlabel};

/// Ways to write each field. Comments that say `keep` must outlive every edit.
const SPELLINGS: [&[&str]; 5] = [
    &[
        "namespace: a\n",
        "# keep\nnamespace:   \"a\" # c\n\n",
        "namespace: |- # c\n  a\n# keep\n",
        "namespace:\n  a\n",
    ],
    &[
        "resources:\n- a\n- b\n",
        "resources: # c\n  # keep\n  - a # c\n\n  # keep\n  - 'b'\n  # keep\n",
        "resources: [a,b,]\n",
        "resources: [ # c\n    a # c\n  , b\n  ]\n",
        "resources:\n  [a, # c\n   b]\n",
        "resources: &list !!seq\n-\n  a\n-   >-\n    b\n",
    ],
    &[
        "commonAnnotations: {a: b, c: d}\ncommonLabels: {a: b, c: d}\n",
        "commonAnnotations: &m\n    a: b\n    c: d\ncommonLabels: *m # c\n",
        "commonLabels: &m {a: &v b, c: d}\ncommonAnnotations:\n  <<: *m\n  a: *v\n",
        "commonAnnotations:\n a: b\n c: d\ncommonLabels:\n # keep\n a: b # c\n     # keep\n \"c\": d\n",
    ],
    &[
        "images:\n- name: b\n  newTag: t\n- name: a\n  newName: x\n  newTag: t\n",
        "images:\n  # keep\n  - newTag: &t t # c\n    name: b\n\n  # keep\n  -\n    newName: x\n    name: a\n    newTag: *t\n",
        "images: [{name: b, newTag: t},\n  {name: a,\n   newName: x, # c\n   newTag: t}]\n",
        "images:\n- &i {name: b, newTag: t}\n- <<: *i\n  name: a\n  newName: x\n",
    ],
    &[
        "patches:\n- patch: |\n    # p\n    x\n",
        "patches:\n  - patch: |+\n      # p\n      x\n  # keep\n",
        "patches: [patch: \"# p\\nx\\n\"]\n",
    ],
];

fn apply(editor: &mut Editor, (command, key, value): &(u8, &str, String)) -> Result<(), Diagnostic> {
    let mut patch = Patch::default();
    patch.patch = if *key == "a" { "# p\nx\n".to_owned() } else { format!("{value}\nend") };
    match command {
        0 => namespace(value)(editor),
        1 => add(key)(editor),
        2 => remove(key)(editor),
        3 => editor.add_pairs(Metadata::Annotations, &[format!("{key}:{value}").parse()?], true),
        4 => label(&format!("{key}:1"))(editor),
        5 => unlabel(key)(editor),
        6 => editor.remove_annotations(&all(key), true),
        7 => image(&format!("{key}:2"))(editor),
        8 => image(&format!("{key}=b@d"))(editor),
        9 => editor.add_patch(&patch),
        _ => editor.remove_patch(&patch),
    }
}

fn tree(project: &Project) -> Vec<Node> {
    let source = Sources::default().add("", decode(project.text()).unwrap().text);
    read(&source, Dialect::Config).unwrap().documents
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 200, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..ProptestConfig::default() })]

    #[test]
    fn the_layout_makes_no_difference(
        fields in Vec::from(SPELLINGS.map(prop::sample::select)).prop_shuffle(),
        line_end in prop::sample::select(&["\n", "\r\n"]),
        edits in prop::collection::vec((0..11_u8, prop::sample::select(&["a", "b", "c"]), "[-a1:#,'\"\\\\\\[{&*|é \n\t]{0,4}"), 1..8),
    ) {
        let plain = Project::new(SPELLINGS.map(|spellings| spellings[0]).concat());
        let odd = Project::new(fields.concat().replace('\n', line_end));
        for edit in &edits {
            plain.edit(&|editor| apply(editor, edit)).unwrap();
            let outcome = odd.edit(&|editor| apply(editor, edit));
            prop_assert!(outcome.is_ok(), "{outcome:?} from {edit:?} on\n{}", odd.text());
            prop_assert_eq!(tree(&odd), tree(&plain));
            prop_assert_eq!(odd.text().matches("# keep").count(), fields.concat().matches("# keep").count(), "{}", odd.text());
        }
    }
}
