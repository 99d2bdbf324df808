//! Folders and servers that hold a JSON schema for each kind, named as kubeconform expects.

use std::ffi::OsString;
use std::io;
use std::path::{Path, PathBuf};

use krustomize_build::{FileKind, FileSystem};
use krustomize_core::credentials::redact;
use krustomize_core::{Diagnostic, Result, split_api_version};

use super::Address;
use crate::form::Form;
use crate::release::Release;

const VARIABLES: [&str; 6] = [
    "Group",
    "ResourceKind",
    "ResourceAPIVersion",
    "KindSuffix",
    "NormalizedKubernetesVersion",
    "StrictSuffix",
];

/// Where the files lie in a catalogue that is named without a pattern.
const LAYOUTS: [&str; 4] = [
    "{{.Group}}/{{.ResourceKind}}_{{.ResourceAPIVersion}}.json",
    "{{.ResourceKind}}{{.KindSuffix}}.json",
    "master-standalone{{.StrictSuffix}}/{{.ResourceKind}}{{.KindSuffix}}.json",
    "{{.ResourceKind}}_{{.ResourceAPIVersion}}.json",
];

/// A folder or a URL, or a pattern for either, such as `schemas/{{.Group}}/{{.ResourceKind}}.json`.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Catalogue {
    pattern: String,
    /// What a relative path starts from.
    base: PathBuf,
    /// What its files must lie in.
    bound: Option<PathBuf>,
}

impl Catalogue {
    /// The catalogue that `text` names, unless that is a path with no schemas by such names.
    pub fn recognize(text: &str, base: &Path, files: &dyn FileSystem) -> Option<Self> {
        let is_catalogue = is_url(text) || text.contains("{{") || holds_schemas(&base.join(text), files);
        is_catalogue.then(|| Self { pattern: text.to_owned(), base: base.to_owned(), bound: None })
    }

    /// The same, but with no file outside the real `directory`.
    #[must_use]
    pub fn within(self, directory: &Path) -> Self {
        Self { bound: Some(directory.to_owned()), ..self }
    }

    /// Fails for a mistake in it, which would otherwise only leave objects without a schema.
    pub fn verify(&self, files: &dyn FileSystem) -> Result<()> {
        let shown = redact(&self.pattern);
        if let Err(name) = expand(&self.pattern, &VARIABLES.map(|_| String::new())) {
            let error = Diagnostic::unplaced(format!("`{shown}` has the unknown variable `{name}`"));
            return Err(
                error.with_help(format!("the variables are `{{{{.{}}}}}`", VARIABLES.join("}}`, `{{.")))
            );
        }
        let folder = self.pattern.split("{{").next().and_then(|start| start.rsplit_once('/'));
        match folder
            .filter(|(folder, _)| !is_url(&self.pattern) && files.kind(&self.base.join(folder)).is_err())
        {
            Some((folder, _)) if !folder.is_empty() => {
                Err(Diagnostic::unplaced(format!("`{folder}` does not exist")))
            }
            _ => Ok(()),
        }
    }

    /// Where it may have the schema of a kind, the likeliest place first.
    pub(crate) fn addresses(&self, api_version: &str, kind: &str, release: Release) -> Vec<Address> {
        let (group, version) = split_api_version(api_version);
        let kind = kind.to_ascii_lowercase();
        // These become parts of a path or a URL.
        if ![group, version, &kind].iter().all(|part| Form::DnsName.fits(part)) {
            return Vec::new();
        }
        let suffix = format!("-{}-{version}", group.split('.').next().unwrap_or_default());
        let values = [group, &kind, version, &suffix, &format!("v{release}.0"), "-strict"].map(str::to_owned);
        let patterns = match self.pattern.ends_with("json") || self.pattern.ends_with("yaml") {
            true => vec![self.pattern.clone()],
            false => {
                LAYOUTS.map(|layout| format!("{}/{layout}", self.pattern.trim_end_matches('/'))).to_vec()
            }
        };
        let address = |text: String| match is_url(&text) {
            true => Address::Url(text),
            false => Address::File { path: self.base.join(text), bound: self.bound.clone() },
        };
        patterns.iter().filter_map(|pattern| expand(pattern, &values).ok()).map(address).collect()
    }
}

pub(super) fn is_url(text: &str) -> bool {
    text.starts_with("https://") || text.starts_with("http://")
}

/// The kind and the version that a schema's file name gives, as in `certificate_v1.json`.
pub(super) fn kind_and_version(name: &str) -> Option<(&str, &str)> {
    let (start, version) = name.strip_suffix(".json")?.rsplit_once(['_', '-'])?;
    let is_version = version.strip_prefix('v')?.starts_with(|c: char| c.is_ascii_digit())
        && version.bytes().all(|byte| byte.is_ascii_alphanumeric());
    is_version.then_some((start.split('-').next()?, version))
}

/// The error is a variable that is not known.
fn expand<'p>(pattern: &'p str, values: &[String; 6]) -> Result<String, &'p str> {
    let mut pieces = pattern.split("{{");
    let mut text = pieces.next().unwrap_or_default().to_owned();
    for piece in pieces {
        let (name, rest) = piece.split_once("}}").ok_or(piece)?;
        let known = VARIABLES.iter().position(|known| name.trim().strip_prefix('.') == Some(known));
        text = text + &values[known.ok_or(name.trim())?] + rest;
    }
    Ok(text)
}

/// Whether a file in `folder`, or in a folder of that, is named like a schema and is no object.
fn holds_schemas(folder: &Path, files: &dyn FileSystem) -> bool {
    let names = |folder: &Path| files.read_dir(folder).unwrap_or_default();
    let is_schema = |folder: &Path, name: &OsString| {
        name.to_str().and_then(kind_and_version).is_some()
            && matches!(files.kind(&folder.join(name)), Ok(FileKind::File(1..)))
            && files
                .open(&folder.join(name))
                .and_then(io::read_to_string)
                .is_ok_and(|text| !text.contains("\"apiextensions.k8s.io/"))
    };
    names(folder).iter().any(|name| {
        let inner = folder.join(name);
        is_schema(folder, name) || names(&inner).iter().any(|name| is_schema(&inner, name))
    })
}
