use crate::support::World;

#[test]
fn elements_come_before_elements_yaml() {
    let list = "{list: {elementsYaml: '[{a: z}]', elements: [{a: x, values: {b: y}}]}}";
    assert_eq!(World::default().fast(list, "{{a}}/{{values.b}}"), ["x/y", "z/{{values.b}}"]);
}

#[test]
fn only_go_templates_take_other_types_than_strings() {
    let (world, list) = (World::default(), "{list: {elements: [{a: 1}]}}");
    assert_eq!(world.go(list, "{{.a}}"), ["1"]);
    assert!(world.fast(list, "{{a}}")[0].starts_with("error: expected a string"));
}

#[test]
fn a_selector_sees_flattened_parameters() {
    let select = |selector: &str| {
        let elements = "[{n: a, env: {tier: 1}}, {n: b, env: {tier: 2}, tags: [x]}, {n: c}]";
        World::default().go(&format!("{{list: {{elements: {elements}}}, selector: {selector}}}"), "{{.n}}")
    };
    let expression = |text: &str| select(&format!("{{matchExpressions: [{{key: env.tier, {text}}}]}}"));
    assert_eq!(select("{}"), ["a", "b", "c"]);
    assert_eq!(select("{matchLabels: {tags.0: x}}"), ["b"]);
    assert_eq!(expression("operator: In, values: ['1', '3']"), ["a"]);
    assert_eq!(expression("operator: NotIn, values: ['1']"), ["b", "c"]);
    assert_eq!(expression("operator: Exists"), ["a", "b"]);
    assert_eq!(expression("operator: DoesNotExist"), ["c"]);
    assert_eq!(expression("operator: In"), ["error: `In` needs at least one value"]);
}

#[test]
fn other_generators_are_gaps_and_the_rest_goes_on() {
    assert_eq!(
        World::default().fast("{scmProvider: {}}, {list: {elements: [{a: x}]}}, {oci: {}}", "{{a}}"),
        ["x", "gap: the `scmProvider` generator needs a server", "gap: the `oci` generator is not known"]
    );
    assert_eq!(World::default().fast("{clusters: null}", "a"), ["error: this names no generator"]);
}
