//! The log, with the keys that `flux logs` reads.

use std::fmt;

use k8s_openapi::jiff::Timestamp;
use serde_json::{Value, json};
use tracing::field::{Field, Visit};
use tracing::{Event, Subscriber};
use tracing_subscriber::filter::Targets;
use tracing_subscriber::fmt::format::Writer;
use tracing_subscriber::fmt::{FmtContext, FormatEvent, FormatFields};
use tracing_subscriber::prelude::*;
use tracing_subscriber::registry::LookupSpan;

use crate::flags::{Flags, LogEncoding};
use crate::kustomization::KIND;

pub(crate) fn start(flags: &Flags) {
    // Only our own: kube logs the bodies of answers, and so Secrets.
    let own = Targets::new().with_target(env!("CARGO_CRATE_NAME"), flags.log_level);
    let lines = tracing_subscriber::fmt::layer().with_writer(std::io::stderr);
    let lines = match flags.log_encoding {
        LogEncoding::Json => lines.event_format(JsonLines).boxed(),
        LogEncoding::Console => lines.with_target(false).boxed(),
    };
    tracing_subscriber::registry().with(lines.with_filter(own)).init();
    // A panic's own message may quote the text that was being read.
    std::panic::set_hook(Box::new(|panic| {
        tracing::error!(place = panic.location().map(ToString::to_string), "the controller hit a bug");
    }));
}

struct JsonLines;

impl<S, N> FormatEvent<S, N> for JsonLines
where
    S: Subscriber + for<'a> LookupSpan<'a>,
    N: for<'a> FormatFields<'a> + 'static,
{
    fn format_event(
        &self,
        _: &FmtContext<'_, S, N>,
        mut writer: Writer<'_>,
        event: &Event<'_>,
    ) -> fmt::Result {
        let level = event.metadata().level().as_str().to_lowercase();
        let mut line =
            Line(json!({"level": level, "ts": format!("{:.3}", Timestamp::now()), "controllerKind": KIND}));
        event.record(&mut line);
        writeln!(writer, "{}", line.0)
    }
}

struct Line(Value);

impl Visit for Line {
    fn record_str(&mut self, field: &Field, value: &str) {
        self.0[if field.name() == "message" { "msg" } else { field.name() }] = value.into();
    }

    fn record_debug(&mut self, field: &Field, value: &dyn fmt::Debug) {
        self.record_str(field, &format!("{value:?}"));
    }
}
