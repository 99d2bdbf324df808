//! Leads from an offset in an object's printed text back to the key or value that was printed there.

use std::cell::OnceCell;
use std::sync::Arc;

use foldhash::HashMap;
use krustomize_yaml::{Entry, Map, Node, Source, Sources, Span, Text, Value};

use super::is_expression;

/// How many expressions of one value get a place of their own. Finding one takes a pass over the value.
const PLACED_EXACTLY: usize = 1000;

/// A key or value that holds an expression.
pub(super) struct Site {
    /// Where it starts in the printed text.
    offset: usize,
    pub(super) text: Text,
    pub(super) span: Span,
    /// Where the first variable that it reads was set.
    pub(super) variable: Option<Span>,
    embedded: OnceCell<Arc<Source>>,
}

#[derive(Default)]
pub(super) struct Sites {
    /// In the order of the printed text.
    sites: Vec<Site>,
    by_value: HashMap<(Span, Text), usize>,
    /// The offset of each `${` in the printed text.
    openings: Vec<usize>,
}

impl Sites {
    /// Also returns `object` with its keys in the order of `printed`, which was parsed from `text`.
    pub(super) fn new(object: &Node, printed: &Node, text: &str) -> (Node, Self) {
        let mut sites =
            Self { openings: text.match_indices("${").map(|(at, _)| at).collect(), ..Self::default() };
        (sites.order(object, printed), sites)
    }

    fn order(&mut self, node: &Node, printed: &Node) -> Node {
        match (&node.value, &printed.value) {
            (Value::Map(map), Value::Map(printed)) => {
                let places = map.positions(printed.iter().map(|entry| entry.key.as_str()));
                let entries = printed.iter().zip(places).filter_map(|(printed, at)| {
                    let Entry { key, span, value, .. } = &map[at?];
                    self.add(key, *span, printed.span);
                    Some(Entry::new(key.clone(), *span, self.order(value, &printed.value)))
                });
                Node::new(entries.collect::<Map>(), node.span)
            }
            (Value::List(items), Value::List(printed)) => Node::list(
                items.iter().zip(printed.iter()).map(|(item, printed)| self.order(item, printed)),
                node.span,
            ),
            _ => {
                node.text().into_iter().for_each(|text| self.add(text, node.span, printed.span));
                node.clone()
            }
        }
    }

    fn add(&mut self, text: &Text, span: Span, printed: Span) {
        if is_expression(text) {
            self.by_value.insert((span, text.clone()), self.sites.len());
            let (offset, text) = (printed.offset(), text.clone());
            self.sites.push(Site { offset, text, span, variable: None, embedded: OnceCell::new() });
        }
    }

    pub(super) fn iter(&self) -> impl Iterator<Item = &Site> {
        self.sites.iter()
    }

    fn index(&self, offset: usize) -> usize {
        self.sites.partition_point(|site| site.offset <= offset).saturating_sub(1)
    }

    /// Records that the expression at `offset` read the variable that was set at `variable`.
    pub(super) fn credit(&mut self, offset: usize, variable: Span) {
        let index = self.index(offset);
        if let Some(site) = self.sites.get_mut(index).filter(|_| variable != Span::NONE) {
            site.variable.get_or_insert(variable);
        }
    }

    pub(super) fn variable_of(&self, value: &Node) -> Option<Span> {
        self.sites[*self.by_value.get(&(value.span, value.text()?.clone()))?].variable
    }

    /// Where the `${` at `offset` of the printed text was written.
    pub(super) fn place(&self, offset: usize, sources: &Sources) -> Span {
        let Some(site) = self.sites.get(self.index(offset)) else { return Span::NONE };
        let before = |offset| self.openings.partition_point(|&opening| opening < offset);
        let nth = before(offset).saturating_sub(before(site.offset));
        let exact = || {
            let (at, _) = site.text.match_indices("${").take(PLACED_EXACTLY).nth(nth)?;
            let span = site.embedded.get_or_init(|| sources.embed(site.span, &site.text)).span(at);
            // A generator or a transformer may have made the text, and then it is not written at its span.
            let (file, found) = sources.resolve(span)?;
            let opening = &site.text[at..site.text.ceil_char_boundary(at + 3)];
            file.text()[found..].starts_with(opening).then_some(span)
        };
        exact().unwrap_or(site.span)
    }
}
