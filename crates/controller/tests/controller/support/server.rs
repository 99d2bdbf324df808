//! The API server, and an administrator's requests to it.

use std::io::{BufRead, BufReader, Write};
use std::path::Path;
use std::process::{Child, Command, Stdio};
use std::sync::{Arc, LazyLock, Mutex};

use base64::prelude::{BASE64_STANDARD, Engine as _};
use serde_json::{Value, json};
use ureq::Agent;
use ureq::tls::{PemItem, RootCerts, TlsConfig, parse_pem};

use super::{condition, eventually, text};

const SOURCES: &str = "source.toolkit.fluxcd.io";
const FLUX: &str = "kustomize.toolkit.fluxcd.io";

pub(crate) struct Server {
    /// `tools/apiserver.py`, which stops the server when its input closes, however this process ends.
    keeper: Mutex<Child>,
    url: String,
    token: String,
    certificate: Vec<u8>,
    agent: Agent,
}

impl Server {
    /// For the tests that keep to a namespace of their own.
    pub(crate) fn shared() -> Arc<Self> {
        static SHARED: LazyLock<Arc<Server>> = LazyLock::new(Server::start);
        Arc::clone(&SHARED)
    }

    pub(crate) fn start() -> Arc<Self> {
        let script = Path::new(env!("CARGO_MANIFEST_DIR")).join("../../tools/apiserver.py");
        let mut command = Command::new("python3");
        command.arg("-B").arg(script).stdin(Stdio::piped()).stdout(Stdio::piped());
        let mut keeper = command.spawn().expect("python3 is on the PATH");
        let access = read_access(&mut keeper);
        let certificate = std::fs::read(text(&access["certificate"])).expect("a certificate");
        let (url, token) = (text(&access["url"]).to_owned(), text(&access["token"]).to_owned());
        let server = Self { keeper: keeper.into(), url, token, agent: agent(&certificate), certificate };
        server.install_flux();
        Arc::new(server)
    }

    /// Kills the API server, and returns when a new one is ready.
    pub(crate) fn restart(&self) {
        let mut keeper = self.keeper.lock().expect("not poisoned");
        writeln!(keeper.stdin.as_mut().expect("piped")).expect("the keeper is alive");
        read_access(&mut keeper);
    }

    pub(crate) fn is_up(&self) -> bool {
        self.agent.get(format!("{}/livez", self.url)).call().is_ok()
    }

    /// For the administrator, with `more` among the user's fields.
    pub(crate) fn kubeconfig(&self, more: Value) -> String {
        let mut user = more;
        user["token"] = self.token.as_str().into();
        let cluster = json!({"server": self.url, "certificate-authority-data": BASE64_STANDARD.encode(&self.certificate)});
        let config = json!({
            "apiVersion": "v1", "kind": "Config", "current-context": "test",
            "contexts": [{"name": "test", "context": {"cluster": "test", "user": "test"}}],
            "clusters": [{"name": "test", "cluster": cluster}], "users": [{"name": "test", "user": user}],
        });
        config.to_string()
    }

    /// The body of a successful answer, or `None` for a 404.
    #[track_caller]
    pub(crate) fn send(&self, method: &str, path: &str, media: &str, body: &str) -> Option<String> {
        let request = http::Request::builder().method(method).uri(format!("{}{path}", self.url));
        let request =
            request.header("Authorization", format!("Bearer {}", self.token)).header("Content-Type", media);
        let mut answer = self.agent.run(request.body(body).expect("a request")).expect("an answer");
        let body = answer.body_mut().with_config().limit(u64::MAX).read_to_string().expect("a body");
        assert!(answer.status().is_success() || answer.status() == 404, "{method} {path}: {body}");
        answer.status().is_success().then_some(body)
    }

    /// The object or list, or null.
    #[track_caller]
    pub(crate) fn get(&self, path: &str) -> Value {
        let body = self.send("GET", path, "application/json", "");
        body.map_or(Value::Null, |body| serde_json::from_str(&body).expect("JSON"))
    }

    /// A server-side apply of YAML or JSON.
    #[track_caller]
    pub(crate) fn apply(&self, path: &str, manager: &str, manifest: &str) {
        let path = format!("{path}?force=true&fieldManager={manager}");
        self.send("PATCH", &path, "application/apply-patch+yaml", manifest)
            .expect("its kind and namespace exist");
    }

    /// Installs a CRD that accepts any content.
    pub(crate) fn define(&self, group: &str, kind: &str) {
        let name = format!("{}.{group}", plural(kind));
        self.install(&name, &crd(group, kind, "Namespaced").to_string());
    }

    /// Flux's own CRDs are not ours to ship. `FLUX_CRDS` may name a directory of them, and else stand-ins are used.
    fn install_flux(&self) {
        let kinds = [
            (FLUX, "Kustomization"),
            (SOURCES, "GitRepository"),
            (SOURCES, "OCIRepository"),
            (SOURCES, "Bucket"),
        ];
        for (group, kind) in kinds {
            let Some(directory) = std::env::var_os("FLUX_CRDS") else {
                self.define(group, kind);
                continue;
            };
            let file = Path::new(&directory).join(format!("{group}_{}.yaml", plural(kind)));
            self.install(
                &format!("{}.{group}", plural(kind)),
                &std::fs::read_to_string(file).expect("a CRD"),
            );
        }
    }

    fn install(&self, name: &str, manifest: &str) {
        let path = path("CustomResourceDefinition", "", name);
        self.apply(&path, "test", manifest);
        eventually(|| self.get(&path), |crd| condition(crd, "Established")["status"] == "True");
    }
}

pub(crate) fn crd(group: &str, kind: &str, scope: &str) -> Value {
    let schema = json!({"openAPIV3Schema": {"type": "object", "x-kubernetes-preserve-unknown-fields": true}});
    let version = json!({"name": "v1", "served": true, "storage": true, "schema": schema, "subresources": {"status": {}}});
    json!({
        "apiVersion": "apiextensions.k8s.io/v1", "kind": "CustomResourceDefinition",
        "metadata": {"name": format!("{}.{group}", plural(kind))},
        "spec": {"group": group, "scope": scope, "names": {"kind": kind, "plural": plural(kind)}, "versions": [version]},
    })
}

/// The version of each kind that the tests use. Any other is a custom resource of theirs.
pub(super) fn api_version(kind: &str) -> &'static str {
    match kind {
        "ConfigMap" | "Event" | "Namespace" | "Secret" | "Service" | "ServiceAccount" => "v1",
        "Deployment" => "apps/v1",
        "Job" => "batch/v1",
        "Lease" => "coordination.k8s.io/v1",
        "ClusterRole" | "Role" | "RoleBinding" => "rbac.authorization.k8s.io/v1",
        "CustomResourceDefinition" => "apiextensions.k8s.io/v1",
        "ValidatingWebhookConfiguration" => "admissionregistration.k8s.io/v1",
        "Kustomization" => "kustomize.toolkit.fluxcd.io/v1",
        "Bucket" | "ExternalArtifact" | "GitRepository" | "OCIRepository" => "source.toolkit.fluxcd.io/v1",
        _ => "example.com/v1",
    }
}

/// With no `name`, the path of the list.
pub(super) fn path(kind: &str, namespace: &str, name: &str) -> String {
    let is_global = kind.starts_with("Cluster")
        || ["CustomResourceDefinition", "Namespace", "ValidatingWebhookConfiguration"].contains(&kind);
    let root = if api_version(kind) == "v1" { "api" } else { "apis" };
    let scope = if is_global { String::new() } else { format!("/namespaces/{namespace}") };
    format!("/{root}/{}{scope}/{}/{name}", api_version(kind), plural(kind)).trim_end_matches('/').to_owned()
}

fn plural(kind: &str) -> String {
    let kind = kind.to_lowercase();
    kind.strip_suffix('y').map_or_else(|| format!("{kind}s"), |stem| format!("{stem}ies"))
}

fn read_access(keeper: &mut Child) -> Value {
    let mut line = String::new();
    BufReader::new(keeper.stdout.as_mut().expect("piped")).read_line(&mut line).expect("a line");
    serde_json::from_str(&line).expect("the API server has started")
}

fn agent(certificate: &[u8]) -> Agent {
    #[allow(deprecated, reason = "the other provider is a large C library")]
    rustls::crypto::ring::default_provider().install_default().ok();
    let roots = parse_pem(certificate).filter_map(|item| match item {
        Ok(PemItem::Certificate(certificate)) => Some(certificate),
        _ => None,
    });
    let tls = TlsConfig::builder().root_certs(RootCerts::from(roots.collect::<Vec<_>>())).build();
    // A kept connection would not survive a restart.
    let config = Agent::config_builder().tls_config(tls).proxy(None).max_idle_connections(0);
    config.http_status_as_error(false).build().into()
}
