//! The way from the top of a document to one offset in it.

use std::ops::Range;

use krustomize_core::Id;
use krustomize_yaml::{Node, Text};

use super::file::{File, documents_of};

/// The fields whose text is a patch.
const PATCH_FIELDS: [&str; 2] = ["patch", "patchesStrategicMerge"];

/// All its offsets are the file's, even in a patch that is written inline.
#[derive(Clone)]
pub(super) struct Cursor {
    pub(super) offset: usize,
    pub(super) document: Node,
    pub(super) range: Range<usize>,
    /// The fields and items that hold the offset, outermost first.
    pub(super) levels: Vec<Level>,
    /// Whether the offset is on the key of the last of those.
    pub(super) is_on_key: bool,
    /// The way to the text that holds `document`, if that is an inline patch.
    pub(super) host: Option<Box<Cursor>>,
}

/// A field or an item.
#[derive(Clone)]
pub(super) struct Level {
    pub(super) parent: Node,
    /// An item has none.
    pub(super) key: Option<Text>,
    pub(super) index: usize,
    pub(super) value: Node,
    /// From its own start to that of whatever follows it.
    pub(super) range: Range<usize>,
    pub(super) value_start: usize,
}

impl Cursor {
    pub(super) fn at(file: &File, offset: usize) -> Option<Self> {
        let (range, document) = file.documents().iter().rfind(|(range, _)| range.start <= offset)?;
        let outer = Self::in_document(file, document, range.clone(), offset);
        Some(outer.in_inline_patch(file).unwrap_or(outer))
    }

    fn in_document(file: &File, document: &Node, range: Range<usize>, offset: usize) -> Self {
        let mut cursor = Self {
            offset,
            document: document.clone(),
            range,
            levels: Vec::new(),
            is_on_key: false,
            host: None,
        };
        while !cursor.is_on_key
            && let Some(level) = cursor.next_level(file)
        {
            cursor.is_on_key = level.key.is_some() && offset <= file.token(level.range.start).end;
            cursor.levels.push(level);
        }
        cursor
    }

    fn next_level(&self, file: &File) -> Option<Level> {
        let (parent, bounds) = match self.levels.last() {
            Some(level) => (&level.value, &level.range),
            None => (&self.document, &self.range),
        };
        let keys = parent.entries().iter().map(|entry| entry.span);
        let starts: Vec<usize> =
            keys.chain(parent.items().iter().map(|item| item.span)).map(|span| file.start(span)).collect();
        // What an alias brings has the place of its anchor, which is out of bounds.
        let passed =
            starts.iter().enumerate().filter(|(_, start)| (bounds.start..=self.offset).contains(start));
        let (index, &start) = passed.rev().max_by_key(|(_, start)| **start)?;
        let end = starts.iter().copied().filter(|&other| other > start).min().unwrap_or(bounds.end);
        let value = parent.children().nth(index)?.clone();
        let key = parent.entries().get(index).map(|entry| entry.key.clone());
        Some(Level {
            parent: parent.clone(),
            key,
            index,
            range: start..end,
            value_start: file.start(value.span),
            value,
        })
    }

    fn in_inline_patch(&self, file: &File) -> Option<Self> {
        let level = self.levels.last().filter(|level| !self.is_on_key && self.offset >= level.value_start)?;
        let is_patch = self.keys().last().is_some_and(|key| PATCH_FIELDS.contains(key));
        let text = level.value.text().filter(|text| is_patch && text.contains(':'))?;
        let documents = documents_of(&file.sources.embed(level.value.span, text));
        let (_, document) =
            documents.iter().rfind(|(_, document)| file.start(document.span) <= self.offset)?;
        let inner =
            Self::in_document(file, document, file.start(document.span)..level.range.end, self.offset);
        Some(Self { host: Some(Box::new(self.clone())), ..inner })
    }

    /// The way through the file's own document.
    pub(super) fn outer(&self) -> &Self {
        self.host.as_deref().unwrap_or(self)
    }

    /// The keys on the way, without the items between them.
    pub(super) fn keys(&self) -> Vec<&str> {
        self.levels.iter().filter_map(|level| level.key.as_deref()).collect()
    }

    /// The identity that the document gives itself.
    pub(super) fn id(&self) -> Id {
        Id::of(&self.document)
    }

    /// The last level, if the offset is on its key or in the first line of its value.
    pub(super) fn field(&self, file: &File) -> Option<&Level> {
        let level = self.levels.last()?;
        let is_on_line = |start| file.source.line_at(start) == file.source.line_at(self.offset);
        (is_on_line(level.range.start) || is_on_line(level.value_start)).then_some(level)
    }

    /// The text of the scalar that the offset is in or beside.
    pub(super) fn scalar(&self, file: &File) -> Option<(&Level, &str)> {
        let level = self.field(file)?;
        Some((level, level.value.text().filter(|_| !level.value.is_null())?))
    }

    /// The innermost item of a list on the way.
    pub(super) fn item(&self) -> Option<&Level> {
        self.levels.iter().rfind(|level| level.key.is_none())
    }

    /// The part of the file that says one thing: an entry of a kustomization, or else a document.
    pub(super) fn statement(&self, file: &File) -> Range<usize> {
        match &self.levels[..] {
            _ if !file.is_kustomization() || self.host.is_some() => self.range.clone(),
            [_, item, ..] if item.key.is_none() => item.range.clone(),
            [field, ..] => field.range.clone(),
            [] => 0..0,
        }
    }
}
