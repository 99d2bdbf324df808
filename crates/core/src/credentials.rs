//! Keeps the credentials in URLs out of messages.

use std::borrow::Cow;
use std::ops::Range;

use krustomize_yaml::MASK;
use percent_encoding::percent_decode_str;

/// The settings that kustomize reads from a URL's query. Any other may be a token.
const SETTINGS: [&str; 4] = ["ref", "version", "submodules", "timeout"];

/// A shorter text, masked wherever it occurs, would garble a message and so give itself away.
const SHORTEST_LOOSE_SECRET: usize = 6;

/// From this length, what stands in a user's place is taken for a token.
const SHORTEST_TOKEN: usize = 20;

/// The words by which a query names a token.
const TOKEN_NAMES: [&str; 6] = ["token", "key", "sig", "secret", "password", "credential"];

/// `text` with the user, password and unknown query values of every URL in it masked.
pub fn redact(text: &str) -> Cow<'_, str> {
    let (mut redacted, mut done) = (String::new(), 0);
    for secret in secrets(text) {
        if secret.start >= done {
            redacted.extend([&text[done..secret.start], MASK]);
        }
        done = done.max(secret.end);
    }
    if done == 0 { text.into() } else { (redacted + &text[done..]).into() }
}

/// Another program's `words` about `url`, which may quote its credentials outside any URL.
pub fn scrub(words: &str, url: &str) -> String {
    let mut words = redact(words).into_owned();
    let parts = secrets(url).into_iter().flat_map(|secret| url[secret].splitn(2, ':'));
    for part in parts.filter(|part| part.len() >= SHORTEST_LOOSE_SECRET) {
        words = words.replace(part, MASK).replace(&*percent_decode_str(part).decode_utf8_lossy(), MASK);
    }
    words
}

/// `url` without its password or token, if it has one. A user's name alone is none.
pub fn without_credentials(url: &str) -> Option<String> {
    let (scheme, rest) = url.split_once("://")?;
    let login = login(rest).filter(|login| login.contains(':') || login.len() >= SHORTEST_TOKEN);
    let address = login.map_or(rest, |login| &rest[login.len() + 1..]);
    let (address, query) = address.split_once('?').unwrap_or((address, ""));
    let is_token = |pair: &&str| {
        let name = pair.split('=').next().unwrap_or_default().to_ascii_lowercase();
        TOKEN_NAMES.iter().any(|word| name.contains(word))
    };
    let (tokens, settings): (Vec<&str>, Vec<&str>) = query.split_terminator('&').partition(is_token);
    let mark = if settings.is_empty() { "" } else { "?" };
    (login.is_some() || !tokens.is_empty())
        .then(|| format!("{scheme}://{address}{mark}{}", settings.join("&")))
}

/// Where `text` has credentials, in order.
fn secrets(text: &str) -> Vec<Range<usize>> {
    let mut found = Vec::new();
    let mut end = 0;
    for (at, separator) in text.match_indices("://") {
        let start = at + separator.len();
        if start > end {
            end = text[start..].find(char::is_whitespace).map_or(text.len(), |length| start + length);
        }
        let url = text[start..end].trim_end_matches(['`', '\'', '"', ',', ':', ']', '}', ')']);
        // The user of `ssh://git@host` is no secret, but that of `https://token@host` is.
        let login = login(url).filter(|login| login.contains(':') || !text[..at].ends_with("ssh"));
        found.extend(login.map(|login| start..start + login.len()));
        let Some((address, query)) = url.split_once('?') else { continue };
        let mut next = start + address.len() + 1;
        for pair in query.split('&') {
            let (name, value) = pair.split_once('=').unwrap_or(("", pair));
            next += pair.len();
            found.extend((!SETTINGS.contains(&name) && !value.is_empty()).then(|| next - value.len()..next));
            next += 1;
        }
    }
    found.sort_by_key(|secret| secret.start);
    found
}

/// The `user:password` at the start of a URL whose scheme has been cut off.
fn login(url: &str) -> Option<&str> {
    let authority = url.split('/').next()?;
    // What is no port must be a password, with a slash that its owner did not escape.
    let after_host = authority.rsplit(['@', ']']).next()?.split_once(':');
    let runs_on = after_host.is_some_and(|(_, port)| port.parse::<u16>().is_err());
    let end = if runs_on { url.rfind('@') } else { authority.rfind('@') }?;
    Some(&url[..end]).filter(|login| !login.is_empty())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn credentials_are_masked_and_the_rest_is_kept() {
        for (text, expected) in [
            ("https://me:pw@h.test/o/r", "https://***@h.test/o/r"),
            ("`https://token@h.test:8443/o/r`: no", "`https://***@h.test:8443/o/r`: no"),
            ("https://me@mail.test:p@ss@h.test/o", "https://***@h.test/o"),
            ("https://me:a/b@h.test/o", "https://***@h.test/o"),
            ("https://me:a?b@h.test/o", "https://***"),
            ("ssh://git:pw@h.test/o", "ssh://***@h.test/o"),
            ("'http://h.test/a?ref=v1&private_token=x&y'", "'http://h.test/a?ref=v1&private_token=***&***'"),
            ("[http://a:b@h.test/x,http://c:d@h.test/é]", "[http://***@h.test/x,http://***@h.test/é]"),
        ] {
            assert_eq!(redact(text), expected);
        }
        for text in
            ["ssh://git@h.test:22/o/r?ref=v1", "git@h.test:o/r", "http://[::1]:80/a@v1", "://", "a://?"]
        {
            assert_eq!(redact(text), text);
        }
    }

    #[test]
    fn an_origin_keeps_a_user_but_no_password_or_token() {
        for (url, expected) in [
            ("https://me:pw@h.test/o/r", Some("https://h.test/o/r")),
            ("https://ghp_0123456789abcdefghij@h.test/o/r", Some("https://h.test/o/r")),
            ("http://h.test/a.yaml?ref=v1&private_token=x", Some("http://h.test/a.yaml?ref=v1")),
            ("https://team@h.test/o/r", None),
            ("ssh://git@h.test:22/o/r", None),
            ("http://h.test/a.yaml?raw=true", None),
        ] {
            assert_eq!(without_credentials(url).as_deref(), expected);
        }
    }

    #[test]
    fn a_password_is_masked_outside_its_url_too() {
        let url = "https://me:open%20sesame@h.test/o/r";
        assert_eq!(scrub("remote: me, open sesame is wrong", url), "remote: me, *** is wrong");
    }
}
