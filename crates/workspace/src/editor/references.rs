//! What touches an object or a file.

use std::path::Path;

use super::cursor::Cursor;
use super::file::{File, locate_span};
use super::position::{Location, Position, sorted};
use super::session::Session;
use super::values::{is_asked_for, touched_by};
use crate::files::FileId;

impl Session {
    /// The patches and other steps that change the object at `position`, and the entries that lead to its file.
    ///
    /// On a path in a kustomization, it is about the file that is named there.
    pub fn references(&self, file: FileId, position: Position) -> Vec<Location> {
        let Some(file) = self.file(file) else { return Vec::new() };
        let cursor = Cursor::at(&file, file.offset(position));
        let named = cursor.as_ref().map(|cursor| self.files_named_at(&file, cursor)).unwrap_or_default();
        if named.is_empty() {
            let statement = cursor.map_or(0..0, |cursor| cursor.statement(&file));
            return sorted([self.steps_touching(&file, statement), self.ways_to(&file.path)].concat());
        }
        let files = named.iter().filter_map(|one| File::read(self.workspace().renderer(), &one.path));
        let of_file =
            |file: File| [self.steps_touching(&file, 0..usize::MAX), self.ways_to(&file.path)].concat();
        sorted(files.flat_map(of_file).collect())
    }

    /// The steps that touch the objects which the text in `range` of `file` makes or changes.
    fn steps_touching(&self, file: &File, range: std::ops::Range<usize>) -> Vec<Location> {
        let mut steps = Vec::new();
        for part in self.parts_placing(file) {
            let histories = touched_by(&part, file, range.clone());
            let touches = histories.flat_map(|history| history.touches().skip(1)).map(|(touch, _)| touch);
            let mut spans: Vec<_> = touches
                .filter(|touch| is_asked_for(touch.step))
                .map(|touch| touch.text.or(touch.entry))
                .collect();
            let mut seen = foldhash::HashSet::default();
            spans.retain(|span| seen.insert(*span));
            steps.extend(spans.into_iter().filter_map(|span| locate_span(part.renderer, span)));
        }
        steps
    }

    /// The entries of kustomizations that lead to the real `path`, and the specs of the targets that read it.
    fn ways_to(&self, path: &Path) -> Vec<Location> {
        let mut ways: Vec<Location> =
            self.entries_leading_to(path).into_iter().map(|entry| entry.location).collect();
        for part in self.parts_reading(path) {
            let Some(spec) = &part.target.definition else { continue };
            let named = spec.get("path").or(spec.at(&["source", "path"])).unwrap_or(spec);
            ways.extend(locate_span(part.renderer, named.span));
        }
        ways
    }
}
