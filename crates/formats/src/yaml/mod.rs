//! Changing a YAML text so that it reads as given trees, and touching nothing else.
//!
//! A changed tree is compared with the one that was read, the differences are spliced into the text, and the result
//! is read again.

mod documents;
mod formatting;
mod layout;
mod plan;
mod scalar;
mod splice;

use krustomize_yaml::{Dialect, Node, Sources, Span, read, sections};

use self::formatting::Formatting;

/// What a text is for, which decides how it is read and what new text looks like.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Flavour {
    Kustomization,
    Yaml,
    Json,
}

/// A text like `text` whose first document is `wanted`, which must be derived from that document.
/// Gives nothing if the text cannot be made to say that.
///
/// The lines of `text` must end in LF. A node of `wanted` that is new must have no span.
pub fn rewrite_kustomization(text: &str, wanted: &Node) -> Option<String> {
    let mut documents = documents_of(text, Flavour::Kustomization)?;
    documents[0].value = wanted.value.clone();
    rewrite(text, &documents, Flavour::Kustomization)
}

/// The same for all the documents of a text.
pub(crate) fn rewrite(text: &str, wanted: &[Node], flavour: Flavour) -> Option<String> {
    let old = documents_of(text, flavour)?;
    if old == wanted {
        return Some(text.to_owned());
    }
    let is_right = |candidate: &str| {
        documents_of(candidate, flavour)
            .is_some_and(|new| new == wanted || (wanted.is_empty() && new[0].span == Span::NONE))
    };
    let is_unended = !text.is_empty() && !text.ends_with('\n');
    let ended = Sources::default().add("", if is_unended { format!("{text}\n") } else { text.to_owned() });
    let tokens: Vec<_> =
        sections(&ended).iter().map(|section| section.tokens().ok()).collect::<Option<_>>()?;
    let roots: Vec<_> = tokens.iter().flat_map(|tokens| layout::lay_out(ended.text(), tokens)).collect();
    let mut formatting = roots.first().map(|root| Formatting::of(ended.text(), root)).unwrap_or_default();
    if flavour == Flavour::Json {
        formatting = formatting.for_json();
    }
    // Among several documents an empty one would vanish. A kustomization must not be emptied in passing.
    formatting.spells_empty = wanted.len() > 1 && flavour != Flavour::Kustomization;
    let splice = |old: &[Node]| {
        // A new `|` block would swallow a deeply indented comment that happens to follow it.
        [formatting, Formatting { literals: false, ..formatting }].into_iter().find_map(|formatting| {
            let new = documents::splice(ended.text(), &roots, formatting, old, wanted)?;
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
    splice(&old).or_else(|| splice(&documents_of(ended.text(), flavour)?))
}

/// At least one document: a text without any is an empty map.
fn documents_of(text: &str, flavour: Flavour) -> Option<Vec<Node>> {
    let dialect = if flavour == Flavour::Kustomization { Dialect::Config } else { Dialect::Resource };
    let documents = read(&Sources::default().add("", text), dialect).ok()?.documents;
    Some(if documents.is_empty() { vec![Node::map([], Span::NONE)] } else { documents })
}
