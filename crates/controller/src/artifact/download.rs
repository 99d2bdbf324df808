//! One try at downloading an artifact.

use std::fs::File;
use std::io::{Read, Write};

use tokio::sync::oneshot;
use ureq::Agent;
use ureq::http::Uri;

use super::{FetchError, unpack};
use crate::http;

#[derive(Clone)]
pub(super) struct Downloader {
    pub(super) agent: Agent,
    /// Replaces the host of every URL, for a controller that runs outside the cluster.
    pub(super) host: Option<String>,
    pub(super) max_bytes: u64,
}

impl Downloader {
    /// Fills `file` and gives it back. If this is dropped, the transfer ends with its next read.
    pub(super) async fn download(self, url: &str, mut file: File) -> Result<File, FetchError> {
        let uri =
            self.uri(url).ok_or_else(|| FetchError::Permanent("the artifact has no valid URL".into()))?;
        let (sender, receiver) = oneshot::channel();
        let transfer = move || {
            let saved = self.save(&uri, &mut file, || !sender.is_closed());
            sender.send(saved.map(|()| file)).ok();
        };
        // Not on the runtime's pool, which builds need and which enough silent servers would fill.
        let started = std::thread::Builder::new().name("download".into()).spawn(transfer);
        started.map_err(|error| FetchError::Temporary(format!("cannot start a download: {error}")))?;
        let crashed =
            |_| Err(FetchError::Permanent("the download failed because of a bug; see the log".into()));
        receiver.await.unwrap_or_else(crashed)
    }

    fn uri(&self, url: &str) -> Option<Uri> {
        let mut parts = url.parse::<Uri>().ok()?.into_parts();
        if let Some(host) = &self.host {
            parts.authority = Some(host.parse().ok()?);
        }
        Uri::from_parts(parts).ok().filter(|uri| uri.scheme().is_some())
    }

    fn save(&self, uri: &Uri, file: &mut File, is_wanted: impl Fn() -> bool) -> Result<(), FetchError> {
        let mut response = self.agent.get(uri).call().map_err(|error| self.explain(uri, error))?;
        let mut body = response.body_mut().with_config().limit(self.max_bytes).reader();
        let mut buffer = vec![0; 64 << 10];
        while is_wanted() {
            match body.read(&mut buffer).map_err(|error| self.explain(uri, error.into()))? {
                0 => break,
                read => file.write_all(&buffer[..read]).map_err(FetchError::on_disk)?,
            }
        }
        Ok(())
    }

    fn explain(&self, uri: &Uri, error: ureq::Error) -> FetchError {
        // Without the login and the query, which may be credentials.
        let (host, path) = (uri.host().unwrap_or_default(), uri.path());
        let port = uri.port().map(|port| format!(":{port}")).unwrap_or_default();
        let message = |cause: &str| format!("cannot download {host}{port}{path}: {cause}");
        match error {
            ureq::Error::StatusCode(404) => FetchError::Absent(message("the artifact was not found")),
            ureq::Error::StatusCode(429) => FetchError::Temporary(message("the server is too busy")),
            ureq::Error::Timeout(_) => FetchError::Temporary(message("the server does not answer")),
            ureq::Error::BodyExceedsLimit(_) => {
                FetchError::Permanent(message(&unpack::too_large(self.max_bytes)))
            }
            ureq::Error::BadUri(_) => FetchError::Permanent(message("this is not an HTTP URL")),
            error if http::is_temporary(&error) => FetchError::Temporary(message(&error.to_string())),
            error => FetchError::Permanent(message(&error.to_string())),
        }
    }
}

#[cfg(test)]
mod tests {
    use std::net::TcpListener;

    use super::*;
    use crate::blocking;

    #[test]
    fn the_host_can_be_replaced() {
        let host = Some("localhost:8080".into());
        let downloader = Downloader { agent: http::agent(), host, max_bytes: 0 };
        let uri = downloader.uri("http://source-controller.flux-system.svc/git/a.tar.gz").expect("a URL");
        assert_eq!(uri.to_string(), "http://localhost:8080/git/a.tar.gz");
    }

    #[tokio::test]
    async fn dropping_a_download_ends_its_transfer() -> std::io::Result<()> {
        let listener = TcpListener::bind("127.0.0.1:0")?;
        let url = format!("http://{}/a.tar.gz", listener.local_addr()?);
        let downloader = Downloader { agent: http::agent(), host: None, max_bytes: u64::MAX };
        let (mut client, _) = tokio::select! {
            ended = downloader.download(&url, tempfile::tempfile()?) => panic!("{ended:?}"),
            accepted = blocking(move || listener.accept()) => accepted?,
        };
        client.write_all(b"HTTP/1.1 200 OK\r\n\r\n")?;
        // Far more than the sockets' buffers hold.
        assert!((0..1024).any(|_| client.write_all(&[0; 64 << 10]).is_err()));
        Ok(())
    }
}
