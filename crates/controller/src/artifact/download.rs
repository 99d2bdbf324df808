//! Downloads an artifact and verifies its digest.

use std::fs::File;
use std::io::{self, Read, Seek};
use std::time::{Duration, Instant};

use sha2::{Digest, Sha256, Sha384, Sha512};
use ureq::Agent;
use ureq::http::Uri;

use super::Artifact;
use crate::failure::{Failure, Reason, Result, Retry};
use crate::http;
use crate::text::hex;

#[derive(Clone)]
pub(super) struct Downloader {
    pub(super) agent: Agent,
    /// Replaces the host of every URL, for a controller that runs outside the cluster.
    pub(super) host: Option<String>,
    pub(super) retries: u32,
    pub(super) max_bytes: u64,
}

type Hasher = fn(&mut File) -> io::Result<String>;

impl Downloader {
    pub(super) fn download(&self, artifact: &Artifact, file: &mut File, timeout: Duration) -> Result<()> {
        let failed = |message| Reason::ArtifactFailed.saying(message);
        let (algorithm, wanted) = artifact.digest.split_once(':').unwrap_or_default();
        let hasher = hasher(algorithm).ok_or_else(|| {
            failed(format!(
                "the artifact's digest `{}` is not sha256, sha384, sha512 or blake3",
                artifact.digest
            ))
        })?;
        let uri = self.uri(&artifact.url).ok_or_else(|| failed("the artifact has no valid URL".into()))?;
        let deadline = Instant::now() + timeout;
        http::retrying(self.retries, || self.save(&uri, file, deadline))
            .map_err(|error| self.explain(&uri, error))?;
        let found = file.rewind().and_then(|()| hasher(file));
        match found.map_err(|error| Reason::ArtifactFailed.about("cannot read the artifact back", error))? {
            found if found == wanted => Ok(()),
            found => Err(failed(format!(
                "the artifact's digest is {algorithm}:{found}, but its source gives {}",
                artifact.digest
            ))),
        }
    }

    fn uri(&self, url: &str) -> Option<Uri> {
        let mut parts = url.parse::<Uri>().ok()?.into_parts();
        if let Some(host) = &self.host {
            parts.authority = Some(host.parse().ok()?);
        }
        Uri::from_parts(parts).ok().filter(|uri| uri.scheme().is_some())
    }

    fn save(&self, uri: &Uri, file: &mut File, deadline: Instant) -> Result<(), ureq::Error> {
        let left = deadline.saturating_duration_since(Instant::now());
        let mut response = self.agent.get(uri).config().timeout_global(Some(left)).build().call()?;
        file.set_len(0)?;
        file.rewind()?;
        io::copy(&mut response.body_mut().with_config().limit(self.max_bytes).reader(), file)?;
        Ok(())
    }

    fn explain(&self, uri: &Uri, error: ureq::Error) -> Failure {
        // Without the login and the query, which may be credentials.
        let port = uri.port().map(|port| format!(":{port}")).unwrap_or_default();
        let subject = format!("cannot download {}{port}{}", uri.host().unwrap_or_default(), uri.path());
        let failed = |cause: String| Reason::ArtifactFailed.about(&subject, cause);
        match error {
            // After a restart, source-controller makes its artifacts again.
            ureq::Error::StatusCode(404) => {
                failed("the artifact was not found".into()).retrying(Retry::Waiting)
            }
            ureq::Error::BodyExceedsLimit(_) => failed(super::unpack::too_large(self.max_bytes)),
            ureq::Error::BadUri(_) => failed("this is no HTTP URL".into()),
            error if http::is_passing(&error) => failed(error.to_string()).retrying(Retry::Soon),
            error => failed(error.to_string()),
        }
    }
}

fn hasher(algorithm: &str) -> Option<Hasher> {
    Some(match algorithm {
        "sha256" => sha::<Sha256>,
        "sha384" => sha::<Sha384>,
        "sha512" => sha::<Sha512>,
        "blake3" => |file| Ok(blake3::Hasher::new().update_reader(file)?.finalize().to_string()),
        _ => return None,
    })
}

fn sha<D: Digest>(file: &mut File) -> io::Result<String> {
    let (mut digest, mut buffer) = (D::new(), vec![0; 64 << 10]);
    loop {
        match file.read(&mut buffer)? {
            0 => return Ok(hex(&digest.finalize())),
            read => digest.update(&buffer[..read]),
        }
    }
}

#[cfg(test)]
mod tests {
    use std::io::Write;

    use super::*;

    #[test]
    fn each_algorithm_gives_its_published_digest_of_abc() -> io::Result<()> {
        let mut file = tempfile::tempfile()?;
        file.write_all(b"abc")?;
        for (algorithm, start) in
            [("sha256", "ba7816bf"), ("sha384", "cb00753f"), ("sha512", "ddaf35a1"), ("blake3", "6437b3ac")]
        {
            file.rewind()?;
            assert!(hasher(algorithm).expect("known")(&mut file)?.starts_with(start), "{algorithm}");
        }
        assert!(hasher("md5").is_none());
        Ok(())
    }

    #[test]
    fn the_host_can_be_replaced() {
        let host = Some("localhost:8080".into());
        let downloader = Downloader { agent: http::agent(), host, retries: 0, max_bytes: 0 };
        let uri = downloader.uri("http://source-controller.flux-system.svc/git/a.tar.gz").expect("a URL");
        assert_eq!(uri.to_string(), "http://localhost:8080/git/a.tar.gz");
    }
}
