//! How to judge an object: by `spec.healthCheckExprs`, or else by kstatus.

use std::collections::HashSet;

use krustomize_core::split_api_version;
use krustomize_flux::HealthCheckExpr;
use serde_json::Value;

use super::{Health, kstatus};
use crate::desired::Desired;
use crate::expression::Expression;
use crate::failure::Result;
use crate::id::ObjectId;
use crate::json::Fields;

pub(crate) struct HealthRules {
    by_kind: Vec<Rule>,
    /// Kubernetes removes these once they have ended, perhaps between two polls.
    expiring_jobs: HashSet<ObjectId>,
}

struct Rule {
    group: String,
    /// Empty for the whole group.
    kind: String,
    /// The first that holds decides.
    tests: Vec<(&'static str, Expression, Health)>,
}

impl HealthRules {
    pub(crate) async fn compile(rules: &[HealthCheckExpr]) -> Result<Self> {
        let mut compiled = Vec::new();
        for (at, rule) in rules.iter().enumerate() {
            let mut tests = Vec::new();
            for (field, text, verdict) in [
                ("inProgress", &rule.in_progress, Health::InProgress("`inProgress` holds".into())),
                ("failed", &rule.failed, Health::Failed("`failed` holds".into())),
                ("current", &rule.current, Health::Current),
            ] {
                if !text.is_empty() || field == "current" {
                    let path = format!("spec.healthCheckExprs[{at}].{field}");
                    tests.push((field, Expression::compile(&path, text).await?, verdict));
                }
            }
            let group = split_api_version(&rule.api_version).0.to_owned();
            compiled.push(Rule { group, kind: rule.kind.to_string(), tests });
        }
        Ok(Self { by_kind: compiled, expiring_jobs: HashSet::new() })
    }

    /// Learns which Jobs of a build have a time to live, and so are healthy when they are gone.
    pub(crate) fn note_jobs(&mut self, objects: &[Desired]) {
        let expires = |job: &&Desired| {
            job.manifest().is_ok_and(|manifest| manifest.number("/spec/ttlSecondsAfterFinished").is_some())
        };
        let jobs = objects.iter().filter(|object| object.id.is("batch", "Job"));
        self.expiring_jobs = jobs.filter(expires).map(|job| job.id.clone()).collect();
    }

    /// Whether expressions judge it.
    pub(crate) fn covers(&self, id: &ObjectId) -> bool {
        self.rule_for(id).is_some()
    }

    fn rule_for(&self, id: &ObjectId) -> Option<&Rule> {
        let of = |kind: &str| self.by_kind.iter().find(|rule| rule.group == id.group() && rule.kind == kind);
        of(&id.kind).or_else(|| of(""))
    }

    pub(super) async fn health_of(&self, id: &ObjectId, object: Option<&Value>) -> Health {
        let Some(object) = object else {
            return if self.expiring_jobs.contains(id) { Health::Current } else { Health::NotFound };
        };
        let Some(rule) = self.rule_for(id) else { return kstatus(object) };
        if let Err(behind) = kstatus::is_up_to_date(object) {
            return behind;
        }
        for (field, expression, verdict) in &rule.tests {
            match expression.holds(object).await {
                Ok(true) => return verdict.clone(),
                Ok(false) => {}
                // Most likely it has no status yet.
                Err(error) => return Health::InProgress(format!("in `{field}`, {error}")),
            }
        }
        Health::InProgress("`current` does not hold".into())
    }
}
