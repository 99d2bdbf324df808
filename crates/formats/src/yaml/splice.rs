//! Writing a changed tree, copying the old text wherever it still says the right thing.

use std::collections::{HashMap, HashSet};

use krustomize_yaml::{Node, Style, Value};

use super::formatting::Formatting;
use super::layout::{Anchor, Collection, Form, Member, Written};
use super::plan::{self, Step, node_of, offset_of};
use super::scalar::{self, shift};
use crate::gaps::{Gaps, Part, has_comment, whole_lines};
use crate::text::{column, line_end};

/// The text for `new` in the place of `root`, which is a document of `text` and was read as `old`.
pub(super) fn splice(text: &str, root: &Written, formatting: Formatting, old: &Node, new: &Node) -> String {
    let mut splicer = Splicer::new(text, formatting);
    splicer.find_moved(root, old, new);
    let may_vanish = new.as_map().is_some() && !formatting.spells_empty;
    let body = match &root.form {
        Form::Collection(written)
            if !written.members.is_empty()
                && new.as_scalar().is_none()
                && written.is_map == new.as_map().is_some()
                && (written.flow || may_vanish || !new.is_null_or_empty()) =>
        {
            splicer.collection(root, written, old, new)
        }
        _ => new_document(formatting, new),
    };
    body.trim_start_matches('\n').to_owned()
}

pub(super) fn new_document(formatting: Formatting, node: &Node) -> String {
    let mut splicer = Splicer::new("", formatting);
    if formatting.is_json() || node.children().next().is_none() {
        splicer.flow(node)
    } else {
        splicer.block(node, 0)
    }
}

/// The text of a value whose field is gone, and which is wanted elsewhere.
#[derive(Clone)]
struct Moved<'a> {
    member: &'a Member,
    old: &'a Node,
    /// The comment lines above it.
    comments: &'a str,
}

struct Splicer<'a> {
    text: &'a str,
    formatting: Formatting,
    /// The anchors whose value has changed or gone. Their aliases are written out, to keep theirs.
    stale: HashSet<Anchor>,
    moved: HashMap<usize, Moved<'a>>,
}

impl<'a> Splicer<'a> {
    fn new(text: &'a str, formatting: Formatting) -> Self {
        Self { text, formatting, stale: HashSet::new(), moved: HashMap::new() }
    }

    /// Notes the top-level values and list items that go to another field, as in `edit fix`.
    fn find_moved(&mut self, root: &'a Written, old: &'a Node, new: &Node) {
        if !root.is_block_collection() {
            return;
        }
        let mut wanted = HashSet::new();
        new.any(&mut |node| {
            if let Some(offset) = offset_of(node.span) {
                wanted.insert(offset);
            }
            false
        });
        let gone =
            old.entries().iter().filter(|field| !new.entries().iter().any(|kept| kept.key == field.key));
        for field in gone {
            let is_field =
                |member: &&Member| member.key.as_ref().map(|key| key.start) == offset_of(field.span);
            let Some(member) = root.members().iter().find(is_field) else { continue };
            let mut candidates = vec![Moved { member, old: &field.value, comments: "" }];
            if member.value.is_block_collection() && field.value.as_list().is_some() {
                let mut from = member.value.range.start;
                candidates.clear();
                for (member, old) in member.value.members().iter().zip(field.value.items()) {
                    candidates.push(Moved {
                        member,
                        old,
                        comments: whole_lines(&self.text[from..member.range.start]),
                    });
                    from = member.range.end;
                }
            }
            let placed = candidates.into_iter().filter_map(|moved| Some((offset_of(moved.old.span)?, moved)));
            self.moved.extend(placed.filter(|(at, _)| wanted.contains(at)));
        }
    }

    fn moved(&self, node: &Node) -> Option<Moved<'a>> {
        self.moved.get(&offset_of(node.span)?).cloned()
    }

    fn is_stale(&self, value: &Written) -> bool {
        !self.stale.is_empty()
            && value
                .descendants()
                .any(|below| matches!(below.form, Form::Alias(to) if self.stale.contains(&to)))
    }

    fn mark_anchors_stale(&mut self, value: &Written) {
        self.stale.extend(value.descendants().filter_map(|below| below.anchor));
    }

    fn collection(&mut self, written: &Written, collection: &Collection, old: &Node, new: &Node) -> String {
        let members = &collection.members;
        let steps = if collection.is_map {
            plan::map(self.text, members, (old, new), |member| self.is_stale(&member.value))
        } else {
            plan::list(old.items(), new.items())
        };
        if !steps.iter().filter_map(|step| step.written()).is_sorted() {
            self.mark_anchors_stale(written);
        }
        let ranges: Vec<_> = members.iter().map(|member| member.range.clone()).collect();
        let mut gaps = Gaps::between(self.text, written.range.clone(), &ranges, collection.flow);
        let kept: HashSet<usize> = steps.iter().filter_map(|step| step.written()).collect();
        gaps.hand_on_comments(|at| (!kept.contains(&at)).then(|| self.drop_member(collection, at, old)));

        let mut parts = Vec::with_capacity(steps.len());
        for (position, &step) in steps.iter().enumerate() {
            let lead = self.lead(step, position, &gaps);
            let text = match step {
                Step::Keep { at, old, new, renamed } => {
                    self.member(&members[at], renamed, (old, new), collection.flow)
                }
                Step::Hidden { at } => self.text[members[at].range.clone()].to_owned(),
                Step::Add { key, value } if collection.flow => self.flow_member(key, value),
                Step::Add { key, value } => self.block_member(key, value, gaps.column()),
            };
            parts.push(Part { lead, text, was: step.written() });
        }
        gaps.join(parts)
    }

    /// An item that has moved here brings the comments above it.
    fn lead(&self, step: Step, position: usize, gaps: &Gaps) -> String {
        if let Step::Add { key: None, value } = step
            && let Some(moved) = self.moved(value)
            && has_comment(moved.comments)
            && moved.member.key.is_none()
        {
            let from = column(self.text, moved.member.range.start);
            return shift(moved.comments, from, gaps.column()) + &gaps.new_line;
        }
        gaps.lead(step.written(), position)
    }

    /// Takes note that the member at `at` goes, and gives the comment lines in it that stay.
    fn drop_member(&mut self, collection: &Collection, at: usize, parent: &Node) -> String {
        let member = &collection.members[at];
        self.mark_anchors_stale(&member.value);
        if member.key.is_some() && !collection.flow {
            self.comments_in_field(member, node_of(parent, at, member))
        } else {
            String::new()
        }
    }

    /// The comments that outlive a field: those between and after its members, unless these have moved.
    fn comments_in_field(&self, field: &Member, old: Option<&Node>) -> String {
        if old.is_some_and(|old| old.as_list().is_none() && self.moved(old).is_some()) {
            return String::new();
        }
        let mut comments = String::new();
        let mut from = field.value.range.start;
        let items = old.map_or(&[][..], Node::items);
        if items.iter().any(|item| self.moved(item).is_some()) && has_comment(self.line_comment(field)) {
            comments = format!(
                "\n{:1$}{2}",
                "",
                column(self.text, field.range.start),
                self.line_comment(field).trim_start()
            );
        }
        let members = if field.value.is_block_collection() { field.value.members() } else { &[] };
        for (at, member) in members.iter().enumerate() {
            let lines = whole_lines(&self.text[from..member.range.start]);
            if has_comment(lines) && items.get(at).is_none_or(|item| self.moved(item).is_none()) {
                comments += lines;
            }
            from = member.range.end;
        }
        comments + self.below(field)
    }

    /// A written member with its new value.
    fn member(
        &mut self,
        member: &Member,
        renamed: Option<&str>,
        change: (&Node, &Node),
        in_flow: bool,
    ) -> String {
        let mut head = self.text[member.range.start..member.head_end].to_owned();
        if let Some(key) = renamed {
            head = self.key(key, in_flow);
        } else if member.key.as_ref().is_some_and(|key| key.end == member.head_end) && change.0 != change.1 {
            head.push(':');
        }
        head + &self.tail(member, change, in_flow)
    }

    /// What follows the `key:` or `-` of a written member.
    fn tail(&mut self, member: &Member, (old, new): (&Node, &Node), in_flow: bool) -> String {
        let Member { value, head_end, range, .. } = member;
        if old == new && !self.is_stale(value) {
            return self.text[*head_end..range.end].to_owned();
        }
        if old != new
            && let Some(anchor) = value.anchor
        {
            self.stale.insert(anchor);
        }
        if let Some(changed) = self.change_in_place(value, old, new, in_flow) {
            return [
                &self.text[*head_end..value.range.start],
                &changed,
                &self.text[value.range.end..range.end],
            ]
            .concat();
        }
        self.mark_anchors_stale(value);
        if in_flow {
            return format!("{}{}", if member.key.is_some() { " " } else { "" }, self.flow(new));
        }
        let mut tail = self.block_tail(member.key.is_some(), new, column(self.text, range.start));
        for (comment, at) in
            [(self.below(member), tail.len()), (self.line_comment(member), line_end(&tail, 0))]
        {
            // A value that has moved brings its own comments.
            if comment.trim_ascii().lines().next().is_some_and(|first| !tail.contains(first)) {
                tail.insert_str(at, comment);
            }
        }
        tail
    }

    /// The new text of a value that keeps its shape and style.
    fn change_in_place(
        &mut self,
        written: &Written,
        old: &Node,
        new: &Node,
        in_flow: bool,
    ) -> Option<String> {
        match (&written.form, &new.value) {
            (Form::Scalar(Style::Literal | Style::Folded), _) => None,
            (Form::Scalar(style), Value::Scalar(new)) => {
                let style = if *style == Style::Plain { self.formatting.quotes } else { *style };
                Some(scalar::inline(new, style, in_flow))
            }
            (Form::Collection(collection), Value::Map(_) | Value::List(_)) => {
                // An empty `[]` or `{}` is a placeholder, not a choice of style.
                let fits = collection.is_map == new.as_map().is_some()
                    && (in_flow || !collection.members.is_empty())
                    && (collection.flow || !new.is_null_or_empty());
                fits.then(|| self.collection(written, collection, old, new))
            }
            _ => None,
        }
    }

    /// The comment on the first line of a block member, with the space before it.
    fn line_comment(&self, member: &Member) -> &'a str {
        let Written { range, form, .. } = &member.value;
        let line = match form {
            Form::Collection(Collection { flow: false, .. }) => member.head_end..range.start,
            Form::Scalar(Style::Literal | Style::Folded) => range.start..line_end(self.text, range.start),
            _ => range.end..line_end(self.text, range.end),
        };
        let line = &self.text[line];
        line.find(" #").map_or("", |at| &line[line[..at].trim_ascii_end().len()..])
    }

    /// The comment lines that are indented below a block member.
    fn below(&self, member: &Member) -> &'a str {
        &self.text[line_end(self.text, member.value.range.end)..member.range.end]
    }

    fn key(&self, key: &str, in_flow: bool) -> String {
        scalar::string(key, self.formatting.quotes, in_flow) + ":"
    }

    /// The members of a new block collection, the first of them at the cursor.
    fn block(&mut self, node: &Node, column: usize) -> String {
        let entries = node.entries().iter().map(|entry| (Some(entry.key.as_str()), &entry.value));
        let members = entries.chain(node.items().iter().map(|item| (None, item)));
        let written: Vec<_> = members.map(|(key, value)| self.block_member(key, value, column)).collect();
        written.join(&format!("\n{:column$}", ""))
    }

    fn block_member(&mut self, key: Option<&str>, value: &Node, at: usize) -> String {
        let head = key.map_or_else(|| "-".to_owned(), |key| self.key(key, false));
        let reusable = self.moved(value).filter(|moved| {
            let is_scalar = moved.old.as_scalar().is_some() && value.as_scalar().is_some();
            is_scalar || (moved.old.as_map().is_some() && moved.member.key.is_some() == key.is_some())
        });
        head + &match reusable {
            Some(Moved { member, old, .. }) => {
                shift(&self.tail(member, (old, value), false), column(self.text, member.range.start), at)
            }
            None => self.block_tail(key.is_some(), value, at),
        }
    }

    /// A new value after the key or dash at `column`.
    fn block_tail(&mut self, after_key: bool, value: &Node, column: usize) -> String {
        let Formatting { map_indent, list_indent, item_indent, quotes, literals, .. } = self.formatting;
        let (space, inner) =
            if after_key { (1, column + map_indent) } else { (item_indent - 1, column + item_indent) };
        let text = match &value.value {
            Value::Scalar(value) => scalar::literal(&value.text, inner)
                .filter(|_| literals)
                .unwrap_or_else(|| scalar::inline(value, quotes, false)),
            _ if value.is_null_or_empty() => self.flow(value),
            _ if !after_key => self.block(value, inner),
            shape => {
                let inner = if matches!(shape, Value::List(_)) { column + list_indent } else { inner };
                return format!("\n{:inner$}{}", "", self.block(value, inner));
            }
        };
        " ".repeat(space) + &text
    }

    fn flow(&self, node: &Node) -> String {
        let join = |members: Vec<String>| members.join(", ");
        match &node.value {
            Value::Scalar(value) => scalar::inline(value, self.formatting.quotes, true),
            Value::List(list) => format!("[{}]", join(list.iter().map(|item| self.flow(item)).collect())),
            Value::Map(map) => {
                format!(
                    "{{{}}}",
                    join(map.iter().map(|e| self.flow_member(Some(&e.key), &e.value)).collect())
                )
            }
        }
    }

    fn flow_member(&self, key: Option<&str>, value: &Node) -> String {
        key.map(|key| self.key(key, true) + " ").unwrap_or_default() + &self.flow(value)
    }
}
