//! Leaves the ignored fields that another manager applies to that manager.
//!
//! Sending one, even with its live value, would make us its co-owner, and the other's next change a conflict.

use serde_json::{Map, Value};

use crate::FLUX_CONTROLLER;
use crate::json::Fields;

/// Takes out of `update` what another manager of `live` has applied, at or below the `ignored` pointers.
pub(super) fn release(update: &mut Value, live: &Value, ignored: &[String]) {
    Walk::new(ignored).value(update, &Owners::of(live), false);
}

/// Whether we are the co-owner of such a field already, which only an apply can end.
pub(super) fn shares_ignored(live: &Value, ignored: &[String]) -> bool {
    let mut walk = Walk::new(ignored);
    if !ignored.is_empty() {
        walk.value(&mut live.clone(), &Owners::of(live), false);
    }
    walk.was_ours
}

/// Each manager's set of fields below one value. A set that is empty stands for the whole value.
struct Owners<'l> {
    ours: Option<&'l Map<String, Value>>,
    theirs: Vec<&'l Map<String, Value>>,
}

impl<'l> Owners<'l> {
    fn of(live: &'l Value) -> Self {
        let applied =
            live.items("/metadata/managedFields").iter().filter(|entry| entry["operation"] == "Apply");
        let sets = |is_ours| {
            let entries =
                applied.clone().filter(move |entry| (entry["manager"] == FLUX_CONTROLLER) == is_ours);
            entries.filter_map(|entry| entry["fieldsV1"].as_object())
        };
        Self { ours: sets(true).next(), theirs: sets(false).collect() }
    }

    /// The sets below the member that `is_it` accepts.
    fn below(&self, is_it: impl Fn(&str) -> bool) -> Self {
        let member = |set: &'l Map<String, Value>| set.iter().find(|(name, _)| is_it(name))?.1.as_object();
        Self {
            ours: self.ours.and_then(member),
            theirs: self.theirs.iter().copied().filter_map(member).collect(),
        }
    }
}

/// The fields by which the member `name` of a set picks `item`, if it does.
fn keys_of(name: &str, item: &Value) -> Option<Map<String, Value>> {
    match name.split_once(':')? {
        ("k", keys) => {
            let keys: Map<String, Value> = serde_json::from_str(keys).ok()?;
            keys.iter().all(|(key, value)| item[key] == *value).then_some(keys)
        }
        ("v", value) => (serde_json::from_str::<Value>(value).ok()? == *item).then(Map::new),
        _ => None,
    }
}

struct Walk<'a> {
    ignored: &'a [String],
    pointer: String,
    was_ours: bool,
}

impl<'a> Walk<'a> {
    fn new(ignored: &'a [String]) -> Self {
        Self { ignored, pointer: String::new(), was_ours: false }
    }

    /// Says whether all of `value` is to be left out.
    fn value(&mut self, value: &mut Value, owners: &Owners, is_inside: bool) -> bool {
        self.with_keys(value, owners, is_inside, &Map::new())
    }

    /// An item's `keys` stay for as long as any other field of it does.
    fn with_keys(
        &mut self,
        value: &mut Value,
        owners: &Owners,
        is_inside: bool,
        keys: &Map<String, Value>,
    ) -> bool {
        if owners.theirs.is_empty() {
            return false;
        }
        let is_ignored = is_inside || self.ignored.contains(&self.pointer);
        if owners.theirs.iter().chain(&owners.ours).all(|set| set.is_empty()) {
            self.was_ours |= is_ignored && owners.ours.is_some();
            return is_ignored;
        }
        let length = self.pointer.len();
        match value {
            Value::Object(fields) => {
                fields.retain(|field, value| {
                    self.pointer.truncate(length);
                    self.pointer.extend(["/", &field.replace('~', "~0").replace('/', "~1")]);
                    let owners = owners.below(|name| name.strip_prefix("f:") == Some(field));
                    keys.contains_key(field) || !self.value(value, &owners, is_ignored)
                });
                is_ignored && fields.len() == keys.len()
            }
            Value::Array(items) => {
                let mut index = 0..;
                items.retain_mut(|item| {
                    self.pointer.truncate(length);
                    self.pointer += &format!("/{}", index.next().unwrap_or_default());
                    let names = owners.theirs.iter().flat_map(|set| set.keys());
                    let keys = names.into_iter().find_map(|name| keys_of(name, item)).unwrap_or_default();
                    let owners = owners.below(|name| keys_of(name, item).is_some());
                    !self.with_keys(item, &owners, is_ignored, &keys)
                });
                is_ignored && items.is_empty()
            }
            _ => false,
        }
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn only_what_another_manager_has_applied_is_left_out() {
        let spec = json!({"replicas": 3, "paused": true, "containers": [
            {"name": "proxy", "image": "p"},
            {"name": "app", "image": "a", "resources": {"limits": {"cpu": 2}, "requests": {"cpu": 1}}},
        ]});
        let applied = |manager, fields| json!({"manager": manager, "operation": "Apply", "fieldsV1": {"f:spec": fields}});
        let app = |resources: &str| json!({".": {}, "f:name": {}, "f:resources": {resources: {"f:cpu": {}}}});
        let managers = [
            applied(
                FLUX_CONTROLLER,
                json!({"f:paused": {}, "f:containers": {r#"k:{"name":"app"}"#: app("f:limits")}}),
            ),
            applied(
                "scaler",
                json!({"f:replicas": {}, "f:paused": {}, "f:containers": {
                    r#"k:{"name":"app"}"#: app("f:requests"),
                    r#"k:{"name":"proxy"}"#: {".": {}, "f:name": {}, "f:image": {}},
                }}),
            ),
        ];
        let live = json!({"metadata": {"managedFields": managers}, "spec": spec});
        let ignored =
            ["/spec/replicas", "/spec/containers/0", "/spec/containers/1/resources"].map(String::from);
        let mut update = json!({"spec": spec});
        release(&mut update, &live, &ignored);
        let containers = json!([{"name": "app", "image": "a", "resources": {"limits": {"cpu": 2}}}]);
        assert_eq!(update, json!({"spec": {"paused": true, "containers": containers}}));
        assert!(!shares_ignored(&live, &ignored));
        assert!(shares_ignored(&live, &["/spec/paused".into()]));
    }
}
