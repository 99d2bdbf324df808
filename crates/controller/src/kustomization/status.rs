//! A Kustomization's status, as Flux writes and reads it.

use std::collections::BTreeMap;
use std::time::Duration;

use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

use super::Inventory;
use crate::duration::go_duration;
use crate::failure::Reason;
use crate::text::{now, truncated};

const HISTORY_LENGTH: usize = 5;

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub(crate) struct Status {
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(crate) observed_generation: Option<i64>,
    conditions: Vec<Condition>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(crate) inventory: Option<Inventory>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub(crate) history: Vec<Snapshot>,
    #[serde(skip_serializing_if = "String::is_empty")]
    pub(crate) last_attempted_revision: String,
    #[serde(skip_serializing_if = "String::is_empty")]
    pub(crate) last_applied_revision: String,
    #[serde(skip_serializing_if = "String::is_empty")]
    pub(crate) last_applied_origin_revision: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(crate) last_handled_reconcile_at: Option<String>,
    /// What another release of Flux wrote, which must be there on going back.
    #[serde(flatten)]
    other: Map<String, Value>,
}

/// In the order in which Flux lists them.
#[derive(Clone, Copy, Debug)]
pub(crate) enum ConditionType {
    Stalled,
    Reconciling,
    Ready,
    Healthy,
}

#[derive(Clone, Copy, Debug)]
pub(crate) enum ConditionStatus {
    True,
    False,
    Unknown,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Condition {
    #[serde(rename = "type")]
    kind: String,
    status: String,
    reason: String,
    message: String,
    observed_generation: i64,
    last_transition_time: String,
}

/// The runs that built one set of objects.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub(crate) struct Snapshot {
    digest: String,
    first_reconciled: String,
    last_reconciled: String,
    last_reconciled_duration: String,
    last_reconciled_status: String,
    total_reconciliations: i64,
    metadata: BTreeMap<String, String>,
}

impl Status {
    /// How the message of `Reconciling` starts once the apply is done, in Flux too.
    pub(crate) const CHECKING_HEALTH: &str = "Running health checks";

    pub(crate) fn holds(&self, kind: ConditionType) -> bool {
        let kind = format!("{kind:?}");
        self.conditions.iter().any(|condition| condition.kind == kind && condition.status == "True")
    }

    /// Whether the last run of this generation has got as far as pruning or the health checks.
    pub(crate) fn is_past_apply(&self, generation: Option<i64>) -> bool {
        let later = [Reason::PruneFailed, Reason::HealthCheckFailed, Reason::HealthCheckCanceled]
            .map(|it| it.to_string());
        self.conditions.iter().filter(|it| Some(it.observed_generation) == generation).any(|it| {
            match &*it.kind {
                "Ready" => later.contains(&it.reason),
                "Reconciling" => it.message.starts_with(Self::CHECKING_HEALTH),
                _ => false,
            }
        })
    }

    /// Changes with each run that builds.
    pub(crate) fn last_run(&self) -> String {
        self.history
            .first()
            .map(|run| format!("{} {}", run.digest, run.total_reconciliations))
            .unwrap_or_default()
    }

    pub(crate) fn has_seen(&self, revision: &str) -> bool {
        let mut earlier = self.history.iter().filter_map(|run| run.metadata.get("revision"));
        !revision.is_empty()
            && (self.last_applied_revision == revision || earlier.any(|seen| seen == revision))
    }

    pub(crate) fn set(
        &mut self,
        (kind, status): (ConditionType, ConditionStatus),
        reason: &Reason,
        message: &str,
        generation: i64,
    ) {
        let old = self.remove(kind);
        let status = format!("{status:?}");
        let since = old.filter(|old| old.status == status).map_or_else(now, |old| old.last_transition_time);
        self.conditions.push(Condition {
            kind: format!("{kind:?}"),
            status,
            reason: reason.to_string(),
            message: truncated(message),
            observed_generation: generation,
            last_transition_time: since,
        });
        let first = ["Stalled", "Reconciling", "Ready"];
        self.conditions
            .sort_by_key(|one| first.iter().position(|kind| *kind == one.kind).unwrap_or(first.len()));
    }

    pub(crate) fn clear(&mut self, kind: ConditionType) {
        self.remove(kind);
    }

    fn remove(&mut self, kind: ConditionType) -> Option<Condition> {
        let kind = format!("{kind:?}");
        let at = self.conditions.iter().position(|condition| condition.kind == kind)?;
        Some(self.conditions.remove(at))
    }

    /// Puts a run at the head of the history.
    pub(crate) fn record(
        &mut self,
        digest: &str,
        took: Duration,
        outcome: &Reason,
        metadata: BTreeMap<String, String>,
    ) {
        let known = self.history.iter().position(|snapshot| snapshot.digest == digest);
        let earlier = known.map(|at| self.history.remove(at));
        let snapshot = Snapshot {
            digest: digest.to_owned(),
            total_reconciliations: earlier
                .as_ref()
                .map_or(1, |old| old.total_reconciliations.saturating_add(1)),
            first_reconciled: earlier.map_or_else(now, |old| old.first_reconciled),
            last_reconciled: now(),
            last_reconciled_duration: go_duration(took),
            last_reconciled_status: outcome.to_string(),
            metadata,
        };
        self.history.insert(0, snapshot);
        self.history.truncate(HISTORY_LENGTH);
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn a_status_is_written_back_whole() {
        let stored = json!({
            "observedGeneration": 3,
            "conditions": [{"type": "Ready", "status": "True", "reason": "ReconciliationSucceeded",
                "message": "Applied revision: a", "observedGeneration": 3, "lastTransitionTime": "2026-01-01T00:00:00Z"}],
            "inventory": {"entries": [{"id": "default_web__Service", "v": "v1"}]},
            "lastAppliedRevision": "a",
            "ofAnotherRelease": {"kept": true},
        });
        let status = Status::deserialize(&stored).expect("a status");
        assert_eq!(json!(status), stored);
    }

    #[test]
    fn a_condition_keeps_its_time_until_its_status_changes() {
        let old = json!({"conditions": [{"type": "Ready", "status": "False", "lastTransitionTime": "then"}]});
        let mut status = Status::deserialize(&old).expect("a status");
        status.set((ConditionType::Ready, ConditionStatus::False), &Reason::BuildFailed, "again", 1);
        assert_eq!(status.conditions[0].last_transition_time, "then");
        status.set(
            (ConditionType::Ready, ConditionStatus::True),
            &Reason::ReconciliationSucceeded,
            "done",
            1,
        );
        assert_ne!(status.conditions[0].last_transition_time, "then");
    }

    #[test]
    fn the_history_keeps_the_five_latest_digests() {
        let mut status = Status::default();
        for digest in ["a", "b", "c", "d", "e", "b", "f"] {
            status.record(digest, Duration::ZERO, &Reason::ReconciliationSucceeded, BTreeMap::new());
        }
        let kept: Vec<_> =
            status.history.iter().map(|one| (&*one.digest, one.total_reconciliations)).collect();
        assert_eq!(kept, [("f", 1), ("b", 2), ("e", 1), ("d", 1), ("c", 1)]);
    }
}
