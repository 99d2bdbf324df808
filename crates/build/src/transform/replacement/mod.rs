//! `replacements`: copying a field of one object into fields of others.

mod comments;
mod embedded;
mod file;
mod write;

use std::sync::Arc;

use krustomize_core::{Cause, Code, Diagnostic, Result, Sink};
use krustomize_kustomization::{
    Replacement, ReplacementEntry, ReplacementSource, ReplacementTarget, Selector, SourceField, Word,
};
use krustomize_patch::{Differences, ExactMatches, FieldPath};
use krustomize_yaml::{Node, Scalar, Span, Text, Type};

use crate::context::Context;
use crate::load::Reader;
use crate::replay::needs_correction;
use crate::resource::{
    Clue, Name, Part, Pending, Rejects, Resource, ResourceList, Slot, Upcoming, effective, fits,
};
use crate::step::{Action, Copied, Detail, Step};
use file::Inside;
use write::Write;

/// Whether `path` names all of an object's own annotations, where kustomize keeps its state.
fn holds_annotations(path: &FieldPath) -> bool {
    path.leads_to(&["metadata", "annotations"])
}

/// Reads the files among the entries of `replacements`. It fails with the errors of all of them.
pub(super) fn load(entries: &[ReplacementEntry], reader: Reader) -> Result<Vec<Arc<Replacement>>> {
    let (mut replacements, errors) = (Vec::new(), Sink::default());
    for entry in entries {
        match entry {
            ReplacementEntry::Inline(replacement) => replacements.push(Arc::clone(replacement)),
            ReplacementEntry::File(path) => {
                let parse =
                    |document| Replacement::parse_file(&document).map_err(|error| error.through(path.span));
                if let Some(parsed) = errors.recover(reader.config(path).and_then(parse)) {
                    replacements.extend(parsed.into_iter().map(Arc::new));
                }
            }
        }
    }
    errors.take_errors().map(|()| replacements)
}

/// `resources` are as it will find them.
pub(super) fn action(replacement: &Replacement, resources: &ResourceList) -> Action {
    let copied = |field: &SourceField| {
        let [slot] = sources(field, resources)[..] else { return None };
        let source = resources.get(slot)?;
        Some(Copied::new(&source.id.kind, &source.id.name, &field.path.to_string()))
    };
    let copied = if let ReplacementSource::Field(field) = &replacement.source { copied(field) } else { None };
    Action::new(Step::Replacement, replacement.span).with(copied.map_or(Detail::None, Detail::Copy))
}

pub(super) fn apply(replacement: &Replacement, cx: Context, resources: &mut ResourceList) -> Result<()> {
    let mut copy = match &replacement.source {
        ReplacementSource::Value(text) => CopiedValue {
            value: given_value(text, cx.differences()),
            from: None,
            pinned: None,
            unhashed: None,
        },
        ReplacementSource::Field(field) => read_source(field, cx, resources)?,
    };
    for target in &replacement.targets {
        let selected = resources.replacement_targets(&target.select)?;
        if selected.is_empty() {
            cx.report(resources.unmatched(
                &target.select,
                "replacement's target",
                super::may_suggest(cx.sink().count(), resources.slots().len()).then(Upcoming::default),
            ));
        }
        cx.sink().extend(
            target.paths.iter().filter(|_| !selected.is_empty()).filter_map(|path| path.odd_spelling(true)),
        );
        let rejects = Rejects::new(&target.reject, selected.len(), resources);
        let exact = target.paths.iter().map(|path| exact_matches(path, &selected, &rejects, resources));
        let exact = exact.collect::<Result<Vec<_>>>()?;
        for slot in selected {
            resources
                .update(slot, |resource| {
                    apply_to_target((target, &exact), &rejects.of(slot), cx, &mut copy, (slot, resource))
                })
                .map_err(|error| error.through(replacement.span))?;
        }
    }
    Ok(())
}

/// An item that one of several targets has by the very name in `path` shows that the name is no pattern.
fn exact_matches(
    path: &FieldPath,
    selected: &[Slot],
    rejects: &Rejects,
    resources: &mut ResourceList,
) -> Result<ExactMatches> {
    let mut exact = ExactMatches::default();
    for &slot in selected.iter().filter(|_| selected.len() > 1) {
        let note = |target: &mut Resource| {
            Ok(!rejection(target, &rejects.of(slot))?.0
                && path.note_exact_matches(&target.node, &mut exact, &mut target.indexes))
        };
        if resources.update(slot, note)? {
            break;
        }
    }
    Ok(exact)
}

/// Whether one of `rejects` matches all of `resource`, and the place of one that matches only half, as is enough for kustomize.
fn rejection(resource: &Resource, rejects: &[&Selector]) -> Result<(bool, Option<Span>)> {
    let mut in_part = None;
    for reject in rejects {
        let halves = resource.is_rejected_by(reject)?;
        match (halves.contains(&Some(true)), halves.contains(&Some(false))) {
            (true, false) => return Ok((true, in_part)),
            (true, true) => in_part = Some(reject.span),
            (false, _) => {}
        }
    }
    Ok((false, in_part))
}

/// A value on its way to the targets.
#[derive(Clone)]
struct CopiedValue<'s> {
    value: Node,
    /// Where it comes from, as long as it is all of a field of some object.
    from: Option<(Slot, &'s SourceField)>,
    /// The way to that field, from the time when its object is first written to.
    pinned: Option<FieldPath>,
    /// The name that it is a part of, if that has yet to get its hash.
    unhashed: Option<Text>,
}

fn apply_to_target(
    (target, exact): (&ReplacementTarget, &[ExactMatches]),
    rejects: &[&Selector],
    cx: Context,
    copy: &mut CopiedValue,
    (slot, resource): (Slot, &mut Resource),
) -> Result<()> {
    let (is_rejected, in_part) = rejection(resource, rejects)?;
    let is_written_in_kustomize = |resource: &Resource| {
        let is_rejected_by =
            |reject| resource.is_rejected_by(reject).is_ok_and(|halves| halves.contains(&Some(true)));
        resource.has_selected_id(&target.select)
            && resource.has_selected_metadata(&target.select).unwrap_or(false)
            && !rejects.iter().copied().any(is_rejected_by)
    };
    let other_answer = cx.why_answer_differs(resource, is_written_in_kustomize);
    let write = |cx: Context, copy: &mut CopiedValue, resource: &mut Resource| {
        target
            .paths
            .iter()
            .zip(exact)
            .try_for_each(|path| write_path(target, cx, path, copy, (slot, resource)))
    };
    if is_rejected {
        if let Some(cause) = other_answer {
            cx.only_there(resource, cause, |cx, theirs| write(cx, &mut copy.clone(), theirs));
        }
        return Ok(());
    }
    let missed = match in_part {
        None => other_answer,
        Some(_) if other_answer.is_some() => None,
        Some(span) => {
            let reason = "kustomize rejects an object if either its identity or its labels match this entry";
            let advice = "move the condition into `select`, for example as `labelSelector: key!=value`";
            Some(Cause::new(Code::LooseMatch, span, reason).advice(advice))
        }
    };
    cx.only_here(resource, missed, |resource| write(cx, copy, resource))
}

fn write_path(
    target: &ReplacementTarget,
    cx: Context,
    (path, exact): (&FieldPath, &ExactMatches),
    copy: &mut CopiedValue,
    (slot, resource): (Slot, &mut Resource),
) -> Result<()> {
    // In kustomize the value is the source field itself, so a write to that shows in later ones.
    let source = copy.from.filter(|(from, _)| *from == slot).map(|(_, field)| field);
    if let Some(source) = source {
        copy.pinned.get_or_insert_with(|| source.path.pinned(&resource.node, &mut resource.indexes));
    }
    // Unless a field keeps part of its text, a value that is written over itself stays as it is.
    let spliced_source =
        copy.pinned.as_ref().filter(|_| source.is_some() && !target.options.delimiter.is_empty());
    let writes = cx.edit_and_replay(resource, |object, effects| {
        let mut write = Write::new(copy.value.clone(), path, &target.options)?;
        write.to(object, spliced_source, exact, effects)?;
        // A scalar has been counted as it was written.
        effects.grow(if write.value.as_scalar().is_some() { 0 } else { write.copied.weight });
        Ok(write.count)
    })?;
    if holds_annotations(path) {
        resource.forget_state(path.span());
    }
    if let Some(name) = &copy.unhashed {
        resource.pending.push(Pending::Unhashed(path.span(), name.clone()));
    }
    let Some((source, pinned)) = source.zip(copy.pinned.as_ref()) else { return Ok(()) };
    let now = source_value(source, pinned, resource, cx).ok();
    if path.depth() < source.path.depth() {
        // If this has overwritten what held the source, whatever its path leads to now is another field.
        copy.from = copy.from.filter(|_| now.as_ref() == Some(&copy.value));
    } else if let Some(now) = now {
        if (target.options.create || writes > 1) && now.as_scalar().is_none() && now != copy.value {
            let message = "this field gets a copy of its parent from before the write";
            cx.report(Diagnostic::coded(Code::SelfCopy, path.span(), message));
        }
        copy.value = now;
    }
    Ok(())
}

/// A `sourceValue` has the type of its text. Only in kustomize is an empty one null.
fn given_value(given: &Word, differences: &Differences) -> Node {
    let theirs = Scalar::untyped(given.text.clone());
    if !given.is_empty() {
        return Node::new(theirs, given.span);
    }
    let cause = Cause::new(Code::RetypedValue, given.span, "kustomize reads an empty `sourceValue` as null");
    differences.scalar(Scalar::string(""), Some(theirs), given.span, cause)
}

fn is_source(field: &SourceField, resource: &Resource) -> bool {
    let current = Name { namespace: effective(&resource.id.namespace), ..resource.id.current() };
    let fits = |had: Name| {
        fits(&field.name, had.name)
            && fits(&field.namespace, had.namespace)
            && field.gvk.selects(&resource.id, had.kind)
    };
    fits(current) || resource.remembered().any(fits)
}

fn sources(field: &SourceField, resources: &ResourceList) -> Vec<Slot> {
    let clues = [
        (Part::Name, field.name.as_str()),
        (Part::Namespace, &field.namespace),
        (Part::Kind, &field.gvk.kind),
    ];
    resources.find(clues.map(|(part, text)| Clue::Is(part, text)), |resource| is_source(field, resource))
}

fn find_source(field: &SourceField, cx: Context, resources: &ResourceList) -> Result<Slot> {
    match sources(field, resources)[..] {
        [slot] => Ok(slot),
        [] => {
            let error = Diagnostic::error(field.span, "no object matches this source");
            Err(cx.not_found(error, resources, &field.gvk.kind, &field.name))
        }
        ref slots => {
            let error = Diagnostic::error(field.span, format!("{} objects match this source", slots.len()));
            Err(resources.show(error, slots))
        }
    }
}

fn read_source<'a>(
    field: &'a SourceField,
    cx: Context,
    resources: &mut ResourceList,
) -> Result<CopiedValue<'a>> {
    let slot = find_source(field, cx, resources)?;
    let value = resources.update(slot, |source| {
        let lenient = field.path.odd_spelling(false);
        cx.sink().extend(lenient.or_else(|| field.path.number_as_key(&source.node, &mut source.indexes)));
        source_value(field, &field.path, source, cx).map(Some).map_err(|error| cx.explain(source, error))
    })?;
    let (source, value) = resources
        .get(slot)
        .zip(value)
        .ok_or_else(|| Diagnostic::error(field.span, "no object matches this source"))?;
    cx.note_forgotten_name(source, field.span, |resource| is_source(field, resource));
    if holds_annotations(&field.path) && (source.state.is_annotated() || source.origin.is_some()) {
        let message = "kustomize's internal annotations are not copied with these";
        cx.report(Diagnostic::coded(Code::LeakedState, field.path.span(), message));
    }
    let is_name = value.text() == Some(&source.id.name) && field.path.leads_to(&["metadata", "name"]);
    let is_unhashed =
        if is_name { source.needs_hash() } else { refers_to_unhashed(&field.path, &value, resources) };
    let unhashed = value.text().filter(|_| is_unhashed).cloned();
    cx.loader().sources.conceal_copy(&value);
    let from = field.options.delimiter.is_empty().then_some((slot, field));
    Ok(CopiedValue { value, from, pinned: None, unhashed })
}

/// Whether `value` is the name of an object that has yet to get its hash, and `path` says that it names one.
fn refers_to_unhashed(path: &FieldPath, value: &Node, resources: &ResourceList) -> bool {
    let names = |word: &str| {
        ["Name", ".name", "Ref.name", "KeyRef.name"]
            .iter()
            .any(|end| path.as_str().strip_suffix(end).is_some_and(|rest| rest.ends_with(word)))
    };
    let Some((_, kind)) =
        [("secret", "Secret"), ("configMap", "ConfigMap")].into_iter().find(|(word, _)| names(word))
    else {
        return false;
    };
    value.text().is_some_and(|name| {
        let is_meant =
            |other: &Resource| other.needs_hash() && other.id.name == *name && other.id.kind == kind;
        !resources.find([Clue::Is(Part::Name, name)], is_meant).is_empty()
    })
}

/// What `path` names in `resource`, or in a file that this holds.
fn value_at(path: &FieldPath, resource: &mut Resource, cx: Context) -> Result<Node> {
    let Resource { node: object, indexes, .. } = resource;
    let Some((outer, inner)) = path.split_at_scalar(object, indexes) else {
        return path.find_with(object, indexes).cloned();
    };
    let Some(file) = Inside::of(object, &outer, &inner) else { return path.find(object).cloned() };
    let mut effects = cx.effects();
    let value = file.read(outer.find_with(object, indexes)?, &mut effects)?;
    cx.reader.charge(effects.growth, path.span())?;
    cx.sink().extend(effects.diagnostics);
    Ok(value)
}

/// The value of the source `field`, which `path` leads to.
fn source_value(field: &SourceField, path: &FieldPath, resource: &mut Resource, cx: Context) -> Result<Node> {
    let mut value = value_at(path, resource, cx)?;
    if value.is_null_or_empty() {
        return Err(Diagnostic::error(field.path.span(), format!("`{}` is empty", field.path))
            .related(value.span, "the field"));
    }
    if let Some(theirs) = cx.their_object(resource) {
        match field.path.find(&theirs.node) {
            Ok(their_value) => cx.differences().reconcile(&mut value, their_value, theirs.cause),
            Err(_) if field.path.find(&resource.node).is_ok() => {
                cx.report(needs_correction(field.path.span(), theirs.cause))
            }
            Err(_) => {}
        }
    }
    if field.options.splits(&value)? {
        value = source_part(field, &value, cx.differences())?;
    }
    // A copy does not change with the original.
    value.rewrite_scalars(&mut |scalar, span| {
        let mut copy = scalar.link.map(|_| scalar.clone())?;
        copy.link = None;
        Some(Node::new(copy, span))
    });
    Ok(value)
}

/// The part of the scalar `value` that the delimiter and the index pick.
fn source_part(field: &SourceField, value: &Node, differences: &Differences) -> Result<Node> {
    let part_of = |whole: &Scalar| Some(with_text(whole, field.options.part(&whole.text)?));
    let Some(ours) = value.as_scalar().and_then(part_of) else {
        let text = value.text().map_or("", Text::as_str);
        let (index, count) = (field.options.index, text.split(field.options.delimiter.as_str()).count());
        let message = format!("`{}` splits into {count} parts, so index {index} is out of range", field.path);
        return Err(Diagnostic::error(field.options.delimiter.span, message));
    };
    let theirs = differences.their_scalar(value).as_ref().and_then(part_of);
    Ok(match differences.cause(value) {
        Some(cause) => differences.scalar(ours, theirs, value.span, cause),
        None => Node::new(ours, value.span),
    })
}

/// A `part` of the text of `whole` keeps its quoting, and its type if it still reads as one of those.
fn with_text(whole: &Scalar, part: &str) -> Scalar {
    let mut scalar = whole.clone();
    scalar.text = part.into();
    scalar.ty = match (whole.ty, Type::of(part)) {
        _ if part.is_empty() => Type::Str,
        (_, read) if whole.marks.is_untyped() => read,
        (Type::Float, Type::Int) => Type::Float,
        (own, read) if own == read => own,
        _ => Type::Str,
    };
    scalar
}
