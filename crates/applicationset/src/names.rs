//! Argo CD's two ways to make a name out of any text.

/// `text` as a DNS name.
pub(crate) fn normalize(text: &str) -> String {
    let is_allowed = |c: &char| matches!(c, 'a'..='z' | '0'..='9' | '.');
    let keep = |c: char| c.to_lowercase().next().filter(is_allowed).unwrap_or('-');
    text.chars().map(keep).take(253).collect::<String>().trim_matches(['-', '.']).to_owned()
}

/// `text` as words joined by `-`, of at most `limit` characters.
pub(crate) fn slugify(text: &str, limit: usize, whole_words: bool) -> String {
    // It is all ASCII from here on, so it can be cut anywhere.
    let mut name = normalize(text);
    if !whole_words {
        name.truncate(limit);
    }
    let mut slug = name.split(['-', '.']).filter(|word| !word.is_empty()).collect::<Vec<_>>().join("-");
    if limit > 0 && slug.len() > limit {
        slug.truncate(slug[..=limit].rfind('-').unwrap_or(limit));
    }
    slug
}
