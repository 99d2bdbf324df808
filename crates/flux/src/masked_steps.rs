//! The `patches` and `images` of a spec into which an outer Kustomization has substituted a [mask].

use krustomize_core::{Code, Diagnostic, Sink};
use krustomize_yaml::{Dialect, Node, Sources, Span, Text, read, to_json};

use crate::mask;

/// The `entries` as a build can take them. One that picks its objects by a masked value is left out, with a warning.
pub(crate) fn usable(entries: &[Node], sink: &Sink) -> Vec<Node> {
    let has_mask = |node: &&Node| node.any(&mut |part| part.text().is_some_and(|text| mask::shows_in(text)));
    let mut usable = Vec::with_capacity(entries.len());
    for entry in entries {
        if ["target", "name"].iter().filter_map(|key| entry.get(key)).any(|picker| has_mask(&picker)) {
            let message = "this entry is left out, since a masked secret says what it is for";
            sink.push(Diagnostic::coded(Code::NotRendered, entry.span, message));
            continue;
        }
        let mut entry = entry.clone();
        if let Some(quoted) = entry.get("patch").filter(has_mask).and_then(|patch| with_quotes(patch.text()?))
            && let Some(patch) = entry.get_mut("patch").and_then(Node::as_scalar_mut)
        {
            patch.text = quoted.into();
        }
        usable.push(entry);
    }
    usable
}

/// `patch` with quotes around each key and value that starts with a mask, and so would read as an alias.
fn with_quotes(patch: &str) -> Option<String> {
    let source = Sources::default().add("", mask::disguise(patch));
    let mut texts: Vec<(usize, Text)> = Vec::new();
    for document in read(&source, Dialect::Lenient).ok()?.documents {
        document.any(&mut |node| {
            texts.extend(node.text().map(|text| (node.span.offset(), text.clone())));
            texts.extend(node.entries().iter().map(|entry| (entry.span.offset(), entry.key.clone())));
            false
        });
    }
    texts.sort_unstable();
    texts.dedup();
    let (written, mut quoted, mut done) = (source.text(), String::new(), 0);
    for (at, text) in texts {
        let is_plain = written.get(at..).is_some_and(|rest| rest.starts_with(text.as_str()));
        let text_as_shown = mask::reveal(&text);
        if is_plain && text_as_shown.starts_with('*') {
            quoted += written.get(done..at)?;
            quoted += &to_json(&Node::string(text_as_shown, Span::NONE));
            done = at + text.len();
        }
    }
    Some(mask::reveal(&(quoted + written.get(done..)?)))
}
