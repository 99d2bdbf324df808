//! The last step of a run: `spec.wait` and `spec.healthChecks`.

use std::time::Instant;

use super::Run;
use crate::action::{Action, ObjectResult};
use crate::cluster::Cluster;
use crate::duration::go_duration;
use crate::failure::{Reason, Result};
use crate::flags::Gate;
use crate::health::{HealthRules, Unhealthy, Wait};
use crate::id::ObjectId;

impl Run<'_> {
    pub(super) async fn check_health(
        &mut self,
        cluster: &Cluster,
        applied: &[ObjectResult],
        rules: &HealthRules,
    ) -> Result<()> {
        let objects = self.objects_to_check(applied);
        if objects.is_empty() {
            self.report.no_health_checks();
            return Ok(());
        }
        let (started, flags, timeout) = (Instant::now(), &self.context.flags, self.intervals.timeout);
        self.report.begin_health_checks(timeout).await?;
        self.worker.release();
        let mut wait = Wait::new(cluster, flags, timeout);
        if flags.has(Gate::CancelHealthCheckOnNewRevision) {
            wait = wait.unless(self.superseded.clone());
        }
        let verdict = self.context.shutdown.run_until_cancelled(wait.until_healthy(&objects, rules)).await;
        match verdict {
            Some(Ok(())) => {
                self.report.healthy(started.elapsed(), applied.iter().any(ObjectResult::is_change)).await;
                Ok(())
            }
            None => Err(Reason::HealthCheckCanceled.with_message("the controller is shutting down")),
            Some(Err(why @ Unhealthy::Canceled(_))) => {
                Err(Reason::HealthCheckCanceled.about("it or its inputs have changed", why))
            }
            Some(Err(why)) => {
                let subject = format!("health check failed after {}", go_duration(started.elapsed()));
                Err(Reason::HealthCheckFailed.about(subject, why))
            }
        }
    }

    fn objects_to_check(&self, applied: &[ObjectResult]) -> Vec<ObjectId> {
        let own = &self.address.id;
        let mut objects: Vec<_> = if self.spec.wait {
            let unskipped = applied.iter().filter(|result| result.action != Action::Skipped);
            unskipped.map(|result| result.id.clone()).collect()
        } else {
            self.spec.health_checks.iter().map(ObjectId::from).collect()
        };
        // In another cluster, a Kustomization of this name is another.
        objects.retain(|id| id != own || self.spec.kube_config.is_some());
        objects
    }
}
