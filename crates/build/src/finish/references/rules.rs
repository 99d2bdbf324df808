//! The rules of a Role or a ClusterRole, whose `resourceNames` name objects of the rule's own resources.

use krustomize_yaml::{Node, Text};

/// Whether `rule` is about this kind, as far as it says.
pub(super) fn covers(rule: &Node, group: &str, kind: &str) -> bool {
    let allows = |field, test: &dyn Fn(&str) -> bool| {
        let mut listed = texts(rule, field).peekable();
        listed.peek().is_none() || listed.any(|text| text == "*" || test(text))
    };
    allows("apiGroups", &|listed| listed == group)
        && allows("resources", &|listed| is_resource_of(listed, kind))
}

/// Whether `rule` names this kind in so many words.
pub(super) fn names_kind(rule: &Node, kind: &str) -> bool {
    texts(rule, "resources").any(|listed| is_resource_of(listed, kind))
}

fn texts<'n>(rule: &'n Node, field: &str) -> impl Iterator<Item = &'n str> + use<'n> {
    rule.get(field).map_or(&[][..], Node::items).iter().filter_map(Node::text).map(Text::as_str)
}

/// Whether `resource`, such as `deployments/scale`, is the plural of `kind`.
fn is_resource_of(resource: &str, kind: &str) -> bool {
    let resource = resource.split('/').next().unwrap_or(resource);
    let is_stem = |stem: Option<&str>, kind: &str| stem.is_some_and(|stem| stem.eq_ignore_ascii_case(kind));
    ["", "s", "es"].into_iter().any(|ending| is_stem(resource.strip_suffix(ending), kind))
        || kind.strip_suffix('y').is_some_and(|kind| is_stem(resource.strip_suffix("ies"), kind))
}
