//! Trees are walked by recursion, and the caller's thread may have a small stack.

/// What the deepest document needs, even in a debug build.
const STACK_NEEDED: usize = 6 << 20;

/// The stack of a thread that works on trees. Untouched stack costs nothing.
pub const STACK_SIZE: usize = 32 << 20;

/// Runs `work` with enough stack for any input, whichever thread the caller is on.
pub fn with_stack<R>(work: impl FnOnce() -> R) -> R {
    stacker::maybe_grow(STACK_NEEDED, STACK_SIZE, work)
}
