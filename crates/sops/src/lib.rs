//! Renders Flux `Kustomization`s whose files and objects [SOPS](https://getsops.io) has encrypted with age keys.
//!
//! As in Flux, [`render`] decrypts at two times:
//!
//! - During the build: patch files, and the `files` and `envs` of each `secretGenerator`.
//! - After it, and before substitution: whole objects, and the values of a Secret's `data` that hold a SOPS file.
//!
//! Nothing is written. The renderer's engine keeps the plaintext of what it has parsed, so make one for each call.
//!
//! ```no_run
//! use krustomize_build::{Disk, Engine, Options};
//! use krustomize_flux::{Renderer, Settings, Variables};
//! use krustomize_sops::{Keys, render};
//!
//! let mut keys = Keys::default();
//! keys.add_age("cluster.agekey", std::fs::read("cluster.agekey")?)?;
//! let renderer = Renderer::new(Engine::new(Disk, Options::default()), Settings::default());
//! let app = renderer.find("clusters/prod/apps.yaml", "flux-system", "apps")?;
//! let mut plaintexts = Vec::new();
//! let rendered = render(&renderer, &app, ".".as_ref(), &Variables::default(), &keys, &mut plaintexts)?;
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod cipher;
mod error;
mod file;
mod format;
mod keys;
mod metadata;
mod object;
mod shamir;
mod tree;

use std::path::Path;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use krustomize_build::{Decryptor, Diagnostic, Purpose};
use krustomize_flux::{Kustomization, Rendered, Renderer, Variables};
use krustomize_yaml::Node;

use error::Fault;
pub use error::{Cause, Error};
pub use keys::Keys;

/// Renders `kustomization` from the artifact that is unpacked in `root`, decrypting with `keys`.
///
/// Every value and comment that is decrypted is added to `plaintexts`, also when rendering fails. A build's
/// messages may quote them, and so may an API server's, so strike them from any message that is passed on.
pub fn render(
    renderer: &Renderer,
    kustomization: &Kustomization,
    root: &Path,
    variables: &Variables,
    keys: &Keys,
    plaintexts: &mut Vec<String>,
) -> Result<Rendered, Error> {
    let decryption = Arc::new(Decryption { keys: keys.clone(), record: Mutex::default() });
    let rendered = renderer.decrypting_source(root, decryption.clone()).and_then(|source| {
        renderer.render_decrypting(kustomization, &source, variables, |object| decryption.object(object))
    });
    let mut record = std::mem::take(&mut *decryption.record());
    record.plaintexts.sort_unstable();
    record.plaintexts.dedup();
    plaintexts.append(&mut record.plaintexts);
    rendered.map_err(|diagnostic| {
        // Files are read in parallel, so several may have failed. The build has chosen the earliest.
        let chosen = record.failures.into_iter().find(|(message, _)| message == diagnostic.message());
        chosen.map_or(Error::Build(diagnostic), |(_, error)| error)
    })
}

/// What one call of [`render`] shares with the threads of its build.
struct Decryption {
    keys: Keys,
    record: Mutex<Record>,
}

#[derive(Default)]
struct Record {
    plaintexts: Vec<String>,
    /// Each with the message by which it will come back from the build.
    failures: Vec<(String, Error)>,
}

impl Decryption {
    fn record(&self) -> MutexGuard<'_, Record> {
        self.record.lock().unwrap_or_else(PoisonError::into_inner)
    }

    fn attempt<T>(&self, work: impl FnOnce(&mut Vec<String>) -> Result<T, Error>) -> Result<T, Diagnostic> {
        let mut plaintexts = Vec::new();
        let result = work(&mut plaintexts);
        let mut record = self.record();
        record.plaintexts.append(&mut plaintexts);
        result.map_err(|error| {
            let diagnostic = Diagnostic::unplaced(error.to_string());
            record.failures.push((diagnostic.message().to_owned(), error));
            diagnostic
        })
    }

    fn object(&self, object: &mut Node) -> Result<(), Diagnostic> {
        self.attempt(|plaintexts| object::decrypt(object, &self.keys, plaintexts))
    }
}

impl Decryptor for Decryption {
    fn decrypt(&self, name: &str, purpose: Purpose, content: Vec<u8>) -> Result<Vec<u8>, String> {
        let about = |fault: Fault| fault.about(format!("`{name}`"));
        let decrypted = self.attempt(|plaintexts| {
            let Some(file) = file::File::read(&content).map_err(about)? else { return Ok(None) };
            let name = match purpose {
                // Flux goes by the key here, and finds such a file only once it is in the Secret. So the
                // Secret's name has the hash of the ciphertext.
                Purpose::SecretFile(key) if !file.suits(key) => return Ok(None),
                Purpose::SecretFile(key) => key,
                _ => "",
            };
            file.decrypt(name, &self.keys, plaintexts).map(Some).map_err(about)
        });
        decrypted.map(|plain| plain.unwrap_or(content)).map_err(|error| error.message().to_owned())
    }
}
