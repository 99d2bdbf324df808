//! The `Kustomization` custom resource.

mod intervals;
mod inventory;
mod status;

use std::borrow::Cow;

use krustomize_flux::{GROUP, Spec};
use krustomize_yaml::Span;
use kube::api::ObjectMeta;
use kube::core::NamespaceResourceScope;
use kube::{Resource, ResourceExt};
use serde::Deserialize;
use serde_json::{Value, json};

pub(crate) use intervals::Intervals;
pub(crate) use inventory::{Entry, Inventory, stored_id};
pub(crate) use status::{ConditionStatus, ConditionType, Status};

use crate::id::ObjectId;
use crate::json::to_node;

pub(crate) const API_VERSION: &str = "kustomize.toolkit.fluxcd.io/v1";
pub(crate) const KIND: &str = "Kustomization";

const REQUESTED_AT: &str = "reconcile.fluxcd.io/requestedAt";

#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default)]
pub(crate) struct Kustomization {
    pub(crate) metadata: ObjectMeta,
    /// As the cluster has it, with the fields that [`spec`](Self::spec) does not know.
    #[serde(rename = "spec")]
    pub(crate) raw_spec: Value,
    pub(crate) status: Status,
}

impl Kustomization {
    pub(crate) fn id(&self) -> ObjectId {
        ObjectId::new(GROUP, KIND, self.metadata.namespace.as_deref().unwrap_or_default(), &self.name_any())
    }

    pub(crate) fn spec(&self) -> Spec {
        Spec::read(&to_node(&self.raw_spec, &mut || Span::NONE), &self.id().namespace)
    }

    pub(crate) fn requested_at(&self) -> Option<&String> {
        self.annotations().get(REQUESTED_AT)
    }

    pub(crate) fn is_ready(&self) -> bool {
        self.status.holds(ConditionType::Ready) && self.status.observed_generation == self.metadata.generation
    }

    /// Whether its present spec has been applied at `revision`, though it may not be healthy yet.
    pub(crate) fn has_applied(&self, revision: &str) -> bool {
        let Self { metadata, status, .. } = self;
        (status.last_applied_revision == revision && status.observed_generation == metadata.generation)
            || (status.last_attempted_revision == revision && status.is_past_apply(metadata.generation))
    }

    /// Changes whenever it is to run again.
    pub(crate) fn run_trigger(&self) -> String {
        let ObjectMeta { uid, generation, deletion_timestamp, .. } = &self.metadata;
        format!("{:?}", (uid, generation, deletion_timestamp, self.requested_at()))
    }

    /// Changes whenever those who depend on it should look again.
    pub(crate) fn readiness(&self) -> String {
        let ObjectMeta { generation, labels, annotations, .. } = &self.metadata;
        let Status { last_applied_revision, last_attempted_revision, .. } = &self.status;
        let revisions = (last_applied_revision, last_attempted_revision);
        format!("{:?}", (self.is_ready(), generation, revisions, labels, annotations))
    }

    /// Drops what the watch has no use for. A run reads the whole object afresh.
    pub(crate) fn drop_unwatched_fields(&mut self) {
        self.metadata.managed_fields = None;
        self.raw_spec = json!({"dependsOn": self.raw_spec.get("dependsOn")});
        self.status.inventory = None;
        self.status.history.clear();
    }
}

impl Resource for Kustomization {
    type DynamicType = ();
    type Scope = NamespaceResourceScope;

    fn kind((): &()) -> Cow<'_, str> {
        KIND.into()
    }

    fn group((): &()) -> Cow<'_, str> {
        GROUP.into()
    }

    fn version((): &()) -> Cow<'_, str> {
        "v1".into()
    }

    fn plural((): &()) -> Cow<'_, str> {
        "kustomizations".into()
    }

    fn meta(&self) -> &ObjectMeta {
        &self.metadata
    }

    fn meta_mut(&mut self) -> &mut ObjectMeta {
        &mut self.metadata
    }
}
