//! kustomize prints an object, reads it back, and passes it through JSON before the final print.
//! This is the effect of those round trips on the values, without making them.

use crate::print::{block_is_allowed, output_style};
use crate::timestamp::Timestamp;
use crate::{Error, ErrorKind, MAX_DEPTH, Node, Scalar, Span, Style, Type, Value, number};

/// A way in which the round trips change what a value means.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Respelling {
    /// An unquoted date or time is rewritten in RFC 3339.
    Timestamp,
    /// A `>` scalar gains or loses a line break.
    Folded,
    /// A key with no value inside `{}` becomes an empty string.
    Blank,
}

/// Gives scalars their final values: numbers, booleans and nulls in one spelling, and dates as strings.
#[derive(Debug, Default)]
#[non_exhaustive]
pub struct Settler {
    /// Leave the values that [`Respelling`] lists as they were written.
    pub lossless: bool,
    /// Skip the first round trip, as kustomize does when it writes a file for each object.
    pub skip_reprint: bool,
    /// Forget quoting and links too, as a JSON patch does.
    pub forget_styles: bool,
    /// Spell numbers as JSON has them, which differs for `1e-7` and `-0`.
    pub json_numbers: bool,
    /// The values whose meaning was changed.
    pub respelt: Vec<(Respelling, Span)>,
    /// The [weight](crate::Extent::weight) of all that was settled.
    pub weight: usize,
}

impl Settler {
    /// Settles `node`, copying only the paths to the scalars that change.
    pub fn settle(&mut self, node: &mut Node) -> Result<(), Error> {
        if let Some(settled) = self.walk(node, false, 0)? {
            *node = settled;
        }
        Ok(())
    }

    /// Most nodes are strings that stay as they are, which are not worth a call.
    #[inline]
    fn walk(&mut self, node: &Node, in_flow: bool, depth: usize) -> Result<Option<Node>, Error> {
        self.weight += node.own_weight();
        match &node.value {
            Value::Scalar(Scalar { ty: Type::Str, style, .. })
                if *style != Style::Folded && !self.forget_styles =>
            {
                Ok(None)
            }
            Value::Scalar(scalar) => self.scalar(scalar, node.span, in_flow),
            Value::List(list) => self.collection(node, list.flow && !list.is_empty(), in_flow, depth),
            Value::Map(map) => self.collection(node, map.flow && !map.is_empty(), in_flow, depth),
        }
    }

    #[inline(never)]
    fn collection(
        &mut self,
        node: &Node,
        flow: bool,
        in_flow: bool,
        depth: usize,
    ) -> Result<Option<Node>, Error> {
        if depth >= MAX_DEPTH {
            return Err(ErrorKind::Depth.at(node.span));
        }
        let in_flow = (in_flow || flow) && !self.skip_reprint;
        let changed = node.rewrite_children(|_, child| self.walk(child, in_flow, depth + 1))?;
        if !(flow && self.forget_styles) {
            return Ok(changed);
        }
        let mut block = changed.unwrap_or_else(|| node.clone());
        match &mut block.value {
            Value::List(list) => list.flow = false,
            Value::Map(map) => map.flow = false,
            Value::Scalar(_) => {}
        }
        Ok(Some(block))
    }

    #[inline(never)]
    fn scalar(&mut self, scalar: &Scalar, span: Span, in_flow: bool) -> Result<Option<Node>, Error> {
        let mut settled = self.value(scalar, span, in_flow)?;
        if self.forget_styles {
            let current = settled.as_ref().unwrap_or(scalar);
            let style = match (current.ty, current.style) {
                // A schema's many descriptions need no closer look: several lines are never plain.
                (Type::Str, Style::Literal) if memchr::memchr(b'\n', current.text.as_bytes()).is_some() => {
                    Style::Literal
                }
                (Type::Str, _) => output_style(&current.text),
                _ => Style::Plain,
            };
            // One quoted style acts like another, except the folded one.
            let stale = current.is_quoted() != (style != Style::Plain) || current.style == Style::Folded;
            if stale || current.link.is_some() || current.untyped {
                settled = Some(Scalar { style, link: None, untyped: false, ..current.clone() });
            }
        }
        Ok(settled.map(|scalar| Node::new(scalar, span)))
    }

    #[inline]
    fn value(&mut self, scalar: &Scalar, span: Span, in_flow: bool) -> Result<Option<Scalar>, Error> {
        let text = scalar.text.as_str();
        Ok(match scalar.ty {
            Type::Str if scalar.style != Style::Folded || in_flow || self.skip_reprint => None,
            Type::Str => Some(self.respell(Respelling::Folded, text, refold(text), span)),
            Type::Null if text.is_empty() && in_flow && !self.lossless => {
                self.respelt.push((Respelling::Blank, span));
                Some(Scalar::string(""))
            }
            Type::Null => (text != "null").then(|| Scalar::new("null", Type::Null)),
            Type::Bool if matches!(text, "true" | "false") => None,
            Type::Bool => Some(Scalar::new(text.to_ascii_lowercase(), Type::Bool)),
            Type::Int | Type::Float
                if self.forget_styles
                    && !self.lossless
                    && let Some(spelt) = number::via_float(text) =>
            {
                Some(Scalar::new(spelt, Type::Float))
            }
            Type::Int if number::is_simple_int(text) => None,
            Type::Int | Type::Float => {
                let spell = if self.json_numbers { number::json } else { number::canonical };
                let spelt = spell(text).ok_or(ErrorKind::NotFinite.at(span))?;
                Some(Scalar::plain(spelt)).filter(|new| new.text != text || new.ty != scalar.ty)
            }
            Type::Timestamp => {
                // Inside `{}` a colon forces quotes, and so the reprinted value is a string.
                let stamp = Timestamp::parse(text).filter(|_| !(in_flow && text.contains(':')));
                let spelt = stamp.map_or_else(|| text.to_owned(), |stamp| stamp.to_string());
                Some(self.respell(Respelling::Timestamp, text, spelt, span))
            }
        })
    }

    fn respell(&mut self, how: Respelling, written: &str, spelt: String, span: Span) -> Scalar {
        if self.lossless || spelt == written {
            return Scalar::string(written);
        }
        self.respelt.push((how, span));
        Scalar::string(spelt)
    }
}

/// What a `>` scalar reads as after kustomize has printed it.
///
/// A line break between unindented lines needs a blank line to survive folding. kustomize adds one
/// after every unindented line, needed or not, unless the first line is indented: then it adds none.
fn refold(text: &str) -> String {
    let indented = |line: &str| line.starts_with([' ', '\t']);
    let mut rest = text.trim_start_matches('\n');
    if !block_is_allowed(text) || rest.is_empty() {
        return text.to_owned();
    }
    let added = usize::from(!indented(rest));
    let mut out = text[..text.len() - rest.len()].to_owned();
    while let Some((line, after)) = rest.split_once('\n') {
        rest = after.trim_start_matches('\n');
        let written = 1 + after.len() - rest.len();
        let breaks = match (indented(line), rest.is_empty()) {
            (true, _) => written,
            (false, true) if written == 1 => 1,
            (false, false) if !indented(rest) => written + added - 1,
            (false, _) => written + added,
        };
        out.push_str(line);
        out.push_str(&if breaks == 0 { " ".to_owned() } else { "\n".repeat(breaks) });
    }
    out + rest
}
