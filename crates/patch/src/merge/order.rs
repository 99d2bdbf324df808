//! Where the items that a patch names go in their list.
//!
//! kustomize puts them first, in the patch's order. That stands unless the order has a meaning: init
//! containers run one after another, and a variable of a container or of an admission policy can use only those before it.

use foldhash::HashMap;
use krustomize_yaml::Node;

/// An item that the patch names, as it is after the patch.
pub(super) struct Named {
    pub(super) node: Node,
    /// Its place in the object's list, unless it is new.
    pub(super) was_at: Option<usize>,
}

pub(super) fn has_meaningful_order(list: &str) -> bool {
    matches!(list, "initContainers" | "env" | "variables")
}

/// For each of `named`, how many of the other items stay before it.
/// `others` are the object's items, with nothing in the place of those that are named or deleted.
pub(super) fn floors<'n>(list: &str, named: &'n [Named], others: &[Option<Node>]) -> Vec<usize> {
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
        let mut passed = 0;
        let floor = |item: &Named| {
            passed = item.was_at.and_then(|_| places.pop()).map_or(passed, |at| before[at]);
            passed
        };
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
    let own: Vec<usize> = named.iter().map(floor).collect();
    if own.iter().all(|&floor| floor == 0) {
        return own;
    }
    // An item follows those that the patch has before it, but not past a variable that uses it.
    let (mut passed, mut by_name) = (0, HashMap::default());
    let floor = |((item, own), ceiling): ((&'n Named, usize), usize)| {
        let used = expanded(&item.node).filter_map(|name| by_name.get(name).copied());
        let floor = used.chain([own, passed.min(ceiling)]).max().unwrap_or(own);
        by_name.extend(item.node.text_at(&["name"]).map(|name| (name, floor)));
        passed = passed.max(floor);
        floor
    };
    named.iter().zip(own).zip(ceilings(named, others)).map(floor).collect()
}

/// For each of `named`, how many of the other items come before the first that needs it, directly or not.
fn ceilings(named: &[Named], others: &[Option<Node>]) -> Vec<usize> {
    let mut first_use: HashMap<&str, usize> = HashMap::default();
    for (at, item) in others.iter().flatten().enumerate() {
        for name in expanded(item) {
            first_use.entry(name).or_insert(at);
        }
    }
    let mut ceilings = vec![usize::MAX; named.len()];
    for (item, ceiling) in named.iter().zip(&mut ceilings).rev() {
        let Some(&at) = item.node.text_at(&["name"]).and_then(|name| first_use.get(name)) else { continue };
        *ceiling = at;
        for name in expanded(&item.node) {
            first_use.entry(name).and_modify(|first| *first = at.min(*first)).or_insert(at);
        }
    }
    ceilings
}

/// The names that a variable uses: each `$(NAME)` of its `value`, where `$$` is a dollar, or each
/// `variables.name` of its `expression`.
fn expanded(variable: &Node) -> impl Iterator<Item = &str> {
    let value = variable.text_at(&["value"]).filter(|value| value.contains('$'));
    let parts = value.into_iter().flat_map(|value| value.split("$$"));
    let in_value =
        parts.flat_map(|part| part.split("$(").skip(1)).filter_map(|rest| Some(rest.split_once(')')?.0));
    let uses =
        variable.text_at(&["expression"]).into_iter().flat_map(|text| text.split("variables.").skip(1));
    in_value.chain(uses.filter_map(|rest| rest.split(|c: char| !c.is_alphanumeric() && c != '_').next()))
}

/// Puts each named item behind as many of the `others` as its floor says.
pub(super) fn arrange(named: Vec<Named>, floors: &[usize], others: Vec<Option<Node>>) -> Vec<Node> {
    let mut items = Vec::with_capacity(named.len() + others.len());
    let mut others = others.into_iter().flatten();
    let mut named: Vec<(Named, &usize)> = named.into_iter().zip(floors).collect();
    named.sort_by_key(|(_, floor)| **floor);
    let mut passed = 0;
    for (item, &floor) in named {
        items.extend(others.by_ref().take(floor - passed));
        passed = floor;
        items.push(item.node);
    }
    items.extend(others);
    items
}
