//! Fields that exclude each other, in a list that kustomize replaces and we merge.
//!
//! A patch that was written for kustomize gives `valueFrom` and need not remove `value`. Keeping both would make
//! a working object invalid, so what the patch has written displaces its rivals.

use foldhash::HashSet;
use krustomize_core::kubernetes::is_volume_source;
use krustomize_yaml::{Entry, Node, Text, Value};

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
            for entry in map.entries_mut() {
                drop_displaced(&mut entry.value, &entry.key, differences);
            }
        }
        Value::List(list) => {
            // Ports merge by their number, but a name stands for one port only.
            if key == "ports" {
                let name = |port: &Node| port.get("name")?.text().cloned();
                let taken: HashSet<Text> =
                    list.iter().filter(|port| is_written(port)).filter_map(name).collect();
                list.retain(|port| is_written(port) || name(port).is_none_or(|name| !taken.contains(&name)));
            }
            for item in list.items_mut() {
                drop_displaced(item, key, differences);
            }
        }
    }
}

/// Whether `field` is among those of which the map at `key` may have only one.
fn is_one_of_a_choice(key: &str, field: &str) -> bool {
    match key {
        "env" => matches!(field, "value" | "valueFrom"),
        "valueFrom" => field.ends_with("Ref"),
        "volumes" => is_volume_source(field),
        "livenessProbe" | "readinessProbe" | "startupProbe" | "postStart" | "preStop" => {
            matches!(field, "exec" | "grpc" | "httpGet" | "sleep" | "tcpSocket")
        }
        _ => false,
    }
}
