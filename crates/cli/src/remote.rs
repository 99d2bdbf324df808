//! The flags for remote bases and files, and the one fetcher of a run.

use std::fmt::Display;
use std::io::{self, IsTerminal, Write};
use std::path::PathBuf;
use std::sync::{Arc, OnceLock};

use clap::Args;
use clap::builder::FalseyValueParser;
use krustomize_build::{FetchError, Remote, RemoteFile, Repository};
use krustomize_remote::{Fetcher, Settings};
use krustomize_text::{printable, without_ci_commands};

use crate::cleanup;

#[derive(Args, Debug)]
pub(crate) struct RemoteFlags {
    /// Fetch nothing: take remote bases from the cache, which holds those pinned to a commit id
    #[arg(long, env = "KRUSTOMIZE_OFFLINE", value_parser = FalseyValueParser::new())]
    pub(crate) offline: bool,

    /// Neither read nor write the cache of remote bases
    #[arg(long, env = "KRUSTOMIZE_NO_CACHE", value_parser = FalseyValueParser::new())]
    no_cache: bool,

    /// Where remote bases are cached [default: ~/.cache/krustomize]
    #[arg(long, value_name = "DIR", env = "KRUSTOMIZE_CACHE_DIR")]
    cache_dir: Option<PathBuf>,
}

impl RemoteFlags {
    /// `writable` says whether a program that the build runs may write to a checkout.
    pub(crate) fn remote(&self, writable: bool) -> Arc<dyn Remote> {
        let mut settings = Settings::default();
        settings.offline = self.offline;
        settings.writable = writable;
        settings.cache = self.cache_dir.clone().or_else(default_cache).filter(|_| !self.no_cache);
        settings.progress = Some(show_progress);
        Arc::new(Shared(settings))
    }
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
struct Shared(Settings);

impl Shared {
    fn fetcher(&self) -> &'static Fetcher {
        static FETCHER: OnceLock<Fetcher> = OnceLock::new();
        FETCHER.get_or_init(|| {
            cleanup::defer(|| FETCHER.wait().close());
            Fetcher::new(self.0.clone())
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
}
