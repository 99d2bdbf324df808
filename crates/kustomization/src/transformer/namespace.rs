//! `namespace`, and the options of `NamespaceTransformer`.

use krustomize_core::Diagnostic;

use super::Specs;
use crate::{Fields, Word};

/// `namespace`, or a `NamespaceTransformer`.
#[derive(Clone, Debug)]
pub struct Namespace {
    /// The namespace to give.
    pub name: Word,
    /// The fields that get it, besides `metadata.namespace`.
    pub specs: Specs,
    /// `unsetOnly`.
    pub unset_only: bool,
    /// `setRoleBindingSubjects`.
    pub subjects: Subjects,
}

/// Which subjects of a role binding get the namespace.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Subjects {
    /// Those that are called `default`.
    NamedDefault,
    /// Every ServiceAccount.
    ServiceAccounts,
    /// None.
    None,
}

impl Namespace {
    /// A transformer with the options that the field `namespace` has.
    pub fn new(name: Word, specs: Specs) -> Self {
        Self { name, specs, unset_only: false, subjects: Subjects::NamedDefault }
    }

    pub(super) fn with_options(self, fields: &mut Fields) -> Self {
        let mode = fields.word("setRoleBindingSubjects");
        let subjects = match mode.as_str() {
            "" | "defaultOnly" => Subjects::NamedDefault,
            "allServiceAccounts" => Subjects::ServiceAccounts,
            "none" => Subjects::None,
            _ => {
                let message = "expected `defaultOnly`, `allServiceAccounts` or `none`";
                fields.parser.error(Diagnostic::error(mode.span, message));
                Subjects::None
            }
        };
        Self { unset_only: fields.flag("unsetOnly"), subjects, ..self }
    }
}
