//! Counts objects without making them. Bases that include each other twice double at each level, and would
//! take seconds to reach the limit.

use std::ffi::OsString;
use std::sync::atomic::Ordering::Relaxed;

use foldhash::HashMap;
use krustomize_yaml::{Node, Span};

use super::Frame;
use crate::config::Word;
use crate::diagnostic::Cause;
use crate::load::{Located, is_url};
use crate::resource::Resource;
use crate::run::Run;
use crate::transform::Transformer;
use crate::workers::with_stack;
use crate::{Diagnostic, FileKind, Result, limits};

/// An ordinary build has not gathered this many objects while it is still this far below its top.
const SUSPECT_COUNT: usize = 2000;
const SUSPECT_DEPTH: usize = 4;

pub(super) fn too_many_objects(entry: Span) -> Diagnostic {
    Diagnostic::error(entry, format!("this takes the build past {} objects", limits::OBJECTS))
}

impl Run<'_> {
    /// Fails if the build is bound to pass the limit. It looks once, when `count` objects give it reason to.
    pub(super) fn forecast(&self, frame: &Frame, count: usize) -> Result<()> {
        if count < SUSPECT_COUNT || frame.depth < SUSPECT_DEPTH || self.has_forecast.swap(true, Relaxed) {
            return Ok(());
        }
        let outermost = frame.outermost_base().to_owned();
        let base = Located { path: outermost, kind: FileKind::Directory, span: Span::NONE };
        let counted = Forecast { run: self, known: HashMap::default() }.base(&base, 0);
        counted.map(drop).map_err(|entry| too_many_objects(entry).caused_by(Cause::Route))
    }
}

/// Each count is the least that there can be. A fault counts as none, and is left for the build to report.
struct Forecast<'r> {
    run: &'r Run<'r>,
    known: HashMap<OsString, usize>,
}

impl Forecast<'_> {
    /// An error is the entry that passes the limit.
    fn base(&mut self, directory: &Located, depth: usize) -> Result<usize, Span> {
        if let Some(&count) = self.known.get(directory.key()) {
            return Ok(count);
        }
        // A cycle ends here.
        self.known.insert(directory.key().to_owned(), 0);
        let kustomization = self.run.engine.kustomization(directory);
        let Some(kustomization) = kustomization.ok().filter(|_| depth < limits::LAYERS) else { return Ok(0) };
        let mut count = 0;
        for entry in &kustomization.resources {
            count += with_stack(|| self.entry(directory, entry, depth))?;
            if count > limits::OBJECTS {
                return Err(entry.span);
            }
        }
        let may_delete = !kustomization.components.is_empty()
            || !kustomization.transformers.is_empty()
            || kustomization.steps.iter().any(Transformer::may_delete);
        let made = kustomization.data_generators.iter().filter(|generator| generator.creates()).count();
        let count = if may_delete { 0 } else { count + made };
        self.known.insert(directory.key().to_owned(), count);
        Ok(count)
    }

    fn entry(&mut self, directory: &Located, entry: &Word, depth: usize) -> Result<usize, Span> {
        let loader = self.run.loader();
        let located = (!is_url(entry)).then(|| loader.locate(&directory.path, entry).ok());
        match located.flatten() {
            Some(base) if base.kind == FileKind::Directory => self.base(&base, depth + 1),
            Some(file) if loader.check_restriction(&directory.path, &file, entry).is_ok() => {
                // Equal copies of a local config are one.
                let is_printed = |object: &&Node| {
                    object.at(&["metadata", "annotations", Resource::LOCAL_CONFIG]).is_none()
                };
                Ok(loader.objects(&file).map_or(0, |parsed| parsed.objects.iter().filter(is_printed).count()))
            }
            _ => Ok(0),
        }
    }
}
