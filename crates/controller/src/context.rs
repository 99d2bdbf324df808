//! What all runs share.

use std::collections::HashMap;
use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};

use kube::runtime::reflector::Store;
use tokio_util::sync::CancellationToken;

use crate::artifact::Artifacts;
use crate::cache::Cache;
use crate::cluster::Cluster;
use crate::events::Events;
use crate::flags::Flags;
use crate::id::ObjectId;
use crate::kustomization::Kustomization;
use crate::lock;
use crate::metrics::Metrics;
use crate::triggers::{Key, Triggers, id_of, key_of};
use crate::workers::Workers;

pub(crate) struct Context {
    pub(crate) flags: Flags,
    /// The controller's own.
    pub(crate) namespace: String,
    /// The controller's own, with its own rights.
    pub(crate) cluster: Cluster,
    /// By Secret and key, each with the kubeconfig that it was made from.
    pub(crate) remote_clusters: Cache<(ObjectId, String), (Vec<u8>, Cluster)>,
    /// The Kustomizations of this shard.
    pub(crate) store: Store<Kustomization>,
    pub(crate) artifacts: Artifacts,
    pub(crate) triggers: Triggers,
    pub(crate) events: Events,
    pub(crate) metrics: Arc<Metrics>,
    pub(crate) workers: Workers,
    pub(crate) shutdown: CancellationToken,
    pub(crate) run_states: Mutex<HashMap<Key, RunState>>,
}

/// What one run of a Kustomization leaves for the next, and a restart may lose.
#[derive(Default)]
pub(crate) struct RunState {
    /// Zero, unless it found a server out of reach.
    pub(crate) delay: Duration,
    /// The hashes of the warnings that have been emitted.
    pub(crate) emitted: Vec<u64>,
    /// Since when its pruning has waited for others, and at which revision.
    pub(crate) holding: Option<(String, Instant)>,
    /// The Kustomizations that were asked to run because they list one of its stale objects, each with its last run then.
    pub(crate) asked: HashMap<ObjectId, String>,
}

impl Context {
    /// False once it has gone, or has moved to a shard whose status we must not overwrite.
    pub(crate) fn is_ours(&self, id: &ObjectId) -> bool {
        self.store.get(&key_of(id)).is_some()
    }

    pub(crate) fn with_run_state<T>(&self, key: &Key, access: impl FnOnce(&mut RunState) -> T) -> T {
        access(lock(&self.run_states).entry(key.clone()).or_default())
    }

    /// The delay after a server was out of reach once more.
    pub(crate) fn back_off(&self, key: &Key) -> Duration {
        let Flags { min_retry_delay, max_retry_delay, .. } = self.flags;
        self.with_run_state(key, |RunState { delay, .. }| {
            *delay = (*delay * 2).max(min_retry_delay).min(max_retry_delay);
            *delay
        })
    }

    /// Drops all that is kept about a Kustomization that has gone.
    pub(crate) fn forget(&self, key: &Key) {
        lock(&self.run_states).remove(key);
        self.triggers.forget(key);
        self.metrics.forget(&id_of(key));
    }

    pub(crate) fn drop_idle(&self) {
        self.cluster.drop_idle();
        self.remote_clusters.drop_idle();
        self.artifacts.drop_idle();
    }
}
