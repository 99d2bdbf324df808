//! The references that kustomize misses.
//!
//! One follows only if an object of its kind and namespace has had the name in the build, and none has
//! it now. So a reference to something outside the build stays as it is.

use krustomize_core::schema::{has_containers, is_spec_of_pod_template};
use krustomize_core::{Cause, Code, kubernetes, split_api_version};
use krustomize_patch::Effects;
use krustomize_yaml::{Entry, Node, Scalar, Text};

use super::destination::Destination;
use super::fields::{self, Api, Target};
use super::index::{ANY_NAMESPACE, nearest};
use super::{Follower, rules};
use crate::resource::{NO_NAMESPACE, Name, Resource};

/// The two keys above a node, of which the first is the nearer.
#[derive(Clone, Copy)]
struct Keys<'k>(&'k str, &'k str);

/// How the references in some part of an object are to be read.
#[derive(Clone, Copy)]
struct Region<'n> {
    api: Api,
    /// Where their objects are, if that is not in the referrer's namespace.
    namespace: Option<&'n str>,
}

impl<'n> Region<'n> {
    /// The region of `child`, which lies under `key` in `map`. Nothing, if it holds no references.
    #[inline]
    fn below(self, map: &'n Node, key: &str, child: &Node, above: Keys) -> Option<Self> {
        // A built-in kind speaks of no other place, and no key of its pod's spec ends the search.
        if self.api == Api::Kubernetes || above.0.is_empty() {
            return Some(Self { api: self.api.below(key)?, ..self });
        }
        let namespace = match Destination::of(map, key) {
            Destination::Same => self.namespace,
            Destination::Namespace(namespace) => Some(namespace),
            Destination::OtherCluster => return None,
        };
        let is_pod = has_containers(key, child) || is_spec_of_pod_template(above.0, key);
        let api = if is_pod { Api::Kubernetes } else { self.api.below(key)? };
        Some(Self { api, namespace })
    }
}

impl<'r> Follower<'_, 'r> {
    /// Follows the references that their keys or their `kind` give away.
    pub(super) fn by_convention(&self, object: &mut Node, effects: &mut Effects) {
        let id = &self.referrer.resource.id;
        if let Some(followed) =
            self.walk(object, Region { api: Api::of(id), namespace: None }, Keys("", ""), effects)
        {
            *object = followed;
        }
        if let Some((map, key, target)) = fields::in_metadata(id) {
            self.at(object, &["metadata", map, key], target, effects);
        }
        match (id.group(), id.kind.as_str()) {
            ("rbac.authorization.k8s.io", "Role" | "ClusterRole") => self.resource_names(object, effects),
            ("admissionregistration.k8s.io", kind) if let Some(policy) = kind.strip_suffix("Binding") => {
                self.policy_binding(object, Target { group: Some(id.group()), kind: policy }, effects);
            }
            _ => {}
        }
    }

    /// `node` with its references followed, or nothing if it stays as it is.
    fn walk(&self, node: &Node, region: Region, keys: Keys, effects: &mut Effects) -> Option<Node> {
        let mut followed: Option<Node> = None;
        let replace = |followed: &mut Option<Node>, at, new| {
            if let Some(child) = followed.get_or_insert_with(|| node.clone()).child_mut(at) {
                *child = new;
            }
        };
        for (at, item) in node.items().iter().enumerate().filter(|(_, item)| item.as_scalar().is_none()) {
            if let Some(new) = self.walk(item, region, keys, effects) {
                replace(&mut followed, at, new);
            }
        }
        for (at, entry @ Entry { key, value, .. }) in node.entries().iter().enumerate() {
            if let Some(Scalar { text, .. }) = value.as_scalar() {
                if (key == "name" || region.api.text_names(keys.0, key).is_some())
                    && self.index.is_former(text)
                {
                    self.follow_entry((node, entry), region, keys, &mut followed, effects);
                }
            } else if let Some(region) = region.below(node, key, value, keys)
                && let Some(new) = self.walk(value, region, Keys(key, keys.0), effects)
            {
                replace(&mut followed, at, new);
            }
        }
        followed
    }

    /// Follows the former name in an `entry` of `map`, and writes to `followed`, which is a copy of that.
    #[inline(never)]
    fn follow_entry(
        &self,
        (map, entry): (&Node, &Entry),
        region: Region,
        keys: Keys,
        followed: &mut Option<Node>,
        effects: &mut Effects,
    ) -> Option<()> {
        if entry.value.is_null()
            || self.has_followed(&entry.value)
            || Destination::of(map, &entry.key) == Destination::OtherCluster
        {
            return None;
        }
        let (target, namespace_key) = match entry.key.as_str() {
            "name" => (self.named_by(map, region.api, keys)?, "namespace"),
            "secretName" if map.get("secretNamespace").is_some() => {
                (region.api.text_names(keys.0, "secretName")?, "secretNamespace")
            }
            key => (region.api.text_names(keys.0, key)?, "namespace"),
        };
        let given = map.text_at(&[namespace_key]);
        let found = self.missed(&entry.value, target, given.or(region.namespace), effects)?;
        let is_in_region = |own| [own, NO_NAMESPACE].contains(&self.index.home_of(found));
        (given.is_some() || region.namespace.is_none_or(is_in_region)).then(|| {
            self.rewrite(
                followed.get_or_insert_with(|| map.clone()),
                (&entry.key, namespace_key),
                found,
                effects,
            );
        })
    }

    /// What the `name` in `map` names.
    fn named_by<'t>(&'t self, map: &'t Node, api: Api, Keys(key, outer): Keys) -> Option<Target<'t>> {
        let kind = map.text_at(&["kind"]);
        let usual = api.map_names(outer, key, &self.referrer.resource.id);
        if kind.is_none() && usual.is_none() {
            return None;
        }
        let group = map.text_at(&["apiGroup"]).or(map.text_at(&["group"]));
        let group = group.or_else(|| Some(split_api_version(map.text_at(&["apiVersion"])?).0));
        let group = group.map(|group| if group == "core" { "" } else { group });
        match kind {
            // An empty group is often just a field that was left unfilled.
            Some(kind) => Some(Target {
                group: group
                    .map_or(api.default_group(key), |group| Some(group).filter(|group| !group.is_empty())),
                kind,
            }),
            None => usual.map(|usual| Target { group: group.or(usual.group), ..usual }),
        }
    }

    /// Follows the name at the end of `keys`.
    fn at(&self, object: &mut Node, keys: &[&str], target: Target, effects: &mut Effects) {
        let Some((key, way)) = keys.split_last() else { return };
        let namespace =
            object.at(way).filter(|_| *key == "name").and_then(|holder| holder.text_at(&["namespace"]));
        if let Some(found) = object.at(keys).and_then(|name| self.missed(name, target, namespace, effects))
            && let Some(holder) = way.iter().try_fold(object, |node, key| node.get_mut(key))
        {
            self.rewrite(holder, (key, if *key == "name" { "namespace" } else { "" }), found, effects);
        }
    }

    /// A binding's parameters are of the kind that its policy asks for.
    fn policy_binding(&self, binding: &mut Node, policy: Target, effects: &mut Effects) {
        self.at(binding, &["spec", "policyName"], policy, effects);
        let Some(name) =
            binding.text_at(&["spec", "policyName"]).filter(|_| binding.at(&["spec", "paramRef"]).is_some())
        else {
            return;
        };
        let mut policies =
            self.resources.iter().filter(|other| other.id.kind == policy.kind && other.id.name == name);
        let Some(parameters) = policies.find_map(|policy| policy.node.at(&["spec", "paramKind"])) else {
            return;
        };
        if let Some(kind) = parameters.text_at(&["kind"]) {
            let group = parameters.text_at(&["apiVersion"]).map(|version| split_api_version(version).0);
            self.at(binding, &["spec", "paramRef", "name"], Target { group, kind }, effects);
        }
    }

    fn resource_names(&self, role: &mut Node, effects: &mut Effects) {
        let is_former = |name: &Node| name.text().is_some_and(|name| self.index.is_former(name));
        let has_former =
            |rule: &Node| rule.get("resourceNames").is_some_and(|names| names.items().iter().any(is_former));
        if !role.get("rules").is_some_and(|rules| rules.items().iter().any(has_former)) {
            return;
        }
        let Some(list) = role.get_mut("rules").and_then(Node::as_list_mut) else { return };
        for rule in list.items_mut().iter_mut().filter(|rule| has_former(rule)) {
            let written = rule.clone();
            let kinds: Vec<&str> =
                self.index.kinds.iter().copied().filter(|kind| rules::names_kind(&written, kind)).collect();
            let fits = |object: &Resource| rules::covers(&written, object.id.group(), &object.id.kind);
            let names = rule.get_mut("resourceNames").and_then(Node::as_list_mut);
            for name in names.map_or(&mut [][..], |names| names.items_mut()) {
                if let Some(found) = self.former_holder(name, &kinds, None, &fits) {
                    self.rename(name, found, cause(name, found), effects);
                }
            }
        }
    }

    /// The object that `name` is to follow, if any.
    pub(super) fn missed(
        &self,
        name: &Node,
        target: Target,
        namespace: Option<&str>,
        effects: &mut Effects,
    ) -> Option<&'r Resource> {
        let fits = |Resource { id, .. }: &Resource| match target.group {
            Some(group) => group == id.group(),
            // Without a group, `Secret` means Kubernetes' own or the referrer's, and not some other operator's.
            None => {
                id.group() == self.referrer.resource.id.group()
                    || !kubernetes::is_custom(&id.api_version, &id.kind)
                    || !kubernetes::has_kind(&id.kind)
            }
        };
        let namespace = namespace.filter(|namespace| !namespace.is_empty());
        let found = self.former_holder(name, &[target.kind], namespace, &fits);
        if found.is_none() {
            self.warn_of_other_namespace(name, target.kind, namespace, effects);
        }
        found
    }

    fn former_holder(
        &self,
        name: &Node,
        kinds: &[&str],
        namespace: Option<&str>,
        fits: &dyn Fn(&Resource) -> bool,
    ) -> Option<&'r Resource> {
        let text = name.text().filter(|text| self.index.is_former(text) && !self.has_followed(name))?;
        let in_sight = self.in_sight(namespace);
        let names =
            || kinds.iter().flat_map(|&kind| in_sight.map(|namespace| Name { kind, name: text, namespace }));
        if names().any(|name| !self.index.holders(name, self.at, fits).is_empty()) {
            return None;
        }
        // Without a namespace of its own the reference stays in its object's, whatever was there before.
        let is_here = |object: &Resource| {
            namespace.is_some()
                || in_sight[0] == ANY_NAMESPACE
                || in_sight.contains(&self.index.home_of(object))
                || self.referrer.shares_release_with(object)
        };
        let former = names().flat_map(|name| {
            self.index.former_holders(name, self.at, |object| fits(object) && is_here(object))
        });
        nearest(self.referrer.resource, former.collect(), namespace.is_some())
    }

    /// The namespaces in which a reference that gives `namespace`, or none, finds its object.
    pub(super) fn in_sight<'n>(&'n self, namespace: Option<&'n str>) -> [&'n str; 2] {
        match namespace.unwrap_or_else(|| self.index.home_of(self.referrer.resource)) {
            NO_NAMESPACE => [ANY_NAMESPACE, NO_NAMESPACE],
            namespace => [namespace, NO_NAMESPACE],
        }
    }

    /// A generator that gives no namespace, beside a workload that does, is a common slip.
    fn warn_of_other_namespace(
        &self,
        name: &Node,
        kind: &str,
        namespace: Option<&str>,
        effects: &mut Effects,
    ) {
        let (Some(text), user) = (name.text().filter(|_| !self.has_followed(name)), self.referrer.resource)
        else {
            return;
        };
        let own = self.in_sight(namespace)[0];
        let named = |namespace| Name { kind, name: text, namespace };
        if own == ANY_NAMESPACE || !self.index.holders(named(own), self.at, |_| true).is_empty() {
            return;
        }
        let near = self.index.former_holders(named(ANY_NAMESPACE), self.at, |_| true);
        if let Some(generated) = nearest(user, near, false)
            && generated.needs_hash()
            && generated.id.effective_namespace() != own
            && user.shared_route(generated) == generated.route.len().min(user.route.len())
        {
            let there = generated.id.effective_namespace();
            let message = format!(
                "`{text}` does not get its hash here, since that {kind} is in namespace `{there}`, not `{own}`"
            );
            effects.note(Code::UnhashedName, name.span, message);
        }
    }

    /// Makes the name under one key of `holder`, and the namespace under another if it has one, those of `found`.
    pub(super) fn rewrite(
        &self,
        holder: &mut Node,
        (name, namespace): (&str, &str),
        found: &Resource,
        effects: &mut Effects,
    ) {
        let moved = Some(&found.id.namespace)
            .filter(|moved| !moved.is_empty() && self.index.home_of(found) != NO_NAMESPACE);
        let has_moved = moved.zip(holder.text_at(&[namespace])).is_some_and(|(moved, given)| moved != given);
        let Some(name) = holder.get_mut(name) else { return };
        let mut cause = cause(name, found);
        let homes = [found, self.referrer.resource].map(|object| self.index.home_of(object));
        if homes[0] != homes[1] && !homes.contains(&NO_NAMESPACE) {
            cause = cause.advice("write the new name here, since it follows none into another namespace");
        } else if has_moved && cause.advice.is_none() {
            cause = cause.advice("list the map that holds this name and its namespace under `nameReference` in a `configurations` file");
        }
        self.rename(name, found, cause, effects);
        if let (Some(field), Some(moved)) = (holder.get_mut(namespace), moved) {
            set(field, moved, found.node.at(&["metadata", "namespace"]), cause, effects);
        }
    }

    pub(super) fn rename(&self, name: &mut Node, found: &Resource, cause: Cause, effects: &mut Effects) {
        set(name, &found.id.name, found.node.at(&["metadata", "name"]), cause, effects);
        self.note_followed(name);
    }
}

pub(super) fn cause(name: &Node, found: &Resource) -> Cause {
    let is_named = |had: Name| name.text().is_some_and(|name| name == had.name);
    if found.forgotten.needs_hash || (found.remembered().any(is_named) && !found.past().any(is_named)) {
        return found.forgotten.cause();
    }
    let cause = |reason| Cause::new(Code::MissedReference, name.span, reason);
    if found.past().any(is_named) {
        cause("kustomize does not know that this field names an object")
    } else {
        cause("kustomize does not follow a rename by a replacement or by `patchesJson6902`")
            .advice("rename the object with a JSON patch under `patches`")
    }
}

/// Writes `text`, which is the value at `origin`, while kustomize keeps what it has.
fn set(field: &mut Node, text: &Text, origin: Option<&Node>, cause: Cause, effects: &mut Effects) {
    if field.text() != Some(text) {
        let span = origin.map_or(field.span, |origin| origin.span.or(field.span));
        let cause = effects
            .differences
            .cause(field)
            .filter(|earlier| earlier.code == Code::WrongReference)
            .unwrap_or(cause);
        effects.write_text_alone(field, text.clone(), span, cause);
    }
}
