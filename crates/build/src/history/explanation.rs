//! An object's history, field by field and line by line.

use krustomize_core::{Diagnostic, Result, with_stack};
use krustomize_patch::Indexes;
use krustomize_yaml::{Dialect, KeyMasks, Node, Sources, Span, read, to_yaml};

use super::field::{FieldHistory, MASK, Replay, Spans};
use super::{History, path};
use crate::step::Blame;

/// Whether an [`Explanation`] gives a Secret's values.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum Secrets {
    /// Each reads `<secret>`, in the Secret and wherever it has been copied to.
    #[default]
    Mask,
    /// They are given like any other.
    Show,
}

/// A value that a step gave a field, or the field's deletion.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Change {
    /// The field's whole path.
    pub path: String,
    /// Who did it.
    pub blame: Blame,
    /// The new value, unless the field was deleted.
    pub value: Option<Node>,
}

/// A field that an object has or had.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Field {
    /// Its whole path.
    pub path: String,
    /// Its value in the output, unless it or its object is deleted.
    pub value: Option<Node>,
    /// What was done to it and to the fields below it, in order.
    pub changes: Vec<Change>,
}

/// A line of an object's YAML.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Line {
    /// The line, without its line break.
    pub text: String,
    /// Who last wrote it. A line that only goes on with the value above has nobody.
    pub blame: Option<Blame>,
}

/// Who wrote each field of one object.
pub struct Explanation<'h> {
    history: &'h History,
    object: FieldHistory,
}

impl History {
    /// Works out who wrote each field.
    pub fn explain(&self, secrets: Secrets) -> Explanation<'_> {
        let mut object = FieldHistory::default();
        let (mut before, mut keys) = (None, KeyMasks::default());
        for (revision, (action, node)) in self.revisions.iter().enumerate() {
            let mut node = node.clone();
            with_stack(|| {
                if let Some(node) = node.as_mut().filter(|_| secrets == Secrets::Mask) {
                    node.mark_secrets();
                    keys.apply(node, MASK);
                }
                let Some(whole) = before.as_ref().or(node.as_ref()) else { return };
                let (sources, path, indexes) = (&self.sources, Vec::new(), Indexes::default());
                let mut replay = Replay {
                    revision,
                    action,
                    object: whole,
                    secrets,
                    sources,
                    path,
                    indexes,
                    spans: Spans::OfObject,
                };
                replay.field(&mut object, node.as_ref(), Span::NONE);
            });
            before = node;
        }
        Explanation { history: self, object }
    }
}

impl Explanation<'_> {
    /// The object's YAML as it is in the output, or as it was when it was deleted.
    pub fn lines(&self) -> Vec<Line> {
        with_stack(|| {
            let text = self.object.shown.as_ref().map(to_yaml).unwrap_or_default();
            let mut lines: Vec<Line> =
                text.lines().map(|text| Line { text: text.to_owned(), blame: None }).collect();
            // Reading the text back tells which line each field is on, however the printer laid it out.
            let sources = Sources::default();
            let printed = read(&sources.add("", text), Dialect::Resource).map(|stream| stream.documents);
            for document in printed.iter().flatten() {
                mark(&self.object, document, &mut |span, blame| {
                    if let Some(line) = sources.locate(span).and_then(|at| lines.get_mut(at.line - 1)) {
                        line.blame = Some(blame.clone());
                    }
                });
            }
            lines
        })
    }

    /// The fields that were deleted from the object, in order.
    pub fn deletions(&self) -> Vec<Change> {
        let mut deletions = Vec::new();
        let end = self.object.events.last().filter(|_| !self.object.is_present()).map(|event| event.revision);
        with_stack(|| deleted_below(&self.object, "", end, &mut deletions));
        in_order(deletions)
    }

    /// The fields that `path` names, or failing that those whose paths end in it.
    ///
    /// A path is made of keys, `[key=value]`, `[=value]`, `[index]` and `[*]`. It is an error, with
    /// the nearest names, if the object never had such a field.
    pub fn fields(&self, path: &str) -> Result<Vec<Field>> {
        let field = |path::Match { found: (path, history), is_secret }| {
            let field = Field::new(path, history);
            if is_secret { field.masked() } else { field }
        };
        let name = self.history.name().slashed();
        let found =
            with_stack(|| Ok(path::find(&self.object, &name, path)?.into_iter().map(field).collect()));
        found.map_err(|error: Diagnostic| error.placed(&self.history.sources))
    }

    /// The outermost fields that have had a value, or a deletion, that `test` accepts.
    pub fn fields_where(&self, test: impl Fn(&Blame, Option<&Node>) -> bool) -> Vec<Field> {
        let (mut fields, mut pending) = (Vec::new(), Vec::from_iter(self.object.children("")));
        pending.reverse();
        while let Some((path, history)) = pending.pop() {
            if history.events.iter().any(|event| test(&event.blame, event.value.as_ref())) {
                fields.push(with_stack(|| Field::new(path, history)));
            } else {
                pending.extend(Vec::from_iter(history.children(&path)).into_iter().rev());
            }
        }
        fields
    }
}

impl Field {
    fn new(path: String, history: &FieldHistory) -> Self {
        let mut changes = Vec::new();
        changes_of(history, &path, &[], &mut changes);
        let value = history.shown.clone().filter(|_| history.is_present());
        Self { value, changes: in_order(changes), path }
    }

    /// Without its values, and without the keys below it.
    fn masked(mut self) -> Self {
        let mask = Node::string(MASK, Span::NONE);
        for change in &mut self.changes {
            if change.value.is_some() || change.path != self.path {
                (change.path, change.value) = (self.path.clone(), Some(mask.clone()));
            }
        }
        Self { value: self.value.and(Some(mask)), ..self }
    }
}

/// Of the fields that start on one line, as in `- name: app`, the innermost is marked last.
fn mark(history: &FieldHistory, printed: &Node, line: &mut impl FnMut(Span, &Blame)) {
    let fields = printed
        .entries()
        .iter()
        .filter_map(|entry| Some((history.fields.get(&entry.key)?, &entry.value, entry.span)));
    let items = history.items.iter().zip(printed.items()).map(|(item, node)| (item, node, node.span));
    for (child, node, span) in fields.chain(items) {
        if let Some(event) = child.events.iter().rfind(|event| event.value.is_some()) {
            line(span, &event.blame);
        }
        mark(child, node, line);
    }
}

/// `end` is the revision that deleted the whole object, which says nothing about one field.
fn deleted_below(
    history: &FieldHistory,
    path: &str,
    end: Option<usize>,
    deletions: &mut Vec<(usize, Change)>,
) {
    for (path, child) in history.children(path) {
        match child.events.last().filter(|event| event.value.is_none() && Some(event.revision) != end) {
            Some(event) => {
                deletions.push((event.revision, Change { path, blame: event.blame.clone(), value: None }))
            }
            None => deleted_below(child, &path, end, deletions),
        }
    }
}

/// `covered` are the revisions that set a field further up, whose value says it all.
fn changes_of(history: &FieldHistory, path: &str, covered: &[usize], changes: &mut Vec<(usize, Change)>) {
    let mut covered = covered.to_vec();
    for event in &history.events {
        if !covered.contains(&event.revision) {
            covered.push(event.revision);
            let change =
                Change { path: path.to_owned(), blame: event.blame.clone(), value: event.value.clone() };
            changes.push((event.revision, change));
        }
    }
    for (path, child) in history.children(path) {
        changes_of(child, &path, &covered, changes);
    }
}

fn in_order(mut changes: Vec<(usize, Change)>) -> Vec<Change> {
    changes
        .sort_by_key(|(revision, change)| (*revision, change.blame.place.as_ref().map(|place| place.line)));
    changes.into_iter().map(|(_, change)| change).collect()
}
