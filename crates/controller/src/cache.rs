//! Remembers what is slow to fetch.

use std::collections::HashMap;
use std::hash::Hash;
use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};

use crate::lock;

/// What has not been asked for in this time is dropped.
pub(crate) const IDLE: Duration = Duration::from_secs(2 * 60 * 60);

/// Values by key. Those who ask for a key at the same time wait for one fetch.
pub(crate) struct Cache<K, V>(Mutex<HashMap<K, Slot<V>>>);

struct Slot<V> {
    asked: Instant,
    fetched: Fetched<V>,
}

/// A value and when it came. The lock is held during a fetch.
type Fetched<V> = Arc<tokio::sync::Mutex<Option<(Instant, Arc<V>)>>>;

impl<K, V> Default for Cache<K, V> {
    fn default() -> Self {
        Self(Mutex::default())
    }
}

impl<K: Hash + Eq, V> Cache<K, V> {
    /// The value of `key`, if `is_usable` accepts it and its age, or else a new one from `fetch`.
    pub(crate) async fn get<E>(
        &self,
        key: K,
        is_usable: impl FnOnce(&V, Duration) -> bool,
        fetch: impl Future<Output = Result<V, E>>,
    ) -> Result<Arc<V>, E> {
        let slot = self.slot(key);
        let mut slot = slot.lock().await;
        if let Some((_, value)) = slot.as_ref().filter(|(at, value)| is_usable(value, at.elapsed())) {
            return Ok(Arc::clone(value));
        }
        let value = Arc::new(fetch.await?);
        *slot = Some((Instant::now(), Arc::clone(&value)));
        Ok(value)
    }

    pub(crate) fn forget(&self, key: &K) {
        lock(&self.0).remove(key);
    }

    pub(crate) fn drop_idle(&self) {
        lock(&self.0).retain(|_, slot| slot.asked.elapsed() < IDLE);
    }

    fn slot(&self, key: K) -> Fetched<V> {
        let (mut slots, asked) = (lock(&self.0), Instant::now());
        let slot = slots.entry(key).or_insert_with(|| Slot { asked, fetched: Arc::default() });
        slot.asked = asked;
        Arc::clone(&slot.fetched)
    }
}
