//! The watches that feed the [`Triggers`](crate::triggers::Triggers).

use std::collections::HashMap;
use std::fmt::Debug;
use std::pin::pin;
use std::time::Duration;

use futures::future::{join, join_all, join4};
use futures::{Stream, StreamExt};
use k8s_openapi::api::core::v1::{ConfigMap, Secret};
use kube::api::{ApiResource, DynamicObject, GroupVersionKind, PartialObjectMeta};
use kube::core::NamespaceResourceScope;
use kube::runtime::WatchStreamExt;
use kube::runtime::reflector::store::Writer;
use kube::runtime::watcher::{self, Config, Event, watcher};
use kube::{Api, Resource, ResourceExt};
use serde::de::DeserializeOwned;

use crate::artifact::{Artifact, SOURCE_GROUP, SOURCE_KINDS};
use crate::context::Context;
use crate::flags::Gate;
use crate::id::ObjectId;
use crate::kustomization::Kustomization;
use crate::triggers::{Key, key_of};

/// How often to look for the CRD of a source that is not installed.
const DISCOVERY_PERIOD: Duration = Duration::from_secs(15);

/// Keeps `store` up to date, and wakes Kustomizations. It never ends.
pub(crate) async fn watch(context: &Context, store: Writer<Kustomization>) {
    let sources = join_all(SOURCE_KINDS.map(|kind| sources(context, kind)));
    let configs = async {
        if !context.flags.has(Gate::DisableConfigWatchers) {
            join(configs::<ConfigMap>(context), configs::<Secret>(context)).await;
        }
    };
    join4(own_shard(context, store), other_shards(context), sources, configs).await;
}

async fn own_shard(context: &Context, mut writer: Writer<Kustomization>) {
    let store = writer.as_reader();
    let mut last_triggers = HashMap::new();
    let mut events = pin!(kustomizations(context, &context.flags.watch_label_selector));
    while let Some(event) = events.next().await {
        writer.apply_watcher_event(&event);
        // A run can only start for what is in the store, and a list is there only once it is whole.
        let (present, gone) = match event {
            Event::Init | Event::InitApply(_) => continue,
            Event::Apply(object) => (vec![object.into()], Vec::new()),
            Event::Delete(object) => (Vec::new(), vec![key(&object)]),
            Event::InitDone => (
                store.state(),
                last_triggers.keys().filter(|key| store.get(key).is_none()).cloned().collect(),
            ),
        };
        for key in gone {
            last_triggers.remove(&key);
            context.forget(&key);
        }
        for object in present {
            if last_triggers.insert(key(&object), object.run_trigger()) != Some(object.run_trigger()) {
                context.triggers.wake(key(&object));
            }
            context.triggers.observe(&object.id(), &object.readiness());
        }
    }
}

/// A dependency may be another controller's.
async fn other_shards(context: &Context) {
    if !context.flags.watch_label_selector.is_empty() {
        let events = kustomizations(context, "");
        events.for_each(async |event| observe(context, &(), event, Kustomization::readiness)).await;
    }
}

fn kustomizations(context: &Context, selector: &str) -> impl Stream<Item = Event<Kustomization>> {
    let events = events(api(context), selector).modify(Kustomization::drop_unwatched_fields);
    events.filter_map(async |event| event.map_err(|error| log("Kustomization", &error)).ok())
}

async fn configs<K>(context: &Context)
where
    K: Resource<DynamicType = (), Scope = NamespaceResourceScope> + Clone + Debug + Send + 'static,
{
    let mut events =
        pin!(events(api::<PartialObjectMeta<K>>(context), &context.flags.watch_configs_label_selector));
    while let Some(event) = events.next().await {
        match event {
            Ok(event) => observe(context, &(), event, |object| object.resource_version().unwrap_or_default()),
            Err(error) => log(&K::kind(&()), &error),
        }
    }
}

/// Watches one kind of source, whenever its CRD is installed.
async fn sources(context: &Context, kind: &str) {
    let any = ObjectId::new(SOURCE_GROUP, kind, &context.namespace, "any");
    let version = |source: &DynamicObject| Artifact::version(Artifact::of(&source.data["status"]).as_ref());
    loop {
        let found = context.cluster.locate_any_version(&any, "v1").await;
        if let Ok(Some(address)) =
            found.inspect_err(|error| tracing::error!(kind, "cannot look for a CRD: {error}"))
        {
            let kind_of = GroupVersionKind::gvk(SOURCE_GROUP, &address.version, kind);
            let resource = ApiResource::from_gvk_with_plural(&kind_of, &address.plural);
            let mut events = pin!(events(dynamic_api(context, &resource), ""));
            while let Some(event) = events.next().await {
                match event {
                    // With no artifact there is nothing new to apply.
                    Ok(Event::Apply(source) | Event::InitApply(source)) if version(&source).is_empty() => {}
                    Ok(event) => observe(context, &resource, event, version),
                    Err(error) if is_unserved(&error) => break,
                    Err(error) => log(kind, &error),
                }
            }
        }
        tokio::time::sleep(DISCOVERY_PERIOD).await;
    }
}

fn events<K>(api: Api<K>, selector: &str) -> impl Stream<Item = watcher::Result<Event<K>>> + use<K>
where
    K: Resource + Clone + DeserializeOwned + Debug + Send + 'static,
{
    let config = if selector.is_empty() { Config::default() } else { Config::default().labels(selector) };
    watcher(api, config).default_backoff()
}

fn api<K: Resource<DynamicType = (), Scope = NamespaceResourceScope>>(context: &Context) -> Api<K> {
    let client = context.cluster.client();
    if context.flags.watch_all_namespaces {
        Api::all(client)
    } else {
        Api::namespaced(client, &context.namespace)
    }
}

fn dynamic_api(context: &Context, resource: &ApiResource) -> Api<DynamicObject> {
    let client = context.cluster.client();
    if context.flags.watch_all_namespaces {
        Api::all_with(client, resource)
    } else {
        Api::namespaced_with(client, &context.namespace, resource)
    }
}

fn observe<K: Resource>(
    context: &Context,
    kind: &K::DynamicType,
    event: Event<K>,
    version: impl Fn(&K) -> String,
) {
    let (version, object) = match event {
        Event::Apply(object) | Event::InitApply(object) => (version(&object), object),
        Event::Delete(object) => (String::new(), object),
        Event::Init | Event::InitDone => return,
    };
    let namespace = object.namespace().unwrap_or_default();
    context
        .triggers
        .observe(&ObjectId::new(&K::group(kind), &K::kind(kind), &namespace, &object.name_any()), &version);
}

/// Without the uid and version that `Key::from_obj` adds.
pub(crate) fn key(object: &Kustomization) -> Key {
    key_of(&object.id())
}

fn is_unserved(error: &watcher::Error) -> bool {
    use watcher::Error::{InitialListFailed, WatchStartFailed};
    matches!(error, InitialListFailed(kube::Error::Api(status)) | WatchStartFailed(kube::Error::Api(status)) if status.code == 404)
}

fn log(kind: &str, error: &watcher::Error) {
    // A watch that has fallen behind lists again, which is routine.
    if !matches!(error, watcher::Error::WatchError(status) if status.code == 410) {
        tracing::error!(kind, "a watch failed and will start again: {error}");
    }
}
