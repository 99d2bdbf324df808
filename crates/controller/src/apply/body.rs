//! What is sent for an object.

use std::borrow::Cow;
use std::time::Duration;

use krustomize_yaml::MASK;
use serde_json::Value;

use super::{Applier, drift, normalise, ownership};
use crate::cluster::{Address, request_failed};
use crate::desired::Desired;
use crate::failure::{Reason, Result};
use crate::json::Fields;

/// How old the cluster's types may be. A field that they lack may have come with an upgrade since.
const TYPES_AGE: Duration = Duration::from_secs(60 * 60);
const TYPES_AGE_TO_DROP_A_FIELD: Duration = Duration::from_secs(60);

impl Applier<'_> {
    /// What to send, and the unknown fields that were left out of it.
    pub(super) async fn body(&self, desired: &Desired, address: &Address) -> Result<(Value, Vec<String>)> {
        let (body, unknown) = self.normalised(desired, address, TYPES_AGE).await?;
        if unknown.is_empty() {
            return Ok((body, unknown));
        }
        self.normalised(desired, address, TYPES_AGE_TO_DROP_A_FIELD).await
    }

    async fn normalised(
        &self,
        desired: &Desired,
        address: &Address,
        max_age: Duration,
    ) -> Result<(Value, Vec<String>)> {
        let mut body = desired.manifest()?;
        normalise::tidy(&mut body, address);
        if body.is_secret() {
            normalise::fold_string_data(&mut body, |key| desired.shows_key(key))
                .map_err(|why| Reason::ReconciliationFailed.with_message(format!("{}: {why}", address.id)))?;
        }
        if !normalise::is_typed(address) {
            return Ok((body, Vec::new()));
        }
        let reading = format!("cannot read the cluster's schema of `{}`", address.api_version());
        let types = self.cluster.types(address, max_age).await;
        let types = types.map_err(request_failed(Reason::ReconciliationFailed, reading))?;
        let unknown = types.of(address).map(|shape| normalise::conform(&mut body, shape, &types));
        let shown = |(parent, key): (String, String)| {
            format!("{parent}.{}", if desired.shows_key(&key) { &key } else { MASK }).split_off(1)
        };
        Ok((body, unknown.into_iter().flatten().map(shown).collect()))
    }
}

/// `body` with the live values of the paths that `spec.ignore` lists. If there are any, it applies only to `live` as it is.
pub(super) fn keeping_ignored<'b>(
    desired: &Desired,
    body: &'b Value,
    live: &Value,
    address: &Address,
) -> Cow<'b, Value> {
    if desired.ignored.is_empty() {
        return Cow::Borrowed(body);
    }
    let mut update = body.clone();
    for pointer in &desired.ignored {
        drift::keep_live(&mut update, live, pointer);
    }
    ownership::release(&mut update, live, &desired.ignored);
    // A pointer may have covered `metadata` or `status`.
    normalise::tidy(&mut update, address);
    if let Some(metadata) = update["metadata"].as_object_mut() {
        metadata.insert("resourceVersion".into(), live["metadata"]["resourceVersion"].clone());
    }
    Cow::Owned(update)
}
