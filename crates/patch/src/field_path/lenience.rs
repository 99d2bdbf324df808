//! Notices the paths that kustomize fails on, though their meaning is clear. Nothing here changes a result.

use krustomize_core::{Code, Diagnostic};
use krustomize_yaml::Node;

use super::{FieldPath, Segment};
use crate::Indexes;

impl FieldPath {
    /// The note for a spelling that kustomize refuses: brackets around a key that has no dot, or in a target an empty part.
    pub fn odd_spelling(&self, is_target: bool) -> Option<Diagnostic> {
        let is_bracketed = |part: &str| part.starts_with('[') && part.ends_with(']') && !part.contains('=');
        let is_odd =
            |part: &str| is_bracketed(part) || (is_target && (part.is_empty() || part.trim() != part));
        let part = self.text.strip_prefix('.').unwrap_or(&self.text).split('.').find(|part| is_odd(part))?;
        let message = if is_bracketed(part) {
            "these brackets are not needed"
        } else {
            "the gap in this path is skipped"
        };
        Some(Diagnostic::coded(Code::WholeInput, self.span, message))
    }

    /// The note for a source whose path takes a number as a key in `root`.
    pub fn number_as_key(&self, root: &Node, indexes: &mut Indexes) -> Option<Diagnostic> {
        let mut node = root;
        for segment in &self.segments {
            let child = segment.find(node, indexes)?;
            if !segment.fits(node) {
                return Some(self.odd_step(segment));
            }
            node = child;
        }
        None
    }

    /// The note for a target's step into `node`, which `has_found` something there or not.
    pub(super) fn lenient_step(&self, segment: &Segment, node: &Node, has_found: bool) -> Option<Diagnostic> {
        let name = if let Segment::Name(name) = segment { name.as_str() } else { "" };
        if has_found {
            let is_last_item = name == "-" && node.as_list().is_some();
            return (is_last_item || !segment.fits(node)).then(|| self.odd_step(segment));
        }
        let fails = name.parse::<usize>().is_ok() || !(node.is_null() || segment.fits(node));
        fails.then(|| {
            Diagnostic::coded(Code::Shape, self.span, format!("this passes over {}", node.describe()))
        })
    }

    fn odd_step(&self, segment: &Segment) -> Diagnostic {
        Diagnostic::coded(
            Code::WholeInput,
            self.span,
            format!("kustomize cannot take the step `{segment}` of this path"),
        )
    }
}
