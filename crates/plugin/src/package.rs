//! The files that `fn run` works on, and how functions' results go back into them.

use std::ops::Range;
use std::path::{Component, Path};
use std::sync::Arc;

use krustomize_build::{Keep, is_transient, retrace};
use krustomize_core::path::join;
use krustomize_core::{Diagnostic, Result};
use krustomize_yaml::{Dialect, Node, Source, Sources, read, reprint, sections, to_json_pretty};

use crate::comments::with_new_comments;
use crate::resource_list::annotate;

/// The annotations that say where an item belongs, each in its two spellings.
const PATH: [&str; 2] = ["config.kubernetes.io/path", "internal.config.kubernetes.io/path"];
const INDEX: [&str; 2] = ["config.kubernetes.io/index", "internal.config.kubernetes.io/index"];
const ID: [&str; 2] = ["config.k8s.io/id", "internal.config.kubernetes.io/id"];

/// A file, cut into its documents.
pub(crate) struct File {
    /// From the package's directory, with `/`. It is empty for stdin.
    pub(crate) path: String,
    source: Arc<Source>,
    documents: Vec<Document>,
}

struct Document {
    /// The separator before it, then its own text.
    ranges: [Range<usize>; 2],
    /// Nothing if it holds only comments, or is no map.
    item: Option<Item>,
}

/// An object on its way through the functions.
#[derive(Clone)]
pub(crate) struct Item {
    pub(crate) node: Node,
    pub(crate) path: String,
    /// Which of its file's documents it is, unless it is new there.
    index: Option<usize>,
    /// The text of that document alone, which has its comments.
    source: Arc<Source>,
}

impl File {
    /// Reads a file. Its objects come back too, with their places in the whole of it.
    pub(crate) fn read(path: String, source: Arc<Source>, sources: &Sources) -> Result<(Self, Vec<Node>)> {
        let (mut documents, mut objects, mut end) = (Vec::new(), Vec::new(), 0);
        for section in sections(&source) {
            let range = section.range();
            let found = section.read(Dialect::Resource)?.documents;
            let mut item = None;
            if let [object] = &found[..]
                && object.as_map().is_some()
            {
                let source =
                    sources.add(source.name(), source.text()[range.clone()].trim_start_matches('\n'));
                let node = read(&source, Dialect::Resource)?.documents.into_iter().next();
                item = node.map(|node| Item { node, path: path.clone(), index: Some(objects.len()), source });
                objects.push(object.clone());
            }
            documents.push(Document { ranges: [end..range.start, range.clone()], item });
            end = range.end;
        }
        Ok((Self { path, source, documents }, objects))
    }

    pub(crate) fn items(&self) -> impl Iterator<Item = &Item> {
        self.documents.iter().filter_map(|document| document.item.as_ref())
    }

    /// The file's text once it holds `items`, or nothing if that is no change. Unchanged documents keep their bytes.
    pub(crate) fn rewritten(&self, mut items: Vec<&Item>) -> Option<String> {
        let (text, mut out, mut changed) = (self.source.text(), String::new(), false);
        for Document { ranges: [separator, own], item } in &self.documents {
            let body = &text[own.clone()];
            let new = match item {
                None => None,
                Some(old) => {
                    let Some(at) = items.iter().position(|item| item.index == old.index) else {
                        changed = true;
                        continue;
                    };
                    Some(items.remove(at))
                        .filter(|new| new.node != old.node || !Arc::ptr_eq(&new.source, &old.source))
                }
            };
            changed |= new.is_some();
            if !out.is_empty() || separator.start == 0 {
                out += &text[separator.clone()];
            }
            match new {
                Some(new) if out.is_empty() => out = new.text(),
                Some(new) => out = format!("{out}\n{}", new.text()),
                None if out.is_empty() && separator.start > 0 => out += body.trim_start_matches('\n'),
                None => out += body,
            }
        }
        (changed || !items.is_empty()).then(|| append(out, items))
    }
}

/// `text` with a document for each of `items` after it.
pub(crate) fn append<'i>(mut text: String, items: impl IntoIterator<Item = &'i Item>) -> String {
    for item in items {
        if !text.is_empty() {
            text += if text.ends_with('\n') { "---\n" } else { "\n---\n" };
        }
        text += &item.text();
    }
    text
}

impl Item {
    fn text(&self) -> String {
        if self.path.ends_with(".json") {
            to_json_pretty(&self.node) + "\n"
        } else {
            reprint(&self.node, &self.source)
        }
    }

    /// Its YAML, with its path. As the item `id` of a function's input, it has its numbers too.
    pub(crate) fn annotated(&self, id: Option<usize>) -> String {
        let mut node = self.node.clone();
        let path = Some(self.path.clone()).filter(|path| !path.is_empty());
        let numbers =
            [id.and(self.index), id.map(|at| at + 1)].map(|number| number.map(|number| number.to_string()));
        for (keys, value) in [PATH, INDEX, ID].into_iter().zip([path].into_iter().chain(numbers)) {
            let Some(value) = value else { continue };
            for key in keys {
                annotate(&mut node, key, value.as_str());
            }
        }
        reprint(&node, &self.source)
    }

    /// Takes in an object of the `output` that a function made of `sent`. A new one gets a file in `directory`.
    pub(crate) fn returned(
        mut node: Node,
        sent: &[Self],
        directory: &str,
        output: &Source,
        sources: &Sources,
    ) -> Result<Self> {
        let values = |keys: [&'static str; 2]| {
            keys.into_iter().filter_map(|key| node.text_at(&["metadata", "annotations", key]))
        };
        let by_id = values(ID).find_map(|id| sent.get(id.parse::<usize>().ok()?.checked_sub(1)?));
        let is_same = |old: &&Self| {
            [&["kind"][..], &["metadata", "name"], &["metadata", "namespace"]]
                .iter()
                .all(|keys| old.node.at(keys) == node.at(keys))
        };
        let old = by_id.or_else(|| sent.iter().find(is_same));
        let moved = values(PATH).find(|path| old.is_none_or(|old| old.path != *path)).map(str::to_owned);
        let index = old.filter(|_| moved.is_none()).and_then(|old| old.index);
        let path =
            moved.or(old.map(|old| old.path.clone())).unwrap_or_else(|| default_path(&node, directory));
        if !Path::new(&path).components().all(|part| matches!(part, Component::Normal(_) | Component::CurDir))
        {
            return Err(Diagnostic::error(node.span, format!("`{path}` is outside the directory")));
        }
        let path = join(Path::new(""), path.as_ref()).to_string_lossy().replace('\\', "/");
        let known = old.map(|old| (&old.node, &*old.source));
        if let Some((mut node, source)) = with_new_comments(&node, output, known, sources) {
            strip(&mut node, old.map(|old| &old.node));
            return Ok(Self { node, path, index, source });
        }
        strip(&mut node, old.map(|old| &old.node));
        Ok(match old {
            Some(old) => Self {
                node: retrace(&node, &old.node, Keep::Text),
                path,
                index,
                source: Arc::clone(&old.source),
            },
            None => Self { node, path, index, source: sources.add("", "") },
        })
    }
}

fn default_path(object: &Node, directory: &str) -> String {
    let text = |keys: &[&str]| object.text_at(keys).unwrap_or_default();
    let name = format!("{}_{}.yaml", text(&["kind"]).to_lowercase(), text(&["metadata", "name"]));
    let parts = [directory, text(&["metadata", "namespace"]), &name];
    parts.into_iter().filter(|part| !part.is_empty()).collect::<Vec<_>>().join("/")
}

/// Removes the annotations that were added for the function, and the maps that were made for them.
fn strip(object: &mut Node, old: Option<&Node>) {
    let own = |key: &str| old?.at(&["metadata", "annotations", key]);
    let annotations = object.get_mut("metadata").and_then(|metadata| metadata.get_mut("annotations"));
    if let Some(annotations) = annotations.and_then(Node::as_map_mut) {
        annotations.retain(|entry| !is_transient(&entry.key) || own(&entry.key).is_some());
    }
    for (parent, key) in [(&["metadata"][..], "annotations"), (&[], "metadata")] {
        let before =
            old.and_then(|old| old.at(parent)?.as_map()?.get(key)).filter(|was| was.is_null_or_empty());
        if object.at(parent).and_then(|map| map.get(key)).is_some_and(Node::is_null_or_empty)
            && let Some(map) = object.make_map(parent, object.span)
        {
            match before {
                Some(before) => map.insert(key, before.clone()),
                None => drop(map.remove(key)),
            }
        }
    }
}
