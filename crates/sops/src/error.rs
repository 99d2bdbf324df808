//! Why rendering failed.

use krustomize_build::Diagnostic;
use krustomize_yaml::MAX_EXPANSION;

/// Why a key was refused, or a Kustomization could not be rendered. It holds no key.
#[derive(Clone, Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// The build failed. Alone among these errors, its message may quote a decrypted value.
    #[error(transparent)]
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
        /// What stood in the way.
        cause: Cause,
    },
    /// No age key opens something that a key of another kind might.
    #[error("cannot decrypt {subject}: no age key opens it, and `{field}` is not supported")]
    #[non_exhaustive]
    Unsupported {
        /// The file or object.
        subject: String,
        /// The field that lists the other keys, such as `sops.kms`.
        field: String,
    },
}

/// Why something could not be decrypted.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum Cause {
    /// None of the keys fits. These are the recipients that it is encrypted for.
    #[error("there is no age key for {}", .0.join(" or "))]
    NoKey(Vec<String>),
    /// The values are not those that were encrypted together.
    #[error("its MAC does not match, so it was changed without sops")]
    Mac,
    /// This part of it is not as sops writes it.
    #[error("{0}")]
    Damaged(String),
}

/// An [`Error`] that does not yet know its subject.
#[derive(Debug)]
pub(crate) enum Fault {
    Failed(Cause),
    Unsupported(String),
}

impl Fault {
    pub(crate) fn damaged(what: impl Into<String>) -> Self {
        Self::Failed(Cause::Damaged(what.into()))
    }

    /// A parser's own message might quote the text, so only the line is given.
    pub(crate) fn syntax(format: &str, line: usize) -> Self {
        Self::damaged(format!("line {line} is not valid {format}"))
    }

    pub(crate) fn too_large() -> Self {
        Self::damaged(format!("it would be larger than {} MB", MAX_EXPANSION >> 20))
    }

    pub(crate) fn about(self, subject: String) -> Error {
        match self {
            Self::Failed(cause) => Error::Decryption { subject, cause },
            Self::Unsupported(field) => Error::Unsupported { subject, field },
        }
    }
}
