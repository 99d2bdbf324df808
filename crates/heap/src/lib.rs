//! The allocator of the `krustomize` command.
//!
//! A build makes many small blocks, keeps most of them, and ends within milliseconds. A general allocator sets
//! pages aside for each size and each thread, and with huge pages the kernel clears and counts all of those. That
//! more than doubles the heap. Here blocks of every size lie end to end, in one region of 48 MB.
//!
//! A freed block serves the next request of its size, and is never merged or given back. That wastes the region
//! at most, since whatever does not fit in it comes from mimalloc.
//!
//! # Why it is sound
//!
//! 1. `region::take` gives out each byte at most once, in pieces that are aligned to `GRAIN`.
//! 2. A block is cut from one such piece, and has all the bytes of its size class. A size has only one class.
//! 3. A block is at all times either with its user or on one free list of that class. Only `dealloc` puts it there.
//! 4. A free list is either one thread's own, or behind a lock.
//! 5. A block's alignment and address tell which of the three allocators it is from, and neither changes.
//! 6. Nothing here allocates or panics.

mod classes;
mod region;

use std::alloc::{GlobalAlloc, Layout, System};
use std::ptr::NonNull;

use mimalloc::MiMalloc;

use region::GRAIN;

/// Use it as the `#[global_allocator]`.
#[derive(Clone, Copy, Debug)]
pub struct Heap;

// SAFETY: See the crate's documentation.
unsafe impl GlobalAlloc for Heap {
    // Inlined at each of tens of thousands of places, these two would make the binary slower to map.
    #[inline(never)]
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        match classes::take_at_hand(layout) {
            Some(block) => block.as_ptr(),
            // SAFETY: The caller's promises are passed on.
            None => unsafe { alloc_slowly(layout) },
        }
    }

    #[inline(never)]
    unsafe fn dealloc(&self, block: *mut u8, layout: Layout) {
        // SAFETY: The block goes back to where `alloc` got it (5), with the size that it was asked for.
        unsafe {
            if region::holds(block) {
                classes::put_back(block, layout.size());
            } else if layout.align() > GRAIN {
                System.dealloc(block, layout);
            } else {
                MiMalloc.dealloc(block, layout);
            }
        }
    }

    unsafe fn realloc(&self, block: *mut u8, layout: Layout, new_size: usize) -> *mut u8 {
        // SAFETY: As in `dealloc`. The caller promises that the new size makes a valid layout, and a new block
        // cannot overlap one that is still in use (3).
        unsafe {
            if layout.align() > GRAIN {
                return System.realloc(block, layout, new_size);
            } else if !region::holds(block) {
                return MiMalloc.realloc(block, layout, new_size);
            } else if classes::rounded(new_size) == classes::rounded(layout.size()) {
                return block;
            }
            let new = self.alloc(Layout::from_size_align_unchecked(new_size, layout.align()));
            if !new.is_null() {
                new.copy_from_nonoverlapping(block, layout.size().min(new_size));
                classes::put_back(block, layout.size());
            }
            new
        }
    }
}

/// # Safety
///
/// As for [`GlobalAlloc::alloc`].
#[inline(never)]
unsafe fn alloc_slowly(layout: Layout) -> *mut u8 {
    if layout.align() > GRAIN {
        // A thread pool has a few of these, for which mimalloc would touch a huge page.
        // SAFETY: The caller's promises are passed on.
        return unsafe { System.alloc(layout) };
    }
    // SAFETY: The same.
    classes::take_from_shared(layout.size())
        .map_or_else(|| unsafe { MiMalloc.alloc(layout) }, NonNull::as_ptr)
}
