//! A file that is a value of a ConfigMap or a Secret.

use krustomize_core::{Diagnostic, Result, secret};
use krustomize_yaml::{Node, Scalar, Sources, Span, Type};

use crate::file::File;
use crate::format::Format;

/// How a field holds its files.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Storage {
    /// As they are.
    Text,
    /// In base64.
    Base64,
}

impl Storage {
    /// The fields that may hold files.
    pub const FIELDS: [&str; 3] = ["data", "binaryData", "stringData"];

    /// How the top-level `field` of `object` holds files, if it does.
    pub fn of(object: &Node, field: &str) -> Option<Self> {
        if !Self::FIELDS.contains(&field)
            || object.text_at(&["apiVersion"]).is_some_and(|api| api.contains('/'))
        {
            return None;
        }
        match (object.text_at(&["kind"])?, field) {
            ("ConfigMap", "data") | ("Secret", "stringData") => Some(Self::Text),
            ("ConfigMap", "binaryData") | ("Secret", "data") => Some(Self::Base64),
            _ => None,
        }
    }
}

/// A [`File`], and the value that holds it.
pub struct Embedded {
    file: File,
    storage: Storage,
    value: Scalar,
    has_place: bool,
}

impl Embedded {
    /// Whether the `text` under `key` is evidently meant as a file, and not as a word that happens to parse.
    pub fn is_evident(key: &str, text: &str) -> bool {
        Format::named(key).is_some() || text.trim_ascii().contains('\n')
    }

    /// Reads the `value` of `key`.
    ///
    /// Its spans lie in the file that a generator has read it from, or else in the text around the value.
    pub fn open(key: &str, value: &Node, storage: Storage, sources: &Sources) -> Result<Self> {
        let scalar = value.as_scalar().ok_or_else(|| Diagnostic::expected("a file's text", value))?;
        let (text, is_secret) = (value.text().map_or("", |text| text), scalar.marks.is_secret());
        let bytes = match storage {
            Storage::Text => text.into(),
            Storage::Base64 => secret::decode(text)
                .ok_or_else(|| Diagnostic::error(value.span, "this value is not valid base64"))?,
        };
        let stood_for = sources.stood_for(value.span);
        let file_name = stood_for.as_deref().filter(|name| !name.is_empty());
        let is_in_place = stood_for.is_none() && storage == Storage::Text;
        let register = |text: &str| {
            let source = match file_name {
                Some(name) => sources.add(name, text),
                None if is_in_place => sources.embed(value.span, text),
                None => sources.add(format!("<{key}>"), text),
            };
            if is_secret {
                source.conceal();
            }
            source
        };
        let format = Format::of(key);
        let file = File::read(format, bytes, register).map_err(|error| {
            let message = format!("this secret file cannot be read as {format}");
            let error = if is_secret { Diagnostic::error(error.span(), message) } else { error };
            if is_in_place { error } else { error.through(value.span) }
        })?;
        Ok(Self { file, storage, value: scalar.clone(), has_place: is_in_place || file_name.is_some() })
    }

    /// The file itself.
    pub fn file(&self) -> &File {
        &self.file
    }

    /// Whether the spans of its tree lead to lines that someone has written.
    pub fn has_place(&self) -> bool {
        self.has_place
    }

    /// `part` of its tree, for use elsewhere. It is as secret as the file.
    pub fn taken_out(&self, mut part: Node) -> Node {
        if self.value.marks.is_secret() {
            part.mark_secret();
        }
        part
    }

    /// `error` without the help and the places that would give a secret file's keys or values away.
    pub fn discreet(&self, error: Diagnostic) -> Diagnostic {
        if self.value.marks.is_secret() { Diagnostic::error(error.span(), error.message()) } else { error }
    }

    /// The value for a file whose tree is `wanted`, which the step at `span` asks for.
    ///
    /// The base64 of an object that `is_generated` is cut into lines, as it would be had the generator read that file.
    pub fn rewrite(&self, wanted: &Node, span: Span, is_generated: bool, sources: &Sources) -> Result<Node> {
        let bytes = self.file.rewrite(wanted).map_err(|error| {
            let place = error.span().or(span);
            error.moved_to(place)
        })?;
        let old = &self.value.text;
        let mut value = self.value.clone();
        value.text = match self.storage {
            Storage::Text => String::from_utf8_lossy(&bytes).into(),
            Storage::Base64 if old.contains('\n') || (is_generated && old.len() < secret::LINE) => {
                secret::encode_in_lines(&bytes).into()
            }
            Storage::Base64 => secret::encode(&bytes).into(),
        };
        value.ty = Type::Str;
        value.marks.set_difference(None);
        value.marks.add_secret(wanted.has_secret());
        // No file has this text, so nothing may look for it at `span`.
        Ok(Node::new(value, sources.stand_in(span, "")))
    }
}
