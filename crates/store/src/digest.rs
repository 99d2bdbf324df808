//! The digests that name what is cached.

use sha2::{Digest, Sha256};

/// The SHA-256 of `parts` in hexadecimal. Their lengths count, so no two lists have one digest.
pub fn digest(parts: impl IntoIterator<Item: AsRef<[u8]>>) -> String {
    let mut hasher = Sha256::new();
    for part in parts {
        hasher.update((part.as_ref().len() as u64).to_le_bytes());
        hasher.update(part);
    }
    hasher.finalize().iter().map(|byte| format!("{byte:02x}")).collect()
}
