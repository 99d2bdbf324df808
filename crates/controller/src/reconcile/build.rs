//! Runs a build on a thread of its own, within the time and the memory that it may have.

use std::sync::Arc;
use std::time::{Duration, Instant};

use tokio::sync::OwnedSemaphorePermit;
use tokio::time::{sleep, sleep_until};

use super::Run;
use crate::artifact::Unpacked;
use crate::blocking;
use crate::duration::go_duration;
use crate::failure::{Failure, Reason, Result};
use crate::flags::Gate;
use crate::render::{BuildError, Built, Job, Limits};

/// Only one large build runs at a time, so it must end for the next to start.
const LONGEST_LARGE_BUILD: Duration = Duration::from_secs(60);

/// A build may go on for this long though another run is queued. Else frequent commits could keep any from ending.
const GRACE: Duration = Duration::from_secs(3);

/// How often a run that has been superseded looks whether its Kustomization has changed too.
const LOOK_PERIOD: Duration = Duration::from_millis(200);

impl<'a> Run<'a> {
    pub(super) async fn build(&mut self, files: Arc<Unpacked>) -> Result<Built> {
        let (flags, workers) = (&self.context.flags, &self.context.workers);
        let job = Arc::new(Job {
            files,
            keys: self.keys().await?,
            variables: self.variables().await?,
            owner: self.address.id.clone(),
            spec: self.object.raw_spec.clone(),
            strict_substitute: flags.has(Gate::StrictPostBuildSubstitutions),
            remote_bases: !flags.no_remote_bases,
            max_bytes: workers.memory.objects,
        });
        let built = match self.build_within(&job, workers.memory.build, self.intervals.timeout, None).await {
            Err(BuildError::TooLarge(_)) => {
                let (turn, time) =
                    (self.large_turn().await?, self.intervals.timeout.min(LONGEST_LARGE_BUILD));
                self.build_within(&job, workers.memory.large_build, time, Some(turn)).await
            }
            built => built,
        };
        let built = built.map_err(|(BuildError::TooLarge(failure) | BuildError::Failed(failure))| failure)?;
        let has_objects = self.object.status.inventory.as_ref().is_some_and(|old| !old.entries.is_empty());
        if built.is_empty_by_accident && has_objects {
            let help = "to delete all of its objects, give it a kustomization.yaml with `resources: []`";
            return Err(
                Reason::BuildFailed.with_message(format!("`spec.path` holds no manifests any more; {help}"))
            );
        }
        self.report.digest = Some(built.digest.clone());
        Ok(built)
    }

    async fn large_turn(&self) -> Result<OwnedSemaphorePermit> {
        self.worker.release();
        let turn = tokio::select! {
            turn = Arc::clone(&self.context.workers.large).acquire_owned() => turn.ok(),
            () = self.withdrawn() => None,
        };
        match turn {
            Some(turn) if self.worker.resume().await => Ok(turn),
            _ => Err(Failure::superseded()),
        }
    }

    /// A build that is stopped may take a while to notice, and keeps its `turn` until it has.
    async fn build_within(
        &self,
        job: &Arc<Job>,
        bytes: usize,
        time: Duration,
        turn: Option<OwnedSemaphorePermit>,
    ) -> Result<Built, BuildError> {
        let deadline = Instant::now() + time;
        let limits = Limits::new(bytes, deadline);
        let (job, own) = (Arc::clone(job), limits.clone());
        let superseded = async {
            sleep(GRACE).await;
            self.superseded.cancelled().await;
        };
        let failure = tokio::select! {
            built = blocking(move || (job.run(&own), drop(turn)).0) => return built,
            () = sleep_until(deadline.into()) => {
                Reason::BuildFailed.with_message(format!("the build was stopped after its timeout of {}", go_duration(time)))
            }
            () = self.withdrawn() => Failure::superseded(),
            () = superseded => Failure::superseded(),
        };
        blocking(move || limits.cancel()).await;
        Err(BuildError::Failed(failure))
    }

    /// Returns once the Kustomization has been suspended, changed or deleted.
    pub(super) fn withdrawn(&self) -> impl Future<Output = ()> + use<'a> {
        let (context, key, generation) = (self.context, self.key, self.object.metadata.generation);
        let is_as_read = move || {
            let now = context.store.get(key);
            now.is_some_and(|now| {
                now.metadata.generation <= generation && now.metadata.deletion_timestamp.is_none()
            })
        };
        let superseded = self.superseded.clone();
        async move {
            superseded.cancelled().await;
            while is_as_read() {
                sleep(LOOK_PERIOD).await;
            }
        }
    }
}
