//! Where kustomize would have something else.
//!
//! An object holds the right result only. A step that knows kustomize to go wrong records what that has
//! instead, and [marks](krustomize_yaml::Marks) the node. The mark goes wherever the node is copied, and
//! is gone once the node is overwritten. So the marks of a finished object are its differences.

mod compare;
mod reconcile;
mod report;
mod theirs;

use std::num::NonZeroU32;
use std::sync::{Arc, PoisonError, RwLock};

use krustomize_core::{Cause, Code};
use krustomize_yaml::{Node, Scalar, Span, Text, Type, Value, to_json};

pub(crate) use compare::has_more;
pub(crate) use report::{as_written, why_respelt};

/// What kustomize has in the place of a marked node.
#[derive(Clone, Debug)]
pub enum Theirs {
    /// Another value.
    Value(Node),
    /// Nothing.
    Absent,
    /// This map, with one more field.
    Field(Text, Node),
    /// This list, with one more item.
    Item {
        /// Its place in kustomize's list.
        at: usize,
        /// The item.
        item: Node,
    },
    /// This list, with its items in the order of these names.
    Order(Vec<Text>),
    /// This list, with only one of the items that agree in these merge keys.
    Collapsed(Vec<Text>),
}

#[derive(Debug)]
struct Record {
    cause: Cause,
    theirs: Theirs,
    /// A map or a list can differ in several ways.
    earlier: Option<Arc<Record>>,
}

/// Unlinks in a loop, since the derived drop would recurse as deep as the chain is long.
impl Drop for Record {
    fn drop(&mut self) {
        while let Some(mut earlier) = self.earlier.take().and_then(Arc::into_inner) {
            self.earlier = earlier.earlier.take();
        }
    }
}

/// The records that marked nodes point to. They can be added from several threads.
#[derive(Debug, Default)]
pub struct Differences(RwLock<Vec<Arc<Record>>>);

impl Differences {
    /// Whether no node at all is marked, as in most builds.
    pub fn is_empty(&self) -> bool {
        self.0.read().unwrap_or_else(PoisonError::into_inner).is_empty()
    }

    /// Whether some node has been marked for one of these `codes`.
    pub fn has_any(&self, codes: &[Code]) -> bool {
        let records = self.0.read().unwrap_or_else(PoisonError::into_inner);
        records.iter().any(|record| codes.contains(&record.cause.code))
    }

    #[inline]
    fn latest(&self, node: &Node) -> Option<Arc<Record>> {
        self.record(node.marks().difference()?)
    }

    fn record(&self, number: NonZeroU32) -> Option<Arc<Record>> {
        let index = number.get() as usize - 1;
        self.0.read().unwrap_or_else(PoisonError::into_inner).get(index).cloned()
    }

    /// The node's own records, newest first.
    fn records(&self, node: &Node) -> impl Iterator<Item = Arc<Record>> + use<> {
        std::iter::successors(self.latest(node), |record| record.earlier.clone())
    }

    /// Records what kustomize has in the place of `node`. A scalar forgets its earlier record.
    pub fn mark(&self, node: &mut Node, cause: Cause, theirs: Theirs) {
        let earlier = self.latest(node).filter(|_| node.as_scalar().is_none());
        let mut all = self.0.write().unwrap_or_else(PoisonError::into_inner);
        all.push(Arc::new(Record { cause, theirs, earlier }));
        node.marks_mut().set_difference(u32::try_from(all.len()).ok().and_then(NonZeroU32::new));
    }

    /// Records that kustomize has nothing of `node`.
    pub fn mark_absent(&self, node: &mut Node, cause: Cause) {
        if let Some(marked) = self.absent(node, cause) {
            *node = marked;
        }
    }

    /// Every part is marked, since later steps may write some of them in kustomize too.
    pub(crate) fn absent(&self, node: &Node, cause: Cause) -> Option<Node> {
        let mut marked = node.with_children(|_, child| self.absent(child, cause));
        if !self.is_marked_absent(node) {
            self.mark(marked.get_or_insert_with(|| node.clone()), cause, Theirs::Absent);
        }
        marked
    }

    #[inline]
    fn is_marked_absent(&self, node: &Node) -> bool {
        node.marks().difference().is_some()
            && self.find(node, |theirs| matches!(theirs, Theirs::Absent)).is_some()
    }

    /// Whether kustomize lacks `node`. It has it by now if a later step has written to some part of it there too.
    #[inline]
    pub fn is_absent(&self, node: &Node) -> bool {
        self.is_marked_absent(node) && node.children().all(|child| self.is_absent(child))
    }

    /// The newest of the node's own records that `wanted` accepts.
    pub(crate) fn find(&self, node: &Node, wanted: impl Fn(&Theirs) -> bool) -> Option<(Cause, Theirs)> {
        let record = self.records(node).find(|record| wanted(&record.theirs))?;
        Some((record.cause, record.theirs.clone()))
    }

    /// Drops the node's own records that a step has made `moot`.
    pub(crate) fn forget(&self, node: &mut Node, moot: impl Fn(&Theirs) -> bool) {
        if !self.records(node).any(|record| moot(&record.theirs)) {
            return;
        }
        let kept: Vec<_> = self.records(node).filter(|record| !moot(&record.theirs)).collect();
        node.marks_mut().set_difference(None);
        for record in kept.into_iter().rev() {
            self.mark(node, record.cause, record.theirs.clone());
        }
    }

    /// The keys that kustomize has in `map` besides its own, and why.
    pub fn extra_fields(&self, map: &Node) -> impl Iterator<Item = (Text, Cause)> + use<> {
        self.records(map).filter_map(|record| match &record.theirs {
            Theirs::Field(key, _) => Some((key.clone(), record.cause)),
            _ => None,
        })
    }

    /// Takes note that a step sets or removes the whole field `key` of `map`, in kustomize too.
    pub(crate) fn forget_field(&self, map: &mut Node, key: &str) {
        self.forget(map, |theirs| matches!(theirs, Theirs::Field(other, _) if other == key));
    }

    /// Why `node` itself differs, if it does.
    #[inline]
    pub fn cause(&self, node: &Node) -> Option<Cause> {
        self.latest(node).map(|record| record.cause)
    }

    /// The cause of the first difference at or below `node`.
    pub fn first_cause(&self, node: &Node) -> Option<Cause> {
        self.cause(node).or_else(|| node.children().find_map(|child| self.first_cause(child)))
    }

    /// The scalar that kustomize has in the place of `node`, if it has one.
    pub fn their_scalar(&self, node: &Node) -> Option<Scalar> {
        let mut scalar = match self.latest(node).as_deref().map(|record| &record.theirs) {
            Some(Theirs::Value(theirs)) => theirs.as_scalar()?.clone(),
            Some(_) => return None,
            None => node.as_scalar()?.clone(),
        };
        scalar.marks.set_difference(None);
        Some(scalar)
    }

    /// `node` with the scalars that kustomize has.
    pub(crate) fn their_scalars(&self, node: &Node) -> Node {
        let mut theirs = node.clone();
        theirs.rewrite_scalars(&mut |scalar, span| {
            scalar.marks.difference()?;
            Some(Node::new(self.their_scalar(&Node::new(scalar.clone(), span))?, span))
        });
        theirs
    }

    /// A node for `ours`, marked unless kustomize has the same. If it has, the node gets the quoting of
    /// `theirs`, which shows in nothing but what kustomize does next.
    pub fn scalar(&self, mut ours: Scalar, theirs: Option<Scalar>, span: Span, cause: Cause) -> Node {
        ours.marks.set_difference(None);
        let theirs = match theirs {
            Some(mut theirs) => {
                theirs.marks.set_difference(None);
                theirs.marks.add_secret(ours.marks.is_secret());
                if theirs.text == ours.text && is_one_type(theirs.ty, ours.ty) {
                    theirs.link = ours.link;
                    return Node::new(theirs, span);
                }
                Theirs::Value(Node::new(theirs, span))
            }
            None => Theirs::Absent,
        };
        let mut node = Node::new(ours, span);
        self.mark(&mut node, cause, theirs);
        node
    }

    /// Has `change` act on kustomize's scalar alone. Gives the new node, unless it stays as it is.
    pub(crate) fn change_theirs(
        &self,
        node: &Node,
        cause: Cause,
        change: impl FnOnce(&Scalar) -> Option<Scalar>,
    ) -> Option<Node> {
        let ours = node.as_scalar()?;
        let theirs = match ours.marks.difference() {
            Some(_) => change(&self.their_scalar(node)?),
            None => change(ours),
        }?;
        Some(self.scalar(ours.clone(), Some(theirs), node.span, self.cause(node).unwrap_or(cause)))
    }
}

fn is_one_type(a: Type, b: Type) -> bool {
    let is_number = |ty| matches!(ty, Type::Int | Type::Float);
    a == b || (a.is_string() && b.is_string()) || (is_number(a) && is_number(b))
}

/// `node` with no marks of differences, or nothing if it has none.
pub(crate) fn unmarked(node: &Node) -> Option<Node> {
    let mut changed = node.with_children(|_, child| unmarked(child));
    if node.marks().difference().is_some() {
        changed.get_or_insert_with(|| node.clone()).marks_mut().set_difference(None);
    }
    changed
}

/// The texts by which kustomize takes two items of a list with these merge `keys` for one, unless it has none.
fn key_texts<'n>(item: &'n Node, keys: &[Text]) -> Option<Vec<Option<&'n str>>> {
    let texts: Vec<Option<&str>> = match keys {
        [] => vec![item.text().map(Text::as_str)],
        keys => keys.iter().map(|key| item.text_at(&[key])).collect(),
    };
    texts[0].is_some().then_some(texts)
}

/// What tells a list's item from the others, as far as that shows without a schema.
pub(crate) fn item_name(item: &Node) -> Text {
    match (&item.value, item.get("name").and_then(Node::text)) {
        (_, Some(name)) => name.clone(),
        (Value::Scalar(scalar), _) => scalar.text.clone(),
        _ => to_json(item).into(),
    }
}
