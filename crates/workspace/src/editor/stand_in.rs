//! Text that takes the place of a broken file, so that the rest of a root can still be rendered.

use std::collections::{BTreeMap, BTreeSet};
use std::ops::Range;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use krustomize_core::Diagnostic;
use krustomize_yaml::{Dialect, Ranges, sections};

use super::cursor::Cursor;
use super::file::{File, locate};
use super::position::Location;
use crate::renderer::Renderer;

pub(super) type Texts = BTreeMap<PathBuf, Arc<[u8]>>;

/// The texts that stand in, by real path.
#[derive(Default)]
pub(super) struct StandIns {
    pub(super) texts: Texts,
    /// The files that have an earlier text, in which every place may be another.
    rewound: BTreeSet<PathBuf>,
    /// Whether something has been blanked out, so that the objects are not those that anybody meant.
    pub(super) has_gaps: bool,
}

impl StandIns {
    /// Whether a place in the file at `path` is the same in its stand-in.
    pub(super) fn keeps_places(&self, path: &Path) -> bool {
        !self.rewound.contains(path)
    }

    /// Takes out what has caused `errors` in the files of `renderer`, and says whether that has changed anything.
    ///
    /// A file goes back to its `last_good` text if it has one. Otherwise the part that is in error is blanked out.
    pub(super) fn avoid(&mut self, errors: &[Diagnostic], renderer: &Renderer, last_good: &Texts) -> bool {
        let mut blamed: BTreeMap<PathBuf, Vec<Location>> = BTreeMap::new();
        for location in errors.iter().filter_map(|error| cause(renderer, error)) {
            blamed.entry(location.path.clone()).or_default().push(location);
        }
        let mut has_changed = false;
        for (path, locations) in blamed {
            let Some(file) = File::read(renderer, &path) else { continue };
            let is_other = |good: &&Arc<[u8]>| {
                krustomize_yaml::decode(&good[..]).is_ok_and(|good| good.text != file.text())
            };
            let text = match last_good.get(&path).filter(is_other) {
                Some(good) if self.rewound.insert(path.clone()) => Arc::clone(good),
                _ => {
                    self.has_gaps = true;
                    blanked(&file, &locations).into_bytes().into()
                }
            };
            has_changed |= *text != *file.text().as_bytes();
            self.texts.insert(path, text);
        }
        has_changed
    }
}

/// The place of `diagnostic`, or if that is in no file the nearest entry that has led to it.
pub(super) fn cause(renderer: &Renderer, diagnostic: &Diagnostic) -> Option<Location> {
    let mut locations = diagnostic.location().into_iter().chain(diagnostic.chain_locations());
    locations.find_map(|location| locate(renderer, &location))
}

/// The text of `file` with spaces over each part that holds one of `errors`. All else keeps its offset.
fn blanked(file: &File, errors: &[Location]) -> String {
    let mut bytes = file.text().as_bytes().to_vec();
    for error in errors {
        let offset = file.offset(error.range.start);
        let part = if file.is_kustomization() { entry_at(file, offset) } else { document_at(file, offset) };
        bytes[part].iter_mut().filter(|byte| **byte != b'\n').for_each(|byte| *byte = b' ');
    }
    let mut text = String::from_utf8_lossy(&bytes).into_owned();
    // A kustomization that says nothing is an error of its own.
    let says_nothing = || {
        let rest = file.with_text(text.clone());
        rest.documents().iter().all(|(_, document)| krustomize_kustomization::is_empty(document))
    };
    if file.is_kustomization() && says_nothing() {
        text.push_str("\ncrds: []\n");
    }
    text
}

fn document_at(file: &File, offset: usize) -> Range<usize> {
    let mut ranges = sections(&file.source).into_iter().map(|section| section.range());
    ranges.rfind(|range| range.start <= offset).unwrap_or(0..file.text().len())
}

/// The item of one of a kustomization's lists, or else its field, or if it does not parse the line.
fn entry_at(file: &File, offset: usize) -> Range<usize> {
    let parses = sections(&file.source).iter().all(|section| section.read(Dialect::Lenient).is_ok());
    let cursor = Cursor::at(file, offset).filter(|_| parses);
    let level = match cursor.as_ref().map(|cursor| &cursor.outer().levels[..]) {
        Some([_, item, ..]) if item.key.is_none() => item,
        Some([field, ..]) => field,
        _ => return file.source.line_at(offset),
    };
    if !level.parent.is_flow() {
        // The next item's dash comes before its start.
        let start_of_line = |offset| file.source.line_at(offset).start;
        let end = if level.range.end == file.text().len() {
            level.range.end
        } else {
            start_of_line(level.range.end)
        };
        return start_of_line(level.range.start)..end.max(level.range.start);
    }
    let end = Ranges::of(&file.source).node(&level.value).map_or(level.range.start, |range| range.end);
    let rest = &file.text()[end..];
    let comma = rest.trim_start().strip_prefix(',').map_or(0, |after| rest.len() - after.len());
    level.range.start..end + comma
}
