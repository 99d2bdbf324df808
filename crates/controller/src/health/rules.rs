//! `spec.healthCheckExprs`.

use serde_json::Value;

use super::{Health, kstatus};
use crate::expression::Expression;
use crate::failure::Result;
use crate::json::split_api_version;
use crate::kustomization::{HealthCheckExpr, ObjectId};

/// How to judge each kind. With no rule it is kstatus.
#[derive(Default)]
pub(crate) struct Rules(Vec<Rule>);

struct Rule {
    group: String,
    /// Empty for the whole group.
    kind: String,
    /// The first that holds decides.
    tests: Vec<(&'static str, Expression, Health)>,
}

impl Rules {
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
            compiled.push(Rule { group, kind: rule.kind.clone(), tests });
        }
        Ok(Self(compiled))
    }

    pub(super) async fn judge(&self, id: &ObjectId, object: &Value) -> Health {
        let rule_for = |kind: &str| self.0.iter().find(|rule| rule.group == id.group && rule.kind == kind);
        let Some(rule) = rule_for(&id.kind).or_else(|| rule_for("")) else { return kstatus(object) };
        if let Err(behind) = kstatus::is_up_to_date(object) {
            return behind;
        }
        for (field, expression, verdict) in &rule.tests {
            match expression.holds(object).await {
                Ok(true) => return verdict.clone(),
                Ok(false) => {}
                // Most likely it has no status yet.
                Err(fault) => return Health::InProgress(format!("in `{field}`, {fault}")),
            }
        }
        Health::InProgress("`current` does not hold".into())
    }
}
