//! What the targets share. Each feeds one grammar through a whole build, as a user's text would go.

use krustomize_build::{Engine, Memory, Options};

const OBJECTS: &str = r#"
apiVersion: v1
kind: Pod
metadata: {name: a, labels: {app: a, size: "3"}, annotations: {note: é}}
spec:
  containers:
  - {name: a, args: [x, y], env: [{name: a}, {name: a}], ports: [{containerPort: 1, protocol: UDP}]}
  volumes: null
---
apiVersion: example.com/v1
kind: Widget
metadata: {name: a}
spec:
  list: [{name: a, list: [{id: 1}]}, {name: b}, 1, null]
  json: '{"a": [1, {"b": 2}]}'
  yaml: "a: # é\n  - b: |\n      c\n"
"#;

/// `text` as a YAML string.
pub fn quoted(text: &str) -> String {
    serde_json::Value::from(text).to_string()
}

/// Builds two objects with the kustomization's other `fields`, and the file `input` beside them.
/// Gives the output, if the build succeeds.
pub fn build(fields: &str, input: &[u8]) -> Option<String> {
    let mut files = Memory::from_iter([("objects.yaml", OBJECTS)]);
    files.insert("kustomization.yaml", format!("resources: [objects.yaml]\n{fields}"));
    files.insert("input", input);
    let engine = Engine::new(files, Options::default());
    let build = engine.build(".").map_err(|error| error.render(false)).ok()?;
    for diagnostic in build.diagnostics() {
        diagnostic.render(false);
    }
    Some(build.to_yaml())
}
