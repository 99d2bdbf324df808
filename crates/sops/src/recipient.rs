//! Those for whom a file's data key is encrypted.

use std::collections::BTreeMap;

use crate::keys::Transit;

/// One entry of a list such as `sops.age`, with its copy of the data key, or of a share of that.
#[derive(Clone, PartialEq, Eq, Hash)]
pub(crate) enum Recipient {
    Age {
        public_key: String,
        armored: String,
    },
    Pgp {
        fingerprint: String,
        armored: String,
    },
    Vault(Transit),
    /// A cloud's KMS, by the name of its list.
    Other(String),
}

impl Recipient {
    pub(crate) fn new(list: &str, fields: &BTreeMap<&str, &str>) -> Self {
        let field = |name| fields.get(name).copied().unwrap_or_default().to_owned();
        // Most versions of sops escape the line breaks in an INI file too.
        let armored = field("enc").replace("\\n", "\n");
        match list {
            "age" => Self::Age { public_key: field("recipient"), armored },
            "pgp" => Self::Pgp { fingerprint: field("fp"), armored },
            "hc_vault" => Self::Vault(Transit {
                address: field("vault_address"),
                engine: field("engine_path"),
                key: field("key_name"),
                ciphertext: field("enc"),
            }),
            other => Self::Other(other.to_owned()),
        }
    }

    /// Whether trying it takes a request.
    pub(crate) fn is_remote(&self) -> bool {
        matches!(self, Self::Vault(_))
    }
}
