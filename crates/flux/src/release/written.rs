//! Where the values in a ConfigMap's text were written.
//!
//! The text may have come from a generator's file, and variables may have changed it since. So the text as it
//! was written is read too, and lends its places to the values that have the same path.

use std::sync::Arc;

use krustomize_build::Engine;
use krustomize_yaml::{Dialect, Node, Source, Span, read};

/// The written text of the ConfigMap's entry whose key is at `key`.
pub(super) fn text_of(engine: &Engine, key: Span) -> Option<Arc<Source>> {
    if let Some(file) = engine.sources().stood_for(key) {
        return engine.read_text(file).ok();
    }
    let (holder, mut inline) = (engine.sources().get(key)?, None);
    for document in read(&holder, Dialect::Lenient).ok()?.documents {
        document.any(&mut |part| {
            inline = inline.take().or_else(|| part.entries().iter().find(|entry| entry.span == key).cloned());
            false
        });
    }
    let value = inline?.value;
    Some(engine.sources().embed(value.span, value.text()?))
}

/// `values` with the places that its parts have in `written`. A part that is not there is at `otherwise`.
pub(super) fn placed_as(values: &Node, written: Option<&Node>, otherwise: Span) -> Node {
    let span = written.map_or(otherwise, |written| written.span);
    let entry_of = |key: &str| written?.as_map()?.entry(key);
    let mut items = written.map_or(&[][..], Node::items).iter();
    let placed = values.with_children(|entry, child| {
        let twin = entry.map_or_else(|| items.next(), |entry| Some(&entry_of(&entry.key)?.value));
        Some(placed_as(child, twin, span))
    });
    let mut placed = placed.unwrap_or_else(|| values.clone());
    for entry in placed.as_map_mut().map(|map| map.entries_mut()).unwrap_or_default() {
        entry.span = entry_of(&entry.key).map_or(span, |twin| twin.span);
    }
    placed.span = span;
    placed
}
