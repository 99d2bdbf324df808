//! Env files, and through them the printing of any key and value.

#![no_main]

use krustomize_fuzz::build;

libfuzzer_sys::fuzz_target!(|input: &[u8]| {
    const GENERATOR: &str =
        "configMapGenerator: [{name: c, envs: [input]}]\nsecretGenerator: [{name: s, envs: [input]}]";
    if let Some(output) = build(GENERATOR, input) {
        let again =
            build("nameSuffix: ''\nbases: [input]", output.replace("name: a\n", "name: b\n").as_bytes());
        assert!(again.is_some(), "the output does not read back");
    }
});
