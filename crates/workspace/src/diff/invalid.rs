//! The objects that a change makes invalid.

use foldhash::{HashMap, HashSet};
use krustomize_build::Object;
use krustomize_check::Checker;
use krustomize_core::{Crd, Id, Severity};
use krustomize_yaml::Node;

use super::side::View;
use crate::target::Target;

/// Each fault that one of `after` has, and had not in `before`. `view` is the new side.
pub(super) fn newly_invalid(view: View, before: &[Node], after: &[Node]) -> Vec<(Id, String)> {
    let before: HashMap<Id, &Node> = before.iter().map(|object| (Id::of(object), object)).collect();
    let changed: Vec<&Node> =
        after.iter().filter(|object| before.get(&Id::of(object)) != Some(object)).collect();
    let Some(checker) = changed.first().and_then(|_| Checker::new(view.side.renderer.engine()).ok()) else {
        return Vec::new();
    };
    let mut crds: HashMap<&str, Vec<Node>> = HashMap::default();
    for crd in
        view.rendering.targets().iter().flat_map(Target::objects).filter(|object| object.kind() == Crd::KIND)
    {
        let kind = crd.node().text_at(&["spec", "names", "kind"]).unwrap_or_default();
        crds.entry(kind).or_default().push(crd.node().clone());
    }
    let faults = |object: &Node| {
        let object = Object::of(object.clone());
        let crds = crds.get(object.kind()).map_or(&[][..], Vec::as_slice);
        let mut found = checker.check(&[object], crds).diagnostics;
        found.retain(|one| one.severity() == Severity::Error && !view.rendering.allows(one));
        found.iter().map(|one| one.message().to_owned()).collect::<Vec<_>>()
    };
    // An object with a new name, hash or namespace has not gained the faults that it had under the old one.
    let present: HashSet<Id> = after.iter().map(Id::of).collect();
    let gone = before.iter().filter(|(id, _)| !present.contains(id));
    let inherited: HashSet<(&str, String)> =
        gone.flat_map(|(id, old)| faults(old).into_iter().map(|fault| (id.kind.as_str(), fault))).collect();
    let mut invalid = Vec::new();
    // A report would name the object, and its name may be a secret.
    for object in
        changed.into_iter().filter(|object| !object.at(&["metadata", "name"]).is_some_and(Node::has_secret))
    {
        let (id, mut found) = (Id::of(object), faults(object));
        match before.get(&id) {
            Some(old) if !found.is_empty() => {
                let known: HashSet<String> = faults(old).into_iter().collect();
                found.retain(|fault| !known.contains(fault));
            }
            _ => found.retain(|fault| !inherited.contains(&(id.kind.as_str(), fault.clone()))),
        }
        invalid.extend(found.into_iter().map(|fault| (id.clone(), fault)));
    }
    invalid
}
