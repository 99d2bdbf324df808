//! The result of a build, and printing it.

use std::fmt;
use std::io::{self, Write};

use foldhash::{HashMap, HashSet};
use krustomize_yaml::{Node, Span, print, to_yaml};

use crate::history::{History, Journal};
use crate::resource::{Id, Resource};
use crate::workers::with_stack;
use crate::{Diagnostic, Engine, Result};

/// How much is printed into one buffer. The buffers are reused, so the output is never whole in memory.
const BATCH_WEIGHT: usize = 128 << 10;

/// How much output is worth one more thread, whose buffer must hold the largest object.
const WORTH_A_BUFFER: usize = 8 << 20;

/// A finished Kubernetes object.
#[derive(Clone)]
pub struct Object {
    node: Node,
    id: Id,
    weight: usize,
}

impl Object {
    pub(crate) fn new(resource: Resource, weight: usize) -> Self {
        Self { node: resource.node, id: resource.id, weight }
    }

    /// Its `apiVersion`.
    pub fn api_version(&self) -> &str {
        &self.id.api_version
    }

    /// Its `kind`.
    pub fn kind(&self) -> &str {
        &self.id.kind
    }

    /// Its `metadata.name`, or failing that its `metadata.generateName`.
    pub fn name(&self) -> &str {
        &self.id.name
    }

    /// Its `metadata.namespace`, if it has one.
    pub fn namespace(&self) -> Option<&str> {
        Some(self.id.namespace.as_str()).filter(|namespace| !namespace.is_empty())
    }

    /// Its content. A [`Node`] can be serialised with serde.
    pub fn node(&self) -> &Node {
        &self.node
    }

    /// The same object with other content, whose identity is read again.
    #[must_use]
    pub fn with_node(mut self, node: Node) -> Self {
        self.id.refresh(&node, krustomize_patch::Schema::kustomize());
        Self { node, ..self }
    }

    /// The object as one YAML document.
    pub fn to_yaml(&self) -> String {
        with_stack(|| to_yaml(&self.node))
    }
}

/// Shows the identity alone, since the content may be secret.
impl fmt::Debug for Object {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}", self.id)
    }
}

/// The objects of a kustomization, and what there is to say about them.
pub struct Build<'e> {
    engine: &'e Engine,
    objects: Vec<Object>,
    diagnostics: Vec<Diagnostic>,
    histories: Vec<History>,
}

impl<'e> Build<'e> {
    pub(crate) fn new(
        engine: &'e Engine,
        objects: Vec<Object>,
        notices: Vec<Diagnostic>,
        journal: Journal,
    ) -> Self {
        let mut seen = HashSet::default();
        let fresh: Vec<bool> =
            notices.iter().map(|notice| seen.insert((notice.span(), notice.message()))).collect();
        let fresh = notices.iter().zip(fresh).filter(|(_, fresh)| *fresh);
        Self {
            engine,
            objects,
            histories: journal.into_histories(&engine.loader.sources),
            diagnostics: fresh.map(|(notice, _)| notice.clone().placed(&engine.loader.sources)).collect(),
        }
    }

    /// The objects, in the order of the output.
    pub fn objects(&self) -> &[Object] {
        &self.objects
    }

    /// The warnings, and a note for each repair, each given once.
    pub fn diagnostics(&self) -> &[Diagnostic] {
        &self.diagnostics
    }

    /// What happened to each object, in the order of the output, and then to those that were deleted.
    /// It is empty unless [`Options::history`](crate::Options::history) is set.
    pub fn histories(&self) -> &[History] {
        &self.histories
    }

    /// All objects as one YAML stream.
    pub fn to_yaml(&self) -> String {
        self.objects.iter().map(Object::to_yaml).collect::<Vec<_>>().join("---\n")
    }

    /// Writes what [`to_yaml`](Self::to_yaml) gives, printing large builds in parallel.
    pub fn write_yaml(&self, mut out: impl Write) -> io::Result<()> {
        let mut weight = 0;
        let mut batches = self.objects.split_inclusive(|object| {
            weight = if weight >= BATCH_WEIGHT { 0 } else { weight } + object.weight;
            weight >= BATCH_WEIGHT
        });
        let total: usize = self.objects.iter().map(|object| object.weight).sum();
        let buffers = self.engine.loader.workers.width().min(1 + total / WORTH_A_BUFFER);
        let mut jobs: Vec<(&[Object], String)> = vec![Default::default(); buffers];
        let mut separator = "---\n".len();
        loop {
            jobs.iter_mut().for_each(|(batch, _)| *batch = batches.next().unwrap_or_default());
            jobs.retain(|(batch, _)| !batch.is_empty());
            if jobs.is_empty() {
                return out.flush();
            }
            self.engine
                .loader
                .workers
                .map_mut(&mut jobs, |(batch, text)| with_stack(|| print_batch(batch, text)));
            jobs.iter().try_for_each(|(_, text)| {
                out.write_all(&text.as_bytes()[std::mem::take(&mut separator)..])
            })?;
        }
    }

    /// The name of each object's own file, as `kustomize build -o DIR` has it.
    ///
    /// Fails if a name would lead out of the directory, or if two objects would get one file.
    pub fn file_names(&self) -> Result<Vec<String>> {
        let namespaced = self.objects.iter().filter(|object| !object.id.cluster_scoped);
        let namespaces: HashSet<&str> = namespaced.map(|object| object.id.effective_namespace()).collect();
        let mut taken: HashMap<String, Span> = HashMap::default();
        let name = |Object { id, node, .. }: &Object| {
            let namespace =
                if namespaces.len() > 1 && !id.cluster_scoped { id.effective_namespace() } else { "" };
            let parts = [namespace, id.group(), id.version(), &id.kind, &id.name];
            let name = parts
                .into_iter()
                .filter(|part| !part.is_empty())
                .collect::<Vec<_>>()
                .join("_")
                .to_lowercase()
                + ".yaml";
            if name.contains(['/', '\\', '\0']) || (cfg!(windows) && name.contains(':')) {
                return Err(Diagnostic::error(
                    node.span,
                    format!("{id} cannot have a file of its own: `{name}` is not a plain file name"),
                ));
            }
            match taken.insert(name.clone(), node.span) {
                Some(other) => {
                    Err(Diagnostic::error(node.span, format!("two objects would be written to `{name}`"))
                        .related(other, "the other"))
                }
                None => Ok(name),
            }
        };
        self.objects
            .iter()
            .map(name)
            .collect::<Result<_>>()
            .map_err(|error| error.placed(&self.engine.loader.sources))
    }
}

fn print_batch(batch: &[Object], text: &mut String) {
    let weight: usize = batch.iter().map(|object| object.weight).sum();
    let room = weight + weight / 2;
    // Growing a buffer would copy it, and need room for both. Freed first, its place can serve again.
    if text.capacity() < room {
        *text = String::new();
    }
    text.clear();
    text.reserve_exact(room);
    for object in batch {
        text.push_str("---\n");
        print(&object.node, text);
    }
}

impl fmt::Debug for Build<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Build")
            .field("objects", &self.objects)
            .field("diagnostics", &self.diagnostics)
            .finish()
    }
}
