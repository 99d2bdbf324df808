//! `edit set image`.

use std::collections::HashMap;
use std::str::FromStr;

use krustomize_patch::{NameIndex, Pattern};
use krustomize_yaml::{List, Node};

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
        let last: HashMap<&str, usize> =
            images.iter().enumerate().map(|(at, image)| (&*image.name, at)).collect();
        let counting = images.iter().enumerate().filter(|(at, image)| last[&*image.name] == *at);
        sorted::set(list, counting.map(|(_, image)| (&*image.name, image)), Image::write_to)?;
        if order_matters(list) {
            sorted::sort(list);
        }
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

/// Whether sorting would swap two entries of which one may select what the other names or makes.
fn order_matters(list: &List) -> bool {
    let mut by_name: NameIndex<Vec<usize>> = NameIndex::default();
    for (at, entry) in list.iter().enumerate() {
        for field in ["name", "newName"] {
            by_name.entry(split(text(entry, field)).0).push(at);
        }
    }
    list.iter().enumerate().any(|(at, entry)| {
        let swaps = |other| sorted::would_swap(list, at, other);
        match split(text(entry, "name")).0 {
            name if Pattern::is_name(name) => by_name.like(name).into_iter().flatten().copied().any(swaps),
            _ => (0..list.len()).any(swaps),
        }
    })
}
