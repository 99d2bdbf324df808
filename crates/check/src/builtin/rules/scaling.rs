//! How many pods run, and how much they may take.

use super::container::{quantity, resource_name};
use super::workload::at_most_all;
use crate::fault::Faults;
use crate::field::Field;

/// The field that each `type` of metric needs.
const METRICS: [(&str, &str); 5] = [
    ("Object", "object"),
    ("Pods", "pods"),
    ("Resource", "resource"),
    ("ContainerResource", "containerResource"),
    ("External", "external"),
];

/// What a quota can limit, apart from resources that have a domain.
const QUOTAS: [&str; 21] = [
    "cpu",
    "memory",
    "storage",
    "ephemeral-storage",
    "requests.cpu",
    "requests.memory",
    "requests.storage",
    "requests.ephemeral-storage",
    "limits.cpu",
    "limits.memory",
    "limits.ephemeral-storage",
    "pods",
    "resourcequotas",
    "services",
    "services.nodeports",
    "services.loadbalancers",
    "replicationcontrollers",
    "secrets",
    "configmaps",
    "persistentvolumeclaims",
    "requests.hugepages",
];

pub(super) fn autoscaler<'n>(spec: Field<'n>, faults: &mut Faults<'n>) {
    let (least, most) = (spec.get("minReplicas"), spec.get("maxReplicas"));
    if least.number().zip(most.number()).is_some_and(|(least, most)| least > most) {
        faults.conflict(most, "is below `minReplicas`");
    }
    // With a feature gate, these metrics can wake a workload that has no pod.
    if !spec.get("metrics").each("type").any(|kind| kind.is("Object") || kind.is("External")) {
        faults.range(least, 1.0, f64::INFINITY);
    }
}

pub(super) fn metric<'n>(metric: Field<'n>, faults: &mut Faults<'n>) {
    faults.at_most_one(metric, &METRICS.map(|(_, key)| key));
    let Some((_, key)) = METRICS.into_iter().find(|(name, _)| metric.get("type").is(name)) else { return };
    faults.require(metric, key);
    let target = metric.at(&[key, "target"]);
    if !target.is_set() {
        return;
    }
    faults.choice(target.get("type"), &["Utilization", "Value", "AverageValue"]);
    match key {
        "resource" | "containerResource" => {
            faults.exactly_one(target, &["averageUtilization", "averageValue"])
        }
        "external" => faults.exactly_one(target, &["value", "averageValue"]),
        "object" if target.get("value").is_set() => {}
        _ => faults.require(target, "averageValue"),
    }
}

pub(super) fn budget<'n>(spec: Field<'n>, faults: &mut Faults<'n>) {
    faults.at_most_one(spec, &["minAvailable", "maxUnavailable"]);
    at_most_all(spec.get("minAvailable"), faults);
    at_most_all(spec.get("maxUnavailable"), faults);
}

pub(super) fn quota<'n>(spec: Field<'n>, faults: &mut Faults<'n>) {
    for amount in spec.get("hard").entries() {
        resource_name(amount, &QUOTAS, faults);
    }
}

pub(super) fn limit_range<'n>(item: Field<'n>, faults: &mut Faults<'n>) {
    if item.get("type").text().is_some_and(|name| !name.contains('/')) {
        faults.choice(item.get("type"), &["Pod", "Container", "PersistentVolumeClaim"]);
    }
    let rising = ["min", "defaultRequest", "default", "max"].map(|key| item.get(key));
    for (at, lower) in rising.into_iter().enumerate() {
        for amount in lower.entries() {
            let is_exceeded = |upper: &&Field| {
                quantity(amount)
                    .zip(quantity(upper.get(amount.key)))
                    .is_some_and(|(lower, upper)| lower > upper)
            };
            if let Some(upper) = rising[at + 1..].iter().find(is_exceeded) {
                faults.conflict(amount, format!("is larger in `{}` than in `{}`", lower.key, upper.key));
            }
        }
    }
}
