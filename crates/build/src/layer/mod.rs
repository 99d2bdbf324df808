//! One kustomization's result before it is finished.

mod entries;
mod frame;
mod steps;

use std::path::PathBuf;
use std::sync::Arc;

use foldhash::HashSet;
use krustomize_yaml::Span;

use crate::config::Word;
use crate::finish::Vars;
use crate::load::{Memo, is_url};
use crate::resource::{Origin, ResourceList};
use crate::tables::Tables;
use crate::{Diagnostic, Result};
use frame::Frame;

/// Bases by directory and, if origins are tracked, by the path that they are known by.
pub(crate) type LayerMemo = Memo<(PathBuf, Option<Origin>), Result<Arc<Layer>>>;

/// What a kustomization passes to its parent.
#[derive(Debug, Default)]
pub(crate) struct Layer {
    pub(crate) resources: ResourceList,
    pub(crate) tables: Tables,
    pub(crate) vars: Vars,
    pub(crate) notices: Vec<Diagnostic>,
    /// The directories of the bases and components that it was built from.
    includes: Vec<Arc<Include>>,
}

#[derive(Debug)]
struct Include {
    directory: PathBuf,
    span: Span,
    by_url: bool,
    includes: Vec<Arc<Include>>,
}

impl Include {
    fn new(directory: PathBuf, entry: &Word, includes: Vec<Arc<Self>>) -> Self {
        Self { directory, span: entry.span, by_url: is_url(entry), includes }
    }
}

impl Layer {
    /// Takes over the notices of what the entry at `span` brought.
    fn adopt(&mut self, notices: &[Diagnostic], span: Span) {
        // A base that is included many times would otherwise multiply its notices at each level.
        let mut seen = HashSet::default();
        let new = notices.iter().filter(|notice| seen.insert((notice.span(), notice.message())));
        self.notices.extend(new.map(|notice| notice.clone().through(span)));
    }
}
