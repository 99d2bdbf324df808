//! What a run decrypts with: the entries of its Secret of keys, and else what the controller has for all.

use std::{env, fs};

use krustomize_sops::{Keys, Vault};
use serde_json::Value;

use super::Run;
use super::inputs::not_found;
use super::vault_login::{VaultLogin, listed_servers};
use crate::blocking;
use crate::failure::{Reason, Result};
use crate::flags::Gate;
use crate::id::ObjectId;
use crate::json::Fields;

impl Run<'_> {
    /// The keys, if there is to be any decrypting.
    pub(super) async fn keys(&self) -> Result<Option<Keys>> {
        let Some(decryption) = &self.spec.decryption else { return Ok(None) };
        let login = self.vault_login(&decryption.service_account_name)?;
        let (mut keys, mut token) = (Keys::default(), None);
        if let Some(name) = &decryption.secret_name {
            let id = ObjectId::new("", "Secret", self.namespace(), name);
            let secret = self.key_secret(&id).await?;
            add_age(&mut keys, &id, &secret)?;
            add_pgp(&mut keys, &id, &secret);
            token = vault_token(&secret);
        } else if !self.context.flags.sops_age_secret.is_empty() {
            // Any tenant's file could name a server that a token from here would then be sent to.
            let id =
                ObjectId::new("", "Secret", &self.context.namespace, &self.context.flags.sops_age_secret);
            add_age(&mut keys, &id, &self.key_secret(&id).await?)?;
        }
        let vault = match token {
            Some(token) => {
                Some(Vault::with_token(&token).only_at(&self.known_vault_servers().await?.join(",")))
            }
            None => login.map(VaultLogin::into_vault),
        };
        Ok(Some(blocking(move || with_environment(keys, vault)).await))
    }

    /// Where a tenant's token may be sent if there is no allowlist: to the servers that the operator has named.
    ///
    /// The tenant writes both the file and the Secret, so neither can vouch for an address. Otherwise a tenant
    /// could have the controller post to anything that it can reach.
    async fn known_vault_servers(&self) -> Result<Vec<String>> {
        let mut addresses = Vec::from_iter(variable("VAULT_ADDR"));
        if let Some(id) = self.vault_config_map()
            && let Some(config_map) = self.config(&id, Reason::BuildFailed).await?
        {
            let servers = listed_servers(&config_map).unwrap_or_default();
            addresses.extend(servers.into_iter().map(|server| server.address));
        }
        Ok(addresses)
    }

    fn vault_config_map(&self) -> Option<ObjectId> {
        let name = &self.context.flags.sops_vault_configmap;
        (!name.is_empty()).then(|| ObjectId::new("", "ConfigMap", &self.context.namespace, name))
    }

    async fn key_secret(&self, id: &ObjectId) -> Result<Value> {
        let secret = self.config(id, Reason::BuildFailed).await?;
        secret.ok_or_else(|| not_found(Reason::BuildFailed, "decryption", id))
    }

    /// With `--sops-vault-configmap`, how to log in for a `decryption` that names this service account, or none.
    fn vault_login(&self, account: &str) -> Result<Option<VaultLogin>> {
        let (context, flags) = (self.context, &self.context.flags);
        if !account.is_empty() && !flags.has(Gate::ObjectLevelWorkloadIdentity) {
            let message =
                "`spec.decryption.serviceAccountName` needs the feature gate `ObjectLevelWorkloadIdentity`";
            return Err(Reason::FeatureGateDisabled.with_message(message).stalled());
        }
        let Some(servers) = self.vault_config_map() else { return Ok(None) };
        let account =
            [account, &flags.default_decryption_service_account].into_iter().find(|name| !name.is_empty());
        Ok(Some(VaultLogin {
            cluster: context.cluster.clone(),
            servers,
            account: account.map(|name| ObjectId::new("", "ServiceAccount", self.namespace(), name)),
            shutdown: context.shutdown.clone(),
        }))
    }
}

fn add_age(keys: &mut Keys, id: &ObjectId, secret: &Value) -> Result<()> {
    for (name, bytes) in secret.secret_data().filter(|(name, _)| name.ends_with(".agekey")) {
        keys.add_age(name, bytes)
            .map_err(|error| Reason::BuildFailed.with_message(format!("in {id}, {error}")))?;
    }
    Ok(())
}

/// Flux hands these to `gpg`, which also takes public and locked keys. Such a one must not stop the others.
fn add_pgp(keys: &mut Keys, id: &ObjectId, secret: &Value) {
    for (name, bytes) in secret.secret_data().filter(|(name, _)| name.ends_with(".asc")) {
        if let Err(error) = keys.add_pgp(name, bytes) {
            keys.note_unusable(format!("in {id}, {error}"));
        }
    }
}

fn vault_token(secret: &Value) -> Option<String> {
    let (_, bytes) = secret.secret_data().find(|(name, _)| *name == "sops.vault-token")?;
    Some(String::from_utf8_lossy(&bytes).into_owned()).filter(|token| !token.trim().is_empty())
}

/// Fills in from the controller's environment. Its files are read for each run, since a mounted one may change.
///
/// A mistake there is the operator's, so it fails only the Kustomizations that need what it would have given.
fn with_environment(mut keys: Keys, vault: Option<Vault>) -> Keys {
    // As in Flux, any age key from a Secret stands in for all of these.
    if !keys.has_age() {
        let inline = variable("SOPS_AGE_KEY").map(|text| Ok(text.into_bytes()));
        for (name, content) in [("SOPS_AGE_KEY", inline), ("SOPS_AGE_KEY_FILE", file("SOPS_AGE_KEY_FILE"))] {
            let Some(content) = content else { continue };
            if let Err(why) = content.and_then(|it| keys.add_age(name, it).map_err(|error| error.to_string()))
            {
                keys.note_unusable(why);
            }
        }
    }
    match vault.or_else(shared_vault).map(configure) {
        Some(Ok(vault)) => keys.set_vault(vault),
        Some(Err(why)) => keys.note_unusable(why),
        None => {}
    }
    keys
}

/// Flux sends `VAULT_TOKEN` wherever a file says, so any tenant can collect it. Here the operator says where.
fn shared_vault() -> Option<Vault> {
    let address = variable("VAULT_ADDR");
    Some(Vault::with_token(&variable("VAULT_TOKEN")?).only_at(address.as_deref().unwrap_or("none")))
}

/// An allowlist takes the place of the servers that `vault` would otherwise ask.
fn configure(mut vault: Vault) -> Result<Vault, String> {
    if let Some(list) = variable("SOPS_HC_VAULT_ALLOWLIST") {
        vault = vault.only_at(&list);
    }
    if let Some(namespace) = variable("VAULT_NAMESPACE") {
        vault = vault.in_namespace(&namespace);
    }
    match file("VAULT_CACERT") {
        Some(pem) => vault.trusting("VAULT_CACERT", &pem?).map_err(|error| error.to_string()),
        None => Ok(vault),
    }
}

fn variable(name: &str) -> Option<String> {
    env::var(name).ok().filter(|value| !value.is_empty())
}

/// The file that the variable `name` names. No message has the path, since a key may be there by mistake.
fn file(name: &str) -> Option<Result<Vec<u8>, String>> {
    let content = fs::read(variable(name)?);
    Some(content.map_err(|error| format!("the file of `{name}` cannot be read: {}", error.kind())))
}
