//! The Kubernetes releases whose types are built in.

use std::fmt;
use std::str::FromStr;

use krustomize_core::kubernetes::TYPES;

/// A Kubernetes release that objects can be checked against, such as `1.34`. The default is the newest.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Release {
    /// How many releases are newer.
    age: usize,
}

/// A version whose types are not built in.
#[derive(Debug, thiserror::Error)]
#[error("choose one of {}", names().collect::<Vec<_>>().join(", "))]
pub struct UnknownRelease;

impl Release {
    /// All of them, from the newest.
    pub fn all() -> impl Iterator<Item = Self> {
        (0..names().count()).map(|age| Self { age })
    }

    /// The one that is nearest to `version`, which is written as in `1.34` or `v1.34.2`.
    pub fn nearest(version: &str) -> Option<Self> {
        let wanted = minor(version)?;
        Self::all().min_by_key(|release| minor(release.name()).map(|minor| minor.abs_diff(wanted)))
    }

    /// Its version, such as `1.34`.
    pub fn name(self) -> &'static str {
        names().nth(self.age).unwrap_or_default()
    }
}

impl FromStr for Release {
    type Err = UnknownRelease;

    fn from_str(version: &str) -> Result<Self, UnknownRelease> {
        Self::nearest(version).filter(|release| minor(release.name()) == minor(version)).ok_or(UnknownRelease)
    }
}

impl fmt::Display for Release {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.name())
    }
}

/// Some of the releases.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Releases(u32);

impl Releases {
    /// A cell of the table: a list of names, or `-` for all.
    pub(crate) fn from_cell(cell: &str) -> Self {
        if cell == "-" {
            return Self(u32::MAX);
        }
        Self(cell.split(',').filter_map(|name| name.parse().ok()).map(|Release { age }| 1 << age).sum())
    }

    pub(crate) fn contains(self, release: Release) -> bool {
        self.0 & 1 << release.age != 0
    }

    /// Why `release`, which is not one of them, lacks what they have.
    pub(crate) fn explain_absence(self, release: Release) -> Option<String> {
        let having = || Release::all().filter(|one| self.contains(*one));
        Some(match having().filter(|one| one.age < release.age).last() {
            Some(first) => format!("it is new in Kubernetes {first}"),
            None => format!("Kubernetes {} was the last to have it", having().next()?),
        })
    }
}

fn names() -> impl Iterator<Item = &'static str> {
    TYPES.lines().nth(1).and_then(|row| row.split('\t').nth(2)).unwrap_or_default().split(',')
}

fn minor(version: &str) -> Option<u32> {
    version.trim_start_matches('v').strip_prefix("1.")?.split(['.', '-', '+']).next()?.parse().ok()
}
