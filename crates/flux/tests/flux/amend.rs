//! The generated kustomization, and what the spec does to a written one.

use crate::support::{Tree, config_map, kustomization, tree};

fn maps(paths: &[&str]) -> Tree {
    paths.iter().fold(tree(""), |tree, path| {
        let name = path.split('.').next().unwrap_or_default().replace('/', "-");
        tree.with(&format!("app/{path}"), config_map(&name, ""))
    })
}

#[test]
fn one_patch_deletes_two_config_maps() {
    let delete = |name| {
        format!(
            "    apiVersion: v1\n    kind: ConfigMap\n    metadata: {{name: {name}}}\n    $patch: delete\n"
        )
    };
    let patch = format!("patches:\n- patch: |\n{}    ---\n{}", delete("a"), delete("c"));
    let mut tree = maps(&["a.yaml", "b.yaml", "c.yaml"]).spec(&patch);
    tree.options.history = true;
    let run = tree.app();
    assert_eq!(run.names(), "b");
    assert_eq!(run.success().units()[0].rendered().unwrap().histories().len(), 3);
}

#[test]
fn a_plain_folder_is_listed_in_lexical_order() {
    let tree = maps(&[
        "z.yaml",
        "a/y.yml",
        "a.yaml",
        "j.json",
        "notes.txt",
        "k/used.yaml",
        "k/unused.yaml",
        "B.yaml",
    ])
    .with("app/k/Kustomization", "resources: [used.yaml]");
    assert_eq!(tree.spec("").app().names(), "B a-y a k-used z");
}

#[test]
fn a_stray_kustomization_is_left_out() {
    let stray = |version: &str, kind: &str, name: &str| {
        format!(
            "{{apiVersion: 'kustomize.config.k8s.io/{version}', kind: '{kind}', metadata: {{name: {name}}}}}"
        )
    };
    let mut tree = maps(&["a.yaml", "z.yaml"])
        .with("app/b.yaml", stray("v1beta1", "Kustomization", "b"))
        .with("app/c.yaml", stray("v1", "${kind}", "c"))
        .with("app/d.yaml", stray("v1alpha1", "Component", "d"))
        .spec("postBuild: {substitute: {kind: kustomization}}");
    tree.options.history = true;
    let run = tree.app();
    assert_eq!(run.names(), "a d z");
    assert_eq!(run.warnings(), ["ignored-text app/b.yaml:1", "ignored-text app/c.yaml:1"]);
    let histories = run.success().units()[0].rendered().unwrap().histories();
    let names: Vec<&str> = histories.iter().map(|history| history.name().name.as_str()).collect();
    assert_eq!(names, ["a", "d", "z"]);
}

#[test]
fn yaml_that_is_no_object_is_an_error() {
    let error = |text| maps(&[]).with("app/values.yaml", text).spec("").app().error();
    assert_eq!(error("replicas: 1"), "app/values.yaml:1:1: this object has no `kind`");
    assert_eq!(
        error("kind: A\nmetadata: {name: a}"),
        "app/values.yaml:1:1: this object has no `apiVersion`, which Flux requires"
    );
}

#[test]
fn the_spec_replaces_the_files_fields_and_patches_before_them() {
    let run = maps(&["a.yaml"])
        .with(
            "app/kustomization.yaml",
            "resources: [a.yaml]\nNamespace: old\nnamePrefix: old-\nnameSuffix: -kept",
        )
        .spec(
            "targetNamespace: new\nnamePrefix: new-\nnameSuffix: ''
patches: [{target: {name: a}, patch: '[{op: copy, from: /metadata/name, path: /data/was}]'}]",
        )
        .app();
    assert_eq!(run.json("new-a-kept", "/metadata/namespace"), r#""new""#);
    assert_eq!(run.json("new-a-kept", "/data/was"), r#""a""#);
}

#[test]
fn images_merge_by_name() {
    let run = tree(
        "
-- app/kustomization.yaml
resources: [pod.yaml]
images: [{name: a, newName: mirror/a, digest: 'sha256:1'}, {name: b, newTag: old}]
-- app/pod.yaml
{apiVersion: v1, kind: Pod, metadata: {name: p}, spec: {containers: [{image: a}, {image: b}, {image: c}]}}",
    )
    .spec("images: [{name: a, newTag: v2}, {name: b, newName: mirror/b}, {name: c, newTag: v3}]");
    assert_eq!(
        run.app().json("p", "/spec/containers"),
        r#"[{"image":"mirror/a:v2"},{"image":"mirror/b:old"},{"image":"c:v3"}]"#
    );
}

#[test]
fn components_are_local_and_may_be_missing() {
    let tree = |spec| {
        maps(&["a.yaml"]).with("extra/kustomization.yaml", "kind: Component\nnameSuffix: -x").spec(spec).app()
    };
    assert_eq!(tree("components: [../extra]").names(), "a-x");
    assert_eq!(tree("components: [../gone, ../extra]\nignoreMissingComponents: true").names(), "a-x");
    assert_eq!(tree("components: [../gone]").error(), "ks.yaml:7:16: `../gone` does not exist");
    for spec in
        ["components: [/extra]", "components: ['https://example.com/x']", "components: [GitHub.com/x]"]
    {
        assert!(
            tree(spec).error().starts_with("ks.yaml:7:16: a Kustomization's component must be a local path")
        );
    }
}

#[test]
fn a_local_directory_may_look_like_a_url() {
    let tree = maps(&["a.yaml"])
        .with("app/kustomization.yaml", "resources: [a.yaml]")
        .with("app/lib@v2/parts/x/kustomization.yaml", "kind: Component\nnameSuffix: -x");
    assert_eq!(tree.spec("components: [lib@v2/parts/x]").app().names(), "a-x");
}

#[test]
fn every_error_in_a_spec_is_reported() {
    let errors = maps(&["a.yaml"]).spec("patches: {}\nnamePrefix: 1\nimages: [{newTag: a}]").app().errors();
    let lines: Vec<usize> = errors.iter().map(|error| error.place().unwrap().line).collect();
    assert_eq!(lines, [7, 8, 9]);
}

#[test]
fn the_fields_for_a_controller_are_read_and_never_fail_a_render() {
    let spec = "interval: 10m\nprune: ${prune}\nwait: true\ndeletionPolicy: Later\n\
        healthChecks: [{kind: Deployment, name: web}]\nkubeConfig: {secretRef: {name: far}}";
    let app = tree("").renderer().parse("ks.yaml", &kustomization("app", "/a/../b", spec)).unwrap();
    let spec = app.spec();
    assert_eq!((spec.interval.as_deref(), spec.prune, spec.wait), (Some("10m"), false, true));
    assert_eq!((spec.directory(), spec.prunes_on_deletion()), ("b".into(), false));
    assert_eq!(spec.kube_config.as_ref().unwrap().secret_name.as_deref(), Some("far"));
    let check = &spec.health_checks[0];
    assert_eq!((check.group(), check.slashed().as_str()), ("apps", "Deployment/flux-system/web"));
}

#[test]
fn owner_labels_and_common_metadata_go_on_top_only() {
    let run = tree(
        "
-- app/job.yaml
{apiVersion: batch/v1, kind: Job, metadata: {name: j, labels: {team: old}}, spec: {template: {metadata: {}}}}",
    )
    .spec("commonMetadata: {labels: {team: new}, annotations: {note: '${v}'}}\npostBuild: {substitute: {v: x}}")
    .app();
    assert_eq!(
        run.json("j", "/metadata/labels"),
        r#"{"kustomize.toolkit.fluxcd.io/name":"app","kustomize.toolkit.fluxcd.io/namespace":"flux-system","team":"new"}"#
    );
    assert_eq!(
        [run.json("j", "/metadata/annotations/note"), run.json("j", "/spec/template/metadata")],
        [r#""${v}""#, "{}"]
    );
}

#[test]
fn a_file_without_resources_gets_origins_as_in_flux() {
    const ORIGIN: &str = "/metadata/annotations/config.kubernetes.io~1origin";
    let file = "configMapGenerator: [{name: a, options: {disableNameSuffixHash: true}}]";
    let tree = maps(&[]).with("app/kustomization.yaml", file).spec("");
    assert!(tree.app().json("a", ORIGIN).contains("configuredIn: kustomization.yaml"));
    assert!(tree.app().warnings().is_empty());
    let asked = maps(&["a.yaml"]).spec("buildMetadata: [originAnnotations]").app();
    assert_eq!((asked.json("a", ORIGIN), asked.warnings()), (r#""path: a.yaml\n""#.to_owned(), vec![]));
}

#[test]
fn an_unknown_field_of_the_spec_and_a_value_that_is_no_string_pass_with_a_warning() {
    let file = "resources: [a.yaml]\nnamePrefix: true\nnameSuffix: 1.10";
    let run = maps(&["a.yaml"]).with("app/kustomization.yaml", file).spec("targetNamspace: x").app();
    assert_eq!(run.names(), "truea1.10");
    assert_eq!(
        run.warnings(),
        [
            "ignored-text ks.yaml:7",
            "ignored-text app/kustomization.yaml:2",
            "respelt-value app/kustomization.yaml:3"
        ]
    );
}

#[test]
fn an_unknown_field_of_the_file_is_an_error() {
    for (file, given, meant) in [
        ("resource: [a.yaml]", "resource", "resources"),
        ("resources: [a.yaml]\npatchs: [{path: p.yaml}]", "patchs", "patches"),
        ("resources: [a.yaml]\ncomponent: [../extra]", "component", "components"),
        ("resources: [a.yaml]\nconfigMapGenerator: [{name: b, literal: [k=v]}]", "literal", "literals"),
        ("resources: [a.yaml]\npatches: [{patch: '[]', target: {nmae: a}}]", "nmae", "name"),
        // What lets a boolean pass must not let this pass too.
        ("namePrefix: true\nresource: [a.yaml]", "resource", "resources"),
    ] {
        let errors = maps(&["a.yaml"]).with("app/kustomization.yaml", file).spec("").app().errors();
        let found: Vec<_> = errors.iter().map(|error| (error.message().to_owned(), error.help())).collect();
        assert_eq!(found, [(format!("unknown field `{given}`"), Some(format!("did you mean `{meant}`?")))]);
    }
}

#[test]
fn faults_in_the_spec_are_placed() {
    let error = |spec| maps(&["a.yaml"]).spec(spec).app().error();
    assert_eq!(error("patches: {}"), "ks.yaml:7:12: expected a list, but this is a map");
    assert_eq!(error("patches: [{path: p.yaml}]"), "ks.yaml:7:13: this needs the field `patch`");
    assert_eq!(
        error("images: [{name: a, newTag: 1.10}]"),
        "ks.yaml:7:30: expected a string, but this is a number"
    );
    let unmatched =
        error("patches:\n- patch: |\n    apiVersion: v1\n    kind: ConfigMap\n    metadata:\n      name: b");
    assert!(unmatched.starts_with("ks.yaml:12:15: "), "{unmatched}");
}

#[test]
fn the_object_is_found_by_name_and_namespace() {
    let other = kustomization("app", "x", "").replace(", namespace: flux-system", ", namespace: team");
    let bare = kustomization("bare", "x", "").replace(", namespace: flux-system", "");
    let renderer = tree("").with("all.yaml", format!("{other}---\n{bare}")).renderer();
    let find = |namespace, name| renderer.find("all.yaml", namespace, name);
    assert_eq!(find("team", "app").unwrap().id().slashed(), "Kustomization/team/app");
    assert_eq!(find("any", "bare").unwrap().id().slashed(), "Kustomization/any/bare");
    assert_eq!(find("any", "app").unwrap_err().help().unwrap(), "it has one in the namespace `team`");
    assert_eq!(find("any", "bear").unwrap_err().message(), "`all.yaml` has no Flux Kustomization any/bear");
}

#[test]
fn files_may_be_saved_in_any_usual_way() {
    let plain = maps(&["a.yaml", "b.yaml"]).with(".sourceignore", "b.yaml\n").spec("namePrefix: x-");
    let savers: [fn(&str) -> Vec<u8>; 2] = [
        |text| format!("\u{feff}{}", text.replace('\n', "\r\n")).into(),
        |text| format!("\u{feff}{text}").encode_utf16().flat_map(u16::to_le_bytes).collect(),
    ];
    for save in savers {
        let saved = plain
            .files
            .iter()
            .fold(tree(""), |tree, (path, text)| tree.with(path, save(&String::from_utf8_lossy(text))));
        assert_eq!(saved.app().names(), "x-a");
    }
}

#[test]
fn unknown_fields_are_listed_at_any_depth_unless_they_are_off() {
    let spec = "later: 1, off: false, ignore: [{paths: [/a], target: {kin: A}}], kubeConfig: {secretRef: {name: a, more: b}}, \
        postBuild: {substitute: {any: name}}";
    let text = format!(
        "{{apiVersion: kustomize.toolkit.fluxcd.io/v1, kind: Kustomization, metadata: {{name: a}}, spec: {{{spec}}}}}"
    );
    let kustomization = tree("").renderer().parse("app.yaml", &text).unwrap();
    assert_eq!(
        kustomization.unknown_fields(),
        ["spec.later", "spec.ignore[0].target.kin", "spec.kubeConfig.secretRef.more"]
    );
}

#[test]
fn a_patch_of_the_spec_reaches_into_a_file() {
    let patch = "patches:\n- target: {name: a}\n  patch: '- {op: replace, path: /data/app.ini/log/level, value: \"${level}\"}'\n\
                 postBuild: {substitute: {level: warn}}";
    let tree = tree("").with("app/a.yaml", config_map("a", r#"app.ini: "[log]\nlevel = info ; ours\n""#));
    assert_eq!(tree.spec(patch).app().json("a", "/data/app.ini"), r#""[log]\nlevel = warn ; ours\n""#);
}

#[test]
fn a_pattern_matches_only_what_the_source_has() {
    let component = "{kind: Component, resources: ['*.yaml']}";
    let tree = maps(&["a.yaml", "b.yaml", "c.yaml", "parts/x/d.yaml"])
        .with("app/kustomization.yaml", "resources: ['*.yaml']")
        .with("app/parts/x/kustomization.yaml", component)
        .with(".sourceignore", "b.yaml")
        .set(|settings| settings.ignore_paths = vec!["c.yaml".into()])
        .spec("components: ['parts/*', 'absent/*']\nignoreMissingComponents: true");
    assert_eq!(tree.app().names(), "a parts-x-d");
}
