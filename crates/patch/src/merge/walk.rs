//! Walks an object and a patch together.

use krustomize_core::schema::{Field, Strategy, TypeId, keys_in_comment};
use krustomize_core::{Code, Diagnostic, Result, Schema};
use krustomize_yaml::{Entry, List, Map, Node, Span, Value};
use smallvec::{SmallVec, smallvec};

use super::comments;
use super::ops::{FieldOp, ListOp, MapOp, Op};
use crate::Effects;
use crate::index::is_large;

/// What is being patched.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Subject {
    BuiltIn,
    Custom,
    /// A chart's values.
    Values,
}

/// What a patch does to one of the fields of a map.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Fate {
    Unnamed,
    Patched,
    Removed,
}

/// The types that it passes down are those of kustomize's schema.
pub(super) struct Merger<'m, 'a> {
    pub(super) schema: &'a Schema,
    pub(super) effects: &'m mut Effects<'a>,
    pub(super) subject: Subject,
    /// Whether the walk is inside a value that the patch adds. Its types are settled once it is whole.
    adding: bool,
    /// Whether the walk is inside a list that kustomize replaces, and so does not look into.
    pub(super) beyond_kustomize: bool,
    /// Whether the walk is inside a list whose marks are about to be made anew, so that none are needed.
    pub(super) is_remarked: bool,
    /// Whether the walk is inside `{}` or `[]`.
    in_flow: bool,
}

impl<'m, 'a> Merger<'m, 'a> {
    pub(super) fn new(effects: &'m mut Effects<'a>, subject: Subject) -> Self {
        Self {
            schema: effects.schema,
            effects,
            subject,
            adding: false,
            beyond_kustomize: false,
            is_remarked: false,
            in_flow: false,
        }
    }

    /// Merges `op` into `node`, which is a map or null.
    pub(super) fn map(&mut self, node: &mut Node, op: &MapOp, ty: Option<TypeId>) -> Result<()> {
        let ty = self.type_of(node, Some(op), ty);
        let flow = node.as_map().filter(|old| !old.is_empty()).map_or(op.flow, |old| old.flow);
        let is_new = op.replace.is_some() || node.as_map().is_none();
        if is_new {
            *node = Node::new(Map::default(), op.span);
        }
        let (depth, was_adding, was_in_flow) = (self.effects.cursor.depth(), self.adding, self.in_flow);
        if self.subject != Subject::Values {
            self.effects.cursor.enter(node);
        }
        self.adding |= is_new;
        self.in_flow |= flow && !is_new;
        if let Some(map) = node.as_map_mut() {
            map.flow = flow;
        }
        if !self.few_fields(node, op, ty)?
            && let Some(map) = node.as_map_mut()
        {
            self.fields(map, op, ty)?;
        }
        (self.adding, self.in_flow) = (was_adding, was_in_flow);
        self.effects.cursor.back_to(depth);
        if is_new {
            self.conform(node);
        }
        Ok(())
    }

    /// Merges `op` into an item of the list at the current place.
    pub(super) fn item(&mut self, node: &mut Node, op: &MapOp, ty: Option<TypeId>) -> Result<()> {
        let depth = self.effects.cursor.depth();
        self.effects.cursor.item();
        self.map(node, op, ty)?;
        self.effects.cursor.back_to(depth);
        Ok(())
    }

    /// Gives a value that the patch has added the types that the schema asks for.
    pub(super) fn conform(&mut self, node: &mut Node) {
        if !self.adding && self.subject != Subject::Values {
            self.effects.conform(node);
        }
    }

    pub(super) fn fields(&mut self, map: &mut Map, op: &MapOp, ty: Option<TypeId>) -> Result<()> {
        let places = map.positions(op.fields.iter().map(|field| field.key.as_str()));
        let mut fates: SmallVec<[Fate; 32]> = smallvec![Fate::Unnamed; map.len()];
        let depth = self.effects.cursor.depth();
        for (field, place) in op.fields.iter().zip(places) {
            let schema = self.schema.field(ty, &field.key);
            if let Some(span) = field.overrides {
                self.effects.note(
                    Code::IgnoredText,
                    span,
                    "this deletes the whole list, so its other items are ignored",
                );
            }
            if let Some(span) = field.late_directive {
                self.effects.note(Code::Directive, span, "this directive is applied to the whole list");
            }
            self.effects.cursor.key(&field.key);
            if let Some(at) = place {
                let entry = &mut map.entries_mut()[at];
                let stays = self.value(&mut entry.value, entry.span, field, schema)?;
                fates[at] = if stays { Fate::Patched } else { Fate::Removed };
            } else if let Some(value) = self.added(field, schema)? {
                map.push(Entry::new(field.key.clone(), field.span, value));
            }
            self.effects.cursor.back_to(depth);
        }
        for (at, fate) in fates.iter_mut().enumerate().filter(|(_, fate)| **fate == Fate::Unnamed) {
            if self.drops(&map[at]) {
                *fate = Fate::Removed;
            } else if let Some(swept) = self.sweep_field(&map[at], ty)? {
                map.entries_mut()[at].value = swept;
            }
        }
        if fates.contains(&Fate::Removed) {
            let mut fates = fates.into_iter();
            map.retain(|_| fates.next() != Some(Fate::Removed));
        }
        self.extras(map, op);
        Ok(())
    }

    /// The value of a field that the object lacks.
    fn added(&mut self, field: &FieldOp, schema: &Field) -> Result<Option<Node>> {
        if let Op::Scalar(node) = &field.op {
            let mut node = self.sweep_scalar(node).unwrap_or_else(|| node.clone());
            self.conform(&mut node);
            return Ok(Some(node));
        }
        let mut node = Node::null(field.span);
        let noticed = self.effects.diagnostics.len();
        let keep = self.value(&mut node, Span::NONE, field, schema)?;
        // Editing a list that is not there must not leave the maps that led to it.
        let edited = self.effects.diagnostics[noticed..]
            .iter()
            .any(|diagnostic| diagnostic.code() == Some(Code::ListEdit));
        Ok(Some(node).filter(|node| keep && !node.is_null() && !(edited && field.op.only_deletes())))
    }

    /// Patches the value of the key at `key_span`, and says whether the field stays.
    fn value(&mut self, node: &mut Node, key_span: Span, field: &FieldOp, schema: &Field) -> Result<bool> {
        match (&field.op, &node.value) {
            (Op::Null(_), _) => return Ok(false),
            (Op::Delete(span), old) => {
                let obeyed = match old {
                    _ if self.beyond_kustomize => false,
                    _ if node.is_null() => !field.is_list,
                    Value::Map(_) => !field.is_list,
                    _ => field.is_list && schema.strategy == Strategy::Merge,
                };
                if !obeyed {
                    self.effects.note(
                        Code::Directive,
                        *span,
                        format!("`$patch: delete` removes `{}`", field.key),
                    );
                }
                return Ok(false);
            }
            (Op::Scalar(_), Value::Scalar(_))
            | (Op::Map(_), Value::Map(_))
            | (Op::List(_), Value::List(_)) => {}
            _ if node.is_null() => {}
            _ => self.change_shape(node, field)?,
        }
        let (was_in_flow, was_flow) = (self.in_flow, node.is_flow());
        self.in_flow |= was_flow && !node.is_null_or_empty();
        match &field.op {
            Op::Map(op) => self.map(node, op, schema.child)?,
            Op::List(op) => self.list(node, op, [key_span, field.span], &field.key, schema)?,
            Op::Scalar(new) if self.subject == Subject::Values => *node = new.clone(),
            Op::Scalar(new) => self.effects.patch_scalar(node, new),
            Op::Null(_) | Op::Delete(_) => {}
        }
        self.note_comments(node, (key_span, was_flow), field, schema);
        self.in_flow = was_in_flow;
        Ok(true)
    }

    /// Looks for comments that trip kustomize, now that `field` has been merged into `node`.
    fn note_comments(&mut self, node: &Node, (key, was_flow): (Span, bool), field: &FieldOp, schema: &Field) {
        if node.as_scalar().is_some() || self.beyond_kustomize {
            return;
        }
        if self.in_flow && self.adding && !node.is_flow() {
            comments::note_beside(field.span, self.effects);
        } else if !was_flow {
            // A field of a new map has the patch's key, and so its comment.
            let is_new_block = self.adding
                && matches!(
                    &field.op,
                    Op::Map(MapOp { flow: false, .. }) | Op::List(ListOp { flow: false, .. })
                );
            comments::note_emptied(
                &field.key,
                if is_new_block { field.span } else { key },
                node,
                self.effects,
            );
        }
        if self.in_flow && node.as_list().is_some() && schema.strategy == Strategy::Replace {
            comments::note_inside(field, self.effects);
        }
    }

    fn change_shape(&mut self, node: &mut Node, field: &FieldOp) -> Result<()> {
        // kustomize takes the patch's list whole, and so never meets the other shape.
        if !self.beyond_kustomize {
            let new = field.op.literal().map_or("null", |new| new.describe());
            let change =
                format!("`{}` is {} in the object, but {new} in the patch", field.key, node.describe());
            if self.subject == Subject::BuiltIn {
                let error = Diagnostic::error(field.span, change).related(node.span, "the object's value");
                // kustomize may pass over these.
                let is_metadata = matches!(field.key.as_str(), "labels" | "annotations");
                return Err(if is_metadata { error.with_code(Code::Shape) } else { error });
            }
            self.effects.note(Code::Shape, field.span, change);
        }
        *node = Node::null(field.span);
        Ok(())
    }

    fn list(
        &mut self,
        node: &mut Node,
        op: &ListOp,
        keys: [Span; 2],
        name: &str,
        schema: &Field,
    ) -> Result<()> {
        let hinted = match schema.strategy {
            Strategy::Merge => None,
            Strategy::Replace => {
                keys.into_iter().find_map(|key| keys_in_comment(self.schema, self.effects.sources, key))
            }
        };
        let schema = hinted.as_ref().unwrap_or(schema);
        match schema.strategy {
            Strategy::Merge => self.keyed(node, op, name, schema),
            Strategy::Replace => self.unkeyed(node, op, name, schema),
        }
    }

    /// The type of a map: the declared one, or that of its own `kind`.
    pub(super) fn type_of(
        &self,
        node: &Node,
        op: Option<&MapOp>,
        declared: Option<TypeId>,
    ) -> Option<TypeId> {
        if declared.is_some() || is_large(node) {
            return declared;
        }
        let patch = |key| op?.fields.iter().find(|field| field.key == key)?.op.text();
        let own = || self.schema.root(node.text_at(&["apiVersion"])?, node.text_at(&["kind"])?);
        own().or_else(|| self.schema.root(patch("apiVersion")?, patch("kind")?))
    }
}

/// Puts `items` in the place of the list or null `node`. A list that is merged into keeps its marks.
pub(super) fn set_items(node: &mut Node, items: Vec<Node>, op: &ListOp) {
    let marks = Some(node.marks()).filter(|_| node.as_list().is_some() && op.replace.is_none());
    let mut list = List::from(items);
    match node.as_list().filter(|old| !old.is_empty()) {
        Some(old) => list.flow = old.flow,
        None => (list.flow, node.span) = (op.flow, op.span),
    }
    node.value = list.into();
    *node.marks_mut() = marks.unwrap_or_default();
}
