//! `images`.

use std::collections::{BTreeMap, BTreeSet};
use std::convert::Infallible;

use foldhash::{HashMap, HashSet};
use krustomize_core::{Cause, Code, Crd, Diagnostic, Result};
use krustomize_kustomization::{Image, Specs};
use krustomize_patch::{Effects, FieldSpec, NameIndex, Pattern};
use krustomize_yaml::{Node, Text};

use crate::context::Context;
use crate::layer::Layer;
use crate::resource::Slot;
use crate::step::{Action, Step};
use crate::tables::{Table, specs_for};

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

/// The objects that have, or have had, each image.
#[derive(Default)]
struct Users {
    by_image: BTreeMap<Text, Vec<Slot>>,
    /// The images that an entry of each name is for.
    by_name: NameIndex<Vec<Text>>,
}

impl Users {
    fn enter(&mut self, images: &[Text], slot: Slot) {
        for image in images {
            let slots = self.by_image.entry(image.clone()).or_default();
            if slots.is_empty() {
                for name in Image::names_of(image) {
                    self.by_name.entry(name).push(image.clone());
                }
            }
            slots.push(slot);
        }
    }

    /// The objects that `entry` may be for, in order.
    fn of(&self, entry: &Image) -> BTreeSet<Slot> {
        let mut images: Vec<&Text> = if Pattern::is_name(&entry.name) {
            self.by_name.like(&entry.name).into_iter().flatten().collect()
        } else {
            self.by_image.keys().collect()
        };
        images.retain(|image| entry.matches(image));
        images.into_iter().filter_map(|image| self.by_image.get(image)).flatten().copied().collect()
    }
}

pub(super) fn apply(entries: &[Image], specs: &Specs, cx: Context, layer: &mut Layer) -> Result<()> {
    let tables = layer.tables.clone();
    let specs = tables.specs(specs, Table::Images);
    let (mut users, mut images_of) = (Users::default(), HashMap::default());
    for slot in layer.resources.find([], |resource| resource.id.kind != Crd::KIND) {
        let images = layer.resources.update(slot, |resource| {
            let specs = specs_for(specs, &resource.id);
            cx.edit(resource, |object, effects| images_in(object, &specs, effects))
        })?;
        if !images.is_empty() {
            users.enter(&images, slot);
            images_of.insert(slot, images);
        }
    }
    let mut unmatched = Vec::new();
    for entry in entries {
        let mut slots = users.of(entry);
        slots.retain(|slot| images_of.get(slot).into_iter().flatten().any(|image| entry.matches(image)));
        if slots.is_empty() {
            unmatched.push(entry);
        }
        for slot in slots {
            let images = layer.resources.update(slot, |resource| {
                let specs = specs_for(specs, &resource.id);
                cx.edit(resource, |object, effects| {
                    apply_entry(entry, object, &specs, effects)?;
                    images_in(object, &specs, effects)
                })
            })?;
            users.enter(&images, slot);
            images_of.insert(slot, images);
        }
        layer.note_step(cx, || Action::new(Step::Images, entry.span()));
    }
    warn_of_unmatched(&unmatched, images_of.values().flatten(), cx);
    Ok(())
}

fn warn_of_unmatched<'i>(entries: &[&Image], images: impl Iterator<Item = &'i Text>, cx: Context) {
    if entries.is_empty() {
        return;
    }
    let names: BTreeSet<&str> = images.map(|image| Image::split(image).0).collect();
    for (nth, entry) in entries.iter().enumerate() {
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
}
