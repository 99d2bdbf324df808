//! The dry run of one object.

use serde_json::Value;

use super::body::keeping_ignored;
use super::{Applier, Warning, drift, failed, force, managers};
use crate::cluster::{Address, ApiError, Change, Effect, retry_on_conflict};
use crate::failure::Result;
use crate::flags::Gate;
use crate::health::{Health, kstatus};
use crate::json::Fields;
use crate::kustomization::ObjectId;
use crate::render::Desired;

/// What the dry run found.
pub(super) struct Plan<'d> {
    pub(super) desired: &'d Desired,
    pub(super) step: Step,
    /// Whether it needs no wait.
    pub(super) is_settled: bool,
    pub(super) uid: String,
    unknown_fields: Vec<String>,
}

pub(super) enum Step {
    /// Its kind may not even be served.
    Skip(ObjectId),
    Keep(Address),
    Create(Address),
    Update(Address),
    Recreate(Address),
}

impl Step {
    pub(super) fn writes(&self) -> bool {
        !matches!(self, Self::Skip(_) | Self::Keep(_))
    }
}

impl<'d> Plan<'d> {
    fn new(desired: &'d Desired, step: Step, live: Option<&Value>) -> Self {
        let is_current = || live.is_some_and(|live| kstatus(live) == Health::Current);
        let is_settled = matches!(step, Step::Skip(_)) || (!step.writes() && is_current());
        let uid = live.map_or("", |live| live.text("/metadata/uid")).to_owned();
        Self { desired, step, is_settled, uid, unknown_fields: Vec::new() }
    }

    pub(super) fn id(&self) -> &ObjectId {
        match &self.step {
            Step::Skip(id) => id,
            Step::Keep(at) | Step::Create(at) | Step::Update(at) | Step::Recreate(at) => &at.id,
        }
    }

    pub(super) fn warnings(&self) -> impl Iterator<Item = Warning> {
        let message =
            |field| format!("the unknown field `{field}` is dropped, as in Flux [flux-unknown-field]");
        self.unknown_fields
            .iter()
            .map(move |field| Warning { id: self.id().clone(), message: message(field) })
    }
}

impl Applier<'_> {
    pub(super) async fn plan<'d>(&self, desired: &'d Desired) -> Result<Plan<'d>> {
        let _turn = self.turn(desired).await;
        let address = match self.cluster.locate(&desired.id, &desired.version).await {
            Err(ApiError::UnknownKind { .. } | ApiError::NoNamespace) if desired.head.is_left_alone() => {
                return Ok(Plan::new(desired, Step::Skip(desired.id.clone()), None));
            }
            located => located.map_err(failed(&desired.id, "dry-run"))?,
        };
        let (body, unknown_fields) = match desired.head.is_left_alone() {
            true => Default::default(),
            false => self.body(desired, &address).await?,
        };
        let plan = retry_on_conflict(|| self.try_plan(desired, &body, &address)).await;
        Ok(Plan { unknown_fields, ..plan.map_err(failed(&address.id, "dry-run"))? })
    }

    async fn try_plan<'d>(
        &self,
        desired: &'d Desired,
        body: &Value,
        address: &Address,
    ) -> Result<Plan<'d>, ApiError> {
        let live = match self.cluster.get::<Value>(address).await {
            // Who may not read it may not prune it either.
            Err(error) if error.code() == Some(403) && desired.head.is_left_alone() => None,
            live => live?,
        };
        let is_spared = |live: &Value| live.is_left_alone() || desired.head.is_marked("ssa", "IfNotPresent");
        let step = match &live {
            _ if desired.head.is_left_alone() || live.as_ref().is_some_and(is_spared) => {
                Step::Skip(address.id.clone())
            }
            Some(live) => self.plan_update(desired, body, address, live).await?,
            None => {
                self.cluster.patch(address, Change::Apply(body), Effect::DryRun).await?;
                Step::Create(address.clone())
            }
        };
        Ok(Plan::new(desired, step, live.as_ref()))
    }

    /// It may change who manages which field, where the dry run cannot pass otherwise, but no content.
    async fn plan_update(
        &self,
        desired: &Desired,
        body: &Value,
        address: &Address,
        live: &Value,
    ) -> Result<Step, ApiError> {
        let reassign = async |patch| self.cluster.patch(address, Change::Merge(&patch), Effect::Real).await;
        let dry_run = async |live| {
            let update = keeping_ignored(desired, body, live, address);
            self.cluster.patch(address, Change::Apply(&update), Effect::DryRun).await
        };
        let live = match self.flags.has(Gate::MigrateAPIVersion).then(|| managers::migration(live)).flatten()
        {
            Some(patch) => &reassign(patch).await?,
            None => live,
        };
        let taken;
        let verdict = match (dry_run(live).await, self.takeover(body, live)) {
            // What was set by hand may clash with the manifest, as `valueFrom` does with `value`.
            (Err(refusal), Some(patch)) if refusal.code() == Some(422) => {
                taken = reassign(patch).await?;
                dry_run(&taken).await.map(|_| true)
            }
            (answer, takeover) => answer.map(|applied| {
                takeover.is_some()
                    || drift::has_drifted(live, &applied)
                    || managers::is_of_another_version(live)
            }),
        };
        match verdict {
            Ok(true) => Ok(Step::Update(address.clone())),
            Ok(false) => Ok(Step::Keep(address.clone())),
            Err(refusal) if force::is_allowed(body, live, self.force) => {
                force::check(self.cluster, address, body, live, refusal)
                    .await
                    .map(|()| Step::Recreate(address.clone()))
            }
            Err(refusal) => Err(refusal),
        }
    }
}
