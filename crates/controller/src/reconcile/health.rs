//! The last step of a run: `spec.wait` and `spec.healthChecks`.

use std::time::Instant;

use super::Run;
use crate::apply::{Action, Outcome};
use crate::cluster::Cluster;
use crate::failure::{Reason, Result};
use crate::flags::Gate;
use crate::health::{Rules, Unhealthy, Wait};
use crate::kustomization::ObjectId;
use crate::text::go_duration;

impl Run<'_> {
    pub(super) async fn check_health(
        &mut self,
        cluster: &Cluster,
        applied: &[Outcome],
        rules: &Rules,
    ) -> Result<()> {
        let objects = self.objects_to_check(applied);
        if objects.is_empty() {
            self.report.no_health_checks();
            return Ok(());
        }
        let (started, flags, timeout) = (Instant::now(), &self.context.flags, self.spec.timeout());
        self.report.begin_health_checks(timeout).await?;
        self.worker.release();
        let mut wait = Wait::new(cluster, flags, timeout);
        if flags.has(Gate::CancelHealthCheckOnNewRevision) {
            wait = wait.unless(self.superseded.clone());
        }
        let verdict = self.context.shutdown.run_until_cancelled(wait.until_healthy(&objects, rules)).await;
        match verdict {
            Some(Ok(())) => {
                self.report.healthy(started.elapsed(), applied.iter().any(Outcome::is_change)).await;
                Ok(())
            }
            None => Err(Reason::HealthCheckCanceled.saying("the controller is shutting down")),
            Some(Err(why @ Unhealthy::Canceled(_))) => {
                Err(Reason::HealthCheckCanceled.about("it or its inputs have changed", why))
            }
            Some(Err(why)) => {
                let subject = format!("health check failed after {}", go_duration(started.elapsed()));
                Err(Reason::HealthCheckFailed.about(subject, why))
            }
        }
    }

    fn objects_to_check(&self, applied: &[Outcome]) -> Vec<ObjectId> {
        let own = &self.address.id;
        let mut objects: Vec<_> = if self.spec.wait {
            let unskipped = applied.iter().filter(|outcome| outcome.action != Action::Skipped);
            unskipped.map(|outcome| outcome.id.clone()).collect()
        } else {
            self.spec.health_checks.iter().map(|check| check.workload(&own.namespace)).collect()
        };
        // In another cluster, a Kustomization of this name is another.
        objects.retain(|id| id != own || self.spec.kube_config.is_some());
        objects
    }
}
