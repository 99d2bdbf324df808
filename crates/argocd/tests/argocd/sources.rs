use std::path::PathBuf;
use std::sync::Arc;

use krustomize_argocd::{Renderer, State};
use krustomize_build::{FetchError, Remote, RemoteFile};
use krustomize_core::Setting;

use crate::support::*;

const DEPLOYMENT: &str = "\
apiVersion: apps/v1
kind: Deployment
metadata: {name: web}
spec:
  template:
    spec:
      containers: [{name: web, image: web}]
";

fn kustomization(text: &str) -> Repository {
    let text = format!("resources: [deployment.yaml]\n{text}");
    Repository::new(&[("web/kustomization.yaml", &text), ("web/deployment.yaml", DEPLOYMENT)])
}

#[test]
fn overrides_edit_the_kustomization() {
    let repository =
        kustomization("namePrefix: old-\nimages: [{name: web, newName: mirror/web, newTag: '1'}]");
    let state = repository.render(
        "path: web, kustomize: {namePrefix: new-, images: ['web=*:1.10'], replicas: [{name: web, count: '3'}], \
         commonLabels: {app: $ARGOCD_APP_NAME}, labelWithoutSelector: true, commonAnnotations: {raw: $KEPT}}",
    );
    let expected = "\
apiVersion: apps/v1
kind: Deployment
metadata:
  annotations:
    argocd.argoproj.io/tracking-id: web:apps/Deployment:shop/new-web
    raw: $KEPT
  labels:
    app: web
  name: new-web
  namespace: shop
spec:
  replicas: 3
  template:
    metadata:
      annotations:
        raw: $KEPT
    spec:
      containers:
      - image: mirror/web:1.10
        name: web
";
    assert_eq!(yaml(&state), expected);
}

#[test]
fn an_error_in_an_override_points_at_the_application() {
    let repository = kustomization("commonLabels: {app: a}");
    for fields in ["commonLabels: {app: b}", "images: [web]", "components: [absent]", "replicas: 3"] {
        let error = failure(repository.render(&format!("path: web, kustomize: {{{fields}}}")));
        assert_eq!(error.place().unwrap().path, "root/web.yaml", "{fields}");
    }
}

#[test]
fn files_in_the_directory_override_the_source_but_not_its_path() {
    let repository = kustomization("");
    repository.write("web/.argocd-source.yaml", "path: other\nkustomize: {namePrefix: a-, nameSuffix: -a}");
    repository.write("web/.argocd-source-web.yaml", "kustomize: {nameSuffix: -b}");
    assert_eq!(ids(&repository.render("path: web")), ["Deployment/shop/a-web-b"]);
}

#[test]
fn a_field_that_sets_nothing_picks_no_tool() {
    let repository = kustomization("namePrefix: a-");
    assert_eq!(ids(&repository.render("path: web, directory: {recurse: false}")), ["Deployment/shop/a-web"]);
    assert_eq!(ids(&repository.render("path: web, directory: {recurse: true}")), ["Deployment/shop/web"]);
    let error =
        failure(repository.render("path: web, directory: {recurse: true}, kustomize: {namePrefix: b}"));
    assert_eq!(error.message(), "a source cannot have both `kustomize` and `directory`");
}

#[test]
fn a_directory_is_filtered() {
    let repository = Repository::new(&[
        ("web/a.yaml", &config_map("a")),
        ("web/b/c.yml", &config_map("c")),
        ("web/d.txt", &config_map("d")),
        ("web/e.yaml", "# +argocd:skip-file-rendering\nkind: Anything"),
        ("web/values.yaml", "replicas: 1"),
    ]);
    let render = |options| ids(&repository.render(&format!("path: web, directory: {{{options}}}")));
    assert_eq!(render(""), ["ConfigMap/shop/a"]);
    assert_eq!(render("recurse: true"), ["ConfigMap/shop/a", "ConfigMap/shop/c"]);
    assert_eq!(render("recurse: true, include: '{*.yml,*.txt}'"), ["ConfigMap/shop/c"]);
    assert_eq!(render("disableExtensionFilter: true, exclude: 'a*'"), ["ConfigMap/shop/d"]);
}

#[test]
fn objects_are_placed_in_the_destination() {
    let text = "\
{apiVersion: v1, kind: List, items: [{apiVersion: v1, kind: ConfigMap, metadata: {name: a}}]}
---
{apiVersion: v1, kind: Namespace, metadata: {name: b, namespace: wrong}}
---
{apiVersion: cert-manager.io/v1, kind: ClusterIssuer, metadata: {name: c}}
---
{apiVersion: example.com/v1, kind: Widget, metadata: {name: d}}
---
{apiVersion: v1, kind: ConfigMap, metadata: {name: a, namespace: shop}}
";
    let state = Repository::new(&[("web/all.yaml", text)]).render("path: web");
    assert_eq!(ids(&state), ["Namespace/b", "ClusterIssuer/c", "Widget/shop/d", "ConfigMap/shop/a"]);
    assert!(yaml(&state).contains("tracking-id: web:/Namespace:shop/b\n"));
    let State::Rendered { diagnostics, .. } = state else { unreachable!() };
    assert_eq!(diagnostics.iter().map(|one| one.place().unwrap().line).collect::<Vec<_>>(), [1]);
}

#[test]
fn a_hydrator_beats_sources_which_beat_a_source() {
    let repository = Repository::new(&[("a/a.yaml", &config_map("a")), ("b/b.yaml", &config_map("b"))]);
    let (a, b) = (format!("{{repoURL: '{URL}', path: a}}"), format!("{{repoURL: '{URL}', path: b}}"));
    let spec = format!("source: {a}\n  sources: [{b}, {a}]");
    repository.write("root/web.yaml", &application_with("web", &spec));
    assert_eq!(ids(&repository.state()), ["ConfigMap/shop/b", "ConfigMap/shop/a"]);
    let spec = format!("{spec}\n  sourceHydrator: {{drySource: {b}}}");
    repository.write("root/web.yaml", &application_with("web", &spec));
    assert_eq!(ids(&repository.state()), ["ConfigMap/shop/b"]);
}

#[test]
fn what_cannot_be_rendered_is_named() {
    let repository = kustomization("helmCharts: [{name: a}]");
    repository.write("jsonnet/main.jsonnet", "{}");
    assert_eq!(skip(repository.render("path: web")).setting(), Some(&Setting::Helm));
    assert!(skip(repository.render("path: web, plugin: {}")).message().contains("plugin"));
    assert!(skip(repository.render("path: jsonnet")).message().contains("Jsonnet"));
}

#[test]
fn a_secret_stays_marked_and_out_of_messages() {
    let secret =
        "apiVersion: v1\nkind: Secret\nmetadata: {name: a}\nstringData:\n  password: hunter2hunter2\n";
    let repository = Repository::new(&[("web/secret.yaml", secret)]);
    assert!(objects(&repository.render("path: web"))[0].node().has_secret());
    repository.write("web/secret.yaml", &secret.replace("hunter2\n", "hunter2: [\n"));
    assert!(!failure(repository.state()).render(false).contains("hunter2"));
}

#[cfg(unix)]
#[test]
fn nothing_outside_the_repository_is_read() {
    let repository = Repository::new(&[
        ("../outside/a.yaml", &config_map("a")),
        ("../outside/kustomization.yaml", "resources: [a.yaml]"),
        ("base/kustomization.yaml", "resources: [../../outside]"),
        ("chart/Chart.yaml", "{apiVersion: v2, name: a, version: 1.0.0}"),
        ("links/README", ""),
        (".git/config", "a: b"),
    ]);
    std::os::unix::fs::symlink("../../outside/a.yaml", repository.root.join("links/a.yaml")).unwrap();
    std::os::unix::fs::symlink("../outside", repository.root.join("link")).unwrap();
    for fields in [
        "path: ../outside",
        "path: link",
        "path: links",
        "path: base",
        "path: chart, helm: {valueFiles: [../../outside/a.yaml]}",
        "path: chart, helm: {valueFiles: ['/link/*.yaml']}",
        "path: chart, helm: {fileParameters: [{name: a, path: /.git/config}]}",
    ] {
        let error = failure(repository.render(fields));
        assert!(error.message().contains("outside the repository"), "{fields}: {error}");
    }
}

#[test]
fn another_repository_is_fetched_at_its_revision() {
    struct Tagged(PathBuf);
    impl Remote for Tagged {
        fn checkout(&self, repository: &krustomize_build::Repository) -> Result<PathBuf, FetchError> {
            if repository.reference() == Some("v1") { Ok(self.0.clone()) } else { Err("no such ref".into()) }
        }

        fn download(&self, _: &RemoteFile) -> Result<Arc<[u8]>, FetchError> {
            Err("no such file".into())
        }
    }
    let repository = Repository::new(&[("../fetched/web/a.yaml", &config_map("a"))]);
    let render = |url: &str, revision: &str| {
        let spec = format!("source: {{repoURL: '{url}', targetRevision: {revision}, path: web}}");
        repository.write("root/web.yaml", &application_with("web", &spec));
        let engine = repository.engine().with_remote(Arc::new(Tagged(repository.root.join("../fetched"))));
        let renderer = Renderer::new(Arc::new(engine), repository.settings.clone());
        renderer.applications("root".as_ref()).unwrap().remove(1).state
    };
    assert_eq!(ids(&render("https://other.test/a/b", "v1")), ["ConfigMap/shop/a"]);
    assert!(!skip(render("https://me:hunter2@other.test/a/b", "v2")).render(false).contains("hunter2"));
    skip(render("file:///a/b", "v1"));
}
