//! Gathers all the errors of a build that has failed.

use foldhash::HashSet;
use krustomize_core::{Diagnostic, with_stack};
use krustomize_kustomization::{Named, is_url};

use super::Resolved;
use crate::load::Loader;

impl Resolved {
    /// Every error in the graph, in the order of the files, if it has any.
    ///
    /// That includes the missing files that only evaluation would have come to. They are looked for only once a
    /// build has failed, so a build that works pays nothing for it.
    pub(crate) fn errors(&self, loader: &Loader) -> Option<Diagnostic> {
        self.gather_errors(loader, &mut HashSet::default())
    }

    fn gather_errors(&self, loader: &Loader, seen: &mut HashSet<*const Self>) -> Option<Diagnostic> {
        if !seen.insert(self) {
            return None;
        }
        let mut errors: Vec<Diagnostic> = self.own_errors.iter().flat_map(Diagnostic::all).collect();
        errors.extend(self.missing_files(loader));
        for include in self.includes() {
            if let Some(included) = include.kustomization()
                && let Some(error) = with_stack(|| included.gather_errors(loader, seen))
            {
                errors.push(error.through(include.entry.span));
            }
        }
        errors.sort_by_cached_key(|error| {
            loader.sources.resolve(error.outermost_span()).map(|(_, offset)| offset)
        });
        Diagnostic::join(errors)
    }

    fn missing_files(&self, loader: &Loader) -> Vec<Diagnostic> {
        let mut errors = Vec::new();
        // A base's `openapi` is never read if another has come first.
        for reference in
            self.kustomization().references().iter().filter(|reference| reference.field != "openapi")
        {
            let Some(path) = reference.named.file().filter(|path| !is_url(path)) else { continue };
            let Err(error) = loader.file(&self.directory, path) else { continue };
            errors.push(match reference.named {
                Named::SecretFile { entry, .. } => {
                    loader.stray_literal(&self.directory, entry, path).unwrap_or(error)
                }
                _ => error,
            });
        }
        errors
    }
}
