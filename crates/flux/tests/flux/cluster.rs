//! Whole clusters: order, sources and variables.

use krustomize_core::{Diagnostic, Id, Setting};

use crate::support::{Run, Tree, config_map, from_source, kustomization, tree};

/// A cluster with a Kustomization for each name and spec. Each renders a ConfigMap of its name.
fn cluster(members: &[(&str, &str)]) -> Tree {
    members.iter().fold(tree(""), |tree, (name, spec)| {
        tree.with(&format!("clusters/prod/{name}.yaml"), kustomization(name, &format!("./{name}"), spec))
            .with(&format!("{name}/map.yaml"), config_map(name, "k: '${v:=unset}'"))
    })
}

const FROM_VARS: &str = "postBuild: {substituteFrom: [{kind: ConfigMap, name: vars}]}";

#[test]
fn dependencies_and_parents_come_first() {
    let tree = cluster(&[
        ("a", "dependsOn: [{name: nested}]"),
        ("b", ""),
        ("c", "dependsOn: [{name: d}]"),
        ("d", ""),
    ])
    .with("c/nested.yaml", kustomization("nested", "./nested", ""))
    .with("nested/map.yaml", config_map("nested", ""));
    assert_eq!(tree.cluster().units(), ". b d c nested a");
    assert_eq!(tree.cluster().names(), "b d c nested a");
}

#[test]
fn the_result_does_not_depend_on_the_threads() {
    let names: Vec<String> = (0..40).map(|n| format!("app{n:02}")).collect();
    let mut tree = cluster(&names.iter().map(|name| (name.as_str(), "")).collect::<Vec<_>>());
    for threads in [1, 4] {
        tree.options.threads = threads.try_into().ok();
        assert_eq!(tree.cluster().names(), names.join(" "));
    }
}

#[test]
fn a_cycle_is_named() {
    let tree = cluster(&[
        ("a", "dependsOn: [{name: b}]"),
        ("b", "dependsOn: [{name: c}]"),
        ("c", "dependsOn: [{name: b}]"),
    ]);
    assert_eq!(
        tree.cluster().error(),
        "clusters/prod/b.yaml:7:22: `dependsOn` forms a cycle: flux-system/b -> flux-system/c -> flux-system/b"
    );
    assert!(
        cluster(&[("a", "dependsOn: [{name: a}]")])
            .cluster()
            .error()
            .ends_with("flux-system/a -> flux-system/a")
    );
}

#[test]
fn a_missing_dependency_is_named() {
    let run = cluster(&[("apps", "dependsOn: [{name: infr}]"), ("infra", "")]).cluster();
    assert_eq!(
        run.error(),
        "clusters/prod/apps.yaml:7:22: flux-system/apps depends on flux-system/infr, which nothing renders"
    );
    assert_eq!(run.errors()[0].help().unwrap(), "did you mean `infra`?");
}

#[test]
fn one_failure_hides_no_other() {
    let run = cluster(&[("a", "components: [gone]"), ("b", "images: 1"), ("c", "")]).cluster();
    assert_eq!(
        run.errors().iter().map(|error| error.place().unwrap().path).collect::<Vec<_>>(),
        ["clusters/prod/a.yaml", "clusters/prod/b.yaml"]
    );
    assert!(run.0.unwrap().units()[3].rendered().is_some());
}

#[test]
fn the_bootstrap_kustomization_renders_the_folder_once() {
    let sync = from_source("{kind: GitRepository, name: fleet}", "flux-system", "./clusters/prod", "");
    let run = tree("")
        .with("clusters/prod/sync.yaml", sync)
        .with("clusters/prod/a.yaml", from_source("{kind: GitRepository, name: fleet}", "a", "./a", ""))
        .with("a/map.yaml", config_map("map", ""))
        .cluster();
    assert_eq!((run.units(), run.names()), ("flux-system a".to_owned(), "map".to_owned()));
    let owners = run
        .objects()
        .map(|one| one.node().text_at(&["metadata", "labels", "kustomize.toolkit.fluxcd.io/name"]));
    assert_eq!(owners.flatten().collect::<Vec<_>>(), ["flux-system", "flux-system", "a"]);
}

#[test]
fn the_root_is_where_the_paths_are() {
    let tree = tree("")
        .with(
            "work/repo/k8s/eu/prod/a.yaml",
            from_source("{kind: GitRepository, name: mine}", "a", "./k8s/apps", ""),
        )
        .with("work/repo/k8s/apps/map.yaml", config_map("map", ""));
    assert_eq!(Run(tree.renderer().cluster("work/repo/k8s/eu/prod")).names(), "map");
    let told = tree.set(|settings| settings.source_root = Some("elsewhere".into())).with("elsewhere/x", "");
    assert_eq!(
        Run(told.renderer().cluster("work/repo/k8s/eu/prod")).error(),
        "`work/repo/k8s/eu/prod` is outside the source's root, `elsewhere`"
    );
}

#[test]
fn another_root_is_suggested_for_each_path_that_leaves_it_and_for_no_other() {
    let tree = tree("")
        .with("repo/.git/HEAD", "")
        .with("repo/clusters/prod/a.yaml", kustomization("a", "a", ""))
        .with(
            "repo/a/kustomization.yaml",
            "resources: [\"outside the source's root\", ../../x.yaml, ../base]",
        )
        .with("repo/base/kustomization.yaml", "patches: [{path: ../../y.yaml}]");
    let settings = |tree: &Tree| {
        let errors = Run(tree.renderer().cluster("repo/clusters/prod")).errors();
        errors.iter().map(|error| error.setting().cloned()).collect::<Vec<_>>()
    };
    assert_eq!(settings(&tree), [None, Some(Setting::FluxSourceRoot), Some(Setting::FluxSourceRoot)]);
    assert_eq!(
        settings(&tree.set(|settings| settings.source_root = Some("repo".into()))),
        [None, None, None]
    );
}

#[test]
fn kustomizations_that_share_their_first_error_keep_their_others() {
    let errors = cluster(&[("a", ""), ("b", "")])
        .with("base/kustomization.yaml", "resources: [gone.yaml]")
        .with("a/kustomization.yaml", "resources: [../base, gone-a.yaml]")
        .with("b/kustomization.yaml", "resources: [../base, gone-b.yaml]")
        .cluster()
        .errors();
    assert_eq!(
        errors.iter().map(Diagnostic::message).collect::<Vec<_>>(),
        ["gone", "gone-a", "gone-b"].map(|name| format!("`{name}.yaml` does not exist"))
    );
    for (error, owner) in errors.iter().zip(["a", "a", "b"]) {
        assert!(error.render(false).contains(&format!("in Kustomization flux-system/{owner}")), "{error:?}");
    }
}

#[test]
fn missing_variables_name_a_setting_and_no_flag() {
    let errors = cluster(&[("a", FROM_VARS)]).cluster().errors();
    assert_eq!(errors[0].setting(), Some(&Setting::FluxVariables));
    assert!(!errors[0].help().unwrap().contains("--"));
}

#[test]
fn a_parent_patches_its_children() {
    let patch =
        "patches: [{target: {kind: Kustomization}, patch: '[{op: add, path: /spec/namePrefix, value: x-}]'}]";
    let tree = cluster(&[("a", patch)])
        .with("a/b.yaml", kustomization("b", "b", ""))
        .with("b/b.yaml", config_map("b", ""));
    assert_eq!(tree.cluster().names(), "a x-b");
}

#[test]
fn another_source_is_skipped_unless_it_is_mapped() {
    let tree = cluster(&[("a", "dependsOn: [{name: b}]")])
        .with("clusters/prod/b.yaml", from_source("{kind: OCIRepository, name: other}", "b", "./a", ""))
        .with("checkouts/other/a/map.yaml", config_map("other", ""));
    assert_eq!(
        (tree.cluster().names(), tree.cluster().warnings()),
        ("a".into(), vec!["flux-source clusters/prod/b.yaml:5".into()])
    );
    let (kind, namespace, name) = ("OCIRepository".into(), "flux-system".into(), "other".into());
    let id = Id { kind, namespace, name, ..Id::default() };
    assert_eq!(tree.cluster().success().diagnostics()[0].setting(), Some(&Setting::FluxSource(id.clone())));
    let mapping = (Id { api_version: "source.toolkit.fluxcd.io/v1".into(), ..id }, "checkouts/other".into());
    assert_eq!(tree.set(|settings| settings.local_sources = vec![mapping]).cluster().names(), "other a");
}

#[test]
fn a_second_object_for_the_same_url_and_branch_is_the_same_source() {
    let source = |name, branch| {
        format!(
            "---\n{{apiVersion: source.toolkit.fluxcd.io/v1, kind: GitRepository, metadata: {{name: {name}}},
  spec: {{url: 'https://example.com/fleet', ref: {{branch: {branch}}}}}}}\n"
        )
    };
    let names = |branch| {
        cluster(&[("a", "")])
            .with("clusters/prod/sources.yaml", source("flux-system", "main") + &source("twin", branch))
            .with(
                "clusters/prod/b.yaml",
                from_source("{kind: GitRepository, name: twin}", "b", "a", "namePrefix: b-"),
            )
            .cluster()
            .names()
    };
    assert_eq!([names("main"), names("next")], ["a b-a", "a"]);
}

#[test]
fn variables_come_from_the_tree_and_later_ones_win() {
    let from = "substituteFrom: [{kind: ConfigMap, name: vars}, {kind: Secret, name: vars}, \
        {kind: Secret, name: absent, optional: true}]";
    let run = cluster(&[("a", &format!("postBuild: {{{from}, substitute: {{z: inline}}}}")), ("b", "")])
        .with("a/map.yaml", config_map("a", "k: '${w} ${x} ${y} ${z}'"))
        .with("b/vars.yaml", config_map("vars, namespace: flux-system", "w: map, x: map, y: map, z: map"))
        .with("b/wrong.yaml", config_map("vars, namespace: other", "w: wrong"))
        .with(
            "b/secret.yaml",
            "{apiVersion: v1, kind: Secret, metadata: {name: vars, namespace: flux-system},
  data: {x: ZGF0YQo=, y: ZGF0YQo=}, stringData: {y: string, z: string}}",
        )
        .cluster();
    assert_eq!(
        (run.json("a", "/data/k"), run.warnings()),
        (r#""map data string inline""#.to_owned(), vec![])
    );
}

#[test]
fn a_kustomization_or_its_child_may_supply_its_own_variables() {
    let vars = config_map("vars", "v: own");
    assert_eq!(
        cluster(&[("a", FROM_VARS)]).with("a/vars.yaml", vars.clone()).cluster().json("a", "/data/k"),
        r#""own""#
    );
    let tree =
        cluster(&[("a", FROM_VARS)]).with("a/b.yaml", kustomization("b", "b", "")).with("b/vars.yaml", vars);
    assert_eq!(tree.cluster().json("a", "/data/k"), r#""own""#);
}

#[test]
fn a_tree_that_never_settles_is_an_error() {
    let growing = cluster(&[("a", FROM_VARS)]).with("a/vars.yaml", config_map("vars", "v: 'x${v}'"));
    assert!(
        growing
            .cluster()
            .error()
            .ends_with("the inputs of flux-system/a change each time that it is rendered")
    );
    let breeding = cluster(&[("a", "postBuild: {substitute: {n: x}}")])
        .with("a/next.yaml", kustomization("'a${n}'", "a", "postBuild: {substitute: {n: '${n}x'}}"));
    assert!(breeding.cluster().error().ends_with("or over 50 levels"));
}

#[test]
fn missing_variables_fail_a_cluster_and_warn_in_a_single_build() {
    let tree = cluster(&[("app", FROM_VARS)]).spec(FROM_VARS);
    assert_eq!(
        tree.cluster().error(),
        "clusters/prod/app.yaml:7:56: no Kustomization renders ConfigMap/flux-system/vars"
    );
    assert_eq!(tree.app().warnings(), ["flux-unset ks.yaml:7"]);
}

#[test]
fn a_secret_that_a_controller_will_make_only_warns() {
    let external = "{apiVersion: external-secrets.io/v1, kind: ExternalSecret, metadata: {name: x}, spec: {target: {name: vars}}}";
    let tree =
        cluster(&[("a", &FROM_VARS.replace("ConfigMap", "Secret"))]).with("clusters/prod/x.yaml", external);
    assert_eq!(tree.cluster().warnings(), ["flux-unset clusters/prod/a.yaml:7"]);
}

#[test]
fn a_file_stands_in_for_the_cluster() {
    let run = |text: &str| {
        let tree = cluster(&[("a", FROM_VARS), ("b", "postBuild: {substitute: {w: x}}")]).with("given", text);
        tree.set(|settings| settings.variable_files = vec!["given".into()]).cluster()
    };
    for text in [&config_map("vars", "v: a=b"), "v: a=b", "# note\r\n\r\n v=a=b\r\nw=: x"] {
        assert_eq!(
            [run(text).json("a", "/data/k"), run(text).json("b", "/data/k")],
            [r#""a=b""#, r#""unset""#],
            "{text}"
        );
    }
    assert_eq!(run("v=1\nhunter2").error(), "given:2:1: expected `NAME=value`");
    assert!(!format!("{:?}", run("v=1\nhunter2").errors()).contains("hunter2"));
    assert!(run("v: [1]").error().starts_with("given:1:4: expected ConfigMaps and Secrets"));
}

#[test]
fn an_encrypted_variable_gives_the_mask() {
    let secret = "{apiVersion: v1, kind: Secret, metadata: {name: vars}, data: {v: 'ENC[AES256_GCM,data:x]'}, sops: {mac: 'ENC[m]'}}";
    for keep in [false, true] {
        let run = cluster(&[("a", &FROM_VARS.replace("ConfigMap", "Secret"))])
            .with("a/map.yaml", config_map("a", "k: '${v}', l: 'www.${v^^}'"))
            .with("clusters/prod/secret.yaml", secret)
            .set(|settings| settings.keep_encrypted = keep)
            .cluster();
        assert_eq!(run.json("a", "/data"), r#"{"k":"**SOPS**","l":"www.**SOPS**"}"#);
    }
}

#[test]
fn what_goes_to_another_cluster_is_not_followed() {
    let tree = cluster(&[("a", "kubeConfig: {secretRef: {name: far}}")])
        .with("a/b.yaml", kustomization("b", "gone", ""));
    assert_eq!(tree.cluster().units(), ". a");
}

#[test]
fn a_named_kustomization_leads_on_only_if_asked() {
    let tree = tree("")
        .spec("dependsOn: [{name: elsewhere}]")
        .with("app/b.yaml", kustomization("b", "b", ""))
        .with("b/b.yaml", config_map("b", ""));
    assert_eq!(tree.app().units(), "app");
    let renderer = tree.renderer();
    let run = Run(renderer.local(renderer.find("ks.yaml", "flux-system", "app").unwrap(), "app", true));
    assert_eq!((run.units(), run.warnings()), ("app b".to_owned(), vec![]));
}

#[test]
fn a_unit_knows_its_parent_and_whether_it_prunes() {
    let run = cluster(&[("a", "prune: true\ndeletionPolicy: Orphan")])
        .with("a/b.yaml", from_source("{kind: Bucket, name: far}", "b", "./b", "deletionPolicy: Delete"))
        .cluster();
    let units = run.success().units().iter();
    let facts: Vec<_> = units
        .map(|it| (it.parent(), it.prunes(), it.prunes_on_deletion(), it.definition().is_some()))
        .collect();
    assert_eq!(
        facts,
        [
            (None, true, true, false),
            (Some("cluster directory"), true, false, true),
            (Some("flux-system/a"), false, true, true)
        ]
    );
}

#[test]
fn two_definitions_of_one_kustomization_warn_if_they_differ() {
    let warnings = |spec| {
        cluster(&[("a", ""), ("b", "")])
            .with("a/b.yaml", kustomization("b", "./b", spec))
            .cluster()
            .warnings()
    };
    assert_eq!([warnings(""), warnings("namePrefix: x-")], [vec![], vec!["ignored-text a/b.yaml:3"]]);
}
