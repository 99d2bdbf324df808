//! Fields that the caller wants no word of.

use krustomize_diff::Comparison;

use crate::support::{compare, object, risks};

fn without(pattern: &str) -> Comparison {
    let side =
        |value| object("Deployment", &format!("spec: {{template: {{'a.b:c': [{{name: é, v: {value}}}]}}}}"));
    compare("app", &side(1), &side(2)).without_fields(&[pattern.to_owned()])
}

#[test]
fn a_pattern_covers_a_field_and_what_is_below_it() {
    for pattern in [
        "spec",
        "spec.template[a.b:c]",
        "spec.template[a.b:c][name=é].v",
        "*.v",
        "s*[name=*]",
        "Deployment:*",
    ] {
        assert!(!without(pattern).is_change(), "{pattern}");
    }
    for pattern in ["", "spe", "template", "spec.template.v", "spec*spec", "Job:spec"] {
        assert_eq!(risks([without(pattern)]), "restart", "{pattern}");
    }
}

#[test]
fn an_ignored_field_is_no_risk() {
    let side =
        |value| object("Deployment", &format!("spec: {{replicas: {value}, template: {{sum: {value}}}}}"));
    let comparison = compare("app", &side(1), &side(2)).without_fields(&["*.sum".to_owned()]);
    assert!(comparison.is_change());
    assert_eq!(risks([comparison]), "");
}
