//! A canary in each place where a Secret's value can stand, through every report and its errors.

use crate::support::Workspace;

/// Each side of a comparison has its own digit in the place of `#`.
const CANARY: &str = "Canary#canary";

const SECRET: &str = "apiVersion: v1\nkind: Secret\nmetadata:\n  name: s\n";
const POD: &str = "{apiVersion: v1, kind: Pod, metadata: {name: p, labels: {a: b}, annotations: {a: 'x:y', j: '{\"k\": \"v\"}'}},
  spec: {containers: [{name: c, image: i, args: [-p=$(WORD)], env: [{name: E, value: v}]}]}}";

const REPORTS: [&[&str]; 21] = [
    &["diff", "old", "new"],
    &["diff", "old", "new", "--format", "markdown", "--full"],
    &["diff", "old", "new", "--format", "unified"],
    &["diff", "old", "new", "--format", "json"],
    &["diff", "empty", "new", "--full"],
    &["diff", "old", "empty", "--format", "json"],
    &["explain", "new"],
    &["explain", "new", "Secret"],
    &["explain", "new", "Secret", "--format", "json"],
    &["explain", "new", "Secret", "data"],
    &["explain", "new", "Secret", "data.absent"],
    &["explain", "new", "Pod"],
    &["explain", "new", "Pod", "metadata", "--format", "json"],
    &["explain", "new", "ConfigMap"],
    &["check", "new", "--portable"],
    &["check", "new", "--portable", "--format", "json"],
    &["deps", "new"],
    &["deps", "new", "--format", "tree"],
    &["deps", "new", "--format", "json"],
    &["deps", "new", "--format", "dot"],
    &["localize", "new", "copy"],
];

/// Of these, the objects on stdout are the product.
const BUILDS: [&[&str]; 3] =
    [&["build", "new"], &["build", "new", "--verbose"], &["build", "new", "--message-format", "json"]];

/// `@` in the kustomization and in the files stands for the canary.
#[track_caller]
fn assert_never_shown(kustomization: &str, files: &[(&str, &str)]) -> Workspace {
    let workspace = Workspace::new("\n-- empty/kustomization.yaml\nresources: []");
    for (side, digit) in [("old", "1"), ("new", "2")] {
        for (name, text) in [("kustomization.yaml", kustomization), ("pod.yaml", POD)].iter().chain(files) {
            workspace.write(&format!("{side}/{name}"), text.replace('@', &CANARY.replace('#', digit)));
        }
    }
    let reports = REPORTS.iter().map(|args| (args, workspace.run(args)));
    let reports = reports.map(|(args, output)| (args, output.stdout + &output.stderr));
    for (args, text) in reports.chain(BUILDS.iter().map(|args| (args, workspace.run(args).stderr))) {
        assert!(!text.contains("Usage:"), "{text}");
        let forms = ["anary", "Q2FuYXJ5"];
        assert!(
            !forms.iter().any(|form| text.contains(form)),
            "{args:?} on\n{kustomization}\n{files:?}\n{text}"
        );
    }
    workspace
}

/// The same for a tree that builds, whose change must still be reported.
#[track_caller]
fn assert_masked(kustomization: &str, files: &[(&str, &str)]) {
    let workspace = assert_never_shown(kustomization, files);
    let diff = workspace.run(&["diff", "old", "new"]);
    assert!(diff.status == 1 && diff.stdout.contains("***"), "{kustomization}\n{diff:?}");
    let shown = workspace.run(&["diff", "old", "new", "--show-secrets", "--full"]).stdout;
    assert!(shown.contains("anary") || shown.contains("Q2FuYXJ5"), "{shown}");
}

#[test]
fn an_env_file_whose_lines_become_keys() {
    for text in [
        "KEY=-----BEGIN KEY-----\n@\nab+@\nx@=\n-----END KEY-----\nUSER=me",
        "KEY=\"first\nx@=\"",
        "KEY=first\n@==",
        "KEY=\"first\n@=rest\"",
        "TOKEN: @",
        "CREDENTIALS={\n  \"key\": \"@\"\n}",
    ] {
        assert_masked("secretGenerator: [{name: s, envs: [e]}]", &[("e", text)]);
    }
    assert_masked("secretGenerator:\n- name: s\n  literals:\n  - 'TOKEN: @=='", &[]);
}

#[test]
fn an_ordinary_key_is_still_named() {
    let files = [("e", "KEY=-----BEGIN KEY-----\n@\n-----END KEY-----\nEMPTY=\nPASSWORD=@")];
    let workspace = assert_never_shown("secretGenerator: [{name: s, envs: [e]}]", &files);
    assert!(
        workspace
            .run(&["diff", "old", "new"])
            .stdout
            .contains("data.PASSWORD: '*** (before)' → '*** (after)'")
    );
    assert!(workspace.run(&["explain", "new", "Secret"]).success().contains("EMPTY"));
}

#[test]
fn a_copy_in_another_kind() {
    let secret = format!("{SECRET}stringData:\n  word: @\n  url: a:@");
    let files = [
        ("s.yaml", &*secret),
        ("c.yaml", "{apiVersion: v1, kind: ConfigMap, metadata: {name: c}, data: {a: b}}"),
    ];
    let copy =
        |from: &str, to: &str| format!("- source: {{kind: {from}}}\n  targets: [{{select: {{kind: {to}}}]\n");
    let word = "Secret, fieldPath: stringData.word";
    for replacements in [
        copy(word, "Pod}, fieldPaths: ['spec.containers.0.env.0.value', metadata.labels.a]"),
        copy(word, "Pod}, fieldPaths: [spec.containers.0.name, spec.containers.0.image]"),
        copy(word, "Pod}, fieldPaths: [metadata.annotations.a], options: {delimiter: ':', index: 1}"),
        copy(word, "Pod}, fieldPaths: [metadata.annotations.j.k]"),
        copy(word, "Pod}, fieldPaths: [metadata.name]"),
        copy("Secret, fieldPath: stringData", "ConfigMap}, fieldPaths: [data]"),
        copy(
            "Secret, fieldPath: stringData.url, options: {delimiter: ':', index: 1}",
            "ConfigMap}, fieldPaths: [data.a]",
        ),
        copy(word, "ConfigMap}, fieldPaths: [data.a]")
            + &copy("ConfigMap, fieldPath: data.a", "Pod}, fieldPaths: [metadata.labels.a]"),
    ] {
        assert_masked(
            &format!("resources: [s.yaml, c.yaml, pod.yaml]\nreplacements:\n{replacements}"),
            &files,
        );
    }
    // A text in the place of a list fails the build, as in kustomize.
    let over_a_list = copy(word, "Pod}, fieldPaths: [spec.containers.0.env]");
    assert_never_shown(&format!("resources: [s.yaml, pod.yaml]\nreplacements:\n{over_a_list}"), &files);
    let var = "vars: [{name: WORD, objref: {apiVersion: v1, kind: Secret, name: s}, fieldref: {fieldPath: stringData.word}}]";
    assert_masked(&format!("resources: [s.yaml, pod.yaml]\n{var}"), &files);
}

#[test]
fn a_copy_that_later_steps_work_on() {
    let secret = format!("{SECRET}stringData:\n  word: @");
    let targets = "[{select: {kind: Pod}, fieldPaths: [spec.containers.0.image, metadata.annotations.a]}, \
        {select: {kind: ConfigMap}, fieldPaths: [data.a]}]";
    let base = format!(
        "resources: [s.yaml, pod.yaml]\nconfigMapGenerator: [{{name: c, literals: [a=b]}}]\n\
        replacements: [{{source: {{kind: Secret, fieldPath: stringData.word}}, targets: {targets}}}]"
    );
    let files = [("base/kustomization.yaml", &*base), ("base/s.yaml", &*secret), ("base/pod.yaml", POD)];
    for step in [
        "namePrefix: a-\ncommonAnnotations: {b: c}",
        "images: [{name: '.*', newTag: v2}]",
        "configMapGenerator: [{name: c, behavior: merge, literals: [b=c]}]",
        "patches: [{target: {kind: Pod}, patch: '[{op: copy, from: /metadata/annotations/a, path: /metadata/labels/a}]'}]",
        "patches: [{patch: '{apiVersion: v1, kind: Pod, metadata: {name: p, annotations: {b: c}}}'}]",
    ] {
        assert_masked(&format!("resources: [base]\n{step}"), &files);
    }
}

#[test]
fn a_value_in_the_wrong_place() {
    for rest in [
        "  stringData:\n    word: @",
        "  data:\n    word: @",
        "  word: @",
        "stringData:\nword: @",
        "stringdata:\n  word: @",
        "stringData: {word: a,@}",
        "stringData:\n  word:@: a",
        "stringData:\n  word: {@: a}",
        "stringData:\n  word: {@}",
        "  annotations: {a: &word @}\nstringData: {word: *word}",
        "type: [a] # @\nstringData: {word: @}",
        "  annotations:\n    kubectl.kubernetes.io/last-applied-configuration: '{\"data\": \"@\"}'",
    ] {
        assert_masked("resources: [s.yaml]", &[("s.yaml", &format!("{SECRET}{rest}"))]);
    }
    for kind in ["secret", "Secrte", "Secrets"] {
        let text = format!("{SECRET}data:\n  word: @").replace("Secret", kind);
        assert_masked("resources: [s.yaml]", &[("s.yaml", &text)]);
    }
    let embedded = "{apiVersion: v1, kind: ConfigMap, metadata: {name: c}, data: {a: 'kind: Secret\n\n  data: {word: @}'}}";
    assert_masked("resources: [c.yaml]", &[("c.yaml", embedded)]);
}

#[test]
fn a_value_that_a_patch_writes() {
    let secret = format!("{SECRET}data: {{word: YQ==}}");
    for patch in
        ["- {op: add, path: /data/word, value: @}", "{kind: Any, metadata: {name: any}, data: {word: @}}"]
    {
        assert_masked(
            "resources: [s.yaml]\npatches: [{path: p, target: {name: s}}]",
            &[("s.yaml", &secret), ("p", patch)],
        );
    }
    let replacement =
        "replacements: [{sourceValue: @, targets: [{select: {kind: Secret}, fieldPaths: [data.word]}]}]";
    assert_masked(&format!("resources: [s.yaml]\n{replacement}"), &[("s.yaml", &secret)]);
}

#[test]
fn a_resource_that_does_not_build() {
    for rest in [
        "stringData:\n  word: |\n    first\n---\n    @",
        "stringData:\n  word: |\n    first\n---\n    token: @\n    kind: Config",
        "stringData:\n  word: |\n    first\n---\n@: [",
        "stringData:\n  word: |\n    first\n@",
        "stringData:\n  word: @: a",
        "stringData:\n\tword: @",
        "stringData:\n  word: \"@\n  a: b",
        "stringData:\n  word: @\n  word: @",
        "stringData:\n  word: *@",
        "stringData:\n  word: !@ a",
        "  annotations:\n    stringData:\n      word: @",
    ] {
        assert_never_shown("resources: [s.yaml]", &[("s.yaml", &format!("{SECRET}{rest}"))]);
    }
    for text in [
        "WORD=@",
        "PASSWORD: @",
        r#"{"kind": "SecretList", "items": [{"metadata": {"name": "s"}, "data": {"a": "@"}}]}"#,
        "@",
        "data:\n  word: @",
        "kind: Secrte\ndata:\n  word: @: a",
        "kind: ConfigMap\nmetadata: {name: c}\nkind: Secret\ndata: {a: @}\ndata: {a: @}",
    ] {
        assert_never_shown("resources: [s.yaml]", &[("s.yaml", text)]);
    }
}

#[test]
fn a_kustomization_that_does_not_build() {
    for text in [
        "secretGenerator: [{name: s, files: [word=@]}]",
        "secretGenerator: [{name: s, files: [word=a/@.b]}]",
        "secretGenerator: [{name: s, envs: [word=@]}]",
        "secretGenerator:\n- name: s\n  literals:\n  - word: @",
        "secretGenerator:\n- name: s\n  literals:\n- word=@",
        "secretGenerator:\n- name: s\n  literals: [word=@\nresources: [",
        "replacements:\n- source: {value: @}\n  targets: [{select: {kind: Secret}}]",
        "helmCharts:\n- name: a\n  valuesInline:\n  word: @",
        "secretGenerators:\n- name: s\n  literals: [word=@]",
        "patches:\n- patch: |\n    kind: Secret\n    stringData:\n  word: @",
        "patches:\n- patch: |\n    kind: Secret\n    stringData:\nword: @",
        "patches:\n- target: {kind: Secret}\n  patch: |\n    - {op: add, path: /a, value: @",
        "patchesStrategicMerge:\n- '{kind: Secret, metadata: {name: absent}, data: {word: @}}'",
        "generators:\n- '{apiVersion: builtin, kind: SecretGenerator, metadata: {name: s}, literals: [@]}'",
    ] {
        assert_never_shown(text, &[]);
    }
}

#[test]
fn a_line_that_holds_no_secret_is_shown() {
    let workspace = Workspace::new(&format!(
        "\n-- kustomization.yaml\nsecretGenerator:\n- name: a\n  literals: [a=b]\nresources:\n- s.yaml\n- absent.yaml\n-- s.yaml\n{SECRET}"
    ));
    assert!(workspace.run(&["build"]).failure().contains("6 | - absent.yaml"));
    for path in ["A.key", "keys/id_rsa"] {
        workspace.write("kustomization.yaml", format!("secretGenerator: [{{name: a, files: [key={path}]}}]"));
        assert!(workspace.run(&["build"]).failure().contains(&format!("`{path}` does not exist")));
    }
}
