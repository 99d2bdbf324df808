//! Transcripts of a shell: each `$ krustomize …` line, and then all that it prints.

use std::path::Path;

use crate::support::{Output, Workspace, repository};

/// Words are split at spaces, except within single quotes.
fn words(line: &str) -> Vec<&str> {
    let parts = line.split('\'').enumerate();
    parts
        .flat_map(|(at, part)| if at % 2 == 1 { vec![part] } else { part.split_whitespace().collect() })
        .collect()
}

/// Runs the commands of `transcript` in `directory`. stderr follows stdout, and a failure ends in `[status]`.
#[track_caller]
pub(crate) fn replay(directory: &Path, transcript: &str) {
    let mut actual = String::new();
    for line in transcript.lines().filter_map(|line| line.strip_prefix("$ krustomize ")) {
        let output = Output::of(Workspace::new("").command().current_dir(directory).args(words(line)));
        let status = if output.status == 0 { String::new() } else { format!("[{}]\n", output.status) };
        actual.extend(["$ krustomize ", line, "\n", &output.stdout, &output.stderr, &status]);
    }
    assert!(!actual.is_empty(), "the transcript has no command");
    assert!(actual.trim() == transcript.trim(), "expected:\n{transcript}\nactual:\n{actual}");
}

/// Replays `transcript` in a new directory that holds the files of `tree`.
#[track_caller]
pub(crate) fn replay_in(tree: &str, transcript: &str) {
    replay(&Workspace::new(tree).path(""), transcript);
}

/// Replays the `console` blocks of a page of the manual in `examples`.
#[track_caller]
pub(crate) fn replay_page(page: &str) {
    let text = std::fs::read_to_string(repository().join(page)).expect("the page can be read");
    let blocks = text.split("```console\n").skip(1).filter_map(|rest| rest.split("```").next());
    replay(&repository().join("examples"), &blocks.collect::<String>());
}
