//! The string of a YAML tree's keys and scalars.
//!
//! A build mostly looks up keys, and nearly all keys are short. A [`Text`] of up to 15 bytes lies in two machine
//! words and is padded with zeros, so it is made with one load, compared with two, and printed with one store. A
//! longer text is an `Arc<str>`. The crates for small strings hide those words, and so compare with `memcmp`: with
//! `ecow`, a thousand patches spend 6.4 million instructions in it instead of 0.8.
//!
//! A [`Needle`] is a `&str` in the same form, to be compared with many texts.
//!
//! # Why it is sound
//!
//! All `unsafe` code is in `text.rs`, which alone can make a `Text`. A text never changes.
//!
//! 1. The last of its 16 bytes is below 16 if and only if it is short. That byte is then its length.
//! 2. A short text starts with the bytes of a whole `str`, and zeros follow.
//! 3. A long text has the address and the length that `Arc::<str>::into_raw` gave, and owns one count of that `Arc`.
//!    Cloning adds a count, and dropping gives one up.
//! 4. `Arc<str>` may be sent and shared between threads, and so may a text.

mod text;
mod traits;
mod words;

pub use text::{Needle, Text};
