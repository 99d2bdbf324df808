//! Makes, reads and frees a text. The numbers in the comments are those of the crate's documentation.

use std::ops::Range;
use std::ptr;
use std::sync::Arc;

use crate::words::{SHORT, Words};

/// A string that does not change, and is cheap to clone and to compare.
#[repr(transparent)]
pub struct Text(Words);

/// A string that is to be compared with many [`Text`]s.
#[derive(Clone, Copy)]
pub struct Needle<'t> {
    words: Words,
    text: &'t str,
}

impl Text {
    /// A text of up to this many bytes needs no allocation.
    pub const INLINE_LIMIT: usize = SHORT;

    /// The empty text.
    #[inline]
    pub const fn new() -> Self {
        Self(Words::EMPTY)
    }

    /// The same as `source[range].into()`, but it may read on past the range, which needs no branch on the length.
    #[inline(always)]
    pub fn cut(source: &str, range: Range<usize>) -> Self {
        let text = &source[range.clone()];
        match source.as_bytes()[range.start..].first_chunk() {
            Some(&bytes) if text.len() <= SHORT => Self(Words::first(text.len(), bytes)),
            _ => text.into(),
        }
    }

    #[inline(never)]
    fn long(text: &str) -> Self {
        let address = Arc::into_raw(Arc::<str>::from(text)).cast::<u8>().expose_provenance();
        Self(Words::long(address, text.len()))
    }

    /// What `Arc::into_raw` gave for a long text.
    #[inline(always)]
    fn shared(&self) -> *const str {
        ptr::slice_from_raw_parts(ptr::with_exposed_provenance::<u8>(self.0.address()), self.len()) as _
    }

    /// Its length in bytes.
    #[inline(always)]
    pub fn len(&self) -> usize {
        self.0.len()
    }

    /// Whether it has no bytes.
    #[inline(always)]
    pub fn is_empty(&self) -> bool {
        self.0.equals(Words::EMPTY) == Some(true)
    }

    /// The string.
    #[inline(always)]
    pub fn as_str(&self) -> &str {
        let inline = ptr::slice_from_raw_parts(ptr::from_ref(self).cast::<u8>(), self.len()) as *const str;
        // SAFETY: A short text is the start of its own bytes (1, 2), and a long one keeps its `Arc` alive (3).
        unsafe { &*if self.0.is_long() { self.shared() } else { inline } }
    }

    /// The bytes of a short text, then zeros, and last its length.
    #[inline(always)]
    pub fn padded(&self) -> Option<[u8; 16]> {
        (!self.0.is_long()).then(|| self.0.to_bytes())
    }

    /// The same as `out.push_str(self)`, but a short text needs no call to copy it.
    #[inline(always)]
    pub fn append_to(&self, out: &mut String) {
        let Some(bytes) = self.padded() else { return out.push_str(self) };
        let end = out.len() + self.len();
        // SAFETY: The bytes up to `end` are then the old string and a whole `str` (2).
        let out = unsafe { out.as_mut_vec() };
        out.extend_from_slice(&bytes);
        out.truncate(end);
    }

    /// Whether this is the text of `needle`.
    #[inline(always)]
    pub fn is(&self, needle: Needle) -> bool {
        self.0.equals(needle.words).unwrap_or_else(|| self.as_str() == needle.text)
    }
}

impl From<&str> for Text {
    #[inline]
    fn from(text: &str) -> Self {
        Words::of(text.as_bytes()).map_or_else(|| Self::long(text), Self)
    }
}

impl Clone for Text {
    #[inline(always)]
    fn clone(&self) -> Self {
        if self.0.is_long() {
            // SAFETY: This text owns a count, so the `Arc` is alive (3).
            unsafe { Arc::increment_strong_count(self.shared()) }
        }
        Self(self.0)
    }
}

impl Drop for Text {
    #[inline(always)]
    fn drop(&mut self) {
        /// Texts are dropped in so many places that this is kept out of them.
        #[inline(never)]
        unsafe fn release(shared: *const str) {
            // SAFETY: The caller gives up its count.
            unsafe { Arc::decrement_strong_count(shared) }
        }
        if self.0.is_long() {
            // SAFETY: This text owns a count, and is not used again (3).
            unsafe { release(self.shared()) }
        }
    }
}

impl PartialEq for Text {
    #[inline(always)]
    fn eq(&self, other: &Self) -> bool {
        self.0.equals(other.0).unwrap_or_else(|| self.as_str() == other.as_str())
    }
}

impl<'t> From<&'t str> for Needle<'t> {
    #[inline(always)]
    fn from(text: &'t str) -> Self {
        // No text lies at the address 0, so a long needle is compared by its bytes.
        Self { words: Words::of(text.as_bytes()).unwrap_or(Words::long(0, text.len())), text }
    }
}

impl<'t> From<&'t Text> for Needle<'t> {
    #[inline(always)]
    fn from(text: &'t Text) -> Self {
        Self { words: text.0, text }
    }
}
