//! One kustomization's result before it is finished.

mod entries;
mod forecast;
mod frame;
mod steps;

use std::ffi::OsString;
use std::path::PathBuf;
use std::sync::Arc;

use foldhash::HashSet;
use krustomize_yaml::{Span, Text};

use crate::config::Word;
use crate::finish::Vars;
use crate::history::Journal;
use crate::load::{Memo, is_url};
use crate::resource::{Origin, ResourceList};
use crate::tables::Tables;
use crate::{Diagnostic, Result};
use frame::Frame;

/// Bases by directory and, if origins are tracked, by the path that they are known by.
/// One with Helm charts is also filed under the namespace that it inherited.
pub(crate) type LayerMemo = Memo<(OsString, Option<Origin>, Option<Text>), Result<Arc<Layer>>>;

/// What a kustomization passes to its parent.
#[derive(Debug, Default)]
pub(crate) struct Layer {
    pub(crate) resources: ResourceList,
    pub(crate) tables: Tables,
    pub(crate) vars: Vars,
    pub(crate) notices: Vec<Diagnostic>,
    pub(crate) journal: Journal,
    /// The directories of the bases and components that it was built from.
    includes: Vec<Arc<Include>>,
    reuse: Reuse,
}

/// Where else a built base holds, from the widest to the narrowest.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
enum Reuse {
    #[default]
    Anywhere,
    /// It has Helm charts.
    SameNamespace,
    /// It ran a plugin, which may answer otherwise next time.
    Never,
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
    fn limit_reuse(&mut self, reuse: Reuse) {
        self.reuse = self.reuse.max(reuse);
    }

    /// Takes over the notices of what the entry at `span` brought.
    fn adopt(&mut self, notices: &[Diagnostic], span: Span) {
        // A base that is included many times would otherwise multiply its notices at each level.
        let mut seen = HashSet::default();
        let new = notices.iter().filter(|notice| seen.insert((notice.span(), notice.message())));
        self.notices.extend(new.map(|notice| notice.clone().through(span)));
    }
}
