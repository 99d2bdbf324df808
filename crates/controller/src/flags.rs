//! The command line, which is kustomize-controller's.

use std::num::NonZeroUsize;
use std::time::Duration;

use clap::{ArgAction, Command, CommandFactory, FromArgMatches, Parser, ValueEnum, value_parser};
use krustomize_core::Gvk;

use crate::duration::parse_duration;

/// Reconciles Flux Kustomizations, in place of Flux's kustomize-controller
///
/// It reaches the cluster through KUBECONFIG, or else as its pod's service account.
#[derive(Debug, Parser)]
#[command(version, args_override_self = true)]
pub(crate) struct Flags {
    /// How many Kustomizations are built and applied at once; as many again may be slow, and waits do not count
    #[arg(long, value_name = "N", default_value_t = 4, value_parser = value_parser!(u16).range(1..))]
    pub(crate) concurrent: u16,

    /// How many requests each of them makes at once
    #[arg(long, value_name = "N", default_value = "4")]
    pub(crate) concurrent_ssa: NonZeroUsize,

    /// Kinds to apply after definitions and classes, and before the rest
    #[arg(long, value_name = "GROUP/KIND,...", value_delimiter = ',', value_parser = parse_kind)]
    pub(crate) custom_apply_stage_kinds: Vec<Gvk>,

    /// Revert the changes of field managers whose names start with this, as kubectl's are
    #[arg(long, value_name = "PREFIX")]
    pub(crate) override_manager: Vec<String>,

    /// A Secret in the runtime namespace, with age keys for a `decryption` that has no `secretRef`
    #[arg(long, value_name = "NAME", default_value = "", hide_default_value = true)]
    pub(crate) sops_age_secret: String,

    /// A ConfigMap in the runtime namespace, with the Vault servers that a service account may log in to
    #[arg(long, value_name = "NAME", default_value = "", hide_default_value = true)]
    pub(crate) sops_vault_configmap: String,

    /// Features to turn on or off
    #[arg(long, value_name = "NAME=BOOL,...", value_delimiter = ',', value_parser = parse_gate)]
    feature_gates: Vec<(Gate, bool)>,

    /// The controller's own namespace [default: that of its pod or kubeconfig]
    #[arg(long, value_name = "NAME", env = "RUNTIME_NAMESPACE")]
    pub(crate) runtime_namespace: Option<String>,

    /// Watch every namespace, and not only the runtime namespace
    #[arg(long, default_value_t = true, help_heading = "Watching")]
    pub(crate) watch_all_namespaces: bool,

    /// Reconcile only the Kustomizations with these labels
    #[arg(
        long,
        value_name = "SELECTOR",
        default_value = "",
        hide_default_value = true,
        help_heading = "Watching"
    )]
    pub(crate) watch_label_selector: String,

    /// The ConfigMaps and Secrets whose changes start a run
    #[arg(
        long,
        value_name = "SELECTOR",
        default_value = "reconcile.fluxcd.io/watch=Enabled",
        help_heading = "Watching"
    )]
    pub(crate) watch_configs_label_selector: String,

    /// The service account of a Kustomization that names none
    #[arg(
        long,
        value_name = "NAME",
        default_value = "",
        hide_default_value = true,
        help_heading = "Tenancy"
    )]
    pub(crate) default_service_account: String,

    /// The service account that logs in to Vault for a `decryption` that names none
    #[arg(
        long,
        value_name = "NAME",
        default_value = "",
        hide_default_value = true,
        help_heading = "Tenancy"
    )]
    pub(crate) default_decryption_service_account: String,

    /// Refuse a source in another namespace
    #[arg(long, help_heading = "Tenancy")]
    pub(crate) no_cross_namespace_refs: bool,

    /// Refuse remote bases and files
    #[arg(long, help_heading = "Tenancy")]
    pub(crate) no_remote_bases: bool,

    /// Let a Kustomization's kubeconfig turn off TLS verification
    #[arg(long, help_heading = "Tenancy")]
    pub(crate) insecure_kubeconfig_tls: bool,

    /// The memory in MiB that all builds share [default: the container's limit, or else 1024]
    #[arg(long, value_name = "N", value_parser = value_parser!(u32).range(64..), help_heading = "Tenancy")]
    pub(crate) memory_limit_mib: Option<u32>,

    /// The size in MiB that an artifact may have, packed or unpacked
    #[arg(long, value_name = "N", default_value_t = 512, help_heading = "Artifacts")]
    pub(crate) max_artifact_mib: u32,

    /// How often a failed download is tried again; the pauses double from 5s to 30s
    #[arg(long, value_name = "N", default_value_t = 9, help_heading = "Artifacts")]
    pub(crate) http_retry: u32,

    /// Download from this host instead of the one in an artifact's URL
    #[arg(long, value_name = "HOST:PORT", env = "SOURCE_CONTROLLER_LOCALHOST", help_heading = "Artifacts")]
    pub(crate) source_controller_localhost: Option<String>,

    /// By how much an interval may vary, in percent
    #[arg(long, value_name = "N", default_value_t = 5, value_parser = value_parser!(u8).range(..100), help_heading = "Timing")]
    pub(crate) interval_jitter_percentage: u8,

    /// When to look again for a dependency or an artifact that is not ready
    #[arg(long, value_name = "DURATION", default_value = "30s", value_parser = parse_duration, help_heading = "Timing")]
    pub(crate) requeue_dependency: Duration,

    /// The first delay after a server was out of reach; it doubles each time
    #[arg(long, value_name = "DURATION", default_value = "750ms", value_parser = parse_duration, help_heading = "Timing")]
    pub(crate) min_retry_delay: Duration,

    /// The longest such delay
    #[arg(long, value_name = "DURATION", default_value = "15m", value_parser = parse_duration, help_heading = "Timing")]
    pub(crate) max_retry_delay: Duration,

    #[command(flatten)]
    pub(crate) election: ElectionFlags,

    /// Where notification-controller takes events
    #[arg(
        long,
        value_name = "URL",
        default_value = "",
        hide_default_value = true,
        help_heading = "Reporting"
    )]
    pub(crate) events_addr: String,

    /// Where to serve /metrics, or 0 for nowhere
    #[arg(long, value_name = "ADDRESS", default_value = ":8080", help_heading = "Reporting")]
    pub(crate) metrics_addr: String,

    /// Where to serve /healthz and /readyz, or 0 for nowhere
    #[arg(long, value_name = "ADDRESS", default_value = ":9440", help_heading = "Reporting")]
    pub(crate) health_addr: String,

    /// The least that is logged: trace, debug, info or error
    #[arg(long, value_name = "LEVEL", default_value = "info", help_heading = "Reporting")]
    pub(crate) log_level: tracing::Level,

    /// The form of the log
    #[arg(long, value_name = "ENCODING", default_value = "json", help_heading = "Reporting")]
    pub(crate) log_encoding: LogEncoding,

    /// Flux's flags for what is not here: they limit or tune workload identity and its client's rate.
    #[arg(long = "kube-api-qps", hide = true)]
    #[arg(aliases = ["kube-api-burst", "token-cache-max-size", "token-cache-max-duration"])]
    #[arg(aliases = ["default-kubeconfig-service-account"])]
    _without_effect: Vec<String>,

    #[arg(long, hide = true)]
    pub(crate) insecure_kubeconfig_exec: bool,
}

#[derive(Clone, Debug, clap::Args)]
#[command(next_help_heading = "Leader election")]
pub(crate) struct ElectionFlags {
    /// Work only while holding the lease, which is the one that Flux's controller takes
    #[arg(long = "enable-leader-election")]
    pub(crate) enabled: bool,

    /// How long the others wait after the last renewal
    #[arg(long = "leader-election-lease-duration", value_name = "DURATION", default_value = "35s")]
    #[arg(value_parser = parse_duration)]
    pub(crate) lease_duration: Duration,

    /// How long the leader tries to renew before it exits
    #[arg(long = "leader-election-renew-deadline", value_name = "DURATION", default_value = "30s")]
    #[arg(value_parser = parse_duration)]
    pub(crate) renew_deadline: Duration,

    /// The time between tries
    #[arg(long = "leader-election-retry-period", value_name = "DURATION", default_value = "5s")]
    #[arg(value_parser = parse_duration)]
    pub(crate) retry_period: Duration,

    /// Give up the lease on shutting down
    #[arg(long = "leader-election-release-on-cancel", default_value_t = true)]
    pub(crate) release_on_cancel: bool,
}

#[derive(Clone, Copy, Debug, ValueEnum)]
pub(crate) enum LogEncoding {
    Json,
    Console,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, ValueEnum)]
#[value(rename_all = "verbatim")]
pub(crate) enum Gate {
    AdditiveCELDependencyCheck,
    CancelHealthCheckOnNewRevision,
    DisableCommitStatusEvent,
    DisableConfigWatchers,
    DisableFailFastBehavior,
    ExternalArtifact,
    MigrateAPIVersion,
    ObjectLevelWorkloadIdentity,
    StrictPostBuildSubstitutions,
    /// These tune caches and logs that are not here, or allow what is always refused.
    #[value(name = "CacheSecretsAndConfigMaps")]
    #[value(aliases = ["DirectSourceFetch", "DisableStatusPollerCache", "GroupChangeLog"])]
    WithoutEffect,
}

impl Flags {
    /// Reads the process's arguments, or exits with a message.
    pub(crate) fn read() -> Self {
        Self::from_arg_matches(&Self::go_command().get_matches()).unwrap_or_else(|error| error.exit())
    }

    /// As in Go, a switch may also be written `--name=false`.
    fn go_command() -> Command {
        Self::command().mut_args(|arg| match arg.get_action() {
            ArgAction::SetTrue => {
                let default = if arg.get_default_values().is_empty() { "false" } else { "true" };
                let arg = arg.action(ArgAction::Set).num_args(0..=1).require_equals(true).value_name("BOOL");
                arg.default_value(default).default_missing_value("true").hide_possible_values(true)
            }
            _ => arg,
        })
    }

    pub(crate) fn has(&self, gate: Gate) -> bool {
        let by_default = [
            Gate::CancelHealthCheckOnNewRevision,
            Gate::ExternalArtifact,
            Gate::StrictPostBuildSubstitutions,
        ];
        let last_word = self.feature_gates.iter().rfind(|(named, _)| *named == gate);
        last_word.map_or(by_default.contains(&gate), |(_, is_on)| *is_on)
    }
}

/// Reads `group/Kind`, or `Kind` for the core group.
fn parse_kind(text: &str) -> Result<Gvk, &'static str> {
    match text.trim().split_once('/').unwrap_or(("", text.trim())) {
        (_, kind) if kind.is_empty() || kind.contains('/') => Err("expected `group/Kind`"),
        (group, kind) => Ok(Gvk::new(group, "", kind)),
    }
}

fn parse_gate(text: &str) -> Result<(Gate, bool), String> {
    let (name, value) = text.split_once('=').ok_or("expected `Name=true` or `Name=false`")?;
    let gate =
        Gate::from_str(name.trim(), false).map_err(|_| format!("the gate `{name}` is not supported"))?;
    Ok((gate, value.trim().parse().map_err(|_| "expected `true` or `false`")?))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn parse(arguments: &str) -> Result<Flags, clap::Error> {
        let arguments = ["krustomize-controller"].into_iter().chain(arguments.split_whitespace());
        Flags::from_arg_matches(&Flags::go_command().try_get_matches_from(arguments)?)
    }

    #[test]
    fn the_flags_of_flux_s_deployment_and_lockdown_are_taken() {
        let flags = parse(
            "--events-addr=http://notification-controller.flux-system.svc.cluster.local./ --watch-all-namespaces=true \
             --log-level=info --log-encoding=json --enable-leader-election --no-cross-namespace-refs=true \
             --no-remote-bases=true --default-service-account=default --default-decryption-service-account=default \
             --default-kubeconfig-service-account=default --concurrent=8 --concurrent=20 --requeue-dependency=5s",
        );
        let flags = flags.expect("valid flags");
        assert!(flags.election.enabled && flags.no_cross_namespace_refs && flags.no_remote_bases);
        assert_eq!((flags.concurrent, flags.requeue_dependency.as_secs()), (20, 5));
    }

    #[test]
    fn a_switch_has_its_default_and_can_be_turned_off() {
        let switches =
            |text| parse(text).map(|it| (it.watch_all_namespaces, it.election.enabled)).expect("valid");
        assert_eq!(switches(""), (true, false));
        assert_eq!(switches("--watch-all-namespaces=false --enable-leader-election=false"), (false, false));
    }

    #[test]
    fn gates_are_set_by_name() {
        let flags =
            parse("--feature-gates=ExternalArtifact=false,DisableFailFastBehavior=true,GroupChangeLog=true");
        let flags = flags.expect("valid gates");
        let gates =
            [Gate::ExternalArtifact, Gate::DisableFailFastBehavior, Gate::StrictPostBuildSubstitutions];
        assert_eq!(gates.map(|gate| flags.has(gate)), [false, true, true]);
        let error = parse("--feature-gates=Teleport=true").expect_err("unknown").to_string();
        assert!(error.contains("the gate `Teleport` is not supported"), "{error}");
    }
}
