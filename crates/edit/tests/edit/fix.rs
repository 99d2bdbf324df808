//! `edit fix`.

use krustomize_build::{Engine, Options};
use krustomize_edit::{Diagnostic, Editor};

use crate::Project;

const HEAD: &str = "apiVersion: kustomize.config.k8s.io/v1beta1\nkind: Kustomization\n";

fn project(fields: &str) -> Project {
    let pod = "apiVersion: v1\nkind: Pod\nmetadata: {name: web}\nspec: {containers: [{name: c, image: i}]}\n";
    let annotate =
        |value| format!("apiVersion: v1\nkind: Pod\nmetadata: {{name: web, annotations: {{by: {value}}}}}\n");
    Project::new(format!("{HEAD}{fields}"))
        .with("pod.yaml", pod)
        .with("old.yaml", annotate("old"))
        .with("new.yaml", annotate("new"))
        .with("base/kustomization.yaml", "resources: [service.yaml]\n")
        .with(
            "base/service.yaml",
            "apiVersion: v1\nkind: Service\nmetadata: {name: db}\nspec: {ports: [{name: sql}]}\n",
        )
}

fn fix(editor: &mut Editor) -> Result<(), Diagnostic> {
    editor.fix(true, &|files| Engine::new(files, Options::default())).map(drop)
}

#[track_caller]
fn check(project: &Project, after: &str) {
    project.edit(&fix).unwrap();
    assert_eq!(project.text(), format!("{HEAD}{after}"));
}

#[test]
fn fields_are_renamed_where_they_stand() {
    check(
        &project(
            "# what\nbases:\n- base # shared\n\n# who\ncommonLabels: # all\n  # team\n  a: 'b' # ours\nnamespace: x\n",
        ),
        "# what\nresources:\n- base # shared\n\n# who\nlabels:\n- pairs: # all\n    # team\n    a: 'b' # ours\n  includeSelectors: true\nnamespace: x\n",
    );
}

#[test]
fn patches_keep_the_order_in_which_they_apply_and_their_comments() {
    let inline = "kind: Pod\n@apiVersion: v1\n@metadata: {name: web}\n";
    let json = "- target: {kind: Pod, name: web} # json\n  patch: '[{op: add, path: /a, value: b}]'\n";
    let merge = format!("# first\n- old.yaml # file\n- |\n  {}", inline.replace('@', "  "));
    let merged = format!("# first\n- path: old.yaml # file\n- patch: |\n    {}", inline.replace('@', "    "));
    check(
        &project(&format!(
            "resources: [pod.yaml]\npatchesJson6902:\n{json}patches:\n- path: new.yaml\npatchesStrategicMerge:\n{merge}"
        )),
        &format!("resources: [pod.yaml]\npatches:\n{merged}- path: new.yaml\n{json}"),
    );
    check(
        &project(&format!("resources: [pod.yaml]\npatchesStrategicMerge:\n{merge}")),
        &format!("resources: [pod.yaml]\npatches:\n{merged}"),
    );
}

#[test]
fn the_type_is_added_below_the_header() {
    let project = Project::new("# licence\n---\nresources: []\n");
    project.edit(&fix).unwrap();
    assert_eq!(project.text(), format!("# licence\n---\n{HEAD}resources: []\n"));
}

#[test]
fn a_move_that_changes_the_build_is_refused() {
    let patch =
        "- target: {kind: Pod, name: web}\n  patch: '[{op: replace, path: /metadata/name, value: w}]'\n";
    let fields = format!("resources: [pod.yaml]\nnamePrefix: p-\npatchesJson6902:\n{patch}");
    assert_eq!(project(&fields).refusal(&fix), "moving `patchesJson6902` to `patches` would change Pod w");

    let component = Project::new(format!("kind: Component\nnamePrefix: p-\npatchesJson6902:\n{patch}"));
    assert!(component.refusal(&fix).contains("the builds that use this component"));
}

#[test]
fn a_move_after_which_only_krustomize_could_build_is_refused() {
    let patch =
        "- target: {kind: Pod, name: web}\n  patch: '[{op: add, path: /metadata/labels/c, value: d}]'\n";
    let fields = format!("resources: [pod.yaml]\ncommonLabels: {{a: b}}\npatchesJson6902:\n{patch}");
    assert!(
        project(&fields).refusal(&fix).ends_with("would need the `json-add` repair, which kustomize lacks")
    );
}

#[test]
fn comments_below_a_patch_are_written_once() {
    check(
        &project("resources: [pod.yaml]\npatchesStrategicMerge:\n- old.yaml\n  # one\n  # two\n"),
        "resources: [pod.yaml]\npatches:\n- path: old.yaml\n    # one\n    # two\n",
    );
}

#[test]
fn a_kustomization_that_does_not_build_is_refused() {
    assert!(project("bases: [nowhere]\n").refusal(&fix).contains("`nowhere` does not exist"));
}

fn with_vars(arguments: &str) -> Project {
    let var = |name| format!("- name: {name}\n  objref: {{apiVersion: v1, kind: Service, name: db}}\n");
    let vars = format!(
        "{}{}  fieldref: {{fieldpath: 'spec.ports[0].name'}}\n{}",
        var("HOST"),
        var("PORT"),
        var("UNUSED")
    );
    let pod = format!(
        "apiVersion: v1\nkind: Pod\nmetadata: {{name: web}}\nspec: {{containers: [{{name: c, args: {arguments}}}]}}\n"
    );
    project(&format!("resources: [base, pod.yaml]\nnamePrefix: p-\nvars:\n{vars}")).with("pod.yaml", pod)
}

#[test]
fn vars_become_replacements() {
    let project = with_vars("['$(HOST)', 'a/$(PORT)/b', '$(HOST)']");
    let notices = project.edit(&fix).unwrap();
    assert_eq!(notices, ["this build does not use the var `UNUSED`, so it has no replacement"]);
    let replacements = "\
replacements:
- source:
    version: v1
    kind: Service
    name: db
  targets:
  - select:
      kind: Pod
      name: p-web
    fieldPaths:
    - spec.containers.0.args.0
    - spec.containers.0.args.2
- source:
    version: v1
    kind: Service
    name: db
    fieldPath: spec.ports.0.name
  targets:
  - select:
      kind: Pod
      name: p-web
    fieldPaths:
    - spec.containers.0.args.1
    options:
      delimiter: /
      index: 1
";
    assert_eq!(project.text(), format!("{HEAD}resources: [base, pod.yaml]\nnamePrefix: p-\n{replacements}"));
}

#[test]
fn a_var_between_different_characters_is_refused() {
    let message = with_vars("['http://$(HOST):80']").refusal(&fix);
    assert_eq!(message, "no replacement can set `$(HOST)` in `spec.containers.0.args.0` of Pod p-web");
}

#[test]
fn vars_stay_if_an_overlay_would_get_other_objects() {
    let overlay = |fields| with_vars("['$(HOST)']").with("../overlays/prod/kustomization.yaml", fields);
    let renaming = overlay("resources: [../../app]\nnameSuffix: -prod");
    assert_eq!(renaming.refusal(&fix), "moving `vars` to `replacements` would change Pod p-web-prod");
    assert!(renaming.edit(&fix).unwrap_err().render(false).contains("overlays/prod`, which includes this"));

    let labelling = overlay("resources: [../../app]\ncommonAnnotations: {team: shop}");
    labelling.edit(&fix).unwrap();
    assert!(labelling.text().contains("replacements:"));
}
