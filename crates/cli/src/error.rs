//! Why a command failed.

use std::io;

use krustomize_core::Diagnostic;

pub(crate) type Result<T = (), E = Error> = std::result::Result<T, E>;

#[derive(Debug)]
pub(crate) enum Error {
    /// What is still to be printed.
    Diagnostic(Diagnostic),
    /// The reasons have been printed already.
    Reported,
    /// The reader of stdout has gone, which is no failure.
    ClosedPipe,
}

impl Error {
    /// A fault that no file has a place for.
    pub(crate) fn message(text: impl Into<String>) -> Self {
        Self::Diagnostic(Diagnostic::unplaced(text))
    }

    pub(crate) fn stdout(error: io::Error) -> Self {
        match error.kind() {
            io::ErrorKind::BrokenPipe => Self::ClosedPipe,
            _ => Self::message(format!("cannot write the output: {error}")),
        }
    }
}

impl From<Diagnostic> for Error {
    fn from(diagnostic: Diagnostic) -> Self {
        Self::Diagnostic(diagnostic)
    }
}
