//! What is sent to the editor.

use std::io::Write;

use lsp_server::{Message, Notification, Request, RequestId, Response};
use lsp_types::{
    ApplyWorkspaceEditParams, ApplyWorkspaceEditRequest, MessageType, ShowDocumentParams,
    ShowDocumentRequest, ShowMessageNotification, ShowMessageParams,
};

pub(crate) struct Client {
    output: Box<dyn Write + Send>,
    pub(crate) abilities: Abilities,
    requests: i32,
    /// The request for an edit, and the place to show once that has been made.
    after_edit: Option<(RequestId, ShowDocumentParams)>,
}

/// What the editor has said that it can do.
#[derive(Clone, Copy, Default)]
pub(crate) struct Abilities {
    pub(crate) refreshes_hints: bool,
    pub(crate) shows_documents: bool,
    pub(crate) shows_disabled_actions: bool,
    pub(crate) creates_files: bool,
    /// It asks for the text of a document that is no file.
    pub(crate) has_live_documents: bool,
}

impl Abilities {
    /// They are read loosely, so that one that has an unknown shape does not hide the others.
    pub(crate) fn of(capabilities: &serde_json::Value) -> Self {
        let is_true = |pointer| capabilities.pointer(pointer).is_some_and(|value| value == true);
        let operations = capabilities
            .pointer("/workspace/workspaceEdit/resourceOperations")
            .and_then(|all| all.as_array());
        Self {
            refreshes_hints: is_true("/workspace/inlayHint/refreshSupport"),
            shows_documents: is_true("/window/showDocument/support"),
            shows_disabled_actions: is_true("/textDocument/codeAction/disabledSupport"),
            creates_files: operations.is_some_and(|all| all.iter().any(|one| one == "create")),
            has_live_documents: capabilities.pointer("/workspace/textDocumentContent").is_some(),
        }
    }
}

impl Client {
    pub(crate) fn new(output: Box<dyn Write + Send>) -> Self {
        Self { output, abilities: Abilities::default(), requests: 0, after_edit: None }
    }

    pub(crate) fn send(&mut self, message: impl Into<Message>) {
        // An editor that has gone has closed the input too, which ends the server.
        let _ = message.into().write(&mut self.output);
    }

    pub(crate) fn notify<N: lsp_types::Notification>(&mut self, params: N::Params) {
        self.send(Notification::new(N::METHOD.as_str().to_owned(), params));
    }

    /// Nothing waits for the answer.
    pub(crate) fn request<R: lsp_types::Request>(&mut self, params: R::Params) {
        self.requests = self.requests.wrapping_add(1);
        self.send(Request::new(self.requests.into(), R::METHOD.as_str().to_owned(), params));
    }

    pub(crate) fn show(&mut self, place: ShowDocumentParams) {
        if self.abilities.shows_documents {
            self.request::<ShowDocumentRequest>(place);
        }
    }

    /// An editor makes an edit in its own time, and cannot show a new file before that.
    pub(crate) fn edit_and_show(&mut self, edit: ApplyWorkspaceEditParams, place: ShowDocumentParams) {
        self.request::<ApplyWorkspaceEditRequest>(edit);
        self.after_edit = Some((self.requests.into(), place));
    }

    pub(crate) fn take_response(&mut self, response: &Response) {
        let is_applied = response.response_result.as_ref().is_ok_and(|result| result["applied"] == true);
        if let Some((_, place)) = self.after_edit.take_if(|(id, _)| *id == response.id).filter(|_| is_applied)
        {
            self.show(place);
        }
    }

    pub(crate) fn warn(&mut self, message: &str) {
        let message = format!("krustomize: {}", crate::markdown::without_links(message));
        self.notify::<ShowMessageNotification>(ShowMessageParams { kind: MessageType::Warning, message });
    }
}
