//! Searches text sixteen bytes at a time.
//!
//! Keys, values and indentation are mostly shorter than that. `memchr` is a call that first looks at the
//! length, and takes three bytes at most, so here the comparison is inlined into its caller.

use wide::{i8x16, u8x16};

const WIDTH: usize = 16;

/// Sixteen bytes of a text. Each test gives a mask with one bit for each byte.
#[derive(Clone, Copy)]
pub(crate) struct Chunk(u8x16);

impl Chunk {
    #[inline(always)]
    pub(crate) fn of(bytes: &[u8; WIDTH]) -> Self {
        Self(u8x16::from_array(*bytes))
    }

    /// A chunk that holds every byte of a shorter text, some of them twice. No byte is copied by itself.
    #[inline(always)]
    fn covering(short: &[u8]) -> Option<Self> {
        let twice = |quarter: u32, other: u32| [u64::from(quarter) | u64::from(other) << 32; 2];
        let [low, high] = match *short {
            [] => return None,
            _ if let (Some(first), Some(last)) = (short.first_chunk(), short.last_chunk()) => {
                [*first, *last].map(u64::from_le_bytes)
            }
            _ if let (Some(first), Some(last)) = (short.first_chunk(), short.last_chunk()) => {
                twice(u32::from_le_bytes(*first), u32::from_le_bytes(*last))
            }
            [first, ..] => {
                let all = u32::from_le_bytes([first, first, short[short.len() / 2], short[short.len() - 1]]);
                twice(all, all)
            }
        };
        Some(Self::of(&(u128::from(low) | u128::from(high) << 64).to_le_bytes()))
    }

    /// The bytes that are among `wanted`.
    #[inline(always)]
    pub(crate) fn any_of<const N: usize>(self, wanted: [u8; N]) -> u32 {
        let mut found = u8x16::splat(0);
        for byte in wanted {
            found |= self.0.simd_eq(u8x16::splat(byte));
        }
        found.to_bitmask()
    }

    /// The bytes that are not printable ASCII.
    #[inline(always)]
    pub(crate) fn unprintable(self) -> u32 {
        self.unprintable_lanes().to_bitmask()
    }

    /// The same, apart from line breaks.
    #[inline(always)]
    pub(crate) fn unprintable_in_a_line(self) -> u32 {
        (self.unprintable_lanes() & !self.0.simd_eq(u8x16::splat(b'\n'))).to_bitmask()
    }

    #[inline(always)]
    fn unprintable_lanes(self) -> u8x16 {
        // As signed bytes, DEL and all above it are negative once one is added.
        let next = (self.0 + u8x16::splat(1)).cast_signed();
        next.simd_lt(i8x16::splat(b'!'.cast_signed())).cast_unsigned()
    }

    /// The bytes of the characters that take several.
    #[inline(always)]
    pub(crate) fn beyond_ascii(self) -> u32 {
        self.0.to_bitmask()
    }

    /// The bytes that are not `unwanted`.
    #[inline(always)]
    pub(crate) fn other_than(self, unwanted: u8) -> u32 {
        self.any_of([unwanted]) ^ 0xffff
    }
}

/// The offset of the first byte from `at` on that passes `test`, or else the length of `bytes`.
#[inline(always)]
pub(crate) fn find(bytes: &[u8], mut at: usize, test: impl Fn(Chunk) -> u32) -> usize {
    while let Some(chunk) = bytes.get(at..).and_then(<[u8]>::first_chunk) {
        let found = test(Chunk::of(chunk));
        if found != 0 {
            return at + found.trailing_zeros() as usize;
        }
        at += WIDTH;
    }
    let found = test(padded(bytes.get(at..).unwrap_or_default()));
    bytes.len().min(at + found.trailing_zeros() as usize)
}

/// Like [`find`], for a byte that most texts lack.
#[inline(always)]
pub(crate) fn find_rare(bytes: &[u8], mut at: usize, test: impl Fn(Chunk) -> u32) -> usize {
    while let Some(block) = bytes.get(at..).and_then(<[u8]>::first_chunk::<{ 4 * WIDTH }>)
        && block.as_chunks().0.iter().fold(0, |found, chunk| found | test(Chunk::of(chunk))) == 0
    {
        at += block.len();
    }
    find(bytes, at, test)
}

#[cold]
fn padded(rest: &[u8]) -> Chunk {
    let mut chunk = [0; WIDTH];
    chunk[..rest.len()].copy_from_slice(rest);
    Chunk::of(&chunk)
}

/// Whether some byte passes `test`.
#[inline(always)]
pub(crate) fn has(bytes: &[u8], test: impl Fn(Chunk) -> u32) -> bool {
    let passes = |chunk| test(Chunk::of(chunk)) != 0;
    match bytes.last_chunk() {
        Some(last) => bytes.as_chunks().0.iter().any(passes) || passes(last),
        None => Chunk::covering(bytes).is_some_and(|chunk| test(chunk) != 0),
    }
}

/// Whether `first` is somewhere followed by `second`.
#[inline]
pub(crate) fn has_pair(bytes: &[u8], [first, second]: [u8; 2]) -> bool {
    let ([firsts @ .., _], [_, seconds @ ..]) = (bytes, bytes) else { return false };
    let test = |(left, right): (Chunk, Chunk)| left.any_of([first]) & right.any_of([second]) != 0;
    let passes = |(left, right)| test((Chunk::of(left), Chunk::of(right)));
    match firsts.last_chunk().zip(seconds.last_chunk()) {
        Some(last) => firsts.as_chunks().0.iter().zip(seconds.as_chunks().0).any(passes) || passes(last),
        None => Chunk::covering(firsts).zip(Chunk::covering(seconds)).is_some_and(test),
    }
}

/// How many bytes are among `wanted`.
#[inline]
pub(crate) fn count<const N: usize>(bytes: &[u8], wanted: [u8; N]) -> usize {
    let is_wanted = |byte: &u8| wanted.iter().fold(false, |found, other| found | (other == byte));
    // Sums that fit in a byte are what the compiler vectorises.
    let in_part = |part: &[u8]| part.iter().map(|byte| u8::from(is_wanted(byte))).sum::<u8>();
    bytes.chunks(14 * WIDTH).map(|part| usize::from(in_part(part))).sum()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_byte_or_a_pair_is_found_at_every_place_of_every_length() {
        for length in 0..9 * WIDTH {
            let dull = vec![b'.'; length];
            assert!(!has(&dull, |chunk| chunk.other_than(b'.')) && !has_pair(&dull, *b".a"));
            for at in 0..length {
                let mut bytes = dull.clone();
                bytes[at] = b'a';
                assert_eq!(find(&bytes, 0, |chunk| chunk.any_of([b'a'])), at);
                assert_eq!(find_rare(&bytes, 0, |chunk| chunk.any_of([b'a'])), at);
                assert!(has(&bytes, |chunk| chunk.any_of([b'a'])));
                assert_eq!(has_pair(&bytes, *b".a"), at > 0);
                assert_eq!(has_pair(&bytes, *b"a."), at + 1 < length);
                assert!(!has_pair(&bytes, *b"aa"));
                assert_eq!(count(&bytes, *b".b"), length - 1);
            }
        }
    }
}
