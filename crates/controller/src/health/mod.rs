//! Waits for objects to become ready, or to go.

mod kstatus;
mod rules;

use std::fmt;
use std::time::Duration;

use serde_json::Value;
use tokio::time::{Instant, sleep_until, timeout_at};
use tokio_util::sync::CancellationToken;

use crate::action::ObjectResult;
use crate::cache::Cache;
use crate::cluster::{ApiError, Cluster, few_at_a_time};
use crate::flags::{Flags, Gate};
use crate::id::ObjectId;
pub(crate) use kstatus::kstatus;
pub(crate) use rules::HealthRules;

/// The pause between polls doubles from the first to the last, so that what is quick is seen quickly.
const FIRST_PAUSE: Duration = Duration::from_millis(100);
const LAST_PAUSE: Duration = Duration::from_secs(5);

/// The preferred version of each group and kind, if it is served.
type Versions = Cache<(String, String), Option<String>>;

#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) enum Health {
    Current,
    InProgress(String),
    Failed(String),
    NotFound,
    /// It could not be read.
    Unknown(String),
}

impl Health {
    fn name(&self) -> &'static str {
        match self {
            Self::Current => "Current",
            Self::InProgress(_) => "InProgress",
            Self::Failed(_) => "Failed",
            Self::NotFound => "NotFound",
            Self::Unknown(_) => "Unknown",
        }
    }
}

impl fmt::Display for Health {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "status: '{}'", self.name())?;
        match self {
            Self::InProgress(why) | Self::Failed(why) | Self::Unknown(why) if !why.is_empty() => {
                write!(f, " ({why})")
            }
            _ => Ok(()),
        }
    }
}

/// Why a wait ended, and what it was still waiting for.
#[derive(Debug, thiserror::Error)]
pub(crate) enum Unhealthy {
    #[error("timeout waiting for: [{0}]")]
    TimedOut(String),
    #[error("failed early due to stalled resources: [{0}]")]
    Failed(String),
    #[error("canceled while waiting for: [{0}]")]
    Canceled(String),
}

pub(crate) struct Wait<'a> {
    cluster: &'a Cluster,
    flags: &'a Flags,
    deadline: Instant,
    cancel: CancellationToken,
}

impl<'a> Wait<'a> {
    pub(crate) fn new(cluster: &'a Cluster, flags: &'a Flags, timeout: Duration) -> Self {
        Self { cluster, flags, deadline: Instant::now() + timeout, cancel: CancellationToken::new() }
    }

    pub(crate) fn unless(self, cancel: CancellationToken) -> Self {
        Self { cancel, ..self }
    }

    /// As in Flux, each is read in the version that the server prefers, whichever it was written in.
    pub(crate) async fn until_healthy(
        &self,
        objects: &[ObjectId],
        rules: &HealthRules,
    ) -> Result<(), Unhealthy> {
        let versions = &Versions::default();
        let probe = |at: usize| async move {
            let id = &objects[at];
            match self.read(id, versions).await {
                Ok(object) => rules.health_of(id, object.as_ref()).await,
                Err(error) => Health::Unknown(error.to_string()),
            }
        };
        self.poll(&objects.iter().collect::<Vec<_>>(), probe).await
    }

    async fn read(&self, id: &ObjectId, versions: &Versions) -> Result<Option<Value>, ApiError> {
        let kind = (id.group().to_owned(), id.kind.to_string());
        let version =
            versions.get(kind, |known, _| known.is_some(), self.cluster.preferred_version(id)).await?;
        let Some(version) = version.as_deref() else { return Ok(None) };
        Ok(self.cluster.find(id, version).await?.map(|(_, object)| object))
    }

    pub(crate) async fn until_gone(&self, deleted: &[ObjectResult]) -> Result<(), Unhealthy> {
        let probe = |at: usize| async move {
            let ObjectResult { id, version, uid, .. } = &deleted[at];
            match self.cluster.find(id, version).await {
                Ok(Some((_, object))) if object["metadata"]["uid"] == *uid => {
                    Health::InProgress("terminating".into())
                }
                Ok(_) => Health::Current,
                Err(error) => Health::Unknown(error.to_string()),
            }
        };
        self.poll(&deleted.iter().map(|result| &result.id).collect::<Vec<_>>(), probe).await
    }

    /// Probes only what is pending, and then all once more, since one may have relapsed meanwhile.
    async fn poll<F>(&self, ids: &[&ObjectId], probe: impl Fn(usize) -> F) -> Result<(), Unhealthy>
    where
        F: Future<Output = Health>,
    {
        let (mut pending, mut pause) = (Vec::<(usize, Health)>::new(), FIRST_PAUSE);
        loop {
            if !pending.is_empty() {
                pending = self.round(pending.into_iter().map(|(at, _)| at).collect(), &probe).await;
            }
            if pending.is_empty() {
                pending = self.round((0..ids.len()).collect(), &probe).await;
            }
            let list = |wanted: fn(&Health) -> bool| {
                let chosen = pending.iter().filter(|(_, health)| wanted(health));
                chosen.map(|(at, health)| format!("{} {health}", ids[*at])).collect::<Vec<_>>().join(", ")
            };
            let (all, failed) = (list(|_| true), list(|health| matches!(health, Health::Failed(_))));
            let have_all_failed = pending.iter().all(|(_, health)| matches!(health, Health::Failed(_)));
            if all.is_empty() {
                return Ok(());
            } else if have_all_failed
                || (!failed.is_empty() && !self.flags.has(Gate::DisableFailFastBehavior))
            {
                return Err(Unhealthy::Failed(failed));
            } else if Instant::now() >= self.deadline {
                return Err(Unhealthy::TimedOut(all));
            }
            let next = sleep_until(self.deadline.min(Instant::now() + pause));
            self.cancel.run_until_cancelled(next).await.ok_or(Unhealthy::Canceled(all))?;
            pause = LAST_PAUSE.min(pause * 2);
        }
    }

    /// Those of `which` that are not current.
    async fn round<F>(&self, which: Vec<usize>, probe: &impl Fn(usize) -> F) -> Vec<(usize, Health)>
    where
        F: Future<Output = Health>,
    {
        let probes = which.iter().map(|&at| timeout_at(self.deadline + LAST_PAUSE, probe(at)));
        let late = |_| Health::Unknown("there was no answer in time".into());
        let healths =
            few_at_a_time(self.flags, probes.collect()).await.into_iter().map(|it| it.unwrap_or_else(late));
        which.into_iter().zip(healths).filter(|(_, health)| *health != Health::Current).collect()
    }
}
