//! Logging in to Vault as a service account, at the servers that `--sops-vault-configmap` lists.

use k8s_openapi::api::authentication::v1::SelfSubjectReview;
use k8s_openapi::api::core::v1::{ConfigMap, ServiceAccount};
use krustomize_sops::{Login, Obstacle, Vault};
use krustomize_yaml::{Dialect, Sources};
use serde_json::{Value, json};
use tokio::runtime::Handle;
use tokio_util::sync::CancellationToken;

use crate::cluster::{Address, ApiError, Cluster, Effect};
use crate::json::Fields;
use crate::kustomization::ObjectId;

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
            login.unwrap_or_else(|| Err(Obstacle::Passing("the controller is shutting down".to_owned())))
        })
    }

    async fn prepare(&self, address: &str) -> Result<Login, Obstacle> {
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

    async fn login_path(&self, address: &str) -> Result<String, Obstacle> {
        let id = &self.servers;
        let read = async { self.cluster.get::<Value>(&Address::of::<ConfigMap>(id.clone())?).await };
        let found = read.await.map_err(on_request(format!("cannot read {id}")))?;
        let found = found
            .ok_or_else(|| Obstacle::Lasting(format!("{id}, the list of Vault servers, was not found")))?;
        let source = Sources::default().add("", found.text("/data/config.yaml"));
        let documents =
            krustomize_yaml::read(&source, Dialect::Embedded).map(|read| read.documents).unwrap_or_default();
        let Some(instances) = documents.first().and_then(|config| config.get("instances")) else {
            return Err(Obstacle::Lasting(format!("{id} has no `config.yaml` with a list of `instances`")));
        };
        let instance = instances.items().iter().rfind(|it| it.text_at(&["address"]) == Some(address));
        match instance.and_then(|instance| instance.text_at(&["loginPath"])) {
            Some(path) if !path.is_empty() => Ok(path.to_owned()),
            _ => Err(Obstacle::Lasting(format!("{id} has no login path for Vault at {address}"))),
        }
    }

    async fn own_account(&self) -> Result<ObjectId, Obstacle> {
        let ask = async {
            let id = ObjectId::new(AUTHENTICATION, "SelfSubjectReview", "", "self");
            self.cluster.create(&Address::of::<SelfSubjectReview>(id)?, &json!({}), Effect::Real).await
        };
        let review =
            ask.await.map_err(on_request("cannot find the controller's service account".to_owned()))?;
        let user = review.text("/status/userInfo/username");
        match user.strip_prefix("system:serviceaccount:").and_then(|account| account.split_once(':')) {
            Some((namespace, name)) => Ok(ObjectId::new("", "ServiceAccount", namespace, name)),
            None => Err(Obstacle::Lasting(
                "the controller has no service account to log in to Vault as".to_owned(),
            )),
        }
    }
}

fn on_request(subject: String) -> impl FnOnce(ApiError) -> Obstacle {
    move |error| {
        let obstacle = if error.is_passing() { Obstacle::Passing } else { Obstacle::Lasting };
        obstacle(format!("{subject}: {error}"))
    }
}
