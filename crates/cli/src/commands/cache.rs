//! `krustomize cache`.

use std::time::Duration;

use bytesize::ByteSize;
use clap::{Args, ValueEnum};
use krustomize_remote::{Cache, CachedCommit};
use krustomize_store::Store;

use crate::error::{Error, Result};
use crate::remote::CacheFlags;
use crate::terminal::{self, BOLD, PLAIN, cell, paint};

/// Show or clean the cache of remote bases, charts and schemas
#[derive(Args, Debug)]
#[command(after_long_help = "\
Examples:
  krustomize cache
  krustomize cache trim --cache-max-size 500MB
  krustomize cache clean")]
pub(crate) struct CacheArgs {
    /// What to do
    #[arg(default_value = "list")]
    action: Action,

    #[command(flatten)]
    flags: CacheFlags,
}

#[derive(Clone, Copy, Debug, ValueEnum)]
enum Action {
    /// Show the cached commits, starting with the one that was used last
    List,
    /// Remove the commits that have gone unused the longest, until the cache is within its limit
    Trim,
    /// Remove all commits, charts and schemas
    Clean,
}

pub(super) fn run(args: &CacheArgs) -> Result {
    let Some(directory) = args.flags.directory() else {
        return Err(Error::message("there is no cache, since `HOME` is not set; pass `--cache-dir`"));
    };
    let cache = Cache::new(&directory);
    let limit = if matches!(args.action, Action::Clean) { 0 } else { args.flags.limit() };
    let stores = [
        ("Charts and renders", Store::of_charts(&directory, limit)),
        ("Schemas", Store::of_schemas(&directory, limit)),
    ];
    let mut lines = Vec::new();
    for (name, store) in stores {
        let ((count, bytes), noun) = (store.size(), name.to_lowercase());
        if matches!(args.action, Action::List) {
            lines.extend((count > 0).then(|| format!("{name}: {count} ({}).", size(bytes))));
            continue;
        }
        store.trim().map_err(|error| Error::message(format!("cannot remove cached {noun}: {error}")))?;
        let removed = bytes.saturating_sub(store.size().1);
        lines.extend((removed > 0).then(|| format!("Removed {} of {noun}.", size(removed))));
    }
    match args.action {
        Action::List => list(&cache, limit)?,
        Action::Trim | Action::Clean => trim(&cache, limit)?,
    }
    terminal::print(lines)
}

fn list(cache: &Cache, limit: u64) -> Result {
    let commits = cache.commits().map_err(|error| unreadable(cache, &error))?;
    let row = |style, bytes: &str, used: &str, name: &str| {
        cell(style, bytes, 10) + &cell(style, used, 15) + &paint(style, name)
    };
    let mut lines = Vec::new();
    if !commits.is_empty() {
        lines.push(row(BOLD, "SIZE", "LAST USED", "COMMIT"));
    }
    for commit in &commits {
        let age = commit.last_used.elapsed().unwrap_or_default();
        lines.push(row(PLAIN, &size(commit.bytes), &ago(age), name(commit)));
    }
    let place = paint(PLAIN, cache.root().display());
    lines.push(format!("{} in {place}. The limit is {}.", amount(&commits), size(limit)));
    terminal::print(lines)
}

fn trim(cache: &Cache, limit: u64) -> Result {
    let trimmed = cache.trim(limit).map_err(|error| unreadable(cache, &error))?;
    let mut lines = vec![format!("Removed {}.", amount(&trimmed.removed))];
    if !trimmed.in_use.is_empty() {
        lines.push(format!("Kept {} that another run is reading.", amount(&trimmed.in_use)));
    }
    terminal::print(lines)?;
    match trimmed.failed.first() {
        Some((commit, error)) => Err(Error::message(format!("cannot remove `{}`: {error}", name(commit)))),
        None => Ok(()),
    }
}

fn unreadable(cache: &Cache, error: &std::io::Error) -> Error {
    Error::message(format!("cannot read `{}`: {error}", cache.root().display()))
}

fn name(commit: &CachedCommit) -> &str {
    commit.source.as_deref().unwrap_or(&commit.id)
}

fn amount(commits: &[CachedCommit]) -> String {
    let bytes = commits.iter().map(|commit| commit.bytes).fold(0, u64::saturating_add);
    format!("{} {} ({})", commits.len(), if commits.len() == 1 { "commit" } else { "commits" }, size(bytes))
}

fn size(bytes: u64) -> String {
    ByteSize(bytes).display().si().to_string()
}

fn ago(age: Duration) -> String {
    match age.as_secs() / (24 * 60 * 60) {
        0 => "today".to_owned(),
        1 => "1 day ago".to_owned(),
        days => format!("{days} days ago"),
    }
}
