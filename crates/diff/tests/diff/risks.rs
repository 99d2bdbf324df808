//! Which changes are risks, and how they are told.

use krustomize_diff::{Comparison, Detail, Format, Pruning, Report, Settings};

use crate::support::{SHORT, compare, json, object, objects, plain, report, risks};

fn update(kind: &str, old: &str, new: &str) -> String {
    risks([compare("app", &object(kind, old), &object(kind, new))])
}

fn marked(kind: &str, metadata: &str, fields: &str) -> String {
    format!("---\n{{kind: {kind}, metadata: {{name: a, {metadata}}}, {fields}}}\n")
}

#[test]
fn each_tool_honours_its_own_opt_outs() {
    use Pruning::{ArgoCd, Flux, Helm, Off, Unknown};
    let options = |value| format!("annotations: {{argocd.argoproj.io/sync-options: '{value}'}}");
    let (no_prune, no_delete) = (options("Validate=false, Prune=false"), options("Delete=false"));
    // Who keeps it when it leaves a target, and when the whole target goes.
    let cases: [(&str, &[Pruning], &[Pruning]); 8] = [
        ("", &[], &[]),
        ("labels: {kustomize.toolkit.fluxcd.io/prune: Disabled}", &[Unknown, Flux], &[Unknown, Flux]),
        (
            "annotations: {kustomize.toolkit.fluxcd.io/reconcile: disabled}",
            &[Unknown, Flux],
            &[Unknown, Flux],
        ),
        ("annotations: {kustomize.toolkit.fluxcd.io/prune: enabled}", &[], &[]),
        ("annotations: {helm.sh/resource-policy: keep}", &[Unknown, Helm], &[Unknown, Helm, ArgoCd]),
        ("annotations: {helm.sh/hook: pre-install}", &[Unknown, Helm, ArgoCd], &[Unknown, Helm]),
        (&no_prune, &[Unknown, ArgoCd], &[Unknown]),
        (&no_delete, &[], &[Unknown, ArgoCd]),
    ];
    for (metadata, leaving, going) in cases {
        let old = objects(&marked("A", metadata, ""));
        for (new, keepers) in [(Some(&[][..]), leaving), (None, going)] {
            for tool in [Unknown, Off, Flux, Helm, ArgoCd] {
                let comparison = Comparison::new("app", Some(&old), new, Settings::default()).pruned_by(tool);
                let expected = if tool == Off || keepers.contains(&tool) { "" } else { "deleted" };
                assert_eq!(risks([comparison]), expected, "{metadata} {tool:?} {new:?}");
            }
        }
    }
}

#[test]
fn an_opt_out_does_not_outlast_the_namespace() {
    let claim =
        marked("PersistentVolumeClaim", "namespace: a, annotations: {helm.sh/resource-policy: keep}", "");
    let kept = || compare("db", &claim, "").in_cluster("prod");
    assert!(plain(&Report::from_iter([kept()]), Format::Terminal).contains("but stays in the cluster"));
    let namespace = compare("base", &object("Namespace", ""), "").in_cluster("prod");
    assert_eq!(risks([kept(), namespace]), "data-loss deleted data-loss deleted");
}

#[test]
fn a_move_within_a_cluster_deletes_nothing() {
    let claim = object("PersistentVolumeClaim", "");
    let moved =
        |to| [compare("one", &claim, "").in_cluster("prod"), compare("two", "", &claim).in_cluster(to)];
    assert_eq!(risks(moved("prod")), "");
    assert_eq!(risks(moved("test")), "data-loss deleted");
    assert_eq!(risks([compare("one", &claim, ""), compare("two", "", &claim)]), "data-loss deleted");

    let report = Report::from_iter(moved("prod"));
    assert_eq!(json(&report)["kustomizations"][0]["objects"][0]["movedTo"], "two");
    let expected = "\
one
- PersistentVolumeClaim a (moved to two)

two
+ PersistentVolumeClaim a (moved from one)

1 object removed, 1 added in 2 targets
";
    assert_eq!(plain(&report, Format::Terminal), expected);
}

#[test]
fn a_moved_object_is_judged_against_its_old_self() {
    let moved = |old: &str, new: &str| {
        risks([compare("one", old, "").in_cluster("prod"), compare("two", "", new).in_cluster("prod")])
    };
    let role = object("Role", "rules: [{apiGroups: [''], resources: [pods], verbs: [get]}]");
    assert_eq!(moved(&role, &role), "");
    let selecting = |app| object("Deployment", &format!("spec: {{selector: {{app: {app}}}}}"));
    assert_eq!(moved(&selecting("a"), &selecting("b")), "immutable");
}

#[test]
fn what_holds_data_is_lost_with_it() {
    let set = |when| {
        format!(
            "spec: {{volumeClaimTemplates: [{{}}], persistentVolumeClaimRetentionPolicy: {{{when}: Delete}}}}"
        )
    };
    for (kind, fields, expected) in [
        ("PersistentVolumeClaim", "", "data-loss deleted"),
        ("PersistentVolume", "", "data-loss deleted"),
        ("PersistentVolume", "spec: {persistentVolumeReclaimPolicy: Retain}", "deleted"),
        ("Namespace", "", "data-loss deleted"),
        ("Namespace", "apiVersion: servicebus.azure.com/v1", "deleted"),
        ("CustomResourceDefinition", "apiVersion: apiextensions.k8s.io/v1", "data-loss deleted"),
        ("StatefulSet", &set("whenDeleted"), "data-loss deleted"),
        ("StatefulSet", &set("whenScaled"), "deleted"),
    ] {
        assert_eq!(risks([compare("app", &object(kind, fields), "")]), expected, "{kind} {fields}");
    }
    let scaled = |count| set("whenScaled").replace("spec: {", &format!("spec: {{replicas: {count}, "));
    assert_eq!(update("StatefulSet", &scaled(3), &scaled(2)), "data-loss");
    assert_eq!(update("StatefulSet", &scaled(2), &scaled(3)), "");
}

#[test]
fn a_crd_must_keep_its_stored_version() {
    let old = "spec: {versions: [{name: v1, storage: true}, {name: v2}]}";
    let kind = "CustomResourceDefinition";
    assert_eq!(update(kind, old, "spec: {versions: [{name: v2, storage: true}]}"), "data-loss");
    assert_eq!(update(kind, old, "spec: {versions: [{name: v1, storage: true}]}"), "");
}

#[test]
fn a_forced_claim_loses_its_data() {
    for force in ["kustomize.toolkit.fluxcd.io/force: enabled", "argocd.argoproj.io/sync-options: Force=true"]
    {
        let claim = |class| {
            let spec = format!("spec: {{storageClassName: {class}}}");
            marked("PersistentVolumeClaim", &format!("annotations: {{{force}}}"), &spec)
        };
        assert_eq!(risks([compare("app", &claim("slow"), &claim("fast"))]), "data-loss immutable");
    }
}

#[test]
fn the_server_refuses_some_updates() {
    let size = |size| format!("spec: {{resources: {{requests: {{storage: {size}}}}}}}");
    for (kind, old, new, is_refused) in [
        ("Deployment", "spec: {selector: {a: b}}", "spec: {selector: {a: c}}", true),
        ("Deployment", "spec: {replicas: 1}", "spec: {replicas: 2}", false),
        ("StatefulSet", "spec: {serviceName: a}", "spec: {serviceName: b}", true),
        (
            "StatefulSet",
            "spec: {}",
            "spec: {podManagementPolicy: OrderedReady, volumeClaimTemplates: []}",
            false,
        ),
        ("Job", "spec: {template: {v: 1}}", "spec: {template: {v: 2}}", true),
        (
            "Job",
            "apiVersion: a.io/v1, spec: {template: 1}",
            "apiVersion: a.io/v1, spec: {template: 2}",
            false,
        ),
        ("Pod", "spec: {containers: [{image: a}]}", "spec: {containers: [{image: b}]}", false),
        ("Pod", "spec: {containers: [{args: [a]}]}", "spec: {containers: [{args: [b]}]}", true),
        ("Service", "spec: {}", "spec: {clusterIP: None}", true),
        ("Service", "spec: {clusterIP: 10.0.0.1}", "spec: {clusterIP: 10.0.0.2}", true),
        ("Service", "spec: {clusterIP: 10.0.0.1}", "spec: {}", false),
        ("Secret", "", "type: Opaque", false),
        ("Secret", "", "type: kubernetes.io/tls", true),
        ("Secret", "immutable: true, data: {k: a}", "immutable: true, data: {k: b}", true),
        ("ConfigMap", "data: {k: a}", "immutable: true, data: {k: b}", false),
        ("PersistentVolumeClaim", &size("1Gi"), &size("1G"), true),
        ("PersistentVolumeClaim", &size("900Mi"), &size("1Gi"), false),
        ("PersistentVolumeClaim", "spec: {}", "spec: {volumeName: a}", false),
        ("StorageClass", "parameters: {a: b}", "parameters: {a: c}", true),
        ("RoleBinding", "roleRef: {name: a}", "roleRef: {name: b}", true),
    ] {
        assert_eq!(update(kind, old, new), if is_refused { "immutable" } else { "" }, "{kind} {new}");
    }
}

#[test]
fn what_is_created_anew_is_not_updated() {
    let hook = |value| {
        marked("Job", "annotations: {helm.sh/hook: pre-upgrade}", &format!("spec: {{template: {value}}}"))
    };
    assert_eq!(risks([compare("app", &hook(1), &hook(2)).pruned_by(Pruning::Helm)]), "");
    assert_eq!(risks([compare("app", &hook(1), &hook(2)).pruned_by(Pruning::Flux)]), "immutable");
}

fn hashed(kind: &str, spec: &str) -> Comparison {
    let side = |hash: &str| {
        format!("{{kind: ConfigMap, metadata: {{name: env-{hash}}}, immutable: true, data: {{k: {hash}}}}}\n")
            + &object(kind, &format!("spec: {{template: {{from: env-{hash}}}, {spec}}}"))
    };
    compare("app", &side("2222222222"), &side("bbbbbbbbbb"))
}

#[test]
fn a_followed_hash_changes_a_template() {
    assert_eq!(risks([hashed("Deployment", "")]), "restart");
    assert_eq!(risks([hashed("DaemonSet", "updateStrategy: {type: OnDelete}")]), "");
    assert_eq!(risks([hashed("Job", "")]), "immutable");
    let text = plain(&Report::from_iter([hashed("Deployment", "")]), Format::Terminal);
    assert_eq!(text.matches("Deployment a").count(), 1, "{text}");
}

#[test]
fn a_new_template_restarts_what_rolls() {
    for (kind, spec, expected) in [
        ("Deployment", "", "restart"),
        ("Deployment", "paused: true", ""),
        ("Deployment", "replicas: 0", ""),
        ("StatefulSet", "updateStrategy: {type: OnDelete}", ""),
        ("CronJob", "", ""),
    ] {
        let side = |value| format!("spec: {{template: {{v: {value}}}, {spec}}}");
        assert_eq!(update(kind, &side(1), &side(2)), expected, "{kind} {spec}");
    }
}

#[test]
fn only_a_wider_role_is_a_risk() {
    let rule = |resources, verbs| format!("{{apiGroups: [''], resources: [{resources}], verbs: [{verbs}]}}");
    let named = rule("pods", "get").replace('}', ", resourceNames: [a]}");
    let url = |url| format!("{{nonResourceURLs: ['{url}'], verbs: [get]}}");
    for (narrow, wide) in [
        (rule("pods", "get"), rule("pods", "get, list")),
        (rule("pods", "get, list"), rule("pods", "'*'")),
        (rule("pods, pods/log", "get"), rule("'*'", "get")),
        (rule("a/scale", "get"), rule("'*/scale'", "get")),
        (rule("pods", "get, list"), [rule("pods", "get"), rule("pods, secrets", "list")].join(", ")),
        (named, rule("pods", "get")),
        (url("/healthz/live"), url("/healthz/*")),
    ] {
        let (narrow, wide) = (format!("rules: [{narrow}]"), format!("rules: [{wide}]"));
        assert_eq!(update("ClusterRole", &narrow, &wide), "rbac", "{wide}");
        assert_eq!(update("ClusterRole", &wide, &narrow), "", "{narrow}");
    }
    let aggregated =
        marked("ClusterRole", "labels: {rbac.authorization.k8s.io/aggregate-to-view: 'true'}", "");
    assert_eq!(risks([compare("app", &object("ClusterRole", ""), &aggregated)]), "rbac");
}

#[test]
fn a_vast_role_is_not_searched() {
    let list = (0..2000).map(|at| format!("a{at}")).collect::<Vec<_>>().join(",");
    let role =
        object("Role", &format!("rules: [{{apiGroups: [{list}], resources: [{list}], verbs: [{list}]}}]"));
    assert!(plain(&report("", &role), Format::Terminal).contains("too many changed rules"));
}

#[test]
fn a_new_subject_or_role_is_a_risk() {
    let binding = |role, users: &str| format!("roleRef: {{kind: Role, name: {role}}}, subjects: [{users}]");
    let (one, two) = ("{kind: User, name: a}", "{kind: User, name: b}, {kind: User, name: a}");
    assert_eq!(update("RoleBinding", &binding("view", one), &binding("view", two)), "rbac");
    assert_eq!(update("RoleBinding", &binding("view", two), &binding("view", one)), "");
    assert_eq!(update("RoleBinding", &binding("view", one), &binding("edit", one)), "immutable rbac");
}

#[test]
fn a_risk_shows_no_secret() {
    let mut new = objects(&object("RoleBinding", "subjects: [{kind: User, name: hunter2}]"));
    new[0].get_mut("subjects").unwrap().mark_secret();
    for old in [Vec::new(), objects(&object("RoleBinding", ""))] {
        let report = Report::from_iter([Comparison::new("app", Some(&old), Some(&new), Settings::default())]);
        assert!(plain(&report, Format::Terminal).contains("now gives ***"));
        for format in [Format::Terminal, Format::Markdown, Format::Json, Format::Unified] {
            assert!(!report.render(format, Detail::Full).contains("hunter"), "{format:?}");
        }
        assert!(!format!("{report:?}").contains("hunter"));
    }
}

#[test]
fn data_loss_comes_first_and_is_never_cut() {
    let many = |kind| (0..50).map(move |at| format!("---\n{{kind: {kind}, metadata: {{name: n{at}}}}}\n"));
    let report = report(&many("Service").chain(many("PersistentVolumeClaim")).collect::<String>(), "");
    let text = report.render(Format::Markdown, SHORT);
    assert!(
        text.contains("> [!CAUTION]\n> - **data loss:** `PersistentVolumeClaim n0` is deleted\n"),
        "{text}"
    );
    assert_eq!(text.matches("**data loss:**").count(), 50);
    assert!(text.contains("> - **deleted:** and 30 more objects\n"));
}
