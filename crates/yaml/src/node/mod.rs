//! The tree.

mod extent;
mod list;
mod map;
mod serialize;

use std::convert::Infallible;

use crate::{Marks, Scalar, Span, Text, Type};
pub use extent::Extent;
pub use list::List;
pub use map::{Entry, Map};
pub(crate) use map::{SCAN_LIMIT, Tidy};

/// A value and the place that wrote it. Nodes are equal if they mean the same.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Node {
    /// The value.
    pub value: Value,
    /// Where it was written.
    pub span: Span,
}

/// The three shapes of YAML.
#[derive(Clone, Debug)]
#[allow(missing_docs, reason = "each variant is its type")]
pub enum Value {
    Scalar(Scalar),
    List(List),
    Map(Map),
}

impl From<Scalar> for Value {
    fn from(scalar: Scalar) -> Self {
        Self::Scalar(scalar)
    }
}

impl From<List> for Value {
    fn from(list: List) -> Self {
        Self::List(list)
    }
}

impl From<Map> for Value {
    fn from(map: Map) -> Self {
        Self::Map(map)
    }
}

impl Node {
    /// A node that was written at `span`.
    #[inline]
    pub fn new(value: impl Into<Value>, span: Span) -> Self {
        Self { value: value.into(), span }
    }

    /// An explicit `null`.
    pub fn null(span: Span) -> Self {
        Self::new(Scalar::new("null", Type::Null), span)
    }

    /// A string.
    pub fn string(text: impl Into<Text>, span: Span) -> Self {
        Self::new(Scalar::string(text), span)
    }

    /// A map of the given fields, whose keys must be unique.
    pub fn map<'k>(fields: impl IntoIterator<Item = (&'k str, Node)>, span: Span) -> Self {
        let entries = fields.into_iter().map(|(key, value)| Entry::new(key, value.span, value));
        Self::new(entries.collect::<Map>(), span)
    }

    /// A list of the given items.
    pub fn list(items: impl IntoIterator<Item = Node>, span: Span) -> Self {
        Self::new(items.into_iter().collect::<List>(), span)
    }

    /// The scalar, if this is one. Null is a scalar.
    #[inline]
    pub fn as_scalar(&self) -> Option<&Scalar> {
        if let Value::Scalar(scalar) = &self.value { Some(scalar) } else { None }
    }

    /// The scalar, to change.
    pub fn as_scalar_mut(&mut self) -> Option<&mut Scalar> {
        if let Value::Scalar(scalar) = &mut self.value { Some(scalar) } else { None }
    }

    /// The map, if this is one.
    #[inline]
    pub fn as_map(&self) -> Option<&Map> {
        if let Value::Map(map) = &self.value { Some(map) } else { None }
    }

    /// The map, to change.
    #[inline]
    pub fn as_map_mut(&mut self) -> Option<&mut Map> {
        if let Value::Map(map) = &mut self.value { Some(map) } else { None }
    }

    /// The list, if this is one.
    #[inline]
    pub fn as_list(&self) -> Option<&List> {
        if let Value::List(list) = &self.value { Some(list) } else { None }
    }

    /// The list, to change.
    #[inline]
    pub fn as_list_mut(&mut self) -> Option<&mut List> {
        if let Value::List(list) = &mut self.value { Some(list) } else { None }
    }

    /// What it carries besides its value and its place.
    #[inline]
    pub fn marks(&self) -> Marks {
        match &self.value {
            Value::Scalar(scalar) => scalar.marks,
            Value::List(list) => list.marks,
            Value::Map(map) => map.marks,
        }
    }

    /// The marks, to change. This copies no children.
    pub fn marks_mut(&mut self) -> &mut Marks {
        match &mut self.value {
            Value::Scalar(scalar) => &mut scalar.marks,
            Value::List(list) => &mut list.marks,
            Value::Map(map) => &mut map.marks,
        }
    }

    /// The entries of a map, and none of anything else.
    #[inline]
    pub fn entries(&self) -> &[Entry] {
        self.as_map().map_or(&[], |map| map)
    }

    /// The items of a list, and none of anything else.
    #[inline]
    pub fn items(&self) -> &[Node] {
        self.as_list().map_or(&[], |list| list)
    }

    /// Whether this is null, however it is spelt.
    #[inline]
    pub fn is_null(&self) -> bool {
        self.as_scalar().is_some_and(|scalar| scalar.ty == Type::Null)
    }

    /// Whether this is the null of a key with nothing after it.
    #[inline]
    pub fn is_blank(&self) -> bool {
        self.as_scalar().is_some_and(|scalar| scalar.ty == Type::Null && scalar.text.is_empty())
    }

    /// Whether this is null, `{}` or `[]`.
    pub fn is_null_or_empty(&self) -> bool {
        match &self.value {
            Value::Scalar(scalar) => scalar.ty == Type::Null,
            Value::List(list) => list.is_empty(),
            Value::Map(map) => map.is_empty(),
        }
    }

    /// The text of a scalar of any type but null.
    #[inline]
    pub fn text(&self) -> Option<&Text> {
        self.as_scalar().filter(|scalar| scalar.ty != Type::Null).map(|scalar| &scalar.text)
    }

    /// The field `key`. This is the accessor that reads through a null: a null field is absent.
    #[inline]
    pub fn get(&self, key: &str) -> Option<&Node> {
        self.as_map()?.get(key).filter(|value| !value.is_null())
    }

    /// The field `key`, to change, unless it is absent or null.
    pub fn get_mut(&mut self, key: &str) -> Option<&mut Node> {
        let map = self.as_map_mut()?;
        let at = map.position(key).filter(|&at| !map[at].value.is_null())?;
        Some(&mut map.entries_mut()[at].value)
    }

    /// The field at the end of a chain of keys, unless one of them is absent or null.
    #[inline]
    pub fn at(&self, keys: &[&str]) -> Option<&Node> {
        keys.iter().try_fold(self, |node, key| node.get(key))
    }

    /// The text of the scalar at the end of a chain of keys.
    #[inline]
    pub fn text_at(&self, keys: &[&str]) -> Option<&str> {
        self.at(keys)?.text().map(Text::as_str)
    }

    /// The map at the end of a chain of keys, making the maps that are absent or null.
    /// Gives nothing if some other value is in the way.
    pub fn make_map(&mut self, keys: &[&str], span: Span) -> Option<&mut Map> {
        if self.is_null() {
            *self = Self::new(Map::default(), span);
        }
        let map = self.as_map_mut()?;
        match keys {
            [] => Some(map),
            [key, rest @ ..] => map.get_or_insert_with(key, || Self::null(span)).make_map(rest, span),
        }
    }

    /// The shape or type in words, for messages.
    pub fn describe(&self) -> &'static str {
        match &self.value {
            Value::Scalar(scalar) => scalar.ty.describe(),
            Value::List(_) => "a list",
            Value::Map(_) => "a map",
        }
    }

    /// The values of a map, or the items of a list.
    pub fn children(&self) -> impl Iterator<Item = &Node> {
        self.entries().iter().map(|entry| &entry.value).chain(self.items())
    }

    /// The one of its [children](Self::children) at `index`.
    #[inline]
    pub fn child(&self, index: usize) -> Option<&Node> {
        match &self.value {
            Value::Map(map) => map[..].get(index).map(|entry| &entry.value),
            Value::List(list) => list.get(index),
            Value::Scalar(_) => None,
        }
    }

    /// The same, to change.
    #[inline]
    pub fn child_mut(&mut self, index: usize) -> Option<&mut Node> {
        match &mut self.value {
            Value::Map(map) => map.entries_mut().get_mut(index).map(|entry| &mut entry.value),
            Value::List(list) => list.items_mut().get_mut(index),
            Value::Scalar(_) => None,
        }
    }

    /// Whether `test` accepts this node or any below it.
    pub fn any(&self, test: &mut impl FnMut(&Node) -> bool) -> bool {
        test(self) || self.children().any(|child| child.any(test))
    }

    /// Whether this is a map or a list in brackets.
    pub fn is_flow(&self) -> bool {
        match &self.value {
            Value::Map(map) => map.flow,
            Value::List(list) => list.flow,
            Value::Scalar(_) => false,
        }
    }

    /// Whether this is a map that is known to be written as it will be printed, and that still lies in the `depth`
    /// collections that it was read in. Neither settling nor a trip through text or a JSON patch changes it.
    #[inline]
    pub fn is_tidy(&self, depth: usize) -> bool {
        self.tidy_weight(depth).is_some()
    }

    /// The [weight](Extent::weight) of such a map.
    #[inline]
    pub(crate) fn tidy_weight(&self, depth: usize) -> Option<usize> {
        let map =
            self.as_map().filter(|map| (!map.flow || map.is_empty()) && map.marks.difference().is_none())?;
        map.tidy()?.weight_at(depth)
    }

    /// Whether the two are one collection in memory, which makes them equal without a look inside.
    #[inline]
    pub fn shares(&self, other: &Self) -> bool {
        match (&self.value, &other.value) {
            (Value::Map(a), Value::Map(b)) => std::ptr::eq::<[Entry]>(&**a, &**b),
            (Value::List(a), Value::List(b)) => std::ptr::eq::<[Node]>(&**a, &**b),
            _ => false,
        }
    }

    /// A copy with the children that `change` returns, or nothing if it returns none.
    /// A walk that is built on this copies only the paths to what it changes.
    #[inline]
    pub fn rewrite_children<E>(
        &self,
        mut change: impl FnMut(Option<&Entry>, &Node) -> Result<Option<Node>, E>,
    ) -> Result<Option<Node>, E> {
        let value = match &self.value {
            Value::Scalar(_) => None,
            Value::Map(map) => {
                let mut copy = None;
                for (at, entry) in map.iter().enumerate() {
                    if let Some(new) = change(Some(entry), &entry.value)? {
                        copy.get_or_insert_with(|| map.clone()).entries_mut()[at].value = new;
                    }
                }
                copy.map(Value::Map)
            }
            Value::List(list) => {
                let mut copy = None;
                for (at, item) in list.iter().enumerate() {
                    if let Some(new) = change(None, item)? {
                        copy.get_or_insert_with(|| list.clone()).items_mut()[at] = new;
                    }
                }
                copy.map(Value::List)
            }
        };
        Ok(value.map(|value| Self::new(value, self.span)))
    }

    /// Like [`rewrite_children`](Self::rewrite_children), for a `change` that cannot fail.
    #[inline]
    pub fn with_children(
        &self,
        mut change: impl FnMut(Option<&Entry>, &Node) -> Option<Node>,
    ) -> Option<Node> {
        let Ok(changed) = self.rewrite_children(|entry, child| Ok::<_, Infallible>(change(entry, child)));
        changed
    }

    /// Changes the scalars for which `change` returns a node, copying only the paths to them.
    pub fn rewrite_scalars(&mut self, change: &mut impl FnMut(&Scalar, Span) -> Option<Node>) {
        fn walk(node: &Node, change: &mut impl FnMut(&Scalar, Span) -> Option<Node>) -> Option<Node> {
            match node.as_scalar() {
                Some(scalar) => change(scalar, node.span),
                None => node.with_children(|_, child| walk(child, change)),
            }
        }
        if let Some(changed) = walk(self, change) {
            *self = changed;
        }
    }
}

impl PartialEq for Node {
    fn eq(&self, other: &Self) -> bool {
        self.shares(other)
            || match (&self.value, &other.value) {
                (Value::Scalar(a), Value::Scalar(b)) => a.same_value(b),
                (Value::List(a), Value::List(b)) => **a == **b,
                (Value::Map(a), Value::Map(b)) if a.len() == b.len() => {
                    let places = b.positions(a.iter().map(|entry| entry.key.as_str()));
                    a.iter().zip(places).all(|(entry, at)| at.is_some_and(|at| entry.value == b[at].value))
                }
                _ => false,
            }
    }
}
