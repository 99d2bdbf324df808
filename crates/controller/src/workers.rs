//! Who may work when, and with how much memory, so that no Kustomization holds up or starves the others.

use std::convert::Infallible;
use std::sync::{Arc, Mutex};
use std::time::Duration;

use tokio::sync::{OwnedSemaphorePermit, Semaphore};
use tokio::time::{Instant, sleep};

use crate::flags::Flags;
use crate::lock;

/// A run that has held its worker for this long counts as slow.
const SLOW: Duration = Duration::from_secs(1);

/// That of Flux's pod, for a process that is not in a container.
const USUAL_MEMORY_MIB: usize = 1024;

/// Where a container finds its limit, under cgroup v2 and v1.
const LIMIT_FILES: [&str; 2] = ["/sys/fs/cgroup/memory.max", "/sys/fs/cgroup/memory/memory.limit_in_bytes"];

pub(crate) struct Workers {
    /// One permit for each of `--concurrent`.
    quick: Arc<Semaphore>,
    /// As many again, for the runs that turn out to be slow.
    slow: Arc<Semaphore>,
    /// The one build at a time that may take [`MemoryLimits::large_build`].
    pub(crate) large: Arc<Semaphore>,
    pub(crate) memory: MemoryLimits,
}

/// Shares of the pod's limit, in bytes. With the default flags, all that can be in use at once is under it.
#[derive(Clone, Copy)]
pub(crate) struct MemoryLimits {
    pub(crate) build: usize,
    pub(crate) large_build: usize,
    /// For the objects of one run, which it keeps until they are applied.
    pub(crate) objects: usize,
}

impl Workers {
    pub(crate) fn new(flags: &Flags) -> Self {
        let count = usize::from(flags.concurrent);
        let limit = flags.memory_limit_mib.map(|mib| (mib as usize) << 20).or_else(container_limit);
        let limit = limit.unwrap_or(USUAL_MEMORY_MIB << 20);
        // Whole megabytes, since messages name them.
        let share = |parts: usize| ((limit / parts) >> 20).max(1) << 20;
        Self {
            quick: Semaphore::new(count).into(),
            slow: Semaphore::new(count).into(),
            large: Semaphore::new(1).into(),
            memory: MemoryLimits {
                build: share(8 * count),
                large_build: share(4),
                objects: share(4 * count),
            },
        }
    }

    /// Waits for a worker. There is none once the controller is shutting down.
    pub(crate) async fn acquire(&self) -> Option<Worker<'_>> {
        let worker = Worker { workers: self, held: Mutex::default() };
        worker.resume().await.then_some(worker)
    }

    pub(crate) fn idle(&self) -> usize {
        self.quick.available_permits()
    }

    pub(crate) fn close(&self) {
        self.quick.close();
    }
}

fn container_limit() -> Option<usize> {
    // With no limit, v2 says `max` and v1 gives a number near 2^63.
    let read = |path| {
        std::fs::read_to_string(path).ok()?.trim().parse::<u64>().ok().filter(|&bytes| bytes < 1 << 50)
    };
    usize::try_from(LIMIT_FILES.into_iter().find_map(read)?).ok()
}

/// One run's right to work.
pub(crate) struct Worker<'a> {
    workers: &'a Workers,
    /// A quick permit comes with the time since which it is held.
    held: Mutex<Option<(OwnedSemaphorePermit, Option<Instant>)>>,
}

impl Worker<'_> {
    /// Gives it up before a wait, so that slow rollouts and servers do not hold up the others.
    pub(crate) fn release(&self) {
        lock(&self.held).take();
    }

    /// Waits for a worker again, and says whether there was one.
    pub(crate) async fn resume(&self) -> bool {
        if lock(&self.held).is_none() {
            let Ok(permit) = Arc::clone(&self.workers.quick).acquire_owned().await else { return false };
            *lock(&self.held) = Some((permit, Some(Instant::now())));
        }
        true
    }

    /// Runs beside the work. Whenever that has become slow, it makes room for the next if it can.
    pub(crate) async fn step_aside_when_slow(&self) -> Infallible {
        loop {
            sleep(SLOW / 4).await;
            let mut held = lock(&self.held);
            if matches!(*held, Some((_, Some(since))) if since.elapsed() >= SLOW)
                && let Ok(permit) = Arc::clone(&self.workers.slow).try_acquire_owned()
            {
                *held = Some((permit, None));
            }
        }
    }
}
