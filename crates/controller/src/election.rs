//! Leader election on the Lease that Flux's controller takes, so that the two never work at once.
//!
//! It must therefore keep to client-go's rules: every write is conditional, a lease expires by the
//! observer's own clock, and a leader that cannot renew stops before another may start.

use std::time::Duration;

use k8s_openapi::api::coordination::v1::{Lease, LeaseSpec};
use k8s_openapi::apimachinery::pkg::apis::meta::v1::MicroTime;
use k8s_openapi::jiff::Timestamp;
use kube::api::PostParams;
use kube::{Api, ResourceExt};
use sha2::{Digest, Sha256};
use tokio::time::{Instant, sleep, timeout, timeout_at};

use crate::FLUX_CONTROLLER;
use crate::context::Context;
use crate::flags::ElectionFlags;
use crate::text::hex;

pub(crate) struct Election {
    leases: Api<Lease>,
    name: String,
    identity: String,
    flags: ElectionFlags,
    /// The version of another's lease, and when it was first seen.
    observed: Option<(Option<String>, Instant)>,
    /// When the last claim that succeeded was started.
    claimed: Instant,
}

impl Election {
    pub(crate) fn new(context: &Context, host: &str) -> Result<Self, String> {
        let flags = context.flags.election.clone();
        if !(Duration::ZERO < flags.retry_period
            && flags.retry_period < flags.renew_deadline
            && flags.renew_deadline < flags.lease_duration)
        {
            return Err("leader election needs a retry period, a renew deadline and a lease duration \
                that are each longer than the last"
                .into());
        }
        Ok(Self {
            leases: Api::namespaced(context.cluster.client(), &context.namespace),
            name: lease_name(&context.flags.watch_label_selector),
            identity: format!("{host}_{:016x}", fastrand::u64(..)),
            flags,
            observed: None,
            claimed: Instant::now(),
        })
    }

    pub(crate) async fn win(&mut self) {
        tracing::info!(lease = self.name, identity = self.identity, "waiting for the lease");
        while timeout(self.flags.renew_deadline, self.claim()).await != Ok(Some(true)) {
            sleep(self.flags.retry_period).await;
        }
        tracing::info!(lease = self.name, identity = self.identity, "acquired the lease");
    }

    /// Renews the lease, and returns when it is lost.
    pub(crate) async fn hold(&mut self) {
        loop {
            let deadline = self.claimed + self.flags.renew_deadline;
            let renewal = async {
                sleep(self.flags.retry_period).await;
                // A connection that hangs must leave time for another.
                timeout(self.flags.renew_deadline / 2, self.claim()).await
            };
            if let Err(_) | Ok(Ok(Some(false))) = timeout_at(deadline, renewal).await {
                return;
            }
        }
    }

    pub(crate) async fn resign(&self) {
        let release = async {
            let mut lease = self.leases.get(&self.name).await?;
            let spec = lease.spec.get_or_insert_default();
            if spec.holder_identity.as_ref() == Some(&self.identity) {
                (spec.holder_identity, spec.lease_duration_seconds) = (Some(String::new()), Some(1));
                self.leases.replace(&self.name, &PostParams::default(), &lease).await?;
            }
            kube::Result::<()>::Ok(())
        };
        if self.flags.release_on_cancel
            && !matches!(timeout(self.flags.retry_period, release).await, Ok(Ok(())))
        {
            tracing::error!(lease = self.name, "cannot release the lease, so it will have to expire");
        }
    }

    /// Whether the lease is ours now, if that is known.
    async fn claim(&mut self) -> Option<bool> {
        let started = Instant::now();
        match self.try_claim().await {
            Ok(is_ours) => {
                self.claimed = started;
                return Some(is_ours);
            }
            Err(kube::Error::Api(status)) if status.code == 409 => {}
            Err(error) => tracing::error!(lease = self.name, "cannot claim the lease: {error}"),
        }
        None
    }

    async fn try_claim(&mut self) -> kube::Result<bool> {
        let Some(mut lease) = self.leases.get_opt(&self.name).await? else {
            let mut lease = Lease { spec: Some(self.renewed(None)), ..Lease::default() };
            lease.metadata.name = Some(self.name.clone());
            return self.leases.create(&PostParams::default(), &lease).await.map(|_| true);
        };
        if self.is_another_s(&lease) {
            return Ok(false);
        }
        lease.spec = Some(self.renewed(lease.spec.take()));
        self.leases.replace(&self.name, &PostParams::default(), &lease).await.map(|_| true)
    }

    fn is_another_s(&mut self, lease: &Lease) -> bool {
        let LeaseSpec { holder_identity, lease_duration_seconds, .. } =
            lease.spec.clone().unwrap_or_default();
        let version = lease.resource_version();
        self.observed.take_if(|(seen, _)| *seen != version);
        let (_, since) = self.observed.get_or_insert((version, Instant::now()));
        let lasts = Duration::from_secs(lease_duration_seconds.unwrap_or(0).unsigned_abs().into());
        holder_identity.is_some_and(|holder| !holder.is_empty() && holder != self.identity)
            && since.elapsed() < lasts
    }

    fn renewed(&self, old: Option<LeaseSpec>) -> LeaseSpec {
        let now = Some(MicroTime(Timestamp::now()));
        let transitions = old.as_ref().map(|old| old.lease_transitions.unwrap_or(0).saturating_add(1));
        let ours = old.filter(|old| old.holder_identity.as_ref() == Some(&self.identity));
        let mut spec = ours.unwrap_or_else(|| LeaseSpec {
            holder_identity: Some(self.identity.clone()),
            acquire_time: now.clone(),
            lease_transitions: transitions.or(Some(0)),
            ..LeaseSpec::default()
        });
        spec.lease_duration_seconds = Some(self.flags.lease_duration.as_secs_f64().ceil() as i32);
        spec.renew_time = now;
        spec
    }
}

/// Each shard has a lease of its own.
fn lease_name(selector: &str) -> String {
    let shard =
        if selector.is_empty() { String::new() } else { format!("-{}", hex(&Sha256::digest(selector)[..4])) };
    format!("{FLUX_CONTROLLER}-leader-election{shard}")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_lease_is_named_as_flux_names_it() {
        assert_eq!(lease_name(""), "kustomize-controller-leader-election");
        assert_eq!(lease_name("abc"), "kustomize-controller-leader-election-ba7816bf");
    }
}
