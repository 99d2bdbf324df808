//! What reading gives, and the ways to read.

use foldhash::HashMap;

use crate::{Entry, Error, Extent, Node, Span};

/// Which of kustomize's readers to agree with.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Dialect {
    /// Objects and merge patches: `yes` is a string, and a repeated key is an error.
    Resource,
    /// The same, but the first of a repeated key counts, and the others go to [`Stream::repeats`].
    Lenient,
    /// Kustomizations and JSON patches: `yes` is true, a date is text, and a repeated key's last value wins.
    Config,
    /// Text that is to be [reprinted](crate::reprint): an alias is a scalar that spells it, `<<` is a
    /// key like any other, and tags are left in the source.
    Embedded,
}

/// Something that was read without error, but that the caller may want to report.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Oddity {
    /// This key overrode an earlier one in the same map.
    RepeatedKey,
    /// This key is a number, boolean or null, and was taken as text.
    NonStringKey,
    /// This key starts with a no-break space.
    NoBreakIndent,
    /// kustomize's reader refuses or drops the text here.
    BeyondKustomize,
}

/// The documents of a text.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Stream {
    /// The documents that are not empty, with aliases and `<<` expanded.
    pub documents: Vec<Node>,
    /// What was odd about them.
    pub oddities: Vec<(Oddity, Span)>,
    /// The entries that repeat a key, each with the place of the first.
    pub repeats: Vec<(Span, Entry)>,
    /// Whether a comment follows an anchor or a tag, so that there may be [intrusions](crate::intrusions).
    pub has_comment_after_property: bool,
    /// What aliases added.
    pub(super) expansion: Extent,
}

impl Stream {
    /// The [weight](Extent::weight) that aliases have added.
    pub fn expansion(&self) -> usize {
        self.expansion.weight
    }

    /// Gives each repeated key its last value, as Helm does.
    pub fn let_last_repeats_win(&mut self) {
        if self.repeats.is_empty() {
            return;
        }
        let winners: HashMap<Span, &Node> =
            self.repeats.iter().map(|(first, last)| (*first, &last.value)).collect();
        for document in &mut self.documents {
            *document = with_winners(document, &winners).unwrap_or_else(|| document.clone());
        }
    }

    /// Joins the results of consecutive [sections](crate::sections). The first error in the text wins.
    pub fn join(parts: impl IntoIterator<Item = Result<Self, Error>>) -> Result<Self, Error> {
        let mut whole = Self::default();
        for part in parts {
            let mut part = part?;
            let span = part.documents.first().map_or(Span::NONE, |document| document.span);
            whole.expansion.add(part.expansion, 0).map_err(|kind| kind.at(span))?;
            whole.documents.append(&mut part.documents);
            whole.oddities.append(&mut part.oddities);
            whole.repeats.append(&mut part.repeats);
            whole.has_comment_after_property |= part.has_comment_after_property;
        }
        Ok(whole)
    }
}

/// `node` with the given values for the keys at the given places, unless it has none of them.
fn with_winners(node: &Node, winners: &HashMap<Span, &Node>) -> Option<Node> {
    node.with_children(|entry, child| {
        let winner = entry.and_then(|entry| winners.get(&entry.span)).copied();
        with_winners(winner.unwrap_or(child), winners).or_else(|| winner.cloned())
    })
}
