//! Finds, fetches and parses everything that a build includes, before any of it is evaluated.
//!
//! The result is a graph, in which a base that is included many times is one node. An error in the input does not
//! end the walk: it stays with its kustomization, so that [`Resolved::errors`] can report all of them at once.

mod errors;
mod graph;
mod reach;
mod releases;
mod route;

use std::ffi::OsString;
use std::path::Path;
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use foldhash::{HashMap, HashSet};
use krustomize_core::{Diagnostic, Result, Sink, Tag, with_stack};
use krustomize_kustomization::{HelmChart, Kind, Kustomization, Transformer, Word, is_kustomization, is_url};
use krustomize_yaml::Meter;

use crate::fs::FileKind;
use crate::generate::{Amendment, Charts};
use crate::limits;
use crate::load::{KustomizationFile, Loader, Located, Memo, Parsed, Reader};
use crate::programs::ChartRenderer;
use crate::transform::LoadedTransformer;
use graph::Summary;
pub(crate) use graph::{Content, Include, Resolved};
pub(crate) use reach::Reach;
use releases::Releases;
use route::Route;

/// The kustomizations that have been resolved, by directory.
pub(crate) type ResolvedMemo = Memo<OsString, Arc<Resolved>>;

/// What a list of a kustomization may name.
#[derive(Clone, Copy, PartialEq, Eq)]
enum List {
    Resources,
    Components,
    /// `generators`, `transformers` or `validators`.
    Configs,
}

pub(crate) struct Resolver<'a> {
    pub(crate) loader: &'a Loader,
    pub(crate) meter: &'a Meter,
    pub(crate) helm: Option<&'a dyn ChartRenderer>,
    pub(crate) memo: &'a ResolvedMemo,
}

impl Resolver<'_> {
    /// Resolves the kustomization in `directory` as the top of a build.
    pub(crate) fn top(&self, directory: &Located) -> Result<Arc<Resolved>> {
        self.directory(&Route::top(&directory.path), directory)
    }

    /// The same with `file` in the place of the directory's own.
    pub(crate) fn amended(&self, directory: &Located, file: KustomizationFile) -> Result<Arc<Resolved>> {
        self.kustomization(&Route::top(&directory.path), Arc::new(file)).map(Arc::new)
    }

    fn directory(&self, route: &Route, directory: &Located) -> Result<Arc<Resolved>> {
        let resolved = self.remembered(route, directory)?;
        resolved.uses.fetch_add(1, Relaxed);
        Ok(resolved)
    }

    fn remembered(&self, route: &Route, directory: &Located) -> Result<Arc<Resolved>> {
        // One that is too deep by this route is resolved again, which finds the entry that passes the limit.
        let known = self.memo.get(directory.key()).filter(|known| route.has_room_for(known.summary.height));
        if let Some(known) = known {
            route.check_no_cycle_through(&known, &mut HashSet::default())?;
            return Ok(known);
        }
        let file = match self.loader.kustomization(directory) {
            Ok(file) => file,
            // The fault is the entry's, or the build's.
            Err(error) if error.span() == directory.span || error.tag() != Tag::Input => return Err(error),
            Err(error) => Arc::new(KustomizationFile::unreadable(error)),
        };
        let resolved = with_stack(|| self.kustomization(route, file))?;
        Ok(self.memo.insert(directory.key().to_owned(), Arc::new(resolved)))
    }

    fn kustomization(&self, route: &Route, file: Arc<KustomizationFile>) -> Result<Resolved> {
        let (kustomization, sink) = (&file.kustomization, Sink::default());
        let reader =
            Reader { loader: self.loader, directory: route.directory, sink: &sink, meter: self.meter };
        sink.extend(file.warnings.iter().chain(&file.errors).cloned());
        refuse_repeated_files(kustomization, reader)?;

        // A fetch takes long, and is not worth making for a file that has to be corrected first.
        let may_fetch = file.errors.is_none();
        let steps: Vec<&Transformer> =
            kustomization.steps.iter().filter(|step| may_fetch || !names_url(step)).collect();
        let steps = reader.map_all(&steps, |reader, step| LoadedTransformer::load(step, reader))?;
        let includes = |list, entries: &[&[Word]]| {
            let entries = entries.iter().copied().flatten().filter(|entry| may_fetch || !is_url(entry));
            self.includes(route, reader, list, entries.collect())
        };
        let resources = includes(List::Resources, &[&kustomization.resources, &kustomization.bases])?;
        // What comes after this may name a file of a chart.
        if may_fetch
            && let Some(Some(charts)) = reader.recover(Charts::new(&kustomization.charts, self.helm))?
        {
            reader.recover(charts.pull(reader))?;
        }
        let amendments: Vec<&HelmChart> = kustomization.amendments.iter().filter(|_| may_fetch).collect();
        let amendments =
            reader.map_all(&amendments, |reader, entry| Amendment::load(entry, reader).map(Arc::new))?;
        let mut resolved = Resolved {
            directory: route.directory.to_owned(),
            resources,
            generators: includes(List::Configs, &[&kustomization.generators])?,
            components: includes(List::Components, &[&kustomization.components])?,
            steps,
            transformers: includes(List::Configs, &[&kustomization.transformers])?,
            validators: includes(List::Configs, &[&kustomization.validators])?,
            own_errors: sink.take_errors().err(),
            warnings: sink.take(),
            summary: Summary::default(),
            releases: Releases::default(),
            uses: AtomicUsize::new(0),
            file: Arc::clone(&file),
        };
        resolved.summary = Summary::of(&resolved)?;
        resolved.releases = resolved.gather_releases(&amendments);
        Ok(resolved)
    }

    /// Resolves `entries` side by side. One that fails is left out, and its error goes to the sink.
    fn includes(
        &self,
        route: &Route,
        reader: Reader,
        list: List,
        entries: Vec<&Word>,
    ) -> Result<Vec<Include>> {
        let directory = route.directory;
        self.loader.prefetch(&entries, |entry| self.locate(directory, list, entry));
        reader.map_all(&entries, |reader, &entry| {
            if list == List::Configs && entry.is_inline_yaml() {
                let parsed = self.loader.parse_objects(&self.loader.sources.embed(entry.span, entry))?;
                return Ok(Include { entry: entry.clone(), content: Content::Inline(Arc::new(parsed)) });
            }
            let content =
                self.content(route, reader, list, entry).map_err(|error| error.through(entry.span))?;
            Ok(Include { entry: entry.clone(), content })
        })
    }

    fn locate(&self, directory: &Path, list: List, entry: &Word) -> Result<Located> {
        match list {
            List::Resources | List::Configs => self.loader.resource(directory, entry),
            List::Components => self.loader.directory(directory, entry),
        }
    }

    fn content(&self, route: &Route, reader: Reader, list: List, entry: &Word) -> Result<Content> {
        let located = self.locate(route.directory, list, entry)?;
        if located.kind != FileKind::Directory {
            if list == List::Components {
                return Err(Diagnostic::error(
                    entry.span,
                    format!("`{entry}` is a file, but a component is a directory"),
                ));
            }
            return objects(reader, &located, entry).map(Content::File);
        }
        let included = self.directory(&route.child(&located, entry)?, &located)?;
        let (found, wanted) = (
            included.kustomization().kind,
            if list == List::Components { Kind::Component } else { Kind::Kustomization },
        );
        // Of a broken file, not even the kind is certain.
        if found != wanted && included.file.errors.is_none() {
            let field = if found == Kind::Component { "components" } else { "resources" };
            let error = Diagnostic::error(entry.span, format!("this is a {found:?}, not a {wanted:?}"));
            return Err(error.with_help(format!("list it under `{field}`")));
        }
        Ok(Content::Directory(included))
    }
}

fn objects(reader: Reader, file: &Located, entry: &Word) -> Result<Arc<Parsed>> {
    reader.loader.check_restriction(reader.directory, file, entry)?;
    reader.afford(file.size().min(limits::FILE_BYTES as usize), entry.span)?;
    let parsed = reader.loader.objects(file).map_err(|error| {
        if is_kustomization(&file.path) {
            return error.with_help("to include a kustomization, list its directory");
        }
        error
    })?;
    reader.charge(parsed.size, entry.span)?;
    Ok(parsed)
}

fn names_url(step: &Transformer) -> bool {
    step.references().iter().any(|reference| reference.named.file().is_some_and(|path| is_url(path)))
}

/// A short kustomization can name one large file thousands of times. This fails at once if reading them would
/// pass the budget.
fn refuse_repeated_files(kustomization: &Kustomization, reader: Reader) -> Result<()> {
    /// A file that is named less often is not worth looking at twice.
    const MANY: usize = 32;

    let references = kustomization.references();
    if references.len() < MANY {
        return Ok(());
    }
    let mut counts: HashMap<&str, (usize, &Word)> = HashMap::default();
    for path in references.iter().filter_map(|reference| reference.named.file()) {
        counts.entry(path).or_insert((0, path)).0 += 1;
    }
    let mut repeated: Vec<_> = counts.into_values().filter(|(count, _)| *count >= MANY).collect();
    repeated.sort_by_key(|(_, path)| path.span.offset());
    let mut total = 0_usize;
    for (count, path) in repeated {
        let size = reader.loader.locate(reader.directory, path).map_or(0, |file| file.size());
        total = total.saturating_add(size.saturating_mul(count));
        reader.afford(total, path.span)?;
    }
    Ok(())
}
