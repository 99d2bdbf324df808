//! The settings of the Argo CD that would do the work, as far as the repository shows them.

use krustomize_yaml::{Node, Text};

/// What `argocd-cm` says. The default is that of a fresh installation.
#[derive(Clone, Default, PartialEq)]
pub(crate) struct Installation {
    /// Argo CD's own namespace. If it is not known, every Application is taken to be in it.
    pub(crate) namespace: Option<Text>,
    pub(crate) lifts_load_restrictor: bool,
    pub(crate) tracking: Tracking,
}

/// How an object is marked as an Application's.
#[derive(Clone, PartialEq)]
pub(crate) struct Tracking {
    pub(crate) by_annotation: bool,
    /// The key of the label, if one is set.
    pub(crate) label: Option<Text>,
    pub(crate) installation_id: Option<Text>,
}

impl Default for Tracking {
    fn default() -> Self {
        Self { by_annotation: true, label: None, installation_id: None }
    }
}

impl Installation {
    /// Reads `object`, if it is `argocd-cm`.
    pub(crate) fn read(object: &Node) -> Option<Self> {
        if object.text_at(&["kind"])? != "ConfigMap" || object.text_at(&["metadata", "name"])? != "argocd-cm"
        {
            return None;
        }
        let setting = |key| object.text_at(&["data", key]).filter(|value| !value.is_empty());
        let method = setting("application.resourceTrackingMethod");
        let label = setting("application.instanceLabelKey").unwrap_or("app.kubernetes.io/instance");
        let options = setting("kustomize.buildOptions").unwrap_or_default();
        Some(Self {
            namespace: object.text_at(&["metadata", "namespace"]).map(Text::from),
            lifts_load_restrictor: options
                .split([' ', '\t', '\n', '='])
                .any(|word| word == "LoadRestrictionsNone"),
            tracking: Tracking {
                by_annotation: method != Some("label"),
                label: matches!(method, Some("label" | "annotation+label")).then(|| label.into()),
                installation_id: setting("installationID").map(Text::from),
            },
        })
    }
}
