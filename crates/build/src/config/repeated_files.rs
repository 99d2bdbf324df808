//! A short kustomization can name one large file thousands of times.

use foldhash::HashMap;
use krustomize_yaml::{Node, Span};

use super::{Home, Word};
use crate::Result;

/// A file that is named less often is not worth looking at twice.
const MANY: usize = 32;

/// Fails at once if `document` names files so many times that reading them would pass the budget.
pub(super) fn refuse(document: &Node, home: Home) -> Result<()> {
    let mut counts: HashMap<&str, (usize, Span)> = HashMap::default();
    for field in document.entries().iter().filter(|field| !field.key.eq_ignore_ascii_case("resources")) {
        let entries = field.value.items().iter().flat_map(Node::entries);
        let lists = entries.filter(|entry| matches!(entry.key.as_str(), "files" | "envs" | "env" | "path"));
        let paths = lists.flat_map(|entry| std::iter::once(&entry.value).chain(entry.value.items()));
        for path in paths.chain(field.value.items()) {
            let Some(text) = path.text() else { continue };
            counts.entry(text.rsplit('=').next().unwrap_or(text)).or_insert((0, path.span)).0 += 1;
        }
    }
    let mut repeated: Vec<_> = counts.into_iter().filter(|(_, (count, _))| *count >= MANY).collect();
    repeated.sort_by_key(|(_, (_, span))| span.offset());
    let mut total = 0_usize;
    for (path, (count, span)) in repeated {
        let size = home.loader.locate(home.root, &Word::new(path, span)).map_or(0, |file| file.size());
        total = total.saturating_add(size.saturating_mul(count));
        home.meter.afford(total).map_err(|kind| kind.at(span))?;
    }
    Ok(())
}
