use crate::support::{World, set};

fn list(elements: &str) -> String {
    format!("{{list: {{elements: [{elements}]}}}}")
}

fn matrix(first: &str, second: &str) -> String {
    format!("{{matrix: {{generators: [{first}, {second}]}}}}")
}

fn merge(keys: &str, first: &str, second: &str) -> String {
    format!("{{merge: {{mergeKeys: [{keys}], generators: [{first}, {second}]}}}}")
}

#[test]
fn a_matrix_renders_its_second_generator_with_the_first() {
    let generator = matrix(&list("{a: p}, {a: q}"), &list("{b: '{{a}}1'}, {b: '{{a}}2'}"));
    assert_eq!(World::default().fast(&generator, "{{a}}-{{b}}"), ["p-p1", "p-p2", "q-q1", "q-q2"]);
    let generator = matrix(&list("{all: [{b: 1}, {b: 2}]}"), "{list: {elementsYaml: '{{.all | toJson}}'}}");
    assert_eq!(World::default().go(&generator, "{{.b}}"), ["1", "2"]);
}

#[test]
fn values_in_a_matrix_can_name_either_generator() {
    let world = World { files: &[("web/a", "")], ..World::default() };
    let git = "{git: {repoURL: '{{.url}}', directories: [{path: '*'}], values: {a: '{{.url}}', b: '{{.path.path}}'}}}";
    assert_eq!(world.go(&matrix(&list("{url: repo}"), git), "{{.values.a}} {{.values.b}}"), ["repo web"]);
    let nested = matrix(&list("{url: repo}"), &matrix(&list("{c: '{{.url}}'}"), git));
    assert_eq!(world.go(&nested, "{{.c}} {{.values.b}}"), ["repo web"]);
}

#[test]
fn a_clash_in_a_matrix_is_an_error_unless_templates_are_go() {
    let generator = matrix(&list("{values: {a: p}}"), &list("{values: {a: q, b: r}}"));
    assert_eq!(World::default().go(&generator, "{{.values.a}}{{.values.b}}"), ["pr"]);
    assert_eq!(
        World::default().fast(&generator, "a"),
        ["error: the two generators of this `matrix` give different values for `values.a`"]
    );
}

#[test]
fn a_merge_overrides_and_adds_no_sets() {
    let base = list("{k: a, values: {v: p, w: p}}, {k: b, values: {v: p, w: p}}");
    let generator = merge("k", &base, &list("{k: b, values: {v: ''}}, {k: c}"));
    assert_eq!(World::default().fast(&generator, "{{k}}{{values.v}}{{values.w}}"), ["app", "bp"]);
    assert_eq!(World::default().go(&generator, "{{.k}}{{.values.v}}{{.values.w}}"), ["app", "bp"]);
}

#[test]
fn wrong_shapes_are_errors() {
    let one = list("{k: a}");
    for (generator, message) in [
        (matrix(&one, &format!("{one}, {one}")), "a `matrix` needs exactly two generators"),
        (
            matrix(&one, "{list: {}, clusters: {}}"),
            "an item of `matrix` or `merge` can hold only one generator",
        ),
        (matrix(&one, &matrix(&one, &matrix(&one, &one))), "`matrix` and `merge` can be nested only once"),
        (merge("k", &one, ""), "a `merge` needs at least two generators"),
        (merge("", &one, &one), "a `merge` needs at least one key in `mergeKeys`"),
        (
            merge("k", &one, &list("{k: a}, {k: a}")),
            r#"this generator gives two sets with the same `mergeKeys`: {"k":"a"}"#,
        ),
    ] {
        assert_eq!(World::default().fast(&generator, "a"), [format!("error: {message}")]);
    }
}

#[test]
fn a_gap_inside_is_a_gap_of_the_whole_generator() {
    let (world, one) = (World::default(), list("{name: in-cluster}"));
    for (generator, applications, start) in [
        (matrix(&one, "{plugin: {}}"), 0, "matrix:"),
        (matrix(&one, "{clusters: {}}"), 1, "matrix:"),
        (merge("name", &one, "{clusters: {}}"), 0, "merge:"),
    ] {
        let expansion = world.expand(&set("", &generator, "a")).unwrap();
        assert_eq!((expansion.applications.len(), expansion.gaps.len()), (applications, 1));
        assert!(world.text_at(expansion.gaps[0].span).starts_with(start));
    }
}
