//! Renders Flux `Kustomization`s whose files and objects [SOPS](https://getsops.io) has encrypted.
//!
//! [`Keys`] holds age and PGP keys, and access to a [`Vault`].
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
//! let rendered = render(&renderer, &app, ".".as_ref(), &Variables::default(), &keys)?;
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod cipher;
mod decryption;
mod error;
mod file;
mod format;
mod keyring;
mod keys;
mod metadata;
mod object;
mod recipient;
mod shamir;
mod tree;

use std::path::Path;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use krustomize_build::{Decryptor, Purpose};
use krustomize_core::Diagnostic;
use krustomize_flux::{Kustomization, Rendered, Renderer, Variables};

use decryption::Decryption;
pub use error::{Cause, Error};
pub use keys::{Keys, Login, Obstacle, Vault};

/// Renders `kustomization` from the artifact that is unpacked in `root`, decrypting with `keys`.
///
/// Each decrypted value is [marked as secret](krustomize_yaml::Node::mark_secret). A file that was changed
/// without sops is taken, as Flux takes it, and gets a warning. With a [`Vault`], this blocks on requests.
pub fn render(
    renderer: &Renderer,
    kustomization: &Kustomization,
    root: &Path,
    variables: &Variables,
    keys: &Keys,
) -> Result<Rendered, Error> {
    let decryption = Mutex::new(Decryption::new(keys, renderer.engine()));
    let shared = Arc::new(Shared { decryption, failures: Mutex::default() });
    let rendered = renderer.decrypting_source(root, shared.clone()).and_then(|source| {
        renderer.render_decrypting(kustomization, &source, variables, |object| {
            lock(&shared.decryption).object(object).map_err(|error| shared.fail(error))
        })
    });
    let mut rendered = rendered.map_err(|diagnostic| {
        // Files are read in parallel, so several may have failed. The build has chosen the earliest.
        let failures = lock(&shared.failures);
        let chosen = failures.iter().find(|(message, _)| message == diagnostic.message());
        chosen.map_or(Error::Build(diagnostic), |(_, error)| error.clone())
    })?;
    for subject in &lock(&shared.decryption).edited {
        rendered.add_diagnostic(edited(subject));
    }
    Ok(rendered)
}

fn edited(subject: &str) -> Diagnostic {
    let message = format!(
        "{subject} was changed without sops, so its MAC does not match; each encrypted value is authentic, \
         but plain fields may have been edited, and values removed"
    );
    Diagnostic::unplaced(message).into_warning()
}

/// What one call of [`render`] shares with the threads of its build.
struct Shared {
    decryption: Mutex<Decryption>,
    /// Each with the message by which it will come back from the build.
    failures: Mutex<Vec<(String, Error)>>,
}

impl Shared {
    fn fail(&self, error: Error) -> Diagnostic {
        let diagnostic = Diagnostic::unplaced(error.to_string());
        lock(&self.failures).push((diagnostic.message().to_owned(), error));
        diagnostic
    }
}

impl Decryptor for Shared {
    fn decrypt(&self, name: &str, purpose: Purpose, content: Vec<u8>) -> Result<Vec<u8>, String> {
        match lock(&self.decryption).file(name, purpose, &content) {
            Ok(plain) => Ok(plain.unwrap_or(content)),
            Err(error) => Err(self.fail(error).message().to_owned()),
        }
    }
}

fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}
