//! Changes to an object's record of who manages which field.

use serde_json::{Map, Value, json};

use crate::FLUX_CONTROLLER;
use crate::json::Fields;

/// How the names of overridden managers start.
const OVERRIDDEN: [&str; 2] = ["kubectl", "before-first-apply"];

const LAST_APPLIED: &str = "kubectl.kubernetes.io/last-applied-configuration";

/// What `kubectl apply` and old releases of Flux left on objects.
const LEFTOVERS: [(&str, &str); 4] = [
    ("annotations", LAST_APPLIED),
    ("annotations", "kustomize.toolkit.fluxcd.io/checksum"),
    ("annotations", "fluxcd.io/sync-checksum"),
    ("labels", "fluxcd.io/sync-gc-mark"),
];

/// The merge patch that makes the fields that people set by hand ours, so that the next apply removes them.
/// `also` has more starts of managers' names.
pub(super) fn takeover(desired: &Value, live: &Value, also: &[String]) -> Option<Value> {
    let is_whole = |entry: &Value| entry.text("/subresource").is_empty();
    let is_overridden = |entry: &Value| {
        let starts_with = |start: &str| !start.is_empty() && entry.text("/manager").starts_with(start);
        // Flux made updates before it had server-side apply.
        let is_of_old_flux = starts_with(FLUX_CONTROLLER) && entry["operation"] == "Update";
        let mut starts = OVERRIDDEN.into_iter().chain(also.iter().map(String::as_str));
        is_of_old_flux || (!is_ours(entry) && starts.any(starts_with))
    };
    let entries = live.items("/metadata/managedFields");
    // A manifest that was saved from a cluster has them too, and would only put them back.
    let has = |object: &Value, field: &str, key: &str| object["metadata"][field].get(key).is_some();
    let leftovers: Vec<_> = LEFTOVERS
        .into_iter()
        .filter(|(field, key)| has(live, field, key) && !has(desired, field, key))
        .collect();
    if leftovers.is_empty() && !entries.iter().any(|entry| is_whole(entry) && is_overridden(entry)) {
        return None;
    }
    let is_taken = |entry: &&Value| is_whole(entry) && (is_overridden(entry) || is_ours(entry));
    let (taken, others): (Vec<&Value>, Vec<&Value>) = entries.iter().partition(is_taken);
    let mut fields = Map::new();
    for set in taken.iter().filter_map(|entry| entry["fieldsV1"].as_object()) {
        unite(&mut fields, set);
    }
    let ours = json!({
        "manager": FLUX_CONTROLLER,
        "operation": "Apply",
        "apiVersion": taken.first().copied().unwrap_or(live)["apiVersion"],
        "fieldsType": "FieldsV1",
        "fieldsV1": fields,
    });
    let mut patch = json!({"metadata": {
        "resourceVersion": live["metadata"]["resourceVersion"],
        "managedFields": others.into_iter().chain([&ours]).collect::<Vec<_>>(),
    }});
    for (field, key) in leftovers {
        patch["metadata"][field][key] = Value::Null;
    }
    Some(patch)
}

fn is_ours(entry: &Value) -> bool {
    entry["manager"] == FLUX_CONTROLLER && entry["operation"] == "Apply"
}

/// Whether we last applied it in another version. The server could not read that entry once the version has gone.
pub(super) fn is_of_another_version(live: &Value) -> bool {
    let entries = live.items("/metadata/managedFields");
    entries.iter().any(|entry| is_ours(entry) && entry["apiVersion"] != live["apiVersion"])
}

/// The merge patch that moves every manager's entry to the version that `live` was read in, if any is in another.
pub(super) fn migration(live: &Value) -> Option<Value> {
    let old = live.items("/metadata/managedFields");
    let mut entries = old.to_vec();
    for version in entries.iter_mut().filter_map(|entry| entry.get_mut("apiVersion")) {
        *version = live["apiVersion"].clone();
    }
    let metadata = json!({"resourceVersion": live["metadata"]["resourceVersion"], "managedFields": entries});
    (entries != old).then(|| json!({"metadata": metadata}))
}

/// Adds one set of fields to another. A member is written `{}`, or with the key `.` if it has members below it.
fn unite(set: &mut Map<String, Value>, other: &Map<String, Value>) {
    for (key, theirs) in other {
        match (set.get_mut(key).and_then(Value::as_object_mut), theirs.as_object()) {
            (Some(ours), Some(theirs)) => {
                if ours.is_empty() != theirs.is_empty() {
                    ours.insert(".".into(), json!({}));
                }
                unite(ours, theirs);
            }
            _ => drop(set.insert(key.clone(), theirs.clone())),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn live(entries: Value) -> Value {
        json!({"apiVersion": "v1", "metadata": {"resourceVersion": "7", "managedFields": entries}})
    }

    #[test]
    fn kubectl_s_fields_join_ours_and_the_others_stay() {
        let operator = json!({"manager": "operator", "fieldsV1": {"f:spec": {}}});
        let scaled = json!({"manager": "kubectl", "subresource": "scale", "fieldsV1": {}});
        let entries = json!([
            {"manager": "kustomize-controller", "operation": "Apply", "apiVersion": "v1", "fieldsV1": {"f:data": {}}},
            {"manager": "kubectl-edit", "fieldsV1": {"f:data": {"f:b": {}}, "f:type": {}}},
            operator,
            scaled,
        ]);
        let patch = takeover(&Value::Null, &live(entries), &[]).expect("a patch");
        let [first, second, ours] = patch.items("/metadata/managedFields") else { panic!("{patch}") };
        assert_eq!((first, second), (&operator, &scaled));
        assert_eq!(ours["fieldsV1"], json!({"f:data": {".": {}, "f:b": {}}, "f:type": {}}));
    }

    #[test]
    fn another_manager_is_overridden_only_on_request() {
        let live = live(json!([{"manager": "helm-controller", "fieldsV1": {}}]));
        assert_eq!(takeover(&Value::Null, &live, &["".into(), "controller".into()]), None);
        assert!(takeover(&Value::Null, &live, &["helm".into()]).is_some());
    }

    #[test]
    fn flux_s_updates_are_taken_over_but_never_our_own_apply() {
        let by = |operation| live(json!([{"manager": "kustomize-controller", "operation": operation}]));
        assert!(takeover(&Value::Null, &by("Update"), &[]).is_some());
        assert_eq!(takeover(&Value::Null, &by("Apply"), &["kustomize".into()]), None);
    }

    #[test]
    fn the_last_applied_annotation_stays_if_the_manifest_has_it() {
        let annotated = json!({"metadata": {"annotations": {LAST_APPLIED: "{}"}}});
        assert_eq!(takeover(&annotated, &annotated, &[]), None);
        assert!(takeover(&Value::Null, &annotated, &[]).is_some());
    }
}
