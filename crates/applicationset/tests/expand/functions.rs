use crate::support::render;

#[track_caller]
fn check(cases: &[(&str, &str)]) {
    for (pipeline, expected) in cases {
        assert_eq!(render(&format!("={{{{ {pipeline} }}}}")), format!("={expected}"), "{pipeline}");
    }
}

#[test]
fn argo_cds_own() {
    check(&[
        (r#"normalize "-Feat/Ü_1.x.""#, "feat---1.x"),
        (r#"slugify "Fix/the__v1.2 bug""#, "fix-the-v1-2-bug"),
        (r#"slugify 9 "fix/the-big-bug""#, "fix-the"),
        (r#"slugify 9 false "fix/the-big-bug""#, "fix-the-b"),
        (r#"slugify 8 false "fix/the-big-bug""#, "fix-the"),
        (r#"slugify 6 "fix/everything""#, "fix"),
        ("toYaml .m", "in:\n  x: 1\nk: v"),
        ("toYaml .s", "Web_1"),
        ("toYaml .big", "12000000"),
        (r#"(fromYaml "a: {b: yes}").a.b"#, "true"),
        (r#"fromYamlArray "[1, a]" | last"#, "a"),
    ]);
}

#[test]
fn strings() {
    check(&[
        (r#".s | lower | replace "_" "-" | trimSuffix "-1" | title"#, "Web"),
        ("list (trunc 2 .s) (trunc -2 .s) (trunc 9 .s) (substr 1 3 .s)", "[We _1 Web_1 eb]"),
        (r#"quote "a\"b" .n .x"#, r#""a\"b" "3""#),
        (r#"printf "%s-%03d" .s 7"#, "Web_1-007"),
        (r#"(split "_" .s)._1"#, "1"),
        (r#"splitList "" "ab" | join "+""#, "a+b"),
        (r#"nindent 2 "a\nb""#, "\n  a\n  b"),
        (r#"list (base "a/b/") (dir "a/b/../c/d") (dir "a") (ext "a.b/c.d") (ext "a.b/c")"#, "[b a/c . .d ]"),
        (r#"regexReplaceAll "(\\w+)_(\\d)" .s "${2}-$1""#, "1-Web"),
        (r#"regexReplaceAllLiteral "_" .s "$0""#, "Web$01"),
        (
            r#"list (regexFind "[a-z]+" .s) (mustRegexMatch "^\\w$" "é") (regexSplit "_" .s -1)"#,
            "[eb false [Web 1]]",
        ),
    ]);
}

#[test]
fn collections() {
    check(&[
        (".l | uniq | sortAlpha", "[a b]"),
        (
            r#"list (has "a" .l) (without .l "b") (rest .l) (concat .l (list 1))"#,
            "[true [a] [a b] [b a b 1]]",
        ),
        (r#"list (dig "m" "in" "x" 0 .) (dig "m" "no" "x" 0 .)"#, "[1 0]"),
        (r#"list (hasKey .m "k") (hasKey .x "k") (keys .m) (omit .m "in")"#, "[true false [in k] map[k:v]]"),
        (r#"merge (dict "a" 1 "b" "") (dict "a" 2 "b" 2)"#, "map[a:1 b:2]"),
        (r#"mergeOverwrite (dict "a" 1) (dict "a" 2)"#, "map[a:2]"),
        ("list (until 3) (untilStep 5 0 -2) (until 0)", "[[0 1 2] [5 3 1] []]"),
    ]);
}

#[test]
fn logic_and_encodings() {
    check(&[
        (
            r#"list (.x | default "d") (.none | default "d") (.n | default "d") (coalesce .x .s)"#,
            "[d d 3 Web_1]",
        ),
        (r#"ternary "a" "b" (empty .none)"#, "a"),
        (
            r#"list (add .n "4" 1) (sub 1 .n) (div 7 2) (max 1 .n) (int "010") (kindOf .n)"#,
            "[8 -2 3 3 8 float64]",
        ),
        (r#"dict "a" "<" "n" .big | toJson"#, r#"{"a":"\u003c","n":12000000}"#),
        (r#"fromJson "{\"a\": [true]}" | toRawJson"#, r#"{"a":[true]}"#),
        (r#"list (b64enc "dev") (b64dec "ZGV2") (sha256sum "abc" | trunc 8)"#, "[ZGV2 dev ba7816bf]"),
    ]);
}

#[test]
fn wrong_arguments_are_errors() {
    for (pipeline, cause) in [
        ("lower .x", "`lower`: argument 1 must be a string, but has no value"),
        ("trunc 1", "`trunc`: it takes 2 arguments, but got 1"),
        ("div 1 0", "`div`: it cannot divide by this number"),
        ("substr 9 2 .s", "`substr`: the range is outside the string"),
        ("repeat -1 .s", "`repeat`: argument 1 must not be negative"),
        ("fromYaml .s", "`fromYaml`: the text is not a map"),
        ("fromYamlArray .s", "`fromYamlArray`: the text is not a list"),
        ("slugify", "`slugify`: it needs more arguments"),
    ] {
        assert_eq!(render(&format!("{{{{ {pipeline} }}}}")), format!("error: this template fails: {cause}"));
    }
}
