//! Notes which maps are already written as they will be printed.
//!
//! Most bytes of a large build are schemas that a generator has written in kustomize's own style, and that no
//! step touches. The scanner looks at each map as it ends, while its text is still in the processor's cache.
//! Settling and kustomize's round trips then pass over it, and the printer need not choose any quotes.
//!
//! A map is *tidy* if, at every depth below it:
//!
//! - each key is printed without quotes, and each string in the style that it was written in;
//! - each other scalar is `true`, `false`, `null` or a small whole number;
//! - no collection is written between brackets, unless it is empty.
//!
//! Any write to a map drops its note. A write further down has to pass through it, and so does too.

use crate::node::Tidy;
use crate::quoting::{MAX_SIMPLE_KEY, key_style, output_style};
use crate::{Map, Node, Scalar, Style, Type, Value, number};

/// A JSON patch makes kustomize write a million as `1e+06`.
const MOST_DIGITS: usize = 6;

/// Notes it if `map` is tidy. It has just been read, so nothing in it has a mark, and lies in `depth` collections.
#[inline]
pub(crate) fn note(map: &mut Map, depth: usize) {
    let mut weight = Node::bare_weight(depth);
    let is_tidy = map.iter().all(|entry| {
        let key = &entry.key;
        weight += key.len();
        add(&entry.value, depth + 1, &mut weight)
            && key.len() <= MAX_SIMPLE_KEY
            && key_style(key) == Style::Plain
    });
    if is_tidy {
        map.set_tidy(Tidy::new(weight, depth));
    }
}

/// Whether `node` is tidy and small enough for a note. If so, `weight` has grown by its own.
#[inline(always)]
fn add(node: &Node, depth: usize, weight: &mut usize) -> bool {
    match &node.value {
        Value::Map(_) => node.tidy_weight(depth).inspect(|known| *weight += known).is_some(),
        Value::List(list) => (!list.flow || list.is_empty()) && add_items(list, depth, weight),
        Value::Scalar(scalar) => {
            *weight += node.weight_at(depth);
            *weight <= Tidy::MOST_WEIGHT && is_as_printed(scalar)
        }
    }
}

fn add_items(items: &[Node], depth: usize, weight: &mut usize) -> bool {
    *weight += Node::bare_weight(depth);
    Tidy::new(*weight, depth).is_some() && items.iter().all(|item| add(item, depth + 1, weight))
}

#[inline(always)]
fn is_as_printed(scalar: &Scalar) -> bool {
    let text = &scalar.text;
    match scalar.ty {
        Type::Str => scalar.style == output_style(text),
        Type::Int => text.len() <= MOST_DIGITS && number::is_simple_int(text),
        Type::Bool => text == "true" || text == "false",
        Type::Null => text == "null",
        Type::Float | Type::Timestamp => false,
    }
}
