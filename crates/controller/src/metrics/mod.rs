//! Prometheus metrics, under the names that dashboards for Flux query.

mod process;
mod runs;

use std::time::{Duration, SystemTime};

use http::Method;
use prometheus_client::metrics::counter::Counter;
use prometheus_client::metrics::family::Family;
use prometheus_client::metrics::gauge::Gauge;
use prometheus_client::metrics::histogram::{Histogram, exponential_buckets_range};
use prometheus_client::registry::Registry;

use crate::id::ObjectId;
use process::Process;
use runs::Runs;
pub(crate) use runs::{ActiveRun, RunResult};

type Labels = Vec<(&'static str, String)>;

pub(crate) struct Metrics {
    registry: Registry,
    durations: Family<Labels, Histogram>,
    requests: Family<Labels, Counter>,
    pub(crate) runs: Runs,
    pub(crate) downloads: Counter,
    pub(crate) is_leader: Gauge,
}

impl Metrics {
    pub(crate) fn new(workers: u16) -> Self {
        let histogram: fn() -> Histogram = || Histogram::new(exponential_buckets_range(0.01, 1800.0, 10));
        let durations = Family::new_with_constructor(histogram);
        let requests = Family::default();
        let (downloads, is_leader) = (Counter::default(), Gauge::default());
        let mut registry = Registry::default();
        registry.register("gotk_reconcile_duration_seconds", "How long runs take", durations.clone());
        registry.register(
            "rest_client_requests",
            "API requests of runs; any success counts as 200",
            requests.clone(),
        );
        registry.register(
            "krustomize_artifact_downloads",
            "Artifacts that were not on disk",
            downloads.clone(),
        );
        registry.register("leader_election_master_status", "1 if this replica is at work", is_leader.clone());
        registry.register_collector(Box::new(Process { started: SystemTime::now() }));
        let runs = Runs::new(&mut registry, workers);
        Self { registry, durations, requests, runs, downloads, is_leader }
    }

    pub(crate) fn time_run(&self, id: &ObjectId, took: Duration) {
        self.durations.get_or_create(&labels(id)).observe(took.as_secs_f64());
    }

    /// `code` is `None` if there was no answer.
    pub(crate) fn count_request(&self, method: &Method, code: Option<u16>) {
        let code = code.map_or_else(|| "<error>".to_owned(), |code| code.to_string());
        self.requests.get_or_create(&vec![("code", code), ("method", method.to_string())]).inc();
    }

    pub(crate) fn forget(&self, id: &ObjectId) {
        self.durations.remove(&labels(id));
    }

    pub(crate) fn encode(&self, idle_workers: usize) -> String {
        self.runs.refresh(idle_workers);
        let mut text = String::new();
        // Writing to a `String` does not fail.
        prometheus_client::encoding::text::encode(&mut text, &self.registry).ok();
        text
    }
}

fn labels(id: &ObjectId) -> Labels {
    vec![
        ("kind", id.kind.to_string()),
        ("name", id.name.to_string()),
        ("namespace", id.namespace.to_string()),
    ]
}
