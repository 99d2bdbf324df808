//! `spec.dependsOn`.

use krustomize_flux::{DependsOn, GROUP};
use serde::Deserialize;
use serde_json::{Value, json};

use super::Run;
use super::inputs::source_of;
use crate::cluster::{Address, ApiError, request_failed};
use crate::expression::{EvalError, Expression};
use crate::failure::{Failure, Reason, Result, Retry};
use crate::flags::Gate;
use crate::id::ObjectId;
use crate::kustomization::{KIND, Kustomization};

impl Run<'_> {
    /// Fails on the first that is not ready, whose next change then wakes this Kustomization.
    pub(super) async fn check_dependencies(&self) -> Result<()> {
        for (at, dependency) in self.spec.depends_on.iter().enumerate() {
            let id = ObjectId::in_group(GROUP, &dependency.reference.id);
            self.check_dependency(&id, dependency, &format!("spec.dependsOn[{at}].readyExpr")).await?;
            // Its later runs are no reason for one of ours.
            self.context.triggers.unfollow(self.key, &id);
        }
        Ok(())
    }

    async fn check_dependency(&self, id: &ObjectId, dependency: &DependsOn, field: &str) -> Result<()> {
        let mut expression = None;
        if !dependency.ready_expr.is_empty() {
            // As in Flux a tenant may wait for another's Kustomization, but an expression could read it out.
            self.check_namespace(id, " in a `readyExpr`")?;
            expression = Some(Expression::compile(field, &dependency.ready_expr).await?);
        }
        let read = async {
            let whole: Option<Value> =
                self.context.cluster.get(&Address::of::<Kustomization>(id.clone())?).await?;
            let typed = |whole| {
                Ok((Kustomization::deserialize(&whole).map_err(|_| ApiError::InvalidResponse)?, whole))
            };
            whole.map(typed).transpose()
        };
        let found = self.context.triggers.follow(self.key, id, read, |(typed, _)| typed.readiness()).await;
        let found = found.map_err(request_failed(Reason::DependencyNotReady, format!("cannot read {id}")))?;
        let (other, whole) = found.ok_or_else(|| waiting(id, "not found"))?;
        let why_not = match expression {
            None => self.why_not_ready(&other),
            Some(expression) => {
                let is_additive = self.context.flags.has(Gate::AdditiveCELDependencyCheck);
                let why_not = self.why_expression_fails(&expression, whole, field).await?;
                if why_not.is_none() && is_additive { self.why_not_ready(&other) } else { why_not }
            }
        };
        let Some(mut why) = why_not else { return Ok(()) };
        if let Some(cycle) = self.cycle_through(&other).await {
            let members: Vec<String> = cycle.iter().map(name).collect();
            why += &format!("; there is a dependency cycle: {}", members.join(" -> "));
        }
        Err(waiting(id, &why))
    }

    /// Why `other` fails the built-in check, if it does.
    fn why_not_ready(&self, other: &Kustomization) -> Option<String> {
        if !other.is_ready() {
            return Some("is not ready".into());
        }
        let is_behind = other.status.last_applied_revision != self.report.revision();
        (is_behind && source_of(&other.spec()) == self.source_id())
            .then(|| "revision is not up to date".into())
    }

    /// Why `dep` fails a `readyExpr`, if it does.
    async fn why_expression_fails(
        &self,
        expression: &Expression,
        dep: Value,
        field: &str,
    ) -> Result<Option<String>> {
        let Kustomization { metadata, raw_spec, status } = self.object;
        let own = json!({"apiVersion": dep["apiVersion"], "kind": KIND, "metadata": metadata, "spec": raw_spec, "status": status});
        match expression.holds(&json!({"self": own, "dep": dep})).await {
            Ok(true) => Ok(None),
            Ok(false) => Ok(Some("is not ready according to readyExpr eval".into())),
            Err(error @ EvalError::Undeclared(_)) => {
                Err(Reason::InvalidCELExpression.about(field, error).stalled())
            }
            // It may lack a field only until it has run.
            Err(error) => Ok(Some(format!("is not ready: in `{field}`, {error}"))),
        }
    }
}

fn name(id: &ObjectId) -> String {
    format!("{}/{}", id.namespace, id.name)
}

fn waiting(id: &ObjectId, why: &str) -> Failure {
    let message = format!("dependency '{}' {why}", name(id));
    Reason::DependencyNotReady.with_message(message).retrying(Retry::Waiting)
}
