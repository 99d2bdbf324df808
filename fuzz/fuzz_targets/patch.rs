//! Merge patches and JSON patches, and through them the YAML reader.

#![no_main]

use krustomize_fuzz::build;

libfuzzer_sys::fuzz_target!(|input: &[u8]| {
    const FIELDS: &str = "patches: [{path: input, target: {name: a}}]";
    build(FIELDS, input);
    let merge = [b"kind: Any\nmetadata: {name: a}\nspec:\n  ", input].concat();
    if let Some(output) = build(FIELDS, &merge) {
        assert!(!output.contains("\n  $patch:"), "a directive reached the output");
    }
});
