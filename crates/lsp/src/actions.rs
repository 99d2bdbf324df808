//! Code actions, and the commands that they run.

use std::borrow::Cow;

use krustomize_core::text::printable;
use krustomize_workspace::FileId;
use krustomize_workspace::editor::{Edit, Fix, Override, Reader};
use lsp_types::{
    ApplyWorkspaceEditParams, CodeAction, CodeActionDisabled, CodeActionKind, CodeActionParams, Command,
    CreateFile, DocumentChange, OptionalVersionedTextDocumentIdentifier, Position, Range, ShowDocumentParams,
    TextDocumentEdit, TextDocumentIdentifier, TextEdit, Uri, WorkspaceEdit,
};
use serde_json::json;

use crate::Advise;
use crate::client::{Abilities, Client};
use crate::convert::{from_position, from_range, to_edit, to_range};
use crate::diagnostics::{explained, to_diagnostic};
use crate::folder::Folder;
use crate::live::Live;

/// Takes a file's URI, a position and an overlay.
pub(crate) const OVERRIDE: &str = "krustomize.override";
/// Takes the URI of a live document.
pub(crate) const SHOW: &str = "krustomize.show";

/// An editor can bind a key to each of these kinds.
const OUTPUT: CodeActionKind = CodeActionKind::Custom(Cow::Borrowed("source.output"));
const CHANGES: CodeActionKind = CodeActionKind::Custom(Cow::Borrowed("source.changes"));

pub(crate) fn list(
    folder: &Folder,
    file: FileId,
    params: &CodeActionParams,
    abilities: Abilities,
    advise: Advise,
) -> Vec<CodeAction> {
    let is_wanted = |kind: CodeActionKind| {
        let kind = String::from(kind);
        let covers = |wanted: &CodeActionKind| {
            format!("{kind}.").starts_with(&format!("{}.", String::from(wanted.clone())))
        };
        params.context.only.as_ref().is_none_or(|only| only.iter().any(covers))
    };
    let mut actions = Vec::new();
    if is_wanted(CodeActionKind::QuickFix) {
        let fixes = folder.session.fixes(file, from_range(params.range)).into_iter();
        let fixes = fixes.filter(|fix| fix.edit.is_ok() || abilities.shows_disabled_actions);
        actions.extend(fixes.map(|fix| quick_fix(folder, fix, advise)));
    }
    if is_wanted(CodeActionKind::Refactor) && abilities.creates_files {
        for overlay in folder.session.overlays(file, from_position(params.range.start)) {
            let arguments = vec![json!(params.text_document.uri), json!(params.range.start), json!(overlay)];
            actions.push(command(
                &format!("Override this in {overlay}"),
                CodeActionKind::Refactor,
                OVERRIDE,
                arguments,
            ));
        }
    }
    if abilities.has_live_documents && abilities.shows_documents {
        let readers = folder.session.readers_of(file);
        let mut roots: Vec<&String> = readers.iter().map(|reader| &reader.root).collect();
        roots.dedup();
        let mut offer = |kind: CodeActionKind, title: String, document: Live| {
            if is_wanted(kind.clone()) {
                actions.push(command(&title, kind, SHOW, vec![json!(document.uri(folder))]));
            }
        };
        for Reader { target, .. } in &readers {
            offer(OUTPUT, format!("Show the output of {target}"), Live::Rendered { target: target.clone() });
        }
        for root in roots {
            offer(CHANGES, format!("Show the changes to {root}"), Live::Changes { root: root.clone() });
        }
    }
    actions
}

fn quick_fix(folder: &Folder, Fix { title, edit, finding, .. }: Fix, advise: Advise) -> CodeAction {
    CodeAction {
        title: printable(&title).into_owned(),
        kind: Some(CodeActionKind::QuickFix),
        diagnostics: Some(vec![to_diagnostic(folder, &finding, advise)]),
        is_preferred: Some(edit.is_ok()),
        disabled: edit.as_ref().err().map(|error| CodeActionDisabled { reason: explained(error) }),
        edit: edit.ok().and_then(|edit| change(folder, edit)).map(|change| workspace_edit(vec![change])),
        ..CodeAction::default()
    }
}

fn command(title: &str, kind: CodeActionKind, name: &str, arguments: Vec<serde_json::Value>) -> CodeAction {
    let title = printable(title).into_owned();
    let command =
        Command { title: title.clone(), tooltip: None, command: name.to_owned(), arguments: Some(arguments) };
    CodeAction { title, kind: Some(kind), command: Some(command), ..CodeAction::default() }
}

/// Has the editor write the patch and list it, and then select its value.
pub(crate) fn run_override(
    folder: &Folder,
    client: &mut Client,
    file: FileId,
    position: Position,
    overlay: &str,
) {
    let Override { path, text, value, listing, .. } =
        match folder.session.override_in(file, from_position(position), overlay) {
            Ok(done) => done,
            Err(error) => return client.warn(&explained(&error)),
        };
    let Some((uri, listing)) = folder.uri(&path).zip(change(folder, listing)) else { return };
    let create = CreateFile { uri: uri.clone(), options: None, annotation_id: None };
    let write = text_change(uri.clone(), None, TextEdit { range: Range::default(), new_text: text });
    let edit = workspace_edit(vec![create.into(), write, listing]);
    let label = Some(format!("Override in {}", printable(overlay)));
    client.edit_and_show(
        ApplyWorkspaceEditParams { label, edit, metadata: None },
        place(uri, Some(to_range(&value))),
    );
}

pub(crate) fn place(uri: Uri, selection: Option<Range>) -> ShowDocumentParams {
    ShowDocumentParams { uri, external: None, take_focus: Some(true), selection }
}

fn change(folder: &Folder, edit: Edit) -> Option<DocumentChange> {
    let uri = folder.uri(&edit.location.path)?;
    Some(text_change(uri.clone(), folder.version(&uri), to_edit(edit)))
}

fn text_change(uri: Uri, version: Option<i32>, edit: TextEdit) -> DocumentChange {
    let text_document = OptionalVersionedTextDocumentIdentifier {
        version,
        text_document_identifier: TextDocumentIdentifier { uri },
    };
    TextDocumentEdit { text_document, edits: vec![edit.into()] }.into()
}

fn workspace_edit(changes: Vec<DocumentChange>) -> WorkspaceEdit {
    WorkspaceEdit { document_changes: Some(changes), ..WorkspaceEdit::default() }
}
