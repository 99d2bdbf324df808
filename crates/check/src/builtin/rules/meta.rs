//! Names, labels, annotations and selectors.

use krustomize_core::Code;
use krustomize_yaml::{Node, to_json};

use crate::fault::{Fault, Faults};
use crate::field::{Field, is_deferred};
use crate::form::Form;

const MAX_ANNOTATION_BYTES: usize = 256 << 10;
const MAX_REQUEST_BYTES: usize = 3 << 20;

/// The metadata of a whole object. `kind` is empty for a custom resource.
pub(in super::super) fn check_identity<'n>(top: Field<'n>, kind: &str, faults: &mut Faults<'n>) {
    let metadata = top.get("metadata");
    let name = metadata.get("name");
    let (form, longest) = match kind {
        "Namespace" | "StatefulSet" => (Form::DnsLabel, usize::MAX),
        "Service" => (Form::ServiceName, usize::MAX),
        // Its Jobs get a suffix, and their names become labels.
        "CronJob" => (Form::DnsName, 52),
        "Job" if !top.at(&["spec", "manualSelector"]).is("true") => (Form::DnsName, 63),
        "Role"
        | "RoleBinding"
        | "ClusterRole"
        | "ClusterRoleBinding"
        | "PodDisruptionBudget"
        | "APIService"
        | "CertificateSigningRequest"
        | "ClusterTrustBundle"
        | "IPAddress"
        | "Event"
        | "LeaseCandidate" => (Form::Segment, usize::MAX),
        _ => (Form::DnsName, usize::MAX),
    };
    faults.form(name, form);
    if name.text().is_some_and(|name| name.len() > longest) {
        faults.invalid(name, format!("of a {kind} can have at most {longest} characters"));
    }
    // The server clears the namespace of a cluster-scoped object.
    let scope = krustomize_core::kubernetes::scope(top.get("apiVersion").text().unwrap_or_default(), kind);
    if scope != Some(krustomize_core::Scope::Cluster) {
        faults.form(metadata.get("namespace"), Form::DnsLabel);
    }
    for finalizer in metadata.get("finalizers").items() {
        faults.form(finalizer, Form::LabelKey);
    }
    labels(metadata.get("labels"), faults);
    annotations(metadata.get("annotations"), faults);
}

pub(crate) fn check_size<'n>(object: &'n Node, faults: &mut Faults<'n>) {
    // A tree's weight is more than its length as JSON, and quicker to find.
    if object.weight() > MAX_REQUEST_BYTES && to_json(object).len() > MAX_REQUEST_BYTES {
        faults.push(Fault::new(Code::TooLarge, Field::top(object), "is larger than 3 MiB"));
    }
}

pub(super) fn labels<'n>(map: Field<'n>, faults: &mut Faults<'n>) {
    for label in map.entries() {
        faults.key_form(label, Form::LabelKey);
        if label.text().is_some_and(|value| !Form::LabelValue.fits(value)) {
            let message = format!("the label `{}` has a value that is not valid", label.key);
            faults
                .push(Fault::saying(Code::InvalidValue, label, message).help(Form::LabelValue.describe().1));
        }
    }
}

pub(super) fn annotations<'n>(map: Field<'n>, faults: &mut Faults<'n>) {
    // An annotation's prefix may have capitals.
    for annotation in map.entries().filter(|one| !Form::LabelKey.fits(&one.key.to_ascii_lowercase())) {
        faults.key_form(annotation, Form::LabelKey);
    }
    let bytes: usize = map.entries().map(|one| one.key.len() + one.text().map_or(0, str::len)).sum();
    if bytes > MAX_ANNOTATION_BYTES {
        faults.push(Fault::new(Code::TooLarge, map, "are larger than 256 KiB together"));
    }
}

pub(super) fn selector<'n>(selector: Field<'n>, faults: &mut Faults<'n>) {
    labels(selector.get("matchLabels"), faults);
    for expression in selector.get("matchExpressions").items() {
        faults.require(expression, "operator");
        faults.choice(expression.get("operator"), &["In", "NotIn", "Exists", "DoesNotExist"]);
        requirement(expression, faults);
    }
}

/// The key and values of an item of `matchExpressions`.
pub(super) fn requirement<'n>(expression: Field<'n>, faults: &mut Faults<'n>) {
    faults.form(expression.get("key"), Form::LabelKey);
    match expression.get("operator").text() {
        Some("In" | "NotIn" | "Gt" | "Lt") => faults.require(expression, "values"),
        Some("Exists" | "DoesNotExist") => faults.forbid(expression.get("values"), "with this operator"),
        _ => {}
    }
}

/// A workload's selector must pick its own pods.
pub(super) fn selects_template<'n>(spec: Field<'n>, faults: &mut Faults<'n>) {
    let (selector, labels) = (spec.get("selector"), spec.at(&["template", "metadata", "labels"]));
    let is_opaque = |map: Field| {
        map.node.is_some_and(|node| node.text().is_some()) || map.entries().any(|one| is_deferred(one.key))
    };
    if [
        selector,
        labels,
        selector.get("matchLabels"),
        spec.get("template"),
        spec.at(&["template", "metadata"]),
    ]
    .into_iter()
    .any(is_opaque)
    {
        return;
    }
    if !selector.get("matchLabels").is_filled() && !selector.get("matchExpressions").is_filled() {
        return faults.invalid(selector, "selects every pod, since it is empty");
    }
    let mut miss = |wanted: Field<'n>, key: &'n str| {
        let message = format!("the selector does not match the pods' own label `{key}`");
        let label =
            if labels.get(key).is_set() { "the template has this" } else { "the template's labels lack it" };
        faults.push(Fault::saying(Code::FieldConflict, wanted, message).related(labels.get(key), label));
    };
    let value_of =
        |key| labels.entries().find(|label| label.key == key).map(|label| label.text().unwrap_or_default());
    for wanted in selector.get("matchLabels").entries() {
        let has = value_of(wanted.key);
        if has.is_none()
            || (wanted.is_known() && labels.get(wanted.key).is_known() && has != wanted.text_or(""))
        {
            miss(wanted, wanted.key);
        }
    }
    for expression in selector.get("matchExpressions").items().filter(|one| one.is_known()) {
        let Some(key) = expression.get("key").text().filter(|key| labels.get(key).is_known()) else {
            continue;
        };
        let is_listed = expression.get("values").items().any(|value| value.text_or("") == value_of(key));
        let matches = match expression.get("operator").text() {
            Some("In") => is_listed,
            Some("NotIn") => !is_listed,
            Some("Exists") => value_of(key).is_some(),
            Some("DoesNotExist") => value_of(key).is_none(),
            _ => true,
        };
        if !matches {
            miss(expression, key);
        }
    }
}
