//! Ordered parallelism. Threads start only once a build has shown that it is large.

use std::collections::BTreeMap;
use std::num::NonZeroUsize;
use std::sync::atomic::AtomicUsize;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::{OnceLock, mpsc};

use krustomize_core::{Result, STACK_SIZE};
use rayon::prelude::*;
use rayon::{ThreadPool, ThreadPoolBuilder};

/// How many bytes of input take long enough to pay for starting threads.
const WORTH_THREADS: usize = 2 << 20;

/// How many builds are worth threads, however few files they read.
const MANY_BUILDS: usize = 8;

/// How many threads beside the caller's make a [stream](Workers::stream). More would only wait for their turn.
const MOST_HELPERS: usize = 3;

#[derive(Debug)]
pub(crate) struct Workers {
    threads: Option<NonZeroUsize>,
    /// Nothing if there is one core, or the system refuses threads.
    pool: OnceLock<Option<ThreadPool>>,
    bytes: AtomicUsize,
}

impl Workers {
    pub(crate) fn new(threads: Option<NonZeroUsize>) -> Self {
        Self { threads, pool: OnceLock::new(), bytes: AtomicUsize::new(0) }
    }

    /// Counts work that has come up, as the size of an input that would take as long to parse.
    pub(crate) fn expect(&self, bytes: usize) {
        self.bytes.fetch_add(bytes, Relaxed);
    }

    /// Counts whole builds that have come up.
    pub(crate) fn expect_builds(&self, count: usize) {
        self.expect(count.min(MANY_BUILDS) * (WORTH_THREADS / MANY_BUILDS));
    }

    /// Notes that the build will wait for other programs, which is always worth threads.
    pub(crate) fn expect_waiting(&self) {
        self.expect(WORTH_THREADS);
    }

    /// How many items can be worked on at once.
    pub(crate) fn width(&self) -> usize {
        self.pool().map_or(1, ThreadPool::current_num_threads)
    }

    fn pool(&self) -> Option<&ThreadPool> {
        if self.bytes.load(Relaxed) < WORTH_THREADS {
            return None;
        }
        let start = || {
            let threads = self.threads.or_else(|| std::thread::available_parallelism().ok())?.get();
            (threads > 1)
                .then(|| ThreadPoolBuilder::new().num_threads(threads).stack_size(STACK_SIZE).build().ok())?
        };
        self.pool.get_or_init(start).as_ref()
    }

    /// Maps `items` in order. Of several errors the earliest is returned, whatever the threads do.
    pub(crate) fn try_map<T: Sync, R: Send, E: Send>(
        &self,
        items: &[T],
        work: impl Fn(&T) -> Result<R, E> + Sync,
    ) -> Result<Vec<R>, E> {
        let mut results = Vec::with_capacity(items.len());
        while let Some(item) = items.get(results.len()) {
            let rest = &items[results.len()..];
            if let Some(pool) = (rest.len() > 1).then(|| self.pool()).flatten() {
                for result in pool.install(|| until_failure(rest, &work)).into_iter().flatten() {
                    results.push(result?);
                }
                break;
            }
            results.push(work(item)?);
        }
        Ok(results)
    }

    /// Maps `items` in order.
    pub(crate) fn map<T: Sync, R: Send>(&self, items: &[T], work: impl Fn(&T) -> R + Sync) -> Vec<R> {
        let Ok(results) = self.try_map(items, |item| Ok::<_, std::convert::Infallible>(work(item)));
        results
    }

    /// Maps `items` side by side, and gives the results to `take` in order, on the caller's thread. Few of them
    /// exist at a time.
    ///
    /// The caller works too, and waits only for an item that another thread has begun. So it cannot wait for ever,
    /// even if the pool is busy.
    pub(crate) fn stream<T: Sync, R: Send, E>(
        &self,
        items: &[T],
        work: impl Fn(&T) -> R + Sync,
        mut take: impl FnMut(R) -> Result<(), E>,
    ) -> Result<(), E> {
        let Some(pool) = self.pool().filter(|_| items.len() > 1) else {
            return items.iter().map(work).try_for_each(take);
        };
        let next = AtomicUsize::new(0);
        let do_next = &|| {
            let at = next.fetch_add(1, Relaxed);
            Some((at, work(items.get(at)?)))
        };
        pool.in_place_scope(|scope| {
            let (sender, receiver) = mpsc::sync_channel(1);
            for sender in std::iter::repeat_n(sender, MOST_HELPERS.min(pool.current_num_threads() - 1)) {
                scope.spawn(move |_| while do_next().is_some_and(|done| sender.send(done).is_ok()) {});
            }
            let (mut ready, mut taken) = (BTreeMap::new(), 0);
            while taken < items.len() {
                // A result may be large, so the caller makes none while one is waiting for its turn.
                let own = || ready.is_empty().then(do_next)?;
                // Nothing comes only if a thread has panicked, which the scope passes on.
                let Some((at, result)) =
                    receiver.try_recv().ok().or_else(own).or_else(|| receiver.recv().ok())
                else {
                    break;
                };
                ready.insert(at, result);
                while let Some(result) = ready.remove(&taken) {
                    take(result)?;
                    taken += 1;
                }
            }
            Ok(())
        })
    }

    /// Changes `items` in place, and returns the results in order.
    pub(crate) fn map_mut<T: Send, R: Send>(
        &self,
        items: &mut [T],
        work: impl Fn(&mut T) -> R + Sync,
    ) -> Vec<R> {
        match self.pool().filter(|_| items.len() > 1) {
            Some(pool) => pool.install(|| items.par_iter_mut().map(&work).collect()),
            None => items.iter_mut().map(work).collect(),
        }
    }
}

/// Works in parallel, but skips the items that come after one that has failed.
fn until_failure<T: Sync, R: Send, E: Send>(
    items: &[T],
    work: &(impl Fn(&T) -> Result<R, E> + Sync),
) -> Vec<Option<Result<R, E>>> {
    let failed = AtomicUsize::new(usize::MAX);
    let attempt = |(at, item)| {
        let result = (at < failed.load(Relaxed)).then(|| work(item))?;
        if result.is_err() {
            failed.fetch_min(at, Relaxed);
        }
        Some(result)
    };
    items.par_iter().enumerate().map(attempt).collect()
}
