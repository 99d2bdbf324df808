//! ExternalArtifacts that an ArtifactGenerator copies together.

use crate::support::{Tree, config_map, from_source, tree};

/// A cluster that builds the root of an artifact with the operations `copy`, which start on line 8.
fn generated(copy: &str) -> Tree {
    let generator = format!(
        "apiVersion: source.extensions.fluxcd.io/v1beta1
kind: ArtifactGenerator
metadata: {{name: all, namespace: flux-system}}
spec:
  sources: [{{alias: repo, kind: GitRepository, name: flux-system}}, {{alias: far, kind: Bucket, name: far}}]
  artifacts:
  - name: app
    copy: [{copy}]"
    );
    let app =
        from_source("{kind: ExternalArtifact, name: app}", "app", "./", "buildMetadata: [originAnnotations]");
    let tree = tree("").with("clusters/prod/generator.yaml", generator).with("clusters/prod/app.yaml", app);
    tree.with("src/a.yaml", config_map("a", "k: a, l: a")).with("src/sub/b.yaml", config_map("b", ""))
}

/// Where the artifact has its files.
fn layout(copy: &str) -> String {
    let run = generated(copy).cluster();
    let origins = run.objects().filter_map(|object| {
        object.node().text_at(&["metadata", "annotations", "config.kubernetes.io/origin"])
    });
    origins.map(|origin| origin.trim_start_matches("path: ").trim()).collect::<Vec<_>>().join(" ")
}

#[test]
fn copying_follows_cp() {
    for (from, to, paths) in [
        ("src/**", "", "a.yaml sub/b.yaml"),
        ("src/**", "x/", "x/a.yaml x/sub/b.yaml"),
        ("src/", "x/", "x/src/a.yaml x/src/sub/b.yaml"),
        ("src/*.yaml", "x/", "x/a.yaml"),
        ("src/a.yaml", "x/", "x/a.yaml"),
        ("src/a.yaml", "x/renamed.yaml", "x/renamed.yaml"),
        ("src/a.yaml", "../../up.yaml", "up.yaml"),
    ] {
        assert_eq!(layout(&format!("{{from: '@repo/{from}', to: '@artifact/{to}'}}")), paths, "{from} {to}");
    }
    assert_eq!(layout("{from: '@repo/src/**', to: '@artifact/', exclude: ['**/sub/**']}"), "a.yaml");
    assert_eq!(
        layout("{from: '@repo/', to: '@artifact/', exclude: ['a.*', 'clusters/**']}"),
        "src/sub/b.yaml"
    );
}

#[test]
fn a_later_copy_overwrites_or_merges() {
    let data = |strategy| {
        let copy = format!(
            "{{from: '@repo/src/**', to: '@artifact/'}}, {{from: '@repo/over.yaml', to: '@artifact/a.yaml', strategy: {strategy}}}"
        );
        generated(&copy).with("over.yaml", config_map("a", "l: over")).cluster().json("a", "/data")
    };
    assert_eq!([data("Overwrite"), data("Merge")], [r#"{"l":"over"}"#, r#"{"k":"a","l":"over"}"#]);
}

#[test]
fn messages_name_the_real_file_and_only_copied_files_exist() {
    let tree = generated("{from: '@repo/src/sub/**', to: '@artifact/'}");
    let error = tree.with("src/sub/kustomization.yaml", "resources: [b.yaml, ../a.yaml]").cluster().error();
    assert_eq!(error, "src/sub/kustomization.yaml:1:21: `../a.yaml` does not exist");
}

#[test]
fn a_bad_operation_is_placed() {
    let error = |copy| generated(copy).cluster().error();
    assert_eq!(
        error("{from: '@repo/gone/**', to: '@artifact/'}"),
        "clusters/prod/generator.yaml:8:19: no file matches `gone/**`"
    );
    assert!(error("{from: '@rep/src', to: '@artifact/'}").contains("8:19: `from` must start with `@`"));
    assert!(error("{from: '@repo/src', to: /x}").contains("8:36: `to` must start with `@artifact/`"));
}

#[test]
fn an_artifact_that_needs_another_source_or_an_archive_is_skipped() {
    for copy in
        ["{from: '@far/**', to: '@artifact/'}", "{from: '@repo/a.tgz', to: '@artifact/', strategy: Extract}"]
    {
        assert_eq!(generated(copy).cluster().warnings(), ["flux-source clusters/prod/app.yaml:5"]);
    }
}
