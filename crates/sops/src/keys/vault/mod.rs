//! The transit engine of Vault and OpenBao, which decrypts a data key on request.
//!
//! The address comes from the encrypted file, and whoever can commit can write one. So a server is contacted only
//! if the caller has named it: to [`Vault::only_at`], or by preparing a login for it.

mod client;
mod url;

use std::fmt;
use std::sync::Arc;

use ureq::tls::{PemItem, RootCerts, parse_pem};

use super::VaultError;
use crate::Error;
pub(crate) use client::Client;

/// How to authenticate to the Vault servers that files name.
#[derive(Clone)]
pub struct Vault {
    credential: Credential,
    /// The prefixes that an address may have, each ending in a slash. `None` allows all.
    allowed: Option<Vec<String>>,
    roots: RootCerts,
    namespace: Option<String>,
}

#[derive(Clone)]
enum Credential {
    Token(String),
    Login(Arc<PrepareLogin>),
}

type PrepareLogin = dyn Fn(&str) -> Result<Login, VaultError> + Send + Sync;

/// What is exchanged for a token, by the Kubernetes auth method or another that takes a JWT.
pub struct Login {
    /// Such as `auth/kubernetes/login`.
    pub path: String,
    /// The role to take.
    pub role: String,
    /// The proof of identity.
    pub jwt: String,
}

/// A data key as a file's `sops.hc_vault` has it.
#[derive(Clone, PartialEq, Eq, Hash)]
pub(crate) struct Transit {
    pub(crate) address: String,
    pub(crate) engine: String,
    pub(crate) key: String,
    pub(crate) ciphertext: String,
}

impl Vault {
    /// Sends `token` to the servers that [`only_at`](Self::only_at) names. Until then, none is contacted.
    pub fn with_token(token: &str) -> Self {
        Self::new(Credential::Token(token.trim().to_owned())).only_at("none")
    }

    /// Logs in to each server with what `prepare` gives for its address, once in a render and only if needed.
    ///
    /// A server for which `prepare` fails is not contacted, so it must refuse the addresses that it does not know.
    pub fn with_login(prepare: impl Fn(&str) -> Result<Login, VaultError> + Send + Sync + 'static) -> Self {
        Self::new(Credential::Login(Arc::new(prepare)))
    }

    fn new(credential: Credential) -> Self {
        Self { credential, allowed: None, roots: RootCerts::PlatformVerifier, namespace: None }
    }

    /// Asks only the servers of `list`, which is as sops's `SOPS_HC_VAULT_ALLOWLIST`: `all`, `none`, or
    /// addresses with commas between them.
    #[must_use]
    pub fn only_at(self, list: &str) -> Self {
        let prefix = |address: &str| format!("{}/", address.trim().trim_end_matches('/'));
        let allowed = match list {
            "all" => None,
            "none" => Some(Vec::new()),
            list => Some(list.split(',').map(prefix).collect()),
        };
        Self { allowed, ..self }
    }

    /// Trusts the authorities in `pem` in place of the system's. Messages call the file `name`.
    pub fn trusting(self, name: &str, pem: &[u8]) -> Result<Self, Error> {
        let certificates = parse_pem(pem).map_while(Result::ok).filter_map(|item| match item {
            PemItem::Certificate(certificate) => Some(certificate),
            _ => None,
        });
        match &certificates.collect::<Vec<_>>()[..] {
            [] => Err(Error::key(name, "holds no certificate")),
            certificates => Ok(Self { roots: RootCerts::new_with_certs(certificates), ..self }),
        }
    }

    /// Makes each request in this namespace of the server.
    #[must_use]
    pub fn in_namespace(self, namespace: &str) -> Self {
        Self { namespace: Some(namespace.to_owned()), ..self }
    }

    fn allows(&self, address: &str) -> bool {
        let address = format!("{address}/");
        self.allowed.as_ref().is_none_or(|allowed| allowed.iter().any(|prefix| address.starts_with(prefix)))
    }
}

/// Shows no token.
impl fmt::Debug for Vault {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Vault").field("allowed", &self.allowed).finish_non_exhaustive()
    }
}
