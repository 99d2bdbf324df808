//! The files of a Flux source: all that a Kustomization may read.

mod artifact;
mod checkout;
mod ignore;
mod plaintext;

use std::fmt;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use krustomize_build::{Confined, Decryptor, Engine, FileKind, FileSystem, LoadRestrictor, Order};
use krustomize_core::path::join;
use krustomize_core::{Diagnostic, Result};
use krustomize_yaml::{Node, Span};

pub(crate) use artifact::copied_directory;
pub(crate) use checkout::Filter;
pub(crate) use checkout::OutsideRoot;
use checkout::{Checkout, IGNORE_FILE};
pub(crate) use ignore::IgnoreRules;
use plaintext::Plaintext;

/// The files of a source. Kustomizations that share one read each file, and build each base, once.
///
/// It is cheap to clone. Make a new one when the files may have changed.
#[derive(Clone)]
pub struct Source {
    engine: Arc<Engine>,
    root: PathBuf,
    /// Unless the files were put together by an ArtifactGenerator.
    checkout: Option<Checkout>,
    /// Otherwise, the paths that it copied from.
    copied: Vec<PathBuf>,
    /// If the texts that it reads may have been decrypted.
    plaintext: Option<Arc<Plaintext>>,
}

impl Source {
    /// The files in the directory `root` of `host`'s.
    pub(crate) fn checkout(host: &Arc<Engine>, root: &Path, filter: Filter) -> Result<Self> {
        Self::decrypting(host, root, filter, None)
    }

    pub(crate) fn decrypting(
        host: &Arc<Engine>,
        root: &Path,
        filter: Filter,
        decryptor: Option<Arc<dyn Decryptor>>,
    ) -> Result<Self> {
        let root = real_directory(host, root)?;
        let checkout = Checkout::new(Arc::clone(host), root.clone(), filter);
        Ok(Self { checkout: Some(checkout.clone()), ..Self::new(host, checkout, root, decryptor) })
    }

    /// What `artifact`, an entry of an ArtifactGenerator, copies from the sources with the given aliases.
    pub(crate) fn generated(host: &Arc<Engine>, artifact: &Node, sources: &[(String, Self)]) -> Result<Self> {
        let (files, root) = artifact::assemble(host, artifact, sources)?;
        Ok(Self { copied: files.copied.clone(), ..Self::new(host, files, root, None) })
    }

    fn new(
        host: &Arc<Engine>,
        source: impl FileSystem + 'static,
        root: PathBuf,
        decryptor: Option<Arc<dyn Decryptor>>,
    ) -> Self {
        let mut engine = Confined::engine_for(host, source, |options| {
            // Starting from the defaults leaves Helm and plugins off, as they are in Flux.
            let given = std::mem::take(options);
            options.history = given.history;
            options.budget = given.budget;
            options.load_restrictor = LoadRestrictor::None;
            options.order = Order::Fifo;
            options.extend_schema = true;
        });
        let plaintext = decryptor.map(|decryptor| Arc::new(Plaintext::new(decryptor)));
        if let Some(plaintext) = &plaintext {
            engine = engine.with_decryptor(Arc::<Plaintext>::clone(plaintext));
        }
        Self { engine: Arc::new(engine), root, checkout: None, copied: Vec::new(), plaintext }
    }

    /// This source, with the ignored files below `directory` that a `!` pattern of `ignore_paths` brings back.
    pub(crate) fn restoring(self, host: &Arc<Engine>, directory: &Path, ignore_paths: &[String]) -> Self {
        let restores = ignore_paths.iter().any(|pattern| pattern.starts_with('!'));
        let Some(checkout) = self.checkout.as_ref().filter(|_| restores) else { return self };
        let directory = checkout.canonicalize(directory).unwrap_or_else(|_| directory.to_owned());
        let checkout = checkout.restoring(IgnoreRules::from_settings(&directory, ignore_paths));
        Self { checkout: Some(checkout.clone()), ..Self::new(host, checkout, self.root, None) }
    }

    pub(crate) fn decrypts(&self) -> bool {
        self.plaintext.is_some()
    }

    /// A build's `diagnostic`, without anything that might quote a decrypted file.
    pub(crate) fn withhold_plaintext(&self, diagnostic: Diagnostic) -> Diagnostic {
        match &self.plaintext {
            Some(plaintext) => plaintext.withhold(diagnostic),
            None => diagnostic,
        }
    }

    pub(crate) fn engine(&self) -> &Engine {
        &self.engine
    }

    pub(crate) fn files(&self) -> &dyn FileSystem {
        self.engine.files()
    }

    pub(crate) fn root(&self) -> &Path {
        &self.root
    }

    pub(crate) fn copied(&self) -> &[PathBuf] {
        &self.copied
    }

    /// The places of the ignore files that bear on all of `directory`.
    pub(crate) fn ignore_files(&self, directory: &Path) -> Vec<PathBuf> {
        let above = directory
            .ancestors()
            .take_while(|above| self.checkout.is_some() && above.starts_with(&self.root));
        above.map(|above| above.join(IGNORE_FILE)).collect()
    }

    /// The rule that excludes `path`, if it can be read all the same.
    pub(crate) fn tolerated(&self, path: &Path) -> Option<String> {
        self.checkout.as_ref()?.tolerated(path)
    }

    /// A warning for each file that has been read, and that the cluster's copy would lack.
    pub(crate) fn warnings(&self) -> Vec<Diagnostic> {
        self.checkout.as_ref().map(Checkout::warnings).unwrap_or_default()
    }

    /// Visits what is below `directory` in lexical order, entering the directories for which `visit`
    /// returns true. Links are not entered.
    pub(crate) fn walk(
        &self,
        directory: &Path,
        span: Span,
        mut visit: impl FnMut(&Path, FileKind) -> bool,
    ) -> Result<()> {
        let mut pending = vec![directory.to_owned()];
        while let Some(path) = pending.pop() {
            let unreadable = |error| {
                Diagnostic::error(span, format!("cannot read `{}`: {error}", self.engine.display(&path)))
            };
            let kind = self.files().kind(&path).map_err(unreadable)?;
            if (path == directory || visit(&path, kind)) && kind == FileKind::Directory {
                let mut names = self.files().read_dir(&path).map_err(unreadable)?;
                names.sort();
                pending.extend(names.iter().rev().map(|name| path.join(name)));
            }
        }
        Ok(())
    }
}

impl fmt::Debug for Source {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Source").field(&self.root).finish()
    }
}

/// A directory that the caller gave, as an absolute path with its links resolved.
pub(crate) fn real_directory(engine: &Engine, path: &Path) -> Result<PathBuf> {
    let files = engine.files();
    let real = files.current_dir().and_then(|here| files.canonicalize(&join(&here, path)));
    let problem = match real.and_then(|real| Ok((files.kind(&real)?, real))) {
        Ok((FileKind::Directory, real)) => return Ok(real),
        Ok(_) => "is a file, not a directory".to_owned(),
        Err(error) if error.kind() == std::io::ErrorKind::NotFound => "does not exist".to_owned(),
        Err(error) => format!("cannot be read: {error}"),
    };
    Err(Diagnostic::unplaced(format!("`{}` {problem}", path.display())))
}
