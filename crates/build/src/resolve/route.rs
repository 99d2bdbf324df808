//! The chain of kustomizations that led to the one being resolved, which must hold no cycle.

use std::path::Path;

use foldhash::HashSet;
use krustomize_core::{Diagnostic, Result, Tag, with_stack};
use krustomize_kustomization::{Word, is_url};
use krustomize_yaml::Span;

use super::Resolved;
use crate::limits;
use crate::load::Located;

/// A kustomization on the way from the top to the one being resolved.
pub(super) struct Route<'a> {
    pub(super) directory: &'a Path,
    parent: Option<&'a Route<'a>>,
    depth: usize,
    by_url: bool,
}

impl<'a> Route<'a> {
    pub(super) fn top(directory: &'a Path) -> Self {
        Self { directory, parent: None, depth: 0, by_url: false }
    }

    pub(super) fn child<'c>(&'c self, directory: &'c Located, entry: &Word) -> Result<Route<'c>> {
        if Path::new(entry.as_str()).is_absolute() {
            return Err(Diagnostic::error(entry.span, "the path of a directory must be relative"));
        }
        let by_url = is_url(entry);
        self.check_no_cycle(&directory.path, by_url, entry.span)?;
        if !self.has_room_for(1) {
            let message = format!("kustomizations include each other more than {} deep", limits::LAYERS);
            return Err(Diagnostic::error(entry.span, message).tagged(Tag::Route));
        }
        Ok(Route { directory: &directory.path, parent: Some(self), depth: self.depth + 1, by_url })
    }

    /// Whether this many more `levels` stay within the limit.
    pub(super) fn has_room_for(&self, levels: usize) -> bool {
        self.depth + levels <= limits::LAYERS
    }

    fn check_no_cycle(&self, directory: &Path, by_url: bool, span: Span) -> Result<()> {
        let bytes = directory.as_os_str().as_encoded_bytes();
        // kustomize clones anew for each URL, so beyond one no directory contains another.
        let mut same_tree = !by_url;
        for step in std::iter::successors(Some(self), |step| step.parent) {
            // Resolved paths have one spelling, and their bytes are much quicker to compare than their components.
            let is_inside = step.directory.as_os_str().as_encoded_bytes().starts_with(bytes)
                && step.directory.starts_with(directory);
            let error = |message| Err(Diagnostic::error(span, message).tagged(Tag::Route));
            if is_inside && step.directory == directory {
                return error("this is a cycle: the directory includes itself");
            }
            if is_inside && same_tree {
                return error("this counts as a cycle: the directory contains a kustomization that led here");
            }
            same_tree &= !step.by_url;
        }
        Ok(())
    }

    /// A base that was resolved by another route may close a cycle on this one.
    pub(super) fn check_no_cycle_through(
        &self,
        base: &Resolved,
        seen: &mut HashSet<*const Resolved>,
    ) -> Result<()> {
        if base.summary.height == 0 || !seen.insert(base) {
            return Ok(());
        }
        for include in base.includes() {
            let Some(included) = include.kustomization().filter(|_| !is_url(&include.entry)) else {
                continue;
            };
            let span = include.entry.span;
            self.check_no_cycle(&included.directory, false, span)?;
            with_stack(|| self.check_no_cycle_through(included, seen))
                .map_err(|error| error.through(span))?;
        }
        Ok(())
    }
}
