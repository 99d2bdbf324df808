//! What a run reads with the controller's own rights: its source, variables and kubeconfig.

use std::sync::Arc;

use k8s_openapi::api::core::v1::{ConfigMap, Secret};
use serde_json::Value;

use super::Run;
use crate::artifact::{Artifact, SOURCE_GROUP};
use crate::cluster::{Address, Cluster, kubeconfig};
use crate::failure::{Failure, Reason, Result, Retry};
use crate::flags::Gate;
use crate::json::Fields;
use crate::kustomization::ObjectId;

impl Run<'_> {
    pub(super) fn namespace(&self) -> &str {
        &self.address.id.namespace
    }

    pub(super) fn source_id(&self) -> ObjectId {
        let source = &self.spec.source_ref;
        ObjectId::new(SOURCE_GROUP, &source.kind, source.namespace_or(self.namespace()), &source.name)
    }

    pub(super) async fn artifact(&self) -> Result<Artifact> {
        let (id, flags) = (self.source_id(), &self.context.flags);
        self.check_reach(&id, "")?;
        if id.kind == "ExternalArtifact" && !flags.has(Gate::ExternalArtifact) {
            let message = "the feature gate `ExternalArtifact` is turned off";
            return Err(Reason::FeatureGateDisabled.saying(message).stalled());
        }
        let read = async {
            let found = self.context.cluster.find(&id, "v1").await;
            found.map(|found| found.map(|(_, source)| Artifact::of(&source["status"])))
        };
        let found =
            self.context.triggers.follow(self.key, &id, read, |it| Artifact::version(it.as_ref())).await;
        let absent = |message: String| Reason::ArtifactFailed.saying(message).retrying(Retry::Waiting);
        match found.map_err(Reason::ArtifactFailed.on_request(format!("cannot read {id}")))? {
            Some(Some(artifact)) => Ok(artifact),
            Some(None) => Err(absent(format!("Source artifact not found: {id} has none yet"))),
            None => Err(absent(format!("Source not found: there is no {id}"))),
        }
    }

    /// Enforces `--no-cross-namespace-refs`.
    pub(super) fn check_reach(&self, id: &ObjectId, how: &str) -> Result<()> {
        if self.context.flags.no_cross_namespace_refs && id.namespace != self.namespace() {
            let message = format!("can't access '{id}'{how}, cross-namespace references have been blocked");
            return Err(Reason::AccessDenied.saying(message).stalled());
        }
        Ok(())
    }

    /// The object of each entry of `substituteFrom`.
    pub(super) async fn variables(&self) -> Result<Vec<Option<Value>>> {
        let mut objects = Vec::new();
        for reference in &self.spec.post_build.substitute_from {
            let id = ObjectId::new("", &reference.kind, self.namespace(), &reference.name);
            let object = self.config(&id, Reason::BuildFailed).await?;
            if object.is_none() && !reference.optional {
                return Err(not_found(Reason::BuildFailed, "postBuild.substituteFrom", &id));
            }
            objects.push(object);
        }
        Ok(objects)
    }

    /// The service account to act as, if any.
    pub(super) fn service_account(&self) -> Option<&str> {
        let names = [&self.spec.service_account_name, &self.context.flags.default_service_account];
        names.into_iter().map(String::as_str).find(|name| !name.is_empty())
    }

    /// Where to apply, prune and poll, and as whom.
    pub(super) async fn target_cluster(&self) -> Result<Cluster> {
        let cluster = self.remote_cluster().await?.unwrap_or_else(|| self.context.cluster.clone());
        Ok(self
            .service_account()
            .map_or_else(|| cluster.clone(), |name| cluster.as_service_account(self.namespace(), name)))
    }

    async fn remote_cluster(&self) -> Result<Option<Cluster>> {
        let Some(kube_config) = &self.spec.kube_config else { return Ok(None) };
        let (reference, reason) = (kube_config.secret()?, || Reason::ReconciliationFailed);
        let id = ObjectId::new("", "Secret", self.namespace(), &reference.name);
        let secret =
            self.config(&id, reason()).await?.ok_or_else(|| not_found(reason(), "kubeConfig", &id))?;
        let keys: &[&str] =
            if reference.key.is_empty() { &["value", "value.yaml"] } else { &[&reference.key] };
        let Some((_, bytes)) = keys.iter().find_map(|key| secret.secret_data().find(|(name, _)| name == key))
        else {
            return Err(reason().saying(format!("{id} has no kubeconfig under `{}`", keys.join("` or `"))));
        };
        let connect = async {
            let name = format!("the kubeconfig in {id}");
            let config = kubeconfig::read(&name, &bytes, self.context.flags.insecure_kubeconfig_tls)?;
            Cluster::connect(config, Arc::clone(&self.context.metrics))
                .map(|cluster| (bytes.clone(), cluster))
                .map_err(|_| {
                    reason().saying(format!("{name} has a certificate, key or proxy that cannot be used"))
                })
        };
        let key = (id.clone(), reference.key.clone());
        let connected = self.context.remote_clusters.get(key, |(used, _), _| *used == bytes, connect).await?;
        Ok(Some(connected.1.clone()))
    }

    /// Reads a ConfigMap or a Secret. If it is labelled for watching, its next change starts a run.
    pub(super) async fn config(&self, id: &ObjectId, reason: Reason) -> Result<Option<Value>> {
        let address = if id.kind == "Secret" { Address::of::<Secret> } else { Address::of::<ConfigMap> };
        let read = async { self.context.cluster.get(&address(id.clone())?).await };
        let version = |object: &Value| object.text("/metadata/resourceVersion").to_owned();
        let found = self.context.triggers.follow(self.key, id, read, version).await;
        found.map_err(reason.on_request(format!("cannot read {id}")))
    }
}

pub(super) fn not_found(reason: Reason, field: &str, id: &ObjectId) -> Failure {
    reason.saying(format!("spec.{field}: {id} was not found"))
}
