use crate::support::{World, render};

#[track_caller]
fn assert_refused(outline: &str, limit: &str) {
    assert!(outline.starts_with("error: ") && outline.contains(limit), "{outline:.200}");
}

#[test]
fn a_matrix_cannot_blow_up() {
    let list = |key: &str| format!("{{list: {{elements: [{}]}}}}", format!("{{{key}: x}},").repeat(101));
    let matrix = format!("{{matrix: {{generators: [{}, {}]}}}}", list("a"), list("b"));
    assert_refused(&World::default().fast(&matrix, "a").concat(), "more than 10000 sets");
}

#[test]
fn a_value_cannot_grow_without_end() {
    for template in [
        "{{repeat 9000000000000000000 .s}}",
        "{{indent 9000000000 .s}}",
        "{{until 9000000000}}",
        "{{$s := .s}}{{range 64}}{{$s = print $s $s}}{{end}}",
        "{{$l := .l}}{{range 64}}{{$l = list $l $l}}{{end}}",
        r#"{{printf (repeat 9999 "%[1]s") (repeat 9999 .s)}}"#,
        "{{range 999}}{{repeat 9999 $.s}}{{end}}",
    ] {
        assert_refused(&render(template), "larger than 8 MiB");
    }
    assert_refused(&render("{{$l := .l}}{{range 999}}{{$l = list $l}}{{end}}"), "200 levels");
    assert_refused(
        &render(&format!("{{{{if 0}}}}{}{{{{end}}}}", "{{else if 0}}".repeat(999))),
        "200 branches",
    );
}

#[test]
fn work_without_output_ends_too() {
    // Most of the allowance goes first, to keep the test quick.
    let spend = r#"{{$s := repeat 1000000 "a"}}{{range 265}}{{$t := $s}}{{end}}"#;
    let calls: String = (0..60)
        .map(|n| {
            format!(r#"{{{{define "{n}"}}}}{0}{0}{{{{end}}}}"#, format!(r#"{{{{template "{}"}}}}"#, n + 1))
        })
        .collect();
    for template in ["{{range 9000000000}}{{end}}", &(calls + r#"{{define "60"}}{{end}}{{template "0"}}"#)] {
        assert_refused(&render(&format!("{spend}{template}")), "more than 256 MiB");
    }
}
