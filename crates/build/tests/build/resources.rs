use crate::support::tree;

#[test]
fn a_base_and_an_overlay_are_built_and_sorted() {
    let tree = tree(
        "
-- k
namespace: shop
resources: [base]
-- base/k
resources: [all.yaml]
-- base/all.yaml
{apiVersion: v1, kind: Service, metadata: {name: web}}
---
{apiVersion: v1, kind: Namespace, metadata: {name: old}}
",
    );
    assert_eq!(
        tree.yaml(),
        "apiVersion: v1\nkind: Namespace\nmetadata:\n  name: shop\n---\n\
         apiVersion: v1\nkind: Service\nmetadata:\n  name: web\n  namespace: shop\n"
    );
    assert!(tree.warnings().is_empty());
}

#[test]
fn a_blank_field_prints_as_null() {
    let tree =
        tree("\n-- k\nresources: [a.yaml]").with("a.yaml", "kind: A\nmetadata:\n  name: a\n  labels:\n");
    assert_eq!(tree.json("A", "metadata"), r#"{"labels":null,"name":"a"}"#);
    assert_eq!(tree.lossless().json("A", "metadata.labels"), "null");
}

#[test]
fn an_empty_kustomization_is_an_error() {
    assert!(tree("\n-- k\nkind: Kustomization\nresources:").error().contains("this kustomization is empty"));
    assert_eq!(tree("\n-- k\nresources: []").yaml(), "");
}
