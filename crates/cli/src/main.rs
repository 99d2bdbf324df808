//! The `krustomize` command.

mod allow;
mod cleanup;
mod commands;
mod error;
mod flags;
mod name;
mod program_flags;
mod remote;
mod report;
mod settings;
mod switch;
mod target_flags;
mod terminal;

use std::process::ExitCode;

use clap::error::{ContextKind, ContextValue};
use krustomize_core::text::{path_to_string, printable, without_ci_commands};
use krustomize_yaml::MASK;

#[global_allocator]
static ALLOCATOR: krustomize_heap::Heap = krustomize_heap::Heap;

fn main() -> ExitCode {
    let _cleanup = cleanup::AtExit;
    match commands::Cli::read() {
        Ok(cli) => cli.run(),
        Err(_) if std::env::args_os().len() < 2 => {
            commands::described().print_help().map_or(ExitCode::FAILURE, |()| ExitCode::SUCCESS)
        }
        Err(usage) => {
            // Help is put under the name that was called only now, so that a build does not pay for it.
            let usage = without_values(
                commands::described().try_get_matches_from(printable_args()).err().unwrap_or(usage),
            );
            // Nothing can be done about a closed pipe here.
            let _ = usage.print();
            if usage.use_stderr() { commands::usage_status() } else { ExitCode::SUCCESS }
        }
    }
}

/// A usage error quotes arguments, and a script may have made those from the names of files.
fn printable_args() -> impl Iterator<Item = String> {
    std::env::args_os().map(|arg| without_ci_commands(&printable(&path_to_string(arg.as_ref()))))
}

/// A stray `key=value` may be a Secret's literal that lacks its flag, and a stray word one that lacks its `=`.
fn without_values(mut error: clap::Error) -> clap::Error {
    let Some(ContextValue::String(argument)) = error.get(ContextKind::InvalidArg) else { return error };
    let has_literal = std::env::args_os().any(|arg| arg.as_encoded_bytes().starts_with(b"--from-literal"));
    let shown = match argument.split_once('=') {
        _ if argument.starts_with(['-', '<']) => return error,
        Some((key, _)) => format!("{key}=***"),
        None if has_literal => MASK.to_owned(),
        None => return error,
    };
    error.insert(ContextKind::InvalidArg, ContextValue::String(shown));
    error
}
