//! One container.

use krustomize_core::Code;

use crate::fault::{Fault, Faults};
use crate::field::Field;
use crate::form::Form;
use crate::scalar::parse_quantity;

/// What the downward API can put in both a variable and a file.
const POD_FIELDS: [&str; 3] = ["metadata.name", "metadata.namespace", "metadata.uid"];

pub(super) const VARIABLE_FIELDS: [&str; 7] = [
    "spec.nodeName",
    "spec.serviceAccountName",
    "status.hostIP",
    "status.hostIPs",
    "status.podIP",
    "status.podIPs",
    "spec.host",
];

pub(super) fn container<'n>(container: Field<'n>, faults: &mut Faults<'n>) {
    faults.form(container.get("name"), Form::DnsLabel);
    faults.unique(container.get("ports").each("name"), "ports");
    faults.unique(container.get("volumeMounts").each("mountPath"), "mounts");
    for mount in container.get("volumeMounts").items() {
        faults.at_most_one(mount, &["subPath", "subPathExpr"]);
        let privileged = container.at(&["securityContext", "privileged"]);
        if mount.get("mountPropagation").is("Bidirectional")
            && !privileged.is("true")
            && privileged.is_known()
        {
            faults.conflict(
                mount.get("mountPropagation"),
                "can be `Bidirectional` only in a privileged container",
            );
        }
    }
    for probe in ["livenessProbe", "startupProbe"] {
        // Zero stands for the default.
        let threshold = container.at(&[probe, "successThreshold"]);
        if threshold.number().is_some_and(|number| number > 1.0) {
            faults.invalid(threshold, format!("must be 1 in a `{probe}`"));
        }
    }
    faults
        .forbid(container.at(&["readinessProbe", "terminationGracePeriodSeconds"]), "in a `readinessProbe`");
}

pub(super) fn probe<'n>(probe: Field<'n>, faults: &mut Faults<'n>) {
    faults.exactly_one(probe, &["exec", "httpGet", "tcpSocket", "grpc"]);
}

pub(super) fn handler<'n>(handler: Field<'n>, faults: &mut Faults<'n>) {
    faults.exactly_one(handler, &["exec", "httpGet", "tcpSocket", "sleep"]);
}

pub(super) fn variable<'n>(variable: Field<'n>, faults: &mut Faults<'n>) {
    let source = variable.get("valueFrom");
    if !source.is_set() {
        return;
    }
    faults.at_most_one(variable, &["value", "valueFrom"]);
    faults.exactly_one(
        source,
        &["fieldRef", "resourceFieldRef", "configMapKeyRef", "secretKeyRef", "fileKeyRef"],
    );
    for reference in ["configMapKeyRef", "secretKeyRef"].map(|key| source.get(key)) {
        if reference.is_set() {
            faults.require(reference, "name");
        }
    }
    downward(source, &VARIABLE_FIELDS, faults);
}

/// The `fieldRef` and `resourceFieldRef` of `source`, which may also name the fields `extra`.
pub(super) fn downward<'n>(source: Field<'n>, extra: &[&str], faults: &mut Faults<'n>) {
    faults.choice(source.at(&["fieldRef", "apiVersion"]), &["v1"]);
    let path = source.at(&["fieldRef", "fieldPath"]);
    let key_in = |map: &str| path.text()?.strip_prefix(map)?.strip_prefix("['")?.strip_suffix("']");
    let key = key_in("metadata.labels")
        .map(str::to_owned)
        .or(key_in("metadata.annotations").map(str::to_lowercase));
    match key {
        Some(key) if Form::LabelKey.fits(&key) => {}
        Some(_) => faults.invalid(path, "does not name a valid key"),
        None => faults.choice(path, &[&POD_FIELDS, extra].concat()),
    }
    let resource = source.at(&["resourceFieldRef", "resource"]);
    if !resource.text().is_some_and(|name| name.contains(".hugepages-")) {
        let choices = [
            "limits.cpu",
            "limits.memory",
            "limits.ephemeral-storage",
            "requests.cpu",
            "requests.memory",
            "requests.ephemeral-storage",
        ];
        faults.choice(resource, &choices);
    }
    let divisor = source.at(&["resourceFieldRef", "divisor"]);
    let units: &[&str] = match resource.text() {
        Some(name) if name.ends_with(".cpu") => &["1m", "1"],
        _ => &["1", "1k", "1M", "1G", "1T", "1P", "1E", "1Ki", "1Mi", "1Gi", "1Ti", "1Pi", "1Ei"],
    };
    let is_odd = |amount: f64| amount != 0.0 && units.iter().all(|unit| parse_quantity(unit) != Some(amount));
    if resource.is_known() && quantity(divisor).is_some_and(is_odd) {
        faults.choice(divisor, units);
    }
}

pub(super) fn env_from<'n>(source: Field<'n>, faults: &mut Faults<'n>) {
    faults.exactly_one(source, &["configMapRef", "secretRef"]);
    for name in ["configMapRef", "secretRef"].map(|key| source.at(&[key, "name"])) {
        // The server takes it for the start of a name.
        if name.text().is_some_and(|name| !name.ends_with('-')) {
            faults.form(name, Form::DnsName);
        }
    }
}

pub(super) fn quantity(field: Field) -> Option<f64> {
    parse_quantity(field.text()?)
}

pub(super) fn resources<'n>(resources: Field<'n>, faults: &mut Faults<'n>) {
    let (requests, limits) = (resources.get("requests"), resources.get("limits"));
    for amount in requests.entries().chain(limits.entries()) {
        resource_name(amount, &["cpu", "memory", "ephemeral-storage"], faults);
        if is_extended(amount.key) && quantity(amount).is_some_and(|amount| amount.fract() != 0.0) {
            faults.invalid(amount, "must be a whole number");
        }
    }
    for request in requests.entries() {
        let limit = limits.get(request.key);
        let is_exact = is_extended(request.key) || request.key.starts_with("hugepages-");
        // The server rounds each up to a thousandth.
        let [asked, most] =
            [request, limit].map(|field| quantity(field).map(|amount| (amount * 1e3).round()));
        let problem = match asked.zip(most) {
            Some((asked, most)) if is_exact && asked != most => "must equal its limit",
            Some((asked, most)) if asked > most => "is above its limit",
            None if is_exact && !limit.is_set() && limits.is_known() => "needs a limit",
            _ => continue,
        };
        let message = format!("the request for `{}` {problem}", request.key);
        faults.push(Fault::saying(Code::FieldConflict, request, message).related(limit, "the limit"));
    }
}

/// A resource with no domain must be one of `standard`.
pub(super) fn resource_name<'n>(amount: Field<'n>, standard: &[&str], faults: &mut Faults<'n>) {
    let name = amount.key;
    if name.contains(['/', '$']) || name.contains("hugepages-") {
        faults.key_form(amount, Form::LabelKey);
    } else if !standard.contains(&name) {
        let fault =
            Fault::new(Code::InvalidValue, amount, "is not one of Kubernetes' resources, and has no domain");
        faults.push(fault.at(amount.head).suggest(name, standard.iter().copied()));
    }
}

fn is_extended(name: &str) -> bool {
    name.contains('/') && !name.contains("kubernetes.io/")
}

pub(super) fn security<'n>(context: Field<'n>, faults: &mut Faults<'n>) {
    let escalation = context.get("allowPrivilegeEscalation");
    let is_admin = context.at(&["capabilities", "add"]).items().any(|added| added.is("CAP_SYS_ADMIN"));
    if escalation.is("false") && (context.get("privileged").is("true") || is_admin) {
        faults
            .conflict(escalation, "cannot be false in a container that is privileged or has `CAP_SYS_ADMIN`");
    }
    user_ids(context, faults);
}

/// The ids in the security context of a container or a pod.
pub(super) fn user_ids<'n>(context: Field<'n>, faults: &mut Faults<'n>) {
    for id in ["runAsUser", "runAsGroup", "fsGroup"].map(|key| context.get(key)) {
        faults.range(id, 0.0, f64::from(i32::MAX));
    }
}

/// A seccomp or AppArmor profile.
pub(super) fn profile<'n>(profile: Field<'n>, faults: &mut Faults<'n>) {
    match profile.get("type").text() {
        Some("Localhost") if !profile.get("localhostProfile").is_set() => {
            faults.missing(profile, "localhostProfile")
        }
        Some("Localhost") | None => {}
        Some(_) => faults.forbid(profile.get("localhostProfile"), "unless `type` is `Localhost`"),
    }
}
