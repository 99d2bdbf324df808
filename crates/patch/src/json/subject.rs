//! What a JSON patch works on: an object, and the files that it holds if it is a ConfigMap or a Secret.
//!
//! A file stays open as a tree for as long as one operation after another leads into it.

use krustomize_core::{Code, Diagnostic, Result};
use krustomize_formats::{Embedded, Storage};
use krustomize_yaml::{Node, Text, Type};

use super::access::{self, Written};
use super::pointer::{Aim, FILE_DEPTH, Pointer, selected, selector};
use crate::Effects;
use crate::error::ambiguous;
use crate::index::is_large;

pub(super) struct Subject<'o> {
    object: &'o mut Node,
    open: Option<OpenFile>,
}

struct OpenFile {
    /// Where the object has it.
    path: Pointer,
    embedded: Embedded,
    tree: Node,
    is_changed: bool,
}

impl<'o> Subject<'o> {
    pub(super) fn new(object: &'o mut Node) -> Self {
        Self { object, open: None }
    }

    pub(super) fn get(&mut self, path: &Pointer, effects: &mut Effects) -> Result<Node> {
        match self.file(path, false, effects)? {
            Some(file) => file.take_out(path, effects, access::get),
            None => access::get(self.object, path, effects),
        }
    }

    pub(super) fn remove(&mut self, path: &Pointer, effects: &mut Effects) -> Result<Node> {
        let Some(file) = self.file(path, false, effects)? else {
            return access::remove(self.object, path, effects);
        };
        file.is_changed = true;
        file.take_out(path, effects, access::remove)
    }

    pub(super) fn write(
        &mut self,
        path: &Pointer,
        value: Written,
        aim: Aim,
        effects: &mut Effects,
    ) -> Result<()> {
        let Some(file) = self.file(path, aim == Aim::Gap, effects)? else {
            return access::write(self.object, path, value, aim, effects);
        };
        let value = match value {
            Written::New(value) => as_written(value, effects),
            Written::Copied(value) | Written::InFile(value) => value,
        };
        file.is_changed = true;
        file.work(path, |root, path| access::write(root, path, Written::InFile(value), aim, effects))
    }

    /// Fails unless `path` names `value`.
    pub(super) fn test(&mut self, path: &Pointer, value: &Node, effects: &mut Effects) -> Result<()> {
        let found = self.get(path, effects)?;
        let is_same = match &self.open {
            _ if found == *value => true,
            Some(file) => {
                file.embedded.file().fitted(&as_written(value, effects)).is_ok_and(|it| it == found)
            }
            // A patch that tests for what an earlier one wrote goes on working where that was retyped.
            None => effects.differences.their_scalars(&found) == *value,
        };
        if is_same {
            return Ok(());
        }
        Err(Diagnostic::error(path.span, "this `test` fails").related(found.span, "the object's value"))
    }

    /// Like [`access::remove_together`], for removals from the object itself.
    pub(super) fn remove_together<T>(
        &mut self,
        run: &[(Pointer, T)],
        effects: &mut Effects,
    ) -> Result<usize> {
        let [(first, _), _, ..] = run else { return Ok(0) };
        Ok(match self.file(first, false, effects)? {
            Some(_) => 0,
            None => access::remove_together(self.object, run, effects),
        })
    }

    /// Writes the open file back into the object.
    pub(super) fn close(&mut self, effects: &mut Effects) -> Result<()> {
        let Some(OpenFile { path, embedded, tree, is_changed: true }) = self.open.take() else {
            return Ok(());
        };
        let value = embedded.rewrite(&tree, path.span, effects.is_generated, effects.sources)?;
        access::write(self.object, &path, Written::New(&value), Aim::Gap, effects)
    }

    /// The file that `path` leads into, if any. Every other is closed. With `make`, an absent one starts empty.
    fn file(&mut self, path: &Pointer, make: bool, effects: &mut Effects) -> Result<Option<&mut OpenFile>> {
        let is_within = |file: &OpenFile| path.parent().starts_with(&file.path.segments);
        if !self.open.as_ref().is_some_and(is_within) {
            self.close(effects)?;
            self.open = self.open(path, make, effects)?;
        }
        Ok(self.open.as_mut())
    }

    fn open(&self, path: &Pointer, make: bool, effects: &mut Effects) -> Result<Option<OpenFile>> {
        let [field, key, _, ..] = &path.segments[..] else { return Ok(None) };
        let Some(storage) = Storage::of(self.object, field) else { return Ok(None) };
        let files = self.object.get(field);
        let found =
            files.and_then(|files| Some(&files.entries()[effects.indexes.position(files, key)?].value));
        let value = match found.filter(|value| !value.is_null()) {
            Some(value) if value.as_scalar().is_some() => value.clone(),
            None if make => self.new_file(path, effects)?,
            _ => return Ok(None),
        };
        // The sources keep each text that is parsed.
        effects.grow(value.weight());
        let embedded = Embedded::open(key, &value, storage, effects.sources)
            .map_err(|error| error.with_code(Code::InsideFile).through(path.span))?;
        effects.note(Code::InsideFile, path.span, format!("this path leads into the file `{key}`"));
        let tree = embedded.file().tree().clone();
        Ok(Some(OpenFile { path: path.to_file(), embedded, tree, is_changed: false }))
    }

    /// An empty text for the file that `path` names, unless that may be a slip for one that is there.
    fn new_file(&self, path: &Pointer, effects: &mut Effects) -> Result<Node> {
        let (field, key) = (&path.segments[0], &path.segments[1]);
        if let Some(other) = Storage::FIELDS.iter().find(|other| self.object.at(&[other, key]).is_some()) {
            return Err(path.lacks(1).with_help(format!("this file is under `{other}`")));
        }
        let slip = self.object.get(field).filter(|files| !is_large(files)).map(|files| path.absent(1, files));
        if let Some(error) = slip.filter(|error| error.help().is_some()) {
            return Err(error.with_code(Code::JsonAdd));
        }
        effects.note(Code::JsonAdd, path.span, format!("the file `{key}` does not exist, so it is created"));
        let mut value = Node::string("", path.span);
        value.marks_mut().add_secret(self.object.text_at(&["kind"]) == Some("Secret"));
        Ok(value)
    }
}

impl OpenFile {
    /// Does `work` with the part of `path` that lies in the file, on the tree that this starts from.
    fn work<T>(&mut self, path: &Pointer, work: impl FnOnce(&mut Node, &Pointer) -> Result<T>) -> Result<T> {
        let path = path.in_file();
        let root = match self.document_for(&path)? {
            Some(at) => self.tree.child_mut(at).ok_or_else(|| path.lacks(FILE_DEPTH))?,
            None => &mut self.tree,
        };
        work(root, &path).map_err(|error| self.embedded.discreet(error))
    }

    fn take_out(
        &mut self,
        path: &Pointer,
        effects: &mut Effects,
        take: fn(&mut Node, &Pointer, &mut Effects) -> Result<Node>,
    ) -> Result<Node> {
        let value = self.work(path, |root, path| take(root, path, effects))?;
        Ok(self.embedded.taken_out(value))
    }

    /// Of several documents, the one that has most of a `path` that names none itself.
    fn document_for(&self, path: &Pointer) -> Result<Option<usize>> {
        let (keys, documents) = (&path.segments[FILE_DEPTH..], self.tree.items());
        let names_item = keys[0] == "-" || keys[0].parse::<isize>().is_ok() || selector(&keys[0]).is_some();
        if !self.embedded.file().has_documents() || names_item {
            return Ok(None);
        }
        let most = documents.iter().map(|document| reach(document, keys)).max();
        let best: Vec<usize> =
            (0..documents.len()).filter(|&at| Some(reach(&documents[at], keys)) == most).collect();
        if best.len() < 2 {
            return Ok(best.first().copied());
        }
        let message = format!("{} documents of this file fit the path equally well", best.len());
        let error = ambiguous(path.span, message, best.iter().map(|&at| documents[at].span));
        Err(self
            .embedded
            .discreet(error)
            .with_help("put the document's index or `[field=value]` after the file's name"))
    }
}

/// How many of `segments` lead somewhere from `node`.
fn reach(node: &Node, segments: &[Text]) -> usize {
    let Some((segment, rest)) = segments.split_first() else { return 0 };
    let child = match (node.as_map(), selector(segment)) {
        (Some(map), _) => map.get(segment),
        (None, Some((field, value))) => node.items().iter().find(|item| selected(item, field) == Some(value)),
        (None, None) => segment.parse().ok().and_then(|at: usize| node.items().get(at)),
    };
    child.map_or(0, |child| 1 + reach(child, rest))
}

/// A patch's `value` with the words and dates that stand in its text, where its reader has made them something else.
fn as_written(value: &Node, effects: &Effects) -> Node {
    let mut value = value.clone();
    value.rewrite_scalars(&mut |scalar, span| {
        let mut written = scalar.clone();
        match scalar.ty {
            Type::Bool => written.text = effects.bool_word_at(span)?,
            Type::Str if !scalar.is_quoted() && Type::of(&scalar.text) == Type::Timestamp => {
                written.ty = Type::Timestamp;
            }
            _ => return None,
        }
        Some(Node::new(written, span))
    });
    value
}
