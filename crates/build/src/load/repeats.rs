//! Keys that an object repeats. kustomize refuses one only if it reaches the output, and lets the
//! last of a repeated annotation win.

use foldhash::HashMap;
use krustomize_core::{Code, Diagnostic, Result, Sink, Tag};
use krustomize_yaml::{Entry, Node, Span, Stream};

/// What a repeated key comes to.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Repeats {
    /// An error, if it reaches the output.
    Refused,
    /// The last one wins, as in Helm. The user cannot edit what a chart prints.
    LastWins,
}

/// Applies the repeats among each document's annotations, and gives a diagnostic for every repeat.
pub(super) fn resolve(stream: &mut Stream, repeats: Repeats) -> Vec<Diagnostic> {
    let mut warnings = Vec::new();
    for (first, repeat) in std::mem::take(&mut stream.repeats) {
        let document = stream.documents.partition_point(|document| document.span.offset() <= first.offset());
        let annotates = stream
            .documents
            .get_mut(document.wrapping_sub(1))
            .is_some_and(|object| annotate(object, first, &repeat));
        // A key with no value may be a piece of a secret that a comma has cut.
        let key =
            if repeat.value.is_blank() { "this key".to_owned() } else { format!("the key `{}`", repeat.key) };
        let warning = Diagnostic::coded(Code::IgnoredText, repeat.span, format!("{key} is repeated"))
            .related(first, "it is first set here");
        match repeats {
            _ if annotates => warnings.push(warning),
            Repeats::Refused => warnings.push(warning.tagged(Tag::Repeat(first))),
            Repeats::LastWins => {
                let message = format!("{key} is repeated, and the last one wins");
                warnings.push(Diagnostic::coded(Code::WholeInput, repeat.span, message));
                stream.repeats.push((first, repeat));
            }
        }
    }
    stream.let_last_repeats_win();
    warnings
}

/// Adds `repeat` to the object's annotations, if the key at `first` is one of them or their map's.
fn annotate(object: &mut Node, first: Span, repeat: &Entry) -> bool {
    let holds_first = |keys: &[&str]| {
        object
            .at(keys)
            .and_then(Node::as_map)
            .and_then(|map| map.entry(&repeat.key))
            .is_some_and(|entry| entry.span == first)
    };
    let added = match (holds_first(&["metadata", "annotations"]), holds_first(&["metadata"])) {
        (true, _) => vec![Entry::new(repeat.key.clone(), first, repeat.value.clone())],
        (_, true) if repeat.key == "annotations" => repeat.value.entries().to_vec(),
        _ => return false,
    };
    object
        .make_map(&["metadata", "annotations"], first)
        .map(|annotations| annotations.overlay(&added))
        .is_some()
}

/// Fails if one of `objects` still has a key that `sink` says is repeated.
pub(crate) fn refuse_surviving_repeats<'o>(
    sink: &Sink,
    mut objects: impl Iterator<Item = &'o Node>,
) -> Result<()> {
    let diagnostics = sink.find(|diagnostic| matches!(diagnostic.tag(), Tag::Repeat(_)));
    let repeats: HashMap<Span, &Diagnostic> = diagnostics
        .iter()
        .filter_map(|diagnostic| match diagnostic.tag() {
            Tag::Repeat(first) => Some((first, diagnostic)),
            _ => None,
        })
        .collect();
    let mut found = None;
    let mut has_repeat = |node: &Node| {
        found = node.entries().iter().find_map(|entry| repeats.get(&entry.span));
        found.is_some()
    };
    if !repeats.is_empty() {
        objects.any(|object| object.any(&mut has_repeat));
    }
    found.map_or(Ok(()), |&repeat| Err(repeat.clone().into_error().without_code()))
}
