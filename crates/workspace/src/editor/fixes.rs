//! The edits that put a finding right.

use std::ops::Range;
use std::path::{Path, PathBuf};

use krustomize_build::Budget;
use krustomize_core::{Diagnostic, Result, Suggestion};
use krustomize_edit::{Editor, Migration};
use krustomize_formats::Format;
use krustomize_yaml::{Entry, Node, Sources, Span};

use super::cursor::Cursor;
use super::file::File;
use super::findings::Finding;
use super::position::{Edit, Position};
use super::session::Session;
use crate::check::deprecated_field;
use crate::files::FileId;
use crate::rendering::Rendering;

/// A way to put a finding right.
#[derive(Debug)]
#[non_exhaustive]
pub struct Fix {
    /// What it does, as a command.
    pub title: String,
    /// The edit, or why it cannot be made.
    pub edit: Result<Edit>,
    /// The finding.
    pub finding: Finding,
}

impl Session {
    /// The fixes for the findings on the lines of `range` in `file`.
    pub fn fixes(&self, file: FileId, range: Range<Position>) -> Vec<Fix> {
        let Some(file) = self.file(file) else { return Vec::new() };
        let findings = self.findings().by_file.remove(&file.path).unwrap_or_default().into_iter();
        let fix = |finding: Finding| {
            let offset = file.offset(finding.range.start);
            let (title, edit) = match finding.diagnostic.suggestion() {
                Some(Suggestion::Respell { given, meant }) => (
                    format!("Change `{given}` to `{meant}`"),
                    Ok(file.edit(word_near(&file, offset, given)?, meant)),
                ),
                Some(Suggestion::MoveUnder(key)) => {
                    (format!("Move it under `{key}`"), Ok(moved(&file, offset, key)?))
                }
                None => {
                    let field = deprecated_field(&finding.diagnostic)?;
                    (format!("Replace the deprecated `{field}`"), self.migration(&file, &field))
                }
            };
            Some(Fix { title, edit, finding })
        };
        findings
            .filter(|finding| (range.start.line..=range.end.line).contains(&finding.range.start.line))
            .filter_map(fix)
            .collect()
    }

    fn migration(&self, file: &File, field: &str) -> Result<Edit> {
        let mut editor = Editor::open_in(self.workspace().files().clone(), file.directory())?;
        match Migration::of(field) {
            Some(migration) => editor.migrate_unproven(&[migration])?,
            None => {
                let mut settings = self.workspace().settings().clone();
                settings.options.budget = Budget::default();
                editor.fix(true, &|files| settings.engine(files))?;
            }
        }
        let text = editor.text()?;
        self.render_with(&file.path, [(file.path.clone(), text.clone())])?;
        Ok(file.edit_to(&text))
    }

    /// What the roots that read `file` give with `texts` in the place of some files. It fails unless that is what
    /// they give now.
    pub(super) fn render_with(
        &self,
        file: &Path,
        texts: impl IntoIterator<Item = (PathBuf, String)>,
    ) -> Result<Vec<Rendering>> {
        let texts = texts.into_iter().map(|(path, text)| (path, text.into_bytes().into()));
        let (before, after) =
            (self.scratch_renderer(), self.renderer_over(&self.workspace().files().with_more(texts)));
        let mut renderings = Vec::new();
        for (root, _) in self.readers(file) {
            let (name, refusal) = (root.name(), Diagnostic::unplaced);
            let old = before.plan(root).map_err(|_| refusal(format!("`{name}` has to build first")))?;
            let new = after
                .plan(root)
                .map_err(|error| refusal(format!("it would break `{name}`: {}", error.message())))?;
            if !old.is_kept_by(&new) {
                return Err(refusal(format!("it would change the output of `{name}`")));
            }
            renderings.push(new);
        }
        Ok(renderings)
    }
}

/// Where `word` stands by itself: first at or after `offset`, or else last before it, in the same statement.
fn word_near(file: &File, offset: usize, word: &str) -> Option<Range<usize>> {
    let (text, statement) = (file.text(), Cursor::at(file, offset)?.statement(file));
    let found = text.get(statement.clone())?.match_indices(word).map(|(at, _)| statement.start + at);
    let is_part = |c: char| c.is_alphanumeric() || c == '_' || c == '-';
    let is_whole =
        |&at: &usize| !text[..at].ends_with(is_part) && !text[at + word.len()..].starts_with(is_part);
    let is_code = |&at: &usize| !text[file.source.line_at(at).start..at].trim_start().starts_with('#');
    let start =
        found.filter(is_whole).filter(is_code).min_by_key(|&at| (at < offset, at.abs_diff(offset)))?;
    Some(start..start + word.len())
}

/// The edit that moves the field at `offset` into the map `home` beside it.
fn moved(file: &File, offset: usize, home: &str) -> Option<Edit> {
    let cursor = Cursor::at(file, offset)?;
    let rewritten = |text: &str, register: &dyn Fn(&str) -> _, change: &dyn Fn(&Node) -> Option<Node>| {
        let read = krustomize_formats::File::read(Format::Yaml, text.into(), register).ok()?;
        String::from_utf8(read.rewrite(&change(read.tree())?).ok()?).ok()
    };
    let move_in = |sources: &Sources, tree: &Node| {
        let is_here = |span| sources.resolve(span).is_some_and(|(_, at)| at == offset);
        change_map(tree, &|map| {
            let at = map.entries().iter().position(|entry| is_here(entry.span))?;
            let (Entry { key, value, .. }, mut map) = (map.entries()[at].clone(), map.clone());
            map.as_map_mut()?.remove(&key);
            let inner = map.make_map(&[home], Span::NONE).filter(|inner| inner.get(&key).is_none())?;
            inner.insert(&key, value);
            Some(map)
        })
    };
    let sources = Sources::default();
    let register = |text: &str| sources.add("", text);
    let text = match cursor.host.as_ref().and_then(|host| host.levels.last()) {
        None => rewritten(file.text(), &register, &|tree| move_in(&sources, tree))?,
        Some(patch) => {
            let embed = |text: &str| file.sources.embed(patch.value.span, text);
            let inner = rewritten(patch.value.text()?, &embed, &|tree| move_in(&file.sources, tree))?;
            rewritten(file.text(), &register, &|tree| {
                let mut tree = tree.clone();
                tree.rewrite_scalars(&mut |_, span| {
                    (span.offset() == patch.value_start).then(|| Node::string(inner.as_str(), span))
                });
                Some(tree)
            })?
        }
    };
    Some(file.edit_to(&text))
}

/// `node` with each map replaced for which `change` gives another.
fn change_map(node: &Node, change: &dyn Fn(&Node) -> Option<Node>) -> Option<Node> {
    change(node).or_else(|| node.with_children(|_, child| change_map(child, change)))
}
