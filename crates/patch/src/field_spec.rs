//! A field spec names a field of some kinds: `spec/template/spec/containers[]/image`.

use std::sync::OnceLock;

use ecow::EcoVec;
use krustomize_core::rows::split;
use krustomize_core::{Diagnostic, Gvk, Id, Result};
use krustomize_yaml::{Entry, ErrorKind, List, MAX_DEPTH, Map, Node, Span, Text, Value};

/// A field of some kinds, at which a transformer acts.
#[derive(Clone, Debug)]
pub struct FieldSpec {
    /// The kinds.
    pub gvk: Gvk,
    /// The path, as it was written.
    pub path: Text,
    /// Whether the field is made if it is absent.
    pub create: bool,
    /// Nowhere, for a default one.
    pub span: Span,
    /// A build uses few of the hundreds of default specs, so a path is split when it is first followed.
    segments: OnceLock<EcoVec<Segment>>,
}

#[derive(Clone, Debug)]
struct Segment {
    key: Text,
    /// Written `key[]`: it is never made, but a null there becomes `[]`.
    list: bool,
    /// Not so if it is empty, or is written as other paths pick items: `0`, `-`, `*` or `[name=a]`.
    is_key: bool,
}

impl Segment {
    fn all_of(path: &str) -> EcoVec<Self> {
        let mut segments: Vec<Self> = Vec::with_capacity(8);
        for piece in split(path.strip_prefix('/').unwrap_or(path), b'/') {
            let (key, list) = piece.strip_suffix("[]").map_or((piece, false), |key| (key, true));
            let escaped = segments
                .last()
                .and_then(|last| last.key.strip_suffix('\\'))
                .map(|start| format!("{start}/{key}"));
            if escaped.is_some() {
                segments.pop();
            }
            let key = escaped.as_deref().unwrap_or(key).trim();
            let picks_items = matches!(key, "*" | "-") || (key.starts_with('[') && key.ends_with(']'));
            let is_key = !picks_items && !key.bytes().all(|byte| byte.is_ascii_digit());
            segments.push(Self { key: key.into(), list, is_key });
        }
        segments.into()
    }
}

impl FieldSpec {
    /// The field at `path` of the kinds that `gvk` selects.
    pub fn new(gvk: Gvk, path: &str, create: bool, span: Span) -> Self {
        Self { gvk, path: path.into(), create, span, segments: OnceLock::new() }
    }

    #[inline]
    fn segments(&self) -> &[Segment] {
        self.segments.get_or_init(|| Segment::all_of(&self.path))
    }

    /// Fails if the path is deeper than any object may be.
    pub fn within_limits(self) -> Result<Self> {
        if self.segments().len() > MAX_DEPTH { Err(ErrorKind::Depth.at(self.span).into()) } else { Ok(self) }
    }

    /// Whether it is one of kustomize's defaults.
    pub fn is_built_in(&self) -> bool {
        self.span == Span::NONE
    }

    /// Whether the object that `id` names is of one of its kinds.
    #[inline]
    pub fn applies_to(&self, id: &Id) -> bool {
        self.gvk.holds(id)
    }

    /// The same field, as seen from the value that the first `count` segments lead to.
    #[must_use]
    pub fn below(&self, count: usize) -> Self {
        let segments: EcoVec<Segment> = self.segments().iter().skip(count).cloned().collect();
        Self { segments: segments.into(), ..self.clone() }
    }

    /// The null, if any, that stands in the place of the field or of a map on the way to it.
    pub fn null_on_the_way<'n>(&self, root: &'n Node) -> Option<&'n Node> {
        let mut node = root;
        for segment in self.segments() {
            node = node.as_map()?.get(&segment.key)?;
            if node.is_null() {
                return Some(node);
            }
        }
        None
    }

    /// Whether a walk has work to do: `test` accepts a field, or a list on the way is null. Every field is tested.
    fn search(
        &self,
        mut node: &Node,
        mut rest: &[Segment],
        test: &mut impl FnMut(&Node) -> bool,
    ) -> Result<bool> {
        while let Some((segment, after)) = rest.split_first() {
            let map = match &node.value {
                Value::Map(map) => map,
                Value::List(list) => {
                    return list
                        .iter()
                        .try_fold(false, |found, item| Ok(found | self.search(item, rest, test)?));
                }
                Value::Scalar(_) => return self.pass_scalar(node).map(|()| false),
            };
            let Some(at) = map.find(self.key(segment)?.into()) else { return Ok(false) };
            (node, rest) = (&map[at].value, after);
            if segment.list && node.is_null() {
                return Ok(true);
            }
        }
        Ok(!node.is_null() && test(node))
    }

    /// Calls `change` on the fields, if `wanted` accepts one of them. Otherwise nothing is copied.
    pub fn edit_if(
        &self,
        root: &mut Node,
        mut wanted: impl FnMut(&Node) -> bool,
        change: &mut impl FnMut(&mut Node) -> Result<()>,
    ) -> Result<()> {
        if !self.search(root, self.segments(), &mut wanted)? {
            return Ok(());
        }
        self.walk(root, self.segments(), None, &mut |field| {
            if field.is_null() { Ok(()) } else { change(field) }
        })
    }

    /// Like [`edit_if`](Self::edit_if), but `change` gets the map that holds the field, and the field's key.
    pub fn edit_holders_if(
        &self,
        root: &mut Node,
        mut wanted: impl FnMut(&Node) -> bool,
        change: &mut impl FnMut(&mut Node, &str) -> Result<()>,
    ) -> Result<()> {
        fn each_map(node: &mut Node, change: &mut impl FnMut(&mut Node) -> Result<()>) -> Result<()> {
            match &mut node.value {
                Value::Map(_) => change(node),
                Value::List(list) => list.items_mut().iter_mut().try_for_each(|item| each_map(item, change)),
                Value::Scalar(_) => Ok(()),
            }
        }
        match self.segments().split_last() {
            Some((last, way)) if self.search(root, self.segments(), &mut wanted)? => {
                self.walk(root, way, None, &mut |holders| {
                    each_map(holders, &mut |holder| change(holder, &last.key))
                })
            }
            _ => Ok(()),
        }
    }

    /// Like [`edit`](Self::edit), but a field that is null comes as such even without `create`.
    pub fn edit_with_nulls(
        &self,
        root: &mut Node,
        span: Span,
        change: &mut impl FnMut(&mut Node) -> Result<()>,
    ) -> Result<()> {
        self.walk(root, self.segments(), self.create.then_some(span), change)
    }

    /// Calls `change` on each field. With `create`, what is absent is made with `span`, and the
    /// field itself comes as a null.
    pub fn edit(
        &self,
        root: &mut Node,
        span: Span,
        change: &mut impl FnMut(&mut Node) -> Result<()>,
    ) -> Result<()> {
        if self.create {
            self.walk(root, self.segments(), Some(span), change)
        } else {
            self.edit_if(root, |_| true, change)
        }
    }

    fn walk(
        &self,
        node: &mut Node,
        rest: &[Segment],
        make: Option<Span>,
        change: &mut impl FnMut(&mut Node) -> Result<()>,
    ) -> Result<()> {
        let Some((segment, after)) = rest.split_first() else { return change(node) };
        let map = match &mut node.value {
            Value::Map(map) => map,
            Value::List(list) => {
                return list.items_mut().iter_mut().try_for_each(|item| self.walk(item, rest, make, change));
            }
            Value::Scalar(_) => return self.pass_scalar(node),
        };
        let key = self.key(segment)?;
        let at = match (map.find(key.into()), make.filter(|_| !segment.list)) {
            (Some(at), _) => at,
            (None, Some(span)) => {
                map.push(Entry::new(key.clone(), span, Node::null(span)));
                map.len() - 1
            }
            (None, None) => return Ok(()),
        };
        let child = &mut map.entries_mut()[at].value;
        if child.is_null() && segment.list {
            // A null that kustomize has dropped by now stays marked so.
            let marks = child.marks();
            child.value = List::default().into();
            *child.marks_mut() = marks;
        } else if child.is_null() && make.is_some() && !after.is_empty() {
            child.value = Map::default().into();
        }
        self.walk(child, after, make, change)
    }

    #[inline]
    fn key<'s>(&self, segment: &'s Segment) -> Result<&'s Text> {
        if segment.is_key { Ok(&segment.key) } else { Err(self.no_key(&segment.key)) }
    }

    #[cold]
    fn no_key(&self, part: &str) -> Diagnostic {
        if part.is_empty() {
            return Diagnostic::error(self.span, "this field spec's `path` is empty, or has an empty part");
        }
        Diagnostic::error(self.span, format!("a field spec's `path` takes only keys, and not `{part}`"))
            .with_help("a path goes into every item of a list by itself; for a map, list a path for each key")
    }

    /// A null ends the walk, and any other scalar is in its way.
    fn pass_scalar(&self, node: &Node) -> Result<()> {
        if node.is_null() { Ok(()) } else { Err(self.mismatch("a map or a list on the way to", node)) }
    }

    /// The error for a field that holds the wrong shape.
    pub fn mismatch(&self, wanted: &str, node: &Node) -> Diagnostic {
        Diagnostic::error(
            node.span,
            format!("expected {wanted} `{}`, but this is {}", self.path, node.describe()),
        )
        .related(self.span, "the field spec")
    }

    /// The text of a field that must be a scalar. A null has none.
    pub fn text_of<'n>(&self, node: &'n Node) -> Result<&'n str> {
        match node.as_scalar() {
            Some(_) => Ok(node.text().map_or("", Text::as_str)),
            None => Err(self.mismatch("a scalar at", node)),
        }
    }
}
