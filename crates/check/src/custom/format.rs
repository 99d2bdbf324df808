//! The values of `format` that the server enforces. Where its parser takes odd texts, the test here is looser still.

use std::net::IpAddr;

use crate::form::is_digits;
use crate::scalar::decode_base64;

/// What `text` should be, if it is not of the format `name`. The server ignores a name that it does not know.
pub(super) fn misfit(name: &str, text: &str) -> Option<&'static str> {
    let (fits, expected) = match name {
        "byte" => (decode_base64(&text.replace('-', "+").replace('_', "/")).is_some(), "base64"),
        "cidr" => (is_cidr(text), "an address range, such as `10.0.0.0/8`"),
        "date" => (is_date(text), "a date, such as `2030-01-31`"),
        "date-time" | "datetime" => (is_date_time(text), "a time, such as `2030-01-31T12:00:00Z`"),
        "duration" => (text == "0" || is_duration(text), "a duration, such as `1h30m`"),
        "email" => (
            text.split_once('@').is_some_and(|(user, host)| !user.is_empty() && !host.is_empty()),
            "an email address",
        ),
        "hostname" => (is_hostname(text), "a host name"),
        "ipv4" => (is_ip(text) && text.contains('.'), "an IPv4 address"),
        "ipv6" => (is_ip(text) && text.contains(':'), "an IPv6 address"),
        "mac" => (matches!(hex_digits(text, &[':', '-', '.']), Some(12 | 16 | 40)), "a MAC address"),
        "uri" => (Uri::parse(text).is_some(), "a URI"),
        "uuid" | "uuid3" | "uuid4" | "uuid5" => (hex_digits(text, &['-']) == Some(32), "a UUID"),
        _ => return None,
    };
    (!fits).then_some(expected)
}

/// An absolute URI or an absolute path, as in a request.
#[derive(Debug, PartialEq, Eq)]
pub(super) struct Uri<'t> {
    pub(super) scheme: &'t str,
    /// With its port.
    pub(super) host: &'t str,
    pub(super) path: &'t str,
}

impl<'t> Uri<'t> {
    pub(super) fn parse(text: &'t str) -> Option<Self> {
        let is_scheme = |name: &str| {
            name.starts_with(|c: char| c.is_ascii_alphabetic())
                && name.chars().all(|c| c.is_ascii_alphanumeric() || matches!(c, '+' | '-' | '.'))
        };
        let (scheme, rest) = match text.split_once(':').filter(|(scheme, _)| is_scheme(scheme)) {
            Some(parts) => parts,
            None if text.starts_with('/') || text == "*" => ("", text),
            None => return None,
        };
        let rest = rest.split('?').next().unwrap_or_default();
        let (authority, path) = match rest.strip_prefix("//").filter(|_| !scheme.is_empty()) {
            Some(rest) => rest.split_at(rest.find('/').unwrap_or(rest.len())),
            None => ("", rest),
        };
        let host = authority.rsplit('@').next().unwrap_or_default();
        (!host.contains(' ') && !text.contains(|c: char| c.is_ascii_control())).then_some(Self {
            scheme,
            host,
            path,
        })
    }

    /// Its host's name, and its port if it has one.
    pub(super) fn host_and_port(&self) -> (&'t str, &'t str) {
        let (name, port) =
            self.host.rsplit_once(':').filter(|(_, port)| is_digits(port)).unwrap_or((self.host, ""));
        (name.trim_matches(['[', ']']), port)
    }
}

/// The server takes zeros before the parts of an IPv4 address.
fn is_ip(text: &str) -> bool {
    text.parse::<IpAddr>().is_ok()
        || (text.split('.').count() == 4
            && text.split('.').all(|part| is_digits(part) && part.parse::<u8>().is_ok()))
}

fn is_cidr(text: &str) -> bool {
    text.split_once('/').is_some_and(|(address, length)| {
        is_ip(address)
            && length.parse::<u8>().is_ok_and(|length| length <= if address.contains(':') { 128 } else { 32 })
    })
}

fn is_date(text: &str) -> bool {
    has_numbers(text, '-', [(4, 0, 9999), (2, 1, 12), (2, 1, 31)])
}

fn is_date_time(text: &str) -> bool {
    text.split_once(['T', 't']).is_some_and(|(date, time)| {
        is_date(date)
            && time.split_at_checked(8).is_some_and(|(clock, rest)| {
                has_numbers(clock, ':', [(2, 0, 23), (2, 0, 59), (2, 0, 59)])
                    && rest.contains(['Z', 'z', '+', '-'])
            })
    })
}

/// Each of `parts` is a number of digits, and the least and the most that they may spell.
fn has_numbers(text: &str, separator: char, parts: [(usize, u32, u32); 3]) -> bool {
    text.split(separator).count() == parts.len()
        && text.split(separator).zip(parts).all(|(part, (digits, least, most))| {
            part.len() == digits && part.parse().is_ok_and(|number: u32| (least..=most).contains(&number))
        })
}

/// The server looks for a number and a unit anywhere in the text.
fn is_duration(text: &str) -> bool {
    let mut units = text.split(|c: char| c.is_ascii_digit()).skip(1);
    units.any(|unit| {
        unit.trim_start().to_lowercase().starts_with(['n', 'u', 'µ', 'μ', 'm', 's', 'h', 'd', 'w'])
    })
}

fn is_hostname(text: &str) -> bool {
    let is_label = |label: &str| {
        (1..=63).contains(&label.len())
            && !label.starts_with('-')
            && !label.contains([' ', '_', '/', ':', '*', '@', '!'])
    };
    text.len() <= 255 && text.trim_end_matches('.').split('.').all(is_label)
}

fn hex_digits(text: &str, separators: &[char]) -> Option<usize> {
    text.chars()
        .filter(|c| !separators.contains(c))
        .try_fold(0, |count, c| c.is_ascii_hexdigit().then_some(count + 1))
}
