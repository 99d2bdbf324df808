//! Name references that kustomize misses, or follows to the wrong object.

use krustomize_core::Code::*;
use krustomize_core::Severity;

use super::{object, over};
use crate::support::{Tree, tree};

const GATEWAY: &str = "gateway.networking.k8s.io/v1";
const FLUX: &str = "kustomize.toolkit.fluxcd.io/v1 Kustomization";
const RBAC: &str = "rbac.authorization.k8s.io/v1";

/// Builds an object called `x` of kind `target`, and a `referrer` with these `fields`, under a prefix.
fn prefixed(target: &str, referrer: &str, fields: &str) -> Tree {
    over("namePrefix: p-", &[&object(target, "x", ""), &object(referrer, "r", fields)])
}

fn kind(of: &str) -> &str {
    of.rsplit(' ').next().unwrap_or(of)
}

#[test]
fn a_reference_follows_in_built_in_fields_and_by_convention() {
    let (route, gateway) = (format!("{GATEWAY} HTTPRoute"), format!("{GATEWAY} Gateway"));
    let widget = "example.com/v1 Widget";
    for (target, referrer, fields, path) in [
        (
            "Secret",
            "Pod",
            "spec: {volumes: [{csi: {nodePublishSecretRef: {name: x}}}]}",
            "spec.volumes.0.csi.nodePublishSecretRef.name",
        ),
        (
            "Secret",
            "Pod",
            "spec: {ephemeralContainers: [{envFrom: [{secretRef: {name: x}}]}]}",
            "spec.ephemeralContainers.0.envFrom.0.secretRef.name",
        ),
        ("Service", "Pod", "spec: {subdomain: x}", "spec.subdomain"),
        ("node.k8s.io/v1 RuntimeClass", "Pod", "spec: {runtimeClassName: x}", "spec.runtimeClassName"),
        ("Secret", "ServiceAccount", "secrets: [{name: x}]", "secrets.0.name"),
        (
            "ServiceAccount",
            "apps/v1 ReplicaSet",
            "spec: {template: {spec: {serviceAccountName: x}}}",
            "spec.template.spec.serviceAccountName",
        ),
        (
            "networking.k8s.io/v1 IngressClass",
            "networking.k8s.io/v1 Ingress",
            "spec: {ingressClassName: x}",
            "spec.ingressClassName",
        ),
        (
            "a.io/v1 Rollout",
            "autoscaling/v2 HorizontalPodAutoscaler",
            "spec: {scaleTargetRef: {kind: Rollout, name: x}}",
            "spec.scaleTargetRef.name",
        ),
        (
            "ServiceAccount",
            widget,
            "spec: {pod: {spec: {containers: [{name: c}], serviceAccountName: x}}}",
            "spec.pod.spec.serviceAccountName",
        ),
        (
            "Secret",
            widget,
            "spec: {env: [{valueFrom: {secretKeyRef: {name: x}}}]}",
            "spec.env.0.valueFrom.secretKeyRef.name",
        ),
        ("ConfigMap", widget, "spec: {a: [{configMapName: x}]}", "spec.a.0.configMapName"),
        (
            "cert-manager.io/v1 Issuer",
            widget,
            "spec: {ref: {group: cert-manager.io, kind: Issuer, name: x}}",
            "spec.ref.name",
        ),
        (&gateway, &route, "spec: {parentRefs: [{name: x}]}", "spec.parentRefs.0.name"),
        ("Secret", FLUX, "spec: {decryption: {secretRef: {name: x}}}", "spec.decryption.secretRef.name"),
        (FLUX, "a.io/v1 Job", "spec: {after: {kind: Kustomization, name: x}}", "spec.after.name"),
    ] {
        prefixed(target, referrer, fields).is_corrected(MissedReference, (kind(referrer), path), "'p-x'");
    }
    let dependants = prefixed(FLUX, FLUX, "spec: {dependsOn: [{name: x}]}");
    dependants.is_corrected(MissedReference, ("Kustomization", "spec.dependsOn.0.name"), "'p-x' absent");
}

#[test]
fn what_is_no_reference_to_the_renamed_object_stays() {
    let widget = "example.com/v1 Widget";
    for (target, referrer, fields, path) in [
        ("ConfigMap", widget, "spec: {secretName: x}", "spec.secretName"),
        ("Secret", widget, "spec: {secretName: x, namespace: other}", "spec.secretName"),
        ("Secret", widget, "spec: {name: x}", "spec.name"),
        (
            "a.io/v1 Issuer",
            widget,
            "spec: {ref: {apiVersion: b.io/v1, kind: Issuer, name: x}}",
            "spec.ref.name",
        ),
        ("Secret", "ConfigMap", "data: {secretName: x}", "data.secretName"),
        (
            "Service",
            FLUX,
            "spec: {patches: [{target: {kind: Service, name: x}}]}",
            "spec.patches.0.target.name",
        ),
        (
            "serving.knative.dev/v1 Service",
            &format!("{GATEWAY} HTTPRoute"),
            "backendRefs: [{name: x}]",
            "backendRefs.0.name",
        ),
    ] {
        prefixed(target, referrer, fields).is_same((kind(referrer), path), "'x'");
    }
}

#[test]
fn a_reference_with_a_namespace_follows_a_move() {
    let route = object(&format!("{GATEWAY} HTTPRoute"), "r", "backendRefs: [{name: x, namespace: old}]");
    over("namespace: new", &[&object("Service", "x, namespace: old", ""), &route]).is_corrected(
        MissedReference,
        ("HTTPRoute", "backendRefs"),
        "[{'name':'x','namespace':'new'}]",
    );
}

#[test]
fn a_reference_follows_a_rename_that_kustomize_keeps_no_history_for() {
    let objects = [object("Secret", "x", ""), object("Pod", "a", "spec: {imagePullSecrets: [{name: x}]}")];
    let replacement = "replacements: [{sourceValue: y2, targets: [{select: {kind: Secret}}]}]";
    over(replacement, &[&objects[0], &objects[1]]).is_corrected(
        MissedReference,
        ("Pod", "spec.imagePullSecrets.0.name"),
        "'y2'",
    );
}

/// One base as it is (`plain`) and with a suffix (`canary`), with a `referrer` in the directory `at`.
fn siblings(at: &str, referrer: &str) -> Tree {
    let resources = |directory: &str, own: &str| match directory == at {
        true => format!("resources: [{own}, r.yaml]"),
        false => format!("resources: [{own}]"),
    };
    tree(&format!("\n-- k\n{}\n-- base/k\nresources: [s.yaml]", resources(".", "plain, canary")))
        .with("plain/kustomization.yaml", resources("plain", "../base"))
        .with("canary/kustomization.yaml", resources("canary", "../base") + "\nnameSuffix: -canary")
        .with("base/s.yaml", object("Service", "web", ""))
        .with(format!("{at}/r.yaml").trim_start_matches("./"), referrer)
}

#[test]
fn an_object_that_still_has_the_name_wins_unless_the_renamed_one_is_nearer() {
    let ingress =
        object("networking.k8s.io/v1 Ingress", "i", "spec: {defaultBackend: {service: {name: web}}}");
    let place = ("Ingress", "spec.defaultBackend.service.name");
    siblings("plain", &ingress).is_corrected(WrongReference, place, "'web'");
    siblings(".", &ingress).is_corrected(WrongReference, place, "'web'");
    siblings("canary", &ingress).is_same(place, "'web-canary'");
}

#[test]
fn a_name_that_a_prefix_has_produced_is_followed_once() {
    let secrets = [object("Secret", "x", ""), object("Secret", "p-x", "")];
    let pod = object("Pod", "a", "spec: {imagePullSecrets: [{name: x}, {name: p-x}]}");
    over("namePrefix: p-", &[&secrets[0], &secrets[1], &pod])
        .is_same(("Pod", "spec.imagePullSecrets"), "[{'name':'p-x'},{'name':'p-p-x'}]");
}

#[test]
fn a_reference_follows_only_its_own_kind() {
    let binding =
        prefixed("ServiceAccount", &format!("{RBAC} RoleBinding"), "subjects: [{kind: User, name: x}]");
    binding.is_corrected(WrongReference, ("RoleBinding", "subjects.0.name"), "'x'");
    let role = |target, resources| {
        prefixed(
            target,
            &format!("{RBAC} Role"),
            &format!("rules: [{{resources: [{resources}], resourceNames: [x]}}]"),
        )
    };
    let place = ("Role", "rules.0.resourceNames.0");
    role("ConfigMap", "leases").is_corrected(WrongReference, place, "'x'");
    role("ConfigMap", "leases, configmaps").is_same(place, "'p-x'");
    role("ConfigMap", "'*'").is_same(place, "'p-x'");
    role("networking.k8s.io/v1 NetworkPolicy", "networkpolicies/status").is_corrected(
        MissedReference,
        place,
        "'p-x'",
    );
}

#[test]
fn of_several_renamed_objects_the_nearest_is_meant() {
    let release = object("example.com/v1 Widget", "w", "spec: {secretName: s}");
    let app = |suffix| format!("{{resources: [../base], nameSuffix: {suffix}}}");
    let tree = tree("\n-- k\nresources: [a, b]\n-- base/k\nresources: [a.yaml]")
        .with("a/kustomization.yaml", app("-a"))
        .with("b/kustomization.yaml", app("-b"))
        .with("base/a.yaml", format!("{}\n---\n{release}", object("Secret", "s", "")));
    tree.is_corrected(MissedReference, ("Widget", "spec.secretName"), "'s-a' 's-b'");
    assert_eq!(tree.codes(Severity::Note), [""; 0]);
}

#[test]
fn a_volume_follows_its_config_map_in_any_kind() {
    let volumes = "volumes: [{name: v, configMap: {name: c}}]";
    for (spec, path) in [
        (
            format!("spec: {{template: {{spec: {{containers: [{{image: i}}], {volumes}}}}}}}"),
            "spec.template.spec.volumes",
        ),
        (format!("spec: {{{volumes}}}"), "spec.volumes"),
    ] {
        over("namePrefix: p-", &[&object("a.io/v1 Widget", "w", &spec), &object("ConfigMap", "c", "")])
            .is_corrected(MissedReference, ("Widget", &format!("{path}.0.configMap.name")), "'p-c'");
    }
}

#[test]
fn a_class_with_no_crd_at_hand_is_found_from_any_namespace() {
    let api = "gateway.networking.k8s.io/v1";
    let gateway = object(&format!("{api} Gateway"), "g, namespace: shop", "spec: {gatewayClassName: c}");
    over("namePrefix: p-", &[&gateway, &object(&format!("{api} GatewayClass"), "c", "")]).is_corrected(
        MissedReference,
        ("Gateway", "spec.gatewayClassName"),
        "'p-c'",
    );
}

#[test]
fn a_charts_values_name_the_objects_of_its_target_namespace() {
    let release = object(
        "helm.toolkit.fluxcd.io/v2 HelmRelease",
        "r, namespace: flux",
        "spec: {targetNamespace: shop, values: {secretName: s}}",
    );
    let beside = |namespace| {
        over("namePrefix: p-", &[&release, &object("Secret", &format!("s, namespace: {namespace}"), "")])
    };
    beside("flux").is_same(("HelmRelease", "spec.values.secretName"), "'s'");
    beside("shop").is_corrected(MissedReference, ("HelmRelease", "spec.values.secretName"), "'p-s'");
}

#[test]
fn a_name_of_an_object_elsewhere_does_not_follow() {
    let beside = |kind: &str, spec: &str| {
        let objects = [
            object(kind, "r, namespace: own", &format!("spec: {{{spec}}}")),
            object("Secret", "s, namespace: own", ""),
        ];
        over("namePrefix: p-", &[&objects[0], &objects[1]])
    };
    let application = |destination: &str| {
        beside(
            "argoproj.io/v1alpha1 Application",
            &format!("destination: {{{destination}}}, source: {{secretName: s}}"),
        )
    };
    let name = ("Application", "spec.source.secretName");
    application("name: in-cluster, namespace: own").is_corrected(MissedReference, name, "'p-s'");
    application("name: in-cluster, namespace: shop").is_same(name, "'s'");
    application("server: 'https://edge.test', namespace: own").is_same(name, "'s'");

    let release = beside(
        "helm.toolkit.fluxcd.io/v2 HelmRelease",
        "kubeConfig: {secretRef: {name: s}}, values: {secretName: s}",
    );
    release.is_corrected(
        MissedReference,
        ("HelmRelease", "spec"),
        "{'kubeConfig':{'secretRef':{'name':'p-s'}},'values':{'secretName':'s'}}",
    );

    let embedding = |namespace: &str| {
        let manifest = object("Pod", &format!("x, namespace: {namespace}"), "spec: {secretName: s}");
        beside("a.io/v1 Object", &format!("manifest: {manifest}"))
    };
    embedding("shop").is_same(("Object", "spec.manifest.spec.secretName"), "'s'");
    embedding("own").is_corrected(MissedReference, ("Object", "spec.manifest.spec.secretName"), "'p-s'");
}

#[test]
fn a_reference_without_a_group_means_no_namesake_of_another_operator() {
    let (binding, release) = (format!("{RBAC} RoleBinding"), "helm.toolkit.fluxcd.io/v2 HelmRelease");
    for (target, referrer, fields, path) in [
        ("Group", binding.as_str(), "subjects: [{kind: Group, name: x}]", "subjects.0.name"),
        ("Role", &binding, "roleRef: {kind: Role, name: x}", "roleRef.name"),
        ("Secret", release, "spec: {valuesFrom: [{kind: Secret, name: x}]}", "spec.valuesFrom.0.name"),
        ("Bucket", FLUX, "spec: {sourceRef: {kind: Bucket, name: x}}", "spec.sourceRef.name"),
        (
            "Gateway",
            &format!("{GATEWAY} HTTPRoute"),
            "spec: {parentRefs: [{kind: Gateway, name: x}]}",
            "spec.parentRefs.0.name",
        ),
    ] {
        prefixed(&format!("cloud.test/v1 {target}"), referrer, fields).is_same((kind(referrer), path), "'x'");
    }
}

#[test]
fn a_drivers_setting_names_no_object() {
    let fields =
        "spec: {csi: {volumeAttributes: {volumeName: r, serviceName: x}}, storageos: {volumeName: r}}";
    let volume = prefixed("Service", "PersistentVolume", fields);
    volume.is_same(("PersistentVolume", "spec.csi.volumeAttributes"), "{'serviceName':'x','volumeName':'r'}");
    volume.is_same(("PersistentVolume", "spec.storageos.volumeName"), "'r'");
}

#[test]
fn a_kind_that_is_named_as_cluster_scoped_sees_into_every_namespace() {
    let issuer = object("cert-manager.io/v1 ClusterIssuer", "i", "spec: {secretName: x}");
    over("namePrefix: p-", &[&issuer, &object("Secret", "x, namespace: certs", "")]).is_corrected(
        MissedReference,
        ("ClusterIssuer", "spec.secretName"),
        "'p-x'",
    );
}

#[test]
fn a_pod_template_without_containers_has_references() {
    prefixed("ServiceAccount", "a.io/v1 Kibana", "spec: {podTemplate: {spec: {serviceAccountName: x}}}")
        .is_corrected(MissedReference, ("Kibana", "spec.podTemplate.spec.serviceAccountName"), "'p-x'");
}

#[test]
fn a_projected_volume_follows_like_the_plain_one_beside_it() {
    let volumes = "spec: {volumes: [projected: {sources: [configMap: {name: x}]}], extraEnvFrom: [configMapRef: {name: x}]}";
    let tree = prefixed("ConfigMap", "example.com/v1 Widget", volumes);
    for path in ["spec.volumes.0.projected.sources.0.configMap.name", "spec.extraEnvFrom.0.configMapRef.name"]
    {
        tree.is_corrected(MissedReference, ("Widget", path), "'p-x'");
    }
}
