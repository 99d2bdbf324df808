//! The requests that ask about one place or range of a file, and change nothing.

use krustomize_workspace::FileId;
use krustomize_workspace::editor::{Completion, CompletionKind, Location};
use lsp_types::{
    CompletionItem, CompletionItemKind, Hover, InlayHint, MarkupContent, MarkupKind, Position, Range,
};

use crate::convert::{from_position, from_range, to_edit, to_position, to_range};
use crate::folder::Folder;
use crate::markdown;

pub(crate) fn hover(folder: &Folder, file: FileId, position: Position) -> Option<Hover> {
    let hover = folder.session.hover(file, from_position(position))?;
    let value = markdown::hover(&hover, |location| folder.uri(&location.path));
    Some(Hover {
        contents: MarkupContent { kind: MarkupKind::Markdown, value }.into(),
        range: Some(to_range(&hover.range)),
    })
}

pub(crate) fn hints(folder: &Folder, file: FileId, range: Range) -> Vec<InlayHint> {
    let hints = folder.session.hints(file, from_range(range)).into_iter().map(|hint| {
        let (label, tooltip) = markdown::hint(&hint);
        InlayHint {
            position: to_position(hint.position),
            label: label.into(),
            kind: None,
            text_edits: None,
            tooltip: Some(tooltip.into()),
            padding_left: Some(true),
            padding_right: None,
            data: None,
        }
    });
    hints.collect()
}

pub(crate) fn definitions(folder: &Folder, file: FileId, position: Position) -> Vec<lsp_types::Location> {
    to_locations(folder, &folder.session.definitions(file, from_position(position)))
}

pub(crate) fn references(folder: &Folder, file: FileId, position: Position) -> Vec<lsp_types::Location> {
    to_locations(folder, &folder.session.references(file, from_position(position)))
}

fn to_locations(folder: &Folder, locations: &[Location]) -> Vec<lsp_types::Location> {
    locations.iter().filter_map(|location| folder.location(location)).collect()
}

pub(crate) fn completions(folder: &Folder, file: FileId, position: Position) -> Vec<CompletionItem> {
    let item = |(rank, Completion { label, kind, detail, edit, .. }): (usize, Completion)| CompletionItem {
        label,
        kind: Some(match kind {
            CompletionKind::Field => CompletionItemKind::Field,
            CompletionKind::Value => CompletionItemKind::Value,
            CompletionKind::File => CompletionItemKind::File,
            CompletionKind::Directory => CompletionItemKind::Folder,
        }),
        detail,
        sort_text: Some(format!("{rank:05}")),
        text_edit: Some(to_edit(edit).into()),
        ..CompletionItem::default()
    };
    folder.session.completions(file, from_position(position)).into_iter().enumerate().map(item).collect()
}
