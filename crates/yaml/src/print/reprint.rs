//! Prints a tree in the order and styles of its source, with that source's comments.
//! kustomize does this to YAML that is embedded in a string, when a replacement writes into it.

use super::comments::{self, is_block_collection};
use super::quoting::kept_style;
use super::writer::Writer;
use crate::{Node, Scalar, Source, Span, Style, Type, Value};

/// `node`, which was read from `source` and perhaps changed since, indented afresh.
pub fn reprint(node: &Node, source: &Source) -> String {
    let mut out = String::new();
    let mut printer = Reprinter {
        writer: Writer::unbounded(&mut out),
        source,
        seen: None,
        block: None,
        levels: Vec::new(),
    };
    printer.value(node, node.span, 0);
    printer.comments_above(source.span(source.text().len()), 0);
    printer.writer.end_line();
    out
}

struct Reprinter<'a> {
    writer: Writer<'a>,
    source: &'a Source,
    /// The start of the last source line whose comments were printed.
    seen: Option<usize>,
    /// The source column of the last value, if that was a block scalar.
    block: Option<usize>,
    /// The source column and output column of each map that the last value lay in.
    levels: Vec<(usize, usize)>,
}

impl Reprinter<'_> {
    /// Writes `node` where the cursor stands. Its line comment is the one on the line of `line`.
    fn value(&mut self, node: &Node, line: Span, indent: usize) {
        match &node.value {
            Value::Map(map) if is_block_collection(node) => {
                for (at, entry) in map.iter().enumerate() {
                    if at > 0 || self.seen.is_none() {
                        self.open_line(entry.span, indent);
                    }
                    self.enter_level(entry.span, indent);
                    self.writer.key(&entry.key, self.key_style(&entry.key, entry.span, false));
                    self.field_value(&entry.value, entry.span, indent);
                }
            }
            Value::List(list) if is_block_collection(node) => {
                for (at, item) in list.iter().enumerate() {
                    if at > 0 || self.seen.is_none() {
                        self.open_line(item.span, indent);
                    }
                    self.writer.push(if item.is_blank() { "-" } else { "- " });
                    self.value(item, item.span, indent + 2);
                }
            }
            Value::Scalar(scalar) if matches!(style(scalar, false), Style::Literal | Style::Folded) => {
                self.writer.block_header(&scalar.text, style(scalar, false));
                if line != node.span {
                    self.comment_beside(line);
                }
                self.writer.block_lines(&scalar.text, style(scalar, false), indent);
                self.block = comments::block_column(self.source, node);
            }
            _ => {
                self.inline(node, false, indent);
                self.comment_beside(line);
            }
        }
    }

    fn field_value(&mut self, value: &Node, key: Span, indent: usize) {
        if !is_block_collection(value) {
            self.writer.push(if value.is_blank() { "" } else { " " });
            return self.value(value, key, indent + 2);
        }
        self.comment_beside(key);
        let (first, indent) = match value.entries().first() {
            Some(entry) => (entry.span, indent + 2),
            None => (value.items().first().map_or(Span::NONE, |item| item.span), indent),
        };
        self.open_line(first, indent);
        self.value(value, value.span, indent);
    }

    fn inline(&mut self, node: &Node, in_flow: bool, indent: usize) {
        match &node.value {
            Value::Scalar(_) if in_flow && node.is_blank() => self.writer.push("''"),
            Value::Scalar(scalar) => self.writer.scalar(&scalar.text, style(scalar, in_flow), indent),
            Value::List(list) => {
                self.writer.push("[");
                for (at, item) in list.iter().enumerate() {
                    self.writer.push(if at > 0 { ", " } else { "" });
                    self.inline(item, true, indent);
                }
                self.writer.push("]");
            }
            Value::Map(map) => {
                self.writer.push("{");
                for (at, entry) in map.iter().enumerate() {
                    self.writer.push(if at > 0 { ", " } else { "" });
                    self.writer.key(&entry.key, self.key_style(&entry.key, entry.span, true));
                    self.writer.push(" ");
                    self.inline(&entry.value, true, indent);
                }
                self.writer.push("}");
            }
        }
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

    fn enter_level(&mut self, key: Span, indent: usize) {
        self.levels.retain(|&(_, outer)| outer < indent);
        if self.source.holds(key) {
            self.levels.push((key.offset() - self.source.line_at(key.offset()).start, indent));
        }
    }

    fn open_line(&mut self, span: Span, indent: usize) {
        self.comments_above(span, indent);
        self.seen.get_or_insert(0);
        self.writer.start_line(indent);
    }

    fn comments_above(&mut self, span: Span, indent: usize) {
        let line =
            self.source.line_at(span.offset()).start.max(span.offset() * usize::from(self.is_end(span)));
        if !self.source.holds(span) || self.seen.is_some_and(|seen| seen >= line) {
            return;
        }
        self.seen = Some(line);
        let gap = comments::above(self.source, span.offset(), self.block.take());
        let (foot, column) = gap.foot;
        let level =
            self.levels.iter().rfind(|&&(source, _)| source <= column).map_or(0, |&(_, output)| output);
        self.lines(&foot, level);
        let parted = !foot.is_empty() && level == indent;
        if (parted && !self.is_end(span)) || (self.is_end(span) && !gap.head.is_empty()) {
            self.lines(&[""], 0);
        }
        self.lines(&gap.head, indent);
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
    if scalar.ty == Type::Str { kept_style(&scalar.text, scalar.style, in_flow) } else { Style::Plain }
}
