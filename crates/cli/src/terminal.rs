//! Text for people, on stdout.

use std::borrow::Cow;
use std::io::Write;

use clap::builder::styling::{AnsiColor, Style};

use crate::error::{Error, Result};

pub(crate) const PLAIN: Style = Style::new();
pub(crate) const BOLD: Style = Style::new().bold();
pub(crate) const DIM: Style = Style::new().dimmed();
pub(crate) const CYAN: Style = AnsiColor::Cyan.on_default();
pub(crate) const RED: Style = AnsiColor::Red.on_default();
pub(crate) const YELLOW: Style = AnsiColor::Yellow.on_default();

/// `text` with its control characters spelt out, so that a name cannot steer the terminal or forge a line.
pub(crate) fn printable(text: &str) -> Cow<'_, str> {
    if !text.contains(char::is_control) {
        return text.into();
    }
    text.chars().map(|c| if c.is_control() { c.escape_debug().to_string() } else { c.to_string() }).collect()
}

/// `text` in `style`, padded to `width` characters.
pub(crate) fn cell(style: Style, text: impl ToString, width: usize) -> String {
    let text = text.to_string();
    let text = printable(&text);
    format!("{style}{text}{style:#}{:1$}", "", width.saturating_sub(text.chars().count()))
}

/// `text` in `style`.
pub(crate) fn paint(style: Style, text: impl ToString) -> String {
    cell(style, text, 0)
}

/// Prints `lines`. The stream drops colour unless stdout is a terminal and `NO_COLOR` is unset.
pub(crate) fn print(lines: impl IntoIterator<Item = String>) -> Result {
    let text: String = lines.into_iter().map(|line| line + "\n").collect();
    anstream::stdout().lock().write_all(text.as_bytes()).map_err(Error::stdout)
}

/// Prints `value` as JSON.
pub(crate) fn print_json(value: &impl serde::Serialize) -> Result {
    let text = serde_json::to_string_pretty(value).map_err(|error| Error::stdout(error.into()))?;
    writeln!(std::io::stdout().lock(), "{text}").map_err(Error::stdout)
}
