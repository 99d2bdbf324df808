//! kustomize's merge of values loses each field that is a YAML alias. The reader has expanded them
//! all, but what an alias brings was written before the place where it stands.

use krustomize_yaml::{Entry, Node, Source, Span};

/// Removes such fields from `file`, and if `inline_wins` from `inline` too, since that is lost with them.
///
/// It fails with the place of an alias that is to be merged over an inline value, as kustomize does.
pub(crate) fn drop_aliases(
    file: &mut Node,
    mut inline: Option<&mut Node>,
    inline_wins: bool,
    source: &Source,
) -> Result<(), Span> {
    let start = file.span.offset();
    let is_inherited = |entry: &Entry| entry.span.offset() < start;
    let Some(map) = file.as_map_mut() else { return Ok(()) };
    if map.iter().any(is_inherited) && merges_one_alias(source, start, map.flow) {
        map.retain(|entry| !is_inherited(entry));
    }
    // The merge does not see a field that is inherited, so an inline one takes its place whole.
    if let Some(inline) = inline.as_ref().and_then(|inline| inline.as_map()) {
        map.retain(|entry| !is_inherited(entry) || inline.get(&entry.key).is_none());
    }
    let is_alias = |entry: &Entry| {
        !is_inherited(entry) && !entry.value.is_blank() && entry.value.span.offset() < entry.span.offset()
    };
    if let Some(inline) = inline.as_mut().and_then(|inline| inline.as_map_mut()) {
        for entry in map.iter().filter(|entry| is_alias(entry)) {
            if inline.remove(&entry.key).is_some() && !inline_wins {
                return Err(entry.span);
            }
        }
    }
    map.retain(|entry| !is_alias(entry));
    for entry in map.entries_mut() {
        if entry.span.offset() >= start && entry.value.span.offset() >= entry.span.offset() {
            let inline = inline.as_mut().and_then(|inline| inline.get_mut(&entry.key));
            drop_aliases(&mut entry.value, inline, inline_wins, source)?;
        }
    }
    Ok(())
}

/// Whether the map at `start` has `<<: *name`, which is lost, and not `<<: [*name]`, which is not.
fn merges_one_alias(source: &Source, start: usize, flow: bool) -> bool {
    let text = source.text();
    let column = |offset: usize| offset - source.line_at(offset).start;
    let mut keys = text.match_indices("<<").map(|(at, _)| at).filter(|&at| at >= start);
    let own = keys.find(|&at| flow || column(at) == column(start));
    own.is_some_and(|at| text[at..].trim_start_matches(['<', ':', ' ', '\n']).starts_with('*'))
}
