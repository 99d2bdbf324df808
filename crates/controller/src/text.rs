//! Times, digests and long messages, as they are written in a status or an event.

use std::time::Duration;

use k8s_openapi::jiff::Timestamp;

/// The CRD refuses a condition's message of over 32 KiB.
const LONGEST_MESSAGE: usize = 20_000;

pub(crate) fn now() -> String {
    format!("{:.0}", Timestamp::now())
}

/// As Go prints a duration, to the millisecond: `250ms`, `1.5s`, `10m0s`.
pub(crate) fn go_duration(duration: Duration) -> String {
    let seconds = f64::from((duration.as_millis() % 60_000) as u32) / 1000.0;
    match duration.as_secs() {
        0 => format!("{}ms", duration.as_millis()),
        1..60 => format!("{seconds}s"),
        whole @ 60..3600 => format!("{}m{seconds}s", whole / 60),
        whole => format!("{}h{}m{seconds}s", whole / 3600, whole / 60 % 60),
    }
}

pub(crate) fn hex(bytes: &[u8]) -> String {
    bytes.iter().map(|byte| format!("{byte:02x}")).collect()
}

/// Cuts a list between its lines, and anything else between characters.
pub(crate) fn abridged(message: &str) -> String {
    let start = &message[..message.floor_char_boundary(LONGEST_MESSAGE)];
    match start.rsplit_once('\n') {
        _ if start.len() == message.len() => message.to_owned(),
        Some((lines, _)) => {
            format!("{lines}\n(and {} more)", message.lines().count() - lines.lines().count())
        }
        None => format!("{start}..."),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn durations_are_written_as_go_writes_them() {
        let written =
            [250, 1500, 600_000, 3_723_000].map(|millis| go_duration(Duration::from_millis(millis)));
        assert_eq!(written, ["250ms", "1.5s", "10m0s", "1h2m3s"]);
    }

    #[test]
    fn a_long_message_is_cut_between_lines_or_characters() {
        assert!(abridged(&"a created\n".repeat(2500)).ends_with("a created\n(and 500 more)"));
        let cut = abridged(&"€".repeat(LONGEST_MESSAGE));
        assert!(cut.ends_with("€...") && cut.len() <= LONGEST_MESSAGE + 3);
    }
}
