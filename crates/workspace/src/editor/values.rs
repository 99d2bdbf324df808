//! What becomes of a field in each target: hovers and hints.

use std::collections::BTreeMap;
use std::ops::Range;

use krustomize_build::{Blame, Change, Field, History, Secrets, Step};
use krustomize_core::{Id, Place};
use krustomize_yaml::{Node, Ranges, to_json};

use super::analysis::Part;
use super::cursor::Cursor;
use super::file::{File, locate_place};
use super::position::{Location, Position};
use super::session::Session;
use crate::files::FileId;

/// How many objects of one target are looked into. A `namespace` sets a field of every one.
const MOST_OBJECTS: usize = 8;

/// How many characters of a value are given.
const LONGEST_VALUE: usize = 200;

/// The fields that one line sets.
#[derive(Debug)]
#[non_exhaustive]
pub struct Hover {
    /// The key or value that was asked about.
    pub range: Range<Position>,
    /// In the order of the targets.
    pub values: Vec<FinalValue>,
    /// Whether the line touches more objects than were looked into.
    pub has_more: bool,
}

/// What one field is in the output of one target.
#[derive(Debug)]
#[non_exhaustive]
pub struct FinalValue {
    /// The full name of the target.
    pub target: String,
    /// The object, by its name in the output.
    pub object: Id,
    /// The path of the field, as `explain` takes it.
    pub path: String,
    /// The value on one line, with secrets masked. There is none if the field has been deleted.
    pub value: Option<String>,
    /// Who has last set or deleted it.
    pub blame: Blame,
    /// The place of that, if it is in a file.
    pub location: Option<Location>,
    /// Whether the target has errors, and was rendered without the parts that cause them.
    pub is_provisional: bool,
}

/// A value that some targets override.
#[derive(Debug)]
#[non_exhaustive]
pub struct Hint {
    /// The end of the value.
    pub position: Position,
    /// The full name of each of those targets, and its own value unless it deletes the field.
    pub overrides: Vec<(String, Option<String>)>,
}

impl Session {
    /// The final value of the field at `position` in each target that reads `file`, and who has set it.
    pub fn hover(&self, file: FileId, position: Position) -> Option<Hover> {
        let file = self.file(file)?;
        let cursor = Cursor::at(&file, file.offset(position))?;
        let level = cursor.field(&file)?;
        let token = file.token(if cursor.is_on_key { level.range.start } else { level.value_start });
        let mut hover = Hover { range: file.location(token).range, values: Vec::new(), has_more: false };
        for part in self.parts_placing(&file) {
            let mut touched = touched_by(&part, &file, cursor.statement(&file));
            for history in touched.by_ref().take(MOST_OBJECTS) {
                let fields = fields_at(history, &file, &cursor);
                hover
                    .values
                    .extend(fields.into_iter().filter_map(|field| self.final_value(&part, history, field)));
            }
            hover.has_more |= touched.next().is_some();
        }
        (!hover.values.is_empty()).then_some(hover)
    }

    fn final_value(&self, part: &Part, history: &History, field: Field) -> Option<FinalValue> {
        let blame = field.changes.iter().rfind(|change| change.blame.step != Step::Output)?.blame.clone();
        Some(FinalValue {
            target: part.target.full_name(),
            object: history.name().clone(),
            value: field.value.as_ref().map(one_line),
            path: field.path,
            location: blame.place.as_ref().and_then(|place| locate_place(self.workspace().renderer(), place)),
            blame,
            is_provisional: part.analysis.is_provisional(),
        })
    }

    /// A hint for each value in `range` of `file` that a target overrides.
    pub fn hints(&self, file: FileId, range: Range<Position>) -> Vec<Hint> {
        let Some(file) = self.file(file) else { return Vec::new() };
        let wanted = file.offset(range.start)..=file.offset(range.end);
        let offset_of =
            |blame: &Blame| file.offset_of(blame.place.as_ref()?).filter(|at| wanted.contains(at));
        let mut overrides: BTreeMap<usize, Vec<(String, Option<String>)>> = BTreeMap::new();
        for part in self.parts_placing(&file) {
            // Explaining a large object takes long, and most are touched by nobody.
            let is_changed =
                |history: &&History| history.touches().skip(1).any(|(touch, _)| is_asked_for(touch.step));
            for history in touched_by(&part, &file, 0..usize::MAX).filter(is_changed) {
                let is_written_here = |blame: &Blame, value: Option<&Node>| {
                    value.is_some_and(|value| value.as_scalar().is_some()) && offset_of(blame).is_some()
                };
                for field in history.explain(Secrets::Mask).fields_where(is_written_here) {
                    // One hint is enough for an object that is deleted whole.
                    if history.deletion().is_some() && field.path != "kind" {
                        continue;
                    }
                    let Some(last) = last_asked_for(&field) else { continue };
                    let overridden = field.changes.iter().take_while(|change| !std::ptr::eq(*change, last));
                    for offset in overridden
                        .filter(|own| own.value != last.value)
                        .filter_map(|own| offset_of(&own.blame))
                    {
                        let value = last.value.as_ref().map(one_line);
                        overrides.entry(offset).or_default().push((part.target.full_name(), value));
                    }
                }
            }
        }
        let ranges = std::cell::LazyCell::new(|| Ranges::of(&file.source));
        let hint = |(offset, mut overrides): (usize, Vec<_>)| {
            overrides.dedup();
            let end = ranges.scalar_at(offset).unwrap_or(file.token(offset)).end;
            Hint { position: file.position(end.min(file.source.line_at(offset).end)), overrides }
        };
        overrides.into_iter().map(hint).collect()
    }

    /// The targets whose places in `file` are those of its present text.
    pub(super) fn parts_placing(&self, file: &File) -> Vec<Part<'_>> {
        let mut parts = self.parts_reading(&file.path);
        parts.retain(|part| part.analysis.keeps_places(&file.path));
        parts
    }
}

/// The objects of `part` that the text in `range` of `file` has made or changed.
pub(super) fn touched_by<'a>(
    part: &Part<'a>,
    file: &File,
    range: Range<usize>,
) -> impl Iterator<Item = &'a History> {
    let sources = part.renderer.engine().sources();
    let is_within = move |span| file.offset_in(sources, span).is_some_and(|offset| range.contains(&offset));
    let histories = part.histories().iter();
    histories.filter(move |history| {
        history.touches().any(|(touch, _)| is_within(touch.text) || is_within(touch.entry))
    })
}

/// The fields of one object that the line at `cursor` has set or deleted.
pub(super) fn fields_at(history: &History, file: &File, cursor: &Cursor) -> Vec<Field> {
    let Some(level) = cursor.levels.last() else { return Vec::new() };
    let exactly = |offset: usize| offset..offset + 1;
    let is_scalar = level.value.as_scalar().is_some();
    // An entry of a kustomization and an operation of a JSON patch set a field as a whole.
    let whole = match cursor.levels.first() {
        Some(operation) if cursor.document.as_list().is_some() => Some(operation.range.clone()),
        _ => (file.is_kustomization() && cursor.host.is_none()).then(|| cursor.statement(file)),
    };
    let explanation = history.explain(Secrets::Mask);
    let set_in = |range: Range<usize>, only_scalars: bool| {
        let is_within = |place: &Place| file.offset_of(place).is_some_and(|offset| range.contains(&offset));
        explanation.fields_where(|blame, value| {
            blame.place.as_ref().is_some_and(is_within)
                && (!only_scalars || value.is_none_or(|value| value.as_scalar().is_some()))
        })
    };
    let tries = [is_scalar.then(|| exactly(level.value_start)), Some(exactly(level.range.start))];
    let exact = tries.into_iter().flatten().map(|range| set_in(range, is_scalar));
    exact
        .chain(whole.into_iter().map(|range| set_in(range, false)))
        .find(|fields| !fields.is_empty())
        .unwrap_or_default()
}

/// The last change of `field` that somebody has written down, as opposed to a hash or a substitution.
pub(super) fn last_asked_for(field: &Field) -> Option<&Change> {
    field.changes.iter().rfind(|change| is_asked_for(change.blame.step))
}

pub(super) fn is_asked_for(step: Step) -> bool {
    !matches!(
        step,
        Step::Hash
            | Step::NameReference
            | Step::Var
            | Step::Output
            | Step::Sops
            | Step::Substitute
            | Step::Owner
    )
}

fn one_line(value: &Node) -> String {
    let text = match value.text() {
        Some(text) if !text.is_empty() && !text.contains('\n') && text.trim() == text => text.to_string(),
        _ => to_json(value),
    };
    match text.char_indices().nth(LONGEST_VALUE) {
        Some((end, _)) => format!("{}…", &text[..end]),
        None => text,
    }
}
