//! Whether an object is ready, by Kubernetes' conventions for each kind.

use krustomize_core::split_api_version;
use serde_json::Value;

use super::Health;
use crate::json::Fields;

/// A verdict that ends the checks.
type Checked = Result<(), Health>;

pub(crate) fn kstatus(object: &Value) -> Health {
    let (group, _) = split_api_version(object.text("/apiVersion"));
    let by_kind = match (group, object.text("/kind")) {
        ("apps", "Deployment") => deployment,
        ("apps", "StatefulSet") => stateful_set,
        ("apps", "DaemonSet") => daemon_set,
        ("apps", "ReplicaSet") => replica_set,
        // Its outcome counts even while its time to live is removing it.
        ("batch", "Job") => return job(object).err().unwrap_or(Health::Current),
        ("", "Pod") => pod,
        ("", "PersistentVolumeClaim") => claim,
        ("", "Service") => service,
        ("apiextensions.k8s.io", "CustomResourceDefinition") => definition,
        _ => ready_condition,
    };
    let checks = [is_up_to_date, standard_conditions, by_kind];
    checks.iter().find_map(|check| check(object).err()).unwrap_or(Health::Current)
}

/// Its status is about the object as it is now.
pub(super) fn is_up_to_date(object: &Value) -> Checked {
    require(object.pointer("/metadata/deletionTimestamp").is_none(), "it is being deleted")?;
    match (object.number("/status/observedGeneration"), object.number("/metadata/generation")) {
        (Some(observed), Some(generation)) => {
            require(observed == generation, "its controller has not seen the change")
        }
        _ => Ok(()),
    }
}

fn standard_conditions(object: &Value) -> Checked {
    unless(object.condition("Stalled", "True"), Health::Failed)?;
    unless(object.condition("Reconciling", "True"), Health::InProgress)
}

fn ready_condition(object: &Value) -> Checked {
    unless(object.condition("Ready", "False").or(object.condition("Ready", "Unknown")), Health::InProgress)
}

fn deployment(object: &Value) -> Checked {
    let progress =
        |status, reason: &str| object.condition("Progressing", status).filter(|it| it["reason"] == reason);
    unless(progress("False", "ProgressDeadlineExceeded"), Health::Failed)?;
    all_replicas(object, &["updatedReplicas", "availableReplicas", "readyReplicas"])?;
    // The largest deadline means none, and then there is no such condition.
    let has_deadline =
        object.number("/spec/progressDeadlineSeconds").is_some_and(|it| it != i64::from(i32::MAX));
    require(!has_deadline || progress("True", "NewReplicaSetAvailable").is_some(), "it is rolling out")?;
    require(object.condition("Available", "True").is_some(), "it is not available")
}

fn stateful_set(object: &Value) -> Checked {
    if object.text("/spec/updateStrategy/type") == "OnDelete" {
        return Ok(());
    }
    all_replicas(object, &["readyReplicas"])?;
    if let Some(partition) = object.number("/spec/updateStrategy/rollingUpdate/partition") {
        return at_least(object, "updatedReplicas", replicas(object).saturating_sub(partition));
    }
    at_least(object, "currentReplicas", replicas(object))?;
    require(
        object.text("/status/currentRevision") == object.text("/status/updateRevision"),
        "it is rolling out",
    )
}

fn daemon_set(object: &Value) -> Checked {
    require(object.number("/status/observedGeneration").is_some(), "its controller has not seen it")?;
    let wanted = count(object, "desiredNumberScheduled");
    ["currentNumberScheduled", "updatedNumberScheduled", "numberAvailable", "numberReady"]
        .iter()
        .try_for_each(|field| at_least(object, field, wanted))
}

fn replica_set(object: &Value) -> Checked {
    unless(object.condition("ReplicaFailure", "True"), Health::InProgress)?;
    all_replicas(object, &["fullyLabeledReplicas", "availableReplicas", "readyReplicas"])
}

/// Flux waits for the end of a Job, where kstatus is content with its start. A suspended one has no end to wait for.
fn job(object: &Value) -> Checked {
    if object["spec"]["suspend"] == true {
        return Ok(());
    }
    unless(object.condition("Failed", "True"), Health::Failed)?;
    require(object.condition("Complete", "True").is_some(), "it has not completed")
}

fn pod(object: &Value) -> Checked {
    let has_ended = ["Succeeded", "Failed"].contains(&object.text("/status/phase"));
    if has_ended || object.condition("Ready", "True").is_some() {
        return Ok(());
    }
    let mut containers = object.items("/status/containerStatuses").iter();
    match containers.find(|container| container.text("/state/waiting/reason") == "CrashLoopBackOff") {
        Some(container) => {
            Err(Health::Failed(format!("the container `{}` keeps crashing", container.text("/name"))))
        }
        None => require(false, "it is not ready"),
    }
}

fn claim(object: &Value) -> Checked {
    require(object.text("/status/phase") == "Bound", "it is not bound")
}

fn service(object: &Value) -> Checked {
    let is_pending = object.text("/spec/type") == "LoadBalancer" && object.text("/spec/clusterIP").is_empty();
    require(!is_pending, "it has no cluster IP")
}

fn definition(object: &Value) -> Checked {
    unless(object.condition("NamesAccepted", "False"), Health::Failed)?;
    require(object.condition("Established", "True").is_some(), "it is not established")
}

/// It has as many replicas as it should, and each of `fields` counts them all.
fn all_replicas(object: &Value, fields: &[&str]) -> Checked {
    let wanted = replicas(object);
    ["replicas"].iter().chain(fields).try_for_each(|field| at_least(object, field, wanted))?;
    require(count(object, "replicas") <= wanted, "old replicas are terminating")
}

fn replicas(object: &Value) -> i64 {
    object.number("/spec/replicas").unwrap_or(1)
}

fn count(object: &Value, field: &str) -> i64 {
    object["status"][field].as_i64().unwrap_or(0)
}

fn at_least(object: &Value, field: &str, wanted: i64) -> Checked {
    let found = count(object, field);
    require(found >= wanted, &format!("{field}: {found} of {wanted}"))
}

fn require(holds: bool, otherwise: &str) -> Checked {
    if holds { Ok(()) } else { Err(Health::InProgress(otherwise.to_owned())) }
}

/// Only the condition's reason is passed on. Its message is another program's, and may hold what we do not know to be secret.
fn unless(condition: Option<&Value>, verdict: fn(String) -> Health) -> Checked {
    condition.map_or(Ok(()), |it| Err(verdict(it.text("/reason").to_owned())))
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    fn verdict(api_version: &str, kind: &str, spec: Value, status: Value) -> &'static str {
        let object = json!({"apiVersion": api_version, "kind": kind, "metadata": {"generation": 2}, "spec": spec, "status": status});
        kstatus(&object).name()
    }

    fn conditions(kind: &str, status: &str, reason: &str) -> Value {
        json!({"conditions": [{"type": kind, "status": status, "reason": reason}]})
    }

    #[test]
    fn a_deployment_is_current_once_it_has_rolled_out() {
        let done = json!({"observedGeneration": 2, "replicas": 2, "updatedReplicas": 2, "availableReplicas": 2,
            "readyReplicas": 2, "conditions": [{"type": "Available", "status": "True"},
                {"type": "Progressing", "status": "True", "reason": "NewReplicaSetAvailable"}]});
        let of = |status| {
            verdict("apps/v1", "Deployment", json!({"replicas": 2, "progressDeadlineSeconds": 600}), status)
        };
        assert_eq!(of(done.clone()), "Current");
        for (field, value) in
            [("observedGeneration", 1), ("replicas", 3), ("updatedReplicas", 1), ("conditions", 0)]
        {
            let mut status = done.clone();
            status[field] = value.into();
            assert_eq!(of(status), "InProgress", "{field}");
        }
        assert_eq!(of(conditions("Progressing", "False", "ProgressDeadlineExceeded")), "Failed");
    }

    #[test]
    fn a_stateful_set_waits_only_for_its_partition() {
        let spec = json!({"replicas": 3, "updateStrategy": {"rollingUpdate": {"partition": 2}}});
        let of = |updated| {
            let status = json!({"replicas": 3, "readyReplicas": 3, "updatedReplicas": updated});
            verdict("apps/v1", "StatefulSet", spec.clone(), status)
        };
        assert_eq!([of(0), of(1)], ["InProgress", "Current"]);
    }

    #[test]
    fn a_job_is_judged_by_its_outcome_unless_it_is_suspended() {
        assert_eq!(verdict("batch/v1", "Job", json!({"suspend": true}), json!({})), "Current");
        let expiring = json!({"apiVersion": "batch/v1", "kind": "Job", "status": conditions("Failed", "True", ""),
            "metadata": {"deletionTimestamp": "2026-01-01T00:00:00Z"}});
        assert_eq!(kstatus(&expiring).name(), "Failed");
    }

    #[test]
    fn other_kinds_follow_their_conventions() {
        let crashing = json!({"containerStatuses": [{"state": {"waiting": {"reason": "CrashLoopBackOff"}}}]});
        for (api_version, kind, status, expected) in [
            ("batch/v1", "Job", json!({"active": 1}), "InProgress"),
            ("batch/v1", "Job", conditions("Complete", "True", ""), "Current"),
            ("batch/v1", "Job", conditions("Failed", "True", ""), "Failed"),
            ("apps/v1", "DaemonSet", json!({"desiredNumberScheduled": 0}), "InProgress"),
            ("apps/v1", "DaemonSet", json!({"observedGeneration": 2}), "Current"),
            ("v1", "Pod", crashing, "Failed"),
            ("v1", "PersistentVolumeClaim", json!({"phase": "Pending"}), "InProgress"),
            ("v1", "ConfigMap", json!(null), "Current"),
            ("example.com/v1", "Job", conditions("Ready", "False", ""), "InProgress"),
            ("example.com/v1", "Widget", conditions("Reconciling", "True", ""), "InProgress"),
            ("example.com/v1", "Widget", conditions("Stalled", "True", ""), "Failed"),
            ("example.com/v1", "Widget", json!("text"), "Current"),
        ] {
            assert_eq!(verdict(api_version, kind, json!({}), status.clone()), expected, "{kind} {status}");
        }
    }
}
