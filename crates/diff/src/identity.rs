//! Which object on one side is which on the other.

use std::collections::VecDeque;

use foldhash::HashMap;
use krustomize_core::{Id, split_api_version};
use krustomize_yaml::{Node, Text};

/// The characters of the hash that ends a generated object's name, and how many it has.
const HASH_DIGITS: &str = "2456789bcdfghkmt";
const HASH_LENGTH: usize = 10;

/// What a cluster knows an object by. Its version is only a way to look at it.
#[derive(PartialEq, Eq, Hash)]
pub(crate) struct Key<'n> {
    group: &'n str,
    kind: &'n str,
    namespace: &'n str,
    name: &'n str,
}

impl<'n> Key<'n> {
    pub(crate) fn of(object: &'n Node) -> Self {
        let text = |keys| object.text_at(keys).unwrap_or_default();
        Self {
            group: split_api_version(text(&["apiVersion"])).0,
            kind: text(&["kind"]),
            namespace: text(&["metadata", "namespace"]),
            name: object.text_at(&["metadata", "name"]).unwrap_or(text(&["metadata", "generateName"])),
        }
    }

    pub(crate) fn without_hash(self) -> Self {
        Self { name: unhashed(self.kind, self.name), ..self }
    }
}

/// An object's name without its hash. Other kinds get none, so what looks like one is a part of the name.
pub(crate) fn unhashed<'n>(kind: &str, name: &'n str) -> &'n str {
    if matches!(kind, "ConfigMap" | "Secret") { stem(name) } else { name }
}

/// `name` without its hash, if it has one.
pub(crate) fn stem(name: &str) -> &str {
    let is_hash = |end: &str| end.len() == HASH_LENGTH && end.chars().all(|c| HASH_DIGITS.contains(c));
    name.rsplit_once('-').filter(|(_, end)| is_hash(end)).map_or(name, |(stem, _)| stem)
}

/// Each new object with its old self, if it had one, and then the old objects that are gone.
pub(crate) fn pair<'n>(
    old: &'n [Node],
    new: &'n [Node],
    across_namespaces: bool,
) -> Vec<(Option<&'n Node>, Option<&'n Node>)> {
    let mut left: Vec<Option<&Node>> = old.iter().map(Some).collect();
    let mut pairs: Vec<(Option<&Node>, &Node)> = new.iter().map(|new| (None, new)).collect();
    let mut pair_by = |key: fn(&'n Node) -> Key<'n>| {
        let mut waiting: HashMap<Key, VecDeque<usize>> = HashMap::default();
        for (at, old) in left.iter().enumerate().filter_map(|(at, old)| Some((at, (*old)?))) {
            waiting.entry(key(old)).or_default().push_back(at);
        }
        for (old, new) in pairs.iter_mut().filter(|(old, _)| old.is_none()) {
            *old = waiting.get_mut(&key(new)).and_then(VecDeque::pop_front).and_then(|at| left[at].take());
        }
    };
    pair_by(Key::of);
    pair_by(|object| Key::of(object).without_hash());
    if across_namespaces {
        pair_by(|object| Key { namespace: "", ..Key::of(object).without_hash() });
    }
    let gone = left.into_iter().flatten().map(|old| (Some(old), None));
    pairs.into_iter().map(|(old, new)| (old, Some(new))).chain(gone).collect()
}

/// The objects whose hash changed, each under a number of the caller's.
#[derive(Default)]
pub(crate) struct Renames {
    /// By old name, then by new name.
    by_name: HashMap<Text, HashMap<Text, Namesakes>>,
}

/// The objects that have one old name and one new name.
struct Namesakes {
    first: usize,
    by_namespace: HashMap<Text, usize>,
}

impl Renames {
    pub(crate) fn add(&mut self, old_name: &str, new: &Id, number: usize) {
        let renamed = self.by_name.entry(old_name.into()).or_default().entry(new.name.clone());
        let namesakes = renamed.or_insert(Namesakes { first: number, by_namespace: HashMap::default() });
        namesakes.by_namespace.entry(new.namespace.clone()).or_insert(number);
    }

    /// The renamed object that accounts for the whole change from `old` to `new`, in an object of `namespace`.
    pub(crate) fn explaining(&self, old: &str, new: &str, namespace: &str) -> Option<usize> {
        // A name may stand in a longer text, as in `--config=shop/web-7tk5cg9h2b`.
        let words = old.split(|c: char| !c.is_alphanumeric() && c != '-' && c != '.');
        let fitting: Vec<&Namesakes> =
            words.filter_map(|word| self.by_name.get(word)?.get(replacement_of(word, old, new)?)).collect();
        let own = fitting.iter().find_map(|namesakes| namesakes.by_namespace.get(namespace));
        own.or(fitting.first().map(|namesakes| &namesakes.first)).copied()
    }
}

/// What `word` has to be replaced with to turn `old` into `new`, if anything does that.
fn replacement_of<'n>(word: &str, old: &str, new: &'n str) -> Option<&'n str> {
    let (start, count) = (old.find(word)?, old.matches(word).count());
    let length = (new.len() + count * word.len()).checked_sub(old.len())? / count;
    new.get(start..start + length).filter(|name| old.replace(word, name) == new)
}
