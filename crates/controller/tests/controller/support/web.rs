//! Stands in for source-controller's file server and for notification-controller.

use std::collections::HashMap;
use std::sync::{Arc, Mutex, MutexGuard};

use axum::Router;
use axum::body::Bytes;
use flate2::Compression;
use flate2::write::GzEncoder;
use http::{Method, StatusCode, Uri};
use serde_json::Value;
use sha2::{Digest, Sha256};
use tokio::runtime::Runtime;

pub(crate) struct Web {
    pub(crate) url: String,
    state: Arc<Mutex<State>>,
    _runtime: Runtime,
}

#[derive(Default)]
pub(crate) struct State {
    /// By path.
    pub(crate) files: HashMap<String, Vec<u8>>,
    pub(crate) downloads: usize,
    /// Every download is answered with a 503.
    pub(crate) is_down: bool,
    pub(crate) notifications: Vec<Value>,
}

impl Web {
    pub(super) fn start() -> Self {
        let runtime = tokio::runtime::Builder::new_multi_thread().worker_threads(1).enable_all().build();
        let (runtime, state) = (runtime.expect("a runtime"), Arc::<Mutex<State>>::default());
        let listener = runtime.block_on(tokio::net::TcpListener::bind("127.0.0.1:0")).expect("a port");
        let url = format!("http://{}", listener.local_addr().expect("an address"));
        let shared = Arc::clone(&state);
        let handler = move |method: Method, uri: Uri, body: Bytes| {
            std::future::ready(shared.lock().expect("not poisoned").answer(&method, uri.path(), &body))
        };
        runtime.spawn(axum::serve(listener, Router::new().fallback(handler)).into_future());
        Self { url, state, _runtime: runtime }
    }

    pub(crate) fn state(&self) -> MutexGuard<'_, State> {
        self.state.lock().expect("not poisoned")
    }
}

impl State {
    fn answer(&mut self, method: &Method, path: &str, body: &[u8]) -> Result<Vec<u8>, StatusCode> {
        if method == Method::POST {
            self.notifications.push(serde_json::from_slice(body).map_err(|_| StatusCode::BAD_REQUEST)?);
            return Ok(Vec::new());
        }
        self.downloads += 1;
        if self.is_down {
            return Err(StatusCode::SERVICE_UNAVAILABLE);
        }
        self.files.get(path).cloned().ok_or(StatusCode::NOT_FOUND)
    }
}

/// A `.tar.gz`, whose names are taken as they are.
pub(crate) fn archive(files: &[(impl AsRef<str>, impl AsRef<[u8]>)]) -> Vec<u8> {
    let mut builder = tar::Builder::new(GzEncoder::new(Vec::new(), Compression::fast()));
    for (name, content) in files {
        let (name, content, mut header) = (name.as_ref(), content.as_ref(), tar::Header::new_gnu());
        header.as_old_mut().name[..name.len()].copy_from_slice(name.as_bytes());
        header.set_size(content.len() as u64);
        header.set_cksum();
        builder.append(&header, content).expect("in memory");
    }
    builder.into_inner().and_then(GzEncoder::finish).expect("in memory")
}

pub(crate) fn digest(bytes: &[u8]) -> String {
    Sha256::digest(bytes).iter().fold("sha256:".to_owned(), |text, byte| format!("{text}{byte:02x}"))
}
