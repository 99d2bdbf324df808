//! Compares two lists of objects.

use krustomize_core::Id;
use krustomize_yaml::Node;

use crate::fields::{self, FieldDiff};
use crate::identity::{Renames, pair};
use crate::kinds::rolls;
use crate::risk::{Fate, Risk, RiskKind};
use crate::{Settings, Status, mask};

/// Both sides as the cluster gets them. They are for working out risks, and are never shown.
pub(crate) struct Unmasked {
    pub(crate) old: Option<Node>,
    pub(crate) new: Option<Node>,
    /// Whether reports mask some part of them.
    pub(crate) has_secret: bool,
}

/// Written by hand, so that it does not show them.
impl std::fmt::Debug for Unmasked {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("Unmasked").finish_non_exhaustive()
    }
}

#[derive(Debug)]
pub(crate) struct ObjectDiff {
    /// Who it is now, or who it was if it is gone.
    pub(crate) id: Id,
    pub(crate) old: Option<Node>,
    pub(crate) new: Option<Node>,
    /// Its name under its former hash.
    pub(crate) previous_name: Option<String>,
    pub(crate) fields: Vec<FieldDiff>,
    /// The workloads whose pods its new name replaces.
    pub(crate) restarts: Vec<Id>,
    /// The other objects that take its new name.
    pub(crate) referrers: Vec<Id>,
    /// The paths at which it takes the new names of others.
    pub(crate) followed_at: Vec<String>,
    pub(crate) unmasked: Unmasked,
    /// Gravest first. Like its fate, they are known once it is in a report.
    pub(crate) risks: Vec<Risk>,
    pub(crate) fate: Option<Fate>,
}

impl ObjectDiff {
    fn new(old: Option<&Node>, new: Option<&Node>, settings: Settings) -> Option<Self> {
        let mut unmasked = Unmasked { old: old.cloned(), new: new.cloned(), has_secret: false };
        let (mut old, mut new) = (old.cloned(), new.cloned());
        if !settings.show_secrets {
            unmasked.has_secret = mask::mask(&mut old, &mut new);
        }
        let id = Id::of(new.as_ref().or(old.as_ref())?);
        let previous_name =
            old.as_ref().map(|old| Id::of(old).name).filter(|name| *name != id.name).map(String::from);
        Some(Self {
            id,
            old,
            new,
            previous_name,
            fields: Vec::new(),
            restarts: Vec::new(),
            referrers: Vec::new(),
            followed_at: Vec::new(),
            unmasked,
            risks: Vec::new(),
            fate: None,
        })
    }

    pub(crate) fn status(&self) -> Status {
        Status::of(self.old.as_ref(), self.new.as_ref())
    }

    pub(crate) fn changed_paths(&self) -> impl Iterator<Item = &str> {
        self.fields.iter().map(|field| &field.path).chain(&self.followed_at).map(String::as_str)
    }

    pub(crate) fn has_grave_risk(&self) -> bool {
        self.risks.iter().any(|risk| risk.kind != RiskKind::Restart)
    }

    /// Whether its whole change is that it names other objects by their new hashes.
    pub(crate) fn only_follows(&self) -> bool {
        self.status() == Status::Changed && self.fields.is_empty() && self.previous_name.is_none()
    }
}

pub(crate) fn compare(old: &[Node], new: &[Node], settings: Settings) -> Vec<ObjectDiff> {
    let pairs = pair(old, new, settings.across_namespaces).into_iter();
    let differing = pairs.filter(|&(old, new)| old.zip(new).is_none_or(|(old, new)| !fields::same(old, new)));
    let mut objects: Vec<_> =
        differing.filter_map(|(old, new)| ObjectDiff::new(old, new, settings)).collect();
    objects.sort_by_key(ObjectDiff::status);

    let mut renames = Renames::default();
    for (at, object) in objects.iter().enumerate() {
        if let Some(previous) = &object.previous_name {
            renames.add(previous, &object.id, at);
        }
    }
    for at in 0..objects.len() {
        let ObjectDiff { id, old: Some(old), new: Some(new), .. } = &objects[at] else { continue };
        let (id, found) = (id.clone(), fields::compare(old, new, &id.namespace, &renames));
        let is_rolling = objects[at].unmasked.new.as_ref().is_some_and(rolls);
        (objects[at].fields, objects[at].followed_at) = (found.fields, found.followed_at);
        for (renamed, in_pod_template) in found.followed.into_iter().filter(|&(renamed, _)| renamed != at) {
            let ObjectDiff { restarts, referrers, .. } = &mut objects[renamed];
            let list = if in_pod_template && is_rolling { restarts } else { referrers };
            list.push(id.clone());
        }
    }
    if settings.across_namespaces {
        // It was asked for because the namespaces differ, so that is no news.
        objects.retain_mut(|object| {
            let count = object.fields.len();
            object.fields.retain(|field| field.path != "metadata.namespace");
            count == 0 || !object.only_follows()
        });
    }
    objects
}
