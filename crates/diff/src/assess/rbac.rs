//! Roles that allow more, and bindings that give a role to someone new.

use foldhash::HashSet;
use krustomize_core::Id;
use krustomize_yaml::{Node, to_json};

use crate::kinds::built_in;
use crate::risk::{Risk, RiskKind};

/// The fields that decide what is allowed.
pub(super) const FIELDS: [&str; 5] = ["rules", "aggregationRule", "metadata.labels", "subjects", "roleRef"];
const AGGREGATE_TO: &str = "rbac.authorization.k8s.io/aggregate-to-";
/// A rule allows the product of its lists, so the search of one role stops after this many steps.
const MAX_STEPS: usize = 1_000_000;

pub(super) fn widened(id: &Id, old: Option<&Node>, new: &Node) -> Option<Risk> {
    let risk = |reason, details: Vec<String>| {
        (!details.is_empty()).then(|| Risk::new(RiskKind::Rbac, reason).about(details))
    };
    match built_in(id)? {
        "Role" | "ClusterRole" => match gained_rights(old, new) {
            Some(rights) => risk("now allows", rights)
                .or_else(|| risk("now adds its rules to", gained(old, new, aggregated_to)))
                .or_else(|| risk("now takes the rules of the roles that match", gained(old, new, selectors))),
            None => Some(Risk::new(RiskKind::Rbac, "has too many changed rules to compare")),
        },
        "RoleBinding" | "ClusterRoleBinding" => risk("now gives", gained(old, new, grants)),
        _ => None,
    }
}

/// What `list` finds in `new` but not in `old`.
fn gained(old: Option<&Node>, new: &Node, list: fn(&Node) -> Vec<String>) -> Vec<String> {
    let mut known: HashSet<String> = old.map(list).into_iter().flatten().collect();
    list(new).into_iter().filter(|item| known.insert(item.clone())).collect()
}

fn grants(binding: &Node) -> Vec<String> {
    let role = |field| binding.text_at(&["roleRef", field]).unwrap_or_default();
    let grant = |subject: &Node| {
        let text = |field| subject.text_at(&[field]).unwrap_or_default();
        let namespace = match (text("kind"), text("namespace")) {
            ("ServiceAccount", "") => binding.text_at(&["metadata", "namespace"]).unwrap_or_default(),
            ("ServiceAccount", namespace) => namespace,
            _ => "",
        };
        let (kind, name, slash) = (text("kind"), text("name"), if namespace.is_empty() { "" } else { "/" });
        format!("{} {} to {kind} {namespace}{slash}{name}", role("kind"), role("name"))
    };
    items(binding, "subjects").iter().map(grant).collect()
}

fn aggregated_to(role: &Node) -> Vec<String> {
    let labels = role.at(&["metadata", "labels"]).map(Node::entries).unwrap_or_default();
    let set = labels.iter().filter(|label| label.value.text().is_some_and(|value| value == "true"));
    set.filter_map(|label| label.key.strip_prefix(AGGREGATE_TO)).map(String::from).collect()
}

fn selectors(role: &Node) -> Vec<String> {
    let selectors = role.at(&["aggregationRule", "clusterRoleSelectors"]).map(Node::items);
    selectors.unwrap_or_default().iter().map(to_json).collect()
}

/// What a verb is done to.
#[derive(Clone, Copy)]
enum Subject<'n> {
    /// Without a name, it is every object.
    Resource {
        group: &'n str,
        resource: &'n str,
        name: Option<&'n str>,
    },
    Url(&'n str),
}

impl std::fmt::Display for Subject<'_> {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        match *self {
            Self::Url(url) => f.write_str(url),
            Self::Resource { group, resource, name } => {
                write!(f, "{resource}{}{group}", if group.is_empty() { "" } else { "." })?;
                name.map_or(Ok(()), |name| write!(f, " named {name}"))
            }
        }
    }
}

struct Rule<'n> {
    verbs: Vec<&'n str>,
    groups: Vec<&'n str>,
    resources: Vec<&'n str>,
    names: Vec<&'n str>,
    urls: Vec<&'n str>,
}

impl<'n> Rule<'n> {
    fn of(rule: &'n Node) -> Self {
        let texts = |key| items(rule, key).iter().filter_map(|item| Some(item.text()?.as_str())).collect();
        Self {
            verbs: texts("verbs"),
            groups: texts("apiGroups"),
            resources: texts("resources"),
            names: texts("resourceNames"),
            urls: texts("nonResourceURLs"),
        }
    }

    fn size(&self) -> usize {
        self.verbs.len() + self.groups.len() + self.resources.len() + self.names.len() + self.urls.len()
    }

    fn subjects(&self) -> impl Iterator<Item = Subject<'n>> {
        let names = move || self.names.iter().copied().map(Some).chain(self.names.is_empty().then_some(None));
        let resources = self.groups.iter().flat_map(move |&group| {
            let named = move |&resource| names().map(move |name| Subject::Resource { group, resource, name });
            self.resources.iter().flat_map(named)
        });
        resources.chain(self.urls.iter().map(|&url| Subject::Url(url)))
    }

    fn reaches(&self, subject: Subject) -> bool {
        match subject {
            Subject::Url(url) => self
                .urls
                .iter()
                .any(|&own| own == url || (own.ends_with('*') && url.starts_with(own.trim_end_matches('*')))),
            Subject::Resource { group, resource, name } => {
                // `*/scale` is that subresource of everything. `pods/*` is no wildcard.
                let has_subresource = |(_, part): (&str, &str)| {
                    self.resources.iter().any(|own| own.strip_prefix("*/") == Some(part))
                };
                has(&self.groups, group)
                    && (has(&self.resources, resource)
                        || resource.split_once('/').is_some_and(has_subresource))
                    && (self.names.is_empty() || name.is_some_and(|name| self.names.contains(&name)))
            }
        }
    }
}

/// Such as `get, list on secrets`, for all that `new` allows and `old` did not. `None` if there is too much.
fn gained_rights(old: Option<&Node>, new: &Node) -> Option<Vec<String>> {
    let old = old.map(|old| items(old, "rules")).unwrap_or_default();
    let mut known: HashSet<String> = old.iter().map(to_json).collect();
    let old: Vec<Rule> = old.iter().map(Rule::of).collect();
    let old_size: usize = old.iter().map(|rule| 1 + rule.size()).sum();
    let (mut rights, mut steps) = (Vec::new(), MAX_STEPS);
    for rule in items(new, "rules").iter().filter(|rule| known.insert(to_json(rule))).map(Rule::of) {
        for subject in rule.subjects() {
            // Writing a right down costs about as much as fifty comparisons.
            steps = steps.checked_sub((old_size + 50).saturating_mul(rule.verbs.len().max(1)))?;
            let reaching: Vec<&Rule> = old.iter().filter(|old| old.reaches(subject)).collect();
            let is_new = |verb: &&str| !reaching.iter().any(|old| has(&old.verbs, verb));
            let verbs: Vec<&str> = rule.verbs.iter().copied().filter(is_new).collect();
            if !verbs.is_empty() {
                rights.push(format!("{} on {subject}", verbs.join(", ")));
            }
        }
    }
    Some(rights)
}

fn has(list: &[&str], wanted: &str) -> bool {
    list.iter().any(|&item| item == "*" || item == wanted)
}

fn items<'n>(node: &'n Node, key: &str) -> &'n [Node] {
    node.get(key).map(Node::items).unwrap_or_default()
}
