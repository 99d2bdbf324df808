//! What may be written at the cursor.
//!
//! A text that is being typed rarely parses. So a mark takes the place of the word at the cursor, first as a value and
//! then as a key, and the way to that mark says what is being written.

mod kustomization;
mod object;
mod offer;

use std::ops::Range;

use super::cursor::Cursor;
use super::file::File;
use super::position::{Edit, Position};
use super::session::Session;
use crate::files::FileId;
pub use offer::CompletionKind;
use offer::{MARK, Offer, Site};

/// Something that may be written.
#[derive(Debug)]
#[non_exhaustive]
pub struct Completion {
    /// What a list of choices shows.
    pub label: String,
    /// What it is.
    pub kind: CompletionKind,
    /// More about it, such as the value that the object has there.
    pub detail: Option<String>,
    /// The edit that writes it.
    pub edit: Edit,
}

impl Session {
    /// What may be written at `position`, the likeliest first.
    pub fn completions(&self, file: FileId, position: Position) -> Vec<Completion> {
        let Some(file) = self.file(file) else { return Vec::new() };
        let offset = file.offset(position);
        let (text, word) = (file.text(), word_at(&file, offset));
        let typed = &text[word.start..offset];
        let has_colon = text[word.end..].trim_start_matches(['"', '\'']).starts_with(':');
        let endings: &[&str] = if has_colon { &[""] } else { &["", ": "] };
        let offers_with = |ending: &&str| {
            let marked = file.with_text([&text[..word.start], MARK, ending, &text[word.end..]].concat());
            let cursor = Cursor::at(&marked, word.start + 1)?;
            let site = Site::new(&marked, &cursor, typed)?;
            Some(self.offers(&site)).filter(|offers| !offers.is_empty())
        };
        let mut offers = endings.iter().find_map(offers_with).unwrap_or_default();
        let mut seen = foldhash::HashSet::default();
        offers.retain(|offer| seen.insert(offer.text.clone()));
        let completion = |Offer { text, kind, detail, kept }: Offer| {
            let ending = if kind == CompletionKind::Field && !has_colon { ": " } else { "" };
            let edit = file.edit(word.start + kept..word.end, &format!("{text}{ending}"));
            Completion { label: text, kind, detail, edit }
        };
        offers.into_iter().map(completion).collect()
    }

    fn offers(&self, site: &Site) -> Vec<Offer> {
        let of_steps = self.offers_in_kustomization(site);
        if !of_steps.is_empty() || (site.file.is_kustomization() && site.cursor.host.is_none()) {
            return of_steps;
        }
        self.offers_in_object(site)
    }
}

/// The bounds of the key or value that is being typed at `offset`.
fn word_at(file: &File, offset: usize) -> Range<usize> {
    let (text, line) = (file.text(), file.source.line_at(offset));
    let ends_word = |c: char| c.is_whitespace() || matches!(c, '"' | '\'' | ',' | '{' | '}');
    let before = &text[line.start..offset];
    let typed = before.rsplit(ends_word).next().unwrap_or_default().trim_start_matches('[');
    let rest = text[offset..line.end].split(ends_word).next().unwrap_or_default();
    // A bracket ends a flow list, unless it closes an `[name=x]` of a path.
    let has_selector = typed.contains('[') || rest.contains('[');
    let rest = if has_selector { rest } else { rest.split(']').next().unwrap_or_default() };
    offset - typed.len()..offset + rest.strip_suffix(':').unwrap_or(rest).len()
}
