//! Reconciles Flux `Kustomization`s in a cluster, in place of Flux's kustomize-controller.
//!
//! `manager` starts everything, `watches` and `triggers` decide when a Kustomization runs, and
//! `reconcile` is one run. A run uses `artifact`, `render`, `apply` and `health`, in that order. Below those lie
//! `cluster`, which makes the requests, and the plain data of `kustomization`, `desired`, `action` and `id`.

mod action;
mod apply;
mod artifact;
mod cache;
mod cluster;
mod context;
mod desired;
mod duration;
mod election;
mod endpoints;
mod events;
mod expression;
mod failure;
mod flags;
mod health;
mod http;
mod id;
mod json;
mod kustomization;
mod log;
mod manager;
mod metrics;
mod reconcile;
mod render;
mod text;
mod triggers;
mod watches;
mod workers;

use std::process::ExitCode;
use std::sync::{Mutex, MutexGuard, PoisonError};
use std::time::Duration;

use flags::Flags;

/// The name under which Flux owns fields, holds its lease and reports events, and so we do too.
const FLUX_CONTROLLER: &str = "kustomize-controller";

const USER_AGENT_NAME: &str = concat!(env!("CARGO_PKG_NAME"), "/", env!("CARGO_PKG_VERSION"));

/// The work is mostly waiting, and a thread for each of a node's cores would only cost memory.
const THREADS: usize = 2;

/// CEL's parser recurses deeply.
const STACK_BYTES: usize = 16 << 20;

fn main() -> ExitCode {
    let flags = Flags::read();
    log::start(&flags);
    #[allow(deprecated, reason = "the other provider is a large C library")]
    rustls::crypto::ring::default_provider().install_default().ok();
    let mut runtime = tokio::runtime::Builder::new_multi_thread();
    let runtime = runtime.worker_threads(THREADS).thread_stack_size(STACK_BYTES).enable_all().build();
    let ended = runtime.map_err(|error| format!("cannot start threads: {error}")).and_then(|runtime| {
        let ended = runtime.block_on(manager::run(flags));
        // What a thread is still doing is of no more use.
        runtime.shutdown_timeout(Duration::from_secs(1));
        ended
    });
    if let Err(why) = ended {
        tracing::error!("{why}");
        return ExitCode::FAILURE;
    }
    ExitCode::SUCCESS
}

/// No lock here guards more than a map, which a panic cannot leave half changed.
fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

/// Does `work` on a thread of its own.
async fn blocking<T: Send + 'static>(work: impl FnOnce() -> T + Send + 'static) -> T {
    match tokio::task::spawn_blocking(work).await.map_err(tokio::task::JoinError::try_into_panic) {
        Ok(result) => result,
        Err(Ok(panic)) => std::panic::resume_unwind(panic),
        // The runtime is shutting down, and is about to drop the caller.
        Err(Err(_)) => std::future::pending().await,
    }
}
