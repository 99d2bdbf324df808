//! Which object kustomize takes a reference to mean, among all that have had the name.

use std::sync::OnceLock;

use foldhash::{HashMap, HashMapExt, HashSet};
use krustomize_core::Gvk;
use krustomize_patch::Differences;
use krustomize_yaml::{Node, Text};
use smallvec::SmallVec;

use crate::resource::{NO_NAMESPACE, Resource, Trail, effective};

/// Up to this many namesakes, a scan beats an index.
const SCAN_LIMIT: usize = 16;

pub(super) struct Candidates<'r> {
    /// By a name in the history. An object without a history is never a candidate.
    by_name: HashMap<&'r str, Namesakes<'r>>,
    resources: &'r [Resource],
    /// The original namespace of each object, with its current one and with none.
    moves: OnceLock<HashSet<(&'r str, Option<&'r str>)>>,
}

/// A base that is included a thousand times gives a thousand objects one past name.
#[derive(Default)]
struct Namesakes<'r> {
    all: Vec<&'r Resource>,
    /// Places in `all`, for each of the four sorts of facet that is asked about.
    by_facet: OnceLock<Box<[OnceLock<PlacesByFacet<'r>>; 4]>>,
}

type PlacesByFacet<'r> = HashMap<Facet<'r>, SmallVec<[usize; 2]>>;

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Facet<'r> {
    Namespace(&'r str),
    OriginalNamespace(&'r str),
    /// The outermost one, if any.
    Prefix(Option<&'r str>),
    Suffix(Option<&'r str>),
}

impl<'r> Facet<'r> {
    /// Those of `resource`, in the order of their [sorts](Self::sort).
    fn all_of(resource: &'r Resource) -> [Self; 4] {
        [
            Self::Namespace(resource.id.effective_namespace()),
            Self::OriginalNamespace(resource.original().namespace),
            Self::Prefix(outermost(&resource.state.prefixes)),
            Self::Suffix(outermost(&resource.state.suffixes)),
        ]
    }

    fn sort(self) -> usize {
        match self {
            Self::Namespace(_) => 0,
            Self::OriginalNamespace(_) => 1,
            Self::Prefix(_) => 2,
            Self::Suffix(_) => 3,
        }
    }
}

#[derive(Clone, Copy)]
pub(super) struct Query<'q> {
    pub(super) target: &'q Gvk,
    /// What a role binding's `roleRef` says it names.
    pub(super) role: Option<&'q Gvk>,
    pub(super) name: &'q str,
    pub(super) namespace: Option<&'q str>,
}

/// The object that holds the references.
pub(super) struct Referrer<'r> {
    pub(super) resource: &'r Resource,
    /// The namespaces that a RoleBinding's service accounts are in.
    subject_namespaces: Vec<&'r str>,
    differences: &'r Differences,
}

impl<'r> Referrer<'r> {
    pub(super) fn new(resource: &'r Resource, differences: &'r Differences) -> Self {
        let subjects = resource
            .node
            .get("subjects")
            .filter(|_| resource.id.kind == "RoleBinding")
            .into_iter()
            .flat_map(Node::items);
        let accounts = subjects.filter(|subject| subject.text_at(&["kind"]) == Some("ServiceAccount"));
        let mut subject_namespaces: Vec<&str> =
            accounts.filter_map(|account| account.text_at(&["namespace"])).collect();
        subject_namespaces.sort_unstable();
        subject_namespaces.dedup();
        Self { resource, subject_namespaces, differences }
    }

    /// An object with no namespace goes wherever it is applied to, and that is taken to be where the release is.
    pub(super) fn shares_release_with(&self, other: &Resource) -> bool {
        let own = self.resource;
        (own.id.namespace.is_empty() && other.is_placed_by_release(self.differences))
            || (other.id.namespace.is_empty() && own.is_placed_by_release(self.differences))
    }

    pub(super) fn role_ref(&self) -> Option<Gvk> {
        let role = self.resource.node.get("roleRef")?;
        Some(Gvk::new(role.text_at(&["apiGroup"])?, "", role.text_at(&["kind"])?))
    }

    fn namespace(&self) -> Option<&'r str> {
        (!self.resource.id.cluster_scoped).then(|| self.resource.id.effective_namespace())
    }

    /// Only a ServiceAccount can be named from another namespace, and only by a binding.
    fn can_name(&self, candidate: &Resource) -> bool {
        let id = &candidate.id;
        id.cluster_scoped
            || self.namespace().is_none_or(|own| own == id.effective_namespace())
            || self.shares_release_with(candidate)
            || (id.kind == "ServiceAccount"
                && self.subject_namespaces.binary_search(&id.namespace.as_str()).is_ok())
    }
}

fn outermost(affixes: &Trail<Text>) -> Option<&str> {
    affixes.iter().next().map(Text::as_str)
}

/// Whether the shorter list is the outermost part of the longer. An empty one agrees with any
/// other only if `lenient`.
fn agree(a: &Trail<Text>, b: &Trail<Text>, lenient: bool) -> bool {
    (lenient || a.is_empty() == b.is_empty()) && a.iter().zip(b.iter()).all(|(a, b)| a == b)
}

impl<'r> Namesakes<'r> {
    /// The namesakes that have one of `facets`, in order. A few are all given, unlooked at.
    fn having(&self, facets: Option<&[Facet]>) -> Vec<&'r Resource> {
        let Some(facets) = facets.filter(|_| self.all.len() > SCAN_LIMIT) else { return self.all.clone() };
        let mut places: Vec<usize> = facets.iter().flat_map(|facet| self.places(facet)).copied().collect();
        places.sort_unstable();
        places.dedup();
        places.into_iter().map(|at| self.all[at]).collect()
    }

    fn count(&self, facets: &[Facet]) -> usize {
        facets.iter().map(|facet| self.places(facet).len()).sum()
    }

    fn places<'s>(&'s self, facet: &Facet<'s>) -> &'s [usize] {
        let sort = facet.sort();
        let index: &'s PlacesByFacet<'s> = self.by_facet.get_or_init(Box::default)[sort].get_or_init(|| {
            let mut index = PlacesByFacet::with_capacity(self.all.len());
            for (at, resource) in self.all.iter().enumerate() {
                index.entry(Facet::all_of(resource)[sort]).or_default().push(at);
            }
            index
        });
        index.get(facet).map_or(&[], SmallVec::as_slice)
    }
}

impl<'r> Candidates<'r> {
    pub(super) fn new(resources: &'r [Resource]) -> Self {
        let by_name = HashMap::with_capacity(resources.len());
        let mut candidates = Self { by_name, resources, moves: OnceLock::new() };
        for resource in resources {
            for had in resource.past() {
                let all = &mut candidates.by_name.entry(had.name).or_default().all;
                if all.last().is_none_or(|last| !std::ptr::eq(*last, resource)) {
                    all.push(resource);
                }
            }
        }
        candidates
    }

    pub(super) fn knows(&self, name: &str) -> bool {
        self.by_name.contains_key(name)
    }

    /// A reference's namespace is an original one if any object in the referrer's sight came from it.
    fn namespace_facet<'q>(&self, referrer: &Referrer, namespace: &'q str) -> Facet<'q> {
        let mut in_sight =
            [referrer.namespace()].into_iter().chain(referrer.subject_namespaces.iter().copied().map(Some));
        let moves = self.moves.get_or_init(|| {
            let of = |resource: &'r Resource| {
                [Some(resource.id.effective_namespace()), None]
                    .map(|now| (resource.original().namespace, now))
            };
            self.resources.iter().flat_map(of).collect()
        });
        let is_original = in_sight.any(|current| moves.contains(&(namespace, current)));
        if is_original { Facet::OriginalNamespace(namespace) } else { Facet::Namespace(namespace) }
    }

    /// The objects that may be meant. Several count as one if they give one name and, `with_namespace`,
    /// one namespace. If more are left, kustomize fails.
    pub(super) fn find(&self, referrer: &Referrer, query: Query, with_namespace: bool) -> Vec<&'r Resource> {
        let Some(namesakes) = self.by_name.get(query.name) else { return Vec::new() };
        let named = query.namespace.map(|namespace| self.namespace_facet(referrer, namespace));
        let fits = |candidate: &&Resource| {
            let had = |gvk: &Gvk| candidate.past().any(|had| gvk.selects(&candidate.id, had.kind));
            let placed = match named {
                Some(Facet::OriginalNamespace(namespace)) => candidate.original().namespace == namespace,
                Some(Facet::Namespace(namespace)) => candidate.id.effective_namespace() == namespace,
                _ => true,
            };
            had(query.target) && query.role.is_none_or(had) && placed && referrer.can_name(candidate)
        };
        let state = &referrer.resource.state;
        let agrees = |candidate: &Resource, lenient| {
            agree(&candidate.state.prefixes, &state.prefixes, lenient)
                && agree(&candidate.state.suffixes, &state.suffixes, lenient)
        };

        let (by_place, by_affix) = if namesakes.all.len() > SCAN_LIMIT {
            narrowings(referrer, named, namesakes)
        } else {
            (None, None)
        };
        let mut found: Vec<&Resource> = namesakes.having(by_affix.as_deref().or(by_place.as_deref()));
        found.retain(fits);
        if found.iter().any(|candidate| !referrer.shares_release_with(candidate)) {
            found.retain(|candidate| !referrer.shares_release_with(candidate));
        }
        // A sole candidate is the answer even if its prefixes differ, so those that differ must be counted.
        let whole = || {
            by_affix.as_ref().map(|_| namesakes.all.iter().copied().filter(fits).take(2).collect::<Vec<_>>())
        };
        if let [only] = whole().as_deref().unwrap_or(&found) {
            return vec![only];
        }
        found.retain(|candidate| agrees(candidate, true));
        if found.len() > 1 {
            found.retain(|candidate| agrees(candidate, false));
        }
        if are_alike(&found, with_namespace) {
            found.truncate(1);
        }
        found
    }
}

/// Whether a reference reads the same whichever of `objects` it means.
pub(super) fn are_alike(objects: &[&Resource], with_namespace: bool) -> bool {
    objects
        .array_windows()
        .all(|[a, b]| a.id.name == b.id.name && (!with_namespace || a.id.namespace == b.id.namespace))
}

type Facets<'f> = Option<Vec<Facet<'f>>>;

/// Facets that every possible answer has one of: by namespace and, if that leaves many, by affix.
fn narrowings<'f>(
    referrer: &Referrer<'f>,
    named: Option<Facet<'f>>,
    namesakes: &Namesakes,
) -> (Facets<'f>, Facets<'f>) {
    let in_sight = referrer.namespace().map(|own| {
        let namespaces = [own, NO_NAMESPACE].into_iter().chain(referrer.subject_namespaces.iter().copied());
        let mut facets: Vec<Facet> = namespaces.map(Facet::Namespace).collect();
        if referrer.resource.id.namespace.is_empty() {
            facets.push(Facet::OriginalNamespace(own));
        } else if referrer.resource.is_placed_by_release(referrer.differences) {
            facets.push(Facet::Namespace(effective("")));
        }
        facets
    });
    let fewest = |options: [Facets<'f>; 2]| match options {
        [Some(a), Some(b)] => Some(std::cmp::min_by_key(a, b, |facets| namesakes.count(facets))),
        [a, b] => a.or(b),
    };
    let by_place = fewest([in_sight, named.map(|facet| vec![facet])]);
    if by_place.as_ref().is_some_and(|facets| namesakes.count(facets) <= SCAN_LIMIT) {
        return (by_place, None);
    }
    let state = &referrer.resource.state;
    let prefix = outermost(&state.prefixes).map(|own| vec![Facet::Prefix(Some(own)), Facet::Prefix(None)]);
    let suffix = outermost(&state.suffixes).map(|own| vec![Facet::Suffix(Some(own)), Facet::Suffix(None)]);
    (by_place, fewest([prefix, suffix]))
}
