//! What the targets share. Each feeds one grammar through a whole build, as a user's text would go.

use krustomize_build::{Class, Codes, Engine, Memory, Options};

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
/// Gives the output, with and without `--lossless`, of the builds that succeed.
pub fn build(fields: &str, input: &[u8]) -> Vec<String> {
    let mut files = Memory::from_iter([("objects.yaml", OBJECTS)]);
    files.insert("kustomization.yaml", format!("resources: [objects.yaml]\n{fields}"));
    files.insert("input", input);
    let build = |lossless| {
        let mut options = Options::default();
        options.lossless = lossless;
        let engine = Engine::new(files.clone(), options);
        let build = engine.build(".").map_err(|error| error.render(false)).ok()?;
        build.diagnostics().iter().for_each(|diagnostic| drop(diagnostic.render(false)));
        Some(build.to_yaml())
    };
    [Codes::NONE, Codes::of(Class::Quirk)].into_iter().filter_map(build).collect()
}
