//! Labels and annotations that one step has put in several places of an object.
//!
//! kustomize holds them as one value, so overwriting any changes all. Here only the named place changes,
//! but a selector and the pod template that it selects stay together.

use foldhash::{HashMap, HashSet};
use krustomize_core::{Cause, Code};
use krustomize_yaml::{Link, Node, Span};

use super::Effects;

/// Which linked places follow one that is overwritten.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Sharing {
    /// A pod template and its selectors follow each other.
    #[default]
    WithinTemplate,
    /// The step labels pod templates, so the selectors of Services and the like follow too.
    Selectors,
    /// The same, and it labels the pods that this object selects. So they follow even where kustomize has no link.
    SelectedPods,
    /// All of them.
    Everywhere,
}

/// What a label is for, as the keys that lead to it tell.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Role {
    Other,
    /// Somewhere in a pod template.
    InTemplate,
    TemplateLabel,
    /// The `selector` that picks the object's pods.
    Selector,
    /// A selector of affinity or of a network policy.
    OtherSelector,
}

impl Role {
    fn below(self, key: &str) -> Self {
        match (self, key) {
            (Self::TemplateLabel | Self::Selector | Self::OtherSelector, _) => self,
            (Self::InTemplate, "labels") => Self::TemplateLabel,
            (_, "selector") => Self::Selector,
            (_, "labelSelector" | "podSelector") => Self::OtherSelector,
            (_, "template" | "podTemplate") => Self::InTemplate,
            _ => self,
        }
    }
}

/// What one step has done to the places of one link.
#[derive(Default)]
struct Group {
    /// The last value that was written.
    last: Option<Node>,
    /// The last of those that kustomize shares, and so has in all of its places.
    shared: Option<Node>,
    written: HashSet<Span>,
    has_template: bool,
    template: Option<Node>,
    selector: Option<Node>,
}

impl Group {
    fn of_pods(&self) -> Option<&Node> {
        self.template.as_ref().or(self.selector.as_ref().filter(|_| self.has_template))
    }

    /// The value that a place which the step did not name takes, if it takes any.
    fn leader(&self, role: Role, sharing: Sharing) -> Option<&Node> {
        match (role, sharing) {
            (_, Sharing::Everywhere) => self.last.as_ref(),
            (Role::Other | Role::InTemplate, _) => None,
            (_, Sharing::Selectors | Sharing::SelectedPods) => self.of_pods().or(self.last.as_ref()),
            (_, Sharing::WithinTemplate) => self.of_pods(),
        }
    }

    /// The same for a place that kustomize leaves as it is. It follows only if it would otherwise miss its pods.
    /// An affinity may mean other pods, unless its label `is_ours_alone`.
    fn leader_here(&self, role: Role, sharing: Sharing, is_ours_alone: bool) -> Option<&Node> {
        match role {
            Role::Other | Role::InTemplate => None,
            Role::OtherSelector if self.has_template && !is_ours_alone => None,
            _ => self.of_pods().or(self.last.as_ref().filter(|_| sharing == Sharing::SelectedPods)),
        }
    }
}

impl Effects<'_> {
    /// Brings the linked places of `object` in line with those that have been overwritten.
    pub fn spread(&mut self, object: &mut Node) {
        if self.linked.is_empty() {
            return;
        }
        let mut groups: HashMap<u16, Group> = HashMap::default();
        for (link, node) in self.linked.drain(..) {
            let group = groups.entry(link.number()).or_default();
            group.written.insert(node.span);
            if link.is_in_kustomize() {
                group.shared = Some(node.clone());
            }
            group.last = Some(node);
        }
        rewrite_linked(object, Role::Other, &mut |link, role, node| {
            let group = groups.get_mut(&link.number())?;
            group.has_template |= role == Role::TemplateLabel;
            match role {
                _ if !group.written.contains(&node.span) => {}
                Role::TemplateLabel => group.template = Some(node.clone()),
                Role::Selector => group.selector = Some(node.clone()),
                _ => {}
            }
            None
        });
        let spread = rewrite_linked(object, Role::Other, &mut |link, role, node| {
            let group = groups.get(&link.number())?;
            let is_named = group.written.contains(&node.span) && self.sharing != Sharing::Everywhere;
            if is_named
                && self.sharing == Sharing::WithinTemplate
                && !group.has_template
                && !link.is_in_kustomize()
            {
                // A patch has pointed a Service or the like at other pods, so it no longer goes with these.
                let mut own = node.clone();
                own.as_scalar_mut()?.link = None;
                return Some(own);
            }
            let leader = if link.is_in_kustomize() {
                group.leader(role, self.sharing)
            } else {
                group.leader_here(role, self.sharing, self.differences.is_absent(node))
            };
            let ours = leader.filter(|_| !is_named).unwrap_or(node);
            self.fellow(node, link, ours, group.shared.as_ref().filter(|_| link.is_in_kustomize()))
        });
        if let Some(spread) = spread {
            *object = spread;
        }
    }

    /// The node that has the value of `ours` in the place of `old`, where kustomize has `shared` if anything new.
    fn fellow(&self, old: &Node, link: Link, ours: &Node, shared: Option<&Node>) -> Option<Node> {
        let differences = self.differences;
        let shared = shared.filter(|_| !differences.is_absent(old));
        let cause = match shared {
            Some(shared) => {
                let reason = "in kustomize this also changes the other places that got the value in one step";
                let own = differences.cause(shared).filter(|_| ours == shared);
                own.unwrap_or(Cause::new(Code::SharedLabel, shared.span, reason))
            }
            None => {
                let reason = "kustomize does not keep this selector and the labels of its pods together";
                let own =
                    Cause::new(Code::SharedLabel, ours.span, reason).advice("set the label in both places");
                differences.cause(old).unwrap_or(own)
            }
        };
        let mut scalar = ours.as_scalar()?.clone();
        scalar.link = Some(link);
        let span = if ours == old { old.span } else { ours.span };
        Some(differences.scalar(scalar, differences.their_scalar(shared.unwrap_or(old)), span, cause))
    }
}

fn rewrite_linked(
    node: &Node,
    role: Role,
    change: &mut impl FnMut(Link, Role, &Node) -> Option<Node>,
) -> Option<Node> {
    node.with_children(|entry, child| match child.as_scalar() {
        Some(scalar) => scalar.link.and_then(|link| change(link, role, child)),
        None => rewrite_linked(child, entry.map_or(role, |entry| role.below(&entry.key)), change),
    })
}
