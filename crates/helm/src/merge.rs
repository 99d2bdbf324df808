//! Lays one set of values over another.

use krustomize_yaml::Node;

/// Merges `over` into `values`. Two maps merge by key, and anything else replaces, lists and nulls too.
pub fn merge_values(values: &mut Node, over: &Node) {
    let (Some(map), Some(entries)) = (values.as_map_mut(), over.as_map()) else {
        *values = over.clone();
        return;
    };
    let places = map.positions(entries.iter().map(|entry| entry.key.as_str()));
    for (entry, place) in entries.iter().zip(places) {
        match place {
            Some(at) => merge_values(&mut map.entries_mut()[at].value, &entry.value),
            None => map.push(entry.clone()),
        }
    }
}
