//! What the objects of each root are checked against.

use std::path::PathBuf;

use foldhash::HashMap;
use krustomize_check::{Checker, Release};
use krustomize_core::Result;
use krustomize_yaml::Node;

use crate::renderer::Renderer;
use crate::root::Root;

pub(crate) struct Checkers<'r> {
    renderer: &'r Renderer,
    shared: Checker<'r>,
    /// What each path under `crds` in the repository's settings holds.
    crds: HashMap<PathBuf, Vec<Node>>,
}

impl<'r> Checkers<'r> {
    /// Fails if a place that should hold schemas for one of `roots` does not.
    pub(crate) fn new(renderer: &'r Renderer, roots: &[Root]) -> Result<Self> {
        let (engine, settings) = (renderer.engine(), renderer.settings());
        for catalogue in &settings.check.catalogues {
            catalogue.verify(engine.files())?;
        }
        let mut crds = HashMap::default();
        for path in roots.iter().flat_map(|root| renderer.section(root.directory()).crds) {
            if !crds.contains_key(&path) {
                crds.insert(path.clone(), renderer.confined().read_crds(&path)?);
            }
        }
        Ok(Self { renderer, shared: Checker::new(engine)?.with_cache(settings.schema_cache.clone()), crds })
    }

    /// What the caller has set goes before what the repository says.
    pub(crate) fn of(&self, root: &Root) -> Checker<'r> {
        let (checkout, section) = (self.renderer.checkout(), self.renderer.section(root.directory()));
        let mut settings = self.renderer.settings().check.clone();
        let version = section.builds.kubernetes_version;
        settings.release = settings.release.or(version.as_deref().and_then(Release::nearest));
        settings.crds.extend(section.crds.iter().filter_map(|path| self.crds.get(path)).flatten().cloned());
        settings.catalogues.extend(section.catalogues);
        settings.fetch_schemas |= checkout.config.fetch_schemas;
        settings.repository = Some(checkout.top.clone()).filter(|top| top.is_absolute());
        self.shared.with_settings(settings)
    }
}
