//! The `patches` and `images` of a spec into which an outer Kustomization has substituted a [mask].

use krustomize_core::{Code, Diagnostic, Sink};
use krustomize_yaml::{Dialect, Node, Ranges, Source, Sources, Span, Style, Text, read, to_json};

use crate::mask;

/// The `entries` as a build can take them. One that picks its objects by a masked value is left out, with a warning.
pub(crate) fn usable(entries: &[Node], sink: &Sink) -> Vec<Node> {
    let mut usable = Vec::with_capacity(entries.len());
    for entry in entries {
        match with_masks_as_values(entry) {
            Some(entry) => usable.push(entry),
            None => {
                let message = "this entry is left out, since a masked secret says what it is for";
                sink.push(Diagnostic::coded(Code::NotRendered, entry.span, message));
            }
        }
    }
    usable
}

/// Gives nothing if a mask stands where `entry` names its objects.
fn with_masks_as_values(entry: &Node) -> Option<Node> {
    if ["target", "name"].iter().filter_map(|key| entry.get(key)).any(mask::shows_below) {
        return None;
    }
    let mut entry = entry.clone();
    let Some(patch) = entry.text_at(&["patch"]).filter(|patch| mask::shows_in(patch)) else {
        return Some(entry);
    };
    let source = Sources::default().add("", mask::disguise(patch));
    // The build will say what is wrong with it.
    let Ok(stream) = read(&source, Dialect::Lenient) else { return Some(entry) };
    let is_named_by_mask = |document: &Node| {
        ["name", "namespace"].iter().filter_map(|key| document.text_at(&["metadata", key])).any(mask::is_in)
    };
    if entry.get("target").is_none() && stream.documents.iter().any(is_named_by_mask) {
        return None;
    }
    entry.get_mut("patch")?.as_scalar_mut()?.text = with_quotes(&source, &stream.documents).into();
    Some(entry)
}

/// The text of a patch, with quotes around each key and value that starts with a mask and so would read as an alias.
fn with_quotes(source: &Source, documents: &[Node]) -> String {
    let mut texts: Vec<(usize, Text)> = Vec::new();
    for document in documents {
        document.any(&mut |node| {
            let plain = node.as_scalar().filter(|scalar| scalar.style == Style::Plain);
            texts.extend(plain.map(|scalar| (node.span.offset(), scalar.text.clone())));
            texts.extend(node.entries().iter().map(|entry| (entry.span.offset(), entry.key.clone())));
            false
        });
    }
    texts.sort_unstable();
    let (written, ranges) = (source.text(), Ranges::of(source));
    let (mut quoted, mut done) = (String::new(), 0);
    for (at, text) in texts {
        if let Some(range) = ranges.scalar_at(at).filter(|range| range.start >= done)
            && mask::starts(&written[range.clone()])
        {
            quoted += &written[done..range.start];
            quoted += &to_json(&Node::string(mask::reveal(&text), Span::NONE));
            done = range.end;
        }
    }
    mask::reveal(&(quoted + &written[done..]))
}
