//! Matching the members of a written collection with those that it should have.
//!
//! A node keeps its span when it is changed or moved, and a new node has none. So spans say which
//! text belongs to which node.

use std::collections::{HashMap, HashSet, VecDeque};

use krustomize_yaml::{Node, Span};

use super::layout::Member;

/// One member of the changed collection.
#[derive(Clone, Copy)]
pub(super) enum Step<'a> {
    /// The written member at this index, whose value goes from `old` to `new`.
    Keep {
        at: usize,
        old: &'a Node,
        new: &'a Node,
        renamed: Option<&'a str>,
    },
    /// A written member that the tree does not show: `<<`, or a key that is repeated later.
    Hidden {
        at: usize,
    },
    Add {
        key: Option<&'a str>,
        value: &'a Node,
    },
}

impl Step<'_> {
    pub(super) fn written(self) -> Option<usize> {
        match self {
            Self::Keep { at, .. } | Self::Hidden { at } => Some(at),
            Self::Add { .. } => None,
        }
    }
}

/// The offset of a span that lies in the text.
pub(super) fn offset_of(span: Span) -> Option<usize> {
    (span != Span::NONE).then(|| span.offset())
}

/// The node that `member`, the one at index `at` of `parent`, was read as.
pub(super) fn node_of<'a>(parent: &'a Node, at: usize, member: &Member) -> Option<&'a Node> {
    let Some(key) = &member.key else { return parent.items().get(at) };
    parent.entries().iter().find(|entry| offset_of(entry.span) == Some(key.start)).map(|entry| &entry.value)
}

pub(super) fn list<'a>(old: &'a [Node], new: &'a [Node]) -> Vec<Step<'a>> {
    // An alias has the span of its anchor, so one span may stand for several items.
    let mut unused: HashMap<_, VecDeque<_>> = HashMap::new();
    for (at, item) in old.iter().enumerate() {
        unused.entry(offset_of(item.span)).or_default().push_back((at, item));
    }
    let step = |new: &'a Node| match unused.get_mut(&offset_of(new.span)).and_then(VecDeque::pop_front) {
        Some((at, old)) => Step::Keep { at, old, new, renamed: None },
        None => Step::Add { key: None, value: new },
    };
    new.iter().map(step).collect()
}

/// Written keys keep their order, and a new key follows the one before it in `new`.
///
/// `<<` stays as long as what it brings in is still wanted; otherwise its keys are written out.
pub(super) fn map<'a>(
    text: &str,
    members: &[Member],
    (old, new): (&'a Node, &'a Node),
    is_stale: impl Fn(&Member) -> bool,
) -> Vec<Step<'a>> {
    let keys: HashSet<&str> = new.entries().iter().map(|entry| entry.key.as_str()).collect();
    let has = |key: &str| keys.contains(key);
    let by_offset = |map: &'a Node| -> HashMap<_, _> {
        map.entries().iter().rev().map(|entry| (offset_of(entry.span), entry)).collect()
    };
    let (before, after) = (by_offset(old), by_offset(new));
    let loses_keys = old.entries().iter().any(|entry| !has(&entry.key));
    let mut steps = Vec::new();
    let mut step_of = HashMap::new();
    let mut merges = false;
    for (at, member) in members.iter().enumerate() {
        let Some(key) = &member.key else { continue };
        let name = text[key.clone()].trim_matches(['"', '\'']);
        if let Some(was) = before.get(&Some(key.start)).copied() {
            let Some(is) = after.get(&Some(key.start)).copied() else {
                continue;
            };
            let renamed = (is.key != was.key).then_some(is.key.as_str());
            step_of.insert(is.key.as_str(), steps.len());
            steps.push(vec![Step::Keep { at, old: &was.value, new: &is.value, renamed }]);
        } else if name == "<<" && at == 0 && !loses_keys && !is_stale(member) {
            merges = true;
            steps.push(vec![Step::Hidden { at }]);
        } else if has(name) && !is_stale(member) {
            steps.push(vec![Step::Hidden { at }]);
        }
    }
    let mut front = Vec::new();
    let mut after = merges.then_some(0);
    for entry in new.entries() {
        let inherited = merges && old.as_map().and_then(|old| old.get(&entry.key)) == Some(&entry.value);
        if let Some(&step) = step_of.get(entry.key.as_str()) {
            after = after.max(Some(step));
        } else if !inherited {
            let run = after.map_or(&mut front, |step| &mut steps[step]);
            run.push(Step::Add { key: Some(&entry.key), value: &entry.value });
        }
    }
    front.into_iter().chain(steps.into_iter().flatten()).collect()
}
