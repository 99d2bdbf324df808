//! The files of a copy, and the entries to rewrite in them.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use foldhash::{HashMap, HashSet};
use krustomize_build::{Loader, Located};
use krustomize_core::{Diagnostic, Result};
use krustomize_kustomization::Word;
use krustomize_yaml::Source;

use crate::LocalizedFile;

/// Where the copy is taken to be while its paths are worked out. No entry can spell it.
pub(crate) const ROOT: &str = "/\0";

/// A path of the copy, from its root.
pub(crate) fn within(path: &Path) -> PathBuf {
    path.strip_prefix(ROOT).unwrap_or("".as_ref()).to_owned()
}

#[derive(Default)]
pub(crate) struct Files {
    /// Each with the name of its original in messages, which is also that of its source.
    files: BTreeMap<PathBuf, (String, LocalizedFile)>,
    rewrites: HashMap<String, Rewrites>,
    /// The kustomizations that have been copied, each with its original.
    pub(crate) directories: HashSet<(PathBuf, PathBuf)>,
}

struct Rewrites {
    source: Arc<Source>,
    /// By offset, the length of the old text and the new one.
    entries: BTreeMap<usize, (usize, String)>,
}

impl Files {
    pub(crate) fn add(&mut self, loader: &Loader, file: &Located, copy: &Path) -> Result<()> {
        let (name, content) = (loader.display(&file.path), loader.bytes(file)?);
        let original = file.path.is_absolute().then(|| file.path.clone());
        match self.files.get(copy) {
            Some((other, taken)) if taken.content != content => {
                let message =
                    format!("`{name}` and `{other}` would both be copied to `{}`", taken.path.display());
                Err(Diagnostic::error(file.span, message))
            }
            Some(_) => Ok(()),
            None => {
                self.files
                    .insert(copy.to_owned(), (name, LocalizedFile { path: within(copy), content, original }));
                Ok(())
            }
        }
    }

    /// Puts `path` in the place of `entry`, and leaves the text around it as it is.
    pub(crate) fn rewrite(&mut self, loader: &Loader, entry: &Word, path: &Path) -> Result<()> {
        let found = loader.sources().resolve(entry.span).and_then(|(source, start)| {
            // The entry may follow a quote, a `key=`, or the header of a block on the line before.
            let end = source.line_at(source.line_at(start).end + 1).end;
            Some((start + source.text()[start..end].find(entry.as_str())?, source))
        });
        let Some((offset, source)) = found else {
            return Err(Diagnostic::error(entry.span, "this entry cannot be rewritten")
                .with_help("write it on one line, without escapes"));
        };
        let rewrites = self.rewrites.entry(source.name().to_owned());
        let rewrites = rewrites.or_insert(Rewrites { source, entries: BTreeMap::new() });
        rewrites.entries.insert(offset, (entry.len(), path.to_string_lossy().replace('\\', "/")));
        Ok(())
    }

    pub(crate) fn finish(self) -> Vec<LocalizedFile> {
        let finish = |(name, file): (String, LocalizedFile)| match self.rewrites.get(&name) {
            Some(rewrites) => LocalizedFile { content: rewrites.apply().into_bytes(), ..file },
            None => file,
        };
        self.files.into_values().map(finish).collect()
    }
}

impl Rewrites {
    fn apply(&self) -> String {
        let (old, mut new, mut done) = (self.source.text(), String::new(), 0);
        for (&offset, (length, path)) in &self.entries {
            new.extend([old.get(done..offset).unwrap_or_default(), path]);
            done = offset + length;
        }
        new + &old[done..]
    }
}
