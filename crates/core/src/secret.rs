//! The values of a Secret.

use base64::Engine as _;
use base64::prelude::BASE64_STANDARD;

/// How many characters of base64 a generator puts on a line.
pub const LINE: usize = 70;

/// The value for `bytes` under a Secret's `data`.
pub fn encode(bytes: &[u8]) -> String {
    BASE64_STANDARD.encode(bytes)
}

/// The same as a generator writes it. From [`LINE`] characters on it is cut into lines, which each end in a line break.
pub fn encode_in_lines(bytes: &[u8]) -> String {
    let text = encode(bytes);
    if text.len() < LINE {
        return text;
    }
    (0..text.len()).step_by(LINE).flat_map(|at| [&text[at..text.len().min(at + LINE)], "\n"]).collect()
}

/// The bytes of a value under a Secret's `data`. Generators break long values into lines, which the API server allows.
pub fn decode(value: &str) -> Option<Vec<u8>> {
    BASE64_STANDARD.decode(value.replace(['\r', '\n'], "")).ok()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn line_breaks_are_skipped_and_other_text_is_refused() {
        assert_eq!(decode("aHVu\r\ndGVy\n").as_deref(), Some(&b"hunter"[..]));
        assert_eq!(decode("hunter!"), None);
    }
}
