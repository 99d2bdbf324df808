//! Gives each scalar the one spelling that the output has for its value.

use crate::{Error, ErrorKind, MAX_DEPTH, Node, Scalar, Span, Style, Type, Value, number};

/// Spells numbers, booleans and nulls in one way, and makes strings of dates. It takes off the
/// marks of differences, which mean nothing outside their build.
#[derive(Debug, Default)]
#[non_exhaustive]
pub struct Settler {
    /// Spell numbers as JSON has them, which differs for `1e-7` and `-0`.
    pub json_numbers: bool,
    /// The [weight](crate::Extent::weight) of all that was settled.
    pub weight: usize,
    /// Whether it saw a node that kustomize may print differently: one that is marked so, a date, a
    /// folded or [tagged](crate::Marks::is_tagged) scalar, or a blank.
    pub may_differ: bool,
}

impl Settler {
    /// Settles `node`, copying only the paths to the scalars that change.
    pub fn settle(&mut self, node: &mut Node) -> Result<(), Error> {
        if let Some(settled) = self.walk(node, 0)? {
            *node = settled;
        }
        Ok(())
    }

    /// Most nodes are strings, small numbers or tidy maps that stay as they are, which are not worth a call.
    #[inline(always)]
    fn walk(&mut self, node: &Node, depth: usize) -> Result<Option<Node>, Error> {
        if let Some(weight) = node.tidy_weight(depth) {
            self.weight += weight;
            return Ok(None);
        }
        self.weight += node.weight_at(depth);
        match &node.value {
            Value::Scalar(Scalar { ty: Type::Str, style, marks, .. })
                if *style != Style::Folded && marks.difference().is_none() && !marks.is_tagged() =>
            {
                Ok(None)
            }
            Value::Scalar(Scalar { ty: Type::Int, text, marks, .. })
                if number::is_simple_int(text) && marks.difference().is_none() =>
            {
                Ok(None)
            }
            _ => self.walk_slow(node, depth),
        }
    }

    #[inline(never)]
    fn walk_slow(&mut self, node: &Node, depth: usize) -> Result<Option<Node>, Error> {
        let mut settled = match node.as_scalar() {
            Some(scalar) => {
                self.may_differ |= scalar.ty == Type::Timestamp
                    || scalar.style == Style::Folded
                    || scalar.text.is_empty()
                    || scalar.marks.is_tagged();
                scalar.settled(self.json_numbers, node.span)?.map(|scalar| Node::new(scalar, node.span))
            }
            None if depth >= MAX_DEPTH => return Err(ErrorKind::Depth.at(node.span)),
            None => node.rewrite_children(
                #[inline(always)]
                |_, child| self.walk(child, depth + 1),
            )?,
        };
        if node.marks().difference().is_some() {
            self.may_differ = true;
            settled.get_or_insert_with(|| node.clone()).marks_mut().set_difference(None);
        }
        Ok(settled)
    }
}

impl Scalar {
    /// This scalar as the output spells it, if that is another spelling. `span` is for the error.
    #[inline]
    pub fn settled(&self, json_numbers: bool, span: Span) -> Result<Option<Self>, Error> {
        let text = self.text.as_str();
        let settled = match self.ty {
            Type::Str => None,
            Type::Null => (text != "null").then(|| Self::new("null", Type::Null)),
            Type::Bool if matches!(text, "true" | "false") => None,
            Type::Bool => Some(Self::new(text.to_ascii_lowercase(), Type::Bool)),
            Type::Int if number::is_simple_int(text) => None,
            Type::Int | Type::Float => {
                let spell = if json_numbers { number::json } else { number::canonical };
                let spelt = spell(text).ok_or(ErrorKind::NotFinite.at(span))?;
                Some(Self::plain(spelt)).filter(|new| new.text != text || new.ty != self.ty)
            }
            Type::Timestamp => Some(Self::string(text)),
        };
        Ok(settled.map(|settled| Self { marks: self.marks, ..settled }))
    }
}
