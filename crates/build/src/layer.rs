//! One kustomization's result before it is finished.

use crate::context::Context;
use crate::history::Journal;
use crate::resource::ResourceList;
use crate::step::Action;
use crate::tables::Tables;
use crate::vars::Vars;

/// What a kustomization passes to its parent.
#[derive(Debug, Default)]
pub(crate) struct Layer {
    pub(crate) resources: ResourceList,
    pub(crate) tables: Tables,
    pub(crate) vars: Vars,
    pub(crate) journal: Journal,
    pub(crate) reuse: Reuse,
}

/// Where else a built base holds, from the widest to the narrowest.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Reuse {
    #[default]
    Anywhere,
    /// It has Helm charts.
    SameNamespace,
    /// It ran a plugin, which may answer differently next time.
    Never,
}

impl Layer {
    pub(crate) fn limit_reuse(&mut self, reuse: Reuse) {
        self.reuse = self.reuse.max(reuse);
    }

    /// Puts down to `action` whatever has happened to the objects since the last call, if the build keeps history.
    pub(crate) fn note_step(&mut self, cx: Context, action: impl FnOnce() -> Action) {
        if cx.keeps_history {
            self.journal.record(&mut self.resources, action());
        }
    }
}
