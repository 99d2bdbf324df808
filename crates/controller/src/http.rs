//! The client for Flux's other controllers.

use std::time::Duration;

use ureq::Agent;
use ureq::tls::{RootCerts, TlsConfig};

use crate::USER_AGENT_NAME;

const SILENCE: Duration = Duration::from_secs(30);

/// It uses no proxy, since both source-controller and notification-controller are in the cluster.
pub(crate) fn agent() -> Agent {
    let config = Agent::config_builder()
        .tls_config(TlsConfig::builder().root_certs(RootCerts::PlatformVerifier).build())
        .user_agent(USER_AGENT_NAME)
        .proxy(None)
        .timeout_connect(Some(SILENCE))
        .timeout_recv_response(Some(SILENCE))
        .timeout_per_read(Some(SILENCE));
    config.build().into()
}

/// Makes a request again, up to `retries` times, while its failure may pass. It blocks.
pub(crate) fn retrying<T>(
    retries: u32,
    mut request: impl FnMut() -> Result<T, ureq::Error>,
) -> Result<T, ureq::Error> {
    for retry in 0..retries {
        match request() {
            Err(error) if is_temporary(&error) => {
                std::thread::sleep(Duration::from_millis(50 << retry.min(5)))
            }
            answer => return answer,
        }
    }
    request()
}

pub(crate) fn is_temporary(error: &ureq::Error) -> bool {
    use ureq::Error::{ConnectionFailed, HostNotFound, Io, Protocol, StatusCode, Timeout};
    matches!(error, StatusCode(500..) | Io(_) | Timeout(_) | Protocol(_) | HostNotFound | ConnectionFailed)
}
