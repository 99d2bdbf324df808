//! The comment `# krustomize: allow CODE`, which silences one place: its own line, or else the next one that is no comment.

use krustomize_core::Diagnostic;
use krustomize_yaml::Source;

const MARK: &str = "krustomize:";

/// One code in such a comment.
pub(crate) struct Allowance<'s> {
    /// As it is written, which may be no code at all.
    pub(crate) code: &'s str,
    pub(crate) offset: usize,
}

/// The file and the offset of the allowance that silences `diagnostic`.
pub(crate) fn allowance_for(diagnostic: &Diagnostic) -> Option<(String, usize)> {
    let (code, location) = (diagnostic.code()?, diagnostic.location()?);
    let (source, own) = (&location.source, location.source.line_at(location.offset));
    let above =
        std::iter::successors(Some(own.clone()), |line| Some(source.line_at(line.start.checked_sub(1)?)))
            .skip(1);
    let comments = above.take_while(|line| source.text()[line.clone()].trim_start().starts_with('#'));
    let mut allowances = std::iter::once(own)
        .chain(comments)
        .flat_map(|line| in_line(&source.text()[line.clone()], line.start));
    let found = allowances.find(|allowance| allowance.code == code.name())?;
    Some((source.name().to_owned(), found.offset))
}

/// All that `source` has.
pub(crate) fn allowances(source: &Source) -> Vec<Allowance<'_>> {
    let text = source.text();
    let mut lines: Vec<_> =
        memchr::memmem::find_iter(text.as_bytes(), MARK).map(|at| source.line_at(at)).collect();
    lines.dedup();
    lines.into_iter().flat_map(|line| in_line(&text[line.clone()], line.start)).collect()
}

/// Codes have commas between them, and a reason may follow the last. `line` starts at the offset `start`.
fn in_line(line: &str, start: usize) -> Vec<Allowance<'_>> {
    let list = line.match_indices('#').find_map(|(at, _)| {
        let is_comment = line[..at].chars().next_back().is_none_or(char::is_whitespace);
        let list = line[at + 1..].trim_start().strip_prefix(MARK)?.trim_start().strip_prefix("allow")?;
        (is_comment && !list.starts_with(char::is_alphanumeric)).then_some(list)
    });
    let (mut allowances, mut rest) = (Vec::new(), list);
    while let Some(text) = rest.map(str::trim_start) {
        let (code, after) = text.split_at(
            text.find(|c: char| !c.is_alphanumeric() && c != '-' && c != '_').unwrap_or(text.len()),
        );
        allowances.push(Allowance { code, offset: start + line.len() - text.len() });
        rest = after.trim_start().strip_prefix(',');
    }
    allowances
}
