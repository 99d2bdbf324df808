//! Prints manifests.

use krustomize_yaml::{Node, Span, Value};

use crate::manifest::{Manifest, without_comments};

/// The fields that say what a thing is, in the order that people write them. Others follow by name.
const LEADING: [&str; 22] = [
    "name",
    "generateName",
    "namespace",
    "apiVersion",
    "kind",
    "metadata",
    "type",
    "labels",
    "annotations",
    "spec",
    "status",
    "data",
    "replicas",
    "selector",
    "template",
    "image",
    "command",
    "args",
    "ports",
    "env",
    "resources",
    "port",
];

/// How to print a manifest.
#[derive(Clone, Copy, Debug)]
pub struct Layout {
    /// Annotate it with its file and its place there.
    pub annotate: bool,
    /// Leave out its comments.
    pub strip_comments: bool,
    /// Put its fields in a conventional order, unless comment lines stand between them.
    pub order_fields: bool,
    /// Print it on one line.
    pub flow: bool,
}

impl Layout {
    /// `manifest` as one YAML document.
    pub fn print(self, mut manifest: Manifest) -> String {
        if self.annotate {
            manifest.annotate();
        }
        if self.strip_comments {
            manifest.comments = None;
        }
        if self.order_fields && !manifest.has_comment_lines() {
            order_fields(&mut manifest.node);
        }
        if let Some(map) = manifest.node.as_map_mut() {
            map.flow |= self.flow;
        }
        manifest.to_yaml()
    }
}

/// A list of this `api_version` and `kind`, whose items are the YAML `documents`.
pub fn wrap_in_list(
    api_version: &str,
    kind: &str,
    documents: &[String],
    function_config: Option<&Manifest>,
) -> String {
    let header = [("apiVersion", api_version), ("kind", kind)];
    let header = Node::map(header.map(|(key, text)| (key, Node::string(text, Span::NONE))), Span::NONE);
    let mut text = without_comments(&header);
    text += if documents.is_empty() { "items: []\n" } else { "items:\n" };
    for document in documents {
        push_nested(&mut text, "- ", document);
    }
    if let Some(config) = function_config {
        push_nested(&mut text, "functionConfig:\n  ", &config.to_yaml());
    }
    text
}

/// Adds `document` after `lead`, with its later lines two columns in.
fn push_nested(text: &mut String, lead: &str, document: &str) {
    for (at, line) in document.split_inclusive('\n').enumerate() {
        if at == 0 {
            text.push_str(lead);
        } else if line != "\n" {
            text.push_str("  ");
        }
        text.push_str(line);
    }
}

fn order_fields(node: &mut Node) {
    match &mut node.value {
        Value::Map(map) => {
            let entries = map.entries_mut();
            entries.sort_by_cached_key(|entry| {
                (LEADING.iter().position(|&key| entry.key == key).unwrap_or(usize::MAX), entry.key.clone())
            });
            for entry in entries {
                order_fields(&mut entry.value);
            }
        }
        Value::List(list) => {
            for item in list.items_mut() {
                order_fields(item);
            }
        }
        Value::Scalar(_) => {}
    }
}
