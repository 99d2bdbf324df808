//! Decides whether an object may be deleted and made again.

use kube::core::Status;
use serde_json::Value;

use crate::cluster::{Address, ApiError, Cluster, Effect};
use crate::json::Fields;

/// How Kubernetes and common webhooks say that a field is immutable. There is no code for it.
const IMMUTABLE: [&str; 9] = [
    "immutable",
    "may not change",
    "may not be changed",
    "cannot change",
    "cannot be changed",
    "can not be changed",
    "cannot be updated",
    "updates to ",
    "self == oldself",
];

/// Whether the user allows it. `spec.force` is too broad to overrule an object's own `prune: disabled`.
pub(super) fn is_allowed(desired: &Value, live: &Value, spec_force: bool) -> bool {
    desired.is_marked("force", "enabled")
        || live.is_marked("force", "enabled")
        || (spec_force && !live.is_marked("prune", "disabled"))
}

/// Passes only if `refusal` is about an immutable field, and a new object would be accepted.
/// Otherwise it gives the error that stands in the way.
pub(super) async fn check(
    cluster: &Cluster,
    address: &Address,
    desired: &Value,
    live: &Value,
    refusal: ApiError,
) -> Result<(), ApiError> {
    let ApiError::Refused(update) = &refusal else { return Err(refusal) };
    if !is_about_immutable_field(update, &address.id.name) {
        return Err(refusal);
    }
    // The server validates and admits a new object before it finds that the name is taken.
    match cluster.create(address, &without_held_ports(desired, live), Effect::DryRun).await {
        Err(ApiError::Refused(create)) if create.is_already_exists() => Ok(()),
        other => other.map(drop),
    }
}

/// The words must be the server's own, and not part of a name, a field's path, a value or a diff.
fn is_about_immutable_field(status: &Status, name: &str) -> bool {
    let says_so = |message: &str| {
        let line = message.lines().next().unwrap_or_default().replace("\\\\", "").replace("\\\"", "");
        let unquoted = line.split('"').step_by(2).flat_map(str::split_whitespace);
        let is_name =
            |word: &&str| word.trim_matches(['\'', ':', ',', '.']).split('/').any(|part| part == name);
        let words = unquoted.filter(|word| !is_name(word)).collect::<Vec<_>>().join(" ").to_lowercase();
        IMMUTABLE.iter().any(|phrase| words.contains(phrase))
    };
    matches!(status.code, 400 | 403 | 422)
        && match status.details.as_ref().map_or(&[][..], |details| &details.causes) {
            // A webhook need give none.
            [] => says_so(&status.message),
            causes => causes.iter().any(|cause| says_so(&cause.message)),
        }
}

/// The old Service still holds its ports, and the server would refuse a new one for that before validating it.
fn without_held_ports(desired: &Value, live: &Value) -> Value {
    let mut object = desired.clone();
    if desired["apiVersion"] == "v1" && desired["kind"] == "Service" {
        let pointers = |service: &Value| {
            let ports =
                (0..service.items("/spec/ports").len()).map(|at| format!("/spec/ports/{at}/nodePort"));
            ports.chain(["/spec/healthCheckNodePort".to_owned()]).collect::<Vec<_>>()
        };
        let held: Vec<&Value> = pointers(live).iter().filter_map(|pointer| live.pointer(pointer)).collect();
        for pointer in pointers(desired) {
            if let Some(port) = object.pointer_mut(&pointer)
                && held.contains(&&*port)
            {
                *port = Value::Null;
            }
        }
    }
    object
}

#[cfg(test)]
mod tests {
    use serde_json::{from_value, json};

    use super::*;

    fn is_immutable(message: &str, cause: Option<&str>) -> bool {
        let causes: Vec<_> =
            cause.iter().map(|cause| json!({"field": "spec.immutable", "message": cause})).collect();
        let status = from_value(json!({"code": 422, "message": message, "details": {"causes": causes}}));
        is_about_immutable_field(&status.expect("a status"), "immutable-data")
    }

    #[test]
    fn only_the_server_s_own_words_count() {
        let of_cause =
            |cause| is_immutable("Claim \"immutable-data\" is invalid: spec.immutable: ...", Some(cause));
        assert!(of_cause(r#"Invalid value: {"a":"b\"c\\"}: field is immutable"#));
        assert!(of_cause("Invalid value: \"a\": failed rule: self == oldSelf"));
        assert!(!of_cause("Forbidden: field can not be less than status.capacity"));
        assert!(!of_cause("Invalid value: \"immutable\": can only grow\n- immutable: true"));
        assert!(is_immutable(
            "admission webhook \"a\" denied the request: the region cannot be changed",
            None
        ));
        assert!(!is_immutable(
            "admission webhook \"immutable\" denied the request: shop/immutable-data is in use",
            None
        ));
    }
}
