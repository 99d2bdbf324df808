//! OpenPGP. The library's errors can quote key material, so none of them is passed on.

use std::io::Read;
use std::sync::Arc;

use krustomize_yaml::decode;
use pgp::composed::{DecryptionOptions, Message, PublicOrSecret, SignedSecretKey, TheRing};
use pgp::types::KeyDetails;

use super::KeyError;

pub(super) type Key = Arc<SignedSecretKey>;

const ARMOR: &str = "-----BEGIN PGP ";

/// A message for one key has about 1 KB. Each further recipient in it may cost an RSA operation.
const LONGEST_MESSAGE: usize = 16 << 10;

/// A data key has 32 bytes and a share of one 33, but a compressed message could hold gigabytes.
const LONGEST_CONTENT: u64 = 64;

/// The keys in a file that can decrypt, or else why there are none.
pub(super) fn read(content: &[u8]) -> Result<Vec<Key>, &'static str> {
    let text = decode(content).map(|decoded| decoded.text).unwrap_or_default();
    // Exports are often joined into one file, and the library stops after the first.
    let mut blocks: Vec<&[u8]> = text.match_indices(ARMOR).map(|(at, _)| &text.as_bytes()[at..]).collect();
    if blocks.is_empty() {
        blocks.push(content);
    }
    let (mut keys, mut problem) = (Vec::new(), "holds no PGP key that can be read");
    for block in blocks {
        let Ok((found, _)) = PublicOrSecret::from_reader_many(block) else { continue };
        for key in found.map_while(Result::ok) {
            match key {
                PublicOrSecret::Secret(key) if is_locked(&key) => {
                    problem = "has a passphrase, which is not supported";
                }
                PublicOrSecret::Secret(key) => keys.push(Arc::new(key)),
                PublicOrSecret::Public(_) => problem = "holds a public key, and no private one",
            }
        }
    }
    if keys.is_empty() { Err(problem) } else { Ok(keys) }
}

/// The primary key alone does not tell: `gpg --export-secret-subkeys` leaves a stub that looks locked.
fn is_locked(key: &SignedSecretKey) -> bool {
    key.primary_key.secret_params().is_encrypted()
        && key.secret_subkeys.iter().all(|subkey| subkey.key.secret_params().is_encrypted())
}

/// The content of the message `armored`, which is said to be for the key `fingerprint`.
pub(super) fn open(keys: &[Key], fingerprint: &str, armored: &str) -> Result<Vec<u8>, KeyError> {
    if keys.is_empty() {
        return Err(KeyError::NoKey);
    }
    if armored.len() > LONGEST_MESSAGE {
        return Err(KeyError::Unreadable);
    }
    decrypt(keys, armored).map_err(|error| match error {
        // The library says the same of a key that it has found and cannot use.
        pgp::errors::Error::MissingKey if !keys.iter().any(|key| is_called(key, fingerprint)) => {
            KeyError::NoKey
        }
        _ => KeyError::Unreadable,
    })
}

fn is_called(key: &SignedSecretKey, fingerprint: &str) -> bool {
    let subkeys = key.secret_subkeys.iter().map(|subkey| subkey.key.fingerprint());
    subkeys
        .chain([key.primary_key.fingerprint()])
        .any(|own| format!("{own:X}").eq_ignore_ascii_case(fingerprint))
}

fn decrypt(keys: &[Key], armored: &str) -> pgp::errors::Result<Vec<u8>> {
    let ring = TheRing {
        secret_keys: keys.iter().map(|key| &**key).collect(),
        // sops has `gpg` encrypt, which since 2.3 uses a packet of its own for the keys that it has made.
        decrypt_options: DecryptionOptions::new().enable_gnupg_aead(),
        ..TheRing::default()
    };
    let (message, _) = Message::from_string(armored.trim_start())?;
    let (message, _) = message.decrypt_the_ring(ring, true)?;
    let mut content = Vec::new();
    message.decompress()?.take(LONGEST_CONTENT).read_to_end(&mut content)?;
    Ok(content)
}
