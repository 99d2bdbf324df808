//! What kustomize's round trips make of a scalar. It prints an object and reads it back, and it passes
//! it through JSON. This tells where its result differs, and how it spells the value of a var.

use crate::quoting::{block_is_allowed, output_style};
use crate::timestamp::Timestamp;
use crate::{Scalar, Style, Text, Type, number};

impl Scalar {
    /// What kustomize reads back once it has printed this, if that is another value.
    /// `in_flow` says whether it is inside `{}` or `[]`.
    pub fn reprinted(&self, in_flow: bool) -> Option<Self> {
        let text = self.text.as_str();
        let spelt = match self.ty {
            Type::Str if self.style == Style::Folded && !in_flow => refold(text),
            Type::Null if text.is_empty() && in_flow => return Some(Self::string("")),
            // Inside `{}` a colon forces quotes, and so the reprinted value is a string.
            Type::Timestamp if in_flow && text.contains(':') => return None,
            Type::Timestamp => return self.as_rfc_3339(),
            _ => return None,
        };
        (spelt != text).then(|| Self::string(spelt))
    }

    /// What kustomize takes this for until it has printed it, if that is another value: a number, a boolean
    /// or a date that was written over quotes is none the less one.
    pub fn by_its_tag(&self) -> Option<Self> {
        let typed = (self.is_quoted() && self.marks.is_tagged()).then(|| Self::plain(self.text.clone()))?;
        if typed.ty == Type::Timestamp { typed.as_rfc_3339() } else { Some(typed) }
    }

    /// An unquoted date or time as kustomize passes it to JSON, if that is another text.
    pub fn as_rfc_3339(&self) -> Option<Self> {
        let spelt = Timestamp::parse(&self.text).filter(|_| self.ty == Type::Timestamp)?.to_string();
        (spelt != self.text).then(|| Self::string(spelt))
    }

    /// A large whole number as a JSON patch leaves it in kustomize: `1e+06`.
    pub fn in_exponent_form(&self) -> Option<Self> {
        if !matches!(self.ty, Type::Int | Type::Float) {
            return None;
        }
        Some(Self::new(number::via_float(&self.text)?, Type::Float))
    }

    /// A float as a var writes it over a whole value: `0.0000001`.
    pub fn without_exponent(&self) -> Option<Text> {
        Some(self.finite_float()?.to_string().into())
    }

    /// A float as a var writes it into a text: `1e-07`.
    pub fn in_shortest_form(&self) -> Option<Text> {
        Some(number::general(self.finite_float()?).into())
    }

    fn finite_float(&self) -> Option<f64> {
        let number = number::parse(&self.text).filter(|_| self.ty == Type::Float)?;
        Some(number.to_float()).filter(|value| value.is_finite())
    }

    /// The quoting that this has after a JSON patch, if that behaves differently from the one it has.
    #[inline]
    pub fn style_after_json(&self) -> Option<Style> {
        let style = match (self.ty, self.style) {
            // A schema's many descriptions need no closer look: several lines are never plain.
            (Type::Str, Style::Literal) if memchr::memchr(b'\n', self.text.as_bytes()).is_some() => {
                Style::Literal
            }
            (Type::Str, _) => output_style(&self.text),
            _ => Style::Plain,
        };
        // One quoted style acts like another, except the folded one.
        (self.is_quoted() != (style != Style::Plain) || self.style == Style::Folded).then_some(style)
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
