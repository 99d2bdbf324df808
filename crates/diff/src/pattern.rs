//! Patterns over the paths of fields, as reports print them.

/// Such as `Deployment:spec.template.metadata.annotations.checksum/*`.
pub(crate) struct Pattern<'p> {
    kind: Option<&'p str>,
    /// For the field itself, for what is below it by a key, and for what is below it in brackets.
    globs: [String; 3],
}

impl<'p> Pattern<'p> {
    pub(crate) fn new(text: &'p str) -> Self {
        // A key may have a colon too, but then a dot or a bracket comes before it.
        let is_kind =
            |kind: &str| kind.starts_with(char::is_uppercase) && kind.chars().all(char::is_alphanumeric);
        let (kind, path) = match text.split_once(':') {
            Some((kind, path)) if is_kind(kind) => (Some(kind), path.trim_start()),
            _ => (None, text),
        };
        Self { kind, globs: ["", ".*", "[*"].map(|below| format!("{path}{below}")) }
    }

    pub(crate) fn covers(&self, kind: &str, path: &str) -> bool {
        self.kind.is_none_or(|own| own == kind) && self.globs.iter().any(|glob| matches(glob, path))
    }
}

/// Whether `path` is `ancestor` or lies below it.
pub(crate) fn is_within(path: &str, ancestor: &str) -> bool {
    path.strip_prefix(ancestor).is_some_and(|rest| rest.is_empty() || rest.starts_with(['.', '[']))
}

/// Taking the first place of each part leaves the most room for the rest, so nothing is tried twice.
fn matches(glob: &str, text: &str) -> bool {
    let Some((first, rest)) = glob.split_once('*') else { return glob == text };
    let (middle, last) = rest.rsplit_once('*').unwrap_or(("", rest));
    let Some(text) = text.strip_prefix(first).and_then(|text| text.strip_suffix(last)) else { return false };
    middle.split('*').try_fold(text, |text, part| Some(text.split_once(part)?.1)).is_some()
}
