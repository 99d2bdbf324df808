//! What Argo CD makes of a repository, without a cluster.
//!
//! A [`Renderer`] [finds the directories](Renderer::find_roots) that Applications start from, and follows the
//! [Applications](Renderer::applications) and ApplicationSets in one of them. Each becomes a [`Unit`], whose
//! [`State`] holds its objects or says why there are none. Charts are slow to render, so most are [`Deferred`]
//! until a caller asks for them.
//!
//! ```
//! use std::sync::Arc;
//!
//! use krustomize_argocd::{Renderer, Settings, State};
//! use krustomize_build::{Engine, Memory, Options};
//!
//! let application = "
//! apiVersion: argoproj.io/v1alpha1
//! kind: Application
//! metadata: {name: web, namespace: argocd}
//! spec:
//!   source: {repoURL: 'https://git.example.com/shop.git', path: web}
//!   destination: {name: in-cluster, namespace: shop}
//! ";
//! let files = Memory::from_iter([
//!     ("apps/web.yaml", application),
//!     ("web/account.yaml", "apiVersion: v1\nkind: ServiceAccount\nmetadata: {name: web}\n"),
//! ]);
//! let mut settings = Settings::default();
//! settings.local_sources.push(("git@git.example.com:shop".into(), ".".into()));
//! let renderer = Renderer::new(Arc::new(Engine::new(files, Options::default())), settings);
//!
//! let units = renderer.applications("apps".as_ref())?;
//! assert_eq!(units[1].name, "argocd/web");
//! let State::Rendered { objects, .. } = &units[1].state else { panic!("it has no chart") };
//! assert_eq!(objects[0].namespace(), Some("shop"));
//! # Ok::<(), krustomize_build::Diagnostic>(())
//! ```

mod application;
mod checkout;
mod deferred;
mod destination;
mod directory;
mod fields;
mod halt;
mod helm;
mod installation;
mod kustomize;
mod reads;
mod render;
mod renderer;
mod root;
mod search;
mod set;
mod settings;
mod source;
mod survey;
mod unit;
mod url;
mod value_files;
mod variables;
mod walk;

pub use deferred::Deferred;
pub use renderer::Renderer;
pub use settings::Settings;
pub use unit::{State, Unit};
