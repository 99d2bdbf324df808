//! What a caller can choose about a build.

use std::num::NonZeroUsize;
use std::path::PathBuf;

/// The settings of an [`Engine`](crate::Engine). The default is that of `kustomize build`.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Options {
    /// Which files a kustomization may read.
    pub load_restrictor: LoadRestrictor,
    /// The order of the objects, unless the kustomization has `sortOptions`.
    pub order: Order,
    /// Label every object `app.kubernetes.io/managed-by`.
    pub managed_by_label: bool,
    /// Files, or directories of files, with CustomResourceDefinitions that are not in the build.
    pub crds: Vec<PathBuf>,
    /// The objects will go to a file each. kustomize then respells fewer values, so there is less to warn of.
    pub file_per_object: bool,
    /// An `openapi` schema adds to the built-in one instead of replacing it, as under Flux.
    pub extend_schema: bool,
    /// Leave to render Helm charts. Without it, a chart is an error.
    pub helm: Option<crate::Helm>,
    /// Keep what each step does to each object, for [`Build::histories`](crate::Build::histories).
    pub history: bool,
    /// Leave to run plugins and functions. Without it, a config that is no builtin's is an error.
    pub plugins: Option<crate::Plugins>,
    /// How many threads a large build may use. The default is one for each core.
    pub threads: Option<NonZeroUsize>,
    /// How much memory each build may take, 2 GB by default. A clone of it can cancel the builds.
    pub budget: crate::Budget,
}

impl Options {
    pub(crate) fn runs_programs(&self) -> bool {
        self.helm.is_some() || self.plugins.is_some()
    }
}

/// Which files a kustomization may read.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum LoadRestrictor {
    /// Those in or below its own directory, once symbolic links are resolved.
    #[default]
    RootOnly,
    /// Any.
    None,
}

/// The order of the objects in the output.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum Order {
    /// By kind, with namespaces first and webhooks last.
    #[default]
    Legacy,
    /// As they were read.
    Fifo,
}
