//! Awkward documents, encrypted by the real sops, and compared with what it decrypts.

use std::process::Command;

use age::secrecy::ExposeSecret;

use crate::support::{app, fixture, generated, recipient, text};

const RULES: [&str; 6] = [
    "unencrypted_suffix: _unencrypted",
    "encrypted_suffix: e",
    "encrypted_regex: '^(a|list)$'",
    "unencrypted_regex: '^[a-c]$'",
    "encrypted_regex: '^[a-c]$', mac_only_encrypted: true",
    "encrypted_regex: '^nothing$'",
];

const STRINGS: [&str; 30] = [
    "",
    " ",
    "a b ",
    "yes",
    "1",
    "1:30",
    "~",
    "2001-01-01",
    "- a",
    "a: b",
    "a #b",
    "it's",
    "\"",
    "\\n",
    "`",
    ";",
    "a=b",
    "a\nb",
    "a\n",
    "a\n\n",
    "\na",
    " a\nb",
    "a \nb",
    "a\tb",
    "a\r\nb",
    "é",
    "😀",
    "\0\u{7f}",
    "<&>",
    "<<",
];

const COMMENTED: &str = "# head

# second head
a: 1 # beside a value
b: # beside a key
  # above
  c: [1.50, 1e3, 1e21, 0.00001, true, null, 0x1f, .inf, 2001-01-01T10:00:00.50+02:00, 596286861583106.2]
  # below a list

list:
  # above the first item
  - name: x # beside its first value
    text: | # beside a block
      # not a comment
  # between
  - - 1
    # inside
    - 2
  - | # beside the block, and not the item before
    text
  - {}
  - [] # beside nothing
  # last
empty: [] # beside an empty list
blocks:
  - |
    text
  - a: 1
    # below an item
  - 2
deep:
  one:
    two: 1
    # inner foot

  # outer foot

anchor: &anchor {p: 1}
alias: *anchor
merged:
  <<: *anchor
bytes: !!binary /w==
more: !!binary ////////////////////////////////////////////////////////////////////////////////
#
#tail
---
# another document
a: 2
";

/// Encrypts `plain` as the file `name`, and checks that both decrypt it to the same bytes.
#[track_caller]
fn compare(name: &str, plain: &[u8], rule: &str, key: &str, recipient: &str) {
    let directory = tempfile::tempdir().expect("there is a temporary directory");
    let write =
        |name, content: &[u8]| std::fs::write(directory.path().join(name), content).expect("it is writable");
    let sops = |arguments: &[&str]| {
        let mut command = Command::new("sops");
        command.current_dir(directory.path()).env("SOPS_DISABLE_VERSION_CHECK", "1").env("SOPS_AGE_KEY", key);
        let output = command.args(["--config", "rules"]).args(arguments).output().expect("sops is on PATH");
        assert!(output.status.success(), "{name}, {rule}: {}", String::from_utf8_lossy(&output.stderr));
        output.stdout
    };
    write("rules", format!("creation_rules: [{{age: {recipient}, {rule}}}]").as_bytes());
    write(name, plain);
    let encrypted = sops(&["encrypt", name]);
    write(name, &encrypted);
    let printed = sops(&["decrypt", name]);
    let mut app = generated(name, encrypted).keys("");
    app.keys.add_age("key", key).expect("the key is valid");
    let shown = |bytes: Vec<u8>| bytes.escape_ascii().to_string();
    assert_eq!(shown(app.data(name)), shown(printed), "{name}, {rule}");
}

#[track_caller]
fn compare_under_each_rule(name: &str, plain: impl AsRef<[u8]>) {
    for rule in &RULES {
        compare(name, plain.as_ref(), rule, &text("a.agekey"), &recipient('a'));
    }
}

#[test]
#[ignore = "needs sops"]
fn comments_are_printed_where_sops_prints_them() {
    compare_under_each_rule("a.yaml", COMMENTED);
    for rule in ["encrypted_comment_regex: above", "unencrypted_comment_regex: above"] {
        let plain = "a: 1\n# above\nb: {c: 2}\nd:\n  # above\n  - 3\n  - 4\n";
        compare("a.yaml", plain.as_bytes(), rule, &text("a.agekey"), &recipient('a'));
    }
}

#[test]
#[ignore = "needs sops"]
fn strings_are_quoted_as_by_sops() {
    let keyed: serde_json::Map<_, _> =
        STRINGS.iter().map(|&text| (format!("{text}k"), text.into())).collect();
    // In a list, sops cannot read its own blocks if they start with white space.
    let listed: Vec<_> = STRINGS.into_iter().filter(|text| !["\na", " a\nb"].contains(text)).collect();
    let document = serde_json::json!({"a": keyed, "list": listed, "k".repeat(130): {"b": 1e-7}});
    compare_under_each_rule("a.json", document.to_string());
    compare_under_each_rule("a.yaml", document.to_string().replace('\u{7f}', "\\x7f"));

    let lines = |line: fn(usize, &str) -> String| -> String {
        STRINGS.iter().enumerate().map(|(at, text)| line(at, text)).collect()
    };
    compare_under_each_rule(
        "a.env",
        lines(|at, text| format!("#{at}\n{at}e={}\n", text.replace('\n', "\\n"))),
    );
    let entries =
        lines(|at, text| format!("; {at}\n{at}e = \"\"\"{}\"\"\"\n", text.replace(['"', '\r'], "")));
    compare_under_each_rule("a.ini", format!("top = 1\n# one\n; two\n[a]\n{entries}[empty]\n"));
}

#[test]
#[ignore = "needs sops"]
fn the_fixtures_agree_with_this_sops() {
    for name in ["values.yaml", "config.json", "app.env", "app.ini"] {
        compare_under_each_rule(name, fixture(&format!("plain/{name}")));
    }
    for bytes in [Vec::new(), (0..=255).collect(), b"{\"data\": 1}".to_vec()] {
        compare("blob", &bytes, "", &text("a.agekey"), &recipient('a'));
    }
}

#[test]
#[ignore = "needs sops"]
fn a_post_quantum_key_decrypts() {
    let key = age::pq::Identity::generate();
    compare("a.env", b"A=b\n", "", key.to_string().expose_secret(), &key.to_public().to_string());
}

#[test]
#[ignore = "needs sops"]
fn each_format_becomes_each_other_as_in_sops_or_both_refuse() {
    let flat = "# c\ndata: \"a\\nb\"\nf: 1.0\ng: 1234567.5\nh: 1e21\ni: 0.00001\nb: true\nn: null\n\
        t: 2001-01-01T10:00:00.50+02:00\nk: 3 # beside\n";
    let sections = "# top\ns:\n  # first\n  a: 1.5\n  # second\n  b: x;y # beside\n  # third\n  n: null\n---\nt: {c: true}\n";
    let written = [
        ("flat.yaml", flat),
        ("sections.yaml", sections),
        ("flat.json", r#"{"a": 1.5, "data": "<x>", "c": false}"#),
        ("sections.json", r#"{"DEFAULT": {"a": "b"}, "s": {"c": 0.5}}"#),
        ("data.env", "data=text\n"),
        ("sections.ini", "[s]\n; one\n; two\n# three\na = 1\nb = true\n"),
    ];
    let fixtures = ["values.yaml", "config.json", "app.env", "app.ini", "token.bin"];
    let fixtures = fixtures.map(|name| (name, fixture(&format!("plain/{name}"))));
    let directory = tempfile::tempdir().unwrap();
    let sops = |arguments: &[&str]| {
        let mut command = Command::new("sops");
        command.current_dir(directory.path()).env("SOPS_DISABLE_VERSION_CHECK", "1");
        let output = command.env("SOPS_AGE_KEY", text("a.agekey")).args(arguments).output().unwrap();
        output.status.success().then_some(output.stdout)
    };
    let shown = |bytes: Vec<u8>| bytes.escape_ascii().to_string();
    let mut differences = Vec::new();
    for (name, plain) in written.map(|(name, text)| (name, text.into())).into_iter().chain(fixtures) {
        std::fs::write(directory.path().join(name), plain).unwrap();
        sops(&["encrypt", "--in-place", "--age", &recipient('a'), name]).unwrap();
        let encrypted = std::fs::read(directory.path().join(name)).unwrap();
        for (key, format) in
            [("k.yaml", "yaml"), ("k.json", "json"), ("k.env", "dotenv"), ("k.ini", "ini"), ("k", "binary")]
        {
            let mut app = app(&format!("secretGenerator: [{{name: s, files: [{key}=file]}}]"))
                .with("file", &encrypted[..]);
            let ours = app.render().is_ok().then(|| shown(app.data(key)));
            let theirs = sops(&["decrypt", "--output-type", format, name]).map(shown);
            if ours != theirs {
                differences.push(format!("{name} as {format}:\n{ours:?}\n{theirs:?}"));
            }
        }
    }
    assert!(differences.is_empty(), "{}", differences.join("\n"));
}
