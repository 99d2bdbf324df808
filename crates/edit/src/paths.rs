//! The lists of paths: `resources`, `components`, `generators`, `transformers` and `configurations`.

use std::collections::HashSet;

use krustomize_core::Setting;
use krustomize_kustomization::{Kustomization, Order, SortOptions, Word, is_url};

use crate::fields::{self, string, text_of};
use crate::{Diagnostic, Editor, Result, glob};

/// A field that lists paths.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
#[allow(missing_docs, reason = "each variant is its field")]
pub enum PathList {
    Resources,
    Components,
    Generators,
    Transformers,
    Configurations,
}

impl PathList {
    /// The field, and then any older one that kustomize reads as its continuation.
    fn fields(self) -> &'static [&'static str] {
        match self {
            Self::Resources => &["resources", "bases"],
            Self::Components => &["components"],
            Self::Generators => &["generators"],
            Self::Transformers => &["transformers"],
            Self::Configurations => &["configurations"],
        }
    }

    /// What `kustomization` has in those fields.
    pub(crate) fn entries(self, kustomization: &Kustomization) -> HashSet<String> {
        let lists: &[&[Word]] = match self {
            Self::Resources => &[&kustomization.resources, &kustomization.bases],
            Self::Components => &[&kustomization.components],
            Self::Generators => &[&kustomization.generators],
            Self::Transformers => &[&kustomization.transformers],
            Self::Configurations => &[&kustomization.configurations],
        };
        lists.iter().copied().flatten().map(Word::to_string).collect()
    }

    /// The field that new entries go to.
    fn field_to_extend(self, kustomization: &Kustomization) -> &'static str {
        // `bases` are loaded after `resources`, which shows in the output only if it is unsorted.
        let is_unsorted = matches!(kustomization.sort_options, Some(Ok(SortOptions::Order(Order::Fifo))));
        if self == Self::Resources && is_unsorted && !kustomization.bases.is_empty() {
            "bases"
        } else {
            self.fields()[0]
        }
    }

    /// Whether it lists what to build, as opposed to how.
    fn is_content(self) -> bool {
        matches!(self, Self::Resources | Self::Components)
    }
}

impl Editor {
    /// Adds the files and directories that match `patterns`. Resources and components may be URLs.
    pub fn add_matches(&mut self, list: PathList, patterns: &[String]) -> Result<()> {
        let mut paths = Vec::new();
        for pattern in patterns {
            if list.is_content() && is_url(pattern) && !self.dir.contains(pattern) {
                paths.push(pattern.clone());
                continue;
            }
            let matches = glob::expand(&self.dir, pattern)?;
            if matches.is_empty() {
                let message = format!("no file or directory matches `{pattern}`");
                match list {
                    PathList::Resources => {
                        return Err(Diagnostic::unplaced(message).needs(Setting::EditNoVerify));
                    }
                    PathList::Components => return Err(Diagnostic::unplaced(message)),
                    _ => self.notices.push(message),
                }
            }
            paths.extend(matches);
        }
        self.add_paths(list, &paths)
    }

    /// Adds `paths` as they are spelt, without looking for them.
    pub fn add_paths(&mut self, list: PathList, paths: &[String]) -> Result<()> {
        let kustomization = self.kustomization();
        let (mut listed, field) = (list.entries(&kustomization), list.field_to_extend(&kustomization));
        // The parser reads a lone path as a list of one. Adding to it must fail, even if it is the same path.
        let is_malformed = fields::get(&self.tree, field).is_some_and(|value| value.as_list().is_none());
        for path in paths {
            if list.is_content() && path == self.file_name {
                continue;
            }
            if listed.insert(path.clone()) || is_malformed {
                fields::push(&mut self.tree, field, string(path))?;
            } else {
                self.notices.push(format!("`{path}` is already in `{field}`"));
            }
        }
        Ok(())
    }

    /// Adds directories to `resources`. Each must exist, and must not be listed yet.
    pub fn add_bases(&mut self, paths: &[String]) -> Result<()> {
        for path in paths {
            if path.is_empty() || !self.dir.contains(path) {
                return Err(Diagnostic::unplaced(format!("`{path}` does not exist")));
            }
            if PathList::Resources.entries(&self.kustomization()).contains(path) {
                return Err(Diagnostic::unplaced(format!("`{path}` is already in `resources`")));
            }
            self.add_paths(PathList::Resources, std::slice::from_ref(path))?;
        }
        Ok(())
    }

    /// Removes the entries whose text matches one of `patterns`.
    pub fn remove_matches(&mut self, list: PathList, patterns: &[String]) -> Result<()> {
        for pattern in patterns {
            let unwanted = glob::compile(pattern)?;
            let mut count = 0;
            for field in list.fields() {
                count +=
                    fields::remove_items(&mut self.tree, field, |item| unwanted.is_match(text_of(item)))?;
            }
            if count == 0 {
                self.notices.push(format!("nothing in `{}` matches `{pattern}`", list.fields()[0]));
            }
        }
        Ok(())
    }
}
