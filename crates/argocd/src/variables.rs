//! The build variables, such as `$ARGOCD_APP_NAME`.

use krustomize_kustomization::Word;

use crate::application::Application;

/// Stands for a commit that is not known. The real one would differ on the two sides of every diff.
const UNKNOWN_COMMIT: &str = "0000000000000000000000000000000000000000";

/// The variables of one source.
#[derive(Clone, Copy)]
pub(crate) struct Variables<'a> {
    pub(crate) application: &'a Application<'a>,
    pub(crate) url: &'a str,
    pub(crate) path: &'a str,
    pub(crate) target_revision: &'a str,
    pub(crate) is_chart: bool,
}

impl Variables<'_> {
    pub(crate) fn expand(&self, word: &Word) -> Word {
        let mut word = word.clone();
        word.text = expand(&word, |name| self.get(name).unwrap_or_default()).into();
        word
    }

    fn get(&self, name: &str) -> Option<&str> {
        let revision = self.revision();
        Some(match name.strip_prefix("ARGOCD_APP_")? {
            "NAME" => &self.application.instance,
            "NAMESPACE" => &self.application.namespace,
            "PROJECT_NAME" => &self.application.project,
            "REVISION" => revision,
            "REVISION_SHORT" => revision.get(..7).unwrap_or(revision),
            "REVISION_SHORT_8" => revision.get(..8).unwrap_or(revision),
            "SOURCE_REPO_URL" => self.url,
            "SOURCE_PATH" => self.path,
            "SOURCE_TARGET_REVISION" => self.target_revision,
            _ => return None,
        })
    }

    fn revision(&self) -> &str {
        let target = self.target_revision;
        let is_commit = target.len() == 40 && target.bytes().all(|byte| byte.is_ascii_hexdigit());
        if self.is_chart || is_commit { target } else { UNKNOWN_COMMIT }
    }
}

/// Replaces `$NAME` and `${NAME}`. As in a shell, a digit or one of a few signs is a name by itself.
fn expand<'v>(text: &str, value: impl Fn(&str) -> &'v str) -> String {
    let (mut expanded, mut rest) = (String::new(), text);
    while let Some((before, after)) = rest.split_once('$') {
        expanded.push_str(before);
        let name;
        (name, rest) = if let Some(braced) = after.strip_prefix('{') {
            braced.split_once('}').unwrap_or(("", braced))
        } else if after.starts_with(|c: char| c.is_ascii_digit() || "*#$@!?-".contains(c)) {
            after.split_at(1)
        } else {
            after
                .split_at(after.find(|c: char| !c.is_ascii_alphanumeric() && c != '_').unwrap_or(after.len()))
        };
        let is_literal = name == "$" || rest.len() == after.len();
        expanded.push_str(if is_literal { "$" } else { value(name) });
    }
    expanded + rest
}

#[cfg(test)]
mod tests {
    #[test]
    fn expansion() {
        for (text, expected) in
            [("$A-${A}b $Ab", "x-xb "), ("$$A $ $", "$A $ $"), ("$2y$10$é", "y0$é"), ("a${}b${c", "abc")]
        {
            assert_eq!(super::expand(text, |name| if name == "A" { "x" } else { "" }), expected, "{text}");
        }
    }
}
