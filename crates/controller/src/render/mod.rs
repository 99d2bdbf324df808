//! From an unpacked artifact to the objects to apply. It blocks, and asks nothing of the cluster.

mod mentions;
mod spec_text;

use std::num::NonZeroUsize;
use std::sync::Arc;
use std::time::Instant;

use krustomize_build::{Budget, Disk, Engine, Object, Options};
use krustomize_core::{Diagnostic, Severity};
use krustomize_flux::{Kustomization, Rendered, Renderer, Settings, Variables};
use krustomize_kustomization::Selector;
use krustomize_remote::Fetcher;
use krustomize_sops::Keys;
use krustomize_yaml::{Entry, Node, Span, to_json};
use serde_json::{Value, json};
use sha2::{Digest, Sha256};

use crate::GROUP;
use crate::artifact::Unpacked;
use crate::failure::{Failure, Reason, Result};
use crate::json::{Fields, split_api_version};
use crate::kustomization::{IgnoreRule, ObjectId};
use crate::text::hex;
pub(crate) use mentions::Mentions;
use spec_text::SpecText;

/// What a run keeps for an object besides its text: its metadata, its plan and its outcome.
const BYTES_PER_OBJECT: usize = 2048;

/// All that goes into a build.
pub(crate) struct Job {
    pub(crate) owner: ObjectId,
    pub(crate) spec: Value,
    pub(crate) files: Arc<Unpacked>,
    /// What each entry of `substituteFrom` names, if it exists.
    pub(crate) variables: Vec<Option<Value>>,
    /// With `spec.decryption`.
    pub(crate) keys: Option<Keys>,
    pub(crate) ignore: Vec<IgnoreRule>,
    pub(crate) strict_substitute: bool,
    pub(crate) remote_bases: bool,
    /// What its objects may take while they wait to be applied.
    pub(crate) max_bytes: usize,
}

/// The memory and the time that one attempt at a build may take. A clone can end it.
#[derive(Clone)]
pub(crate) struct Allowance {
    budget: Budget,
    fetcher: Arc<Fetcher>,
}

impl Allowance {
    pub(crate) fn new(bytes: usize, deadline: Instant) -> Self {
        let mut settings = krustomize_remote::Settings::default();
        (settings.deadline, settings.download_limit) = (Some(deadline), bytes as u64);
        Self { budget: Budget::new(bytes), fetcher: Arc::new(Fetcher::new(settings)) }
    }

    /// Ends the build and its git. A download that it waits for ends at the deadline.
    pub(crate) fn revoke(&self) {
        self.budget.cancel();
        self.fetcher.close();
    }
}

pub(crate) enum Unbuilt {
    /// It may pass with more memory.
    TooLarge(Failure),
    Failed(Failure),
}

impl From<Failure> for Unbuilt {
    fn from(failure: Failure) -> Self {
        Self::Failed(failure)
    }
}

pub(crate) struct Built {
    pub(crate) objects: Vec<Desired>,
    /// Of all the objects.
    pub(crate) digest: String,
    pub(crate) remarks: Vec<Remark>,
    /// Whether there are no objects only because the path holds no manifests, which nobody need have meant.
    pub(crate) is_empty_by_accident: bool,
}

/// A warning, or the note of a repair.
#[derive(Hash)]
pub(crate) struct Remark {
    pub(crate) is_warning: bool,
    pub(crate) text: String,
}

/// An object as it should be.
pub(crate) struct Desired {
    pub(crate) id: ObjectId,
    pub(crate) version: String,
    /// The pointers of `spec.ignore` that bear on it.
    pub(crate) ignored: Vec<String>,
    /// Its `metadata` alone, in an object of its own.
    pub(crate) head: Value,
    /// The whole object with its marks, if it holds a secret.
    pub(crate) with_secrets: Option<Node>,
    /// As text it takes a tenth of the room, and only a few are in flight at a time.
    json: String,
}

impl Desired {
    pub(crate) fn size(&self) -> usize {
        self.json.len()
    }

    /// Whether a message may name `key`, which is not so if it may be a piece of a secret.
    pub(crate) fn shows_key(&self, key: &str) -> bool {
        let is_it = |entry: &Entry| entry.key == key && entry.value.marks().has_secret_key();
        !self
            .with_secrets
            .as_ref()
            .is_some_and(|object| object.any(&mut |node| node.entries().iter().any(is_it)))
    }

    pub(crate) fn manifest(&self) -> Result<Value> {
        serde_json::from_str(&self.json).map_err(|error| Reason::BuildFailed.about(&self.id, error))
    }
}

impl Job {
    pub(crate) fn run(&self, allowance: &Allowance) -> Result<Built, Unbuilt> {
        let text = SpecText::new(&self.owner, &self.spec);
        let failed = |diagnostic| text.failure(&diagnostic);
        let renderer = self.renderer(allowance);
        let kustomization = renderer.parse(SpecText::NAME, text.as_str()).map_err(failed)?;
        // The API server drops what its CRD lacks, so such a field is of a later Flux.
        if let Some(field) = kustomization.unknown_fields().first() {
            return Err(Failure::unsupported(field, "it is newer than this controller").stalled().into());
        }
        if !self.files.root().join(kustomization.path()).is_dir() {
            let message = format!("the artifact has no directory `{}`", self.spec.text("/path"));
            return Err(Reason::ArtifactFailed
                .saying(format!("kustomization path not found: {message}"))
                .into());
        }
        let rendered = self.render(&renderer, &kustomization, &text)?;
        let objects = self.desired(rendered.objects())?;
        let remark = |diagnostic: &Diagnostic| Remark {
            is_warning: diagnostic.severity() != Severity::Note,
            text: text.failure(diagnostic).message,
        };
        let remarks = rendered.diagnostics().iter().map(remark).collect();
        let digest = objects.iter().fold(Sha256::new(), |digest, object| digest.chain_update(&object.json));
        let digest = format!("sha256:{}", hex(&digest.finalize()));
        Ok(Built { objects, digest, remarks, is_empty_by_accident: rendered.is_empty_by_accident() })
    }

    /// A new one for each build, so that no tenant's text or plaintext outlives it.
    fn renderer(&self, allowance: &Allowance) -> Renderer {
        let mut options = Options::default();
        options.threads = Some(NonZeroUsize::MIN);
        options.budget = allowance.budget.clone();
        // Messages then name a file as its repository does. `krustomize-flux` is what confines the reads.
        let mut engine = Engine::new(Disk::seen_from(self.files.root().to_owned()), options);
        if self.remote_bases {
            engine = engine.with_remote(allowance.fetcher.clone());
        }
        let mut settings = Settings::default();
        (settings.strict_substitute, settings.keep_encrypted) = (self.strict_substitute, true);
        Renderer::new(engine, settings)
    }

    fn render(
        &self,
        renderer: &Renderer,
        kustomization: &Kustomization,
        text: &SpecText,
    ) -> Result<Rendered, Unbuilt> {
        let unbuilt = |diagnostic: Diagnostic| match diagnostic.is_over_budget() {
            true => Unbuilt::TooLarge(text.failure(&diagnostic)),
            false => Unbuilt::Failed(text.failure(&diagnostic)),
        };
        let mut variables = Variables::default();
        for (reference, object) in kustomization.substitute_from().iter().zip(&self.variables) {
            let data =
                object.iter().map(|object| Node::map([("data", strings(&object["data"]))], Span::NONE));
            data.for_each(|object| variables.load(reference, &object));
        }
        let root = self.files.root();
        let Some(keys) = &self.keys else {
            let rendered =
                renderer.source(root).and_then(|source| renderer.render(kustomization, &source, &variables));
            return rendered.map_err(unbuilt);
        };
        let rendered = krustomize_sops::render(renderer, kustomization, root, &variables, keys);
        rendered.map_err(|error| match error {
            krustomize_sops::Error::Build(diagnostic) => unbuilt(diagnostic),
            error => Failure::from(error).into(),
        })
    }

    fn desired(&self, objects: &[Object]) -> Result<Vec<Desired>> {
        let invalid = |error: Diagnostic| Reason::BuildFailed.about("spec.ignore", error.message());
        if let Some(path) =
            self.ignore.iter().flat_map(|rule| &rule.paths).find(|path| !path.starts_with('/'))
        {
            return Err(Reason::BuildFailed
                .saying(format!("spec.ignore: the JSON pointer `{path}` must start with `/`")));
        }
        let targets = self.ignore.iter().map(|rule| Selector::parse(&strings(&rule.target)));
        let targets: Vec<Selector> = targets.collect::<Result<_, _>>().map_err(invalid)?;
        let (mut all, mut bytes) = (Vec::with_capacity(objects.len()), 0);
        for object in objects {
            let (group, version) = split_api_version(object.api_version());
            let id =
                ObjectId::new(group, object.kind(), object.namespace().unwrap_or_default(), object.name());
            // What aliases have multiplied takes little room as a tree, so it is counted before it is printed.
            bytes += object.node().weight() + BYTES_PER_OBJECT;
            if bytes > self.max_bytes {
                let message = format!("the objects take more than the limit of {} MB", self.max_bytes >> 20);
                return Err(Reason::BuildFailed.saying(message + "; split them among several Kustomizations"));
            }
            let mut marked = object.node().clone();
            marked.mark_secrets();
            let mut desired = Desired {
                with_secrets: Some(marked).filter(Node::has_secret),
                id,
                version: version.into(),
                ignored: Vec::new(),
                head: json!({"metadata": object.node().get("metadata")}),
                json: to_json(object.node()),
            };
            for (rule, target) in self.ignore.iter().zip(&targets) {
                if object.matches(target).map_err(invalid)? {
                    desired.ignored.extend(rule.paths.iter().cloned());
                }
            }
            if desired.id.is("", "Secret") {
                check_decrypted(&desired.id, &desired.manifest()?)?;
            }
            all.push(desired);
        }
        Ok(all)
    }
}

fn check_decrypted(id: &ObjectId, secret: &Value) -> Result<(), Failure> {
    let opts_out =
        secret.text(&format!("/metadata/annotations/{GROUP}~1decrypt")).eq_ignore_ascii_case("disabled");
    if secret["sops"].is_null() || opts_out || secret.is_left_alone() {
        return Ok(());
    }
    Err(Reason::ReconciliationFailed
        .saying(format!("{id} is SOPS encrypted; it needs `spec.decryption`, and a whole `sops` field")))
}

/// A JSON object of strings as a node that has no place.
fn strings(map: &Value) -> Node {
    let text = |value: &Value| Node::string(value.as_str().unwrap_or_default(), Span::NONE);
    Node::map(map.entries("").map(|(key, value)| (key.as_str(), text(value))), Span::NONE)
}
