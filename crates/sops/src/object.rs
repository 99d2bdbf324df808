//! Built objects. The build has changed and reordered them, so their MAC says nothing. Each value is still
//! authenticated, and bound to the keys that lead to it.

use base64::Engine as _;
use base64::prelude::BASE64_STANDARD;
use krustomize_yaml::{Entry, Map, Node, Scalar, Settler, Span};

use crate::cipher::{DataKey, PREFIX, Plain};
use crate::file::File;
use crate::metadata::{Metadata, Rule};
use crate::tree::Value;
use crate::{Error, Fault, Keys};

const OPT_OUT: &str = "kustomize.toolkit.fluxcd.io/decrypt";

pub(crate) fn decrypt(object: &mut Node, keys: &Keys, plaintexts: &mut Vec<String>) -> Result<(), Error> {
    let choice = object.text_at(&["metadata", "annotations", OPT_OUT]);
    if choice.is_some_and(|choice| choice.eq_ignore_ascii_case("disabled")) {
        return Ok(());
    }
    match object.get("sops").map(|section| Metadata::new(&section.into())).filter(Metadata::is_genuine) {
        Some(metadata) => {
            let subject = describe(object);
            whole(object, &metadata, keys, plaintexts).map_err(|fault| fault.about(subject))
        }
        None if object.text_at(&["kind"]) == Some("Secret") => secret_data(object, keys, plaintexts),
        None => Ok(()),
    }
}

fn describe(object: &Node) -> String {
    let field =
        |path: &[&str]| object.text_at(path).filter(|text| !text.is_empty() && !text.starts_with(PREFIX));
    let name =
        [field(&["metadata", "namespace"]), Some(field(&["metadata", "name"]).unwrap_or("(name encrypted)"))];
    let name: Vec<&str> = name.into_iter().flatten().collect();
    format!("{} {}", field(&["kind"]).unwrap_or("object"), name.join("/"))
}

fn whole(
    object: &mut Node,
    metadata: &Metadata,
    keys: &Keys,
    plaintexts: &mut Vec<String>,
) -> Result<(), Fault> {
    let mut walk =
        Walk { key: metadata.data_key(keys)?, rule: metadata.rule(), path: Vec::new(), plaintexts };
    object.as_map_mut().and_then(|map| map.remove("sops"));
    walk.node(object)?.into_iter().for_each(|plain| *object = plain);
    Ok(())
}

fn secret_data(secret: &mut Node, keys: &Keys, plaintexts: &mut Vec<String>) -> Result<(), Error> {
    let subject = describe(secret);
    let entries = secret.get_mut("data").and_then(Node::as_map_mut).map(Map::entries_mut);
    for Entry { key, value, .. } in entries.unwrap_or_default() {
        let about = |fault: Fault| fault.about(format!("`data.{key}` of {subject}"));
        let content = value
            .text()
            .and_then(|text| BASE64_STANDARD.decode(text.as_str().replace(['\n', '\r'], "")).ok());
        if let Some(file) = File::read(&content.unwrap_or_default()).map_err(about)? {
            let plain = file.decrypt(key, keys, plaintexts).map_err(about)?;
            *value = Node::string(BASE64_STANDARD.encode(plain), value.span);
        }
    }
    Ok(())
}

struct Walk<'a> {
    key: DataKey,
    rule: Rule,
    path: Vec<String>,
    plaintexts: &'a mut Vec<String>,
}

impl Walk<'_> {
    /// `node` in plain, or nothing if it was a comment.
    fn node(&mut self, node: &Node) -> Result<Option<Node>, Fault> {
        if let Some(map) = node.as_map() {
            let mut plain = Map::default();
            for Entry { key, span, value, .. } in map.iter() {
                self.path.push(key.to_string());
                self.node(value)?
                    .into_iter()
                    .for_each(|value| plain.push(Entry::new(key.clone(), *span, value)));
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
        match self.key.open(sealed.as_bytes(), &self.path, self.plaintexts)? {
            Plain::Comment(_) => Ok(None),
            Plain::Value(value) => scalar(value, node.span).map(Some).ok_or_else(|| {
                Fault::damaged(format!(
                    "the value of `{}` is neither UTF-8 nor a finite number",
                    self.path.join(".")
                ))
            }),
        }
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
