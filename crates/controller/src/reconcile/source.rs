//! Waiting for an artifact's files. A server that is slow or away holds up only the users of its source.

use std::sync::Arc;
use std::time::Duration;

use tokio::time::{sleep, timeout};

use super::Run;
use crate::artifact::{Artifact, FetchError, Unpacked};
use crate::duration::go_duration;
use crate::failure::{Failure, Reason, Result, Retry};

/// The pause between tries doubles from the first to the last, as in Flux.
const FIRST_PAUSE: Duration = Duration::from_secs(5);
const LAST_PAUSE: Duration = Duration::from_secs(30);

impl Run<'_> {
    /// Holds no worker while it downloads, and has one again when it succeeds.
    pub(super) async fn files(&mut self, artifact: &Artifact) -> Result<Arc<Unpacked>> {
        let context = self.context;
        if let Some(files) = context.artifacts.on_disk(&self.source_id(), artifact) {
            return Ok(files);
        }
        self.worker.release();
        let files = self.download(artifact).await?;
        self.unless_canceled(self.worker.resume()).await?.then_some(files).ok_or_else(shutting_down)
    }

    async fn download(&mut self, artifact: &Artifact) -> Result<Arc<Unpacked>> {
        let retries = self.context.flags.http_retry;
        for (retry, pause) in (1..=retries).zip(pauses()) {
            match self.unless_canceled(self.try_download(artifact)).await? {
                Err(FetchError::Temporary(why)) => {
                    let message = format!("{why}; retry {retry} of {retries} in {}", go_duration(pause));
                    self.report.retrying(&message).await?;
                    self.unless_canceled(sleep(pause)).await?;
                }
                ended => return Ok(ended?),
            }
        }
        Ok(self.unless_canceled(self.try_download(artifact)).await??)
    }

    async fn try_download(&self, artifact: &Artifact) -> Result<Arc<Unpacked>, FetchError> {
        let (source, limit) = (self.source_id(), self.intervals.timeout);
        timeout(limit, self.context.artifacts.fetch(&source, artifact)).await.unwrap_or_else(|_| {
            let limit = go_duration(limit);
            Err(FetchError::Temporary(format!("cannot download the artifact of {source} in {limit}")))
        })
    }

    async fn unless_canceled<T>(&self, wait: impl Future<Output = T>) -> Result<T> {
        let superseded =
            "the wait for the artifact was canceled: the Kustomization or its source has changed";
        tokio::select! {
            biased;
            () = self.context.shutdown.cancelled() => Err(shutting_down()),
            () = self.superseded.cancelled() => Err(Reason::ArtifactFailed.with_message(superseded).retrying(Retry::Waiting)),
            ended = wait => Ok(ended),
        }
    }
}

impl From<FetchError> for Failure {
    fn from(error: FetchError) -> Self {
        let retry = match error {
            FetchError::Absent(_) => Retry::Waiting,
            FetchError::Temporary(_) => Retry::Soon,
            FetchError::Permanent(_) => Retry::AtInterval,
        };
        Reason::ArtifactFailed.with_message(error).retrying(retry)
    }
}

fn pauses() -> impl Iterator<Item = Duration> {
    std::iter::successors(Some(FIRST_PAUSE), |pause| Some(LAST_PAUSE.min(*pause * 2)))
}

fn shutting_down() -> Failure {
    Reason::ArtifactFailed.with_message("the controller is shutting down").retrying(Retry::Waiting)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_default_retries_last_as_long_as_flux_s() {
        assert_eq!(pauses().take(9).sum::<Duration>(), Duration::from_secs(215));
    }
}
