//! age: X25519 and post-quantum identities.

use std::io::Read;
use std::sync::Arc;

use age::armor::ArmoredReader;
use age::{DecryptError, Decryptor};
use krustomize_yaml::decode;

use super::KeyError;

pub(super) type Identity = Arc<dyn age::Identity + Send + Sync>;

/// The keys in a file, or else what is wrong with it.
pub(super) fn read(content: &[u8]) -> Result<Vec<Identity>, String> {
    let text = decode(content).map_err(|_| "is not UTF-8 text")?.text;
    let mut found = Vec::new();
    for (line, number) in text.lines().zip(1..) {
        for word in line.split_whitespace().take_while(|word| !word.starts_with('#')) {
            found.push(identity(word).map_err(|what| format!("has {what} on line {number}"))?);
        }
    }
    if found.is_empty() { Err("holds no age key".to_owned()) } else { Ok(found) }
}

/// The content of the age file `armored`.
pub(super) fn open(keys: &[Identity], armored: &str) -> Result<Vec<u8>, KeyError> {
    let file = Decryptor::new_buffered(ArmoredReader::new(armored.trim().as_bytes()));
    let reader = file.and_then(|file| file.decrypt(keys.iter().map(|key| &**key as &dyn age::Identity)));
    let mut reader = reader.map_err(|error| match error {
        DecryptError::NoMatchingKeys => KeyError::NoKey,
        _ => KeyError::Unreadable,
    })?;
    let mut content = Vec::new();
    reader.read_to_end(&mut content).map_err(|_| KeyError::Unreadable)?;
    Ok(content)
}

/// The key that `word` spells, or else what it is.
fn identity(word: &str) -> Result<Identity, &'static str> {
    let classic = word.parse::<age::x25519::Identity>().map(|key| Arc::new(key) as Identity);
    let key = classic.or_else(|_| word.parse::<age::pq::Identity>().map(|key| Arc::new(key) as Identity));
    key.map_err(|_| match word {
        _ if word.starts_with("AGE-SECRET-KEY-") => "a damaged age key",
        _ if word.starts_with("AGE-PLUGIN-") => "an age plugin's key, which is not supported,",
        _ if word.starts_with("age1") => "a public key, not a private one,",
        _ if word.starts_with("-----BEGIN") => "an SSH or encrypted key, which is not supported,",
        _ => "something other than an age key",
    })
}
