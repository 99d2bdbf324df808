//! `images`.

use std::convert::Infallible;

use ecow::eco_format;
use foldhash::HashSet;
use krustomize_compat::Code;
use krustomize_patch::{Effects, Pattern};
use krustomize_yaml::{Node, Span, Text};
use smallvec::SmallVec;

use crate::config::{Fields, Word};
use crate::resource::{Resource, ResourceList};
use crate::run::Run;
use crate::tables::FieldSpec;
use crate::{Diagnostic, Result};

/// What may follow the name in an image that an entry matches.
const TAG_AND_DIGEST: &str = "(:[a-zA-Z0-9_.{}-]*)?(@sha256:[a-zA-Z0-9_.{}-]*)?$";

#[derive(Debug, Default)]
pub(crate) struct Image {
    name: Word,
    /// Only for a name that is more than a name.
    pattern: Option<Pattern>,
    new_name: Word,
    new_tag: Word,
    tag_suffix: Word,
    digest: Word,
}

impl Image {
    pub(crate) fn read(fields: &mut Fields) -> Result<Self> {
        let name = fields.word("name")?;
        Ok(Self {
            pattern: (!Pattern::is_name(&name))
                .then(|| Pattern::between("^", &name, TAG_AND_DIGEST, name.span))
                .transpose()?,
            name,
            new_name: fields.word("newName")?,
            new_tag: fields.word("newTag")?,
            tag_suffix: fields.word("tagSuffix")?,
            digest: fields.word("digest")?,
        })
    }

    fn matches(&self, image: &str) -> bool {
        if let Some(pattern) = &self.pattern {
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

    fn rename(&self, image: &str) -> Text {
        let (name, tag, digest) = split(image);
        let name = if self.new_name.is_empty() { name } else { &self.new_name };
        let (tag, suffix, digest) = match (self.new_tag.as_str(), self.digest.as_str()) {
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

    /// kustomize makes two passes: over all containers, and then over the fields of the table.
    fn apply(&self, object: &mut Node, specs: &[&FieldSpec], effects: &mut Effects) -> Result<()> {
        let mut suffixed = HashSet::default();
        let mut set = |field: &mut Node, first_pass: bool| {
            let Some(image) = field.text().filter(|image| self.matches(image)) else { return };
            if !first_pass && field.span == self.span() && suffixed.contains(image) {
                return effects.note(Code::TagSuffix, self.span(), "this suffix is appended once");
            }
            let renamed = self.rename(image);
            suffixed.extend((first_pass && self.only_suffixes()).then(|| renamed.clone()));
            effects.overwrite_text(field, renamed, self.span());
        };
        if let Some(changed) =
            rewrite_containers(object, false, &|image| self.matches(image), &mut |field| set(field, true))
        {
            *object = changed;
        }
        specs.iter().try_for_each(|spec| {
            spec.edit_if(
                object,
                |field| field.text().is_some_and(|image| self.matches(image)),
                &mut |field| {
                    set(field, false);
                    Ok(())
                },
            )
        })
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

fn holds_containers(key: &str) -> bool {
    key == "containers" || key == "initContainers"
}

/// Changes the wanted images in the lists of containers at any depth, copying only the paths to them.
fn rewrite_containers(
    node: &Node,
    is_containers: bool,
    wanted: &impl Fn(&str) -> bool,
    set: &mut impl FnMut(&mut Node),
) -> Option<Node> {
    let Ok(changed) = node.rewrite_children(|entry, child| {
        let mut changed =
            rewrite_containers(child, entry.is_some_and(|entry| holds_containers(&entry.key)), wanted, set);
        if is_containers && entry.is_none() && child.text_at(&["image"]).is_some_and(wanted) {
            changed.get_or_insert_with(|| child.clone()).get_mut("image").into_iter().for_each(&mut *set);
        }
        Ok::<_, Infallible>(changed)
    });
    changed
}

/// Every image that an entry could change. Even with no match, a null list on a spec's path becomes `[]`.
fn images_in(object: &mut Node, specs: &[&FieldSpec]) -> Result<Vec<Text>> {
    fn collect(node: &Node, images: &mut Vec<Text>) {
        for entry in node.entries().iter().filter(|entry| holds_containers(&entry.key)) {
            images.extend(
                entry.value.items().iter().filter_map(|container| container.get("image")?.text().cloned()),
            );
        }
        node.children().filter(|child| child.as_scalar().is_none()).for_each(|child| collect(child, images));
    }
    let mut images = Vec::new();
    collect(object, &mut images);
    for spec in specs {
        let note = |field: &Node| {
            images.extend(field.text().cloned());
            false
        };
        spec.edit_if(object, note, &mut |_| Ok(()))?;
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
        let specs: SmallVec<[&FieldSpec; 8]> =
            specs.iter().filter(|spec| spec.applies_to(&resource.id)).collect();
        run.edit(resource, notices, |object, effects| {
            let mut images = images_in(object, &specs)?;
            for (entry, matched) in
                entries.iter().zip(&mut matched).take(if images.is_empty() { 0 } else { usize::MAX })
            {
                if images.iter().any(|image| entry.matches(image)) {
                    *matched = true;
                    entry.apply(object, &specs, effects)?;
                    images = images_in(object, &specs)?;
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
