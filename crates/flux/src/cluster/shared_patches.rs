//! A patch that one Kustomization writes into several others has served if it matches in any of them.

use foldhash::{HashMap, HashSet};
use krustomize_core::{Code, Diagnostic};
use krustomize_yaml::{Node, Sources, Span};

use super::{Unit, UnitState};

/// A file and an offset in it. Unlike a span, it is the same however often an inline patch is parsed.
type Position = (String, usize);

/// Drops the `unmatched` warnings of each patch that another Kustomization has too, and may have used.
///
/// `patches` holds the `spec.patches` and `spec.images` of each unit.
pub(super) fn drop_if_matched_elsewhere(units: &mut [Unit], patches: &[Vec<&Node>], sources: &Sources) {
    let position = |span| sources.resolve(span).map(|(file, offset)| (file.name().to_owned(), offset));
    // For each patch, and each unit that has it: the parts of the patch that match nothing there.
    let mut misses: HashMap<Position, Vec<Misses>> = HashMap::default();
    for (unit, patches) in units.iter().zip(patches) {
        let diagnostics = unit.rendered().map_or(&[][..], |rendered| rendered.diagnostics());
        for patch in patches {
            let Some(written_at) = position(patch.span) else { continue };
            let mut own = Misses::default();
            for warning in diagnostics.iter().filter(|one| is_unmatched_in(patch, one, sources)) {
                own.target |=
                    patch.get("target").is_some_and(|target| holds(target, warning.span(), sources));
                own.parts.extend(position(warning.span()));
            }
            misses.entry(written_at).or_default().push(own);
        }
    }
    for (unit, patches) in units.iter_mut().zip(patches) {
        let UnitState::Rendered(rendered) = &mut unit.state else { continue };
        let matches_elsewhere = |warning: &Diagnostic| {
            let patch = patches.iter().find(|patch| is_unmatched_in(patch, warning, sources))?;
            let (all, part) = (misses.get(&position(patch.span)?)?, position(warning.span())?);
            Some(all.iter().any(|other| !other.target && !other.parts.contains(&part)))
        };
        rendered.diagnostics.retain(|warning| matches_elsewhere(warning) != Some(true));
    }
}

/// What one patch fails to match in one Kustomization. If that was not rendered, nothing is known to fail.
#[derive(Default)]
struct Misses {
    /// Then its delete items were never tried.
    target: bool,
    parts: HashSet<Position>,
}

fn is_unmatched_in(patch: &Node, diagnostic: &Diagnostic, sources: &Sources) -> bool {
    diagnostic.code() == Some(Code::Unmatched) && holds(patch, diagnostic.span(), sources)
}

/// Whether `span` is that of a part of `node`, or lies in the text of one.
fn holds(node: &Node, span: Span, sources: &Sources) -> bool {
    let host = sources.get(span).and_then(|source| source.host());
    node.any(&mut |part| part.span == span || Some(part.span) == host)
}
