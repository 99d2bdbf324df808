//! Patterns in the syntax of `.gitignore`, applied as Flux applies them.

use std::path::{Path, PathBuf};

use ignore::Match;
use ignore::gitignore::{Gitignore, GitignoreBuilder};

/// What no source ever has.
pub(super) const VERSION_CONTROL: [&str; 4] = [".git", ".gitignore", ".gitmodules", ".gitattributes"];

/// What a source leaves out if it has no pattern of its own.
const DEFAULTS: &str = "*.jpg *.jpeg *.gif *.png *.wmv *.flv *.tar.gz *.zip .github/ .circleci/ .travis.yml \
    .gitlab-ci.yml appveyor.yml .drone.yml cloudbuild.yaml codeship-services.yml codeship-steps.yml \
    .goreleaser.yml .sops.yaml .flux.yaml";

/// Patterns that start from one directory.
///
/// The last one that matches a path or any directory above it decides. Unlike in git, `!/apps/prod`
/// thus brings that directory back after `/*`, and so each pattern needs a matcher of its own.
#[derive(Debug, Default)]
pub(crate) struct IgnoreRules {
    directory: PathBuf,
    /// Each with its description.
    rules: Vec<(Gitignore, String)>,
}

/// What the last matching pattern says.
pub(super) enum RuleMatch<'a> {
    Excluded(&'a str),
    Included,
}

impl IgnoreRules {
    /// `origin` says where the `lines` were written. As in git, a malformed pattern matches nothing.
    pub(super) fn parse<'a>(
        directory: &Path,
        lines: impl IntoIterator<Item = &'a str>,
        origin: &str,
    ) -> Self {
        let rule = |line: &str| Some((matcher([line])?, format!("`{}` in {origin}", line.trim())));
        Self { directory: directory.to_owned(), rules: lines.into_iter().filter_map(rule).collect() }
    }

    /// The patterns of [`Settings::ignore_paths`](crate::Settings::ignore_paths), for the Kustomization that builds `directory`.
    pub(crate) fn from_settings(directory: &Path, patterns: &[String]) -> Self {
        Self::parse(directory, patterns.iter().map(String::as_str), "the paths to ignore")
    }

    pub(super) fn defaults(root: &Path) -> Self {
        let rule = matcher(DEFAULTS.split(' ')).map(|matcher| (matcher, "Flux's default list".to_owned()));
        Self { directory: root.to_owned(), rules: rule.into_iter().collect() }
    }

    pub(super) fn is_empty(&self) -> bool {
        self.rules.is_empty()
    }

    pub(super) fn last_match(&self, path: &Path, is_directory: bool) -> Option<RuleMatch<'_>> {
        let below = path.strip_prefix(&self.directory).ok().filter(|below| !below.as_os_str().is_empty())?;
        self.rules.iter().rev().find_map(|(matcher, description)| {
            match matcher.matched_path_or_any_parents(below, is_directory) {
                Match::None => None,
                Match::Ignore(_) => Some(RuleMatch::Excluded(description)),
                Match::Whitelist(_) => Some(RuleMatch::Included),
            }
        })
    }

    pub(crate) fn excludes(&self, path: &Path, is_directory: bool) -> bool {
        matches!(self.last_match(path, is_directory), Some(RuleMatch::Excluded(_)))
    }
}

impl<'a> RuleMatch<'a> {
    pub(super) fn rule(self) -> Option<&'a str> {
        if let Self::Excluded(rule) = self { Some(rule) } else { None }
    }
}

fn matcher<'a>(lines: impl IntoIterator<Item = &'a str>) -> Option<Gitignore> {
    let mut builder = GitignoreBuilder::new(".");
    for line in lines {
        builder.add_line(None, line).ok()?;
    }
    builder.build().ok().filter(|matcher| !matcher.is_empty())
}
