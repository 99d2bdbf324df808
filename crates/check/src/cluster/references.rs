//! Which objects an object names, and which Secret it has made.

use krustomize_build::Object;

use crate::containers::pod_specs;
use crate::field::Field;

const SOURCES: [&str; 5] = ["Bucket", "GitRepository", "HelmChart", "HelmRepository", "OCIRepository"];

/// A field that names another object.
pub(super) struct Reference<'n> {
    pub(super) kind: &'n str,
    pub(super) namespace: &'n str,
    pub(super) name: &'n str,
    pub(super) field: Field<'n>,
    /// Whether one of Flux's controllers reads the object. No chart or operator makes those.
    pub(super) is_for_flux: bool,
}

/// The Secret that a controller makes for `object`.
pub(super) fn secret_made_by(object: &Object) -> Option<&str> {
    let spec = |keys| object.node().get("spec")?.text_at(keys);
    match object.kind() {
        "ExternalSecret" => spec(&["target", "name"]).or(Some(object.name())),
        "SealedSecret" => spec(&["template", "metadata", "name"]).or(Some(object.name())),
        "Certificate" => spec(&["secretName"]),
        _ => None,
    }
}

/// Whether all that `object` names is what [`references`] finds or what [`secret_made_by`] does, or is never made for it.
pub(super) fn is_understood(object: &Object) -> bool {
    let group = object.id().group();
    group.ends_with(".toolkit.fluxcd.io")
        || is_route(object)
        || secret_made_by(object).is_some()
        || is_application(object)
}

fn is_application(object: &Object) -> bool {
    object.id().group() == "argoproj.io"
        && matches!(object.kind(), "Application" | "ApplicationSet" | "AppProject")
}

fn is_route(object: &Object) -> bool {
    object.id().group() == "gateway.networking.k8s.io" && object.kind().ends_with("Route")
}

struct Found<'n> {
    namespace: Option<&'n str>,
    is_for_flux: bool,
    list: Vec<Reference<'n>>,
}

impl<'n> Found<'n> {
    /// The field `key` of `map` names a `kind`, in the namespace that `map` gives or else the object's own.
    fn add(&mut self, kind: &'n str, map: Field<'n>, key: &'n str) {
        let (field, written) = (map.get(key), map.get("namespace"));
        let namespace = if written.is_filled() { written.text() } else { self.namespace };
        let is_optional = map.get("optional").is_set() && !map.get("optional").is("false");
        if let Some((name, namespace)) = field.text().zip(namespace).filter(|_| !is_optional) {
            self.list.push(Reference { kind, namespace, name, field, is_for_flux: self.is_for_flux });
        }
    }

    /// `map` has a `kind` and a `name`.
    fn add_typed(&mut self, map: Field<'n>, kinds: &[&str]) {
        if let Some(kind) = map.get("kind").text().filter(|kind| kinds.contains(kind)) {
            self.add(kind, map, "name");
        }
    }

    fn pod(&mut self, spec: Field<'n>) {
        self.add("ServiceAccount", spec, "serviceAccountName");
        for volume in spec.get("volumes").items() {
            self.add("ConfigMap", volume.get("configMap"), "name");
            self.add("Secret", volume.get("secret"), "secretName");
            for source in volume.at(&["projected", "sources"]).items() {
                self.add("ConfigMap", source.get("configMap"), "name");
                self.add("Secret", source.get("secret"), "name");
            }
        }
        for container in spec.get("initContainers").items().chain(spec.get("containers").items()) {
            for source in container.get("envFrom").items() {
                self.add("ConfigMap", source.get("configMapRef"), "name");
                self.add("Secret", source.get("secretRef"), "name");
            }
            for source in container.get("env").each("valueFrom") {
                self.add("ConfigMap", source.get("configMapKeyRef"), "name");
                self.add("Secret", source.get("secretKeyRef"), "name");
            }
        }
    }
}

/// A Flux Kustomization's variables are missed as it is rendered, and are told there.
pub(super) fn references(object: &Object) -> Vec<Reference<'_>> {
    let (top, group) = (Field::top(object.node()), object.id().group());
    let spec = top.get("spec");
    let namespace = top.at(&["metadata", "namespace"]).text();
    let mut found = Found { namespace, is_for_flux: group.ends_with(".toolkit.fluxcd.io"), list: Vec::new() };
    match (group, object.kind()) {
        ("" | "apps" | "batch", _) | ("argoproj.io", "Rollout") => {
            pod_specs(object.node()).into_iter().for_each(|pod| found.pod(pod));
        }
        ("networking.k8s.io", "Ingress") => {
            let paths =
                spec.get("rules").items().flat_map(|rule| rule.at(&["http", "paths"]).each("backend"));
            // With this port, a load balancer's controller takes the name for that of an annotation.
            let services = paths.chain([spec.get("defaultBackend")]).map(|backend| backend.get("service"));
            for service in services.filter(|service| !service.at(&["port", "name"]).is("use-annotation")) {
                found.add("Service", service, "name");
            }
        }
        _ if is_route(object) => {
            let is_service = |one: &Field| {
                one.get("kind").text_or("Service") == Some("Service") && !one.get("group").is_filled()
            };
            for backend in spec.get("rules").each("backendRefs").flat_map(Field::items).filter(is_service) {
                found.add("Service", backend, "name");
            }
        }
        ("admissionregistration.k8s.io", _) => {
            for client in top.get("webhooks").each("clientConfig") {
                found.add("Service", client.get("service"), "name");
            }
        }
        ("apiregistration.k8s.io", "APIService") => found.add("Service", spec.get("service"), "name"),
        ("helm.toolkit.fluxcd.io", "HelmRelease") => {
            found.add_typed(spec.get("chartRef"), &SOURCES);
            found.add_typed(spec.at(&["chart", "spec", "sourceRef"]), &SOURCES);
            spec.get("valuesFrom")
                .items()
                .for_each(|values| found.add_typed(values, &["ConfigMap", "Secret"]));
        }
        ("source.toolkit.fluxcd.io", "HelmChart") | ("kustomize.toolkit.fluxcd.io", "Kustomization") => {
            found.add_typed(spec.get("sourceRef"), &SOURCES)
        }
        ("image.toolkit.fluxcd.io", "ImagePolicy") => {
            found.add("ImageRepository", spec.get("imageRepositoryRef"), "name")
        }
        ("image.toolkit.fluxcd.io", "ImageUpdateAutomation") => {
            found.add_typed(spec.get("sourceRef"), &SOURCES)
        }
        _ => {}
    }
    // With a kubeconfig, the account is one of the other cluster's.
    if found.is_for_flux && !spec.get("kubeConfig").is_set() {
        found.add("ServiceAccount", spec, "serviceAccountName");
    }
    found.list
}
