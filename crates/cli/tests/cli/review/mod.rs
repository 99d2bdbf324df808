//! Reviews of whole repositories: what is found, what is rendered, and what is said of the rest.

mod accounting;
mod argocd;
mod config;
mod registry;
mod releases;

use std::os::unix::fs::PermissionsExt;

use serde_json::Value;

use crate::support::{Output, Workspace};

/// A cluster whose one Kustomization deploys the manifests in `apps`.
const CLUSTER: &str = "
-- clusters/main/apps.yaml
apiVersion: kustomize.toolkit.fluxcd.io/v1
kind: Kustomization
metadata: {name: apps, namespace: flux-system}
spec: {path: ./apps, prune: true, interval: 1h, sourceRef: {kind: GitRepository, name: flux-system}}
";

/// A repository, and beside it a cache and a `helm` that logs its calls.
struct Review {
    files: Workspace,
    outside: Workspace,
}

impl Review {
    fn new(files: &str) -> Self {
        let outside = Workspace::new("");
        outside.write(
            "helm",
            format!("#!/bin/sh\necho \"$1\" >> '{}'\nexec helm \"$@\"\n", outside.path("calls").display()),
        );
        std::fs::set_permissions(outside.path("helm"), PermissionsExt::from_mode(0o755))
            .expect("it can be made a program");
        Self { files: crate::diff::repository(files), outside }
    }

    #[track_caller]
    fn replace(&self, path: &str, old: &str, new: &str) {
        let text = self.files.read(path);
        assert!(text.contains(old), "{text}");
        self.files.write(path, text.replace(old, new));
    }

    fn run(&self, line: &str) -> Output {
        self.outside.write("calls", "");
        let mut command = self.files.command();
        command.args(line.split(' ')).arg("--helm-command").arg(self.outside.path("helm"));
        Output::of(command.env("KRUSTOMIZE_CACHE_DIR", self.outside.path("cache")))
    }

    /// How often the last run called `helm VERB`.
    fn calls(&self, verb: &str) -> usize {
        self.outside.read("calls").lines().filter(|line| *line == verb).count()
    }

    /// The report of `diff --base HEAD`, which must end in `status`.
    #[track_caller]
    fn diff(&self, flags: &str, status: i32) -> Value {
        let output = self.run(format!("diff --base HEAD --format json {flags}").trim_end());
        assert_eq!(output.status, status, "{}{}", output.stdout, output.stderr);
        serde_json::from_str(&output.stdout).expect("the report is JSON")
    }
}

/// Each changed field of a report as `target | kind | path | new value`, and each whole object with its status.
fn changes(report: &Value) -> Vec<String> {
    let items = |value: &Value| value.as_array().cloned().unwrap_or_default();
    let text = |value: &Value| value.as_str().map_or_else(|| value.to_string(), str::to_owned);
    let mut lines = Vec::new();
    for target in items(&report["kustomizations"]) {
        for object in items(&target["objects"]) {
            let start = format!("{} | {}", text(&target["path"]), text(&object["kind"]));
            let fields = items(&object["fields"]);
            lines.extend(fields.is_empty().then(|| format!("{start} | {}", text(&object["status"]))));
            lines.extend(
                fields
                    .iter()
                    .map(|field| format!("{start} | {} | {}", text(&field["path"]), text(&field["new"]))),
            );
        }
    }
    lines
}
