//! URLs of Vault's API, from parts that a file supplies.

use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};

const ESCAPED: &AsciiSet = &NON_ALPHANUMERIC.remove(b'-').remove(b'.').remove(b'_').remove(b'~');

/// `address` without a final slash, if it is a scheme, a host, and at most a port and a plain path.
///
/// With a user, a query or a `..`, it could start as an allowed address does and yet lead elsewhere.
pub(super) fn base(address: &str) -> Option<&str> {
    let base = address.trim_end_matches('/');
    let rest = base.strip_prefix("https://").or(base.strip_prefix("http://"))?;
    let is_plain = |c: char| c.is_ascii_alphanumeric() || "-._~:[]/".contains(c);
    (rest.chars().all(is_plain) && rest.split('/').all(is_name)).then_some(base)
}

/// The URL of `path` on the server at `base`, unless the path would climb out of where it seems to lead.
pub(super) fn endpoint(base: &str, path: &str) -> Option<String> {
    let mut url = format!("{base}/v1");
    for segment in path.split('/').filter(|segment| !segment.is_empty()) {
        if !is_name(segment) {
            return None;
        }
        url.push('/');
        url.extend(utf8_percent_encode(segment, ESCAPED));
    }
    Some(url)
}

fn is_name(segment: &str) -> bool {
    !matches!(segment, "" | "." | "..")
}
