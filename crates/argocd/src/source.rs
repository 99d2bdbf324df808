//! One source of an Application: its directory, the overrides there, and the tool that renders it.

use std::path::Path;
use std::sync::Arc;

use krustomize_build::{FileKind, Located};
use krustomize_core::{Diagnostic, Result, Sink};
use krustomize_kustomization::{FILE_NAMES, Word, is_kustomization};
use krustomize_yaml::{Node, Type};

use crate::application::Application;
use crate::checkout::{Checkout, Checkouts};
use crate::fields::Fields;
use crate::halt::Halt;
use crate::reads::Reads;
use crate::variables::Variables;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Tool {
    Kustomize,
    Helm,
    Directory,
    Plugin,
}

const TOOLS: [(&str, Tool); 4] = [
    ("kustomize", Tool::Kustomize),
    ("helm", Tool::Helm),
    ("directory", Tool::Directory),
    ("plugin", Tool::Plugin),
];

#[derive(Clone)]
pub(crate) struct Source {
    pub(crate) url: Word,
    pub(crate) revision: Word,
    pub(crate) path: Word,
    pub(crate) chart: Word,
    /// The name by which other sources reach its repository.
    pub(crate) reference: Word,
    /// Only the tools' fields are read from this, so an override cannot change those above.
    node: Node,
}

/// A directory of a repository.
pub(crate) struct Directory {
    pub(crate) checkout: Arc<Checkout>,
    pub(crate) located: Located,
}

impl Source {
    pub(crate) fn read(node: &Node) -> Result<Self> {
        let fields = Fields::of(node)?;
        let mut node = node.clone();
        // The controller drops a tool's field if it sets nothing, so `directory: {recurse: false}` picks no tool.
        if let Some(map) = node.as_map_mut() {
            map.retain(|entry| entry.key == "plugin" || !is_zero(&entry.value));
        }
        Ok(Self {
            url: fields.word("repoURL")?,
            revision: fields.word("targetRevision")?,
            path: fields.word("path")?,
            chart: fields.word("chart")?,
            reference: fields.word("ref")?,
            node,
        })
    }

    /// Whether it comes from a chart repository or a registry, and not from git.
    pub(crate) fn is_packaged(&self) -> bool {
        !self.chart.is_empty() || self.url.starts_with("oci://")
    }

    /// Whether it only lends its files to other sources.
    pub(crate) fn is_only_referenced(&self) -> bool {
        !self.reference.is_empty() && self.path.is_empty() && !self.is_packaged()
    }

    pub(crate) fn options(&self, tool: &str) -> Result<Fields<'_>> {
        Fields::of(&self.node)?.map(tool)
    }

    pub(crate) fn variables<'a>(&'a self, application: &'a Application<'a>) -> Variables<'a> {
        Variables {
            application,
            url: &self.url,
            path: &self.path,
            target_revision: &self.revision,
            is_chart: self.is_packaged(),
        }
    }

    /// Finds its directory, and takes in the overrides that are there.
    pub(crate) fn open(
        &mut self,
        instance: &str,
        checkouts: &Checkouts,
        reads: &mut Reads,
    ) -> Result<Directory, Halt> {
        let span = self.path.span;
        if self.path.is_empty() {
            return Err(Halt::fail(span, "this source has no `path`, `chart` or `ref`"));
        }
        if self.path.starts_with('/') {
            return Err(Halt::fail(span, "a source's `path` must be relative to the root of its repository"));
        }
        let checkout = checkouts.get(&self.url, &self.revision)?;
        let path = checkout.resolve(&checkout.root, &self.path);
        let found = checkout.find(&path, span);
        let Ok(Some(located @ Located { kind: FileKind::Directory, .. })) = found else {
            reads.watch(&checkout, &path);
            let problem = if found?.is_some() { "is a file, not a directory" } else { "does not exist" };
            return Err(Halt::fail(span, format!("`{}` {problem}", self.path)));
        };
        reads.directories.push(located.path.clone());
        // Each of these would change the source by appearing. They also catch a link that is pointed elsewhere.
        for name in FILE_NAMES.iter().chain(&["Chart.yaml"]) {
            reads.watch(&checkout, &path.join(name));
        }
        for name in [".argocd-source.yaml".to_owned(), format!(".argocd-source-{instance}.yaml")] {
            let file = checkout.resolve(&located.path, &name);
            self.take_overrides(&checkout, &file, reads).inspect_err(|_| reads.watch(&checkout, &file))?;
        }
        Ok(Directory { checkout, located })
    }

    fn take_overrides(&mut self, checkout: &Checkout, path: &Path, reads: &mut Reads) -> Result<()> {
        let Some(file) = checkout.find(path, self.path.span)?.filter(|file| file.kind != FileKind::Directory)
        else {
            reads.watch(checkout, path);
            return Ok(());
        };
        reads.file(checkout, path);
        let overrides = checkout.engine.loader().config(&file, &Sink::default())?;
        if let Some(mut overrides) = overrides.filter(|overrides| !overrides.is_null()) {
            Fields::of(&overrides)?;
            overrides.mark_secrets();
            merge(&mut self.node, &overrides, false);
        }
        Ok(())
    }

    /// The tool that it names, if it names one.
    pub(crate) fn named_tool(&self) -> Result<Option<Tool>> {
        let mut named = TOOLS.iter().filter_map(|(name, tool)| Some((name, *tool, self.node.get(name)?)));
        match (named.next(), named.next()) {
            (Some((first, ..)), Some((second, _, node))) => Err(Diagnostic::error(
                node.span,
                format!("a source cannot have both `{first}` and `{second}`"),
            )),
            (first, _) => Ok(first.map(|(_, tool, _)| tool)),
        }
    }

    pub(crate) fn tool(&self, directory: &Directory) -> Result<Tool> {
        self.named_tool()?.map_or_else(|| directory.tool(), Ok)
    }
}

impl Directory {
    /// The tool that its files call for.
    pub(crate) fn tool(&self) -> Result<Tool> {
        let names = self.checkout.engine.loader().names_in(&self.located)?;
        Ok(if names.iter().any(is_kustomization) {
            Tool::Kustomize
        } else if names.iter().any(|name| name.as_encoded_bytes().ends_with(b"Chart.yaml")) {
            Tool::Helm
        } else {
            Tool::Directory
        })
    }
}

/// Whether `node` holds nothing but defaults. A value for a chart counts, even if it is `false`.
fn is_zero(node: &Node) -> bool {
    match node.as_scalar() {
        Some(scalar) => matches!((scalar.ty, scalar.text.as_str()), (Type::Null, _) | (_, "" | "false")),
        None => node.items().is_empty() && node.get("valuesObject").is_none() && node.children().all(is_zero),
    }
}

/// A JSON merge patch. Argo CD decodes the result over the old source, so a null deletes only in `valuesObject`.
fn merge(target: &mut Node, patch: &Node, deletes: bool) {
    if patch.as_map().is_none() {
        *target = patch.clone();
        return;
    }
    if target.as_map().is_none() {
        *target = Node::map([], patch.span);
    }
    let Some(map) = target.as_map_mut() else { return };
    for entry in patch.entries() {
        if !entry.value.is_null() {
            let field = map.get_or_insert_with(&entry.key, || Node::null(entry.span));
            merge(field, &entry.value, deletes || entry.key == "valuesObject");
        } else if deletes {
            map.remove(&entry.key);
        }
    }
}
