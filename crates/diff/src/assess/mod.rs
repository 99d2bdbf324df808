//! Works out the risks of each object. It needs every target at once, since an object may move between them.

mod data;
mod immutable;
mod moves;
mod rbac;
mod update;

use foldhash::HashSet;
use krustomize_yaml::Text;

use self::moves::Moves;
use self::update::Update;
use crate::Status;
use crate::comparison::Comparison;
use crate::fields::same;
use crate::kinds::{built_in, rolls};
use crate::objects::ObjectDiff;
use crate::pruning::Pruning;
use crate::risk::{Fate, Risk, RiskKind};

/// Where namespaces are shared: in a cluster, or failing that in one target.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Scope<'c> {
    Cluster(&'c str),
    Target(usize),
}

struct Assessor<'c> {
    moves: Moves<'c>,
    deleted_namespaces: HashSet<(Scope<'c>, &'c Text)>,
}

/// Gives each object its risks and its fate.
pub(crate) fn assess(comparisons: &mut [Comparison]) {
    let assessor = Assessor::new(comparisons);
    let verdicts: Vec<_> =
        placed(comparisons).map(|(scope, target, object)| assessor.verdict(scope, target, object)).collect();
    let objects = comparisons.iter_mut().flat_map(|comparison| &mut comparison.objects);
    for (object, (fate, mut risks)) in objects.zip(verdicts) {
        risks.sort_by_key(|risk| risk.kind);
        (object.fate, object.risks) = (fate, risks);
    }
}

fn placed(comparisons: &[Comparison]) -> impl Iterator<Item = (Scope<'_>, &Comparison, &ObjectDiff)> {
    comparisons.iter().enumerate().flat_map(|(at, target)| {
        let scope = target.cluster.as_deref().map_or(Scope::Target(at), Scope::Cluster);
        target.objects.iter().map(move |object| (scope, target, object))
    })
}

impl<'c> Assessor<'c> {
    fn new(comparisons: &'c [Comparison]) -> Self {
        let mut assessor = Self { moves: Moves::new(comparisons), deleted_namespaces: HashSet::default() };
        for (scope, target, object) in placed(comparisons) {
            if object.status() == Status::Removed
                && built_in(&object.id) == Some("Namespace")
                && assessor.reprieve(target, object).is_none()
            {
                assessor.deleted_namespaces.insert((scope, &object.id.name));
            }
        }
        assessor
    }

    /// What saves a removed object from being deleted.
    fn reprieve(&self, target: &'c Comparison, object: &'c ObjectDiff) -> Option<Fate> {
        if let Some((to, _)) = self.moves.counterpart(target, object) {
            return Some(Fate::MovedTo(to.name.clone()));
        }
        target.pruning.keeps(object.unmasked.old.as_ref()?, target.status == Status::Removed).map(Fate::Kept)
    }

    fn verdict(
        &self,
        scope: Scope<'c>,
        target: &'c Comparison,
        object: &'c ObjectDiff,
    ) -> (Option<Fate>, Vec<Risk>) {
        match (&object.unmasked.old, &object.unmasked.new) {
            (Some(old), None) => {
                let reason = match self.reprieve(target, object) {
                    None => "",
                    Some(_) if self.deleted_namespaces.contains(&(scope, &object.id.namespace)) => {
                        "goes with its namespace"
                    }
                    fate => return (fate, Vec::new()),
                };
                let mut risks = vec![Risk::new(RiskKind::Deleted, reason)];
                risks.extend(data::lost_by_deletion(&object.id, old));
                (None, risks)
            }
            (None, Some(new)) => {
                let source = self.moves.counterpart(target, object);
                match source.and_then(|(from, former)| Some((from, former, former.unmasked.old.as_ref()?))) {
                    Some((from, former, old)) => (
                        Some(Fate::MovedFrom { target: from.name.clone(), is_same: same(old, new) }),
                        risks_of(&Update::by_move(object, former, old, new), target.pruning),
                    ),
                    None => {
                        let risk = rbac::widened(&object.id, None, new);
                        (None, discreet(Vec::from_iter(risk), object.unmasked.has_secret))
                    }
                }
            }
            (Some(old), Some(new)) => (None, risks_of(&Update::in_place(object, old, new), target.pruning)),
            (None, None) => (None, Vec::new()),
        }
    }
}

fn risks_of(update: &Update, pruning: Pruning) -> Vec<Risk> {
    let Update { id, old, new, .. } = *update;
    let mut risks = Vec::from_iter(data::lost_by_update(update));
    if rbac::FIELDS.iter().any(|field| update.changes(field)) {
        risks.extend(rbac::widened(id, Some(old), new));
    }
    // The paths of refused fields are our own words, so only these can give a value away.
    let mut risks = discreet(risks, update.has_secret);

    let is_created = update.is_renamed() || pruning.is_hook(new);
    let refused = if is_created { Vec::new() } else { immutable::refused(update) };
    if !refused.is_empty() {
        let is_recreated = pruning.recreates(new);
        if is_recreated && data::lost_by_deletion(id, old).is_some() {
            risks.push(Risk::new(RiskKind::DataLoss, "is deleted and created again by force"));
        }
        let reason = if is_recreated { "is created again for" } else { "cannot be updated in" };
        risks.push(Risk::new(RiskKind::Immutable, reason).about(refused));
    }
    if rolls(new) && update.changes("spec.template") {
        risks.push(Risk::new(RiskKind::Restart, ""));
    }
    risks
}

/// The details are made from unmasked values, so an object with any secret gets none.
fn discreet(mut risks: Vec<Risk>, has_secret: bool) -> Vec<Risk> {
    for risk in risks.iter_mut().filter(|risk| has_secret && !risk.details.is_empty()) {
        risk.details = vec![krustomize_yaml::MASK.to_owned()];
    }
    risks
}
