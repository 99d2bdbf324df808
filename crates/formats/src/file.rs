//! One file: its bytes, and the tree that they are read as.

use std::sync::Arc;

use krustomize_core::{Diagnostic, Result, with_stack};
use krustomize_yaml::{Dialect, Node, Source, Sources, Span, decode, read};

use crate::encoding::encode_like;
use crate::fit::fit;
use crate::format::Format;
use crate::pairing::with_old_spans;
use crate::yaml::Flavour;
use crate::{json, lines, toml, yaml};

/// A file that has been read. Its tree is a map or a list.
pub struct File {
    format: Format,
    bytes: Vec<u8>,
    source: Arc<Source>,
    tree: Node,
    has_documents: bool,
}

impl File {
    /// Reads `bytes`. `register` makes their text a source, in which the spans of the tree and of any error lie.
    pub fn read(format: Format, bytes: Vec<u8>, register: impl FnOnce(&str) -> Arc<Source>) -> Result<Self> {
        let source = match decode(&bytes[..]) {
            Ok(decoded) if format == Format::Json => register(&json::comments_to_yaml(&decoded.text)),
            Ok(decoded) => register(&decoded.text),
            Err((kind, readable)) => {
                let start = register(&readable);
                // The rest, which cannot be read, may say that it is a Secret.
                start.conceal();
                return Err(kind.at(start.span(readable.len())).into());
            }
        };
        let mut documents = with_stack(|| documents_of(format, &source))?;
        let has_documents = documents.len() > 1;
        let tree = match documents.len() {
            0 => Node::map([], Span::NONE),
            1 => documents.remove(0),
            _ => Node::list(documents, source.span(0)),
        };
        if tree.as_scalar().is_some() {
            return Err(Diagnostic::error(
                tree.span,
                format!("read as {format}, this is one value with no keys"),
            )
            .with_help(
                "the key's extension tells the format: `.json`, `.toml`, `.ini`, `.properties` or `.env`",
            ));
        }
        Ok(Self { format, bytes, source, tree, has_documents })
    }

    /// How it is written.
    pub fn format(&self) -> Format {
        self.format
    }

    /// What it says. Every value of an INI, properties or env file is a string.
    pub fn tree(&self) -> &Node {
        &self.tree
    }

    /// Whether it has several documents, which are then the items of its tree.
    pub fn has_documents(&self) -> bool {
        self.has_documents
    }

    /// `value` as it would read once it had been written into the file.
    pub fn fitted(&self, value: &Node) -> Result<Node> {
        fit(value, self.format, &self.source)
    }

    /// The bytes of a file like this one whose tree is `wanted`.
    pub fn rewrite(&self, wanted: &Node) -> Result<Vec<u8>> {
        with_stack(|| {
            let wanted = self.fitted(wanted)?;
            lines::check_shape(&wanted, self.format)?;
            self.rewritten(&wanted).ok_or_else(|| {
                let message = "this change cannot be written without disturbing the rest of the file";
                Diagnostic::unplaced(message).with_help("replace the whole file")
            })
        })
    }

    /// Whether the trees tell all that differs between the two, so that no comment or layout has changed besides.
    pub fn differs_only_in_values(&self, other: &Self) -> bool {
        // What is added may be spelt in any way, so one direction may be exact where the other is not.
        let leads_to =
            |from: &Self, to: &Self| from.rewritten(&to.tree).is_some_and(|bytes| bytes == to.bytes);
        self.has_documents == other.has_documents
            && with_stack(|| leads_to(self, other) || leads_to(other, self))
    }

    fn rewritten(&self, wanted: &Node) -> Option<Vec<u8>> {
        if *wanted == self.tree {
            return Some(self.bytes.clone());
        }
        let wanted = with_old_spans(wanted, Some(&self.tree), &self.source);
        let documents = if self.has_documents { wanted.items() } else { std::slice::from_ref(&wanted) };
        let text = self.source.text();
        let new = match self.format {
            Format::Yaml => yaml::rewrite(text, documents, Flavour::Yaml)?,
            Format::Json => json::comments_from_yaml(&yaml::rewrite(text, documents, Flavour::Json)?),
            Format::Toml => self.confirmed(toml::rewrite(text, &self.tree, &wanted)?, &wanted)?,
            format => self.confirmed(lines::rewrite(text, format, &wanted)?, &wanted)?,
        };
        Some(encode_like(&self.bytes, &new))
    }

    /// `text`, if it reads as `wanted`.
    fn confirmed(&self, text: String, wanted: &Node) -> Option<String> {
        let file =
            Self::read(self.format, text.clone().into(), |text| Sources::default().add("", text)).ok()?;
        (file.tree == *wanted).then_some(text)
    }
}

fn documents_of(format: Format, source: &Source) -> Result<Vec<Node>> {
    Ok(match format {
        Format::Yaml => read(source, Dialect::Resource)?.documents,
        Format::Json => {
            json::check_syntax(source)?;
            read(source, Dialect::Resource)?.documents
        }
        Format::Toml => vec![toml::read(source)?],
        Format::Ini | Format::Properties | Format::Env => vec![lines::read(source, format)?],
    })
}
