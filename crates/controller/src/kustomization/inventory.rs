//! The list of what a Kustomization has applied, in the format that Flux stores.

use std::collections::{BTreeMap, HashMap, HashSet};

use serde::{Deserialize, Serialize};

use crate::id::ObjectId;

/// Only this group's names may hold a `:`.
const RBAC: &str = "rbac.authorization.k8s.io";

/// All the readings of a name with seven `__`.
const MOST_READINGS: usize = 128;

/// `id` as an inventory has it.
pub(crate) fn stored_id(id: &ObjectId) -> String {
    let name = if id.group() == RBAC { id.name.replace(":", "__") } else { id.name.to_string() };
    format!("{}_{name}_{}_{}", id.namespace, id.group(), id.kind)
}

/// Each object that is stored as `id`, the likeliest first. There is none if it has been mangled.
fn parse_stored_id(id: &str) -> Option<Vec<ObjectId>> {
    let (namespace, rest) = id.split_once('_')?;
    let (rest, kind) = rest.rsplit_once('_')?;
    let (name, group) = rest.rsplit_once('_').filter(|(_, group)| !group.contains('/'))?;
    let names = if group == RBAC { readings(name) } else { vec![name.to_owned()] };
    Some(names.iter().map(|name| ObjectId::new(group, kind, namespace, name)).collect())
}

/// The names that `stored` may stand for, since each `__` in it is either that or a `:`.
fn readings(stored: &str) -> Vec<String> {
    let (mut names, mut open) = (Vec::new(), vec![(String::new(), stored)]);
    while let Some((start, rest)) = open.pop().filter(|_| names.len() < MOST_READINGS) {
        match rest.find("__") {
            Some(at) => open.extend([
                (format!("{start}{}_", &rest[..at]), &rest[at + 1..]),
                (format!("{start}{}:", &rest[..at]), &rest[at + 2..]),
            ]),
            None => names.push(start + rest),
        }
    }
    if !names.iter().any(|name| name == stored) {
        names.push(stored.to_owned());
    }
    names
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct Entry {
    pub(crate) id: String,
    #[serde(rename = "v")]
    pub(crate) version: String,
}

impl Entry {
    pub(crate) fn new(id: &ObjectId, version: &str) -> Self {
        Self { id: stored_id(id), version: version.to_owned() }
    }

    /// The objects that it may name. Only an RBAC name with `__` can be several.
    pub(crate) fn objects(&self) -> Vec<ObjectId> {
        parse_stored_id(&self.id).unwrap_or_default()
    }
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub(crate) struct Inventory {
    pub(crate) entries: Vec<Entry>,
}

impl Inventory {
    /// Appends the entries that it lacks.
    pub(crate) fn add(&mut self, entries: Vec<Entry>) {
        self.entries.extend(self.unlisted(entries));
    }

    /// The entries that `new` lacks, each once. Two names can be stored alike, so the number counts.
    pub(crate) fn stale(&self, new: &[Entry]) -> Vec<Entry> {
        let mut counts: HashMap<&str, usize> = HashMap::new();
        for entry in new {
            *counts.entry(&entry.id).or_default() += 1;
        }
        let mut stale = Vec::new();
        for entry in &self.entries {
            match counts.get_mut(entry.id.as_str()) {
                Some(count @ 1..) => *count -= 1,
                _ => stale.push(entry.clone()),
            }
        }
        Self::default().unlisted(stale)
    }

    /// Those of `entries` that it does not list in any version, each once.
    fn unlisted(&self, entries: Vec<Entry>) -> Vec<Entry> {
        let listed: HashSet<&str> = self.entries.iter().map(|entry| entry.id.as_str()).collect();
        let unlisted = entries.into_iter().filter(|entry| !listed.contains(entry.id.as_str()));
        unlisted.map(|entry| (entry.id.clone(), entry)).collect::<BTreeMap<_, _>>().into_values().collect()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn ids_are_stored_as_flux_stores_them() {
        for (id, stored) in [
            (ObjectId::new("", "Service", "default", "web"), "default_web__Service"),
            (ObjectId::new("", "Namespace", "", "shop"), "_shop__Namespace"),
            (ObjectId::new("apps", "Deployment", "shop", "web"), "shop_web_apps_Deployment"),
            (ObjectId::new(RBAC, "Role", "shop", "a:b_c"), "shop_a__b_c_rbac.authorization.k8s.io_Role"),
        ] {
            let entry = Entry::new(&id, "v1");
            assert_eq!(entry.id, stored);
            assert_eq!(entry.objects()[0], id);
        }
        assert_eq!(parse_stored_id("web_Service"), None);
    }

    #[test]
    fn an_entry_names_every_object_that_is_stored_like_it() {
        for name in ["a:b", "a__b", "a_:b", "a:_b", "a___b", "a__b:c", "::", "a__b__c__d__e__f__g__h__i__j"] {
            let id = ObjectId::new(RBAC, "ClusterRole", "", name);
            let objects = Entry::new(&id, "v1").objects();
            assert!(
                objects.contains(&id) && objects.iter().all(|one| stored_id(one) == stored_id(&id)),
                "{name}"
            );
        }
    }

    #[test]
    fn a_new_version_is_no_new_object() {
        let id = ObjectId::new("autoscaling", "HorizontalPodAutoscaler", "shop", "web");
        let mut inventory = Inventory { entries: vec![Entry::new(&id, "v1")] };
        inventory.add(vec![Entry::new(&id, "v2")]);
        assert_eq!(inventory.entries.len(), 1);
    }
}
