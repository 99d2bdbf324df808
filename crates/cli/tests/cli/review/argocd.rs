//! Argo CD's Applications.

use super::releases::CHART;
use super::{Review, changes};
use crate::diff::git;

/// A repository whose Application `web` has `source`.
fn review(source: &str) -> Review {
    let review = Review::new(&format!(
        "{CHART}
-- apps/web.yaml
apiVersion: argoproj.io/v1alpha1
kind: Application
metadata: {{name: web, namespace: argocd}}
spec:
  project: default
  source: {{repoURL: 'https://git.example.com/shop/gitops', {source}}}
  destination: {{server: 'https://kubernetes.default.svc', namespace: shop}}
-- plain/settings.yaml
{{apiVersion: v1, kind: ConfigMap, metadata: {{name: settings}}, data: {{level: info}}}}
"
    ));
    git(&review.files, "remote add origin git@git.example.com:shop/gitops.git");
    review
}

#[test]
fn a_plain_directory_is_reviewed_from_the_checkout() {
    let review = review("path: plain");
    review.replace("plain/settings.yaml", "info", "warn");
    assert_eq!(changes(&review.diff("--offline", 1)), ["apps: argocd/web | ConfigMap | data.level | warn"]);
    let printed = review.run("argocd build apps --offline").success();
    assert!(printed.contains("namespace: shop") && !printed.contains("kind: Application"), "{printed}");
}

#[test]
fn a_plugin_is_named_when_the_change_reaches_it() {
    let review = review("path: plain, plugin: {name: secrets}");
    review.diff("--offline", 0);
    review.replace("plain/settings.yaml", "info", "warn");
    assert_eq!(review.diff("--offline", 1)["notRendered"][0]["path"], "apps: argocd/web");
    assert!(review.run("argocd build apps --offline").stderr.contains("argocd/web is not rendered"));
}

#[test]
#[ignore = "needs helm"]
fn a_chart_is_reviewed() {
    let review = review("path: chart");
    review.replace("chart/values.yaml", "token: none", "token: b");
    assert_eq!(review.diff("--offline", 1)["notRendered"][0]["path"], "apps: argocd/web");
    assert_eq!(
        changes(&review.diff("--offline --enable-helm", 1)),
        ["apps: argocd/web | ConfigMap | data.token | Yg=="]
    );
}
