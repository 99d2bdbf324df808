//! Gets at the data keys of one render's files.

use std::collections::HashMap;

use krustomize_yaml::Budget;

use crate::cipher::DataKey;
use crate::keys::{KeyError, VaultClient};
use crate::metadata::Metadata;
use crate::recipient::Recipient;
use crate::{Cause, Keys, VaultError, shamir};

pub(crate) struct Keyring {
    keys: Keys,
    vault: Option<VaultClient>,
    /// Each document of a file repeats its recipients, and a try can cost a request or an RSA operation.
    tried: HashMap<Recipient, Result<Vec<u8>, KeyError>>,
    budget: Budget,
}

impl Keyring {
    pub(crate) fn new(keys: &Keys, budget: Budget) -> Self {
        let vault = keys.vault.clone().map(VaultClient::new);
        Self { keys: keys.clone(), vault, tried: HashMap::new(), budget }
    }

    pub(crate) fn data_key(&mut self, metadata: &Metadata) -> Result<DataKey, Cause> {
        let mut closed = metadata.groups();
        let is_split = closed.len() > 1;
        let threshold = metadata.get("shamir_threshold").and_then(|number| number.parse().ok());
        let needed = threshold.filter(|&number| number > 1 && is_split).unwrap_or(closed.len()).max(1);
        let mut shares = Vec::new();
        // No server is asked while the private keys might be enough.
        for remote in [false, true] {
            for group in std::mem::take(&mut closed) {
                match self.share(group.iter().filter(|one| one.is_remote() == remote))? {
                    Some(share) => shares.push(share),
                    None => closed.push(group),
                }
                if shares.len() == needed {
                    // A byte tells the shares apart, so more than this many are not worth the quadratic work.
                    shares.truncate(u8::MAX.into());
                    let key = if is_split { shamir::combine(&shares) } else { shares.concat() };
                    return DataKey::new(&key).ok_or_else(|| Cause::damaged("its data key is damaged"));
                }
            }
        }
        Err(self.explain(&closed.concat()))
    }

    /// What the first of `recipients` that can be opened holds.
    fn share<'r>(
        &mut self,
        recipients: impl Iterator<Item = &'r Recipient>,
    ) -> Result<Option<Vec<u8>>, Cause> {
        for recipient in recipients {
            self.budget.check(0).map_err(|_| Cause::Cancelled)?;
            if !self.tried.contains_key(recipient) {
                let outcome = self.open(recipient);
                self.tried.insert(recipient.clone(), outcome);
            }
            if let Some(Ok(share)) = self.tried.get(recipient) {
                return Ok(Some(share.clone()));
            }
        }
        Ok(None)
    }

    fn open(&mut self, recipient: &Recipient) -> Result<Vec<u8>, KeyError> {
        match (recipient, &mut self.vault) {
            (Recipient::Age { armored, .. }, _) => self.keys.open_age(armored),
            (Recipient::Pgp { fingerprint, armored }, _) => self.keys.open_pgp(fingerprint, armored),
            (Recipient::Vault(transit), Some(vault)) => vault.decrypt(transit).map_err(KeyError::Vault),
            (Recipient::Vault(_) | Recipient::Other(_), _) => Err(KeyError::NoKey),
        }
    }

    /// Why none of `closed` could be opened.
    fn explain(&self, closed: &[Recipient]) -> Cause {
        let (mut age, mut pgp, mut others) = (Vec::new(), Vec::new(), Vec::new());
        let (mut unsupported, mut is_temporary) = (None, false);
        for recipient in closed {
            let Some(Err(error)) = self.tried.get(recipient) else { continue };
            match (recipient, error) {
                (Recipient::Other(list), _) => unsupported = unsupported.or(Some(list)),
                (_, KeyError::Vault(VaultError::Permanent(why))) => others.push(why.as_str()),
                (_, KeyError::Vault(VaultError::Temporary(why))) => {
                    is_temporary = true;
                    others.push(why);
                }
                (Recipient::Age { public_key, .. }, KeyError::NoKey) => age.push(public_key.as_str()),
                (Recipient::Pgp { fingerprint, .. }, KeyError::NoKey) => pgp.push(fingerprint.as_str()),
                (Recipient::Age { .. }, KeyError::Unreadable) => {
                    others.push("the data key in `sops.age` is damaged")
                }
                (Recipient::Pgp { .. }, KeyError::Unreadable) => others
                    .push("the data key in `sops.pgp` is damaged, or for an algorithm that is not supported"),
                (Recipient::Vault(_), _) => others.push("there is no token for Vault"),
            }
        }
        others.dedup();
        let mut reasons = Vec::new();
        for (kind, names) in [("age", age), ("PGP", pgp)] {
            if !names.is_empty() {
                reasons.push(format!("there is no {kind} key for {}", names.join(" or ")));
            }
        }
        reasons.extend(others.into_iter().map(str::to_owned));
        if reasons.is_empty() && unsupported.is_none() {
            return Cause::damaged("`sops` lists too few keys");
        }
        reasons.extend(self.keys.unusable.iter().cloned());
        match unsupported {
            _ if is_temporary => Cause::Unavailable(reasons),
            Some(list) => Cause::Unsupported { field: format!("sops.{list}"), reasons },
            None => Cause::NoKey(reasons),
        }
    }
}
