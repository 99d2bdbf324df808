//! Reads and fetches JSON schemas, each once.

use std::path::PathBuf;
use std::sync::{Mutex, PoisonError};
use std::time::{Duration, SystemTime};

use foldhash::HashMap;
use krustomize_build::{Engine, FetchFailure, RemoteFile};
use krustomize_core::credentials::{redact, scrub};
use krustomize_core::{Code, Diagnostic, Result, Sink};
use krustomize_store::{Store, digest};
use krustomize_yaml::{Node, Source, Span};

use crate::custom::{Dialect, Schema};
use crate::memo::Memo;

/// How long a server's answer counts before it is asked again.
const FRESH_FOR: Duration = Duration::from_secs(24 * 60 * 60);

/// A schema has at least one of these.
const KEYWORDS: [&str; 7] = ["properties", "type", "$ref", "$schema", "allOf", "anyOf", "oneOf"];

pub(crate) enum Address {
    /// A file that must lie in `bound`, if it is named by text that anyone may have written.
    File {
        path: PathBuf,
        bound: Option<PathBuf>,
    },
    Url(String),
}

#[derive(Default)]
pub(crate) struct Documents {
    cache: Option<Store>,
    known: Memo<Result<Option<Schema>>>,
    /// Why each server that has failed did so. It is not asked again, since each try may take long.
    down: Mutex<HashMap<String, Diagnostic>>,
}

impl Documents {
    pub(crate) fn new(cache: Option<Store>) -> Self {
        Self { cache, ..Self::default() }
    }

    /// The schema at `address`, if there is one. The error is a warning.
    pub(crate) fn get(&self, engine: &Engine, address: &Address) -> Result<Option<Schema>> {
        let read = match address {
            Address::Url(url) => self.known.get_or_init(url, || self.fetch(engine, url)),
            Address::File { path, bound } => {
                let Ok(real) = engine.files().canonicalize(path) else { return Ok(None) };
                let inside = bound.as_ref().map(|bound| real.strip_prefix(bound));
                if inside.is_some_and(|rest| rest.map_or(true, |rest| rest.iter().any(|name| name == ".git")))
                {
                    Err(Diagnostic::unplaced(format!(
                        "the schema `{}` is outside the repository",
                        engine.display(path)
                    )))
                } else {
                    self.known
                        .get_or_init(&real.to_string_lossy(), || parse(&*engine.read_text(&real)?).map(Some))
                }
            }
        };
        read.map_err(|error| error.with_code(Code::BadSchema).into_warning())
    }

    fn fetch(&self, engine: &Engine, url: &str) -> Result<Option<Schema>> {
        let Some(bytes) = self.download(engine, url)? else { return Ok(None) };
        let name = redact(url);
        // No line of it is shown, since a URL may lead to what only this machine can read.
        let parsed = engine
            .loader()
            .decode(name.to_string(), bytes, &Sink::default())
            .and_then(|source| parse(&source));
        parsed.map(Some).map_err(|_| Diagnostic::unplaced(format!("`{name}` is not a JSON schema")))
    }

    /// Nothing if the server has no such file. An old answer stands in for one that cannot be had.
    fn download(&self, engine: &Engine, url: &str) -> Result<Option<Vec<u8>>> {
        let key = digest([url.as_bytes()]);
        let now = SystemTime::UNIX_EPOCH.elapsed().unwrap_or_default().as_secs();
        let cached = self.cache.as_ref().and_then(|cache| cache.get(&key)).map(|([time, answer], bytes)| {
            let is_fresh = time.parse().is_ok_and(|time| now.abs_diff(time) < FRESH_FOR.as_secs());
            (is_fresh, (answer == "found").then_some(bytes))
        });
        if let Some((true, answer)) = cached {
            return Ok(answer);
        }
        let answer = match self.ask(engine, url) {
            Ok(answer) => answer,
            Err(error) => return cached.map(|(_, old)| old).ok_or(error),
        };
        if let Some(cache) = &self.cache {
            let word = if answer.is_some() { "found" } else { "absent" };
            cache.put(&key, [&now.to_string(), word], answer.as_deref().unwrap_or_default());
            // What cannot be removed now is tried again with the next entry.
            let _ = cache.trim();
        }
        Ok(answer)
    }

    fn ask(&self, engine: &Engine, url: &str) -> Result<Option<Vec<u8>>> {
        let authority = url.split('/').nth(2).unwrap_or_default();
        let host = authority.rsplit('@').next().unwrap_or_default();
        let down = || self.down.lock().unwrap_or_else(PoisonError::into_inner);
        if let Some(error) = down().get(host) {
            return Err(error.clone());
        }
        let fetched = match RemoteFile::parse(url).zip(engine.remote()) {
            Some((file, remote)) => remote.download(&file),
            None => Err("remote access is turned off".into()),
        };
        let reason = match fetched {
            Ok(bytes) => return Ok(Some(bytes.to_vec())),
            Err(error) if error.failure == FetchFailure::NotFound => return Ok(None),
            Err(error) if error.failure == FetchFailure::Offline => {
                "this run is offline, and they are not cached".to_owned()
            }
            Err(error) => scrub(error.reason.lines().next().unwrap_or_default(), url),
        };
        let error = Diagnostic::unplaced(format!("cannot fetch schemas from `{host}`: {reason}"));
        Err(down().entry(host.to_owned()).or_insert(error).clone())
    }
}

fn parse(source: &Source) -> Result<Schema> {
    let documents = krustomize_yaml::read(source, krustomize_yaml::Dialect::Lenient)?.documents;
    let is_schema = |root: &Node| KEYWORDS.iter().any(|keyword| root.get(keyword).is_some());
    match &documents[..] {
        [root] if is_schema(root) => Ok(Schema::new(root, root, Dialect::Json)),
        _ => Err(Diagnostic::error(Span::NONE, format!("`{}` is not a JSON schema", source.name()))),
    }
}
