//! The result of a build, and printing it.

use std::fmt;
use std::io::{self, Write};
use std::sync::Arc;

use foldhash::{HashMap, HashSet};
use krustomize_core::{Diagnostic, Result, Sink, with_stack};
use krustomize_yaml::{Sources, Span, print_in_pieces};

use crate::history::{History, Journal};
use crate::load::Loader;
use crate::object::Object;
use crate::workers::Workers;

const SEPARATOR: &str = "---\n";

/// How much is written at a time. The output is never whole in memory.
const PIECE: usize = 56 << 10;
/// A piece ends with a whole entry, so its buffer has room for some more.
const PIECE_ROOM: usize = 64 << 10;

/// How much a thread prints before it hands its pieces over.
const BATCH_WEIGHT: usize = 256 << 10;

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
        self.objects.iter().map(Object::to_yaml).collect::<Vec<_>>().join(SEPARATOR)
    }

    /// Writes what [`to_yaml`](Self::to_yaml) gives, printing large builds in parallel.
    pub fn write_yaml(&self, mut out: impl Write) -> io::Result<()> {
        let mut separator = SEPARATOR.len();
        let mut write = |piece: &str| out.write_all(&piece.as_bytes()[std::mem::take(&mut separator)..]);
        if self.workers.width() == 1 {
            let mut result = Ok(());
            print_all(&self.objects, &mut |piece| {
                if result.is_ok() {
                    result = write(piece);
                }
                piece.clear();
            });
            result?;
        } else {
            self.workers.stream(
                &self.batches(),
                |batch| pieces_of(batch),
                |pieces| pieces.iter().try_for_each(|piece| write(piece)),
            )?;
        }
        out.flush()
    }

    fn batches(&self) -> Vec<&[Object]> {
        let mut weight = 0;
        let is_last = |object: &Object| {
            weight = if weight >= BATCH_WEIGHT { 0 } else { weight } + object.weight;
            weight >= BATCH_WEIGHT
        };
        self.objects.split_inclusive(is_last).collect()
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

/// Prints each object after a separator. `take` gets the text in pieces, and must empty each.
fn print_all(objects: &[Object], take: &mut dyn FnMut(&mut String)) {
    let weight: usize = objects.iter().map(|object| object.weight).sum();
    let mut text = String::with_capacity(weight.min(PIECE_ROOM));
    with_stack(|| {
        for object in objects {
            text.push_str(SEPARATOR);
            print_in_pieces(object.node(), &mut text, PIECE, take);
        }
    });
    if !text.is_empty() {
        take(&mut text);
    }
}

fn pieces_of(objects: &[Object]) -> Vec<String> {
    let mut pieces = Vec::new();
    print_all(objects, &mut |piece| pieces.push(std::mem::replace(piece, String::with_capacity(PIECE_ROOM))));
    pieces
}

impl fmt::Debug for Build {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Build")
            .field("objects", &self.objects)
            .field("diagnostics", &self.diagnostics)
            .finish()
    }
}
