//! The other programs that a kustomization may need. The engine runs none itself.

use std::fmt::Debug;

use krustomize_core::Result;
use krustomize_kustomization::{HelmChart, Word};
use krustomize_yaml::Node;

use crate::load::Reader;

/// Turns Helm charts into objects. Each call gets a [`Reader`] for the directory of the chart's kustomization.
pub trait ChartRenderer: Debug + Send + Sync {
    /// Sees to it that the `charts` of one kustomization are on disk. It is called before they are rendered.
    fn pull(&self, charts: &[HelmChart], reader: Reader) -> Result<()>;

    /// The objects of `chart`, released into `namespace`, which may be empty.
    fn render(&self, chart: &HelmChart, namespace: &Word, reader: Reader) -> Result<Vec<Node>>;
}

/// Runs the generators, transformers and validators that are not builtins.
pub trait PluginRunner: Debug + Send + Sync {
    /// Runs the program that `config` calls for, in the directory of `reader`. A generator gets no `objects`.
    fn run(&self, config: &Node, objects: Option<&[Node]>, reader: Reader) -> Result<PluginOutput>;
}

/// What a plugin printed.
#[derive(Clone, Debug)]
pub struct PluginOutput {
    /// What messages call the program.
    pub name: String,
    /// Its objects, as a YAML stream or a `ResourceList`.
    pub stdout: Vec<u8>,
}
