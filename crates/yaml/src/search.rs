//! Searches text sixteen bytes at a time.
//!
//! Keys, values and indentation are mostly shorter than that. `memchr` is a call that first looks at the
//! length, and takes three bytes at most, so here the comparison is inlined into its caller.

use wide::u8x16;

const WIDTH: usize = 16;

/// Sixteen bytes of a text. Each test gives a mask with one bit for each byte.
#[derive(Clone, Copy)]
pub(crate) struct Chunk(u8x16);

impl Chunk {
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
        // The top bit is set by wrapping below a space, or by reaching DEL.
        (self.0 | (self.0 - u8x16::splat(b' ')) | (self.0 + u8x16::splat(1))).to_bitmask()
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
        let found = test(Chunk(u8x16::from_array(*chunk)));
        if found != 0 {
            return at + found.trailing_zeros() as usize;
        }
        at += WIDTH;
    }
    let found = test(padded(bytes.get(at..).unwrap_or_default()));
    bytes.len().min(at + found.trailing_zeros() as usize)
}

#[cold]
fn padded(rest: &[u8]) -> Chunk {
    let mut chunk = [0; WIDTH];
    chunk[..rest.len()].copy_from_slice(rest);
    Chunk(u8x16::from_array(chunk))
}
