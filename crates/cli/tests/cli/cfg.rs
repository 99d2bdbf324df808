//! `cfg cat`, `count`, `grep` and `tree`.

use std::fs::File;
use std::process::Command;

use crate::support::{Output, Workspace};

const FILES: &str = "
-- app/web.yaml
kind: Deployment
apiVersion: apps/v1
spec:
  template:
    spec:
      containers:
        - image: nginx:1.7.9 # pinned
          name: web
          resources:
            limits: {cpu: 700m, memory: 1Gi}
  replicas: 3
metadata:
  name: web
  namespace: shop
  labels:
    app.kubernetes.io/name: web
---
apiVersion: v1
kind: Service
metadata:
  name: web
spec:
  ports:
  - name: http
    port: 80
-- app/config/local.yml
apiVersion: v1
kind: ConfigMap
metadata:
  name: local
  annotations:
    config.kubernetes.io/local-config: 'true'
-- app/addon/Krmfile
kind: Krmfile
-- app/addon/pod.yaml
apiVersion: v1
kind: Pod
metadata:
  name: probe
-- live.yaml
apiVersion: v1
kind: List
items:
- apiVersion: v1
  kind: Pod
  metadata:
    name: web-1-a
    ownerReferences:
    - {kind: ReplicaSet, name: web-1}
  status:
    conditions:
    - {type: Ready, status: 'True'}
- apiVersion: apps/v1
  kind: ReplicaSet
  metadata:
    name: web-1
";

fn cfg(args: &str) -> String {
    Output::of(Workspace::new(FILES).command().arg("cfg").args(args.split(' '))).success()
}

fn piped(input: impl AsRef<[u8]>, args: &str) -> Output {
    let workspace = Workspace::new("");
    workspace.write("input", input);
    let input = File::open(workspace.path("input")).expect("the input can be opened");
    Output::of(workspace.command().arg("cfg").args(args.split(' ')).stdin(input))
}

fn kinds(yaml: &str) -> Vec<&str> {
    yaml.lines().filter_map(|line| line.strip_prefix("kind: ")).collect()
}

#[test]
fn cat_orders_fields_and_keeps_comments() {
    let expected = "\
apiVersion: apps/v1
kind: Deployment
metadata:
  name: web
  namespace: shop
  labels:
    app.kubernetes.io/name: web
spec:
  replicas: 3
  template:
    spec:
      containers:
      - name: web
        image: nginx:1.7.9 # pinned
        resources:
          limits: {cpu: 700m, memory: 1Gi}
";
    assert_eq!(cfg("cat app").split("---\n").next(), Some(expected));
    assert!(!cfg("cat app --strip-comments").contains('#'));
    assert!(cfg("cat app --format=false").starts_with("kind: Deployment\n"));
    let commented = "# Licence\nkind: A\n# Why\napiVersion: v1\n---\n# Next\nkind: B\n";
    assert_eq!(piped(commented, "cat").success(), commented);
}

#[test]
fn cat_chooses_by_locality_and_package() {
    assert_eq!(kinds(&cfg("cat app")), ["Deployment", "Service", "Pod"]);
    assert_eq!(kinds(&cfg("cat app -R=false")), ["Deployment", "Service"]);
    assert_eq!(kinds(&cfg("cat app --include-local --exclude-non-local")), ["ConfigMap"]);
}

#[test]
fn a_wrapped_list_unwraps_to_the_same_objects() {
    let wrapped = cfg("cat app --wrap-kind ResourceList --function-config app/addon/pod.yaml");
    assert!(
        wrapped.ends_with("functionConfig:\n  apiVersion: v1\n  kind: Pod\n  metadata:\n    name: probe\n")
    );
    assert_eq!(piped(wrapped, "cat").success(), cfg("cat app --strip-comments"));
}

#[test]
fn cat_writes_to_dest() {
    let workspace = Workspace::new(FILES);
    assert_eq!(workspace.run(&["cfg", "cat", "app", "--dest", "all.yaml"]).success(), "");
    assert_eq!(workspace.read("all.yaml"), cfg("cat app"));
}

#[test]
fn count_goes_by_package_and_kind() {
    assert_eq!(cfg("count app"), "app/\nConfigMap: 1\nDeployment: 1\nService: 1\n\napp/addon/\nPod: 1\n");
    assert_eq!(piped("\u{feff}kind: A\r\n---\r\nkind: B", "count --kind=false").success(), "2\n");
}

#[test]
fn grep_takes_expressions_selectors_and_quantities() {
    let limits = "spec.template.spec.containers[name=^[vw]eb].resources.limits";
    for (query, expected) in [
        ("kind=Serv|Pod".to_owned(), &["Service", "Pod"][..]),
        ("metadata.name=web --invert-match".into(), &["ConfigMap", "Pod"]),
        (r"metadata.labels.app\.kubernetes\.io/name=web".into(), &["Deployment"]),
        ("spec.ports".into(), &["Service"]),
        ("spec.replicas>3".into(), &[]),
        ("spec.replicas>=3".into(), &["Deployment"]),
        (format!("{limits}.cpu<=0.7"), &["Deployment"]),
        (format!("{limits}.cpu<0.7"), &[]),
        (format!("{limits}.memory>1G"), &["Deployment"]),
    ] {
        assert_eq!(kinds(&cfg(&format!("grep {query} app"))), expected, "{query}");
    }
}

#[test]
fn tree_shows_files_and_fields() {
    let expected = "\
app
├── [web.yaml]  Service web
│   └── spec.ports: [{name: http, port: 80}]
├── [web.yaml]  Deployment shop/web
│   ├── spec.replicas: 3
│   └── spec.template.spec.containers
│       └── 0
│           ├── name: web
│           ├── image: nginx:1.7.9
│           └── resources: {limits: {cpu: 700m, memory: 1Gi}}
└── Pkg: addon
    └── [pod.yaml]  Pod probe
";
    assert_eq!(cfg("tree app --all"), expected);
    assert_eq!(
        piped(cfg("grep kind=Pod app"), "tree").success(),
        ".\n└── addon\n    └── [pod.yaml]  Pod probe\n"
    );
}

#[test]
fn tree_follows_owners_even_in_a_circle() {
    let expected = "\
live.yaml
└── [Resource]  ReplicaSet web-1
    └── [Resource]  Pod web-1-a
        └── status.conditions.[type=Ready].status: 'True'
";
    assert_eq!(cfg("tree live.yaml --field status.conditions[type=Ready].status"), expected);
    let own_owner = "{kind: A, metadata: {name: a, ownerReferences: [{kind: A, name: a}]}}";
    assert_eq!(piped(own_owner, "tree -").success(), ".\n└── [Resource]  A a\n");
}

#[test]
fn bad_input_is_named() {
    assert!(piped("kind: A\n---\nkind: B\nkind: C\n", "count").failure().starts_with("error: stdin:4:1: "));
    assert!(piped("", "cat absent").failure().contains("cannot read `absent`"));
    assert!(piped("", "grep a[b=c").failure().contains("a `[` is not closed"));
    assert!(piped("", "grep a>many").failure().contains("`many` is not a quantity"));
}

#[test]
#[ignore = "needs kustomize"]
fn the_documented_uses_print_what_kustomize_prints() {
    let workspace = Workspace::new(FILES);
    for args in [
        "cat app",
        "cat app/config --include-local --annotate",
        "cat app/addon --style FlowStyle",
        "cat app/addon --wrap-kind ResourceList --wrap-version v1 --function-config app/addon/pod.yaml",
        "count app",
        "count app --kind=false -R=false",
        "grep kind=Service app -R=false",
        "grep spec.replicas>2 app -R=false",
        r"grep spec.template.spec.containers[name=web].image=nginx:1\.7\.9 app -R=false",
        "tree app --all --include-local",
        "tree app --field spec.ports[name=http].port",
    ] {
        let mut kustomize = Command::new("kustomize");
        let theirs = Output::of(kustomize.current_dir(workspace.path("")).arg("cfg").args(args.split(' ')));
        assert_eq!(cfg(args), theirs.success().replace('\u{a0}', " "), "{args}");
    }
}
