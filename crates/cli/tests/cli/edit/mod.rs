//! `edit` and `create` from the command line.

mod argo_cd;
mod sequences;
mod usage;

use std::process::Command;

use crate::support::{BINARY, Output, Workspace};

const KUSTOMIZE: &str = "kustomize";
const FILE: &str = "app/kustomization.yaml";

const WORKLOADS: &str = "\
apiVersion: apps/v1
kind: Deployment
metadata: {name: web}
spec:
  selector: {matchLabels: {app: web}}
  template:
    metadata: {labels: {app: web}}
    spec:
      containers:
      - {name: web, image: 'web:v0', envFrom: [configMapRef: {name: settings}]}
      - {name: proxy, image: 'proxy@sha256:00'}
---
apiVersion: apps/v1
kind: StatefulSet
metadata: {name: db}
spec: {template: {spec: {containers: [{name: db, image: 'host:5000/db'}]}}}
";

/// What the kustomization in `app` can refer to.
const FILES: [(&str, &str); 10] = [
    ("base/kustomization.yaml", "resources: [workloads.yaml]\n"),
    ("base/workloads.yaml", WORKLOADS),
    ("tls/kustomization.yaml", "kind: Component\ncommonAnnotations: {tls: 'on'}\n"),
    ("app/account.yaml", "apiVersion: v1\nkind: ServiceAccount\nmetadata: {name: web}\n"),
    (
        "app/service.yaml",
        "apiVersion: v1\nkind: Service\nmetadata: {name: web}\nspec: {selector: {app: web}}\n",
    ),
    (
        "app/paused.yml",
        "apiVersion: apps/v1\nkind: Deployment\nmetadata: {name: web}\nspec: {paused: true}\n",
    ),
    (
        "app/plugins/label.yaml",
        "apiVersion: builtin\nkind: LabelTransformer\nmetadata: {name: l}\nlabels: {l: m}\nfieldSpecs: [{path: metadata/labels, create: true}]\n",
    ),
    (
        "app/plugins/map.yaml",
        "apiVersion: builtin\nkind: ConfigMapGenerator\nmetadata: {name: made}\nliterals: [a=b]\n",
    ),
    ("app/settings.env", "MODE=fast\n"),
    ("app/motd.txt", "hello\n"),
];

/// Those files, and the program that works on them.
struct Repository {
    workspace: Workspace,
    program: &'static str,
}

impl Repository {
    fn new(program: &'static str, kustomization: Option<&str>) -> Self {
        let workspace = Workspace::new("");
        for (path, text) in FILES.into_iter().chain(kustomization.map(|text| (FILE, text))) {
            workspace.write(path, text);
        }
        Self { workspace, program }
    }

    fn text(&self) -> String {
        self.workspace.read(FILE)
    }

    fn command(&self, program: &str, directory: &str) -> Command {
        let mut command = Command::new(program);
        command.current_dir(self.workspace.path(directory));
        command
    }

    /// Runs a command, whose arguments are separated by single spaces, in `app`.
    fn run(&self, line: &str) -> Output {
        Output::of(self.command(self.program, "app").args(line.split(' ')))
    }

    /// What `program` builds from `app`, unless it fails.
    fn built_by(&self, program: &str) -> Option<String> {
        let output = Output::of(self.command(program, ".").args(["build", "app"]));
        (output.status == 0).then_some(output.stdout)
    }
}
