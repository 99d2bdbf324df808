//! The charts of HelmReleases and kustomizations.

use std::os::unix::fs::PermissionsExt;

use serde_json::json;

use super::{CLUSTER, Review, changes};
use crate::diff::git;

pub(super) const CHART: &str = r#"
-- chart/Chart.yaml
{apiVersion: v2, name: web, version: 1.0.0}
-- chart/values.yaml
{level: info, token: none}
-- chart/templates/all.yaml
apiVersion: v1
kind: ConfigMap
metadata:
  name: {{ .Release.Name }}
data:
  level: {{ .Values.level }}
  token: {{ .Values.token | b64enc }}
  version: {{ .Chart.Version }}
  id: {{ uuidv4 }}
  file: |
    key {{ randAlphaNum 20 }} at {{ now | unixEpoch }} for {{ .Values.level }}
---
apiVersion: v1
kind: Secret
metadata:
  name: {{ .Release.Name }}-{{ randAlpha 8 | lower }}
data:
  ca: {{ (genCA "ca" 1).Cert | b64enc }}
"#;

fn release(name: &str) -> String {
    format!(
        "
-- apps/{name}.yaml
apiVersion: helm.toolkit.fluxcd.io/v2
kind: HelmRelease
metadata: {{name: {name}, namespace: shop}}
spec:
  chart: {{spec: {{chart: ./chart, sourceRef: {{kind: GitRepository, name: flux-system, namespace: flux-system}}}}}}
  values: {{level: info}}
  interval: 1h
"
    )
}

fn two_releases() -> Review {
    Review::new(&[CLUSTER, CHART, &release("one"), &release("two")].concat())
}

#[test]
fn without_helm_only_the_affected_release_is_named() {
    let review = two_releases();
    review.replace("apps/one.yaml", "level: info", "level: warn");
    let reason = "charts need Helm; to render them, pass `--enable-helm`";
    assert_eq!(
        review.diff("", 1)["notRendered"],
        json!([{"path": "clusters/main: HelmRelease shop/one", "reason": reason}])
    );
    assert!(review.run("check").success().contains("No errors or warnings in what was checked."));
    assert_eq!(review.calls("template"), 0);
}

#[test]
#[ignore = "needs helm"]
fn only_the_changed_release_is_rendered_and_its_noise_is_not_shown() {
    let review = two_releases();
    review.replace("apps/one.yaml", "level: info", "level: warn");
    let changes = changes(&review.diff("--enable-helm", 1));
    assert_eq!(changes.len(), 3, "{changes:#?}");
    assert!(
        changes[1].contains("HelmRelease shop/one | ConfigMap | data.file")
            && changes[1].ends_with("for warn\n")
    );
    assert_eq!(changes[2], "clusters/main: HelmRelease shop/one | ConfigMap | data.level | warn");
    assert_eq!(review.calls("template"), 4);
}

#[test]
fn a_release_reads_the_files_of_its_chart() {
    let review = two_releases();
    review.replace("chart/Chart.yaml", "1.0.0", "1.1.0");
    let report = review.run("diff --base HEAD").stdout;
    assert!(report.ends_with("2 targets not rendered\n"), "{report}");
    let files = review.files.run(&["deps"]).success();
    assert!(files.contains("chart/templates/all.yaml\n"), "{files}");
}

#[test]
#[ignore = "needs helm"]
fn a_random_test_is_noise_only_if_it_runs() {
    let chart = "
-- chart/Chart.yaml
{apiVersion: v2, name: web, version: 1.0.0}
-- chart/templates/map.yaml
{apiVersion: v1, kind: ConfigMap, metadata: {name: a}, data: {level: '{{ .Values.level }}'}}
-- chart/templates/tests/pod.yaml
apiVersion: v1
kind: Pod
metadata: {name: 'test-{{ randAlpha 8 | lower }}', annotations: {helm.sh/hook: test}}
";
    for (setting, renders) in [("", 2), ("  test: {enable: true}\n", 4)] {
        let review = Review::new(&[CLUSTER, chart, &release("one"), setting].concat());
        review.replace("apps/one.yaml", "level: info", "level: warn");
        let changes = changes(&review.diff("--enable-helm", 1));
        assert_eq!(changes[1..], ["clusters/main: HelmRelease shop/one | ConfigMap | data.level | warn"]);
        assert_eq!(review.calls("template"), renders);
    }
}

#[test]
#[ignore = "needs helm"]
fn a_random_field_that_the_change_fixes_is_shown() {
    let review = two_releases();
    review.replace("chart/templates/all.yaml", "{{ uuidv4 }}", "fixed");
    let each = ["one", "two"]
        .map(|name| format!("clusters/main: HelmRelease shop/{name} | ConfigMap | data.id | fixed"));
    assert_eq!(changes(&review.diff("--enable-helm", 1)), each);
}

#[test]
#[ignore = "needs helm"]
fn a_warm_render_starts_no_helm_unless_the_cache_is_damaged() {
    let review = two_releases();
    let render = || review.run("flux build -r clusters/main --enable-helm").success();
    let first = render();
    assert_eq!(review.calls("template"), 2);
    assert_eq!((render(), review.outside.read("calls")), (first, String::new()));

    let cache = review.outside.path("cache/helm-v1");
    assert_eq!(cache.metadata().expect("it exists").permissions().mode() & 0o777, 0o700);
    let entry = cache.read_dir().expect("it can be read").flatten().next().expect("an entry").path();
    let bytes = std::fs::read(&entry).expect("it can be read");
    std::fs::write(&entry, &bytes[..bytes.len() / 2]).expect("it can be written");
    assert_eq!((render().matches("kind: Secret").count(), review.calls("template")), (2, 1));
}

#[test]
#[ignore = "needs helm"]
fn a_secret_value_is_neither_shown_nor_stored() {
    let secret = "
-- apps/secret.yaml
{apiVersion: v1, kind: Secret, metadata: {name: values, namespace: shop}, stringData: {values.yaml: 'token: canary-one'}}
";
    let release = release("one") + "  valuesFrom: [{kind: Secret, name: values}]\n";
    let review = Review::new(&[CLUSTER, CHART, secret, &release].concat());
    review.replace("apps/secret.yaml", "canary-one", "canary-two");
    let report = review.diff("--enable-helm", 1);
    assert!(changes(&report).iter().any(|line| line.contains("ConfigMap | data.token | ***")), "{report}");
    // The second is how `canary` starts in base64.
    assert!(["canary", "Y2FuYXJ5"].iter().all(|text| !report.to_string().contains(text)), "{report}");
    assert!(!review.outside.path("cache/helm-v1").exists());
}

#[test]
#[ignore = "needs helm"]
fn a_kustomizations_chart_has_no_noise_either() {
    let kustomization = "
-- kustomization.yaml
helmGlobals: {chartHome: .}
helmCharts: [{name: chart, releaseName: web, valuesInline: {token: a}}]
";
    let review = Review::new(&[CHART, kustomization].concat());
    review.replace("kustomization.yaml", "token: a", "token: b");
    assert_eq!(changes(&review.diff("--enable-helm", 1)), [". | ConfigMap | data.token | Yg=="]);
    assert_eq!(git(&review.files, "status --short"), " M kustomization.yaml\n");
}
