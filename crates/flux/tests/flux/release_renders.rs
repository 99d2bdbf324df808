//! HelmReleases through the real helm: the one on `PATH`, or the one that `HELM` names.

use krustomize_build::Object;
use krustomize_flux::RenderedRelease;
use krustomize_helm::{Charts, Failure, Helm};
use krustomize_program::Processes;
use krustomize_yaml::{Node, to_json};

use crate::release_support::{LOCAL, applied, holder, local, plan_of};
use crate::support::Tree;

fn render(tree: &Tree) -> Result<RenderedRelease, Failure> {
    let mut helm = Helm::new(Processes);
    helm.command = std::env::var_os("HELM").map_or(helm.command, Into::into);
    let renderer = tree.renderer();
    renderer.render_release(&plan_of(&renderer), &Charts::new(helm, None), false)
}

#[track_caller]
fn objects(tree: &Tree) -> Vec<Object> {
    render(tree).expect("it renders").objects
}

#[track_caller]
fn names(tree: &Tree) -> String {
    let name = |object: &Object| format!("{}/{}", object.namespace().unwrap_or_default(), object.name());
    let mut names: Vec<_> = objects(tree).iter().map(name).collect();
    names.sort();
    names.join(" ")
}

fn object(api_version: &str, kind: &str, metadata: &str) -> String {
    format!("---\napiVersion: {api_version}\nkind: {kind}\nmetadata: {{{metadata}}}\n")
}

fn hook(name: &str, events: &str) -> String {
    object("v1", "Pod", &format!("name: {name}, annotations: {{helm.sh/hook: '{events}'}}"))
}

fn labels(object: &Object) -> String {
    object
        .node()
        .at(&["metadata", "labels"])
        .map(to_json)
        .unwrap_or_default()
        .replace("helm.toolkit.fluxcd.io", "H")
        .replace('"', "")
}

#[test]
#[ignore = "needs helm"]
fn objects_get_the_namespace_of_the_release_unless_they_have_none() {
    let crd = object("apiextensions.k8s.io/v1", "CustomResourceDefinition", "name: worlds.a.io")
        + "spec: {group: a.io, scope: Cluster, names: {kind: World}}\n";
    let templates = [
        object("v1", "Service", "name: '{{ .Release.Name }}'"),
        object("v1", "Service", "name: far, namespace: far"),
        object("rbac.authorization.k8s.io/v1", "ClusterRole", "name: role"),
        object("a.io/v1", "World", "name: world"),
        object("a.io/v1", "Town", "name: town"),
    ];
    let tree = |spec| {
        local(spec)
            .with("chart/templates/all.yaml", templates.concat())
            .with("chart/crds/a.yaml", crd.clone() + &object("v1", "Pod", "name: stray"))
    };
    let full = tree("targetNamespace: shop\ncommonMetadata: {labels: {a: b}}");
    assert_eq!(names(&full), "/role /world /worlds.a.io far/far shop/shop-web shop/town");
    let rendered = render(&full).unwrap();
    assert_eq!((rendered.chart.as_str(), rendered.diagnostics.len()), ("web 1.0.0", 1));
    assert_eq!(labels(&rendered.objects[0]), "{H/name:web,H/namespace:apps}");
    assert_eq!(labels(&rendered.objects[1]), "{a:b,H/name:web,H/namespace:apps}");
    assert!(!names(&tree("install: {crds: Skip}\nupgrade: {crds: Skip}")).contains("worlds"));
}

#[test]
#[ignore = "needs helm"]
fn only_hooks_that_can_run_are_given() {
    let hooks = [
        hook("i", "pre-install"),
        hook("u", "post-install, pre-upgrade"),
        hook("t1", "test"),
        hook("t2", "test"),
    ];
    let given =
        |spec| names(&local(spec).with("chart/templates/all.yaml", hooks.concat())).replace("apps/", "");
    assert_eq!(given(""), "i u");
    assert_eq!(given("install: {disableHooks: true}\ntest: {enable: true}"), "t1 t2 u");
    assert_eq!(given("test: {enable: true, filters: [{name: t1}]}"), "i t1 u");
    assert_eq!(given("test: {enable: true, filters: [{name: t1, exclude: true}]}"), "i t2 u");
}

#[test]
#[ignore = "needs helm"]
fn post_renderers_run_in_order() {
    let spec = "postRenderers:
- kustomize: {images: [{name: a, newName: b}], patches: [{target: {kind: Pod}, patch: '[{op: add, path: /metadata/labels, value: {p: q}}]'}]}
- kustomize: {images: [{name: b, newTag: v2}]}";
    let pod = object("v1", "Pod", "name: p") + "spec: {containers: [{name: c, image: a}]}\n";
    let tree = |more| {
        local(&format!("{spec}\n{more}"))
            .with("chart/templates/a.yaml", pod.clone() + &hook("h", "pre-install"))
    };
    let all = objects(&tree(""));
    assert!(all[0].to_yaml().contains("image: b:v2"), "{}", all[0].to_yaml());
    assert_eq!(labels(&all[1]), "{H/name:web,H/namespace:apps,p:q}");
    assert_eq!(labels(&objects(&tree("postRenderStrategy: nohooks"))[1]), "");
}

#[test]
#[ignore = "needs helm"]
fn a_repeated_object_is_an_error_within_one_pass() {
    let tree = |spec| {
        local(spec).with("chart/templates/a.yaml", object("v1", "Pod", "name: p") + &hook("p", "pre-install"))
    };
    assert!(matches!(render(&tree("")), Err(Failure::Invalid(error)) if error.message().contains("twice")));
    assert_eq!(names(&tree("postRenderStrategy: separate")), "apps/p apps/p");
}

#[test]
#[ignore = "needs helm"]
fn values_that_cannot_be_known_excuse_a_failure() {
    let from = "valuesFrom: [{kind: Secret, name: a}]";
    let promised = object("external-secrets.io/v1", "ExternalSecret", "name: a, namespace: apps");
    let encrypted = holder("Secret", "a", "values.yaml", "ENC[AES256_GCM,data:x]");
    let needs =
        |tree: Tree| render(&tree.with("chart/templates/a.yaml", "{{ required \"k is needed\" .Values.k }}"));
    for (file, why) in [
        ("", "no Kustomization renders it"),
        (&promised, "another controller makes it"),
        (&encrypted, "it is encrypted"),
    ] {
        let tree = local(from).with("apps/a.yaml", file);
        let warning = render(&tree).unwrap().diagnostics.remove(0);
        assert_eq!(warning.message(), format!("the values of Secret/apps/a are left out, since {why}"));
        assert!(matches!(needs(tree), Err(Failure::Unavailable(_))));
    }
    assert!(matches!(needs(local("values: {a: '**SOPS**'}")), Err(Failure::Unavailable(_))));
    assert!(matches!(needs(local("")), Err(Failure::Invalid(_))));
}

/// What a report that masks could show of `node`.
fn unmarked(node: &Node) -> String {
    let mut shown = String::new();
    node.any(&mut |part| {
        let keys = part.entries().iter().filter(|it| !it.value.marks().has_secret_key()).map(|it| &it.key);
        for text in part.text().filter(|_| !part.marks().is_secret()).into_iter().chain(keys) {
            shown.extend([text, " "]);
        }
        false
    });
    shown
}

fn with_canary(spec: &str, template: &str) -> Tree {
    applied(
        "",
        &format!("{LOCAL}\nvalues: {{open: public}}\nvaluesFrom: [{{kind: Secret, name: a}}]\n{spec}"),
    )
    .with("apps/a.yaml", holder("Secret", "a", "values.yaml", "k: canary\npin: 90210"))
    .with("chart/templates/a.yaml", template)
    .set(|settings| settings.mask_secret_variables = true)
}

const LEAKY: &str = "apiVersion: v1
kind: ConfigMap
metadata: {name: a}
data:
  open: {{ .Values.open }}
  plain: is {{ .Values.k }}
  encoded: {{ .Values.k | b64enc }}
  hashed: {{ .Values.k | sha256sum }}
  cut: {{ .Values.k | trunc 3 | upper }}
  pin: '{{ .Values.pin }}'
  {{ .Values.k }}: key
";

#[test]
#[ignore = "needs helm"]
fn whatever_a_chart_makes_of_a_secret_is_marked() {
    let patched = "postRenderers: [{kustomize: {patches: [{target: {name: a}, patch: '[{op: move, from: /data/hashed, path: /data/moved}]'}]}}]";
    for (spec, key) in [("", "hashed"), (patched, "moved")] {
        let shown = unmarked(objects(&with_canary(spec, LEAKY))[0].node());
        let mut words: Vec<_> = shown.split(' ').filter(|word| !word.contains("fluxcd")).collect();
        let expected = format!(
            "apiVersion v1 kind ConfigMap metadata name a namespace apps labels web apps data open public plain encoded {key} cut pin "
        );
        let mut expected: Vec<_> = expected.split(' ').collect();
        words.sort_unstable();
        expected.sort_unstable();
        assert_eq!(words, expected);
    }
    let named = with_canary("", &object("v1", "Pod", "name: '{{ .Values.k }}'"));
    assert!(!unmarked(objects(&named)[0].node()).contains("canary"));
}

#[test]
#[ignore = "needs helm"]
fn all_is_marked_if_the_chart_takes_no_other_secret() {
    let picky = format!("{LEAKY}{{{{ if ne .Values.k \"canary\" }}}}{{{{ fail \"no\" }}}}{{{{ end }}}}");
    let shown = unmarked(objects(&with_canary("", &picky))[0].node());
    assert!(
        shown.contains("ConfigMap") && !["public", "canary", "hashed"].iter().any(|it| shown.contains(it)),
        "{shown}"
    );
}

#[test]
#[ignore = "needs helm"]
fn no_failure_quotes_a_secret() {
    let failing = "postRenderers: [{kustomize: {patches: [{target: {name: a}, patch: '[{op: add, path: /data/plain/x/y, value: 1}]'}]}}]";
    for (spec, template) in [
        ("", "{{ fail (printf \"bad %s %s\" .Values.k (b64enc .Values.k)) }}"),
        ("", &object("v1", "Pod", "name: '{{ .Values.k }}'").repeat(2)),
        (failing, LEAKY),
    ] {
        let message = render(&with_canary(spec, template)).unwrap_err().into_diagnostic().render(false);
        assert!(!message.contains("canary") && !message.contains("Y2FuYXJ5"), "{message}");
    }
}

#[test]
#[ignore = "needs helm"]
fn values_are_held_to_a_schema_that_is_at_hand() {
    let tree = |spec, schema: &str| local(spec).with("chart/values.schema.json", schema);
    let strict = r#"{"required": ["k"]}"#;
    assert!(matches!(render(&tree("", strict)), Err(Failure::Invalid(_))));
    assert!(
        render(&tree("install: {disableSchemaValidation: true}", strict)).unwrap().diagnostics.is_empty()
    );

    let server = std::net::TcpListener::bind("127.0.0.1:0").unwrap();
    let remote = format!(r#"{{"$ref": "http://{}/schema.json"}}"#, server.local_addr().unwrap());
    std::thread::spawn(move || server.incoming().for_each(drop));
    assert!(render(&tree("", &remote)).unwrap().diagnostics[0].message().contains("cannot be fetched"));
}
