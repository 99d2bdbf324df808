//! Between the workspace's places and the protocol's.

use std::ops::Range;

use krustomize_workspace::editor::{Edit, Position};
use lsp_types::TextEdit;

pub(crate) fn from_position(position: lsp_types::Position) -> Position {
    Position { line: position.line, column: position.character }
}

pub(crate) fn from_range(range: lsp_types::Range) -> Range<Position> {
    from_position(range.start)..from_position(range.end)
}

pub(crate) fn to_position(position: Position) -> lsp_types::Position {
    lsp_types::Position { line: position.line, character: position.column }
}

pub(crate) fn to_range(range: &Range<Position>) -> lsp_types::Range {
    lsp_types::Range { start: to_position(range.start), end: to_position(range.end) }
}

pub(crate) fn to_edit(edit: Edit) -> TextEdit {
    TextEdit { range: to_range(&edit.location.range), new_text: edit.text }
}
