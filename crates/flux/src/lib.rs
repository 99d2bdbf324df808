//! Renders Flux `Kustomization`s (`kustomize.toolkit.fluxcd.io`) without a cluster.
//!
//! - A [`Renderer`] turns a [`Kustomization`], a [`Source`] and some [`Variables`] into [`Rendered`]
//!   objects. It writes nothing, and reads nothing outside the source's root.
//! - [`Renderer::cluster`] starts from a folder, and renders every Kustomization that it leads to.
//! - [`substitute`] expands the expressions of post-build substitution in a plain text.
//!
//! ```
//! use krustomize_build::{Engine, Memory, Options};
//! use krustomize_flux::{Renderer, Settings, Variables};
//!
//! let files = Memory::from_iter([("repo/app/team.yaml", "
//! {apiVersion: v1, kind: Namespace, metadata: {name: 'team-${env}'}}")]);
//! let renderer = Renderer::new(Engine::new(files, Options::default()), Settings::default());
//! let kustomization = renderer.parse("app.yaml", "
//! apiVersion: kustomize.toolkit.fluxcd.io/v1
//! kind: Kustomization
//! metadata: {name: app, namespace: flux-system}
//! spec: {path: ./app, postBuild: {substitute: {env: prod}}}")?;
//! let rendered = renderer.render(&kustomization, &renderer.source("repo")?, &Variables::default())?;
//! assert_eq!(rendered.objects()[0].name(), "team-prod");
//! # Ok::<(), krustomize_build::Diagnostic>(())
//! ```

mod amend;
mod cluster;
mod empty;
mod kustomization;
mod mask;
mod renderer;
mod shape;
mod sops;
mod source;
mod stray;
mod substitute;
mod variables;

pub use cluster::{Cluster, Outcome, Unit};
pub use kustomization::{Id, InvalidId, Kustomization, Reference};
pub use mask::MaskNumbers;
pub use renderer::{Rendered, Renderer, Settings};
pub use source::Source;
pub use substitute::{SubstitutionError, substitute};
pub use variables::Variables;

type Result<T, E = krustomize_core::Diagnostic> = std::result::Result<T, E>;

/// The API group of a Kustomization, and the prefix of its labels and annotations.
const GROUP: &str = "kustomize.toolkit.fluxcd.io";

/// Flux's own namespace, and the name that `flux bootstrap` gives its source and Kustomization.
const FLUX_SYSTEM: &str = "flux-system";
