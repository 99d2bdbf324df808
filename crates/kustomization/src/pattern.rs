//! Paths with `*` and `**`, and the fields of a kustomization that take them.

use std::path::Path;

use krustomize_core::{Code, Diagnostic, Result, Sink};

use crate::{Word, is_url};

/// A path in which `*` stands for any part of a name, and `**` for any number of directories.
#[derive(Clone, Debug)]
pub struct PathPattern {
    /// What comes before the first name that has a `*`. It is empty, or ends in a slash.
    start: String,
    parts: Vec<String>,
    /// Whether it ends in a slash.
    wants_directories: bool,
}

/// How far the names so far have come: the indexes of the parts that the next may match.
#[derive(Clone, Debug)]
pub struct Progress(Vec<usize>);

/// What a field's patterns match.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[allow(missing_docs, reason = "each variant says what it matches")]
pub enum Wanted {
    Files,
    Directories,
    Both,
}

const ANY_DEPTH: &str = "**";

impl PathPattern {
    /// Gives nothing for a URL, or a path with no `*`.
    pub fn parse(text: &str) -> Option<Self> {
        let star = text.find('*').filter(|_| !text.contains("://") && !is_url(text))?;
        let (start, rest) = text.split_at(text[..star].rfind('/').map_or(0, |slash| slash + 1));
        let mut parts: Vec<String> =
            rest.split('/').filter(|part| !matches!(*part, "" | ".")).map(str::to_owned).collect();
        if parts.last().is_some_and(|last| last == ANY_DEPTH) {
            parts.push("*".to_owned());
        }
        Some(Self { start: start.to_owned(), parts, wants_directories: text.ends_with('/') })
    }

    /// The directory that all matches lie below, as it is written. It is empty, or ends in a slash.
    pub fn start(&self) -> &str {
        &self.start
    }

    /// Whether it matches at any depth.
    pub fn is_deep(&self) -> bool {
        self.parts.iter().any(|part| part == ANY_DEPTH)
    }

    /// Whether it matches only directories.
    pub fn wants_directories(&self) -> bool {
        self.wants_directories
    }

    /// The progress at its [`start`](Self::start).
    pub fn begin(&self) -> Progress {
        self.progress(vec![0])
    }

    /// The progress after one more `name`. `**` does not enter a link, which could lead back up.
    pub fn step(&self, from: &Progress, name: &str, is_link: bool) -> Progress {
        let next = from.0.iter().filter_map(|&at| match self.parts.get(at)?.as_str() {
            part if name.starts_with('.') && !part.starts_with('.') => None,
            ANY_DEPTH => (!is_link).then_some(at),
            part => matches(part, name).then_some(at + 1),
        });
        self.progress(next.collect())
    }

    /// Adds the parts that follow a `**`, since that may stand for nothing.
    fn progress(&self, reached: Vec<usize>) -> Progress {
        let mut all = Vec::new();
        for mut at in reached {
            while all.last() < Some(&at) {
                all.push(at);
                at += usize::from(self.parts.get(at).is_some_and(|part| part == ANY_DEPTH));
            }
        }
        Progress(all)
    }

    /// Whether the names so far are a match.
    pub fn is_match(&self, progress: &Progress) -> bool {
        progress.0.last() == Some(&self.parts.len())
    }

    /// Whether something below the names so far may be one.
    pub fn goes_on(&self, progress: &Progress) -> bool {
        progress.0.first().is_some_and(|&first| first < self.parts.len())
    }

    /// The progress after all of `path`, which leads from its [`start`](Self::start).
    pub fn follow(&self, path: &Path) -> Progress {
        path.iter().fold(self.begin(), |progress, name| self.step(&progress, &name.to_string_lossy(), false))
    }
}

/// Taking the first place of each piece leaves the most room for the rest, so nothing is tried twice.
fn matches(part: &str, name: &str) -> bool {
    let Some((first, rest)) = part.split_once('*') else { return part == name };
    let (middle, last) = rest.rsplit_once('*').unwrap_or(("", rest));
    let Some(name) = name.strip_prefix(first).and_then(|name| name.strip_suffix(last)) else { return false };
    middle.split('*').try_fold(name, |name, piece| Some(name.split_once(piece)?.1)).is_some()
}

/// Finds what a pattern matches, or gives nothing if a file has that very name.
pub type Finder<'f> = &'f dyn Fn(&Word, &PathPattern, Wanted) -> Result<Option<Vec<Word>>>;

/// Puts matches in the place of patterns.
pub(crate) struct Expander<'e> {
    pub(crate) find: Finder<'e>,
    pub(crate) sink: &'e Sink,
    pub(crate) patterns: Vec<PathPattern>,
}

impl Expander<'_> {
    pub(crate) fn paths(&mut self, entries: &mut Vec<Word>, wanted: Wanted) {
        if entries.iter().any(|entry| entry.contains('*')) {
            let expand = |entry: Word| self.matches(&entry, wanted).unwrap_or_else(|| vec![entry]);
            *entries = std::mem::take(entries).into_iter().flat_map(expand).collect();
        }
    }

    /// The same for a generator's `files`, which may have a key.
    pub(crate) fn files(&mut self, entries: &mut Vec<Word>) {
        if !entries.iter().any(|entry| entry.contains('*')) {
            return;
        }
        let expand = |entry: Word| {
            let found = match entry.split_once('=') {
                None => self.matches(&entry, Wanted::Files),
                // It may be a Secret's literal in the wrong list, which no error may quote.
                Some((key, path)) => {
                    let found = self.search(&Word::new(path, entry.span), Wanted::Files);
                    let keyed = |file: Word| Word::new(format!("{key}={file}"), file.span);
                    found
                        .filter(|found| !found.is_empty())
                        .map(|found| found.into_iter().map(keyed).collect())
                }
            };
            found.unwrap_or_else(|| vec![entry])
        };
        *entries = std::mem::take(entries).into_iter().flat_map(expand).collect();
    }

    /// What is to stand for `entry`, unless it stays as it is. That includes a pattern with no match.
    pub(crate) fn matches(&mut self, entry: &Word, wanted: Wanted) -> Option<Vec<Word>> {
        let found = self.search(entry, wanted)?;
        if found.is_empty() {
            let what = if wanted == Wanted::Directories { "no directory" } else { "no file" };
            self.sink.push(Diagnostic::error(entry.span, format!("{what} matches `{entry}`")));
            return None;
        }
        Some(found)
    }

    fn search(&mut self, entry: &Word, wanted: Wanted) -> Option<Vec<Word>> {
        let pattern = PathPattern::parse(entry)?;
        let found = self.sink.recover((self.find)(entry, &pattern, wanted))??;
        if !found.is_empty() {
            self.sink.push(Diagnostic::coded(Code::PathPattern, entry.span, "this path is a pattern"));
        }
        self.patterns.push(pattern);
        Some(found)
    }
}
