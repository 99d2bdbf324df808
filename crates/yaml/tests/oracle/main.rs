//! Holds the scanner to granit-parser, on random texts and on real files.

mod compare;
mod known;

use std::path::Path;

use proptest::prelude::*;
use proptest::test_runner::RngSeed;

use compare::compare;

fn text() -> impl Strategy<Value = String> {
    const OPENINGS: &str =
        "~k: ~k: w~- w~k: [~{k: w~k: '~k: \"~k: |\n  ~k: >-\n ~k: w\n  ~z: &a y\n~a:\n  b:\n";
    const PIECES: &str = "a~word~longer than one chunk~ ~ ~  ~\t~\n~\n~\n ~\n  ~\r~\nk: ~\n  j: ~\n- ~\n  - ~:~: ~: ~#~ #~\
        -~- ~? ~?~,~, ~[~]~{~}~'~''~\"~\\~\\n~\\u00e9~|~|\n~>\n ~|+~|2~&a ~*a~!t ~%~---~...~é~😀~\u{a0}~\u{85}~\u{1}";
    const ENDINGS: &str = "~\n~\n~]~}~'~\"";
    let pick = |all: &'static str| proptest::sample::select(all.split('~').collect::<Vec<_>>());
    (pick(OPENINGS), prop::collection::vec(pick(PIECES), 0..10), pick(ENDINGS))
        .prop_map(|(opening, pieces, ending)| [opening, &pieces.concat(), ending].concat())
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 20_000, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Default::default() })]

    #[test]
    fn random_texts_are_read_alike(text in text()) {
        prop_assert_eq!(compare(&text).err(), None);
    }
}

#[test]
#[expect(clippy::print_stdout, reason = "`--nocapture` lists the known differences")]
#[ignore = "reads the directories in YAML_DIRS, or else the conformance suites"]
fn files_are_read_alike() {
    let suites = Path::new(env!("CARGO_MANIFEST_DIR")).join("../../../shared/conformance");
    let directories = std::env::var_os("YAML_DIRS").unwrap_or(suites.into());
    let (mut count, mut differences) = (0, Vec::new());
    for file in std::env::split_paths(&directories).flat_map(walkdir::WalkDir::new) {
        let path = file.unwrap().into_path();
        if path.extension().is_some_and(|end| end == "yaml" || end == "yml" || end == "json")
            && let Ok(text) = std::fs::read_to_string(&path)
        {
            count += 1;
            match compare(&text) {
                Ok(false) => {}
                Ok(true) => println!("a known difference: {}", path.display()),
                Err(difference) => differences.push((path, difference)),
            }
        }
    }
    println!("{count} files");
    assert!(count > 0, "there is no YAML in {directories:?}");
    assert_eq!(differences, []);
}
