//! Prints a tree in the order and styles of its source, with that source's comments.
//! kustomize does this to YAML that is embedded in a string, when a replacement writes into it.

use foldhash::HashMap;

use super::MAX_SIMPLE_KEY;
use super::comments::{self, Before, Gap, is_block_collection};
use super::properties::{self, Bearer};
use super::writer::Writer;
use crate::quoting::kept_style;
use crate::{Entry, Node, Scalar, Source, Span, Style, Type, Value};

/// `node`, which was read from `source` and perhaps changed since, indented afresh.
pub fn reprint(node: &Node, source: &Source) -> String {
    let mut out = String::new();
    let mut printer = Reprinter {
        writer: Writer::unbounded(&mut out),
        source,
        properties: properties::of(source),
        seen: None,
        before: Before::default(),
        levels: Vec::new(),
        carried: Vec::new(),
        head: Vec::new(),
        foot_indent: None,
        is_tagged: false,
    };
    if node.as_scalar().is_none() && !is_block_collection(node) {
        printer.open_line(node.span, 0, false);
    }
    if printer.properties(Bearer::Item(node.span), "") && !is_block_collection(node) {
        printer.writer.push(" ");
    }
    printer.value(node, node.span, 0);
    printer.comments_above(source.span(source.text().len()), 0);
    printer.write_head(0);
    printer.writer.end_line();
    out
}

struct Reprinter<'a> {
    writer: Writer<'a>,
    source: &'a Source,
    properties: HashMap<Bearer, Vec<&'a str>>,
    /// The start of the last source line whose comments were printed.
    seen: Option<usize>,
    before: Before,
    /// The collections that the last value lay in, outermost first.
    levels: Vec<Level>,
    /// Foot comments with no field to follow, which kustomize moves below the next field or item.
    carried: Vec<&'a str>,
    /// The comments that go above the next field or item. A blank item passes them on.
    head: Vec<&'a str>,
    /// The column of a foot comment that was just written.
    foot_indent: Option<usize>,
    /// Whether the source's tag for the next value has been written.
    is_tagged: bool,
}

struct Level {
    /// Its column in the source.
    column: usize,
    /// Its column in the output.
    indent: usize,
    is_map: bool,
}

impl<'a> Reprinter<'a> {
    /// Writes `node` where the cursor stands. Its line comment is the one on the line of `line`.
    fn value(&mut self, node: &Node, line: Span, indent: usize) {
        match &node.value {
            Value::Map(map) if is_block_collection(node) => {
                for (at, entry) in map.iter().enumerate() {
                    if at > 0 || self.seen.is_none() {
                        self.open_line(entry.span, indent, false);
                    }
                    self.enter_level(entry.span, indent, true);
                    let carried = std::mem::take(&mut self.carried);
                    self.key(entry, Some(indent));
                    self.field_value(entry, indent);
                    self.foot(&carried, indent);
                }
                // kustomize loses the comments that a blank item passes to the end of a map.
                self.head.clear();
            }
            Value::List(list) if is_block_collection(node) => {
                for (at, item) in list.iter().enumerate() {
                    let dash = comments::dash(self.source, item.span);
                    if at > 0 || self.seen.is_none() {
                        self.open_line(dash, indent, item.is_blank());
                    }
                    self.enter_level(dash, indent, false);
                    self.writer.push("-");
                    if self.properties(Bearer::Item(item.span), " ") && is_block_collection(item) {
                        self.writer.start_line(indent + 2);
                    } else if !item.is_blank() {
                        self.writer.push(" ");
                    }
                    self.comments_before_first_child(item, dash, indent + 2);
                    if item.is_blank() {
                        self.before = Before { dash: Some(dash), ..Before::default() };
                    } else {
                        self.value(item, dash, indent + 2);
                    }
                    let carried = std::mem::take(&mut self.carried);
                    self.foot(&carried, indent);
                }
            }
            Value::Scalar(scalar) if matches!(style(scalar, false), Style::Literal | Style::Folded) => {
                self.writer.block_header(&scalar.text, style(scalar, false));
                if line != node.span {
                    self.comment_beside(line);
                }
                self.writer.block_lines(&scalar.text, style(scalar, false), indent);
                self.before.block = comments::block_column(self.source, node);
            }
            _ => {
                self.inline(node, false, indent);
                let end = comments::last_line(self.source, node);
                self.comment_beside(end.unwrap_or(line));
                self.before.end = end.map(Span::offset);
                self.before.opens = node.is_blank();
                self.before.block = comments::block_column(self.source, node);
            }
        }
    }

    fn field_value(&mut self, entry: &Entry, indent: usize) {
        let (value, key) = (&entry.value, entry.span);
        if !is_block_collection(value) || entry.key.len() > MAX_SIMPLE_KEY {
            self.writer.push(if value.is_blank() { "" } else { " " });
            self.comments_before_first_child(value, key, indent + 2);
            return self.value(value, key, indent + 2);
        }
        self.comment_beside(key);
        let (first, indent) = match value.entries().first() {
            Some(entry) => (entry.span, indent + 2),
            None => (
                value.items().first().map_or(Span::NONE, |item| comments::dash(self.source, item.span)),
                indent,
            ),
        };
        self.before.opens = true;
        self.open_line(first, indent, value.items().first().is_some_and(Node::is_blank));
        self.value(value, value.span, indent);
    }

    fn inline(&mut self, node: &Node, in_flow: bool, indent: usize) {
        let is_whole_float =
            |scalar: &Scalar| scalar.ty == Type::Float && Type::of(&scalar.text) == Type::Int;
        if !std::mem::take(&mut self.is_tagged) && node.as_scalar().is_some_and(is_whole_float) {
            self.writer.push("!!float ");
        }
        match &node.value {
            Value::Scalar(_) if in_flow && node.is_blank() => self.writer.push("''"),
            Value::Scalar(scalar) if self.is_alias(node) => self.writer.push(&scalar.text),
            Value::Scalar(scalar) => self.writer.scalar(&scalar.text, style(scalar, in_flow), indent),
            Value::List(_) | Value::Map(_) => self.flow(node, indent),
        }
    }

    /// Writes a flow collection on one line, which only comments break.
    fn flow(&mut self, node: &Node, indent: usize) {
        let (open, close) = if node.as_map().is_some() { ("{", "}") } else { ("[", "]") };
        let keys = node.entries().iter().map(Some).chain(std::iter::repeat(None));
        let mut previous = None;
        self.writer.push(open);
        for (value, entry) in node.children().zip(keys) {
            let start = entry.map_or(value.span, |entry| entry.span);
            let broken = self.comments_in_flow(previous, start, indent);
            match (broken, previous) {
                (true, _) => self.writer.start_line(indent),
                (false, Some(_)) => self.writer.push(", "),
                (false, None) => {}
            }
            if let Some(entry) = entry {
                self.key(entry, None);
                self.writer.push(" ");
            } else if self.properties(Bearer::Item(value.span), "") {
                self.writer.push(" ");
            }
            self.inline(value, true, indent + 2);
            previous = Some(comments::last_line(self.source, value).unwrap_or(value.span));
        }
        let end = comments::last_line(self.source, node).unwrap_or(Span::NONE);
        if self.comments_in_flow(previous, end, indent) {
            self.writer.start_line(indent.saturating_sub(2));
        }
        self.writer.push(close);
    }

    /// Writes the comments between two places in a flow collection, and says whether there were any.
    fn comments_in_flow(&mut self, previous: Option<Span>, next: Span, indent: usize) -> bool {
        let end = previous.filter(|&span| self.source.holds(span)).map(Span::offset);
        self.before = Before { opens: previous.is_none(), end, ..Before::default() };
        let Some(gap) = self.gap_above(next) else { return false };
        // A comment on the line of `next` follows that, or the whole collection.
        let ends_line = previous.filter(|span| self.source.line_at(span.offset()).end < next.offset());
        let beside = ends_line.and_then(|span| comments::beside(self.source, span));
        if beside.is_none() && gap.feet.is_empty() && gap.head.is_empty() {
            return false;
        }
        self.writer.push(if previous.is_some() { "," } else { "" });
        self.comment_beside(ends_line.unwrap_or(Span::NONE));
        for foot in &gap.feet {
            self.lines(&foot.lines, indent);
            if !self.source.text()[next.offset()..].starts_with([']', '}']) {
                self.lines(&[""], 0);
            }
        }
        self.lines(&gap.head, indent);
        true
    }

    /// Writes a key, its colon, and its value's anchor and tag. In a flow map there is no `indent`.
    fn key(&mut self, entry: &Entry, indent: Option<usize>) {
        let style = self.key_style(&entry.key, entry.span, indent.is_none());
        if self.properties(Bearer::Key(entry.span), "") {
            self.writer.push(" ");
        }
        if entry.key == "<<" && !self.is_tagged && style == Style::Plain {
            self.writer.push("!!merge ");
        }
        if entry.key.len() > MAX_SIMPLE_KEY {
            self.writer.push("? ");
            self.writer.scalar(&entry.key, style, 0);
            match indent {
                Some(indent) => self.writer.start_line(indent),
                None => self.writer.push(" "),
            }
            self.writer.push(":");
        } else {
            self.writer.key(&entry.key, style);
        }
        self.properties(Bearer::ValueOf(entry.span), " ");
    }

    /// Writes the anchor and the tag of `bearer` after `space`, and says whether it has either.
    fn properties(&mut self, bearer: Bearer, space: &str) -> bool {
        let words = self.properties.get(&bearer).map_or(&[][..], Vec::as_slice);
        self.is_tagged = words.iter().any(|word| word.starts_with('!'));
        if !words.is_empty() {
            self.writer.push(space);
            self.writer.push(&words.join(" "));
        }
        !words.is_empty()
    }

    fn is_alias(&self, node: &Node) -> bool {
        self.source.holds(node.span) && self.source.text().as_bytes().get(node.span.offset()) == Some(&b'*')
    }

    /// Keys keep no style in the tree, so it is read off the source.
    fn key_style(&self, key: &str, span: Span, in_flow: bool) -> Style {
        match self.source.text().as_bytes().get(span.offset()).filter(|_| self.source.holds(span)) {
            Some(b'\'') if !key.contains('\n') => Style::Single,
            _ if key.contains('\n') => Style::Double,
            Some(b'"') => Style::Double,
            Some(_) => Style::Plain,
            None => kept_style(key, Style::Plain, in_flow),
        }
    }

    fn enter_level(&mut self, start: Span, indent: usize, is_map: bool) {
        // A list may start in the column of its key.
        self.levels
            .retain(|level| level.indent < indent || (level.is_map && !is_map && level.indent == indent));
        if self.source.holds(start) {
            let column = start.offset() - self.source.line_at(start.offset()).start;
            self.levels.push(Level { column, indent, is_map });
        }
    }

    fn open_line(&mut self, span: Span, indent: usize, is_blank_item: bool) {
        self.comments_above(span, indent);
        if !is_blank_item {
            self.write_head(indent);
        }
        self.seen.get_or_insert(0);
        self.writer.start_line(indent);
    }

    /// The comments above the line of `span`, unless they have been printed.
    fn gap_above(&mut self, span: Span) -> Option<Gap<'a>> {
        let line = if self.is_end(span) { span.offset() } else { self.source.line_at(span.offset()).start };
        let before = std::mem::take(&mut self.before);
        if !self.source.holds(span) || self.seen.is_some_and(|seen| seen >= line) {
            return None;
        }
        self.seen = Some(line);
        Some(comments::above(self.source, span.offset(), before))
    }

    fn comments_above(&mut self, span: Span, indent: usize) {
        self.before.column = self.levels.last().map_or(0, |level| level.column);
        let is_first = self.before.opens && self.levels.last().is_some_and(|level| level.indent < indent);
        let gap = self.gap_above(span).unwrap_or_default();
        let next =
            if self.is_end(span) { 0 } else { span.offset() - self.source.line_at(span.offset()).start };
        let is_item = self.source.text().get(span.offset()..).is_some_and(|rest| rest.starts_with('-'));
        for foot in gap.feet {
            let mut levels = self.levels.iter().rev();
            let owner = match foot.column {
                None => levels.next().filter(|_| !is_first),
                Some(column) => levels.filter(|level| level.is_map).find(|level| {
                    (level.column == next && !is_item) || (level.column == column && column > next)
                }),
            };
            match owner {
                Some(level) => self.foot(&foot.lines, level.indent),
                None => self.carried.extend(foot.lines),
            }
        }
        let parted = self.foot_indent.take() == Some(indent);
        let needs_blank_line = if self.is_end(span) { !gap.head.is_empty() } else { parted };
        if needs_blank_line {
            self.lines(&[""], 0);
        }
        self.head.extend(gap.head);
    }

    fn write_head(&mut self, indent: usize) {
        let head = std::mem::take(&mut self.head);
        self.lines(&head, indent);
    }

    /// Writes a foot comment. A blank line parts it from whatever comes next in the same column.
    fn foot(&mut self, lines: &[&str], indent: usize) {
        if !lines.is_empty() && self.foot_indent.replace(indent) == Some(indent) {
            self.lines(&[""], 0);
        }
        self.lines(lines, indent);
    }

    /// Writes the comments between a block collection and its `opener` on an earlier line: a dash, or a long key.
    /// The two are printed on one line.
    fn comments_before_first_child(&mut self, item: &Node, opener: Span, indent: usize) {
        if !is_block_collection(item) || self.source.line_at(opener.offset()).contains(&item.span.offset()) {
            return;
        }
        self.before.opens = true;
        let below = self.gap_above(item.span).unwrap_or_default().head;
        for line in comments::beside(self.source, opener).into_iter().chain(below) {
            self.writer.push(line);
            self.writer.start_line(indent);
        }
    }

    fn is_end(&self, span: Span) -> bool {
        span.offset() == self.source.text().len()
    }

    fn lines(&mut self, lines: &[&str], indent: usize) {
        for line in lines {
            self.writer.start_line(if line.is_empty() { 0 } else { indent });
            self.writer.push(line);
            self.writer.line_break('\n');
        }
    }

    fn comment_beside(&mut self, span: Span) {
        if let Some(comment) = comments::beside(self.source, span) {
            self.writer.push(" ");
            self.writer.push(comment);
        }
    }
}

fn style(scalar: &Scalar, in_flow: bool) -> Style {
    match scalar.ty {
        Type::Str => kept_style(&scalar.text, scalar.style, in_flow),
        Type::Timestamp if in_flow && scalar.text.contains(':') => Style::Single,
        _ => Style::Plain,
    }
}
