use crate::support::{World, set};

#[test]
fn an_application_is_whole_and_keeps_the_spans_of_the_template() {
    let world = World::default();
    let set = "
metadata: {name: set, namespace: argocd}
spec:
  generators: [{list: {elements: [{a: web, n: '1'}]}}]
  template:
    metadata: {name: '{{a}}', namespace: lost, labels: {'{{a}}': '{{n}}'}}
    spec:
      revisionHistoryLimit: 2
      project: p-{{a}}
";
    let application = &world.expand(set).unwrap().applications[0];
    let expected = "
apiVersion: argoproj.io/v1alpha1
kind: Application
metadata: {name: web, labels: {web: '1'}, finalizers: [resources-finalizer.argocd.argoproj.io], namespace: argocd}
spec: {revisionHistoryLimit: 2, project: p-web}
";
    world.assert_same(application, expected);
    assert_eq!(world.text_at(application.at(&["spec", "project"]).unwrap().span), "p-{{a}}");
}

#[test]
fn preserving_resources_adds_no_finalizer() {
    let world = World::default();
    let set = set("syncPolicy: {preserveResourcesOnDeletion: true}", "{list: {elements: [{a: b}]}}", "a");
    world.assert_same(world.expand(&set).unwrap().applications[0].get("metadata").unwrap(), "{name: a}");
}

#[test]
fn a_generators_template_wins_where_it_is_not_empty() {
    let world = World::default();
    let set = "
spec:
  generators:
  - list:
      elements: [{a: b}]
      template:
        metadata: {}
        spec: {project: '', source: {path: own, helm: {valueFiles: [own], valuesObject: {own: 1}}}}
  template:
    metadata: {name: a}
    spec: {project: p, source: {repoURL: r, path: set, helm: {valueFiles: [set], valuesObject: {set: 1}}}}
";
    world.assert_same(
        world.expand(set).unwrap().applications[0].get("spec").unwrap(),
        "{project: p, source: {repoURL: r, path: own, helm: {valueFiles: [own], valuesObject: {own: 1}}}}",
    );
}

#[test]
fn a_template_patch_changes_structure_but_not_the_project() {
    let world = World::default();
    let set = "
spec:
  goTemplate: true
  generators: [{list: {elements: [{auto: true, files: [a, b]}]}}]
  template:
    metadata: {name: a, finalizers: [old], labels: {gone: x, kept: x}}
    spec: {project: p, source: {path: x, helm: {valueFiles: [old]}}, destination: {name: x}}
  templatePatch: |
    metadata: {finalizers: [new, old], labels: {gone: null}}
    spec:
      project: other
      destination: {$patch: replace, server: s}
      source: {helm: {valueFiles: {{toJson .files}}}}
      {{- if .auto}}
      syncPolicy: {automated: {prune: {{.auto}}}}
      {{- end}}
";
    let expected = "
apiVersion: argoproj.io/v1alpha1
kind: Application
metadata: {name: a, finalizers: [new, old], labels: {kept: x}}
spec:
  project: p
  source: {path: x, helm: {valueFiles: [a, b]}}
  destination: {server: s}
  syncPolicy: {automated: {prune: true}}
";
    world.assert_same(&world.expand(set).unwrap().applications[0], expected);
}

#[test]
fn a_template_patch_may_be_empty_but_not_broken() {
    let patched = |patch| World::default().outline(&set(patch, "{list: {elements: [{a: b}]}}", "a"));
    assert_eq!(patched("templatePatch: ' '"), ["a"]);
    assert!(
        patched("templatePatch: 'a: ['")[0]
            .starts_with("error: the rendered `templatePatch` is not valid YAML")
    );
}

#[test]
fn names_must_differ_across_generators() {
    let (world, list) = (World::default(), "{list: {elements: [{a: b}]}}");
    let error = world.expand(&set("", &format!("{list}, {list}"), "{{a}}")).unwrap_err();
    assert_eq!(error.message(), "two Applications get the name `b`");
    assert_eq!(world.text_at(error.span()), r#""{{a}}""#);
}
