//! References to objects that nothing makes.

use std::cell::LazyCell;

use foldhash::{HashMap, HashSet};
use krustomize_build::Object;
use krustomize_core::{Code, Diagnostic, nearest};
use krustomize_yaml::{Node, Sources};

use super::outside::{Outside, words};
use super::{Part, is_generated};
use crate::containers::pod_specs;
use crate::fault::Fault;
use crate::field::Field;

const SOURCES: [&str; 5] = ["Bucket", "GitRepository", "HelmChart", "HelmRepository", "OCIRepository"];

/// A field that names another object.
pub(super) struct Reference<'n> {
    pub(super) kind: &'n str,
    pub(super) namespace: &'n str,
    pub(super) name: &'n str,
    field: Field<'n>,
    /// Whether one of Flux's controllers reads the object. No chart or operator makes those.
    pub(super) is_for_flux: bool,
}

pub(super) fn check(parts: &[Part], sources: &Sources) -> Vec<Diagnostic> {
    let mut made: HashMap<(&str, &str), HashSet<&str>> = HashMap::default();
    for object in parts.iter().flat_map(Part::objects) {
        let namespace = object.namespace().unwrap_or_default();
        made.entry((object.kind(), namespace)).or_default().insert(object.name());
        made.entry(("Secret", namespace)).or_default().extend(secret_made_by(object));
    }
    // An object with no namespace gets one as it is applied, which may be any.
    let exists = |one: &Reference| {
        [one.namespace, ""]
            .iter()
            .any(|namespace| made.get(&(one.kind, *namespace)).is_some_and(|names| names.contains(one.name)))
    };
    let outside = LazyCell::new(|| Outside::of(parts, sources));
    let mut warnings = Vec::new();
    for part in parts {
        let values = LazyCell::new(|| {
            part.spec.into_iter().chain(part.values).flat_map(words).collect::<HashSet<_>>()
        });
        for object in part.objects() {
            for reference in references(object).into_iter().filter(|one| !exists(one)) {
                // What a chart names by itself, its own programs make. Only a name that it was given can be a mistake.
                let is_charts_own =
                    is_generated(reference.field.anchor, sources) && !values.contains(reference.name);
                if !is_charts_own && !outside.may_make(&reference, part) {
                    warnings.push(warning(&reference, &made).into_diagnostic(object.node()));
                }
            }
        }
    }
    warnings
}

fn warning<'n>(reference: &Reference<'n>, made: &HashMap<(&str, &str), HashSet<&str>>) -> Fault<'n> {
    let Reference { kind, namespace, name, field, .. } = *reference;
    let mut neighbours = Vec::from_iter(made.get(&(kind, namespace)).into_iter().flatten().copied());
    neighbours.sort_unstable();
    let homes = made.iter().filter(|((other, _), names)| *other == kind && names.contains(name));
    let help = match (homes.map(|((_, namespace), _)| namespace).min(), nearest(name, neighbours)) {
        (_, Some(near)) => format!("did you mean `{near}`?"),
        (Some(other), _) => format!("there is one in the namespace `{other}`"),
        _ => format!(
            "if it is made by other means, add `# krustomize: allow {}`",
            Code::MissingReference.name()
        ),
    };
    let message = format!("nothing makes the {kind} {namespace}/{name}");
    Fault::saying(Code::MissingReference, field, message).help(Some(help))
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

/// A Flux Kustomization's source and variables are missed as it is rendered, and are told there.
fn references(object: &Object) -> Vec<Reference<'_>> {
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
        ("source.toolkit.fluxcd.io", "HelmChart") => found.add_typed(spec.get("sourceRef"), &SOURCES),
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

/// Whether `node` holds `text` anywhere, as a key or in a value.
pub(super) fn mentions(node: &Node, text: &str) -> bool {
    node.any(&mut |part| {
        part.text().is_some_and(|value| value.contains(text))
            || part.entries().iter().any(|entry| entry.key.contains(text))
    })
}
