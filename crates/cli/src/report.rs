//! Prints errors and warnings to stderr, for people or for CI.

use std::collections::BTreeMap;
use std::io::Write;

use clap::builder::FalseyValueParser;
use clap::{Args, ValueEnum};
use krustomize_core::text::{escape_json, printable, without_ci_commands};
use krustomize_core::{Code, Diagnostic, Severity};
use krustomize_workspace::{Found, Policy, Verbosity};

use crate::allow::Padded;
use crate::error::{Error, Result};
use crate::flags::code_parser;
use crate::settings::name_flag;

#[derive(Args, Debug, Default)]
#[command(next_help_heading = "Messages")]
pub(crate) struct Reporter {
    /// Fail if there is a warning
    #[arg(long, env = "KRUSTOMIZE_STRICT", value_parser = FalseyValueParser::new())]
    strict: bool,

    /// Silence the warnings with this code
    #[arg(long, value_name = "CODE", env = "KRUSTOMIZE_ALLOW", value_delimiter = ',')]
    #[arg(value_parser = Padded(code_parser()), hide_possible_values = true)]
    allow: Vec<Option<Code>>,

    /// Silence all warnings
    #[arg(long, short)]
    quiet: bool,

    /// Show every warning in full, and every repair
    #[arg(long, short, conflicts_with = "quiet")]
    verbose: bool,

    /// The form of errors and warnings
    #[arg(long, value_name = "FORMAT", default_value = "human")]
    message_format: Format,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, ValueEnum)]
enum Format {
    /// With excerpts
    #[default]
    Human,
    /// One JSON object a line
    Json,
    /// Annotations for GitHub Actions
    Github,
}

impl Reporter {
    /// Whether stderr is for a person to read, and so may show progress.
    pub(crate) fn is_for_people(&self) -> bool {
        !self.quiet && self.message_format == Format::Human
    }

    pub(crate) fn policy(&self) -> Policy {
        let mut policy = Policy::default();
        policy.strict = self.strict;
        policy.allowed = self.allow.iter().flatten().copied().collect();
        if self.quiet {
            policy.verbosity = Verbosity::Quiet;
        } else if self.verbose {
            policy.verbosity = Verbosity::Verbose;
        }
        policy
    }

    /// Prints a build's warnings. Under `--strict` it fails if there are any.
    pub(crate) fn warnings(&self, diagnostics: &[Diagnostic]) -> Result {
        let policy = self.policy();
        let shown = policy.select(diagnostics);
        if policy.fails(diagnostics) {
            return self.errors(&shown);
        }
        if self.is_human() && !self.verbose {
            summarise(&shown);
        } else {
            self.diagnostics(&shown);
        }
        Ok(())
    }

    /// Prints `errors`, and fails if there are any.
    pub(crate) fn errors(&self, errors: &[Diagnostic]) -> Result {
        self.diagnostics(errors);
        if errors.is_empty() { Ok(()) } else { Err(Error::Reported) }
    }

    pub(crate) fn diagnostics(&self, diagnostics: &[Diagnostic]) {
        for diagnostic in diagnostics {
            self.diagnostic(diagnostic);
        }
    }

    /// Tells a person what a command has done.
    pub(crate) fn status(&self, text: std::fmt::Arguments) {
        if self.is_for_people() {
            emit(&without_ci_commands(&printable(&text.to_string())));
        }
    }

    /// Says what a search has found, unless that is only kustomizations.
    pub(crate) fn found(&self, found: &Found) {
        if found.has_clusters() {
            self.status(format_args!("Found {found}."));
        }
    }

    /// Names the targets that have no objects, and `what` follows from that.
    pub(crate) fn not_rendered(&self, what: &str, targets: &[(String, Diagnostic)]) {
        for line in not_rendered_lines(what, targets, self.is_verbose()) {
            self.status(format_args!("{line}"));
        }
    }

    pub(crate) fn error(&self, error: &Error) {
        match error {
            Error::Diagnostic(diagnostic) => self.diagnostic(diagnostic),
            Error::Reported | Error::ClosedPipe => {}
        }
    }

    pub(crate) fn is_verbose(&self) -> bool {
        self.verbose
    }

    pub(crate) fn is_human(&self) -> bool {
        self.message_format == Format::Human
    }

    pub(crate) fn diagnostic(&self, diagnostic: &Diagnostic) {
        emit(&self.render(diagnostic));
    }

    pub(crate) fn render(&self, diagnostic: &Diagnostic) -> String {
        let render = |one: &Diagnostic| match self.message_format {
            Format::Human => one.render(true),
            Format::Json => escape_json(&serde_json::to_string(one).unwrap_or_default()),
            Format::Github => github(one),
        };
        name_flag(diagnostic.clone()).all().iter().map(render).collect::<Vec<_>>().join("\n")
    }
}

/// The stream drops colour unless stderr is a terminal and `NO_COLOR` is unset.
fn emit(text: &str) {
    // Stripped here, a message takes one write, and not one for each run of a colour.
    let is_plain = anstream::AutoStream::choice(&std::io::stderr()) == anstream::ColorChoice::Never;
    let line =
        if is_plain { format!("{}\n", anstream::adapter::strip_str(text)) } else { format!("{text}\n") };
    // With stderr gone there is nowhere left to complain.
    let _ = anstream::stderr().lock().write_all(line.as_bytes());
}

/// One short entry for each code: its first place, and how many more there are.
fn summarise(warnings: &[Diagnostic]) {
    let short = |warning: &Diagnostic, others: usize| {
        let note = (others > 0).then(|| format!("and {others} more; `--verbose` shows all"));
        emit(&name_flag(warning.clone()).render_short(note.as_deref(), true));
    };
    for warning in warnings.iter().filter(|warning| warning.code().is_none()) {
        short(warning, 0);
    }
    for code in Code::all() {
        let mut alike = warnings.iter().filter(|warning| warning.code() == Some(code));
        if let Some(first) = alike.next() {
            short(first, alike.count());
        }
    }
}

fn github(diagnostic: &Diagnostic) -> String {
    // The format has escapes for line breaks alone. Other CI systems may be shown the line too.
    let data = |text: &str| {
        let encoded = text.replace('%', "%25").replace('\r', "%0D").replace('\n', "%0A");
        without_ci_commands(&printable(&encoded))
    };
    let property = |text: &str| data(text).replace(':', "%3A").replace(',', "%2C");
    let level = if diagnostic.severity() == Severity::Note { "notice" } else { diagnostic.severity().name() };
    let place = diagnostic
        .place()
        .map(|place| format!("file={},line={},col={}", property(&place.path), place.line, place.column));
    let title = diagnostic.code().map(|code| format!("title={code}"));
    let properties = place.into_iter().chain(title).collect::<Vec<_>>().join(",");
    let help = diagnostic.help().map(|help| format!("\nhelp: {help}")).unwrap_or_default();
    format!("::{level} {properties}::{}{}", data(diagnostic.message()), data(&help))
}

/// A line for each reason why some of `targets` have no objects. Unless `verbose`, only the first few are named.
pub(crate) fn not_rendered_lines(what: &str, targets: &[(String, Diagnostic)], verbose: bool) -> Vec<String> {
    let limit = if verbose { usize::MAX } else { 3 };
    let mut by_reason: BTreeMap<String, Vec<&str>> = BTreeMap::new();
    for (name, reason) in targets {
        let reason = name_flag(reason.clone());
        let help = reason.setting().and(reason.help()).map(|help| format!("; {help}")).unwrap_or_default();
        by_reason.entry(format!("{}{help}", reason.message())).or_default().push(name);
    }
    let line = |(reason, names): (&String, &Vec<&str>)| {
        let more =
            names.len().checked_sub(limit).filter(|more| *more > 0).map(|more| format!(" and {more} more"));
        format!(
            "{what}: {}{} ({reason})",
            names[..names.len().min(limit)].join(", "),
            more.unwrap_or_default()
        )
    };
    let mut lines: Vec<String> = by_reason.iter().take(limit).map(line).collect();
    if let more @ 1.. = by_reason.values().skip(limit).map(Vec::len).sum::<usize>() {
        lines.push(format!("{what}: {more} more for other reasons; `--verbose` lists them"));
    }
    lines
}
