//! The files that stand in for what `substituteFrom` would find in the cluster.

use std::path::PathBuf;
use std::sync::Arc;

use krustomize_build::{Engine, shell_habit};
use krustomize_core::{Code, Diagnostic, Result, Sink};
use krustomize_yaml::{Dialect, Entry, Node, Source, Span, Text, read};

use super::catalog::Catalog;
use crate::variables::is_name;

#[derive(Default)]
pub(crate) struct VariableFiles {
    /// ConfigMaps and Secrets, which hide those of the tree.
    pub(crate) objects: Catalog,
    /// Bare variables, which answer for any reference.
    pub(super) pairs: Vec<Entry>,
    texts: Vec<Arc<Source>>,
    /// The values of the bare variables and of the ConfigMaps. Those of a Secret carry a mark.
    values: Vec<Text>,
}

impl VariableFiles {
    /// Each file holds objects, a YAML map of variables, or `NAME=value` lines. A later file wins.
    pub(super) fn read(engine: &Engine, paths: &[PathBuf], sink: &Sink) -> Result<Self> {
        let mut files = Self::default();
        let mut objects = Vec::new();
        for path in paths {
            let source = engine.read_text(path)?;
            source.conceal();
            files.add(engine, &source, &mut objects, sink)?;
            files.texts.push(source);
        }
        let maps = objects.iter().filter(|object| object.text_at(&["kind"]) == Some("ConfigMap"));
        let entries = maps.filter_map(|map| map.get("data")).flat_map(Node::entries).chain(&files.pairs);
        // Substitution drops line breaks.
        let values = entries.filter_map(|entry| Some(entry.value.text()?.replace('\n', "").into()));
        files.values = values.filter(|value: &Text| !value.is_empty()).collect();
        for object in objects.iter().rev() {
            files.objects.add(object);
        }
        Ok(files)
    }

    /// Whether `span` lies in one of the files.
    pub(crate) fn holds(&self, span: Span) -> bool {
        self.texts.iter().any(|text| text.holds(span))
    }

    /// Their values that occur in `text`, and so may have been substituted there.
    pub(crate) fn values_in<'a>(&'a self, text: &'a str) -> impl Iterator<Item = &'a str> {
        self.values.iter().map(Text::as_str).filter(move |value| text.contains(value))
    }

    fn add(&mut self, engine: &Engine, source: &Source, objects: &mut Vec<Node>, sink: &Sink) -> Result<()> {
        if lines(source).next().is_some_and(|(_, line)| assignment(without_export(line)).is_some()) {
            return self.add_assignments(source, sink);
        }
        let documents = read(source, Dialect::Resource)?.documents;
        if documents.iter().any(|document| document.get("kind").and(document.get("apiVersion")).is_some()) {
            objects.extend(engine.read_objects(source)?);
            return Ok(());
        }
        for document in &documents {
            let nested = document.children().find(|value| value.as_scalar().is_none());
            if let Some(other) = if document.as_map().is_some() { nested } else { Some(document) } {
                let message = "expected ConfigMaps and Secrets, a map of variables, or `NAME=value` lines";
                return Err(Diagnostic::error(other.span, message));
            }
            self.pairs.extend(document.entries().iter().cloned());
        }
        Ok(())
    }

    fn add_assignments(&mut self, source: &Source, sink: &Sink) -> Result<()> {
        for (offset, line) in lines(source) {
            let span = source.span(offset);
            if without_export(line) != line {
                let error =
                    Diagnostic::coded(Code::EnvLiteral, span, "`export` cannot be part of a variable's name");
                return Err(error.with_help("write `NAME=value` and nothing else").into_error());
            }
            let (name, value) =
                assignment(line).ok_or_else(|| Diagnostic::error(span, "expected `NAME=value`"))?;
            if let Some(habit) = shell_habit(name, value) {
                sink.push(Diagnostic::coded(Code::EnvLiteral, span, habit));
            }
            self.pairs.push(Entry::new(
                name,
                span,
                Node::string(value, source.span(offset + name.len() + 1)),
            ));
        }
        Ok(())
    }
}

/// The lines that are neither blank nor comments, with their offsets.
fn lines(source: &Source) -> impl Iterator<Item = (usize, &str)> {
    let all = source.text().split('\n').scan(0, |next, line| {
        *next += line.len() + 1;
        Some((*next - 1 - line.trim_start().len(), line.trim_start()))
    });
    all.filter(|(_, line)| !line.is_empty() && !line.starts_with('#'))
}

fn without_export(line: &str) -> &str {
    line.strip_prefix("export").filter(|rest| rest.starts_with([' ', '\t'])).map_or(line, str::trim_start)
}

fn assignment(line: &str) -> Option<(&str, &str)> {
    line.split_once('=').filter(|(name, _)| is_name(name))
}
