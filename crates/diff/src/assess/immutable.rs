//! The fields of built-in kinds that the API server refuses to update.

use self::Rule::{Defaulted, Fixed, OnceSet, When};
use super::update::Update;
use crate::kinds::built_in;
use crate::pattern::is_within;

#[derive(Clone, Copy)]
enum Rule {
    Fixed,
    /// Fixed, and to leave it out is to write this value.
    Defaulted(&'static str),
    /// It may be given a value if it had none.
    OnceSet,
    When(fn(&Update) -> bool),
}

/// The fields of a Pod's `spec` that may change, besides its images.
const MUTABLE_IN_POD: [&str; 3] = ["spec.activeDeadlineSeconds", "spec.schedulingGates", "spec.tolerations"];

/// The paths that `update` may not change, but does.
pub(super) fn refused(update: &Update) -> Vec<String> {
    let is_refused = |&&(path, rule): &&(&str, Rule)| {
        update.changes(path)
            && match rule {
                Fixed => true,
                Defaulted(default) => {
                    let [old, new] = update.texts(path).map(|text| text.filter(|text| !text.is_empty()));
                    old.unwrap_or(default) != new.unwrap_or(default)
                }
                OnceSet => update.values(path)[0].is_some() && update.texts(path)[0] != Some(""),
                When(test) => test(update),
            }
    };
    let rules = built_in(update.id).map(rules).unwrap_or_default();
    rules.iter().filter(is_refused).map(|&(path, _)| path.to_owned()).collect()
}

fn rules(kind: &str) -> &'static [(&'static str, Rule)] {
    match kind {
        "Deployment" | "DaemonSet" | "ReplicaSet" => &[("spec.selector", Fixed)],
        "StatefulSet" => &[
            ("spec.selector", Fixed),
            ("spec.serviceName", Defaulted("")),
            ("spec.podManagementPolicy", Defaulted("OrderedReady")),
            ("spec.volumeClaimTemplates", Fixed),
        ],
        "Job" => &[
            ("spec.selector", Fixed),
            ("spec.template", Fixed),
            ("spec.completions", When(changes_fixed_completions)),
            ("spec.completionMode", Defaulted("NonIndexed")),
            ("spec.backoffLimitPerIndex", Fixed),
            ("spec.managedBy", Fixed),
            ("spec.podFailurePolicy", Fixed),
            ("spec.successPolicy", Fixed),
        ],
        "Pod" => &[("spec", When(changes_running_pod))],
        "Service" => &[
            ("spec.clusterIP", When(changes_address)),
            ("spec.loadBalancerClass", When(stays_load_balancer)),
        ],
        "ConfigMap" => {
            &[("immutable", When(was_sealed)), ("data", When(was_sealed)), ("binaryData", When(was_sealed))]
        }
        "Secret" => &[
            ("type", Defaulted("Opaque")),
            ("immutable", When(was_sealed)),
            ("data", When(was_sealed)),
            ("stringData", When(was_sealed)),
        ],
        "PersistentVolumeClaim" => &[
            ("spec.accessModes", Fixed),
            ("spec.dataSource", Fixed),
            ("spec.dataSourceRef", Fixed),
            ("spec.resources.limits", Fixed),
            ("spec.resources.requests.storage", When(shrinks)),
            ("spec.selector", Fixed),
            ("spec.storageClassName", Fixed),
            ("spec.volumeMode", Defaulted("Filesystem")),
            ("spec.volumeName", OnceSet),
        ],
        "PersistentVolume" => &[
            ("spec.csi", Fixed),
            ("spec.fc", Fixed),
            ("spec.hostPath", Fixed),
            ("spec.iscsi", Fixed),
            ("spec.local", Fixed),
            ("spec.nfs", Fixed),
            ("spec.nodeAffinity", OnceSet),
            ("spec.volumeMode", Defaulted("Filesystem")),
        ],
        "StorageClass" => &[
            ("provisioner", Fixed),
            ("parameters", Fixed),
            ("reclaimPolicy", Defaulted("Delete")),
            ("volumeBindingMode", Defaulted("Immediate")),
        ],
        "CSIDriver" => &[("spec.attachRequired", Defaulted("true")), ("spec.volumeLifecycleModes", Fixed)],
        "RoleBinding" | "ClusterRoleBinding" => &[("roleRef.kind", Fixed), ("roleRef.name", Fixed)],
        "CustomResourceDefinition" => &[
            ("spec.group", Fixed),
            ("spec.scope", Fixed),
            ("spec.names.kind", Fixed),
            ("spec.names.plural", Fixed),
        ],
        "PriorityClass" => {
            &[("value", Defaulted("0")), ("preemptionPolicy", Defaulted("PreemptLowerPriority"))]
        }
        "IngressClass" => &[("spec.controller", Fixed)],
        "RuntimeClass" => &[("handler", Fixed)],
        "EndpointSlice" => &[("addressType", Fixed)],
        "ResourceQuota" => &[("spec.scopes", Fixed)],
        _ => &[],
    }
}

fn was_sealed(update: &Update) -> bool {
    update.texts("immutable")[0] == Some("true")
}

fn changes_fixed_completions(update: &Update) -> bool {
    let [old, new] = update.texts("spec.completions").map(|count| count.unwrap_or("1"));
    old != new && update.texts("spec.completionMode")[1] != Some("Indexed")
}

fn changes_running_pod(update: &Update) -> bool {
    let is_mutable =
        |path: &str| path.ends_with("].image") || MUTABLE_IN_POD.iter().any(|field| is_within(path, field));
    update.changed_paths().any(|path| is_within(path, "spec") && !is_mutable(path))
}

/// The server keeps an address that is left out, and one that is newly written may be the one it gave.
fn changes_address(update: &Update) -> bool {
    let is_alias = update.texts("spec.type").contains(&Some("ExternalName"));
    match update.texts("spec.clusterIP").map(Option::unwrap_or_default) {
        [_, ""] => false,
        ["", new] => !is_alias && new == "None",
        _ => !is_alias,
    }
}

fn stays_load_balancer(update: &Update) -> bool {
    update.texts("spec.type") == [Some("LoadBalancer"); 2]
}

fn shrinks(update: &Update) -> bool {
    let [old, new] = update.texts("spec.resources.requests.storage").map(|size| bytes(size?));
    old.zip(new).is_some_and(|(old, new)| new < old)
}

fn bytes(quantity: &str) -> Option<f64> {
    let number = quantity.trim_end_matches(char::is_alphabetic);
    let unit = &quantity[number.len()..];
    let (base, prefix) = unit.strip_suffix('i').map_or((1000_f64, unit), |prefix| (1024_f64, prefix));
    let mut powers = ["", "K", "M", "G", "T", "P", "E"].into_iter().zip(0..);
    let (_, power) = powers.find(|(known, _)| known.eq_ignore_ascii_case(prefix) && prefix != "m")?;
    Some(number.parse::<f64>().ok()? * base.powi(power))
}
