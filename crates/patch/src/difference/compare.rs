//! Marks the differences between a value and what kustomize has in its place.

use foldhash::{HashMap, HashSet};
use krustomize_core::Cause;
use krustomize_yaml::{Node, Span, Text, Value};

use super::{Differences, Theirs, as_written, item_name};

impl Differences {
    /// Marks each part of `ours` that is otherwise in `theirs`. The marks of `theirs` carry over.
    pub fn compare(&self, ours: &mut Node, theirs: &Node, cause: Cause) {
        if ours.shares(theirs) {
            return self.inherit(ours, theirs);
        }
        match (&ours.value, &theirs.value) {
            (Value::Scalar(_), Value::Scalar(_)) => *ours = self.compare_scalars(ours, theirs, cause),
            (Value::Map(_), Value::Map(_)) => self.compare_maps(ours, theirs, cause),
            (Value::List(_), Value::List(_)) => self.compare_lists(ours, theirs, cause),
            _ if self.is_absent(theirs) || theirs.is_null() => self.mark_absent(ours, cause),
            _ => self.mark(ours, cause, Theirs::Value(theirs.clone())),
        }
    }

    fn compare_scalars(&self, ours: &Node, theirs: &Node, mut cause: Cause) -> Node {
        let Some(scalar) = ours.as_scalar() else { return ours.clone() };
        if ours == theirs {
            // Whatever differs here did so before.
            cause = self.cause(theirs).unwrap_or(cause);
        } else if ours.text() == theirs.text() {
            cause = as_written(ours.span);
        }
        let mut scalar = scalar.clone();
        scalar.link = theirs.as_scalar().and_then(|theirs| theirs.link).or(scalar.link);
        self.scalar(scalar, self.their_scalar(theirs), ours.span, cause)
    }

    fn compare_maps(&self, ours: &mut Node, theirs: &Node, cause: Cause) {
        let (Some(map), Some(their_map)) = (ours.as_map_mut(), theirs.as_map()) else { return };
        let places = their_map.positions(map.iter().map(|entry| entry.key.as_str()));
        let mut is_shared = vec![false; their_map.len()];
        map.flow = their_map.flow;
        for (entry, place) in map.entries_mut().iter_mut().zip(places) {
            match place {
                Some(at) => {
                    is_shared[at] = true;
                    self.compare(&mut entry.value, &their_map[at].value, cause);
                }
                None => self.mark_absent(&mut entry.value, cause),
            }
        }
        self.inherit(ours, theirs);
        for (entry, is_shared) in their_map.iter().zip(is_shared) {
            if !is_shared && !self.is_absent(&entry.value) {
                self.mark(ours, cause, Theirs::Field(entry.key.clone(), entry.value.clone()));
            }
        }
    }

    fn compare_lists(&self, ours: &mut Node, theirs: &Node, cause: Cause) {
        let (Some(list), Some(their_list)) = (ours.as_list_mut(), theirs.as_list()) else { return };
        let places = if **list == **their_list {
            (0..list.len()).map(Some).collect()
        } else {
            align(list, their_list)
        };
        let mut is_shared = vec![false; their_list.len()];
        list.flow = their_list.flow;
        for (item, place) in list.items_mut().iter_mut().zip(&places) {
            match *place {
                Some(at) => {
                    is_shared[at] = true;
                    self.compare(item, &their_list[at], cause);
                }
                None => self.mark_absent(item, cause),
            }
        }
        self.inherit(ours, theirs);
        let in_kustomize = their_list.iter().zip(is_shared).filter(|(item, _)| !self.is_absent(item));
        for (at, (item, is_shared)) in in_kustomize.enumerate() {
            if !is_shared {
                self.mark(ours, cause, Theirs::Item { at, item: item.clone() });
            }
        }
        if !places.iter().flatten().is_sorted() {
            let mut order: Vec<_> = places.iter().zip(ours.items()).filter(|(at, _)| at.is_some()).collect();
            order.sort_by_key(|(at, _)| **at);
            let names: Vec<Text> = order.into_iter().map(|(_, item)| item_name(item)).collect();
            // Names cannot give the order of namesakes.
            let are_distinct = names.iter().collect::<HashSet<_>>().len() == names.len();
            self.mark(
                ours,
                cause,
                if are_distinct { Theirs::Order(names) } else { Theirs::Value(theirs.clone()) },
            );
        }
    }

    /// A collection that kustomize keeps as it is goes on differing in the ways that it did.
    fn inherit(&self, ours: &mut Node, theirs: &Node) {
        if ours.marks().difference().is_none() {
            ours.marks_mut().set_difference(theirs.marks().difference());
        }
    }
}

/// For each of `ours`, its place among `theirs`: the item that it was made from, or else its namesake,
/// or else the scalar in its place.
fn align(ours: &[Node], theirs: &[Node]) -> Vec<Option<usize>> {
    fn spans(item: &Node) -> impl Iterator<Item = Span> {
        item.children().map(|child| child.span).chain([item.span]).filter(|&span| span != Span::NONE)
    }
    let mut by_span: HashMap<Span, Vec<usize>> = HashMap::default();
    for (at, item) in theirs.iter().enumerate().rev() {
        for span in spans(item) {
            by_span.entry(span).or_default().push(at);
        }
    }
    let mut is_free = vec![true; theirs.len()];
    let mut take = |places: &mut Vec<usize>| {
        std::iter::from_fn(|| places.pop()).find(|&at| std::mem::take(&mut is_free[at]))
    };
    let mut places: Vec<Option<usize>> =
        ours.iter().map(|item| spans(item).find_map(|span| take(by_span.get_mut(&span)?))).collect();
    if places.contains(&None) {
        let mut by_name: HashMap<Text, Vec<usize>> = HashMap::default();
        for (at, item) in theirs.iter().enumerate().rev() {
            by_name.entry(item_name(item)).or_default().push(at);
        }
        for (item, place) in ours.iter().zip(&mut places).filter(|(_, place)| place.is_none()) {
            *place = by_name.get_mut(&item_name(item)).and_then(&mut take);
        }
        // What is left in the same place of equally long lists was overwritten, not added.
        for at in (0..ours.len()).filter(|_| ours.len() == theirs.len()) {
            if places[at].is_none() && ours[at].as_scalar().is_some() && theirs[at].as_scalar().is_some() {
                places[at] = take(&mut vec![at]);
            }
        }
    }
    places
}

/// Whether `ours` holds a field, an item or a text that `theirs` lacks.
pub(crate) fn has_more(ours: &Node, theirs: &Node) -> bool {
    match (&ours.value, &theirs.value) {
        (Value::Scalar(_), Value::Scalar(_)) => ours != theirs && ours.text() != theirs.text(),
        (Value::Map(map), Value::Map(their_map)) => {
            let places = their_map.positions(map.iter().map(|entry| entry.key.as_str()));
            let mut pairs = map.iter().zip(places);
            pairs.any(|(entry, at)| at.is_none_or(|at| has_more(&entry.value, &their_map[at].value)))
        }
        (Value::List(list), Value::List(their_list)) => {
            let mut pairs = list.iter().zip(align(list, their_list));
            pairs.any(|(item, at)| at.is_none_or(|at| has_more(item, &their_list[at])))
        }
        _ => true,
    }
}
