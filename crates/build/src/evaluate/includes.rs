//! What a kustomization includes: files, bases, components, and the configs of its steps.

use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;

use krustomize_core::{Code, Diagnostic, Result, Sink, Tag, with_stack};
use krustomize_kustomization::Kind;
use krustomize_yaml::Span;

use super::frame::Frame;
use super::{Base, BaseMemo, Evaluator, INPUT};
use crate::context::Context;
use crate::layer::{Layer, Reuse};
use crate::limits;
use crate::load::Parsed;
use crate::resolve::{Content, Include};
use crate::resource::{Origin, Resource, ResourceList, Slot};

/// The objects that an entry brings.
enum Brought<'r> {
    File(&'r Parsed, Option<Arc<Origin>>),
    /// A base that is remembered for others.
    Shared(Arc<Base>),
    Own(Box<Base>),
}

impl Brought<'_> {
    /// How many objects there are, and the sum of their sizes.
    fn totals(&self) -> (usize, usize) {
        match self {
            Self::File(parsed, _) => (parsed.objects.len(), parsed.size),
            Self::Shared(base) => base.layer.resources.totals(),
            Self::Own(base) => base.layer.resources.totals(),
        }
    }
}

/// The entry whose list of objects `layer` had best take over, so that a long line of bases is not copied at each.
fn largest_own(brought: &[Brought], layer: &Layer) -> Option<usize> {
    let own = brought.iter().enumerate().filter(|(_, brought)| matches!(brought, Brought::Own(_)));
    let (count, at) = own.map(|(at, brought)| (brought.totals().0, at)).max()?;
    let total: usize = brought.iter().map(|brought| brought.totals().0).sum();
    (2 * count > total && layer.resources.slots().is_empty()).then_some(at)
}

/// A chart's object leaves its release's namespace again if it meets another there. The kustomization that brings
/// that one means to delete or rename it.
fn first_true_duplicate(cx: Context, resources: &mut ResourceList) -> Result<Option<(Slot, Slot)>> {
    if resources.first_duplicate(cx.sink()).is_none() {
        return Ok(None);
    }
    let is_placed = |resource: &Resource| resource.is_placed_by_release(cx.differences());
    let has_twin = |resource: &Resource| {
        let mut namesakes =
            resources.find_id(&resource.id).into_iter().filter_map(|slot| resources.get(slot));
        namesakes.any(|other| other.id.current() == resource.id.current() && !is_placed(other))
    };
    for slot in resources.find([], |resource| is_placed(resource) && has_twin(resource)) {
        resources.update(slot, |resource| {
            cx.edit(resource, |object, _| {
                object.make_map(&["metadata"], Span::NONE).and_then(|metadata| metadata.remove("namespace"));
                Ok(())
            })
        })?;
    }
    Ok(resources.first_duplicate(cx.sink()))
}

impl Evaluator<'_> {
    /// Evaluates `includes` side by side, and appends their objects in order.
    pub(super) fn add_includes(
        &self,
        cx: Context,
        frame: &Frame,
        includes: &[&Include],
        layer: &mut Layer,
    ) -> Result<()> {
        if includes.is_empty() {
            return Ok(());
        }
        let bring = |include| self.bring(frame, include);
        // Files have been parsed already, so only bases are worth another thread.
        let has_bases = includes.iter().any(|include| include.kustomization().is_some());
        let brought: Vec<Brought> = if has_bases && !self.schemas.depends_on_order() {
            self.loader.workers.try_map(includes, |&include| bring(include))?
        } else {
            includes.iter().map(|&include| bring(include)).collect::<Result<_>>()?
        };
        let spans = || includes.iter().map(|include| include.entry.span);
        let largest = largest_own(&brought, layer);
        make_room(cx, spans().zip(&brought), largest, layer)?;
        let mut ends = Vec::with_capacity(includes.len());
        for (at, (span, brought)) in spans().zip(brought).enumerate() {
            append(cx, brought, span, largest == Some(at), layer).map_err(|error| error.through(span))?;
            ends.push(layer.resources.slots().len());
        }
        let Some((first, second)) = first_true_duplicate(cx, &mut layer.resources)? else { return Ok(()) };
        let entry = |slot| {
            spans().nth(ends.partition_point(|&end| end <= layer.resources.ordinal(slot))).unwrap_or_default()
        };
        if includes.iter().all(|include| matches!(include.content, Content::Inline(_))) {
            let message = "this config has the name of an earlier one, and both are run";
            cx.report(Diagnostic::coded(Code::NeedlessConflict, entry(second), message));
            return Ok(());
        }
        let error = layer.resources.duplicate_error([first, second], [entry(first), entry(second)]);
        let mut twins = [first, second].into_iter().filter_map(|slot| layer.resources.get(slot));
        Err(match twins.find(|twin| cx.their_other_name(twin).is_some()) {
            Some(twin) => cx.explain(twin, error),
            None => error,
        })
    }

    /// The configs that the entries of `generators`, `transformers` or `validators` hold or name.
    pub(super) fn configs(
        &self,
        cx: Context,
        frame: &Frame,
        includes: &[Include],
        layer: &mut Layer,
    ) -> Result<Vec<Resource>> {
        if includes.is_empty() {
            return Ok(Vec::new());
        }
        // As in kustomize, the inline ones come first.
        let (inline, named): (Vec<&Include>, Vec<&Include>) =
            includes.iter().partition(|include| matches!(include.content, Content::Inline(_)));
        let mut configs = Layer::default();
        self.add_includes(cx, frame, &inline, &mut configs)?;
        self.add_includes(cx, frame, &named, &mut configs)?;
        layer.limit_reuse(configs.reuse);
        Ok(configs.resources.into_vec())
    }

    pub(super) fn run_component(
        &self,
        cx: Context,
        frame: &Frame,
        include: &Include,
        layer: &mut Layer,
    ) -> Result<()> {
        let Some(component) = include.kustomization() else { return Ok(()) };
        self.count_rerun(include.entry.span)?;
        let own = Sink::default();
        with_stack(|| self.kustomization(&frame.child(&include.entry, component), None, layer, &own))?;
        // kustomize merges the tables once more here, which drops a spec that covers a new one.
        let tables = std::mem::take(&mut layer.tables);
        layer.tables.merge(&tables, &own)?;
        cx.sink().adopt(&own.take(), include.entry.span);
        Ok(())
    }

    fn bring<'r>(&self, frame: &Frame<'r>, Include { entry, content }: &'r Include) -> Result<Brought<'r>> {
        let (parsed, origin) = match content {
            Content::File(parsed) => (parsed, frame.origin_of_file(entry, entry.span)),
            Content::Inline(parsed) => (parsed, frame.origin_of_file(frame.resolved.file.name, Span::NONE)),
            Content::Directory(base) => {
                // A component brings its bases anew each time that it is used.
                let is_shared = base.is_shared() || frame.resolved.kustomization().kind == Kind::Component;
                let base = self.base(&frame.child(entry, base), entry.span, is_shared);
                return base.map_err(|error| error.through(entry.span));
            }
        };
        if self.schemas.depends_on_order() {
            // What has been read so far decides whether a later entry's schema replaces the built-in one.
            for object in &parsed.objects {
                self.schemas.meet_object(object);
            }
        }
        Ok(Brought::File(parsed, origin))
    }

    fn base(&self, frame: &Frame, entry: Span, is_shared: bool) -> Result<Brought<'static>> {
        let evaluate = || {
            let (mut layer, sink) = (Layer::default(), Sink::default());
            with_stack(|| self.kustomization(frame, None, &mut layer, &sink))?;
            Ok(Base { layer, diagnostics: sink.take() })
        };
        match self.bases.filter(|_| !frame.is_amended()) {
            // Charts take long, so they are remembered for a build that may come later.
            Some(memo) if is_shared || !frame.resolved.kustomization().charts.is_empty() => {
                self.remembered(memo, frame, || evaluate().map(Arc::new)).map(Brought::Shared)
            }
            Some(_) => Ok(Brought::Own(Box::new(evaluate()?))),
            None => self.count_rerun(entry).and_then(|()| Ok(Brought::Own(Box::new(evaluate()?)))),
        }
    }

    fn remembered(
        &self,
        memo: &BaseMemo,
        frame: &Frame,
        evaluate: impl FnOnce() -> Result<Arc<Base>>,
    ) -> Result<Arc<Base>> {
        let key =
            |namespace| (frame.resolved.directory.as_os_str().to_owned(), frame.origin.clone(), namespace);
        let key_of_charts = || key(Some(frame.namespace.text.clone()));
        let has_charts = self.options.helm.is_some();
        if let Some(known) = memo.get(&key(None)).or_else(|| memo.get(&has_charts.then(key_of_charts)?)) {
            return known;
        }
        match evaluate() {
            // A program may do better next time, and a limit is not the fault of this base alone.
            Err(error) if error.tag() != Tag::Input || has_charts || self.options.plugins.is_some() => {
                Err(error)
            }
            Ok(base) if base.layer.reuse == Reuse::Never => Ok(base),
            Ok(base) if base.layer.reuse == Reuse::SameNamespace => memo.insert(key_of_charts(), Ok(base)),
            result => memo.insert(key(None), result),
        }
    }

    fn count_rerun(&self, entry: Span) -> Result<()> {
        if self.reruns.fetch_add(1, Relaxed) < limits::RERUNS {
            return Ok(());
        }
        let message = format!("components and bases are run more than {} times", limits::RERUNS);
        Err(Diagnostic::error(entry, message).tagged(Tag::Route))
    }
}

/// Adds the engine's input, as if it were the last entry of `resources`.
pub(super) fn add_input(cx: Context, frame: &Frame, input: &Parsed, layer: &mut Layer) -> Result<()> {
    let input = Brought::File(input, frame.origin_of_file(INPUT, Span::NONE));
    make_room(cx, [(Span::NONE, &input)], None, layer)?;
    append(cx, input, Span::NONE, false, layer)?;
    match layer.resources.first_duplicate(cx.sink()) {
        Some(slots) => Err(layer.resources.duplicate_error(slots.into(), [Span::NONE; 2])),
        None => Ok(()),
    }
}

/// Checks the limits for what the entries have brought, before any of it is copied. One may be `taken_over` instead.
fn make_room<'b>(
    cx: Context,
    entries: impl IntoIterator<Item = (Span, &'b Brought<'b>)>,
    taken_over: Option<usize>,
    layer: &mut Layer,
) -> Result<()> {
    let (mut count, mut size) = layer.resources.totals();
    let mut copied = 0;
    for (at, (span, brought)) in entries.into_iter().enumerate() {
        let (added, added_size) = brought.totals();
        (count, size) = (count + added, size + added_size);
        if count > limits::OBJECTS {
            return Err(limits::too_many_objects(span));
        }
        cx.loader().check_size(size, span)?;
        if taken_over != Some(at) {
            cx.reader.charge(added * limits::BYTES_PER_OBJECT, span)?;
            copied += added;
        }
    }
    layer.resources.reserve(copied);
    Ok(())
}

fn append(cx: Context, brought: Brought, span: Span, takes_over: bool, layer: &mut Layer) -> Result<()> {
    match brought {
        Brought::File(parsed, origin) => {
            cx.sink().adopt(&parsed.diagnostics, span);
            for object in &parsed.objects {
                let mut resource = cx.resource(object.clone()).with_origin(origin.clone());
                resource.size = parsed.size / parsed.objects.len();
                layer.resources.push(resource);
            }
            Ok(())
        }
        Brought::Shared(base) => {
            cx.sink().adopt(&base.diagnostics, span);
            let base = &base.layer;
            layer.limit_reuse(base.reuse);
            layer.resources.copy_from(&base.resources, span);
            layer.journal.adopt(&base.journal);
            layer.tables.merge(&base.tables, cx.sink())?;
            layer.vars.merge(&base.vars)
        }
        Brought::Own(base) => {
            let Base { layer: base, diagnostics } = *base;
            cx.sink().extend(diagnostics.into_iter().map(|diagnostic| diagnostic.through(span)));
            layer.limit_reuse(base.reuse);
            if takes_over {
                layer.resources.take_over(base.resources);
                layer.journal.take_over(base.journal);
            } else {
                layer.resources.move_from(base.resources, span);
                layer.journal.adopt(&base.journal);
            }
            layer.tables.merge(&base.tables, cx.sink())?;
            layer.vars.absorb(base.vars)
        }
    }
}
