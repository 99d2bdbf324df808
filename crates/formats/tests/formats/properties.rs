//! An edit changes only the value that it names, and that reads back rightly whatever it holds.

use krustomize_formats::Format;
use krustomize_yaml::{Node, Span};
use proptest::prelude::*;
use proptest::sample::Index;
use proptest::test_runner::RngSeed;
use serde_json::json;

use crate::Edit;

// Each value that may be edited is written `«path|text»`.

const YAML: &str = r#"# The server.
server:   # all of it
    host: «server/host|localhost»    # or an address

    "log":  «server/log|'info'»
    ports: [«server/ports/0|80», «server/ports/1|"443"»]
users:
  - «users/0|ann» # the first
  # Left in May.
  - {name: «users/1/name|bob», admin: yes}
  - name: «users/2/name|cy»
    note: |
      as # is
last: «last|1.10»
"#;

const DOCUMENTS: &str =
    "# One.\na: «0/a|1» # here\n--- # Two.\nb:\n- «1/b/0|x»\n---\n\n# Three.\nc: «2/c|'z'»\n";

const JSON: &str = "{\n\t\"server\" : {\"host\": «server/host|\"http://a\"», \"port\":«server/port|80»},\n\t\
    // Who may log in.\n\t\"users\": [\n\t\t«users/0|\"ann\"», // the first\n\t\t{ \"name\": «users/1/name|null» }\n\t],\n\t\
    \"last\": «last|1.50»\n}\n";

const TOML: &str = r#"# The top.
title   = «title|"shop"»   # shown to all
log.level = «log/level|'info'»
since = «since|2024-01-02»
log.file = «log/file|"""
a.log"""»

[server]   # all of it
  "host name" = «server/host name|"a"»
  ports = [
    «server/ports/0|80», # plain
    «server/ports/1|0x1bb»,
  ]
  limits = { cpu = «server/limits/cpu|1.5», memory = «server/limits/memory|"1Gi"» }

# Who may log in.
[[users]]
name = «users/0/name|"ann"»

[[users]]
name = «users/1/name|"bob"»
[users.quota]
disk = «users/1/quota/disk|1_000»
"#;

const INI: &str = r#"; The top.
mode = «mode|production»

[server]   ; all of it
host=«server/host|localhost»    ; or an address
# An old port.
url: «server/url|http://a/?b=c#d»
skip-dns
title = «server/title|"a ; b"» # quoted

[paths]
    include = «paths/include|one
        two»
    root = «paths/root|'/srv'»
[server]
last = «server/last|1»
"#;

const PROPERTIES: &str = r"# The server.
server.host=«server.host|localhost»
! An old port.

  log.level : «log.level|info # no comment»
greeting «greeting|hello \
    world»
key\ with\:marks = «key with:marks|caf\u00e9»
last=«last|»
";

const ENV: &str = r#"# The server.
HOST=«HOST|localhost»   # or an address

export LOG=«LOG|"in fo"» # quoted
  PATTERN=«PATTERN|'a#$b'»
KEY=«KEY|"one
two"»
LAST=«LAST|»
"#;

/// A value of a sample, and the text around it.
struct Slot {
    path: String,
    before: String,
    after: String,
}

fn plain(sample: &str) -> String {
    let mut pieces = sample.split('«');
    let first = pieces.next().unwrap_or_default().to_owned();
    pieces.fold(first, |text, piece| {
        text + &piece.split_once('|').expect("a slot has a path").1.replace('»', "")
    })
}

fn slot(sample: &str, which: Index) -> Slot {
    let starts: Vec<usize> = sample.match_indices('«').map(|(at, _)| at).collect();
    let (before, rest) = sample.split_at(*which.get(&starts));
    let (slot, after) = rest.trim_start_matches('«').split_once('»').expect("a slot is closed");
    let (path, _) = slot.split_once('|').expect("a slot has a path");
    Slot { path: path.to_owned(), before: plain(before), after: plain(after) }
}

/// What `text` says, by a parser that is not ours if the tests have one.
fn meaning(format: Format, text: &str) -> serde_json::Value {
    match format {
        Format::Json => {
            let uncommented = text.replace("// Who may log in.", "").replace("// the first", "");
            serde_json::from_str(&uncommented).expect("it stays JSON")
        }
        Format::Toml => {
            let mut table: toml::Table = toml::from_str(text).expect("it stays TOML");
            if let Some(since) = table.get_mut("since").filter(|since| since.is_datetime()) {
                *since = since.as_datetime().map(ToString::to_string).unwrap_or_default().into();
            }
            json!(table)
        }
        _ => json!(Edit::new(format, text).tree),
    }
}

fn check(format: Format, sample: &str, which: Index, value: &str) {
    let (text, Slot { path, before, after }) = (plain(sample), slot(sample, which));
    let set =
        |text: &str, path: &str| Edit::new(format, text).put(path, Some(Node::string(value, Span::NONE)));

    let replaced = set(&text, &path);
    let new = replaced.text();
    assert!(new.strip_prefix(&before).is_some_and(|rest| rest.ends_with(&after)), "{new}");
    assert_eq!(meaning(format, &new), json!(replaced.tree), "{new}");

    // The same, however the file is saved.
    let ways: [fn(&str) -> String; 4] = [
        |text| format!("\u{feff}{text}"),
        |text| text.replace('\n', "\r\n"),
        |text| text.strip_suffix('\n').unwrap_or(text).to_owned(),
        |text| format!("\u{feff}{}", text.strip_suffix('\n').unwrap_or(text).replace('\n', "\r\n")),
    ];
    for saved in ways {
        assert_eq!(set(&saved(&text), &path).text(), saved(&new));
    }

    // A new neighbour leaves no trace once it is removed again.
    let (parent, last) =
        path.rsplit_once('/').map_or((String::new(), &*path), |(parent, last)| (format!("{parent}/"), last));
    let [added_at, found_at] = match last.parse::<usize>() {
        Ok(index) => [format!("{parent}+{}", index + 1), format!("{parent}{}", index + 1)],
        Err(_) => [format!("{parent}new"), format!("{parent}new")],
    };
    let added = set(&text, &added_at);
    assert_eq!(meaning(format, &added.text()), json!(added.tree), "{}", added.text());
    assert_eq!(Edit::new(format, &added.text()).remove(&found_at).text(), text);

    // A removal keeps every comment that has a line of its own.
    let removed = Edit::new(format, &text).remove(&path);
    assert_eq!(meaning(format, &removed.text()), json!(removed.tree), "{}", removed.text());
    for comment in text.lines().filter(|line| line.trim_start().starts_with(['#', ';', '!', '/'])) {
        assert!(removed.text().lines().any(|line| line == comment), "{}", removed.text());
    }
}

fn value() -> impl Strategy<Value = String> {
    prop_oneof![
        4 => "[-a1 \t\n\r#;:=,'\"\\\\$`{}\\[\\]&*!|/é😀]{0,6}",
        1 => prop::sample::select(&["yes", "null", "1.10", "2025-03-04", "a\nb\n", "a # b", "// c"][..]).prop_map(String::from),
    ]
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 200, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Default::default() })]

    #[test]
    fn yaml(which: Index, value in value()) {
        check(Format::Yaml, YAML, which, &value);
    }

    #[test]
    fn yaml_documents(which: Index, value in value()) {
        check(Format::Yaml, DOCUMENTS, which, &value);
    }

    #[test]
    fn json(which: Index, value in value()) {
        check(Format::Json, JSON, which, &value);
    }

    #[test]
    fn toml(which: Index, value in value()) {
        check(Format::Toml, TOML, which, &value);
    }

    #[test]
    fn ini(which: Index, value in value()) {
        check(Format::Ini, INI, which, &value);
    }

    #[test]
    fn properties(which: Index, value in value()) {
        check(Format::Properties, PROPERTIES, which, &value);
    }

    #[test]
    fn env(which: Index, value in value()) {
        check(Format::Env, ENV, which, &value);
    }

    #[test]
    fn any_text_is_refused_or_edited_rightly(
        text in "([ab]|[ab]=|[ab]: |\\[a\\]|\\[\\[a\\]\\]|---|[ \n\n\n\r#;.,'\"\\\\{}\\[\\]é-]){0,12}",
        format in prop::sample::select(&[Format::Yaml, Format::Json, Format::Toml, Format::Ini, Format::Properties, Format::Env][..]),
    ) {
        let sources = krustomize_yaml::Sources::default();
        let file = krustomize_formats::File::read(format, text.clone().into(), |text| sources.add("", text));
        if file.is_ok_and(|file| file.tree().as_map().is_some()) {
            for edit in [Edit::new(format, &text).set("a", "x"), Edit::new(format, &text).remove("a")] {
                if let Ok(new) = edit.result() {
                    prop_assert_eq!(Edit::new(format, &new).tree, edit.tree);
                }
            }
        }
    }
}
