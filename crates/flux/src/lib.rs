//! Renders Flux `Kustomization`s (`kustomize.toolkit.fluxcd.io`) without a cluster.
//!
//! - A [`Renderer`] turns a [`Kustomization`], a [`Source`] and some [`Variables`] into [`Rendered`]
//!   objects. It writes nothing, and reads nothing outside the source's root.
//! - [`Renderer::cluster`] starts from a folder, and renders every Kustomization that it leads to.
//! - [`Renderer::releases`] works out the HelmReleases of a cluster, and [`Renderer::render_release`] renders one.
//! - [`Spec`] is the spec as typed data. A controller reads from it when and how to apply.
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
mod masked_steps;
mod metadata;
mod object;
mod path;
mod release;
mod rendered;
mod renderer;
mod settings;
mod shape;
mod sops;
mod source;
mod spec;
mod stray;
mod substitute;
mod variables;

pub use cluster::{Cluster, Unit, UnitState};
pub use kustomization::Kustomization;
pub use mask::MaskNumbers;
pub use release::{HelmRelease, ReleasePlan, ReleaseState, RenderedRelease};
pub use rendered::Rendered;
pub use renderer::Renderer;
pub use settings::Settings;
pub use source::Source;
pub use spec::{
    Decryption, DeletionPolicy, DependsOn, HealthCheckExpr, IgnoreRule, KubeConfig, Reference, Spec,
};
pub use substitute::{SubstitutionError, substitute};
pub use variables::Variables;

/// The API group of a Kustomization, and the prefix of its labels and annotations.
pub const GROUP: &str = "kustomize.toolkit.fluxcd.io";

/// Flux's own namespace, and the name that `flux bootstrap` gives its source and Kustomization.
const FLUX_SYSTEM: &str = "flux-system";
