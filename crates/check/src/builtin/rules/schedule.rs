//! When a CronJob runs.

use krustomize_core::Code;

use crate::fault::{Fault, Faults};
use crate::field::Field;

const SHORTHANDS: [&str; 7] =
    ["@yearly", "@annually", "@monthly", "@weekly", "@daily", "@midnight", "@hourly"];

/// One of the five columns of a schedule.
struct Column {
    name: &'static str,
    first: u32,
    last: u32,
    /// The words for its values, from the first.
    words: &'static [&'static str],
}

const COLUMNS: [Column; 5] = [
    Column { name: "minute", first: 0, last: 59, words: &[] },
    Column { name: "hour", first: 0, last: 23, words: &[] },
    Column { name: "day of the month", first: 1, last: 31, words: &[] },
    Column {
        name: "month",
        first: 1,
        last: 12,
        words: &["jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec"],
    },
    Column {
        name: "day of the week",
        first: 0,
        last: 6,
        words: &["sun", "mon", "tue", "wed", "thu", "fri", "sat"],
    },
];

pub(super) fn cron_job<'n>(spec: Field<'n>, faults: &mut Faults<'n>) {
    let schedule = spec.get("schedule");
    if let Some(help) = schedule.text().and_then(flaw) {
        faults.push(Fault::new(Code::InvalidValue, schedule, "is not a cron schedule").help(Some(help)));
    }
    let zone = spec.get("timeZone");
    let is_part = |part: &str| {
        (1..=14).contains(&part.len())
            && part.chars().all(|c| c.is_ascii_alphanumeric() || "._+-".contains(c))
    };
    if zone.is_set()
        && zone
            .text_or("")
            .is_some_and(|name| name.eq_ignore_ascii_case("local") || !name.split('/').all(is_part))
    {
        faults.invalid(zone, "is not the name of a time zone, such as `Europe/Paris`");
    }
    faults.forbid(spec.at(&["jobTemplate", "spec", "selector"]), "in a CronJob");
}

/// Advice, if `schedule` is none.
fn flaw(schedule: &str) -> Option<String> {
    if SHORTHANDS.contains(&schedule) || schedule.starts_with("@every ") {
        return None;
    }
    if schedule.contains("TZ") {
        return Some("put the zone in `timeZone`".to_owned());
    }
    let cells: Vec<&str> = schedule.split_whitespace().collect();
    if cells.len() != COLUMNS.len() {
        return Some(
            "write five columns: minute, hour, day of the month, month and day of the week".to_owned(),
        );
    }
    let is_wrong = |(column, cell): &(&Column, &str)| {
        cell.split(',').any(|range| !range.is_empty() && !column.takes(range))
    };
    let (Column { name, first, last, .. }, _) = COLUMNS.iter().zip(cells).find(is_wrong)?;
    Some(format!("the {name} takes `*`, or values and ranges from {first} to {last}"))
}

impl Column {
    fn takes(&self, range: &str) -> bool {
        let (range, step) = range.split_once('/').unwrap_or((range, "1"));
        let (from, to) = range.split_once('-').unwrap_or((range, range));
        let value = |text: &str| {
            let word = (self.first..).zip(self.words).find(|(_, word)| word.eq_ignore_ascii_case(text));
            word.map(|(value, _)| value)
                .or(text.parse().ok())
                .filter(|value| (self.first..=self.last).contains(value))
        };
        step.parse::<u32>().is_ok_and(|step| step > 0)
            && (matches!(from, "*" | "?") || value(from).zip(value(to)).is_some_and(|(from, to)| from <= to))
    }
}
