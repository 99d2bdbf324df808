//! Label selectors, and the patterns of names and images.

#![no_main]

use krustomize_fuzz::{build, quoted};

libfuzzer_sys::fuzz_target!(|text: &str| {
    let text = quoted(text);
    for field in ["labelSelector", "annotationSelector", "name"] {
        build(&format!("patches: [{{target: {{{field}: {text}}}, patch: '[]'}}]"), b"");
    }
    build(&format!("images: [{{name: {text}, newTag: a}}]"), b"");
});
