//! The lists of paths: `resources`, `components`, `generators`, `transformers` and `configurations`.

use std::collections::HashSet;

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
            if list.is_content() && is_remote(pattern) && !self.dir.join(pattern).exists() {
                paths.push(pattern.clone());
                continue;
            }
            let matches = glob::expand(&self.dir, pattern)?;
            if matches.is_empty() {
                let message = format!("no file or directory matches `{pattern}`");
                match list {
                    PathList::Resources => {
                        let help = "`edit add resource --no-verify` adds a path that does not exist yet";
                        return Err(Diagnostic::unplaced(message).with_help(help));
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
        let mut listed = self.listed(list);
        // `bases` are loaded after `resources`, which shows in the output only if it is unsorted.
        let is_unsorted =
            fields::get(&self.tree, "sortOptions").is_some_and(|sort| fields::text(sort, "order") == "fifo");
        let last_in_use = list.fields().iter().rfind(|field| !fields::items(&self.tree, field).is_empty());
        let field = last_in_use.filter(|_| is_unsorted).unwrap_or(&list.fields()[0]);
        for path in paths {
            if list.is_content() && self.path.file_name().is_some_and(|own| own == path.as_str()) {
                continue;
            }
            if listed.insert(path.clone()) {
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
            if path.is_empty() || !self.dir.join(path).exists() {
                return Err(Diagnostic::unplaced(format!("`{path}` does not exist")));
            }
            if self.listed(PathList::Resources).contains(path) {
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

    pub(crate) fn listed(&self, list: PathList) -> HashSet<String> {
        let items = list.fields().iter().flat_map(|field| fields::items(&self.tree, field));
        items.map(|item| text_of(item).to_owned()).collect()
    }
}

/// Whether `path` has one of the forms of a remote file or repository.
fn is_remote(path: &str) -> bool {
    let is_scp =
        path.split_once('@').is_some_and(|(user, rest)| !user.contains('/') && rest.contains([':', '/']));
    is_scp
        || path.contains("://")
        || ["github.com/", "github.com:", "git::"].iter().any(|start| path.starts_with(start))
}
