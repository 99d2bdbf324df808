//! Deletes the objects that a Kustomization no longer has.

use std::cmp::Reverse;
use std::collections::{HashMap, HashSet};
use std::sync::OnceLock;

use serde_json::Value;

use super::order;
use crate::action::{Action, ObjectResult};
use crate::cluster::{ApiError, Cluster, few_at_a_time, request_failed, retry_on_conflict};
use crate::failure::{Failure, Reason};
use crate::flags::Flags;
use crate::id::ObjectId;
use crate::json::Fields;
use crate::kustomization::{Entry, stored_id};

pub(crate) struct Pruner<'a> {
    pub(crate) cluster: &'a Cluster,
    pub(crate) flags: &'a Flags,
    /// The Kustomization.
    pub(crate) owner: &'a ObjectId,
    /// The uids of what was just applied. An old entry can name one of these in another group or namespace.
    pub(crate) current: HashSet<&'a str>,
    /// By stored id, the Kustomization that may be about to take an object over.
    pub(crate) holds: &'a HashMap<String, ObjectId>,
}

#[derive(Default)]
pub(crate) struct Pruned {
    pub(crate) deleted: Vec<ObjectResult>,
    /// These stay in the inventory.
    pub(crate) left: Vec<Entry>,
    /// Those of them that wait for another Kustomization, each with that.
    pub(crate) held: Vec<(ObjectId, ObjectId)>,
    /// Why the first of the others was left.
    pub(crate) failure: Option<Failure>,
}

enum PruneResult {
    /// It has gone, or is not ours to delete.
    Released,
    Held(ObjectId),
    Deleted(ObjectResult),
}

impl Pruner<'_> {
    /// Goes on past a failure, so that one stubborn object does not keep the rest alive.
    pub(crate) async fn prune(&self, entries: Vec<Entry>) -> Pruned {
        let mut pruned = Pruned::default();
        let mut stale = Vec::new();
        for entry in entries {
            let objects = entry.objects();
            if objects.is_empty() {
                let message = format!("the inventory's entry `{}` names no object", entry.id);
                pruned.leave(entry.clone(), Reason::PruneFailed.with_message(message));
            }
            stale.extend(objects.into_iter().map(|id| (id, entry.clone())));
        }
        stale.sort_by(|(one, _), (other, _)| Reverse(order::key(one)).cmp(&Reverse(order::key(other))));
        let silence = OnceLock::new();
        for kind in stale.chunk_by(|(one, _), (other, _)| order::same_kind(one, other)) {
            let deletions = kind.iter().map(|(id, entry)| self.delete_unless(&silence, id, &entry.version));
            for ((id, entry), answer) in kind.iter().zip(few_at_a_time(self.flags, deletions.collect()).await)
            {
                match answer.map_err(request_failed(Reason::PruneFailed, format!("{id} delete failed"))) {
                    Ok(PruneResult::Released) => {}
                    Ok(PruneResult::Held(peer)) => {
                        pruned.left.push(entry.clone());
                        pruned.held.push((id.clone(), peer));
                    }
                    Ok(PruneResult::Deleted(result)) => pruned.deleted.push(result),
                    Err(failure) => pruned.leave(entry.clone(), failure),
                }
            }
        }
        pruned
    }

    /// Once the server has not answered, the rest fail without each waiting for a time-out of its own.
    async fn delete_unless(
        &self,
        silence: &OnceLock<String>,
        id: &ObjectId,
        version: &str,
    ) -> Result<PruneResult, ApiError> {
        if let Some(cause) = silence.get() {
            return Err(ApiError::Unreachable(cause.clone()));
        }
        let answer = retry_on_conflict(|| self.delete(id, version)).await;
        if let Err(ApiError::Unreachable(cause)) = &answer {
            silence.get_or_init(|| cause.clone());
        }
        answer
    }

    async fn delete(&self, id: &ObjectId, version: &str) -> Result<PruneResult, ApiError> {
        let found = match self.cluster.find(id, version).await {
            // Such an entry is of a skipped manifest, and can name nothing in a cluster.
            Err(ApiError::NoNamespace | ApiError::BadName(_)) => None,
            // An account whose rights go by name may not look at the other readings of an entry.
            Err(error)
                if error.code() == Some(403) && Entry::new(id, version).objects().first() != Some(id) =>
            {
                None
            }
            found => found?,
        };
        let Some((address, live)) = found.filter(|(_, live)| self.may_delete(live)) else {
            return Ok(PruneResult::Released);
        };
        if let Some(peer) = self.holds.get(&stored_id(id)) {
            return Ok(PruneResult::Held(peer.clone()));
        }
        self.cluster.delete(&address, &live).await?;
        let uid = live.text("/metadata/uid").to_owned();
        Ok(PruneResult::Deleted(ObjectResult {
            id: address.id,
            version: address.version,
            uid,
            action: Action::Deleted,
        }))
    }

    fn may_delete(&self, live: &Value) -> bool {
        live.owner() == Some((&self.owner.namespace, &self.owner.name))
            && !live.is_left_alone()
            && !live.is_marked("prune", "disabled")
            && !self.current.contains(live.text("/metadata/uid"))
    }
}

impl Pruned {
    fn leave(&mut self, entry: Entry, failure: Failure) {
        self.left.push(entry);
        self.failure.get_or_insert(failure);
    }
}
