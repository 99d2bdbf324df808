//! The operands and flags that several `edit` commands share.

use clap::Args;
use krustomize_edit::{Generator, GeneratorKind, Patch};

/// One operand that holds a list.
#[derive(Clone, Debug)]
pub(super) struct CommaList(pub Vec<String>);

impl From<&str> for CommaList {
    fn from(operand: &str) -> Self {
        Self(operand.split(',').map(str::to_owned).collect())
    }
}

/// Splits the value of `--from-file`, where double quotes protect a name that holds a comma.
pub(super) fn split_files(value: &str) -> impl Iterator<Item = String> {
    let mut quoted = false;
    let ends_name = move |c| {
        quoted ^= c == '"';
        c == ',' && !quoted
    };
    value.split(ends_name).map(|name| name.trim_matches('"').to_owned())
}

#[derive(Debug, Args)]
pub(super) struct BuildMetadataArgs {
    /// originAnnotations, transformerAnnotations or managedByLabel
    #[arg(value_name = "OPTION[,OPTION]")]
    pub options: CommaList,
}

#[derive(Debug, Args)]
pub(super) struct GeneratorName {
    /// The generator's name
    name: String,
    /// Its namespace; none and `default` are the same
    #[arg(long)]
    namespace: Option<String>,
}

impl GeneratorName {
    pub(super) fn of(&self, kind: GeneratorKind) -> Generator<'_> {
        Generator::new(kind, &self.name, self.namespace.as_deref().unwrap_or_default())
    }
}

#[derive(Debug, Args)]
pub(super) struct PatchArgs {
    /// The file that holds the patch
    #[arg(long)]
    path: Option<String>,
    /// The patch itself, instead of --path
    #[arg(long, allow_hyphen_values = true)]
    patch: Option<String>,
    /// The target's API group
    #[arg(long)]
    group: Option<String>,
    /// The target's API version
    #[arg(long)]
    version: Option<String>,
    /// The target's kind
    #[arg(long)]
    kind: Option<String>,
    /// The target's name
    #[arg(long)]
    name: Option<String>,
    /// The target's namespace
    #[arg(long)]
    namespace: Option<String>,
    /// The labels that the target must have
    #[arg(long, value_name = "SELECTOR")]
    label_selector: Option<String>,
    /// The annotations that the target must have
    #[arg(long, value_name = "SELECTOR")]
    annotation_selector: Option<String>,
    #[arg(hide = true)]
    ignored: Vec<String>,
}

impl PatchArgs {
    pub(super) fn to_patch(&self) -> Patch {
        super::warn_ignored(&self.ignored);
        let mut patch = Patch::default();
        patch.path = self.path.clone().unwrap_or_default();
        patch.patch = self.patch.clone().unwrap_or_default();
        patch.group = self.group.clone().unwrap_or_default();
        patch.version = self.version.clone().unwrap_or_default();
        patch.kind = self.kind.clone().unwrap_or_default();
        patch.name = self.name.clone().unwrap_or_default();
        patch.namespace = self.namespace.clone().unwrap_or_default();
        patch.label_selector = self.label_selector.clone().unwrap_or_default();
        patch.annotation_selector = self.annotation_selector.clone().unwrap_or_default();
        patch
    }
}
