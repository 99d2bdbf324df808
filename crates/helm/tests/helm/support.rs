//! Charts to serve, and renders that count the runs of helm.

use std::io;
use std::path::{Path, PathBuf};
use std::process::{Command, Output};
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};

use flate2::Compression;
use flate2::write::GzEncoder;
use krustomize_build::{Engine, Memory, Options};
use krustomize_helm::{Chart, Charts, Failure, Helm, Manifests, Release};
use krustomize_program::{Processes, Programs};
use krustomize_store::Store;
use krustomize_yaml::Span;

pub(crate) fn program() -> PathBuf {
    std::env::var_os("HELM").map_or("helm".into(), Into::into)
}

/// The chart `web`, whose ConfigMap is named by the value `name`.
pub(crate) fn archive(version: &str) -> Vec<u8> {
    let mut archive = tar::Builder::new(GzEncoder::new(Vec::new(), Compression::fast()));
    for (path, content) in [
        ("Chart.yaml", format!("apiVersion: v2\nname: web\nversion: {version}\n").as_str()),
        ("values.yaml", "name: default\n"),
        ("prod.yaml", "name: prod\n"),
        ("templates/map.yaml", "apiVersion: v1\nkind: ConfigMap\nmetadata:\n  name: {{ .Values.name }}\n"),
    ] {
        let mut header = tar::Header::new_gnu();
        header.set_size(content.len() as u64);
        header.set_mode(0o644);
        archive.append_data(&mut header, format!("web/{path}"), content.as_bytes()).expect("it is in memory");
    }
    archive.into_inner().and_then(GzEncoder::finish).expect("it is in memory")
}

#[derive(Clone, Debug, Default)]
struct Counted(Arc<AtomicUsize>);

impl Programs for Counted {
    fn run(&self, command: &mut Command, input: &[u8]) -> io::Result<Output> {
        self.0.fetch_add(1, Ordering::Relaxed);
        Processes.run(command, input)
    }
}

pub(crate) fn release(chart: Chart) -> Release {
    Release::new("web", "apps", chart, Span::NONE)
}

/// Renders `release` as a new process would, and says how often helm ran.
pub(crate) fn render(release: &Release, cache: &Path, offline: bool) -> (Result<Manifests, Failure>, usize) {
    let runs = Counted::default();
    let mut helm = Helm::new(runs.clone());
    (helm.command, helm.offline) = (program(), offline);
    let engine = Engine::new(Memory::default(), Options::default());
    let result = Charts::new(helm, Some(Store::of_charts(cache, 1 << 20))).render(release, &engine);
    (result, runs.0.load(Ordering::Relaxed))
}

/// The chart and the name of its object, or the kind of failure and its message.
pub(crate) fn outcome(release: &Release, cache: &Path, offline: bool) -> String {
    match render(release, cache, offline).0 {
        Ok(it) => {
            format!("{}: {}", it.chart, it.objects[0].text_at(&["metadata", "name"]).unwrap_or_default())
        }
        Err(Failure::Invalid(error)) => format!("invalid: {}", error.render(false)),
        Err(Failure::Unavailable(error)) => format!("unavailable: {}", error.render(false)),
    }
}

#[track_caller]
pub(crate) fn assert_starts(text: &str, start: &str) {
    assert!(text.starts_with(start), "{text}");
}
