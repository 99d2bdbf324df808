//! From an unpacked artifact to the objects to apply. It blocks, and asks nothing of the cluster.

mod errors;
mod objects;
mod spec_places;

use std::num::NonZeroUsize;
use std::sync::Arc;
use std::time::Instant;

use krustomize_build::{Budget, Disk, Engine, Options};
use krustomize_core::{Diagnostic, Severity};
use krustomize_flux::{Kustomization, Rendered, Renderer, Settings, Variables};
use krustomize_remote::Fetcher;
use krustomize_sops::{Error, Keys};
use krustomize_yaml::{Node, Span};
use serde_json::Value;
use sha2::{Digest, Sha256};

use crate::artifact::Unpacked;
use crate::desired::Desired;
use crate::failure::{Failure, Reason};
use crate::id::ObjectId;
use crate::json::to_node;
use crate::text::hex;
pub(crate) use errors::BuildError;
use errors::describe;
use spec_places::SpecPlaces;

/// All that goes into a build.
pub(crate) struct Job {
    pub(crate) owner: ObjectId,
    pub(crate) spec: Value,
    pub(crate) files: Arc<Unpacked>,
    /// What each entry of `substituteFrom` names, if it exists.
    pub(crate) variables: Vec<Option<Value>>,
    /// With `spec.decryption`.
    pub(crate) keys: Option<Keys>,
    pub(crate) strict_substitute: bool,
    pub(crate) remote_bases: bool,
    /// What its objects may take while they wait to be applied.
    pub(crate) max_bytes: usize,
}

/// The memory and the time that one attempt at a build may take. A clone can end it.
#[derive(Clone)]
pub(crate) struct Limits {
    budget: Budget,
    fetcher: Arc<Fetcher>,
}

impl Limits {
    pub(crate) fn new(bytes: usize, deadline: Instant) -> Self {
        let mut settings = krustomize_remote::Settings::default();
        (settings.deadline, settings.download_limit) = (Some(deadline), bytes as u64);
        Self { budget: Budget::new(bytes), fetcher: Arc::new(Fetcher::new(settings)) }
    }

    /// Ends the build and its git. A download that it waits for ends at the deadline.
    pub(crate) fn cancel(&self) {
        self.budget.cancel();
        self.fetcher.close();
    }
}

pub(crate) struct Built {
    pub(crate) objects: Vec<Desired>,
    /// Of all the objects.
    pub(crate) digest: String,
    pub(crate) notices: Vec<Notice>,
    /// Whether there are no objects only because the path holds no manifests, which nobody need have meant.
    pub(crate) is_empty_by_accident: bool,
}

/// A warning, or the note of a repair.
#[derive(Hash)]
pub(crate) struct Notice {
    pub(crate) is_warning: bool,
    pub(crate) text: String,
}

impl Job {
    pub(crate) fn run(&self, limits: &Limits) -> Result<Built, BuildError> {
        let renderer = self.renderer(limits);
        let (object, places) = SpecPlaces::place(&self.owner, &self.spec, renderer.engine().sources());
        let kustomization =
            renderer.read(object).map_err(|error| BuildError::new(&Error::Build(error), &places))?;
        let spec = kustomization.spec();
        // The API server drops what its CRD lacks, so such a field is of a later Flux.
        if let Some(field) = kustomization.unknown_fields().first() {
            return Err(Failure::unsupported(field, "it is newer than this controller").stalled().into());
        }
        if !self.files.root().join(spec.directory()).is_dir() {
            let message = format!("the artifact has no directory `{}`", spec.path);
            return Err(Reason::ArtifactFailed
                .with_message(format!("kustomization path not found: {message}"))
                .into());
        }
        let rendered =
            self.render(&renderer, &kustomization).map_err(|error| BuildError::new(&error, &places))?;
        let objects = objects::to_apply(rendered.objects(), &spec.ignore, self.max_bytes)?;
        let notice = |diagnostic: &Diagnostic| Notice {
            is_warning: diagnostic.severity() != Severity::Note,
            text: describe(diagnostic, &places),
        };
        let notices = rendered.diagnostics().iter().map(notice).collect();
        let digest = objects.iter().fold(Sha256::new(), |digest, object| digest.chain_update(object.json()));
        let digest = format!("sha256:{}", hex(&digest.finalize()));
        Ok(Built { objects, digest, notices, is_empty_by_accident: rendered.is_empty_by_accident() })
    }

    /// A new one for each build, so that no tenant's text or plaintext outlives it.
    fn renderer(&self, limits: &Limits) -> Renderer {
        let mut options = Options::default();
        options.threads = Some(NonZeroUsize::MIN);
        options.budget = limits.budget.clone();
        // Messages then name a file as its repository does. `krustomize-flux` is what confines the reads.
        let mut engine = Engine::new(Disk::seen_from(self.files.root().to_owned()), options);
        if self.remote_bases {
            engine = engine.with_remote(limits.fetcher.clone());
        }
        let mut settings = Settings::default();
        (settings.strict_substitute, settings.keep_encrypted) = (self.strict_substitute, true);
        Renderer::new(engine, settings)
    }

    fn render(&self, renderer: &Renderer, kustomization: &Kustomization) -> Result<Rendered, Error> {
        let mut variables = Variables::default();
        for (reference, object) in kustomization.spec().substitute_from().iter().zip(&self.variables) {
            if let Some(object) = object {
                let data = to_node(&object["data"], &mut || Span::NONE);
                variables.load(reference, &Node::map([("data", data)], Span::NONE));
            }
        }
        let root = self.files.root();
        if let Some(keys) = &self.keys {
            return krustomize_sops::render(renderer, kustomization, root, &variables, keys);
        }
        let source = renderer.source(root).map_err(Error::Build)?;
        renderer.render(kustomization, &source, &variables).map_err(Error::Build)
    }
}
