//! The finalizer, and what happens when a Kustomization is deleted.

use std::collections::HashSet;

use k8s_openapi::api::core::v1::{Secret, ServiceAccount};
use krustomize_flux::DeletionPolicy;
use kube::{Resource, ResourceExt};
use serde::de::IgnoredAny;
use serde_json::json;

use super::Run;
use super::handover::{self, Handover};
use crate::action::ObjectResult;
use crate::apply::prune::Pruner;
use crate::cluster::{Address, ApiError, Change, Cluster, request_failed, retry_on_conflict};
use crate::events::Level;
use crate::failure::{Failure, Reason, Result, Retry};
use crate::health::Wait;
use crate::id::ObjectId;
use crate::kustomization::Kustomization;

const FINALIZER: &str = "finalizers.fluxcd.io";

pub(super) fn is_on(object: &Kustomization) -> bool {
    object.finalizers().iter().any(|finalizer| finalizer == FINALIZER)
}

/// Adds or removes it, and keeps whichever others there are by then.
pub(super) async fn set(
    cluster: &Cluster,
    address: &Address,
    object: &Kustomization,
    on: bool,
) -> Result<(), ApiError> {
    let attempt = || async {
        let live = cluster.get::<Kustomization>(address).await?;
        let Some(live) = live.filter(|live| live.uid() == object.uid()) else { return Ok(()) };
        let others = live.finalizers().iter().map(String::as_str).filter(|finalizer| *finalizer != FINALIZER);
        let mut finalizers: Vec<&str> = others.collect();
        if on {
            finalizers.push(FINALIZER);
        }
        let patch =
            json!({"metadata": {"resourceVersion": live.resource_version(), "finalizers": finalizers}});
        cluster.patch_kustomization(address, "", Change::Merge(&patch)).await
    };
    retry_on_conflict(attempt).await
}

impl Run<'_> {
    /// Any failure is tried again soon: the finalizer may be holding up a namespace.
    pub(super) async fn finalize(&mut self) -> Result<()> {
        let soon = |failure: Failure| match failure.retry {
            Retry::Waiting => failure,
            _ => failure.retrying(Retry::Soon),
        };
        if self.spec.prunes_on_deletion() && !self.report.inventory().entries.is_empty() {
            self.prune_if_able().await.map_err(soon)?;
        }
        let released = set(&self.context.cluster, self.address, self.object, false).await;
        released
            .map_err(request_failed(Reason::ReconciliationFailed, "cannot remove the finalizer"))
            .map_err(soon)
    }

    /// Deleting a tenant's namespace takes its account and its kubeconfig first, and nothing else may act for it.
    async fn prune_if_able(&mut self) -> Result<()> {
        let credentials = match &self.spec.kube_config {
            Some(config) => self.missing::<Secret>(config.secret_name.as_deref()).await?,
            None => self.missing::<ServiceAccount>(self.service_account()).await?,
        };
        let message = match credentials {
            Some(gone) => format!("nothing is pruned, since {gone} no longer exists"),
            None => {
                let Err(failure) = self.delete_inventory().await else { return Ok(()) };
                // An account that acts in another cluster need not exist in this one, so it has had a try.
                // Flux makes none, and lets the Kustomization go.
                match self.missing::<ServiceAccount>(self.service_account()).await? {
                    Some(gone)
                        if failure.retry != Retry::Waiting && !self.context.shutdown.is_cancelled() =>
                    {
                        format!("pruning failed and is not tried again, since {gone} does not exist")
                    }
                    _ => return Err(failure),
                }
            }
        };
        self.report.emit(Level::Error, &Reason::PruneFailed, &message).await;
        Ok(())
    }

    /// The id of the `K` with this name beside the Kustomization, if there is a name and no such object.
    async fn missing<K: Resource<DynamicType = ()>>(&self, name: Option<&str>) -> Result<Option<ObjectId>> {
        let Some(name) = name else { return Ok(None) };
        let id = ObjectId::new(&K::group(&()), &K::kind(&()), &self.address.id.namespace, name);
        let read = async { self.context.cluster.get::<IgnoredAny>(&Address::of::<K>(id.clone())?).await };
        let found = read.await.map_err(request_failed(Reason::PruneFailed, format!("cannot read {id}")))?;
        Ok(found.is_none().then_some(id))
    }

    async fn delete_inventory(&mut self) -> Result<()> {
        let cluster = &self.target_cluster().await?;
        let mut stale = self.report.inventory().entries.clone();
        let Handover { holds, shared } = self.handover(&stale, None, |_| false).await?;
        stale.retain(|entry| !shared.contains(&entry.id));
        let (flags, owner) = (&self.context.flags, &self.address.id);
        let pruned =
            Pruner { cluster, flags, owner, current: HashSet::new(), holds: &holds }.prune(stale).await;
        self.report.changes(&pruned.deleted).await;
        if let Some(failure) = pruned.failure {
            return Err(failure);
        }
        self.note_holds(&pruned.held);
        if let Some(message) = handover::describe(&pruned.held) {
            return Err(Reason::Progressing.with_message(message).retrying(Retry::Waiting));
        }
        if self.spec.deletion_policy == DeletionPolicy::WaitForTermination {
            self.await_termination(cluster, pruned.deleted).await?;
        }
        Ok(())
    }

    async fn await_termination(&mut self, cluster: &Cluster, mut deleted: Vec<ObjectResult>) -> Result<()> {
        // Neither it nor its namespace can go before the finalizer does.
        let own = &self.address.id;
        let holds_us = |id: &ObjectId| id == own || (id.is("", "Namespace") && id.name == own.namespace);
        deleted.retain(|result| self.spec.kube_config.is_some() || !holds_us(&result.id));
        self.worker.release();
        let wait = Wait::new(cluster, &self.context.flags, self.intervals.timeout);
        let gone = self.context.shutdown.run_until_cancelled(wait.until_gone(&deleted)).await;
        if let Err(left) =
            gone.ok_or_else(|| Reason::PruneFailed.with_message("the controller is shutting down"))?
        {
            self.report
                .emit(Level::Error, &Reason::PruneFailed, &format!("termination failed: {left}"))
                .await;
        }
        Ok(())
    }
}
