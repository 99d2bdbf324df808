//! A list that only grows, and whose clones share what they have in common.

use std::sync::Arc;

/// A base's objects go to many overlays, each of which adds to their history without copying it.
#[derive(Debug)]
pub(crate) struct Trail<T>(Option<Arc<(T, Trail<T>)>>);

impl<T> Trail<T> {
    pub(crate) fn push(&mut self, item: T) {
        *self = Self(Some(Arc::new((item, std::mem::take(self)))));
    }

    pub(crate) fn is_empty(&self) -> bool {
        self.0.is_none()
    }

    /// The items, newest first.
    pub(crate) fn iter(&self) -> impl Iterator<Item = &T> + Clone {
        std::iter::successors(self.0.as_deref(), |(_, rest)| rest.0.as_deref()).map(|(item, _)| item)
    }

    /// The items, oldest first.
    pub(crate) fn in_order(&self) -> Vec<&T> {
        let mut items: Vec<&T> = self.iter().collect();
        items.reverse();
        items
    }
}

impl<T> Default for Trail<T> {
    fn default() -> Self {
        Self(None)
    }
}

impl<T> Clone for Trail<T> {
    fn clone(&self) -> Self {
        Self(self.0.clone())
    }
}

impl<T> FromIterator<T> for Trail<T> {
    fn from_iter<I: IntoIterator<Item = T>>(items: I) -> Self {
        let mut trail = Self::default();
        for item in items {
            trail.push(item);
        }
        trail
    }
}

/// Unlinks in a loop, since the derived drop would recurse as deep as the trail is long.
impl<T> Drop for Trail<T> {
    fn drop(&mut self) {
        while let Some((_, mut rest)) = self.0.take().and_then(Arc::into_inner) {
            self.0 = rest.0.take();
        }
    }
}
