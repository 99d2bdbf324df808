//! Downloads files.
//!
//! Redirects are followed here and not by the library, since each step needs its own choice of proxy.

mod address;
mod forward;
mod proxy;
mod tls;
mod trust;

use std::io::Read;
use std::time::{Duration, Instant};

use flate2::read::MultiGzDecoder;
use krustomize_build::{FetchError, FetchFailure, RemoteFile};
use ureq::http::header::{ACCEPT_ENCODING, AUTHORIZATION, CONTENT_ENCODING, LOCATION};
use ureq::http::{HeaderValue, Response};
use ureq::unversioned::resolver::DefaultResolver;
use ureq::unversioned::transport::{ConnectProxyConnector, Connector, SocksConnector, TcpConnector};
use ureq::{Agent, Body, Error, Proxy};

use crate::{Result, login};
use address::Address;
use forward::ForwardConnector;
use proxy::Proxies;
use tls::TlsConnector;

/// A whole download may take this many times the URL's timeout, even if the server never stops sending.
const TOTAL_TIMEOUT_FACTOR: u32 = 20;

const MAX_REDIRECTS: usize = 10;

pub(crate) struct Client {
    /// Speaks to the server, directly or through a tunnel.
    agent: Agent,
    /// Asks a proxy for an `http` URL.
    forwarding_agent: Agent,
    proxies: Proxies,
}

impl Client {
    pub(crate) fn new() -> Self {
        let config = Agent::config_builder()
            .user_agent(concat!("krustomize/", env!("CARGO_PKG_VERSION")))
            .proxy(None)
            .max_redirects(0)
            .http_status_as_error(false)
            .build();
        let tls = TlsConnector::default();
        let connector = || {
            SocksConnector::default()
                .chain(ConnectProxyConnector::default())
                .chain(TcpConnector::default())
                .chain(tls.clone())
        };
        let resolver = DefaultResolver::default;
        Self {
            agent: Agent::with_parts(config.clone(), connector(), resolver()),
            forwarding_agent: Agent::with_parts(config, connector().chain(ForwardConnector), resolver()),
            proxies: Proxies::from_variables(|name| std::env::var(name).ok()),
        }
    }

    pub(crate) fn get(&self, file: &RemoteFile, time_left: Duration, max_bytes: u64) -> Result<Vec<u8>> {
        let mut address = Address::parse(file.url()).ok_or("this is not a valid URL")?;
        let (start, timeout) = (Instant::now(), file.timeout());
        let total = timeout.saturating_mul(TOTAL_TIMEOUT_FACTOR).min(time_left);
        for _ in 0..=MAX_REDIRECTS {
            let proxy = self.proxies.choose(&address.uri)?;
            let failed = |error| with_proxy(explain(error, timeout, total), proxy.as_ref());
            let response = self
                .request(&address, proxy.as_ref(), timeout, total.saturating_sub(start.elapsed()))
                .map_err(failed)?;
            if response.status().is_success() {
                return read(response, max_bytes).map_err(failed);
            }
            let Some(location) = redirect(&response) else {
                let is_absent = matches!(response.status().as_u16(), 404 | 410);
                let failure = if is_absent { FetchFailure::NotFound } else { FetchFailure::Other };
                let error = FetchError::new(failure, format!("the server answered {}", response.status()));
                return Err(with_proxy(error, proxy.as_ref()));
            };
            address = address.follow(location.as_bytes()).ok_or("the server redirects to an invalid URL")?;
        }
        Err("too many redirects".into())
    }

    fn request(
        &self,
        address: &Address,
        proxy: Option<&Proxy>,
        timeout: Duration,
        time_left: Duration,
    ) -> std::result::Result<Response<Body>, Error> {
        let (mut request, tunnel) = match proxy {
            Some(proxy) if forward::applies(proxy, &address.uri) => {
                (forward::request(&self.forwarding_agent, proxy, &address.uri), None)
            }
            _ => (self.agent.get(&address.uri), proxy.cloned()),
        };
        if let Some(login) = &address.login {
            request = request.header(AUTHORIZATION, login::basic(login));
        }
        request
            .header(ACCEPT_ENCODING, "gzip")
            .config()
            .proxy(tunnel)
            .timeout_resolve(Some(timeout))
            .timeout_connect(Some(timeout))
            .timeout_per_read(Some(timeout))
            .timeout_global(Some(time_left))
            .build()
            .call()
    }
}

fn redirect(response: &Response<Body>) -> Option<&HeaderValue> {
    response.headers().get(LOCATION).filter(|_| matches!(response.status().as_u16(), 301..=303 | 307 | 308))
}

/// The body, which may exceed the limit neither as it is sent nor when it is unpacked.
fn read(mut response: Response<Body>, limit: u64) -> std::result::Result<Vec<u8>, Error> {
    let encoding = response.headers().get(CONTENT_ENCODING);
    let is_gzip = encoding.is_some_and(|name| name.as_bytes().eq_ignore_ascii_case(b"gzip"));
    let body = response.body_mut().with_config().limit(limit);
    if !is_gzip {
        return body.read_to_vec();
    }
    let mut bytes = Vec::new();
    MultiGzDecoder::new(body.reader()).take(limit + 1).read_to_end(&mut bytes)?;
    if bytes.len() as u64 > limit { Err(Error::BodyExceedsLimit(limit)) } else { Ok(bytes) }
}

fn explain(error: Error, timeout: Duration, total: Duration) -> FetchError {
    match error {
        Error::Timeout(ureq::Timeout::Global) => {
            FetchError::timed_out(format!("it took longer than {total:?}"))
        }
        Error::Timeout(_) => FetchError::timed_out(format!("the server was silent for {timeout:?}")),
        Error::BodyExceedsLimit(limit) => format!("it is larger than {} MB", limit >> 20).into(),
        Error::Io(error) => error.to_string().into(),
        other => other.to_string().into(),
    }
}

/// The proxy may be the cause, and people forget that they have one.
fn with_proxy(mut error: FetchError, proxy: Option<&Proxy>) -> FetchError {
    if let Some(proxy) = proxy {
        error.reason += &format!("\nthe request went through the proxy at {}:{}", proxy.host(), proxy.port());
    }
    error
}
