//! The dry run and the apply of one object.

use std::time::Duration;

use serde_json::Value;

use super::{Action, Applier, LONGEST_WAIT, Outcome, Warning, drift, force, managers, normalise};
use crate::cluster::{Address, ApiError, Change, Effect, retry_on_conflict};
use crate::failure::{Failure, Reason, Result, Retry};
use crate::health::{Health, Wait, kstatus};
use crate::json::Fields;
use crate::kustomization::ObjectId;
use crate::render::Desired;

/// How old the cluster's types may be. A field that they lack may have come with an upgrade since.
const TYPES_AGE: Duration = Duration::from_secs(60 * 60);
const TYPES_AGE_TO_DROP_A_FIELD: Duration = Duration::from_secs(60);

/// What the dry run found.
pub(super) struct Plan<'d> {
    pub(super) desired: &'d Desired,
    pub(super) step: Step,
    /// Whether it needs no wait.
    pub(super) is_settled: bool,
    uid: String,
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

impl Plan<'_> {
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

fn failed(id: &ObjectId, doing: &str) -> impl FnOnce(ApiError) -> Failure + use<> {
    Reason::ReconciliationFailed.on_request(format!("{id} {doing} failed"))
}

impl Applier<'_> {
    pub(super) async fn plan<'d>(&self, desired: &'d Desired) -> Result<Plan<'d>> {
        let manifest = desired.manifest()?;
        let step = Step::Skip(desired.id.clone());
        let mut plan =
            Plan { desired, step, is_settled: true, uid: String::new(), unknown_fields: Vec::new() };
        let address = match self.cluster.locate(&desired.id, &desired.version).await {
            Err(ApiError::UnknownKind { .. } | ApiError::NoNamespace) if manifest.is_left_alone() => {
                return Ok(plan);
            }
            located => located.map_err(failed(&desired.id, "dry-run"))?,
        };
        let live = match self.cluster.get::<Value>(&address).await {
            // Who may not read it may not prune it either.
            Err(error) if error.code() == Some(403) && manifest.is_left_alone() => None,
            live => live.map_err(failed(&address.id, "dry-run"))?,
        };
        plan.uid = live.as_ref().map_or("", |live| live.text("/metadata/uid")).to_owned();
        let is_spared = |live: &Value| live.is_left_alone() || manifest.is_marked("ssa", "IfNotPresent");
        if manifest.is_left_alone() || live.as_ref().is_some_and(is_spared) {
            return Ok(Plan { step: Step::Skip(address.id), ..plan });
        }
        let body;
        (body, plan.unknown_fields) = self.body(desired, &address).await?;
        let step = self.dry_run(desired, &body, address.clone(), live.as_ref()).await;
        plan.step = step.map_err(failed(&address.id, "dry-run"))?;
        plan.is_settled = !plan.step.writes() && live.is_some_and(|live| kstatus(&live) == Health::Current);
        Ok(plan)
    }

    async fn dry_run(
        &self,
        desired: &Desired,
        body: &Value,
        address: Address,
        live: Option<&Value>,
    ) -> Result<Step, ApiError> {
        let Some(live) = live else {
            self.cluster.patch(&address, Change::Apply(body), Effect::DryRun).await?;
            return Ok(Step::Create(address));
        };
        let update = keeping_ignored(desired, body, live, &address);
        match self.cluster.patch(&address, Change::Apply(&update), Effect::DryRun).await {
            Ok(applied) if drift::has_drifted(live, &applied) => Ok(Step::Update(address)),
            Ok(_) if self.takeover(body, live).is_some() => Ok(Step::Update(address)),
            Ok(_) => Ok(Step::Keep(address)),
            Err(refusal) if force::is_allowed(body, live, self.force) => {
                force::check(self.cluster, &address, body, live, refusal)
                    .await
                    .map(|()| Step::Recreate(address))
            }
            Err(refusal) => Err(refusal),
        }
    }

    pub(super) async fn commit(&self, plan: &Plan<'_>) -> Result<Outcome> {
        let Plan { desired, uid, .. } = plan;
        let (action, uid) = match &plan.step {
            Step::Skip(_) => (Action::Skipped, uid.clone()),
            Step::Keep(_) => (Action::Unchanged, uid.clone()),
            Step::Create(address) => (Action::Created, self.create(desired, address).await?),
            Step::Update(address) => self.update(desired, address).await?,
            Step::Recreate(address) => {
                self.delete(desired, address, uid).await?;
                (Action::Created, self.create(desired, address).await?)
            }
        };
        Ok(Outcome { id: plan.id().clone(), version: desired.version.clone(), uid, action })
    }

    /// Returns the new object's uid.
    async fn create(&self, desired: &Desired, address: &Address) -> Result<String> {
        let (body, _) = self.body(desired, address).await?;
        let created = self.cluster.patch(address, Change::Apply(&body), Effect::Real).await;
        Ok(created.map_err(failed(&address.id, "apply"))?.text("/metadata/uid").to_owned())
    }

    async fn update(&self, desired: &Desired, address: &Address) -> Result<(Action, String)> {
        let (body, _) = self.body(desired, address).await?;
        let update = || async {
            retry_on_conflict(|| self.try_update(desired, &body, address))
                .await
                .map_err(failed(&address.id, "apply"))
        };
        let (before, mut after) = update().await?;
        // An object that is older than field management gets its first manager only now.
        if self.takeover(&body, &after).is_some() {
            (_, after) = update().await?;
        }
        let action = if drift::has_drifted(&before, &after) { Action::Configured } else { Action::Unchanged };
        Ok((action, after.text("/metadata/uid").to_owned()))
    }

    /// Returns the object before and after. It is read again, since the dry run of a large stage may be minutes old.
    async fn try_update(
        &self,
        desired: &Desired,
        body: &Value,
        address: &Address,
    ) -> Result<(Value, Value), ApiError> {
        let apply = async |update| self.cluster.patch(address, Change::Apply(&update), Effect::Real).await;
        let Some(before) = self.cluster.get::<Value>(address).await? else {
            return Ok((Value::Null, apply(body.clone()).await?));
        };
        if before.is_left_alone() {
            return Ok((before.clone(), before));
        }
        let live = match self.takeover(body, &before) {
            Some(patch) => &self.cluster.patch(address, Change::Merge(&patch), Effect::Real).await?,
            None => &before,
        };
        let mut update = keeping_ignored(desired, body, live, address);
        if let Some(metadata) = update["metadata"].as_object_mut().filter(|_| !desired.ignored.is_empty()) {
            // The values that were kept must still be the live ones.
            metadata.insert("resourceVersion".into(), live["metadata"]["resourceVersion"].clone());
        }
        let after = apply(update).await?;
        Ok((before, after))
    }

    /// Deletes the object that was dry-run, and waits until it has gone.
    async fn delete(&self, desired: &Desired, address: &Address, uid: &str) -> Result<()> {
        let manifest = desired.manifest()?;
        let may_go = |live: &Value| {
            live["metadata"]["uid"] == uid
                && !live.is_left_alone()
                && force::is_allowed(&manifest, live, self.force)
        };
        let attempt = || async {
            match self.cluster.get::<Value>(address).await? {
                Some(live) if may_go(&live) => self.cluster.delete(address, &live).await.map(|()| true),
                other => Ok(other.is_none()),
            }
        };
        let unfinished = |cause: String| {
            Reason::ReconciliationFailed
                .about(format!("cannot make {} again", address.id), cause)
                .retrying(Retry::Soon)
        };
        if !retry_on_conflict(attempt).await.map_err(failed(&address.id, "delete"))? {
            return Err(unfinished("it has been replaced or protected since the dry run".into()));
        }
        let (id, version) = (address.id.clone(), address.version.clone());
        let old = Outcome { id, version, uid: uid.to_owned(), action: Action::Deleted };
        let gone = Wait::new(self.cluster, self.flags, LONGEST_WAIT).until_gone(&[old]).await;
        gone.map_err(|still_there| unfinished(still_there.to_string()))
    }

    fn takeover(&self, body: &Value, live: &Value) -> Option<Value> {
        let merges = body.is_marked("ssa", "Merge") || live.is_marked("ssa", "Merge");
        if merges { None } else { managers::takeover(body, live, &self.flags.override_manager) }
    }

    /// What to send, and the unknown fields that were left out of it.
    async fn body(&self, desired: &Desired, address: &Address) -> Result<(Value, Vec<String>)> {
        let refuse = |cause: String| Reason::ReconciliationFailed.about(&address.id, cause);
        let (mut body, mut unknown) = self.normalised(desired, address, TYPES_AGE).await?;
        if !unknown.is_empty() {
            (body, unknown) = self.normalised(desired, address, TYPES_AGE_TO_DROP_A_FIELD).await?;
        }
        match unknown.first().filter(|_| self.lossless) {
            Some(field) => Err(refuse(format!("unknown field `{field}`"))),
            None => Ok((body, unknown)),
        }
    }

    async fn normalised(
        &self,
        desired: &Desired,
        address: &Address,
        max_age: Duration,
    ) -> Result<(Value, Vec<String>)> {
        let mut body = desired.manifest()?;
        normalise::tidy(&mut body, address);
        if body.is_secret() {
            normalise::fold_string_data(&mut body)
                .map_err(|why| Reason::ReconciliationFailed.saying(format!("{}: {why}", address.id)))?;
        }
        if !normalise::is_typed(address) {
            return Ok((body, Vec::new()));
        }
        let reading = format!("cannot read the cluster's schema of `{}`", address.api_version());
        let types = self.cluster.types(address, max_age).await;
        let types = types.map_err(Reason::ReconciliationFailed.on_request(reading))?;
        let unknown = types.of(address).map(|shape| normalise::conform(&mut body, shape, &types));
        Ok((body, unknown.unwrap_or_default()))
    }
}

fn keeping_ignored(desired: &Desired, body: &Value, live: &Value, address: &Address) -> Value {
    let mut update = body.clone();
    desired.ignored.iter().for_each(|pointer| drift::keep_live(&mut update, live, pointer));
    // A pointer may have covered `metadata` or `status`.
    normalise::tidy(&mut update, address);
    update
}
