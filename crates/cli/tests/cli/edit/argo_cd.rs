//! The calls that Argo CD makes for an application that overrides everything it can.

use krustomize_yaml::{Dialect, Node, Sources, Span, read, to_yaml};

use super::{BINARY, KUSTOMIZE, Repository};

const START: &str =
    "resources:\n- ../base # shared\n- service.yaml\nimages:\n- name: web\n  newTag: v1 # marker\n";

const EDITS: [&str; 9] = [
    "edit set nameprefix -- prod-",
    "edit set namesuffix -- -v2",
    "edit set image web=example.com/web:1.10 proxy:2 host:5000/db@sha256:ff",
    "edit set replicas web=3 db=0",
    "edit add label --force app.kubernetes.io/instance:shop",
    "edit add label --force --without-selector tier:1",
    "edit add label --force --without-selector --include-templates canary:yes",
    "edit add annotation --force link:https://example.com/a,b revision:0123",
    "edit set namespace -- shop",
];

/// The version that Argo CD reads, and the build that it deploys.
fn replay(program: &'static str) -> (String, String) {
    let repository = Repository::new(program, Some(START));
    let banner = repository.run("version --short").success();
    let version =
        banner.split(|c: char| !c.is_ascii_digit() && !".-".contains(c)).find(|token| !token.is_empty());
    for edit in EDITS {
        repository.run(edit).success();
    }
    append_patch(&repository);
    repository.run("edit add component ../tls").success();
    (
        version.expect("a version is printed").to_owned(),
        repository.built_by(program).expect("the result builds"),
    )
}

/// Argo CD does this itself, by parsing the file and printing it again.
fn append_patch(repository: &Repository) {
    let source = Sources::default().add("", repository.text());
    let mut tree = read(&source, Dialect::Config).expect("the file is YAML").documents.remove(0);
    let patch = Node::map([("path", Node::string("paused.yml", Span::NONE))], Span::NONE);
    tree.as_map_mut().expect("the file is a map").insert("patches", Node::list([patch], Span::NONE));
    repository.workspace.write(super::FILE, to_yaml(&tree));
}

#[test]
fn every_override_reaches_the_build() {
    let (version, build) = replay(BINARY);
    assert_eq!(version, "5.8.1");
    for line in [
        "name: prod-web-v2",
        "image: example.com/web:1.10",
        "replicas: 3",
        "canary: \"yes\"",
        "revision: \"0123\"",
        "namespace: shop",
        "paused: true",
        "tls: \"on\"",
    ] {
        assert!(build.contains(line), "no `{line}` in\n{build}");
    }
}

#[test]
#[ignore = "needs kustomize"]
fn both_programs_give_the_same_version_and_build() {
    assert_eq!(replay(BINARY), replay(KUSTOMIZE));
}
