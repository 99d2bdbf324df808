//! `krustomize explain`.

use crate::support::Workspace;
use crate::transcript::{replay, replay_in, replay_page};

const SHOP: &str = r#"
-- base/kustomization.yaml
resources: [web.yaml, old.yaml, local.yaml]
namePrefix: shop-
secretGenerator:
- name: db
  envs: [db.env]
vars:
- name: HOST
  objref: {apiVersion: v1, kind: Service, name: old}
-- base/db.env
USER=admin
PASSWORD=hunter2
-- base/local.yaml
apiVersion: v1
kind: Secret
metadata:
  name: settings
  annotations:
    config.kubernetes.io/local-config: "true"
stringData:
  token: swordfish
-- base/old.yaml
apiVersion: v1
kind: Service
metadata:
  name: old
---
apiVersion: v1
kind: ServiceAccount
metadata:
  name: gone
-- base/web.yaml
apiVersion: apps/v1
kind: Deployment
metadata:
  name: web
  labels:
    app.kubernetes.io/name: web
spec:
  replicas: 1
  paused: true
  template:
    spec:
      containers:
      - name: proxy
        image: envoy
      - name: app
        image: web
        args:
        - --debug
        - --host=$(HOST)
        - --trace
        env:
        - name: TOKEN
          value: none
        envFrom:
        - secretRef:
            name: db
-- prod/kustomization.yaml
resources: [../base]
patchesStrategicMerge:
- one.yaml
- two.yaml
patches:
- target: {kind: Deployment}
  patch: |
    - op: remove
      path: /spec/template/spec/containers/0/args/0
    - op: remove
      path: /spec/template/spec/containers/0/args/1
    - op: copy
      from: /spec/replicas
      path: /spec/minReadySeconds
    - op: add
      path: /spec/strategy
      value:
        type: Recreate
replicas:
- name: web
  count: 3
images:
- name: web
  newName: example.com/web
- name: example.com/web
  newTag: v2
replacements:
- source: {kind: Secret, name: settings, fieldPath: stringData.token}
  targets:
  - select: {kind: Deployment}
    fieldPaths:
    - spec.template.spec.containers.[name=app].env.[name=TOKEN].value
-- prod/one.yaml
apiVersion: apps/v1
kind: Deployment
metadata:
  name: web
spec:
  replicas: 2
  paused: null
  template:
    spec:
      containers:
      - name: proxy
        $patch: delete
-- prod/two.yaml
apiVersion: apps/v1
kind: Deployment
metadata:
  name: web
spec:
  replicas: 3
  template:
    spec:
      containers:
      - name: app
        tty: true
---
apiVersion: v1
kind: ServiceAccount
metadata:
  name: gone
$patch: delete
"#;

const ODD: &str = r#"
-- kustomization.yaml
resources: [a/directory/with/a/long/path/to/it/account.yaml]
-- a/directory/with/a/long/path/to/it/account.yaml
apiVersion: v1
kind: ServiceAccount
metadata:
  name: "red\e[31m\nforged"
  annotations:
    note: |
      one

      two
"#;

#[test]
fn the_manual_shows_real_output() {
    replay_page("docs/explain.md");
}

#[test]
fn the_objects_are_listed_by_source_with_the_deleted_ones() {
    replay_in(
        SHOP,
        r#"
$ krustomize explain prod
base/kustomization.yaml
    4  Secret/shop-db-tc4gc7cmm6  generator, namePrefix, hash

base/local.yaml
    1  Secret/shop-settings  deleted by local-config  base/local.yaml:6

base/old.yaml
    1  Service/shop-old          namePrefix
    6  ServiceAccount/shop-gone  deleted by patch  prod/two.yaml:17

base/web.yaml
    1  Deployment/shop-web  namePrefix, patch, images, replacement, reference, var
"#,
    );
}

#[test]
fn an_object_has_an_origin_for_each_line_and_each_deletion() {
    replay_in(
        SHOP,
        r#"
$ krustomize explain prod deployment/web
Deployment/shop-web  (was web)

base/web.yaml:1             resource    │ apiVersion: apps/v1
base/web.yaml:2             resource    │ kind: Deployment
base/web.yaml:3             resource    │ metadata:
base/web.yaml:5             resource    │   labels:
base/web.yaml:6             resource    │     app.kubernetes.io/name: web
base/kustomization.yaml:2   namePrefix  │   name: shop-web
base/web.yaml:7             resource    │ spec:
prod/kustomization.yaml:12  patch       │   minReadySeconds: 3
prod/kustomization.yaml:21  replicas    │   replicas: 3
prod/kustomization.yaml:16  patch       │   strategy:
prod/kustomization.yaml:18  patch       │     type: Recreate
base/web.yaml:10            resource    │   template:
base/web.yaml:11            resource    │     spec:
base/web.yaml:12            resource    │       containers:
base/web.yaml:17            resource    │       - args:
base/kustomization.yaml:7   var         │         - --host=shop-old
base/web.yaml:21            resource    │         env:
base/web.yaml:22            resource    │         - name: TOKEN
prod/kustomization.yaml:32  replacement │           value: <secret>
base/web.yaml:24            resource    │         envFrom:
base/web.yaml:25            resource    │         - secretRef:
base/kustomization.yaml:2   reference   │             name: shop-db-tc4gc7cmm6
prod/kustomization.yaml:26  images      │         image: example.com/web:v2
base/web.yaml:15            resource    │         name: app
prod/two.yaml:11            patch       │         tty: true

deleted spec.paused
  patch  prod/one.yaml:7
deleted spec.template.spec.containers[name=proxy]
  patch  prod/one.yaml:12
deleted spec.template.spec.containers[name=app].args[=--debug]
  patch  prod/kustomization.yaml:8
deleted spec.template.spec.containers[name=app].args[=--trace]
  patch  prod/kustomization.yaml:10
"#,
    );
}

#[test]
fn a_field_has_every_value_that_it_had() {
    replay_in(
        SHOP,
        r#"
$ krustomize explain prod Deployment/shop-web spec.replicas
Deployment/shop-web  (was web)
spec.replicas
  resource  base/web.yaml:8
            1
  patch     prod/one.yaml:6
            2
  patch     prod/two.yaml:6
            3
  replicas  prod/kustomization.yaml:21
            3
$ krustomize explain prod web 'containers[*].image'
Deployment/shop-web  (was web)
spec.template.spec.containers[name=app].image
  resource  base/web.yaml:16
            web
  images    prod/kustomization.yaml:24
            example.com/web
  images    prod/kustomization.yaml:26
            example.com/web:v2
spec.template.spec.containers[name=proxy].image
  resource  base/web.yaml:14
            envoy
  patch     prod/one.yaml:12
            deleted
$ krustomize explain prod web 'args[0]'
Deployment/shop-web  (was web)
spec.template.spec.containers[name=app].args[0]
  resource  base/web.yaml:19
            --host=$(HOST)
  var       base/kustomization.yaml:7  $(HOST) from Service/old metadata.name
            --host=shop-old
$ krustomize explain prod Secret/db metadata.name
Secret/shop-db-tc4gc7cmm6  (was db, shop-db)
metadata.name
  generator   base/kustomization.yaml:4
              db
  namePrefix  base/kustomization.yaml:2
              shop-db
  hash        base/kustomization.yaml:4
              shop-db-tc4gc7cmm6
"#,
    );
}

#[test]
fn a_deleted_object_is_still_explained() {
    replay_in(
        SHOP,
        r#"
$ krustomize explain prod ServiceAccount/gone name
ServiceAccount/shop-gone  (was gone)
deleted by patch  prod/two.yaml:17
metadata.name
  resource    base/old.yaml:9
              gone
  namePrefix  base/kustomization.yaml:2
              shop-gone
  patch       prod/two.yaml:17
              deleted
"#,
    );
}

#[test]
fn secret_values_are_masked_unless_asked_for() {
    replay_in(
        SHOP,
        r#"
$ krustomize explain prod Secret/db data
Secret/shop-db-tc4gc7cmm6  (was db, shop-db)
data
  generator  base/kustomization.yaml:4
             PASSWORD: <secret>
             USER: <secret>
$ krustomize explain prod web env
Deployment/shop-web  (was web)
spec.template.spec.containers[name=app].env
  resource     base/web.yaml:21
               - name: TOKEN
                 value: none
  replacement  prod/kustomization.yaml:32  from Secret/shop-settings stringData.token
               [name=TOKEN].value: <secret>
$ krustomize explain prod web env --show-secrets
Deployment/shop-web  (was web)
spec.template.spec.containers[name=app].env
  resource     base/web.yaml:21
               - name: TOKEN
                 value: none
  replacement  prod/kustomization.yaml:32  from Secret/shop-settings stringData.token
               [name=TOKEN].value: swordfish
"#,
    );
}

#[test]
fn what_is_unknown_gets_the_nearest_names() {
    replay_in(
        SHOP,
        r#"
$ krustomize explain prod Deployment/wbe
error: no object is or was called `Deployment/wbe`
 |
 = help: did you mean `Deployment/shop-web`?
[1]
$ krustomize explain Deployment/web
error: `Deployment/web` does not exist
 |
 = help: the directory comes before the object, as in `explain . Deployment/web`
[1]
$ krustomize explain prod Service/web
error: no object is or was called `Service/web`
 |
 = help: did you mean `Deployment/shop-web`?
[1]
$ krustomize explain prod Secret/nothing
error: no object is or was called `Secret/nothing`
 |
 = help: the build has `Secret/shop-db-tc4gc7cmm6`, `Secret/shop-settings`
[1]
$ krustomize explain prod web spec.replcas
error: Deployment/shop-web has never had a field `spec.replcas`
 |
 = help: did you mean `spec.replicas`?
[1]
$ krustomize explain prod web 'containers[name=ap].image'
error: Deployment/shop-web has never had a field `containers[name=ap].image`
 |
 = help: did you mean `spec.template.spec.containers[name=app].image`?
[1]
$ krustomize explain prod web imgae
error: Deployment/shop-web has never had a field `imgae`
 |
 = help: did you mean `image`?
[1]
$ krustomize explain prod web spec.volumes
error: Deployment/shop-web has never had a field `spec.volumes`
 |
 = help: `spec` has `minReadySeconds`, `paused`, `replicas`, `strategy`, `template`
[1]
$ krustomize explain prod web 'args[7]'
error: Deployment/shop-web has never had a field `args[7]`
 |
 = help: `spec.template.spec.containers[name=app].args` has `0`, `=--debug`, `=--trace`
[1]
$ krustomize explain prod web 'containers[name'
error: Deployment/shop-web has never had a field `containers[name`
 |
 = help: a `[` is not closed
[1]
"#,
    );
}

#[test]
fn long_paths_are_cut_short_and_names_stay_text() {
    replay_in(
        ODD,
        r#"
$ krustomize explain . ServiceAccount
ServiceAccount/red\u{1b}[31m\nforged

…/it/account.yaml:1  resource │ apiVersion: v1
…/it/account.yaml:2  resource │ kind: ServiceAccount
…/it/account.yaml:3  resource │ metadata:
…/it/account.yaml:5  resource │   annotations:
…/it/account.yaml:6  resource │     note: |
                              │       one
                              │
                              │       two
…/it/account.yaml:4  resource │   name: "red\e[31m\nforged"

…/it/account.yaml  a/directory/with/a/long/path/to/it/account.yaml
"#,
    );
}

#[test]
fn json_has_the_lines_and_deletions_and_no_secret() {
    let workspace = Workspace::new(SHOP);
    let json = |object| workspace.run(&["explain", "prod", object, "--format", "json"]).success();
    let report: serde_json::Value = serde_json::from_str(&json("web")).expect("JSON");
    let object = &report["objects"][0];
    assert_eq!(object["earlierNames"][0]["name"], "web");
    assert_eq!(object["lines"][8]["text"], "  replicas: 3");
    assert_eq!(object["lines"][8]["step"], "replicas");
    assert_eq!(object["deletions"][0]["path"], "spec.paused");
    assert_eq!(object["deletions"][0]["place"]["line"], 7);
    let all = json("web") + &json("Secret");
    assert!(all.contains("PASSWORD") && !all.contains("swordfish") && !all.contains("aHVudGVyMg"), "{all}");
}

#[test]
#[ignore = "needs helm"]
fn a_value_from_a_chart_names_its_template() {
    let tree = "
-- kustomization.yaml
helmCharts:
- {name: web, releaseName: web}
replicas: [{name: web, count: 3}]
-- charts/web/Chart.yaml
{apiVersion: v2, name: web, version: 1.0.0}
-- charts/web/values.yaml
replicas: 2
-- charts/web/templates/deployment.yaml
apiVersion: apps/v1
kind: Deployment
metadata: {name: web}
spec:
  replicas: {{ .Values.replicas }}
";
    replay_in(
        tree,
        "
$ krustomize explain . Deployment/web replicas --enable-helm
Deployment/web  from web/templates/deployment.yaml
spec.replicas
  helm      kustomization.yaml:2  from web/templates/deployment.yaml
            2
  replicas  kustomization.yaml:3
            3
",
    );
}

#[cfg(unix)]
#[test]
fn a_plugin_owns_only_what_it_made_or_changed() {
    use std::os::unix::fs::PermissionsExt;

    let workspace = Workspace::new(
        "
-- kustomization.yaml
resources: [config.yaml]
generators: [make.yaml]
transformers: [edit.yaml]
-- config.yaml
{apiVersion: v1, kind: ConfigMap, metadata: {name: given}, data: {kept: same, level: info}}
-- make.yaml
{apiVersion: example.com/v1, kind: Make, metadata: {name: make, annotations: {
  config.kubernetes.io/function: 'exec: {path: ./make}'}}}
-- edit.yaml
{apiVersion: example.com/v1, kind: Edit, metadata: {name: edit, annotations: {
  config.kubernetes.io/function: 'exec: {path: ./edit}'}}}
-- make
#!/bin/sh
cat >/dev/null
echo '{apiVersion: v1, kind: ConfigMap, metadata: {name: made}, data: {level: warn}}'
-- edit
#!/bin/sh
sed 's/level: info/level: debug/'
",
    );
    for program in ["make", "edit"] {
        std::fs::set_permissions(workspace.path(program), PermissionsExt::from_mode(0o755))
            .expect("it exists");
    }
    replay(
        &workspace.path(""),
        "
$ krustomize explain . ConfigMap data --enable-alpha-plugins --enable-exec
ConfigMap/given
data
  resource  config.yaml:1
            kept: same
            level: info
  plugin    edit.yaml:1
            level: debug

ConfigMap/made
data
  plugin  make.yaml:1
          level: warn
",
    );
}
