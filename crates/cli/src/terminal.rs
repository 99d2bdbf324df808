//! Reads stdin, and prints text for people on stdout.

use std::io::{Read, Write};

use clap::builder::styling::{AnsiColor, Style};
use krustomize_core::text::{escape_json, printable, without_ci_commands};

use crate::error::{Error, Result};

pub(crate) const PLAIN: Style = Style::new();
pub(crate) const BOLD: Style = Style::new().bold();
pub(crate) const DIM: Style = Style::new().dimmed();
pub(crate) const CYAN: Style = AnsiColor::Cyan.on_default();
pub(crate) const RED: Style = AnsiColor::Red.on_default();
pub(crate) const YELLOW: Style = AnsiColor::Yellow.on_default();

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
    anstream::stdout().lock().write_all(without_ci_commands(&text).as_bytes()).map_err(Error::stdout)
}

pub(crate) fn read_stdin() -> Result<Vec<u8>> {
    let mut bytes = Vec::new();
    std::io::stdin()
        .read_to_end(&mut bytes)
        .map_err(|error| Error::message(format!("cannot read stdin: {error}")))?;
    Ok(bytes)
}

/// Prints `value` as JSON.
pub(crate) fn print_json(value: &impl serde::Serialize) -> Result {
    let text = serde_json::to_string_pretty(value).map_err(|error| Error::stdout(error.into()))?;
    writeln!(std::io::stdout().lock(), "{}", escape_json(&text)).map_err(Error::stdout)
}
