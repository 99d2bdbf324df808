//! Finds the files that a `sourceRef` stands for.

use std::path::PathBuf;

use krustomize_core::{Diagnostic, Id, Result};
use krustomize_yaml::{Node, Text};

use super::catalog::Catalog;
use super::root::Start;
use crate::Renderer;
use crate::object::items;
use crate::source::{Filter, Source, copied_directory};

/// How many generated artifacts may be made from one another.
const MAX_CHAIN: usize = 4;

/// How to make a source. While this stays the same, so do its files.
#[derive(Clone, PartialEq)]
pub(super) enum Recipe {
    Checkout { root: PathBuf, ignore: Text },
    Generated { entry: Node, sources: Vec<(String, Recipe)> },
}

/// Why a source is not available.
#[derive(Clone, PartialEq)]
pub(super) enum MissingSource {
    /// No directory is known to hold it.
    NoDirectory(Id),
    /// It is unpacked from an archive.
    Extracted(Id),
}

pub(crate) struct Sources<'a> {
    renderer: &'a Renderer,
    start: &'a Start,
    /// Whether a build may read an ignored file.
    tolerant: bool,
    made: Vec<(Recipe, Result<Source>)>,
}

impl<'a> Sources<'a> {
    pub(super) fn new(renderer: &'a Renderer, start: &'a Start, tolerant: bool) -> Self {
        Self { renderer, start, tolerant, made: Vec::new() }
    }

    /// The source that the walk starts in.
    pub(super) fn own(&self, catalog: &Catalog) -> Recipe {
        checkout(self.start.root.clone(), self.start.own.as_ref().and_then(|id| catalog.get(id)))
    }

    pub(super) fn recipe(&self, id: &Id, catalog: &Catalog) -> Result<Recipe, MissingSource> {
        self.recipe_within(id, catalog, MAX_CHAIN)
    }

    fn recipe_within(&self, id: &Id, catalog: &Catalog, chain: usize) -> Result<Recipe, MissingSource> {
        if let Some((_, root)) = self.renderer.settings.local_sources.iter().rfind(|(mapped, _)| mapped == id)
        {
            return Ok(checkout(root.clone(), catalog.get(id)));
        }
        if self.is_own(id, catalog) {
            return Ok(checkout(self.start.root.clone(), catalog.get(id)));
        }
        let (Some((entry, aliases)), 1..) = (catalog.artifact(id), chain) else {
            return Err(MissingSource::NoDirectory(id.clone()));
        };
        let copies = items(entry, "copy");
        if copies.iter().any(|copy| copy.text_at(&["strategy"]) == Some("Extract")) {
            return Err(MissingSource::Extracted(id.clone()));
        }
        let is_used = |alias: &str| copies.iter().filter_map(copied_directory).any(|(used, _)| used == alias);
        let used = aliases.iter().filter(|(alias, _)| is_used(alias));
        let sources =
            used.map(|(alias, id)| Ok((alias.clone(), self.recipe_within(id, catalog, chain - 1)?)));
        Ok(Recipe::Generated { entry: entry.clone(), sources: sources.collect::<Result<_, _>>()? })
    }

    /// Whether `id` is the repository's own source, or another object for the same URL and revision.
    fn is_own(&self, id: &Id, catalog: &Catalog) -> bool {
        let origin = |id| {
            let spec = catalog.get(id)?.get("spec")?;
            Some((spec.get("url")?, spec.get("ref"), spec.get("include")))
        };
        self.start
            .own
            .as_ref()
            .is_some_and(|own| own == id || (origin(own).is_some() && origin(own) == origin(id)))
    }

    /// The files of the source `id`, if a directory is known to hold them.
    pub(crate) fn local(&mut self, id: &Id, catalog: &Catalog) -> Option<Result<Source>> {
        self.recipe(id, catalog).ok().map(|recipe| self.make(&recipe))
    }

    pub(super) fn make(&mut self, recipe: &Recipe) -> Result<Source> {
        if let Some((_, source)) = self.made.iter().find(|(made, _)| made == recipe) {
            return source.clone();
        }
        let host = &self.renderer.engine;
        let source = match recipe {
            Recipe::Checkout { root, ignore } => Source::checkout(
                host,
                root,
                Filter::Ignore { patterns: ignore.clone(), readable: self.tolerant },
            ),
            Recipe::Generated { entry, sources } => {
                let sources = sources.iter().map(|(alias, recipe)| Ok((alias.clone(), self.make(recipe)?)));
                sources
                    .collect::<Result<Vec<_>>>()
                    .and_then(|sources| Source::generated(host, entry, &sources))
            }
        };
        self.made.push((recipe.clone(), source.clone()));
        source
    }

    pub(super) fn warnings(&self) -> impl Iterator<Item = Diagnostic> {
        self.made.iter().filter_map(|(_, source)| source.as_ref().ok()).flat_map(Source::warnings)
    }
}

fn checkout(root: PathBuf, object: Option<&Node>) -> Recipe {
    let ignore = object.and_then(|object| object.text_at(&["spec", "ignore"])).unwrap_or_default();
    Recipe::Checkout { root, ignore: ignore.into() }
}
