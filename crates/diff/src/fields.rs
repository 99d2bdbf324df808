//! Compares two versions of one object, field by field.

use std::collections::BTreeMap;
use std::fmt::Write;

use foldhash::{HashMap, HashSet};
use krustomize_formats::Storage;
use krustomize_yaml::{Entry, Map, Node, Span, Value, to_json};

use crate::align::align;
use crate::files;
use crate::identity::{Renames, stem};

/// The fields that tell a list's items apart. The first that every item has, with a value of its own, is
/// the key. This serves custom resources too, whose schemas are seldom at hand.
const KEYS: [&str; 14] = [
    "mountPath",
    "devicePath",
    "name",
    "containerPort",
    "port",
    "alert",
    "record",
    "host",
    "path",
    "key",
    "topologyKey",
    "ip",
    "id",
    "type",
];

/// The lists that say what a rule is about, though they are no key.
const SUBJECTS: [&str; 3] = ["resources", "nonResourceURLs", "hosts"];

#[derive(Debug)]
pub(crate) struct FieldDiff {
    /// Such as `spec.containers[name=app].args[2]`.
    pub(crate) path: String,
    pub(crate) old: Option<Node>,
    pub(crate) new: Option<Node>,
    /// The field is a list whose items changed places, and `old` and `new` are their keys.
    pub(crate) reordered: bool,
    /// What the item that it lies in is about, where the path has only its index.
    pub(crate) subject: Option<String>,
}

impl FieldDiff {
    /// Its old and new text, if it is a scalar on both sides.
    pub(crate) fn texts(&self) -> Option<(&str, &str)> {
        Some((self.old.as_ref()?.text()?.as_str(), self.new.as_ref()?.text()?.as_str()))
    }
}

#[derive(Default)]
pub(crate) struct Found {
    pub(crate) fields: Vec<FieldDiff>,
    /// The renamed objects whose new names it took, and whether it did so in `spec.template`.
    pub(crate) followed: BTreeMap<usize, bool>,
    /// The paths at which it took them.
    pub(crate) followed_at: Vec<String>,
}

/// Whether the two have one meaning, whatever their spelling and the order of their keys.
pub(crate) fn same(old: &Node, new: &Node) -> bool {
    match (&old.value, &new.value) {
        _ if old.shares(new) => true,
        (Value::Scalar(old), Value::Scalar(new)) => old.same_value(new),
        (Value::List(old), Value::List(new)) => {
            old.len() == new.len() && old.iter().zip(new.iter()).all(|(old, new)| same(old, new))
        }
        (Value::Map(old), Value::Map(new)) if old.len() == new.len() => {
            let places = new.positions(old.iter().map(|entry| entry.key.as_str()));
            old.iter().zip(places).all(|(old, at)| at.is_some_and(|at| same(&old.value, &new[at].value)))
        }
        _ => false,
    }
}

pub(crate) fn compare(old: &Node, new: &Node, namespace: &str, renames: &Renames) -> Found {
    let mut walk = Walk { object: new, renames, namespace, path: String::new(), found: Found::default() };
    walk.values(old, new);
    walk.found
}

struct Walk<'a> {
    object: &'a Node,
    renames: &'a Renames,
    namespace: &'a str,
    path: String,
    found: Found,
}

impl Walk<'_> {
    fn printed_path(&self) -> String {
        self.path.strip_prefix('.').unwrap_or(&self.path).to_owned()
    }

    fn record(&mut self, old: Option<&Node>, new: Option<&Node>, reordered: bool) {
        let path = self.printed_path();
        self.found.fields.push(FieldDiff {
            path,
            old: old.cloned(),
            new: new.cloned(),
            reordered,
            subject: None,
        });
    }

    fn step(&mut self, step: std::fmt::Arguments, old: Option<&Node>, new: Option<&Node>) {
        let length = self.path.len();
        // Writing to a string cannot fail.
        let _ = self.path.write_fmt(step);
        match (old, new) {
            (Some(old), Some(new)) => self.values(old, new),
            _ => self.record(old, new, false),
        }
        self.path.truncate(length);
    }

    fn values(&mut self, old: &Node, new: &Node) {
        match (&old.value, &new.value) {
            _ if same(old, new) => {}
            (Value::Map(old), Value::Map(new)) => self.maps(old, new),
            (Value::List(old), Value::List(new)) => {
                match KEYS.iter().find_map(|key| Some((key, keys(old, key)?, keys(new, key)?))) {
                    Some((key, old, new)) => self.keyed(key, &old, &new),
                    None => self.aligned(old, new),
                }
            }
            _ => {
                let texts = old.text().zip(new.text());
                match texts.and_then(|(old, new)| self.renames.explaining(old, new, self.namespace)) {
                    Some(renamed) => {
                        *self.found.followed.entry(renamed).or_default() |=
                            self.path.starts_with(".spec.template.");
                        self.found.followed_at.push(self.printed_path());
                    }
                    None if self.path == ".metadata.name" => {}
                    None => self.record(Some(old), Some(new), false),
                }
            }
        }
    }

    fn maps(&mut self, old: &Map, new: &Map) {
        let mut both: BTreeMap<&str, [Option<&Node>; 2]> = BTreeMap::new();
        for (side, map) in [old, new].into_iter().enumerate() {
            for Entry { key, value, .. } in map.iter() {
                both.entry(key).or_default()[side] = Some(value);
            }
        }
        let storage = self.path.strip_prefix('.').and_then(|field| Storage::of(self.object, field));
        for (key, [old, new]) in both {
            let changed = storage.zip(old.zip(new)).filter(|(_, (old, new))| !same(old, new));
            let trees = changed.and_then(|(storage, values)| files::trees(key, storage, values.into()));
            let [old, new] = trees.as_ref().map_or([old, new], |trees| trees.each_ref().map(Some));
            if key.is_empty() || key.contains(['.', '[', ']', ' ']) {
                self.step(format_args!("[{key}]"), old, new);
            } else {
                self.step(format_args!(".{key}"), old, new);
            }
        }
    }

    fn keyed(&mut self, field: &str, old: &[Keyed], new: &[Keyed]) {
        let (was, is): (HashMap<_, _>, HashMap<_, _>) =
            (old.iter().copied().collect(), new.iter().copied().collect());
        let gone = old.iter().filter(|(key, _)| !is.contains_key(key));
        for &(key, item) in gone.chain(new) {
            let name = item.text_at(&[field]).unwrap_or(key);
            self.step(format_args!("[{field}={name}]"), was.get(key).copied(), is.get(key).copied());
        }
        // Order decides which init container runs first, and what a variable's `$(OTHER)` means.
        let kept = |items: &[Keyed]| {
            let kept = items.iter().filter(|(key, _)| was.contains_key(key) && is.contains_key(key));
            Node::list(kept.map(|&(key, _)| Node::string(key, Span::NONE)), Span::NONE)
        };
        let (before, after) = (kept(old), kept(new));
        if !same(&before, &after) {
            self.record(Some(&before), Some(&after), true);
        }
    }

    /// Pairs the items that are alike, and between those the ones that took each other's places.
    fn aligned(&mut self, old: &[Node], new: &[Node]) {
        let (before, after) = (fingerprints(old), fingerprints(new));
        for op in align(&before, &after) {
            let (mut was, mut is) = (op.old_range(), op.new_range());
            loop {
                let (from, to) = (was.next(), is.next());
                let Some(at) = to.or(from) else { break };
                let (old, new, start) =
                    (from.map(|at| &old[at]), to.map(|at| &new[at]), self.found.fields.len());
                self.step(format_args!("[{at}]"), old, new);
                for field in self.found.fields[start..].iter_mut().filter(|field| field.subject.is_none()) {
                    field.subject = old.and(new).and_then(subject);
                }
            }
        }
    }
}

fn subject(item: &Node) -> Option<String> {
    SUBJECTS.iter().find_map(|field| {
        let names: Vec<&str> =
            item.get(field)?.items().iter().filter_map(|name| Some(name.text()?.as_str())).collect();
        let more = if names.len() > 3 { ", …" } else { "" };
        (!names.is_empty()).then(|| format!("{field}: {}{more}", names[..names.len().min(3)].join(", ")))
    })
}

type Keyed<'n> = (&'n str, &'n Node);

/// Each item with its value of `field`, if that tells them all apart. A hash is no part of a key.
fn keys<'n>(items: &'n [Node], field: &str) -> Option<Vec<Keyed<'n>>> {
    let mut seen = HashSet::default();
    items
        .iter()
        .map(|item| Some((item.text_at(&[field]).map(stem).filter(|&key| seen.insert(key))?, item)))
        .collect()
}

/// A text for each item that is the same if the items are, hashes apart.
fn fingerprints(items: &[Node]) -> Vec<String> {
    let fingerprint = |item: &Node| {
        let mut item = item.clone();
        item.rewrite_scalars(&mut |scalar, span| {
            Some(stem(&scalar.text))
                .filter(|stem| stem.len() < scalar.text.len())
                .map(|stem| Node::string(stem, span))
        });
        to_json(&item)
    };
    items.iter().map(fingerprint).collect()
}
