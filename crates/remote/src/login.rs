//! The `user:password` of a URL.

use base64::prelude::{BASE64_STANDARD, Engine as _};
use percent_encoding::percent_decode_str;

/// The URL without its login, and that login.
pub(crate) fn split(url: &str) -> (String, Option<&str>) {
    let Some((scheme, rest)) = url.split_once("://") else { return (url.to_owned(), None) };
    let at = rest.split(['/', '?']).next().and_then(|authority| authority.rfind('@'));
    let address = at.map_or(rest, |at| &rest[at + 1..]);
    (format!("{}://{address}", scheme.to_ascii_lowercase()), at.map(|at| &rest[..at]))
}

/// `url` with the login `new`, if it has the login `old`.
pub(crate) fn replace(url: &str, old: &str, new: &str) -> String {
    url.replacen(&format!("://{old}@"), &format!("://{new}@"), 1)
}

/// The value of an `Authorization` header for a login as it is written in a URL.
pub(crate) fn basic(login: &str) -> String {
    let mut pair: Vec<u8> = percent_decode_str(login).collect();
    if !login.contains(':') {
        pair.push(b':');
    }
    format!("Basic {}", BASE64_STANDARD.encode(pair))
}
