//! Serves the probes and the metrics.

use std::io;
use std::net::{Ipv4Addr, Ipv6Addr, SocketAddr};
use std::sync::Arc;

use axum::Router;
use axum::routing::get;
use http::header::CONTENT_TYPE;
use tokio::net::TcpListener;

use crate::context::Context;

const OPEN_METRICS: &str = "application/openmetrics-text; version=1.0.0; charset=utf-8";

/// A replica that waits for the lease is ready too, or a rolling update would never end.
pub(crate) async fn start(context: &Arc<Context>) -> Result<(), String> {
    let (flags, context) = (&context.flags, Arc::clone(context));
    let probes = Router::new().route("/healthz", get(async || "ok")).route("/readyz", get(async || "ok"));
    let scrape = move || {
        let page = context.metrics.encode(context.workers.idle());
        std::future::ready(([(CONTENT_TYPE, OPEN_METRICS)], page))
    };
    let metrics = Router::new().route("/metrics", get(scrape));
    for (what, address, router) in
        [("probes", &flags.health_addr, probes), ("metrics", &flags.metrics_addr, metrics)]
    {
        if !["", "0"].contains(&address.as_str()) {
            let listener = bind(address).await;
            let listener =
                listener.map_err(|error| format!("cannot serve the {what} on `{address}`: {error}"))?;
            tracing::info!(
                address = listener.local_addr().map(|it| it.to_string()).ok(),
                "serving the {what}"
            );
            tokio::spawn(axum::serve(listener, router).into_future());
        }
    }
    Ok(())
}

/// As in Go, `:8080` is that port on every interface.
async fn bind(address: &str) -> io::Result<TcpListener> {
    match address.strip_prefix(':').map(str::parse::<u16>) {
        Some(Ok(port)) => {
            let everywhere = [Ipv6Addr::UNSPECIFIED.into(), Ipv4Addr::UNSPECIFIED.into()];
            TcpListener::bind(&everywhere.map(|host| SocketAddr::new(host, port))[..]).await
        }
        _ => TcpListener::bind(address).await,
    }
}
