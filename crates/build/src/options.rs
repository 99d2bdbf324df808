//! What a caller can choose about a build.

use std::num::NonZeroUsize;
use std::path::PathBuf;
use std::sync::Arc;

use krustomize_kustomization::Order;
use krustomize_yaml::Budget;

use crate::load::{LoadRestrictor, ParsedFiles};
use crate::programs::{ChartRenderer, PluginRunner};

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
    /// What renders Helm charts. Without it, a chart is an error.
    pub helm: Option<Arc<dyn ChartRenderer>>,
    /// Keep what each step does to each object, for [`Build::histories`](crate::Build::histories).
    pub history: bool,
    /// The files that earlier engines have parsed. This one adds to them.
    pub parsed_files: Option<ParsedFiles>,
    /// What runs plugins and functions. Without it, only builtins can be listed.
    pub plugins: Option<Arc<dyn PluginRunner>>,
    /// How many threads a large build may use. The default is one for each core.
    pub threads: Option<NonZeroUsize>,
    /// How much memory each build may take, 2 GB by default. A clone of it can cancel the builds.
    pub budget: Budget,
}
