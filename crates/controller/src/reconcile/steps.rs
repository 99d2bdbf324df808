//! From a source's revision to a healthy cluster. Each step runs only if all before it have succeeded.

use std::collections::HashSet;
use std::future::pending;
use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher};
use std::sync::Arc;

use futures::FutureExt;
use tokio_util::sync::CancellationToken;

use super::Run;
use super::handover::Handover;
use super::inputs::kubeconfig_secret;
use super::report::Report;
use crate::action::{Action, ObjectResult};
use crate::apply::prune::Pruner;
use crate::apply::{Applier, Recorder, Warning};
use crate::artifact::Unpacked;
use crate::cluster::Cluster;
use crate::events::Level;
use crate::failure::{Reason, Result};
use crate::health::HealthRules;
use crate::id::ObjectId;
use crate::kustomization::Entry;
use crate::render::{Built, Notice};

/// How many of a run's warnings become events.
const MOST_NOTICES: usize = 20;

impl Run<'_> {
    pub(super) async fn attempt(&mut self) -> Result<()> {
        if let Some(config) = &self.spec.kube_config {
            kubeconfig_secret(config)?;
        }
        let mut rules = HealthRules::compile(&self.spec.health_check_exprs).await?;
        let artifact = self.artifact().await?;
        self.report.artifact = Some(artifact.clone());
        self.check_dependencies().await?;
        self.report.begin().await?;

        let files = self.files(&artifact).await?;
        let built = self.build(Arc::clone(&files)).await?;
        rules.note_jobs(&built.objects);
        let cluster = self.target_cluster().await?;
        let (applied, mut notices) = self.apply(&cluster, built, &rules).await?;
        let pruned = self.prune(&cluster, &applied, files, &mut notices).await;
        self.emit_notices(notices).await;
        pruned?;
        self.check_health(&cluster, &applied, &rules).await
    }

    /// Gives what became of each object, and the warnings and notes so far.
    async fn apply(
        &mut self,
        cluster: &Cluster,
        built: Built,
        rules: &HealthRules,
    ) -> Result<(Vec<ObjectResult>, Vec<Notice>)> {
        let withdrawn = CancellationToken::new();
        let applier = Applier {
            cluster,
            flags: &self.context.flags,
            force: self.spec.force,
            withdrawn: withdrawn.clone(),
            rules,
            large: Default::default(),
        };
        let watch = self.withdrawn().map(|()| withdrawn.cancel()).then(|()| pending());
        let mut record =
            ApplyRecord { report: &mut self.report, results: Vec::new(), notices: built.notices };
        let applied = tokio::select! {
            applied = applier.apply(&built.objects, &mut record) => applied,
            never = watch => never,
        };
        let ApplyRecord { results, notices, .. } = record;
        self.report.changes(&results).await;
        match applied {
            Ok(()) => Ok((results, notices)),
            Err(failure) => {
                self.emit_notices(notices).await;
                Err(failure)
            }
        }
    }

    /// Emits each warning once, and not again at every interval.
    async fn emit_notices(&self, mut notices: Vec<Notice>) {
        notices.sort_by_key(|notice| !notice.is_warning);
        let hash = |notice| BuildHasherDefault::<DefaultHasher>::default().hash_one(notice);
        let shown = &notices[..notices.len().min(MOST_NOTICES)];
        let emitted = self.context.with_run_state(self.key, |state| {
            std::mem::replace(&mut state.emitted, shown.iter().map(hash).collect())
        });
        for (at, notice) in shown.iter().enumerate().filter(|(_, notice)| !emitted.contains(&hash(notice))) {
            let level = if notice.is_warning { Level::Warning } else { Level::Info };
            let message = match notices.len() - shown.len() {
                more @ 1.. if at + 1 == shown.len() => &format!("{}\n(and {more} more)", notice.text),
                _ => &notice.text,
            };
            self.report.emit(level, &Reason::Progressing, message).await;
        }
    }

    /// An entry leaves the inventory only once its object has gone, or is no longer ours to delete.
    async fn prune(
        &mut self,
        cluster: &Cluster,
        applied: &[ObjectResult],
        files: Arc<Unpacked>,
        notices: &mut Vec<Notice>,
    ) -> Result<()> {
        let new: Vec<Entry> = applied.iter().map(ObjectResult::entry).collect();
        let mut stale = if self.spec.prune { self.report.inventory().stale(&new) } else { Vec::new() };
        self.report.inventory().entries = [new.clone(), stale.clone()].concat();
        // A new role may have taken the entry of an old one whose name is stored alike.
        let created = applied.iter().filter(|result| self.spec.prune && result.action == Action::Created);
        stale.extend(created.map(ObjectResult::entry).filter(|entry| entry.objects().len() > 1));
        let generated: HashSet<ObjectId> =
            applied.iter().filter_map(|result| result.id.without_hash()).collect();
        let outdated = |id: &ObjectId| id.without_hash().is_some_and(|stem| generated.contains(&stem));
        let Handover { holds, shared } = self.handover(&stale, Some(files), outdated).await?;
        stale.retain(|entry| !shared.contains(&entry.id));
        let current = applied.iter().map(|result| result.uid.as_str()).collect();
        let pruner =
            Pruner { cluster, flags: &self.context.flags, owner: &self.address.id, current, holds: &holds };
        let pruned = pruner.prune(stale).await;
        self.report.inventory().entries = [new, pruned.left].concat();
        self.report.changes(&pruned.deleted).await;
        if let Some(text) = self.note_holds(&pruned.held) {
            notices.push(Notice { is_warning: true, text });
        }
        pruned.failure.map_or(Ok(()), Err)
    }
}

/// What an apply has done so far.
struct ApplyRecord<'r, 'a> {
    report: &'r mut Report<'a>,
    results: Vec<ObjectResult>,
    notices: Vec<Notice>,
}

impl Recorder for ApplyRecord<'_, '_> {
    async fn announce(&mut self, entries: Vec<Entry>) -> Result<()> {
        if !entries.is_empty() {
            self.report.inventory().add(entries);
        }
        self.report.checkpoint().await
    }

    fn record(&mut self, result: ObjectResult) {
        self.results.push(result);
    }

    fn warn(&mut self, Warning { id, message }: Warning) {
        self.notices.push(Notice { is_warning: true, text: format!("{id}: {message}") });
    }
}
