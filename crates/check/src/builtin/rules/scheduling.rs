//! Where a pod may run.

use super::meta;
use crate::fault::Faults;
use crate::field::Field;
use crate::form::Form;

pub(super) fn toleration<'n>(toleration: Field<'n>, faults: &mut Faults<'n>) {
    faults.form(toleration.get("key"), Form::LabelKey);
    match toleration.get("operator").text_or("Equal") {
        Some("Exists") => faults.forbid(toleration.get("value"), "when `operator` is `Exists`"),
        Some("Equal") if !toleration.get("key").is_filled() => {
            faults.conflict(toleration, "needs a `key`, unless `operator` is `Exists`");
        }
        _ => {}
    }
    if toleration.get("effect").text_or("").is_some_and(|effect| effect != "NoExecute") {
        faults.forbid(toleration.get("tolerationSeconds"), "unless `effect` is `NoExecute`");
    }
}

pub(super) fn node_term<'n>(term: Field<'n>, faults: &mut Faults<'n>) {
    for expression in term.get("matchExpressions").items() {
        faults.choice(expression.get("operator"), &["In", "NotIn", "Exists", "DoesNotExist", "Gt", "Lt"]);
        meta::requirement(expression, faults);
    }
    for expression in term.get("matchFields").items() {
        faults.choice(expression.get("operator"), &["In", "NotIn"]);
        faults.choice(expression.get("key"), &["metadata.name"]);
    }
}

pub(super) fn pod_term<'n>(term: Field<'n>, faults: &mut Faults<'n>) {
    faults.form(term.get("topologyKey"), Form::LabelKey);
}

pub(super) fn priority<'n>(class: Field<'n>, faults: &mut Faults<'n>) {
    let name = class.at(&["metadata", "name"]);
    match name.text() {
        Some("system-node-critical" | "system-cluster-critical") | None => {}
        Some(text) if text.starts_with("system-") => faults.invalid(name, "cannot start with `system-`"),
        Some(_) => faults.range(class.get("value"), f64::from(i32::MIN), 1e9),
    }
}
