//! What new text looks like in each format, and what is refused.

use krustomize_formats::File;
use krustomize_formats::Format::{self, Env, Ini, Json, Properties, Toml, Yaml};
use krustomize_yaml::Sources;

use crate::Edit;

#[test]
fn the_extension_tells_the_format() {
    let names = [
        "a.JSON",
        "a.toml",
        "my.cnf",
        "a.properties",
        ".env",
        ".env.production",
        "a.yml",
        "dex.config",
        "env",
    ];
    assert_eq!(names.map(Format::of), [Json, Toml, Ini, Properties, Env, Env, Yaml, Yaml, Yaml]);
}

#[test]
fn documents_come_and_go_with_their_markers() {
    let edit = || Edit::new(Yaml, "# a\na: 1\n--- # b\nb: 2\n---\n- c\n");
    assert_eq!(edit().remove("1").text(), "# a\na: 1\n---\n- c\n");
    assert_eq!(edit().remove("0").remove("1").text(), "--- # b\nb: 2\n");
    assert_eq!(edit().set("+0", "{z: [1]}").text(), "z:\n- 1\n---\n# a\na: 1\n--- # b\nb: 2\n---\n- c\n");
    assert_eq!(edit().remove("0/a").remove("2/0").text(), "# a\n{}\n--- # b\nb: 2\n---\n[]\n");
}

#[test]
fn an_alias_keeps_its_value_and_a_tag_stays() {
    let edit = Edit::new(Yaml, "a: &x 1\nb: *x\nc: !env HOME\n");
    assert_eq!(edit.set("a", "2").set("c", "USER").text(), "a: &x 2\nb: 1\nc: !env USER\n");
}

#[test]
fn an_empty_file_gets_its_first_key() {
    for (format, expected) in [
        (Yaml, "a: b\n"),
        (Json, "{\"a\": \"b\"}\n"),
        (Toml, "a = \"b\"\n"),
        (Ini, "a = b\n"),
        (Properties, "a=b\n"),
        (Env, "a=b\n"),
    ] {
        assert_eq!(Edit::new(format, "").set("a", "b").text(), expected);
    }
}

#[test]
fn json_stays_json() {
    let edit = Edit::new(Json, "[1, {}]").set("0", "0x10").set("1/a", "[True, 1.10, b, 2024-01-02, ~]");
    assert_eq!(edit.text(), r#"[16, {"a": [true, 1.10, "b", "2024-01-02", null]}]"#);
}

#[test]
fn toml_tables_get_headers_where_they_can() {
    let text = "a.b = 1\n\n[x.y]\nz = 1\n\n[[u]]\nn = 1\n\n# end\n";
    let edit = || Edit::new(Toml, text);
    assert_eq!(edit().set("a/c", "{d: 2}").text(), text.replace("b = 1\n", "b = 1\na.c = { d = 2 }\n"));
    assert_eq!(edit().set("x/k", "2").text(), text.replace("z = 1\n", "z = 1\n\n[x]\nk = 2\n"));
    assert_eq!(edit().set("u/+1", "{n: 2}").text(), text.replace("n = 1\n", "n = 1\n\n[[u]]\nn = 2\n"));
    assert_eq!(edit().set("u/+0", "{n: 0}").text(), text.replace("[[u]]", "[[u]]\nn = 0\n\n[[u]]"));
    assert_eq!(
        edit().set("new", "{t: {k: v}, s: [1]}").text(),
        format!("{text}\n[new]\ns = [1]\n\n[new.t]\nk = \"v\"\n")
    );
    assert_eq!(edit().remove("x").remove("u/0").text(), "a.b = 1\nu = []\n\n\n\n# end\n");
}

#[test]
fn ini_sections_come_and_go() {
    let edit = || Edit::new(Ini, "[a]\n\tx=1\n\tflag\n; b\n[b]\n\ty=\n");
    assert_eq!(edit().remove("a").set("b/y", "2").text(), "; b\n[b]\n\ty=2\n");
    assert_eq!(
        edit().set("top", "1").set("a/flag", "true").set("c", "{z: 1.10, bare: null}").text(),
        "\ttop=1\n[a]\n\tx=1\n\tflag=true\n; b\n[b]\n\ty=\n\n[c]\n\tz=1.10\n\tbare\n"
    );
}

#[test]
fn a_value_is_spelt_as_its_readers_expect() {
    for (format, value, expected) in [
        (Ini, r#""a\nb""#, "k=a\n    b\n"),
        (Ini, r#""a ; \"b\"""#, "k=\"a ; \\\"b\\\"\"\n"),
        (Properties, r#"" é\\ #\n""#, "k=\\ \\u00E9\\\\ #\\n\n"),
        (Env, r#""a b#""#, "k=\"a b#\"\n"),
        (Env, r#""pa$$""#, "k='pa$$'\n"),
        (Env, r#""${HOME}/bin""#, "k=${HOME}/bin\n"),
        (Env, r#""it's $5\n""#, "k=\"it's \\$5\\n\"\n"),
    ] {
        assert_eq!(Edit::new(format, "k=v\n").set("k", value).text(), expected);
    }
}

#[test]
fn of_a_repeated_key_the_last_is_changed_and_all_are_removed() {
    for format in [Ini, Properties, Env] {
        let edit = || Edit::new(format, "a=1\nb=2\na=3\n");
        assert_eq!(edit().set("a", "4").text(), "a=1\nb=2\na=4\n");
        assert_eq!(edit().remove("a").text(), "b=2\n");
    }
}

#[test]
fn what_a_format_cannot_hold_is_refused() {
    for (format, value, cause) in [
        (Toml, "null", "TOML has no null"),
        (Ini, "[1]", "cannot be a list"),
        (Ini, "{b: {c: 1}}", "cannot be a map"),
        (Env, "{b: 1}", "cannot be a map"),
    ] {
        let error = Edit::new(format, "").set("a", value).result().unwrap_err();
        assert!(error.message().contains(cause), "{error}");
    }
    assert!(Edit::new(Env, "").set("not a name", "1").result().is_err());
}

#[test]
fn an_error_has_its_line() {
    for (format, text, cause) in [
        (Yaml, "a: 1\na: 2\n", "repeated"),
        (Json, "[1,\n2 3]\n", "invalid JSON: expected `,` or `]`"),
        (Toml, "a = 1\nb = c\n", "invalid TOML"),
        (Ini, "a = 1\n[b\n", "does not end in `]`"),
        (Properties, "a=1\nb=C:\\users\n", "four hexadecimal digits"),
        (Env, "A=1\nB=\"c\n", "never closed"),
        (Env, "A=1\nsome words\n", "expected `KEY=value`"),
    ] {
        let sources = Sources::default();
        let error = File::read(format, text.into(), |text| sources.add("file", text)).err().unwrap();
        assert!(error.message().contains(cause), "{error}");
        assert_eq!(sources.locate(error.span()).unwrap().line, 2, "{error}");
    }
}
