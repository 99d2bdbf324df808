//! Labels and annotations that one step has put in several places of an object.
//!
//! kustomize holds them as one value, so overwriting any changes all. Here only the named place changes,
//! but a selector and the pod template that it selects stay together.

use foldhash::{HashMap, HashSet};
use krustomize_compat::Code;
use krustomize_yaml::{Link, Node, Span};

use super::Effects;
use crate::Cause;

/// Which linked places follow one that is overwritten.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Sharing {
    /// A pod template and its selectors follow each other.
    #[default]
    WithinTemplate,
    /// The step labels pod templates, so the selectors of Services and the like follow too.
    Selectors,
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
struct Group {
    /// The last value that was written, which all of them have in kustomize.
    last: Node,
    written: HashSet<Span>,
    has_template: bool,
    template: Option<Node>,
    selector: Option<Node>,
}

impl Group {
    /// The value that a place which the step did not name takes, if it takes any.
    fn leader(&self, role: Role, sharing: Sharing) -> Option<&Node> {
        let of_pods = self.template.as_ref().or(self.selector.as_ref().filter(|_| self.has_template));
        match (role, sharing) {
            (_, Sharing::Everywhere) => Some(&self.last),
            (Role::Other | Role::InTemplate, _) => None,
            (_, Sharing::Selectors) => of_pods.or(Some(&self.last)),
            (_, Sharing::WithinTemplate) => of_pods,
        }
    }
}

impl Effects<'_> {
    /// Brings the linked places of `object` in line with those that have been overwritten.
    pub fn spread(&mut self, object: &mut Node) {
        if self.linked.is_empty() {
            return;
        }
        let mut groups: HashMap<Link, Group> = HashMap::default();
        for (link, node) in self.linked.drain(..) {
            let group = groups.entry(link).or_insert_with(|| Group {
                last: node.clone(),
                written: HashSet::default(),
                has_template: false,
                template: None,
                selector: None,
            });
            group.written.insert(node.span);
            group.last = node;
        }
        rewrite_linked(object, Role::Other, &mut |link, role, node| {
            let group = groups.get_mut(&link)?;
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
            let group = groups.get(&link)?;
            let is_named = group.written.contains(&node.span) && self.sharing != Sharing::Everywhere;
            let ours = group.leader(role, self.sharing).filter(|_| !is_named).unwrap_or(node);
            self.shared(node, ours, &group.last)
        });
        if let Some(spread) = spread {
            *object = spread;
        }
    }

    /// The node that has the value of `ours` in the place of `old`, where kustomize has `last`.
    fn shared(&self, old: &Node, ours: &Node, last: &Node) -> Option<Node> {
        let differences = self.differences;
        let (theirs, cause) = match differences.cause(old) {
            // kustomize never put the label here, so it is not among those that it shares.
            Some(cause) if differences.is_absent(old) => (None, cause),
            _ => {
                let reason = "in kustomize this also changes the other places that got the value in one step";
                let cause = differences.cause(last).filter(|_| ours == last);
                (
                    differences.their_scalar(last),
                    cause.unwrap_or(Cause::new(Code::SharedLabel, last.span, reason)),
                )
            }
        };
        let span = if ours == old { old.span } else { ours.span };
        Some(differences.scalar(ours.as_scalar()?.clone(), theirs, span, cause))
    }
}

fn rewrite_linked(
    node: &Node,
    role: Role,
    change: &mut impl FnMut(Link, Role, &Node) -> Option<Node>,
) -> Option<Node> {
    let rewritten = node.rewrite_children(|entry, child| {
        Ok::<_, ()>(match child.as_scalar() {
            Some(scalar) => scalar.link.and_then(|link| change(link, role, child)),
            None => rewrite_linked(child, entry.map_or(role, |entry| role.below(&entry.key)), change),
        })
    });
    rewritten.ok()?
}
