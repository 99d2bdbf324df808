//! What becomes of one Application.

use std::path::PathBuf;

use krustomize_build::{Engine, History, Object};
use krustomize_core::Diagnostic;
use krustomize_core::kubernetes::is_argocd_own_cluster;
use krustomize_helm::Charts;
use krustomize_yaml::{Node, old_bool};

use crate::application::qualified_name;
use crate::deferred::Deferred;
use crate::halt::Halt;
use crate::reads::Reads;

/// An Application, an ApplicationSet that could not be expanded in full, or the directory that they start from.
#[derive(Clone)]
#[non_exhaustive]
pub struct Unit {
    /// `namespace/name`, `ApplicationSet namespace/name` or `root directory`. A repeated name gets a number.
    pub name: String,
    /// The name or server of its cluster. It is empty for the cluster that Argo CD runs in.
    pub destination: String,
    /// The `spec` of the Application or the set.
    pub definition: Option<Node>,
    /// Whether an object that leaves it is deleted from the cluster without anyone's say.
    pub prunes: bool,
    /// Whether its objects are deleted when it is.
    pub deletes_with_itself: bool,
    /// Whether Argo CD deploys it. Someone else applies the root directory.
    pub is_deployed: bool,
    /// Its objects, or why there are none.
    pub state: State,
    pub(crate) reads: Reads,
}

/// How far a [`Unit`] has been rendered.
#[derive(Clone)]
pub enum State {
    /// All the way.
    Rendered {
        /// In the order of its sources.
        objects: Vec<Object>,
        /// The warnings and notes.
        diagnostics: Vec<Diagnostic>,
        /// What happened to the objects of its kustomizations, if the engine keeps that.
        histories: Vec<History>,
        /// The name and version of its chart, or of several with commas between them.
        chart: Option<String>,
    },
    /// It has a chart, which is rendered only on demand.
    Deferred(Deferred),
    /// It cannot be rendered here. The warning says why.
    Skipped(Diagnostic),
    /// Argo CD could not render it either.
    Failed(Diagnostic),
}

impl Unit {
    /// The directories that its sources name.
    pub fn directories(&self) -> &[PathBuf] {
        &self.reads.directories
    }

    pub(crate) fn root(state: State, reads: Reads) -> Self {
        Self {
            name: "root directory".to_owned(),
            destination: String::new(),
            definition: None,
            prunes: true,
            deletes_with_itself: false,
            is_deployed: false,
            state,
            reads,
        }
    }

    pub(crate) fn application(object: &Node, state: State, reads: Reads) -> Self {
        let destination = |key| object.text_at(&["spec", "destination", key]).filter(|text| !text.is_empty());
        let destination = destination("name").or(destination("server")).unwrap_or_default();
        let is_own = is_argocd_own_cluster(destination);
        let automated = |key| {
            let text = object.text_at(&["spec", "syncPolicy", "automated", key])?;
            text.to_ascii_lowercase().parse().ok().or(old_bool(text))
        };
        let finalizers = object.at(&["metadata", "finalizers"]).map_or(&[][..], Node::items);
        let deletes = |name: &str| name.split('/').next() == Some("resources-finalizer.argocd.argoproj.io");
        Self {
            name: qualified_name(object),
            destination: if is_own { String::new() } else { destination.to_owned() },
            definition: object.get("spec").cloned(),
            prunes: automated("prune") == Some(true) && automated("enabled") != Some(false),
            deletes_with_itself: finalizers.iter().filter_map(Node::text).any(|name| deletes(name)),
            is_deployed: true,
            state,
            reads,
        }
    }

    pub(crate) fn set(object: &Node, state: State, reads: Reads) -> Self {
        let name = format!("ApplicationSet {}", qualified_name(object));
        Self { name, ..Self::application(object, state, reads) }
    }

    /// Its objects, if it has been rendered.
    pub(crate) fn nodes(&self) -> impl Iterator<Item = &Node> {
        let objects = if let State::Rendered { objects, .. } = &self.state { &objects[..] } else { &[] };
        objects.iter().map(Object::node)
    }
}

impl State {
    pub(crate) fn finished(deferred: &Deferred, host: &Engine, charts: Option<&Charts>, fresh: bool) -> Self {
        let (output, charts) = match deferred.finish(host, charts, fresh) {
            Ok(finished) => finished,
            Err(halt) => return Self::halted(halt, host),
        };
        let (objects, histories): (_, Vec<_>) = output.objects.into_iter().unzip();
        Self::Rendered {
            objects,
            diagnostics: output.diagnostics.into_iter().map(|one| one.placed(host.sources())).collect(),
            histories: histories.into_iter().flatten().chain(output.deleted).collect(),
            chart: (!charts.is_empty()).then(|| charts.join(", ")),
        }
    }

    pub(crate) fn halted(halt: Halt, host: &Engine) -> Self {
        match halt {
            Halt::Skipped(reason) => Self::Skipped(reason.placed(host.sources())),
            Halt::Failed(error) => Self::Failed(error.placed(host.sources())),
        }
    }
}
