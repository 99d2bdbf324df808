//! Work that many threads ask for, and that is done once.

use std::sync::{Arc, OnceLock, PoisonError, RwLock};

use foldhash::HashMap;

pub(crate) struct Memo<T>(RwLock<HashMap<String, Arc<OnceLock<T>>>>);

impl<T: Clone> Memo<T> {
    /// `make` runs without the lock, so only those who ask for the same key wait for it.
    pub(crate) fn get_or_init(&self, key: &str, make: impl FnOnce() -> T) -> T {
        let known = self.0.read().unwrap_or_else(PoisonError::into_inner).get(key).cloned();
        let cell = known.unwrap_or_else(|| {
            let mut cells = self.0.write().unwrap_or_else(PoisonError::into_inner);
            Arc::clone(cells.entry(key.to_owned()).or_default())
        });
        cell.get_or_init(make).clone()
    }
}

impl<T> Default for Memo<T> {
    fn default() -> Self {
        Self(RwLock::default())
    }
}
