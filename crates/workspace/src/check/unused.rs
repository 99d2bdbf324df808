//! The comments that allow what does not happen.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use foldhash::HashSet;
use krustomize_core::{Class, Code, Diagnostic};
use krustomize_yaml::{Sources, Span};

use super::reads::Reads;
use super::root::CheckedRoot;
use crate::allow::{Allowance, allowance_for, allowances};
use crate::renderer::Renderer;

/// The codes that take a whole cluster to find, or to rule out.
const OF_CLUSTERS: [Code; 3] = [Code::TwoOwners, Code::MissingReference, Code::CrdOrder];

pub(super) struct Allowances<'a> {
    /// The texts that have been read, once for each engine that has read some.
    sources: Vec<&'a Arc<Sources>>,
    /// The file and offset of each that has silenced something.
    used: HashSet<(String, usize)>,
    /// The places of the objects whose faults are not known: those with no schema, and those whose charts were not rendered.
    unchecked: Vec<(&'a Sources, Span)>,
    has_unrendered: bool,
}

impl<'a> Allowances<'a> {
    pub(super) fn new(sources: &'a Arc<Sources>) -> Self {
        Self {
            sources: vec![sources],
            used: HashSet::default(),
            unchecked: Vec::new(),
            has_unrendered: false,
        }
    }

    pub(super) fn take_note(&mut self, root: &'a CheckedRoot) {
        if !Arc::ptr_eq(self.sources[0], &root.sources) {
            self.sources.push(&root.sources);
        }
        let placed = |span: &Span| (&*root.sources, *span);
        self.count_use(&root.shared);
        for (_, build) in &root.targets {
            self.count_use(&build.diagnostics);
            self.unchecked.extend(build.without_schema.values().flatten().map(placed));
            self.has_unrendered |= !build.built;
        }
        self.unchecked.extend(root.unrendered_definitions.iter().map(placed));
        self.has_unrendered |= !root.unchecked.is_empty();
    }

    pub(super) fn count_use(&mut self, diagnostics: &[Diagnostic]) {
        self.used.extend(diagnostics.iter().filter_map(allowance_for));
    }

    /// A warning for each one in the files below `paths` that has silenced nothing, and would not with more to go on.
    pub(super) fn unused(&self, renderer: &Renderer, reads: &Reads, paths: &[PathBuf]) -> Vec<Diagnostic> {
        let unchecked: std::cell::LazyCell<HashSet<String>, _> = std::cell::LazyCell::new(|| {
            self.unchecked
                .iter()
                .filter_map(|(sources, span)| Some(sources.resolve(*span)?.0.name().to_owned()))
                .collect()
        });
        let (mut warnings, mut seen) = (Vec::new(), HashSet::default());
        let texts =
            self.sources.iter().flat_map(|&sources| sources.all().into_iter().map(move |one| (sources, one)));
        for (sources, source) in
            texts.filter(|(_, one)| one.host().is_none() && seen.insert(one.name().to_owned()))
        {
            for Allowance { code: name, offset } in allowances(&source) {
                let file = renderer.real(Path::new(source.name()));
                let is_checked = reads.files.contains(&file)
                    && paths.iter().any(|path| file.starts_with(renderer.real(path)));
                if !is_checked || self.used.contains(&(source.name().to_owned(), offset)) {
                    continue;
                }
                let warning = |message| {
                    Diagnostic::coded(Code::UnusedAllow, source.span(offset), message).placed(sources)
                };
                let is_unsure = |code: Code| {
                    let needs_schema =
                        code.class() == Class::Invalid || matches!(code, Code::NoImage | Code::UnservedKind);
                    reads.doubtful.contains(&file)
                        || (self.has_unrendered && OF_CLUSTERS.contains(&code))
                        || (needs_schema && unchecked.contains(source.name()))
                };
                warnings.push(match name.parse() {
                    Ok(code) if is_unsure(code) => continue,
                    Ok(_) => warning(format!("there is no `{name}` here to allow")).with_help(
                        "the comment counts for its own line, or else for the next; move it or delete it",
                    ),
                    Err(_) if name.is_empty() => warning("this comment names no code to allow".to_owned()),
                    Err(_) => warning(format!("there is no code `{name}`"))
                        .suggest(name, Code::all().map(Code::name)),
                });
            }
        }
        warnings
    }
}
