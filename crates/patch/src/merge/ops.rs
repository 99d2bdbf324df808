//! A merge patch as operations. Directives end here: no operation holds one as data.

use krustomize_core::{Code, Diagnostic, Result};
use krustomize_yaml::{Entry, List, Map, Node, Span, Text, Value};

/// What a patch says about one value.
#[derive(Clone, Debug)]
pub(super) enum Op {
    /// `null`, which deletes a field but is data inside a list that is replaced.
    Null(Node),
    /// `{$patch: delete}`, or a list with the bare item `$patch: delete`.
    Delete(Span),
    /// A scalar or, as an item, a value that is data whatever it holds.
    Scalar(Node),
    Map(MapOp),
    List(ListOp),
}

#[derive(Clone, Debug)]
pub(super) struct FieldOp {
    pub(super) key: Text,
    pub(super) span: Span,
    pub(super) op: Op,
    /// The bare delete of a list that has other items, which then count for nothing.
    pub(super) overrides: Option<Span>,
    /// The place of a directive for the whole list that follows one for an item.
    pub(super) late_directive: Option<Span>,
    /// Whether it was written as a list, which an [`Op::Delete`] no longer shows.
    pub(super) is_list: bool,
}

#[derive(Clone, Debug, Default)]
pub(super) struct MapOp {
    pub(super) span: Span,
    pub(super) flow: bool,
    /// The place of `$patch: replace`.
    pub(super) replace: Option<Span>,
    /// In the order of their keys, which is the order in which kustomize applies them.
    pub(super) fields: Vec<FieldOp>,
    pub(super) extras: Vec<(Span, Extra)>,
    pub(super) holds: Holds,
}

/// The directives that act on a map's other fields.
#[derive(Clone, Debug)]
pub(super) enum Extra {
    RetainKeys(Vec<Text>),
    DeleteFromPrimitiveList(Text, List),
    SetElementOrder(Text, List),
}

#[derive(Clone, Debug)]
pub(super) struct ListOp {
    pub(super) span: Span,
    pub(super) flow: bool,
    /// The place of a bare `$patch: replace` item.
    pub(super) replace: Option<Span>,
    /// The place of a bare `$patch: merge` item.
    pub(super) merge: Option<Span>,
    pub(super) items: Vec<Item>,
    pub(super) holds: Holds,
}

#[derive(Clone, Debug)]
pub(super) enum Item {
    /// An item with `$patch: delete`, and its other fields.
    Delete(Node),
    Keep(Op),
}

/// The first directives that a subtree was written with.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Holds {
    pub(super) directive: Option<Span>,
    /// One that deletes or asks for a merge, which makes the lists around it edits.
    pub(super) deletion: Option<Span>,
}

impl Holds {
    fn deletion(span: Span) -> Self {
        Self { directive: Some(span), deletion: Some(span) }
    }

    fn add(&mut self, other: Self) {
        self.directive = self.directive.or(other.directive);
        self.deletion = self.deletion.or(other.deletion);
    }
}

#[derive(Clone, Copy, PartialEq)]
enum Directive {
    Delete,
    Replace,
    Merge,
}

fn directive(node: &Node) -> Result<Option<(Directive, Span)>> {
    let Some(entry) = node.as_map().and_then(|map| map.entry("$patch")) else { return Ok(None) };
    let directive = match entry.value.text().map_or("", Text::as_str) {
        "delete" => Directive::Delete,
        "replace" => Directive::Replace,
        "merge" => Directive::Merge,
        other => {
            return Err(Diagnostic::error(
                entry.value.span,
                "`$patch` must be `delete`, `replace` or `merge`",
            )
            .with_code(Code::Directive)
            .suggest(other, ["delete", "replace", "merge"]));
        }
    };
    Ok(Some((directive, entry.span)))
}

impl Op {
    pub(super) fn parse(node: &Node) -> Result<Self> {
        match &node.value {
            Value::Scalar(_) if node.is_null() => Ok(Self::Null(node.clone())),
            Value::Scalar(_) => Ok(Self::Scalar(node.clone())),
            Value::List(list) => Self::parse_list(list, node.span),
            Value::Map(map) => match directive(node)? {
                Some((Directive::Delete, span)) => Ok(Self::Delete(span)),
                directive => MapOp::parse(map, node.span, directive).map(Self::Map),
            },
        }
    }

    /// The place of the first null in a map, at any depth of maps.
    pub(super) fn null_field(&self) -> Option<Span> {
        match self {
            Self::Null(null) => Some(null.span),
            Self::Map(map) => map.fields.iter().find_map(|field| field.op.null_field()),
            _ => None,
        }
    }

    /// A list that is taken as it is written.
    fn verbatim(list: &Node) -> Self {
        let items = list.items().iter().map(|item| Item::Keep(Self::Scalar(item.clone()))).collect();
        Self::List(ListOp {
            span: list.span,
            flow: false,
            replace: None,
            merge: None,
            items,
            holds: Holds::default(),
        })
    }

    /// Whether all that this does is delete, so that it has nothing to add where it finds nothing.
    pub(super) fn only_deletes(&self) -> bool {
        match self {
            Self::Null(_) | Self::Delete(_) => true,
            Self::Scalar(_) => false,
            Self::Map(map) => {
                map.holds.deletion.is_some() && map.fields.iter().all(|field| field.op.only_deletes())
            }
            Self::List(list) => list.holds.deletion.is_some() && list.kept().all(Self::only_deletes),
        }
    }

    fn parse_list(list: &List, span: Span) -> Result<Self> {
        let items = Vec::with_capacity(list.len());
        let mut op =
            ListOp { span, flow: list.flow, replace: None, merge: None, items, holds: Holds::default() };
        for item in list.iter() {
            match (directive(item)?, item.entries().len()) {
                (Some((Directive::Delete, span)), 1) => return Ok(Self::Delete(span)),
                (Some((Directive::Delete, span)), _) => {
                    let fields = item.entries().iter().filter(|entry| entry.key != "$patch").cloned();
                    op.items.push(Item::Delete(Node::new(fields.collect::<Map>(), item.span)));
                    op.holds.add(Holds::deletion(span));
                }
                (Some((directive, span)), 1) => {
                    op.replace = op.replace.or((directive == Directive::Replace).then_some(span));
                    op.merge = op.merge.or((directive == Directive::Merge).then_some(span));
                    op.holds.add(Holds::deletion(span));
                }
                _ => {
                    let item = Self::parse(item)?;
                    op.holds.add(item.holds());
                    op.items.push(Item::Keep(item));
                }
            }
        }
        op.holds.deletion = op.holds.deletion.filter(|_| op.replace.is_none());
        Ok(Self::List(op))
    }

    pub(super) fn holds(&self) -> Holds {
        match self {
            Self::Null(_) | Self::Scalar(_) => Holds::default(),
            Self::Delete(span) => Holds::deletion(*span),
            Self::Map(map) => map.holds,
            Self::List(list) => list.holds,
        }
    }

    pub(super) fn span(&self) -> Span {
        match self {
            Self::Null(node) | Self::Scalar(node) => node.span,
            Self::Delete(span) | Self::Map(MapOp { span, .. }) | Self::List(ListOp { span, .. }) => *span,
        }
    }

    /// The operation on the field `key`, if this one is on a map.
    pub(super) fn field(&self, key: &str) -> Option<&Self> {
        let Self::Map(map) = self else { return None };
        map.fields.iter().find(|field| field.key == key).map(|field| &field.op)
    }

    pub(super) fn text(&self) -> Option<&Text> {
        if let Self::Scalar(node) = self { node.text() } else { None }
    }

    /// The value as it was written, nulls included, less its directives and what they delete.
    pub(super) fn literal(&self) -> Option<Node> {
        match self {
            Self::Null(node) | Self::Scalar(node) => Some(node.clone()),
            Self::Delete(_) => None,
            Self::List(op) => Some(op.literal()),
            Self::Map(op) => {
                let entry =
                    |field: &FieldOp| Some(Entry::new(field.key.clone(), field.span, field.op.literal()?));
                let mut map: Map = op.fields.iter().filter_map(entry).collect();
                map.flow = op.flow;
                Some(Node::new(map, op.span))
            }
        }
    }
}

impl Item {
    pub(super) fn span(&self) -> Span {
        match self {
            Self::Delete(fields) => fields.span,
            Self::Keep(op) => op.span(),
        }
    }

    /// Whether this is a stray `-` or `{}`.
    pub(super) fn is_hollow(&self) -> bool {
        match self {
            Self::Keep(Op::Null(_)) => true,
            Self::Keep(Op::Map(map)) => map.fields.is_empty(),
            _ => false,
        }
    }
}

impl ListOp {
    pub(super) fn kept(&self) -> impl Iterator<Item = &Op> {
        self.items.iter().filter_map(|item| if let Item::Keep(op) = item { Some(op) } else { None })
    }

    pub(super) fn literal(&self) -> Node {
        let mut list: List = self.kept().filter_map(Op::literal).collect();
        list.flow = self.flow;
        Node::new(list, self.span)
    }
}

impl MapOp {
    fn parse(map: &Map, span: Span, directive: Option<(Directive, Span)>) -> Result<Self> {
        let mut op = Self { span, flow: map.flow, fields: Vec::with_capacity(map.len()), ..Self::default() };
        op.holds.directive = directive.map(|(_, span)| span);
        op.replace =
            directive.filter(|&(directive, _)| directive == Directive::Replace).map(|(_, span)| span);
        for entry in map.iter().filter(|entry| entry.key != "$patch") {
            if let Some(extra) = Extra::parse(entry)? {
                let deletes = matches!(extra, Extra::DeleteFromPrimitiveList(..));
                op.holds.add(Holds { directive: Some(entry.span), deletion: deletes.then_some(entry.span) });
                op.extras.push((entry.span, extra));
            } else {
                let field =
                    if holds_patches(entry) { Op::verbatim(&entry.value) } else { Op::parse(&entry.value)? };
                let overrides =
                    (matches!(field, Op::Delete(_)) && entry.value.items().len() > 1).then(|| field.span());
                op.holds.add(field.holds());
                let is_list = entry.value.as_list().is_some();
                op.fields.push(FieldOp {
                    overrides,
                    late_directive: late_directive(entry.value.items()),
                    key: entry.key.clone(),
                    span: entry.span,
                    op: field,
                    is_list,
                });
            }
        }
        op.holds.deletion = op.holds.deletion.filter(|_| op.replace.is_none());
        op.edit_directed_lists();
        op.fields.sort_unstable_by(|a, b| a.key.cmp(&b.key));
        Ok(op)
    }

    /// A directive about a list means that the list is edited, not replaced.
    fn edit_directed_lists(&mut self) {
        for (span, extra) in &self.extras {
            let (Extra::DeleteFromPrimitiveList(key, _) | Extra::SetElementOrder(key, _)) = extra else {
                continue;
            };
            if let Some(FieldOp { op: Op::List(list @ ListOp { replace: None, .. }), .. }) =
                self.fields.iter_mut().find(|field| field.key == *key)
            {
                list.holds.add(Holds::deletion(*span));
            }
        }
    }
}

/// A directive for the whole list that kustomize overlooks, since it reads only the first item that has a `$patch`.
fn late_directive(items: &[Node]) -> Option<Span> {
    let mut directed = items.iter().filter(|item| item.get("$patch").is_some());
    directed.next()?;
    directed.find(|item| item.entries().len() == 1).map(|item| item.span)
}

/// Whether a field carries whole patches for a later kustomize, as Flux's objects do. Their directives are data.
fn holds_patches(entry: &Entry) -> bool {
    entry.key == "patchesStrategicMerge"
        && entry
            .value
            .as_list()
            .is_some_and(|patches| patches.iter().all(|patch| patch.get("kind").is_some()))
}

impl Extra {
    fn parse(entry: &Entry) -> Result<Option<Self>> {
        let list = || match entry.value.as_list() {
            Some(list) => Ok(list.clone()),
            None => Err(Diagnostic::error(entry.span, format!("`{}` needs a list", entry.key))),
        };
        Ok(if !entry.key.starts_with('$') {
            None
        } else if entry.key == "$retainKeys" {
            Some(Self::RetainKeys(list()?.iter().filter_map(Node::text).cloned().collect()))
        } else if let Some(field) = entry.key.strip_prefix("$deleteFromPrimitiveList/") {
            Some(Self::DeleteFromPrimitiveList(field.into(), list()?))
        } else if let Some(field) = entry.key.strip_prefix("$setElementOrder/") {
            Some(Self::SetElementOrder(field.into(), list()?))
        } else {
            None
        })
    }
}
