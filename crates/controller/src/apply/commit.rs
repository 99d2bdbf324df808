//! Carries out the plan for one object.

use serde_json::Value;

use super::body::keeping_ignored;
use super::plan::{Plan, Step};
use super::{Applier, LONGEST_WAIT, drift, failed, force};
use crate::action::{Action, ObjectResult};
use crate::cluster::{Address, ApiError, Change, Effect, retry_on_conflict};
use crate::desired::Desired;
use crate::failure::{Reason, Result, Retry};
use crate::health::Wait;
use crate::json::Fields;

impl Applier<'_> {
    pub(super) async fn commit(&self, plan: &Plan<'_>) -> Result<ObjectResult> {
        let Plan { desired, uid, .. } = plan;
        let _turn = self.turn(desired).await;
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
        Ok(ObjectResult { id: plan.id().clone(), version: desired.version.clone(), uid, action })
    }

    /// Returns the new object's uid.
    async fn create(&self, desired: &Desired, address: &Address) -> Result<String> {
        let (body, _) = self.body(desired, address).await?;
        let created = self.cluster.patch(address, Change::Apply(&body), Effect::Real).await;
        Ok(created.map_err(failed(desired, &address.id, "apply"))?.text("/metadata/uid").to_owned())
    }

    async fn update(&self, desired: &Desired, address: &Address) -> Result<(Action, String)> {
        let (body, _) = self.body(desired, address).await?;
        let update = || async {
            retry_on_conflict(|| self.try_update(desired, &body, address)).await.map_err(failed(
                desired,
                &address.id,
                "apply",
            ))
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
        let apply =
            async |update: &Value| self.cluster.patch(address, Change::Apply(update), Effect::Real).await;
        let Some(before) = self.cluster.get::<Value>(address).await? else {
            return Ok((Value::Null, apply(body).await?));
        };
        if before.is_left_alone() {
            return Ok((before.clone(), before));
        }
        let live = match self.takeover(body, &before) {
            Some(patch) => &self.cluster.patch(address, Change::Merge(&patch), Effect::Real).await?,
            None => &before,
        };
        let after = apply(&keeping_ignored(desired, body, live, address)).await?;
        Ok((before, after))
    }

    /// Deletes the object that was dry-run, and waits until it has gone.
    async fn delete(&self, desired: &Desired, address: &Address, uid: &str) -> Result<()> {
        let may_go = |live: &Value| {
            live["metadata"]["uid"] == uid
                && !live.is_left_alone()
                && force::is_allowed(&desired.head, live, self.force)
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
        if !retry_on_conflict(attempt).await.map_err(failed(desired, &address.id, "delete"))? {
            return Err(unfinished("it has been replaced or protected since the dry run".into()));
        }
        let (id, version) = (address.id.clone(), address.version.clone());
        let old = ObjectResult { id, version, uid: uid.to_owned(), action: Action::Deleted };
        let gone = Wait::new(self.cluster, self.flags, LONGEST_WAIT).until_gone(&[old]).await;
        gone.map_err(|still_there| unfinished(still_there.to_string()))
    }
}
