//! Built objects. The build has changed and reordered them, so their MAC says nothing. Each value is still
//! authenticated, and bound to the keys that lead to it.

use krustomize_core::Id;
use krustomize_yaml::{Entry, Map, Node, Scalar, Settler, Span};

use crate::Cause;
use crate::cipher::{DataKey, PREFIX, Plain};
use crate::metadata::Rule;
use crate::tree::Value;

const OPT_OUT: &str = "kustomize.toolkit.fluxcd.io/decrypt";

pub(crate) fn opts_out(object: &Node) -> bool {
    let choice = object.text_at(&["metadata", "annotations", OPT_OUT]);
    choice.is_some_and(|choice| choice.eq_ignore_ascii_case("disabled"))
}

/// The identity of `object` for a message, without the parts of it that are encrypted.
pub(crate) fn describe(object: &Node) -> String {
    let mut id = Id::of(object);
    for (part, stand_in) in
        [(&mut id.kind, "object"), (&mut id.namespace, ""), (&mut id.name, "(name encrypted)")]
    {
        if part.is_empty() || part.starts_with(PREFIX) {
            *part = stand_in.into();
        }
    }
    id.to_string()
}

/// Takes away the object's `sops` field, and decrypts its values.
pub(crate) fn decrypt(object: &mut Node, key: &DataKey, rule: Rule) -> Result<(), Cause> {
    if let Some(map) = object.as_map_mut() {
        map.remove("sops");
    }
    if let Some(plain) = (Walk { key, rule, path: Vec::new() }).node(object)? {
        *object = plain;
    }
    Ok(())
}

struct Walk<'a> {
    key: &'a DataKey,
    rule: Rule,
    path: Vec<String>,
}

impl Walk<'_> {
    /// `node` in plain, or nothing if it was a comment.
    fn node(&mut self, node: &Node) -> Result<Option<Node>, Cause> {
        if let Some(map) = node.as_map() {
            let mut plain = Map::default();
            for Entry { key, span, value, .. } in map.iter() {
                self.path.push(key.to_string());
                if let Some(value) = self.node(value)? {
                    plain.push(Entry::new(key.clone(), *span, value));
                }
                self.path.pop();
            }
            return Ok(Some(Node::new(plain, node.span)));
        }
        if let Some(list) = node.as_list() {
            let items: Vec<_> = list.iter().map(|item| self.node(item)).collect::<Result<_, _>>()?;
            return Ok(Some(Node::list(items.into_iter().flatten(), node.span)));
        }
        // What the build has added is plain, wherever it stands.
        let is_sealed = |text: &&str| text.starts_with(PREFIX) && self.rule.covers(&self.path) != Some(false);
        let Some(sealed) = node.text().map(|text| text.as_str()).filter(is_sealed) else {
            return Ok(Some(node.clone()));
        };
        let Plain::Value(value) = self.key.open(sealed.as_bytes(), &self.path)? else { return Ok(None) };
        let mut plain = scalar(value, node.span).ok_or_else(|| {
            let path = self.path.join(".");
            Cause::damaged(format!("the value of `{path}` is neither UTF-8 nor a finite number"))
        })?;
        plain.mark_secret();
        Ok(Some(plain))
    }
}

/// `value` as a node, if JSON can hold it.
fn scalar(value: Value, span: Span) -> Option<Node> {
    match value {
        Value::Text(bytes) => Some(Node::string(String::from_utf8(bytes).ok()?, span)),
        Value::Time(time) => Some(Node::string(time, span)),
        Value::Float(number) if !number.is_finite() => None,
        other => {
            let mut node = Node::new(Scalar::plain(other.shown()), span);
            Settler::default().settle(&mut node).ok().map(|()| node)
        }
    }
}
