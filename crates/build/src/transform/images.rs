//! `images`.

use std::convert::Infallible;

use foldhash::HashSet;
use krustomize_core::{Cause, Code, Crd, Diagnostic, Result};
use krustomize_kustomization::Image;
use krustomize_patch::{Effects, FieldSpec};
use krustomize_yaml::{Node, Text};

use crate::context::Context;
use crate::resource::ResourceList;
use crate::tables::specs_for;

/// kustomize makes two passes: over all containers, and then over the fields of the table. A third
/// covers the places in a pod spec that it misses.
fn apply_entry(entry: &Image, object: &mut Node, specs: &[&FieldSpec], effects: &mut Effects) -> Result<()> {
    let wanted = |field: &Node| {
        field.text().is_some_and(|image| entry.matches(image)) || field.marks().difference().is_some()
    };
    let mut suffixed = HashSet::default();
    rewrite_images(object, Places::Containers, &wanted, &mut |field| {
        set(entry, field, true, effects);
        if entry.only_suffixes()
            && let Some(image) = field.text()
        {
            suffixed.insert(image.clone());
        }
    });
    for spec in specs {
        spec.edit_if(object, wanted, &mut |field| {
            if field.span == entry.span() && field.text().is_some_and(|image| suffixed.contains(image)) {
                effects.note(Code::TagSuffix, entry.span(), "this suffix is appended once");
            } else {
                set(entry, field, true, effects);
            }
            Ok(())
        })?;
    }
    let is_left = |field: &Node| field.span != entry.span() && wanted(field);
    rewrite_images(object, Places::Others, &is_left, &mut |field| set(entry, field, false, effects));
    Ok(())
}

/// Renames the image in `field`, which kustomize looks at if it is `in_its_sight`.
fn set(entry: &Image, field: &mut Node, in_its_sight: bool, effects: &mut Effects) {
    let Some(image) = field.text() else { return };
    let (their_tag, respelt) = entry.new_tag.in_kustomize(effects.differences);
    let their_old = effects.their_text(field, false);
    let theirs_matches =
        in_its_sight && their_old.as_ref().is_some_and(|old| entry.matches_in_kustomize(old));
    let (ours, span) = if entry.matches(image) {
        (entry.rename(image, &entry.new_tag), entry.span())
    } else if theirs_matches {
        (image.clone(), field.span)
    } else {
        return;
    };
    let theirs = their_old.map(|old| if theirs_matches { entry.rename(&old, &their_tag) } else { old });
    let reason = if in_its_sight {
        "kustomize skips an image whose tag or digest has an unusual form"
    } else {
        "kustomize does not look for images in this field"
    };
    let missed = (!theirs_matches).then(|| Cause::new(Code::MissedImage, entry.name.span, reason));
    let cause = effects.differences.cause(field).or(missed).or(respelt);
    effects.write_text(field, ours, theirs, span, cause);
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
                for image in entry.value.items().iter().filter_map(|item| item.at(keys)) {
                    note(image);
                }
            }
        }
        for child in node.children().filter(|child| child.as_scalar().is_none()) {
            collect(child, note);
        }
    }
    let mut images = Vec::new();
    let mut note = |field: &Node| {
        if let Some(image) = field.text() {
            images.push(image.clone());
        }
        if field.marks().difference().is_some()
            && let Some(image) = effects.their_text(field, false)
        {
            images.push(image);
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
    cx: Context,
    resources: &mut ResourceList,
    specs: &[FieldSpec],
) -> Result<()> {
    let mut matched = vec![false; entries.len()];
    let mut names = Vec::new();
    for resource in resources.iter_mut().filter(|resource| resource.id.kind != Crd::KIND) {
        let specs = specs_for(specs, &resource.id);
        cx.edit(resource, |object, effects| {
            let mut images = images_in(object, &specs, effects)?;
            if images.is_empty() {
                return Ok(());
            }
            for (entry, matched) in entries.iter().zip(&mut matched) {
                if images.iter().any(|image| entry.matches(image)) {
                    *matched = true;
                    apply_entry(entry, object, &specs, effects)?;
                    images = images_in(object, &specs, effects)?;
                }
            }
            names.append(&mut images);
            Ok(())
        })?;
    }
    let mut names: Vec<&str> = names.iter().map(|image| Image::split(image).0).collect();
    names.sort_unstable();
    names.dedup();
    for (nth, (entry, _)) in entries.iter().zip(matched).filter(|(_, matched)| !matched).enumerate() {
        let warning = Diagnostic::coded(
            Code::Unmatched,
            entry.name.span,
            format!("no image is called `{}`", entry.name),
        );
        cx.report(if super::may_suggest(nth, names.len()) {
            warning.suggest(&entry.name, names.iter().copied())
        } else {
            warning
        });
    }
    Ok(())
}
