//! Which stale objects must not be deleted yet, because they may be on their way to another Kustomization.
//!
//! One commit reaches each Kustomization at its own time. Whichever gets an object relabels it, and then
//! it is no longer ours to delete. So it is enough to wait for those that could get it.

use std::collections::{HashMap, HashSet};
use std::path::PathBuf;
use std::sync::Arc;
use std::time::{Duration, Instant};

use k8s_openapi::jiff::Timestamp;
use krustomize_flux::Spec;

use super::Run;
use super::inputs::source_of;
use super::mentions::Mentions;
use crate::artifact::{Artifact, Unpacked};
use crate::blocking;
use crate::cluster::request_failed;
use crate::failure::{Reason, Result};
use crate::id::ObjectId;
use crate::kustomization::{Entry, Kustomization, stored_id};
use crate::triggers::key_of;

/// For how long a Kustomization that has never been applied counts as the possible new name of an old one.
const NEW_FOR: Duration = Duration::from_secs(5 * 60);

/// The bounds of the time between two looks. It is half of the time that has been waited.
const PAUSES: (Duration, Duration) = (Duration::from_millis(500), Duration::from_secs(5 * 60));

/// After this long, a wait is worth a warning.
const WARN_AFTER: Duration = Duration::from_secs(5);

/// The id of each entry that must stay, and the Kustomization that it waits for.
pub(super) type Holds = HashMap<String, ObjectId>;

#[derive(Default)]
pub(super) struct Handover {
    pub(super) holds: Holds,
    /// The ids that another Kustomization lists but leaves as they are, as under `ssa: IfNotPresent`.
    pub(super) shared: HashSet<String>,
}

impl Run<'_> {
    /// `files` are those that the run has built, if any. `outdated` says which objects we have a newer hash for.
    pub(super) async fn handover(
        &mut self,
        stale: &[Entry],
        files: Option<Arc<Unpacked>>,
        outdated: impl Fn(&ObjectId) -> bool,
    ) -> Result<Handover> {
        let mut handover = Handover::default();
        if stale.is_empty() {
            return Ok(handover);
        }
        let (own, peers) = (&self.address.id, self.peers().await?);
        let revision = self.latest_revision().await?;
        let mut hold = |ids: &mut dyn Iterator<Item = &String>, peer: &ObjectId| {
            for id in ids {
                handover.holds.entry(id.clone()).or_insert_with(|| peer.clone());
            }
        };
        let all = || stale.iter().map(|entry| &entry.id);
        if revision.is_some() && revision.as_deref() != Some(self.report.revision()) && files.is_some() {
            // The others are judged by a revision that this run has not seen.
            hold(&mut all(), own);
        }
        let mut behind = Vec::new();
        for peer in &peers {
            let shares_source = self.shares_source(peer);
            let is_behind =
                shares_source && revision.as_ref().is_some_and(|latest| !peer.has_applied(latest));
            if peer.id() == *own {
                // A parent has changed our own spec meanwhile.
                if peer.metadata.generation != self.object.metadata.generation {
                    hold(&mut all(), own);
                }
                continue;
            }
            if !shares_source && is_new(peer) {
                hold(&mut all(), &peer.id());
            }
            let listed = self.listed_by(peer, stale);
            if !listed.is_empty() && !is_behind && self.has_run_since_asked(peer) {
                handover.shared.extend(listed.into_iter().cloned());
            } else {
                hold(&mut listed.into_iter(), &peer.id());
            }
            if is_behind {
                behind.push((peer.id(), directories(&peer.spec())));
            }
        }
        let wanted = stale.iter().flat_map(Entry::objects).filter(|id| !outdated(id)).collect();
        let files = if files.is_none() && !behind.is_empty() { self.latest_files().await } else { files };
        match (files, behind.first()) {
            (_, None) => {}
            (None, Some((peer, _))) => hold(&mut all(), peer),
            (Some(files), _) => {
                for (id, peer) in blocking(move || mentioned(&files, wanted, behind)).await {
                    hold(&mut std::iter::once(&id), &peer);
                }
            }
        }
        Ok(handover)
    }

    async fn latest_files(&mut self) -> Option<Arc<Unpacked>> {
        let artifact = self.artifact().await.ok()?;
        self.files(&artifact).await.ok()
    }

    /// The Kustomizations of our source or our namespace, this one among them. No other can take over our objects.
    async fn peers(&self) -> Result<Vec<Kustomization>> {
        let (flags, own) = (&self.context.flags, &self.address.id);
        let is_local = !flags.watch_all_namespaces || flags.no_cross_namespace_refs;
        let listed = self.context.cluster.list::<Kustomization>(is_local.then_some(&own.namespace)).await;
        let mut all =
            listed.map_err(request_failed(Reason::PruneFailed, "cannot list the Kustomizations"))?;
        all.retain(|other| other.id().namespace == own.namespace || self.shares_source(other));
        all.retain(|other| other.metadata.deletion_timestamp.is_none() || other.id() == *own);
        Ok(all)
    }

    /// Two source objects that have given the same revision follow one repository, each at its own pace.
    fn shares_source(&self, peer: &Kustomization) -> bool {
        source_of(&peer.spec()) == self.source_id()
            || self.object.status.has_seen(&peer.status.last_applied_revision)
    }

    /// It is read after the peers, so none of them can be at a later one.
    async fn latest_revision(&self) -> Result<Option<String>> {
        let id = self.source_id();
        let found = self.context.cluster.find(&id, "v1").await;
        let found = found.map_err(request_failed(Reason::PruneFailed, format!("cannot read {id}")))?;
        Ok(found.and_then(|(_, source)| Artifact::of(&source["status"])).map(|artifact| artifact.revision))
    }

    /// The ids among `stale` that `peer` has in its inventory, if it applies to the same cluster.
    fn listed_by<'e>(&self, peer: &Kustomization, stale: &'e [Entry]) -> Vec<&'e String> {
        let remote = &self.spec.kube_config;
        let is_same_cluster = peer.spec().kube_config == *remote
            && (remote.is_none() || peer.id().namespace == self.address.id.namespace);
        let inventory = match &peer.status.inventory {
            Some(inventory) if is_same_cluster => inventory,
            _ => return Vec::new(),
        };
        let listed: HashSet<&String> = inventory.entries.iter().map(|entry| &entry.id).collect();
        stale.iter().map(|entry| &entry.id).filter(|id| listed.contains(id)).collect()
    }

    /// A peer that lists an object with our labels will relabel it in its next run, or drop it, or else
    /// leaves it as it is for good. The first time, this asks for that run.
    fn has_run_since_asked(&self, peer: &Kustomization) -> bool {
        let last_run = peer.status.last_run();
        let asked_at = self.context.with_run_state(self.key, |state| match state.asked.get(&peer.id()) {
            Some(asked_at) => Some(asked_at.clone()),
            None => state.asked.insert(peer.id(), last_run.clone()),
        });
        if asked_at.is_none() && self.context.is_ours(&peer.id()) {
            self.context.triggers.enqueue(key_of(&peer.id()));
        }
        asked_at.is_some_and(|asked_at| asked_at != last_run)
    }

    /// Remembers whether anything is `held`, and says so once the wait has become long.
    pub(super) fn note_holds(&self, held: &[(ObjectId, ObjectId)]) -> Option<String> {
        let waited = self.context.with_run_state(self.key, |state| {
            let revision = self.report.revision();
            if held.is_empty() || state.holding.as_ref().is_some_and(|(at, _)| at != revision) {
                state.holding = None;
                state.asked.clear();
            }
            (!held.is_empty())
                .then(|| state.holding.get_or_insert_with(|| (revision.into(), Instant::now())).1.elapsed())
        });
        waited.filter(|waited| *waited >= WARN_AFTER).and(describe(held))
    }

    /// When to look again at the objects that are held, if there are any.
    pub(super) fn next_look(&self) -> Option<Duration> {
        let waited =
            self.context.with_run_state(self.key, |state| Some(state.holding.as_ref()?.1.elapsed()))?;
        Some((waited / 2).clamp(PAUSES.0, PAUSES.1))
    }
}

pub(super) fn describe(held: &[(ObjectId, ObjectId)]) -> Option<String> {
    let ((object, peer), others) = held.split_first()?;
    let more = if others.is_empty() { " is".to_owned() } else { format!(" and {} more are", others.len()) };
    Some(format!(
        "{object}{more} not deleted yet, since {peer} may take over and has not applied its latest revision"
    ))
}

fn is_new(object: &Kustomization) -> bool {
    let age = object.metadata.creation_timestamp.as_ref().map(|made| Timestamp::now().duration_since(made.0));
    object.status.inventory.is_none()
        && !object.spec().suspend
        && age.is_some_and(|age| age.unsigned_abs() < NEW_FOR)
}

/// The `path` and the `components` of a spec, from the artifact's root.
fn directories(spec: &Spec) -> Vec<PathBuf> {
    let path = PathBuf::from(spec.path.trim_start_matches('/'));
    let components = spec.components.iter().map(|component| path.join(component.as_str()));
    components.chain([path.clone()]).collect()
}

/// The stored id of each of `wanted` that the directories of some peer may define, with that peer.
fn mentioned(files: &Unpacked, mut wanted: Vec<ObjectId>, peers: Vec<(ObjectId, Vec<PathBuf>)>) -> Holds {
    let mut holds = Holds::new();
    for (peer, directories) in peers {
        if wanted.is_empty() {
            break;
        }
        let found = Mentions::new(files.root(), &wanted).in_build_of(&directories);
        holds.extend(found.into_iter().map(|id| (stored_id(id), peer.clone())));
        wanted.retain(|id| !holds.contains_key(&stored_id(id)));
    }
    holds
}
