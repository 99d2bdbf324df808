//! Renders Flux `Kustomization`s whose files and objects [SOPS](https://getsops.io) has encrypted.
//!
//! [`Keys`] holds age and PGP keys, and access to a [`Vault`].
//!
//! As in Flux, [`render`] decrypts at two times:
//!
//! - During the build: patch files, and the `files` and `envs` of each `secretGenerator`.
//! - After it, and before substitution: whole objects, and the values of a Secret's `data` that hold a SOPS file.
//!
//! Nothing is written. The renderer's engine keeps the plaintext of what it has parsed, so make one for each call.
//!
//! ```no_run
//! use krustomize_build::{Disk, Engine, Options};
//! use krustomize_flux::{Renderer, Settings, Variables};
//! use krustomize_sops::{Keys, render};
//!
//! let mut keys = Keys::default();
//! keys.add_age("cluster.agekey", std::fs::read("cluster.agekey")?)?;
//! let renderer = Renderer::new(Engine::new(Disk, Options::default()), Settings::default());
//! let app = renderer.find("clusters/prod/apps.yaml", "flux-system", "apps")?;
//! let rendered = render(&renderer, &app, ".".as_ref(), &Variables::default(), &keys)?;
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod cipher;
mod decryption;
mod error;
mod file;
mod format;
mod keyring;
mod keys;
mod metadata;
mod object;
mod recipient;
mod render;
mod shamir;
mod tree;

pub use error::{Cause, Error};
pub use keys::{Keys, Login, Vault, VaultError};
pub use render::render;
