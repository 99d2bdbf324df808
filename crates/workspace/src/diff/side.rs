//! One side's renderings, and second renderings that show what varies by itself.

use std::sync::OnceLock;

use foldhash::HashMap;
use krustomize_build::Object;
use krustomize_core::Result;
use krustomize_yaml::Node;

use crate::files::Overlay;
use crate::renderer::{Masking, Renderer};
use crate::rendering::Rendering;
use crate::root::Root;
use crate::settings::Settings;
use crate::target::{Target, TargetState};

/// The files of one side of a comparison.
pub(super) struct Side {
    pub(super) renderer: Renderer,
    files: Overlay,
    /// It has remembered nothing of the first.
    second: OnceLock<Renderer>,
}

/// One side's rendering of a root.
#[derive(Clone, Copy)]
pub(super) struct View<'a> {
    pub(super) side: &'a Side,
    pub(super) root: &'a Root,
    pub(super) rendering: &'a Rendering,
}

impl Side {
    pub(super) fn new(files: Overlay, settings: &Settings, masking: Masking) -> Self {
        Self {
            renderer: Renderer::new(files.clone(), settings).with_masking(masking),
            files,
            second: OnceLock::new(),
        }
    }

    /// Forgets what it has read.
    pub(super) fn reload(&mut self) {
        self.renderer = Renderer::new(self.files.clone(), self.renderer.settings());
        self.second = OnceLock::new();
    }

    /// Renders `roots` together, but leaves their releases for later.
    pub(super) fn plan<'r>(&self, roots: impl Iterator<Item = &'r Root>) -> HashMap<Root, Result<Rendering>> {
        let roots: Vec<&Root> = roots.collect();
        let plan = |root: &&Root| (Root::clone(root), self.renderer.plan(root));
        self.renderer.engine().map_in_parallel(&roots, plan).into_iter().collect()
    }

    /// Whether another rendering of `target` could give other objects.
    pub(super) fn may_vary(&self, root: &Root, target: &Target) -> bool {
        if let Some(plan) = &target.plan {
            return self.renderer.tools(root.directory()).may_vary(plan);
        }
        let sources = self.renderer.engine().sources();
        let is_from_chart = |object: &Object| {
            sources.get(object.node().span).is_some_and(|source| source.name().starts_with("<chart "))
        };
        self.renderer.settings().charts.is_some() && target.objects().iter().any(is_from_chart)
    }

    /// The objects of `target` from new runs of helm, unless those fail.
    pub(super) fn render_again(&self, root: &Root, target: &Target) -> Option<Vec<Node>> {
        let state = match &target.plan {
            Some(plan) => self.renderer.tools(root.directory()).render_chart(plan, true).0,
            None => {
                let second =
                    self.second.get_or_init(|| Renderer::new(self.files.clone(), self.renderer.settings()));
                second.plan(root).ok()?.targets.into_iter().find(|other| other.name == target.name)?.state
            }
        };
        matches!(state, TargetState::Rendered { .. }).then(|| nodes(state.objects()))
    }
}

pub(super) fn nodes(objects: &[Object]) -> Vec<Node> {
    objects.iter().map(Object::node).cloned().collect()
}
