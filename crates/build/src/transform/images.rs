//! `images`.

use std::collections::BTreeSet;

use foldhash::{HashMap, HashSet};
use krustomize_core::{Cause, Code, Crd, Diagnostic, Result, Suggestion};
use krustomize_kustomization::{Image, Specs};
use krustomize_patch::{Effects, FieldSpec, NameIndex, Pattern};
use krustomize_yaml::{Node, Text};

use super::image_places::{self, Holder, Place};
use crate::context::Context;
use crate::layer::Layer;
use crate::resource::Slot;
use crate::step::{Action, Step};
use crate::tables::{Table, specs_for};

/// Where the images of one object are, and which they are by now.
struct Images<'s> {
    /// No entry changes the shape of an object, so these are looked for only once.
    places: Vec<Place>,
    /// The specs of the table that lead to a field.
    specs: Vec<&'s FieldSpec>,
    /// Every image that an entry could change, here or in kustomize.
    texts: Vec<Text>,
}

impl<'s> Images<'s> {
    /// Even with no image, a null list on a spec's path becomes `[]`.
    fn of(object: &mut Node, specs: &[&'s FieldSpec], effects: &mut Effects) -> Result<Self> {
        let mut images =
            Self { places: image_places::find(object), specs: specs.to_vec(), texts: Vec::new() };
        images.read(object, effects)?;
        Ok(images)
    }

    fn read(&mut self, object: &mut Node, effects: &mut Effects) -> Result<()> {
        self.texts.clear();
        let mut note = |field: &Node| {
            self.texts.extend(field.text().cloned());
            if field.as_scalar().is_none() {
                effects.note(Code::Shape, field.span, "this is no image, and is passed over");
            }
            if field.marks().difference().is_some() {
                self.texts.extend(effects.their_text(field, false));
            }
        };
        for field in self.places.iter().filter_map(|place| place.get(object)) {
            note(field);
        }
        for spec in std::mem::take(&mut self.specs) {
            let mut has_field = false;
            let look = |field: &Node| {
                note(field);
                has_field = true;
                false
            };
            spec.edit_if(object, look, &mut |_| Ok(()))?;
            if has_field {
                self.specs.push(spec);
            }
        }
        self.texts.dedup();
        Ok(())
    }

    /// kustomize makes two passes: over all containers, and then over the fields of the table. A third
    /// covers the places in a pod spec that it misses.
    fn apply(&mut self, entry: &Image, object: &mut Node, effects: &mut Effects) -> Result<()> {
        let wanted = |field: &Node| {
            field.text().is_some_and(|image| entry.matches(image)) || field.marks().difference().is_some()
        };
        let of = |holder| self.places.iter().filter(move |place| place.holder == holder);
        let mut suffixed = HashSet::default();
        for place in of(Holder::Container) {
            let Some(field) = place.get_mut_if(object, wanted) else { continue };
            set(entry, field, true, effects);
            if entry.only_suffixes()
                && let Some(image) = field.text()
            {
                suffixed.insert(image.clone());
            }
        }
        for spec in &self.specs {
            spec.edit_if(object, wanted, &mut |field| {
                if field.span == entry.span() && field.text().is_some_and(|image| suffixed.contains(image)) {
                    effects.note(Code::TagSuffix, entry.span(), "this suffix is appended once");
                } else {
                    set(entry, field, true, effects);
                }
                Ok(())
            })?;
        }
        for place in of(Holder::Other) {
            if let Some(field) = place.get_mut_if(object, |field| field.span != entry.span() && wanted(field))
            {
                set(entry, field, false, effects);
            }
        }
        self.read(object, effects)
    }
}

/// Renames the image in `field`, which kustomize looks at if it is `in_its_sight`.
fn set(entry: &Image, field: &mut Node, in_its_sight: bool, effects: &mut Effects) {
    let Some(image) = field.text() else { return };
    let their_old = effects.their_text(field, false);
    let their_old = their_old.filter(|old| in_its_sight && entry.matches_in_kustomize(old));
    let ours = entry.matches(image).then(|| entry.rename(image, &entry.new_tag));
    let earlier = effects.differences.cause(field);
    let Some(their_old) = their_old else {
        let reason = if in_its_sight {
            "kustomize skips an image whose tag or digest has an unusual form"
        } else {
            "kustomize does not look for images in this field"
        };
        let cause = earlier.unwrap_or(Cause::new(Code::MissedImage, entry.name.span, reason));
        if let Some(ours) = ours {
            effects.write_text_alone(field, ours, entry.span(), cause);
        }
        return;
    };
    let (their_tag, respelt) = entry.new_tag.in_kustomize(effects.differences);
    let theirs = match &ours {
        Some(ours) if their_old == *image && their_tag == entry.new_tag.text => ours.clone(),
        _ => entry.rename(&their_old, &their_tag),
    };
    let span = if ours.is_some() { entry.span() } else { field.span };
    effects.write_text(field, ours.unwrap_or_else(|| image.clone()), Some(theirs), span, earlier.or(respelt));
}

/// The objects that have, or have had, each image.
#[derive(Default)]
struct Users {
    by_image: HashMap<Text, Vec<Slot>>,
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
    fn of(&self, entry: &Image) -> Vec<Slot> {
        let mut images: Vec<&Text> = if Pattern::is_name(&entry.name) {
            self.by_name.like(&entry.name).into_iter().flatten().collect()
        } else {
            self.by_image.keys().collect()
        };
        images.retain(|image| entry.matches(image));
        let mut slots: Vec<Slot> =
            images.into_iter().filter_map(|image| self.by_image.get(image)).flatten().copied().collect();
        slots.sort_unstable();
        slots.dedup();
        slots
    }
}

pub(super) fn apply(entries: &[Image], specs: &Specs, cx: Context, layer: &mut Layer) -> Result<()> {
    let tables = layer.tables.clone();
    let specs = tables.specs(specs, Table::Images);
    let (mut users, mut images_of) = (Users::default(), HashMap::default());
    for slot in layer.resources.find([], |resource| resource.id.kind != Crd::KIND) {
        let images = layer.resources.update(slot, |resource| {
            let specs = specs_for(specs, &resource.id);
            cx.edit(resource, |object, effects| Images::of(object, &specs, effects).map(Some))
        })?;
        if let Some(images) = images.filter(|images| !images.texts.is_empty()) {
            users.enter(&images.texts, slot);
            images_of.insert(slot, images);
        }
    }
    let mut unmatched = Vec::new();
    for entry in entries {
        let mut has_matched = false;
        for slot in users.of(entry) {
            let Some(images) = images_of.get_mut(&slot) else { continue };
            if images.texts.iter().any(|image| entry.matches(image)) {
                has_matched = true;
                layer.resources.update(slot, |resource| {
                    cx.edit(resource, |object, effects| images.apply(entry, object, effects))
                })?;
                users.enter(&images.texts, slot);
            }
        }
        if !has_matched {
            unmatched.push(entry);
        }
        layer.note_step(cx, || Action::new(Step::Images, entry.span()));
    }
    warn_of_unmatched(&unmatched, images_of.values().flat_map(|images| &images.texts), cx);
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
            with_reason(warning, &entry.name, &names)
        } else {
            warning
        });
    }
}

/// Adds to `warning` how the name that is `given` misses the `names` of the build's images.
fn with_reason(warning: Diagnostic, given: &str, names: &BTreeSet<&str>) -> Diagnostic {
    if names.contains(given) {
        return warning.with_help("the name is read as a regular expression: put a backslash before each character such as `$` or `+`");
    }
    let bare = Image::split(given).0;
    let is_namesake = |name: &&&str| name.rsplit('/').next() == bare.rsplit('/').next();
    let (name, reason) = match names.iter().find(is_namesake) {
        _ if names.contains(bare) => (bare, "With a tag or a digest, an entry matches only that version"),
        Some(name) => (*name, "An entry needs the whole name, as the bases and earlier entries have left it"),
        None => return warning.suggest(given, names.iter().copied()),
    };
    warning.suggesting(Suggestion::respell(given, name)).with_help(format!("did you mean `{name}`? {reason}"))
}
