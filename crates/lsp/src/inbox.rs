//! What the server waits for: the editor's messages, and changes on disk.

use std::io::{self, BufRead, Read};
use std::path::PathBuf;
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering::SeqCst};
use std::sync::mpsc::{self, Receiver, RecvTimeoutError, Sender};
use std::time::Duration;

use krustomize_build::Budget;
use lsp_server::Message;
use lsp_types::{DidChangeTextDocumentNotification, Notification as _};

/// No header is longer, so input that has no line break need not be kept whole.
const LONGEST_HEADER: u64 = 1 << 10;

pub(crate) enum Event {
    Message(Message),
    /// Something that is no message, and why.
    Garbage(String),
    /// The existing file at this real path has new content.
    Written(PathBuf),
    /// Something at or below this real path has come, gone or moved.
    Moved(PathBuf),
    /// The editor has gone.
    End,
}

pub(crate) struct Inbox {
    events: Receiver<Event>,
    sender: Sender<Event>,
    budget: Budget,
    /// How many edits have been read and not yet taken.
    edits: Arc<AtomicUsize>,
}

impl Inbox {
    /// Reads `input` on a thread of its own. Each edit cancels `budget`, until the last has been taken.
    pub(crate) fn start(mut input: impl BufRead + Send + 'static, budget: Budget) -> io::Result<Self> {
        let (sender, events) = mpsc::channel();
        let inbox = Self { events, sender: sender.clone(), budget: budget.clone(), edits: Arc::default() };
        let edits = Arc::clone(&inbox.edits);
        std::thread::Builder::new().spawn(move || {
            while let Ok(Some(body)) = read_body(&mut input) {
                let event = serde_json::from_slice(&body)
                    .map_or_else(|error| Event::Garbage(error.to_string()), Event::Message);
                if is_edit(&event) {
                    edits.fetch_add(1, SeqCst);
                    budget.cancel();
                }
                if sender.send(event).is_err() {
                    return;
                }
            }
            let _ = sender.send(Event::End);
            budget.cancel();
        })?;
        Ok(inbox)
    }

    pub(crate) fn sender(&self) -> Sender<Event> {
        self.sender.clone()
    }

    /// The next event, unless none comes within `patience`.
    pub(crate) fn next(&self, patience: Duration) -> Option<Event> {
        let event = match self.events.recv_timeout(patience) {
            Ok(event) => event,
            Err(RecvTimeoutError::Timeout) => return None,
            Err(RecvTimeoutError::Disconnected) => Event::End,
        };
        if is_edit(&event) && self.edits.fetch_sub(1, SeqCst) == 1 {
            self.budget.resume();
        }
        Some(event)
    }
}

fn is_edit(event: &Event) -> bool {
    matches!(event, Event::Message(Message::Notification(one)) if one.method == DidChangeTextDocumentNotification::METHOD.as_str())
}

/// The body of the next message. The library's own reader gives up on a bad header, and believes any length.
fn read_body(input: &mut impl BufRead) -> io::Result<Option<Vec<u8>>> {
    let mut length = None;
    loop {
        let mut line = Vec::new();
        if input.take(LONGEST_HEADER).read_until(b'\n', &mut line)? == 0 {
            return Ok(None);
        }
        let line = String::from_utf8_lossy(&line).to_ascii_lowercase();
        // What is left of a body whose length was wrong may come before the header.
        if let Some((_, value)) = line.rsplit_once("content-length:") {
            length = value.trim().parse().ok();
        } else if let Some(length) = length.filter(|_| line.trim().is_empty()) {
            let mut body = Vec::new();
            input.take(length).read_to_end(&mut body)?;
            return Ok(Some(body));
        }
    }
}
