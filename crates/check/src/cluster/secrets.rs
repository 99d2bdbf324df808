//! Secrets that someone has forgotten to encrypt.

use std::sync::Arc;

use krustomize_build::Object;
use krustomize_core::{Code, Diagnostic};
use krustomize_yaml::Sources;

use super::is_generated;
use crate::fault::Fault;
use crate::field::{Field, is_deferred};
use crate::scalar::decode_base64;

/// Argo CD keeps a repository's or a cluster's settings in a Secret, and these are not its credentials.
const ARGO_SETTINGS: [&str; 8] =
    ["enableOCI", "insecure", "name", "namespaces", "project", "server", "type", "url"];

/// How the name of a credential ends.
const CREDENTIALS: [&str; 6] = ["password", "passwd", "token", "secret", "apikey", "api_key"];

/// The settings by which SOPS is told to leave some of a Secret's keys alone.
const SELECTORS: [&str; 4] =
    ["unencrypted_regex", "unencrypted_comment_regex", "encrypted_comment_regex", "encrypted_suffix"];

/// Whether `object` is encrypted with SOPS, or is a Flux Kustomization that decrypts with it.
pub fn uses_sops(object: &Object) -> bool {
    let node = object.node();
    node.at(&["sops", "mac"]).is_some()
        || (object.kind() == "Kustomization"
            && node.text_at(&["spec", "decryption", "provider"]) == Some("sops"))
}

/// A warning for each Secret among `objects` that has a value in plain text.
pub fn plain_secrets(objects: &[Object], sources: &Arc<Sources>) -> Vec<Diagnostic> {
    let warning = |object: &Object| {
        let top = Field::top(object.node());
        let is_argos = top.at(&["metadata", "labels", "argocd.argoproj.io/secret-type"]).is_set();
        // An encrypted env file has SOPS's own settings among its lines.
        let is_setting = |key: &str| {
            key.starts_with("sops_")
                || key.ends_with("_unencrypted")
                || (is_argos && ARGO_SETTINGS.contains(&key))
        };
        let maps = [top.get("stringData"), top.get("data")]
            .into_iter()
            .filter(|map| !is_encrypted_in_part(top, *map));
        let mut values = maps.flat_map(|map| map.entries().map(move |value| (value, map.key == "data")));
        let (plain, _) = values.find(|(value, is_base64)| {
            !is_setting(value.key) && !is_generated(value.anchor, sources) && is_plain(*value, *is_base64)
        })?;
        let message = "this Secret is not encrypted, although the repository uses SOPS".to_owned();
        let fault = Fault::saying(Code::PlainSecret, top, message).at(plain.head);
        let help = "encrypt it with `sops`, and change its values if they have been pushed";
        Some(fault.help(Some(help)).into_diagnostic(object.node()).placed(sources))
    };
    let secrets = objects.iter().filter(|object| object.kind() == "Secret" && object.api_version() == "v1");
    secrets.filter(|object| !is_generated(object.node(), sources)).filter_map(warning).collect()
}

/// Whether someone has chosen which keys of `map` are encrypted, and some are.
fn is_encrypted_in_part(secret: Field, map: Field) -> bool {
    let sops = secret.get("sops");
    let by_key = sops.get("encrypted_regex").text().is_some_and(|pattern| !pattern.contains(map.key));
    (by_key || SELECTORS.iter().any(|key| sops.get(key).is_filled()))
        && map.entries().any(|value| value.anchor.text().is_some_and(|text| text.starts_with("ENC[")))
}

fn is_plain(value: Field, is_base64: bool) -> bool {
    let Some(written) = value.node.and_then(|node| node.text()) else { return false };
    let bytes =
        if is_base64 { decode_base64(written).unwrap_or_default() } else { written.as_bytes().to_vec() };
    let text = String::from_utf8_lossy(&bytes);
    if text.trim().is_empty() || text.contains("ENC[") {
        return false;
    }
    // A file with variables is most likely a template for its credentials, unless it spells one out.
    !is_deferred(&text) || text.lines().any(spells_credential)
}

fn spells_credential(line: &str) -> bool {
    line.split_once([':', '=']).is_some_and(|(name, value)| {
        let name = name.trim().trim_matches(['"', '\'']).to_ascii_lowercase();
        CREDENTIALS.iter().any(|end| name.ends_with(end))
            && value.contains(char::is_alphanumeric)
            && !value.contains(['$', '{'])
            && !is_deferred(value)
    })
}
