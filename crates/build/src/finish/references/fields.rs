//! The fields that name another object, told by their keys. They add to the tables of `nameReference`.

use krustomize_core::{Id, kubernetes};

/// Whose conventions the keys in some part of an object follow.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Api {
    /// A built-in kind, or a pod template in a custom one.
    Kubernetes,
    Flux,
    Gateway,
    Other,
}

/// The API group and the kind that a field names.
#[derive(Clone, Copy, Debug)]
pub(super) struct Target<'t> {
    /// Nothing, if any will do.
    pub(super) group: Option<&'t str>,
    pub(super) kind: &'t str,
}

const GATEWAY: &str = "gateway.networking.k8s.io";

fn core(kind: &str) -> Option<Target<'_>> {
    of("", kind)
}

fn of<'t>(group: &'t str, kind: &'t str) -> Option<Target<'t>> {
    Some(Target { group: Some(group), kind })
}

impl Api {
    pub(super) fn of(id: &Id) -> Self {
        match id.group() {
            GATEWAY | "gateway.networking.x-k8s.io" => Self::Gateway,
            group if group.ends_with(".toolkit.fluxcd.io") => Self::Flux,
            _ if kubernetes::is_custom(&id.api_version, &id.kind) => Self::Other,
            _ => Self::Kubernetes,
        }
    }

    /// The conventions below `key`, or nothing if no reference to this build's objects lies there.
    #[inline]
    pub(super) fn below(self, key: &str) -> Option<Self> {
        match (self, key) {
            (_, "labels" | "annotations" | "matchLabels" | "nodeSelector" | "status") => None,
            // These are about the objects of another build.
            (_, "patches" | "patchesJson6902" | "patchesStrategicMerge" | "postRenderers") => None,
            (
                Self::Kubernetes,
                "data" | "stringData" | "binaryData" | "selector" | "versions" | "validation",
            ) => None,
            (Self::Flux, "substitute") => None,
            (_, "projected") => Some(Self::Kubernetes),
            // These belong to a chart or a driver.
            (Self::Flux, "values") | (Self::Kubernetes, "volumeAttributes" | "options" | "parameters") => {
                Some(Self::Other)
            }
            _ => Some(self),
        }
    }

    /// What the text under `key` names. `outer` is the key above that.
    #[inline]
    pub(super) fn text_names(self, outer: &str, key: &str) -> Option<Target<'static>> {
        match (self, key) {
            (_, "secretName") => core("Secret"),
            (_, "configMapName") => core("ConfigMap"),
            (Self::Kubernetes | Self::Flux, "serviceAccountName") | (Self::Kubernetes, "serviceAccount") => {
                core("ServiceAccount")
            }
            (Self::Kubernetes, "claimName") => core("PersistentVolumeClaim"),
            (Self::Kubernetes, "volumeName") if outer == "spec" => core("PersistentVolume"),
            (Self::Kubernetes, "persistentVolumeName") => core("PersistentVolume"),
            (Self::Kubernetes, "serviceName" | "subdomain") => core("Service"),
            (Self::Kubernetes, "endpoints") => core("Endpoints"),
            (Self::Kubernetes, "priorityClassName") => of("scheduling.k8s.io", "PriorityClass"),
            (Self::Kubernetes, "runtimeClassName") => of("node.k8s.io", "RuntimeClass"),
            (Self::Kubernetes, "ingressClassName") => of("networking.k8s.io", "IngressClass"),
            (Self::Kubernetes, "storageClassName") => of("storage.k8s.io", "StorageClass"),
            (Self::Kubernetes, "volumeAttributesClassName") => of("storage.k8s.io", "VolumeAttributesClass"),
            (Self::Kubernetes, "resourceClaimName") => of("resource.k8s.io", "ResourceClaim"),
            (Self::Kubernetes, "resourceClaimTemplateName") => of("resource.k8s.io", "ResourceClaimTemplate"),
            (Self::Kubernetes, "deviceClassName") => of("resource.k8s.io", "DeviceClass"),
            (Self::Gateway, "gatewayClassName") => of(GATEWAY, "GatewayClass"),
            _ => None,
        }
    }

    /// The API group of a reference under `key` that gives a `kind` and no group, if its field has a fixed one.
    pub(super) fn default_group(self, key: &str) -> Option<&'static str> {
        match (self, key) {
            (Self::Flux, "sourceRef" | "chartRef") => Some("source.toolkit.fluxcd.io"),
            (Self::Gateway, "parentRef" | "parentRefs") => Some(GATEWAY),
            // A User or a Group is no object of this or any other group.
            (Self::Kubernetes, "subjects") => Some(""),
            _ => None,
        }
    }

    /// What a map with `name` and no `kind` names, if it is the value or an item of `key` in `object`.
    /// `outer` is the key above that.
    pub(super) fn map_names<'t>(self, outer: &str, key: &str, object: &'t Id) -> Option<Target<'t>> {
        match (self, key) {
            // The parts of a container mean the same wherever a custom resource has taken them over.
            (_, "secretKeyRef" | "imagePullSecrets") => core("Secret"),
            (_, "configMapKeyRef") => core("ConfigMap"),
            (_, "configMap") if outer == "volumes" || outer.ends_with("Volumes") => core("ConfigMap"),
            (Self::Other, _) if outer != "envFrom" && !outer.ends_with("EnvFrom") => None,
            (_, "secretRef") => core("Secret"),
            (_, "configMapRef") => core("ConfigMap"),
            (Self::Kubernetes | Self::Flux, _) if key.ends_with("SecretRef") => core("Secret"),
            (Self::Kubernetes, "secret" | "secrets") => core("Secret"),
            (Self::Kubernetes, "configMap") => core("ConfigMap"),
            (Self::Kubernetes, "service") => core("Service"),
            (Self::Kubernetes, "serviceAccount") => core("ServiceAccount"),
            (Self::Kubernetes, "claimRef") => core("PersistentVolumeClaim"),
            (Self::Kubernetes, "clusterTrustBundle") => of("certificates.k8s.io", "ClusterTrustBundle"),
            (Self::Kubernetes, "priorityLevelConfiguration") => {
                of("flowcontrol.apiserver.k8s.io", "PriorityLevelConfiguration")
            }
            (Self::Flux, "dependsOn") => of(object.group(), &object.kind),
            (Self::Flux, "providerRef") => of("notification.toolkit.fluxcd.io", "Provider"),
            (Self::Flux, "imageRepositoryRef") => of("image.toolkit.fluxcd.io", "ImageRepository"),
            (Self::Flux, "repository") => of("source.toolkit.fluxcd.io", "GitRepository"),
            (Self::Gateway, "parentRef" | "parentRefs") => of(GATEWAY, "Gateway"),
            (Self::Gateway, "backendRef" | "backendRefs") => core("Service"),
            (Self::Gateway, "certificateRefs" | "clientCertificateRef") => core("Secret"),
            _ => None,
        }
    }
}

/// The kind of the object that the text at the end of `keys` in `object` names, where the keys alone tell that.
pub fn referred_kind<'t>(object: &'t Id, keys: &[&str]) -> Option<&'t str> {
    let (last, above) = keys.split_last()?;
    let api = above.iter().try_fold(Api::of(object), |api, key| api.below(key))?;
    let target = match (*last, above) {
        ("name", [.., outer, key]) => api.map_names(outer, key, object),
        ("name", [key]) => api.map_names("", key, object),
        _ => api.text_names(above.last().unwrap_or(&""), last),
    };
    Some(target?.kind)
}

/// The label or annotation by which an object of this kind names another: the map, the key, and what it names.
pub(super) fn in_metadata(id: &Id) -> Option<(&'static str, &'static str, Target<'static>)> {
    match (id.group(), id.kind.as_str()) {
        ("", "Secret") => {
            Some(("annotations", "kubernetes.io/service-account.name", core("ServiceAccount")?))
        }
        ("discovery.k8s.io", "EndpointSlice") => {
            Some(("labels", "kubernetes.io/service-name", core("Service")?))
        }
        _ => None,
    }
}
