//! `images`.

use std::convert::Infallible;

use ecow::eco_format;
use foldhash::HashSet;
use krustomize_compat::Code;
use krustomize_patch::{Cause, Effects, Pattern};
use krustomize_yaml::{Node, Span, Text};

use crate::config::{Fields, Word};
use crate::resource::{Resource, ResourceList};
use crate::run::Run;
use crate::tables::{FieldSpec, specs_for};
use crate::{Diagnostic, Result};

/// What may follow the name in an image that an entry matches. After a colon, a slash shows a registry's port.
const TAG_AND_DIGEST: &str = "(:[^/@]*)?(@[^/]*)?$";
/// The same in kustomize.
const USUAL_TAG_AND_DIGEST: &str = "(:[a-zA-Z0-9_.{}-]*)?(@sha256:[a-zA-Z0-9_.{}-]*)?$";

#[derive(Debug, Default)]
pub(crate) struct Image {
    name: Word,
    /// Only for a name that is more than a name: what it matches here, and in kustomize.
    patterns: Option<[Pattern; 2]>,
    new_name: Word,
    new_tag: Word,
    tag_suffix: Word,
    digest: Word,
}

impl Image {
    pub(crate) fn read(fields: &mut Fields) -> Result<Self> {
        let name = fields.word("name")?;
        let pattern = |rest| Pattern::between("^", &name, rest, name.span);
        Ok(Self {
            patterns: match Pattern::is_name(&name) {
                true => None,
                false => Some([pattern(TAG_AND_DIGEST)?, pattern(USUAL_TAG_AND_DIGEST)?]),
            },
            name,
            new_name: fields.word("newName")?,
            new_tag: fields.word("newTag")?,
            tag_suffix: fields.word("tagSuffix")?,
            digest: fields.word("digest")?,
        })
    }

    fn matches(&self, image: &str) -> bool {
        if let Some([pattern, _]) = &self.patterns {
            return pattern.matches(image);
        }
        Pattern::strip_name(&self.name, image)
            .is_some_and(|rest| rest.is_empty() || (rest.starts_with([':', '@']) && !rest.contains('/')))
    }

    fn matches_in_kustomize(&self, image: &str) -> bool {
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

    fn only_suffixes(&self) -> bool {
        !self.tag_suffix.is_empty() && self.new_tag.is_empty() && self.digest.is_empty()
    }

    fn rename(&self, image: &str, new_tag: &str) -> Text {
        let (name, tag, digest) = split(image);
        let name = if self.new_name.is_empty() { name } else { &self.new_name };
        let (tag, suffix, digest) = match (new_tag, self.digest.as_str()) {
            ("", "") if self.only_suffixes() => (tag, self.tag_suffix.as_str(), ""),
            ("", "") => (tag, "", digest),
            (tag, digest) => (tag, "", digest),
        };
        let colon = if tag.is_empty() && suffix.is_empty() { "" } else { ":" };
        let at = if digest.is_empty() { "" } else { "@" };
        eco_format!("{name}{colon}{tag}{suffix}{at}{digest}")
    }

    /// The field of the entry that a changed image is traced to.
    pub(super) fn span(&self) -> Span {
        let given = [&self.new_tag, &self.digest, &self.tag_suffix, &self.new_name]
            .into_iter()
            .find(|word| !word.is_empty());
        given.unwrap_or(&self.name).span
    }

    /// kustomize makes two passes: over all containers, and then over the fields of the table. A third
    /// covers the places in a pod spec that it misses.
    fn apply(&self, object: &mut Node, specs: &[&FieldSpec], effects: &mut Effects) -> Result<()> {
        let wanted = |field: &Node| {
            field.text().is_some_and(|image| self.matches(image)) || field.marks().difference().is_some()
        };
        let mut suffixed = HashSet::default();
        rewrite_images(object, Places::Containers, &wanted, &mut |field| {
            self.set(field, true, effects);
            if self.only_suffixes() {
                suffixed.extend(field.text().cloned());
            }
        });
        for spec in specs {
            spec.edit_if(object, wanted, &mut |field| {
                if field.span == self.span() && field.text().is_some_and(|image| suffixed.contains(image)) {
                    effects.note(Code::TagSuffix, self.span(), "this suffix is appended once");
                } else {
                    self.set(field, true, effects);
                }
                Ok(())
            })?;
        }
        let is_left = |field: &Node| field.span != self.span() && wanted(field);
        rewrite_images(object, Places::Others, &is_left, &mut |field| self.set(field, false, effects));
        Ok(())
    }

    /// Renames the image in `field`, which kustomize looks at if it is `in_its_sight`.
    fn set(&self, field: &mut Node, in_its_sight: bool, effects: &mut Effects) {
        let Some(image) = field.text() else { return };
        let (their_tag, respelt) = self.new_tag.in_kustomize(effects.differences);
        let their_old = effects.their_text(field, false);
        let theirs_matches =
            in_its_sight && their_old.as_ref().is_some_and(|old| self.matches_in_kustomize(old));
        let (ours, span) = match self.matches(image) {
            true => (self.rename(image, &self.new_tag), self.span()),
            false if theirs_matches => (image.clone(), field.span),
            false => return,
        };
        let theirs = their_old.map(|old| if theirs_matches { self.rename(&old, &their_tag) } else { old });
        let reason = match in_its_sight {
            true => "kustomize passes over an image whose tag or digest has an unusual form",
            false => "kustomize does not look for images in this field",
        };
        let missed = (!theirs_matches).then(|| Cause::new(Code::MissedImage, self.name.span, reason));
        let cause = effects.differences.cause(field).or(missed).or(respelt);
        effects.write_text(field, ours, theirs, span, cause);
    }
}

/// The name, tag and digest of an image. A colon before the first slash belongs to a registry's port.
fn split(image: &str) -> (&str, &str, &str) {
    let path = image.find('/').unwrap_or(0);
    let cut = |text: &'_ str, mark| text.get(path..).and_then(|rest| rest.find(mark)).map(|at| path + at);
    let (rest, digest) = cut(image, '@').map_or((image, ""), |at| (&image[..at], &image[at + 1..]));
    let (name, tag) = cut(rest, ':').map_or((rest, ""), |at| (&rest[..at], &rest[at + 1..]));
    (name, tag, digest)
}

/// The places, at any depth, that hold an image.
#[derive(Clone, Copy)]
enum Places {
    Containers,
    /// Those of a pod spec that kustomize does not know, or knows only at some depths.
    Others,
}

impl Places {
    /// The keys that lead to the image from an item of the list `key` in `map`, if its items have one.
    fn in_list(self, map: &Node, key: &str) -> Option<&'static [&'static str]> {
        match (self, key) {
            (Self::Containers, "containers" | "initContainers") | (Self::Others, "ephemeralContainers") => {
                Some(&["image"])
            }
            (Self::Others, "volumes") if map.get("containers").is_some() => Some(&["image", "reference"]),
            _ => None,
        }
    }
}

/// Changes the wanted images, copying only the paths to them.
fn rewrite_images(
    object: &mut Node,
    places: Places,
    wanted: &impl Fn(&Node) -> bool,
    set: &mut impl FnMut(&mut Node),
) {
    fn walk(
        node: &Node,
        keys: Option<&[&str]>,
        places: Places,
        wanted: &impl Fn(&Node) -> bool,
        set: &mut impl FnMut(&mut Node),
    ) -> Option<Node> {
        let Ok(changed) = node.rewrite_children(|entry, child| {
            let below = entry.and_then(|entry| places.in_list(node, &entry.key));
            let mut changed = walk(child, below, places, wanted, set);
            if let Some(keys) = keys.filter(|keys| entry.is_none() && child.at(keys).is_some_and(wanted))
                && let Some(image) = keys
                    .iter()
                    .try_fold(changed.get_or_insert_with(|| child.clone()), |node, key| node.get_mut(key))
            {
                set(image);
            }
            Ok::<_, Infallible>(changed)
        });
        changed
    }
    if let Some(changed) = walk(object, None, places, wanted, set) {
        *object = changed;
    }
}

/// Every image that an entry could change, here or in kustomize. Even with no match, a null list on a
/// spec's path becomes `[]`.
fn images_in(object: &mut Node, specs: &[&FieldSpec], effects: &Effects) -> Result<Vec<Text>> {
    fn collect(node: &Node, note: &mut impl FnMut(&Node)) {
        for entry in node.entries().iter().filter(|entry| entry.value.as_list().is_some()) {
            let keys =
                Places::Containers.in_list(node, &entry.key).or(Places::Others.in_list(node, &entry.key));
            if let Some(keys) = keys {
                entry.value.items().iter().filter_map(|item| item.at(keys)).for_each(&mut *note);
            }
        }
        node.children().filter(|child| child.as_scalar().is_none()).for_each(|child| collect(child, note));
    }
    let mut images = Vec::new();
    let mut note = |field: &Node| {
        images.extend(field.text().cloned());
        if field.marks().difference().is_some() {
            images.extend(effects.their_text(field, false));
        }
    };
    collect(object, &mut note);
    for spec in specs {
        let look = |field: &Node| {
            note(field);
            false
        };
        spec.edit_if(object, look, &mut |_| Ok(()))?;
    }
    images.dedup();
    Ok(images)
}

pub(super) fn apply(
    entries: &[Image],
    run: &Run,
    resources: &mut ResourceList,
    specs: &[FieldSpec],
    notices: &mut Vec<Diagnostic>,
) -> Result<()> {
    let mut matched = vec![false; entries.len()];
    let mut names = Vec::new();
    for resource in resources.iter_mut().filter(|resource| resource.id.kind != Resource::CRD) {
        let specs = specs_for(specs, &resource.id);
        run.edit(resource, notices, |object, effects| {
            let mut images = images_in(object, &specs, effects)?;
            for (entry, matched) in
                entries.iter().zip(&mut matched).take(if images.is_empty() { 0 } else { usize::MAX })
            {
                if images.iter().any(|image| entry.matches(image)) {
                    *matched = true;
                    entry.apply(object, &specs, effects)?;
                    images = images_in(object, &specs, effects)?;
                }
            }
            names.append(&mut images);
            Ok(())
        })?;
    }
    let mut names: Vec<&str> = names.iter().map(|image| split(image).0).collect();
    names.sort_unstable();
    names.dedup();
    for (nth, (entry, _)) in entries.iter().zip(matched).filter(|(_, matched)| !matched).enumerate() {
        let warning = Diagnostic::coded(
            Code::Unmatched,
            entry.name.span,
            format!("no image is called `{}`", entry.name),
        );
        notices.push(if super::may_suggest(nth, names.len()) {
            warning.suggest(&entry.name, names.iter().copied())
        } else {
            warning
        });
    }
    Ok(())
}
