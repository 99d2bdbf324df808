//! The entries of `resources` and `components`: files, and other kustomizations.

use std::sync::Arc;

use foldhash::HashSet;
use krustomize_yaml::Span;

use super::forecast::too_many_objects;
use super::{Frame, Include, Layer, Reuse};
use crate::config::{Kind, Word};
use crate::diagnostic::Cause;
use crate::load::{KUSTOMIZATION_FILES, Located, Parsed};
use crate::resource::Origin;
use crate::run::Run;
use crate::workers::with_stack;
use crate::{Diagnostic, FileKind, Result, limits};

/// What an entry of `resources` stands for.
pub(super) enum Entry {
    File(Arc<Parsed>, Option<Arc<Origin>>),
    Base(Arc<Layer>, Include),
}

impl Run<'_> {
    /// Loads `entries` side by side, and appends them in order.
    pub(super) fn accumulate(&self, frame: &Frame, entries: &[Word], layer: &mut Layer) -> Result<()> {
        self.loader().prefetch(entries, |entry| self.loader().resource(frame.root, entry));
        let load = |entry: &Word| self.entry(frame, entry).map_err(|error| error.through(entry.span));
        let loaded = match self.in_order {
            true => entries.iter().map(load).collect(),
            false => self.loader().workers.try_map(entries, load),
        }?;
        self.make_room(entries.iter().map(|entry| entry.span).zip(&loaded), layer)?;
        let mut ends = Vec::with_capacity(entries.len());
        for (entry, loaded) in entries.iter().zip(loaded) {
            self.append(loaded, entry.span, layer).map_err(|error| error.through(entry.span))?;
            ends.push(layer.resources.end());
        }
        self.forecast(frame, layer.resources.end())?;
        match (!entries.is_empty()).then(|| layer.resources.first_duplicate(&mut layer.notices)).flatten() {
            Some((first, second)) => {
                let entry = |slot| {
                    entries
                        .get(ends.partition_point(|&end| end <= slot))
                        .map_or(Span::NONE, |entry| entry.span)
                };
                Err(layer.resources.duplicate_error([first, second], [entry(first), entry(second)]))
            }
            None => Ok(()),
        }
    }

    /// Checks the limits for what the entries have brought, before any of it is copied.
    pub(super) fn make_room<'l>(
        &self,
        loaded: impl ExactSizeIterator<Item = (Span, &'l Entry)>,
        layer: &mut Layer,
    ) -> Result<()> {
        if loaded.len() == 0 {
            return Ok(());
        }
        let (before, mut size) = layer.resources.totals();
        let mut count = before;
        for (span, entry) in loaded {
            let (added, added_size) = match entry {
                Entry::File(parsed, _) => (parsed.objects.len(), parsed.size),
                Entry::Base(base, _) => base.resources.totals(),
            };
            (count, size) = (count + added, size + added_size);
            if count > limits::OBJECTS {
                return Err(too_many_objects(span));
            }
            self.check_size(size, span)?;
            self.charge(added * limits::BYTES_PER_OBJECT, span)?;
        }
        layer.resources.reserve(count - before);
        Ok(())
    }

    fn entry(&self, frame: &Frame, entry: &Word) -> Result<Entry> {
        let located = self.loader().resource(frame.root, entry)?;
        if located.kind == FileKind::Directory {
            let base = self.base(&frame.child(&located, entry)?, &located)?;
            let include = Include::new(located.path, entry, base.includes.clone());
            return Ok(Entry::Base(base, include));
        }
        self.loader().check_restriction(frame.root, &located, entry)?;
        self.afford(located.size().min(limits::FILE_BYTES as usize), entry.span)?;
        let parsed = self.loader().objects(&located).map_err(|error| {
            let is_kustomization = KUSTOMIZATION_FILES.iter().any(|name| located.path.ends_with(name));
            if is_kustomization {
                error.with_help("to include a kustomization, list its directory")
            } else {
                error
            }
        })?;
        self.charge(parsed.size, entry.span)?;
        if self.in_order {
            // What has been read so far decides whether a later schema replaces the built-in one.
            parsed.objects.iter().for_each(|object| drop(self.resource(object.clone())));
        }
        Ok(Entry::File(parsed, frame.origin.as_ref().map(|origin| Arc::new(origin.join(entry, entry.span)))))
    }

    pub(super) fn append(&self, entry: Entry, span: Span, layer: &mut Layer) -> Result<()> {
        match entry {
            Entry::File(parsed, origin) => {
                layer.adopt(&parsed.notices, span);
                layer.resources.extend(parsed.objects.iter().map(|object| {
                    let mut resource = self.resource(object.clone()).with_origin(origin.clone());
                    resource.size = parsed.size / parsed.objects.len();
                    resource
                }));
                Ok(())
            }
            Entry::Base(base, include) => {
                layer.adopt(&base.notices, span);
                layer.includes.push(Arc::new(include));
                layer.limit_reuse(base.reuse);
                let included = base.resources.iter().cloned().map(|mut resource| {
                    resource.route.push(span);
                    resource
                });
                layer.resources.extend(included);
                layer.journal.adopt(&base.journal);
                layer.tables.merge(&base.tables, &mut layer.notices)?;
                layer.vars.merge(&base.vars)
            }
        }
    }

    fn base(&self, frame: &Frame, directory: &Located) -> Result<Arc<Layer>> {
        let build = || {
            with_stack(|| self.enter(frame, directory, Kind::Kustomization, Layer::default()).map(Arc::new))
        };
        let Some(memo) = self.layers() else { return build() };
        let key = |namespace| (directory.key().to_owned(), frame.origin.clone(), namespace);
        let key_of_charts = || key(Some(frame.namespace.text.clone()));
        let runs_programs = self.engine.options.runs_programs();
        if let Some(known) = memo.get(&key(None)).or_else(|| memo.get(&runs_programs.then(key_of_charts)?)) {
            return known.and_then(|layer| {
                frame.check_no_cycle_through(&layer.includes, &mut HashSet::default()).map(|()| layer)
            });
        }
        match build() {
            Err(error) if error.cause() != Cause::Input || error.span() == directory.span => Err(error),
            Err(error) if runs_programs => Err(error),
            Ok(layer) if layer.reuse == Reuse::Never => Ok(layer),
            Ok(layer) if layer.reuse == Reuse::SameNamespace => memo.insert(key_of_charts(), Ok(layer)),
            result => memo.insert(key(None), result),
        }
    }

    pub(super) fn component(&self, frame: &Frame, entry: &Word, mut layer: Layer) -> Result<Layer> {
        let directory = self.loader().directory(frame.root, entry)?;
        if directory.kind != FileKind::Directory {
            return Err(Diagnostic::error(
                entry.span,
                format!("`{entry}` is a file, but a component is a directory"),
            ));
        }
        let (notices, includes) = (std::mem::take(&mut layer.notices), std::mem::take(&mut layer.includes));
        let mut layer =
            with_stack(|| self.enter(&frame.child(&directory, entry)?, &directory, Kind::Component, layer))?;
        // kustomize merges the tables once more here, which drops a spec that covers a new one.
        let tables = std::mem::take(&mut layer.tables);
        layer.tables.merge(&tables, &mut layer.notices)?;
        let own_notices = std::mem::replace(&mut layer.notices, notices);
        let own_includes = std::mem::replace(&mut layer.includes, includes);
        layer.adopt(&own_notices, entry.span);
        layer.includes.push(Arc::new(Include::new(directory.path, entry, own_includes)));
        Ok(layer)
    }

    fn enter(&self, frame: &Frame, directory: &Located, kind: Kind, layer: Layer) -> Result<Layer> {
        if kind == Kind::Component || self.layers().is_none() {
            self.count_rerun(directory.span)?;
        }
        let kustomization = self.engine.kustomization(directory)?;
        if kustomization.kind != kind {
            let field = if kind == Kind::Component { "resources" } else { "components" };
            let message = format!("this is a {:?}, where a {kind:?} is due", kustomization.kind);
            return Err(
                Diagnostic::error(directory.span, message).with_help(format!("list it under `{field}`"))
            );
        }
        if let Some(openapi) = &kustomization.openapi {
            self.offer_schema(openapi, frame.root)?;
        }
        self.apply(frame, &kustomization, layer)
    }
}
