//! The secret texts that a message may quote: those that have become a key, or been copied to a field.

use std::borrow::Cow;
use std::sync::{OnceLock, PoisonError, RwLock};

use aho_corasick::{AhoCorasick, MatchKind};
use foldhash::HashSet;

use crate::Text;

/// What a message shows in the place of a secret.
pub const MASK: &str = "***";

/// A shorter text could occur in any message, so masking it would give it away. No message quotes a longer one.
const LENGTHS: std::ops::RangeInclusive<usize> = 4..=4096;

#[derive(Default)]
pub(crate) struct SecretWords(RwLock<WordSet>);

#[derive(Default)]
struct WordSet {
    words: HashSet<Text>,
    searcher: OnceLock<Option<AhoCorasick>>,
}

impl SecretWords {
    pub(crate) fn add(&self, word: &Text) {
        let mut known = self.0.write().unwrap_or_else(PoisonError::into_inner);
        if LENGTHS.contains(&word.len()) && known.words.insert(word.clone()) {
            known.searcher.take();
        }
    }

    pub(crate) fn mask<'t>(&self, text: &'t str) -> Cow<'t, str> {
        let known = self.0.read().unwrap_or_else(PoisonError::into_inner);
        if known.words.is_empty() {
            return text.into();
        }
        let build = || {
            let words = known.words.iter().map(|word| word.as_bytes());
            AhoCorasick::builder().match_kind(MatchKind::LeftmostLongest).build(words).ok()
        };
        let Some(searcher) = known.searcher.get_or_init(build) else { return MASK.into() };
        let (mut masked, mut done) = (String::new(), 0);
        for found in searcher.find_iter(text) {
            let (before, after) = (&text[..found.start()], &text[found.end()..]);
            if !before.ends_with(char::is_alphanumeric) && !after.starts_with(char::is_alphanumeric) {
                masked.extend([&before[done..], MASK]);
                done = found.end();
            }
        }
        if done == 0 { text.into() } else { (masked + &text[done..]).into() }
    }
}

/// Written by hand, so that it does not show the words.
impl std::fmt::Debug for SecretWords {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("SecretWords").finish_non_exhaustive()
    }
}
