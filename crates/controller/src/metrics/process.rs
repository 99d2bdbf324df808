//! The `process_*` metrics. Where there is no `/proc`, only the start time is known.

use std::time::{SystemTime, UNIX_EPOCH};
use std::{fmt, fs};

use prometheus_client::collector::Collector;
use prometheus_client::encoding::{DescriptorEncoder, EncodeMetric};
use prometheus_client::metrics::counter::ConstCounter;
use prometheus_client::metrics::gauge::ConstGauge;

/// `USER_HZ`, which is part of Linux's ABI.
const TICKS_PER_SECOND: f64 = 100.0;

#[derive(Debug)]
pub(super) struct Process {
    pub(super) started: SystemTime,
}

impl Collector for Process {
    fn encode(&self, mut encoder: DescriptorEncoder) -> fmt::Result {
        let read = |file| fs::read_to_string(format!("/proc/self/{file}")).unwrap_or_default();
        if let Some(seconds) = cpu_seconds(&read("stat")) {
            let help = "User and system time";
            emit(&mut encoder, "process_cpu_seconds", help, ConstCounter::new(seconds))?;
        }
        let status = read("status");
        let bytes = |label| number_after(label, &status).map(|kib| kib * 1024.0);
        let open = fs::read_dir("/proc/self/fd").ok().map(|entries| entries.count() as f64);
        let started = self.started.duration_since(UNIX_EPOCH).ok().map(|since| since.as_secs_f64());
        for (name, help, value) in [
            ("process_resident_memory_bytes", "Resident memory", bytes("VmRSS:")),
            ("process_virtual_memory_bytes", "Virtual memory", bytes("VmSize:")),
            ("process_open_fds", "Open file descriptors", open),
            ("process_max_fds", "Their limit", number_after("Max open files", &read("limits"))),
            ("process_start_time_seconds", "When it started, since the epoch", started),
        ] {
            if let Some(value) = value {
                emit(&mut encoder, name, help, ConstGauge::new(value))?;
            }
        }
        Ok(())
    }
}

fn emit(encoder: &mut DescriptorEncoder, name: &str, help: &str, metric: impl EncodeMetric) -> fmt::Result {
    metric.encode(encoder.encode_descriptor(name, help, None, metric.metric_type())?)
}

/// The times are fields 14 and 15. The second is the program's name in brackets, which may hold anything.
fn cpu_seconds(stat: &str) -> Option<f64> {
    let mut ticks = stat.rsplit_once(')')?.1.split_whitespace().skip(11).map(str::parse::<f64>);
    Some((ticks.next()?.ok()? + ticks.next()?.ok()?) / TICKS_PER_SECOND)
}

fn number_after(label: &str, table: &str) -> Option<f64> {
    table.lines().find_map(|line| line.strip_prefix(label))?.split_whitespace().next()?.parse().ok()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_kernel_s_tables_are_read() {
        assert_eq!(cpu_seconds("7 (a) b) S 1 7 7 0 -1 4194560 900 0 3 0 125 25 9 9 20 0"), Some(1.5));
        assert_eq!(number_after("VmRSS:", "VmHWM:\t  20 kB\nVmRSS:\t  12 kB\n"), Some(12.0));
        assert_eq!(number_after("Max open files", "Max open files  unlimited  unlimited  files\n"), None);
        assert_eq!(cpu_seconds(""), None);
    }
}
