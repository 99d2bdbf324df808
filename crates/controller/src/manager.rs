//! Starts the parts, runs them while this replica leads, and stops them.

use std::convert::Infallible;
use std::sync::Arc;
use std::time::Duration;

use futures::StreamExt;
use futures::channel::mpsc::UnboundedReceiver;
use kube::runtime::controller::{self, Action};
use kube::runtime::{applier, reflector};
use tokio::time::{sleep, timeout};
use tokio_util::sync::CancellationToken;
use tokio_util::task::AbortOnDropHandle;

use crate::artifact::Artifacts;
use crate::cluster::Cluster;
use crate::context::Context;
use crate::election::Election;
use crate::events::Events;
use crate::flags::Flags;
use crate::kustomization::Kustomization;
use crate::metrics::Metrics;
use crate::reconcile::reconcile;
use crate::triggers::{Key, Triggers};
use crate::watches::{self, key};
use crate::workers::Workers;

/// How long applies may go on after a signal. Flux's pod is killed after a minute.
const GRACE: Duration = Duration::from_secs(30);
const GRACE_FOR_EVENTS: Duration = Duration::from_secs(5);

const SWEEP_PERIOD: Duration = Duration::from_secs(10 * 60);

/// The other ends of the context's triggers and store.
struct Feeds {
    woken: UnboundedReceiver<Key>,
    writer: reflector::store::Writer<Kustomization>,
}

/// Returns after a signal, or with the reason why it cannot go on.
pub(crate) async fn run(flags: Flags) -> Result<(), String> {
    if flags.insecure_kubeconfig_exec {
        return Err(
            "`--insecure-kubeconfig-exec` is not supported: a kubeconfig may never run a program".into()
        );
    }
    let shutdown = on_signal().map_err(|error| format!("cannot listen for signals: {error}"))?;
    let host = std::env::var("HOSTNAME").unwrap_or_else(|_| env!("CARGO_PKG_NAME").to_owned());
    let (context, feeds) = connect(flags, &host, shutdown).await?;
    let election = context.flags.election.enabled.then(|| Election::new(&context, &host)).transpose()?;
    crate::endpoints::start(&context).await?;
    let Some(mut election) = election else {
        work(&context, feeds).await;
        return Ok(());
    };
    if context.shutdown.run_until_cancelled(election.win()).await.is_some() {
        tokio::select! {
            () = work(&context, feeds) => {}
            // Dropping the work aborts every run at once.
            () = election.hold() => return Err("the lease was lost".into()),
        }
    }
    election.resign().await;
    Ok(())
}

async fn connect(
    flags: Flags,
    host: &str,
    shutdown: CancellationToken,
) -> Result<(Arc<Context>, Feeds), String> {
    let config = kube::Config::infer().await.map_err(|_| {
        "there is no cluster: KUBECONFIG names no readable kubeconfig with a current context, and this is not a pod"
    })?;
    let namespace = flags.runtime_namespace.clone().filter(|namespace| !namespace.is_empty());
    let namespace = namespace.unwrap_or_else(|| config.default_namespace.clone());
    let metrics = Arc::new(Metrics::new(flags.concurrent));
    let cluster = Cluster::connect(config, Arc::clone(&metrics));
    let cluster = cluster.map_err(|error| format!("cannot use the cluster's credentials: {error}"))?;
    let artifacts = Artifacts::new(&flags, Arc::clone(&metrics));
    let ((triggers, woken), (store, writer)) = (Triggers::new(), reflector::store());
    let context = Context {
        artifacts: artifacts.map_err(|error| format!("cannot make a temporary directory: {error}"))?,
        events: Events::new(cluster.clone(), host.to_owned(), &flags.events_addr),
        workers: Workers::new(&flags),
        remote_clusters: Default::default(),
        run_states: Default::default(),
        flags,
        namespace,
        cluster,
        store,
        triggers,
        metrics,
        shutdown,
    };
    Ok((Arc::new(context), Feeds { woken, writer }))
}

/// Reconciles until the shutdown, and then until the runs that are under way have ended.
async fn work(context: &Arc<Context>, Feeds { woken, writer }: Feeds) {
    tracing::info!(version = env!("CARGO_PKG_VERSION"), "reconciling");
    context.metrics.is_leader.set(1);
    let queue = woken.take_until(context.shutdown.clone().cancelled_owned()).map(Ok::<_, Infallible>);
    let start = |object: Arc<Kustomization>, context| {
        AbortOnDropHandle::new(tokio::spawn(reconcile(context, key(&object))))
    };
    // A task fails only by a panic, which has been logged.
    let retry = |object: Arc<Kustomization>, _: &_, context: Arc<Context>| {
        Action::requeue(context.back_off(&key(&object)))
    };
    let runs = applier(
        start,
        retry,
        Arc::clone(context),
        context.store.clone(),
        queue,
        controller::Config::default(),
    );
    let out_of_grace = async {
        context.shutdown.cancelled().await;
        tracing::info!("shutting down");
        context.workers.close();
        // With nothing listed yet there is no run, and the applier would wait for the list.
        if !context.store.is_empty() {
            sleep(GRACE).await;
        }
    };
    tokio::select! {
        () = runs.for_each(async |_| {}) => {}
        () = out_of_grace => {}
        () = watches::watch(context, writer) => {}
        () = sweep(context) => {}
    }
    timeout(GRACE_FOR_EVENTS, context.events.flush()).await.ok();
}

async fn sweep(context: &Context) {
    loop {
        sleep(SWEEP_PERIOD).await;
        context.drop_idle();
    }
}

#[cfg(unix)]
fn on_signal() -> std::io::Result<CancellationToken> {
    use tokio::signal::unix::{SignalKind, signal};
    let shutdown = CancellationToken::new();
    for kind in [SignalKind::terminate(), SignalKind::interrupt()] {
        let (mut signal, shutdown) = (signal(kind)?, shutdown.clone());
        tokio::spawn(async move { signal.recv().await.map(|()| shutdown.cancel()) });
    }
    Ok(shutdown)
}

#[cfg(not(unix))]
fn on_signal() -> std::io::Result<CancellationToken> {
    let (mut signal, shutdown) = (tokio::signal::windows::ctrl_c()?, CancellationToken::new());
    let cancel = shutdown.clone();
    tokio::spawn(async move { signal.recv().await.map(|()| cancel.cancel()) });
    Ok(shutdown)
}
