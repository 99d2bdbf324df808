//! What a run reads with the controller's own rights: its source, variables and kubeconfig.

use std::sync::Arc;

use k8s_openapi::api::core::v1::{ConfigMap, Secret};
use krustomize_flux::{KubeConfig, Spec};
use serde_json::Value;

use super::Run;
use crate::artifact::{Artifact, SOURCE_GROUP};
use crate::cluster::{Address, Cluster, kubeconfig, request_failed};
use crate::failure::{Failure, Reason, Result, Retry};
use crate::flags::Gate;
use crate::id::ObjectId;
use crate::json::Fields;

impl Run<'_> {
    pub(super) fn namespace(&self) -> &str {
        &self.address.id.namespace
    }

    pub(super) fn source_id(&self) -> ObjectId {
        source_of(self.spec)
    }

    pub(super) async fn artifact(&self) -> Result<Artifact> {
        let (id, flags) = (self.source_id(), &self.context.flags);
        self.check_namespace(&id, "")?;
        if id.kind == "ExternalArtifact" && !flags.has(Gate::ExternalArtifact) {
            let message = "the feature gate `ExternalArtifact` is turned off";
            return Err(Reason::FeatureGateDisabled.with_message(message).stalled());
        }
        let read = async {
            let found = self.context.cluster.find(&id, "v1").await;
            found.map(|found| found.map(|(_, source)| Artifact::of(&source["status"])))
        };
        let found =
            self.context.triggers.follow(self.key, &id, read, |it| Artifact::version(it.as_ref())).await;
        let absent = |message: String| Reason::ArtifactFailed.with_message(message).retrying(Retry::Waiting);
        match found.map_err(request_failed(Reason::ArtifactFailed, format!("cannot read {id}")))? {
            Some(Some(artifact)) => Ok(artifact),
            Some(None) => Err(absent(format!("Source artifact not found: {id} has none yet"))),
            None => Err(absent(format!("Source not found: there is no {id}"))),
        }
    }

    /// Enforces `--no-cross-namespace-refs`.
    pub(super) fn check_namespace(&self, id: &ObjectId, how: &str) -> Result<()> {
        if self.context.flags.no_cross_namespace_refs && id.namespace != self.namespace() {
            let message = format!("can't access '{id}'{how}, cross-namespace references have been blocked");
            return Err(Reason::AccessDenied.with_message(message).stalled());
        }
        Ok(())
    }

    /// The object of each entry of `substituteFrom`.
    pub(super) async fn variables(&self) -> Result<Vec<Option<Value>>> {
        let mut objects = Vec::new();
        for reference in self.spec.substitute_from() {
            let id = ObjectId::new("", &reference.id.kind, self.namespace(), &reference.id.name);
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
        let names = [&*self.spec.service_account_name, &*self.context.flags.default_service_account];
        names.into_iter().find(|name| !name.is_empty())
    }

    /// Where to apply, prune and poll, and as whom.
    pub(super) async fn target_cluster(&self) -> Result<Cluster> {
        let cluster = self.remote_cluster().await?.unwrap_or_else(|| self.context.cluster.clone());
        Ok(match self.service_account() {
            Some(name) => cluster.as_service_account(self.namespace(), name),
            None => cluster,
        })
    }

    async fn remote_cluster(&self) -> Result<Option<Cluster>> {
        let Some(kube_config) = &self.spec.kube_config else { return Ok(None) };
        let (key, reason) = (kube_config.secret_key.as_str(), || Reason::ReconciliationFailed);
        let id = ObjectId::new("", "Secret", self.namespace(), kubeconfig_secret(kube_config)?);
        let secret =
            self.config(&id, reason()).await?.ok_or_else(|| not_found(reason(), "kubeConfig", &id))?;
        let keys: &[&str] = if key.is_empty() { &["value", "value.yaml"] } else { &[key] };
        let Some((_, bytes)) = keys.iter().find_map(|key| secret.secret_data().find(|(name, _)| name == key))
        else {
            return Err(
                reason().with_message(format!("{id} has no kubeconfig under `{}`", keys.join("` or `")))
            );
        };
        let connect = async {
            let name = format!("the kubeconfig in {id}");
            let config = kubeconfig::read(&name, &bytes, self.context.flags.insecure_kubeconfig_tls)?;
            Cluster::connect(config, Arc::clone(&self.context.metrics))
                .map(|cluster| (bytes.clone(), cluster))
                .map_err(|_| {
                    reason()
                        .with_message(format!("{name} has a certificate, key or proxy that cannot be used"))
                })
        };
        let key = (id.clone(), key.to_owned());
        let connected = self.context.remote_clusters.get(key, |(used, _), _| *used == bytes, connect).await?;
        Ok(Some(connected.1.clone()))
    }

    /// Reads a ConfigMap or a Secret. If it is labelled for watching, its next change starts a run.
    pub(super) async fn config(&self, id: &ObjectId, reason: Reason) -> Result<Option<Value>> {
        let address = if id.kind == "Secret" { Address::of::<Secret> } else { Address::of::<ConfigMap> };
        let read = async { self.context.cluster.get(&address(id.clone())?).await };
        let version = |object: &Value| object.text("/metadata/resourceVersion").to_owned();
        let found = self.context.triggers.follow(self.key, id, read, version).await;
        found.map_err(request_failed(reason, format!("cannot read {id}")))
    }
}

/// The source that `spec` names. The CRD requires one.
pub(super) fn source_of(spec: &Spec) -> ObjectId {
    match &spec.source_ref {
        Some(source) => ObjectId::in_group(SOURCE_GROUP, &source.id),
        None => ObjectId::new(SOURCE_GROUP, "", "", ""),
    }
}

/// The name of the Secret. Flux's other way into a cluster is refused, rather than applying to this one.
pub(super) fn kubeconfig_secret(config: &KubeConfig) -> Result<&str> {
    let advice = "there is no workload identity; use `secretRef`";
    let unsupported = || Failure::unsupported("spec.kubeConfig.configMapRef", advice).stalled();
    config.secret_name.as_deref().ok_or_else(unsupported)
}

pub(super) fn not_found(reason: Reason, field: &str, id: &ObjectId) -> Failure {
    reason.with_message(format!("spec.{field}: {id} was not found"))
}
