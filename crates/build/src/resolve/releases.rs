//! The Helm releases that a kustomization includes, and what it amends of them.

use std::collections::BTreeSet;
use std::sync::Arc;

use krustomize_core::{Diagnostic, Result};
use krustomize_yaml::Text;

use crate::generate::Amendment;

/// How many names a message offers.
const MAX_NAMES: usize = 20;

#[derive(Debug, Default)]
pub(crate) struct Releases {
    /// The `releaseName` of each chart in it, or in its bases and components.
    pub(super) names: BTreeSet<Text>,
    /// Those of its components, and then its own. A component's are for charts that are rendered before it runs.
    pub(crate) amendments: Vec<Arc<Amendment>>,
}

impl Releases {
    pub(crate) fn has(&self, amendment: &Amendment) -> bool {
        self.names.contains(&amendment.release.text)
    }

    /// One that comes by several routes counts where it comes last.
    pub(super) fn add_amendments(&mut self, later: &[Arc<Amendment>]) {
        self.amendments.retain(|earlier| !later.iter().any(|again| Arc::ptr_eq(earlier, again)));
        self.amendments.extend_from_slice(later);
    }

    /// Fails unless each amendment has a chart.
    pub(crate) fn check(&self) -> Result<()> {
        let idle = self.amendments.iter().filter(|amendment| !self.has(amendment));
        Diagnostic::join(idle.map(|amendment| self.no_release(amendment))).map_or(Ok(()), Err)
    }

    fn no_release(&self, Amendment { release, .. }: &Amendment) -> Diagnostic {
        let names: Vec<String> = self.names.iter().take(MAX_NAMES).map(|name| format!("`{name}`")).collect();
        let there = match self.names.len() {
            0 => "no included chart has a `releaseName`".to_owned(),
            1..=MAX_NAMES => format!("the releases are {}", names.join(", ")),
            count => format!("the releases are {} and {} more", names.join(", "), count - MAX_NAMES),
        };
        Diagnostic::error(release.span, format!("there is no release `{release}` to amend"))
            .with_note(there)
            .with_help("to add a chart instead, give its `name`")
            .suggest(release, self.names.iter().map(Text::as_str))
    }
}
