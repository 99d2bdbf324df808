//! From something that is named to where it is written.

use std::path::Path;

use krustomize_build::{History, referred_kind};
use krustomize_core::Id;

use super::cursor::Cursor;
use super::file::{File, locate_place, locate_span};
use super::includes::{entries_of, file_for};
use super::objects::{Seen, names};
use super::position::{Location, Position, sorted};
use super::session::Session;
use super::values::{fields_at, touched_by};
use crate::files::FileId;

/// How many objects are gone to. Each takes reading a file.
const MOST_OBJECTS: usize = 100;

type Finder = fn(&Session, &File, &Cursor) -> Vec<Location>;

impl Session {
    /// Where the variable, path, object or patched field at `position` is written.
    pub fn definitions(&self, file: FileId, position: Position) -> Vec<Location> {
        let Some(file) = self.file(file) else { return Vec::new() };
        let Some(cursor) = Cursor::at(&file, file.offset(position)) else { return Vec::new() };
        let finders: [Finder; 6] = [
            Self::variables_at,
            Self::files_named_at,
            Self::directories_named_at,
            |session, file, cursor| session.sources_of(&session.selected_at(file, cursor)),
            Self::objects_named_at,
            Self::patched_at,
        ];
        let mut answers = finders.into_iter().map(|find| find(self, &file, &cursor));
        sorted(answers.find(|locations| !locations.is_empty()).unwrap_or_default())
    }

    /// Where the `${variable}` at the cursor is set, for each Flux Kustomization that reads the file.
    fn variables_at(&self, file: &File, cursor: &Cursor) -> Vec<Location> {
        let Some(name) = variable_at(file, cursor.offset) else { return Vec::new() };
        let parts = self.parts_reading(&file.path).into_iter();
        parts
            .filter_map(|part| {
                locate_span(part.renderer, part.rendering.flux_unit(part.index)?.variable(name)?)
            })
            .collect()
    }

    /// The files that the path at the cursor in a kustomization leads to.
    pub(super) fn files_named_at(&self, file: &File, cursor: &Cursor) -> Vec<Location> {
        let Some((level, _)) = cursor.scalar(file).filter(|_| file.is_kustomization()) else {
            return Vec::new();
        };
        let start = file.position(level.value_start);
        let entries = entries_of(&self.scratch_renderer(), &file.path).into_iter();
        entries
            .filter(|entry| entry.location.range.start == start)
            .map(|entry| Location::start_of(entry.file))
            .collect()
    }

    /// What the `path` of a Flux Kustomization or an Application leads to.
    fn directories_named_at(&self, file: &File, cursor: &Cursor) -> Vec<Location> {
        let is_path = matches!(cursor.keys()[..], ["spec", "path"] | [.., "source" | "sources", "path"]);
        let Some((_, written)) = cursor.scalar(file).filter(|_| is_path && cursor.host.is_none()) else {
            return Vec::new();
        };
        let parts = self.parts_defined_at(file, cursor);
        let all: Vec<&Path> =
            parts.iter().flat_map(|part| &part.target.directories).map(AsRef::as_ref).collect();
        // An Application may have several sources. A template's path names none of them as it is written.
        let named: Vec<&Path> =
            all.iter().copied().filter(|one| one.ends_with(written.trim_start_matches("./"))).collect();
        let directories = if named.is_empty() { all } else { named };
        directories.into_iter().flat_map(|directory| self.files_standing_for(directory)).collect()
    }

    /// The kustomization or chart in `directory`, or else its manifests.
    fn files_standing_for(&self, directory: &Path) -> Vec<Location> {
        let renderer = self.scratch_renderer();
        let loader = renderer.engine().loader();
        if let Some(file) =
            file_for(loader, directory).or_else(|| file_for(loader, &directory.join("Chart.yaml")))
        {
            return vec![Location::start_of(file)];
        }
        let manifests = loader.locate_argument(directory).and_then(|found| loader.manifests_below(found));
        manifests.unwrap_or_default().into_iter().map(|file| Location::start_of(file.path)).collect()
    }

    /// The objects that the name at the cursor refers to, in the clusters and overlays that have its object.
    fn objects_named_at(&self, file: &File, cursor: &Cursor) -> Vec<Location> {
        let Some((level, name)) = cursor.scalar(file) else { return Vec::new() };
        let (id, keys) = (cursor.id(), cursor.keys());
        let beside = |key| level.parent.text_at(&[key]);
        let kind = match keys[..] {
            ["metadata", "name"] | [] | [_] => return Vec::new(),
            [.., "name"] if beside("kind").is_some() => beside("kind"),
            [.., holder, last] => match referred_kind(&id, &keys) {
                None if last == "name" && holder.trim_end_matches('s').ends_with("Ref") => None,
                None => return Vec::new(),
                kind => kind,
            },
        };
        let is_meant = |had: &Id| had.name == name && kind.is_none_or(|kind| had.kind == kind);
        let mut meant = Vec::new();
        for part in self.parts_reading(&file.path) {
            let cluster = part.analysis.parts(part.root).flat_map(|other| other.histories());
            let named: Vec<&History> = cluster.filter(|history| names(history).any(is_meant)).collect();
            let own = touched_by(&part, file, cursor.statement(file)).next();
            let namespace = beside("namespace").or(own.map(|own| own.name().namespace.as_str()));
            let is_near =
                |history: &&History| names(history).any(|had| Some(had.namespace.as_str()) == namespace);
            let near: Vec<&History> = named.iter().copied().filter(is_near).collect();
            meant.extend(if near.is_empty() { named } else { near });
        }
        self.where_made(meant)
    }

    /// The field that the patch at the cursor overrides, or else its objects.
    fn patched_at(&self, file: &File, cursor: &Cursor) -> Vec<Location> {
        let patched = self.patched_by(file, cursor);
        let mut earlier = Vec::new();
        for seen in
            patched.iter().take(MOST_OBJECTS).filter(|seen| seen.part.analysis.keeps_places(&file.path))
        {
            for field in fields_at(seen.history, file, cursor) {
                let places = field.changes.iter().filter_map(|change| change.blame.place.as_ref());
                let is_own = |offset: usize| cursor.range.contains(&offset);
                let before = places.take_while(|place| !file.offset_of(place).is_some_and(is_own)).last();
                earlier.extend(before.and_then(|place| locate_place(self.workspace().renderer(), place)));
            }
        }
        if earlier.is_empty() { self.sources_of(&patched) } else { earlier }
    }

    fn sources_of(&self, objects: &[Seen]) -> Vec<Location> {
        self.where_made(objects.iter().map(|seen| seen.history))
    }

    fn where_made<'h>(&self, histories: impl IntoIterator<Item = &'h History>) -> Vec<Location> {
        let mut places: Vec<_> =
            histories.into_iter().filter_map(|history| history.source().place.as_ref()).collect();
        places.sort_by_key(|place| (&place.path, place.line));
        places.dedup();
        places
            .into_iter()
            .take(MOST_OBJECTS)
            .filter_map(|place| locate_place(self.workspace().renderer(), place))
            .collect()
    }
}

/// The name in the `${...}` that `offset` is in.
fn variable_at(file: &File, offset: usize) -> Option<&str> {
    let line = file.source.line_at(offset);
    let (text, at) = (&file.text()[line.clone()], offset - line.start);
    let (start, _) = text.match_indices("${").take_while(|(start, _)| *start <= at).last()?;
    let inside = &text[start + 2..];
    let name = inside.split(|c: char| !c.is_ascii_alphanumeric() && c != '_').next()?;
    (at <= start + 2 + inside.find('}')?).then_some(name)
}
