//! The settings that can put a diagnostic right.

use crate::Id;

/// A setting that would get the user past a diagnostic.
///
/// A library does not know how its caller offers the setting, so its messages name no flags. A front end that
/// has a flag for it says so in the help.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Setting {
    /// Render Helm charts.
    Helm,
    /// Which program is `helm`.
    HelmCommand,
    /// Run plugins and container functions.
    Plugins,
    /// Run the functions that a kustomization names by their path.
    ExecFunctions,
    /// Let a function's container use the network.
    Network,
    /// What every function's container has mounted.
    Mounts,
    /// Let a kustomization read files outside its directory.
    LoadRestrictor,
    /// The directory that a localized copy stands for.
    LocalizeScope,
    /// Take remote bases from the cache, without asking their servers.
    Offline,
    /// The files that stand in for the ConfigMaps and Secrets of a Flux Kustomization's `substituteFrom`.
    FluxVariables,
    /// The cluster in which a Flux Kustomization is looked for.
    FluxCluster,
    /// The root directory of the repository's own Flux source.
    FluxSourceRoot,
    /// The directory that holds this Flux source.
    FluxSource(Id),
    /// Let an edit overwrite a key.
    EditForce,
    /// Let an edit skip the keys that are not there.
    EditIgnoreAbsent,
    /// Let an edit add a path that does not exist.
    EditNoVerify,
    /// Where the data of a generator comes from that an edit adds.
    EditDataSources,
    /// What an edit changes in a generator.
    EditDataChanges,
    /// The file or the text of a patch that an edit adds or removes.
    EditPatchText,
}
