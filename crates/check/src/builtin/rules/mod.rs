//! What the API server asks of several fields together, and of those whose form depends on their place.
//!
//! A rule runs on each value of its type whose fields are all known, present and of the right type.
//! `tools/check_with_server.py` holds the rules to a real server.

mod access;
mod container;
mod data;
mod extension;
mod meta;
mod network;
mod pod;
mod scaling;
mod schedule;
mod scheduling;
mod storage;
mod workload;

use crate::fault::Faults;
use crate::field::Field;
pub(super) use meta::check_identity;
pub(crate) use meta::check_size;

pub(super) type Rule = for<'n> fn(Field<'n>, &mut Faults<'n>);

/// The type of a CustomResourceDefinition's schemas.
pub(super) const SCHEMA: &str = "apiextensions.v1.JSONSchemaProps";

pub(super) const RULES: &[(&str, Rule)] = &[
    ("admissionregistration.v1.MutatingWebhook", extension::webhook),
    ("admissionregistration.v1.MutatingWebhookConfiguration", extension::webhooks),
    ("admissionregistration.v1.NamedRuleWithOperations", extension::operations),
    ("admissionregistration.v1.RuleWithOperations", extension::operations),
    ("admissionregistration.v1.ValidatingWebhook", extension::webhook),
    ("admissionregistration.v1.ValidatingWebhookConfiguration", extension::webhooks),
    ("admissionregistration.v1.WebhookClientConfig", extension::client),
    ("apiextensions.v1.CustomResourceColumnDefinition", extension::column),
    ("apiextensions.v1.CustomResourceConversion", extension::conversion),
    ("apiextensions.v1.CustomResourceDefinition", extension::definition),
    ("apiextensions.v1.WebhookClientConfig", extension::client),
    (SCHEMA, extension::schema),
    ("apiregistration.v1.APIService", extension::api_service),
    ("apps.v1.DaemonSetSpec", workload::daemon_set),
    ("apps.v1.DeploymentSpec", workload::deployment),
    ("apps.v1.ReplicaSetSpec", workload::replica_set),
    ("apps.v1.StatefulSetSpec", workload::stateful_set),
    ("autoscaling.v1.HorizontalPodAutoscalerSpec", scaling::autoscaler),
    ("autoscaling.v2.HorizontalPodAutoscalerSpec", scaling::autoscaler),
    ("autoscaling.v2.MetricSpec", scaling::metric),
    ("batch.v1.CronJobSpec", schedule::cron_job),
    ("batch.v1.JobSpec", workload::job),
    ("core.v1.AppArmorProfile", container::profile),
    ("core.v1.ConfigMap", data::config_map),
    ("core.v1.Container", container::container),
    ("core.v1.DownwardAPIVolumeFile", pod::downward_file),
    ("core.v1.EnvFromSource", container::env_from),
    ("core.v1.EnvVar", container::variable),
    ("core.v1.HostPathVolumeSource", storage::host_path),
    ("core.v1.LifecycleHandler", container::handler),
    ("core.v1.LimitRangeItem", scaling::limit_range),
    ("core.v1.NFSVolumeSource", storage::nfs),
    ("core.v1.NodeSelectorTerm", scheduling::node_term),
    ("core.v1.PersistentVolumeClaim", storage::claim),
    ("core.v1.PersistentVolumeSpec", storage::volume),
    ("core.v1.Pod", workload::bare_pod),
    ("core.v1.PodAffinityTerm", scheduling::pod_term),
    ("core.v1.PodSpec", pod::spec),
    ("core.v1.PodTemplateSpec", pod::template),
    ("core.v1.Probe", container::probe),
    ("core.v1.ResourceQuotaSpec", scaling::quota),
    ("core.v1.ResourceRequirements", container::resources),
    ("core.v1.SeccompProfile", container::profile),
    ("core.v1.Secret", data::secret),
    ("core.v1.SecurityContext", container::security),
    ("core.v1.Service", |service, faults| faults.require(service, "spec")),
    ("core.v1.ServiceSpec", network::service),
    ("core.v1.Toleration", scheduling::toleration),
    ("core.v1.Volume", pod::volume),
    ("meta.v1.LabelSelector", meta::selector),
    ("networking.v1.IngressBackend", network::backend),
    ("networking.v1.IngressSpec", network::ingress),
    ("networking.v1.NetworkPolicyPeer", network::peer),
    ("networking.v1.NetworkPolicyPort", network::policy_port),
    ("policy.v1.PodDisruptionBudgetSpec", scaling::budget),
    ("rbac.v1.ClusterRole", access::cluster_role),
    ("rbac.v1.ClusterRoleBinding", access::cluster_binding),
    ("rbac.v1.Role", access::role),
    ("rbac.v1.Subject", access::subject),
    ("scheduling.v1.PriorityClass", scheduling::priority),
    ("storage.v1.StorageClass", storage::class),
];

pub(super) fn rule_of(name: &str) -> Option<Rule> {
    RULES.iter().find(|(owner, _)| *owner == name).map(|(_, rule)| *rule)
}
