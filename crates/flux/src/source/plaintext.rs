//! Keeps what a build has decrypted out of its messages.
//!
//! The engine knows the values of Secrets. It does not know that what a decrypted patch writes into another
//! kind is secret too, and would quote it like any value.

use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use krustomize_build::{DecryptError, Decryptor, Purpose};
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
}

impl Plaintext {
    pub(super) fn new(decryptor: Arc<dyn Decryptor>) -> Self {
        Self { decryptor, log: Mutex::default() }
    }

    fn log(&self) -> MutexGuard<'_, Log> {
        self.log.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// A build's `diagnostic`. Of each error in it that might quote plaintext, only the places, code and severity
    /// are left.
    pub(super) fn withhold(&self, diagnostic: Diagnostic) -> Diagnostic {
        let log = self.log();
        diagnostic.map(|one| {
            let is_exposed = log.has_patch || one.place().is_some_and(|at| log.files.contains(&at.path));
            if !is_exposed || one.code() == Some(Code::Deprecated) {
                return one;
            }
            let is_error = one.severity() == Severity::Error;
            let what =
                if is_error { "the build fails here" } else { "the build has a warning or a note here" };
            let message = format!("{what}; the details might quote a decrypted file, and are not shown");
            one.withheld(&message, "decrypt the files in a copy of the source, and build that")
        })
    }
}

impl Decryptor for Plaintext {
    fn decrypt(&self, name: &str, purpose: Purpose, content: Vec<u8>) -> Result<Vec<u8>, DecryptError> {
        let plain = self.decryptor.decrypt(name, purpose, content.clone())?;
        if plain != content {
            let mut log = self.log();
            log.files.push(name.to_owned());
            log.has_patch |= purpose == Purpose::Patch;
        }
        Ok(plain)
    }
}
