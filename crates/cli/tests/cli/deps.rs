//! `krustomize deps`.

use crate::support::Workspace;
use crate::transcript::{replay_in, replay_page};

const FLEET: &str = r#"
-- base/kustomization.yaml
resources: ['a "b" <i>.yaml']
-- base/a "b" <i>.yaml
-- good/kustomization.yaml
resources: [../base, 'https://me:hunter2@example.com/repo?ref=v1']
-- lacking/kustomization.yaml
resources: [deleted.yaml, ../base]
-- notes/README.md
"#;

#[test]
fn the_manual_shows_real_output() {
    replay_page("docs/deps.md");
}

#[test]
fn paths_stay_text_in_every_format() {
    replay_in(
        FLEET,
        r#"
$ krustomize deps good
good/kustomization.yaml
base/kustomization.yaml
base/a "b" <i>.yaml
https://***@example.com/repo?ref=v1
$ krustomize deps good --format dot
digraph deps {
  rankdir=LR;
  n0 [label="good", shape=folder];
  n1 [label="good/kustomization.yaml", shape=note];
  n2 [label="base", shape=folder];
  n3 [label="base/kustomization.yaml", shape=note];
  n4 [label="base/a \"b\" <i>.yaml", shape=note];
  n5 [label="https://***@example.com/repo?ref=v1", shape=box, style=rounded];
  n0 -> n1;
  n0 -> n2;
  n0 -> n5;
  n2 -> n3;
  n2 -> n4;
}
$ krustomize deps good --format mermaid
flowchart LR
  n0[["good"]]
  n1["good/kustomization.yaml"]
  n2[["base"]]
  n3["base/kustomization.yaml"]
  n4["base/a#32;#34;b#34;#32;#60;i#62;.yaml"]
  n5(["https#58;//#42;#42;#42;#64;example.com/repo#63;ref#61;v1"])
  n0 --> n1
  n0 --> n2
  n0 --> n5
  n2 --> n3
  n2 --> n4
$ krustomize deps good --format json --no-files
{
  "version": 1,
  "roots": [
    "good"
  ],
  "dependencies": [
    {
      "path": "good",
      "kind": "kustomization",
      "reads": [
        {
          "path": "base",
          "field": "resources",
          "place": {
            "path": "good/kustomization.yaml",
            "line": 1,
            "column": 13
          }
        },
        {
          "path": "https://***@example.com/repo?ref=v1",
          "field": "resources",
          "place": {
            "path": "good/kustomization.yaml",
            "line": 1,
            "column": 22
          }
        }
      ]
    },
    {
      "path": "base",
      "kind": "kustomization"
    },
    {
      "path": "https://***@example.com/repo?ref=v1",
      "kind": "remote"
    }
  ]
}
"#,
    );
}

#[test]
fn a_broken_overlay_hides_no_other() {
    replay_in(
        FLEET,
        r#"
$ krustomize deps --format tree
good/
├── kustomization.yaml
├── base/
│   ├── kustomization.yaml
│   └── a "b" <i>.yaml
└── https://***@example.com/repo?ref=v1
lacking/
├── kustomization.yaml
├── deleted.yaml (missing)
└── base/  (shown above)
error: `deleted.yaml` does not exist
 --> lacking/kustomization.yaml:1:13
  |
1 | resources: [deleted.yaml, ../base]
  |             ^^^^^^^^^^^^
[1]
$ krustomize deps --affected lacking/deleted.yaml
lacking
warning: `deleted.yaml` does not exist
 --> lacking/kustomization.yaml:1:13
$ krustomize deps --quiet --affected base
good
lacking
$ krustomize deps --quiet --affected
"#,
    );
}

#[test]
fn a_directory_must_lead_to_a_kustomization() {
    replay_in(
        FLEET,
        r#"
$ krustomize deps goood
error: `goood` does not exist
 |
 = help: did you mean `good`?
[1]
$ krustomize deps notes
error: there is no kustomization in or below `notes`
[1]
$ krustomize deps notes/README.md
error: `notes/README.md` is a file, not a directory
[1]
"#,
    );
}

#[cfg(unix)]
#[test]
fn a_change_to_a_link_or_its_target_reaches_the_build() {
    let workspace = Workspace::new("\n-- app/kustomization.yaml\ncrds: [link.json]\n-- app/target.json\n{}");
    std::os::unix::fs::symlink("target.json", workspace.path("app/link.json")).expect("a link can be made");
    let affected = |file| workspace.run(&["deps", "--affected", file]).success();
    assert_eq!([affected("app/link.json"), affected("app/target.json")], ["app\n", "app\n"]);
    assert_eq!(affected("app/other.json"), "");
    std::fs::remove_file(workspace.path("app/target.json")).expect("the file can be removed");
    assert_eq!(affected("app/target.json"), "app\n");
}

#[test]
fn the_tree_ends_at_the_depth_that_a_build_allows() {
    let workspace = Workspace::new("\n-- d1005/kustomization.yaml\nresources: []");
    for level in 0..1005 {
        workspace.write(&format!("d{level}/kustomization.yaml"), format!("resources: [../d{}]", level + 1));
    }
    let output = workspace.run(&["deps", "d0", "--format", "tree"]);
    assert_eq!(output.status, 1);
    assert!(output.stdout.ends_with("d1001/  (too deep)\n"));
    assert!(
        output.stderr.contains("more than 1000 deep") && output.stderr.contains("d1000/kustomization.yaml:1")
    );
    assert!(workspace.run(&["deps", "d5", "--format", "tree"]).success().contains("d1005/"));
}
