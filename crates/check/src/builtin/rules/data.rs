//! ConfigMaps and Secrets.

use krustomize_core::Code;
use krustomize_yaml::{Dialect, Sources, read};

use crate::fault::{Fault, Faults};
use crate::field::Field;
use crate::form::Form;
use crate::scalar::decode_base64;

const MAX_BYTES: usize = 1 << 20;

pub(super) fn config_map<'n>(object: Field<'n>, faults: &mut Faults<'n>) {
    let (plain, encoded) = (object.get("data"), object.get("binaryData"));
    keys_and_size(object, plain, encoded, faults);
    let entries = plain.entries().chain(encoded.entries()).filter(|_| encoded.is_filled());
    faults.unique_by(entries.map(|entry| (entry.key, entry)), |entry| {
        format!("`{}` is in both `data` and `binaryData`", entry.key)
    });
}

pub(super) fn secret<'n>(object: Field<'n>, faults: &mut Faults<'n>) {
    let (plain, encoded) = (object.get("stringData"), object.get("data"));
    keys_and_size(object, plain, encoded, faults);
    let kind = object.get("type");
    let needs: &[&[&str]] = match kind.text().and_then(|kind| kind.strip_prefix("kubernetes.io/")) {
        Some("tls") => &[&["tls.crt"], &["tls.key"]],
        Some("dockerconfigjson") => &[&[".dockerconfigjson"]],
        Some("dockercfg") => &[&[".dockercfg"]],
        Some("basic-auth") => &[&["username", "password"]],
        Some("ssh-auth") => &[&["ssh-privatekey"]],
        Some("service-account-token") => {
            return faults
                .require(object.at(&["metadata", "annotations"]), "kubernetes.io/service-account.name");
        }
        _ => return,
    };
    let is_variable = |map: Field| map.node.is_some_and(|node| node.text().is_some());
    let has = |key: &&str| plain.entries().chain(encoded.entries()).any(|entry| entry.key == *key);
    for keys in
        needs.iter().filter(|keys| !keys.iter().any(has) && !is_variable(plain) && !is_variable(encoded))
    {
        let message = format!("a Secret of this type needs the key `{}`", keys.join("` or `"));
        faults.push(Fault::saying(Code::MissingField, kind, message));
    }
    if let [[key @ (".dockerconfigjson" | ".dockercfg")]] = needs {
        let (field, bytes) = match plain.get(key) {
            field if field.is_set() => (field, field.text_or("").map(Vec::from)),
            _ => (encoded.get(key), encoded.get(key).text_or("").and_then(decode_base64)),
        };
        if field.is_set() && bytes.is_some_and(|bytes| !may_be_json_object(&String::from_utf8_lossy(&bytes)))
        {
            faults.invalid(field, "is not a JSON object");
        }
    }
}

fn may_be_json_object(text: &str) -> bool {
    let is_read = || read(&Sources::default().add("", text), Dialect::Lenient).is_ok();
    text.contains("${") || text.contains("ENC[") || (text.trim_start().starts_with('{') && is_read())
}

fn keys_and_size<'n>(object: Field<'n>, plain: Field<'n>, encoded: Field<'n>, faults: &mut Faults<'n>) {
    for entry in plain.entries().chain(encoded.entries()) {
        faults.key_form(entry, Form::DataKey);
    }
    let text = |entry: Field<'n>| entry.anchor.text().map_or("", |text| text.as_str());
    let decoded_length = |text: &str| text.bytes().filter(|byte| !b"=\r\n".contains(byte)).count() * 3 / 4;
    let bytes =
        plain.entries().map(text).map(str::len).chain(encoded.entries().map(text).map(decoded_length));
    // Encrypted values are longer than what they hold.
    if bytes.sum::<usize>() > MAX_BYTES && !object.get("sops").is_set() {
        let place = if plain.is_filled() { plain } else { encoded };
        faults.push(Fault::new(Code::TooLarge, place, "is larger than 1 MiB"));
    }
}
