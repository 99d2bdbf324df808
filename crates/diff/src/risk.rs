//! What can go wrong when a change is applied.

/// The gravest sorts first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, serde::Serialize)]
#[serde(rename_all = "kebab-case")]
pub(crate) enum RiskKind {
    DataLoss,
    Deleted,
    Immutable,
    Rbac,
    Restart,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Risk {
    pub(crate) kind: RiskKind,
    /// Our own words, which follow the object's name.
    pub(crate) reason: &'static str,
    /// What the reason is about. This may be the user's text, but never a secret.
    pub(crate) details: Vec<String>,
}

impl Risk {
    pub(crate) fn new(kind: RiskKind, reason: &'static str) -> Self {
        Self { kind, reason, details: Vec::new() }
    }

    pub(crate) fn about(self, details: Vec<String>) -> Self {
        Self { details, ..self }
    }
}

/// Why an object that left or joined a target is not simply deleted or created.
#[derive(Debug)]
pub(crate) enum Fate {
    /// It stays in the cluster, for this reason.
    Kept(&'static str),
    MovedTo(String),
    MovedFrom {
        target: String,
        is_same: bool,
    },
}
