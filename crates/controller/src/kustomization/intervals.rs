//! The durations of a spec, with their defaults.

use std::time::Duration;

use krustomize_flux::Spec;
use krustomize_yaml::Text;

use crate::duration::parse_duration;

const SHORTEST_TIMEOUT: Duration = Duration::from_secs(30);

#[derive(Clone, Copy)]
pub(crate) struct Intervals {
    /// Zero means no timer.
    pub(crate) interval: Duration,
    pub(crate) retry_interval: Duration,
    pub(crate) timeout: Duration,
}

impl Intervals {
    pub(crate) fn of(spec: &Spec) -> Result<Self, String> {
        let parse = |text: &Option<Text>| text.as_deref().map(parse_duration).transpose();
        let interval = parse(&spec.interval)?.unwrap_or_default();
        let retry_interval = parse(&spec.retry_interval)?.unwrap_or(interval);
        let timeout = parse(&spec.timeout)?.unwrap_or(interval.saturating_sub(SHORTEST_TIMEOUT));
        Ok(Self { interval, retry_interval, timeout: timeout.max(SHORTEST_TIMEOUT) })
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;
    use crate::kustomization::Kustomization;

    #[test]
    fn the_timeout_follows_the_interval_down_to_thirty_seconds() {
        for (raw_spec, seconds) in [
            (json!({"interval": "10m"}), 570),
            (json!({"interval": "45s"}), 30),
            (json!({"interval": "1h", "timeout": "5s"}), 30),
            (json!({"interval": "1h", "timeout": "1.5m"}), 90),
        ] {
            let spec = Kustomization { raw_spec, ..Kustomization::default() }.spec();
            assert_eq!(Intervals::of(&spec).map(|it| it.timeout.as_secs()), Ok(seconds));
        }
    }
}
