//! The result of a build, and printing it.

use std::fmt;
use std::io::{self, Write};
use std::sync::Arc;

use foldhash::{HashMap, HashSet};
use krustomize_core::{Diagnostic, Result, Sink, with_stack};
use krustomize_yaml::{Sources, Span, print};

use crate::history::{History, Journal};
use crate::load::Loader;
use crate::object::Object;
use crate::workers::Workers;

/// How much is printed into one buffer. The buffers are reused, so the output is never whole in memory.
const BATCH_WEIGHT: usize = 128 << 10;

/// How much output is worth one more thread, whose buffer must hold the largest object.
const WORTH_A_BUFFER: usize = 8 << 20;

/// The objects of a kustomization, and what there is to say about them.
pub struct Build {
    sources: Arc<Sources>,
    workers: Arc<Workers>,
    objects: Vec<Object>,
    diagnostics: Vec<Diagnostic>,
    histories: Vec<History>,
}

impl Build {
    pub(crate) fn new(loader: &Loader, objects: Vec<Object>, sink: Sink, journal: Journal) -> Self {
        Self {
            sources: Arc::clone(&loader.sources),
            workers: Arc::clone(&loader.workers),
            objects,
            histories: journal.into_histories(&loader.sources),
            diagnostics: sink.finish(&loader.sources),
        }
    }

    /// The texts that the spans of its objects lie in.
    pub fn sources(&self) -> &Arc<Sources> {
        &self.sources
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
        let buffers = self.workers.width().min(1 + total / WORTH_A_BUFFER);
        let mut jobs: Vec<(&[Object], String)> = vec![Default::default(); buffers];
        let mut separator = "---\n".len();
        loop {
            for (batch, _) in &mut jobs {
                *batch = batches.next().unwrap_or_default();
            }
            jobs.retain(|(batch, _)| !batch.is_empty());
            if jobs.is_empty() {
                return out.flush();
            }
            self.workers.map_mut(&mut jobs, |(batch, text)| with_stack(|| print_batch(batch, text)));
            for (_, text) in &jobs {
                out.write_all(&text.as_bytes()[std::mem::take(&mut separator)..])?;
            }
        }
    }

    /// The name of each object's own file, as `kustomize build -o DIR` has it.
    ///
    /// Fails if a name would lead out of the directory, or if two objects would get one file.
    pub fn file_names(&self) -> Result<Vec<String>> {
        let namespaced = self.objects.iter().filter(|object| !object.id.cluster_scoped);
        let namespaces: HashSet<&str> = namespaced.map(|object| object.id.effective_namespace()).collect();
        let mut taken: HashMap<String, Span> = HashMap::default();
        let name = |object: &Object| {
            let (id, node) = (&object.id, object.node());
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
        self.objects.iter().map(name).collect::<Result<_>>().map_err(|error| error.placed(&self.sources))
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
        print(object.node(), text);
    }
}

impl fmt::Debug for Build {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Build")
            .field("objects", &self.objects)
            .field("diagnostics", &self.diagnostics)
            .finish()
    }
}
