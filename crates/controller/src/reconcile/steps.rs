//! From a source's revision to a healthy cluster. Each step runs only if all before it have succeeded.

use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher};
use std::sync::Arc;

use super::Run;
use super::report::Report;
use crate::apply::prune::Pruner;
use crate::apply::{Applier, Ledger, Outcome, Warning};
use crate::artifact::Unpacked;
use crate::blocking;
use crate::cluster::Cluster;
use crate::events::Level;
use crate::failure::{Reason, Result};
use crate::flags::Gate;
use crate::health::Rules;
use crate::kustomization::{Entry, Inventory};
use crate::render::{Built, Job, Remark};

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
        let built = self.build(files).await?;
        rules.note_jobs(&built.objects);
        let cluster = self.target_cluster().await?;
        let applied = self.apply(&cluster, built, &rules).await?;
        self.prune(&cluster, &applied).await?;
        self.check_health(&cluster, &applied, &rules).await
    }

    async fn build(&mut self, files: Arc<Unpacked>) -> Result<Built> {
        let flags = &self.context.flags;
        let job = Job {
            files,
            keys: self.keys().await?,
            variables: self.variables().await?,
            owner: self.address.id.clone(),
            spec: self.object.spec.clone(),
            ignore: self.spec.ignore.clone(),
            strict_substitute: flags.has(Gate::StrictPostBuildSubstitutions),
            remote_bases: !flags.no_remote_bases,
        };
        let mut redactor = std::mem::take(&mut self.report.redactor);
        let built;
        (built, self.report.redactor) = blocking(move || (job.run(&mut redactor), redactor)).await;
        built.inspect(|built| self.report.digest = Some(built.digest.clone()))
    }

    async fn apply(&mut self, cluster: &Cluster, built: Built, rules: &Rules) -> Result<Vec<Outcome>> {
        let applier = Applier {
            cluster,
            flags: &self.context.flags,
            force: self.spec.force,
            rules,
            large: Default::default(),
        };
        let mut books = Books { report: &mut self.report, outcomes: Vec::new(), remarks: built.remarks };
        let applied = applier.apply(&built.objects, &mut books).await;
        let Books { outcomes, mut remarks, .. } = books;
        remarks.sort_by_key(|remark| !remark.is_warning);
        self.remark(&remarks).await;
        self.report.changes(&outcomes).await;
        applied.map(|()| outcomes)
    }

    /// Tells each warning once, and not again at every interval.
    async fn remark(&self, remarks: &[Remark]) {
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
    async fn prune(&mut self, cluster: &Cluster, applied: &[Outcome]) -> Result<()> {
        let new = Inventory { entries: applied.iter().map(Outcome::entry).collect() };
        let stale = new.unlisted(self.report.inventory().entries.clone());
        let current = applied.iter().map(|outcome| outcome.uid.as_str()).collect();
        let pruner = Pruner { cluster, flags: &self.context.flags, owner: &self.address.id, current };
        let pruned = pruner.prune(if self.spec.prune { stale } else { Vec::new() }).await;
        self.report.inventory().entries = [new.entries, pruned.left].concat();
        self.report.changes(&pruned.deleted).await;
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
        self.remarks.push(Remark {
            is_warning: true,
            text: format!("{id}: {}", self.report.redactor.redact(&message)),
        });
    }
}
