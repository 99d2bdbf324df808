//! What each command means. The expected trees are kustomize's.

use krustomize_edit::{
    Editor, Generator, GeneratorKind, GeneratorSources, Image, Metadata, Patch, PathList, Replicas,
};

use crate::{Project, add, all, check, image, label, remove};

#[test]
fn an_image_operand_replaces_its_entry_except_for_stars() {
    let before = "images: [{name: z, newName: m, newTag: t, digest: d, tagSuffix: s}]";
    for (operands, fields) in [
        ("z:v1", "newTag: v1"),
        ("z=*:v1", "newName: m, newTag: v1"),
        ("z=k:*", "newName: k, newTag: t"),
        ("z=*@*", "newName: m, digest: d"),
        ("z:*@e", "newTag: t, digest: e"),
        ("z=host:5000/k", "newName: \"host:5000/k\""),
        ("z=k:v1 z=*@e", "newName: m, digest: e"),
    ] {
        check(before, &image(operands), &format!("images: [{{name: z, {fields}}}]"));
    }
    check(
        "",
        &image("h:5000/a:v1@sha256:f"),
        "images:\n- name: h:5000/a\n  newTag: v1\n  digest: sha256:f\n",
    );
}

#[test]
fn malformed_operands_are_refused() {
    for operand in ["web", "host:5000/web", ":1", ""] {
        assert!(operand.parse::<Image>().is_err(), "{operand}");
    }
    for operand in ["web", "web=x", "web=1=2", "=1"] {
        assert!(operand.parse::<Replicas>().is_err(), "{operand}");
    }
}

#[test]
fn images_move_only_if_their_order_matters() {
    let (a, c) = ("- name: a\n  newTag: v1\n", "# about c\n- name: c\n  newTag: v1 # marker\n");
    let b = |field: &str| format!("- name: b\n  {field}\n");
    check(&format!("images:\n{a}{c}"), &image("b=x"), &format!("images:\n{a}{}{c}", b("newName: x")));
    check(&format!("images:\n{c}{a}"), &image("b=x"), &format!("images:\n{c}{a}{}", b("newName: x")));
    check(&format!("images:\n{c}{a}"), &image("b=c"), &format!("images:\n{a}{}{c}", b("newName: c")));
}

#[test]
fn replicas_keep_the_first_entry_of_a_name() {
    check(
        "replicas: [{name: z, count: 1}, {name: a, count: 2}, {name: a, count: 3}]",
        &|editor| editor.set_replicas(&all("z=007 m=0")),
        "replicas: [{name: z, count: 7}, {name: a, count: 2}, {name: m, count: 0}]",
    );
}

#[test]
fn patterns_match_as_in_kustomize() {
    for (patterns, added) in [
        ("*.yaml", "a.yaml, b.yaml"),
        (".*", ".h.yaml"),
        ("./b.yaml sub/", "./b.yaml, sub/"),
        ("./*/*.yaml sub/../[^a].yaml", "sub/c.yaml, b.yaml"),
        ("[!a].y?ml", "a.yaml"),
    ] {
        let files = ["a.yaml", "b.yaml", ".h.yaml", "sub/c.yaml"];
        let project =
            files.iter().fold(Project::new("resources: [x]"), |project, name| project.with(name, ""));
        project.edit(&|editor| editor.add_matches(PathList::Resources, &all(patterns))).unwrap();
        assert_eq!(project.text(), format!("resources: [x, {added}]"));
    }
    check("resources: [a.yaml, sub/c.yaml]", &remove("*"), "resources: [sub/c.yaml]");
}

#[test]
fn a_missing_resource_is_an_error_and_a_missing_plugin_a_notice() {
    let project = Project::new("resources: [x]");
    let adding = |list| move |editor: &mut Editor| editor.add_matches(list, &all("nope"));
    assert_eq!(project.refusal(&adding(PathList::Resources)), "no file or directory matches `nope`");
    assert_eq!(project.refusal(&adding(PathList::Components)), "no file or directory matches `nope`");
    assert_eq!(
        project.edit(&adding(PathList::Transformers)).unwrap(),
        ["no file or directory matches `nope`"]
    );
    assert_eq!(project.refusal(&remove("[a")), "`[a` is not a valid file pattern");
}

#[test]
fn a_url_is_added_unchecked_if_a_build_would_fetch_it() {
    let adding = |url| move |editor: &mut Editor| editor.add_matches(PathList::Resources, &all(url));
    for url in ["https://example.com/a.yaml", "git@example.com:org/repo//base", "github.com/org/repo/base"] {
        check("resources:\n- x\n", &adding(url), &format!("resources:\n- x\n- {url}\n"));
    }
    assert!(
        Project::new("").refusal(&adding("ftp://example.com/a.yaml")).starts_with("no file or directory")
    );
}

#[test]
fn a_path_that_lacks_its_dash_is_not_a_list() {
    assert_eq!(Project::new("resources: a\n").refusal(&add("a")), "`resources` must be a list");
}

#[test]
fn bases_count_as_resources() {
    let project = Project::new("bases: [b, c]\n").with("b/kustomization.yaml", "");
    assert_eq!(project.edit(&add("b")).unwrap(), ["`b` is already in `resources`"]);
    assert_eq!(project.refusal(&|editor| editor.add_bases(&all("b"))), "`b` is already in `resources`");
    check("bases: [b, c]\n", &remove("b"), "bases: [c]\n");
    check(
        "bases: [b]\nsortOptions: {order: fifo}\n",
        &add("a"),
        "bases: [b, a]\nsortOptions: {order: fifo}\n",
    );
}

#[test]
fn a_pair_splits_at_its_first_colon_and_loses_its_quotes() {
    check("", &label("a:b,c:d e f:\"g\""), "commonLabels:\n  a: b,c:d\n  e: \"\"\n  f: g\n");
}

#[test]
fn labels_go_to_the_first_entry_with_the_same_reach() {
    let before = "labels:\n- pairs: {s: t}\n  includeSelectors: yes\n- pairs: {l: m}\n";
    let adding = |to, pair| move |editor: &mut Editor| editor.add_pairs(to, &all(pair), false);
    check(before, &adding(Metadata::Labels, "s:x"), &before.replace("l: m", "l: m, s: x"));
    let after = format!("{before}- pairs:\n    l: x\n  includeTemplates: true\n");
    check(before, &adding(Metadata::TemplateLabels, "l:x"), &after);
    assert_eq!(Project::new(before).refusal(&adding(Metadata::Labels, "l:x")), "`l` is already in `labels`");
}

#[test]
fn metadata_keys_and_options_are_checked() {
    let project = Project::new("commonLabels: {a: b}\nbuildMetadata: [originAnnotations]\n");
    assert_eq!(project.refusal(&|e| e.remove_labels(&all("a x"), false)), "`x` is not in `commonLabels`");
    assert_eq!(
        project.refusal(&|e| e.set_annotations(&all("a/b/c:1"))),
        "`a/b/c` is not a valid annotation key"
    );
    assert_eq!(project.refusal(&|e| e.set_build_metadata(&all("x"))), "`x` is not a `buildMetadata` option");
    assert!(project.refusal(&|e| e.add_build_metadata(&all("originAnnotations"))).contains("already"));
    project.edit(&|e| e.set_build_metadata(&all("managedByLabel"))).unwrap();
    assert_eq!(project.text(), "commonLabels: {a: b}\nbuildMetadata: [managedByLabel]\n");
}

#[test]
fn a_patch_is_matched_by_all_its_fields() {
    let mut patch = Patch::default();
    patch.patch = "- op: remove\n  path: /a\n".into();
    patch.kind = "Pod".into();
    let (other, added) =
        ("patches:\n- path: p\n", "- patch: |\n    - op: remove\n      path: /a\n  target:\n    kind: Pod\n");
    let both = format!("{other}{added}");
    check(other, &|editor| editor.add_patch(&patch), &both);
    check(&both, &|editor| editor.add_patch(&patch), &both);
    check(&both, &|editor| editor.remove_patch(&patch), other);
    patch.kind.clear();
    check(&both, &|editor| editor.remove_patch(&patch), &both);
}

fn sources(literals: &[&str], files: &[&str]) -> GeneratorSources {
    let mut sources = GeneratorSources::default();
    sources.literals = literals.iter().map(|literal| (*literal).to_owned()).collect();
    sources.files = files.iter().map(|file| (*file).to_owned()).collect();
    sources
}

#[test]
fn a_generator_is_found_by_name_and_namespace() {
    let project = Project::new("configMapGenerator:\n- name: a\n  literals: [k=1]\n").with("f.txt", "");
    let generator = |namespace| Generator::new(GeneratorKind::ConfigMap, "a", namespace);
    project.edit(&|e| e.add_generator(generator("default"), &sources(&["l=2"], &["key=f.*"]))).unwrap();
    project.edit(&|e| e.add_generator(generator("x"), &sources(&["k=1"], &[]))).unwrap();
    project.edit(&|e| e.set_generator(generator("x"), &all("k=a=b"), "z")).unwrap();
    let second = "- name: a\n  namespace: z\n  literals:\n  - k=a=b\n";
    let first = "- name: a\n  literals: [k=1, l=2]\n  files:\n  - key=f.txt\n";
    assert_eq!(project.text(), format!("configMapGenerator:\n{first}{second}"));

    assert_eq!(project.edit(&|e| e.remove_generators(&[generator(""), generator("x")])).unwrap().len(), 1);
    assert_eq!(project.text(), format!("configMapGenerator:\n{second}"));
    assert!(project.refusal(&|e| e.remove_generators(&[generator("")])).contains("has no `a`"));
}

#[test]
fn a_generator_that_would_not_run_is_refused_without_showing_values() {
    let project = Project::new("secretGenerator:\n- name: s\n  envs: [e.env]\n")
        .with("e.env", "KEY=hunter2\n")
        .with("dir/f", "");
    let secret = Generator::new(GeneratorKind::Secret, "s", "");
    for (bad, cause) in [
        (sources(&["KEY=hunter2"], &[]), "repeated"),
        (sources(&["hunter2"], &[]), "key=value"),
        (sources(&[], &["dir"]), "dir"),
    ] {
        let message = project.refusal(&|editor| editor.add_generator(secret, &bad));
        assert!(message.contains(cause) && !message.contains("hunter2"), "{message}");
    }
}

#[test]
fn create_detects_manifests_and_kustomizations() {
    let object = "apiVersion: v1\nkind: Pod\nmetadata: {name: a}\n";
    for (recursive, found) in [(false, "- a.yaml\n"), (true, "- a.yaml\n- base\n- sub/pod\n")] {
        let project =
            Project::new("").with("a.yaml", object).with("values.yaml", "a: b").with(".gitkeep", "");
        let project =
            project.with("base/Kustomization", "").with("base/b.yaml", object).with("sub/pod", object);
        std::fs::remove_file(project.path()).unwrap();
        let mut editor = Editor::create(&project.directory()).unwrap();
        editor.add_detected(recursive).unwrap();
        editor.save().unwrap();
        let head = "apiVersion: kustomize.config.k8s.io/v1beta1\nkind: Kustomization\n";
        assert_eq!(project.text(), format!("{head}resources:\n{found}"));
    }
}

#[cfg(unix)]
#[test]
fn create_does_not_take_a_device_for_an_empty_manifest() {
    let project = Project::new("").with("empty.yaml", "");
    std::fs::remove_file(project.path()).unwrap();
    std::os::unix::fs::symlink("/dev/null", project.directory().join("device.yaml")).unwrap();
    let mut editor = Editor::create(&project.directory()).unwrap();
    editor.add_detected(false).unwrap();
    assert!(editor.text().unwrap().ends_with("resources:\n- empty.yaml\n"));
}
