//! Keeps the values of Secrets out of reports.
//!
//! A value is marked where it enters a build, and the [mark](crate::Marks) follows its copies. Whatever
//! prints objects masks what is marked, and a message shows only the [lines](crate::Location::may_show)
//! that hold nothing marked.

mod fields;
mod keys;
mod lines;
mod text;
mod words;

use foldhash::HashSet;

use crate::{Node, Span};
pub use keys::{KeyMasks, is_key_name};
pub(crate) use lines::is_secret_line;
pub use text::mentions_secret;
pub use words::MASK;
pub(crate) use words::SecretWords;

impl Node {
    /// Marks the values of each Secret that this node is or holds, as a template or a patch may.
    pub fn mark_secrets(&mut self) {
        if let Some(marked) = fields::marked(self) {
            *self = marked;
            self.mark_aliases();
        }
    }

    /// Marks the aliases of secret values. An alias has the same span and text as its anchor.
    fn mark_aliases(&mut self) {
        let mut secrets = HashSet::default();
        self.any(&mut |part| {
            if let Some(text) = part.text()
                && part.marks().is_secret()
            {
                secrets.insert((part.span, text.clone()));
            }
            false
        });
        self.rewrite_scalars(&mut |scalar, span| {
            let is_alias = !scalar.marks.is_secret()
                && span != Span::NONE
                && secrets.contains(&(span, scalar.text.clone()));
            if !is_alias {
                return None;
            }
            let mut alias = Node::new(scalar.clone(), span);
            alias.mark_secret();
            Some(alias)
        });
    }

    /// Marks this value, and every part and key of it, as secret.
    pub fn mark_secret(&mut self) {
        let marked = self.with_children(|entry, child| {
            let mut child = child.clone();
            child.mark_secret();
            child.marks_mut().add_secret_key(entry.is_some());
            Some(child)
        });
        if let Some(marked) = marked {
            *self = marked;
        }
        self.marks_mut().add_secret(true);
    }

    /// Whether any part of it is marked as secret.
    pub fn has_secret(&self) -> bool {
        self.any(&mut |part| part.marks().is_secret())
    }
}
