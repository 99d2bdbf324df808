//! Runs a render that decrypts, and gives its failures their types.

use std::collections::BTreeMap;
use std::path::Path;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use krustomize_build::{Decryptor, Purpose};
use krustomize_core::{Diagnostic, Place};
use krustomize_flux::{Kustomization, Rendered, Renderer, Variables};

use crate::decryption::Decryption;
use crate::{Error, Keys};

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
    let shared = Arc::new(Shared { decryption, failed_files: Mutex::default() });
    let source = renderer.decrypting_source(root, shared.clone()).map_err(Error::Build)?;
    let mut failed_object = None;
    let rendered = renderer.render_decrypting(kustomization, &source, variables, |object| {
        let decrypted = lock(&shared.decryption).object(object);
        decrypted.map_err(|error| Diagnostic::unplaced(failed_object.insert(error).to_string()))
    });
    if let Some(error) = failed_object {
        return Err(error);
    }
    let mut rendered = rendered.map_err(|failure| {
        let failed_files = std::mem::take(&mut *lock(&shared.failed_files));
        if failed_files.is_empty() {
            return Error::Build(failure);
        }
        restore_types(&failure, &renderer.named_files(kustomization, &source), failed_files)
    })?;
    for subject in &lock(&shared.decryption).edited {
        rendered.add_diagnostic(edited(subject));
    }
    Ok(rendered)
}

/// The errors of a build, in its order, with the typed one for each entry whose file could not be decrypted.
fn restore_types(
    failure: &Diagnostic,
    named_files: &[(Place, String)],
    failed_files: BTreeMap<String, Error>,
) -> Error {
    let mut errors = Vec::new();
    for error in failure.all() {
        let place = error.place();
        let mut named_here = named_files.iter().filter(|(entry, _)| Some(entry) == place.as_ref());
        let typed = named_here.find_map(|(_, name)| failed_files.get(name));
        errors.push(typed.cloned().unwrap_or(Error::Build(error)));
    }
    // The entries cannot be listed once the build has been cancelled, or has run out of memory.
    if errors.iter().all(|error| matches!(error, Error::Build(_))) {
        errors.splice(..0, failed_files.into_values());
    }
    match <[Error; 1]>::try_from(errors) {
        Ok([only]) => only,
        Err(errors) => Error::Several(errors),
    }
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
    /// By the name that messages call them.
    failed_files: Mutex<BTreeMap<String, Error>>,
}

impl Decryptor for Shared {
    fn decrypt(&self, name: &str, purpose: Purpose, content: Vec<u8>) -> Result<Vec<u8>, String> {
        let decrypted = lock(&self.decryption).file(name, purpose, &content);
        match decrypted {
            Ok(plain) => Ok(plain.unwrap_or(content)),
            Err(error) => Err(lock(&self.failed_files).entry(name.to_owned()).or_insert(error).to_string()),
        }
    }
}

fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}
