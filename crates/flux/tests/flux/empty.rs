//! Builds that give no objects, and whether that is meant.

use crate::support::{Run, config_map, tree};

const SPECS: [&str; 2] = ["", "targetNamespace: shop\nimages: [{name: a, newTag: v2}]"];

fn with_file(file: &str, spec: &str) -> Run {
    tree("").with("app/a.yaml", config_map("a", "")).with("app/kustomization.yaml", file).spec(spec).app()
}

#[track_caller]
fn is_accident(run: &Run) -> bool {
    assert_eq!(run.objects().count(), 0);
    run.success().units()[0].rendered().expect("it is rendered").is_empty_by_accident()
}

#[test]
fn an_empty_kustomization_is_an_error_whatever_the_spec_adds() {
    let header = "apiVersion: kustomize.config.k8s.io/v1beta1\nkind: Kustomization\n";
    for file in ["", "# resources: [a.yaml]\n", "---\n", "{}", header, "resources:\n# - a.yaml\n"] {
        for spec in SPECS {
            let run = with_file(file, spec);
            assert!(run.error().ends_with("is empty"), "{file:?}: {}", run.error());
            assert_eq!(run.errors()[0].help().unwrap(), "to build nothing, write `resources: []`");
        }
    }
}

#[test]
fn a_kustomization_that_has_lost_its_resources_is_an_error() {
    for file in ["namespace: shop", "namespace: shop\nresources:\n# - a.yaml", "components: []"] {
        assert_eq!(
            with_file(file, "").error(),
            "app/kustomization.yaml:1:1: this kustomization has no `resources`, and builds nothing"
        );
    }
}

#[test]
fn an_empty_list_says_that_nothing_is_meant() {
    let run = with_file("resources: []", "targetNamespace: shop");
    assert_eq!((is_accident(&run), run.warnings()), (false, vec![]));
    let below = tree("\n-- app/sub/kustomization.yaml\nresources: []").spec("").app();
    assert_eq!((is_accident(&below), below.warnings()), (false, vec![]));
}

#[test]
fn a_directory_without_manifests_is_empty_by_accident() {
    let none = "no `*.yaml` or `*.yml` file that is not ignored";
    let blank = "its YAML files hold no objects";
    let stray = "{apiVersion: kustomize.config.k8s.io/v1beta1, kind: Kustomization, metadata: {name: a}}";
    for (path, content, cause) in [
        ("app/a.json", &*config_map("a", ""), none),
        ("app/.sops.yaml", "creation_rules: []", none),
        ("app/a.yaml", "", blank),
        ("app/sub/a.yml", "---\n# kind: ConfigMap\n---\n", blank),
        ("app/kustomisation.yaml", stray, blank),
    ] {
        let run = tree("").with(path, content).spec("").app();
        assert!(is_accident(&run), "{path}");
        let expected = format!("flux-empty: `app` builds nothing, as it has no kustomization, and {cause}");
        assert_eq!(run.messages().last(), Some(&expected));
        assert_eq!(run.warnings().last().unwrap(), "flux-empty ks.yaml:6");
    }
}

#[test]
fn objects_that_the_spec_deletes_or_adds_are_no_accident() {
    let delete =
        "patches: [{patch: '{apiVersion: v1, kind: ConfigMap, metadata: {name: a}, $patch: delete}'}]";
    assert!(!is_accident(&tree("").with("app/a.yaml", config_map("a", "")).spec(delete).app()));
    let run = tree("\n-- app/notes.txt\n-- extra/kustomization.yaml\nkind: Component\nresources: [a.yaml]")
        .with("extra/a.yaml", config_map("a", ""))
        .spec("components: [../extra]")
        .app();
    assert_eq!((run.names(), run.warnings()), ("a".to_owned(), vec![]));
    assert!(!run.success().units()[0].rendered().unwrap().is_empty_by_accident());
}
