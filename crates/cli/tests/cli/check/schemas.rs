//! Where schemas come from, and what becomes of a bad one.

use super::{briefs, transcript};
use crate::support::Workspace;

pub(crate) const APP: &str = "
-- app/kustomization.yaml
resources: [widget.yaml]
-- app/widget.yaml
apiVersion: tools.example.com/v1
kind: Widget
metadata: {name: a}
spec: {size: big}
";

pub(crate) const SCHEMA: &str = r##"{
  "type": "object",
  "properties": {"spec": {"$ref": "#/definitions/spec"}},
  "definitions": {"spec": {"additionalProperties": false, "properties": {"size": {"type": ["integer", "null"]}}}}
}
"##;

pub(crate) const FOUND: &str = "app/widget.yaml:4 wrong-type: `size` must be an integer, not a string";

/// The app, whose object has `spec` and a definition with the schema `of_spec` for it.
fn defined(of_spec: &str, spec: &str) -> Workspace {
    let workspace = Workspace::new(&APP.replace("{size: big}", spec));
    let crd = format!(
        "apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: {{name: widgets.tools.example.com}}
spec:
  group: tools.example.com
  scope: Namespaced
  names: {{kind: Widget, plural: widgets}}
  versions: [{{name: v1, served: true, storage: true, schema: {{openAPIV3Schema: {{type: object, properties: {{
    spec: {of_spec} }}}}}}}}]"
    );
    workspace.write("crds/widget.yaml", crd);
    workspace
}

#[test]
fn a_catalogue_is_a_folder_or_a_pattern() {
    for (file, given) in [
        ("all/tools.example.com/widget_v1.json", "all"),
        ("all/widget-tools-v1.json", "all/"),
        ("all/v1/widget.json", "all/{{.ResourceAPIVersion}}/{{.ResourceKind}}.json"),
    ] {
        let workspace = Workspace::new(APP);
        workspace.write(file, SCHEMA);
        assert_eq!(briefs(&workspace, "check"), [""; 0]);
        assert_eq!(briefs(&workspace, &format!("check --crd {given}")), [FOUND]);
        workspace.write("krustomize.toml", format!("crds = ['{given}']\n"));
        assert_eq!(briefs(&workspace, "check"), [FOUND]);
    }
}

#[test]
fn settings_and_schemas_are_read_as_people_save_them() {
    let workspace = Workspace::new(APP);
    let saved = |text: &str| format!("\u{feff}{}", text.replace('\n', "\r\n"));
    workspace.write("all/tools.example.com/widget_v1.json", saved(SCHEMA));
    workspace.write("krustomize.toml", saved("# Schemas.\n[paths.app]\ncrds = ['all']\n"));
    assert_eq!(briefs(&workspace, "check"), [FOUND]);
}

#[test]
fn a_mistake_in_a_catalogues_name_is_an_error() {
    let workspace = Workspace::new(APP);
    assert!(transcript(&workspace, "check --crd {{.Kind}}.json").contains("unknown variable `.Kind`"));
    assert!(
        transcript(&workspace, "check --crd gone/{{.ResourceKind}}.json").contains("`gone` does not exist")
    );
    workspace.write("krustomize.toml", "crds = ['../{{.ResourceKind}}.json']\n");
    assert!(transcript(&workspace, "check").contains("is outside the repository"));
}

#[test]
fn the_settings_can_name_definitions() {
    let workspace = defined("{type: object, properties: {size: {type: integer}}}", "{size: big}");
    workspace.write("krustomize.toml", "crds = ['crds']\n");
    assert_eq!(briefs(&workspace, "check"), [FOUND]);
}

#[test]
fn a_file_can_name_its_schema() {
    let workspace = Workspace::new(APP);
    workspace.write("schemas/mine.json", SCHEMA);
    workspace.write("schemas/gadget_v1.json", SCHEMA);
    let object = workspace.read("app/widget.yaml");
    let check = |schema: &str| {
        workspace.write(
            "app/widget.yaml",
            format!(
                "# yaml-language-server: $schema={schema}\n---\n{object}---\n{}",
                object.replace("a}", "b}")
            ),
        );
        briefs(&workspace, "check")
    };
    // The line is about the first document alone.
    assert_eq!(check("../schemas/mine.json"), [FOUND.replace(":4", ":6")]);
    assert_eq!(check("../schemas/gadget_v1.json"), [""; 0]);
    assert_eq!(check("gone.json"), ["app/widget.yaml:1 bad-schema: there is no such schema"]);

    let outside = Workspace::new("");
    outside.write("mine.json", SCHEMA);
    let found = check(&outside.path("mine.json").to_string_lossy());
    assert!(matches!(&found[..], [one] if one.ends_with("is outside the repository")), "{found:?}");
}

#[test]
fn a_broken_schema_is_told_once_and_the_rest_is_checked() {
    let many = format!("[{}]", ["1"; 1001].join(", "));
    for (broken, message) in [
        ("type: string, pattern: '(a'", "this pattern does not parse"),
        ("type: strnig", "there is no type `strnig`"),
        ("$ref: '#/gone'", "this reference leads to no schema"),
        ("type: string, x-kubernetes-validations: [rule: 'self ==']", "this rule does not parse"),
        (
            &format!("type: string, x-kubernetes-validations: [rule: 'sets.contains({many}, {many})']"),
            "costs too much",
        ),
    ] {
        let of_spec = format!(
            "{{type: object, properties: {{names: {{type: array, items: {{{broken}}}}}, size: {{type: integer, maximum: 1}}}}}}"
        );
        let found = briefs(&defined(&of_spec, "{names: [a, b], size: 2}"), "check --crd crds");
        let [warning, error] = &found[..] else { panic!("{found:?}") };
        assert!(
            warning.starts_with("crds/widget.yaml:9 bad-schema: ") && warning.contains(message),
            "{warning}"
        );
        assert!(error.ends_with("`size` must be at most 1"), "{error}");
    }
}

#[test]
fn a_rule_that_reads_no_field_of_its_schema_is_not_the_objects_fault() {
    let of_spec =
        "{type: object, properties: {size: {type: string}}, x-kubernetes-validations: [rule: self.sise < 3]}";
    let expected = ["crds/widget.yaml:9 bad-schema: this rule reads `sise`, which its schema does not have"];
    assert_eq!(briefs(&defined(of_spec, "{size: big}"), "check --crd crds"), expected);
}

#[test]
fn a_definition_whose_rule_does_not_parse_is_one_error() {
    let workspace = defined("{type: object, x-kubernetes-validations: [rule: '(']}", "{}");
    workspace.write("kustomization.yaml", "resources: [app, crds/widget.yaml]\n");
    assert!(transcript(&workspace, "check").ends_with("\n1 error: 1 bad-schema.\n[1]"));
}

#[test]
fn a_file_that_is_no_schema_is_a_warning() {
    for text in ["{\"type\": ", "[1]", "", r##"{"anyOf": [{"$ref": "#"}, {"$ref": "#"}]}"##] {
        let workspace = Workspace::new(APP);
        workspace.write("all/widget.json", text);
        let printed = transcript(&workspace, "check --crd all/{{.ResourceKind}}.json");
        assert!(printed.ends_with("\n1 warning: 1 bad-schema.\n[0]"), "{printed}");
    }
}

#[test]
fn a_rule_that_cannot_be_run_is_named() {
    let workspace = defined("{type: object, x-kubernetes-validations: [rule: 'isSemver(\"a\")']}", "{}");
    assert!(
        transcript(&workspace, "check --crd crds")
            .contains("Not checked in Widget: rules that use `isSemver`.\n")
    );
}

#[test]
fn a_named_release_makes_a_gone_api_an_error() {
    let workspace = Workspace::new(APP);
    let flow = "apiVersion: flowcontrol.apiserver.k8s.io/v1beta3\nkind: FlowSchema\nmetadata: {name: a}\n\
                spec: {priorityLevelConfiguration: {name: a}}\n";
    workspace.write("app/widget.yaml", flow);
    assert!(transcript(&workspace, "check").ends_with("1 warning: 1 unserved-kind.\n[0]"));
    assert!(
        transcript(&workspace, "check --kubernetes-version v1.32.4")
            .ends_with("1 error: 1 unserved-kind.\n[1]")
    );
    assert!(
        transcript(&workspace, "check --kubernetes-version 1.31")
            .ends_with("1.31.\nNo errors or warnings.\n[0]")
    );
    assert!(transcript(&workspace, "check --kubernetes-version 1.20").contains("choose one of"));
    workspace.write("krustomize.toml", "[paths.app]\nkubernetes-version = '1.31.2'\n");
    assert_eq!(briefs(&workspace, "check"), [""; 0]);
}
