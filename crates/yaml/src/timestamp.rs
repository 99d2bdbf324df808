//! The unquoted dates and times that kustomize recognises, and their RFC 3339 spelling.

use std::fmt;

#[derive(Debug, Default)]
pub(crate) struct Timestamp<'a> {
    date: [u32; 3],
    time: [u32; 3],
    fraction: &'a str,
    /// `+01:00`, or nothing for UTC.
    zone: &'a str,
}

impl<'a> Timestamp<'a> {
    pub(crate) fn parse(text: &'a str) -> Option<Self> {
        if text.as_bytes().get(4) != Some(&b'-') {
            return None;
        }
        let mut rest = text;
        let year = number(&mut rest, 4, 4)?;
        let month = after('-', &mut rest).filter(|month| (1..=12).contains(month))?;
        let day = after('-', &mut rest).filter(|day| (1..=days_in(year, month)).contains(day))?;
        let mut stamp = Self { date: [year, month, day], ..Self::default() };
        if rest.is_empty() {
            return Some(stamp);
        }
        let zoned = rest.starts_with(['T', 't']);
        rest = if zoned { &rest[1..] } else { rest.strip_prefix(' ')?.trim_start_matches(' ') };
        let hour = number(&mut rest, 1, 2).filter(|&hour| hour < 24)?;
        let minute = after(':', &mut rest).filter(|&minute| minute < 60)?;
        let second = after(':', &mut rest).filter(|&second| second < 60)?;
        stamp.time = [hour, minute, second];
        if let Some(digits) = rest.strip_prefix(['.', ',']) {
            let length = Some(digits.bytes().take_while(u8::is_ascii_digit).count()).filter(|&n| n > 0)?;
            stamp.fraction = digits[..length.min(9)].trim_end_matches('0');
            rest = &digits[length..];
        }
        stamp.zone = if zoned { zone(rest)? } else { rest.is_empty().then_some("")? };
        Some(stamp)
    }
}

fn zone(text: &str) -> Option<&str> {
    if text == "Z" {
        return Some("");
    }
    let mut rest = text.strip_prefix(['+', '-'])?;
    let hours = number(&mut rest, 2, 2)?;
    rest = rest.strip_prefix(':')?;
    let minutes = number(&mut rest, 2, 2)?;
    (rest.is_empty() && hours <= 24 && minutes <= 60).then_some(if hours + minutes == 0 { "" } else { text })
}

fn number(rest: &mut &str, least: usize, most: usize) -> Option<u32> {
    let length = rest.bytes().take(most).take_while(u8::is_ascii_digit).count();
    let (digits, tail) = rest.split_at(length);
    *rest = tail;
    digits.parse().ok().filter(|_| length >= least)
}

fn after(separator: char, rest: &mut &str) -> Option<u32> {
    *rest = rest.strip_prefix(separator)?;
    number(rest, 1, 2)
}

fn days_in(year: u32, month: u32) -> u32 {
    match month {
        2 if year.is_multiple_of(4) && (!year.is_multiple_of(100) || year.is_multiple_of(400)) => 29,
        2 => 28,
        4 | 6 | 9 | 11 => 30,
        _ => 31,
    }
}

impl fmt::Display for Timestamp<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { date: [year, month, day], time: [hour, minute, second], fraction, zone } = self;
        let point = if fraction.is_empty() { "" } else { "." };
        let zone = if zone.is_empty() { "Z" } else { zone };
        write!(f, "{year:04}-{month:02}-{day:02}T{hour:02}:{minute:02}:{second:02}{point}{fraction}{zone}")
    }
}
