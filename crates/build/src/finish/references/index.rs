//! The objects of a build by the names that they have and have had, and which of them is nearest.

use std::cmp::Reverse;
use std::sync::OnceLock;

use foldhash::{HashMap, HashMapExt, HashSet, HashSetExt};
use krustomize_core::{Schema, Scope};
use smallvec::SmallVec;

use super::candidates::are_alike;
use crate::resource::{NO_NAMESPACE, Name, Resource};

/// The namespace of a lookup that does not care.
pub(super) const ANY_NAMESPACE: &str = "";

/// How many equally near objects are looked at on each side. A few tell a tie as well as all.
const TIES: usize = 8;

type Places = SmallVec<[usize; 1]>;

pub(super) struct Index<'r> {
    resources: &'r [Resource],
    schema: &'r Schema,
    /// By each identity that an object has had and no longer has. Few builds ask for it.
    former: OnceLock<HashMap<Name<'r>, Places>>,
    /// By the identity that it has, if that name is a former one too.
    current: HashMap<Name<'r>, Places>,
    former_names: HashSet<&'r str>,
    /// The kinds that occur in `former`.
    pub(super) kinds: Vec<&'r str>,
}

impl<'r> Index<'r> {
    pub(super) fn new(resources: &'r [Resource], schema: &'r Schema) -> Self {
        let (mut former_names, mut kinds) = (HashSet::with_capacity(resources.len()), Vec::new());
        for (_, resource) in changed(resources) {
            let has_moved = || !other_namespaces(resource, home_of(resource, schema)).is_empty();
            for Name { kind, name, .. } in resource.all_names() {
                if name != resource.id.name || has_moved() {
                    former_names.insert(name);
                }
                if kinds.last() != Some(&kind) {
                    kinds.push(kind);
                }
            }
        }
        kinds.sort_unstable();
        kinds.dedup();
        let mut current: HashMap<Name, Places> = HashMap::default();
        for (at, resource) in printed(resources).filter(|(_, it)| former_names.contains(it.id.name.as_str()))
        {
            for namespace in [home_of(resource, schema), ANY_NAMESPACE] {
                current.entry(Name { namespace, ..resource.id.current() }).or_default().push(at);
            }
        }
        Self { resources, schema, former: OnceLock::new(), current, former_names, kinds }
    }

    /// A transformer may have moved the reference's namespace along, so each name counts in each namespace.
    fn by_former_names(&self) -> HashMap<Name<'r>, Places> {
        let mut former: HashMap<Name, Places> = HashMap::with_capacity(2 * self.resources.len());
        for (at, resource) in changed(self.resources) {
            let own = home_of(resource, self.schema);
            let others = other_namespaces(resource, own);
            for Name { kind, name, .. } in resource.all_names() {
                let present = [ANY_NAMESPACE, own].into_iter().filter(|_| name != resource.id.name);
                for namespace in present.chain(others.iter().copied()) {
                    let places = former.entry(Name { kind, name, namespace }).or_default();
                    if places.last() != Some(&at) {
                        places.push(at);
                    }
                }
            }
        }
        former
    }

    pub(super) fn is_empty(&self) -> bool {
        self.former_names.is_empty()
    }

    /// Whether some object has been renamed from `name`, or moved while it had it.
    pub(super) fn is_former(&self, name: &str) -> bool {
        self.former_names.contains(name)
    }

    /// The namespace in which references find it.
    pub(super) fn home_of<'o>(&self, resource: &'o Resource) -> &'o str {
        home_of(resource, self.schema)
    }

    /// The objects that have this identity, of which the nearest to the one at `from` are given.
    pub(super) fn holders(
        &self,
        name: Name,
        from: usize,
        fits: impl Fn(&Resource) -> bool,
    ) -> Vec<&'r Resource> {
        self.near(self.current.get(&name), from, fits)
    }

    /// The same for the objects that had it.
    pub(super) fn former_holders(
        &self,
        name: Name,
        from: usize,
        fits: impl Fn(&Resource) -> bool,
    ) -> Vec<&'r Resource> {
        if !self.is_former(name.name) {
            return Vec::new();
        }
        self.near(self.former.get_or_init(|| self.by_former_names()).get(&name), from, fits)
    }

    /// The objects of one kustomization stand together in the list, so the nearest are next to `from`.
    fn near(
        &self,
        places: Option<&Places>,
        from: usize,
        fits: impl Fn(&Resource) -> bool,
    ) -> Vec<&'r Resource> {
        let places = places.map_or(&[][..], Places::as_slice);
        let (before, after) = places.split_at(places.partition_point(|&at| at < from));
        let fitting = |at: &usize| Some(&self.resources[*at]).filter(|resource| fits(resource));
        before
            .iter()
            .rev()
            .filter_map(fitting)
            .take(TIES)
            .chain(after.iter().filter_map(fitting).take(TIES))
            .collect()
    }
}

/// A local config is not in the output, so it neither holds a name nor leads a reference to itself.
fn printed(resources: &[Resource]) -> impl Iterator<Item = (usize, &Resource)> {
    resources.iter().enumerate().filter(|(_, resource)| !resource.is_local_config())
}

/// Those of them that have had another identity.
fn changed(resources: &[Resource]) -> impl Iterator<Item = (usize, &Resource)> {
    printed(resources).filter(|(_, resource)| resource.all_names().any(|had| had != resource.id.current()))
}

/// The namespaces that it has been in, besides its `own`.
fn other_namespaces<'o>(resource: &'o Resource, own: &str) -> SmallVec<[&'o str; 2]> {
    let mut others = SmallVec::new();
    for had in resource.all_names().filter(|_| own != NO_NAMESPACE) {
        if ![ANY_NAMESPACE, own].contains(&had.namespace) && !others.contains(&had.namespace) {
            others.push(had.namespace);
        }
    }
    others
}

fn home_of<'o>(resource: &'o Resource, schema: &Schema) -> &'o str {
    let id = &resource.id;
    let is_everywhere = id.cluster_scoped
        || schema.scope(&id.api_version, &id.kind) == Some(Scope::Cluster)
        || (id.namespace.is_empty() && schema.may_be_cluster_scoped(&id.api_version, &id.kind));
    if is_everywhere { NO_NAMESPACE } else { id.effective_namespace() }
}

/// The one of `objects` that comes from the kustomization nearest to the referrer's, unless that is a tie.
pub(super) fn nearest<'r>(
    referrer: &Resource,
    mut objects: Vec<&'r Resource>,
    with_namespace: bool,
) -> Option<&'r Resource> {
    let nearness = |object: &Resource| (referrer.shared_route(object), Reverse(object.route.len()));
    let best = objects.iter().map(|object| nearness(object)).max()?;
    objects.retain(|object| nearness(object) == best);
    objects.first().copied().filter(|_| are_alike(&objects, with_namespace))
}
