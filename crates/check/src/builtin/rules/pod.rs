//! A pod, and what its containers share.

use foldhash::HashSet;
use krustomize_core::Code;

use super::{container, meta};
use crate::fault::{Fault, Faults};
use crate::field::Field;
use crate::form::Form;

pub(super) fn template<'n>(template: Field<'n>, faults: &mut Faults<'n>) {
    meta::labels(template.at(&["metadata", "labels"]), faults);
    meta::annotations(template.at(&["metadata", "annotations"]), faults);
    faults.forbid(template.at(&["spec", "ephemeralContainers"]), "in a template");
}

fn containers(spec: Field<'_>) -> impl Iterator<Item = Field<'_>> + Clone {
    spec.get("containers").items().chain(spec.get("initContainers").items())
}

pub(super) fn spec<'n>(spec: Field<'n>, faults: &mut Faults<'n>) {
    faults.unique(containers(spec).map(|container| container.get("name")), "containers");
    faults.unique(spec.get("volumes").each("name"), "volumes");
    meta::labels(spec.get("nodeSelector"), faults);
    faults.form(spec.get("priorityClassName"), Form::DnsName);
    faults.form(spec.get("runtimeClassName"), Form::DnsName);
    container::user_ids(spec.get("securityContext"), faults);
    for init in spec.get("initContainers").items().filter(|init| !init.get("restartPolicy").is_set()) {
        for key in ["livenessProbe", "readinessProbe", "startupProbe", "lifecycle"] {
            faults.forbid(init.get(key), "in an init container, unless its `restartPolicy` is `Always`");
        }
    }
    if spec.get("dnsPolicy").is("None") {
        faults.require(spec.get("dnsConfig"), "nameservers");
    }
    if spec.at(&["dnsConfig", "nameservers"]).items().count() > 3 {
        faults.invalid(spec.at(&["dnsConfig", "nameservers"]), "can have at most 3 items");
    }
    if spec.get("hostPID").is("true") && spec.get("shareProcessNamespace").is("true") {
        faults.conflict(spec.get("shareProcessNamespace"), "cannot be true beside `hostPID`");
    }
    let constraints = spec.get("topologySpreadConstraints").items();
    faults.unique_by(
        constraints.filter_map(|one| {
            Some(((one.get("topologyKey").text()?, one.get("whenUnsatisfiable").text()?), one))
        }),
        |_| "two constraints have the same `topologyKey` and `whenUnsatisfiable`".to_owned(),
    );
    host_ports(spec, faults);
}

fn host_ports<'n>(spec: Field<'n>, faults: &mut Faults<'n>) {
    let ports = spec.get("containers").items().flat_map(|container| container.get("ports").items());
    let on_host = ports.filter(|port| port.get("hostPort").number().is_some_and(|number| number != 0.0));
    let key = |port: Field<'n>| {
        let host = port.get("hostPort");
        Some(((host.text()?, port.get("protocol").text_or("TCP")?, port.get("hostIP").text_or("")?), host))
    };
    faults.unique_by(on_host.clone().filter_map(key), |_| "two ports have the same `hostPort`".to_owned());
    for port in on_host.filter(|_| spec.get("hostNetwork").is("true")) {
        if port.get("containerPort").number().is_some_and(|own| Some(own) != port.get("hostPort").number()) {
            faults.conflict(port.get("hostPort"), "must equal `containerPort` under `hostNetwork`");
        }
    }
}

/// Each mount must name a volume of the pod, or one of a StatefulSet's `claims`.
pub(super) fn mounts<'n>(spec: Field<'n>, claims: Field<'n>, faults: &mut Faults<'n>) {
    let volumes = spec.get("volumes");
    let names = volumes.each("name").chain(claims.each("metadata").map(|metadata| metadata.get("name")));
    let is_variable = |list: Field| list.is_set() && list.anchor.as_list().is_none();
    let Some(known) = names.clone().map(Field::text).collect::<Option<HashSet<&str>>>() else { return };
    if is_variable(volumes) || is_variable(claims) {
        return;
    }
    let used = containers(spec)
        .flat_map(|one| one.get("volumeMounts").each("name").chain(one.get("volumeDevices").each("name")));
    for (field, name) in
        used.filter_map(|field| Some((field, field.text()?))).filter(|(_, name)| !known.contains(name))
    {
        if faults.is_full() {
            break;
        }
        let fault = Fault::saying(Code::FieldConflict, field, format!("the pod has no volume `{name}`"));
        faults.push(fault.suggest(name, names.clone().filter_map(Field::text)));
    }
}

pub(super) fn volume<'n>(volume: Field<'n>, faults: &mut Faults<'n>) {
    let sources: Vec<&str> = volume.entries().map(|source| source.key).filter(|key| *key != "name").collect();
    faults.at_most_one(volume, &sources);
    let projected = volume.at(&["projected", "sources"]).items();
    for source in volume.entries().chain(projected.clone().flat_map(Field::entries)) {
        for mode in source.get("items").each("mode").chain([source.get("defaultMode")]) {
            if mode.number().is_some_and(|mode| mode > f64::from(0o777)) {
                let fault =
                    Fault::new(Code::InvalidValue, mode, "must be at most 511, which is 0777 in octal");
                faults.push(fault.help(Some("start an octal mode with `0`, as in `0644`")));
            }
        }
    }
    for source in projected {
        faults.at_most_one(source, &source.entries().map(|kind| kind.key).collect::<Vec<_>>());
        faults.range(
            source.at(&["serviceAccountToken", "expirationSeconds"]),
            600.0,
            f64::from(u32::MAX) + 1.0,
        );
    }
    let claim = volume.at(&["ephemeral", "volumeClaimTemplate"]);
    if claim.is_set() {
        super::storage::claim(claim, faults);
    }
}

pub(super) fn downward_file<'n>(file: Field<'n>, faults: &mut Faults<'n>) {
    faults.exactly_one(file, &["fieldRef", "resourceFieldRef"]);
    container::downward(file, &["metadata.labels", "metadata.annotations"], faults);
}
