//! Masks what SOPS has encrypted. Nothing is decrypted here.

use base64::Engine as _;
use base64::prelude::BASE64_STANDARD;
use krustomize_core::secret::decode;
use krustomize_yaml::{Map, Node};

/// What Flux's command prints in place of an encrypted value.
pub(crate) const MASK: &str = "**SOPS**";

/// How every encrypted value starts.
const CIPHERTEXT: &str = "ENC[AES256_GCM,";

/// Whether `value` is, or is a file that holds, an encrypted or masked value.
pub(crate) fn is_encrypted(value: &str) -> bool {
    value == MASK || value.contains(CIPHERTEXT) || (value.contains("sops") && value.contains("ENC["))
}

/// Whether SOPS has encrypted `object` as a whole.
pub(crate) fn is_sealed(object: &Node) -> bool {
    object.text_at(&["sops", "mac"]).is_some_and(|mac| mac.starts_with("ENC["))
}

pub(crate) fn mask(object: &mut Node) {
    let sealed = is_sealed(object);
    if sealed {
        if let Some(map) = object.as_map_mut() {
            map.remove("sops");
        }
        object.rewrite_scalars(&mut |scalar, span| {
            scalar.text.starts_with("ENC[").then(|| Node::string(MASK, span))
        });
    }
    if object.text_at(&["kind"]) != Some("Secret") {
        return;
    }
    // The API server wants this type's value to be JSON.
    let is_json = sealed && object.text_at(&["type"]) == Some("kubernetes.io/dockerconfigjson");
    let mask = if is_json { format!(r#"{{"mask":"{MASK}"}}"#) } else { MASK.to_owned() };
    for (field, encoded) in [("data", true), ("stringData", false)] {
        let entries = object.get_mut(field).and_then(Node::as_map_mut).map(Map::entries_mut);
        for entry in entries.unwrap_or_default() {
            let text = entry.value.text().map_or("", |text| text);
            if sealed
                || is_encrypted(text)
                || (encoded
                    && decode(text).is_some_and(|bytes| is_encrypted(&String::from_utf8_lossy(&bytes))))
            {
                let mask = if encoded { BASE64_STANDARD.encode(&mask) } else { mask.clone() };
                entry.value = Node::string(mask, entry.value.span);
            }
        }
    }
}
