//! The main loop: each message in order, and the work that is due when there is none.

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::time::Duration;

use krustomize_workspace::FileId;
use lsp_server::{ErrorCode, Message, Notification, Request, Response};
use lsp_types::{
    CodeActionParams, DidChangeTextDocumentParams, DidChangeWatchedFilesParams,
    DidChangeWorkspaceFoldersParams, DidCloseTextDocumentParams, DidOpenTextDocumentParams,
    DidSaveTextDocumentParams, ExecuteCommandParams, InlayHintParams, InlayHintRefreshRequest,
    LspNotificationMethod as Told, LspRequestMethod as Asked, Position, TextDocumentContentChangeEvent,
    TextDocumentContentParams, TextDocumentContentRefreshParams, TextDocumentContentRefreshRequest,
    TextDocumentPositionParams, Uri,
};
use serde::de::DeserializeOwned;
use serde_json::{Value, json};

use crate::client::Abilities;
use crate::folder::{Due, Folder, real_path};
use crate::inbox::{Event, Inbox};
use crate::live::{self, Live};
use crate::state::{State, file_path};
use crate::{actions, diagnostics, queries};

/// How long the typing must pause before the whole folder is looked at.
const PAUSE: Duration = Duration::from_millis(300);

type Refusal = (ErrorCode, String);

/// Says whether the editor has asked for a shutdown before it left.
pub(crate) fn run(inbox: &Inbox, mut state: State) -> bool {
    let mut is_shut_down = false;
    loop {
        let due = state.folders.iter().map(|folder| folder.due).max().unwrap_or(Due::Nothing);
        let patience = match due {
            Due::Nothing => Duration::MAX,
            Due::Survey => PAUSE,
            Due::Refresh | Due::Start => Duration::ZERO,
        };
        match inbox.next(patience) {
            Some(Event::End) => return is_shut_down,
            Some(Event::Message(Message::Notification(one))) if one.method == Told::Exit.as_str() => {
                return is_shut_down;
            }
            Some(Event::Message(Message::Request(Request { id, method, params }))) => {
                is_shut_down |= method == Asked::Shutdown.as_str();
                let answer = guarded(&mut state, |state| answer(state, &method, params));
                state.client.send(
                    match answer.unwrap_or_else(|| Err((ErrorCode::InternalError, BUG.to_owned()))) {
                        Ok(result) => Response::new_ok(id, result),
                        Err((code, message)) => Response::new_err(id, code as i32, message),
                    },
                );
            }
            Some(event) => drop(guarded(&mut state, |state| take_note(state, event))),
            None => drop(guarded(&mut state, |state| work(state, due))),
        }
    }
}

const BUG: &str = "this is a bug in krustomize; its log has the details";

/// A bug must not end the server, nor be run into again before the next edit.
fn guarded<T>(state: &mut State, task: impl FnOnce(&mut State) -> T) -> Option<T> {
    let result = catch_unwind(AssertUnwindSafe(|| task(state))).ok();
    if result.is_none() {
        state.folders.iter_mut().for_each(|folder| folder.due = Due::Nothing);
        state.client.warn(&format!("the last task has failed: {BUG}"));
    }
    result
}

/// Does the work of each folder that has this much `due`.
fn work(state: &mut State, due: Due) {
    for at in 0..state.folders.len() {
        if state.folders[at].due == due {
            work_on(state, at);
        }
    }
}

fn work_on(state: &mut State, at: usize) {
    let folder = &mut state.folders[at];
    let (surveys, next) =
        if folder.due == Due::Refresh { (false, Due::Survey) } else { (true, Due::Nothing) };
    if surveys {
        folder.session.survey();
    } else {
        folder.session.refresh();
    }
    if state.is_cancelled() {
        return;
    }
    state.folders[at].due = next;
    if surveys {
        state.folders[at].watch_outside();
    }
    diagnostics::publish(&mut state.folders[at], &mut state.client, state.advise);
    if surveys && state.client.abilities.refreshes_hints {
        state.client.request::<InlayHintRefreshRequest>(());
    }
    // A diff takes a checkout of the commit, which is too much for each keystroke.
    let is_due = |uri: &&Uri| {
        Live::parse(uri).is_some_and(|(id, live)| {
            id == state.folders[at].id && (surveys || matches!(live, Live::Rendered { .. }))
        })
    };
    for uri in Vec::from_iter(state.live.keys().filter(is_due).cloned()) {
        let text =
            live_text(state, &uri).filter(|text| state.live.get(&uri) != Some(text) && !state.is_cancelled());
        if let Some(text) = text {
            state.live.insert(uri.clone(), text);
            state
                .client
                .request::<TextDocumentContentRefreshRequest>(TextDocumentContentRefreshParams { uri });
        }
    }
}

fn live_text(state: &State, uri: &Uri) -> Option<String> {
    let (id, live) = Live::parse(uri)?;
    Some(live.text(state.folders.iter().find(|folder| folder.id == id)?, state.advise))
}

fn take_note(state: &mut State, event: Event) {
    match event {
        Event::Message(Message::Notification(notification)) => {
            if let Err((_, problem)) = notified(state, notification) {
                state.client.warn(&format!("the editor has sent a message that cannot be read: {problem}"));
            }
        }
        Event::Message(Message::Response(response)) => state.client.take_response(&response),
        Event::Garbage(problem) => {
            state.client.warn(&format!("the editor has sent something that is no message: {problem}"))
        }
        Event::Written(path)
            if !path.ends_with("HEAD")
                && !state.folders.iter().any(|one| one.session.is_concerned_with(&path)) => {}
        Event::Written(path) | Event::Moved(path) => state.disk_changed(&path),
        Event::Message(_) | Event::End => {}
    }
}

fn notified(state: &mut State, Notification { method, params }: Notification) -> Result<(), Refusal> {
    let saved = |state: &mut State, uri: &Uri| {
        if let Some(path) = file_path(uri) {
            state.disk_changed(&real_path(&path));
        }
    };
    match Told::from(method.as_str()) {
        Told::TextDocumentDidOpen => {
            let DidOpenTextDocumentParams { text_document: file } = parse(params)?;
            state.set_text(&file.uri, file.version, &file.text);
        }
        Told::TextDocumentDidChange => {
            let DidChangeTextDocumentParams { text_document: file, mut content_changes } = parse(params)?;
            match content_changes.pop() {
                Some(TextDocumentContentChangeEvent::TextDocumentContentChangeWholeDocument(whole)) => {
                    state.set_text(&file.text_document_identifier.uri, file.version, &whole.text);
                }
                Some(_) => {
                    return Err((ErrorCode::InvalidParams, "a change must have the whole text".to_owned()));
                }
                None => {}
            }
        }
        Told::TextDocumentDidClose => {
            state.close(&parse::<DidCloseTextDocumentParams>(params)?.text_document.uri)
        }
        Told::TextDocumentDidSave => {
            saved(state, &parse::<DidSaveTextDocumentParams>(params)?.text_document.uri)
        }
        Told::WorkspaceDidChangeWatchedFiles => {
            parse::<DidChangeWatchedFilesParams>(params)?
                .changes
                .iter()
                .for_each(|change| saved(state, &change.uri));
        }
        Told::WorkspaceDidChangeWorkspaceFolders => {
            let DidChangeWorkspaceFoldersParams { event } = parse(params)?;
            event
                .removed
                .iter()
                .filter_map(|one| file_path(&one.uri))
                .for_each(|path| state.remove_folder(&path));
            event.added.iter().filter_map(|one| file_path(&one.uri)).for_each(|path| state.add_folder(path));
        }
        _ => {}
    }
    Ok(())
}

fn answer(state: &mut State, method: &str, params: Value) -> Result<Value, Refusal> {
    let (abilities, advise) = (state.client.abilities, state.advise);
    match Asked::from(method) {
        Asked::Initialize => Ok(initialize(state, &params)),
        Asked::Shutdown => Ok(Value::Null),
        Asked::TextDocumentHover => at_position(state, params, queries::hover),
        Asked::TextDocumentDefinition => at_position(state, params, queries::definitions),
        Asked::TextDocumentReferences => at_position(state, params, queries::references),
        Asked::TextDocumentCompletion => {
            // The editor filters the answer by what has been typed since, so an older rendering will do.
            let TextDocumentPositionParams { text_document, position } = parse(params)?;
            let Some((at, file)) = state.find(&text_document.uri) else { return Ok(Value::Null) };
            let _ = catch_up(state, at);
            Ok(json!(queries::completions(&state.folders[at], file, position)))
        }
        Asked::TextDocumentInlayHint => {
            let params: InlayHintParams = parse(params)?;
            in_file(state, &params.text_document.uri, |folder, file| {
                queries::hints(folder, file, params.range)
            })
        }
        Asked::TextDocumentCodeAction => {
            let params: CodeActionParams = parse(params)?;
            in_file(state, &params.text_document.uri, |folder, file| {
                actions::list(folder, file, &params, abilities, advise)
            })
        }
        Asked::WorkspaceExecuteCommand => execute(state, parse(params)?).map(|()| Value::Null),
        Asked::WorkspaceTextDocumentContent => {
            let TextDocumentContentParams { uri } = parse(params)?;
            // Its text is kept up to date from its first request on.
            if !state.live.contains_key(&uri) {
                (0..state.folders.len()).try_for_each(|at| catch_up(state, at))?;
                let text = live_text(state, &uri)
                    .ok_or((ErrorCode::InvalidParams, "there is no such document".to_owned()))?;
                state.live.insert(uri.clone(), text);
            }
            Ok(json!({ "text": state.live.get(&uri) }))
        }
        _ => Err((ErrorCode::MethodNotFound, "krustomize does not answer this request".to_owned())),
    }
}

fn initialize(state: &mut State, params: &Value) -> Value {
    state.client.abilities = Abilities::of(&params["capabilities"]);
    let folders = params["workspaceFolders"].as_array().into_iter().flatten().map(|folder| &folder["uri"]);
    for uri in folders.chain([&params["rootUri"]]).filter_map(|uri| Uri::parse(uri.as_str()?).ok()) {
        file_path(&uri).into_iter().for_each(|path| state.add_folder(path));
    }
    json!({
        "serverInfo": { "name": "krustomize", "version": env!("CARGO_PKG_VERSION") },
        "capabilities": {
            "positionEncoding": "utf-16",
            "textDocumentSync": { "openClose": true, "change": lsp_types::TextDocumentSyncKind::Full, "save": true },
            "hoverProvider": true,
            "inlayHintProvider": true,
            "definitionProvider": true,
            "referencesProvider": true,
            "completionProvider": { "triggerCharacters": ["/"] },
            "codeActionProvider": { "codeActionKinds": ["quickfix", "refactor", "source"] },
            "executeCommandProvider": { "commands": [actions::OVERRIDE, actions::SHOW] },
            "workspace": {
                "workspaceFolders": { "supported": true, "changeNotifications": true },
                "textDocumentContent": { "schemes": [live::SCHEME] },
            },
        },
    })
}

fn execute(
    state: &mut State,
    ExecuteCommandParams { command, arguments, .. }: ExecuteCommandParams,
) -> Result<(), Refusal> {
    match command.as_str() {
        actions::OVERRIDE => {
            let (uri, position, overlay): (Uri, Position, String) = parse(json!(arguments))?;
            let (at, file) =
                state.find(&uri).ok_or((ErrorCode::InvalidParams, "the file is in no folder".to_owned()))?;
            catch_up(state, at)?;
            actions::run_override(&state.folders[at], &mut state.client, file, position, &overlay);
        }
        actions::SHOW => {
            let (uri,): (Uri,) = parse(json!(arguments))?;
            Live::parse(&uri).ok_or((ErrorCode::InvalidParams, "there is no such document".to_owned()))?;
            state.client.show(actions::place(uri, None));
        }
        _ => return Err((ErrorCode::InvalidParams, "there is no such command".to_owned())),
    }
    Ok(())
}

fn at_position<T: serde::Serialize>(
    state: &mut State,
    params: Value,
    query: fn(&Folder, FileId, Position) -> T,
) -> Result<Value, Refusal> {
    let TextDocumentPositionParams { text_document, position } = parse(params)?;
    in_file(state, &text_document.uri, |folder, file| query(folder, file, position))
}

fn in_file<T: serde::Serialize>(
    state: &mut State,
    uri: &Uri,
    query: impl FnOnce(&Folder, FileId) -> T,
) -> Result<Value, Refusal> {
    let Some((at, file)) = state.find(uri) else { return Ok(Value::Null) };
    catch_up(state, at)?;
    Ok(json!(query(&state.folders[at], file)))
}

/// Renders what the edits so far have reached, unless a newer one is waiting.
fn catch_up(state: &mut State, at: usize) -> Result<(), Refusal> {
    if state.folders[at].due >= Due::Refresh {
        work_on(state, at);
    }
    if state.folders[at].due >= Due::Refresh {
        return Err((ErrorCode::ContentModified, "the text has changed since".to_owned()));
    }
    Ok(())
}

fn parse<T: DeserializeOwned>(params: Value) -> Result<T, Refusal> {
    serde_json::from_value(params).map_err(|error| (ErrorCode::InvalidParams, error.to_string()))
}
