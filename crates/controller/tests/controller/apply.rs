//! Building and applying.

use serde_json::{Value, json};

use crate::support::{Site, condition, config_maps, crd, deployment, items};

const MARK: &str = "kustomize.toolkit.fluxcd.io";

fn marked(name: &str, mark: &str, value: &str) -> String {
    config_maps([name], value).replace("}, data", &format!(", annotations: {{{MARK}/{mark}}}}}, data"))
}

#[test]
#[ignore = "needs kube-apiserver and etcd"]
fn a_patch_with_two_deletes_becomes_ready() {
    let site = Site::new();
    let _controller = site.controller("");
    let delete =
        |name| format!("{{$patch: delete, apiVersion: v1, kind: ConfigMap, metadata: {{name: {name}}}}}");
    site.push_files(
        "one",
        &[
            ("kustomization.yaml", "resources: [all.yaml]\npatches: [{path: drop.yaml}]".to_owned()),
            ("all.yaml", config_maps(["a", "b", "c"], "1")),
            ("drop.yaml", format!("{}\n---\n{}", delete("a"), delete("b"))),
        ],
    );
    site.kustomization("app", json!({}));
    site.ready("app", "one");
    assert_eq!(site.names("ConfigMap"), ["c"]);
    let metadata = &site.get("ConfigMap", "c")["metadata"];
    assert_eq!(
        metadata["labels"],
        json!({format!("{MARK}/name"): "app", format!("{MARK}/namespace"): site.namespace})
    );
    assert_eq!(metadata["managedFields"][0]["manager"], "kustomize-controller");
}

#[test]
#[ignore = "needs kube-apiserver and etcd"]
fn a_patch_of_the_spec_reaches_into_a_file_that_a_pattern_has_found() {
    let site = Site::new();
    let _controller = site.controller("");
    let kustomization =
        "generatorOptions: {disableNameSuffixHash: true}\nconfigMapGenerator: [{name: a, files: ['*.ini']}]";
    site.push_files(
        "one",
        &[("kustomization.yaml", kustomization), ("app.ini", "[log]\nlevel = info ; ours\n")],
    );
    let patch = "- {op: replace, path: /data/app.ini/log/level, value: warn}";
    site.kustomization(
        "app",
        json!({"targetNamespace": site.namespace, "patches": [{"target": {"name": "a"}, "patch": patch}]}),
    );
    site.ready("app", "one");
    assert_eq!(site.get("ConfigMap", "a")["data"]["app.ini"], "[log]\nlevel = warn ; ours\n");
}

#[test]
#[ignore = "needs kube-apiserver and etcd"]
fn drift_is_reverted_at_the_interval() {
    let site = Site::new();
    let _controller = site.controller("");
    site.push("one", &config_maps(["changed", "deleted"], "1"));
    site.kustomization("app", json!({"interval": "1s"}));
    site.ready("app", "one");
    site.edit_as("operator", "ConfigMap", "changed", json!({"data": {"theirs": "stays"}}));
    site.edit_as("kubectl-edit", "ConfigMap", "changed", json!({"data": {"value": "2", "added": "goes"}}));
    site.delete("ConfigMap", "deleted");
    site.until("ConfigMap", "changed", |it| it["data"] == json!({"value": "1", "theirs": "stays"}));
    site.until("ConfigMap", "deleted", |it| it["data"]["value"] == "1");
}

#[test]
#[ignore = "needs kube-apiserver and etcd"]
fn what_kubectl_applied_is_taken_over_unless_it_is_to_be_merged() {
    let site = Site::new();
    for name in ["merged", "taken"] {
        site.put("ConfigMap", name, json!({}));
        let last_applied = json!({"annotations": {"kubectl.kubernetes.io/last-applied-configuration": "{}"}});
        site.edit_as(
            "kubectl-client-side-apply",
            "ConfigMap",
            name,
            json!({"metadata": last_applied, "data": {"old": "1"}}),
        );
    }
    let _controller = site.controller("");
    site.push("one", &[config_maps(["taken"], "1"), marked("merged", "ssa: merge", "1")].join("\n---\n"));
    site.kustomization("app", json!({}));
    site.ready("app", "one");
    let taken = site.get("ConfigMap", "taken");
    assert_eq!((&taken["data"], &taken["metadata"]["annotations"]), (&json!({"value": "1"}), &Value::Null));
    assert_eq!(site.get("ConfigMap", "merged")["data"], json!({"old": "1", "value": "1"}));
}

#[test]
#[ignore = "needs kube-apiserver and etcd"]
fn annotations_spare_objects() {
    let site = Site::new();
    let _controller = site.controller("");
    let manifests = |value| {
        let marks =
            [("off", "reconcile: Disabled"), ("ignored", "ssa: ignore"), ("once", "ssa: IfNotPresent")];
        let mut all = marks.map(|(name, mark)| marked(&format!("is-{name}"), mark, value)).to_vec();
        all.push(config_maps(["paused"], value));
        all.join("\n---\n")
    };
    site.push("one", &manifests("1"));
    site.kustomization("app", json!({}));
    site.ready("app", "one");
    site.edit(
        "ConfigMap",
        "paused",
        json!({"metadata": {"labels": {format!("{MARK}/reconcile"): "disabled"}}}),
    );
    site.push("two", &manifests("2"));
    site.ready("app", "two");
    assert_eq!(site.names("ConfigMap"), ["is-once", "paused"]);
    assert!(["is-once", "paused"].iter().all(|name| site.get("ConfigMap", name)["data"]["value"] == "1"));
    assert_eq!(site.inventory("app").len(), 4);
}

#[test]
#[ignore = "needs kube-apiserver and etcd"]
fn definitions_come_before_what_needs_them() {
    let site = Site::new();
    let _controller = site.controller("");
    let inner = format!("{}-inner", site.namespace);
    site.push(
        "one",
        &format!(
            "{{apiVersion: example.com/v1, kind: Gadget, metadata: {{name: a, namespace: {inner}}}}}\n---\n\
         {{apiVersion: v1, kind: Namespace, metadata: {{name: {inner}}}}}\n---\n{}",
            crd("example.com", "Gadget", "Namespaced")
        ),
    );
    site.kustomization("app", json!({"targetNamespace": null}));
    site.ready("app", "one");
    let lines = "CustomResourceDefinition/gadgets.example.com created\nNamespace/NS-inner created\nGadget/NS-inner/a created";
    assert_eq!(site.events("app")[0], format!("Normal Progressing: {lines}"));
}

#[test]
#[ignore = "needs kube-apiserver and etcd"]
fn one_invalid_object_stops_its_whole_stage() {
    let site = Site::new();
    let _controller = site.controller("");
    site.push(
        "one",
        &[config_maps(["valid"], "1"), deployment("web", "web").replace("replicas: 1", "replicas: -1")]
            .join("\n---\n"),
    );
    site.kustomization("app", json!({}));
    let message = site.failed("app", "ReconciliationFailed", "spec.replicas: Invalid value: -1");
    assert!(message.starts_with(&format!("Deployment/{}/web dry-run failed: ", site.namespace)), "{message}");
    assert_eq!((site.names("ConfigMap"), site.inventory("app")), (vec![], vec![]));

    site.kustomization("app", json!({"targetNamespace": null}));
    site.failed("app", "ReconciliationFailed", "ConfigMap/valid dry-run failed: it has no namespace");
}

#[test]
#[ignore = "needs kube-apiserver and etcd"]
fn ignored_paths_keep_their_live_values_through_an_update() {
    let site = Site::new();
    let _controller = site.controller("");
    let manifests = |image| {
        [deployment("scaled", "a"), deployment("fixed", "b")].join("---\n").replace("example.com/app", image)
    };
    site.push("one", &manifests("example.com/one"));
    let rule = json!({"paths": ["/spec/replicas", "/spec/paused"], "target": {"kind": "Deployment", "name": "sca.*"}});
    site.kustomization("app", json!({"ignore": [rule]}));
    site.ready("app", "one");
    for name in ["scaled", "fixed"] {
        site.edit_as("kubectl-edit", "Deployment", name, json!({"spec": {"replicas": 5, "paused": true}}));
    }
    site.reconcile("app");
    assert_eq!(site.told("app", "Deployment/NS/scaled configured"), 0);
    site.push("two", &manifests("example.com/two"));
    site.ready("app", "two");
    let state = |name| {
        let spec = &site.get("Deployment", name)["spec"];
        json!([spec["replicas"], spec["paused"], spec["template"]["spec"]["containers"][0]["image"]])
    };
    assert_eq!(
        [state("scaled"), state("fixed")],
        [json!([5, true, "example.com/two"]), json!([1, null, "example.com/two"])]
    );
}

#[test]
#[ignore = "needs kube-apiserver and etcd"]
fn force_recreates_only_for_an_immutable_field() {
    let site = Site::new();
    let _controller = site.controller("");
    let uid = || site.get("Deployment", "web")["metadata"]["uid"].clone();
    site.push("one", &deployment("web", "one"));
    site.kustomization("app", json!({}));
    site.ready("app", "one");
    let first = uid();

    site.push("two", &deployment("web", "two"));
    site.failed("app", "ReconciliationFailed", "field is immutable");
    // The second has an immutable change too, and the third only speaks of one.
    for (at, (app, policy)) in [("one", "Often"), ("two", "Rarely"), ("one", "immutable")].iter().enumerate()
    {
        site.push(
            &format!("bad-{at}"),
            &deployment("web", app).replace("name: app", &format!("name: app, imagePullPolicy: {policy}")),
        );
        site.kustomization("app", json!({"force": true}));
        site.failed("app", "ReconciliationFailed", &format!("Unsupported value: \"{policy}\""));
        assert_eq!(uid(), first);
    }

    site.edit(
        "Deployment",
        "web",
        json!({"metadata": {"annotations": {format!("{MARK}/prune"): "disabled"}}}),
    );
    site.push("three", &deployment("web", "two"));
    site.failed("app", "ReconciliationFailed", "field is immutable");
    site.edit("Deployment", "web", json!({"metadata": {"annotations": {format!("{MARK}/prune"): null}}}));
    site.reconcile("app");
    site.ready("app", "three");
    assert_ne!(uid(), first);
}

#[test]
#[ignore = "needs kube-apiserver and etcd"]
fn an_annotation_forces_one_object_even_if_it_holds_a_port() {
    let site = Site::new();
    let _controller = site.controller("");
    let service = |address| {
        format!(
            "{{apiVersion: v1, kind: Service, metadata: {{name: web, annotations: {{{MARK}/force: enabled}}}}, \
         spec: {{type: NodePort, clusterIP: {address}, ports: [{{port: 80, nodePort: 30011}}]}}}}"
        )
    };
    site.push("one", &service("10.0.0.11"));
    site.kustomization("app", json!({}));
    site.ready("app", "one");
    site.push("invalid", &service("10.0.0.12").replace("port: 80", "port: 80, name: Not_A_Name"));
    site.failed("app", "ReconciliationFailed", "Not_A_Name");
    assert_eq!(site.get("Service", "web")["spec"]["clusterIP"], "10.0.0.11");
    site.push("two", &service("10.0.0.12"));
    site.ready("app", "two");
    assert_eq!(site.get("Service", "web")["spec"]["clusterIP"], "10.0.0.12");
}

#[test]
#[ignore = "needs kube-apiserver and etcd"]
fn an_unknown_field_stops_any_change_but_no_adoption() {
    let site = Site::new();
    let _controller = site.controller("");
    let role = |rest: &str| {
        format!(
            "{{apiVersion: rbac.authorization.k8s.io/v1, kind: Role, metadata: {{name: reader}}, \
             rules: [{{apiGroups: [''], resources: [secrets], {rest}}}]}}"
        )
    };
    let field = "unknown field `rules[0].resourceName`";
    site.push("new", &role("verbs: [get], resourceName: [one]"));
    site.kustomization("app", json!({}));
    site.failed("app", "ReconciliationFailed", field);
    assert!(site.names("Role").is_empty());

    site.push("one", &role("verbs: [get]"));
    site.ready("app", "one");
    site.push("same", &role("verbs: [get], resourceName: [one]"));
    site.ready("app", "same");
    site.reconcile("app");
    assert_eq!(site.told("app", &format!("Warning Progressing: Role/NS/reader: the {field}")), 1);
    site.push("changed", &role("verbs: [list], resourceName: [one]"));
    site.failed("app", "ReconciliationFailed", field);
    assert_eq!(site.get("Role", "reader")["rules"][0]["verbs"], json!(["get"]));
}

#[test]
#[ignore = "needs kube-apiserver and etcd"]
fn a_zero_that_go_leaves_out_resets_nothing() {
    let site = Site::new();
    let _controller = site.controller("");
    let zeros =
        deployment("web", "web").replace("replicas: 1", "replicas: 0\n  paused: false\n  minReadySeconds: 0");
    site.push("one", &zeros.replace("{containers", "{priorityClassName: '', containers"));
    site.kustomization("app", json!({}));
    site.ready("app", "one");
    let pod = json!({"spec": {"priorityClassName": "high"}});
    let filled = json!({"spec": {"replicas": 2, "paused": true, "minReadySeconds": 5, "template": pod}});
    site.edit_as("operator", "Deployment", "web", filled);
    site.reconcile("app");
    let spec = &site.get("Deployment", "web")["spec"];
    assert_eq!(
        json!([
            spec["replicas"],
            spec["paused"],
            spec["minReadySeconds"],
            spec["template"]["spec"]["priorityClassName"]
        ]),
        json!([0, true, 5, "high"])
    );
}

#[test]
#[ignore = "needs kube-apiserver and etcd"]
fn an_ignored_field_is_left_to_the_manager_that_applies_it() {
    let site = Site::new();
    let _controller = site.controller("");
    site.push("one", &deployment("web", "web"));
    site.kustomization("app", json!({"ignore": [{"paths": ["/spec/replicas"]}]}));
    site.ready("app", "one");
    // Without `force`, as a well-behaved operator applies, any conflict fails the test.
    let scale = |replicas: u32| {
        let body = json!({"apiVersion": "apps/v1", "kind": "Deployment", "metadata": {"name": "web"}, "spec": {"replicas": replicas}});
        let path = format!("{}?fieldManager=scaler", site.path("Deployment", "web"));
        site.server.send("PATCH", &path, "application/apply-patch+yaml", &body.to_string());
    };
    scale(1);
    site.reconcile("app");
    scale(2);
    site.push("two", &deployment("web", "web").replace("example.com/app", "example.com/two"));
    site.ready("app", "two");
    assert_eq!(site.get("Deployment", "web")["spec"]["replicas"], 2);
    scale(3);
}

#[test]
#[ignore = "needs kube-apiserver and etcd"]
fn a_placeholder_for_a_crd_s_certificate_is_left_out() {
    let site = Site::new();
    let _controller = site.controller("");
    let mut definition = crd("example.com", "Converted", "Namespaced");
    let client = json!({"caBundle": "Cg==", "service": {"name": "webhook", "namespace": "default"}});
    definition["spec"]["conversion"] = json!({"strategy": "Webhook", "webhook": {"conversionReviewVersions": ["v1"], "clientConfig": client}});
    site.push("one", &definition.to_string());
    site.kustomization("app", json!({}));
    site.ready("app", "one");
    let bundle = || {
        site.get("CustomResourceDefinition", "converteds.example.com")["spec"]["conversion"]["webhook"]["clientConfig"]["caBundle"].take()
    };
    assert_eq!(bundle(), Value::Null);

    let config: Value = serde_json::from_str(&site.server.kubeconfig(json!({}))).expect("JSON");
    let real = &config["clusters"][0]["cluster"]["certificate-authority-data"];
    site.push("two", &definition.to_string().replace("\"Cg==\"", &real.to_string()));
    site.ready("app", "two");
    assert_eq!(bundle(), *real);
}

#[test]
#[ignore = "needs kube-apiserver and etcd"]
fn a_correction_is_applied_and_told_once() {
    let site = Site::new();
    let _controller = site.controller("");
    site.push("one", &config_maps(["a"], "${port}"));
    site.kustomization("app", json!({"postBuild": {"substitute": {"port": "80"}}}));
    site.ready("app", "one");
    site.reconcile("app");
    assert_eq!(site.get("ConfigMap", "a")["data"]["value"], "80");
    assert_eq!(site.told("app", "Warning Progressing: all.yaml:1:"), 1);
    assert_eq!(site.told("app", r#"Flux prints `80` instead of `"80"` at `data.value`"#), 1);
}

#[test]
#[ignore = "needs kube-apiserver and etcd"]
fn text_arrives_as_it_was_written() {
    let site = Site::new();
    let _controller = site.controller("");
    let text = "tab\t, line\u{2028}, del\u{7f}, \u{1f980}, \"quotes\" and \\";
    let role = "{apiVersion: rbac.authorization.k8s.io/v1, kind: Role, metadata: {name: 'app:read?all'}}";
    site.push_files(
        "one",
        &[
            ("kustomization.yaml", "resources: [role.yaml]\nconfigMapGenerator: [{name: a, files: [text]}]"),
            ("role.yaml", role),
            ("text", text),
        ],
    );
    site.kustomization("app", json!({}));
    site.edit("Kustomization", "app", json!({"spec": {"commonMetadata": {"annotations": {"note": text}}}}));
    site.ready("app", "one");
    let list = site.get("ConfigMap", "");
    let generated = &items(&list["items"])[0];
    assert_eq!([&generated["data"]["text"], &generated["metadata"]["annotations"]["note"]], [text, text]);
    assert_eq!(site.names("Role"), ["app:read?all"]);
    assert_eq!(site.inventory("app")[1], "app__read?all_rbac.authorization.k8s.io_Role");
}

#[test]
#[ignore = "needs kube-apiserver and etcd"]
fn an_edit_that_clashes_with_the_manifest_is_reverted() {
    let site = Site::new();
    let _controller = site.controller("");
    site.push("one", "{apiVersion: v1, kind: Service, metadata: {name: web}, spec: {clusterIP: None, ports: [{name: http, port: 80}]}}");
    site.kustomization("app", json!({}));
    site.ready("app", "one");
    let before = site.get("Service", "web")["spec"].take();
    site.edit_as(
        "kubectl-edit",
        "Service",
        "web",
        json!({"spec": {"ports": [{"name": "http", "port": 81}]}}),
    );
    assert_eq!(condition(&site.reconcile("app"), "Ready")["status"], "True");
    assert_eq!(site.get("Service", "web")["spec"], before);
}

#[test]
#[ignore = "needs kube-apiserver and etcd"]
fn managed_fields_follow_the_manifest_to_a_new_version() {
    let site = Site::new();
    let mut definition = crd("example.com", "Doodad", "Namespaced");
    let mut next = definition["spec"]["versions"][0].clone();
    (next["name"], next["storage"]) = ("v2".into(), false.into());
    definition["spec"]["versions"] = json!([definition["spec"]["versions"][0], next]);
    let manifests = |version| {
        format!(
            "{definition}\n---\n{{apiVersion: example.com/{version}, kind: Doodad, metadata: {{name: a}}}}"
        )
    };
    let versions = || {
        let object = site.get("Doodad", "a");
        let of = |manager| {
            items(&object["metadata"]["managedFields"]).iter().find(|it| it["manager"] == manager).cloned()
        };
        ["kustomize-controller", "operator"]
            .map(|manager| of(manager).unwrap_or_default()["apiVersion"].take())
    };
    let controller = site.controller("");
    site.push("one", &manifests("v1"));
    site.kustomization("app", json!({}));
    site.ready("app", "one");
    site.edit_as("operator", "Doodad", "a", json!({"theirs": 1}));
    site.push("two", &manifests("v2"));
    site.ready("app", "two");
    assert_eq!(versions(), ["example.com/v2", "example.com/v1"]);

    drop(controller);
    let _migrating = site.controller("--feature-gates=MigrateAPIVersion=true");
    site.reconcile("app");
    assert_eq!(versions(), ["example.com/v2", "example.com/v2"]);
}
