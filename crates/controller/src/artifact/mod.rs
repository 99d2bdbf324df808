//! Sources' artifacts on disk: one copy of each, shared by all who use it.

mod digest;
mod download;
mod scratch;
mod unpack;

use std::collections::HashMap;
use std::fs::File;
use std::io::{self, Seek};
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex};
use std::time::Instant;

use futures::FutureExt;
use futures::future::{BoxFuture, Shared, WeakShared};
use serde::Deserialize;
use serde_json::Value;

use crate::cache::IDLE;
use crate::flags::Flags;
use crate::id::ObjectId;
use crate::json::Fields;
use crate::metrics::Metrics;
use crate::{blocking, http, lock};
use digest::Digest;
use download::Downloader;
use scratch::Scratch;

pub(crate) const SOURCE_GROUP: &str = "source.toolkit.fluxcd.io";
pub(crate) const SOURCE_KINDS: [&str; 4] = ["GitRepository", "OCIRepository", "Bucket", "ExternalArtifact"];

/// A source's `status.artifact`.
#[derive(Clone, Debug, Default, PartialEq, Deserialize)]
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
    /// Removing many files is slow, and the thread that drops this may have to renew the lease.
    fn drop(&mut self) {
        let root = std::mem::take(&mut self.root);
        tokio::task::spawn_blocking(|| std::fs::remove_dir_all(root));
    }
}

/// Why an artifact's files are not available.
#[derive(Clone, Debug, thiserror::Error)]
pub(crate) enum FetchError {
    /// The server does not have it. After a restart, source-controller makes its artifacts again.
    #[error("{0}")]
    Absent(String),
    /// The server is unreachable, or failing.
    #[error("{0}")]
    Temporary(String),
    /// Another try would end the same way.
    #[error("{0}")]
    Permanent(String),
}

impl FetchError {
    fn on_disk(error: io::Error) -> Self {
        Self::Permanent(format!("cannot store the artifact: {error}"))
    }
}

type Fetch = BoxFuture<'static, Result<Arc<Unpacked>, FetchError>>;

pub(crate) struct Artifacts {
    /// By source, not by digest: knowing the digest of another tenant's artifact must not open it.
    sources: Mutex<HashMap<ObjectId, Source>>,
    downloader: Downloader,
    scratch: Scratch,
    metrics: Arc<Metrics>,
}

struct Source {
    asked: Instant,
    latest: Option<Arc<Unpacked>>,
    /// Weak, so that a fetch ends when the last of those who wait for it has left.
    under_way: Option<(Artifact, WeakShared<Fetch>)>,
}

impl Source {
    fn files_of(&self, artifact: &Artifact) -> Option<Arc<Unpacked>> {
        self.latest.clone().filter(|files| files.digest == artifact.digest)
    }
}

impl Artifacts {
    pub(crate) fn new(flags: &Flags, metrics: Arc<Metrics>) -> io::Result<Self> {
        let downloader = Downloader {
            agent: http::agent(),
            host: flags.source_controller_localhost.clone().filter(|host| !host.is_empty()),
            max_bytes: u64::from(flags.max_artifact_mib) << 20,
        };
        let scratch = Scratch::new(&std::env::temp_dir())?;
        Ok(Self { sources: Mutex::default(), downloader, scratch, metrics })
    }

    pub(crate) fn on_disk(&self, source: &ObjectId, artifact: &Artifact) -> Option<Arc<Unpacked>> {
        self.with(source, |source| source.files_of(artifact))
    }

    /// One try, which all who ask at the same time share. It has no time limit but theirs.
    pub(crate) async fn fetch(
        &self,
        source: &ObjectId,
        artifact: &Artifact,
    ) -> Result<Arc<Unpacked>, FetchError> {
        let fetch = self.with(source, |source| self.join_or_start(source, artifact));
        // The original stays until the files are listed, so that nobody starts another in between.
        let files = fetch.clone().await?;
        self.with(source, |source| source.latest = Some(Arc::clone(&files)));
        Ok(files)
    }

    pub(crate) fn drop_idle(&self) {
        lock(&self.sources).retain(|_, source| source.asked.elapsed() < IDLE);
    }

    fn with<T>(&self, id: &ObjectId, work: impl FnOnce(&mut Source) -> T) -> T {
        let (mut sources, asked) = (lock(&self.sources), Instant::now());
        let source = sources.entry(id.clone()).or_insert(Source { asked, latest: None, under_way: None });
        source.asked = asked;
        work(source)
    }

    fn join_or_start(&self, source: &mut Source, artifact: &Artifact) -> Shared<Fetch> {
        if let Some(files) = source.files_of(artifact) {
            return std::future::ready(Ok(files)).boxed().shared();
        }
        let same = source.under_way.as_ref().filter(|(fetched, _)| fetched == artifact);
        if let Some(fetch) = same.and_then(|(_, fetch)| fetch.upgrade()) {
            return fetch;
        }
        self.metrics.downloads.inc();
        let fetch = fetch(self.downloader.clone(), artifact.clone(), self.scratch.path().to_owned());
        let fetch = fetch.boxed().shared();
        source.under_way = fetch.downgrade().map(|weak| (artifact.clone(), weak));
        fetch
    }
}

async fn fetch(
    downloader: Downloader,
    artifact: Artifact,
    parent: PathBuf,
) -> Result<Arc<Unpacked>, FetchError> {
    let (digest, max_bytes) = (Digest::parse(&artifact.digest)?, downloader.max_bytes);
    let file = tempfile::tempfile_in(&parent).map_err(FetchError::on_disk)?;
    let mut archive = downloader.download(&artifact.url, file).await?;
    blocking(move || {
        digest.verify(&mut archive)?;
        Ok(Arc::new(Unpacked { root: unpack_in(&parent, archive, max_bytes)?, digest: artifact.digest }))
    })
    .await
}

/// Returns the new directory.
fn unpack_in(parent: &Path, mut archive: File, max_bytes: u64) -> Result<PathBuf, FetchError> {
    archive.rewind().map_err(FetchError::on_disk)?;
    let directory = tempfile::tempdir_in(parent).map_err(FetchError::on_disk)?;
    unpack::unpack(archive, directory.path(), max_bytes)
        .map_err(|error| FetchError::Permanent(format!("cannot unpack the artifact: {error}")))?;
    Ok(directory.keep())
}
