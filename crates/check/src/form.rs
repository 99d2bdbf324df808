//! The forms of text that Kubernetes asks for.

use std::net::IpAddr;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Form {
    DnsLabel,
    /// A label that starts with a letter.
    ServiceName,
    DnsName,
    LabelKey,
    LabelValue,
    DataKey,
    PortName,
    Percent,
    Variable,
    Header,
    Ip,
    Cidr,
    InnerPath,
    Segment,
}

impl Form {
    /// The form that the table of Kubernetes' types calls `name`.
    pub(crate) fn named(name: &str) -> Option<Self> {
        Some(match name {
            "dns-label" => Self::DnsLabel,
            "dns-name" => Self::DnsName,
            "label-key" => Self::LabelKey,
            "label-value" => Self::LabelValue,
            "data-key" => Self::DataKey,
            "port" => Self::PortName,
            "percent" => Self::Percent,
            "variable" => Self::Variable,
            "header" => Self::Header,
            "ip" => Self::Ip,
            "cidr" => Self::Cidr,
            "inner-path" => Self::InnerPath,
            "segment" => Self::Segment,
            _ => return None,
        })
    }

    pub(crate) fn fits(self, text: &str) -> bool {
        let is_word = |c: char| c.is_ascii_alphanumeric() || matches!(c, '-' | '_' | '.');
        match self {
            Self::DnsLabel => text.len() <= 63 && is_dns_part(text),
            Self::ServiceName => {
                Self::DnsLabel.fits(text) && text.starts_with(|c: char| c.is_ascii_lowercase())
            }
            Self::DnsName => text.len() <= 253 && text.split('.').all(is_dns_part),
            Self::LabelKey => match text.split_once('/') {
                Some((prefix, name)) => Self::DnsName.fits(prefix) && Self::LabelValue.fits(name),
                None => Self::LabelValue.fits(text),
            },
            Self::LabelValue => text.len() <= 63 && text.chars().all(is_word) && has_plain_ends(text),
            Self::DataKey => {
                (1..=253).contains(&text.len())
                    && text.chars().all(is_word)
                    && text != "."
                    && !text.starts_with("..")
            }
            Self::PortName => {
                text.len() <= 15
                    && is_dns_part(text)
                    && !text.contains("--")
                    && text.contains(|c: char| c.is_ascii_lowercase())
            }
            Self::Percent => text.strip_suffix('%').is_some_and(is_digits),
            Self::Variable => text.chars().all(|c| matches!(c, ' '..='~') && c != '='),
            Self::Header => text.chars().all(|c| c.is_ascii_alphanumeric() || c == '-'),
            Self::Ip => parse_ip(text).is_some(),
            Self::Cidr => parse_cidr(text.trim()).is_some(),
            Self::InnerPath => !text.starts_with('/') && !has_backstep(text),
            Self::Segment => !text.contains(['/', '%']) && text != "." && text != "..",
        }
    }

    /// What it is called, and how it is written.
    pub(crate) fn describe(self) -> (&'static str, Option<&'static str>) {
        let (name, rule) = match self {
            Self::DnsLabel => {
                ("a DNS label", "use at most 63 of a-z, 0-9 and `-`, with no `-` at either end")
            }
            Self::ServiceName => {
                ("a valid name", "use at most 63 of a-z, 0-9 and `-`, with a letter first and no `-` last")
            }
            Self::DnsName => (
                "a DNS name",
                "use at most 253 of a-z, 0-9, `-` and `.`, with a letter or digit at each end and beside each dot",
            ),
            Self::LabelKey => (
                "a valid key",
                "use at most 63 letters, digits, `-`, `_` and `.`, with a letter or digit at each end, after an \
                 optional prefix such as `example.com/`",
            ),
            Self::LabelValue => (
                "a valid label value",
                "use at most 63 letters, digits, `-`, `_` and `.`, with a letter or digit at each end",
            ),
            Self::DataKey => ("a valid key", "use at most 253 letters, digits, `-`, `_` and `.`"),
            Self::PortName => (
                "a port's name",
                "use at most 15 of a-z, 0-9 and single `-`, with a letter among them; a number takes no quotes",
            ),
            Self::Percent => ("a percentage", "write it as in `25%`; a number takes no quotes"),
            Self::Variable => ("a variable's name", "use printable ASCII, without `=`"),
            Self::Header => ("a header's name", "use letters, digits and `-`"),
            Self::Ip => return ("an IP address", None),
            Self::Cidr => ("a range of addresses", "write it as in `192.0.2.0/24`"),
            Self::InnerPath => ("a path inside the volume", "write a relative path without `..`"),
            Self::Segment => ("a valid name", "leave out `/` and `%`"),
        };
        (name, Some(rule))
    }
}

fn is_dns_part(text: &str) -> bool {
    has_plain_ends(text) && text.bytes().all(|byte| matches!(byte, b'a'..=b'z' | b'0'..=b'9' | b'-'))
}

fn has_plain_ends(text: &str) -> bool {
    let is_plain = |c: char| c.is_ascii_alphanumeric();
    text.starts_with(is_plain) && text.ends_with(is_plain)
}

pub(crate) fn is_digits(text: &str) -> bool {
    !text.is_empty() && text.bytes().all(|byte| byte.is_ascii_digit())
}

pub(crate) fn has_backstep(path: &str) -> bool {
    path.split('/').any(|part| part == "..")
}

/// Kubernetes' older fields take leading zeros, which the standard library refuses.
pub(crate) fn parse_ip(text: &str) -> Option<IpAddr> {
    text.parse().ok().or_else(|| {
        let parts = text.split('.').map(|part| part.parse().ok().filter(|_| is_digits(part)));
        Some(IpAddr::from(<[u8; 4]>::try_from(parts.collect::<Option<Vec<u8>>>()?).ok()?))
    })
}

/// An address and the length of its prefix.
pub(crate) fn parse_cidr(text: &str) -> Option<(IpAddr, u32)> {
    let (address, length) = text.split_once('/').filter(|(_, length)| is_digits(length))?;
    let (address, length) = (parse_ip(address)?, length.parse().ok()?);
    (length <= if address.is_ipv4() { 32 } else { 128 }).then_some((address, length))
}

/// Whether `address` lies in the range that [`parse_cidr`] gave.
pub(crate) fn contains((start, length): (IpAddr, u32), address: IpAddr) -> bool {
    let shared_bits = match (start, address) {
        (IpAddr::V4(one), IpAddr::V4(other)) => (one.to_bits() ^ other.to_bits()).leading_zeros(),
        (IpAddr::V6(one), IpAddr::V6(other)) => (one.to_bits() ^ other.to_bits()).leading_zeros(),
        _ => return false,
    };
    shared_bits >= length
}
