//! The dry run of one object.

use serde_json::Value;

use super::body::keeping_ignored;
use super::{Applier, Warning, drift, failed, force, managers, ownership};
use crate::cluster::{Address, ApiError, Change, Effect, retry_on_conflict};
use crate::desired::Desired;
use crate::failure::{Reason, Result};
use crate::flags::Gate;
use crate::health::{Health, kstatus};
use crate::id::ObjectId;
use crate::json::Fields;

/// What the dry run found.
pub(super) struct Plan<'d> {
    pub(super) desired: &'d Desired,
    pub(super) step: Step,
    /// Whether it needs no wait.
    pub(super) is_settled: bool,
    pub(super) uid: String,
    /// Whether it would change the object's content, and not only who manages it.
    changes_content: bool,
    /// Whether the object bears the labels of another Kustomization.
    is_moved: bool,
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
        let is_moved = live.and_then(Fields::owner).is_some_and(|owner| Some(owner) != desired.head.owner());
        let changes_content = matches!(step, Step::Create(_) | Step::Recreate(_));
        Self { desired, step, is_settled, uid, changes_content, is_moved, unknown_fields: Vec::new() }
    }

    /// Whether nobody would list the object if a crash came right after its write.
    pub(super) fn is_new_to_us(&self) -> bool {
        matches!(self.step, Step::Create(_) | Step::Recreate(_)) || (self.is_moved && self.step.writes())
    }

    pub(super) fn id(&self) -> &ObjectId {
        match &self.step {
            Step::Skip(id) => id,
            Step::Keep(at) | Step::Create(at) | Step::Update(at) | Step::Recreate(at) => &at.id,
        }
    }

    pub(super) fn warnings(&self) -> impl Iterator<Item = Warning> {
        let message = |field| {
            format!(
                "the unknown field `{field}` is left out; the object cannot be changed until it is corrected [flux-unknown-field]"
            )
        };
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
            located => located.map_err(failed(desired, &desired.id, "dry-run"))?,
        };
        let (body, unknown_fields) = if desired.head.is_left_alone() {
            Default::default()
        } else {
            self.body(desired, &address).await?
        };
        let plan = retry_on_conflict(|| self.try_plan(desired, &body, &address)).await;
        // Without it the object may mean something else: a Role's rule with `resourceName` is for every name.
        if !unknown_fields.is_empty()
            && plan.as_ref().map_or_else(|error| error.code() == Some(422), |plan| plan.changes_content)
        {
            let fields = if unknown_fields.len() == 1 { "field" } else { "fields" };
            let cause = format!(
                "unknown {fields} `{}`; correct the name or the indentation",
                unknown_fields.join("`, `")
            );
            return Err(Reason::ReconciliationFailed.about(format!("{} is not applied", address.id), cause));
        }
        Ok(Plan { unknown_fields, ..plan.map_err(failed(desired, &address.id, "dry-run"))? })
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
            Some(live) => return self.plan_update(desired, body, address, live).await,
            None => {
                self.cluster.patch(address, Change::Apply(body), Effect::DryRun).await?;
                Step::Create(address.clone())
            }
        };
        Ok(Plan::new(desired, step, live.as_ref()))
    }

    /// It may change who manages which field, where the dry run cannot pass otherwise, but no content.
    async fn plan_update<'d>(
        &self,
        desired: &'d Desired,
        body: &Value,
        address: &Address,
        live: &Value,
    ) -> Result<Plan<'d>, ApiError> {
        let reassign = async |patch| self.cluster.patch(address, Change::Merge(&patch), Effect::Real).await;
        let dry_run = async |live| {
            let update = keeping_ignored(desired, body, live, address);
            self.cluster.patch(address, Change::Apply(&update), Effect::DryRun).await
        };
        let live = if self.flags.has(Gate::MigrateAPIVersion)
            && let Some(patch) = managers::migration(live)
        {
            &reassign(patch).await?
        } else {
            live
        };
        let takeover = self.takeover(body, live);
        let taken;
        let changes_content = match (dry_run(live).await, &takeover) {
            // What was set by hand may clash with the manifest, as `valueFrom` does with `value`.
            (Err(refusal), Some(patch)) if refusal.code() == Some(422) => {
                taken = reassign(patch.clone()).await?;
                dry_run(&taken).await.map(|_| true)
            }
            (answer, _) => answer.map(|applied| drift::has_drifted(live, &applied)),
        };
        let changes_managers = takeover.is_some()
            || managers::is_of_another_version(live)
            || ownership::shares_ignored(live, &desired.ignored);
        let plan = |step: fn(Address) -> Step| Plan::new(desired, step(address.clone()), Some(live));
        match changes_content {
            Ok(false) if !changes_managers => Ok(plan(Step::Keep)),
            Ok(changes_content) => Ok(Plan { changes_content, ..plan(Step::Update) }),
            Err(refusal) if force::is_allowed(body, live, self.force) => {
                force::check(self.cluster, address, body, live, refusal).await.map(|()| plan(Step::Recreate))
            }
            Err(refusal) => Err(refusal),
        }
    }
}
