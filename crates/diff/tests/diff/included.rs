//! Whether an overlay's changes show in the targets that include it.

use krustomize_diff::Comparison;

use crate::support::compare;

fn scaled(names: &[&str], to: u32) -> Comparison {
    let side = |count: u32| {
        let object = |name| format!("---\n{{kind: A, metadata: {{name: {name}}}, replicas: {count}}}\n");
        names.iter().map(object).collect::<String>()
    };
    compare("app", &side(5), &side(to))
}

#[test]
fn a_name_may_have_grown() {
    assert!(scaled(&["web"], 0).is_shown_by(&[&scaled(&["eu-web-v2, namespace: eu"], 0)]));
    assert!(scaled(&["web", "db"], 0).is_shown_by(&[&scaled(&["web"], 0), &scaled(&["db"], 0)]));
    let added = |name| compare("app", "", &format!("{{kind: ConfigMap, metadata: {{name: {name}}}}}"));
    assert!(added("env-2222222222").is_shown_by(&[&added("eu-env-bbbbbbbbbb")]));
}

#[test]
fn a_change_that_is_overridden_does_not_show() {
    let own = scaled(&["web", "web-api"], 0);
    for other in [scaled(&["web", "web-api"], 5), scaled(&["web", "web-api"], 1), scaled(&["eu-web-api"], 0)]
    {
        assert!(!own.is_shown_by(&[&other]));
    }
    let namesakes = scaled(&["web, namespace: a", "web, namespace: b"], 0);
    assert!(!namesakes.is_shown_by(&[&scaled(&["web, namespace: a"], 0)]));
}

#[test]
fn what_was_not_compared_is_shown_by_nothing() {
    assert!(scaled(&["web"], 5).is_shown_by(&[]));
    assert!(!Comparison::failed("app", ["no such file"]).is_shown_by(&[&scaled(&["web"], 0)]));
}
