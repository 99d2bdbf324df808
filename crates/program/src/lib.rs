//! Runs the programs that a kustomization may need: helm, plugins and docker.
//!
//! Every call goes through the trait [`Programs`], so a caller can confine, record or refuse it.

use std::fmt::Debug;
use std::io::{self, Write};
use std::path::Path;
use std::process::{Command, Output, Stdio};

use krustomize_core::text::{printable_line, without_ci_commands};
use krustomize_core::{Diagnostic, Result};
use krustomize_yaml::Span;
use tempfile::TempDir;

/// How many of the last lines of a program's complaint a message holds.
const MAX_LINES: usize = 200;

/// Runs programs. An implementation may confine, record or refuse them.
pub trait Programs: Debug + Send + Sync {
    /// Runs `command` to its end with `stdin` as its input, and gathers what it prints.
    fn run(&self, command: &mut Command, stdin: &[u8]) -> io::Result<Output>;

    /// Receives what a plugin that succeeded wrote to its stderr.
    fn log(&self, _stderr: &[u8]) {}

    /// Learns of a new temporary directory. It is removed after use, unless a signal ends the process first.
    fn note_temporary(&self, _directory: &Path) {}
}

/// Runs programs as children of this process, and logs to its stderr.
#[derive(Clone, Copy, Debug, Default)]
pub struct Processes;

impl Programs for Processes {
    fn run(&self, command: &mut Command, stdin: &[u8]) -> io::Result<Output> {
        let mut child =
            command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped()).spawn()?;
        let pipe = child.stdin.take().filter(|_| !stdin.is_empty());
        std::thread::scope(|scope| {
            // A program may print before it has read everything, or never read at all.
            let feed = |mut pipe: std::process::ChildStdin| {
                std::thread::Builder::new().spawn_scoped(scope, move || drop(pipe.write_all(stdin)))
            };
            let feeder = pipe.map(feed).transpose();
            let output = child.wait_with_output();
            feeder.and(output)
        })
    }

    fn log(&self, stderr: &[u8]) {
        // A plugin may quote the objects that it was given.
        let lines: String =
            String::from_utf8_lossy(stderr).lines().map(|line| printable_line(line) + "\n").collect();
        // There is nowhere left to report a closed stderr.
        let _ = io::stderr().write_all(without_ci_commands(&lines).as_bytes());
    }
}

/// The error for a program that the entry at `span` needs, and that did not start.
pub fn not_started(span: Span, program: &str, error: &io::Error) -> Diagnostic {
    Diagnostic::error(span, format!("cannot run `{program}`: {error}"))
}

/// The error for a program that failed, with its own words.
pub fn failed(span: Span, program: &str, output: &Output, words: &str) -> Diagnostic {
    with_words(Diagnostic::error(span, format!("`{program}` failed ({})", output.status)), words)
}

/// `error` with a note for each line that a program printed. A line break within a note would be spelt out.
pub fn with_words(error: Diagnostic, words: &str) -> Diagnostic {
    let lines: Vec<&str> = words.lines().filter(|line| !line.trim().is_empty()).collect();
    let last = &lines[lines.len().saturating_sub(MAX_LINES)..];
    last.iter().fold(error, |error, line| error.with_note(line.replace('\t', "    ")))
}

/// A private directory for the files of one call. It goes when this is dropped.
pub struct Scratch {
    directory: TempDir,
    span: Span,
}

impl Scratch {
    /// A directory among the system's temporary ones, for the entry at `span`.
    pub fn new(programs: &dyn Programs, span: Span) -> Result<Self> {
        Self::within(&std::env::temp_dir(), programs, span)
    }

    /// The same in `parent`.
    pub fn within(parent: &Path, programs: &dyn Programs, span: Span) -> Result<Self> {
        let mut builder = tempfile::Builder::new();
        #[cfg(unix)]
        builder.permissions(std::os::unix::fs::PermissionsExt::from_mode(0o700));
        match builder.prefix(".krustomize-").tempdir_in(parent) {
            Ok(directory) => {
                programs.note_temporary(directory.path());
                Ok(Self { directory, span })
            }
            Err(error) => Err(Diagnostic::error(span, format!("cannot make a temporary directory: {error}"))),
        }
    }

    /// Where it is.
    pub fn path(&self) -> &Path {
        self.directory.path()
    }

    /// Adds a file, and returns its path.
    pub fn write(&self, name: &str, content: &[u8]) -> Result<std::path::PathBuf> {
        let path = self.path().join(name);
        match std::fs::write(&path, content) {
            Ok(()) => Ok(path),
            Err(error) => {
                Err(Diagnostic::error(self.span, format!("cannot write a temporary file: {error}")))
            }
        }
    }
}
