//! The sixteen bytes of a text.

/// The most bytes that fit in the words themselves.
pub(crate) const SHORT: usize = 15;

/// Set in the last byte if the text is longer.
const LONG: u64 = 1 << 63;

/// For each length, the bits of that many bytes.
const MASKS: [u128; SHORT + 1] = {
    let (mut masks, mut length) = ([0; SHORT + 1], 1);
    while length <= SHORT {
        masks[length] = (1 << (8 * length)) - 1;
        length += 1;
    }
    masks
};

/// Either up to [`SHORT`] bytes, zeros and their count, or an address and a length. Both words are little-endian,
/// so that the bytes lie in order.
#[derive(Clone, Copy, PartialEq, Eq)]
#[repr(C)]
pub(crate) struct Words {
    head: u64,
    tail: u64,
}

impl Words {
    pub(crate) const EMPTY: Self = Self { head: 0, tail: 0 };

    /// The words of the first `length` of `bytes`, which is at most [`SHORT`].
    #[inline(always)]
    pub(crate) fn first(length: usize, bytes: [u8; 16]) -> Self {
        let bits = u128::from_le_bytes(bytes) & MASKS[length];
        Self::short(bits as u64, (bits >> 64) as u64, length)
    }

    /// The words of `bytes`, unless there are too many. Two loads that overlap cover each range of lengths.
    #[inline(always)]
    pub(crate) fn of(bytes: &[u8]) -> Option<Self> {
        let length = bytes.len();
        let (head, tail) = match *bytes {
            _ if length > SHORT => return None,
            _ if let (Some(first), Some(last)) = (bytes.first_chunk(), bytes.last_chunk()) => {
                (u64::from_le_bytes(*first), u64::from_le_bytes(*last) >> 8 >> (8 * (SHORT - length)))
            }
            _ if let (Some(first), Some(last)) = (bytes.first_chunk(), bytes.last_chunk()) => {
                let [first, last] = [*first, *last].map(|half| u64::from(u32::from_le_bytes(half)));
                (first | last << (8 * (length - 4)), 0)
            }
            [] => (0, 0),
            [first, ..] => {
                let placed = |at: usize| u64::from(bytes[at]) << (8 * at);
                (u64::from(first) | placed(length / 2) | placed(length - 1), 0)
            }
        };
        Some(Self::short(head, tail, length))
    }

    #[inline(always)]
    fn short(head: u64, tail: u64, length: usize) -> Self {
        Self { head: head.to_le(), tail: (tail | (length as u64) << 56).to_le() }
    }

    /// No slice is longer than `isize::MAX`, so the top bit of its length is free.
    #[inline(always)]
    pub(crate) fn long(address: usize, length: usize) -> Self {
        Self { head: (address as u64).to_le(), tail: (length as u64 | LONG).to_le() }
    }

    #[inline(always)]
    pub(crate) fn is_long(self) -> bool {
        u64::from_le(self.tail) & LONG != 0
    }

    #[inline(always)]
    pub(crate) fn len(self) -> usize {
        let tail = u64::from_le(self.tail);
        (if self.is_long() { tail & !LONG } else { tail >> 56 }) as usize
    }

    /// Where a long text is.
    #[inline(always)]
    pub(crate) fn address(self) -> usize {
        u64::from_le(self.head) as usize
    }

    #[inline(always)]
    pub(crate) fn to_bytes(self) -> [u8; 16] {
        (u128::from(u64::from_le(self.head)) | u128::from(u64::from_le(self.tail)) << 64).to_le_bytes()
    }

    /// Whether the two texts are equal, unless only the bytes of two long ones can tell.
    #[inline(always)]
    pub(crate) fn equals(self, other: Self) -> Option<bool> {
        if self.tail != other.tail {
            return Some(false);
        }
        (!other.is_long() || self.head == other.head).then_some(self.head == other.head)
    }
}
