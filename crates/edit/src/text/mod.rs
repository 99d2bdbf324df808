//! Changing a YAML text so that it reads as a given tree, and touching nothing else.
//!
//! The commands change a tree and know nothing of text. Here the changed tree is compared with the
//! one that was read, the differences are spliced into the text, and the result is read again. So a
//! layout that the splicer gets wrong ends in a refusal, never in a damaged file.

mod formatting;
mod gaps;
mod layout;
mod plan;
mod scalar;
mod splice;

use krustomize_yaml::{Dialect, Node, Sources, Span, read, sections};

use self::formatting::Formatting;

/// A text like `text` whose first document is `wanted`, which must be derived from that document.
/// Gives nothing if the text cannot be made to say that.
pub(crate) fn rewrite(text: &str, wanted: &Node) -> Option<String> {
    let documents = documents_of(text)?;
    if documents[0] == *wanted {
        return Some(text.to_owned());
    }
    let is_right = |candidate: &str| {
        documents_of(candidate).is_some_and(|new| new[0] == *wanted && new[1..] == documents[1..])
    };
    let is_unended = !text.is_empty() && !text.ends_with('\n');
    let ended = Sources::default().add("", if is_unended { format!("{text}\n") } else { text.to_owned() });
    let tokens: Vec<_> =
        sections(&ended).iter().map(|section| section.tokens().ok()).collect::<Option<_>>()?;
    let root = tokens.iter().find_map(|tokens| layout::lay_out(ended.text(), tokens));
    let formatting = root.as_ref().map(|root| Formatting::of(ended.text(), root)).unwrap_or_default();
    let splice = |old: &Node| {
        // A new `|` block would swallow a deeply indented comment that happens to follow it.
        [formatting, Formatting { literals: false, ..formatting }].into_iter().find_map(|formatting| {
            let new = splice::splice(ended.text(), root.as_ref(), formatting, old, wanted);
            if is_unended
                && let Some(unended) = new.strip_suffix('\n')
                && is_right(unended)
            {
                return Some(unended.to_owned());
            }
            is_right(&new).then_some(new)
        })
    };
    // A `|` scalar that ends a file without a line break gains one when anything follows it. Seen
    // from the text with that break, the scalar is one more value to correct.
    splice(&documents[0]).or_else(|| splice(&documents_of(ended.text())?[0]))
}

/// At least one document: a text without any is an empty map.
fn documents_of(text: &str) -> Option<Vec<Node>> {
    let documents = read(&Sources::default().add("", text), Dialect::Config).ok()?.documents;
    Some(if documents.is_empty() { vec![Node::map([], Span::NONE)] } else { documents })
}
