use crate::support::{World, set};

fn world() -> World {
    let files = &[
        ("apps/.hidden/a.txt", ""),
        ("apps/My_App/deep/config.json", "{\n\t\"env\": {\"name\": \"dev\", \"ports\": [80, 1000000]}\n}"),
        ("apps/db/config.json", r#"[{"env": {"name": "a"}}, {"env": {"name": "b"}}]"#),
        ("apps/db-2/a.txt", "a: ["),
        ("empty.yaml", ""),
        ("flags.yaml", "debug: yes\nmode: 0x10\nversion: 1.10\npath: mine\n---\nignored: true"),
    ];
    World { files, ..World::default() }
}

fn git(fields: &str) -> String {
    format!("{{git: {{repoURL: repo, revision: HEAD, {fields}}}}}")
}

#[test]
fn directories_match_one_level_and_are_not_hidden() {
    let find = |patterns: &str| world().fast(&git(&format!("directories: [{patterns}]")), "{{path}}");
    assert_eq!(find("{path: '*'}"), ["apps"]);
    assert_eq!(find("{path: 'apps/**'}"), ["apps/My_App", "apps/db", "apps/db-2"]);
    assert_eq!(find("{path: 'apps/db*', exclude: true}, {path: 'apps/*'}"), ["apps/My_App"]);
    assert_eq!(find("{path: 'apps/[^A-Z]?'}, {path: '*/*/*'}"), ["apps/My_App/deep", "apps/db"]);
    assert_eq!(find("{path: 'apps/['}"), ["error: this is not a valid pattern"]);
}

#[test]
fn a_directory_gives_its_path_in_parts() {
    let generator = git("directories: [{path: 'apps/M*'}], pathParamPrefix: p");
    let fast = "{{p.path}} {{p.path[0]}} {{p.path.basename}} {{p.path.basenameNormalized}}";
    let go = "{{with .p.path}}{{.path}} {{index .segments 0}} {{.basename}} {{.basenameNormalized}}{{end}}";
    assert_eq!(world().fast(&generator, fast), ["apps/My_App apps My_App my-app"]);
    assert_eq!(world().go(&generator, go), ["apps/My_App apps My_App my-app"]);
}

#[test]
fn file_patterns_cross_directories() {
    let find = |patterns: &str| world().go(&git(&format!("files: [{patterns}]")), "{{.env.name}}");
    assert_eq!(find("{path: 'apps/*.json'}"), ["dev", "a", "b"]);
    assert_eq!(find("{path: 'apps/db/*', exclude: true}, {path: '**/config.json'}"), ["dev"]);
    assert_eq!(find("{path: ./apps/db/}"), ["a", "b"]);
    assert_eq!(find("{path: 'apps/db/**/config.json'}"), [""; 0]);
}

#[test]
fn files_are_read_as_go_reads_them() {
    let file = |path: &str, name| world().fast(&git(&format!("files: [{{path: '{path}'}}]")), name);
    assert_eq!(
        file("*/deep/*", "{{env.ports.0}} {{env.ports.1}} {{path.filename}}"),
        ["80 1e+06 config.json"]
    );
    assert_eq!(
        file("flags.yaml", "{{debug}} {{mode}} {{version}} {{path}} {{ignored}}"),
        ["true 16 1.1 . {{ignored}}"]
    );
    assert_eq!(file("empty.yaml", "{{path.filenameNormalized}}"), ["empty.yaml"]);
}

#[test]
fn values_see_the_parameters_but_not_each_other() {
    let generator = git("directories: [{path: apps}], values: {a: '{{path}}!', b: '{{values.a}}'}");
    assert_eq!(world().fast(&generator, "{{values.a}} {{values.b}}"), ["apps! {{values.a}}"]);
}

#[test]
fn a_broken_file_is_blamed_itself() {
    let world = world();
    let error = world.expand(&set("", &git("files: [{path: apps/db-2}]"), "a")).unwrap_err();
    assert_eq!(world.sources.get(error.span()).unwrap().name(), "apps/db-2/a.txt");
}

#[test]
fn an_unavailable_repository_is_a_gap_without_its_password() {
    let outline =
        world().fast("{git: {repoURL: 'https://me:hunter2@example.com/r', files: [{path: a}]}}", "a");
    assert!(outline[0].ends_with("example.com/r at `HEAD` is not available offline"), "{outline:?}");
    assert!(!outline[0].contains("hunter2"));
}
