//! Downloads files.

use std::net::IpAddr;
use std::sync::Arc;
use std::time::Duration;

use base64::prelude::{BASE64_STANDARD, Engine as _};
use krustomize_build::{FetchError, RemoteFile};
use percent_encoding::{AsciiSet, CONTROLS, percent_decode_str, utf8_percent_encode};
use ureq::config::RedirectAuthHeaders;
use ureq::http::Uri;
use ureq::tls::{RootCerts, TlsConfig};
use ureq::{Agent, Error, Proxy};

use crate::Result;

/// What people leave unescaped in a URL, and a request cannot hold.
const UNSAFE: &AsciiSet = &CONTROLS.add(b' ').add(b'"').add(b'<').add(b'>').add(b'`');

/// How many of a URL's time-outs a server may fill by sending its answer drop by drop.
const TIMEOUTS_IN_ALL: u32 = 20;

pub(crate) struct Client(Agent);

impl Client {
    pub(crate) fn new() -> Self {
        #[allow(deprecated, reason = "the other provider is a large C library")]
        let provider = rustls::crypto::ring::default_provider();
        let tls = TlsConfig::builder()
            .root_certs(RootCerts::PlatformVerifier)
            .unversioned_rustls_crypto_provider(Arc::new(provider));
        let config = Agent::config_builder()
            .tls_config(tls.build())
            .user_agent(concat!("krustomize/", env!("CARGO_PKG_VERSION")))
            .redirect_auth_headers(RedirectAuthHeaders::SameHost)
            .http_status_as_error(false);
        Self(config.build().into())
    }

    pub(crate) fn get(&self, file: &RemoteFile) -> Result<Vec<u8>> {
        let (url, login) = split_login(file.url());
        let uri: Uri =
            utf8_percent_encode(&url, UNSAFE).to_string().parse().map_err(|_| "this is no valid URL")?;
        let timeout = file.timeout();
        let explain = |error| explain(error, timeout);
        let mut request = self.0.get(&uri);
        if let Some(login) = login {
            request = request.header("Authorization", basic(login));
        }
        let config = request
            .config()
            .proxy(proxy(&uri, |name| std::env::var(name).ok())?)
            .timeout_resolve(Some(timeout))
            .timeout_connect(Some(timeout))
            .timeout_per_read(Some(timeout))
            .timeout_global(Some(timeout * TIMEOUTS_IN_ALL));
        let mut response = config.build().call().map_err(explain)?;
        if !response.status().is_success() {
            return Err(format!("the server answered {}", response.status()).into());
        }
        response.body_mut().with_config().limit(RemoteFile::MAX_BYTES).read_to_vec().map_err(explain)
    }
}

/// The URL without its `user:password`, and that.
fn split_login(url: &str) -> (String, Option<&str>) {
    let (scheme, rest) = url.split_once("://").unwrap_or(("", url));
    let at = rest.split(['/', '?']).next().and_then(|authority| authority.rfind('@'));
    let address = at.map_or(rest, |at| &rest[at + 1..]);
    (format!("{}://{address}", scheme.to_ascii_lowercase()), at.map(|at| &rest[..at]))
}

fn basic(login: &str) -> String {
    let mut pair: Vec<u8> = percent_decode_str(login).collect();
    pair.extend((!login.contains(':')).then_some(b':'));
    format!("Basic {}", BASE64_STANDARD.encode(pair))
}

/// As in kustomize, each scheme has a variable of its own, and this machine is reached directly.
fn proxy(uri: &Uri, variable: impl Fn(&str) -> Option<String>) -> Result<Option<Proxy>> {
    let host = uri.host().unwrap_or_default().trim_matches(['[', ']']);
    let is_local = host == "localhost" || host.parse().is_ok_and(|address: IpAddr| address.is_loopback());
    if is_local || Proxy::try_from_env().is_some_and(|proxy| proxy.is_no_proxy(uri)) {
        return Ok(None);
    }
    let name = format!("{}_proxy", uri.scheme_str().unwrap_or_default());
    let set = |name: String| Some((variable(&name).filter(|value| !value.is_empty())?, name));
    let Some((url, name)) = set(name.to_ascii_uppercase()).or_else(|| set(name)) else { return Ok(None) };
    Proxy::new(&url).map(Some).map_err(|_| format!("`{name}` holds no valid URL").into())
}

fn explain(error: Error, timeout: Duration) -> FetchError {
    match error {
        Error::Timeout(ureq::Timeout::Global) => {
            FetchError::timed_out(format!("it took longer than {:?}", timeout * TIMEOUTS_IN_ALL))
        }
        Error::Timeout(_) => FetchError::timed_out(format!("the server was silent for {timeout:?}")),
        Error::BodyExceedsLimit(limit) => format!("it is larger than {} MB", limit >> 20).into(),
        Error::Io(error) => error.to_string().into(),
        other => other.to_string().into(),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_scheme_has_its_own_proxy() {
        let port = |url: &str| {
            let variable = |name: &str| (name == "https_proxy").then(|| "proxy.test:3128".to_owned());
            proxy(&url.parse().unwrap(), variable).unwrap().map(|proxy| proxy.port())
        };
        assert_eq!(
            ["https://h.test/a", "http://h.test/a", "https://[::1]/a"].map(port),
            [Some(3128), None, None]
        );
    }
}
