//! An object as it should be, between its build and its apply.

use krustomize_build::Object;
use krustomize_yaml::{Entry, Node, to_json};
use serde_json::{Value, json};

use crate::failure::{Reason, Result};
use crate::id::ObjectId;

pub(crate) struct Desired {
    pub(crate) id: ObjectId,
    pub(crate) version: String,
    /// The pointers of `spec.ignore` that bear on it.
    pub(crate) ignored: Vec<String>,
    /// Its `metadata` alone, in an object of its own.
    pub(crate) head: Value,
    /// The whole object with its marks, if it holds a secret.
    pub(crate) with_secrets: Option<Node>,
    /// As text it takes a tenth of the room, and only a few are in flight at a time.
    json: String,
}

impl Desired {
    /// `ignored` are the pointers of `spec.ignore` that bear on `object`.
    pub(crate) fn new(object: &Object, ignored: Vec<String>) -> Self {
        let mut marked = object.node().clone();
        marked.mark_secrets();
        Self {
            id: object.id().into(),
            version: object.id().version().to_owned(),
            ignored,
            head: json!({"metadata": object.node().get("metadata")}),
            with_secrets: Some(marked).filter(Node::has_secret),
            json: to_json(object.node()),
        }
    }

    pub(crate) fn json(&self) -> &str {
        &self.json
    }

    /// Whether a message may name `key`, which is not so if it may be a piece of a secret.
    pub(crate) fn shows_key(&self, key: &str) -> bool {
        let is_it = |entry: &Entry| entry.key == key && entry.value.marks().has_secret_key();
        !self
            .with_secrets
            .as_ref()
            .is_some_and(|object| object.any(&mut |node| node.entries().iter().any(is_it)))
    }

    pub(crate) fn manifest(&self) -> Result<Value> {
        serde_json::from_str(&self.json).map_err(|error| Reason::BuildFailed.about(&self.id, error))
    }
}
