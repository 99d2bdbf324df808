//! "Override this in an overlay": the smallest patch that takes over one value.

use std::ops::Range;
use std::path::{Path, PathBuf};

use krustomize_build::{Blame, FileSystem, MASK, Secrets};
use krustomize_core::schema::Strategy;
use krustomize_core::{Diagnostic, Id, Result, Schema};
use krustomize_edit::{Editor, Patch};
use krustomize_formats::rewrite_kustomization;
use krustomize_yaml::{Node, Span, Text, to_yaml};

use super::cursor::Cursor;
use super::file::File;
use super::objects::Seen;
use super::position::{Edit, Position};
use super::session::Session;
use super::values::{fields_at, last_asked_for, touched_by};
use crate::files::FileId;
use crate::rendering::Rendering;

/// A new patch that sets a field to the value that it has, ready to be changed.
#[derive(Debug)]
#[non_exhaustive]
pub struct Override {
    /// The patch's file, which does not exist yet.
    pub path: PathBuf,
    /// Its text.
    pub text: String,
    /// The value in that.
    pub value: Range<Position>,
    /// The edit that lists it in the overlay.
    pub listing: Edit,
}

/// One step down to a field: a key, or an index and the item there.
enum Way<'n> {
    Key(&'n Text),
    Item(usize, &'n Node),
}

impl Session {
    /// The overlays that could override the value at `position`, each by the name of its directory.
    pub fn overlays(&self, file: FileId, position: Position) -> Vec<String> {
        let Some((file, _)) = self.overridable(file, position) else { return Vec::new() };
        let entries = self.entries_leading_to(&file.path);
        let is_included = |path: &Path| entries.iter().any(|entry| entry.file == path);
        let tops =
            entries.iter().filter(|entry| entry.file != file.path && !is_included(&entry.location.path));
        let engine = self.workspace().engine();
        let mut names: Vec<String> =
            tops.filter_map(|entry| Some(engine.display(entry.location.path.parent()?))).collect();
        names.sort();
        names.dedup();
        names
    }

    /// A scalar of an object or a merge patch. It must not name its object, and a secret is not to be copied.
    fn overridable(&self, file: FileId, position: Position) -> Option<(File, Cursor)> {
        let file = self.file(file)?;
        let cursor = Cursor::at(&file, file.offset(position))?;
        cursor.scalar(&file)?;
        let names_object =
            matches!(cursor.keys()[..], ["apiVersion" | "kind"] | ["metadata", "name" | "namespace"]);
        let is_object =
            cursor.document.get("metadata").is_some() && (cursor.host.is_some() || !file.is_kustomization());
        let may_show = file.sources.locate(file.source.span(cursor.offset))?.may_show();
        (is_object && !names_object && may_show).then_some((file, cursor))
    }

    /// The patch that takes over the value at `position` in `overlay`, which is one of the [`overlays`](Self::overlays).
    ///
    /// It is shown to leave the output as it is, and to have the last word on the value.
    pub fn override_in(&self, file: FileId, position: Position, overlay: &str) -> Result<Override> {
        let refusal = |problem: &str| {
            Diagnostic::unplaced(format!("this value cannot be overridden in `{overlay}`: {problem}"))
        };
        let renderer = self.scratch_renderer();
        let (file, cursor) =
            self.overridable(file, position).ok_or_else(|| refusal("it is no plain value of an object"))?;
        let loader = renderer.engine().loader();
        let (found, _) = loader.kustomization_file(&loader.locate_argument(overlay.as_ref())?)?;
        let kustomization =
            File::read(&renderer, &found.path).ok_or_else(|| refusal("its file cannot be read"))?;

        let (seen, value, blame) = self
            .field_in(&kustomization, &file, &cursor)
            .ok_or_else(|| refusal("the output there does not have it"))?;
        if value.has_secret() || value.text().is_some_and(|text| text == MASK) {
            return Err(refusal("it is secret there"));
        }
        let way = way_to(&cursor, seen.node).ok_or_else(|| refusal("an earlier patch has moved it"))?;
        let path = self.unused_name(kustomization.directory(), &Id::of(seen.node), &cursor);
        let mut last_error = None;
        for (text, mut entry) in candidates(&seen, &way, &value) {
            entry.path = path.file_name().unwrap_or_default().to_string_lossy().into_owned();
            let mut editor = Editor::open_in(self.workspace().files().clone(), kustomization.directory())?;
            editor.add_patch(&entry)?;
            let listed = editor.text()?;
            let texts = [(path.clone(), text.clone()), (kustomization.path.clone(), listed.clone())];
            match self.render_with(&kustomization.path, texts) {
                Ok(renderings) if has_last_word(&renderings, &renderer.engine().display(&path), &blame.1) => {
                    let patch = kustomization.with_text(text);
                    let value = patch.location(last_value(&patch)).range;
                    let text = patch.with_own_line_ends(patch.text());
                    return Ok(Override { path, text, value, listing: kustomization.edit_to(&listed) });
                }
                Ok(_) => {
                    let place =
                        blame.0.place.as_ref().map(|place| format!(" at {}:{}", place.path, place.line));
                    return Err(refusal(&format!(
                        "`{}`{} sets it after every patch",
                        blame.0.step.name(),
                        place.unwrap_or_default()
                    )));
                }
                Err(error) => last_error = Some(error),
            }
        }
        Err(refusal(last_error.as_ref().map_or("no patch can name it", Diagnostic::message)))
    }

    /// The object at `cursor` as the overlay `kustomization` gets it, the field's value there, and who has set that.
    fn field_in(
        &self,
        kustomization: &File,
        file: &File,
        cursor: &Cursor,
    ) -> Option<(Seen<'_>, Node, (Blame, String))> {
        self.parts_placing(kustomization).into_iter().find_map(|part| {
            touched_by(&part, file, cursor.statement(file)).find_map(|history| {
                let field =
                    fields_at(history, file, cursor).into_iter().find(|field| field.value.is_some())?;
                let last = last_asked_for(&field)?;
                let is_own = |span| kustomization.offset_in(part.renderer.engine().sources(), span).is_some();
                let value = Node::new(last.value.as_ref()?.as_scalar()?.clone(), Span::NONE);
                Some((Seen::new(part, history, is_own)?, value, (last.blame.clone(), field.path.clone())))
            })
        })
    }

    fn unused_name(&self, directory: &Path, id: &Id, cursor: &Cursor) -> PathBuf {
        let words =
            [id.name.as_str(), cursor.keys().last().copied().unwrap_or_default()].join("-").to_lowercase();
        let stem = words
            .split(|c: char| !c.is_ascii_alphanumeric())
            .filter(|word| !word.is_empty())
            .collect::<Vec<_>>()
            .join("-");
        let mut path = directory.join(format!("{stem}.yaml"));
        for number in 2.. {
            if self.workspace().files().kind(&path).is_err() {
                break;
            }
            path = directory.join(format!("{stem}-{number}.yaml"));
        }
        path
    }
}

/// The way of `cursor` in `object`, whose lists may have other items than the document's.
fn way_to<'n>(cursor: &'n Cursor, mut object: &'n Node) -> Option<Vec<Way<'n>>> {
    let mut way = Vec::new();
    for level in &cursor.levels {
        if let Some(key) = &level.key {
            object = object.get(key)?;
            way.push(Way::Key(key));
            continue;
        }
        let is_same = |item: &Node| match level.value.get("name") {
            Some(name) => item.get("name") == Some(name),
            None => *item == level.value,
        };
        let index = object.items().iter().position(is_same).unwrap_or(level.index);
        object = object.items().get(index)?;
        way.push(Way::Item(index, object));
    }
    Some(way)
}

/// The texts and entries that may do, the shortest first. An object that is included twice needs a later name.
fn candidates(seen: &Seen, way: &[Way], value: &Node) -> Vec<(String, Patch)> {
    let mut all = Vec::new();
    for id in seen.names() {
        all.extend(merge_patch(id, way, value).map(|text| (text, Patch::default())));
    }
    let segment = |step: &Way| match step {
        Way::Key(key) => format!("/{}", key.replace("~", "~0").replace("/", "~1")),
        Way::Item(index, _) => format!("/{index}"),
    };
    let pointer = text(&way.iter().map(segment).collect::<String>());
    let operation =
        Node::map([("op", text("replace")), ("path", pointer), ("value", value.clone())], Span::NONE);
    let operations = to_yaml(&Node::list([operation], Span::NONE));
    for id in seen.names() {
        let mut entry = Patch::default();
        (entry.kind, entry.name, entry.namespace) =
            (id.kind.to_string(), id.name.to_string(), id.namespace.to_string());
        all.push((operations.clone(), entry));
    }
    all
}

/// Nothing if a list on the way is one that kustomize would replace whole.
fn merge_patch(id: &Id, way: &[Way], value: &Node) -> Option<String> {
    let schema = Schema::kustomize();
    let (mut owner, mut keys): (_, &[Text]) = (schema.root(&id.api_version, &id.kind), &[]);
    let mut metadata = vec![("name", text(&id.name))];
    metadata.extend(id.namespace().map(|namespace| ("namespace", text(namespace))));
    let identity = [
        ("apiVersion", text(&id.api_version)),
        ("kind", text(&id.kind)),
        ("metadata", Node::map(metadata, Span::NONE)),
    ];
    let mut patch = Node::map(identity, Span::NONE);
    let mut place = &mut patch;
    for step in way {
        place = match step {
            Way::Key(key) => {
                let field = schema.field(owner, key);
                (owner, keys) =
                    (field.child, if field.strategy == Strategy::Merge { &field.keys[..] } else { &[] });
                place.as_map_mut()?.get_or_insert_with(key, || Node::map([], Span::NONE))
            }
            Way::Item(_, item) => {
                let named = keys.iter().filter_map(|key| {
                    Some((key.as_str(), Node::new(item.get(key)?.as_scalar()?.clone(), Span::NONE)))
                });
                let named = Some(Node::map(named, Span::NONE)).filter(|named| !named.entries().is_empty())?;
                *place = Node::list([named], Span::NONE);
                place.as_list_mut()?.items_mut().first_mut()?
            }
        };
    }
    // To change the key of an item would be to add another.
    place.as_map()?;
    *place = value.clone();
    rewrite_kustomization("", &patch)
}

fn text(text: &str) -> Node {
    Node::string(text, Span::NONE)
}

/// Whether the file called `name` is the last to set the field at `path` of some object.
fn has_last_word(renderings: &[Rendering], name: &str, path: &str) -> bool {
    let is_own = |blame: &Blame| blame.place.as_ref().is_some_and(|place| place.path == name);
    let histories =
        renderings.iter().flat_map(|one| (0..one.targets().len()).flat_map(|index| one.histories_of(index)));
    histories.filter(|history| history.is_touched_from(name)).any(|history| {
        let fields = history.explain(Secrets::Mask).fields_where(|blame, _| is_own(blame));
        fields
            .iter()
            .any(|field| field.path == path && last_asked_for(field).is_some_and(|last| is_own(&last.blame)))
    })
}

/// The bounds of the last scalar of `patch`, which is the value that it sets.
fn last_value(patch: &File) -> Range<usize> {
    let mut node = patch.documents().first().map(|(_, document)| document);
    while let Some(child) = node.and_then(|node| node.children().last()) {
        node = Some(child);
    }
    patch.token(node.map_or(0, |node| patch.start(node.span)))
}
