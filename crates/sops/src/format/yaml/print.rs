//! Prints YAML as sops does: in block style, indented by four, and never folded.

use base64::Engine as _;
use base64::prelude::BASE64_STANDARD;
use krustomize_yaml::{MAX_EXPANSION, Node, Scalar, Sources, Span, Style, Type, reprint, to_yaml};

use crate::Cause;
use crate::tree::{Item, Value, float};

const INDENT: usize = 4;

/// The longest key, in bytes, that is written without a `?`.
const MAX_SIMPLE_KEY: usize = 128;

const BREAKS: [char; 3] = ['\n', '\u{2028}', '\u{2029}'];

pub(in crate::format) fn print(documents: &[Vec<Item>]) -> Result<String, Cause> {
    let mut printer = Printer::default();
    for (at, items) in documents.iter().enumerate() {
        if at > 0 {
            printer.out += "---\n";
        }
        printer.collection(items, true, 0);
        if !has_entries(items) {
            printer.start_line(0);
            printer.out += "{}";
        }
        printer.end_line();
    }
    if printer.out.len() > MAX_EXPANSION { Err(Cause::too_large()) } else { Ok(printer.out) }
}

fn has_entries(items: &[Item]) -> bool {
    items.iter().any(|item| item.entry().is_some())
}

/// The comments that `items` starts with, and the rest.
fn split_head(items: &[Item]) -> (&[Item], &[Item]) {
    items.split_at(items.iter().take_while(|item| matches!(item, Item::Comment(_))).count())
}

#[derive(Default)]
struct Printer {
    out: String,
    /// Whether the cursor stands after a dash, where the next line's content is to go.
    after_dash: bool,
}

impl Printer {
    fn end_line(&mut self) {
        if !self.out.is_empty() && !self.out.ends_with(BREAKS) {
            self.out.push('\n');
        }
    }

    /// Deep brackets take far more room as blocks, so this stops once the result is sure to be refused.
    fn indent(&mut self, columns: usize) {
        if self.out.len() <= MAX_EXPANSION {
            self.out += &" ".repeat(columns);
        }
    }

    fn start_line(&mut self, indent: usize) {
        if !std::mem::take(&mut self.after_dash) {
            self.end_line();
            self.indent(indent);
        }
    }

    fn comment(&mut self, text: &[u8], indent: usize) {
        // A comment from an INI file may have several lines.
        for line in format!("#{}", String::from_utf8_lossy(text)).split('\n') {
            self.start_line(indent);
            self.out.extend([if line.starts_with('#') { "" } else { "# " }, line]);
        }
    }

    fn collection(&mut self, items: &[Item], keyed: bool, indent: usize) {
        let mut trailing = String::new();
        // Comments that start a list give way to those that start its first item.
        let items = match split_head(items) {
            (_, rest @ [Item::Entry(_, Value::Map(first) | Value::List(first)), ..])
                if !keyed && !split_head(first).0.is_empty() =>
            {
                rest
            }
            _ => items,
        };
        for (at, item) in items.iter().enumerate() {
            match item {
                Item::Comment(text) => self.comment(text, indent),
                Item::TrailingComment(text) => trailing = format!(" #{}", String::from_utf8_lossy(text)),
                Item::Entry(key, value) if keyed => {
                    self.field(key, value, &std::mem::take(&mut trailing), indent);
                    // The comments of an empty list go below it, unless others are there.
                    if let Value::List(comments) = value
                        && !has_entries(comments)
                        && !matches!(items.get(at + 1), Some(Item::Comment(_)))
                    {
                        self.collection(comments, false, indent);
                    }
                }
                Item::Entry(_, value) => self.element(value, &std::mem::take(&mut trailing), indent),
            }
        }
    }

    fn field(&mut self, key: &str, value: &Value, trailing: &str, indent: usize) {
        let deeper = (indent / INDENT + 1) * INDENT;
        self.start_line(indent);
        if key.len() > MAX_SIMPLE_KEY || key.contains(BREAKS) || key.contains(['\r', '\u{85}']) {
            self.out += "? ";
            self.scalar(&string(key), "", deeper);
            self.start_line(indent);
            let is_block = matches!(value, Value::Map(items) | Value::List(items) if has_entries(items));
            self.out += &format!("{:1$}", ":", if is_block { deeper - indent } else { 2 });
            self.after_dash = true;
        } else {
            self.out.extend([&string(key), ":"]);
        }
        self.value(value, trailing, deeper);
    }

    fn element(&mut self, value: &Value, trailing: &str, indent: usize) {
        // The comments that an item starts with go above its dash.
        let (head, rest) = match value {
            Value::Map(items) | Value::List(items) => split_head(items),
            _ => Default::default(),
        };
        self.collection(head, false, indent);
        self.start_line(indent);
        self.out += "- ";
        self.after_dash = true;
        match value {
            Value::Map(_) | Value::List(_) if has_entries(rest) => {
                self.collection(rest, matches!(value, Value::Map(_)), indent + 2)
            }
            Value::Map(_) => self.value(&Value::Map(Vec::new()), trailing, indent + 2),
            Value::List(_) => self.value(&Value::List(Vec::new()), trailing, indent + 2),
            _ => self.value(value, trailing, indent + 2),
        }
    }

    fn value(&mut self, value: &Value, trailing: &str, indent: usize) {
        let written = match value {
            Value::Map(items) if has_entries(items) => return self.collection(items, true, indent),
            Value::List(items) if has_entries(items) => return self.collection(items, false, indent),
            Value::Map(_) => "{}".to_owned(),
            Value::List(_) => "[]".to_owned(),
            Value::Null => "null".to_owned(),
            Value::Float(number) if number.is_finite() => float(*number, -4..6, 2),
            Value::Float(number) => number.to_string().replace("inf", ".inf").replace("NaN", ".nan"),
            Value::Bool(_) | Value::Int(_) | Value::Time(_) => value.shown(),
            Value::Text(bytes) => str::from_utf8(bytes).map_or_else(|_| binary(bytes), string),
        };
        if !std::mem::take(&mut self.after_dash) {
            self.out.push(' ');
        }
        self.scalar(&written, trailing, indent);
    }

    /// Writes a scalar whose further lines are not yet indented.
    fn scalar(&mut self, written: &str, trailing: &str, indent: usize) {
        let (first, block) =
            written.split_once('\n').map_or((written, None), |(first, rest)| (first, Some(rest)));
        self.lines(first, indent, false);
        self.out += trailing;
        if let Some(block) = block {
            self.out.push('\n');
            self.lines(block, indent, true);
        }
    }

    fn lines(&mut self, text: &str, indent: usize, from_start: bool) {
        for (at, line) in text.split_inclusive(BREAKS).enumerate() {
            if (at > 0 || from_start) && !line.starts_with(BREAKS) && (from_start || line != "'") {
                self.indent(indent);
            }
            self.out += line;
        }
    }
}

/// `text` as a scalar. sops and kustomize share their YAML library, and so their rules for quoting.
fn string(text: &str) -> String {
    if text == "<<" {
        return "!!merge <<".to_owned();
    }
    let mut scalar = Scalar::new(text, Type::Str);
    scalar.style = match to_yaml(&Node::string(text, Span::NONE)).chars().next() {
        _ if text.contains('\n') => Style::Literal,
        Some('"') => Style::Double,
        Some('\'') => Style::Single,
        _ => Style::Plain,
    };
    let written = reprint(&Node::new(scalar, Span::NONE), &Sources::default().add("", ""));
    match written.strip_prefix("|2") {
        Some(rest) => format!("|{INDENT}{rest}"),
        None if written.starts_with('|') => written,
        None => written.trim_end_matches('\n').to_owned(),
    }
}

fn binary(bytes: &[u8]) -> String {
    const LINE: usize = 70;
    let text = BASE64_STANDARD.encode(bytes);
    if text.len() < LINE {
        return format!("!!binary {text}");
    }
    let lines = (0..text.len()).step_by(LINE).flat_map(|at| [&text[at..text.len().min(at + LINE)], "\n"]);
    format!("!!binary |\n{}", lines.collect::<String>())
}
