//! Which objects pair, and what a new hash does.

use krustomize_diff::{Comparison, Format, Report, Settings};

use crate::support::{lines, objects, plain};

#[test]
fn a_new_version_is_a_change_and_a_new_group_is_another_object() {
    let object = |api_version| format!("{{apiVersion: {api_version}, kind: A, metadata: {{name: a}}}}");
    assert_eq!(lines(&object("x/v1"), &object("x/v2")), ["~ A a", "    apiVersion: x/v1 → x/v2"]);
    assert_eq!(lines(&object("x/v1"), &object("y/v1"))[..2], ["- A a (removed)", "+ A a (added)"]);
}

#[test]
fn another_namespace_is_another_object_unless_asked() {
    let (old, new) =
        ("{kind: A, metadata: {name: a, namespace: x}}", "{kind: A, metadata: {name: a, namespace: z}}");
    assert_eq!(lines(old, new)[..2], ["- A x/a (removed)", "+ A z/a (added)"]);
    let mut settings = Settings::default();
    settings.across_namespaces = true;
    let across = Comparison::new("app", Some(&objects(old)), Some(&objects(new)), settings);
    assert!(!Report::from_iter([across]).has_changes());
}

fn app(hash: &str, level: &str, referenced: &str) -> String {
    format!(
        "
{{kind: ConfigMap, metadata: {{name: env-{hash}}}, data: {{LEVEL: {level}}}}}
---
{{kind: Deployment, metadata: {{name: web}}, spec: {{template: {{volumes: [{{name: env-{referenced}}}]}}}}}}
---
{{kind: DaemonSet, metadata: {{name: log}}, spec: {{template: {{args: [--config=ns/env-{hash}]}}}}}}
---
{{kind: CronJob, metadata: {{name: tidy}}, spec: {{jobTemplate: env-{hash}}}}}"
    )
}

#[test]
fn a_new_hash_is_one_change_that_names_what_restarts() {
    assert_eq!(
        lines(&app("2222222222", "info", "2222222222"), &app("bbbbbbbbbb", "warn", "bbbbbbbbbb")),
        [
            "~ ConfigMap env (hash 2222222222 → bbbbbbbbbb)",
            "    data.LEVEL: info → warn",
            "    restarts Deployment web, DaemonSet log",
            "    also renamed in CronJob tidy",
        ]
    );
}

#[test]
fn a_reference_to_some_other_hash_is_not_hidden() {
    let lines = lines(&app("2222222222", "info", "2222222222"), &app("bbbbbbbbbb", "warn", "cccccccccc"));
    assert_eq!(lines[2], "    restarts DaemonSet log");
    assert!(lines[5].ends_with(".name: env-2222222222 → env-cccccccccc"), "{lines:?}");
}

#[test]
fn a_unified_diff_has_the_references_too() {
    let report =
        crate::support::report(&app("2222222222", "a", "2222222222"), &app("bbbbbbbbbb", "b", "bbbbbbbbbb"));
    assert_eq!(plain(&report, Format::Unified).matches("\n+++ b/app/").count(), 4);
}

#[test]
fn an_ending_that_is_no_hash_is_part_of_the_name() {
    let object = |name| format!("{{kind: ConfigMap, metadata: {{name: {name}}}}}");
    assert_eq!(
        lines(&object("env-production"), &object("env-playground"))[0],
        "- ConfigMap env-production (removed)"
    );
}

#[test]
fn only_a_generated_kind_has_a_hash() {
    let claim = |end| format!("{{kind: PersistentVolumeClaim, metadata: {{name: data-245678924{end}}}}}");
    assert_eq!(
        lines(&claim(5), &claim(6))[..2],
        [
            "- PersistentVolumeClaim data-2456789245 (removed)",
            "+ PersistentVolumeClaim data-2456789246 (added)"
        ]
    );
}
