//! One kustomization's result before it is finished, and how it is put together from its entries.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use foldhash::HashSet;
use krustomize_yaml::Span;

use crate::config::{Builtin, Home, Kind, Kustomization, Word};
use crate::diagnostic::Cause;
use crate::finish::Vars;
use crate::load::{KUSTOMIZATION_FILES, Located, Memo, Parsed};
use crate::resource::{Origin, Resource, ResourceList};
use crate::run::Run;
use crate::tables::Tables;
use crate::transform::Transformer;
use crate::workers::with_stack;
use crate::{Diagnostic, FileKind, Result, limits};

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
    includes: Vec<Arc<Include>>,
}

/// A kustomization on the way from the top to the one being built.
pub(crate) struct Frame<'a> {
    pub(crate) root: &'a Path,
    /// Set only if the build tracks origins.
    pub(crate) origin: Option<Origin>,
    parent: Option<&'a Frame<'a>>,
    depth: usize,
}

/// What an entry of `resources` stands for.
enum Entry {
    File(Arc<Parsed>, Option<Arc<Origin>>),
    Base(Arc<Layer>, PathBuf),
}

impl Frame<'_> {
    fn child<'c>(&'c self, directory: &'c Located, entry: &Word) -> Result<Frame<'c>> {
        if Path::new(entry.as_str()).is_absolute() {
            return Err(Diagnostic::error(entry.span, "the path of a directory must be relative"));
        }
        self.check_no_cycle(&directory.path, entry.span)?;
        if self.depth >= limits::LAYERS {
            let message = format!("kustomizations include each other more than {} deep", limits::LAYERS);
            return Err(Diagnostic::error(entry.span, message).caused_by(Cause::Route));
        }
        let origin = self.origin.as_ref().map(|origin| origin.join(entry));
        Ok(Frame { root: &directory.path, origin, parent: Some(self), depth: self.depth + 1 })
    }

    fn check_no_cycle(&self, directory: &Path, span: Span) -> Result<()> {
        let mut chain = std::iter::successors(Some(self), |frame| frame.parent);
        let length = directory.as_os_str().len();
        let message = match chain
            .find(|frame| frame.root.as_os_str().len() >= length && frame.root.starts_with(directory))
        {
            None => return Ok(()),
            Some(frame) if frame.root == directory => "this is a cycle: the directory includes itself",
            Some(_) => "this counts as a cycle: the directory contains a kustomization that led here",
        };
        Err(Diagnostic::error(span, message).caused_by(Cause::Route))
    }

    /// A base that was built by another route may close a cycle on this one.
    fn check_no_cycle_through(
        &self,
        includes: &[Arc<Include>],
        seen: &mut HashSet<*const Include>,
    ) -> Result<()> {
        for include in includes.iter().filter(|include| seen.insert(Arc::as_ptr(include))).collect::<Vec<_>>()
        {
            self.check_no_cycle(&include.directory, include.span)?;
            self.check_no_cycle_through(&include.includes, seen)
                .map_err(|error| error.through(include.span))?;
        }
        Ok(())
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

impl Run<'_> {
    pub(crate) fn top_layer(&self, directory: &Located, top: &Kustomization) -> Result<Layer> {
        let frame = Frame {
            root: &directory.path,
            origin: self.tracking.then(Origin::default),
            parent: None,
            depth: 0,
        };
        self.apply(&frame, top, Layer::default())
    }

    /// Runs a kustomization: from nothing, or for a component on what its parent has so far.
    fn apply(&self, frame: &Frame, kustomization: &Kustomization, mut layer: Layer) -> Result<Layer> {
        let home = Home { loader: self.loader(), root: frame.root };
        let file = frame.origin.as_ref().map(|origin| origin.join(kustomization.file_name));
        let origin_of = |kind| file.as_ref().map(|file| Arc::new(file.builtin(kind)));
        layer.notices.extend(kustomization.notices.iter().cloned());

        self.accumulate(frame, &kustomization.resources, &mut layer)?;
        Self::merge_tables(kustomization, home, &mut layer)?;
        for generator in &kustomization.data_generators {
            self.absorb(
                generator.generate(self, home, &mut layer.notices)?,
                origin_of(generator.kind_name()),
                &mut layer,
            )?;
        }
        for config in self.configs(frame, &kustomization.generators, file.as_ref(), &mut layer)? {
            let generated =
                Builtin::new(&config, home)?.generator()?.generate(self, home, &mut layer.notices)?;
            self.absorb(generated, configured_by(&config), &mut layer)?;
        }
        for entry in &kustomization.components {
            layer = self.component(frame, entry, layer).map_err(|error| error.through(entry.span))?;
        }

        for step in &kustomization.steps {
            step.apply(self, &mut layer)?;
            record(&mut layer.resources, origin_of(step.kind_name()), step.record_count());
        }
        for config in self.configs(frame, &kustomization.transformers, file.as_ref(), &mut layer)? {
            self.transform(&config, home, &mut layer)?;
            record(&mut layer.resources, configured_by(&config), 1);
        }
        for config in self.configs(frame, &kustomization.validators, file.as_ref(), &mut layer)? {
            self.validate(&config, home, &mut layer)?;
        }
        layer.vars.bind(&kustomization.vars, &mut layer.resources, self.schema())?;
        Ok(layer)
    }

    /// Loads `entries` side by side, and appends them in order.
    fn accumulate(&self, frame: &Frame, entries: &[Word], layer: &mut Layer) -> Result<()> {
        let load = |entry: &Word| self.entry(frame, entry).map_err(|error| error.through(entry.span));
        let loaded = match self.in_order {
            true => entries.iter().map(load).collect(),
            false => self.loader().workers.try_map(entries, load),
        }?;
        let mut ends = Vec::with_capacity(entries.len());
        for (entry, loaded) in entries.iter().zip(loaded) {
            self.append(loaded, entry.span, layer).map_err(|error| error.through(entry.span))?;
            ends.push(layer.resources.end());
        }
        match (!entries.is_empty()).then(|| layer.resources.first_duplicate()).flatten() {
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

    fn entry(&self, frame: &Frame, entry: &Word) -> Result<Entry> {
        let located = self.locate(frame, entry)?;
        if located.kind == FileKind::Directory {
            return Ok(Entry::Base(self.base(&frame.child(&located, entry)?, &located)?, located.path));
        }
        self.loader().check_restriction(frame.root, &located, entry)?;
        let parsed = self.loader().objects(&located).map_err(|error| {
            let is_kustomization = KUSTOMIZATION_FILES.iter().any(|name| located.path.ends_with(name));
            if is_kustomization {
                error.with_help("to include a kustomization, list its directory")
            } else {
                error
            }
        })?;
        if self.in_order {
            // What has been read so far decides whether a later schema replaces the built-in one.
            parsed.objects.iter().for_each(|object| drop(self.resource(object.clone())));
        }
        Ok(Entry::File(parsed, frame.origin.as_ref().map(|origin| Arc::new(origin.join(entry)))))
    }

    fn locate(&self, frame: &Frame, entry: &Word) -> Result<Located> {
        let is_remote = entry.contains("://") || entry.starts_with("git@") || entry.starts_with("github.com");
        self.loader().locate(frame.root, entry).map_err(|error| match is_remote {
            true => Diagnostic::error(entry.span, "remote resources are not supported").secret(true),
            false => error,
        })
    }

    fn append(&self, entry: Entry, span: Span, layer: &mut Layer) -> Result<()> {
        match entry {
            Entry::File(parsed, origin) => {
                layer.adopt(&parsed.notices, span);
                let resources = parsed
                    .objects
                    .iter()
                    .map(|object| self.resource(object.clone()).with_origin(origin.clone()));
                layer.resources.extend(resources, span)
            }
            Entry::Base(base, directory) => {
                layer.adopt(&base.notices, span);
                layer.includes.push(Arc::new(Include { directory, span, includes: base.includes.clone() }));
                layer.resources.extend(base.resources.iter().cloned(), span)?;
                layer.tables.merge(&base.tables)?;
                layer.vars.merge(&base.vars)
            }
        }
    }

    fn base(&self, frame: &Frame, directory: &Located) -> Result<Arc<Layer>> {
        let build = || {
            with_stack(|| self.enter(frame, directory, Kind::Kustomization, Layer::default()).map(Arc::new))
        };
        let Some(memo) = self.layers() else { return build() };
        let key = (directory.path.clone(), frame.origin.clone());
        if let Some(known) = memo.get(&key) {
            return known.and_then(|layer| {
                frame.check_no_cycle_through(&layer.includes, &mut HashSet::default()).map(|()| layer)
            });
        }
        match build() {
            Err(error) if error.cause() != Cause::Input || error.span() == directory.span => Err(error),
            result => memo.insert(key, result),
        }
    }

    fn component(&self, frame: &Frame, entry: &Word, mut layer: Layer) -> Result<Layer> {
        let directory = self.locate(frame, entry)?;
        if directory.kind != FileKind::Directory {
            return Err(Diagnostic::error(
                entry.span,
                format!("`{entry}` is a file, but a component is a directory"),
            ));
        }
        let (notices, includes) = (std::mem::take(&mut layer.notices), std::mem::take(&mut layer.includes));
        let mut layer =
            with_stack(|| self.enter(&frame.child(&directory, entry)?, &directory, Kind::Component, layer))?;
        let own_notices = std::mem::replace(&mut layer.notices, notices);
        let own_includes = std::mem::replace(&mut layer.includes, includes);
        layer.adopt(&own_notices, entry.span);
        layer.includes.push(Arc::new(Include {
            directory: directory.path,
            span: entry.span,
            includes: own_includes,
        }));
        Ok(layer)
    }

    fn enter(&self, frame: &Frame, directory: &Located, kind: Kind, layer: Layer) -> Result<Layer> {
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

    fn merge_tables(kustomization: &Kustomization, home: Home, layer: &mut Layer) -> Result<()> {
        let mut custom = Tables::default();
        for entry in &kustomization.configurations {
            let tables = Tables::read(&home.config(entry, &mut layer.notices)?);
            tables.and_then(|tables| custom.merge(&tables)).map_err(|error| error.through(entry.span))?;
        }
        let mut own = Tables::defaults().clone();
        own.merge(&custom)?;
        layer.tables.merge(&own)?;
        for entry in &kustomization.crds {
            let tables = Tables::from_crd_types(&home.config(entry, &mut layer.notices)?);
            tables
                .and_then(|tables| layer.tables.merge(&tables))
                .map_err(|error| error.through(entry.span))?;
        }
        Ok(())
    }

    /// The configs that `entries` hold or name. As in kustomize, the inline ones come first.
    fn configs(
        &self,
        frame: &Frame,
        entries: &[Word],
        file: Option<&Origin>,
        layer: &mut Layer,
    ) -> Result<Vec<Resource>> {
        if entries.is_empty() {
            return Ok(Vec::new());
        }
        let (inline, paths): (Vec<Word>, Vec<Word>) = entries.iter().cloned().partition(Word::is_inline_yaml);
        let mut configs = Layer::default();
        for entry in inline {
            let parsed = self.loader().parse_objects(&self.loader().sources.embed(entry.span, &entry))?;
            self.append(
                Entry::File(Arc::new(parsed), file.cloned().map(Arc::new)),
                entry.span,
                &mut configs,
            )?;
        }
        self.accumulate(frame, &paths, &mut configs)?;
        layer.notices.append(&mut configs.notices);
        layer.includes.append(&mut configs.includes);
        Ok(configs.resources.into_vec())
    }

    fn transform(&self, config: &Resource, home: Home, layer: &mut Layer) -> Result<()> {
        let transformers: Vec<Transformer> = Builtin::new(config, home)?.transformers(&mut layer.notices)?;
        transformers.iter().try_for_each(|transformer| transformer.apply(self, layer))
    }

    fn validate(&self, config: &Resource, home: Home, layer: &mut Layer) -> Result<()> {
        let before = layer.resources.clone();
        self.transform(config, home, layer)?;
        let mut after = layer.resources.iter();
        match before.iter().find(|old| after.next().is_none_or(|new| new.node != old.node)) {
            Some(changed) => {
                Err(Diagnostic::error(config.span(), format!("this validator changes {}", changed.id))
                    .with_help("list it under `transformers`"))
            }
            None => Ok(()),
        }
    }
}

fn configured_by(config: &Resource) -> Option<Arc<Origin>> {
    config.origin.as_ref().map(|origin| Arc::new(origin.configured_by(&config.id)))
}

/// Notes on every object that a transformer ran, whether or not it changed the object.
fn record(resources: &mut ResourceList, origin: Option<Arc<Origin>>, count: usize) {
    let Some(origin) = origin else { return };
    for resource in resources.iter_mut() {
        (0..count).for_each(|_| resource.transformations.push(Arc::clone(&origin)));
        resource.restate_annotations();
    }
}
