//! Whole files. No build has touched them, so they can be checked against their MAC.

use std::borrow::Cow;
use std::collections::HashMap;

use krustomize_yaml::decode;
use sha2::{Digest, Sha256, Sha512};

use crate::Cause;
use crate::cipher::{DataKey, PREFIX, Plain};
use crate::format::Format;
use crate::metadata::{Metadata, Rule};
use crate::tree::{Item, Value};

/// An encrypted file.
pub(crate) struct File {
    format: Format,
    documents: Vec<Vec<Item>>,
    pub(crate) metadata: Metadata,
}

/// A decrypted file.
pub(crate) struct DecryptedFile {
    format: Format,
    documents: Vec<Vec<Item>>,
    /// Whether its values are no longer those that were encrypted together.
    pub(crate) is_edited: bool,
}

impl File {
    /// Reads `content`, unless it is not the work of SOPS.
    pub(crate) fn read(content: &[u8]) -> Result<Option<Self>, Cause> {
        let raw = String::from_utf8_lossy(content);
        let format = Format::detect(&raw);
        // These formats escape nothing. While sops's own lines still end in LF, a CR is part of a value.
        let is_as_written = matches!((format, &raw), (Some(Format::Dotenv | Format::Ini), Cow::Borrowed(_)))
            && !raw.contains(",type:str]\r");
        let text = match decode(content) {
            _ if is_as_written => raw.into_owned(),
            Ok(decoded) => decoded.text,
            Err(_) if format.is_none() => return Ok(None),
            Err((_, readable)) => return Err(Cause::syntax("UTF-8", readable.split('\n').count())),
        };
        let Some(format) = Format::detect(&text) else { return Ok(None) };
        let mut documents = format.parse(&text)?;
        let sections: Vec<Metadata> = documents.iter_mut().filter_map(take_metadata).collect();
        let metadata = sections.into_iter().next();
        Ok(metadata.filter(Metadata::is_genuine).map(|metadata| Self { format, documents, metadata }))
    }

    /// The documents of `text`, by their MAC. A file of objects may have been joined from several that
    /// sops encrypted one by one, and from plain ones.
    pub(crate) fn parts(text: &str) -> HashMap<String, Self> {
        let mut parts = HashMap::new();
        let Some(format) = Format::detect(text) else { return parts };
        for mut document in format.parse(text).unwrap_or_default() {
            let Some(metadata) = take_metadata(&mut document) else { continue };
            let mac = metadata.get("mac").unwrap_or_default().to_owned();
            let part = parts.entry(mac).or_insert(Self { format, documents: Vec::new(), metadata });
            part.documents.push(document);
        }
        parts
    }

    /// Whether this is how sops stores a file of `format`.
    pub(crate) fn is_stored_as(&self, format: Format) -> bool {
        self.format == format || (self.format, format) == (Format::Json, Format::Binary)
    }

    /// Decrypts it. Each value is authenticated, whatever the MAC says of them together.
    pub(crate) fn open(mut self, key: &DataKey) -> Result<DecryptedFile, Cause> {
        self.drop_stray_bom(key);
        let only_encrypted = self.metadata.get("mac_only_encrypted") == Some("true");
        // The two kinds of MAC start differently, so that neither can pass for the other.
        let mac =
            if only_encrypted { Sha512::new_with_prefix(Sha256::digest("sops")) } else { Sha512::new() };
        let mut walk = Walk { key, rule: self.metadata.rule(), path: Vec::new(), mac, only_encrypted };
        for items in &mut self.documents {
            walk.items(items, true)?;
        }

        let found: String = walk.mac.finalize().iter().map(|byte| format!("{byte:02X}")).collect();
        let field = |name| self.metadata.get(name).unwrap_or_default();
        let stored = key.open_with(field("mac").as_bytes(), field("lastmodified"));
        let is_edited = !matches!(stored, Some(Plain::Value(stored)) if stored.bytes() == found.as_bytes());
        Ok(DecryptedFile { format: self.format, documents: self.documents, is_edited })
    }

    /// sops takes an env file's byte order mark for a part of the first name. But an editor may have added it since.
    fn drop_stray_bom(&mut self, key: &DataKey) {
        if let Some(Item::Entry(name, value)) = self.documents.first_mut().and_then(|items| items.first_mut())
            && let Some(bare) = name.strip_prefix('\u{feff}')
            && key.open_with(&value.bytes(), &format!("{bare}:")).is_some()
        {
            *name = bare.to_owned();
        }
    }
}

impl DecryptedFile {
    /// The format that it had before it was encrypted.
    pub(crate) fn own_format(&self) -> Format {
        match (self.format, self.documents.first().map(Vec::as_slice)) {
            (Format::Json, Some([Item::Entry(key, Value::Text(_))])) if key == "data" => Format::Binary,
            (own, _) => own,
        }
    }

    /// The plaintext, as `sops decrypt --output-type` prints it.
    pub(crate) fn print(&self, format: Format) -> Result<Vec<u8>, Cause> {
        format.print(&self.documents)
    }
}

fn take_metadata(items: &mut Vec<Item>) -> Option<Metadata> {
    let at = items.iter().position(|item| item.entry().is_some_and(|(key, _)| key == "sops"))?;
    items.remove(at).entry().map(|(_, section)| Metadata::new(section))
}

/// Decrypts a tree in place, and hashes its values.
struct Walk<'a> {
    key: &'a DataKey,
    rule: Rule,
    path: Vec<String>,
    mac: Sha512,
    only_encrypted: bool,
}

impl Walk<'_> {
    fn items(&mut self, items: &mut [Item], keyed: bool) -> Result<(), Cause> {
        for item in items {
            let comment = match item {
                Item::Entry(key, value) => {
                    let depth = self.path.len();
                    if keyed {
                        self.path.push(key.clone());
                    }
                    let comment = self.value(value)?;
                    self.path.truncate(depth);
                    comment
                }
                Item::Comment(text) | Item::TrailingComment(text) => self.comment(text),
            };
            if let Some(text) = comment {
                *item = Item::Comment(text);
            }
        }
        Ok(())
    }

    /// Returns the comment that `value` turns out to be, if it does.
    fn value(&mut self, value: &mut Value) -> Result<Option<Vec<u8>>, Cause> {
        let sealed = match value {
            Value::Map(items) => return self.items(items, true).map(|()| None),
            Value::List(items) => return self.items(items, false).map(|()| None),
            _ => value.bytes(),
        };
        let is_encrypted = self.rule.covers(&self.path).unwrap_or(sealed.starts_with(PREFIX.as_bytes()));
        if is_encrypted && !sealed.is_empty() {
            match self.key.open(&sealed, &self.path)? {
                Plain::Value(plain) => *value = plain,
                Plain::Comment(text) => return Ok(Some(text)),
            }
        }
        if is_encrypted || !self.only_encrypted {
            self.mac.update(value.bytes());
        }
        Ok(None)
    }

    /// A comment can end up beside other keys than it was encrypted under. Like sops, leave it as it is then.
    fn comment(&mut self, sealed: &[u8]) -> Option<Vec<u8>> {
        match self.key.open(sealed, &self.path).ok()? {
            Plain::Comment(text) => Some(text),
            Plain::Value(value) => Some(value.bytes()),
        }
    }
}
