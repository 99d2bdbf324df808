//! The language server behind `krustomize lsp`.
//!
//! It speaks the protocol, and takes every answer from a [`Session`](krustomize_workspace::editor::Session). One thread
//! reads messages, and cancels the work in hand when an edit comes. Another handles them in order, and renders when
//! there are none.

mod actions;
mod client;
mod convert;
mod diagnostics;
mod folder;
mod inbox;
mod live;
mod markdown;
mod queries;
mod server;
mod state;

use std::io::{self, BufRead, Write};

use krustomize_core::Diagnostic;
use krustomize_workspace::Settings;

/// Gives a diagnostic the help that says how the user turns its [setting](Diagnostic::setting) on.
pub type Advise = fn(Diagnostic) -> Diagnostic;

/// Serves one editor until it leaves, and says whether it has asked for that in the proper way.
///
/// Nothing that the editor or a repository says can add to what `settings` allow.
pub fn serve(
    input: impl BufRead + Send + 'static,
    output: impl Write + Send + 'static,
    settings: Settings,
    advise: Advise,
) -> io::Result<bool> {
    let inbox = inbox::Inbox::start(input, settings.options.budget.clone())?;
    let state = state::State::new(client::Client::new(Box::new(output)), settings, inbox.sender(), advise);
    let serving =
        std::thread::Builder::new().stack_size(STACK_SIZE).spawn(move || server::run(&inbox, state))?;
    Ok(serving.join().unwrap_or(false))
}

/// Room for the deepest tree, below the frames of a build that asks for its own.
const STACK_SIZE: usize = 4 * krustomize_core::STACK_SIZE;
