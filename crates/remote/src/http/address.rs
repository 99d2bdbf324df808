//! The URL of a request, and where a redirect leads from it.

use percent_encoding::{AsciiSet, CONTROLS, percent_encode};
use ureq::http::Uri;

use crate::login;

/// What people and servers leave unescaped in a URL, and a request cannot hold.
const UNSAFE: &AsciiSet = &CONTROLS.add(b' ').add(b'"').add(b'<').add(b'>').add(b'`');

/// An `http` or `https` URL, with its login set apart.
pub(super) struct Address {
    pub(super) uri: Uri,
    pub(super) login: Option<String>,
}

impl Address {
    pub(super) fn parse(url: &str) -> Option<Self> {
        let (url, login) = login::split(url);
        let uri: Uri = escape(url.as_bytes()).parse().ok()?;
        let is_http = matches!(uri.scheme_str(), Some("http" | "https"));
        is_http.then(|| Self { uri, login: login.map(Into::into) })
    }

    /// The address that a `Location` header names.
    pub(super) fn follow(&self, location: &[u8]) -> Option<Self> {
        let mut next = Self::parse(&self.resolve(&escape(location))?)?;
        next.uri = without_dot_segments(&next.uri)?;
        if next.login.is_none() && self.shares_login_with(&next.uri) {
            next.login.clone_from(&self.login);
        }
        Some(next)
    }

    /// Makes `reference` absolute. A parser of RFC 3986 would refuse what servers do send, such as `?a[]=1`.
    fn resolve(&self, reference: &str) -> Option<String> {
        let (scheme, authority, path) = (self.uri.scheme()?, self.uri.authority()?, self.uri.path());
        let has_scheme = reference.split(['/', '?', '#']).next().is_some_and(|first| first.contains(':'));
        let start = match reference.as_bytes() {
            _ if has_scheme => String::new(),
            [b'/', b'/', ..] => format!("{scheme}:"),
            [b'/', ..] => format!("{scheme}://{authority}"),
            [b'?', ..] => format!("{scheme}://{authority}{path}"),
            [] | [b'#', ..] => self.uri.to_string(),
            _ => format!("{scheme}://{authority}{}/", path.rsplit_once('/')?.0),
        };
        Some(start + reference)
    }

    /// Whether `next` is on the same server, or is that server's step from `http` to `https`.
    fn shares_login_with(&self, next: &Uri) -> bool {
        let host = |uri: &Uri| uri.host().map(str::to_ascii_lowercase);
        let (from, to) = (scheme_and_port(&self.uri), scheme_and_port(next));
        host(&self.uri) == host(next) && (from == to || (from, to) == (("http", 80), ("https", 443)))
    }
}

fn escape(url: &[u8]) -> String {
    percent_encode(url, UNSAFE).to_string()
}

fn scheme_and_port(uri: &Uri) -> (&str, u16) {
    let scheme = uri.scheme_str().unwrap_or_default();
    (scheme, uri.port_u16().unwrap_or(if scheme == "https" { 443 } else { 80 }))
}

fn without_dot_segments(uri: &Uri) -> Option<Uri> {
    let mut kept = Vec::new();
    for segment in uri.path().split('/').skip(1) {
        match segment {
            "." => {}
            ".." => drop(kept.pop()),
            name => kept.push(name),
        }
    }
    if uri.path().ends_with("/.") || uri.path().ends_with("/..") {
        kept.push("");
    }
    let query = uri.query().map(|query| format!("?{query}")).unwrap_or_default();
    format!("{}://{}/{}{query}", uri.scheme()?, uri.authority()?, kept.join("/")).parse().ok()
}

#[cfg(test)]
mod tests {
    use super::*;

    fn follow(from: &str, location: &str) -> Option<Address> {
        Address::parse(from)?.follow(location.as_bytes())
    }

    #[test]
    fn a_location_is_resolved_and_escaped() {
        for (location, expected) in [
            ("https://other.test/x", "https://other.test/x"),
            ("HTTP://other.test", "http://other.test/"),
            ("//other.test/x#part", "http://other.test/x"),
            ("/my file.yaml?a b", "http://h.test/my%20file.yaml?a%20b"),
            ("é.yaml", "http://h.test/a/b/%C3%A9.yaml"),
            ("../d/./e?f=../g&h[]=http://i", "http://h.test/a/d/e?f=../g&h[]=http://i"),
            ("../../../d", "http://h.test/d"),
            ("..", "http://h.test/a/"),
            ("?r", "http://h.test/a/b/c?r"),
            ("", "http://h.test/a/b/c?q"),
        ] {
            assert_eq!(follow("http://h.test/a/b/c?q", location).unwrap().uri.to_string(), expected);
        }
        for location in ["file:///etc/hosts", "ftp://h.test/a", "mailto:a", "http://", "//"] {
            assert!(follow("http://h.test/a", location).is_none(), "{location}");
        }
    }

    #[test]
    fn a_login_stays_with_its_server() {
        for (from, location, expected) in [
            ("http://me:pw@h.test/a", "b", Some("me:pw")),
            ("http://me:pw@h.test/a", "https://H.test/b", Some("me:pw")),
            ("http://me:pw@h.test/a", "http://you@h.test/b", Some("you")),
            ("http://me:pw@h.test/a", "http://h.test:8080/b", None),
            ("http://me:pw@h.test/a", "http://files.h.test/b", None),
            ("https://me:pw@h.test/a", "http://h.test/b", None),
        ] {
            assert_eq!(follow(from, location).unwrap().login.as_deref(), expected, "{location}");
        }
    }
}
