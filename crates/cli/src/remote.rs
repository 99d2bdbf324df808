//! The flags for remote bases and files, and the one fetcher of a run.

use std::fmt::Display;
use std::io::{self, IsTerminal, Write};
use std::path::PathBuf;
use std::sync::{Arc, OnceLock};

use bytesize::ByteSize;
use clap::Args;
use clap::builder::FalseyValueParser;
use krustomize_build::{FetchError, Remote, RemoteFile, Repository};
use krustomize_core::text::{printable, without_ci_commands};
use krustomize_remote::{Cache, Fetcher, Settings};
use krustomize_store::Store;

use crate::cleanup;

#[derive(Args, Clone, Debug)]
pub(crate) struct RemoteFlags {
    /// Ask no server: take charts, schemas, and remote bases that are pinned to a commit id, from the cache
    #[arg(long, env = "KRUSTOMIZE_OFFLINE", value_parser = FalseyValueParser::new())]
    pub(crate) offline: bool,

    /// Neither read nor write the cache of remote bases, charts and schemas
    #[arg(long, env = "KRUSTOMIZE_NO_CACHE", value_parser = FalseyValueParser::new())]
    no_cache: bool,

    #[command(flatten)]
    cache: CacheFlags,
}

#[derive(Args, Clone, Debug)]
pub(crate) struct CacheFlags {
    /// Where remote bases, charts and schemas are cached [default: ~/.cache/krustomize]
    #[arg(long, value_name = "DIR", env = "KRUSTOMIZE_CACHE_DIR")]
    cache_dir: Option<PathBuf>,

    /// How large the cache may grow, such as 500MB or 4GiB [default: 2GB]
    #[arg(long, value_name = "SIZE", env = "KRUSTOMIZE_CACHE_MAX_SIZE", value_parser = parse_size)]
    cache_max_size: Option<u64>,
}

impl RemoteFlags {
    pub(crate) fn chart_cache(&self) -> Option<Store> {
        Some(Store::of_charts(&self.cache.directory().filter(|_| !self.no_cache)?, self.cache.limit()))
    }

    pub(crate) fn schema_cache(&self) -> Option<Store> {
        Some(Store::of_schemas(&self.cache.directory().filter(|_| !self.no_cache)?, self.cache.limit()))
    }

    /// `writable` says whether a program that the build runs may write to a checkout.
    pub(crate) fn remote(&self, writable: bool) -> Arc<dyn Remote> {
        let mut settings = Settings::default();
        settings.offline = self.offline;
        settings.writable = writable;
        let directory = self.cache.directory();
        settings.cache = directory.clone().filter(|_| !self.no_cache);
        settings.cache_limit = self.cache.limit();
        settings.progress = Some(show_progress);
        Arc::new(Shared { settings, cache: directory.as_deref().map(Cache::new) })
    }
}

impl CacheFlags {
    pub(crate) fn directory(&self) -> Option<PathBuf> {
        self.cache_dir.clone().or_else(default_cache)
    }

    pub(crate) fn limit(&self) -> u64 {
        self.cache_max_size.unwrap_or(Cache::DEFAULT_LIMIT)
    }
}

fn parse_size(text: &str) -> Result<u64, &'static str> {
    // An empty variable counts as unset.
    if text.is_empty() {
        return Ok(Cache::DEFAULT_LIMIT);
    }
    text.parse().map(|ByteSize(bytes)| bytes).map_err(|_| "write a size such as 500MB or 4GiB")
}

fn default_cache() -> Option<PathBuf> {
    let variable = |name| std::env::var_os(name).map(PathBuf::from).filter(|path| path.is_absolute());
    let caches = variable(if cfg!(windows) { "LOCALAPPDATA" } else { "XDG_CACHE_HOME" });
    Some(caches.or_else(|| Some(variable("HOME")?.join(".cache")))?.join("krustomize"))
}

/// A whole line, not one that is redrawn, since git may ask for a password below it.
fn show_progress(what: &dyn Display) {
    if io::stderr().is_terminal() {
        let name = without_ci_commands(&printable(&what.to_string()));
        let _ = writeln!(io::stderr().lock(), "Fetching {name}");
    }
}

/// The fetcher that all the engines of a run share. It is made when a URL is first met.
struct Shared {
    settings: Settings,
    /// Also under `--no-cache`, since other runs may have filled it.
    cache: Option<Cache>,
}

impl Shared {
    fn fetcher(&self) -> &'static Fetcher {
        static FETCHER: OnceLock<Fetcher> = OnceLock::new();
        FETCHER.get_or_init(|| {
            cleanup::defer(|| FETCHER.wait().close());
            Fetcher::new(self.settings.clone())
        })
    }
}

impl Remote for Shared {
    fn checkout(&self, repository: &Repository) -> Result<PathBuf, FetchError> {
        let fetcher = self.fetcher();
        cleanup::watch_signals();
        fetcher.checkout(repository)
    }

    fn download(&self, file: &RemoteFile) -> Result<Arc<[u8]>, FetchError> {
        self.fetcher().download(file)
    }

    fn cache_directory(&self) -> Option<PathBuf> {
        self.cache.as_ref().map(|cache| cache.root().to_owned())
    }
}
