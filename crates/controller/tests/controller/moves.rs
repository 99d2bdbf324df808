//! Objects that pass from one Kustomization to another keep their UIDs.

use std::collections::BTreeMap;
use std::time::Duration;

use serde_json::{Value, json};

use crate::support::{Site, condition, config_maps, eventually, items, text};

/// A repository whose `root` Kustomization makes one for each application.
#[derive(Clone, Debug, Default)]
struct Repository {
    apps: Vec<App>,
}

#[derive(Clone, Debug)]
struct App {
    name: String,
    /// The name and the value of each ConfigMap.
    objects: BTreeMap<String, usize>,
    /// A file to put in the place of a good one.
    fault: Option<(&'static str, &'static str)>,
    spec: Value,
}

const FAULTS: [(&str, &str); 5] = [
    ("kustomization.yaml", "resource: [all.yaml]"),
    ("kustomization.yaml", ""),
    ("kustomization.yaml", "resources: [all.yaml, absent.yaml]"),
    ("more.yaml", "kind: ["),
    ("more.yaml", "{apiVersion: v1, kind: ConfigMap, metadata: {name: Not_A_Name}}"),
];

impl Repository {
    fn add(&mut self, name: &str, objects: impl IntoIterator<Item = usize>) {
        let objects = objects.into_iter().map(|number| (object(number), 0)).collect();
        self.apps.push(App { name: name.into(), objects, fault: None, spec: json!({}) });
    }

    fn pass(&mut self, name: &str, from: usize, to: usize) {
        let value = self.apps[from].objects.remove(name).expect("it is there");
        self.apps[to].objects.insert(name.into(), value);
    }

    fn push(&self, site: &Site, revision: &str) {
        let (mut files, mut children) = (BTreeMap::new(), Vec::new());
        for App { name, objects, fault, spec } in &self.apps {
            let mut spec = spec.clone();
            for (field, value) in [("path", json!(name)), ("interval", json!("1h")), ("prune", json!(true))] {
                spec[field] = value;
            }
            spec["targetNamespace"] = site.namespace.as_str().into();
            spec["sourceRef"] = json!({"kind": "GitRepository", "name": "repo"});
            let child = json!({"apiVersion": "kustomize.toolkit.fluxcd.io/v1", "kind": "Kustomization", "metadata": {"name": name}, "spec": spec});
            children.push(child.to_string());
            let all: Vec<String> =
                objects.iter().map(|(name, value)| config_maps([name], &value.to_string())).collect();
            let good = [
                ("kustomization.yaml", "resources: [all.yaml, more.yaml]"),
                ("all.yaml", &all.join("\n---\n")),
            ];
            let own = config_maps([format!("own-{name}")], "0");
            for (file, text) in good.into_iter().chain([("more.yaml", own.as_str())]).chain(*fault) {
                files.insert(format!("{name}/{file}"), text.to_owned());
            }
        }
        files.insert("root/children.yaml".into(), children.join("\n---\n"));
        site.push_files(revision, &Vec::from_iter(files));
        site.kustomization("root", json!({"path": "root"}));
    }

    /// Each ConfigMap with its value and its owner.
    fn expected(&self) -> BTreeMap<String, (String, String)> {
        let of = |app: &App| {
            let all = app.objects.clone().into_iter().chain([(format!("own-{}", app.name), 0)]);
            all.map(|(name, value)| (name, (value.to_string(), app.name.clone()))).collect::<Vec<_>>()
        };
        self.apps.iter().flat_map(of).collect()
    }

    /// Waits until the cluster has exactly its objects, and each inventory exactly its own.
    #[track_caller]
    fn settle(&self, site: &Site, revision: &str) {
        let state = |it: &Value| {
            let owner = &it["metadata"]["labels"]["kustomize.toolkit.fluxcd.io/name"];
            (text(&it["data"]["value"]).to_owned(), text(owner).to_owned())
        };
        eventually(|| each_object(site, state), |found| *found == self.expected());
        eventually(|| site.names("Kustomization"), |names| names.len() == self.apps.len() + 1);
        for app in &self.apps {
            site.ready(&app.name, revision);
            eventually(|| site.inventory(&app.name), |ids| ids.len() == app.objects.len() + 1);
        }
    }
}

fn object(number: usize) -> String {
    format!("object-{number:03}")
}

fn each_object<T>(site: &Site, read: impl Fn(&Value) -> T) -> BTreeMap<String, T> {
    let list = site.get("ConfigMap", "");
    items(&list["items"]).iter().map(|it| (text(&it["metadata"]["name"]).to_owned(), read(it))).collect()
}

fn uids(site: &Site) -> BTreeMap<String, Value> {
    let mut uids = each_object(site, |it| it["metadata"]["uid"].clone());
    uids.retain(|name, _| name.starts_with("object"));
    uids
}

#[test]
#[ignore = "needs kube-apiserver and etcd"]
fn a_move_waits_for_whoever_gets_the_object() {
    let site = Site::new();
    let _controller = site.controller("");
    let mut repository = Repository::default();
    repository.add("first", 0..20);
    repository.add("second", 20..40);
    repository.apps[1].spec = json!({"dependsOn": [{"name": "first"}]});
    repository.push(&site, "one");
    repository.settle(&site, "one");
    let before = uids(&site);

    // Both ways at once, though one cannot run until the other is Ready; and to one that is not there yet.
    repository.add("third", []);
    for number in 0..10 {
        repository.pass(&object(number), 0, 1);
    }
    for number in 20..30 {
        repository.pass(&object(number), 1, 0);
    }
    for number in 10..15 {
        repository.pass(&object(number), 0, 2);
    }
    repository.push(&site, "moved");
    repository.settle(&site, "moved");

    repository.apps[2].name = "renamed".into();
    repository.push(&site, "renamed");
    repository.settle(&site, "renamed");

    // A broken one may get it too. What no file defines any longer does not have to wait.
    repository.apps[2].fault = Some(FAULTS[3]);
    repository.pass(&object(15), 0, 2);
    repository.apps[0].objects.remove(&object(16));
    repository.push(&site, "broken");
    let warning = "ConfigMap/NS/object-015 is not deleted yet, since Kustomization/NS/renamed may take over";
    eventually(|| site.told("first", warning), |count| *count == 1);
    assert!(site.get("ConfigMap", &object(16)).is_null());
    assert_eq!(condition(&site.ready("first", "broken"), "Ready")["status"], "True");
    repository.apps[2].fault = None;
    repository.push(&site, "mended");
    repository.settle(&site, "mended");

    let mut kept = before;
    kept.remove(&object(16));
    assert_eq!(uids(&site), kept);
}

#[test]
#[ignore = "needs kube-apiserver and etcd"]
fn a_move_waits_for_another_source_of_the_same_repository() {
    let site = Site::new();
    let _controller = site.controller("");
    let files = |first: &[&str], second: &[&str]| {
        [
            ("first/all.yaml".into(), config_maps(first, "1")),
            ("second/all.yaml".into(), config_maps(second, "1")),
        ]
    };
    for name in ["first", "second"] {
        site.tenant(name, "one", &files(&["a", "moved"], &["b"]), json!({"path": name}));
        site.ready(name, "one");
    }
    let uid = site.get("ConfigMap", "moved")["metadata"]["uid"].take();

    site.tenant("first", "two", &files(&["a"], &["b", "moved"]), json!({"path": "first"}));
    eventually(|| site.told("first", "ConfigMap/NS/moved is not deleted yet"), |count| *count == 1);
    site.tenant("second", "two", &files(&["a"], &["b", "moved"]), json!({"path": "second"}));
    eventually(|| site.inventory("first"), |ids| ids.len() == 1);
    assert_eq!(site.get("ConfigMap", "moved")["metadata"]["uid"], uid);
}

#[test]
#[ignore = "needs kube-apiserver and etcd"]
fn an_object_that_its_new_owner_never_touches_outlives_a_rename() {
    let site = Site::new();
    let _controller = site.controller("");
    let once = config_maps(["once"], "1")
        .replace("}, data", ", annotations: {kustomize.toolkit.fluxcd.io/ssa: IfNotPresent}}, data");
    site.push("one", &once);
    site.kustomization("old", json!({}));
    site.ready("old", "one");
    let uid = site.get("ConfigMap", "once")["metadata"]["uid"].take();
    site.kustomization("new", json!({}));
    site.delete("Kustomization", "old");
    site.until("Kustomization", "old", Value::is_null);
    assert_eq!(site.get("ConfigMap", "once")["metadata"]["uid"], uid);
}

#[test]
#[ignore = "needs kube-apiserver and etcd"]
fn two_hundred_random_commits_with_kills_lose_nothing() {
    let seed = std::env::var("SEED").ok().and_then(|seed| seed.parse().ok()).unwrap_or(1);
    let mut random = fastrand::Rng::with_seed(seed);
    let site = Site::new();
    let mut controller = site.controller("");
    let mut repository = Repository::default();
    for app in 0..4 {
        repository.add(&format!("app-00{app}"), app * 10..app * 10 + 10);
    }
    repository.push(&site, "start");
    repository.settle(&site, "start");
    let mut kept = uids(&site);

    for commit in 100..300 {
        let [from, to] = [(); 2].map(|()| random.usize(..repository.apps.len()));
        let name = random.choice(repository.apps[from].objects.keys()).cloned();
        match (random.usize(..12), name) {
            (0 | 1, _) | (_, None) => drop(repository.apps[from].objects.insert(object(commit), commit)),
            (2, Some(name)) => drop(repository.apps[from].objects.insert(name, commit)),
            (3, Some(name)) => drop((repository.apps[from].objects.remove(&name), kept.remove(&name))),
            (4, _) => repository.apps[from].name = format!("app-{commit}"),
            (5, _) => repository.apps[from].fault = random.choice(FAULTS),
            (6 | 7, _) => repository.apps[from].fault = None,
            (_, Some(name)) => repository.pass(&name, from, to),
        }
        repository.push(&site, &format!("commit-{commit}"));
        // Some commits are seen by every Kustomization, some by a few, and some by none.
        std::thread::sleep(Duration::from_millis(random.choice([0, 50, 200, 600]).unwrap_or_default()));
        if random.usize(..10) == 0 {
            drop(controller);
            controller = site.controller("");
        }
        // An object that was added since must keep its UID too.
        let is_wanted = |name: &String| repository.apps.iter().any(|app| app.objects.contains_key(name));
        for (name, uid) in uids(&site).into_iter().filter(|(name, _)| is_wanted(name)) {
            assert_eq!(*kept.entry(name.clone()).or_insert(uid.clone()), uid, "{name} at commit {commit}");
        }
    }
    for app in &mut repository.apps {
        app.fault = None;
    }
    repository.push(&site, "end");
    repository.settle(&site, "end");
    let now = uids(&site);
    assert!(
        kept.len() > 30 && kept.iter().all(|(name, uid)| now.get(name) == Some(uid)),
        "{kept:?}\n{now:?}"
    );
}
