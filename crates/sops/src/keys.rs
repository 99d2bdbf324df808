//! The age identities that decrypt.

use std::fmt;
use std::io::Read;
use std::sync::Arc;

use age::armor::ArmoredReader;
use krustomize_yaml::decode;

use crate::Error;

type Identity = Arc<dyn age::Identity + Send + Sync>;

/// Private keys.
#[derive(Clone, Default)]
pub struct Keys(Vec<Identity>);

impl Keys {
    /// Adds the keys in `content`, a file as `age-keygen` writes it. Messages call it `name`.
    ///
    /// On an error, none of them is added.
    pub fn add_age(&mut self, name: &str, content: impl AsRef<[u8]>) -> Result<(), Error> {
        let refuse = |problem: String| Error::Key { name: name.to_owned(), problem };
        let text = decode(content.as_ref()).map_err(|_| refuse("is not UTF-8 text".to_owned()))?.text;
        let mut found = Vec::new();
        for (line, number) in text.lines().zip(1..) {
            for word in line.split_whitespace().take_while(|word| !word.starts_with('#')) {
                found.push(identity(word).map_err(|what| refuse(format!("has {what} on line {number}")))?);
            }
        }
        if found.is_empty() {
            return Err(refuse("holds no age key".to_owned()));
        }
        self.0.append(&mut found);
        Ok(())
    }

    /// The content of the age file `armored`, or nothing if none of the keys is among its recipients.
    pub(crate) fn open(&self, armored: &str) -> Result<Option<Vec<u8>>, age::DecryptError> {
        let file = age::Decryptor::new_buffered(ArmoredReader::new(armored.trim().as_bytes()))?;
        let mut reader = match file.decrypt(self.0.iter().map(|key| &**key as &dyn age::Identity)) {
            Err(age::DecryptError::NoMatchingKeys) => return Ok(None),
            other => other?,
        };
        let mut content = Vec::new();
        reader.read_to_end(&mut content)?;
        Ok(Some(content))
    }
}

/// The key that `word` spells, or else what it is.
fn identity(word: &str) -> Result<Identity, &'static str> {
    let classic = word.parse::<age::x25519::Identity>().map(|key| Arc::new(key) as Identity);
    let key = classic.or_else(|_| word.parse::<age::pq::Identity>().map(|key| Arc::new(key) as Identity));
    key.map_err(|_| match word {
        _ if word.starts_with("AGE-SECRET-KEY-") => "a damaged age key",
        _ if word.starts_with("AGE-PLUGIN-") => "an age plugin's key, which is not supported,",
        _ if word.starts_with("age1") => "a public key, where a private one is due,",
        _ if word.starts_with("-----BEGIN") => "an SSH or encrypted key, which is not supported,",
        _ => "something other than an age key",
    })
}

/// Shows only how many there are.
impl fmt::Debug for Keys {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Keys").field("count", &self.0.len()).finish_non_exhaustive()
    }
}
