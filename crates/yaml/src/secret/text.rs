//! What a text's words say about Secrets, before it is parsed or when it cannot be.

use std::sync::LazyLock;

use memchr::memmem::Finder;

/// Whether `kind` is `Secret`, or a typo for it.
pub(super) fn is_secret_kind(kind: &str) -> bool {
    kind.starts_with(['S', 's'])
        && (5..=7).contains(&kind.len())
        && strsim::osa_distance(&kind.to_ascii_lowercase(), "secret") <= 1
}

/// Whether `text` has `kind: Secret`, such a generator or list, or `stringData`. This check is fast.
pub fn mentions_secret(text: &str) -> bool {
    static FINDERS: LazyLock<[Finder; 2]> = LazyLock::new(|| ["Secret", "stringData"].map(Finder::new));
    let [secret, string_data] = &*FINDERS;
    let is_kind = |at: usize| {
        let rest = &text[at + "Secret".len()..];
        text[..at].trim_end_matches([' ', ':', '"', '\'', '\\']).ends_with("kind")
            && !rest
                .trim_start_matches("Generator")
                .trim_start_matches("List")
                .starts_with(char::is_alphanumeric)
    };
    secret.find_iter(text.as_bytes()).any(is_kind) || string_data.find(text.as_bytes()).is_some()
}

/// Whether a text that does not parse may hold a Secret's value. When in doubt, it may.
pub(super) fn may_hold_secret(text: &str) -> bool {
    let words: Vec<&str> =
        text.split(|c: char| !c.is_alphanumeric()).filter(|word| !word.is_empty()).collect();
    let has = |wanted: &str| words.iter().any(|word| word.eq_ignore_ascii_case(wanted));
    let kinds = || words.windows(2).filter(|pair| pair[0].eq_ignore_ascii_case("kind")).map(|pair| pair[1]);
    let is_assignment = |line: &str| {
        line.split_once('=').is_some_and(|(key, _)| !key.contains(':') && !key.starts_with([' ', '-', '#']))
    };
    kinds().any(|kind| is_secret_kind(kind) || kind == "SecretList")
        || ["stringData", "valuesInline", "sourceValue"].into_iter().any(has)
        || (has("secretGenerator") && (has("literals") || text.contains('=')))
        || (has("literals") && !has("configMapGenerator"))
        || words.windows(2).any(|pair| pair == ["path", "data"] || pair == ["PRIVATE", "KEY"])
        // Data that has lost its `kind`, and an env file that was listed as YAML.
        || (has("data") && kinds().all(|kind| kind != "ConfigMap") && text.lines().any(starts_data))
        || text.lines().any(is_assignment)
}

fn starts_data(line: &str) -> bool {
    line.trim_start_matches(['{', '"', '\t']).starts_with("data") || line.starts_with("  \"data\"")
}
