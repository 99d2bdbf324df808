//! Whole files, which are as sops wrote them, and so can be checked against their MAC.

use std::borrow::Cow;

use krustomize_yaml::decode;
use sha2::{Digest, Sha256, Sha512};

use crate::cipher::{DataKey, PREFIX, Plain};
use crate::format::Format;
use crate::metadata::{Metadata, Rule};
use crate::tree::{Item, Value};
use crate::{Cause, Fault, Keys};

/// An encrypted file.
pub(crate) struct File {
    format: Format,
    documents: Vec<Vec<Item>>,
    metadata: Metadata,
}

impl File {
    /// Reads `content`, unless it is not the work of SOPS.
    pub(crate) fn read(content: &[u8]) -> Result<Option<Self>, Fault> {
        let raw = String::from_utf8_lossy(content);
        let format = Format::detect(&raw);
        // These formats escape nothing. While sops's own lines still end in LF, a CR is part of a value.
        let is_as_written = matches!((format, &raw), (Some(Format::Dotenv | Format::Ini), Cow::Borrowed(_)))
            && !raw.contains(",type:str]\r");
        let text = match decode(content) {
            _ if is_as_written => raw.into_owned(),
            Ok(decoded) => decoded.text,
            Err(_) if format.is_none() => return Ok(None),
            Err((_, readable)) => return Err(Fault::syntax("UTF-8", readable.split('\n').count())),
        };
        let Some(format) = Format::detect(&text) else { return Ok(None) };
        let mut documents = format.parse(&text)?;
        let sections: Vec<Item> = documents.iter_mut().filter_map(take_section).collect();
        let metadata = sections.iter().find_map(Item::entry).map(|(_, section)| Metadata::new(section));
        Ok(metadata.filter(Metadata::is_genuine).map(|metadata| Self { format, documents, metadata }))
    }

    /// Whether it is in the format that sops would expect of a file called `name`.
    pub(crate) fn suits(&self, name: &str) -> bool {
        Format::of_name(name).unwrap_or(Format::Json) == self.format
    }

    /// The plaintext, as `sops decrypt` prints it for a file called `name`.
    pub(crate) fn decrypt(
        mut self,
        name: &str,
        keys: &Keys,
        plaintexts: &mut Vec<String>,
    ) -> Result<Vec<u8>, Fault> {
        let key = self.metadata.data_key(keys)?;
        self.drop_stray_bom(&key);
        let only_encrypted = self.metadata.get("mac_only_encrypted") == Some("true");
        // The two kinds of MAC start differently, so that neither can pass for the other.
        let mac =
            if only_encrypted { Sha512::new_with_prefix(Sha256::digest("sops")) } else { Sha512::new() };
        let mut walk =
            Walk { key: &key, rule: self.metadata.rule(), path: Vec::new(), mac, only_encrypted, plaintexts };
        self.documents.iter_mut().try_for_each(|items| walk.items(items, true))?;

        let found: String = walk.mac.finalize().iter().map(|byte| format!("{byte:02X}")).collect();
        let field = |name| self.metadata.get(name).unwrap_or_default();
        match key.open_with(field("mac").as_bytes(), field("lastmodified")) {
            Some(Plain::Value(stored)) if stored.bytes() == found.as_bytes() => self.print(name),
            _ => Err(Fault::Failed(Cause::Mac)),
        }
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

    fn print(&self, name: &str) -> Result<Vec<u8>, Fault> {
        let first = self.documents.first().map_or(&[][..], Vec::as_slice);
        match (self.format, Format::of_name(name), first) {
            // This is how a file of any other format is stored.
            (Format::Json, None, [Item::Entry(key, Value::Text(data))]) if key == "data" => Ok(data.clone()),
            (Format::Json | Format::Yaml, Some(wanted @ (Format::Json | Format::Yaml)), _) => {
                wanted.print(&self.documents)
            }
            (own, ..) => own.print(&self.documents),
        }
    }
}

fn take_section(items: &mut Vec<Item>) -> Option<Item> {
    let at = items.iter().position(|item| item.entry().is_some_and(|(key, _)| key == "sops"))?;
    Some(items.remove(at))
}

/// Decrypts a tree in place, and hashes its values.
struct Walk<'a> {
    key: &'a DataKey,
    rule: Rule,
    path: Vec<String>,
    mac: Sha512,
    only_encrypted: bool,
    plaintexts: &'a mut Vec<String>,
}

impl Walk<'_> {
    fn items(&mut self, items: &mut [Item], keyed: bool) -> Result<(), Fault> {
        for item in items {
            let comment = match item {
                Item::Entry(key, value) => {
                    let depth = self.path.len();
                    self.path.extend(keyed.then(|| key.clone()));
                    let comment = self.value(value)?;
                    self.path.truncate(depth);
                    comment
                }
                Item::Comment(text) | Item::Remark(text) => self.comment(text),
            };
            comment.into_iter().for_each(|text| *item = Item::Comment(text));
        }
        Ok(())
    }

    /// Returns the comment that `value` turns out to be, if it does.
    fn value(&mut self, value: &mut Value) -> Result<Option<Vec<u8>>, Fault> {
        let sealed = match value {
            Value::Map(items) => return self.items(items, true).map(|()| None),
            Value::List(items) => return self.items(items, false).map(|()| None),
            _ => value.bytes(),
        };
        let is_encrypted = self.rule.covers(&self.path).unwrap_or(sealed.starts_with(PREFIX.as_bytes()));
        if is_encrypted && !sealed.is_empty() {
            match self.key.open(&sealed, &self.path, self.plaintexts)? {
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
        match self.key.open(sealed, &self.path, self.plaintexts).ok()? {
            Plain::Comment(text) => Some(text),
            Plain::Value(value) => Some(value.bytes()),
        }
    }
}
