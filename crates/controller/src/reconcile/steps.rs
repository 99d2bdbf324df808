//! From a source's revision to a healthy cluster. Each step runs only if all before it have succeeded.

use std::collections::HashSet;
use std::future::pending;
use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher};
use std::sync::Arc;

use futures::FutureExt;
use tokio_util::sync::CancellationToken;

use super::Run;
use super::handover::Handover;
use super::report::Report;
use crate::apply::prune::Pruner;
use crate::apply::{Action, Applier, Ledger, Outcome, Warning};
use crate::artifact::Unpacked;
use crate::cluster::Cluster;
use crate::events::Level;
use crate::failure::{Reason, Result};
use crate::health::Rules;
use crate::kustomization::{Entry, ObjectId};
use crate::render::{Built, Remark};

/// How many of a run's warnings become events.
const MOST_REMARKS: usize = 20;

impl Run<'_> {
    pub(super) async fn attempt(&mut self) -> Result<()> {
        self.spec.check_supported()?;
        let mut rules = Rules::compile(&self.spec.health_check_exprs).await?;
        let artifact = self.artifact().await?;
        self.report.artifact = Some(artifact.clone());
        self.check_dependencies().await?;
        self.report.begin().await?;

        let files = self.files(&artifact).await?;
        let built = self.build(Arc::clone(&files)).await?;
        rules.note_jobs(&built.objects);
        let cluster = self.target_cluster().await?;
        let (applied, mut remarks) = self.apply(&cluster, built, &rules).await?;
        let pruned = self.prune(&cluster, &applied, files, &mut remarks).await;
        self.remark(remarks).await;
        pruned?;
        self.check_health(&cluster, &applied, &rules).await
    }

    /// Gives what became of each object, and what there is to remark on.
    async fn apply(
        &mut self,
        cluster: &Cluster,
        built: Built,
        rules: &Rules,
    ) -> Result<(Vec<Outcome>, Vec<Remark>)> {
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
        let mut books = Books { report: &mut self.report, outcomes: Vec::new(), remarks: built.remarks };
        let applied = tokio::select! {
            applied = applier.apply(&built.objects, &mut books) => applied,
            never = watch => never,
        };
        let Books { outcomes, remarks, .. } = books;
        self.report.changes(&outcomes).await;
        match applied {
            Ok(()) => Ok((outcomes, remarks)),
            Err(failure) => {
                self.remark(remarks).await;
                Err(failure)
            }
        }
    }

    /// Tells each warning once, and not again at every interval.
    async fn remark(&self, mut remarks: Vec<Remark>) {
        remarks.sort_by_key(|remark| !remark.is_warning);
        let hash = |remark| BuildHasherDefault::<DefaultHasher>::default().hash_one(remark);
        let shown = &remarks[..remarks.len().min(MOST_REMARKS)];
        let told = self.context.remember(self.key, |memory| {
            std::mem::replace(&mut memory.told, shown.iter().map(hash).collect())
        });
        for (at, remark) in shown.iter().enumerate().filter(|(_, remark)| !told.contains(&hash(remark))) {
            let level = if remark.is_warning { Level::Warning } else { Level::Info };
            let message = match remarks.len() - shown.len() {
                more @ 1.. if at + 1 == shown.len() => &format!("{}\n(and {more} more)", remark.text),
                _ => &remark.text,
            };
            self.report.tell(level, &Reason::Progressing, message).await;
        }
    }

    /// An entry leaves the inventory only once its object has gone, or is no longer ours to delete.
    async fn prune(
        &mut self,
        cluster: &Cluster,
        applied: &[Outcome],
        files: Arc<Unpacked>,
        remarks: &mut Vec<Remark>,
    ) -> Result<()> {
        let new: Vec<Entry> = applied.iter().map(Outcome::entry).collect();
        let mut stale = if self.spec.prune { self.report.inventory().stale(&new) } else { Vec::new() };
        self.report.inventory().entries = [new.clone(), stale.clone()].concat();
        // A new role may have taken the entry of an old one whose name is stored alike.
        let created = applied.iter().filter(|outcome| self.spec.prune && outcome.action == Action::Created);
        stale.extend(created.map(Outcome::entry).filter(|entry| entry.objects().len() > 1));
        let generated: HashSet<ObjectId> =
            applied.iter().filter_map(|outcome| outcome.id.without_hash()).collect();
        let outdated = |id: &ObjectId| id.without_hash().is_some_and(|stem| generated.contains(&stem));
        let Handover { holds, shared } = self.handover(&stale, Some(files), outdated).await?;
        stale.retain(|entry| !shared.contains(&entry.id));
        let current = applied.iter().map(|outcome| outcome.uid.as_str()).collect();
        let pruner =
            Pruner { cluster, flags: &self.context.flags, owner: &self.address.id, current, holds: &holds };
        let pruned = pruner.prune(stale).await;
        self.report.inventory().entries = [new, pruned.left].concat();
        self.report.changes(&pruned.deleted).await;
        remarks.extend(self.note_holds(&pruned.held).map(|text| Remark { is_warning: true, text }));
        pruned.failure.map_or(Ok(()), Err)
    }
}

/// What an apply has done so far.
struct Books<'r, 'a> {
    report: &'r mut Report<'a>,
    outcomes: Vec<Outcome>,
    remarks: Vec<Remark>,
}

impl Ledger for Books<'_, '_> {
    async fn announce(&mut self, entries: Vec<Entry>) -> Result<()> {
        if !entries.is_empty() {
            self.report.inventory().add(entries);
        }
        self.report.checkpoint().await
    }

    fn record(&mut self, outcome: Outcome) {
        self.outcomes.push(outcome);
    }

    fn warn(&mut self, Warning { id, message }: Warning) {
        self.remarks.push(Remark { is_warning: true, text: format!("{id}: {message}") });
    }
}
