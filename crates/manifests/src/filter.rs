//! Selects manifests by whether they are meant for a cluster.

use krustomize_core::kubernetes::LOCAL_CONFIG;

use crate::manifest::Manifest;

/// Which manifests to keep. A local one is annotated `config.kubernetes.io/local-config`.
#[derive(Clone, Copy, Debug)]
pub struct Filter {
    /// Keep those that are local.
    pub local: bool,
    /// Keep the others.
    pub non_local: bool,
}

impl Filter {
    /// Whether it keeps `manifest`.
    pub fn keeps(self, manifest: &Manifest) -> bool {
        match manifest.annotation(LOCAL_CONFIG) {
            None | Some("false") => self.non_local,
            Some(_) => self.local,
        }
    }
}
