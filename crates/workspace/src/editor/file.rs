//! One file's text, and the ways between its offsets, its positions and the places that a build gives.

use std::cell::OnceCell;
use std::io::Read;
use std::ops::Range;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use krustomize_build::{FileKind, limits};
use krustomize_core::text::shared_ends;
use krustomize_core::{Place, token_length};
use krustomize_kustomization::is_kustomization;
use krustomize_yaml::{self as yaml, Dialect, Node, Source, Sources, Span, decode, sections};

use super::position::{Edit, Location, Position};
use crate::renderer::Renderer;

/// Its lines end in LF, as those of a build's sources do, so that an offset means the same in both.
pub(super) struct File {
    pub(super) path: PathBuf,
    /// Its own, so that looking at a file leaves nothing behind.
    pub(super) sources: Sources,
    pub(super) source: Arc<Source>,
    line_starts: Vec<usize>,
    has_crlf: bool,
    documents: OnceCell<Vec<(Range<usize>, Node)>>,
}

impl File {
    pub(super) fn read(renderer: &Renderer, path: &Path) -> Option<Self> {
        let (path, files) = (renderer.real(path), renderer.engine().files());
        let FileKind::File(..=limits::FILE_BYTES) = files.kind(&path).ok()? else { return None };
        let mut bytes = Vec::new();
        files.open(&path).ok()?.take(limits::FILE_BYTES).read_to_end(&mut bytes).ok()?;
        let has_crlf = memchr::memmem::find(&bytes, b"\r\n").is_some();
        let name = renderer.engine().display(&path);
        Some(Self::new(path, &name, decode(bytes).ok()?.text, has_crlf))
    }

    fn new(path: PathBuf, name: &str, text: String, has_crlf: bool) -> Self {
        let sources = Sources::default();
        let source = sources.add(name, text);
        let later_lines = memchr::memchr_iter(b'\n', source.text().as_bytes()).map(|at| at + 1);
        let line_starts = std::iter::once(0).chain(later_lines).collect();
        Self { path, sources, source, line_starts, has_crlf, documents: OnceCell::new() }
    }

    /// The same file with other text.
    pub(super) fn with_text(&self, text: String) -> Self {
        Self::new(self.path.clone(), self.name(), text, self.has_crlf)
    }

    /// What messages call it.
    pub(super) fn name(&self) -> &str {
        self.source.name()
    }

    pub(super) fn text(&self) -> &str {
        self.source.text()
    }

    pub(super) fn directory(&self) -> &Path {
        self.path.parent().unwrap_or(&self.path)
    }

    pub(super) fn is_kustomization(&self) -> bool {
        is_kustomization(&self.path)
    }

    /// What can be read of its documents, each with the bounds of its section.
    pub(super) fn documents(&self) -> &[(Range<usize>, Node)] {
        self.documents.get_or_init(|| documents_of(&self.source))
    }

    /// A position past the end of its line stands for that end.
    pub(super) fn offset(&self, position: Position) -> usize {
        let Some(line) = self.line(position.line as usize) else { return self.text().len() };
        let mut units = 0;
        let mut characters = self.text()[line.clone()].char_indices();
        let found = characters.find(|(_, character)| {
            units += character.len_utf16();
            units > position.column as usize
        });
        found.map_or(line.end, |(at, _)| line.start + at)
    }

    fn line(&self, number: usize) -> Option<Range<usize>> {
        Some(self.source.line_at(*self.line_starts.get(number)?))
    }

    pub(super) fn position(&self, offset: usize) -> Position {
        let offset = self.text().floor_char_boundary(offset);
        let line = self.line_starts.partition_point(|&start| start <= offset) - 1;
        Position::after(&self.text()[self.line_starts[line]..offset], line)
    }

    pub(super) fn location(&self, range: Range<usize>) -> Location {
        Location { path: self.path.clone(), range: self.position(range.start)..self.position(range.end) }
    }

    /// The bounds of the key or value that starts at `offset`, as far as it is on that line.
    pub(super) fn token(&self, offset: usize) -> Range<usize> {
        let offset = self.text().floor_char_boundary(offset);
        offset..offset + token_length(&self.text()[offset..self.source.line_at(offset).end])
    }

    /// The offset of `place`, if that is in this file.
    pub(super) fn offset_of(&self, place: &Place) -> Option<usize> {
        let line = self.line(place.line.checked_sub(1).filter(|_| place.path == self.name())?)?;
        let found = self.text()[line.clone()].char_indices().nth(place.column.saturating_sub(1));
        Some(found.map_or(line.end, |(at, _)| line.start + at))
    }

    /// The offset of a span of `sources`, if that is in this file.
    pub(super) fn offset_in(&self, sources: &Sources, span: Span) -> Option<usize> {
        sources.resolve(span).filter(|(source, _)| source.name() == self.name()).map(|(_, offset)| offset)
    }

    /// The offset of a node of its own documents, or of a text in those.
    pub(super) fn start(&self, span: Span) -> usize {
        self.sources.resolve(span).map_or(0, |(_, offset)| offset)
    }

    /// The smallest single edit that makes its text `new`.
    pub(super) fn edit_to(&self, new: &str) -> Edit {
        let (start, end) = shared_ends(self.text(), new);
        self.edit(start..self.text().len() - end, &new[start..new.len() - end])
    }

    pub(super) fn edit(&self, range: Range<usize>, text: &str) -> Edit {
        Edit { location: self.location(range), text: self.with_own_line_ends(text) }
    }

    pub(super) fn with_own_line_ends(&self, text: &str) -> String {
        if self.has_crlf { text.replace('\n', "\r\n") } else { text.to_owned() }
    }
}

pub(super) fn documents_of(source: &Source) -> Vec<(Range<usize>, Node)> {
    let mut documents = Vec::new();
    for section in sections(source) {
        let (stream, _) = section.read_past_errors(Dialect::Lenient);
        documents.extend(stream.documents.into_iter().map(|document| (section.range(), document)));
    }
    documents
}

/// The token at a build's `location`, unless a chart or a server has given its text.
pub(super) fn locate(renderer: &Renderer, location: &yaml::Location) -> Option<Location> {
    let yaml::Location { source, offset, line, .. } = location;
    let path = renderer.real(source.name().as_ref());
    renderer.engine().files().kind(&path).ok().filter(|kind| matches!(kind, FileKind::File(_)))?;
    let (text, bounds) = (source.text(), source.line_at(*offset));
    let position = |offset: usize| Position::after(&text[bounds.start..offset], line - 1);
    let end = offset + token_length(&text[*offset..bounds.end]);
    Some(Location { path, range: position(*offset)..position(end) })
}

/// The same for a span of the renderer's engine.
pub(super) fn locate_span(renderer: &Renderer, span: Span) -> Option<Location> {
    locate(renderer, &renderer.engine().sources().locate(span)?)
}

/// The same for a place, whose file has to be read for it.
pub(super) fn locate_place(renderer: &Renderer, place: &Place) -> Option<Location> {
    let file = File::read(renderer, place.path.as_ref())?;
    Some(file.location(file.token(file.offset_of(place)?)))
}
