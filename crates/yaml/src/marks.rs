//! What a node carries besides its value and its place. Marks go wherever the node is copied.

use std::num::NonZeroU32;

const SECRET: u32 = 1 << 31;
const SECRET_KEY: u32 = 1 << 30;
const UNTYPED: u32 = 1 << 29;
const TAGGED: u32 = 1 << 28;
const DIFFERENCE: u32 = TAGGED - 1;

/// Four flags and a number, packed so that they fit in the padding of a node.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Marks(u32);

impl Marks {
    /// The number of a record that says what kustomize has in this node's place, if that differs.
    #[inline]
    pub fn difference(self) -> Option<NonZeroU32> {
        NonZeroU32::new(self.0 & DIFFERENCE)
    }

    /// Sets or clears that number. One that does not fit in 28 bits clears it.
    pub fn set_difference(&mut self, number: Option<NonZeroU32>) {
        let number = number.map(NonZeroU32::get).filter(|&number| number <= DIFFERENCE);
        self.0 = self.0 & !DIFFERENCE | number.unwrap_or(0);
    }

    /// Whether the value is, or was made from, a Secret's.
    #[inline]
    pub fn is_secret(self) -> bool {
        self.0 & SECRET != 0
    }

    /// Marks the value as secret if `secret` holds. Nothing takes that mark off again.
    pub fn add_secret(&mut self, secret: bool) {
        self.0 |= if secret { SECRET } else { 0 };
    }

    /// Whether the key above the value may be a piece of a secret too.
    #[inline]
    pub fn has_secret_key(self) -> bool {
        self.0 & SECRET_KEY != 0
    }

    /// Marks the key as secret if `secret` holds.
    pub fn add_secret_key(&mut self, secret: bool) {
        self.0 |= if secret { SECRET_KEY } else { 0 };
    }

    /// Makes the value and its key as secret as those of the field that it replaces.
    pub fn inherit_secrecy(&mut self, old: Self) {
        self.0 |= old.0 & (SECRET | SECRET_KEY);
    }

    /// Whether kustomize holds the scalar with no tag, so that its next text decides its type again.
    #[inline]
    pub fn is_untyped(self) -> bool {
        self.0 & UNTYPED != 0
    }

    /// See [`is_untyped`](Self::is_untyped).
    pub fn set_untyped(&mut self, untyped: bool) {
        self.0 = self.0 & !UNTYPED | if untyped { UNTYPED } else { 0 };
    }

    /// Whether kustomize holds the string with a tag that its quoting does not imply. That is so for `!!str 5`,
    /// and for a number, a boolean or a date that was written over a value in quotes.
    pub fn is_tagged(self) -> bool {
        self.0 & TAGGED != 0
    }

    /// See [`is_tagged`](Self::is_tagged).
    pub fn set_tagged(&mut self, tagged: bool) {
        self.0 = self.0 & !TAGGED | if tagged { TAGGED } else { 0 };
    }
}

#[cfg(test)]
mod tests {
    #[test]
    fn marks_do_not_make_a_node_larger() {
        use crate::{List, Map, Scalar, Text};
        assert_eq!([size_of::<Scalar>(), size_of::<Map>(), size_of::<List>()], [size_of::<Text>() + 8; 3]);
    }
}
