//! Decides whom a change wakes.
//!
//! A run says what it reads and which version it got, and a watch says which version there is. Comparing
//! the two, rather than scanning specs, loses no change that comes during a run and repeats no run for one
//! that it has already seen.

use std::collections::HashMap;
use std::sync::Mutex;

use futures::channel::mpsc::{UnboundedReceiver, UnboundedSender, unbounded};
use krustomize_flux::GROUP;
use kube::runtime::reflector::ObjectRef;
use tokio_util::sync::CancellationToken;

use crate::id::ObjectId;
use crate::kustomization::{KIND, Kustomization};
use crate::lock;

pub(crate) type Key = ObjectRef<Kustomization>;

pub(crate) fn key_of(id: &ObjectId) -> Key {
    Key::new(&id.name).within(&id.namespace)
}

pub(crate) fn id_of(key: &Key) -> ObjectId {
    ObjectId::new(GROUP, KIND, key.namespace.as_deref().unwrap_or_default(), &key.name)
}

pub(crate) struct Triggers {
    subscriptions: Mutex<HashMap<Key, Subscription>>,
    queue: UnboundedSender<Key>,
}

/// What a Kustomization's latest run has read.
#[derive(Default)]
struct Subscription {
    inputs: HashMap<ObjectId, Versions>,
    /// Tells the run that another is waiting behind it.
    superseded: CancellationToken,
}

/// The empty text is the version of what does not exist.
#[derive(Default)]
struct Versions {
    read: Option<String>,
    watched: Option<String>,
}

impl Triggers {
    pub(crate) fn new() -> (Self, UnboundedReceiver<Key>) {
        let (queue, woken) = unbounded();
        (Self { subscriptions: Mutex::default(), queue }, woken)
    }

    /// Forgets what the last run read. The token is cancelled when the next one is queued.
    pub(crate) fn begin(&self, key: &Key) -> CancellationToken {
        let subscription = Subscription::default();
        let superseded = subscription.superseded.clone();
        lock(&self.subscriptions).insert(key.clone(), subscription);
        superseded
    }

    /// Awaits `read`, and from then on wakes `key` when `input` is no longer at the version of its result.
    pub(crate) async fn follow<T, E>(
        &self,
        key: &Key,
        input: &ObjectId,
        read: impl Future<Output = Result<Option<T>, E>>,
        version: impl FnOnce(&T) -> String,
    ) -> Result<Option<T>, E> {
        self.update(key, input, |_| {});
        let found = read.await;
        let version = found.as_ref().ok().and_then(Option::as_ref).map(version).unwrap_or_default();
        self.update(key, input, |versions| versions.read = Some(version));
        found
    }

    pub(crate) fn unfollow(&self, key: &Key, input: &ObjectId) {
        if let Some(subscription) = lock(&self.subscriptions).get_mut(key) {
            subscription.inputs.remove(input);
        }
    }

    /// A watch has seen `input` at `version`.
    pub(crate) fn observe(&self, input: &ObjectId, version: &str) {
        for (key, subscription) in lock(&self.subscriptions).iter_mut() {
            if let Some(versions) = subscription.inputs.get_mut(input) {
                versions.watched = Some(version.to_owned());
                self.wake_if_behind(key, subscription, input);
            }
        }
    }

    pub(crate) fn wake(&self, key: Key) {
        if let Some(subscription) = lock(&self.subscriptions).get(&key) {
            subscription.superseded.cancel();
        }
        self.enqueue(key);
    }

    pub(crate) fn forget(&self, key: &Key) {
        if let Some(subscription) = lock(&self.subscriptions).remove(key) {
            subscription.superseded.cancel();
        }
    }

    fn update(&self, key: &Key, input: &ObjectId, change: impl FnOnce(&mut Versions)) {
        if let Some(subscription) = lock(&self.subscriptions).get_mut(key) {
            change(subscription.inputs.entry(input.clone()).or_default());
            self.wake_if_behind(key, subscription, input);
        }
    }

    fn wake_if_behind(&self, key: &Key, subscription: &Subscription, input: &ObjectId) {
        if let Some(Versions { read: Some(read), watched: Some(watched) }) = subscription.inputs.get(input)
            && read != watched
        {
            subscription.superseded.cancel();
            self.enqueue(key.clone());
        }
    }

    /// Asks for a run, and lets one that is under way finish.
    pub(crate) fn enqueue(&self, key: Key) {
        // The queue closes only on shutting down.
        self.queue.unbounded_send(key).ok();
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Whether a run that reads version `read` is woken, if the watch sees `during` the read and `after` it.
    async fn is_woken(read: &str, during: Option<&str>, after: Option<&str>) -> bool {
        let ((triggers, mut woken), key) = (Triggers::new(), Key::new("app"));
        let input = ObjectId::new("", "ConfigMap", "shop", "settings");
        let superseded = triggers.begin(&key);
        let reading = async {
            if let Some(version) = during {
                triggers.observe(&input, version);
            }
            Ok::<_, ()>(Some(read))
        };
        assert_eq!(triggers.follow(&key, &input, reading, ToString::to_string).await, Ok(Some(read)));
        if let Some(version) = after {
            triggers.observe(&input, version);
        }
        assert_eq!(woken.try_recv().is_ok(), superseded.is_cancelled());
        superseded.is_cancelled()
    }

    #[tokio::test]
    async fn a_change_wakes_even_if_it_comes_during_the_read() {
        assert!(is_woken("1", None, Some("2")).await);
        assert!(is_woken("1", Some("2"), None).await);
    }

    #[tokio::test]
    async fn what_the_run_has_seen_wakes_nobody() {
        assert!(!is_woken("1", Some("1"), Some("1")).await);
        assert!(!is_woken("1", None, None).await);
    }
}
