//! Sources' artifacts on disk: one copy of each, shared by all who use it.

mod download;
mod scratch;
mod unpack;

use std::io::{self, Seek};
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::Duration;

use serde::Deserialize;
use serde_json::Value;

use crate::cache::Cache;
use crate::failure::{Reason, Result};
use crate::flags::Flags;
use crate::json::Fields;
use crate::kustomization::ObjectId;
use crate::metrics::Metrics;
use crate::{blocking, http};
use download::Downloader;
use scratch::Scratch;

pub(crate) const SOURCE_GROUP: &str = "source.toolkit.fluxcd.io";
pub(crate) const SOURCE_KINDS: [&str; 4] = ["GitRepository", "OCIRepository", "Bucket", "ExternalArtifact"];

/// A source's `status.artifact`.
#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default)]
pub(crate) struct Artifact {
    url: String,
    digest: String,
    pub(crate) revision: String,
    metadata: Value,
}

impl Artifact {
    /// The artifact in a source's `status`, once it has one.
    pub(crate) fn of(status: &Value) -> Option<Self> {
        Self::deserialize(status.get("artifact")?).ok()
    }

    /// Changes whenever those who use the source should run again.
    pub(crate) fn version(artifact: Option<&Self>) -> String {
        artifact.map(|it| format!("{} {} {}", it.revision, it.digest, it.url)).unwrap_or_default()
    }

    /// The commit that an OCI artifact was made from.
    pub(crate) fn origin_revision(&self) -> &str {
        self.metadata.text("/org.opencontainers.image.revision")
    }
}

/// An artifact's files, which last as long as this does. Nothing writes to them.
pub(crate) struct Unpacked {
    digest: String,
    root: PathBuf,
}

impl Unpacked {
    pub(crate) fn root(&self) -> &Path {
        &self.root
    }
}

impl Drop for Unpacked {
    /// Removing many files is slow, and the thread that drops this may be due to renew the lease.
    fn drop(&mut self) {
        let root = std::mem::take(&mut self.root);
        tokio::task::spawn_blocking(|| std::fs::remove_dir_all(root));
    }
}

pub(crate) struct Artifacts {
    /// By source, not by digest: knowing the digest of another tenant's artifact must not open it.
    latest: Cache<ObjectId, Unpacked>,
    downloader: Downloader,
    scratch: Scratch,
    metrics: Arc<Metrics>,
}

impl Artifacts {
    pub(crate) fn new(flags: &Flags, metrics: Arc<Metrics>) -> io::Result<Self> {
        let downloader = Downloader {
            agent: http::agent(),
            host: flags.source_controller_localhost.clone().filter(|host| !host.is_empty()),
            retries: flags.http_retry,
            max_bytes: u64::from(flags.max_artifact_mib) << 20,
        };
        Ok(Self {
            latest: Cache::default(),
            downloader,
            scratch: Scratch::new(&std::env::temp_dir())?,
            metrics,
        })
    }

    pub(crate) async fn get(
        &self,
        source: &ObjectId,
        artifact: &Artifact,
        timeout: Duration,
    ) -> Result<Arc<Unpacked>> {
        let fetch = async {
            self.metrics.downloads.inc();
            let (downloader, artifact) = (self.downloader.clone(), artifact.clone());
            let parent = self.scratch.path().to_owned();
            blocking(move || fetch(&downloader, artifact, &parent, timeout)).await
        };
        self.latest.get(source.clone(), |unpacked, _| unpacked.digest == artifact.digest, fetch).await
    }

    pub(crate) fn drop_idle(&self) {
        self.latest.drop_idle();
    }
}

fn fetch(downloader: &Downloader, artifact: Artifact, parent: &Path, timeout: Duration) -> Result<Unpacked> {
    let no_room = |error| Reason::ArtifactFailed.about("cannot store the artifact", error);
    let mut archive = tempfile::tempfile_in(parent).map_err(no_room)?;
    downloader.download(&artifact, &mut archive, timeout)?;
    archive.rewind().map_err(no_room)?;
    let directory = tempfile::tempdir_in(parent).map_err(no_room)?;
    unpack::unpack(archive, directory.path(), downloader.max_bytes)
        .map_err(|error| Reason::ArtifactFailed.about("cannot unpack the artifact", error))?;
    Ok(Unpacked { digest: artifact.digest, root: directory.keep() })
}
