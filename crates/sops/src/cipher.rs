//! Single values: `ENC[AES256_GCM,data:…,iv:…,tag:…,type:…]`.

use aes_gcm::aead::consts::U32;
use aes_gcm::aead::{Aead, Payload};
use aes_gcm::aes::Aes256;
use aes_gcm::{AesGcm, KeyInit, Nonce};
use base64::Engine as _;
use base64::prelude::BASE64_STANDARD;

use crate::Cause;
use crate::tree::Value;

/// How every encrypted value starts.
pub(crate) const PREFIX: &str = "ENC[AES256_GCM,";

/// The key that encrypts the values of one file.
pub(crate) struct DataKey(AesGcm<Aes256, U32>);

pub(crate) enum Plain {
    Value(Value),
    /// In a list, a comment is stored as an item.
    Comment(Vec<u8>),
}

impl DataKey {
    pub(crate) fn new(key: &[u8]) -> Option<Self> {
        AesGcm::new_from_slice(key).ok().map(Self)
    }

    /// Decrypts what stands under the keys of `path`.
    pub(crate) fn open(&self, sealed: &[u8], path: &[String]) -> Result<Plain, Cause> {
        // Each value is bound to its place. Lists have no part in that.
        self.open_with(sealed, &(path.join(":") + ":")).ok_or_else(|| {
            Cause::damaged(format!(
                "the value of `{}` is damaged, or was moved there without sops",
                path.join(".")
            ))
        })
    }

    pub(crate) fn open_with(&self, sealed: &[u8], bound_to: &str) -> Option<Plain> {
        let fields = str::from_utf8(sealed).ok()?.strip_prefix(PREFIX)?.trim_end().strip_suffix(']')?;
        let mut fields = fields.split(',');
        let mut field = |name: &str| fields.next()?.strip_prefix(name);
        let mut bytes = |name| BASE64_STANDARD.decode(field(name)?).ok();
        let (data, iv, tag) = (bytes("data:")?, bytes("iv:")?, bytes("tag:")?);
        let payload = Payload { msg: &[data, tag].concat(), aad: bound_to.as_bytes() };
        let plain = self.0.decrypt(&Nonce::<U32>::try_from(&iv[..]).ok()?, payload).ok()?;
        let text = || str::from_utf8(&plain).ok();
        Some(Plain::Value(match field("type:")? {
            "str" | "bytes" => Value::Text(plain),
            "int" => Value::Int(text()?.parse().ok()?),
            "float" => Value::Float(text()?.parse().ok()?),
            "bool" => Value::Bool(text()?.to_ascii_lowercase().parse().ok()?),
            "time" => Value::Time(text()?.to_owned()),
            "comment" => return Some(Plain::Comment(plain)),
            _ => return None,
        }))
    }
}
