//! Marks what came from a decrypted patch. The build reads that as it does any other text, so only spans tell.

use std::collections::{HashMap, HashSet};
use std::convert::Infallible;

use krustomize_yaml::{Dialect, Node, Sources, decode, read};

use crate::file::Opened;
use crate::format::Format;
use crate::tree::Value;

/// Where the values that were encrypted stand in the plaintext, by the name of each patch file.
#[derive(Default)]
pub(crate) struct Patches(HashMap<String, HashSet<usize>>);

impl Patches {
    /// Notes that the build is about to read `plain`, which is `opened` as printed, as the patch `name`.
    pub(crate) fn add(&mut self, name: &str, plain: &[u8], opened: &Opened) {
        let is_all_secret = opened.own_format() == Format::Binary;
        let source =
            Sources::default().add("", decode(plain).map(|decoded| decoded.text).unwrap_or_default());
        let offsets = self.0.entry(name.to_owned()).or_default();
        // A text that cannot be read fails the build.
        for document in read(&source, Dialect::Embedded).map(|stream| stream.documents).unwrap_or_default() {
            document.any(&mut |node| {
                if let Some(scalar) = node.as_scalar()
                    && (is_all_secret || opened.secrets.contains(&Value::from(scalar).shown()))
                {
                    offsets.insert(node.span.offset());
                }
                false
            });
        }
    }

    /// `node` with a mark on each value that is one of those, or was made from one. `None` if it has none.
    pub(crate) fn marked(&self, node: &Node, sources: &Sources) -> Option<Node> {
        if self.0.is_empty() {
            return None;
        }
        if node.as_scalar().is_none() {
            let Ok(marked) =
                node.rewrite_children(|_, child| Ok::<_, Infallible>(self.marked(child, sources)));
            return marked;
        }
        self.0.get(sources.get(node.span)?.name())?.get(&node.span.offset())?;
        let mut node = node.clone();
        node.mark_secret();
        Some(node)
    }
}
