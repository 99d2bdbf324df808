//! The part of a Kustomization's spec that is about the cluster. `krustomize-flux` reads the rest.

use std::time::Duration;

use serde::{Deserialize, Deserializer};
use serde_json::Value;

use super::ObjectId;
use crate::failure::{Failure, Reason, Result};
use crate::json::split_api_version;

const SHORTEST_TIMEOUT: Duration = Duration::from_secs(30);

/// Any longer is never, and could overflow a deadline.
const LONGEST_DURATION: Duration = Duration::from_secs(365 * 24 * 60 * 60);

#[derive(Debug, Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub(crate) struct Spec {
    pub(crate) source_ref: Reference,
    #[serde(deserialize_with = "duration")]
    interval: Option<Duration>,
    #[serde(deserialize_with = "duration")]
    retry_interval: Option<Duration>,
    #[serde(deserialize_with = "duration")]
    timeout: Option<Duration>,
    pub(crate) suspend: bool,
    pub(crate) depends_on: Vec<Dependency>,
    pub(crate) decryption: Option<Decryption>,
    pub(crate) post_build: PostBuild,
    pub(crate) service_account_name: String,
    pub(crate) kube_config: Option<KubeConfig>,
    pub(crate) force: bool,
    pub(crate) ignore: Vec<IgnoreRule>,
    pub(crate) prune: bool,
    pub(crate) deletion_policy: DeletionPolicy,
    pub(crate) wait: bool,
    pub(crate) health_checks: Vec<Reference>,
    pub(crate) health_check_exprs: Vec<HealthCheckExpr>,
}

/// Any of the spec's references. Each uses some of these fields, and leaves the others empty.
#[derive(Debug, Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub(crate) struct Reference {
    api_version: String,
    pub(crate) kind: String,
    pub(crate) name: String,
    namespace: String,
    pub(crate) key: String,
    pub(crate) optional: bool,
}

impl Reference {
    pub(crate) fn namespace_or<'a>(&'a self, own: &'a str) -> &'a str {
        if self.namespace.is_empty() { own } else { &self.namespace }
    }

    /// What an entry of `healthChecks` names.
    pub(crate) fn workload(&self, own_namespace: &str) -> ObjectId {
        let api_version = if self.api_version.is_empty() { "apps/v1" } else { &self.api_version };
        let (group, _) = split_api_version(api_version);
        ObjectId::new(group, &self.kind, self.namespace_or(own_namespace), &self.name)
    }
}

#[derive(Debug, Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub(crate) struct Dependency {
    #[serde(flatten)]
    pub(crate) on: Reference,
    pub(crate) ready_expr: String,
}

#[derive(Debug, Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub(crate) struct Decryption {
    pub(crate) secret_ref: Option<Reference>,
    pub(crate) service_account_name: String,
}

#[derive(Debug, Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub(crate) struct PostBuild {
    pub(crate) substitute_from: Vec<Reference>,
}

#[derive(Debug, Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub(crate) struct KubeConfig {
    /// The CRD asks for this or for a `configMapRef`.
    secret_ref: Option<Reference>,
}

impl KubeConfig {
    pub(crate) fn secret(&self) -> Result<&Reference> {
        let advice = "there is no workload identity; use `secretRef`";
        let unsupported = || Failure::unsupported("spec.kubeConfig.configMapRef", advice).stalled();
        self.secret_ref.as_ref().ok_or_else(unsupported)
    }
}

#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default)]
pub(crate) struct IgnoreRule {
    pub(crate) paths: Vec<String>,
    pub(crate) target: Value,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Deserialize)]
pub(crate) enum DeletionPolicy {
    #[default]
    MirrorPrune,
    Delete,
    WaitForTermination,
    Orphan,
}

#[derive(Debug, Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub(crate) struct HealthCheckExpr {
    pub(crate) api_version: String,
    pub(crate) kind: String,
    pub(crate) in_progress: String,
    pub(crate) failed: String,
    pub(crate) current: String,
}

impl Spec {
    pub(crate) fn read(spec: &Value) -> Result<Self> {
        let invalid = |error| Reason::ReconciliationFailed.about("cannot read the spec", error).stalled();
        Self::deserialize(spec).map_err(invalid)
    }

    /// Refuses what Flux would act on and we cannot, rather than do something else in silence.
    pub(crate) fn check_supported(&self) -> Result<()> {
        self.kube_config.as_ref().map(KubeConfig::secret).transpose()?;
        Ok(())
    }

    /// Zero means no timer.
    pub(crate) fn interval(&self) -> Duration {
        self.interval.unwrap_or_default()
    }

    pub(crate) fn retry_interval(&self) -> Duration {
        self.retry_interval.unwrap_or(self.interval())
    }

    pub(crate) fn timeout(&self) -> Duration {
        self.timeout.unwrap_or(self.interval().saturating_sub(SHORTEST_TIMEOUT)).max(SHORTEST_TIMEOUT)
    }

    /// Whether deleting the Kustomization deletes its objects.
    pub(crate) fn prunes_on_deletion(&self) -> bool {
        !self.suspend
            && match self.deletion_policy {
                DeletionPolicy::MirrorPrune => self.prune,
                DeletionPolicy::Delete | DeletionPolicy::WaitForTermination => true,
                DeletionPolicy::Orphan => false,
            }
    }
}

/// Reads a duration as Go writes it.
pub(crate) fn parse_duration(text: &str) -> Result<Duration, String> {
    match text.parse::<kube::core::Duration>() {
        Ok(duration) if !duration.is_negative() => Ok(Duration::from(duration).min(LONGEST_DURATION)),
        _ => Err(format!("`{text}` is no duration; write one like `1m30s`")),
    }
}

fn duration<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Option<Duration>, D::Error> {
    parse_duration(&String::deserialize(deserializer)?).map(Some).map_err(serde::de::Error::custom)
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    fn spec(value: Value) -> Spec {
        Spec::read(&value).expect("a spec")
    }

    #[test]
    fn the_timeout_follows_the_interval_down_to_thirty_seconds() {
        assert_eq!(spec(json!({"interval": "10m"})).timeout().as_secs(), 570);
        assert_eq!(spec(json!({"interval": "45s"})).timeout().as_secs(), 30);
        assert_eq!(spec(json!({"interval": "1h", "timeout": "5s"})).timeout().as_secs(), 30);
        assert_eq!(spec(json!({"interval": "1h", "timeout": "1.5m"})).timeout().as_secs(), 90);
    }

    #[test]
    fn a_huge_duration_is_capped_or_refused() {
        assert_eq!(spec(json!({"interval": "999999999999h"})).interval(), LONGEST_DURATION);
        assert!(Spec::read(&json!({"interval": format!("{}h", "9".repeat(40))})).is_err());
    }
}
