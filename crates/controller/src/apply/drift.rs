//! Whether applying would change an object, and the paths that are not to count.

use jsonptr::Token;
use serde_json::{Value, json};

use crate::json::Fields;

/// Whether `applied`, the result of applying, differs from `live` where it matters.
pub(super) fn has_drifted(live: &Value, applied: &Value) -> bool {
    let differs = |pointer: &str| live.pointer(pointer) != applied.pointer(pointer);
    let fields = live.entries("").chain(applied.entries("")).map(|(field, _)| field);
    let mut content = fields.filter(|field| !["metadata", "status"].contains(&field.as_str()));
    differs("/metadata/labels")
        || differs("/metadata/annotations")
        || content.any(|field| live.get(field) != applied.get(field))
}

/// Gives `desired` the value that `live` has at `pointer`, or none if it has none.
///
/// Leaving the path out would not do: the server removes a field that its only owner stops sending.
pub(super) fn keep_live(desired: &mut Value, live: &Value, pointer: &str) {
    let Some((parent, last)) = pointer.rsplit_once('/') else { return };
    if !is_same_item(desired, live, pointer) {
        return;
    }
    let key = unescape(last);
    let Some(kept) = live.pointer(pointer) else {
        if let Some(Value::Object(map)) = desired.pointer_mut(parent) {
            map.remove(&key);
        }
        return;
    };
    match (make_path(desired, live, parent), key.parse::<usize>()) {
        (Some(Value::Object(map)), _) => drop(map.insert(key, kept.clone())),
        (Some(Value::Array(items)), Ok(at)) if at < items.len() => items[at] = kept.clone(),
        (Some(Value::Array(items)), Ok(at)) if at == items.len() => items.push(kept.clone()),
        _ => {}
    }
}

/// Whether each index on the way leads to items of one name. If the list has been reordered, the value is another item's.
fn is_same_item(desired: &Value, live: &Value, pointer: &str) -> bool {
    let ends = pointer.match_indices('/').map(|(at, _)| at).chain([pointer.len()]);
    let is_index = |path: &&str| path.rsplit('/').next().is_some_and(|last| last.parse::<usize>().is_ok());
    ends.map(|end| &pointer[..end]).filter(is_index).map(|item| format!("{item}/name")).all(|name| {
        name == pointer
            || desired.pointer(&name).zip(live.pointer(&name)).is_none_or(|(ours, theirs)| ours == theirs)
    })
}

/// What `desired` has at `pointer`, after adding the maps and lists that it lacks and `live` has.
fn make_path<'a>(desired: &'a mut Value, live: &Value, pointer: &str) -> Option<&'a mut Value> {
    if desired.pointer(pointer).is_none() {
        let empty = if live.pointer(pointer)?.is_array() { json!([]) } else { json!({}) };
        let (parent, last) = pointer.rsplit_once('/')?;
        make_path(desired, live, parent)?.as_object_mut()?.insert(unescape(last), empty);
    }
    desired.pointer_mut(pointer)
}

fn unescape(key: &str) -> String {
    Token::from_encoded(key).map_or(key.into(), |token| token.decoded().into_owned())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_labels_annotations_and_content_count_as_drift() {
        let live = json!({"metadata": {"generation": 1, "labels": {"a": "b"}}, "spec": 1, "status": 1});
        assert!(!has_drifted(&live, &json!({"metadata": {"labels": {"a": "b"}}, "spec": 1, "status": 2})));
        assert!(has_drifted(&live, &json!({"metadata": {}, "spec": 1})));
        assert!(has_drifted(&live, &json!({"metadata": {"labels": {"a": "b"}}})));
        assert!(has_drifted(&live, &json!({"metadata": {"labels": {"a": "b"}}, "spec": 1, "data": 1})));
    }

    #[test]
    fn an_ignored_path_takes_the_live_value() {
        let live = json!({"spec": {"replicas": 7, "hooks": [{"ca": "x"}]}, "notes": {"a/b": "c"}});
        let mut desired = json!({"spec": {"replicas": 1, "paused": true, "hooks": [{}]}});
        for pointer in
            ["/spec/replicas", "/spec/paused", "/spec/hooks/0/ca", "/notes/a~1b", "/no/such", "", "x"]
        {
            keep_live(&mut desired, &live, pointer);
        }
        assert_eq!(desired, live);
    }

    #[test]
    fn an_index_keeps_an_item_that_was_added_and_nothing_of_another_item() {
        let live = json!({"secrets": [{"name": "pull"}], "containers": [{"name": "app", "image": "live"}]});
        let containers = json!([{"name": "sidecar", "image": "own"}, {"name": "app"}]);
        let mut desired = json!({"containers": containers});
        for pointer in ["/secrets/0", "/containers/0/image"] {
            keep_live(&mut desired, &live, pointer);
        }
        assert_eq!(desired, json!({"secrets": live["secrets"], "containers": containers}));
    }
}
