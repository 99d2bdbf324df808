//! Why rendering failed.

use krustomize_core::Diagnostic;
use krustomize_yaml::MAX_EXPANSION;

/// Why a key was refused, or a Kustomization could not be rendered. It holds no key or token.
#[derive(Clone, Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// The build failed, perhaps with [several errors](Diagnostic::all). Of each that might have quoted a
    /// decrypted file, only the place is given.
    #[error("{}", lines(&.0.all()))]
    Build(Diagnostic),
    /// A file of keys has none, or has something else in it.
    #[error("`{name}` {problem}")]
    #[non_exhaustive]
    Key {
        /// The file's name.
        name: String,
        /// What is wrong with it.
        problem: String,
    },
    /// Something could not be decrypted.
    #[error("cannot decrypt {subject}: {cause}")]
    #[non_exhaustive]
    Decryption {
        /// The file or object.
        subject: String,
        /// Why not.
        cause: Cause,
    },
    /// Several errors, of which at least one is a failure to decrypt. They are in the build's order.
    #[error("{}", lines(.0))]
    Several(Vec<Error>),
}

fn lines(errors: &[impl ToString]) -> String {
    errors.iter().map(ToString::to_string).collect::<Vec<_>>().join("\n")
}

/// Why something could not be decrypted. It quotes no key, token or plaintext.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum Cause {
    /// None of the keys fits. These say what each kind of recipient lacks.
    #[error("{}", .0.join("; "))]
    NoKey(Vec<String>),
    /// As [`NoKey`](Self::NoKey), but a server that is unreachable or busy may yet open it.
    #[error("{}", .0.join("; "))]
    Unavailable(Vec<String>),
    /// None of the keys fits, but a cloud's KMS might.
    #[error("{}`{field}` is not supported", .reasons.iter().map(|reason| format!("{reason}; ")).collect::<String>())]
    Unsupported {
        /// The field that lists the KMS's keys, such as `sops.kms`.
        field: String,
        /// What the other recipients lack.
        reasons: Vec<String>,
    },
    /// Its content does not fit the format that the name of its key asks for.
    #[error("the name of its key asks for {0}")]
    Format(&'static str),
    /// This part of it is not as sops writes it.
    #[error("{0}")]
    Damaged(String),
    /// The build's budget was cancelled.
    #[error("the build was cancelled")]
    Cancelled,
}

impl Error {
    pub(crate) fn key(name: &str, problem: impl Into<String>) -> Self {
        Self::Key { name: name.to_owned(), problem: problem.into() }
    }
}

impl Cause {
    pub(crate) fn damaged(what: impl Into<String>) -> Self {
        Self::Damaged(what.into())
    }

    /// A parser's own message might quote the text, so only the line is given.
    pub(crate) fn syntax(format: &str, line: usize) -> Self {
        Self::damaged(format!("line {line} is not valid {format}"))
    }

    pub(crate) fn too_large() -> Self {
        Self::damaged(format!("it would be larger than {} MB", MAX_EXPANSION >> 20))
    }

    pub(crate) fn about(self, subject: &str) -> Error {
        Error::Decryption { subject: subject.to_owned(), cause: self }
    }
}
