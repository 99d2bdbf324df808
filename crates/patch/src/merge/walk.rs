//! Walks an object and a patch together.

use krustomize_compat::Code;
use krustomize_yaml::{Entry, List, Map, Node, Scalar, Span, Style, Type, Value};

use super::is_pod_spec;
use super::ops::{FieldOp, ListOp, MapOp, Op};
use crate::schema::{Field, Strategy, TypeId, keys_in_comment};
use crate::{Effects, Error, Schema, Witness};

pub(super) struct Merger<'m, 'a> {
    pub(super) schema: &'m Schema,
    pub(super) effects: &'m mut Effects<'a>,
    /// Whether the object is of one of Kubernetes' own kinds.
    pub(super) built_in: bool,
    /// How many maps the walk is inside.
    pub(super) depth: usize,
    /// Whether this merge only serves to see what mending a quirk would change.
    pub(super) probing: bool,
}

impl Merger<'_, '_> {
    /// Merges `op` into `node`, which is a map or null.
    pub(super) fn map(&mut self, node: &mut Node, op: &MapOp, ty: Option<TypeId>) -> Result<(), Error> {
        let ty = self.type_of(node, Some(op), ty);
        let flow = node.as_map().filter(|old| !old.is_empty()).map_or(op.flow, |old| old.flow);
        let mut map = match std::mem::replace(&mut node.value, Map::default().into()) {
            Value::Map(map) if op.replace.is_none() => map,
            _ => {
                node.span = op.span;
                Map::default()
            }
        };
        map.flow = flow;
        self.depth += 1;
        let merged = self.fields(&mut map, node.span, op, ty);
        self.depth -= 1;
        node.value = map.into();
        merged
    }

    fn fields(&mut self, map: &mut Map, span: Span, op: &MapOp, ty: Option<TypeId>) -> Result<(), Error> {
        let places = map.positions(op.fields.iter().map(|field| field.key.as_str()));
        let mut patched = vec![false; map.len()];
        let mut keep = vec![true; map.len()];
        for (field, place) in op.fields.iter().zip(places) {
            let schema = self.schema.field(ty, &field.key);
            if let Some(span) = field.overrides {
                self.effects.note(
                    Code::IgnoredText,
                    span,
                    "this deletes the whole list, so its other items are ignored",
                );
            }
            if let Some(at) = place {
                patched[at] = true;
                let entry = &mut map.entries_mut()[at];
                keep[at] = self.value(&mut entry.value, entry.span, field, schema)?;
            } else if let Some(value) = self.added(field, schema)? {
                map.push(Entry::new(field.key.clone(), field.span, value));
            }
        }
        for at in (0..patched.len()).filter(|&at| !patched[at]) {
            keep[at] = !self.drops(&map[at], span);
            if let Some(swept) = self.sweep(&map[at].value, self.schema.field(ty, &map[at].key))? {
                map.entries_mut()[at].value = swept;
            }
        }
        if keep.contains(&false) {
            let mut keep = keep.into_iter();
            map.retain(|_| keep.next().unwrap_or(true));
        }
        self.extras(map, op);
        Ok(())
    }

    /// The value of a field that the object lacks.
    fn added(&mut self, field: &FieldOp, schema: &Field) -> Result<Option<Node>, Error> {
        if let Op::Scalar(node) = &field.op {
            return Ok(Some(quoted(node).unwrap_or_else(|| node.clone())));
        }
        let mut node = Node::null(field.span);
        let noticed = self.effects.notices.len();
        let keep = self.value(&mut node, Span::NONE, field, schema)?;
        // Editing a list that is not there must not leave the maps that led to it.
        let edited = self.effects.notices[noticed..].iter().any(|notice| notice.code == Code::ListEdit);
        Ok(Some(node).filter(|node| keep && !node.is_null() && !(edited && field.op.only_deletes())))
    }

    /// Patches the value of the key at `key_span`, and says whether the field stays.
    fn value(
        &mut self,
        node: &mut Node,
        key_span: Span,
        field: &FieldOp,
        schema: &Field,
    ) -> Result<bool, Error> {
        match (&field.op, &node.value) {
            (Op::Null(_), _) => return Ok(false),
            (Op::Delete(span), old) => {
                let obeyed = match old {
                    _ if node.is_null() => !field.is_list,
                    Value::Map(_) => true,
                    _ => schema.strategy == Strategy::Merge,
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
        match &field.op {
            Op::Map(op) => self.map(node, op, schema.child)?,
            Op::List(op) => self.list(node, op, [key_span, field.span], &field.key, schema)?,
            Op::Scalar(Node { value: Value::Scalar(scalar), span, .. }) => {
                self.effects.overwrite(node, scalar.clone(), *span);
            }
            _ => {}
        }
        Ok(true)
    }

    fn change_shape(&mut self, node: &mut Node, field: &FieldOp) -> Result<(), Error> {
        let new = field.op.literal().map_or("null", |new| new.describe());
        let change = format!("`{}` is {} in the object, but {new} in the patch", field.key, node.describe());
        if self.built_in {
            return Err(Error::new(field.span, change).related(node.span, "the object's value"));
        }
        self.effects.note(Code::Shape, field.span, change);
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
    ) -> Result<(), Error> {
        let hinted =
            self.effects.sources.filter(|_| schema.strategy == Strategy::Replace).and_then(|sources| {
                keys.into_iter().find_map(|key| keys_in_comment(self.schema, sources, key))
            });
        let schema = hinted.as_ref().unwrap_or(schema);
        let merges = match schema.strategy {
            Strategy::Merge => true,
            Strategy::MergeOrEdit => op.holds.deletion.is_none(),
            Strategy::Replace => false,
        };
        if merges {
            return self.keyed(node, op, name, schema);
        }
        if op.holds.deletion.is_some() {
            return self.edit(node, op, name, schema);
        }
        if let Some(span) = op.holds.directive {
            self.effects.note(Code::Directive, span, format!("the directives in `{name}` are obeyed"));
        }
        let mut new = op.literal();
        if let (Some(old), Some(new)) = (node.as_list().filter(|old| !old.is_empty()), new.as_list_mut()) {
            new.flow = old.flow;
            self.effects.replaced_lists.extend(op.replace.is_none().then_some(op.span));
        }
        *node = new;
        Ok(())
    }

    /// The type of a map: the declared one, that of its own `kind`, or that of a pod's `spec`.
    fn type_of(&self, node: &Node, op: Option<&MapOp>, declared: Option<TypeId>) -> Option<TypeId> {
        if !self.built_in && self.depth > 1 && self.effects.mends(Code::ReplacedList) && is_pod_spec(node) {
            return self.schema.named("core.v1.PodSpec");
        }
        let patch = |key| op?.fields.iter().find(|field| field.key == key)?.op.text();
        declared
            .or_else(|| self.schema.root(node.text_at(&["apiVersion"])?, node.text_at(&["kind"])?))
            .or_else(|| self.schema.root(patch("apiVersion")?, patch("kind")?))
    }

    /// Whether a field that the patch does not name is lost, as a bare `key:` is in kustomize.
    fn drops(&mut self, entry: &Entry, parent: Span) -> bool {
        let drops = entry.value.is_blank() && !self.effects.mends(Code::DroppedNull);
        if drops && !self.built_in {
            let message = format!("a patch drops the blank `{}`; `null` would stay", entry.key);
            self.effects.quirk(
                Code::DroppedNull,
                entry.span,
                Witness::Missing(parent, entry.key.clone()),
                message,
            );
        }
        drops
    }

    /// What kustomize's walk does to a value that the patch does not name, if anything.
    pub(super) fn sweep(&mut self, node: &Node, schema: &Field) -> Result<Option<Node>, Error> {
        match &node.value {
            Value::Scalar(_) => Ok(quoted(node)),
            Value::List(list) if schema.strategy == Strategy::Merge => self.sweep_keyed(node, list, schema),
            Value::List(_) => Ok(None),
            Value::Map(_) => self.sweep_map(node, schema.child),
        }
    }

    pub(super) fn sweep_map(&mut self, node: &Node, ty: Option<TypeId>) -> Result<Option<Node>, Error> {
        let ty = self.type_of(node, None, ty);
        let mut drops = false;
        self.depth += 1;
        let swept = node.rewrite_children(|entry, value| {
            let Some(entry) = entry else { return Ok(None) };
            drops |= self.drops(entry, node.span);
            self.sweep(value, self.schema.field(ty, &entry.key))
        });
        self.depth -= 1;
        let mut swept = swept?;
        if drops && let Some(map) = swept.get_or_insert_with(|| node.clone()).as_map_mut() {
            map.retain(|entry| !entry.value.is_blank());
        }
        Ok(swept)
    }
}

/// A plain `yes` or `on` gains quotes when a patch passes over it, and keeps them when overwritten.
/// So does a number, boolean or `null` that a replacement made, which is then a string.
fn quoted(node: &Node) -> Option<Node> {
    let is_made = |scalar: &Scalar| {
        scalar.untyped && !scalar.text.is_empty() && !matches!(scalar.ty, Type::Str | Type::Timestamp)
    };
    let mut scalar = node.as_scalar().filter(|scalar| scalar.needs_quotes() || is_made(scalar))?.clone();
    (scalar.style, scalar.ty, scalar.untyped) = (Style::Double, Type::Str, false);
    Some(Node::new(scalar, node.span))
}

/// Puts `items` in the place of the list or null `node`.
pub(super) fn set_items(node: &mut Node, items: Vec<Node>, op: &ListOp) {
    let mut list: List = items.into_iter().collect();
    match node.as_list().filter(|old| !old.is_empty()) {
        Some(old) => list.flow = old.flow,
        None => (list.flow, node.span) = (op.flow, op.span),
    }
    node.value = list.into();
}
