//! How much memory a build may take, and the way to stop one.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering::Relaxed};

use crate::ErrorKind;

/// The memory that each build may take, and a switch that ends them all. Clones share the switch.
///
/// Memory is counted, not measured, so the same input passes or fails on any machine.
#[derive(Clone, Debug)]
pub struct Budget {
    bytes: usize,
    cancelled: Arc<AtomicBool>,
}

impl Default for Budget {
    fn default() -> Self {
        Self::new(2 << 30)
    }
}

impl Budget {
    /// A budget of this many bytes.
    pub fn new(bytes: usize) -> Self {
        Self { bytes, cancelled: Arc::default() }
    }

    /// Makes every build that has this budget fail at its next object or step. Any thread may call it.
    pub fn cancel(&self) {
        self.cancelled.store(true, Relaxed);
    }

    /// Lets builds go on again. Those that were cancelled must have ended.
    pub fn resume(&self) {
        self.cancelled.store(false, Relaxed);
    }

    /// Whether it has been cancelled, and not resumed.
    pub fn is_cancelled(&self) -> bool {
        self.cancelled.load(Relaxed)
    }

    /// Fails if `bytes` are more than the budget, or if it has been cancelled.
    #[inline]
    pub fn check(&self, bytes: usize) -> Result<(), ErrorKind> {
        if self.is_cancelled() {
            return Err(ErrorKind::Cancelled);
        }
        if bytes > self.bytes { Err(ErrorKind::Budget(self.bytes)) } else { Ok(()) }
    }

    /// A meter for one build, with nothing spent.
    pub fn meter(&self) -> Meter {
        Meter { budget: self.clone(), spent: AtomicUsize::new(0) }
    }
}

/// What one build has spent of its [`Budget`]. Its threads share it.
#[derive(Debug)]
pub struct Meter {
    budget: Budget,
    spent: AtomicUsize,
}

impl Meter {
    /// Counts `bytes` that are about to be taken.
    #[inline]
    pub fn charge(&self, bytes: usize) -> Result<(), ErrorKind> {
        if bytes == 0 {
            return self.afford(0);
        }
        // A charge that can never be met is not added, so the sum cannot overflow.
        self.budget.check(bytes)?;
        self.budget.check(self.spent.fetch_add(bytes, Relaxed).saturating_add(bytes))
    }

    /// Fails if there is no room for `bytes` more, so that a large step is refused before it starts.
    #[inline]
    pub fn afford(&self, bytes: usize) -> Result<(), ErrorKind> {
        self.budget.check(self.spent().saturating_add(bytes))
    }

    /// The sum of its charges.
    fn spent(&self) -> usize {
        self.spent.load(Relaxed)
    }
}
