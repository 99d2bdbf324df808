//! Requests to a cluster, for objects of any kind.

mod discovery;
mod error;
pub(crate) mod kubeconfig;
mod openapi;

use std::sync::Arc;
use std::time::Duration;

use futures::{StreamExt, stream};
use http::header::{ACCEPT, CONTENT_TYPE, USER_AGENT};
use http::{Method, Request};
use kube::{Client, Config};
use serde::de::DeserializeOwned;
use serde_json::{Value, json};

pub(crate) use discovery::Address;
pub(crate) use error::{ApiError, request_failed, retry_on_conflict};
pub(crate) use openapi::{Shape, Types};

use crate::cache::Cache;
use crate::flags::Flags;
use crate::id::ObjectId;
use crate::json::{self, Fields};
use crate::metrics::Metrics;
use crate::{FLUX_CONTROLLER, USER_AGENT_NAME};

type Result<T> = std::result::Result<T, ApiError>;

/// A little longer than the API server's own limit, so that its verdict arrives if it has one.
const REQUEST_TIMEOUT: Duration = Duration::from_secs(70);

/// How often a request is sent while the server says that it is too busy.
const TRIES_WHEN_BUSY: u32 = 8;

/// A cluster, and whom to act as in it. It is cheap to clone.
#[derive(Clone)]
pub(crate) struct Cluster {
    connection: Arc<Connection>,
    /// Whom to impersonate.
    user: Option<String>,
}

/// What all who act in one cluster share.
struct Connection {
    client: Client,
    /// Without any `as` of the kubeconfig's, whose groups would add to a service account's rights.
    unimpersonated: Client,
    metrics: Arc<Metrics>,
    /// By `apiVersion`.
    resources: Cache<String, Vec<discovery::Resource>>,
    types: Cache<String, Types>,
}

/// A request's body.
pub(crate) enum Change<'a> {
    Apply(&'a Value),
    Merge(&'a Value),
    Operations(&'a Value),
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Effect {
    DryRun,
    Real,
}

impl Cluster {
    pub(crate) fn connect(mut config: Config, metrics: Arc<Metrics>) -> kube::Result<Self> {
        // Its retries of a 503 last for minutes, and a broken aggregated API gives one for every request.
        config.default_retry = false;
        let client = Client::try_from(config.clone())?;
        let user = &mut config.auth_info;
        let unimpersonated = match user.impersonate.take() {
            Some(_) => {
                (user.impersonate_uid, user.impersonate_groups) = (None, None);
                user.impersonate_user_extra = None;
                Client::try_from(config)?
            }
            None => client.clone(),
        };
        let (resources, types) = Default::default();
        let connection = Connection { client, unimpersonated, metrics, resources, types };
        Ok(Self { connection: Arc::new(connection), user: None })
    }

    pub(crate) fn as_service_account(&self, namespace: &str, name: &str) -> Self {
        Self { user: Some(format!("system:serviceaccount:{namespace}:{name}")), ..self.clone() }
    }

    /// For watches.
    pub(crate) fn client(&self) -> Client {
        self.connection.client.clone()
    }

    pub(crate) fn drop_idle(&self) {
        self.connection.resources.drop_idle();
        self.connection.types.drop_idle();
    }

    /// The object, or `None` if its kind is served and it is not there.
    pub(crate) async fn get<T: DeserializeOwned>(&self, address: &Address) -> Result<Option<T>> {
        self.unless_absent(address, self.send(Method::GET, address.path(), None).await)
    }

    /// The objects of a known type, in one namespace or in all.
    pub(crate) async fn list<K>(&self, namespace: Option<&str>) -> Result<Vec<K>>
    where
        K: kube::Resource<DynamicType = ()> + DeserializeOwned,
    {
        #[derive(serde::Deserialize)]
        struct List<K> {
            items: Vec<K>,
        }
        Ok(self.send::<List<K>>(Method::GET, K::url_path(&(), namespace), None).await?.items)
    }

    /// The object and its address, in any version but best in `version`. A kind that is gone has no objects.
    pub(crate) async fn find(&self, id: &ObjectId, version: &str) -> Result<Option<(Address, Value)>> {
        let attempt = async || match self.locate_any_version(id, version).await? {
            Some(address) => Ok(self.get(&address).await?.map(|object| (address, object))),
            None => Ok(None),
        };
        match attempt().await {
            // What was remembered of the version was out of date, and has been dropped.
            Err(ApiError::UnknownKind { .. }) => attempt().await,
            found => found,
        }
    }

    /// Changes the object as Flux's field manager.
    pub(crate) async fn patch(&self, address: &Address, change: Change<'_>, effect: Effect) -> Result<Value> {
        let force = if matches!(change, Change::Apply(_)) { "&force=true" } else { "" };
        let path = format!("{}?fieldManager={FLUX_CONTROLLER}{force}{}", address.path(), effect.query());
        self.send(Method::PATCH, path, Some(change.typed())).await
    }

    /// Changes a Kustomization, or with `subresource` such as `/status` a part of it, under the name that Flux's
    /// controller uses for that.
    pub(crate) async fn patch_kustomization(
        &self,
        address: &Address,
        subresource: &str,
        change: Change<'_>,
    ) -> Result<()> {
        let path = format!("{}{subresource}?fieldManager=gotk-{FLUX_CONTROLLER}", address.path());
        self.send::<serde::de::IgnoredAny>(Method::PATCH, path, Some(change.typed())).await.map(drop)
    }

    pub(crate) async fn create(&self, address: &Address, object: &Value, effect: Effect) -> Result<Value> {
        let path = format!("{}?fieldManager={FLUX_CONTROLLER}{}", address.collection, effect.query());
        self.send(Method::POST, path, Some(("application/json", object))).await
    }

    /// Has the service account at `address` issued a token.
    pub(crate) async fn request_token(&self, address: &Address, request: &Value) -> Result<Value> {
        self.send(Method::POST, format!("{}/token", address.path()), Some(("application/json", request)))
            .await
    }

    /// Deletes the object, unless it has changed since it was read as `live`.
    pub(crate) async fn delete(&self, address: &Address, live: &Value) -> Result<()> {
        let (uid, version) = (live.text("/metadata/uid"), live.text("/metadata/resourceVersion"));
        let options = json!({"propagationPolicy": "Background", "preconditions": {"uid": uid, "resourceVersion": version}});
        let answer = self.send(Method::DELETE, address.path(), Some(("application/json", &options))).await;
        self.unless_absent::<serde::de::IgnoredAny>(address, answer).map(drop)
    }

    /// A 404 names the object if only that is missing. Any other is about the kind, and proves no absence.
    fn unless_absent<T>(&self, address: &Address, answer: Result<T>) -> Result<Option<T>> {
        match answer {
            Err(ApiError::Refused(status)) if status.code == 404 => match status.details {
                Some(details) if !details.name.is_empty() => Ok(None),
                _ => Err(self.forget_kind(address)),
            },
            answer => answer.map(Some),
        }
    }

    async fn send<T: DeserializeOwned>(
        &self,
        method: Method,
        path: String,
        body: Option<(&str, &Value)>,
    ) -> Result<T> {
        let mut request = Request::builder().method(method).uri(&path);
        request = request.header(ACCEPT, "application/json").header(USER_AGENT, USER_AGENT_NAME);
        if let Some(user) = &self.user {
            request = request.header("Impersonate-User", user);
        }
        let request = match body {
            Some((media, body)) => request.header(CONTENT_TYPE, media).body(json::as_yaml(body).into_bytes()),
            None => request.body(Vec::new()),
        };
        let request = request.map_err(|_| ApiError::BadName(self.user.clone().unwrap_or(path)))?;
        for _ in 1..TRIES_WHEN_BUSY {
            match self.send_once(request.clone()).await {
                Err(error) if error.code() == Some(429) => tokio::time::sleep(Duration::from_secs(1)).await,
                answer => return answer,
            }
        }
        self.send_once(request).await
    }

    async fn send_once<T: DeserializeOwned>(&self, request: Request<Vec<u8>>) -> Result<T> {
        let Connection { client, unimpersonated, metrics, .. } = &*self.connection;
        let client = if self.user.is_some() { unimpersonated } else { client };
        let method = request.method().clone();
        let answer = match tokio::time::timeout(REQUEST_TIMEOUT, client.request_text(request)).await {
            Ok(answer) => answer.map_err(ApiError::from),
            Err(_) => Err(ApiError::Unreachable("the request timed out".into())),
        };
        metrics.count_request(&method, answer.as_ref().map_or_else(ApiError::code, |_| Some(200)));
        serde_json::from_str(&answer?).map_err(|_| ApiError::InvalidResponse)
    }

    /// Discovery is the same for all, so it is read with the connection's own rights.
    async fn read_public<T: DeserializeOwned>(&self, path: String) -> Result<T> {
        Self { user: None, ..self.clone() }.send(Method::GET, path, None).await
    }
}

impl<'a> Change<'a> {
    fn typed(self) -> (&'static str, &'a Value) {
        match self {
            Self::Apply(body) => ("application/apply-patch+yaml", body),
            Self::Merge(body) => ("application/merge-patch+json", body),
            Self::Operations(body) => ("application/json-patch+json", body),
        }
    }
}

impl Effect {
    fn query(self) -> &'static str {
        if self == Self::DryRun { "&dryRun=All" } else { "" }
    }
}

/// Awaits `requests`, as many at once as `--concurrent-ssa` allows, and gives their answers in order.
pub(crate) async fn few_at_a_time<F: Future>(flags: &Flags, requests: Vec<F>) -> Vec<F::Output> {
    stream::iter(requests).buffered(flags.concurrent_ssa.get()).collect().await
}
