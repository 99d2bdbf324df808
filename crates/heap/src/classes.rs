//! Size classes, each with a list of the blocks that have been freed.

use std::alloc::Layout;
use std::cell::Cell;
use std::ptr::{NonNull, null_mut};
use std::sync::{Mutex, MutexGuard, PoisonError};

use crate::region::{self, GRAIN};

/// Up to this size there is a class for each [`GRAIN`], and each thread has its own lists.
const SMALL: usize = 1 << 10;

/// Up to this size there are [`STEPS`] classes for each power of two, and the threads share the lists.
const LARGE: usize = 8 << 20;
const STEPS: usize = 16;

/// How much of the region a thread takes at a time for its small blocks.
const CHUNK: usize = 32 << 10;

/// Each free block starts with the address of the next.
struct FreeList(Cell<*mut u8>);

// SAFETY: A list owns its blocks, which are plain memory.
unsafe impl Send for FreeList {}

impl FreeList {
    const fn new() -> Self {
        Self(Cell::new(null_mut()))
    }

    #[inline]
    fn pop(&self) -> Option<NonNull<u8>> {
        let block = NonNull::new(self.0.get())?;
        // SAFETY: `push` wrote this address, and nobody has had the block since.
        self.0.set(unsafe { block.cast::<*mut u8>().read() });
        Some(block)
    }

    /// # Safety
    ///
    /// `block` is one of this list's class, and its user gives it up.
    #[inline]
    unsafe fn push(&self, block: *mut u8) {
        // SAFETY: Every block has the size and the alignment of a `GRAIN` at least.
        unsafe { block.cast::<*mut u8>().write(self.0.replace(block)) }
    }
}

struct Local {
    free: [FreeList; SMALL / GRAIN],
    /// The unused part of the thread's chunk, and its length.
    rest: Cell<(*mut u8, usize)>,
}

thread_local! {
    // It has no destructor, so it can be reached without allocating, and until the thread's very end.
    static LOCAL: Local = const {
        Local { free: [const { FreeList::new() }; _], rest: Cell::new((null_mut(), 0)) }
    };
}

type Shared = [FreeList; (LARGE / SMALL).ilog2() as usize * STEPS];

fn shared() -> MutexGuard<'static, Shared> {
    static SHARED: Mutex<Shared> = Mutex::new([const { FreeList::new() }; _]);
    SHARED.lock().unwrap_or_else(PoisonError::into_inner)
}

/// The size of the blocks that serve `size`, which is that of a layout and not zero.
#[inline]
pub(crate) fn rounded(size: usize) -> usize {
    size.next_multiple_of(if size <= SMALL { GRAIN } else { step(size) })
}

/// How far apart the large classes are around `size`.
fn step(size: usize) -> usize {
    (1 << (size - 1).ilog2()) / STEPS
}

fn large_class(size: usize) -> usize {
    ((size - 1) / SMALL).ilog2() as usize * STEPS + (size - 1) / step(size) % STEPS
}

/// A block for `layout` that this thread has already, which is the usual case and needs no call.
#[inline(always)]
pub(crate) fn take_at_hand(layout: Layout) -> Option<NonNull<u8>> {
    let size = Some(layout.size()).filter(|_| layout.align() <= GRAIN)?;
    LOCAL.with(|local| local.free.get((size - 1) / GRAIN)?.pop().or_else(|| local.cut(size)))
}

/// A block of at least `size` bytes, unless that is too many or the region is used up.
pub(crate) fn take_from_shared(size: usize) -> Option<NonNull<u8>> {
    if size <= SMALL {
        let chunk = region::take(CHUNK)?;
        return LOCAL.with(|local| {
            local.rest.set((chunk.as_ptr(), CHUNK));
            local.cut(size)
        });
    }
    let freed = shared().get(large_class(size))?.pop();
    freed.or_else(|| region::take(rounded(size)))
}

/// # Safety
///
/// This module gave `block` for a size of the same class, and its user gives it up.
#[inline]
pub(crate) unsafe fn put_back(block: *mut u8, size: usize) {
    // SAFETY: It is the list that blocks of this size are taken from.
    unsafe {
        if size > SMALL {
            put_back_large(block, size);
        } else {
            LOCAL.with(|local| local.free[(size - 1) / GRAIN].push(block));
        }
    }
}

#[inline(never)]
unsafe fn put_back_large(block: *mut u8, size: usize) {
    // SAFETY: As in `put_back`.
    unsafe { shared()[large_class(size)].push(block) }
}

impl Local {
    #[inline(always)]
    fn cut(&self, size: usize) -> Option<NonNull<u8>> {
        let ((block, length), size) = (self.rest.get(), size.next_multiple_of(GRAIN));
        self.rest.set((block.wrapping_add(size), length.checked_sub(size)?));
        NonNull::new(block)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_large_class_has_one_size() {
        let (mut below, mut class) = (SMALL, 0);
        while below < LARGE {
            let size = rounded(below + 1);
            assert_eq!((large_class(below + 1), large_class(size)), (class, class));
            assert_eq!((rounded(size), size % GRAIN), (size, 0));
            (below, class) = (size, class + 1);
        }
        assert_eq!((large_class(LARGE + 1), shared().len()), (class, class));
    }
}
