//! A likely mistake that shows only once the references have been followed.

use krustomize_core::{Code, Diagnostic, Sink};
use krustomize_yaml::Node;

use crate::resource::{Pending, Resource};

/// Warns of each copy of a generated object's name that no name reference has given its hash.
pub(super) fn warn_of_unhashed_copies(resource: &Resource, sink: &Sink) {
    for pending in resource.pending.iter() {
        let Pending::Unhashed(span, name) = pending else { continue };
        let mut is_copy =
            |node: &Node| node.span == *span && node.text().is_some_and(|text| text.contains(name.as_str()));
        if resource.node.any(&mut is_copy) {
            let message = format!("this copies the name `{name}` before it gets its hash");
            let help = "list the field under `nameReference` in a `configurations` file, or set `disableNameSuffixHash`";
            sink.push(resource.blame(Diagnostic::coded(Code::UnhashedName, *span, message).with_help(help)));
        }
    }
}
