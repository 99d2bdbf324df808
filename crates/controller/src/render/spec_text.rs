//! A Kustomization as text for the renderer, and the way back from a line of it to a field.

use krustomize_core::Diagnostic;
use serde_json::{Value, json};

use crate::failure::{Failure, Reason};
use crate::json::{Fields, as_yaml};
use crate::kustomization::{API_VERSION, KIND, ObjectId};

/// The user has never seen this text, so a line number would be no help. Each line holds one field or item.
#[derive(Default)]
pub(super) struct SpecText {
    text: String,
    /// What is on each line.
    fields: Vec<String>,
}

impl SpecText {
    pub(super) const NAME: &str = "<Kustomization>";

    pub(super) fn new(owner: &ObjectId, spec: &Value) -> Self {
        let mut this = Self::default();
        let metadata = json!({"name": owner.name, "namespace": owner.namespace});
        this.line("", format!("apiVersion: {API_VERSION}"));
        this.line("", format!("kind: {KIND}"));
        this.line("", format!("metadata: {}", as_yaml(&metadata)));
        this.line("spec", "spec:".into());
        for (field, value) in spec.entries("") {
            let (path, key, items) = (format!("spec.{field}"), as_yaml(&json!(field)), value.items(""));
            this.line(
                &path,
                format!("  {key}: {}", if items.is_empty() { as_yaml(value) } else { String::new() }),
            );
            for (at, item) in items.iter().enumerate() {
                this.line(&format!("{path}[{at}]"), format!("  - {}", as_yaml(item)));
            }
        }
        this
    }

    fn line(&mut self, field: &str, text: String) {
        self.text.extend([&text, "\n"]);
        self.fields.push(field.to_owned());
    }

    pub(super) fn as_str(&self) -> &str {
        &self.text
    }

    /// The place, the cause and the advice. An excerpt could show a secret, and would not fit on a line.
    pub(super) fn failure(&self, diagnostic: &Diagnostic) -> Failure {
        let place = diagnostic.place().map(|place| match self.fields.get(place.line.wrapping_sub(1)) {
            Some(field) if place.path == Self::NAME => field.clone(),
            _ => place.to_string(),
        });
        let code = diagnostic.code().map(|code| format!(" [{code}]")).unwrap_or_default();
        let help = diagnostic.help().map(|help| format!("; {help}")).unwrap_or_default();
        Reason::BuildFailed.about(place.unwrap_or_default(), format!("{}{code}{help}", diagnostic.message()))
    }
}
