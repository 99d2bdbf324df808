//! What one render decrypts, and what it learns on the way.

use std::collections::{BTreeSet, HashMap};
use std::sync::Arc;

use base64::Engine as _;
use base64::prelude::BASE64_STANDARD;
use krustomize_build::{Engine, Purpose};
use krustomize_core::secret::decode;
use krustomize_yaml::{Entry, Map, Node, Sources, Span};

use crate::cipher::DataKey;
use crate::file::{DecryptedFile, File};
use crate::format::Format;
use crate::keyring::Keyring;
use crate::metadata::Metadata;
use crate::{Cause, Error, Keys, object};

pub(crate) struct Decryption {
    keyring: Keyring,
    sources: Arc<Sources>,
    /// The parts of each file of objects whose MAC has yet to be checked, by the file's name and that MAC.
    unchecked: HashMap<String, HashMap<String, File>>,
    /// The files whose MAC does not match, as a message calls them.
    pub(crate) edited: BTreeSet<String>,
}

impl Decryption {
    pub(crate) fn new(keys: &Keys, engine: &Engine) -> Self {
        Self {
            keyring: Keyring::new(keys, engine.options().budget.clone()),
            sources: Arc::clone(engine.sources()),
            unchecked: HashMap::new(),
            edited: BTreeSet::new(),
        }
    }

    /// The plaintext of a file that the build reads, or nothing if it is to stay as it is.
    pub(crate) fn file(
        &mut self,
        name: &str,
        purpose: Purpose,
        content: &[u8],
    ) -> Result<Option<Vec<u8>>, Error> {
        let subject = format!("`{name}`");
        let about = |cause: Cause| cause.about(&subject);
        let Some(file) = File::read(content).map_err(about)? else { return Ok(None) };
        let wanted = match purpose {
            Purpose::SecretFile(key) => Some(Format::of_name(key)),
            _ => None,
        };
        // Flux goes by the key here, and finds a file of another format only once it is in the Secret. So the
        // Secret's name has the hash of the ciphertext.
        if wanted.is_some_and(|format| !file.is_stored_as(format)) {
            return Ok(None);
        }
        let opened = self.open(file, &subject).map_err(about)?;
        opened.print(wanted.unwrap_or(opened.own_format())).map(Some).map_err(about)
    }

    /// Decrypts an object that has been built.
    pub(crate) fn object(&mut self, node: &mut Node) -> Result<(), Error> {
        if object::opts_out(node) {
            return Ok(());
        }
        let section = node.get("sops").map(|section| (Metadata::new(&section.into()), section.span));
        match section.filter(|(metadata, _)| metadata.is_genuine()) {
            Some((metadata, span)) => {
                let subject = object::describe(node);
                let key = self.keyring.data_key(&metadata).map_err(|cause| cause.about(&subject))?;
                object::decrypt(node, &key, metadata.rule()).map_err(|cause| cause.about(&subject))?;
                self.check_origin(span, &metadata, &key);
                Ok(())
            }
            None if node.text_at(&["kind"]) == Some("Secret") => self.secret_data(node),
            None => Ok(()),
        }
    }

    fn secret_data(&mut self, secret: &mut Node) -> Result<(), Error> {
        let owner = object::describe(secret);
        let entries = secret.get_mut("data").and_then(Node::as_map_mut).map(Map::entries_mut);
        for Entry { key, value, .. } in entries.unwrap_or_default() {
            let subject = format!("`data.{key}` of {owner}");
            let about = |cause: Cause| cause.about(&subject);
            let content = value.text().and_then(|text| decode(text));
            let Some(file) = File::read(&content.unwrap_or_default()).map_err(about)? else { continue };
            let plain = self.open(file, &subject).and_then(|opened| opened.print(Format::of_name(key)));
            *value = Node::string(BASE64_STANDARD.encode(plain.map_err(about)?), value.span);
            value.mark_secret();
        }
        Ok(())
    }

    fn open(&mut self, file: File, subject: &str) -> Result<DecryptedFile, Cause> {
        let key = self.keyring.data_key(&file.metadata)?;
        let opened = file.open(&key)?;
        if opened.is_edited {
            self.edited.insert(subject.to_owned());
        }
        Ok(opened)
    }

    /// The build has changed an object since it was read, so its MAC is checked against the file at `span`.
    fn check_origin(&mut self, span: Span, metadata: &Metadata, key: &DataKey) {
        let Some(source) = self.sources.get(span) else { return };
        let parts =
            self.unchecked.entry(source.name().to_owned()).or_insert_with(|| File::parts(source.text()));
        let Some(part) = metadata.get("mac").and_then(|mac| parts.remove(mac)) else { return };
        if !part.open(key).is_ok_and(|opened| !opened.is_edited) {
            self.edited.insert(format!("`{}`", source.name()));
        }
    }
}
