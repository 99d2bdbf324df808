//! What stands in for a variable's value that is not to be had, or not to be shown.
//!
//! A mask starts with `*`, and so would read as a YAML alias. It is disguised until the text has been parsed.

use crate::sops;

pub(crate) const SECRET: &str = "**SECRET**";

const DISGUISES: [(&str, &str); 2] =
    [(sops::MASK, "\u{e000}SOPS\u{e000}"), (SECRET, "\u{e000}SECRET\u{e000}")];

pub(crate) fn disguise(text: &str) -> String {
    DISGUISES.iter().fold(text.to_owned(), |text, (mask, disguise)| text.replace(mask, disguise))
}

pub(crate) fn reveal(text: &str) -> String {
    DISGUISES.iter().fold(text.to_owned(), |text, (mask, disguise)| text.replace(disguise, mask))
}

/// Whether `text` holds a disguised mask.
pub(crate) fn is_in(text: &str) -> bool {
    DISGUISES.iter().any(|(_, disguise)| text.contains(disguise))
}
