//! Why a command failed.

use std::io;
use std::path::Path;

use krustomize_core::Diagnostic;

pub(crate) type Result<T = (), E = Error> = std::result::Result<T, E>;

#[derive(Debug)]
pub(crate) enum Error {
    /// A fault in the user's files.
    Diagnostic(Diagnostic),
    /// A fault that no file has a place for.
    Message(String),
    /// The reasons have been printed already.
    Reported,
    /// The reader of stdout has gone, which is no failure.
    ClosedPipe,
}

impl Error {
    pub(crate) fn writing(path: &Path) -> impl Fn(io::Error) -> Self {
        move |error| Self::Message(format!("cannot write `{}`: {error}", path.display()))
    }

    pub(crate) fn stdout(error: io::Error) -> Self {
        match error.kind() {
            io::ErrorKind::BrokenPipe => Self::ClosedPipe,
            _ => Self::Message(format!("cannot write the output: {error}")),
        }
    }
}

impl From<Diagnostic> for Error {
    fn from(diagnostic: Diagnostic) -> Self {
        Self::Diagnostic(diagnostic)
    }
}
