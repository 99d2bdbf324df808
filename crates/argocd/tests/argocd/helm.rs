use krustomize_argocd::State;
use krustomize_core::Setting;

use crate::support::*;

const TEMPLATE: &str = "\
apiVersion: v1
kind: ConfigMap
metadata:
  name: {{ .Release.Name }}
data:
  values: {{ toJson .Values | quote }}
";

fn chart() -> Repository {
    Repository::new(&[
        ("chart/Chart.yaml", "{apiVersion: v2, name: web, version: 1.0.0}"),
        ("chart/values.yaml", "a: default"),
        ("chart/templates/values.yaml", TEMPLATE),
    ])
}

fn values(state: &State) -> &str {
    objects(state)[0].node().text_at(&["data", "values"]).unwrap()
}

#[test]
fn a_chart_waits_and_is_skipped_without_helm() {
    let repository = chart();
    assert_eq!(skip(repository.render("path: chart")).setting(), Some(&Setting::Helm));
    assert!(matches!(repository.units("root")[1].state, State::Deferred(_)));
}

#[test]
fn deferred_units_are_compared_by_their_inputs() {
    let deferred = |values: &str| {
        let repository = chart();
        repository.write("env/prod.yaml", values);
        repository
            .write("root/web.yaml", &application("web", "path: chart, helm: {valueFiles: [/env/prod.yaml]}"));
        let State::Deferred(deferred) = repository.units("root").remove(1).state else {
            panic!("not deferred")
        };
        deferred
    };
    assert!(deferred("a: 1").same_as(&deferred("a: 1")));
    assert!(!deferred("a: 1").same_as(&deferred("a: 2")));
}

#[test]
fn a_packaged_chart_depends_on_the_files_that_it_refers_to() {
    let spec = format!(
        "sources: [{{repoURL: 'https://charts.test', chart: web, targetRevision: 1.0.0, \
         helm: {{valueFiles: [$git/env/a.yaml, '$git/extra/*.yaml'], ignoreMissingValueFiles: true}}}}, \
         {{repoURL: '{URL}', ref: git}}]"
    );
    let repository =
        Repository::new(&[("root/web.yaml", &application_with("web", &spec)), ("env/a.yaml", "a: 1")]);
    assert!(repository.depends_on("root", "env/a.yaml"));
    assert!(repository.depends_on("root", "extra/new.yaml"));
    assert!(!repository.depends_on("root", "env/b.yaml"));
}

#[test]
#[ignore = "needs helm"]
fn values_rise_in_precedence() {
    let repository = chart().with_helm();
    repository.write("env/web.yaml", "{a: file, b: file}");
    repository.write("env/text", "text");
    let state = repository.render(
        "path: chart, helm: {valueFiles: [/env/$ARGOCD_APP_NAME.yaml], values: 'z: unused', \
         valuesObject: {b: inline, c: inline}, fileParameters: [{name: f, path: ../env/text}], \
         parameters: [{name: d, value: '1', forceString: true}, {name: d, value: '2'}, \
         {name: c, value: 'x,$ARGOCD_APP_NAMESPACE'}, {name: e, value: '{x,y}'}]}",
    );
    assert_eq!(values(&state), r#"{"a":"file","b":"inline","c":"x,shop","d":"1","e":["x","y"],"f":"text"}"#);
    assert!(matches!(state, State::Rendered { chart: Some(chart), .. } if chart == "web 1.0.0"));
}

#[test]
#[ignore = "needs helm"]
fn a_glob_expands_in_place_around_the_files_that_are_listed() {
    let repository = chart().with_helm();
    repository.write("env/first.yaml", "{a: first, b: first}");
    repository.write("env/z.yaml", "{a: z, b: z, c: z}");
    repository.write("env/below/a.yaml", "{c: below}");
    let state = repository.render("path: chart, helm: {valueFiles: ['/env/**/*.yaml', /env/first.yaml]}");
    assert_eq!(values(&state), r#"{"a":"first","b":"first","c":"below"}"#);
    failure(repository.render("path: chart, helm: {valueFiles: ['/none/*.yaml']}"));
}

#[test]
#[ignore = "needs helm"]
fn a_chart_may_make_applications() {
    let repository = chart().with_helm();
    repository.write("chart/templates/child.yaml", &application("child", "path: plain"));
    repository.write("plain/a.yaml", &config_map("a"));
    assert_eq!(repository.roots(), ["./chart"]);
    assert_eq!(names(&repository.units("chart")), ["root directory", "argocd/child"]);
    repository.write("root/web.yaml", &application("web", "path: chart"));
    assert_eq!(repository.roots(), ["./root"]);
    assert_eq!(names(&repository.units("root")), ["root directory", "argocd/web", "argocd/child"]);
}

#[test]
#[ignore = "needs helm"]
fn a_chart_sees_the_capabilities_of_its_source() {
    let repository = chart().with_helm();
    let capabilities =
        r#"(list .Capabilities.KubeVersion.Version (.Capabilities.APIVersions.Has "a.test/v1"))"#;
    repository.write("chart/templates/values.yaml", &TEMPLATE.replace(".Values", capabilities));
    let state =
        repository.render("path: chart, helm: {kubeVersion: v1.30.2-eks-1, apiVersions: [a.test/v1]}");
    assert_eq!(values(&state), r#"["v1.30.2",true]"#);
}
