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
        if let Some(expression) = expression {
            self.check_expression(id, &expression, whole, field).await?;
            if !self.context.flags.has(Gate::AdditiveCELDependencyCheck) {
                return Ok(());
            }
        }
        if !other.is_ready() {
            return Err(waiting(id, "is not ready"));
        }
        if self.shares_source_with(&other) && other.status.last_applied_revision != self.report.revision() {
            return Err(waiting(id, "revision is not up to date"));
        }
        Ok(())
    }

    async fn check_expression(
        &self,
        id: &ObjectId,
        expression: &Expression,
        dep: Value,
        field: &str,
    ) -> Result<()> {
        let Kustomization { metadata, spec, status } = self.object;
        let own = json!({"apiVersion": dep["apiVersion"], "kind": KIND, "metadata": metadata, "spec": spec, "status": status});
        match expression.holds(&json!({"self": own, "dep": dep})).await {
            Ok(true) => Ok(()),
            Ok(false) => Err(waiting(id, "is not ready according to readyExpr eval")),
            Err(fault @ Fault::Undeclared(_)) => {
                Err(Reason::InvalidCELExpression.about(field, fault).stalled())
            }
            // It may lack a field only until it has run.
            Err(fault) => Err(waiting(id, &format!("is not ready: in `{field}`, {fault}"))),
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

fn waiting(id: &ObjectId, why: &str) -> Failure {
    let message = format!("dependency '{}/{}' {why}", id.namespace, id.name);
    Reason::DependencyNotReady.saying(message).retrying(Retry::Waiting)
}
