//! `spec.dependsOn`.

use serde::Deserialize;
use serde_json::{Value, json};

use super::Run;
use crate::GROUP;
use crate::cluster::{Address, ApiError};
use crate::expression::{Expression, Fault};
use crate::failure::{Failure, Reason, Result, Retry};
use crate::flags::Gate;
use crate::json::Fields;
use crate::kustomization::{Dependency, KIND, Kustomization, ObjectId};

impl Run<'_> {
    /// Fails on the first that is not ready, whose next change then wakes this Kustomization.
    pub(super) async fn check_dependencies(&self) -> Result<()> {
        for (at, dependency) in self.spec.depends_on.iter().enumerate() {
            let namespace = dependency.on.namespace_or(&self.address.id.namespace);
            let id = ObjectId::new(GROUP, KIND, namespace, &dependency.on.name);
            self.check_dependency(&id, dependency, &format!("spec.dependsOn[{at}].readyExpr")).await?;
            // Its later runs are no reason for one of ours.
            self.context.triggers.unfollow(self.key, &id);
        }
        Ok(())
    }

    async fn check_dependency(&self, id: &ObjectId, dependency: &Dependency, field: &str) -> Result<()> {
        let mut expression = None;
        if !dependency.ready_expr.is_empty() {
            // As in Flux a tenant may wait for another's Kustomization, but an expression could read it out.
            self.check_reach(id, " in a `readyExpr`")?;
            expression = Some(Expression::compile(field, &dependency.ready_expr).await?);
        }
        let read = async {
            let whole: Option<Value> =
                self.context.cluster.get(&Address::of::<Kustomization>(id.clone())?).await?;
            let typed =
                |whole| Ok((Kustomization::deserialize(&whole).map_err(|_| ApiError::Garbled)?, whole));
            whole.map(typed).transpose()
        };
        let found = self.context.triggers.follow(self.key, id, read, |(typed, _)| typed.readiness()).await;
        let found = found.map_err(Reason::DependencyNotReady.on_request(format!("cannot read {id}")))?;
        let (other, whole) = found.ok_or_else(|| waiting(id, "not found"))?;
        let objection = match expression {
            None => self.unreadiness(&other),
            Some(expression) => {
                let is_additive = self.context.flags.has(Gate::AdditiveCELDependencyCheck);
                let objection = self.objection_of(&expression, whole, field).await?;
                objection.or_else(|| self.unreadiness(&other).filter(|_| is_additive))
            }
        };
        let Some(mut why) = objection else { return Ok(()) };
        if let Some(cycle) = self.cycle_through(&other).await {
            let members: Vec<String> = cycle.iter().map(name).collect();
            why += &format!("; there is a dependency cycle: {}", members.join(" -> "));
        }
        Err(waiting(id, &why))
    }

    /// Why it will not do by the built-in check, if it will not.
    fn unreadiness(&self, other: &Kustomization) -> Option<String> {
        if !other.is_ready() {
            return Some("is not ready".into());
        }
        let is_behind = other.status.last_applied_revision != self.report.revision();
        (is_behind && self.shares_source_with(other)).then(|| "revision is not up to date".into())
    }

    /// Why `dep` will not do by a `readyExpr`, if it will not.
    async fn objection_of(&self, expression: &Expression, dep: Value, field: &str) -> Result<Option<String>> {
        let Kustomization { metadata, spec, status } = self.object;
        let own = json!({"apiVersion": dep["apiVersion"], "kind": KIND, "metadata": metadata, "spec": spec, "status": status});
        match expression.holds(&json!({"self": own, "dep": dep})).await {
            Ok(true) => Ok(None),
            Ok(false) => Ok(Some("is not ready according to readyExpr eval".into())),
            Err(fault @ Fault::Undeclared(_)) => {
                Err(Reason::InvalidCELExpression.about(field, fault).stalled())
            }
            // It may lack a field only until it has run.
            Err(fault) => Ok(Some(format!("is not ready: in `{field}`, {fault}"))),
        }
    }

    fn shares_source_with(&self, other: &Kustomization) -> bool {
        let (own, theirs) = (self.source_id(), &other.spec["sourceRef"]);
        let namespace = Some(theirs.text("/namespace"))
            .filter(|it| !it.is_empty())
            .or(other.metadata.namespace.as_deref());
        theirs["kind"] == own.kind && theirs["name"] == own.name && namespace == Some(&own.namespace)
    }
}

fn name(id: &ObjectId) -> String {
    format!("{}/{}", id.namespace, id.name)
}

fn waiting(id: &ObjectId, why: &str) -> Failure {
    let message = format!("dependency '{}' {why}", name(id));
    Reason::DependencyNotReady.saying(message).retrying(Retry::Waiting)
}
