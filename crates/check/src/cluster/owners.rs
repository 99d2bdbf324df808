//! Objects that two parts apply. Each undoes the other's changes, and either may delete the object.

use foldhash::HashMap;
use krustomize_build::Object;
use krustomize_core::{Code, Crd, Diagnostic};

use super::{Deployer, Part, annotation, is_hook};
use crate::field::{Field, is_deferred};

pub(super) fn check(parts: &[Part]) -> Vec<Diagnostic> {
    let mut owners: HashMap<_, (&Part, &Object)> = HashMap::default();
    let mut warnings = Vec::new();
    for part in parts.iter().filter(|part| part.deployer != Deployer::Person) {
        for object in part.objects().iter().filter(|object| is_owned(object, part)) {
            let key = (object.id().group(), object.kind(), object.namespace(), object.name());
            let (first, theirs) = *owners.entry(key).or_insert((part, object));
            if std::ptr::eq(first, part) || (is_kept(object) && is_kept(theirs)) {
                continue;
            }
            let name_of = |object: &Object| Field::top(object.node()).at(&["metadata", "name"]).span();
            let message = format!("{} is applied by both {first} and {part}", object.id());
            let mut warning = Diagnostic::coded(Code::TwoOwners, name_of(object), message);
            if name_of(theirs) != name_of(object) {
                warning = warning.related(name_of(theirs), "the other one");
            }
            warnings.push(
                warning.with_help("each undoes the other's changes, and may delete it; keep it in one"),
            );
        }
    }
    warnings
}

fn is_owned(object: &Object, part: &Part) -> bool {
    let defers =
        |policy: &str| ["IfNotPresent", "Ignore", "Merge"].iter().any(|one| one.eq_ignore_ascii_case(policy));
    let has_name = object.node().text_at(&["metadata", "name"]).is_some_and(|name| !is_deferred(name));
    let gives_way = annotation(object, "kustomize.toolkit.fluxcd.io/ssa").is_some_and(defers);
    // Helm skips a definition that is there already.
    let is_charts_crd = object.kind() == Crd::KIND && part.deployer == Deployer::HelmRelease;
    has_name && !is_hook(object) && !gives_way && !is_charts_crd
}

/// Repeating a Namespace that nobody may delete is a common way to make sure of it.
fn is_kept(object: &Object) -> bool {
    let prune = |field| object.node().text_at(&["metadata", field, "kustomize.toolkit.fluxcd.io/prune"]);
    object.kind() == "Namespace" && prune("annotations").or(prune("labels")) == Some("disabled")
}
