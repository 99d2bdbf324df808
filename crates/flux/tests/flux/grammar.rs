//! The grammar of substitution, on plain text.

use krustomize_flux::{SubstitutionError, Variables, substitute};
use proptest::prelude::*;
use proptest::test_runner::RngSeed;

fn expand(text: &str, strict: bool) -> Result<String, SubstitutionError> {
    let mut variables = Variables::default();
    for (name, value) in
        [("v", "a.b.c"), ("e", ""), ("p", "x/y/Z"), ("u", "éß"), ("lines", "a\nb\n"), ("k", "-3")]
    {
        variables.set(name, value);
    }
    substitute(text, &variables, strict)
}

/// Each row gives the same in both modes.
macro_rules! rows {
    ($($name:ident: $($text:literal => $result:literal),+;)*) => {$(
        #[test]
        fn $name() {
            for strict in [false, true] {
                $(assert_eq!(expand($text, strict).as_deref(), Ok($result), "{}", $text);)+
            }
        }
    )*};
}

rows! {
    only_braces_make_a_variable: "${v}" => "a.b.c", "$v" => "$v", "$(v)" => "$(v)", "a$" => "a$", "}" => "}";
    two_dollars_become_one: "$${v}" => "${v}", "a$$b" => "a$b", "$$${v}" => "$a.b.c", "${n:=$$}" => "$$";
    a_default_stands_for_unset_and_empty:
        "${n:=d}" => "d", "${n:-d}" => "d", "${n=d}" => "d", "${e=d}" => "d", "${v:=d}" => "a.b.c", "${n:=}" => "";
    a_default_assigns_nothing: "${n:=d}${n:=e}" => "de";
    a_default_may_nest: "${n:=a${v}b}" => "aa.b.cb", "${n:=${m:=${v^^}}}" => "A.B.C";
    plus_gives_its_word_if_there_is_a_value: "${v:+d}" => "d", "${n:+d}" => "", "${e:+d}" => "";
    a_question_mark_passes_a_value: "${v:?d}" => "a.b.c";
    a_word_that_is_not_printed_cannot_fail:
        "${n:+-${n}}" => "", "${v:+-${v}}" => "-a.b.c", "${v:?${n}}" => "a.b.c", "${v:=${n:?d}}" => "a.b.c";
    length_is_in_bytes: "${#v}" => "5", "${#u}" => "4";
    case_changes:
        "${v^}" => "A.b.c", "${v^^}" => "A.B.C", "${p,,}" => "x/y/z", "${n:=${v^^}}${p,}" => "A.B.Cx/y/Z",
        "${u^^}" => "Éß", "${e^}" => "";
    slices:
        "${v:2}" => "b.c", "${v:2:1}" => "b", "${v: -1}" => "c", "${v:9}" => "", "${v:2:9}" => "b.c",
        "${v:${k}}" => "b.c", "${v:x}" => "a.b.c", "${u:1:1}" => "\u{fffd}";
    a_negative_length_counts_from_the_end: "${v:1:-1}" => ".b.", "${v:4:-3}" => "";
    globs_trim_either_end:
        "${v#*.}" => "b.c", "${v##*.}" => "c", "${v%.*}" => "a.b", "${v%%.*}" => "a", "${p##*y}" => "/Z",
        "${v#[a-b]?}" => "b.c", "${v#[^a]}" => "a.b.c", "${v#[}" => "a.b.c", "${v%\\.c}" => "a.b";
    patterns_are_literal:
        "${v/./-}" => "a-b.c", "${v//./-}" => "a-b-c", "${v//./}" => "abc", "${v/*/-}" => "a.b.c",
        r"${p//\//-}" => "x-y-Z", "${v/./${p}}" => "ax/y/Zb.c";
    ends_are_replaced:
        "${v/#a/X}" => "X.b.c", "${v/%c/X}" => "a.b.X", "${v/#a/}" => ".b.c", "${v/#/X}" => "Xa.b.c";
    line_breaks_leave_a_value: "${lines}" => "ab";
}

#[test]
fn malformed_expressions_fail_in_either_mode() {
    for text in
        ["${n-d}", "${n+d}", "${a.b}", "${v[0]}", "${}", "${ v }", "${{ v }}", "${v/.}", "${v", "${v:}"]
    {
        for strict in [false, true] {
            assert_eq!(
                expand(&format!("ab{text}"), strict).map_err(|error| error.offset()),
                Err(2),
                "{text}"
            );
        }
    }
}

#[test]
fn strict_mode_refuses_an_unset_variable_even_in_an_unused_default() {
    for (text, lenient) in
        [("${n}", ""), ("${v:=${n}}", "a.b.c"), ("${#n}", "0"), ("${n^^}", ""), ("${n/a/b}", "")]
    {
        assert_eq!(expand(text, false).as_deref(), Ok(lenient));
        assert_eq!(expand(text, true).unwrap_err().to_string(), "the variable `n` is not set");
    }
    assert_eq!(expand("${e}", true).as_deref(), Ok(""));
}

#[test]
fn a_question_mark_refuses_what_is_unset_or_empty() {
    for (name, strict) in [("n", false), ("e", false), ("e", true)] {
        assert_eq!(
            expand(&format!("${{{name}:?why}}"), strict).unwrap_err().to_string(),
            format!("`:?` requires the variable `{name}`, which is unset or empty")
        );
    }
}

#[test]
fn depth_and_growth_are_bounded() {
    let deep = "${n:=".repeat(100_000);
    assert_eq!(expand(&deep, false).unwrap_err().to_string(), "expressions nest more than 100 deep");
    let doubling = format!("{}x{}", "${v//./".repeat(60), "}".repeat(60));
    assert_eq!(expand(&doubling, false).unwrap_err().to_string(), "substitution adds more than 64 MB");
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Default::default() })]

    #[test]
    fn doubling_every_dollar_protects_any_text(text in r"(\$|\$\{|[vn}:=/#%\\é*]){0,24}") {
        prop_assert_eq!(expand(&text.replace('$', "$$"), true), Ok(text));
    }

    #[test]
    fn an_error_points_at_an_opening(text in r"(\$|\$\{[vnu]|[}:=/#%\\é*1-]){0,16}") {
        if let Err(error) = expand(&text, true) {
            prop_assert!(text[error.offset()..].starts_with("${"), "{}", text);
        }
    }
}
