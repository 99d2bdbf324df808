//! Checks our rules against the test data in a checkout of Argo CD, which is read in place.
//!
//! `cargo run -p krustomize-argocd --example argo_testdata -- CHECKOUT`, with `helm` on `PATH`.

#![allow(clippy::print_stdout)]

use std::error::Error;
use std::path::Path;
use std::process::ExitCode;
use std::sync::Arc;

use krustomize_argocd::{Renderer, Settings, State};
use krustomize_build::{Disk, Engine, Object, Options};
use krustomize_helm::{Charts, Helm};
use krustomize_program::Processes;

/// A line with one cell is the root of a repository. Any other is a source's path, its other fields, and then what is
/// expected: `fails`, `skipped`, a number of objects, or lines that their YAML holds.
///
/// The expectations follow Argo CD's Go tests, but objects are counted after lists are flattened, and Jsonnet is
/// skipped. The chart `api-versions` is left out: its object has no name, which is an error here.
const CASES: &str = r#"
reposerver/repository/testdata
recurse | | 1
recurse | directory: {recurse: true} | 2
concatenated | | 3
several-files | | 10
non-manifest-file | | 0
link-to-nowhere | | 0
in-bounds-link/app | | 1
partially-valid-yaml | | fails
invalid-manifests | | fails
invalid-manifests-skipped | | 0
irrelevant-yaml | | 1
json-list | | fails
invalid-json | | fails
valid-json | | 1
yaml-with-empty-document | | 1
utf-16 | | 2
null-list | | 1 | name: prometheus-operator-operator
empty-list | | 1 | name: prometheus-operator-operator
weird-list | | 2
invalid-metadata | | fails
nil-metadata-accessors | | 1 | argocd.argoproj.io/tracking-id: testapp:/ConfigMap:/my-map
jsonnet | | skipped
app-include-exclude | directory: {recurse: true, include: subdir/deploymentSub.yaml} | 1 | name: nginx-deployment-sub
app-include-exclude | directory: {recurse: true, include: "*.yaml"} | 2
app-include-exclude | directory: {recurse: true, include: "**/*.yaml"} | 1 | name: nginx-deployment-sub
app-include-exclude | directory: {recurse: true, include: nothing.yaml} | 0
app-include-exclude | directory: {recurse: true, exclude: subdir/deploymentSub.yaml} | 1 | name: nginx-deployment
app-include-exclude | directory: {recurse: true, exclude: "*.yaml"} | 0
app-include-exclude | directory: {recurse: true, exclude: nothing.yaml} | 2
app-parameters/single-global | | image: quay.io/argoprojlabs/argocd-e2e-container:0.2
app-parameters/single-global-helm | | image: quay.io/argoprojlabs/argocd-e2e-container:0.2
app-parameters/single-app-only | | image: quay.io/argoprojlabs/argocd-e2e-container:0.3
app-parameters/multi | | image: quay.io/argoprojlabs/argocd-e2e-container:0.3
my-chart | helm: {valueFiles: [../my-chart/my-chart-values.yaml]} | 1
my-chart | helm: {valueFiles: [/my-chart/my-chart-values.yaml]} | 1
my-chart | helm: {valueFiles: [my-chart-link.yaml]} | 1
my-chart | helm: {valueFiles: [/../../../my-chart-values.yaml]} | fails
broken-schema-verification | | fails
broken-schema-verification | helm: {skipSchemaValidation: true} | 1
reposerver/repository/testdata/out-of-bounds-link
. | | fails
reposerver/repository/testdata/out-of-bounds-values-file-link
. | helm: {valueFiles: [values.yaml]} | fails
util/kustomize/testdata
kustomization_yaml | kustomize: {namePrefix: a-, nameSuffix: -z, namespace: custom} | 2 | name: a-web-z | namespace: custom
kustomization_yaml | kustomize: {images: ["nginx:1.15.5"]} | image: nginx:1.15.5
kustomization_yaml | kustomize: {replicas: [{name: nginx-deployment, count: 2}, {name: web, count: "4"}]} | replicas: 2 | replicas: 4
kustomization_yaml | kustomize: {commonLabels: {part-of: "${ARGOCD_APP_NAME}"}} | part-of: testapp
kustomization_yaml | kustomize: {commonAnnotations: {a: "${ARGOCD_APP_NAME}"}, commonAnnotationsEnvsubst: true} | a: testapp
force_common | kustomize: {commonLabels: {foo: edited}, forceCommonLabels: true} | 1 | foo: edited
force_common | kustomize: {commonLabels: {foo: edited}} | fails
force_common | kustomize: {commonAnnotations: {one: edited}, forceCommonAnnotations: true} | one: edited
force_common | kustomize: {commonAnnotations: {one: edited}} | fails
label_without_selector | kustomize: {commonLabels: {foo: bar}, labelWithoutSelector: true} | foo: bar
label_without_selector | kustomize: {commonLabels: {foo: bar}, labelIncludeTemplates: true} | fails
kustomization_yaml_components | kustomize: {components: [./components, ./missing]} | fails
kustomization_yaml_components | kustomize: {components: [./components, ./missing], ignoreMissingComponents: true} | replicas: 3
kustomization_yaml_patches | kustomize: {patches: [{target: {kind: Deployment}, patch: '[{"op": "replace", "path": "/spec/template/spec/containers/0/name", "value": "test"}]'}]} | name: test
kustomization_yaml_patches_empty | kustomize: {patches: [{patch: "[]"}]} | fails
util/helm/testdata/redis
. | helm: {valueFiles: [../minio/values.yaml]} | fails
util/helm/testdata
minio | helm: {parameters: [{name: service.type, value: LoadBalancer}, {name: service.port, value: "1234"}]} | 5 | type: LoadBalancer
redis | helm: {valueFiles: [values-production.yaml]} | 8 | replicas: 3
redis | helm: {releaseName: my-release} | 5 | name: my-release-redis-master
redis | | 5 | name: testapp-redis-master
redis | helm: {valueFiles: [values-production.yaml], values: "cluster: {slaveCount: 10}", valuesObject: {cluster: {slaveCount: 2}}, fileParameters: [{name: passwordContent, path: ../external/external-secret.txt}]} | replicas: 2
redis | helm: {valueFiles: [values-production.yaml, missing.yaml]} | fails
redis | helm: {valueFiles: [values-production.yaml, missing.yaml], ignoreMissingValueFiles: true} | 8
crds | | 1
crds | helm: {skipCrds: true} | 0
tests | | 2
tests | helm: {skipTests: true} | 0
tests | helm: {kubeVersion: 1.30.11+IKS} | 2 | kubeVersion: v1.30.11
"#;

fn main() -> Result<ExitCode, Box<dyn Error>> {
    let checkout = std::env::args_os().nth(1).ok_or("give the path of a checkout of argo-cd")?;
    let charts = Arc::new(Charts::new(Helm::new(Processes), None));
    let (mut root, mut passed, mut failed) = ("", 0, 0);
    for line in CASES.lines() {
        let cells: Vec<&str> = line.split('|').map(str::trim).collect();
        let [path, fields, expectations @ ..] = &cells[..] else {
            root = line;
            continue;
        };
        let state = render(&Path::new(&checkout).join(root), path, fields, &charts)?;
        match expectations.iter().find(|expectation| !meets(&state, expectation)) {
            None => passed += 1,
            Some(expectation) => {
                failed += 1;
                println!("{root}/{path} {fields}\n  expected {expectation}, but got {}", describe(&state));
            }
        }
    }
    println!("{passed} passed, {failed} failed");
    Ok(if failed == 0 { ExitCode::SUCCESS } else { ExitCode::FAILURE })
}

fn render(root: &Path, path: &str, fields: &str, charts: &Arc<Charts>) -> Result<State, Box<dyn Error>> {
    let directory = tempfile::tempdir()?;
    let application = format!(
        "apiVersion: argoproj.io/v1alpha1\nkind: Application\nmetadata: {{name: testapp}}\n\
         spec: {{source: {{repoURL: argo-cd, path: {path}, {fields}}}}}\n"
    );
    std::fs::write(directory.path().join("application.yaml"), application)?;
    let mut settings = Settings::default();
    settings.charts = Some(Arc::clone(charts));
    settings.local_sources.push(("argo-cd".to_owned(), root.canonicalize()?));
    let renderer = Renderer::new(Arc::new(Engine::new(Disk, Options::default())), settings);
    let unit =
        renderer.applications(directory.path())?.into_iter().nth(1).ok_or("no Application was found")?;
    Ok(match unit.state {
        State::Deferred(deferred) => renderer.finish(&deferred, false),
        state => state,
    })
}

fn meets(state: &State, expectation: &str) -> bool {
    let has_line = |object: &Object| {
        object.to_yaml().lines().any(|line| line.trim_start_matches([' ', '-']) == expectation)
    };
    match state {
        State::Rendered { objects, .. } => match expectation.parse::<usize>() {
            Ok(count) => objects.len() == count,
            Err(_) => objects.iter().any(has_line),
        },
        State::Skipped(_) => expectation == "skipped",
        State::Failed(_) => expectation == "fails",
        State::Deferred(_) => false,
    }
}

fn describe(state: &State) -> String {
    match state {
        State::Rendered { objects, .. } => format!("{objects:?}"),
        State::Skipped(reason) | State::Failed(reason) => reason.to_string(),
        State::Deferred(_) => "a chart that was not rendered".to_owned(),
    }
}
