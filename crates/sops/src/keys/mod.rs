//! What a caller decrypts with.

mod age;
mod pgp;
mod vault;

use std::fmt;

use crate::Error;
pub(crate) use vault::{Client as VaultClient, Transit};
pub use vault::{Login, Vault};

/// Private keys, and access to Vault.
#[derive(Clone, Default)]
pub struct Keys {
    age: Vec<age::Identity>,
    pgp: Vec<pgp::Key>,
    pub(crate) vault: Option<Vault>,
    /// Why other keys are missing from these.
    pub(crate) unusable: Vec<String>,
}

/// Why one of a file's recipients did not give up the data key.
#[derive(Clone)]
pub(crate) enum KeyError {
    /// None of the keys is that recipient's.
    NoKey,
    /// The copy of the data key is damaged, or the key that fits cannot be used.
    Unreadable,
    Vault(VaultError),
}

/// Why Vault did not decrypt a data key. The message holds no token.
#[derive(Clone, Debug)]
pub enum VaultError {
    /// It will be the same until someone changes something.
    Permanent(String),
    /// A server is unreachable or busy.
    Temporary(String),
}

impl Keys {
    /// Adds the keys in `content`, a file as `age-keygen` writes it. Messages call it `name`.
    ///
    /// On an error, none of them is added.
    pub fn add_age(&mut self, name: &str, content: impl AsRef<[u8]>) -> Result<(), Error> {
        self.age.extend(age::read(content.as_ref()).map_err(|problem| Error::key(name, problem))?);
        Ok(())
    }

    /// Adds the keys in `content`, a file as `gpg --export-secret-keys` writes it. Messages call it `name`.
    ///
    /// It is an error if none of them can decrypt.
    pub fn add_pgp(&mut self, name: &str, content: impl AsRef<[u8]>) -> Result<(), Error> {
        self.pgp.extend(pgp::read(content.as_ref()).map_err(|problem| Error::key(name, problem))?);
        Ok(())
    }

    /// Asks `vault` for the data keys that no private key opens.
    pub fn set_vault(&mut self, vault: Vault) {
        self.vault = Some(vault);
    }

    /// Notes why a key could not be added. It is reported only if a file then lacks a key.
    pub fn note_unusable(&mut self, why: impl fmt::Display) {
        self.unusable.push(why.to_string());
    }

    /// Whether there is any age key.
    pub fn has_age(&self) -> bool {
        !self.age.is_empty()
    }

    pub(crate) fn open_age(&self, armored: &str) -> Result<Vec<u8>, KeyError> {
        age::open(&self.age, armored)
    }

    pub(crate) fn open_pgp(&self, fingerprint: &str, armored: &str) -> Result<Vec<u8>, KeyError> {
        pgp::open(&self.pgp, fingerprint, armored)
    }
}

/// Shows only how many there are.
impl fmt::Debug for Keys {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Keys").field("count", &(self.age.len() + self.pgp.len())).finish_non_exhaustive()
    }
}
