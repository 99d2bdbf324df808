//! Containers with no image. A patch that misspells a container's name adds one in silence.

use krustomize_core::{Code, nearest};
use krustomize_yaml::{Node, Span};

use crate::fault::{Fault, Help};
use crate::field::Field;

/// The keys whose `spec` is a pod's.
const TEMPLATES: [&str; 2] = ["template", "jobTemplate"];

/// A custom resource's operator may fill images in, so there only a patch's containers count.
pub(crate) fn without_image(
    object: &Node,
    built_in: bool,
    is_from_patch: impl Fn(Span) -> bool,
) -> Vec<Fault<'_>> {
    let mut faults = Vec::new();
    for spec in pod_specs(object) {
        for list in ["containers", "initContainers"].map(|key| spec.get(key)) {
            for container in
                list.items().filter(|one| one.get("name").is_set() && !one.get("image").is_filled())
            {
                // A patch that merges into a container rewrites its name, but the map keeps its place.
                let patched = is_from_patch(container.anchor.span);
                if built_in || patched {
                    faults.push(fault(container, list, patched));
                }
            }
        }
    }
    faults
}

/// Follows `spec` and the templates down, and gives each `spec` that is a template's or a Pod's.
pub(crate) fn pod_specs(object: &Node) -> Vec<Field<'_>> {
    fn collect<'n>(field: Field<'n>, is_template: bool, specs: &mut Vec<Field<'n>>) {
        for child in field.entries() {
            if TEMPLATES.contains(&child.key) {
                collect(child, true, specs);
            } else if child.key == "spec" {
                specs.extend(Some(child).filter(|_| is_template));
                collect(child, false, specs);
            }
        }
    }
    let (top, mut specs) = (Field::top(object), Vec::new());
    collect(top, top.get("kind").is("Pod") && top.get("apiVersion").is("v1"), &mut specs);
    specs
}

fn fault<'n>(container: Field<'n>, list: Field<'n>, patched: bool) -> Fault<'n> {
    let given = container.anchor.text_at(&["name"]).unwrap_or_default();
    if !patched {
        return Fault::saying(Code::NoImage, container, format!("the container `{given}` has no image"));
    }
    let whole = list.items().filter(|other| other.get("image").is_filled());
    let names: Vec<&str> = whole.filter_map(|other| other.get("name").text()).collect();
    let help = match nearest(given, names.iter().copied()) {
        Some(near) => Help::respell(given, near),
        None if names.is_empty() => "no other container is left: a patch may have replaced the list".into(),
        None => format!("to change a container, use its name: `{}`", names.join("`, `")).into(),
    };
    let message = format!("this patch adds a container `{given}` that has no image");
    Fault::saying(Code::NoImage, container, message).at(container.get("name").span()).help(Some(help))
}
