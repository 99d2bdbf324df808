//! Prints errors and warnings to stderr, for people or for CI.

use std::io::Write;

use clap::builder::FalseyValueParser;
use clap::{Args, ValueEnum};
use krustomize_core::text::{escape_json, printable, without_ci_commands};
use krustomize_core::{Code, Diagnostic, Severity};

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

    fn shows(&self, diagnostic: &Diagnostic) -> bool {
        diagnostic.code().is_none_or(|code| !self.allow.contains(&Some(code)))
    }

    /// Whether `--strict` fails a build that has these diagnostics.
    pub(crate) fn refuses(&self, diagnostics: &[Diagnostic]) -> bool {
        self.strict && diagnostics.iter().any(|one| one.severity() == Severity::Warning && self.shows(one))
    }

    /// Prints a build's warnings. Under `--strict` it fails if there are any.
    pub(crate) fn warnings(&self, diagnostics: &[Diagnostic]) -> Result {
        let shown = diagnostics.iter().filter(|diagnostic| self.shows(diagnostic));
        let (warnings, notes): (Vec<_>, Vec<_>) =
            shown.partition(|diagnostic| diagnostic.severity() == Severity::Warning);
        if self.refuses(diagnostics) {
            warnings.into_iter().for_each(|warning| self.diagnostic(&warning.clone().into_error()));
            return Err(Error::Reported);
        }
        match self.message_format {
            _ if self.quiet => {}
            _ if self.verbose => {
                warnings.into_iter().chain(notes).for_each(|diagnostic| self.diagnostic(diagnostic))
            }
            Format::Human => summarise(&warnings),
            Format::Json | Format::Github => {
                warnings.into_iter().for_each(|warning| self.diagnostic(warning))
            }
        }
        Ok(())
    }

    /// Tells a person what a command has done.
    pub(crate) fn status(&self, text: std::fmt::Arguments) {
        if !self.quiet && self.message_format == Format::Human {
            emit(&without_ci_commands(&printable(&text.to_string())));
        }
    }

    pub(crate) fn error(&self, error: &Error) {
        match error {
            Error::Diagnostic(diagnostic) => self.diagnostic(diagnostic),
            Error::Message(message) => self.diagnostic(&Diagnostic::unplaced(message)),
            Error::Reported | Error::ClosedPipe => {}
        }
    }

    /// What the flags make of a diagnostic: itself, an error, or nothing.
    pub(crate) fn admit(&self, diagnostic: Diagnostic) -> Option<Diagnostic> {
        match diagnostic.severity() {
            _ if diagnostic.code().is_some_and(|code| self.allow.contains(&Some(code))) => None,
            Severity::Warning if self.strict => Some(diagnostic.into_error()),
            Severity::Warning if self.quiet => None,
            Severity::Note if !self.verbose => None,
            _ => Some(diagnostic),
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
    // With stderr gone there is nowhere left to complain.
    let _ = writeln!(anstream::stderr().lock(), "{text}");
}

/// One short entry for each code: its first place, and how many more there are.
fn summarise(warnings: &[&Diagnostic]) {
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
