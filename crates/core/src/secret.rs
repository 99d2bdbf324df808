//! The values of a Secret.

use base64::Engine as _;
use base64::prelude::BASE64_STANDARD;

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
