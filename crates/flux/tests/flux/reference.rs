//! An amended kustomization gives the objects that kustomize gives for the equivalent file.

use std::fs;
use std::process::Command;

use krustomize_yaml::to_yaml;

use crate::support::{Tree, tree};

const FILES: &str = "
-- app/web.yaml
apiVersion: apps/v1
kind: Deployment
metadata: {name: web, labels: {app: web}}
spec:
  template:
    spec:
      containers:
      - {name: web, image: 'web:1', envFrom: [{configMapRef: {name: settings}}]}
      - {name: proxy, image: proxy}
-- app/sub/settings.yml
{apiVersion: v1, kind: ConfigMap, metadata: {name: settings}, data: {a: b}}
---
{apiVersion: v1, kind: Namespace, metadata: {name: old}}
-- extra/kustomization.yaml
kind: Component
secretGenerator: [{name: token, literals: [a=b]}]";

const SPEC: &str = "
targetNamespace: shop
namePrefix: p-
components: [../extra]
buildMetadata: [originAnnotations, transformerAnnotations]
images: [{name: web, newTag: '2'}, {name: proxy, digest: 'sha256:1'}]
patches:
- {target: {kind: Deployment, labelSelector: app=web}, patch: '- {op: add, path: /spec/replicas, value: 3}'}
- patch: '{apiVersion: v1, kind: ConfigMap, metadata: {name: settings}, data: {c: d}}'";

/// What [`SPEC`] comes to in a file, apart from `images`. It ends inside `patches`.
const AMENDED: &str = "
namespace: shop
namePrefix: p-
components: [../extra]
buildMetadata: [originAnnotations, transformerAnnotations]
patches:
- {target: {kind: Deployment, labelSelector: app=web}, patch: '- {op: add, path: /spec/replicas, value: 3}'}
- patch: '{apiVersion: v1, kind: ConfigMap, metadata: {name: settings}, data: {c: d}}'";

/// Our objects without their owner labels.
fn ours(tree: &Tree) -> String {
    let run = tree.app();
    let documents = run.objects().map(|object| {
        let mut node = object.node().clone();
        let labels = node.make_map(&["metadata", "labels"], node.span).expect("there are owner labels");
        labels.retain(|label| !label.key.starts_with("kustomize.toolkit.fluxcd.io/"));
        if labels.is_empty() {
            node.make_map(&["metadata"], node.span).and_then(|metadata| metadata.remove("labels"));
        }
        to_yaml(&node)
    });
    documents.collect::<Vec<_>>().join("---\n")
}

fn kustomize(tree: &Tree) -> String {
    let directory = tempfile::tempdir().expect("a temporary directory");
    for (path, content) in &tree.files {
        let path = directory.path().join(path);
        path.parent().map(fs::create_dir_all).transpose().expect("the directory can be made");
        fs::write(path, content).expect("the file can be written");
    }
    let flags = ["build", "app", "--load-restrictor", "LoadRestrictionsNone", "--reorder", "none"];
    let output =
        Command::new("kustomize").args(flags).current_dir(&directory).output().expect("kustomize is on PATH");
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
    String::from_utf8_lossy(&output.stdout).into_owned()
}

#[test]
#[ignore = "needs kustomize"]
fn a_plain_folder() {
    let equivalent = format!(
        "resources: [./sub/settings.yml, ./web.yaml]
images: [{{name: web, newTag: '2'}}, {{name: proxy, digest: 'sha256:1'}}]{AMENDED}"
    );
    assert_eq!(
        ours(&tree(FILES).spec(SPEC)),
        kustomize(&tree(FILES).with("app/kustomization.yaml", equivalent))
    );
}

#[test]
#[ignore = "needs kustomize"]
fn a_written_kustomization() {
    let kept = "resources: [web.yaml, sub/settings.yml]\nnameSuffix: -s\nreplicas: [{name: web, count: 5}]";
    let own_patch = "- {target: {kind: ConfigMap}, patch: '- {op: add, path: /data/c, value: first}'}";
    let written = format!(
        "{kept}\nnamespace: old\nnamePrefix: old-
images: [{{name: web, newName: mirror/web, digest: 'sha256:0'}}]\npatches:\n{own_patch}"
    );
    let equivalent = format!(
        "{kept}\nimages: [{{name: web, newName: mirror/web, newTag: '2'}}, {{name: proxy, digest: 'sha256:1'}}]{}",
        AMENDED.replace("patches:", &format!("patches:\n{own_patch}"))
    );
    assert_eq!(
        ours(&tree(FILES).with("app/kustomization.yaml", written).spec(SPEC)),
        kustomize(&tree(FILES).with("app/kustomization.yaml", equivalent))
    );
}
