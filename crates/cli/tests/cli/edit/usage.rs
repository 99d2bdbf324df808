//! How arguments are read, and what is printed.

use super::{BINARY, Repository};

const START: &str = "resources:\n- ../base # shared\n";

fn repository() -> Repository {
    Repository::new(BINARY, Some(START))
}

#[test]
fn each_command_writes_its_field_and_its_opposite_restores_the_file() {
    for (edit, added, undo) in [
        ("add resource s*.yaml", "- service.yaml\n", "remove resource *.yaml"),
        ("add resource --no-verify later", "- later\n", "remove resource later"),
        (
            "add resource https://example.invalid/a?ref=v1",
            "- https://example.invalid/a?ref=v1\n",
            "remove resource https://*/*",
        ),
        ("add base ../tls,plugins", "- ../tls\n- plugins\n", "remove resource ../tls plugins"),
        ("add transformer plugins/l*", "transformers:\n- plugins/label.yaml\n", "remove transformer */*"),
        ("add component ../tls", "components:\n- ../tls\n", "remove component ../t*"),
        ("set namesuffix -- -v2", "nameSuffix: -v2\n", "set namesuffix "),
        ("add label a:b --without-selector=false", "commonLabels:\n  a: b\n", "remove label a,z -i"),
        ("set annotation a:b c:d", "commonAnnotations:\n  a: b\n  c: d\n", "remove annotation a,c"),
        (
            "add buildmetadata managedByLabel",
            "buildMetadata:\n- managedByLabel\n",
            "remove buildmetadata managedByLabel",
        ),
        (
            "add patch --patch -x --name a --name b",
            "patches:\n- patch: -x\n  target:\n    name: b\n",
            "remove patch --name=b --patch=-x",
        ),
        (
            "add secret s --from-file motd.txt,\"e=settings.env\" --from-literal a=b,c --disableNameSuffixHash",
            "secretGenerator:\n- name: s\n  type: Opaque\n  literals:\n  - a=b,c\n  files:\n  - motd.txt\n  - e=settings.env\n  options:\n    disableNameSuffixHash: true\n",
            "remove secret s",
        ),
        (
            "add configmap c --namespace x --behavior merge --from-env-file settings.env",
            "configMapGenerator:\n- name: c\n  namespace: x\n  behavior: merge\n  envs:\n  - settings.env\n",
            "remove configmap c --namespace x",
        ),
    ] {
        let repository = repository();
        assert_eq!(repository.run(&format!("edit {edit}")).success(), "");
        assert_eq!(repository.text(), format!("{START}{added}"));
        repository.run(&format!("edit {undo}")).success();
        assert_eq!(repository.text(), START);
    }
}

#[test]
fn a_failure_has_status_1_names_its_cause_and_writes_nothing() {
    for (line, cause) in [
        ("edit set image web", "NAME:TAG"),
        ("edit set namespace a b", "unexpected argument"),
        ("edit add resource service.yaml nope", "`nope`"),
        ("edit add label a:b --include-templates", "--without-selector"),
        ("edit add patch --kind Pod", "`--path` and `--patch`"),
        ("edit add configmap c --from-file ../base/workloads.yaml", "outside"),
        ("edit set secret s --from-literal a=b", "has no `s`"),
        ("create", "already exists"),
    ] {
        let repository = repository();
        let message = repository.run(line).failure();
        assert!(message.contains(cause), "{line}: {message}");
        assert_eq!(repository.text(), START);
    }
}

#[test]
fn a_broken_file_is_shown_with_its_place() {
    let output = Repository::new(BINARY, Some("resources:\n\t- a\n")).run("edit set namespace a");
    assert!(output.stderr.contains("kustomization.yaml:2:"));
}

#[test]
fn an_unknown_subcommand_fails_and_a_missing_one_gives_help() {
    let repository = repository();
    for line in ["edit rename web", "edit add image web", "edit set imgae web:1", "edit remove image web"] {
        assert!(repository.run(line).failure().contains("unrecognized subcommand"), "{line}");
    }
    assert!(repository.run("edit set imgae web:1").stderr.contains("'image'"));
    for line in ["edit", "edit add", "edit set", "edit remove"] {
        assert!(repository.run(line).success().contains("Examples:"), "{line}");
    }
    assert_eq!(repository.text(), START);
}

#[test]
fn a_configuration_is_added_once_and_only_if_it_exists() {
    let repository = repository();
    assert_eq!(repository.run("edit add configuration plugins/*.yaml").success(), "");
    let again = repository.run("edit add configuration plugins/map.yaml nope.yaml");
    assert!(again.stderr.contains("already in `configurations`") && again.stderr.contains("`nope.yaml`"));
    again.success();
    assert_eq!(
        repository.text(),
        format!("{START}configurations:\n- plugins/label.yaml\n- plugins/map.yaml\n")
    );
}

#[test]
fn newer_fields_and_unquoted_numbers_stay_as_they_are() {
    let kept = "\
nameSuffix: 01
labels:
- pairs: {a: b}
  includeVolumeClaimTemplates: true
";
    let images = "images:\n- name: web\n  newTag: 1.10\n";
    let repository = Repository::new(BINARY, Some(&format!("bases: [../base]\n{images}{kept}")));
    for line in ["edit set image proxy:v2", "edit add label --without-selector c:d", "edit fix"] {
        repository.run(line).success();
    }
    let text = repository.text();
    assert!(text.contains("- name: web\n  newTag: 1.10\n"), "{text}");
    assert!(text.ends_with(&format!("{kept}- pairs:\n    c: d\n")), "{text}");
    let built = repository.built_by(BINARY).unwrap();
    assert!(built.contains("image: web:1.10\n") && built.contains("name: web01\n"), "{built}");

    repository.run("edit set image web:1.1").success();
    assert!(repository.text().contains("newTag: \"1.1\"\n"));
}

#[test]
fn init_writes_the_fields_of_its_flags() {
    let repository = Repository::new(BINARY, None);
    repository.run("init --resources ../base,a*.yaml --namesuffix -x --labels a:1,b").success();
    let fields =
        "resources:\n- ../base\n- account.yaml\nnameSuffix: -x\ncommonLabels:\n  a: \"1\"\n  b: \"\"\n";
    assert_eq!(
        repository.text(),
        format!("apiVersion: kustomize.config.k8s.io/v1beta1\nkind: Kustomization\n{fields}")
    );
}

#[test]
fn fix_takes_the_flags_of_the_build_and_lists_what_it_moved() {
    let repository = Repository::new(BINARY, Some("bases: [../base/workloads.yaml]\n"));
    assert!(repository.run("edit fix").failure().contains("outside"));
    assert_eq!(
        repository.run("edit fix --load-restrictor LoadRestrictionsNone").success(),
        "Fixed fields:\n  bases -> resources\n"
    );
}
