//! Logging in to Vault as a service account, at the servers that `--sops-vault-configmap` lists.

use k8s_openapi::api::authentication::v1::SelfSubjectReview;
use k8s_openapi::api::core::v1::{ConfigMap, ServiceAccount};
use krustomize_sops::{Login, Vault, VaultError};
use krustomize_yaml::{Dialect, Sources};
use serde_json::{Value, json};
use tokio::runtime::Handle;
use tokio_util::sync::CancellationToken;

use crate::cluster::{Address, ApiError, Cluster, Effect};
use crate::id::ObjectId;
use crate::json::Fields;

const AUTHENTICATION: &str = "authentication.k8s.io";

/// The shortest life that the API server gives a token. It is used once, at once.
const TOKEN_SECONDS: u32 = 600;

pub(super) struct VaultLogin {
    pub(super) cluster: Cluster,
    /// The ConfigMap that lists them.
    pub(super) servers: ObjectId,
    /// `None` is the controller's own.
    pub(super) account: Option<ObjectId>,
    pub(super) shutdown: CancellationToken,
}

impl VaultLogin {
    /// Only the build finds out which servers are needed, so it asks from its own thread.
    pub(super) fn into_vault(self) -> Vault {
        let runtime = Handle::current();
        Vault::with_login(move |address| {
            let login = runtime.block_on(self.shutdown.run_until_cancelled(self.prepare(address)));
            login.unwrap_or_else(|| Err(VaultError::Temporary("the controller is shutting down".to_owned())))
        })
    }

    async fn prepare(&self, address: &str) -> Result<Login, VaultError> {
        let path = self.login_path(address).await?;
        let account = match &self.account {
            Some(account) => account.clone(),
            None => self.own_account().await?,
        };
        // With this audience, the server cannot use the token anywhere else.
        let request = json!({"spec": {"audiences": [address], "expirationSeconds": TOKEN_SECONDS}});
        let issue = async {
            self.cluster.request_token(&Address::of::<ServiceAccount>(account.clone())?, &request).await
        };
        let issued = issue.await.map_err(on_request(format!("cannot get a token for {account}")))?;
        let role = format!("{}_{}", account.namespace, account.name);
        Ok(Login { path, role, jwt: issued.text("/status/token").to_owned() })
    }

    async fn login_path(&self, address: &str) -> Result<String, VaultError> {
        let id = &self.servers;
        let read = async { self.cluster.get::<Value>(&Address::of::<ConfigMap>(id.clone())?).await };
        let found = read.await.map_err(on_request(format!("cannot read {id}")))?;
        let found = found.ok_or_else(|| {
            VaultError::Permanent(format!("{id}, the list of Vault servers, was not found"))
        })?;
        let Some(servers) = listed_servers(&found) else {
            return Err(VaultError::Permanent(format!(
                "{id} has no `config.yaml` with a list of `instances`"
            )));
        };
        match servers.into_iter().rfind(|server| server.address == address) {
            Some(server) if !server.login_path.is_empty() => Ok(server.login_path),
            _ => Err(VaultError::Permanent(format!("{id} has no login path for Vault at {address}"))),
        }
    }

    async fn own_account(&self) -> Result<ObjectId, VaultError> {
        let ask = async {
            let id = ObjectId::new(AUTHENTICATION, "SelfSubjectReview", "", "self");
            self.cluster.create(&Address::of::<SelfSubjectReview>(id)?, &json!({}), Effect::Real).await
        };
        let review =
            ask.await.map_err(on_request("cannot find the controller's service account".to_owned()))?;
        let user = review.text("/status/userInfo/username");
        match user.strip_prefix("system:serviceaccount:").and_then(|account| account.split_once(':')) {
            Some((namespace, name)) => Ok(ObjectId::new("", "ServiceAccount", namespace, name)),
            None => Err(VaultError::Permanent(
                "the controller has no service account to log in to Vault as".to_owned(),
            )),
        }
    }
}

/// An entry of the ConfigMap's `instances`.
pub(super) struct Server {
    pub(super) address: String,
    login_path: String,
}

/// The servers in the ConfigMap, unless it has no list of them.
pub(super) fn listed_servers(config_map: &Value) -> Option<Vec<Server>> {
    let source = Sources::default().add("", config_map.text("/data/config.yaml"));
    let documents = krustomize_yaml::read(&source, Dialect::Embedded).ok()?.documents;
    let servers = documents.first()?.get("instances")?.items().iter().filter_map(|instance| {
        let login_path = instance.text_at(&["loginPath"]).unwrap_or_default().to_owned();
        Some(Server { address: instance.text_at(&["address"])?.to_owned(), login_path })
    });
    Some(servers.collect())
}

fn on_request(subject: String) -> impl FnOnce(ApiError) -> VaultError {
    move |error| {
        let variant = if error.is_temporary() { VaultError::Temporary } else { VaultError::Permanent };
        variant(format!("{subject}: {error}"))
    }
}
