//! Fields that exclude each other, in a list that kustomize replaces and we merge.
//!
//! A patch that was written for kustomize gives `valueFrom` and need not remove `value`. Keeping both would make
//! a working object invalid, so what the patch has written displaces its rivals.

use foldhash::HashSet;
use krustomize_core::kubernetes::is_volume_source;
use krustomize_yaml::{Entry, List, Node, Text, Value};

use crate::Differences;

/// Removes from `node`, which is the field `key` or an item of it, the rivals that kustomize lacks.
pub(super) fn drop_displaced(node: &mut Node, key: &str, differences: &Differences) {
    let is_written = |node: &Node| !differences.is_absent(node);
    if !is_written(node) {
        return;
    }
    match &mut node.value {
        Value::Scalar(_) => {}
        Value::Map(map) => {
            let is_rival = |entry: &Entry| is_one_of_a_choice(key, &entry.key);
            if map.iter().any(|entry| is_rival(entry) && is_written(&entry.value) && !entry.value.is_null()) {
                map.retain(|entry| !is_rival(entry) || is_written(&entry.value));
            }
            if map
                .get("type")
                .is_some_and(|ty| is_written(ty) && ty.text().is_some_and(|ty| ty != "Localhost"))
            {
                map.retain(|entry| entry.key != "localhostProfile" || is_written(&entry.value));
            }
            for entry in map.entries_mut() {
                drop_displaced(&mut entry.value, &entry.key, differences);
            }
        }
        Value::List(list) => {
            if key == "ports" {
                free_port_names(list, differences);
            }
            for item in list.items_mut() {
                drop_displaced(item, key, differences);
            }
        }
    }
}

/// Ports merge by their number, but a name stands for one port only.
fn free_port_names(ports: &mut List, differences: &Differences) {
    let names = ports.iter().filter_map(|port| port.get("name"));
    let taken: HashSet<Text> =
        names.filter(|name| !differences.is_absent(name)).filter_map(Node::text).cloned().collect();
    let has_lost_name = |port: &Node| {
        port.get("name").is_some_and(|name| {
            differences.is_absent(name) && name.text().is_some_and(|name| taken.contains(name))
        })
    };
    ports.retain(|port| !(has_lost_name(port) && differences.is_absent(port)));
    for port in ports.items_mut().iter_mut().filter(|port| has_lost_name(port)).filter_map(Node::as_map_mut) {
        port.remove("name");
    }
}

/// Whether `field` is among those of which the map at `key` may have only one.
fn is_one_of_a_choice(key: &str, field: &str) -> bool {
    match key {
        "env" => matches!(field, "value" | "valueFrom"),
        "valueFrom" => field.ends_with("Ref"),
        "volumeMounts" => matches!(field, "subPath" | "subPathExpr"),
        "volumes" => is_volume_source(field),
        "livenessProbe" | "readinessProbe" | "startupProbe" | "postStart" | "preStop" => {
            matches!(field, "exec" | "grpc" | "httpGet" | "sleep" | "tcpSocket")
        }
        _ => false,
    }
}
