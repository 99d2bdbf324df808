//! Asks a proxy for an `http` URL with `GET http://host/path`, as Go and curl do.
//!
//! The library would open a tunnel, which proxies commonly allow to port 443 alone. It cannot write
//! such a request either. So it is told to get `/http://host/path` from the proxy, and the first
//! slash is dropped on the way out.

use base64::prelude::{BASE64_STANDARD, Engine as _};
use ureq::http::Uri;
use ureq::http::header::{HOST, PROXY_AUTHORIZATION};
use ureq::typestate::WithoutBody;
use ureq::unversioned::transport::{Buffers, ConnectionDetails, Connector, NextTimeout, Transport};
use ureq::{Agent, Error, Proxy, ProxyProtocol, RequestBuilder};

const START: &[u8] = b"GET /";

pub(super) fn applies(proxy: &Proxy, uri: &Uri) -> bool {
    uri.scheme_str() == Some("http") && matches!(proxy.protocol(), ProxyProtocol::Http | ProxyProtocol::Https)
}

/// The request for `uri`. The last connector of `agent` must be a [`ForwardConnector`].
pub(super) fn request(agent: &Agent, proxy: &Proxy, uri: &Uri) -> RequestBuilder<WithoutBody> {
    let scheme = if proxy.protocol() == ProxyProtocol::Https { "https" } else { "http" };
    let request = agent
        .get(format!("{scheme}://{}:{}/{uri}", proxy.host(), proxy.port()))
        .header(HOST, uri.authority().map_or("", |authority| authority.as_str()));
    let Some(user) = proxy.username() else { return request };
    let login = BASE64_STANDARD.encode(format!("{user}:{}", proxy.password().unwrap_or_default()));
    request.header(PROXY_AUTHORIZATION, format!("Basic {login}"))
}

#[derive(Debug)]
pub(super) struct ForwardConnector;

impl<In: Transport> Connector<In> for ForwardConnector {
    type Out = ForwardTransport<In>;

    fn connect(&self, _: &ConnectionDetails, chained: Option<In>) -> Result<Option<Self::Out>, Error> {
        Ok(chained.map(ForwardTransport))
    }
}

#[derive(Debug)]
pub(super) struct ForwardTransport<T>(T);

impl<T: Transport> Transport for ForwardTransport<T> {
    fn buffers(&mut self) -> &mut dyn Buffers {
        self.0.buffers()
    }

    fn transmit_output(&mut self, mut amount: usize, timeout: NextTimeout) -> Result<(), Error> {
        let output = &mut self.0.buffers().output()[..amount];
        if output.starts_with(START) {
            output.copy_within(START.len().., START.len() - 1);
            amount -= 1;
        }
        self.0.transmit_output(amount, timeout)
    }

    fn await_input(&mut self, timeout: NextTimeout) -> Result<bool, Error> {
        self.0.await_input(timeout)
    }

    fn is_open(&mut self) -> bool {
        self.0.is_open()
    }

    fn is_tls(&self) -> bool {
        self.0.is_tls()
    }
}
