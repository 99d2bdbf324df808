//! The scanner must not panic, and must agree with the tests' oracle apart from the known differences.

#![no_main]

#[path = "../../crates/yaml/tests/oracle/compare.rs"]
mod compare;
#[path = "../../crates/yaml/tests/oracle/known.rs"]
mod known;

libfuzzer_sys::fuzz_target!(|text: &str| {
    assert_eq!(compare::compare(text).err(), None);
});
