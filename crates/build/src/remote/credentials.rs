//! Keeps the credentials in URLs out of messages.

use std::borrow::Cow;
use std::ops::Range;

use percent_encoding::percent_decode_str;

use super::query::SETTINGS;

const MASK: &str = "***";

/// A shorter text, masked wherever it occurs, would garble a message and so give itself away.
const SHORTEST_LOOSE_SECRET: usize = 6;

/// `text` with the user, password and unknown query values of every URL in it masked.
pub(crate) fn redact(text: &str) -> Cow<'_, str> {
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
pub(crate) fn scrub(words: &str, url: &str) -> String {
    let mut words = redact(words).into_owned();
    let parts = secrets(url).into_iter().flat_map(|secret| url[secret].splitn(2, ':'));
    for part in parts.filter(|part| part.len() >= SHORTEST_LOOSE_SECRET) {
        words = words.replace(part, MASK).replace(&*percent_decode_str(part).decode_utf8_lossy(), MASK);
    }
    words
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
    fn a_password_is_masked_outside_its_url_too() {
        let url = "https://me:open%20sesame@h.test/o/r";
        assert_eq!(scrub("remote: me, open sesame is wrong", url), "remote: me, *** is wrong");
    }
}
