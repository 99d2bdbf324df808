//! Work that is done once for each key, however many threads ask for it.

use std::collections::HashMap;
use std::hash::Hash;
use std::sync::{Arc, Mutex, OnceLock};

use crate::{Result, lock};

/// Results by key. Whoever asks first does the work, and the others wait for it.
pub(crate) struct OnceMap<K, V>(Mutex<HashMap<K, Slot<V>>>);

type Slot<V> = Arc<OnceLock<Result<V>>>;

impl<K, V> Default for OnceMap<K, V> {
    fn default() -> Self {
        Self(Mutex::default())
    }
}

impl<K: Hash + Eq, V: Clone> OnceMap<K, V> {
    pub(crate) fn get_or_init(&self, key: K, work: impl FnOnce() -> Result<V>) -> Result<V> {
        let slot = Arc::clone(lock(&self.0).entry(key).or_default());
        slot.get_or_init(work).clone()
    }
}
