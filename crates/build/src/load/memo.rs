//! A cache that threads share.

use std::borrow::Borrow;
use std::hash::Hash;
use std::sync::{PoisonError, RwLock};

use foldhash::HashMap;
use krustomize_core::Result;

/// Nobody waits for a value: two threads may both work one out, and the first to finish wins.
/// Waiting could deadlock, since a thread that is busy with a base may steal a job that needs it.
#[derive(Debug)]
pub(crate) struct Memo<K, V>(RwLock<HashMap<K, V>>);

impl<K, V> Default for Memo<K, V> {
    fn default() -> Self {
        Self(RwLock::default())
    }
}

impl<K: Hash + Eq, V: Clone> Memo<K, V> {
    pub(crate) fn get<Q: Hash + Eq + ?Sized>(&self, key: &Q) -> Option<V>
    where
        K: Borrow<Q>,
    {
        self.0.read().unwrap_or_else(PoisonError::into_inner).get(key).cloned()
    }

    pub(crate) fn is_empty(&self) -> bool {
        self.0.read().unwrap_or_else(PoisonError::into_inner).is_empty()
    }

    /// Stores `value` unless the key has one, and returns the one that it has.
    pub(crate) fn insert(&self, key: K, value: V) -> V {
        self.0.write().unwrap_or_else(PoisonError::into_inner).entry(key).or_insert(value).clone()
    }

    /// A memo with what `keep` makes of each value.
    pub(crate) fn filter_map(&self, mut keep: impl FnMut(&K, &V) -> Option<V>) -> Self
    where
        K: Clone,
    {
        let all = self.0.read().unwrap_or_else(PoisonError::into_inner);
        Self(RwLock::new(
            all.iter().filter_map(|(key, value)| Some((key.clone(), keep(key, value)?))).collect(),
        ))
    }

    pub(crate) fn get_or_try<Q, E>(&self, key: &Q, make: impl FnOnce() -> Result<V, E>) -> Result<V, E>
    where
        Q: Hash + Eq + ToOwned<Owned = K> + ?Sized,
        K: Borrow<Q>,
    {
        match self.get(key) {
            Some(value) => Ok(value),
            None => make().map(|value| self.insert(key.to_owned(), value)),
        }
    }
}
