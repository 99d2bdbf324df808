//! What the tools that deploy a target do with its objects, and how an object opts out.

use krustomize_yaml::Node;

const HELM_POLICY: &str = "helm.sh/resource-policy";
const ARGO_OPTIONS: &str = "argocd.argoproj.io/sync-options";

/// Who removes an object that leaves a target.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Pruning {
    /// A plain kustomization. The object is taken to be deleted, unless it has any tool's opt-out.
    #[default]
    Unknown,
    /// Nobody does.
    Off,
    /// A Flux Kustomization.
    Flux,
    /// A Helm release.
    Helm,
    /// An Argo CD Application.
    ArgoCd,
}

impl Pruning {
    /// Why `object` stays in the cluster when it leaves its target, or when the whole target goes.
    pub(crate) fn keeps(self, object: &Node, target_goes: bool) -> Option<&'static str> {
        match self {
            Self::Off => Some("pruning is off"),
            Self::Flux => flux_keeps(object),
            Self::Helm => helm_keeps(object),
            Self::ArgoCd if target_goes => argo_deletion_keeps(object),
            Self::ArgoCd => argo_sync_keeps(object),
            Self::Unknown => flux_keeps(object)
                .or_else(|| helm_keeps(object))
                .or_else(|| argo_sync_keeps(object))
                .or_else(|| (target_goes && has_option(object, "Delete=false")).then_some("Delete=false")),
        }
    }

    /// Whether `object` is made anew for each run, and so is never updated.
    pub(crate) fn is_hook(self, object: &Node) -> bool {
        match self {
            Self::Flux => false,
            Self::Helm => is_helm_hook(object),
            Self::ArgoCd | Self::Unknown | Self::Off => is_argo_hook(object),
        }
    }

    /// Whether `object` asks to be deleted and created again if it cannot be updated.
    pub(crate) fn recreates(self, object: &Node) -> bool {
        let (flux, argo) = (flux_says(object, "force", "enabled"), has_option(object, "Force=true"));
        match self {
            Self::Flux => flux,
            Self::Helm => false,
            Self::ArgoCd => argo,
            Self::Unknown | Self::Off => flux || argo,
        }
    }
}

fn flux_keeps(object: &Node) -> Option<&'static str> {
    let opt_outs = [
        ("prune", "disabled", "prune: disabled"),
        ("reconcile", "disabled", "reconcile: disabled"),
        ("ssa", "ignore", "ssa: Ignore"),
    ];
    opt_outs.into_iter().find(|(key, value, _)| flux_says(object, key, value)).map(|(.., reason)| reason)
}

fn flux_says(object: &Node, key: &str, value: &str) -> bool {
    let key = format!("kustomize.toolkit.fluxcd.io/{key}");
    ["labels", "annotations"].into_iter().any(|place| {
        object.text_at(&["metadata", place, &key]).is_some_and(|text| text.eq_ignore_ascii_case(value))
    })
}

fn helm_keeps(object: &Node) -> Option<&'static str> {
    if annotation(object, HELM_POLICY) == Some("keep") {
        return Some("resource-policy: keep");
    }
    is_helm_hook(object).then_some("it is a hook")
}

fn argo_sync_keeps(object: &Node) -> Option<&'static str> {
    if has_option(object, "Prune=false") {
        return Some("Prune=false");
    }
    is_argo_hook(object).then_some("it is a hook")
}

/// Deleting an Application is no sync, so `Prune=false` does not hold it back.
fn argo_deletion_keeps(object: &Node) -> Option<&'static str> {
    if has_option(object, "Delete=false") {
        Some("Delete=false")
    } else if annotation(object, HELM_POLICY) == Some("keep") {
        Some("resource-policy: keep")
    } else {
        (object.text_at(&["kind"]) == Some("CustomResourceDefinition")).then_some("Argo CD leaves CRDs")
    }
}

fn is_helm_hook(object: &Node) -> bool {
    annotation(object, "helm.sh/hook").is_some_and(|hook| hook != "crd-install")
}

fn is_argo_hook(object: &Node) -> bool {
    annotation(object, "argocd.argoproj.io/hook").map_or_else(|| is_helm_hook(object), |hook| hook != "Skip")
}

fn has_option(object: &Node, option: &str) -> bool {
    annotation(object, ARGO_OPTIONS).is_some_and(|options| options.split(',').any(|one| one.trim() == option))
}

fn annotation<'n>(object: &'n Node, key: &str) -> Option<&'n str> {
    object.text_at(&["metadata", "annotations", key])
}
