//! The runs of all Kustomizations together, as controller-runtime and its work queue count them.

use std::sync::Mutex;
use std::sync::atomic::AtomicU64;
use std::time::Instant;

use prometheus_client::metrics::counter::Counter;
use prometheus_client::metrics::family::Family;
use prometheus_client::metrics::gauge::Gauge;
use prometheus_client::metrics::histogram::{Histogram, exponential_buckets};
use prometheus_client::registry::Registry;

use crate::failure::{Reason, Result, Retry};
use crate::lock;

/// What Flux calls its controller and its queue.
const NAME: &str = "kustomization";

/// How a run ended.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum RunResult {
    /// It is suspended or gone.
    Done,
    /// It succeeded, or waits for something, and will run again.
    Requeued,
    Failed,
}

impl RunResult {
    pub(crate) fn of(outcome: &Result<()>) -> Self {
        match outcome {
            Err(failure)
                if failure.retry != Retry::Waiting && failure.reason != Reason::HealthCheckCanceled =>
            {
                Self::Failed
            }
            _ => Self::Requeued,
        }
    }

    fn labels(self) -> [(&'static str, &'static str); 1] {
        let result = match self {
            Self::Done => "success",
            Self::Requeued => "requeue_after",
            Self::Failed => "error",
        };
        [("result", result)]
    }
}

pub(crate) struct Runs {
    /// When each run that is under way got its worker.
    starts: Mutex<Vec<Instant>>,
    results: Family<[(&'static str, &'static str); 1], Counter>,
    errors: Counter,
    run_time: Histogram,
    workers: Gauge,
    active_workers: Gauge,
    adds: Counter,
    retries: Counter,
    depth: Gauge,
    queue_time: Histogram,
    unfinished: Gauge<f64, AtomicU64>,
    longest: Gauge<f64, AtomicU64>,
}

/// A run that is under way. It is counted when this is dropped.
pub(crate) struct ActiveRun<'a> {
    runs: &'a Runs,
    started: Instant,
    pub(crate) result: RunResult,
}

impl Runs {
    pub(super) fn new(registry: &mut Registry, workers: u16) -> Self {
        // From 5 ms to 22 minutes.
        let histogram = || Histogram::new(exponential_buckets(0.005, 2.0, 19));
        let runs = Self {
            starts: Mutex::default(),
            results: Family::default(),
            errors: Counter::default(),
            run_time: histogram(),
            workers: Gauge::default(),
            active_workers: Gauge::default(),
            adds: Counter::default(),
            retries: Counter::default(),
            depth: Gauge::default(),
            queue_time: histogram(),
            unfinished: Gauge::default(),
            longest: Gauge::default(),
        };
        runs.workers.set(workers.into());
        // A rate misses the first count of a series that did not start at zero.
        for result in [RunResult::Done, RunResult::Requeued, RunResult::Failed] {
            runs.results.get_or_create(&result.labels()).inc_by(0);
        }
        runs.register(registry.sub_registry_with_label(("controller".into(), NAME.into())));
        runs
    }

    fn register(&self, registry: &mut Registry) {
        let runtime = registry.sub_registry_with_prefix("controller_runtime");
        runtime.register("reconcile", "Runs, by result", self.results.clone());
        runtime.register("reconcile_errors", "Runs that failed", self.errors.clone());
        runtime.register("reconcile_time_seconds", "How long runs take", self.run_time.clone());
        runtime.register("max_concurrent_reconciles", "The number of workers", self.workers.clone());
        runtime.register("active_workers", "Workers that a run holds", self.active_workers.clone());

        let queue = registry.sub_registry_with_label(("name".into(), NAME.into()));
        let queue = queue.sub_registry_with_prefix("workqueue");
        queue.register("adds", "Runs that came due", self.adds.clone());
        queue.register("retries", "Runs that asked for another", self.retries.clone());
        queue.register("depth", "Runs that wait to start", self.depth.clone());
        queue.register("queue_duration_seconds", "How long runs wait to start", self.queue_time.clone());
        queue.register("work_duration_seconds", "How long runs take", self.run_time.clone());
        queue.register("unfinished_work_seconds", "The ages of all runs under way", self.unfinished.clone());
        queue.register("longest_running_processor_seconds", "The age of the oldest", self.longest.clone());
    }

    /// Counts a run as queued until `worker` is ready, and from then on as under way.
    pub(crate) async fn admit<T>(&self, worker: impl Future<Output = T>) -> (T, ActiveRun<'_>) {
        let queued = Instant::now();
        self.adds.inc();
        self.depth.inc();
        let worker = worker.await;
        self.depth.dec();
        self.queue_time.observe(queued.elapsed().as_secs_f64());
        let started = Instant::now();
        lock(&self.starts).push(started);
        (worker, ActiveRun { runs: self, started, result: RunResult::Done })
    }

    /// Sets the gauges that are worked out only for a scrape.
    pub(super) fn refresh(&self, idle_workers: usize) {
        self.active_workers.set(self.workers.get() - idle_workers as i64);
        let starts = lock(&self.starts);
        let ages = starts.iter().map(|started| started.elapsed().as_secs_f64());
        self.unfinished.set(ages.clone().fold(0.0, |sum, age| sum + age));
        self.longest.set(ages.fold(0.0, f64::max));
    }
}

impl Drop for ActiveRun<'_> {
    fn drop(&mut self) {
        let Self { runs, started, result } = *self;
        let mut starts = lock(&runs.starts);
        if let Some(at) = starts.iter().position(|start| *start == started) {
            starts.swap_remove(at);
        }
        runs.run_time.observe(started.elapsed().as_secs_f64());
        runs.results.get_or_create(&result.labels()).inc();
        runs.errors.inc_by((result == RunResult::Failed).into());
        runs.retries.inc_by((result != RunResult::Done).into());
    }
}
