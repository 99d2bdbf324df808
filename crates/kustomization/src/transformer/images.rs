//! An entry of `images`, and what it makes of an image's name.

use krustomize_patch::Pattern;
use krustomize_yaml::{Span, Text, concat};

use crate::{Fields, Word};

/// What may follow the name in an image that an entry matches. After a colon, a slash shows a registry's port.
const TAG_AND_DIGEST: &str = "(:[^/@]*)?(@[^/]*)?$";
/// The same in kustomize.
const USUAL_TAG_AND_DIGEST: &str = "(:[a-zA-Z0-9_.{}-]*)?(@sha256:[a-zA-Z0-9_.{}-]*)?$";

/// An entry of `images`.
#[derive(Clone, Debug, Default)]
#[allow(missing_docs, reason = "these are the fields of the file")]
pub struct Image {
    pub name: Word,
    pub new_name: Word,
    pub new_tag: Word,
    pub tag_suffix: Word,
    pub digest: Word,
    /// Only for a name that is more than a name: what it matches here, and in kustomize.
    patterns: Option<[Pattern; 2]>,
}

impl Image {
    pub(super) fn read(fields: &mut Fields) -> Self {
        let name = fields.word("name");
        let pattern = |rest| fields.parser.recover(Pattern::between("^", &name, rest, name.span));
        let patterns = || Some([pattern(TAG_AND_DIGEST)?, pattern(USUAL_TAG_AND_DIGEST)?]);
        Self {
            patterns: if Pattern::is_name(&name) { None } else { patterns() },
            name,
            new_name: fields.word("newName"),
            new_tag: fields.word("newTag"),
            tag_suffix: fields.word("tagSuffix"),
            digest: fields.word("digest"),
        }
    }

    /// Whether the entry is for `image`.
    pub fn matches(&self, image: &str) -> bool {
        if let Some([pattern, _]) = &self.patterns {
            return pattern.matches(image);
        }
        Pattern::strip_name(&self.name, image)
            .is_some_and(|rest| rest.is_empty() || (rest.starts_with([':', '@']) && !rest.contains('/')))
    }

    /// The names by which an entry that is no pattern may match `image`.
    pub fn names_of(image: &str) -> impl Iterator<Item = &str> {
        let last_part = image.rfind('/').unwrap_or(0);
        let ends = image[last_part..].match_indices([':', '@']).map(move |(at, _)| last_part + at);
        ends.chain([image.len()]).map(|end| &image[..end])
    }

    /// Whether kustomize thinks that the entry is for `image`.
    pub fn matches_in_kustomize(&self, image: &str) -> bool {
        if let Some([_, pattern]) = &self.patterns {
            return pattern.matches(image);
        }
        let is_label =
            |text: &str| text.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"_.{}-".contains(&byte));
        Pattern::strip_name(&self.name, image).is_some_and(|rest| {
            let (tag, digest) = rest.split_once("@sha256:").unwrap_or((rest, ""));
            is_label(digest) && (tag.is_empty() || tag.strip_prefix(':').is_some_and(is_label))
        })
    }

    /// Whether it adds to the tag, and does not replace it.
    pub fn only_suffixes(&self) -> bool {
        !self.tag_suffix.is_empty() && self.new_tag.is_empty() && self.digest.is_empty()
    }

    /// What the entry makes of `image`, with `new_tag` as its `newTag`.
    pub fn rename(&self, image: &str, new_tag: &str) -> Text {
        let (name, tag, digest) = Self::split(image);
        let name = if self.new_name.is_empty() { name } else { &self.new_name };
        let (tag, suffix, digest) = match (new_tag, self.digest.as_str()) {
            ("", "") if self.only_suffixes() => (tag, self.tag_suffix.as_str(), ""),
            ("", "") => (tag, "", digest),
            (tag, digest) => (tag, "", digest),
        };
        let colon = if tag.is_empty() && suffix.is_empty() { "" } else { ":" };
        let at = if digest.is_empty() { "" } else { "@" };
        concat(&[name, colon, tag, suffix, at, digest])
    }

    /// The field of the entry that a changed image is traced to.
    pub fn span(&self) -> Span {
        let given = [&self.new_tag, &self.digest, &self.tag_suffix, &self.new_name]
            .into_iter()
            .find(|word| !word.is_empty());
        given.unwrap_or(&self.name).span
    }

    /// The name, tag and digest of an image. A colon before the first slash belongs to a registry's port.
    pub fn split(image: &str) -> (&str, &str, &str) {
        // On so short a text, `find` takes several times as long.
        let find = |text: &str, from: usize, mark| {
            Some(from + text.bytes().skip(from).position(|byte| byte == mark)?)
        };
        let path = find(image, 0, b'/').unwrap_or(0);
        let (rest, digest) =
            find(image, path, b'@').map_or((image, ""), |at| (&image[..at], &image[at + 1..]));
        let (name, tag) = find(rest, path, b':').map_or((rest, ""), |at| (&rest[..at], &rest[at + 1..]));
        (name, tag, digest)
    }
}
