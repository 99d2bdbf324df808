//! All that generators ask of the outside.

use std::sync::Arc;

use krustomize_core::Result;
use krustomize_yaml::{Node, Source, Sources};

/// The git repositories that generators read.
pub trait Repositories {
    /// Every file of the repository, as sorted paths from its root with `/`. `None` if it is not available offline.
    fn files(&self, url: &str, revision: &str) -> Result<Option<Arc<[String]>>>;

    /// The text of one of those files. Called only for files that a generator matches.
    fn read(&self, url: &str, revision: &str, path: &str) -> Result<Arc<Source>>;
}

/// What an ApplicationSet is expanded against.
pub struct Inputs<'a> {
    /// For the `git` generator.
    pub repositories: &'a dyn Repositories,
    /// For the `clusters` generator. Those without Argo CD's cluster label are passed over.
    pub secrets: &'a [Node],
    /// The texts that the set was read from.
    pub sources: &'a Sources,
}
