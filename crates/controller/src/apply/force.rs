//! Decides whether an object may be deleted and made again.

use kube::core::Status;
use serde_json::Value;

use crate::cluster::{Address, ApiError, Cluster, Effect};
use crate::json::Fields;

/// How Kubernetes and common webhooks say that a field is immutable. There is no code for it.
const IMMUTABLE: [&str; 8] = [
    "immutable",
    "may not change",
    "may not be changed",
    "cannot change",
    "cannot be changed",
    "can not be changed",
    "cannot be updated",
    "updates to ",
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
    if !is_about_immutable_field(update) {
        return Err(refusal);
    }
    // The server validates and admits a new object before it finds that the name is taken.
    match cluster.create(address, &without_held_ports(desired, live), Effect::DryRun).await {
        Err(ApiError::Refused(create)) if create.is_already_exists() => Ok(()),
        other => other.map(drop),
    }
}

fn is_about_immutable_field(status: &Status) -> bool {
    let message = status.message.to_lowercase();
    matches!(status.code, 400 | 403 | 422) && IMMUTABLE.iter().any(|words| message.contains(words))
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
            object.pointer_mut(&pointer).filter(|port| held.contains(&&**port)).map(Value::take);
        }
    }
    object
}
