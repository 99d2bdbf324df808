//! Durations as Go writes them, which is how Flux's flags, specs and statuses have them.

use std::time::Duration;

/// Any longer is never, and could overflow a deadline.
const LONGEST_DURATION: Duration = Duration::from_secs(365 * 24 * 60 * 60);

pub(crate) fn parse_duration(text: &str) -> Result<Duration, String> {
    match text.parse::<kube::core::Duration>() {
        Ok(duration) if !duration.is_negative() => Ok(Duration::from(duration).min(LONGEST_DURATION)),
        _ => Err(format!("`{text}` is not a duration; write one like `1m30s`")),
    }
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
    fn a_huge_duration_is_capped_or_refused() {
        assert_eq!(parse_duration("999999999999h"), Ok(LONGEST_DURATION));
        assert!(parse_duration(&format!("{}h", "9".repeat(40))).is_err());
    }
}
