//! Where the items that a patch names go in their list.
//!
//! kustomize puts them first, in the patch's order. That stands unless the order has a meaning: init
//! containers run one after another, and a variable can expand only those before it.

use foldhash::HashMap;
use krustomize_yaml::Node;

/// An item that the patch names, as it is after the patch.
pub(super) struct Named {
    pub(super) node: Node,
    /// Its place in the object's list, unless it is new.
    pub(super) was_at: Option<usize>,
}

pub(super) fn has_meaningful_order(list: &str) -> bool {
    matches!(list, "initContainers" | "env")
}

/// For each of `named`, how many of the other items must stay before it.
/// `others` are the object's items, with nothing in the place of those that are named or deleted.
pub(super) fn floors(list: &str, named: &[Named], others: &[Option<Node>]) -> Vec<usize> {
    if !has_meaningful_order(list) {
        return vec![0; named.len()];
    }
    let mut before = Vec::with_capacity(others.len());
    let mut count = 0;
    for item in others {
        before.push(count);
        count += usize::from(item.is_some());
    }
    if list == "initContainers" {
        // They take the places that they had, in the patch's order.
        let mut places: Vec<usize> = named.iter().filter_map(|item| item.was_at).collect();
        places.sort_unstable_by(|a, b| b.cmp(a));
        let floor = |item: &Named| item.was_at.and_then(|_| places.pop()).map_or(0, |at| before[at]);
        return named.iter().map(floor).collect();
    }
    let mut defined: HashMap<&str, Vec<usize>> = HashMap::default();
    if named.iter().any(|item| expanded(&item.node).next().is_some()) {
        for (at, item) in others.iter().enumerate() {
            if let Some(name) = item.as_ref().and_then(|item| item.text_at(&["name"])) {
                defined.entry(name).or_default().push(at);
            }
        }
    }
    let floor = |item: &Named| {
        let mut needed = expanded(&item.node).filter_map(|name| defined.get(name));
        match item.was_at {
            Some(own) if needed.any(|places| places[0] < own) => before[own],
            Some(_) => 0,
            None => needed.filter_map(|places| places.last()).map(|&at| before[at] + 1).max().unwrap_or(0),
        }
    };
    named.iter().map(floor).collect()
}

/// The names in the `$(NAME)`s of a variable's value. `$$` is a dollar.
fn expanded(variable: &Node) -> impl Iterator<Item = &str> {
    let value = variable.text_at(&["value"]).filter(|value| value.contains('$'));
    let parts = value.into_iter().flat_map(|value| value.split("$$"));
    parts.flat_map(|part| part.split("$(").skip(1)).filter_map(|rest| Some(rest.split_once(')')?.0))
}

/// Puts each named item as early as its floor and the one before it allow.
pub(super) fn arrange(named: Vec<Named>, floors: &[usize], others: Vec<Option<Node>>) -> Vec<Node> {
    let mut items = Vec::with_capacity(named.len() + others.len());
    let mut others = others.into_iter().flatten();
    let mut passed = 0;
    for (item, &floor) in named.into_iter().zip(floors) {
        items.extend(others.by_ref().take(floor.saturating_sub(passed)));
        passed = passed.max(floor);
        items.push(item.node);
    }
    items.extend(others);
    items
}
