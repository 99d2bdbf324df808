//! The comments that allow what does not happen.

use std::path::{Path, PathBuf};

use foldhash::HashSet;
use krustomize_core::{Class, Code, Diagnostic};
use krustomize_yaml::Span;

use super::reads::Reads;
use super::root::CheckedRoot;
use crate::allow::{Allowance, allowance_for, allowances};
use crate::renderer::Renderer;

/// The codes that take a whole cluster to find, or to rule out.
const OF_CLUSTERS: [Code; 3] = [Code::TwoOwners, Code::MissingReference, Code::CrdOrder];

#[derive(Default)]
pub(super) struct Allowances {
    /// The file and offset of each that has silenced something.
    used: HashSet<(String, usize)>,
    /// The places of the objects whose faults are not known: those with no schema, and those whose charts were not rendered.
    unchecked: Vec<Span>,
    has_unrendered: bool,
}

impl Allowances {
    pub(super) fn take_note(&mut self, root: &CheckedRoot) {
        self.count_use(&root.shared);
        for (_, build) in &root.targets {
            self.count_use(&build.diagnostics);
            self.unchecked.extend(build.without_schema.values().flatten());
            self.has_unrendered |= !build.built;
        }
        self.unchecked.extend(&root.unrendered_definitions);
        self.has_unrendered |= !root.unchecked.is_empty();
    }

    pub(super) fn count_use(&mut self, diagnostics: &[Diagnostic]) {
        self.used.extend(diagnostics.iter().filter_map(allowance_for));
    }

    /// A warning for each one in the files below `paths` that has silenced nothing, and would not with more to go on.
    pub(super) fn unused(&self, renderer: &Renderer, reads: &Reads, paths: &[PathBuf]) -> Vec<Diagnostic> {
        let sources = renderer.engine().sources();
        let unchecked: std::cell::LazyCell<HashSet<String>, _> = std::cell::LazyCell::new(|| {
            self.unchecked
                .iter()
                .filter_map(|span| Some(sources.resolve(*span)?.0.name().to_owned()))
                .collect()
        });
        let mut warnings = Vec::new();
        for source in sources.all().iter().filter(|source| source.host().is_none()) {
            for Allowance { code: name, offset } in allowances(source) {
                let file = renderer.real(Path::new(source.name()));
                let is_checked = reads.files.contains(&file)
                    && paths.iter().any(|path| file.starts_with(renderer.real(path)));
                if !is_checked || self.used.contains(&(source.name().to_owned(), offset)) {
                    continue;
                }
                let warning = |message| Diagnostic::coded(Code::UnusedAllow, source.span(offset), message);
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
        warnings.into_iter().map(|warning| warning.placed(sources)).collect()
    }
}
