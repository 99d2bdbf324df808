//! One run of one Kustomization.

mod build;
mod cycle;
mod dependencies;
mod finalizer;
mod handover;
mod health;
mod inputs;
mod keys;
mod mentions;
mod report;
mod source;
mod steps;
mod vault_login;

use std::panic::AssertUnwindSafe;
use std::sync::Arc;
use std::time::{Duration, Instant};

use futures::FutureExt;
use krustomize_flux::{DeletionPolicy, Spec};
use kube::runtime::controller::Action;
use tokio_util::sync::CancellationToken;

use crate::cluster::{Address, ApiError};
use crate::context::Context;
use crate::failure::{Reason, Result, Retry};
use crate::kustomization::{Intervals, Kustomization};
use crate::metrics::{ActiveRun, RunResult};
use crate::triggers::{Key, id_of};
use crate::workers::Worker;
use report::Report;

/// A shorter interval would only keep the API server busy.
const SHORTEST_INTERVAL: Duration = Duration::from_secs(1);

struct Run<'a> {
    context: &'a Context,
    key: &'a Key,
    object: &'a Kustomization,
    address: &'a Address,
    spec: &'a Spec,
    intervals: Intervals,
    report: Report<'a>,
    worker: &'a Worker<'a>,
    /// Cancelled once another run is queued.
    superseded: CancellationToken,
}

pub(crate) async fn reconcile(context: Arc<Context>, key: Key) -> Action {
    let (worker, mut active) = context.metrics.runs.admit(context.workers.acquire()).await;
    let Some(worker) = worker else { return Action::await_change() };
    let is_ours = || context.is_ours(&id_of(&key));
    let next = tokio::select! {
        next = async { if is_ours() { run(&context, &key, &worker, &mut active).await } else { Ok(None) } } => next,
        never = worker.step_aside_when_slow() => match never {},
    };
    match next {
        _ if !is_ours() => {
            context.forget(&key);
            Action::await_change()
        }
        Ok(None | Some(Duration::ZERO)) => Action::await_change(),
        Ok(Some(delay)) => Action::requeue(delay),
        Err(error) => {
            active.result = RunResult::Failed;
            tracing::error!(namespace = key.namespace, name = key.name, "cannot read or update it: {error}");
            Action::requeue(context.back_off(&key))
        }
    }
}

/// Returns the time to the next run, if one is to come of itself.
async fn run(
    context: &Context,
    key: &Key,
    worker: &Worker<'_>,
    active: &mut ActiveRun<'_>,
) -> Result<Option<Duration>, ApiError> {
    let (started, superseded) = (Instant::now(), context.triggers.begin(key));
    let address = &Address::of::<Kustomization>(id_of(key))?;
    // The watch may be behind our own last write, and an old inventory would orphan what is new.
    let Some(object) = &context.cluster.get::<Kustomization>(address).await? else { return Ok(None) };
    let is_deleted = object.metadata.deletion_timestamp.is_some();
    match (is_deleted, finalizer::is_on(object)) {
        (true, false) => return Ok(None),
        (false, false) => finalizer::set(&context.cluster, address, object, true).await?,
        (_, true) => {}
    }
    let mut report = Report::new(context, address, object, started);
    let spec = &object.spec();
    let intervals = match check_spec(spec) {
        Ok(_) if spec.suspend && !is_deleted => return report.suspended().await.map(|()| None),
        Ok(intervals) => intervals,
        Err(failure) => {
            active.result = RunResult::Failed;
            return report.fail(&failure).await.map(|()| None);
        }
    };
    tracing::info!(namespace = key.namespace, name = key.name, "Reconciliation started");
    let mut run = Run { context, key, object, address, spec, intervals, report, worker, superseded };
    let work = async { if is_deleted { run.finalize().await } else { run.attempt().await } };
    let crashed = |_| {
        Err(Reason::ReconciliationFailed
            .with_message("the run failed because of a bug in the controller; see its log"))
    };
    let outcome = AssertUnwindSafe(work).catch_unwind().await.unwrap_or_else(crashed);
    if (outcome.is_ok() && is_deleted) || !context.is_ours(&address.id) {
        return Ok(None);
    }
    active.result = RunResult::of(&outcome);
    context.metrics.time_run(&address.id, started.elapsed());
    run.conclude(outcome).await
}

/// Checks what even a deletion needs of `spec`. The rest is checked by the build.
fn check_spec(spec: &Spec) -> Result<Intervals> {
    let invalid = |why| Reason::ReconciliationFailed.about("cannot read the spec", why).stalled();
    if let DeletionPolicy::Unknown(policy) = &spec.deletion_policy {
        return Err(invalid(format!("unknown `deletionPolicy` `{policy}`")));
    }
    Intervals::of(spec).map_err(invalid)
}

impl Run<'_> {
    async fn conclude(mut self, outcome: Result<()>) -> Result<Option<Duration>, ApiError> {
        if outcome.is_err() && self.superseded.is_cancelled() {
            self.report.leave_request_open();
        }
        match &outcome {
            Ok(()) => self.report.succeed(self.intervals.interval).await?,
            // It was cut short, and the next leader will finish it.
            Err(_) if self.context.shutdown.is_cancelled() => return Ok(None),
            Err(failure) => self.report.fail(failure).await?,
        }
        let retry = outcome.err().map(|failure| failure.retry);
        if retry != Some(Retry::Soon) {
            self.context.with_run_state(self.key, |state| state.delay = Duration::ZERO);
        }
        let timer = |interval: Duration| (!interval.is_zero()).then(|| interval.max(SHORTEST_INTERVAL));
        Ok(match retry {
            None => timer(self.jittered(self.intervals.interval)).into_iter().chain(self.next_look()).min(),
            Some(Retry::AtInterval) => timer(self.intervals.retry_interval),
            Some(Retry::Waiting) => {
                timer(self.context.flags.requeue_dependency).into_iter().chain(self.next_look()).min()
            }
            Some(Retry::Soon) => timer(self.intervals.retry_interval)
                .into_iter()
                .chain([self.context.back_off(self.key)])
                .min(),
            Some(Retry::Stalled) => None,
        })
    }

    /// Spreads out the runs of Kustomizations that were made together.
    fn jittered(&self, interval: Duration) -> Duration {
        let share = f64::from(self.context.flags.interval_jitter_percentage) / 100.0;
        interval.mul_f64(1.0 + share * (2.0 * fastrand::f64() - 1.0))
    }
}
