//! One test's namespace, and what a user and Flux's other controllers do in it.

use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};

use serde_json::{Value, json};

use super::server::{api_version, path};
use super::web::Web;
use super::{Controller, Server, archive, condition, digest, eventually, items, text};

/// For names that no other test, and no earlier request, has used.
static COUNTER: AtomicUsize = AtomicUsize::new(0);

fn fresh(prefix: &str) -> String {
    format!("{prefix}-{}", COUNTER.fetch_add(1, Ordering::Relaxed))
}

pub(crate) struct Site {
    pub(crate) server: Arc<Server>,
    pub(crate) namespace: String,
    pub(crate) web: Web,
}

/// Any objects.
impl Site {
    pub(crate) fn new() -> Self {
        Self::on(Server::shared())
    }

    pub(crate) fn on(server: Arc<Server>) -> Self {
        let site = Self { server, namespace: fresh("site"), web: Web::start() };
        site.put("Namespace", &site.namespace, json!({}));
        site
    }

    pub(crate) fn controller(&self, flags: &str) -> Controller {
        self.controller_with(flags, &[])
    }

    /// One with these variables in its environment.
    pub(crate) fn controller_with(&self, flags: &str, variables: &[(&str, &str)]) -> Controller {
        Controller::start(self, flags, variables)
    }

    pub(crate) fn path(&self, kind: &str, name: &str) -> String {
        path(kind, &self.namespace, name)
    }

    /// The object, or null.
    pub(crate) fn get(&self, kind: &str, name: &str) -> Value {
        self.server.get(&self.path(kind, name))
    }

    pub(crate) fn names(&self, kind: &str) -> Vec<String> {
        items(&self.get(kind, "")["items"])
            .iter()
            .map(|item| text(&item["metadata"]["name"]).to_owned())
            .collect()
    }

    /// Applies an object with these fields.
    #[track_caller]
    pub(crate) fn put(&self, kind: &str, name: &str, mut fields: Value) {
        (fields["apiVersion"], fields["kind"]) = (api_version(kind).into(), kind.into());
        fields["metadata"]["name"] = name.into();
        self.server.apply(&self.path(kind, name), "test", &fields.to_string());
    }

    /// A merge patch. `name` may end in `/status`.
    #[track_caller]
    pub(crate) fn edit_as(&self, manager: &str, kind: &str, name: &str, patch: Value) {
        let path = format!("{}?fieldManager={manager}", self.path(kind, name));
        self.server
            .send("PATCH", &path, "application/merge-patch+json", &patch.to_string())
            .expect("it exists");
    }

    #[track_caller]
    pub(crate) fn edit(&self, kind: &str, name: &str, patch: Value) {
        self.edit_as("test-edit", kind, name, patch);
    }

    #[track_caller]
    pub(crate) fn delete(&self, kind: &str, name: &str) {
        self.server.send("DELETE", &self.path(kind, name), "application/json", "").expect("it exists");
    }

    #[track_caller]
    pub(crate) fn until(&self, kind: &str, name: &str, holds: impl Fn(&Value) -> bool) -> Value {
        eventually(|| self.get(kind, name), holds)
    }
}

/// Sources and Kustomizations.
impl Site {
    /// Gives the GitRepository `repo` a revision with one file.
    pub(crate) fn push(&self, revision: &str, manifests: &str) {
        self.push_files(revision, &[("all.yaml", manifests)]);
    }

    pub(crate) fn push_files(&self, revision: &str, files: &[(impl AsRef<str>, impl AsRef<[u8]>)]) {
        self.publish("GitRepository", "repo", self.artifact(revision, archive(files)));
    }

    /// Gives a Kustomization called `name` a source of its own, with these files.
    pub(crate) fn tenant(&self, name: &str, revision: &str, files: &[(String, String)], mut fields: Value) {
        self.publish("GitRepository", name, self.artifact(revision, archive(files)));
        fields["sourceRef"] = json!({"kind": "GitRepository", "name": name});
        self.kustomization(name, fields);
    }

    /// Serves `archive`, and describes it as a source does.
    pub(crate) fn artifact(&self, revision: &str, archive: Vec<u8>) -> Value {
        let (path, digest) = (format!("/{}.tar.gz", fresh("artifact")), digest(&archive));
        self.web.state().files.insert(path.clone(), archive);
        let url = format!("{}{path}", self.web.url);
        json!({"url": url, "path": path, "digest": digest, "revision": revision, "lastUpdateTime": "2026-01-01T00:00:00Z"})
    }

    pub(crate) fn publish(&self, kind: &str, name: &str, artifact: Value) {
        let spec = match kind {
            "Bucket" => json!({"interval": "1h", "bucketName": "config", "endpoint": "example.com"}),
            "OCIRepository" => json!({"interval": "1h", "url": "oci://example.com/config"}),
            _ => json!({"interval": "1h", "url": "https://example.com/config"}),
        };
        self.put(kind, name, json!({"spec": spec}));
        self.edit(kind, &format!("{name}/status"), json!({"status": {"artifact": artifact}}));
    }

    /// Applies a Kustomization of `repo` that prunes, aims at this namespace and has no timer worth the name.
    #[track_caller]
    pub(crate) fn kustomization(&self, name: &str, fields: Value) {
        let source = json!({"kind": "GitRepository", "name": "repo"});
        let mut spec =
            json!({"interval": "1h", "prune": true, "targetNamespace": self.namespace, "sourceRef": source});
        let map = spec.as_object_mut().expect("a map");
        map.extend(fields.as_object().cloned().unwrap_or_default());
        map.retain(|_, value| !value.is_null());
        self.put("Kustomization", name, json!({"spec": spec}));
    }

    /// Waits until it is Ready at `revision`.
    #[track_caller]
    pub(crate) fn ready(&self, name: &str, revision: &str) -> Value {
        self.until("Kustomization", name, |object| {
            condition(object, "Ready")["status"] == "True"
                && object["status"]["lastAppliedRevision"] == revision
                && object["status"]["observedGeneration"] == object["metadata"]["generation"]
        })
    }

    /// Waits until this generation has failed for `reason`, with `part` in the message, and returns the message.
    #[track_caller]
    pub(crate) fn failed(&self, name: &str, reason: &str, part: &str) -> String {
        let object = self.until("Kustomization", name, |object| {
            let ready = condition(object, "Ready");
            (&ready["status"], &ready["reason"]) == (&json!("False"), &json!(reason))
                && ready["observedGeneration"] == object["metadata"]["generation"]
                && text(&ready["message"]).contains(part)
        });
        text(&condition(&object, "Ready")["message"]).to_owned()
    }

    /// Does what `flux reconcile` does, and waits for the end of the run.
    #[track_caller]
    pub(crate) fn reconcile(&self, name: &str) -> Value {
        let request = fresh("request");
        self.edit(
            "Kustomization",
            name,
            json!({"metadata": {"annotations": {"reconcile.fluxcd.io/requestedAt": request}}}),
        );
        self.until("Kustomization", name, |object| object["status"]["lastHandledReconcileAt"] == request)
    }

    /// The ids, sorted and without this namespace.
    pub(crate) fn inventory(&self, name: &str) -> Vec<String> {
        let object = self.get("Kustomization", name);
        let ids = items(&object["status"]["inventory"]["entries"]).iter().map(|entry| text(&entry["id"]));
        let mut ids: Vec<_> =
            ids.map(|id| id.trim_start_matches(&format!("{}_", self.namespace)).to_owned()).collect();
        ids.sort();
        ids
    }

    /// Its events as `type reason: message`, in order, with `NS` for this namespace.
    pub(crate) fn events(&self, name: &str) -> Vec<String> {
        let list = self.get("Event", "");
        let own = items(&list["items"]).iter().filter(|event| event["involvedObject"]["name"] == name);
        let line =
            |it: &Value| format!("{} {}: {}", text(&it["type"]), text(&it["reason"]), text(&it["message"]));
        own.map(|event| line(event).replace(&self.namespace, "NS")).collect()
    }

    /// How many of its events hold `part`.
    pub(crate) fn told(&self, name: &str, part: &str) -> usize {
        self.events(name).iter().filter(|event| event.contains(part)).count()
    }
}
