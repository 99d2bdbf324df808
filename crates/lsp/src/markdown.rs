//! The text of hovers and hints. What comes from a repository stays text: it cannot make a link or an image.

use std::fmt::Write;

use krustomize_core::text::printable;
use krustomize_workspace::editor::{FinalValue, Hint, Hover, Location};
use lsp_types::Uri;

/// How many values a hover gives.
const MOST_VALUES: usize = 30;

/// How many values a hint gives in the line, and how many characters of each.
const MOST_IN_LINE: usize = 2;
const LONGEST_IN_LINE: usize = 20;

pub(crate) fn hover(hover: &Hover, uri_of: impl Fn(&Location) -> Option<Uri>) -> String {
    let mut values: Vec<&FinalValue> = hover.values.iter().take(MOST_VALUES).collect();
    values.sort_by_key(|value| (&value.object.kind, &value.path));
    let mut text = String::new();
    // Writing to a string cannot fail.
    for group in values.chunk_by(|a, b| a.object.kind == b.object.kind && a.path == b.path) {
        let _ = writeln!(text, "{} of {}\n", code(&group[0].path), code(&group[0].object.kind));
        for value in group {
            let has_several = group.iter().filter(|other| other.target == value.target).count() > 1;
            let object = if has_several { format!(", {}", code(&value.object.name)) } else { String::new() };
            let outcome = value
                .value
                .as_ref()
                .map_or("deleted".to_owned(), |value| format!("**{}**, set", code(value)));
            let _ = write!(
                text,
                "- {}{object}: {outcome} by {}",
                code(&value.target),
                code(value.blame.step.name())
            );
            if let Some(place) = &value.blame.place {
                let name = code(&format!("{}:{}", place.path, place.line));
                let _ = match value.location.as_ref().and_then(&uri_of) {
                    Some(uri) => write!(text, " at [{name}]({}#L{})", link_target(&uri), place.line),
                    None => write!(text, " at {name}"),
                };
            }
            text.push_str(if value.is_provisional { " (leaving out what does not build)\n" } else { "\n" });
        }
        text.push('\n');
    }
    if hover.has_more || hover.values.len() > MOST_VALUES {
        text.push_str("There are more. `krustomize explain` gives each.\n");
    }
    text.trim_end().to_owned()
}

/// What stands in the line, and the whole list.
pub(crate) fn hint(hint: &Hint) -> (String, String) {
    let all =
        hint.overrides.iter().map(|(target, value)| (target.as_str(), value.as_deref().unwrap_or("deleted")));
    let mut parts: Vec<String> =
        all.clone().take(MOST_IN_LINE).map(|(target, value)| in_brief(target, value)).collect();
    if hint.overrides.len() > MOST_IN_LINE {
        parts.push(format!("{} more", hint.overrides.len() - MOST_IN_LINE));
    }
    let whole: Vec<String> =
        all.map(|(target, value)| printable(&format!("{target}: {value}")).into_owned()).collect();
    (format!("→ {}", printable(&parts.join(", "))), whole.join("\n"))
}

/// The last part of the root's name, and the end of the value. That is where images and URLs differ.
fn in_brief(target: &str, value: &str) -> String {
    let root = target.split_once(": ").map_or(target, |(root, _)| root);
    let cut = value.chars().count().saturating_sub(LONGEST_IN_LINE);
    let end: String = value.chars().skip(cut).collect();
    format!("{}: {}{end}", root.rsplit('/').next().unwrap_or(root), if cut > 0 { "…" } else { "" })
}

/// VS Code makes links in a notification, though that is plain text.
pub(crate) fn without_links(message: &str) -> String {
    message.replace("](", "] (")
}

/// `text` as a code span, whatever backticks it has.
fn code(text: &str) -> String {
    let longest_run = text.split(|c| c != '`').map(str::len).max().unwrap_or(0);
    let (fence, padding) = ("`".repeat(longest_run + 1), if longest_run > 0 { " " } else { "" });
    format!("{fence}{padding}{}{padding}{fence}", printable(text))
}

fn link_target(uri: &Uri) -> String {
    uri.as_str().replace('(', "%28").replace(')', "%29")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_value_cannot_leave_its_code_span() {
        assert_eq!(code("web"), "`web`");
        assert_eq!(code("a`` ![](x)\n"), "``` a`` ![](x)\\n ```");
    }
}
