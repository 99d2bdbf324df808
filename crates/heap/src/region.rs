//! The memory that blocks are cut from. It costs nothing until it is touched.

use std::cell::UnsafeCell;
use std::mem::MaybeUninit;
use std::ptr::NonNull;
use std::sync::atomic::AtomicUsize;
use std::sync::atomic::Ordering::Relaxed;

/// Every piece starts at a multiple of this.
pub(crate) const GRAIN: usize = 16;

const SIZE: usize = 48 << 20;
const HUGE_PAGE: usize = 2 << 20;

/// This much comes before the first huge page, so that a small build needs none.
const HEAD: usize = 768 << 10;

/// About what a build of ten objects takes.
#[cfg(target_os = "linux")]
const SMALL_BUILD: usize = 384 << 10;

/// It has room to move the start to where [`HEAD`] ends at a huge page.
struct Memory(UnsafeCell<MaybeUninit<[u8; SIZE + HUGE_PAGE]>>);

// SAFETY: It is reached only through the pieces that `take` gives out, and no two of those overlap.
unsafe impl Sync for Memory {}

static MEMORY: Memory = Memory(UnsafeCell::new(MaybeUninit::uninit()));
static TAKEN: AtomicUsize = AtomicUsize::new(0);

#[inline]
pub(crate) fn holds(block: *mut u8) -> bool {
    block.addr().wrapping_sub(MEMORY.0.get().addr()) < size_of::<Memory>()
}

/// The next `size` bytes, if there are that many left. `size` is a multiple of [`GRAIN`].
pub(crate) fn take(size: usize) -> Option<NonNull<u8>> {
    let grow = |taken: usize| taken.checked_add(size).filter(|&end| end <= SIZE);
    let at = TAKEN.fetch_update(Relaxed, Relaxed, grow).ok()?;
    let memory = MEMORY.0.get().cast::<u8>();
    let start = memory.wrapping_add((memory.addr() + HEAD).wrapping_neg() % HUGE_PAGE);
    #[cfg(target_os = "linux")]
    if at == 0 {
        // One call maps the small pages sooner than a fault for each would. A kernel may refuse either advice.
        // SAFETY: Both ranges lie in `MEMORY`, and neither advice changes what is stored there.
        unsafe {
            libc::madvise(start.wrapping_add(HEAD).cast(), SIZE - HEAD, libc::MADV_HUGEPAGE);
            libc::madvise(start.cast(), SMALL_BUILD, libc::MADV_POPULATE_WRITE);
        }
    }
    NonNull::new(start.wrapping_add(at))
}
