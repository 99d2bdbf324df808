//! Why a run did not end in `Ready`, and when to try again.

use std::fmt::{self, Display};

pub(crate) type Result<T, E = Failure> = std::result::Result<T, E>;

/// The reason of a condition or an event. Flux's tools know these names.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) enum Reason {
    Progressing,
    ProgressingWithRetry,
    Succeeded,
    ReconciliationSucceeded,
    ArtifactFailed,
    DependencyNotReady,
    BuildFailed,
    ReconciliationFailed,
    PruneFailed,
    HealthCheckFailed,
    HealthCheckCanceled,
    AccessDenied,
    InvalidCELExpression,
    FeatureGateDisabled,
    /// Flux has this field and we do not.
    Unsupported(String),
}

impl Display for Reason {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self::Unsupported(field) = self else { return fmt::Debug::fmt(self, f) };
        f.write_str("Unsupported")?;
        // A reason is one word, in camel case.
        let words = field.trim_start_matches("spec.").split(|c: char| !c.is_ascii_alphanumeric());
        words
            .filter_map(|word| word.split_at_checked(1))
            .try_for_each(|(first, rest)| write!(f, "{}{rest}", first.to_ascii_uppercase()))
    }
}

/// When the next run starts, unless something wakes it earlier.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Retry {
    /// After `spec.retryInterval`.
    AtInterval,
    /// After a short but growing delay, since a server was only unreachable.
    Soon,
    /// After `--requeue-dependency`: nothing is wrong, but something is not there yet.
    Waiting,
    /// Only a change of the Kustomization can help.
    Stalled,
}

#[derive(Clone, Debug)]
pub(crate) struct Failure {
    pub(crate) reason: Reason,
    pub(crate) retry: Retry,
    /// It is shown as it is, so it must quote nothing that may be secret.
    pub(crate) message: String,
}

impl Reason {
    pub(crate) fn with_message(self, message: impl Display) -> Failure {
        Failure { reason: self, retry: Retry::AtInterval, message: message.to_string() }
    }

    /// `subject` is the object or the place, if there is one.
    pub(crate) fn about(self, subject: impl Display, cause: impl Display) -> Failure {
        let parts = [subject.to_string(), cause.to_string()];
        self.with_message(parts.into_iter().filter(|part| !part.is_empty()).collect::<Vec<_>>().join(": "))
    }
}

impl Failure {
    pub(crate) fn unsupported(field: &str, detail: impl Display) -> Self {
        Reason::Unsupported(field.to_owned()).with_message(format!("`{field}` is not supported: {detail}"))
    }

    /// Nothing is wrong: the next run is about to start.
    pub(crate) fn superseded() -> Self {
        Reason::Progressing
            .with_message("the run was stopped, since it or its inputs have changed")
            .retrying(Retry::Waiting)
    }

    pub(crate) fn retrying(self, retry: Retry) -> Self {
        Self { retry, ..self }
    }

    pub(crate) fn stalled(self) -> Self {
        self.retrying(Retry::Stalled)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_unsupported_field_is_named_in_one_word() {
        let reason = |field: &str| Reason::Unsupported(field.into()).to_string();
        assert_eq!(reason("spec.kubeConfig.configMapRef"), "UnsupportedKubeConfigConfigMapRef");
        assert_eq!(reason("sops.vault-token"), "UnsupportedSopsVaultToken");
        assert_eq!(reason("clé..asc"), "UnsupportedClAsc");
    }
}
