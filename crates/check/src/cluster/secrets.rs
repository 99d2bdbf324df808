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

/// Whether `object` is encrypted with SOPS, or is a Flux Kustomization that decrypts with it.
pub fn uses_sops(object: &Object) -> bool {
    let node = object.node();
    node.at(&["sops", "mac"]).is_some()
        || (object.kind() == "Kustomization"
            && node.text_at(&["spec", "decryption", "provider"]) == Some("sops"))
}

/// A warning for each Secret among `objects` that has a value in plain text.
pub fn plain_secrets(objects: &[Object], sources: &Arc<Sources>) -> Vec<Diagnostic> {
    let secrets = objects.iter().filter(|object| object.kind() == "Secret" && object.api_version() == "v1");
    let warning = |object: &Object| {
        let top = Field::top(object.node());
        let is_argos = top.at(&["metadata", "labels", "argocd.argoproj.io/secret-type"]).is_set();
        let is_plain = |field: &Field, is_encoded: bool| {
            let decoded = field
                .text()
                .and_then(|text| if is_encoded { decode_base64(text) } else { Some(text.into()) });
            let text = decoded.map(|bytes| String::from_utf8_lossy(&bytes).into_owned()).unwrap_or_default();
            let comes_later =
                is_deferred(&text) || text.contains("ENC[") || is_generated(field.anchor, sources);
            let is_harmless = text.trim().is_empty() || (is_argos && ARGO_SETTINGS.contains(&field.key));
            !comes_later && !is_harmless
        };
        let plain = top.get("stringData").entries().find(|field| is_plain(field, false));
        let plain = plain.or_else(|| top.get("data").entries().find(|field| is_plain(field, true)))?;
        let message = "this Secret is not encrypted, although the repository uses SOPS".to_owned();
        let fault = Fault::saying(Code::PlainSecret, top, message).at(plain.head);
        let help = "encrypt it with `sops`, and change its values if they have been pushed";
        Some(fault.help(Some(help)).into_diagnostic(object.node()).placed(sources))
    };
    secrets
        .filter(|object| !uses_sops(object) && !is_generated(object.node(), sources))
        .filter_map(warning)
        .collect()
}
