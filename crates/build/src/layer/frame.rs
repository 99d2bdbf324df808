//! The chain of kustomizations that led to the one being built, which must hold no cycle.

use std::path::Path;
use std::sync::Arc;

use foldhash::HashSet;
use krustomize_yaml::Span;

use super::Include;
use crate::config::Word;
use crate::diagnostic::Cause;
use crate::load::{Located, is_url};
use crate::resource::Origin;
use crate::{Diagnostic, Result, limits};

/// A kustomization on the way from the top to the one being built.
#[derive(Clone)]
pub(super) struct Frame<'a> {
    pub(super) root: &'a Path,
    /// Set only if the build tracks origins.
    pub(super) origin: Option<Origin>,
    /// The nearest `namespace` on the chain, which Helm charts inherit.
    pub(super) namespace: Word,
    parent: Option<&'a Frame<'a>>,
    pub(super) depth: usize,
    by_url: bool,
}

impl<'a> Frame<'a> {
    pub(super) fn top(root: &'a Path, tracking: bool) -> Self {
        Self {
            root,
            origin: tracking.then(Origin::default),
            namespace: Word::default(),
            parent: None,
            depth: 0,
            by_url: false,
        }
    }

    /// This frame, under its own kustomization's `namespace` if that has one.
    pub(super) fn in_namespace(&self, own: &Word) -> Self {
        let namespace = if own.is_empty() { &self.namespace } else { own };
        Self { namespace: namespace.clone(), ..self.clone() }
    }

    pub(super) fn is_top(&self) -> bool {
        self.parent.is_none()
    }

    /// The directory on the chain that the top itself includes.
    pub(super) fn outermost_base(&self) -> &Path {
        let mut chain = std::iter::successors(Some(self), |frame| frame.parent);
        chain.find(|frame| frame.depth <= 1).unwrap_or(self).root
    }

    pub(super) fn child<'c>(&'c self, directory: &'c Located, entry: &Word) -> Result<Frame<'c>> {
        if Path::new(entry.as_str()).is_absolute() {
            return Err(Diagnostic::error(entry.span, "the path of a directory must be relative"));
        }
        let by_url = is_url(entry);
        self.check_no_cycle(&directory.path, by_url, entry.span)?;
        if self.depth >= limits::LAYERS {
            let message = format!("kustomizations include each other more than {} deep", limits::LAYERS);
            return Err(Diagnostic::error(entry.span, message).caused_by(Cause::Route));
        }
        let origin = self.origin.as_ref().map(|origin| origin.join(entry, entry.span));
        Ok(Frame {
            root: &directory.path,
            origin,
            namespace: self.namespace.clone(),
            parent: Some(self),
            depth: self.depth + 1,
            by_url,
        })
    }

    fn check_no_cycle(&self, directory: &Path, by_url: bool, span: Span) -> Result<()> {
        let mut chain = std::iter::successors(Some(self), |frame| frame.parent);
        let length = directory.as_os_str().len();
        // kustomize clones anew for each URL, so beyond one no directory contains another.
        let mut same_tree = !by_url;
        let closes = |frame: &&Self| {
            let contained = frame.root.as_os_str().len() >= length && frame.root.starts_with(directory);
            let closes = contained && (same_tree || frame.root == directory);
            same_tree &= !frame.by_url;
            closes
        };
        let message = match chain.find(closes) {
            None => return Ok(()),
            Some(frame) if frame.root == directory => "this is a cycle: the directory includes itself",
            Some(_) => "this counts as a cycle: the directory contains a kustomization that led here",
        };
        Err(Diagnostic::error(span, message).caused_by(Cause::Route))
    }

    /// A base that was built by another route may close a cycle on this one.
    pub(super) fn check_no_cycle_through(
        &self,
        includes: &[Arc<Include>],
        seen: &mut HashSet<*const Include>,
    ) -> Result<()> {
        let unseen = includes.iter().filter(|include| !include.by_url && seen.insert(Arc::as_ptr(include)));
        for include in unseen.collect::<Vec<_>>() {
            self.check_no_cycle(&include.directory, false, include.span)?;
            self.check_no_cycle_through(&include.includes, seen)
                .map_err(|error| error.through(include.span))?;
        }
        Ok(())
    }
}
