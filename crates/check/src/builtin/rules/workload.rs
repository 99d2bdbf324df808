//! What runs pods.

use super::{meta, pod};
use crate::fault::Faults;
use crate::field::Field;

pub(super) fn bare_pod<'n>(object: Field<'n>, faults: &mut Faults<'n>) {
    pod::mounts(object.get("spec"), object.get("volumeClaimTemplates"), faults);
}

/// Also the rules that all long-running workloads share.
pub(super) fn replica_set<'n>(spec: Field<'n>, faults: &mut Faults<'n>) {
    let pod = spec.at(&["template", "spec"]);
    meta::selects_template(spec, faults);
    pod::mounts(pod, spec.get("volumeClaimTemplates"), faults);
    faults.choice(pod.get("restartPolicy"), &["Always"]);
    faults.forbid(pod.get("activeDeadlineSeconds"), "for pods that keep running");
}

pub(super) fn deployment<'n>(spec: Field<'n>, faults: &mut Faults<'n>) {
    replica_set(spec, faults);
    let (strategy, rolling) = (spec.get("strategy"), spec.at(&["strategy", "rollingUpdate"]));
    if strategy.get("type").is("Recreate") && rolling.is_set() {
        faults.conflict(rolling, "cannot be set when `type` is `Recreate`");
    } else if is_zero(rolling.get("maxSurge")) && is_zero(rolling.get("maxUnavailable")) {
        faults.conflict(rolling.get("maxUnavailable"), "cannot be 0 when `maxSurge` is 0");
    }
    at_most_all(rolling.get("maxUnavailable"), faults);
    let (deadline, ready) = (spec.get("progressDeadlineSeconds"), spec.get("minReadySeconds"));
    let limit = if deadline.is_set() { deadline.number() } else { Some(600.0) };
    if ready.number().zip(limit).is_some_and(|(ready, limit)| ready >= limit) {
        faults.conflict(ready, "must be below `progressDeadlineSeconds`, which is 600 unless it is set");
    }
}

pub(super) fn daemon_set<'n>(spec: Field<'n>, faults: &mut Faults<'n>) {
    replica_set(spec, faults);
    if spec.at(&["updateStrategy", "type"]).text_or("RollingUpdate") != Some("RollingUpdate") {
        return;
    }
    let rolling = spec.at(&["updateStrategy", "rollingUpdate"]);
    let (surge, unavailable) = (rolling.get("maxSurge"), rolling.get("maxUnavailable"));
    at_most_all(surge, faults);
    at_most_all(unavailable, faults);
    if rolling.is_known() && (!surge.is_set() || is_zero(surge)) == is_zero(unavailable) {
        faults.conflict(
            rolling,
            "must have 0 in just one of `maxSurge` and `maxUnavailable`, which default to 0 and 1",
        );
    }
}

pub(super) fn stateful_set<'n>(spec: Field<'n>, faults: &mut Faults<'n>) {
    replica_set(spec, faults);
    faults.choice(spec.get("podManagementPolicy"), &["OrderedReady", "Parallel"]);
    let strategy = spec.get("updateStrategy");
    faults.choice(strategy.get("type"), &["RollingUpdate", "OnDelete"]);
    if strategy.get("type").is("OnDelete") && strategy.get("rollingUpdate").is_set() {
        faults.conflict(strategy.get("rollingUpdate"), "cannot be set when `type` is `OnDelete`");
    }
}

pub(super) fn job<'n>(spec: Field<'n>, faults: &mut Faults<'n>) {
    let pod = spec.at(&["template", "spec"]);
    pod::mounts(pod, spec.get("volumeClaimTemplates"), faults);
    // The default of a pod, `Always`, is not allowed here.
    faults.require(pod, "restartPolicy");
    let policies: &[&str] =
        if spec.get("podFailurePolicy").is_set() { &["Never"] } else { &["OnFailure", "Never"] };
    faults.choice(pod.get("restartPolicy"), policies);
    if spec.get("manualSelector").is("true") {
        meta::selects_template(spec, faults);
    }
    match spec.get("completionMode").text_or("NonIndexed") {
        Some("Indexed") if spec.get("parallelism").is_set() => faults.require(spec, "completions"),
        Some("NonIndexed") => {
            for key in ["backoffLimitPerIndex", "maxFailedIndexes", "successPolicy"] {
                faults.forbid(spec.get(key), "unless `completionMode` is `Indexed`");
            }
        }
        _ => {}
    }
}

fn is_zero(amount: Field) -> bool {
    amount.text().is_some_and(|text| text.trim_end_matches('%').parse() == Ok(0))
}

pub(super) fn at_most_all<'n>(amount: Field<'n>, faults: &mut Faults<'n>) {
    let percent = amount.text().and_then(|text| text.strip_suffix('%')?.parse::<u64>().ok());
    if percent.is_some_and(|percent| percent > 100) {
        faults.invalid(amount, "cannot be above 100%");
    }
}
