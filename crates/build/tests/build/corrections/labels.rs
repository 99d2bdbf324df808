//! Labels: where they go, and what changes with them.

use krustomize_core::Code::*;

use super::{object, over};
use crate::support::{Tree, tree};

const SELECTORS: &str = "labels: [{pairs: {team: pay}, includeSelectors: true}]";

fn workload(kind: &str) -> String {
    object(
        kind,
        "web",
        "spec: {selector: {matchLabels: {}}, template: {spec: {containers: [{name: a, image: i}]}}}",
    )
}

/// A workload whose selector and pods were written with this `label`.
fn selecting(kind: &str, label: &str) -> String {
    workload(kind)
        .replace("matchLabels: {}", &format!("matchLabels: {{{label}}}"))
        .replace("template: {", &format!("template: {{metadata: {{labels: {{{label}}}}}, "))
}

/// An overlay with these `fields`, on a base that has given a workload and a Service the label `stage: dev`.
fn restaged(kind: &str, fields: &str) -> Tree {
    let base = "{resources: [a.yaml], labels: [{pairs: {stage: dev}, includeSelectors: true}]}";
    tree(&format!("\n-- k\nresources: [base]\n{fields}\n-- base/k\n{base}"))
        .with("base/a.yaml", format!("{}\n---\n{}", workload(kind), object("Service", "web", "spec: {}")))
}

#[test]
fn an_objects_own_label_leaves_its_selector_alone() {
    let tree = restaged("apps/v1 Deployment", "labels: [{pairs: {stage: prod}}]");
    tree.is_corrected(SharedLabel, ("Deployment", "spec.selector.matchLabels.stage"), "'dev'");
    tree.is_corrected(SharedLabel, ("Service", "spec.selector.stage"), "'dev'");
    restaged("apps/v1 Deployment", "labels: [{pairs: {stage: prod}}, {pairs: {stage: dev}}]")
        .is_same(("Deployment", "spec.selector.matchLabels.stage"), "'dev'");
}

#[test]
fn selectors_go_on_matching_their_templates() {
    let templates = "labels: [{pairs: {stage: prod}, includeTemplates: true}]";
    restaged("apps/v1 Deployment", templates).is_same(("Service", "spec.selector.stage"), "'prod'");
    restaged("a.io/v1 Rollout", templates).is_corrected(
        MissedLabel,
        ("Rollout", "spec.selector.matchLabels.stage"),
        "'prod'",
    );
    for (named, other) in [
        ("{template: {metadata: {labels: {stage: prod}}}}", "spec.selector.matchLabels.stage"),
        ("{selector: {matchLabels: {stage: prod}}}", "spec.template.metadata.labels.stage"),
    ] {
        let patch = object("apps/v1 Deployment", "web", &format!("spec: {named}"));
        let tree = restaged("apps/v1 Deployment", &format!("patches: [{{patch: '{patch}'}}]"));
        tree.is_corrected(SharedLabel, ("Deployment", other), "'prod'");
        tree.is_corrected(SharedLabel, ("Deployment", "metadata.labels.stage"), "'dev'");
    }
}

#[test]
fn an_embedded_pod_template_is_labelled_as_a_deployments() {
    let rollout = workload("a.io/v1 Rollout");
    over(SELECTORS, &[&rollout]).is_corrected(
        MissedLabel,
        ("Rollout", "spec.selector"),
        "{'matchLabels':{'team':'pay'}}",
    );
    let templates = over("labels: [{pairs: {team: pay}, includeTemplates: true}]", &[&rollout]);
    templates.is_corrected(MissedLabel, ("Rollout", "spec.template.metadata"), "{'labels':{'team':'pay'}}");
    templates.is_corrected(MissedLabel, ("Rollout", "spec.selector"), "{'matchLabels':{}}");
    let plain = rollout.replace("{matchLabels: {}}", "{app: web}");
    over(SELECTORS, &[&plain]).is_corrected(
        MissedLabel,
        ("Rollout", "spec.selector"),
        "{'app':'web','team':'pay'}",
    );
}

#[test]
fn a_template_label_that_only_we_overwrite_is_reported() {
    let step = "{apiVersion: builtin, kind: LabelTransformer, metadata: {name: l}, labels: {team: a}, \
        fieldSpecs: [{path: spec/template/metadata/labels, create: true}]}";
    tree("\n-- k\nresources: [base]\nlabels: [{pairs: {team: b}, includeTemplates: true}]")
        .with("base/kustomization.yaml", "{resources: [a.yaml], transformers: [l.yaml]}")
        .with("base/a.yaml", workload("a.io/v1 Rollout"))
        .with("base/l.yaml", step)
        .is_corrected(MissedLabel, ("Rollout", "spec.template.metadata.labels.team"), "'b'");
}

#[test]
fn a_users_own_field_specs_leave_nothing_to_correct() {
    let spec = |path| format!("{{kind: Rollout, path: spec/{path}, create: true}}");
    over(&format!("{SELECTORS}\nconfigurations: [c.yaml]"), &[&workload("a.io/v1 Rollout")])
        .with(
            "c.yaml",
            "commonLabels: [SPECS]".replace(
                "SPECS",
                &[spec("selector/matchLabels"), spec("template/metadata/labels")].join(","),
            ),
        )
        .is_same(("Rollout", "spec.selector"), "{'matchLabels':{'team':'pay'}}");
}

#[test]
fn a_piece_of_another_object_is_no_pod_template() {
    let policy =
        object("kyverno.io/v1 Policy", "p", "spec: {mutate: {template: {spec: {containers: [{name: a}]}}}}");
    over(SELECTORS, &[&policy]).is_same(("Policy", "spec.mutate.template.metadata"), "absent");
}

#[test]
fn a_custom_kind_is_not_taken_for_the_built_in_one() {
    let custom = object("a.io/v1 Deployment", "web", "spec: {model: m}");
    for step in [SELECTORS, "commonAnnotations: {a: b}"] {
        over(step, &[&custom]).is_corrected(StrayLabel, ("Deployment", "spec"), "{'model':'m'}");
    }
    over(SELECTORS, &[&workload("a.io/v1 Deployment")])
        .is_same(("Deployment", "spec.template.metadata"), "{'labels':{'team':'pay'}}");
}

#[test]
fn a_service_that_selects_no_pods_gets_no_selector() {
    let (service, place) = (object("Service", "db", "spec: {ports: []}"), ("Service", "spec.selector"));
    let slice =
        object("discovery.k8s.io/v1 EndpointSlice", "db-1, labels: {kubernetes.io/service-name: db}", "");
    over(SELECTORS, &[&service, &slice]).is_corrected(StrayLabel, place, "absent");
    tree(&format!("\n-- k\nresources: [base, e.yaml]\n-- base/k\nresources: [s.yaml]\n{SELECTORS}"))
        .with("base/s.yaml", service.as_str())
        .with("e.yaml", object("Endpoints", "db", ""))
        .is_corrected(StrayLabel, place, "absent");
    over(SELECTORS, &[&service, &object("Endpoints", "other", "")]).is_same(place, "{'team':'pay'}");
    let own = object("Service", "db", "spec: {type: ExternalName, selector: {a: b}}");
    over(SELECTORS, &[&own]).is_same(place, "{'a':'b','team':'pay'}");
}

#[test]
fn null_labels_in_a_targeted_patch_remove_them() {
    let patch = "patches: [{target: {kind: Pod}, patch: '{kind: Pod, metadata: {name: a, labels: null}}'}]";
    let pod = object("Pod", "a, labels: {k: v}", "");
    over(patch, &[&pod]).is_corrected(IgnoredNull, ("Pod", "metadata.labels"), "absent");
    over(&format!("{patch}\nlabels: [{{pairs: {{k: w}}}}]"), &[&pod])
        .is_same(("Pod", "metadata.labels"), "{'k':'w'}");
}

#[test]
fn a_label_that_only_a_patch_has_put_there_in_kustomize_is_not_shared() {
    let patch = object("a.io/v1 Rollout", "web", "spec: {template: {metadata: {labels: {stage: qa}}}}");
    let fields = format!(
        "patches: [{{patch: '{patch}'}}]\nlabels: [{{pairs: {{stage: prod}}, includeTemplates: true}}]"
    );
    let text = restaged("a.io/v1 Rollout", &fields).result().expect("the build should succeed").1;
    let text: String = text.iter().map(ToString::to_string).collect();
    assert!(
        text.contains(r#"`"qa"` instead of `"prod"` at `spec.template.metadata.labels.stage`"#),
        "{text}"
    );
}

#[test]
fn pods_keep_a_label_that_a_custom_selector_was_written_with() {
    let rollout = selecting("a.io/v1 Rollout", "app: a");
    let labelled =
        |pairs: &str| over(&format!("labels: [{{pairs: {{{pairs}}}, includeTemplates: true}}]"), &[&rollout]);
    let pods = ("Rollout", "spec.template.metadata.labels");
    labelled("app: b").is_same(pods, "{'app':'a'}");
    assert_eq!(labelled("app: b").warnings(), ["ignored-text kustomization.yaml:2"]);
    labelled("app: b, team: pay").is_corrected(MissedLabel, pods, "{'app':'a','team':'pay'}");
    labelled("app: b, team: pay").is_corrected(
        MissedLabel,
        ("Rollout", "spec.selector.matchLabels"),
        "{'app':'a'}",
    );
}

#[test]
fn a_stray_selector_does_not_hide_a_missed_template_label() {
    let service = object("a.io/v1 Service", "web", "spec: {template: {spec: {containers: [{name: a}]}}}");
    assert_eq!(over(SELECTORS, &[&service]).corrections(), [StrayLabel, MissedLabel]);
}

#[test]
fn a_rollouts_selector_goes_on_matching_the_template_that_it_borrows() {
    let spec = "spec: {selector: {matchLabels: {app: a}}, workloadRef: {kind: Deployment, name: web}}";
    let (rollout, deployment) =
        (object("argoproj.io/v1alpha1 Rollout", "r", spec), workload("apps/v1 Deployment"));
    let (relabel, place) = ("commonLabels: {app: b, team: pay}", ("Rollout", "spec.selector.matchLabels"));
    over(relabel, &[&rollout, &deployment]).is_corrected(MissedLabel, place, "{'app':'b'}");
    over(SELECTORS, &[&rollout, &deployment]).is_same(place, "{'app':'a'}");
    // A Deployment outside the build keeps its labels.
    over(relabel, &[&rollout]).is_same(place, "{'app':'a'}");
}

#[test]
fn under_any_build_metadata_kustomize_shares_no_annotation() {
    let step = "{apiVersion: builtin, kind: AnnotationsTransformer, metadata: {name: x}, annotations: {k: b}, \
                fieldSpecs: [{path: spec/template/metadata/annotations}]}";
    let annotated = |metadata: &str| {
        let fields =
            format!("commonAnnotations: {{k: a}}\ntransformers: ['{step}']\nbuildMetadata: [{metadata}]");
        over(&fields, &[&object("batch/v1 Job", "j", "spec: {template: {metadata: {}}}")])
    };
    annotated("").is_corrected(SharedLabel, ("Job", "metadata.annotations"), "{'k':'a'}");
    annotated("managedByLabel").is_same(("Job", "metadata.annotations"), "{'k':'a'}");
}

#[test]
fn a_label_that_a_null_has_deleted_is_not_shared_when_it_is_set_again() {
    let fields =
        "patchesStrategicMerge: ['{apiVersion: v1, kind: ConfigMap, metadata: {name: c, labels: {a: null}}}']
labels: [{pairs: {a: one}, fields: [{path: x, create: true}]}]
commonLabels: {a: two}";
    over(fields, &[&object("ConfigMap", "c", "")]).is_same(("ConfigMap", "x.a"), "'one'");
}

fn json_patch(kind: &str, operation: &str) -> String {
    format!("patches: [{{target: {{kind: {kind}}}, patch: '- {{{operation}}}'}}]")
}

#[test]
fn a_selector_follows_its_template_after_a_json_patch_or_an_overwrite_too() {
    let (templates, selector) = (
        "labels: [{pairs: {stage: prod}, includeTemplates: true}]",
        ("Deployment", "spec.selector.matchLabels.stage"),
    );
    let patch = json_patch("Deployment", "op: add, path: /spec/replicas, value: 2");
    restaged("apps/v1 Deployment", &format!("{patch}\n{templates}")).is_corrected(
        SharedLabel,
        selector,
        "'prod'",
    );

    let own = selecting("apps/v1 Deployment", "stage: a");
    let service = object("Service", "web", "spec: {selector: {stage: a}}");
    let tree =
        restaged("apps/v1 Deployment", templates).with("base/a.yaml", format!("{own}\n---\n{service}"));
    tree.is_corrected(SharedLabel, selector, "'prod'");
    tree.is_corrected(SharedLabel, ("Service", "spec.selector.stage"), "'prod'");
}

#[test]
fn a_service_that_a_json_patch_has_pointed_at_other_pods_stays_so() {
    let patch = json_patch("Service", "op: replace, path: /spec/selector/stage, value: blue");
    restaged(
        "apps/v1 Deployment",
        &format!("{patch}\nlabels: [{{pairs: {{stage: prod}}, includeTemplates: true}}]"),
    )
    .is_same(("Service", "spec.selector.stage"), "'blue'");
}

#[test]
fn a_selector_that_only_we_have_narrowed_never_misses_its_template() {
    let selector = ("Rollout", "spec.selector.matchLabels");
    let rollout = workload("a.io/v1 Rollout").replace("template: {", "template: {metadata: {labels: {}}, ");
    let patched = |operation| {
        restaged("a.io/v1 Rollout", &json_patch("Rollout", operation)).with("base/a.yaml", rollout.as_str())
    };
    patched("op: add, path: /spec/template/metadata, value: {labels: {a: b}}").is_same(selector, "{}");
    patched("op: add, path: /spec/template/metadata/labels/stage, value: qa").is_corrected(
        MissedLabel,
        selector,
        "{'stage':'qa'}",
    );
}

/// An overlay with these `fields`, on a base whose `commonLabels` have overwritten `app: a` in these `objects`.
fn overwritten(fields: &str, objects: &[&str]) -> Tree {
    tree(&format!(
        "\n-- k\nresources: [base]\n{fields}\n-- base/k\n{{resources: [a.yaml], commonLabels: {{app: a}}}}"
    ))
    .with("base/a.yaml", objects.join("\n---\n"))
}

#[test]
fn a_selector_does_not_follow_a_label_that_its_pods_do_not_get() {
    let (service, selector) =
        (object("Service", "web", "spec: {selector: {app: a}}"), ("Service", "spec.selector.app"));
    overwritten("labels: [{pairs: {app: b}, includeTemplates: true}]", &[&service]).is_same(selector, "'a'");
    let jobs = "labels: [{pairs: {app: b}, fields: [{kind: Job, path: spec/template/metadata/labels}]}]";
    let own = selecting("apps/v1 Deployment", "app: a");
    overwritten(jobs, &[&service, &own]).is_same(selector, "'a'");
}

#[test]
fn an_affinity_that_was_written_by_hand_stays_with_its_pods() {
    let affinity = "affinity: {podAffinity: {requiredDuringSchedulingIgnoredDuringExecution: [{labelSelector: {matchLabels: {app: a}}}]}}";
    let own = workload("apps/v1 Deployment").replace("matchLabels: {}", "matchLabels: {app: a}").replace(
        "template: {spec: {",
        &format!("template: {{metadata: {{labels: {{app: a}}}}, spec: {{{affinity}, "),
    );
    let patch = object(
        "apps/v1 Deployment",
        "web",
        "spec: {selector: {matchLabels: {app: b}}, template: {metadata: {labels: {app: b}}}}",
    );
    let path = "spec.template.spec.affinity.podAffinity.requiredDuringSchedulingIgnoredDuringExecution.0.labelSelector";
    overwritten(&format!("patches: [patch: '{patch}']"), &[&own])
        .is_same(("Deployment", path), "{'matchLabels':{'app':'a'}}");
}

#[test]
fn a_custom_selector_follows_a_template_that_a_field_spec_relabels() {
    let rollout = selecting("a.io/v1 Rollout", "app: a");
    let step = "labels: [{pairs: {app: b}, includeTemplates: true, fields: [{path: spec/template/metadata/labels}]}]";
    over(step, &[&rollout]).is_corrected(
        MissedLabel,
        ("Rollout", "spec.selector.matchLabels"),
        "{'app':'b'}",
    );
}

#[test]
fn a_label_in_a_field_that_kustomize_has_lost_is_still_reported_once_it_is_overwritten() {
    let step = |value, create| {
        format!("labels: [{{pairs: {{a: {value}}}, fields: [{{path: x, create: {create}}}]}}]")
    };
    tree(&format!(
        "\n-- k\nresources: [base]\nconfigMapGenerator: [{{name: c, behavior: merge}}]\n{}",
        step("b", false)
    ))
    .with("base/kustomization.yaml", format!("configMapGenerator: [name: c]\n{}", step("a", true)))
    .is_corrected(DroppedField, ("ConfigMap", "x"), "{'a':'b'}");
}

#[test]
fn a_selector_that_has_its_pods_in_kustomize_has_them_here() {
    let patch = |kind, name, fields| format!("{{patch: '{}'}}", object(kind, name, fields));
    let (service, pods) = (("Service", "spec.selector.stage"), "spec.template.metadata.labels.stage");
    let template =
        patch("apps/v1 Deployment", "web", "spec: {template: {metadata: {labels: {stage: prod}}}}");
    restaged("apps/v1 Deployment", &format!("labels: [pairs: {{stage: prod}}]\npatches: [{template}]"))
        .is_same(service, "'prod'");

    let own = patch("apps/v1 Deployment", "web, labels: {stage: prod}", "");
    let selector = patch("Service", "web", "spec: {selector: {stage: prod}}");
    let tree = restaged("apps/v1 Deployment", &format!("patches: [{own}, {selector}]"));
    tree.is_corrected(SharedLabel, ("Deployment", pods), "'prod'");
    assert_eq!(tree.json("Deployment", "spec.selector.matchLabels.stage"), r#""prod""#);

    let template = "{metadata: {labels: {stage: dev}}, spec: {containers: [name: a]}}";
    let cluster = object("a.io/v1 Cluster", "web", &format!("spec: {{template: {template}}}"));
    let fields = "labels: [{pairs: {stage: prod}, includeTemplates: true}]";
    over(fields, &[&cluster, &object("Service", "web", "spec: {selector: {stage: dev}}")])
        .is_same(("Cluster", pods), "'dev'");
    over(fields, &[&cluster]).is_corrected(MissedLabel, ("Cluster", pods), "'prod'");
}

#[test]
fn a_named_knative_revision_gets_no_label() {
    let spec = "spec: {template: {metadata: {name: v1}, spec: {containers: [name: a]}}}";
    over(
        "labels: [{pairs: {a: b}, includeTemplates: true}]",
        &[&object("serving.knative.dev/v1 Service", "a", spec)],
    )
    .is_same(("Service", "spec.template.metadata"), "{'name':'v1'}");
}

#[test]
fn only_a_selector_of_pods_takes_a_correction_back_and_only_for_its_own() {
    let staged = |other: &str| {
        let app = |name: &str| {
            selecting("apps/v1 Deployment", &format!("app: {name}"))
                .replace("name: web", &format!("name: {name}"))
        };
        let own =
            "{target: {kind: Deployment}, patch: '{kind: A, metadata: {name: a, labels: {stage: prod}}}'}";
        restaged("Pod", "")
            .with("kustomization.yaml", format!("resources: [base, other.yaml]\npatches: [{own}]"))
            .with("base/a.yaml", format!("{}\n---\n{}", app("api"), app("web")))
            .with("other.yaml", other)
    };
    let pods = ("Deployment", "spec.template.metadata.labels.stage");
    let service = object("Service", "a", "spec: {selector: {app: web, stage: prod}}");
    staged(&service).is_corrected(SharedLabel, pods, "'dev' 'prod'");
    let monitor = object("a.io/v1 ServiceMonitor", "a", "spec: {selector: {matchLabels: {stage: prod}}}");
    staged(&monitor).is_corrected(SharedLabel, pods, "'dev' 'dev'");
    let old = object("Service", "old", "spec: {selector: {app: web, stage: dev}}");
    let budget =
        object("policy/v1 PodDisruptionBudget", "a", "spec: {selector: {matchLabels: {stage: prod}}}");
    staged(&budget).is_same(pods, "'prod' 'prod'");
    staged(&format!("{budget}\n---\n{old}")).is_corrected(SharedLabel, pods, "'dev' 'dev'");
}

#[test]
fn objects_that_select_each_others_pods_take_a_label_back_together() {
    let app = |name: &str| {
        selecting("apps/v1 Deployment", &format!("app: {name}"))
            .replace("name: web", &format!("name: {name}"))
    };
    let spec = "spec: {podSelector: {matchLabels: {app: db}}, ingress: [from: [podSelector: {matchLabels: {app: web}}]]}";
    let base = [app("db"), app("web"), object("networking.k8s.io/v1 NetworkPolicy", "a", spec)];
    restaged("Pod", "")
        .with("kustomization.yaml", "resources: [base, other.yaml]\nlabels: [pairs: {stage: prod}]")
        .with("base/a.yaml", base.join("\n---\n"))
        .with("other.yaml", object("Service", "a", "spec: {selector: {app: web, stage: prod}}"))
        .is_same(("Deployment", "spec.template.metadata.labels.stage"), "'prod' 'prod'");
}
