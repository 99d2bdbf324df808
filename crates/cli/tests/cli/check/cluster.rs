//! What only a whole cluster shows.

use super::{briefs, transcript};
use crate::support::Workspace;

/// A Flux Kustomization that applies the folder of its own name.
fn kustomization(name: &str, more: &str) -> String {
    format!(
        "---
apiVersion: kustomize.toolkit.fluxcd.io/v1
kind: Kustomization
metadata: {{name: {name}, namespace: flux-system}}
spec: {{path: ./{name}, prune: true, interval: 1h, sourceRef: {{kind: GitRepository, name: flux-system}}, {more}}}
"
    )
}

/// A cluster that applies `apps` and `infra`.
fn cluster(apps: &str, infra: &str) -> Workspace {
    let workspace = Workspace::new("");
    workspace.write("clusters/main/all.yaml", kustomization("apps", "") + &kustomization("infra", ""));
    workspace.write("apps/apps.yaml", apps);
    workspace.write("infra/infra.yaml", infra);
    workspace
}

fn application(name: &str, path: &str, server: &str) -> String {
    format!(
        "---
apiVersion: argoproj.io/v1alpha1
kind: Application
metadata: {{name: {name}, namespace: argocd}}
spec:
  project: default
  source: {{repoURL: 'https://git.example.com/shop', path: {path}}}
  destination: {{server: '{server}', namespace: shop}}
"
    )
}

const ARGO: &str = "check --tool argocd argo --local-sources https://git.example.com/shop=.";
const HERE: &str = "https://kubernetes.default.svc";

fn object(kind: &str, name: &str, rest: &str) -> String {
    format!("---\n{{apiVersion: {kind}, metadata: {{name: {name}, namespace: shop}}, {rest}}}\n")
}

fn map(name: &str) -> String {
    object("v1, kind: ConfigMap", name, "")
}

fn secret(name: &str) -> String {
    object("v1, kind: Secret", name, "")
}

fn pod(spec: &str) -> String {
    object("v1, kind: Pod", "web", &format!("spec: {{containers: [{{name: app, image: web}}], {spec}}}"))
}

fn mounts_secret(name: &str) -> String {
    pod(&format!("volumes: [{{name: a, secret: {{secretName: {name}}}}}]"))
}

fn release(spec: &str) -> String {
    object("helm.toolkit.fluxcd.io/v2, kind: HelmRelease", "web", &format!("spec: {{interval: 1h, {spec}}}"))
}

const WIDGETS: &str = "---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: {name: widgets.example.com}
spec:
  group: example.com
  scope: Namespaced
  names: {kind: Widget, plural: widgets}
  versions: [{name: v1, served: true, storage: true, schema: {openAPIV3Schema: {type: object}}}]
";

fn widget() -> String {
    object("example.com/v1, kind: Widget", "one", "")
}

#[test]
fn one_object_may_have_one_owner() {
    let workspace = cluster(&map("shared"), &map("shared"));
    let expected = "infra/infra.yaml:2 two-owners: ConfigMap shop/shared is applied by both \
                    the Kustomization flux-system/apps and the Kustomization flux-system/infra";
    assert_eq!(briefs(&workspace, "check"), [expected]);

    let deferring = "shared, annotations: {kustomize.toolkit.fluxcd.io/ssa: IfNotPresent}";
    assert_eq!(briefs(&cluster(&map("shared"), &map(deferring)), "check"), [""; 0]);

    let elsewhere = kustomization("infra", "kubeConfig: {secretRef: {name: other}}");
    workspace.write("clusters/main/all.yaml", kustomization("apps", "") + &elsewhere);
    assert_eq!(briefs(&workspace, "check"), [""; 0]);
}

#[test]
fn applications_share_an_object_only_within_one_cluster() {
    let workspace = Workspace::new("");
    workspace.write("web/map.yaml", map("shared"));
    workspace.write("argo/all.yaml", application("a", "web", HERE) + &application("b", "web", HERE));
    let found = briefs(&workspace, ARGO);
    assert!(matches!(&found[..], [one] if one.starts_with("web/map.yaml:2 two-owners")), "{found:?}");
    workspace
        .write("argo/all.yaml", application("a", "web", HERE) + &application("b", "web", "https://other"));
    assert_eq!(briefs(&workspace, ARGO), [""; 0]);
}

#[test]
fn a_path_that_does_not_exist_is_an_error_at_its_line() {
    let workspace = cluster(&map("a"), &map("b"));
    workspace.write("clusters/main/more.yaml", kustomization("gone", ""));
    workspace.write("argo/all.yaml", application("a", "absent", HERE));
    for (args, place) in [("check --flux", "clusters/main/more.yaml:5"), (ARGO, "argo/all.yaml:7")] {
        let found = briefs(&workspace, args);
        assert!(
            matches!(&found[..], [one] if one.starts_with(place) && one.contains("does not exist")),
            "{found:?}"
        );
    }
}

#[test]
fn each_kind_of_reference_must_lead_somewhere() {
    let backend = "spec: {defaultBackend: {service: {name: gone, port: {number: 80}}}}";
    let route = "spec: {rules: [{backendRefs: [{name: gone}]}]}";
    let source = object(
        "source.toolkit.fluxcd.io/v1, kind: OCIRepository",
        "web",
        "spec: {interval: 1h, url: 'oci://a/b'}",
    );
    for (manifest, kind) in [
        (pod("serviceAccountName: gone"), "ServiceAccount"),
        (pod("volumes: [{name: a, configMap: {name: gone}}]"), "ConfigMap"),
        (pod("initContainers: [{name: a, image: a, envFrom: [secretRef: {name: gone}]}]"), "Secret"),
        (mounts_secret("gone"), "Secret"),
        (object("networking.k8s.io/v1, kind: Ingress", "web", backend), "Service"),
        (object("gateway.networking.k8s.io/v1, kind: HTTPRoute", "web", route), "Service"),
        (release("chartRef: {kind: OCIRepository, name: gone}"), "OCIRepository"),
        (
            release("chart: {spec: {chart: web, sourceRef: {kind: HelmRepository, name: gone}}}"),
            "HelmRepository",
        ),
        (
            release(
                "chartRef: {kind: OCIRepository, name: web}, valuesFrom: [{kind: ConfigMap, name: gone}]",
            ) + &source,
            "ConfigMap",
        ),
    ] {
        let expected = format!("apps/apps.yaml:2 missing-reference: nothing makes the {kind} shop/gone");
        assert_eq!(briefs(&cluster(&manifest, &secret("other")), "check"), [expected]);
    }
}

#[test]
fn what_a_controller_or_someone_else_makes_is_not_missed() {
    let custom = |kind: &str, name, spec: &str| {
        object(&format!("example.com/v1, kind: {kind}"), name, &format!("spec: {spec}"))
    };
    let copied = "{apiVersion: v1, kind: Secret, metadata: {name: login, namespace: other, \
                  annotations: {reflector.v1.k8s.emberstack.com/reflection-allowed: 'true'}}}";
    for maker in [
        secret("login"),
        custom("ExternalSecret", "login", "{}"),
        custom("ExternalSecret", "outer", "{target: {name: login}}"),
        custom("SealedSecret", "login", "{}"),
        custom("Certificate", "site", "{secretName: login}"),
        custom("Database", "main", "{writeTo: login}"),
        custom("Database", "log", "{}"),
        format!("---\n{copied}\n"),
    ] {
        assert_eq!(
            briefs(&cluster(&mounts_secret("login"), &(secret("other") + &maker)), "check"),
            [""; 0],
            "{maker}"
        );
    }
    // A repository with no Secret at all keeps them elsewhere.
    assert_eq!(briefs(&cluster(&mounts_secret("login"), &map("other")), "check"), [""; 0]);
    assert_eq!(briefs(&cluster(&mounts_secret("login, optional: true"), &secret("other")), "check"), [""; 0]);
    let renamed = custom("ExternalSecret", "login", "{target: {name: logins}}");
    assert!(
        transcript(&cluster(&mounts_secret("login"), &renamed), "check").contains("did you mean `logins`?")
    );
}

#[test]
fn a_weak_sign_does_not_hide_a_mistake() {
    let monitor = object("monitoring.coreos.com/v1, kind: ServiceMonitor", "web", "spec: {}");
    let database = object("example.com/v1, kind: Database", "web", "spec: {}");
    let source = |rest: &str| {
        release(&format!("chart: {{spec: {{chart: a, sourceRef: {{kind: GitRepository, {rest}}}}}}}"))
    };
    for (manifest, beside, missing) in [
        (mounts_secret("web-gone"), monitor, "Secret shop/web-gone"),
        (mounts_secret("web-logn"), database, "Secret shop/web-logn"),
        (source("name: flux-system"), String::new(), "GitRepository shop/flux-system"),
        (
            source("name: flux-system, namespace: flux-sytem"),
            String::new(),
            "GitRepository flux-sytem/flux-system",
        ),
    ] {
        let expected = format!("apps/apps.yaml:2 missing-reference: nothing makes the {missing}");
        assert_eq!(briefs(&cluster(&manifest, &(secret("web-login") + &beside)), "check"), [expected]);
    }
}

#[test]
fn another_repository_is_named_as_not_checked_and_a_misspelt_one_is_missed() {
    const HOOK: &str = "check --strict --allow not-rendered";
    let workspace = cluster(&map("a"), &map("b"));
    let source = "---\napiVersion: source.toolkit.fluxcd.io/v1\nkind: GitRepository\n\
                  metadata: {name: team, namespace: flux-system}\nspec: {interval: 1h, url: 'https://git.example.com/team'}\n";
    let from = |name: &str| {
        kustomization("more", "").replace("name: flux-system", &format!("name: {name}")) + source
    };
    workspace.write("clusters/main/more.yaml", from("team"));
    let printed = transcript(&workspace, HOOK);
    assert!(
        printed.contains("Not checked: clusters/main: flux-system/more") && printed.ends_with("[0]"),
        "{printed}"
    );
    workspace.write("clusters/main/more.yaml", from("flux-sytem"));
    assert!(transcript(&workspace, HOOK).contains("did you mean `flux-system`?"));
}

#[test]
fn a_misspelt_kind_of_fluxs_is_no_custom_resource() {
    for (kind, help) in
        [("v2, kind: HelmRelase", "did you mean `HelmRelease`?"), ("v3, kind: HelmRelease", "it is known in")]
    {
        let printed = transcript(
            &cluster(&object(&format!("helm.toolkit.fluxcd.io/{kind}"), "a", ""), &map("a")),
            "check",
        );
        assert!(printed.contains("warning[unserved-kind]") && printed.contains(help), "{printed}");
    }
}

#[test]
fn each_value_of_a_secret_is_judged_by_itself() {
    let sops = |pattern| format!("sops: {{mac: 'ENC[a]', encrypted_regex: '{pattern}'}}");
    for (rest, is_plain) in [
        (format!("stringData: {{a: hunter2}}, {}", sops("^data$")), true),
        (format!("stringData: {{a: 'ENC[a]', b: hunter2}}, {}", sops("^(data|stringData)$")), true),
        (format!("stringData: {{password: 'ENC[a]', user: me}}, {}", sops("^password$")), false),
        ("stringData: {a: 'ENC[a]', sops_version: three}".to_owned(), false),
        (r#"stringData: {a: "host: $${host}\npassword: hunter2"}"#.to_owned(), true),
        (r#"stringData: {a: "host: db\npassword: $${password}"}"#.to_owned(), false),
    ] {
        let workspace = cluster(&object("v1, kind: Secret", "a", &rest), &map("a"));
        workspace.write(".sops.yaml", "");
        assert_eq!(briefs(&workspace, "check").len(), usize::from(is_plain), "{rest}");
    }
}

#[test]
fn a_misspelt_release_fails_with_no_set_up() {
    let workspace = cluster(&release("chartRef: {kind: OCIRepository, name: gone}, valeus: {}"), &map("a"));
    let expected = [
        "apps/apps.yaml:2 missing-reference: nothing makes the OCIRepository shop/gone",
        "apps/apps.yaml:2 unknown-field: unknown field `valeus`",
    ];
    assert_eq!(briefs(&workspace, "check"), expected);
}

#[test]
fn a_custom_resource_must_wait_for_its_definition() {
    let workspace = cluster(&widget(), WIDGETS);
    let printed = transcript(&workspace, "check");
    assert!(
        printed.contains("this Widget may be applied before the Kustomization flux-system/infra has"),
        "{printed}"
    );
    assert!(
        printed.contains("add flux-system/infra to the `dependsOn` of the Kustomization flux-system/apps")
    );

    let order = |apps, infra| {
        workspace
            .write("clusters/main/all.yaml", kustomization("apps", apps) + &kustomization("infra", infra))
    };
    order("dependsOn: [name: infra]", "");
    assert_eq!(briefs(&workspace, "check"), [""; 0]);
    order("", "dependsOn: [name: apps]");
    assert!(transcript(&workspace, "check").contains("this Widget is applied before"));
    assert_eq!(briefs(&cluster(&(widget() + WIDGETS), &map("a")), "check"), [""; 0]);
}

#[test]
fn a_sync_wave_may_not_put_a_custom_resource_first() {
    let workspace = Workspace::new("");
    workspace.write("argo/all.yaml", application("a", "web", HERE));
    let in_wave = |wave| {
        WIDGETS.replace(".com}", &format!(".com, annotations: {{argocd.argoproj.io/sync-wave: '{wave}'}}}}"))
    };
    workspace.write("web/all.yaml", widget() + &in_wave(0));
    assert_eq!(briefs(&workspace, ARGO), [""; 0]);
    workspace.write("web/all.yaml", widget() + &in_wave(1));
    assert!(transcript(&workspace, ARGO).contains("its sync wave is 0, and that of the definition is 1"));
}

#[test]
fn a_plain_secret_is_a_mistake_only_beside_sops() {
    let plain =
        "apiVersion: v1\nkind: Secret\nmetadata: {name: a, namespace: shop}\nstringData:\n  token: hunter2\n";
    let sealed =
        object("v1, kind: Secret", "b", "stringData: {a: 'ENC[AES256_GCM,data:a]'}, sops: {mac: 'ENC[a]'}");
    let workspace = cluster(plain, &map("a"));
    assert_eq!(briefs(&workspace, "check"), [""; 0]);

    let expected =
        ["apps/apps.yaml:5 plain-secret: this Secret is not encrypted, although the repository uses SOPS"];
    assert_eq!(briefs(&cluster(plain, &sealed), "check"), expected);
    workspace.write(".sops.yaml", "creation_rules: []\n");
    assert_eq!(briefs(&workspace, "check"), expected);
    for format in ["text", "json", "sarif"] {
        assert!(!transcript(&workspace, &format!("check --format {format}")).contains("hunter2"));
    }
    workspace.write("apps/apps.yaml", plain.replace("hunter2", "${token}"));
    assert_eq!(briefs(&workspace, "check"), [""; 0]);
}

#[test]
fn a_cluster_has_forgotten_manifests_too() {
    let workspace = cluster(&map("a"), &map("b"));
    workspace.write("apps/kustomization.yaml", "resources: [apps.yaml]\n");
    workspace.write("apps/forgotten.yaml", map("c"));
    assert_eq!(
        briefs(&workspace, "check"),
        ["apps/forgotten.yaml:2 unincluded: nothing includes `forgotten.yaml`"]
    );
}
