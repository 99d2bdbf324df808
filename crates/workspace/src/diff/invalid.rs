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
    let mut invalid = Vec::new();
    // A report would name the object, and its name may be a secret.
    for object in
        changed.into_iter().filter(|object| !object.at(&["metadata", "name"]).is_some_and(Node::has_secret))
    {
        let (id, now) = (Id::of(object), faults(object));
        let known: HashSet<String> =
            before.get(&id).filter(|_| !now.is_empty()).into_iter().flat_map(|old| faults(old)).collect();
        invalid
            .extend(now.into_iter().filter(|fault| !known.contains(fault)).map(|fault| (id.clone(), fault)));
    }
    invalid
}
