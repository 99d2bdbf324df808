//! Server-side apply, in stages.

mod body;
mod commit;
mod drift;
mod force;
mod managers;
mod normalise;
mod order;
mod ownership;
mod plan;
pub(crate) mod prune;
mod refusal;

use std::collections::HashSet;
use std::sync::OnceLock;
use std::time::Duration;

use futures::{StreamExt, TryStreamExt, stream};
use serde_json::Value;
use tokio::sync::{Mutex, MutexGuard};
use tokio_util::sync::CancellationToken;

use crate::action::ObjectResult;
use crate::cluster::{ApiError, Cluster, few_at_a_time};
use crate::desired::Desired;
use crate::failure::{Failure, Reason, Result};
use crate::flags::Flags;
use crate::health::{HealthRules, Wait};
use crate::id::ObjectId;
use crate::json::Fields;
use crate::kustomization::Entry;
use order::Stage;
use plan::{Plan, Step};

/// For definitions and classes to become ready, or a forced object to go. These waits hold a worker, so
/// they do not follow `spec.timeout`.
const LONGEST_WAIT: Duration = Duration::from_secs(60);

/// An established CRD takes a moment more to reach discovery, and every API server.
const CRD_DELAYS: [Duration; 3] =
    [Duration::from_millis(250), Duration::from_secs(1), Duration::from_secs(2)];

const LARGE_BYTES: usize = 200_000;

/// Records what an apply does, whether or not it succeeds.
pub(crate) trait Recorder {
    /// Stores `entries` in the inventory before they are created, so that no crash can orphan them.
    async fn announce(&mut self, entries: Vec<Entry>) -> Result<()>;

    fn record(&mut self, result: ObjectResult);

    fn warn(&mut self, warning: Warning);
}

/// What is wrong with an object that was accepted.
pub(crate) struct Warning {
    pub(crate) id: ObjectId,
    pub(crate) message: String,
}

pub(crate) struct Applier<'a> {
    pub(crate) cluster: &'a Cluster,
    pub(crate) flags: &'a Flags,
    pub(crate) force: bool,
    /// Ends the dry runs. What a stage has begun to write, it finishes.
    pub(crate) withdrawn: CancellationToken,
    /// They say when a definition or a class is ready, whether or not the run has health checks.
    pub(crate) rules: &'a HealthRules,
    /// Held while a large object is in flight.
    pub(crate) large: Mutex<()>,
}

/// For `map_err` on a request that has sent the manifest of `desired`.
fn failed<'d>(
    desired: &'d Desired,
    id: &'d ObjectId,
    doing: &'d str,
) -> impl FnOnce(ApiError) -> Failure + 'd {
    move |error| {
        let cause = match (&error, &desired.with_secrets) {
            (ApiError::Refused(status), Some(object)) => refusal::describe(status, object),
            _ => error.to_string(),
        };
        Reason::ReconciliationFailed.about(format!("{id} {doing} failed"), cause).retrying(error.retry())
    }
}

impl Applier<'_> {
    pub(crate) async fn apply(&self, objects: &[Desired], recorder: &mut impl Recorder) -> Result<()> {
        let stage = |object: &Desired| Stage::of(&object.id, &self.flags.custom_apply_stage_kinds);
        let mut sorted: Vec<&Desired> = objects.iter().collect();
        sorted.sort_by_key(|object| (stage(object), order::key(&object.id)));
        let mut has_new_crds = false;
        for objects in sorted.chunk_by(|one, other| stage(one) == stage(other)) {
            let plans = self.plan_with_retries(objects, if has_new_crds { &CRD_DELAYS } else { &[] });
            let plans = self.withdrawn.run_until_cancelled(plans).await.ok_or_else(Failure::superseded)??;
            self.commit_stage(&plans, recorder).await?;
            has_new_crds |= plans.iter().any(|plan| order::is_crd(plan.id()) && plan.step.writes());
            if objects.iter().all(|object| stage(object).is_awaited()) {
                self.await_stage(&plans).await?;
            }
        }
        Ok(())
    }

    async fn plan_with_retries<'d>(
        &self,
        objects: &[&'d Desired],
        delays: &[Duration],
    ) -> Result<Vec<Plan<'d>>> {
        for delay in delays {
            match self.plan_stage(objects).await {
                Ok(plans) => return Ok(plans),
                Err(_) => tokio::time::sleep(*delay).await,
            }
        }
        self.plan_stage(objects).await
    }

    /// Dry-runs a whole stage.
    async fn plan_stage<'d>(&self, objects: &[&'d Desired]) -> Result<Vec<Plan<'d>>> {
        let plans: Vec<_> = objects.iter().map(|object| self.plan(object)).collect();
        let plans: Vec<Plan> =
            stream::iter(plans).buffered(self.flags.concurrent_ssa.get()).try_collect().await?;
        let mut seen = HashSet::new();
        match plans.iter().find(|plan| !seen.insert(plan.id())) {
            Some(twice) => {
                Err(Reason::ReconciliationFailed
                    .with_message(format!("{} is in the build twice", twice.id())))
            }
            None => Ok(plans),
        }
    }

    async fn commit_stage(&self, plans: &[Plan<'_>], recorder: &mut impl Recorder) -> Result<()> {
        for warning in plans.iter().flat_map(Plan::warnings) {
            recorder.warn(warning);
        }
        let new = plans.iter().filter(|plan| plan.is_new_to_us());
        recorder.announce(new.map(|plan| Entry::new(plan.id(), &plan.desired.version)).collect()).await?;
        for kind in plans.chunk_by(|one, other| order::same_kind(one.id(), other.id())) {
            // After a failure no more start, but those under way finish: one may be between a delete and a create.
            let failure = OnceLock::new();
            let commit = async |plan| match failure.get() {
                None => self.commit(plan).await.map_err(|error| failure.set(error)).ok(),
                Some(_) => None,
            };
            let results = few_at_a_time(self.flags, kind.iter().map(commit).collect()).await;
            for result in results.into_iter().flatten() {
                recorder.record(result);
            }
            if let Some(failure) = failure.into_inner() {
                return Err(failure);
            }
        }
        Ok(())
    }

    /// Parsed, a CRD takes twenty times its size, and is there three times over. So large objects take turns.
    async fn turn(&self, desired: &Desired) -> Option<MutexGuard<'_, ()>> {
        if desired.json().len() > LARGE_BYTES { Some(self.large.lock().await) } else { None }
    }

    fn takeover(&self, body: &Value, live: &Value) -> Option<Value> {
        let merges = body.is_marked("ssa", "Merge") || live.is_marked("ssa", "Merge");
        if merges { None } else { managers::takeover(body, live, &self.flags.override_manager) }
    }

    async fn await_stage(&self, plans: &[Plan<'_>]) -> Result<()> {
        let has_rule = |plan: &Plan| self.rules.covers(plan.id()) && !matches!(plan.step, Step::Skip(_));
        let unsettled = plans.iter().filter(|plan| !plan.is_settled || has_rule(plan));
        let objects: Vec<_> = unsettled.map(|plan| plan.id().clone()).collect();
        let wait = Wait::new(self.cluster, self.flags, LONGEST_WAIT);
        wait.until_healthy(&objects, self.rules)
            .await
            .map_err(|unhealthy| Reason::ReconciliationFailed.about("", unhealthy))
    }
}
