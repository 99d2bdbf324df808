//! Runs a render that decrypts, and gives its failures their types.

use std::path::Path;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use krustomize_build::{DecryptError, Decryptor, Purpose};
use krustomize_core::Diagnostic;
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
    let shared = Arc::new(Shared { decryption });
    let source = renderer.decrypting_source(root, shared.clone()).map_err(Error::Build)?;
    let mut failed_object = None;
    let rendered = renderer.render_decrypting(kustomization, &source, variables, |object| {
        let decrypted = lock(&shared.decryption).object(object);
        decrypted.map_err(|error| Diagnostic::unplaced(failed_object.insert(error).to_string()))
    });
    if let Some(error) = failed_object {
        return Err(error);
    }
    let mut rendered = rendered.map_err(|failure| restore_types(&failure))?;
    for subject in &lock(&shared.decryption).edited {
        rendered.add_diagnostic(edited(subject));
    }
    Ok(rendered)
}

/// The errors of a build, in its order, with the typed one for each file that could not be decrypted.
fn restore_types(failure: &Diagnostic) -> Error {
    let typed = |error: Diagnostic| error.source_as::<Error>().cloned().unwrap_or(Error::Build(error));
    let errors: Vec<Error> = failure.all().into_iter().map(typed).collect();
    if errors.iter().all(|error| matches!(error, Error::Build(_))) {
        return Error::Build(failure.clone());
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
}

impl Decryptor for Shared {
    fn decrypt(&self, name: &str, purpose: Purpose, content: Vec<u8>) -> Result<Vec<u8>, DecryptError> {
        let plain = lock(&self.decryption).file(name, purpose, &content)?;
        Ok(plain.unwrap_or(content))
    }
}

fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}
