//! Finds what the patterns of a kustomization match.

use std::path::Path;

use krustomize_core::{Diagnostic, Result};
use krustomize_kustomization::{FILE_NAMES, PathPattern, Wanted, Word};

use super::{Loader, Located};
use crate::fs::FileKind;
use crate::limits;

impl Loader {
    /// The paths that `entry`, which reads as `pattern`, matches from `root`, sorted by their bytes. Gives nothing if
    /// a file has that very name.
    ///
    /// Each is then read like one that is written out, and so within the load restrictions.
    pub fn matches(
        &self,
        root: &Path,
        entry: &Word,
        pattern: &PathPattern,
        wanted: Wanted,
    ) -> Result<Option<Vec<Word>>> {
        if self.locate(root, entry).is_ok() {
            return Ok(None);
        }
        let locate = |path: &str| self.locate_path(root, path.as_ref(), entry.span).ok();
        let start = locate(pattern.start()).filter(|start| start.kind == FileKind::Directory);
        let mut pending =
            Vec::from_iter(start.map(|start| (pattern.start().to_owned(), start, pattern.begin())));
        let (mut found, mut seen) = (Vec::new(), 0);
        while let Some((written, directory, progress)) = pending.pop() {
            let names = self.names_in(&directory)?;
            seen += names.len();
            if seen > limits::SEARCHED_NAMES {
                let message = format!("this pattern searches more than {} files", limits::SEARCHED_NAMES);
                return Err(Diagnostic::error(entry.span, message));
            }
            self.check_size(0, entry.span)?;
            for name in names {
                let is_link = matches!(self.fs.kind(&directory.path.join(&name)), Ok(FileKind::Symlink));
                let name = name.to_string_lossy();
                let next = pattern.step(&progress, &name, is_link);
                let (is_match, goes_on) = (pattern.is_match(&next), pattern.goes_on(&next));
                if !is_match && !goes_on {
                    continue;
                }
                let path = format!("{written}{name}");
                let located = locate(&path);
                let is_own = directory.path == root && FILE_NAMES.contains(&&*name);
                // What cannot be reached is kept, so that reading it says why.
                let is_wanted =
                    |located: &Located| located.path != root && self.is_wanted(located, pattern, wanted);
                if is_match && !is_own && located.as_ref().is_none_or(is_wanted) {
                    found.push(path.clone());
                }
                if let Some(below) = located.filter(|below| goes_on && below.kind == FileKind::Directory) {
                    pending.push((path + "/", below, next));
                }
            }
        }
        found.sort_unstable();
        // Includes and errors are told apart by their places.
        Ok(Some(
            found.into_iter().map(|path| Word::new(path, self.sources.stand_in(entry.span, ""))).collect(),
        ))
    }

    fn is_wanted(&self, found: &Located, pattern: &PathPattern, wanted: Wanted) -> bool {
        if found.kind != FileKind::Directory {
            return wanted != Wanted::Directories && !pattern.wants_directories();
        }
        // `**` passes through many directories that are not meant themselves.
        let has_kustomization = || FILE_NAMES.iter().any(|name| self.fs.kind(&found.path.join(name)).is_ok());
        wanted != Wanted::Files && (!pattern.is_deep() || has_kustomization())
    }
}
