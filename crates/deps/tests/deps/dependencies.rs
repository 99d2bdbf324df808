//! What a build reads, and which builds a change reaches.

use std::collections::BTreeSet;
use std::ffi::OsString;
use std::io::{self, Read};
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex};

use krustomize_build::{Engine, FileKind, FileSystem, Memory};
use krustomize_deps::{Dependencies, DependencyKind};

use crate::{Tree, tree};

/// Notes every file that is opened.
struct Watched(Memory, Arc<Mutex<BTreeSet<PathBuf>>>);

impl FileSystem for Watched {
    fn current_dir(&self) -> io::Result<PathBuf> {
        self.0.current_dir()
    }

    fn kind(&self, path: &Path) -> io::Result<FileKind> {
        self.0.kind(path)
    }

    fn canonicalize(&self, path: &Path) -> io::Result<PathBuf> {
        self.0.canonicalize(path)
    }

    fn open(&self, path: &Path) -> io::Result<Box<dyn Read + '_>> {
        self.1.lock().expect("no panic").insert(path.to_owned());
        self.0.open(path)
    }

    fn read_dir(&self, path: &Path) -> io::Result<Vec<OsString>> {
        self.0.read_dir(path)
    }
}

fn engine(tree: &Tree) -> Engine {
    Engine::new(tree.files.clone(), tree.options.clone())
}

fn listed(tree: &Tree, directory: &str) -> Vec<String> {
    let engine = engine(tree);
    let dependencies = Dependencies::of(&engine, [directory]);
    dependencies.all().iter().map(|found| format!("{:?} {}", found.kind(), found.name())).collect()
}

fn affected(tree: &Tree, roots: &[&'static str], changed: &str) -> Vec<&'static str> {
    Dependencies::of(&engine(tree), roots).affected([changed]).into_iter().map(|at| roots[at]).collect()
}

const EVERY_FIELD: &str = "
-- app/k
openapi: {path: schema.json}
Resources: [web.yaml, ../base]
components: [../component]
configurations: [config.yaml]
crds: [crd.json]
configMapGenerator: [{name: a, envs: [a.env], env: b.env, files: [key=c.txt], literals: [x=unread.txt]}]
secretGenerator: [{name: b, files: [d.txt]}]
generators: ['{apiVersion: builtin, kind: SecretGenerator, metadata: {name: c}, envs: [e.env]}']
patchesStrategicMerge: [p1.yaml, '{apiVersion: v1, kind: Pod, metadata: {name: web}}']
patches: [path: p2.yaml]
patchesJson6902: [{path: p3.yaml, target: {kind: Pod, name: web}}]
replacements: [path: r1.yaml]
transformers: [steps.yaml, ../steps]
-- app/steps.yaml
{apiVersion: builtin, kind: PatchStrategicMergeTransformer, metadata: {name: a}, paths: [p4.yaml]}
---
{apiVersion: builtin, kind: ReplacementTransformer, metadata: {name: b}, replacements: [path: r2.yaml]}
---
{apiVersion: builtin, kind: ValueAddTransformer, metadata: {name: c}, targetFilePath: targets.yaml}
-- steps/k
resources: [patch.yaml]
patches: [{target: {name: d}, patch: '[{\"op\": \"replace\", \"path\": \"/path\", \"value\": \"p5.yaml\"}]'}]
-- steps/patch.yaml
{apiVersion: builtin, kind: PatchTransformer, metadata: {name: d}, path: unread.txt}
-- base/Kustomization
resources: []
-- component/kustomization.yml
{kind: Component, resources: []}
-- app/targets.yaml
targets: [fieldPath: metadata/labels/app]
";

#[test]
fn the_files_are_those_that_a_build_opens() {
    let mut tree = tree(EVERY_FIELD);
    for name in ["web", "p1", "p2", "p4", "p5"] {
        tree.files.insert(format!("app/{name}.yaml"), "{apiVersion: v1, kind: Pod, metadata: {name: web}}");
    }
    for name in ["schema.json", "config.yaml", "crd.json", "c.txt", "d.txt", "unread.txt"] {
        tree.files.insert(format!("app/{name}"), "{}");
    }
    for name in ["a.env", "b.env", "e.env"] {
        tree.files.insert(format!("app/{name}"), "");
    }
    for name in ["r1.yaml", "r2.yaml"] {
        tree.files.insert(format!("app/{name}"), "[]");
    }
    tree.files.insert("app/p3.yaml", "- {op: add, path: /spec, value: {}}");

    let opened = Arc::default();
    let engine = Engine::new(Watched(tree.files, Arc::clone(&opened)), tree.options);
    engine.build("app").expect("the build should succeed");
    let opened = opened.lock().expect("no panic").clone();
    // By now everything is in the engine's caches.
    let dependencies = Dependencies::of(&engine, ["app"]);
    let files = dependencies.all().into_iter().filter(|found| found.kind() == DependencyKind::File);
    assert_eq!(files.filter_map(|file| Some(file.path()?.to_owned())).collect::<BTreeSet<_>>(), opened);
    assert!(dependencies.problems().is_empty());
}

#[test]
fn a_mistake_hides_nothing_else() {
    let tree = tree(
        "
-- app/k
resources: [gone.yaml, ../broken, ../app, 'https://me:hunter2@example.com/repo//dir?token=abc&ref=v1']
misspelt: true
patches: [path: patch.yaml]
-- app/patch.yaml
-- broken/k
resources: [
",
    );
    assert_eq!(
        listed(&tree, "app"),
        [
            "Kustomization app",
            "File app/kustomization.yaml",
            "Missing app/gone.yaml",
            "Kustomization broken",
            "File broken/kustomization.yaml",
            "Remote https://***@example.com/repo//dir?token=***&ref=v1",
            "File app/patch.yaml",
        ]
    );
    assert_eq!(Dependencies::of(&engine(&tree), ["app"]).problems().len(), 2);
}

const CHARTS_AND_PLUGINS: &str = "
-- app/k
helmGlobals: {chartHome: ../charts}
helmCharts:
- {name: web, valuesFile: values.yaml}
- {name: db, repo: 'https://example.com/charts/', version: 1.2.3}
generators: [secrets.yaml]
-- app/values.yaml
-- app/secrets.yaml
apiVersion: example.com/v1
kind: Decrypt
metadata:
  name: secrets
  annotations:
    config.kubernetes.io/function: 'exec: {path: ./decrypt}'
files: [secret.enc.yaml]
-- app/decrypt
-- app/secret.enc.yaml
-- charts/web/Chart.yaml
-- charts/web/templates/pod.yaml
";

#[test]
fn charts_are_read_whole_and_a_plugin_may_read_what_its_config_names() {
    let tree = tree(CHARTS_AND_PLUGINS);
    assert_eq!(
        listed(&tree, "app")[2..],
        [
            "Directory charts/web",
            "File charts/web/Chart.yaml",
            "File charts/web/templates/pod.yaml",
            "File app/values.yaml",
            "Remote https://example.com/charts/db:1.2.3",
            "File app/secrets.yaml",
            "File app/decrypt",
            "File app/secret.enc.yaml",
        ]
    );
    assert_eq!(affected(&tree, &["app"], "charts/web/templates/deleted.yaml"), ["app"]);
    assert_eq!(affected(&tree, &["app"], "charts/db-1.2.3/db/Chart.yaml"), ["app"]);
    assert_eq!(affected(&tree, &["app"], "charts/other/Chart.yaml"), [""; 0]);
}

#[test]
fn a_change_reaches_the_kustomizations_above_it() {
    let mut tree = tree(
        "
-- base/k
resources: [pod.yaml, deleted.yaml]
-- base/pod.yaml
-- base/README.md
-- a/k
resources: [../base]
-- b/k
resources: [../a, ../deleted]
-- c/k
resources: []
-- crds/widget.yaml
",
    );
    tree.options.crds.push("crds".into());
    let reach = |changed| affected(&tree, &["a", "b", "c"], changed);
    assert_eq!(reach("base/pod.yaml"), ["a", "b"]);
    assert_eq!(reach("base/deleted.yaml"), ["a", "b"]);
    assert_eq!(reach("base"), ["a", "b"]);
    assert_eq!(reach("deleted/kustomization.yaml"), ["b"]);
    assert_eq!(reach("c/kustomization.yml"), ["c"]);
    assert_eq!(reach("crds/new.yaml"), ["a", "b", "c"]);
    assert_eq!(reach("base/README.md"), [""; 0]);
}

#[test]
fn an_amendment_reads_its_values_and_its_version_of_the_chart() {
    let tree = tree(
        "
-- base/k
helmCharts: [{name: redis, releaseName: cache, repo: 'https://charts.test', version: v1}]
-- base/charts/redis-v2/redis/Chart.yaml
-- dev/k
resources: [../base]
-- prod/k
resources: [../base]
helmCharts: [{releaseName: cache, version: v2, valuesFile: cache.yaml}]
-- prod/cache.yaml",
    );
    for file in ["prod/cache.yaml", "base/charts/redis-v2/redis/Chart.yaml"] {
        assert_eq!(affected(&tree, &["dev", "prod"], file), ["prod"]);
    }
}

#[test]
fn a_pattern_sees_files_that_appear_or_go() {
    let tree = tree(
        "
-- app/k
resources: ['*.yaml', '../bases/*']
-- app/new.yaml
-- app/notes.txt
-- bases/a/k
resources: []
-- other/k
resources: []",
    );
    assert!(listed(&tree, "app").contains(&"File app/new.yaml".to_owned()));
    for file in
        ["app/new.yaml", "app/gone.yaml", "bases/a/kustomization.yaml", "bases/gone/kustomization.yaml"]
    {
        assert_eq!(affected(&tree, &["app", "other"], file), ["app"], "{file}");
    }
    for file in ["app/notes.txt", "app/gone.txt", "app/.gone.yaml", "app/sub/gone.yaml"] {
        assert_eq!(affected(&tree, &["app", "other"], file), [""; 0], "{file}");
    }
}
