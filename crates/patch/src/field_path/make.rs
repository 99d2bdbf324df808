//! Makes what a path names, where the object lacks it.

use krustomize_core::{Code, Diagnostic, Result};
use krustomize_yaml::{Entry, List, Map, Node, Scalar, Value};

use super::{FieldPath, Segment};
use crate::index::{Index, child_count};
use crate::{Effects, Found};

impl FieldPath {
    /// The value that [`find`](Self::find) gives, or else a null in its place. Nothing, if an index is past a list's end.
    pub fn make<'n>(&self, root: &'n mut Node, effects: &mut Effects) -> Result<Option<&'n mut Node>> {
        let (mut node, mut found) = (root, Found::Existing);
        for segment in &self.segments {
            self.make_parent(node, found, segment, effects);
            let count = child_count(node);
            let at = match (segment.place(node, &mut Index::default()), segment) {
                (Some(at), _) => at,
                (None, Segment::Name(name)) if name == "*" || !segment.fits(node) => {
                    return Err(self.absent(segment, node));
                }
                (None, Segment::Name(_)) if node.as_list().is_some() => return Ok(None),
                (None, _) if self.add(node, segment, effects) => count,
                (None, _) => return Err(self.absent(segment, node)),
            };
            found = if at < count { Found::Existing } else { Found::Created };
            let Some(child) = node.child_mut(at) else { return Ok(None) };
            node = child;
        }
        Ok(Some(node))
    }

    /// Refuses a step of a target with `create` that looks as if it would add something, and would not add that.
    pub(super) fn check_creation(&self, segment: &Segment, node: &Node) -> Result<()> {
        let error = |message| Diagnostic::error(self.span, message);
        match (segment, &node.value) {
            (Segment::Name(name), Value::List(list)) if name == "-" => {
                let help = format!("write the index `{}`, or append with a JSON patch", list.len());
                Err(error("`-` does not add an item in a replacement's path").with_help(help))
            }
            (Segment::Name(name), Value::Map(map)) if name == "*" && map.get(name).is_none() => {
                let error = error("`*` stands for the items of a list, not for the keys of a map");
                Err(error.related(node.span, "this is a map").with_help("list a path for each key"))
            }
            _ => Ok(()),
        }
    }

    /// Turns `node`, if it is null, into the collection in which `segment` names something.
    pub(super) fn make_parent(
        &self,
        node: &mut Node,
        found: Found,
        segment: &Segment,
        effects: &mut Effects,
    ) {
        if !node.is_null() {
            return;
        }
        if found == Found::Existing && !effects.differences.is_absent(node) {
            effects.note(Code::NullAsAbsent, node.span, "a value is written below this null");
        }
        let empty: Value = if segment.wants_list() { List::default().into() } else { Map::default().into() };
        *node = Node::new(empty, self.span);
    }

    /// Adds the child that `segment` names, and says whether it could.
    pub(super) fn add(&self, node: &mut Node, segment: &Segment, effects: &mut Effects) -> bool {
        let (span, count) = (self.span, child_count(node));
        match (segment, &mut node.value) {
            (Segment::Name(name), Value::Map(map)) => {
                map.push(Entry::new(name.clone(), span, Node::null(span)))
            }
            (Segment::Name(name), Value::List(list)) if name.parse() == Ok(count) => {
                list.push(Node::null(span))
            }
            (Segment::Select { field, value, pattern }, Value::List(list)) => {
                // kustomize goes on adding items until one matches.
                if !pattern.as_ref().is_ok_and(|pattern| pattern.matches(value)) {
                    effects.note(
                        Code::NoCrash,
                        span,
                        format!("an item is created for the pattern `{value}`"),
                    );
                }
                // The item that `^name$` asks for is called `name`.
                let value = value.strip_prefix('^').unwrap_or(value);
                let value = Node::new(Scalar::plain(value.strip_suffix('$').unwrap_or(value)), span);
                let mut item =
                    if field.is_empty() { value } else { Node::map([(field.as_str(), value)], span) };
                let depth = effects.cursor.depth();
                effects.cursor.item();
                effects.conform(&mut item);
                effects.cursor.back_to(depth);
                list.push(item);
            }
            _ => return false,
        }
        true
    }
}
