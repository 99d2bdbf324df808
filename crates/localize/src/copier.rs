//! Copies one kustomization, and what it names.

use std::path::{Path, PathBuf};

use krustomize_build::{Engine, FileKind, Loader, Located, limits};
use krustomize_core::path::{join, relative};
use krustomize_core::{Diagnostic, Result, Setting, with_stack};
use krustomize_deps::{Visitor, follow};
use krustomize_kustomization::{HelmChart, RemoteFile, Repository, Word, is_url};

use crate::{Files, names};

/// A directory whose layout the copy keeps: the scope, or a checkout.
pub(crate) struct Tree {
    pub(crate) original: PathBuf,
    pub(crate) copy: PathBuf,
}

/// The kustomizations that led to one, innermost first.
pub(crate) struct Chain<'a> {
    root: &'a Path,
    parent: Option<&'a Chain<'a>>,
}

pub(crate) struct Copier<'a> {
    engine: &'a Engine,
    files: &'a mut Files,
    tree: &'a Tree,
    chain: &'a Chain<'a>,
    /// Where the kustomization's directory is copied to.
    copy: &'a Path,
    failure: Option<Diagnostic>,
}

impl Tree {
    fn copy_of(&self, loader: &Loader, found: &Located) -> Result<PathBuf> {
        found.path.strip_prefix(&self.original).map(|rest| join(&self.copy, rest)).map_err(|_| {
            let [path, scope] = [&found.path, &self.original].map(|path| loader.display(path));
            Diagnostic::error(found.span, format!("`{path}` is outside the scope, `{scope}`"))
                .with_help("the scope must hold everything to copy")
                .needs(Setting::LocalizeScope)
        })
    }
}

impl<'a> Copier<'a> {
    /// Copies the kustomization in `directory`, and returns where to.
    pub(crate) fn kustomization(
        engine: &Engine,
        files: &mut Files,
        tree: &Tree,
        directory: &Located,
        parent: Option<&Chain>,
    ) -> Result<PathBuf> {
        let loader = engine.loader();
        let mut above = std::iter::successors(parent, |chain| chain.parent).enumerate();
        if above.any(|(depth, chain)| chain.root == directory.path || depth >= limits::LAYERS) {
            return Err(Diagnostic::error(directory.span, "this is a cycle: the directory includes itself"));
        }
        let copy = tree.copy_of(loader, directory)?;
        if !files.directories.insert((copy.clone(), directory.path.clone())) {
            return Ok(copy);
        }
        let (file, name) = loader.kustomization_file(directory)?;
        files.add(loader, &file, &copy.join(name))?;
        let chain = Chain { root: &directory.path, parent };
        let mut copier = Copier { engine, files, tree, chain: &chain, copy: &copy, failure: None };
        follow(&loader.kustomization(directory)?.kustomization, &mut copier);
        copier.failure.map_or(Ok(copy), Err)
    }

    fn loader(&self) -> &'a Loader {
        self.engine.loader()
    }

    /// Does `work`, unless something has failed already.
    fn attempt<T>(&mut self, entry: &Word, work: impl FnOnce(&mut Self) -> Result<T>) -> Option<T> {
        let result = self.failure.is_none().then(|| work(self))?;
        result.map_err(|error| self.problem(error.through(entry.span))).ok()
    }

    fn copy_directory(&mut self, entry: &Word, directory: &Located) -> Result<()> {
        let checkout = match Repository::parse(entry).zip(self.loader().checkout_root(&directory.path)) {
            Some((repository, root)) => {
                let copy = self.copy.join(names::of_checkout(&repository, entry.span)?);
                Some(Tree { original: root.to_owned(), copy })
            }
            None => None,
        };
        let tree = checkout.as_ref().unwrap_or(self.tree);
        let copy =
            with_stack(|| Self::kustomization(self.engine, self.files, tree, directory, Some(self.chain)))?;
        self.point(entry, &copy)
    }

    fn copy_file(&mut self, entry: &Word, file: &Located) -> Result<()> {
        let copy = match RemoteFile::parse(entry) {
            Some(url) => self.copy.join(names::of_file(&url)),
            None => self.place(entry, file)?,
        };
        self.files.add(self.loader(), file, &copy)?;
        self.point(entry, &copy)
    }

    /// Where something local goes. A link's content takes the link's place, since a name may be a key.
    fn place(&self, entry: &Word, found: &Located) -> Result<PathBuf> {
        let real = self.tree.copy_of(self.loader(), found)?;
        let written = join(self.chain.root, entry.as_str().as_ref());
        Ok(written.strip_prefix(self.chain.root).map_or(real, |rest| join(self.copy, rest)))
    }

    /// Makes `entry` lead to `copy`, if it does not as it stands.
    fn point(&mut self, entry: &Word, copy: &Path) -> Result<()> {
        if !is_url(entry) && join(self.copy, entry.as_str().as_ref()) == copy {
            return Ok(());
        }
        self.files.rewrite(self.loader(), entry, &relative(self.copy, copy))
    }

    /// Copies all of a directory, following links. `above` holds the directories being copied.
    fn copy_whole(&mut self, found: &Located, copy: &Path, above: &mut Vec<PathBuf>) -> Result<()> {
        let loader = self.loader();
        self.tree.copy_of(loader, found)?;
        if found.kind != FileKind::Directory {
            return self.files.add(loader, found, copy);
        }
        if above.contains(&found.path) {
            let message = format!("a link in `{}` leads back to it", loader.display(&found.path));
            return Err(Diagnostic::error(found.span, message));
        }
        above.push(found.path.clone());
        for name in loader.names_in(found)? {
            let child = loader.locate_path(&found.path, name.as_ref(), found.span)?;
            self.copy_whole(&child, &copy.join(name), above)?;
        }
        above.pop();
        Ok(())
    }
}

impl Visitor for Copier<'_> {
    fn engine(&self) -> &Engine {
        self.engine
    }

    fn root(&self) -> &Path {
        self.chain.root
    }

    fn problem(&mut self, problem: Diagnostic) {
        self.failure.get_or_insert(problem);
    }

    fn include(&mut self, entry: &Word, _: &'static str) -> Option<Located> {
        self.attempt(entry, |copier| {
            let found = copier.loader().resource(copier.chain.root, entry)?;
            if found.kind == FileKind::Directory {
                copier.copy_directory(entry, &found)?;
            } else {
                copier.loader().check_restriction(copier.chain.root, &found, entry)?;
                copier.copy_file(entry, &found)?;
            }
            Ok(found)
        })
    }

    fn file(&mut self, entry: &Word, _: &'static str) {
        self.attempt(entry, |copier| {
            copier.copy_file(entry, &copier.loader().file(copier.chain.root, entry)?)
        });
    }

    /// A chart may depend on its neighbours, so all of its home is copied. Helm pulls one that is absent.
    fn chart(&mut self, chart: &HelmChart, _: &'static str) {
        let home = &chart.home();
        let Ok(found) = self.loader().locate(self.chain.root, home) else { return };
        self.attempt(home, |copier| {
            let copy = copier.place(home, &found)?;
            copier.copy_whole(&found, &copy, &mut Vec::new())?;
            copier.point(home, &copy)
        });
    }
}
