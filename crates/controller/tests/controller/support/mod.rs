//! An API server, stand-ins for Flux's other controllers, and the controller as a process.

pub(crate) mod nuisance;
mod process;
mod server;
mod site;
mod web;

use std::fmt::Debug;
use std::time::{Duration, Instant};

use serde_json::Value;

pub(crate) use process::Controller;
pub(crate) use server::{Server, crd};
pub(crate) use site::Site;
pub(crate) use web::{archive, digest};

/// Only there to end a test that has failed: no test measures time.
const PATIENCE: Duration = Duration::from_secs(150);

/// Looks until `is_done` accepts what `look` sees, and returns that.
#[track_caller]
pub(crate) fn eventually<T: Debug>(mut look: impl FnMut() -> T, is_done: impl Fn(&T) -> bool) -> T {
    let start = Instant::now();
    loop {
        let seen = look();
        if is_done(&seen) {
            return seen;
        }
        assert!(start.elapsed() < PATIENCE, "still waiting, at {seen:#?}");
        std::thread::sleep(Duration::from_millis(30));
    }
}

/// The condition of this type, or null.
pub(crate) fn condition<'a>(object: &'a Value, kind: &str) -> &'a Value {
    items(&object["status"]["conditions"]).iter().find(|it| it["type"] == kind).unwrap_or(&Value::Null)
}

pub(crate) fn items(list: &Value) -> &[Value] {
    list.as_array().map_or(&[], Vec::as_slice)
}

pub(crate) fn text(value: &Value) -> &str {
    value.as_str().unwrap_or_default()
}

/// A ConfigMap for each name, with the key `value`.
pub(crate) fn config_maps(names: impl IntoIterator<Item = impl AsRef<str>>, value: &str) -> String {
    let one = |name: &str| {
        format!("{{apiVersion: v1, kind: ConfigMap, metadata: {{name: {name}}}, data: {{value: '{value}'}}}}")
    };
    names.into_iter().map(|name| one(name.as_ref())).collect::<Vec<_>>().join("\n---\n")
}

/// A Deployment with one replica, which is labelled `app`.
pub(crate) fn deployment(name: &str, app: &str) -> String {
    format!(
        "apiVersion: apps/v1\nkind: Deployment\nmetadata: {{name: {name}}}\nspec:\n  replicas: 1\n  \
         selector: {{matchLabels: {{app: {app}}}}}\n  template:\n    metadata: {{labels: {{app: {app}}}}}\n    \
         spec: {{containers: [{{name: app, image: example.com/app, ports: [{{containerPort: 80}}]}}]}}\n"
    )
}
