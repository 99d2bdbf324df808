//! Files that a build may find encrypted. The engine knows which they are, and nothing of how.

use std::sync::Arc;

use krustomize_core::{Diagnostic, Result, Sink};
use krustomize_yaml::Source;

use super::{Loader, Located};

/// What a kustomization reads a file for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Purpose<'a> {
    /// It is among the `files` of a `secretGenerator`, and becomes the value of this key.
    SecretFile(&'a str),
    /// It is among the `envs` of a `secretGenerator`.
    SecretEnv,
    /// It is a patch.
    Patch,
}

/// Why a [`Decryptor`] failed.
pub type DecryptError = Box<dyn std::error::Error + Send + Sync>;

/// Decrypts files as a build reads them.
pub trait Decryptor: Send + Sync {
    /// The plaintext of the file that messages call `name`, or `content` itself if that is not encrypted.
    ///
    /// The build fails with an error's message, and keeps the error as its [source](Diagnostic::source_as).
    fn decrypt(&self, name: &str, purpose: Purpose, content: Vec<u8>) -> Result<Vec<u8>, DecryptError>;
}

impl Loader {
    /// The bytes of `file`, decrypted if it has a `purpose` that calls for that.
    pub(crate) fn plain_bytes(&self, file: &Located, purpose: Option<Purpose>) -> Result<Vec<u8>> {
        self.decrypt(file, purpose, self.bytes(file)?)
    }

    fn decrypt(&self, file: &Located, purpose: Option<Purpose>, bytes: Vec<u8>) -> Result<Vec<u8>> {
        let (Some(decryptor), Some(purpose)) = (&self.decryptor, purpose) else { return Ok(bytes) };
        let plain = decryptor.decrypt(&self.display(&file.path), purpose, bytes);
        plain.map_err(|error| Diagnostic::error(file.span, error.to_string()).caused_by(error))
    }

    /// The text of `file`, and whether it has been decrypted.
    pub(crate) fn plain_text(
        &self,
        file: &Located,
        purpose: Option<Purpose>,
        sink: &Sink,
    ) -> Result<(Arc<Source>, bool)> {
        let bytes = self.bytes(file)?;
        let stored = self.decryptor.is_some().then(|| bytes.clone());
        let plain = self.decrypt(file, purpose, bytes)?;
        let is_decrypted = stored.is_some_and(|stored| stored != plain);
        let source = self.decode(self.display(&file.path), plain, sink)?;
        if is_decrypted || purpose == Some(Purpose::SecretEnv) {
            source.conceal();
        }
        Ok((source, is_decrypted))
    }
}
