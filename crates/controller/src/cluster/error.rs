//! How a request can fail.

use std::error::Error;
use std::fmt::Display;

use kube::core::Status;

use crate::failure::{Failure, Reason, Retry};

const RETRIES_ON_CONFLICT: usize = 5;

#[derive(Debug, thiserror::Error)]
pub(crate) enum ApiError {
    /// Only the first line: the rest is a diff with the live object, which may hold secrets.
    #[error("{}", describe(.0))]
    Refused(Box<Status>),
    #[error("the API server did not answer: {0}")]
    Unreachable(String),
    #[error("the API server's answer cannot be read")]
    InvalidResponse,
    #[error("the cluster does not serve the kind `{kind}` in `{api_version}`")]
    UnknownKind { api_version: String, kind: String },
    #[error("it has no namespace; give it one, or set `spec.targetNamespace`")]
    NoNamespace,
    #[error("`{0}` cannot be a name, a namespace or a version")]
    BadName(String),
}

impl ApiError {
    pub(crate) fn code(&self) -> Option<u16> {
        match self {
            Self::Refused(status) => Some(status.code),
            _ => None,
        }
    }

    /// The object has changed since it was read.
    pub(crate) fn is_conflict(&self) -> bool {
        self.code() == Some(409)
    }

    /// Whether the same request may well succeed in a moment.
    pub(crate) fn is_temporary(&self) -> bool {
        matches!(self, Self::Unreachable(_)) || matches!(self.code(), Some(409 | 429 | 502..=504))
    }

    /// When to try again the run that met it.
    pub(crate) fn retry(&self) -> Retry {
        if self.is_temporary() { Retry::Soon } else { Retry::AtInterval }
    }
}

/// For `map_err` on a request that has sent no manifest, so that the server's words can quote none.
pub(crate) fn request_failed(reason: Reason, subject: impl Display) -> impl FnOnce(ApiError) -> Failure {
    move |error| reason.about(subject, &error).retrying(error.retry())
}

fn describe(status: &Status) -> String {
    match status.message.lines().next() {
        Some(line) => line.to_owned(),
        None => format!("the API server answered {}", status.code),
    }
}

impl From<kube::Error> for ApiError {
    fn from(error: kube::Error) -> Self {
        match error {
            kube::Error::Api(status) => Self::Refused(status),
            kube::Error::SerdeError(_) | kube::Error::FromUtf8(_) => Self::InvalidResponse,
            other => {
                let causes = std::iter::successors(Some(&other as &dyn Error), |&error| error.source());
                Self::Unreachable(causes.last().map(ToString::to_string).unwrap_or_default())
            }
        }
    }
}

/// Starts a write that depends on the live object again, if that has changed meanwhile.
pub(crate) async fn retry_on_conflict<T, F>(attempt: impl Fn() -> F) -> Result<T, ApiError>
where
    F: Future<Output = Result<T, ApiError>>,
{
    for _ in 0..RETRIES_ON_CONFLICT {
        match attempt().await {
            Err(error) if error.is_conflict() => {}
            answer => return answer,
        }
    }
    attempt().await
}
