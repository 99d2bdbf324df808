//! The requests of one render. An answer may be anyone's, so a message has only its status.

use std::collections::HashMap;
use std::sync::Arc;
use std::time::Duration;

use base64::Engine as _;
use base64::prelude::BASE64_STANDARD;
use serde_json::{Value, json};
use ureq::Agent;
use ureq::http::StatusCode;
use ureq::tls::TlsConfig;

use super::{Credential, Login, Transit, Vault, url};
use crate::keys::VaultError;

/// For a whole request, so a server cannot hold on to it by answering slowly.
const TIMEOUT: Duration = Duration::from_secs(10);

/// A file may list any number of servers, and each that is silent costs a whole timeout.
const MOST_SILENT: usize = 3;

const LONGEST_ANSWER: u64 = 64 << 10;

pub(crate) struct Client {
    vault: Vault,
    agent: Agent,
    /// How each login has ended, by address.
    logins: HashMap<String, Result<String, VaultError>>,
    /// The servers that gave no answer, by address. They are not asked again.
    silent: HashMap<String, VaultError>,
}

impl Client {
    pub(crate) fn new(vault: Vault) -> Self {
        #[allow(deprecated, reason = "the other provider is a large C library")]
        let provider = Arc::new(rustls::crypto::ring::default_provider());
        let tls = TlsConfig::builder().unversioned_rustls_crypto_provider(provider);
        let config = Agent::config_builder()
            .tls_config(tls.root_certs(vault.roots.clone()).build())
            // Either would take the token to a host that nobody has checked.
            .max_redirects(0)
            .proxy(None)
            .http_status_as_error(false)
            .timeout_global(Some(TIMEOUT));
        Self { vault, agent: config.build().into(), logins: HashMap::new(), silent: HashMap::new() }
    }

    pub(crate) fn decrypt(&mut self, transit: &Transit) -> Result<Vec<u8>, VaultError> {
        let Transit { address, engine, key, ciphertext } = transit;
        // The address is not quoted, since it may have a password in it.
        let invalid =
            || VaultError::Permanent("`sops.hc_vault` has an address or a path that is not valid".into());
        let base = url::base(address).ok_or_else(invalid)?;
        let url = url::endpoint(base, &format!("{engine}/decrypt/{key}")).ok_or_else(invalid)?;
        if !self.vault.allows(base) {
            return Err(VaultError::Permanent(format!(
                "Vault at {base} is not in `SOPS_HC_VAULT_ALLOWLIST`"
            )));
        }
        let token = self.token(address, base)?;
        let action = format!("decrypt with the key `{key}` of `{engine}`");
        let answer = self.post(base, &url, Some(&token), &json!({"ciphertext": ciphertext}), &action)?;
        let plaintext = answer["data"]["plaintext"].as_str().and_then(|it| BASE64_STANDARD.decode(it).ok());
        plaintext.ok_or_else(|| invalid_response(base))
    }

    fn token(&mut self, address: &str, base: &str) -> Result<String, VaultError> {
        let prepare = match &self.vault.credential {
            Credential::Token(token) => return Ok(token.clone()),
            Credential::Login(prepare) => prepare,
        };
        if let Some(known) = self.logins.get(address) {
            return known.clone();
        }
        let token = prepare(address).and_then(|login| self.log_in(base, login));
        self.logins.insert(address.to_owned(), token.clone());
        token
    }

    fn log_in(&mut self, base: &str, Login { path, role, jwt }: Login) -> Result<String, VaultError> {
        let url = url::endpoint(base, &path)
            .ok_or_else(|| VaultError::Permanent(format!("`{path}` is not a valid login path")))?;
        let action = format!("log in the role `{role}` at `{path}`");
        let answer = self.post(base, &url, None, &json!({"role": role, "jwt": jwt}), &action)?;
        answer["auth"]["client_token"].as_str().map(str::to_owned).ok_or_else(|| invalid_response(base))
    }

    fn post(
        &mut self,
        base: &str,
        url: &str,
        token: Option<&str>,
        body: &Value,
        action: &str,
    ) -> Result<Value, VaultError> {
        if let Some(known) = self.silent.get(base) {
            return Err(known.clone());
        }
        if self.silent.len() >= MOST_SILENT {
            return Err(VaultError::Temporary(format!(
                "gave up after {MOST_SILENT} Vault servers did not answer"
            )));
        }
        let (status, answer) = self.send(url, token, body).map_err(|error| {
            let failure = unanswered(base, &error);
            self.silent.insert(base.to_owned(), failure.clone());
            failure
        })?;
        let refusal = format!("Vault at {base} answered {status} when asked to {action}");
        match status.as_u16() {
            200 => serde_json::from_slice(&answer).map_err(|_| invalid_response(base)),
            300..400 => Err(VaultError::Permanent(refusal + ", and no redirect is followed")),
            // 412 is from a replica that is behind, and 503 from a server that is sealed.
            412 | 429 | 500.. => Err(VaultError::Temporary(refusal)),
            _ => Err(VaultError::Permanent(refusal)),
        }
    }

    fn send(
        &self,
        url: &str,
        token: Option<&str>,
        body: &Value,
    ) -> Result<(StatusCode, Vec<u8>), ureq::Error> {
        // A Vault proxy may insist on this header.
        let mut request = self.agent.post(url).header("X-Vault-Request", "true");
        if let Some(token) = token {
            request = request.header("X-Vault-Token", token);
        }
        if let Some(namespace) = &self.vault.namespace {
            request = request.header("X-Vault-Namespace", namespace);
        }
        let mut answer = request.content_type("application/json").send(body.to_string())?;
        let body = answer.body_mut().with_config().limit(LONGEST_ANSWER).read_to_vec()?;
        Ok((answer.status(), body))
    }
}

fn invalid_response(base: &str) -> VaultError {
    VaultError::Permanent(format!("the answer from {base} is not a Vault response"))
}

fn unanswered(base: &str, error: &ureq::Error) -> VaultError {
    use ureq::Error::{BadUri, BodyExceedsLimit, Http, Io, LargeResponseHeader, Protocol, Timeout};
    match error {
        Timeout(_) => {
            VaultError::Temporary(format!("Vault at {base} did not answer within {} s", TIMEOUT.as_secs()))
        }
        Io(error) if error.get_ref().is_some_and(|cause| cause.is::<rustls::Error>()) => untrusted(base),
        ureq::Error::Rustls(_) | ureq::Error::Tls(_) => untrusted(base),
        Http(_) | BadUri(_) => VaultError::Permanent(format!(
            "the token for {base}, or that address, cannot be used in a request"
        )),
        Protocol(_) | BodyExceedsLimit(_) | LargeResponseHeader(..) => invalid_response(base),
        _ => VaultError::Temporary(format!("Vault at {base} cannot be reached")),
    }
}

fn untrusted(base: &str) -> VaultError {
    VaultError::Permanent(format!("Vault at {base} does not use TLS with a trusted certificate"))
}
