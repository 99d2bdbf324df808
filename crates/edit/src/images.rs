//! `edit set image`.

use std::str::FromStr;

use krustomize_yaml::Node;

use crate::fields::{self, string, text};
use crate::{Diagnostic, Editor, Result, sorted};

/// An entry of `images`, parsed from `[old=]name[:tag][@digest]`. A part that is `*` keeps its present
/// value, and one that is left out is removed.
#[derive(Clone, Debug)]
pub struct Image {
    name: String,
    new_name: String,
    tag: String,
    digest: String,
}

impl FromStr for Image {
    type Err = Diagnostic;

    fn from_str(operand: &str) -> Result<Self> {
        let (old, reference) = operand.split_once('=').unwrap_or(("", operand));
        let (name, tag, digest) = split(reference);
        let (name, new_name) = if old.is_empty() { (name, "") } else { (old, name) };
        if name.is_empty() || name == operand {
            return Err(Diagnostic::unplaced(
                "expected NAME:TAG, NAME@DIGEST or NAME=NEW_NAME[:TAG][@DIGEST]",
            ));
        }
        Ok(Self { name: name.into(), new_name: new_name.into(), tag: tag.into(), digest: digest.into() })
    }
}

/// The name, tag and digest of a reference. A colon before the last slash starts a port.
fn split(reference: &str) -> (&str, &str, &str) {
    let (rest, digest) = reference.split_once('@').unwrap_or((reference, ""));
    let last_part = rest.rfind('/').unwrap_or(0);
    match rest[last_part..].split_once(':') {
        Some((before, tag)) => (&rest[..last_part + before.len()], tag, digest),
        None => (rest, "", digest),
    }
}

impl Editor {
    /// Sets entries of `images`. Of several for one name, the last counts.
    pub fn set_images(&mut self, images: &[Image]) -> Result<()> {
        fields::move_items(&mut self.tree, "imageTags", "images")?;
        let list = fields::list(&mut self.tree, "images")?;
        for (at, image) in images.iter().enumerate() {
            if images[at + 1..].iter().all(|later| later.name != image.name) {
                image.write_to(sorted::entry(list, &image.name))?;
            }
        }
        sorted::dedup_and_sort(list, |a, b| {
            [text(a, "name"), text(a, "newName")].iter().any(|name| may_select(text(b, "name"), name))
        });
        Ok(())
    }
}

impl Image {
    fn write_to(&self, entry: &mut Node) -> Result<()> {
        let parts = [
            ("newName", &*self.new_name),
            ("newTag", &self.tag),
            ("digest", &self.digest),
            ("tagSuffix", ""),
        ];
        let mut previous = "name";
        for (field, value) in parts {
            match (value, fields::position(entry, field)) {
                ("*", _) | ("", None) => {}
                (_, Some(_)) => fields::set_text(entry, field, value)?,
                (_, None) => {
                    let at = fields::position(entry, previous).map_or(0, |at| at + 1);
                    fields::insert(entry, at, field, string(value))?;
                }
            }
            if fields::position(entry, field).is_some() {
                previous = field;
            }
        }
        Ok(())
    }
}

/// Whether an entry's name, which is a regular expression, may select an image called `name`.
fn may_select(pattern: &str, name: &str) -> bool {
    let (pattern, name) = (split(pattern).0, split(name).0);
    pattern.contains(['*', '+', '?', '|', '(', '[', '{', '\\', '^', '$'])
        || (pattern.len() == name.len()
            && pattern.bytes().zip(name.bytes()).all(|(a, b)| a == b || a == b'.'))
}
