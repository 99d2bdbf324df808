//! The comment `# krustomize: allow CODE`, which silences one place: its own line, or else the next one that is no comment.

use krustomize_core::Diagnostic;
use krustomize_yaml::Source;

/// One code in such a comment.
pub(crate) struct Allowance<'s> {
    /// As it is written, which may be no code at all.
    pub(crate) code: &'s str,
    pub(crate) offset: usize,
}

/// The file and the offset of the allowance that silences `diagnostic`.
pub(crate) fn allowance_for(diagnostic: &Diagnostic) -> Option<(String, usize)> {
    let (code, location) = (diagnostic.code()?, diagnostic.location()?);
    // A file of JSON may be one line with thousands of diagnostics, so their line is not looked at.
    let (source, directives) = (&location.source, location.source.directives());
    let passed = &directives[..directives.partition_point(|&at| source.line_number(at) <= location.line)];
    let reaches = |&&at: &&usize| {
        let between =
            source.text()[source.line_at(at).start..].lines().take(location.line - source.line_number(at));
        between.into_iter().all(|line| line.trim_start().starts_with('#'))
    };
    let mut allowances = passed.iter().rev().take_while(reaches).flat_map(|&at| in_directive(source, at));
    let found = allowances.find(|allowance| allowance.code == code.name())?;
    Some((source.name().to_owned(), found.offset))
}

/// All that `source` has.
pub(crate) fn allowances(source: &Source) -> Vec<Allowance<'_>> {
    source.directives().iter().flat_map(|&at| in_directive(source, at)).collect()
}

/// Codes have commas between them, and a reason may follow the last.
fn in_directive(source: &Source, start: usize) -> Vec<Allowance<'_>> {
    let line = source.text()[start..].lines().next().unwrap_or_default();
    let list =
        line.trim_start().strip_prefix("allow").filter(|list| !list.starts_with(char::is_alphanumeric));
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
