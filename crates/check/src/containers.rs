//! Containers with no image. A patch that misspells a container's name adds one in silence.

use krustomize_core::{Code, nearest};
use krustomize_yaml::{Node, Span};

use crate::validate::{At, Fault};

/// The keys whose `spec` is a pod's.
const TEMPLATES: [&str; 2] = ["template", "jobTemplate"];

/// A custom resource's operator may fill images in, so there only a patch's containers count.
pub(crate) fn without_image(
    object: &Node,
    built_in: bool,
    is_from_patch: impl Fn(Span) -> bool,
) -> Vec<Fault> {
    let mut faults = Vec::new();
    let is_pod = built_in && object.text_at(&["kind"]) == Some("Pod");
    pod_specs(&At::top(object), is_pod, &mut |spec| {
        for entry in
            spec.node.entries().iter().filter(|entry| matches!(&*entry.key, "containers" | "initContainers"))
        {
            let list = spec.entry(entry);
            for container in list.items().filter(|container| container.node.get("image").is_none()) {
                let Some(name) = container.node.get("name") else { continue };
                // A patch that merges into a container rewrites its name, but the map keeps its place.
                let patched = is_from_patch(container.node.span);
                if built_in || patched {
                    faults.push(fault(&container, name, list.node, patched));
                }
            }
        }
    });
    faults
}

/// Follows `spec` and the templates down, and visits each `spec` that is a template's.
fn pod_specs(at: &At, is_template: bool, visit: &mut impl FnMut(&At)) {
    for entry in at.node.entries() {
        if TEMPLATES.contains(&entry.key.as_str()) {
            pod_specs(&at.entry(entry), true, visit);
        } else if entry.key == "spec" {
            let spec = at.entry(entry);
            if is_template {
                visit(&spec);
            }
            pod_specs(&spec, false, visit);
        }
    }
}

fn fault(container: &At, name: &Node, list: &Node, patched: bool) -> Fault {
    let given = name.text().map_or("", |text| text.as_str());
    if !patched {
        return container.fault(
            Code::NoImage,
            container.node.span,
            format!("the container `{given}` has no image"),
            None,
        );
    }
    let whole = list.items().iter().filter(|other| other.get("image").is_some());
    let names: Vec<&str> = whole.filter_map(|other| other.text_at(&["name"])).collect();
    let help = match nearest(given, names.iter().copied()) {
        Some(near) => format!("did you mean `{near}`?"),
        None if names.is_empty() => {
            "no other container is left: a patch may have replaced the list".to_owned()
        }
        None => format!("to change a container, use its name: `{}`", names.join("`, `")),
    };
    let message = format!("this patch adds a container `{given}` that has no image");
    container.fault(Code::NoImage, name.span, message, Some(help))
}
