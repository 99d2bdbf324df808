//! Finds the files that a Helm source names under `valueFiles` and `fileParameters`.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use foldhash::HashSet;
use globset::GlobBuilder;
use krustomize_build::{FileKind, RemoteFile};
use krustomize_core::credentials::scrub;
use krustomize_core::path::join;
use krustomize_core::{Diagnostic, Result};
use krustomize_helm::Values;
use krustomize_kustomization::Word;
use krustomize_yaml::Span;

use crate::checkout::{Checkout, Checkouts, slashed};
use crate::halt::Halt;
use crate::reads::Reads;
use crate::source::{Directory, Source};
use crate::variables::Variables;

const WILDCARDS: [char; 3] = ['*', '?', '['];

/// Where the paths of one source lead.
pub(crate) struct ValueFiles<'a> {
    pub(crate) checkouts: &'a Checkouts,
    /// All the sources of its Application.
    pub(crate) sources: &'a [Source],
    /// The chart's directory, unless it is packaged.
    pub(crate) directory: Option<&'a Directory>,
    pub(crate) variables: Variables<'a>,
}

enum Location {
    File(Arc<Checkout>, PathBuf),
    InPackage(String),
    Url(Word),
}

impl ValueFiles<'_> {
    /// The values of `entries`, with their globs expanded and each file once.
    pub(crate) fn read_all(
        &self,
        entries: &[Word],
        optional: bool,
        reads: &mut Reads,
    ) -> Result<Vec<Values>, Halt> {
        let locations: Vec<_> = entries.iter().map(|entry| self.locate(entry)).collect::<Result<_, _>>()?;
        let is_listed = |file: &PathBuf| {
            locations.iter().any(|location| matches!(location, Location::File(_, path) if path == file))
        };
        let (mut values, mut seen) = (Vec::new(), HashSet::default());
        for (entry, location) in entries.iter().zip(&locations) {
            match location {
                Location::File(checkout, path) => {
                    let mut files = vec![path.clone()];
                    if slashed(&checkout.root, path).contains(WILDCARDS) {
                        files = glob(checkout, path, entry.span, reads)?;
                        if files.is_empty() && !optional {
                            return Err(Halt::fail(entry.span, format!("no file matches `{entry}`")));
                        }
                        files.retain(|file| !is_listed(file));
                    }
                    for file in files.iter().filter(|file| seen.insert((*file).clone())) {
                        match read(checkout, file, entry.span, reads)? {
                            Some(content) => {
                                values.push(Values::File { name: checkout.display(file), content })
                            }
                            None if optional => {}
                            None => return Err(missing(checkout, file, entry.span)),
                        }
                    }
                }
                Location::InPackage(path) if path.contains(WILDCARDS) => {
                    return Err(Halt::skip(
                        entry.span,
                        "a pattern cannot be matched inside a packaged chart",
                    ));
                }
                Location::InPackage(path) => {
                    if seen.insert(path.into()) {
                        values.push(Values::InChart { path: path.clone(), optional });
                    }
                }
                Location::Url(url) => {
                    let name = krustomize_core::credentials::redact(url).into_owned();
                    values.push(Values::File { name, content: self.download(url)? });
                }
            }
        }
        Ok(values)
    }

    /// The content of the one file that `entry` names.
    pub(crate) fn read_one(&self, entry: &Word, reads: &mut Reads) -> Result<Vec<u8>, Halt> {
        match self.locate(entry)? {
            Location::File(checkout, path) => read(&checkout, &path, entry.span, reads)?
                .ok_or_else(|| missing(&checkout, &path, entry.span)),
            Location::InPackage(_) => {
                Err(Halt::skip(entry.span, "a file parameter cannot be read from inside a packaged chart"))
            }
            Location::Url(url) => self.download(&url),
        }
    }

    fn locate(&self, entry: &Word) -> Result<Location, Halt> {
        let (first, rest) = entry.split_once('/').unwrap_or((entry, ""));
        let name = first.strip_prefix('$').filter(|name| !name.is_empty());
        if let Some(source) = self.sources.iter().find(|source| Some(source.reference.as_str()) == name) {
            if !source.chart.is_empty() {
                return Err(Halt::fail(
                    entry.span,
                    format!("`{first}` is a chart, whose files cannot be referred to"),
                ));
            }
            let checkout = self.checkouts.get(&source.url, &source.revision)?;
            let path = checkout.resolve(&checkout.root, &self.variables.expand(&Word::new(rest, entry.span)));
            return Ok(Location::File(checkout, path));
        }
        let written = self.variables.expand(entry);
        if written.contains("://") {
            return Ok(Location::Url(written));
        }
        if let Some(Directory { checkout, located }) = self.directory {
            return Ok(Location::File(Arc::clone(checkout), checkout.resolve(&located.path, &written)));
        }
        let path = join(Path::new(""), Path::new(written.trim_start_matches('/')));
        if path.starts_with("..") {
            return Err(Halt::fail(entry.span, format!("`{written}` is outside the chart")));
        }
        Ok(Location::InPackage(slashed(Path::new(""), &path)))
    }

    fn download(&self, url: &Word) -> Result<Vec<u8>, Halt> {
        let Some(file) = RemoteFile::parse(url) else {
            return Err(Halt::skip(url.span, "only a Helm plugin can read this URL"));
        };
        let skip =
            |reason: &str| Halt::skip(url.span, format!("cannot fetch `{file}`: {}", scrub(reason, url)));
        let remote = self.checkouts.host.remote().ok_or_else(|| skip("remote access is turned off"))?;
        Ok(remote.download(&file).map_err(|error| skip(&error.reason))?.to_vec())
    }
}

fn read(checkout: &Checkout, path: &Path, span: Span, reads: &mut Reads) -> Result<Option<Vec<u8>>> {
    match checkout.find(path, span) {
        Ok(Some(file)) if file.kind != FileKind::Directory => {
            reads.file(checkout, path);
            checkout.engine.loader().bytes(&file).map(Some)
        }
        found => {
            reads.watch(checkout, path);
            let message = format!("`{}` is a directory, not a file", checkout.display(path));
            found?.map_or(Ok(None), |_| Err(Diagnostic::error(span, message)))
        }
    }
}

fn missing(checkout: &Checkout, path: &Path, span: Span) -> Halt {
    Halt::fail(span, format!("`{}` does not exist", checkout.display(path)))
}

/// The files that the absolute `pattern` matches. Those of a directory come before those below it.
fn glob(checkout: &Checkout, pattern: &Path, span: Span, reads: &mut Reads) -> Result<Vec<PathBuf>> {
    let is_fixed = |path: &&Path| !slashed(&checkout.root, path).contains(['*', '?', '[', '{']);
    let fixed = pattern.ancestors().find(is_fixed).unwrap_or(&checkout.root);
    let rest = slashed(fixed, pattern);
    let glob = GlobBuilder::new(&rest).literal_separator(true).backslash_escape(true).build();
    let matcher = glob
        .map_err(|error| Diagnostic::error(span, format!("this is not a valid pattern: {}", error.kind())))?
        .compile_matcher();
    reads.watch(checkout, fixed);
    let Some(base) = checkout.find(fixed, span)? else { return Ok(Vec::new()) };
    let depth = if rest.contains("**") { usize::MAX } else { rest.matches('/').count() };
    let names = checkout.walk(&base.path, depth, span)?.into_iter().map(|file| slashed(&base.path, &file));
    let mut files: Vec<_> =
        names.filter(|name| matcher.is_match(name)).map(|name| fixed.join(name)).collect();
    files.sort_by(|a, b| a.parent().cmp(&b.parent()));
    Ok(files)
}
