//! What a run makes known: its status and its events.

use std::collections::BTreeMap;
use std::time::{Duration, Instant};

use serde_json::json;

use crate::action::ObjectResult;
use crate::artifact::Artifact;
use crate::cluster::{Address, ApiError, Change, request_failed};
use crate::context::Context;
use crate::duration::go_duration;
use crate::events::{Event, Level};
use crate::failure::{Failure, Reason, Result, Retry};
use crate::flags::Gate;
use crate::kustomization::ConditionStatus::{False, True, Unknown};
use crate::kustomization::ConditionType::{Healthy, Ready, Reconciling, Stalled};
use crate::kustomization::{ConditionStatus, ConditionType, Inventory, Kustomization, Status};

pub(super) struct Report<'a> {
    context: &'a Context,
    address: &'a Address,
    object: &'a Kustomization,
    started: Instant,
    status: Status,
    /// As the cluster has it.
    stored: Status,
    answers_request: bool,
    pub(super) artifact: Option<Artifact>,
    /// Of the build, once there is one.
    pub(super) digest: Option<String>,
}

impl<'a> Report<'a> {
    pub(super) fn new(
        context: &'a Context,
        address: &'a Address,
        object: &'a Kustomization,
        started: Instant,
    ) -> Self {
        let (status, stored) = (object.status.clone(), object.status.clone());
        Self {
            context,
            address,
            object,
            started,
            status,
            stored,
            answers_request: true,
            artifact: None,
            digest: None,
        }
    }

    pub(super) fn revision(&self) -> &str {
        self.artifact.as_ref().map_or("", |artifact| &artifact.revision)
    }

    pub(super) fn inventory(&mut self) -> &mut Inventory {
        self.status.inventory.get_or_insert_default()
    }

    pub(super) async fn begin(&mut self) -> Result<()> {
        let message = format!("Building and applying revision {}", self.revision());
        self.status.last_attempted_revision = self.revision().to_owned();
        self.status.clear(Stalled);
        self.set(Reconciling, True, &Reason::Progressing, &message);
        self.set(Ready, Unknown, &Reason::Progressing, "Reconciliation in progress");
        self.checkpoint().await
    }

    /// Shows why the run is held up. It has not failed yet, so there is no event.
    pub(super) async fn retrying(&mut self, message: &str) -> Result<()> {
        let id = &self.address.id;
        tracing::warn!(namespace = &*id.namespace, name = &*id.name, revision = self.revision(), "{message}");
        self.set(Reconciling, True, &Reason::ProgressingWithRetry, message);
        self.set(Ready, Unknown, &Reason::Progressing, message);
        self.checkpoint().await
    }

    pub(super) async fn begin_health_checks(&mut self, timeout: Duration) -> Result<()> {
        let message = format!(
            "{} for revision {} with a timeout of {}",
            Status::CHECKING_HEALTH,
            self.revision(),
            go_duration(timeout)
        );
        self.set(Reconciling, True, &Reason::Progressing, &message);
        self.set(Healthy, Unknown, &Reason::Progressing, &message);
        self.checkpoint().await
    }

    /// Only news becomes an event: a recovery, or the first pass of a revision that changed something.
    pub(super) async fn healthy(&mut self, took: Duration, has_changes: bool) {
        let message = format!("Health check passed in {}", go_duration(took));
        let before = &self.object.status;
        if !before.holds(Healthy) || (has_changes && before.last_applied_revision != self.revision()) {
            self.emit(Level::Info, &Reason::Progressing, &message).await;
        }
        self.set(Healthy, True, &Reason::Succeeded, &message);
    }

    pub(super) fn no_health_checks(&mut self) {
        self.status.clear(Healthy);
    }

    /// One event with a line for each change, if there is any.
    pub(super) async fn changes(&self, results: &[ObjectResult]) {
        let lines: Vec<String> =
            results.iter().filter(|it| it.is_change()).map(ObjectResult::to_string).collect();
        if !lines.is_empty() {
            self.emit(Level::Info, &Reason::Progressing, &lines.join("\n")).await;
        }
    }

    pub(super) async fn succeed(&mut self, interval: Duration) -> Result<(), ApiError> {
        let reason = Reason::ReconciliationSucceeded;
        self.set(Ready, True, &reason, &format!("Applied revision: {}", self.revision()));
        self.status.clear(Reconciling);
        self.status.observed_generation = self.object.metadata.generation;
        self.status.last_applied_revision = self.revision().to_owned();
        self.status.last_applied_origin_revision =
            self.revisions().remove("originRevision").unwrap_or_default();
        self.close(&reason);

        let took = go_duration(self.started.elapsed());
        let message = &format!("Reconciliation finished in {took}, next run in {}", go_duration(interval));
        let mut metadata = self.revisions();
        metadata.insert("commit_status".into(), "update".into());
        if !self.context.flags.has(Gate::DisableCommitStatusEvent) {
            self.context
                .events
                .emit(self.object, Event { level: Level::Info, reason: &reason, message, metadata })
                .await;
        }
        self.store().await
    }

    /// Suspending makes a new generation, and those who wait for this one must still find it Ready.
    pub(super) async fn suspended(&mut self) -> Result<(), ApiError> {
        if self.status.holds(Ready) {
            self.status.observed_generation = self.object.metadata.generation;
        }
        self.answer_request();
        self.store().await
    }

    pub(super) async fn fail(&mut self, failure: &Failure) -> Result<(), ApiError> {
        let Failure { reason, retry, message } = failure;
        self.set(Ready, False, reason, message);
        if *retry == Retry::Stalled {
            self.status.clear(Reconciling);
            self.set(Stalled, True, reason, message);
        } else {
            self.status.clear(Stalled);
            self.set(Reconciling, True, &Reason::ProgressingWithRetry, message);
        }
        match reason {
            Reason::HealthCheckFailed | Reason::HealthCheckCanceled => {
                self.set(Healthy, False, reason, message)
            }
            Reason::InvalidCELExpression => self.status.observed_generation = self.object.metadata.generation,
            _ => {}
        }
        self.close(reason);
        if *retry != Retry::Waiting && *reason != Reason::HealthCheckCanceled {
            self.emit(Level::Error, reason, message).await;
        } else if self.status != self.stored {
            self.emit(Level::Info, reason, message).await;
        }
        self.store().await
    }

    pub(super) async fn emit(&self, level: Level, reason: &Reason, message: &str) {
        self.context
            .events
            .emit(self.object, Event { level, reason, message, metadata: self.revisions() })
            .await;
    }

    /// For a run that was superseded: the next one answers `flux reconcile`, which would take this for the verdict.
    pub(super) fn leave_request_open(&mut self) {
        self.answers_request = false;
    }

    /// Stores the status in the middle of a run.
    pub(super) async fn checkpoint(&mut self) -> Result<()> {
        if !self.context.is_ours(&self.address.id) {
            return Err(Reason::ReconciliationFailed.with_message("it has left this shard"));
        }
        self.store().await.map_err(request_failed(Reason::ReconciliationFailed, "cannot update the status"))
    }

    fn answer_request(&mut self) {
        if self.answers_request
            && let Some(requested_at) = self.object.requested_at()
        {
            self.status.last_handled_reconcile_at = Some(requested_at.clone());
        }
    }

    fn close(&mut self, outcome: &Reason) {
        self.answer_request();
        if let Some(digest) = &self.digest {
            self.status.record(digest, self.started.elapsed(), outcome, self.revisions());
        }
    }

    /// Writes nothing if nothing has changed, or two that depend on each other would wake each other for ever.
    async fn store(&mut self) -> Result<(), ApiError> {
        if self.status != self.stored {
            let patch = json!([
                // It may have been deleted and made again.
                {"op": "test", "path": "/metadata/uid", "value": self.object.metadata.uid},
                {"op": "add", "path": "/status", "value": self.status},
            ]);
            self.context
                .cluster
                .patch_kustomization(self.address, "/status", Change::Operations(&patch))
                .await?;
            self.stored = self.status.clone();
        }
        Ok(())
    }

    fn set(&mut self, kind: ConditionType, status: ConditionStatus, reason: &Reason, message: &str) {
        self.status.set((kind, status), reason, message, self.object.metadata.generation.unwrap_or_default());
    }

    fn revisions(&self) -> BTreeMap<String, String> {
        let origin = self.artifact.as_ref().map_or("", Artifact::origin_revision);
        let known = [("revision", self.revision()), ("originRevision", origin)].into_iter();
        known.filter(|(_, value)| !value.is_empty()).map(|(key, value)| (key.into(), value.into())).collect()
    }
}
