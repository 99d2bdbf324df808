//! The repository that a question is about: where it starts, what it is a clone of, and its `krustomize.toml`.

use std::path::{Path, PathBuf};

use krustomize_build::Engine;
use krustomize_core::Result;

use crate::config::{Config, FILE_NAME};

#[derive(Default)]
pub(crate) struct Checkout {
    /// The top of the working tree, if it is one of git's.
    pub(crate) root: Option<PathBuf>,
    /// That, or else the directory that is taken for the whole repository.
    pub(crate) top: PathBuf,
    /// The URLs of its remotes.
    pub(crate) remotes: Vec<String>,
    pub(crate) config: Config,
}

impl Checkout {
    /// The checkout that holds the real path `start`. `remotes` is asked about its root.
    pub(crate) fn around(
        engine: &Engine,
        start: &Path,
        remotes: impl FnOnce(&Path) -> Vec<String>,
    ) -> Result<Self> {
        let holds = |directory: &Path, name| engine.files().kind(&directory.join(name)).is_ok();
        let root = start.ancestors().find(|above| holds(above, ".git"));
        // Without git, a file above the current directory may be anybody's.
        let here = engine.files().current_dir().unwrap_or_default();
        let top = root.or(start.ancestors().find(|above| *above == here)).unwrap_or(start);
        let configured = start
            .ancestors()
            .take_while(|above| above.starts_with(top))
            .find(|above| holds(above, FILE_NAME));
        Ok(Self {
            root: root.map(Path::to_owned),
            top: top.to_owned(),
            remotes: root.map(remotes).unwrap_or_default(),
            config: configured
                .map(|directory| Config::read(engine, directory))
                .transpose()?
                .unwrap_or_default(),
        })
    }
}
