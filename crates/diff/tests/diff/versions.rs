//! The order of a report, and the charts, images and labels that it tells once.

use krustomize_core::Id;
use krustomize_diff::{Comparison, Format, Report};
use serde_json::json;

use crate::support::{compare, json, object, objects, plain, report, risks};

fn release(version: &str, rest: &str) -> String {
    let labels = format!("labels: {{helm.sh/chart: podinfo-{version}}}");
    format!(
        "{{kind: Service, metadata: {{name: web, {labels}}}}}
---
{{kind: Deployment, metadata: {{name: web, {labels}}}, spec: {{template: {{metadata: {{{labels}}}, {rest}}}}}}}
"
    )
}

fn bump(name: &str, old: &str, new: &str) -> Comparison {
    compare(name, old, new).with_chart(Some("podinfo 6.5.0".into()), Some("podinfo 6.6.0".into()))
}

#[test]
fn risks_come_first_then_invalid_objects_then_versions() {
    let role = |verbs| {
        object("Role", &format!("rules: [{{apiGroups: [''], resources: [secrets], verbs: [{verbs}]}}]"))
    };
    let old = release("6.5.0", "image: 'r:5000/web:1'") + &role("get") + &object("PersistentVolumeClaim", "");
    let new = release("6.6.0", "image: 'r:5000/web:2'") + &role("get, list");
    let invalid = vec![(Id::of(&objects(&new)[0]), "spec.ports is missing".to_owned())];
    let expected = "\
Risks
! data loss: PersistentVolumeClaim a is deleted
! wider access: Role a now allows list on secrets
! restart: Deployment web

Made invalid
! Service web: spec.ports is missing

Versions
~ chart podinfo 6.5.0 → 6.6.0 in app
~ image r:5000/web 1 → 2 in Deployment web
~ label helm.sh/chart podinfo-6.5.0 → podinfo-6.6.0 on 2 objects
    1 object with no other change

app
- PersistentVolumeClaim a (removed)
~ Deployment web
    spec.template.image: r:5000/web:1 → r:5000/web:2
~ Role a
+   rules[0].verbs[1] (resources: secrets): list

1 object removed, 3 changed; 1 object made invalid
";
    let report = Report::from_iter([bump("app", &old, &new).with_invalid(invalid)]);
    assert_eq!(plain(&report, Format::Terminal), expected);
    assert_eq!(json(&report)["invalid"][0]["reason"], "spec.ports is missing");
}

#[test]
fn a_bump_behind_many_releases_is_told_once() {
    let (old, new) = (release("6.5.0", ""), release("6.6.0", ""));
    let report: Report = (0..27).map(|at| bump(&format!("r{at}"), &old, &new).in_cluster("prod")).collect();
    let expected = "\
Risks
! restart: Deployment web in r0, r1, r2, and 24 more

Versions
~ chart podinfo 6.5.0 → 6.6.0 in r0, r1, r2, and 24 more
~ label helm.sh/chart podinfo-6.5.0 → podinfo-6.6.0 on 54 objects
    54 objects with no other change

54 objects changed in 27 targets
";
    assert_eq!(plain(&report, Format::Terminal), expected);
    assert_eq!(plain(&report, Format::Unified).matches("\n+++ ").count(), 54);
    assert_eq!(json(&report)["kustomizations"][0]["objects"][1]["fields"].as_array().unwrap().len(), 2);
    assert_eq!(risks([bump("app", &old, &new)]), "restart");
}

#[test]
fn another_chart_alone_is_a_change() {
    assert!(!compare("app", "", "").with_chart(Some("a 1".into()), Some("a 1".into())).is_change());
    let report = Report::from_iter([bump("app", "", "")]);
    assert!(report.has_changes());
    assert!(plain(&report, Format::Terminal).ends_with("\n1 chart changed, but no object\n"));
    assert_eq!(plain(&report, Format::Unified), "# chart podinfo 6.5.0 → 6.6.0 in app\n");
    assert_eq!(
        json(&report)["kustomizations"][0]["chart"],
        json!({"old": "podinfo 6.5.0", "new": "podinfo 6.6.0"})
    );
}

#[test]
fn a_release_that_is_not_rendered_still_names_its_version() {
    let release = |version| {
        object("HelmRelease", &format!("spec: {{chart: {{spec: {{chart: a, version: {version}}}}}}}"))
    };
    let text = plain(&report(&release("1.0.0"), &release("1.1.0")), Format::Terminal);
    assert!(text.starts_with("Versions\n~ chart a 1.0.0 → 1.1.0 in HelmRelease a\n"), "{text}");
}

#[test]
fn the_label_of_one_plain_object_stays_with_it() {
    let labelled = |version| format!("{{kind: A, metadata: {{name: a, labels: {{chart: {version}}}}}}}");
    assert!(plain(&report(&labelled(1), &labelled(2)), Format::Terminal).starts_with("app\n~ A a\n"));
}
