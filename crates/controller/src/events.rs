//! Tells what happened: to the log, to Kubernetes, and to notification-controller.

use std::collections::BTreeMap;
use std::time::Duration;

use k8s_openapi::api::core;
use k8s_openapi::jiff::Timestamp;
use krustomize_flux::GROUP;
use kube::ResourceExt;
use serde_json::{Value, json};
use tokio::sync::mpsc;
use tokio_util::task::TaskTracker;
use tokio_util::task::task_tracker::TaskTrackerToken;

use crate::cluster::{Address, Cluster, Effect};
use crate::failure::Reason;
use crate::id::ObjectId;
use crate::kustomization::{API_VERSION, KIND, Kustomization};
use crate::text::{now, truncated};
use crate::{FLUX_CONTROLLER, blocking, http};

/// A Kustomization's annotations with this prefix go with each of its events.
const USER_METADATA: &str = "event.toolkit.fluxcd.io/";

/// How many events may wait for notification-controller, which must never hold up a run.
const BACKLOG: usize = 1000;
const POST_RETRIES: u32 = 4;
const POST_TIMEOUT: Duration = Duration::from_secs(5);

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Level {
    Info,
    /// Marked in Kubernetes, but no error to notification-controller, which would fail the commit's status.
    Warning,
    Error,
}

pub(crate) struct Event<'a> {
    pub(crate) level: Level,
    pub(crate) reason: &'a Reason,
    pub(crate) message: &'a str,
    /// Such as `revision`, without Flux's prefix.
    pub(crate) metadata: BTreeMap<String, String>,
}

pub(crate) struct Events {
    cluster: Cluster,
    instance: String,
    /// With `--events-addr`.
    backlog: Option<mpsc::Sender<(Value, TaskTrackerToken)>>,
    undelivered: TaskTracker,
}

impl Events {
    pub(crate) fn new(cluster: Cluster, instance: String, address: &str) -> Self {
        let backlog = (!address.is_empty()).then(|| {
            let (backlog, waiting) = mpsc::channel(BACKLOG);
            tokio::spawn(deliver(address.to_owned(), waiting));
            backlog
        });
        Self { cluster, instance, backlog, undelivered: TaskTracker::new() }
    }

    /// An event that cannot be stored or sent is only logged.
    pub(crate) async fn emit(&self, about: &Kustomization, event: Event<'_>) {
        let Event { level, reason, message, metadata } = event;
        let (id, message) = (about.id(), truncated(message));
        log(&id, level, reason, &message, metadata.get("revision"));
        let own = metadata.into_iter().map(|(key, value)| (format!("{GROUP}/{key}"), value));
        let given = about.annotations().clone().into_iter().filter(|(key, _)| key.starts_with(USER_METADATA));
        let metadata: BTreeMap<String, String> = own.chain(given).collect();
        let involved = json!({
            "apiVersion": API_VERSION, "kind": KIND, "namespace": id.namespace, "name": id.name,
            "uid": about.uid(), "resourceVersion": about.resource_version(),
        });
        self.forward(json!({
            "involvedObject": involved, "reason": reason.to_string(), "message": message, "metadata": metadata,
            "severity": if level == Level::Error { "error" } else { "info" }, "timestamp": now(),
            "reportingController": FLUX_CONTROLLER, "reportingInstance": self.instance,
        }));
        let name = event_name(&id.name);
        let stored = json!({
            "apiVersion": "v1", "kind": "Event", "metadata": {"name": name, "annotations": metadata},
            "involvedObject": involved, "reason": reason.to_string(), "message": message,
            "type": if level == Level::Info { "Normal" } else { "Warning" },
            "count": 1, "firstTimestamp": now(), "lastTimestamp": now(),
            "source": {"component": FLUX_CONTROLLER}, "reportingComponent": FLUX_CONTROLLER,
        });
        let store = async {
            let address = Address::of::<core::v1::Event>(ObjectId::new("", "Event", &id.namespace, &name))?;
            self.cluster.create(&address, &stored, Effect::Real).await
        };
        if let Err(error) = store.await {
            tracing::error!(namespace = &*id.namespace, name = &*id.name, "cannot store an event: {error}");
        }
    }

    /// Waits until notification-controller has had every event.
    pub(crate) async fn flush(&self) {
        self.undelivered.close();
        self.undelivered.wait().await;
    }

    fn forward(&self, event: Value) {
        if let Some(backlog) = &self.backlog
            && backlog.try_send((event, self.undelivered.token())).is_err()
        {
            tracing::error!("an event is not forwarded, since {BACKLOG} are waiting for `--events-addr`");
        }
    }
}

fn log(id: &ObjectId, level: Level, reason: &Reason, message: &str, revision: Option<&String>) {
    let (namespace, name, reason) = (&*id.namespace, &*id.name, reason.to_string());
    match level {
        Level::Info => tracing::info!(namespace, name, reason, revision, "{message}"),
        Level::Warning => tracing::warn!(namespace, name, reason, revision, "{message}"),
        Level::Error => tracing::error!(namespace, name, reason, revision, "{message}"),
    }
}

/// As Kubernetes' own recorder names one, so that events list in order. A name has at most 253 characters.
fn event_name(object: &str) -> String {
    let start = object[..object.floor_char_boundary(230)].trim_end_matches(['.', '-']);
    format!("{start}.{:x}", Timestamp::now().as_nanosecond())
}

/// One at a time, since a commit's status is that of the last event to arrive.
async fn deliver(address: String, mut waiting: mpsc::Receiver<(Value, TaskTrackerToken)>) {
    let agent = http::agent();
    while let Some((event, _undelivered)) = waiting.recv().await {
        let (agent, address, body) = (agent.clone(), address.clone(), event.to_string());
        let post = move || {
            let request = agent.post(&address).config().timeout_global(Some(POST_TIMEOUT)).build();
            request.content_type("application/json").send(&body).map(drop)
        };
        match blocking(|| http::retrying(POST_RETRIES, post)).await {
            // This is its answer to a repeat of a recent event.
            Ok(()) | Err(ureq::Error::StatusCode(429)) => {}
            Err(error) => tracing::error!("cannot forward an event to `--events-addr`: {error}"),
        }
    }
}
