//! Times, digests and long messages, as they are written in a status or an event.

use k8s_openapi::jiff::Timestamp;

/// The CRD refuses a condition's message of over 32 KiB.
const LONGEST_MESSAGE: usize = 20_000;

pub(crate) fn now() -> String {
    format!("{:.0}", Timestamp::now())
}

pub(crate) fn hex(bytes: &[u8]) -> String {
    bytes.iter().map(|byte| format!("{byte:02x}")).collect()
}

/// Cuts a list between its lines, and anything else between characters.
pub(crate) fn truncated(message: &str) -> String {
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
    fn a_long_message_is_cut_between_lines_or_characters() {
        assert!(truncated(&"a created\n".repeat(2500)).ends_with("a created\n(and 500 more)"));
        let cut = truncated(&"€".repeat(LONGEST_MESSAGE));
        assert!(cut.ends_with("€...") && cut.len() <= LONGEST_MESSAGE + 3);
    }
}
