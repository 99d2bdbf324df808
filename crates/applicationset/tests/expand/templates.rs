use crate::support::{World, render, set};

#[test]
fn the_default_language_replaces_only_what_it_knows_and_only_once() {
    let fast = |name| World::default().fast("{list: {elements: [{a: '{{b}}', b: x}]}}", name).concat();
    assert_eq!(fast("{{ b }}{{b}} {{a}} {{ c }} {{}}"), "xx {{b}} {{ c }} {{}}");
    assert_eq!(fast("{{b"), "{{b");
    assert_eq!(fast("{{b}} {{b"), "error: this template has a `{{` without a `}}`");
}

#[test]
fn an_empty_set_of_parameters_renders_nothing() {
    assert_eq!(World::default().go("{list: {elements: [{}]}}", "{{.a}}"), ["{{.a}}"]);
}

#[test]
fn go_templates_print_values_as_go_does() {
    assert_eq!(
        render("{{.n}} {{.big}} {{.l}} {{.m}} {{.x}}"),
        "3 1.2e+07 [b a b] map[in:map[x:1] k:v] <no value>"
    );
    assert_eq!(
        render(r#"{{define "t"}}<{{.}}>{{end}}{{range $i, $v := .l}}{{$i}}{{template "t" $v}}{{end}}"#),
        "0<b>1<a>2<b>"
    );
    assert_eq!(render(r#"{{if and .x (fail "no")}}a{{else if eq .x "b"}}b{{else}}c{{end}}"#), "c");
}

#[test]
fn options_can_make_a_missing_key_an_error() {
    let with = |option: &str| {
        let settings = format!("goTemplate: true\n  goTemplateOptions: [{option}]");
        World::default().outline(&set(&settings, "{list: {elements: [{a: b}]}}", "{{.c}}")).concat()
    };
    assert_eq!(with("missingkey=error"), "error: there is no parameter `c`");
    assert_eq!(with("missingkey=zero"), "<no value>");
    assert!(with("strict").starts_with("error: expected `missingkey=`"));
}

#[test]
fn a_function_that_argo_cd_lacks_is_an_error_even_if_it_is_not_reached() {
    assert_eq!(render(r#"{{if false}}{{env "HOME"}}{{end}}"#), "error: there is no template function `env`");
}

#[test]
fn blocks_must_be_closed() {
    for (template, cause) in [
        ("{{if .s}}a", "`if` has no `end`"),
        ("a{{end}}b", "an `end` has nothing to close"),
        ("a{{else}}b", "an `else` is out of place"),
        ("{{if .s}}a{{else}}b{{else}}c{{end}}", "an `else` is out of place"),
    ] {
        assert_eq!(render(template), format!("error: this template has a mistake: {cause}"));
    }
    assert_eq!(render(r#"{{/* {{end}} */}}{{"}}\"{{end}}"}} {{- if .s -}} a {{- end}}"#), r#"}}"{{end}}a"#);
    assert_eq!(render(r#"{{range .l}}{{if eq . "a"}}1{{else if .}}2{{end}}{{end}}!"#), "212!");
}

#[test]
fn no_part_of_a_template_causes_a_panic() {
    let whole = r#"é{{- define "t"}}{{.}}{{end}}{{range $i, $v := (list 'é' 0x1 `r`)}}{{template "t" $v | printf "%5.1q"}}{{else}}{{/* c */}}{{end -}}"#;
    for (at, c) in whole.char_indices() {
        for template in [whole[..at].to_owned() + "}}", whole[..at].to_owned() + &whole[at + c.len_utf8()..]]
        {
            assert!(!render(&template).contains("panicked"), "{template}");
        }
    }
}

#[test]
fn a_function_that_only_we_lack_is_a_gap_if_it_is_reached() {
    assert_eq!(render("a{{if false}}{{now}}{{end}}"), "a");
    assert_eq!(
        render("{{randAlpha 3}}"),
        "gap: the template function `randAlpha` gives another result each time"
    );
    assert_eq!(render(r#"{{set .m "a" 1}}"#), "gap: the template function `set` is not supported");
    assert_eq!(render("{{$_ := merge .m .}}"), "gap: changing a map in place with `merge` is not supported");
}
