//! Keeps what a build has decrypted out of its messages.
//!
//! The engine knows the values of Secrets. It does not know that what a decrypted patch writes into another
//! kind is secret too, and would quote it like any value.

use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use krustomize_build::{Decryptor, Purpose};
use krustomize_core::{Code, Diagnostic, Severity};

/// A decryptor that remembers what it has done.
pub(super) struct Plaintext {
    decryptor: Arc<dyn Decryptor>,
    log: Mutex<Log>,
}

#[derive(Default)]
struct Log {
    /// The files that were decrypted, as messages call them.
    files: Vec<String>,
    /// Whether one was a patch, whose values may then be anywhere in the build.
    has_patch: bool,
    /// The decryptor's own messages, which quote no plaintext.
    failures: Vec<String>,
}

impl Plaintext {
    pub(super) fn new(decryptor: Arc<dyn Decryptor>) -> Self {
        Self { decryptor, log: Mutex::default() }
    }

    fn log(&self) -> MutexGuard<'_, Log> {
        self.log.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// `diagnostic`, which is a build's. If it might quote plaintext, only its places, code and severity are left.
    pub(super) fn screen(&self, diagnostic: Diagnostic) -> Diagnostic {
        let log = self.log();
        let is_exposed = log.has_patch || diagnostic.place().is_some_and(|at| log.files.contains(&at.path));
        let is_harmless = diagnostic.code() == Some(Code::Deprecated)
            || log.failures.iter().any(|failure| failure == diagnostic.message());
        if !is_exposed || is_harmless {
            return diagnostic;
        }
        let is_error = diagnostic.severity() == Severity::Error;
        let what = if is_error { "the build fails here" } else { "the build has a remark on this" };
        let message = format!("{what}; the details might quote a decrypted file, and are not shown");
        diagnostic.withheld(&message, "decrypt the files in a copy of the source, and build that")
    }
}

impl Decryptor for Plaintext {
    fn decrypt(&self, name: &str, purpose: Purpose, content: Vec<u8>) -> Result<Vec<u8>, String> {
        let result = self.decryptor.decrypt(name, purpose, content.clone());
        let mut log = self.log();
        match &result {
            Ok(plain) if *plain == content => {}
            Ok(_) => {
                log.files.push(name.to_owned());
                log.has_patch |= purpose == Purpose::Patch;
            }
            Err(message) => log.failures.push(message.clone()),
        }
        result
    }
}
